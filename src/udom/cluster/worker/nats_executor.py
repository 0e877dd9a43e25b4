"""The executor that has the cluster's workers read a paper's sources, and then fuses the results locally."""

import secrets
import threading
import time
from dataclasses import dataclass, field, replace

from udom.cluster.batches import ClusterBatch
from udom.cluster.messages import (
    ExtractTask,
    PaperTask,
    build_result_object_name,
    build_source_object_name,
    deserialize_read_result,
)
from udom.cluster.messaging.object_store import ObjectStore
from udom.cluster.messaging.streams import ROLE_BY_SOURCE
from udom.cluster.submission import is_fetched_by_workers
from udom.cluster.worker.context import WorkerContext
from udom.cluster.worker.poison import CrashTracker
from udom.conversion.converter import Converter
from udom.conversion.job import ConversionJob, HasSummary, JobResult
from udom.conversion.serialization import deserialize_source, serialize_source
from udom.conversion.source_reader import ReadFailure, get_engine_name
from udom.errors import UdomError
from udom.ingest.identity import get_package_version
from udom.model import Source
from udom.sources.bundle import RawSource, SourceBundle
from udom.sources.inputs import Origin
from udom.telemetry.tracing import get_trace_headers

# A result's notification can be lost in an outage, so the object store is also polled this often.
_POLL_INTERVAL_SECONDS = 2


class ResultNotifier:
    """Sets the event in `events`, by object name, of each reader result that is announced on `subject`."""

    def __init__(self, worker: WorkerContext) -> None:
        self.subject = f"udom.read.{secrets.token_hex(8)}"
        self.events: dict[str, threading.Event] = {}
        worker.nats.subscribe_to_subject(self.subject, self._on_result)

    def _on_result(self, object_name: bytes) -> None:
        if event := self.events.get(object_name.decode(errors="replace")):
            event.set()


@dataclass(frozen=True)
class BatchContext:
    """What the papers of one batch share on a worker."""

    worker: WorkerContext
    batch: ClusterBatch
    converter: Converter
    notifier: ResultNotifier
    ended: threading.Event = field(default_factory=threading.Event)


class NatsExecutor:
    """The `Executor` for one delivery of one paper. It caches reader results, so a retry reads only what changed."""

    def __init__(
        self,
        context: BatchContext,
        task: PaperTask,
        crash_tracker: CrashTracker,
        objects: ObjectStore,
        *,
        is_redelivery: bool,
    ) -> None:
        self._worker, self._batch, self._converter = context.worker, context.batch, context.converter
        self._notifier, self._batch_ended = context.notifier, context.ended
        self._task, self._crash_tracker, self._objects = task, crash_tracker, objects
        self._is_redelivery = is_redelivery  # An earlier worker may have left reader results.
        self._uploaded_names: set[str] = set()
        self._results: dict[str, bytes | ReadFailure] = {}  # by object name

    def load_sources(self, origin: Origin, *, defer_page: bool = False) -> SourceBundle:
        """Download the sources that the submitter staged, or else fetch them. No path in a task is ever opened."""
        if staged := self._task.staged:
            self._uploaded_names.update(staged.sources.values())
            sources = {source: self._download_source(name) for source, name in staged.sources.items()}
            return SourceBundle(staged.metadata, sources, list(staged.failures), staged.outage)
        if not is_fetched_by_workers(origin):
            raise UdomError("its files were not uploaded to NATS")
        with self._crash_tracker.track_activity("fetching it"):
            return self._converter.load_sources(origin, defer_page=defer_page)

    def prepare_job[OutputT: HasSummary](self, job: ConversionJob[OutputT]) -> ConversionJob[OutputT]:
        """Have workers read the sources of `job`, wait for them, and return the job with their results."""
        tasks = {source: self._build_extract_task(job, source) for source in job.paper.sources}
        pending_tasks = [task for task in tasks.values() if task.result_object not in self._results]
        self._notifier.events |= {task.result_object: threading.Event() for task in pending_tasks}
        try:
            sequences = {
                task.source: self._enqueue_task(task, job.paper.sources[task.source])
                for task in pending_tasks
                if not (self._is_redelivery and self._fetch_result(task))
            }
            for source, sequence in sequences.items():
                self._wait_for_result(tasks[source], sequence, job.paper.sources[source])
        finally:
            for task in pending_tasks:
                self._notifier.events.pop(task.result_object, None)
        results = {source: self._results[task.result_object] for source, task in tasks.items()}
        return self._converter.local_executor.prepare_job(replace(job, remote_results=results))

    def run_job[OutputT: HasSummary](
        self, job: ConversionJob[OutputT], *, update_breakers: bool = True
    ) -> JobResult[OutputT]:
        """Fuse the reader results of `job` in a local subprocess, once a core is free."""
        with self._crash_tracker.track_activity("fusing it", needs_core=True):
            self._worker.raise_if_interrupted(self._batch_ended)
            return self._converter.local_executor.run_job(job, update_breakers=update_breakers)

    def _download_source(self, object_name: str) -> RawSource:
        """Download a staged source, polling for up to a heartbeat timeout, since a new NATS leader may lag."""
        deadline = time.monotonic() + self._worker.settings.heartbeat_timeout
        while time.monotonic() < deadline:
            with self._crash_tracker.track_activity("loading it"):
                if data := self._objects.get_object(object_name):
                    return deserialize_source(data)
            self._batch_ended.wait(_POLL_INTERVAL_SECONDS)
            self._worker.raise_if_interrupted(self._batch_ended)
        raise UdomError("NATS has lost its files")

    def _build_extract_task[OutputT: HasSummary](self, job: ConversionJob[OutputT], source: Source) -> ExtractTask:
        source_object = build_source_object_name(
            self._batch.get_paper_prefix(self._task.index), source, job.paper.sources[source]
        )
        engine, step = get_engine_name(source, job.engines[source]), job.create_step(source, source)
        return ExtractTask(
            batch=self._batch.key,
            paper=job.paper.metadata.id,
            source=source,
            engine=engine,
            seconds=step.seconds,
            megabytes=step.megabytes,
            is_optional=len(job.paper.sources) > 1,
            release=get_package_version(),
            source_object=source_object,
            result_object=build_result_object_name(source_object, engine),
            reply=self._notifier.subject,
        )

    def _enqueue_task(self, task: ExtractTask, raw: RawSource) -> int:
        """Upload `raw` unless it is uploaded already, enqueue `task`, and return its stream sequence number."""
        if task.source_object not in self._uploaded_names:
            self._objects.put_object(task.source_object, serialize_source(raw))
            self._uploaded_names.add(task.source_object)
        return self._worker.extract_queues[ROLE_BY_SOURCE[task.source]].enqueue_task(
            task.to_bytes(), get_trace_headers()
        )

    def _wait_for_result(self, task: ExtractTask, sequence: int, raw: RawSource) -> None:
        """Block until the result of `task` is cached. Enqueue the task again if it leaves its queue without one."""
        event = self._notifier.events.get(task.result_object) or threading.Event()
        queue = self._worker.extract_queues[ROLE_BY_SOURCE[task.source]]
        while True:
            is_pending = event.wait(_POLL_INTERVAL_SECONDS) or queue.contains_task(sequence)
            event.clear()
            self._worker.raise_if_interrupted(self._batch_ended)
            if self._fetch_result(task):
                return
            if not is_pending:  # NATS lost the task, or a second worker with this paper deleted its objects
                self._uploaded_names.discard(task.source_object)
                sequence = self._enqueue_task(task, raw)

    def _fetch_result(self, task: ExtractTask) -> bool:
        """Copy the result of `task` from the object store to the cache, and return whether it exists."""
        if data := self._objects.get_object(task.result_object):
            self._results[task.result_object] = deserialize_read_result(data)
        return bool(data)
