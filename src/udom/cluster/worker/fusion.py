"""The fusion role, which takes papers from the batch queues fairly and ends the batches that are complete."""

import logging
import threading
import time
from collections import Counter
from dataclasses import dataclass, field

from pydantic import ValidationError

from udom.cluster.batches import ClusterBatch, list_active_batches
from udom.cluster.http_backend import create_nats_http_backend
from udom.cluster.messages import BatchKey, PaperTask
from udom.cluster.messaging.queues import Delivery
from udom.cluster.worker.batch_processor import BatchProcessor
from udom.cluster.worker.context import WorkerContext
from udom.cluster.worker.nats_executor import ResultNotifier
from udom.config import UsageError
from udom.store import RecordNotFoundError, Store, StoreError

_POLL_INTERVAL_SECONDS = 0.25
_COMPLETION_CHECK_INTERVAL_SECONDS = 2
# Papers that wait for a slow host may use up the limit, so a batch with none in progress may exceed it.
_IDLE_BATCH_LIMIT_MULTIPLIER = 2
_log = logging.getLogger("udom.cluster.worker")


@dataclass
class _BatchState:
    """What this worker tracks about one active batch. Times are from `time.monotonic()`."""

    batch: ClusterBatch
    processor: BatchProcessor | None = None
    deliveries: set[Delivery] = field(default_factory=set)  # in progress
    discovered_at: float = field(default_factory=time.monotonic)
    served_at: float = 0
    empty_at: float = 0  # when its queue was last empty
    checked_at: float = 0
    last_error: str | None = None


class FusionRole:
    """Schedules the papers of all active batches on one worker."""

    def __init__(self, worker: WorkerContext, store: Store, max_papers: int) -> None:
        self._worker, self._store, self._max_papers = worker, store, max_papers
        self._http_backend, self._notifier = create_nats_http_backend(worker.nats), ResultNotifier(worker)
        self._batches: dict[BatchKey, _BatchState] = {}
        self._wake_event = threading.Event()

    @property
    def active_paper_count(self) -> int:
        return sum(len(state.deliveries) for state in self._batches.values())

    @property
    def last_error(self) -> str | None:
        return next((state.last_error for state in self._batches.values() if state.last_error), None)

    def refresh_batches(self) -> None:
        """Update the set of active batches, and check those with an empty queue for completion."""
        previous, keys = self._batches, list_active_batches(self._worker.nats)
        self._batches = {
            key: previous.get(key) or _BatchState(ClusterBatch(self._worker.nats, self._store, key)) for key in keys
        }
        for key, state in previous.items():
            if state.processor and key not in self._batches:
                state.processor.close()
        for state in self._batches.values():
            try:
                self._refresh_batch(state)
                state.last_error = None
            except RecordNotFoundError:
                if time.monotonic() - state.discovered_at > self._worker.settings.heartbeat_timeout:
                    state.last_error = f"its database has no batch {state.batch.key.run}; see its UDOM_DATABASE_URL"
            except (StoreError, UsageError, ValidationError) as error:
                state.last_error = str(error).partition("\n")[0]
        self._worker.nats.shutdown_event.wait(_POLL_INTERVAL_SECONDS)

    def start_next_paper(self) -> None:
        """Start one paper, for the tenant with the fewest papers in progress on this worker."""
        self._wake_event.clear()
        if self._worker.retry_on_outage.last_error:  # leave tasks queued while the database is down
            self._wake_event.wait(_POLL_INTERVAL_SECONDS)
            return
        ready = [state for state in self._batches.values() if state.processor]
        paper_counts = Counter(state.batch.key.tenant for state in ready for _ in range(len(state.deliveries)))
        served_times = {
            state.batch.key.tenant: state.served_at for state in sorted(ready, key=lambda state: state.served_at)
        }
        ready.sort(
            key=lambda state: (
                paper_counts[state.batch.key.tenant],
                served_times[state.batch.key.tenant],
                len(state.deliveries),
                state.served_at,
            )
        )
        for state in ready:
            limit = self._max_papers * (1 if state.deliveries else _IDLE_BATCH_LIMIT_MULTIPLIER)
            if (
                paper_counts.total() < limit
                and time.monotonic() - state.empty_at > _POLL_INTERVAL_SECONDS
                and self._try_start_paper(state)
            ):
                return
        self._wake_event.wait(_POLL_INTERVAL_SECONDS)

    def _refresh_batch(self, state: _BatchState) -> None:
        """Create the batch's processor once its spec is available, and end the batch if it is complete."""
        batch, now = state.batch, time.monotonic()
        if state.processor is None and (spec := batch.load_spec()) and not batch.load_record().report:
            batch.queue.ensure_consumer()
            state.processor = BatchProcessor(self._worker, batch, spec, self._http_backend, self._notifier)
            self._wake_event.set()
        if (
            state.processor is None or state.empty_at > state.served_at
        ) and now - state.checked_at > _COMPLETION_CHECK_INTERVAL_SECONDS:
            state.checked_at = now
            batch.finish_if_done(has_spec=state.processor is not None)

    def _try_start_paper(self, state: _BatchState) -> bool:
        """Fetch one task from the batch's queue and start it. Return False if the queue is empty."""
        if (delivery := state.batch.queue.fetch_message()) is None:
            state.empty_at = time.monotonic()
            return False
        state.served_at = time.monotonic()
        try:
            task = PaperTask.model_validate_json(delivery.data)
        except ValidationError:
            _log.error("dropped a message on %s: it is not a valid task", state.batch.queue.subject)
            delivery.send_ack()
            return True

        def process_paper() -> None:
            try:
                assert state.processor is not None
                state.processor.process_task(task, delivery)
            finally:
                state.deliveries.discard(delivery)
                self._wake_event.set()

        state.deliveries.add(delivery)
        self._worker.start_task(delivery, process_paper)
        return True
