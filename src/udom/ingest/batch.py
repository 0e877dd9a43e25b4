"""Runs a batch on this machine. Its only state is in the store, so running it again after a crash resumes it."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from udom.conversion.converter import Converter
from udom.errors import UdomError
from udom.execution.subprocess_main import describe_exception
from udom.ingest.batch_directory import create_batch_directory, get_batch_directory, write_batch_files
from udom.ingest.batch_records import (
    build_final_report,
    create_batch_record,
    iter_batch_items,
    save_final_report,
    save_started_batch,
    send_heartbeats,
)
from udom.ingest.erasure import erase_replaced_papers
from udom.ingest.instrumentation import commit_with_traces, ingest_with_trace
from udom.ingest.paper_ingester import IngestOptions, PaperIngester, PendingPaper, create_failed_paper
from udom.ingest.progress import track_progress
from udom.ingest.report import Item, Report, ReportBuilder
from udom.sources.bundle import MEGABYTE, BatchAbortedError
from udom.sources.inputs import InputResolver, Origin
from udom.store import Store, StoreError

# Uncommitted papers are in memory, so a few very large ones are committed early.
_MAX_PENDING_BYTES = 128 * MEGABYTE


class ProgressListener:
    """Callbacks for a batch's progress, which do nothing by default. A callback may raise to stop the batch."""

    def on_batch_started(self, batch_id: str, directory: Path, paper_count: int | None) -> None:
        """Handle the start of the batch. `paper_count` is None for bulk tars."""

    def on_batch_blocked(self, reason: str) -> None:
        """Handle a temporary block of the batch, such as an outage, which `reason` describes."""

    def on_paper_processed(self) -> None:
        """Handle the end of one paper's conversion, before it is committed."""

    def on_paper_committed(self, item: Item) -> None:
        """Handle the outcome of one paper, after it is committed to the store."""


class BatchRunner:
    """Converts the papers of one batch on this machine, and commits them in groups."""

    def __init__(self, store: Store, converter: Converter, options: IngestOptions, listener: ProgressListener) -> None:
        self.store, self.converter, self.options, self._listener = store, converter, options, listener
        self._settings = converter.settings
        self._batch = create_batch_record(self._settings, options)
        self.id = self._batch.id
        self.recorded_event = threading.Event()  # set once the batch can be looked up
        self.stop_event = threading.Event()  # for any thread to set
        self._directory = get_batch_directory(self._settings.home, store.tenant, self.id)
        self._report_builder = ReportBuilder()
        self._pending_papers: list[tuple[int, PendingPaper]] = []

    def ingest_papers(self, papers: InputResolver) -> Report:
        """Convert and store `papers`, and return the report.

        A full disk, a database outage or a host's block stops the batch early, and the report names the cause.
        """
        ingester = PaperIngester(self.store, self.converter, self.options)
        with ExitStack() as stack:
            try:
                create_batch_directory(self._directory)
                report_progress = stack.enter_context(track_progress(self._directory))
            except OSError as error:
                raise UdomError(f"cannot write to {self._directory}: {error.strerror}") from None
            save_started_batch(self.store, self._batch, papers.count)
            stack.enter_context(send_heartbeats(self.store, self.id))
            self.recorded_event.set()
            try:
                self._listener.on_batch_started(self.id, self._directory, papers.count)
                self._commit_in_groups(self.iter_pending_papers(ingester, papers), report_progress)
            except UdomError as error:
                return self._finish_batch(str(error))
            except BaseException as error:
                self._finish_batch(
                    f"it failed ({describe_exception(error)})" if isinstance(error, Exception) else "it was interrupted"
                )
                raise
            return self._finish_batch(None)

    def iter_pending_papers(self, ingester: PaperIngester, papers: InputResolver) -> Iterator[tuple[int, PendingPaper]]:
        """Convert `papers` concurrently, and yield each input's index and result in completion order."""
        semaphore = _get_shared_semaphore(self._settings.jobs)

        def ingest_paper(origin: Origin) -> PendingPaper:
            with semaphore:
                self.raise_if_stop_requested()
                return ingest_with_trace(ingester, origin, self.converter.local_executor, self.store.tenant, self.id)

        for outcome in self.converter.map_concurrently(ingest_paper, papers):
            result = outcome.result
            yield (
                outcome.index,
                create_failed_paper(outcome.origin, result) if isinstance(result, UdomError) else result,
            )

    def raise_if_stop_requested(self) -> None:
        if self.stop_event.is_set():
            raise BatchAbortedError("it was asked to stop")

    def _commit_in_groups(
        self, pending_papers: Iterable[tuple[int, PendingPaper]], report_progress: Callable[[int], None]
    ) -> None:
        """Commit `pending_papers` whenever `commit_size` of them, or too many bytes, have accumulated."""
        try:
            for done_count, (index, pending) in enumerate(pending_papers, 1):
                self._pending_papers.append((index, pending))
                report_progress(done_count)
                self._listener.on_paper_processed()
                pending_bytes = sum(pending.count_file_bytes() for _, pending in self._pending_papers)
                if len(self._pending_papers) >= self._settings.commit_size or pending_bytes > _MAX_PENDING_BYTES:
                    self._commit_pending_papers()
        finally:
            self._commit_pending_papers()

    def _commit_pending_papers(self) -> None:
        pending_papers, self._pending_papers = sorted(self._pending_papers, key=lambda pair: pair[0]), []
        items = commit_with_traces(self.store, self.id, self.options, pending_papers) if pending_papers else []
        for item in items:
            self._report_builder.add_item(item)
        for item in items:
            self._listener.on_paper_committed(item)

    def _finish_batch(self, stopped_by: str | None) -> Report:
        """Write the final report to the batch directory and the store, and return it.

        They may be on different disks, so each write is attempted even if the other fails.
        """
        report = build_final_report(self.store, self._batch, stopped_by, self._report_builder)
        erase_replaced_papers(self.store, self._settings.home, report)
        try:
            write_batch_files(self._directory, report, iter_batch_items(self.store, self.id))
        except OSError as error:
            report = _mark_report_stopped(report, f"cannot write the report to {self._directory}: {error.strerror}")
        except UdomError as error:
            report = _mark_report_stopped(report, str(error))
        try:
            save_final_report(self.store, self._batch, report)
        except StoreError as error:
            report = _mark_report_stopped(report, str(error))
        return report


def _mark_report_stopped(report: Report, cause: str) -> Report:
    return report.model_copy(update={"status": "stopped", "stopped_by": report.stopped_by or cause})


@cache
def _get_shared_semaphore(jobs: int) -> threading.Semaphore:
    """Return the semaphore that limits this process to `jobs` concurrent papers, across all its batches."""
    return threading.Semaphore(jobs)
