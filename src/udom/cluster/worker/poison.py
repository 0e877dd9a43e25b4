"""Detects a task that keeps crashing workers, without blaming the tasks that ran beside it.

The delivery count cannot show this, since outages raise it too. So a redelivered task writes a marker while it runs and
removes it afterwards; a marker that remains is a crash. A task with a marker runs alone, so the next crash is certainly
its own.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from udom.cluster.messaging.queues import Delivery
from udom.cluster.worker.context import WorkerContext

_MAX_CRASH_COUNT = 3


class CrashTracker:
    """Counts the workers that crashed while they ran one task."""

    def __init__(self, worker: WorkerContext, delivery: Delivery, task_name: str) -> None:
        self._worker, self._object_name = worker, f"{task_name}-deaths"
        self._is_redelivery = delivery.delivery_count > 1
        markers = worker.objects.get_object(self._object_name, from_leader=True) if self._is_redelivery else None
        self._crashes: list[tuple[str, str]] = json.loads(markers or b"[]")

    @property
    def quarantine_reason(self) -> str | None:
        """Why the task must not run again, or None if it may."""
        if len(self._crashes) < _MAX_CRASH_COUNT:
            return None
        worker, activity = self._crashes[-1]
        return f"quarantined, since it crashed {len(self._crashes)} workers; the last was {worker}, while {activity}"

    @contextmanager
    def track_activity(self, activity: str, *, needs_core: bool = False) -> Iterator[None]:
        """Keep a crash marker for `activity` during the `with` block. A task that crashed before runs alone."""
        exclusive = bool(self._crashes)
        with self._worker.cores.acquire_permit(exclusive=exclusive) if needs_core or exclusive else nullcontext():
            self._save_markers([*self._crashes, (self._worker.name, activity)])
            try:
                yield
            finally:
                self._save_markers(self._crashes)

    def _save_markers(self, markers: list[tuple[str, str]]) -> None:
        if self._is_redelivery:
            self._worker.objects.put_object(self._object_name, json.dumps(markers).encode())
