import threading
from contextlib import closing

from support.clusters import wait_until
from support.file_factories import make_simple_pdf

from udom.conversion.engines import Engine
from udom.conversion.executor import LocalExecutor
from udom.conversion.job import ConversionJob, build_output
from udom.conversion.retry import convert_with_fallbacks
from udom.execution import pool as pools
from udom.execution.semaphore import FairSemaphore
from udom.model import Metadata
from udom.sources.bundle import RawSource, SourceBundle


def test_reader_killed_by_the_system_is_retried_and_every_step_is_reported(tmp_path, monkeypatch):
    steps = []
    monkeypatch.setenv("MARKER_FILE", str(tmp_path / "killed"))
    monkeypatch.setattr(pools, "STEP_LISTENERS", [steps.append])
    paper = SourceBundle(Metadata(id="moss"), {"pdf": RawSource(make_simple_pdf())})
    with closing(pools.SubprocessPool()) as pool:
        job = ConversionJob(
            paper, {"pdf": Engine("support.cluster_readers:kill_self_once")}, False, 60, 2048, build_output
        )
        assert convert_with_fallbacks(job, LocalExecutor(pool)).summary.used_sources == ["pdf"]
    assert [step.name for step in steps] == ["pdf", "pdf", "fusion", "scoring", "finishing"]
    assert steps[0].failure.startswith("crashed") and not any(step.failure for step in steps[1:])
    assert all(step.start <= step.end for step in steps) and steps[1].cpu_seconds > 0


def test_exclusive_acquisition_waits_for_all_permits_and_is_not_overtaken():
    semaphore, order = FairSemaphore(2), []

    def acquire_and_record(name, exclusive):
        with semaphore.acquire_permit(exclusive=exclusive):
            order.append((name, semaphore.acquired_count))

    threads = [
        threading.Thread(target=acquire_and_record, args=arguments) for arguments in (("alone", True), ("later", False))
    ]
    with semaphore.acquire_permit():
        threads[0].start()
        wait_until(lambda: not semaphore.wait_for_no_waiters(0))
        threads[1].start()
    for thread in threads:
        thread.join()
    assert order == [("alone", 2), ("later", 1)]
