"""Tracks the running workers by the status heartbeats that they publish each second."""

import time
from contextlib import suppress

from pydantic import ValidationError

from udom.cluster.messages import WorkerStatus
from udom.cluster.messaging.client import NatsClient
from udom.cluster.messaging.streams import WORKERS_SUBJECT

STATUS_INTERVAL_SECONDS = 1
DISCOVERY_SECONDS = 2.5 * STATUS_INTERVAL_SECONDS  # long enough to receive every worker's heartbeat
_STATUS_EXPIRY_SECONDS = 5 * STATUS_INTERVAL_SECONDS


class WorkerRegistry:
    def __init__(self, nats: NatsClient) -> None:
        self._statuses: dict[str, tuple[float, WorkerStatus]] = {}
        self._discovery_started_at = time.monotonic()
        nats.subscribe_to_subject(WORKERS_SUBJECT, self._on_status_message)

    def restart_discovery(self) -> None:
        """Restart the discovery period, after an outage in which no heartbeat could arrive."""
        self._discovery_started_at = time.monotonic()

    def list_active_workers(self) -> list[WorkerStatus] | None:
        """Return the workers with a recent heartbeat, or None during the discovery period."""
        now = time.monotonic()
        if now - self._discovery_started_at < DISCOVERY_SECONDS:
            return None
        return [
            status
            for _, (received_at, status) in sorted(self._statuses.copy().items())
            if now - received_at < _STATUS_EXPIRY_SECONDS
        ]

    def _on_status_message(self, data: bytes) -> None:
        with suppress(ValidationError):
            status = WorkerStatus.model_validate_json(data)
            self._statuses[status.name] = time.monotonic(), status
