from support.databases import PostgresServer
from support.survival import run_survival_scenario

# Slows commits, so that the batch outlasts the injected faults on any machine.
SLOW_COMMIT_PRELUDE = """
import time
from udom.cluster.worker import batch_processor
commit_papers = batch_processor.commit_papers
batch_processor.commit_papers = lambda *arguments: (commit_papers(*arguments), time.sleep(0.2))[0]
"""


def test_a_batch_survives_every_fault(make_cluster):
    with PostgresServer() as postgres, make_cluster(postgres, nodes=3, nats_patience=3, jobs=1) as cluster:
        measurements = run_survival_scenario(
            cluster, postgres, cluster.write_papers(21), 21, workers=1, outage_seconds=0.5, prelude=SLOW_COMMIT_PRELUDE
        )
    assert {name: actual for name, (actual, _) in measurements.items()} == {
        name: expected for name, (_, expected) in measurements.items()
    }
