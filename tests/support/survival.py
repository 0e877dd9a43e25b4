"""Runs a batch on three NATS nodes while injecting each fault in turn. The tests use few papers, the benchmark many."""

import time
from collections import Counter
from contextlib import suppress

from support.clusters import get_paper_digests, kill_process, wait_until
from udom.cluster.batches import get_submission_state
from udom.cluster.messages import BatchKey
from udom.cluster.messaging.streams import OBJECTS
from udom.store import Store


def run_survival_scenario(cluster, postgres, papers, count, *, workers=3, outage_seconds=3, prelude=""):
    """Ingest `papers` while injecting faults, and return each measurement as an (actual, expected) pair."""
    worker_processes = [cluster.start_command("worker", prelude=prelude) for _ in range(workers)]
    submitter = cluster.start_command("ingest", papers)
    (batch,) = wait_until(cluster.store.list_batches)

    def kill_workers(*numbers):
        for number in numbers:
            kill_process(worker_processes[number])
            worker_processes[number] = cluster.start_command("worker", prelude=prelude)

    def restart_nats():
        for node in cluster.nodes:
            kill_process(node.process)
        time.sleep(outage_seconds)
        for node in cluster.nodes:
            node.start_server()

    def kill_leader_node():
        leader = wait_until(
            lambda: cluster.nats.run_with_retry(lambda client: client.jsm().stream_info(OBJECTS.name)).cluster.leader
        )
        kill_process(cluster.nodes[int(leader[-1])].process)

    def restart_postgres():
        postgres.stop_server()
        time.sleep(outage_seconds)
        postgres.start_server()

    def kill_submitter():
        wait_until(
            lambda: (state := get_submission_state(cluster.nats, BatchKey("default", batch.id))) is None or state.ended
        )
        kill_process(submitter)
        kill_workers(0)

    faults = {
        "all workers are killed": lambda: kill_workers(*range(workers)),
        "all NATS nodes are killed and started again": restart_nats,
        "the leading node is lost for good": kill_leader_node,
        "PostgreSQL crashes and is started again": restart_postgres,
        "the submitter and a worker are killed": kill_submitter,
    }
    started_at, injected_count = time.monotonic(), 0
    for index, (fault, inject_fault) in enumerate(faults.items(), 1):
        wait_until(lambda index=index: cluster.store.count_outcomes(batch.id) >= count * index / (len(faults) + 2), 300)
        injected_count += (outcome_count := cluster.store.count_outcomes(batch.id)) < count
        print(f"{time.monotonic() - started_at:4.0f} s, {outcome_count} stored: {fault}", flush=True)
        inject_fault()
    status = cluster.start_command("cluster", "follow", batch.id).wait(300)
    print(f"{time.monotonic() - started_at:4.0f} s: ended")
    rerun_status = cluster.start_command("ingest", papers).wait(300)  # two nodes must be enough to start a batch

    cluster.start_command(
        "ingest", papers, nats_url="", jobs=2, database_url=(url := postgres.create_database())
    ).wait()
    with Store(url) as local:
        expected_digests, actual_digests = get_paper_digests(local), get_paper_digests(cluster.store)
    wait_until(lambda: not cluster.store.list_unrelayed_events())
    with suppress(TimeoutError):
        wait_until(lambda: not cluster.count_remaining_messages(), 60)
    trail, events = cluster.store.list_audit_events(), cluster.read_audit_events()
    stored_counts = Counter(event.paper for event in trail if event.action == "stored")
    return {
        "faults that struck during the batch": (injected_count, len(faults)),
        "exit statuses": ((status, rerun_status), (0, 0)),
        "papers stored exactly once": (sum(times == 1 for times in stored_counts.values()), count),
        "papers with the bytes of a local run": (
            sum(actual_digests.get(name) == expected_digests[name] for name in expected_digests),
            count,
        ),
        "audit events on NATS": (
            len({event["hash"] for event in events} & {event.hash for event in trail}),
            len(trail),
        ),
        "faults that `verify` finds": (len(cluster.store.verify_integrity().faults), 0),
        "tasks and objects left in NATS": (cluster.count_remaining_messages(), 0),
    }
