"""The server's `/metrics` route, and the middleware that records request metrics."""

import time
from collections.abc import Iterator
from contextlib import suppress

from fastapi import FastAPI, Request, Response
from prometheus_client import Counter, Histogram
from prometheus_client.core import Metric
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from udom.ingest.metrics import build_readiness_gauge, collect_machine_metrics, initialize_tenant_series
from udom.server.errors import ApiError
from udom.server.limits import ServerLimits
from udom.store import StoreError, Usage
from udom.telemetry.metrics import (
    MEDIA_TYPE,
    TOTALS_REGISTRY,
    InvalidMetricsTokenError,
    MetricSamplers,
    build_gauge,
    build_labeled_gauge,
    render_metrics_page,
)
from udom.tools.library import Library

# Without a cluster the server converts papers itself, so it also reports readiness for the worker roles.
_WORKER_ROLES = ("pdf", "html", "latex", "fusion")
_DURATION_BUCKETS_SECONDS = (0.01, 0.025, 0.1, 0.25, 1, 5, 30)

_request_counter = Counter("udom_http_requests", "HTTP requests by status class.", ["status"], registry=TOTALS_REGISTRY)
_request_duration = Histogram(
    "udom_http_seconds",
    "HTTP request duration.",
    ["route"],
    buckets=_DURATION_BUCKETS_SECONDS,
    registry=TOTALS_REGISTRY,
)
for _status_class in "2345":
    _request_counter.labels(f"{_status_class}xx")


def install_metrics(app: FastAPI, library: Library, limits: ServerLimits) -> None:
    """Add the `/metrics` route and the request metrics middleware to `app`.

    Call this after adding `AuthMiddleware`, so that the requests it rejects are counted.
    """
    app.add_middleware(_RequestMetricsMiddleware)

    @app.get("/metrics", name="metrics", tags=["server"], response_class=_TextResponse)
    def get_metrics(request: Request) -> Response:
        """Get Prometheus metrics. Per-tenant metrics need UDOM_METRICS_TOKEN as the bearer token."""
        scrape = _MetricsScrape(library)
        samplers = MetricSamplers(
            scrape.collect_health_metrics, scrape.collect_machine_and_database_metrics, scrape.collect_tenant_metrics
        )
        try:
            authorization = request.headers.get("authorization", "")
            body = render_metrics_page(samplers, authorization, is_local=not limits.require_keys)
        except InvalidMetricsTokenError as error:
            raise ApiError("key_invalid", str(error)) from None
        return Response(body, media_type=MEDIA_TYPE)


class _TextResponse(Response):
    media_type = "text/plain"


class _MetricsScrape:
    """The metrics that are sampled for one scrape.

    If the database is unavailable, the server is reported as not ready and the other metrics are still served.
    """

    def __init__(self, library: Library) -> None:
        self._store, self._settings = library.store, library.settings
        self._database_bytes: int | None = None

    def collect_health_metrics(self) -> Iterator[Metric]:
        """Yield the readiness metric. It queries the database size, which the other two methods use."""
        with suppress(StoreError):
            self._database_bytes = self._store.get_database_size()
        yield build_readiness_gauge(
            ["server", *(() if self._settings.nats_url else _WORKER_ROLES)], self._database_bytes is not None
        )

    def collect_machine_and_database_metrics(self) -> Iterator[Metric]:
        yield from collect_machine_metrics(self._settings)
        if self._database_bytes is not None:
            yield build_gauge("udom_database_bytes", "The size of the whole database.", self._database_bytes)

    def collect_tenant_metrics(self) -> Iterator[Metric]:
        usages: list[Usage] = []
        with suppress(StoreError):
            if self._database_bytes is not None:
                usages = [self._store.get_tenant_view(tenant).get_usage() for tenant in self._store.list_tenants()]
        initialize_tenant_series(usage.tenant for usage in usages)
        document_counts = [
            ([usage.tenant, grade], float(count)) for usage in usages for grade, count in usage.grades.items()
        ]
        yield build_labeled_gauge(
            "udom_tenant_documents", "Stored documents, every version.", ["tenant", "grade"], document_counts
        )
        sizes = [([usage.tenant], float(usage.text_bytes + usage.file_bytes)) for usage in usages]
        yield build_labeled_gauge(
            "udom_tenant_bytes", "Stored text, figures and PDFs, without indexes.", ["tenant"], sizes
        )
        open_review_counts = [([usage.tenant], float(usage.open_reviews)) for usage in usages]
        yield build_labeled_gauge(
            "udom_tenant_open_reviews", "Papers that wait for review.", ["tenant"], open_review_counts
        )


class _RequestMetricsMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Probes are not counted, because they would dilute the error ratio.
        if scope["type"] != "http" or scope["path"] in ("/metrics", "/healthz"):
            return await self._app(scope, receive, send)
        start_time, status = time.monotonic(), 500

        async def send_and_record_status(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
            await send(message)

        try:
            return await self._app(scope, receive, send_and_record_status)
        finally:
            _request_counter.labels(f"{status // 100}xx").inc()
            # The label is the route pattern: the client chooses the path, so its cardinality is unbounded.
            _request_duration.labels(getattr(scope.get("route"), "path", None) or "other").observe(
                time.monotonic() - start_time
            )
