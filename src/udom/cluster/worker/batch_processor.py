"""Processes one batch's paper tasks on one worker, from loading to the commit."""

import threading
from functools import partial

from udom.cluster.batches import ClusterBatch
from udom.cluster.messages import BatchSpec, PaperTask
from udom.cluster.messaging.client import OperationCancelledError
from udom.cluster.messaging.object_store import ObjectStore
from udom.cluster.messaging.queues import Delivery
from udom.cluster.messaging.streams import OBJECTS
from udom.cluster.store_retry import record_unexpected_failure, run_ingest_step
from udom.cluster.worker.context import WorkerContext
from udom.cluster.worker.nats_executor import BatchContext, NatsExecutor, ResultNotifier
from udom.cluster.worker.poison import CrashTracker
from udom.conversion.converter import Converter
from udom.ingest.commit import commit_papers
from udom.ingest.instrumentation import record_outcome
from udom.ingest.paper_ingester import PaperIngester, PendingPaper
from udom.ingest.report import Item
from udom.sources.bundle import BatchAbortedError
from udom.sources.origin import format_origin
from udom.sources.web.backend import HttpBackend
from udom.store import StoreError
from udom.telemetry.tracing import PaperTrace, record_span


class BatchProcessor:
    """Converts and commits the papers of one batch that this worker receives."""

    def __init__(
        self,
        worker: WorkerContext,
        batch: ClusterBatch,
        spec: BatchSpec,
        http_backend: HttpBackend,
        notifier: ResultNotifier,
    ) -> None:
        self._worker, self._batch, self._options = worker, batch, spec.to_ingest_options()
        converter = Converter(spec.apply_to_settings(worker.settings), worker.pool, http_backend, require_engines=False)
        self._context = BatchContext(worker, batch, converter, notifier)
        self._ingester = PaperIngester(batch.store, converter, self._options)
        # A tenant has one writer at a time, and each thread that waited in the database would hold a connection.
        self._commit_lock = threading.Lock()

    def close(self) -> None:
        """Interrupt the papers in progress, and close the HTTP client."""
        self._context.ended.set()
        self._context.converter.close()

    def process_task(self, task: PaperTask, delivery: Delivery) -> None:
        """Convert and commit the paper of `task` unless it has an outcome, then delete its objects from NATS.

        The caller acknowledges the task afterwards, so a crash at any point leaves no step undone.
        """
        batch, retry_on_outage, batch_ended = self._batch, self._worker.retry_on_outage, self._context.ended
        is_redelivery, used_names = delivery.delivery_count > 1, set[str]()
        try:
            if not (
                is_redelivery and retry_on_outage(lambda: batch.store.find_outcome(batch.key.run, str(task.index + 1)))
            ):
                batch.publish_outcome(self._ingest_paper(task, delivery, ObjectStore(batch.nats, OBJECTS, used_names)))
        except BatchAbortedError as error:  # such as a host's block, which applies to every worker
            if not batch_ended.is_set():
                self._worker.raise_if_interrupted(batch_ended)
                cause = str(error)
                retry_on_outage(lambda: batch.finish_batch(cause))
        except OperationCancelledError:
            if not batch_ended.is_set():
                raise
        batch.objects.delete_chunks(
            batch.objects.list_names(f"{batch.get_paper_prefix(task.index)}.>") if is_redelivery else used_names
        )

    def _ingest_paper(self, task: PaperTask, delivery: Delivery, objects: ObjectStore) -> Item:
        """Convert and commit one paper within its trace. A paper that keeps crashing workers is committed as failed."""
        origin, retry_on_outage = task.to_origin(), self._worker.retry_on_outage
        crash_tracker = CrashTracker(self._worker, delivery, f"{self._batch.get_paper_prefix(task.index)}.paper")
        executor = NatsExecutor(self._context, task, crash_tracker, objects, is_redelivery=delivery.delivery_count > 1)
        with PaperTrace("paper", origin.name, self._batch.key, delivery.headers).make_current() as trace:
            trace.outcome["delivery"] = delivery.delivery_count
            if reason := crash_tracker.quarantine_reason:
                pending = PendingPaper(
                    Item(input=format_origin(origin), status="failed", causes={"set_aside": f"it was {reason}"})
                )
            else:
                ingest_paper = partial(self._ingester.ingest_paper, origin, executor, executor.load_sources)
                pending = run_ingest_step(origin, retry_on_outage, ingest_paper)
            with record_span("storage"):
                item = retry_on_outage(lambda: self._commit_or_fail(task, pending, crash_tracker))
            record_outcome(trace, item)
        return item

    def _commit_or_fail(self, task: PaperTask, pending: PendingPaper, crash_tracker: CrashTracker) -> Item:
        """Commit `pending`, or commit a failure for it if that raises anything but a `StoreError`."""
        with crash_tracker.track_activity("storing it"), self._commit_lock:
            self._worker.raise_if_interrupted(self._context.ended)
            try:
                return self._commit_paper(task, pending)
            except StoreError:
                raise
            except Exception as error:  # A redelivery would fail on every worker, and the batch would never end.
                return self._commit_paper(task, record_unexpected_failure(task.to_origin(), error))

    def _commit_paper(self, task: PaperTask, pending: PendingPaper) -> Item:
        return commit_papers(self._batch.store, self._batch.key.run, self._options, [(task.index, pending)])[0]
