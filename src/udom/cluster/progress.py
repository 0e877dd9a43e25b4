"""Follows a cluster batch to its end. Workers' notifications give the progress, and the store the result."""

import queue
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from udom.cluster.batches import ClusterBatch
from udom.cluster.messaging.streams import ROLE_BY_SOURCE
from udom.cluster.store_retry import StoreRetrier
from udom.cluster.worker_registry import DISCOVERY_SECONDS, WorkerRegistry
from udom.errors import UdomError
from udom.ingest.batch import ProgressListener
from udom.ingest.batch_directory import create_batch_directory, write_batch_files
from udom.ingest.batch_records import iter_batch_items
from udom.ingest.erasure import erase_replaced_papers
from udom.ingest.report import Item, Report
from udom.model import Source

_POLL_INTERVAL_SECONDS = 0.1
_COMPLETION_CHECK_INTERVAL_SECONDS = 2


class BatchFollower:
    """Reports the progress of a cluster batch to a listener."""

    def __init__(
        self, batch: ClusterBatch, listener: ProgressListener, retry_on_outage: StoreRetrier, sources: Iterable[Source]
    ) -> None:
        self._batch, self._listener, self._retry_on_outage = batch, listener, retry_on_outage
        self._notifications: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._reported_numbers: set[int] = set()
        self._last_progress_at = time.monotonic()
        self._blocked_reason: str | None = None
        self._required_roles = {"fusion", *(ROLE_BY_SOURCE[source] for source in sources)}
        self._worker_registry = WorkerRegistry(batch.nats)
        batch.nats.subscribe_to_subject(batch.outcome_subject, self._notifications.put)

    def report_missed_items(self) -> None:
        """Report the stored outcomes whose notifications were missed."""
        for item in iter_batch_items(self._batch.store, self._batch.key.run):
            self._report_item(item)

    def wait_until_ended(self, poll_paper_count: Callable[[], int | None]) -> None:
        """Report progress until the batch ends.

        `poll_paper_count` is called often. It returns the number of papers, if that is known, and may raise to stop
        waiting.
        """
        ended, wake_event = Future[None](), threading.Event()
        threading.Thread(target=self._poll_for_completion, args=(ended, wake_event), daemon=True).start()
        while not ended.done():
            if poll_paper_count() == len(self._reported_numbers):
                wake_event.set()
            with suppress(queue.Empty, ValidationError):
                self._report_item(Item.model_validate_json(self._notifications.get(timeout=_POLL_INTERVAL_SECONDS)))
            if (reason := self._find_blocked_reason()) and reason != self._blocked_reason:
                self._listener.on_batch_blocked(reason)
            self._blocked_reason = reason
        ended.result()

    def write_final_report(self, directory: Path) -> Report:
        """Load the report of the ended batch, write it to `directory`, and return it."""
        batch = self._batch
        report = Report.model_validate(self._retry_on_outage(batch.load_record).report)
        if len(self._reported_numbers) < report.done:
            self._retry_on_outage(self.report_missed_items)
        erase_replaced_papers(batch.store, batch.nats.settings.home, report)
        try:
            create_batch_directory(directory)
            self._retry_on_outage(
                lambda: write_batch_files(directory, report, iter_batch_items(batch.store, batch.key.run))
            )
        except OSError as error:
            raise UdomError(f"cannot write the report to {directory}: {error.strerror}") from None
        return report

    def _poll_for_completion(self, ended: Future[None], wake_event: threading.Event) -> None:
        """Poll until the batch has ended, then resolve `ended`.

        It runs in its own thread because it blocks during an outage, which must still be reported to the listener.
        """
        try:
            while not self._retry_on_outage(self._batch.finish_if_done):
                wake_event.wait(_COMPLETION_CHECK_INTERVAL_SECONDS)
                time.sleep(_POLL_INTERVAL_SECONDS)
            ended.set_result(None)
        except Exception as error:
            ended.set_exception(error)

    def _report_item(self, item: Item) -> None:
        if item.number not in self._reported_numbers:
            self._reported_numbers.add(item.number)
            self._last_progress_at = time.monotonic()
            self._listener.on_paper_processed()
            self._listener.on_paper_committed(item)

    def _find_blocked_reason(self) -> str | None:
        """Return why the batch is making no progress, or None if it is progressing or the reason is unknown."""
        if time.monotonic() - self._last_progress_at < DISCOVERY_SECONDS:
            return None
        if error_message := self._batch.nats.last_error or self._retry_on_outage.last_error:
            self._worker_registry.restart_discovery()
            return error_message
        if (workers := self._worker_registry.list_active_workers()) is None:
            return None
        if not workers:
            return "no worker is running; start one with `udom worker`"
        if missing_roles := sorted(self._required_roles - {role for worker in workers for role in worker.roles}):
            return (
                f"no worker has the role {' or '.join(missing_roles)}; "
                f"start one with `udom worker {' '.join(missing_roles)}`"
            )
        return next(
            (f"the worker {worker.name} reports: {worker.last_error}" for worker in workers if worker.last_error), None
        )
