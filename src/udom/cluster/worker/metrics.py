"""A worker's `/metrics` endpoint."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from prometheus_client.core import CounterMetricFamily, Metric

from udom.cluster.messages import WorkerStatus
from udom.cluster.status import count_queued_tasks
from udom.cluster.worker.context import WorkerContext
from udom.cluster.worker.health import HttpResponse
from udom.ingest.metrics import build_readiness_gauge, collect_machine_metrics, initialize_tenant_series
from udom.sources.web.rate_limiter import is_loopback
from udom.store import Store, StoreError
from udom.telemetry.metrics import (
    MEDIA_TYPE,
    InvalidMetricsTokenError,
    MetricSamplers,
    build_gauge,
    build_labeled_gauge,
    render_metrics_page,
)

_REFRESH_INTERVAL_SECONDS = 10


class WorkerMetrics:
    def __init__(self, worker: WorkerContext, get_status: Callable[[], WorkerStatus], host: str) -> None:
        self._worker, self._get_status, self._is_local = worker, get_status, is_loopback(host)
        self._queue_lengths: Mapping[str, int] = {}

    def render_response(self, authorization: str) -> HttpResponse:
        try:
            body = render_metrics_page(
                MetricSamplers(self._collect_readiness, self._collect_worker_metrics),
                authorization,
                is_local=self._is_local,
            )
        except InvalidMetricsTokenError as error:
            return HttpResponse(401, f"{error}\n".encode(), "text/plain")
        return HttpResponse(200, body, MEDIA_TYPE)

    def refresh_queue_lengths(self, store: Store) -> None:
        """Update the cached queue lengths and tenant series, then sleep for the refresh interval.

        It runs in its own thread: it blocks while NATS is down, and a scrape must not.
        """
        with suppress(StoreError):
            initialize_tenant_series(store.list_tenants())
        batches, extract_counts = count_queued_tasks(self._worker.nats)
        self._queue_lengths = {"fusion": sum(batch.papers for batch in batches)} | {
            str(role): count for role, count in extract_counts.items()
        }
        self._worker.nats.shutdown_event.wait(_REFRESH_INTERVAL_SECONDS)

    def _collect_readiness(self) -> Iterator[Metric]:
        status = self._get_status()
        yield build_readiness_gauge(status.roles, not status.last_error and not status.draining)

    def _collect_worker_metrics(self) -> Iterator[Metric]:
        worker = self._worker
        yield from collect_machine_metrics(worker.settings)
        yield build_gauge("udom_worker_tasks", "Tasks in progress on this worker.", len(worker.active_deliveries))
        yield CounterMetricFamily(
            "udom_nats_connections", "Connections to NATS, reconnects included.", worker.nats.connection_count
        )
        rows = [([role], float(count)) for role, count in self._queue_lengths.items()]
        yield build_labeled_gauge(
            "udom_queue_tasks", "Tasks that are queued or in progress in the whole cluster.", ["role"], rows
        )
