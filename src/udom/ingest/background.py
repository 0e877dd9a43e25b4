"""Runs batches in background threads of this process."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

from udom.ingest.batch import BatchRunner
from udom.ingest.report import Report

# Papers in progress are finished first, but a stalled download must not block a shutdown.
STOP_TIMEOUT_SECONDS = 10

_running_batches: dict[str, tuple[BatchRunner, threading.Thread]] = {}


def start_batch(runner: BatchRunner, ingest: Callable[[], Report]) -> None:
    """Run `ingest` in a thread, and return once its batch is recorded in the store.

    Raises the error that prevented the batch from being recorded, if there is one.
    """
    result = Future[Report]()

    def run_batch() -> None:
        try:
            result.set_result(ingest())
        except Exception as error:  # once the batch is recorded, its report shows the error
            result.set_exception(error)
        finally:
            del _running_batches[runner.id]
            runner.recorded_event.set()

    thread = threading.Thread(target=run_batch, name=runner.id, daemon=True)
    _running_batches[runner.id] = runner, thread
    thread.start()
    runner.recorded_event.wait()
    if result.done():
        result.result()


def wait_for_batch(batch_id: str) -> None:
    """Block until the batch is no longer running in this process."""
    if entry := _running_batches.get(batch_id):
        entry[1].join()


def stop_batch(batch_id: str) -> bool:
    """Ask the batch to stop, wait for it briefly, and return whether it was running in this process."""
    if entry := _running_batches.get(batch_id):
        entry[0].stop_event.set()
        entry[1].join(STOP_TIMEOUT_SECONDS)
    return entry is not None


def stop_all_batches() -> None:
    """Stop every batch that this process started. Papers that are already converted are committed."""
    runners = [runner for runner, _ in list(_running_batches.values())]
    for runner in runners:
        runner.stop_event.set()
    for runner in runners:
        stop_batch(runner.id)
