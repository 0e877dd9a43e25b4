"""The pdf, html and latex roles, which parse a source from the object store and write the result back to it."""

import logging

from pydantic import ValidationError

from udom.cluster.batches import get_submission_state
from udom.cluster.messages import ExtractTask, serialize_read_result
from udom.cluster.messaging.queues import Delivery
from udom.cluster.messaging.streams import Role
from udom.cluster.worker.context import WorkerContext
from udom.cluster.worker.poison import CrashTracker
from udom.conversion.engines import ENGINES
from udom.conversion.source_reader import ReadFailure, read_serialized_source
from udom.execution.subprocess_main import Step
from udom.ingest.identity import get_package_version
from udom.sources.bundle import SOURCE_LABELS
from udom.telemetry.tracing import PaperTrace

_POLL_TIMEOUT_SECONDS = 1
_log = logging.getLogger("udom.cluster.worker")


class Extractor:
    """Consumes the extraction queue of one role."""

    def __init__(self, worker: WorkerContext, role: Role) -> None:
        self._worker, self._queue = worker, worker.extract_queues[role]
        self._connection_count = 0

    def start_next_task(self) -> None:
        """Fetch one task and start it, unless another task is already waiting for a core.

        The next task is then ready as soon as a core is free.
        """
        worker = self._worker
        if self._connection_count != (connection_count := worker.nats.connection_count):  # NATS has reconnected
            self._queue.ensure_consumer()
            self._connection_count = connection_count
        if not worker.cores.wait_for_no_waiters(_POLL_TIMEOUT_SECONDS) or not (
            delivery := self._queue.fetch_message(_POLL_TIMEOUT_SECONDS)
        ):
            return
        try:
            task = ExtractTask.model_validate_json(delivery.data)
        except ValidationError:
            _log.error("dropped a message on %s: it is not a valid task", self._queue.subject)
            delivery.send_ack()
            return
        is_same_release = task.release == get_package_version()
        if not is_same_release and worker.objects.list_names(task.source_object):
            delivery.send_nak(_POLL_TIMEOUT_SECONDS)
        elif (
            not is_same_release or (source_data := worker.objects.get_object(task.source_object)) is None
        ):  # the paper is done, or its batch stopped
            delivery.send_ack()
        else:
            worker.start_task(delivery, lambda: self._process_task(task, source_data, delivery))

    def _process_task(self, task: ExtractTask, source_data: bytes, delivery: Delivery) -> None:
        """Parse the source, store the result and notify the requester. Delete the result if the batch has ended."""
        worker = self._worker
        with PaperTrace("extract", task.paper or "", task.batch, delivery.headers).make_current() as trace:
            trace.outcome |= {"source": task.source, "engine": task.engine, "delivery": delivery.delivery_count}
            result = self._read_source(task, source_data, CrashTracker(worker, delivery, task.result_object))
            trace.failure = result.message if isinstance(result, ReadFailure) else None
            if isinstance(result, ReadFailure) and result.kind != "unreadable":
                _log.warning("%s, of %s: %s", task.paper, task.batch.run, result.message)
        worker.objects.put_object(task.result_object, serialize_read_result(result))
        worker.nats.publish_message(task.reply, task.result_object.encode(), delivery.headers)
        if get_submission_state(worker.nats, task.batch) is None:
            paper_object_names = worker.objects.list_names(f"{task.result_object.rpartition('.')[0]}.>")
            worker.objects.delete_chunks(name for name in paper_object_names if name.startswith(task.result_object))

    def _read_source(self, task: ExtractTask, source_data: bytes, crash_tracker: CrashTracker) -> bytes | ReadFailure:
        label, engine = SOURCE_LABELS[task.source], ENGINES[task.source].get(task.engine)
        if crash_tracker.quarantine_reason:
            return ReadFailure("reader_failed", f"the {label} was {crash_tracker.quarantine_reason}", "crash")
        if engine is None or not engine.is_installed():
            return ReadFailure(
                "reader_failed", f"the {task.engine} engine is not installed on {self._worker.name}", "outage"
            )
        step = Step(task.source, task.seconds, task.megabytes)
        with crash_tracker.track_activity(f"reading it with the {task.engine} engine", needs_core=True):
            return read_serialized_source(
                self._worker.pool, task.source, source_data, engine, step, is_optional=task.is_optional
            )
