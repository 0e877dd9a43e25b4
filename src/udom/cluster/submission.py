"""Submits a batch's papers to its queue. Ids are sent as they are; files are uploaded, since workers share no disk."""

import threading
from collections.abc import Callable
from contextlib import suppress

from udom.cluster.batches import ClusterBatch
from udom.cluster.messages import PaperTask, StagedPaper, SubmissionState, build_source_object_name
from udom.cluster.messaging.client import OperationCancelledError
from udom.cluster.store_retry import StoreRetrier, run_ingest_step
from udom.conversion.serialization import serialize_source
from udom.errors import UdomError
from udom.execution.subprocess_main import describe_exception
from udom.ingest.commit import commit_papers
from udom.ingest.instrumentation import record_outcome
from udom.ingest.paper_ingester import ConversionPlan, IngestOptions, PaperIngester, PendingPaper
from udom.sources.bundle import MEGABYTE, SourceBundle
from udom.sources.inputs import InputResolver, Origin
from udom.sources.links import PdfLink
from udom.sources.web.rate_limiter import get_hostname, is_loopback
from udom.telemetry.tracing import PaperTrace, record_span
from udom.text.identifiers.articles import ArticleId
from udom.text.identifiers.arxiv import ArxivId

_CAPACITY_POLL_INTERVAL_SECONDS = 0.5


def is_fetched_by_workers(origin: Origin) -> bool:
    """Return whether a worker can download `origin` itself: it is an id, or a URL that is not on loopback."""
    if isinstance(origin, PdfLink):
        return not is_loopback(get_hostname(origin.url))
    return isinstance(origin, ArxivId | ArticleId)


class BatchSubmitter:
    """Enqueues the papers of one batch in a background thread, and sends the submitter's heartbeats."""

    def __init__(
        self, batch: ClusterBatch, ingester: PaperIngester, options: IngestOptions, retry_on_outage: StoreRetrier
    ) -> None:
        self._batch, self._ingester, self._options, self._retry_on_outage = batch, ingester, options, retry_on_outage
        self._state = SubmissionState()
        self._staged_paper_count = self._staged_bytes = 0
        self._cancel_event = threading.Event()
        self._heartbeat_thread = threading.Thread()

    @property
    def is_complete(self) -> bool:
        """Whether every paper was submitted."""
        return self._state.ended and not self._state.stopped_by

    @property
    def final_paper_count(self) -> int | None:
        """The number of submitted papers, or None while more may follow."""
        return self._state.submitted_count if self._state.ended else None

    def start_submitting(self, papers: InputResolver) -> None:
        submit_thread = threading.Thread(target=self._submit_papers, args=(papers,), daemon=True)
        self._heartbeat_thread = threading.Thread(target=self._send_heartbeats, args=(submit_thread,), daemon=True)
        submit_thread.start()
        self._heartbeat_thread.start()

    def stop_submitting(self, timeout: float) -> None:
        """Stop submitting, and wait up to `timeout` seconds for the last state update. Submitted papers stay queued."""
        self._cancel_event.set()
        self._heartbeat_thread.join(timeout)

    def _send_heartbeats(self, submit_thread: threading.Thread) -> None:
        with suppress(OperationCancelledError):
            while submit_thread.is_alive():
                submit_thread.join(self._batch.nats.settings.heartbeat_timeout / 2)
                self._state.heartbeat_count += 1
                self._batch.save_submission_state(self._state.model_copy())

    def _submit_papers(self, papers: InputResolver) -> None:
        state = self._state
        try:
            for index, origin in enumerate(papers):
                if self._cancel_event.is_set():
                    raise OperationCancelledError
                with PaperTrace("submit", origin.name, self._batch.key).make_current() as trace:
                    self._submit_paper(index, origin, trace)
                state.submitted_count += 1
        except OperationCancelledError:
            state.stopped_by = "it was interrupted before all papers were submitted"
        except Exception as error:
            state.stopped_by = (
                str(error) if isinstance(error, UdomError) else f"it failed ({describe_exception(error)})"
            )
        state.ended = True

    def _submit_paper(self, index: int, origin: Origin, trace: PaperTrace) -> None:
        """Enqueue one paper. A file is loaded here first, and is not uploaded if it is unchanged or fails to load."""
        staged_paper = None
        if not is_fetched_by_workers(origin):
            plan = run_ingest_step(origin, self._retry_on_outage, lambda: self._ingester.plan_conversion(origin))
            if not isinstance(plan, ConversionPlan):
                self._commit_paper(index, plan, trace)
                return
            with record_span("staging"):
                staged_paper = self._upload_sources(index, plan.job.paper)
        self._batch.queue.enqueue_task(
            PaperTask.from_origin(index, origin, staged_paper).to_bytes(), trace.get_propagation_headers()
        )

    def _commit_paper(self, index: int, pending: PendingPaper, trace: PaperTrace) -> None:
        """Record and publish the outcome of a paper that needs no worker."""
        batch = self._batch
        (item,) = self._retry_on_outage(
            lambda: commit_papers(batch.store, batch.key.run, self._options, [(index, pending)])
        )
        batch.publish_outcome(item)
        record_outcome(trace, item)

    def _upload_sources(self, index: int, paper: SourceBundle) -> StagedPaper:
        """Wait for staging capacity, upload the sources of `paper`, and return the reference to them."""
        self._wait_until(self._has_staging_capacity)
        names = {
            source: build_source_object_name(self._batch.get_paper_prefix(index), source, raw)
            for source, raw in paper.sources.items()
        }
        for source, raw in paper.sources.items():
            self._batch.objects.put_object(names[source], data := serialize_source(raw))
            self._staged_bytes += len(data)
        self._staged_paper_count += 1
        return StagedPaper(metadata=paper.metadata, failures=paper.failures, outage=paper.outage, sources=names)

    def _has_staging_capacity(self) -> bool:
        """Return whether the queued papers use less than `nats_staging_size`, estimated from their mean size."""
        capacity_bytes = self._batch.nats.settings.nats_staging_size * MEGABYTE
        if self._staged_bytes < capacity_bytes:
            return True
        return self._batch.queue.count_tasks() * self._staged_bytes / self._staged_paper_count < capacity_bytes

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            if self._cancel_event.wait(_CAPACITY_POLL_INTERVAL_SECONDS):
                raise OperationCancelledError
