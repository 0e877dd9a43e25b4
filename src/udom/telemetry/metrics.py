"""Prometheus metrics, in one registry for each of three access levels, and the rendering of the `/metrics` page."""

import os
import secrets
import time
from collections.abc import Callable, Iterable
from importlib.metadata import version
from typing import NamedTuple

import psutil
from prometheus_client import CollectorRegistry, Gauge, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.metrics import disable_created_metrics
from prometheus_client.registry import Collector

TOKEN_VARIABLE = "UDOM_METRICS_TOKEN"
MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

HEALTH_REGISTRY = CollectorRegistry()  # public
# Sums over all tenants. With few tenants they reveal much about each, so only local clients and the operator see them.
TOTALS_REGISTRY = CollectorRegistry()
TENANT_REGISTRY = CollectorRegistry()  # only for the operator

MetricSampler = Callable[[], Iterable[Metric]]

disable_created_metrics()  # type: ignore[no-untyped-call]
Gauge("udom_build_info", "The UDOM version.", ["version"], registry=HEALTH_REGISTRY).labels(version("udom")).set(1)


class InvalidMetricsTokenError(Exception):
    def __init__(self) -> None:
        super().__init__(f"/metrics accepts only the token that is set in {TOKEN_VARIABLE}")


class MetricSamplers(NamedTuple):
    """The functions that sample metrics at each scrape, one for each registry's access level."""

    health: MetricSampler
    totals: MetricSampler
    tenants: MetricSampler = list


class _StaticCollector(Collector):
    def __init__(self, metrics: Iterable[Metric]) -> None:
        self._metrics = list(metrics)

    def collect(self) -> Iterable[Metric]:
        return self._metrics


def render_metrics_page(samplers: MetricSamplers, authorization: str, *, is_local: bool) -> bytes:
    """Render the metrics that the client may see, in the Prometheus text format.

    `authorization` is the Authorization header; a wrong bearer token raises `InvalidMetricsTokenError`. `is_local`
    means that only this machine can reach the port.
    """
    scheme, _, token = authorization.partition(" ")
    is_operator = scheme.lower() == "bearer"
    if is_operator and not _is_operator_token(token.strip()):
        raise InvalidMetricsTokenError
    shows_totals = is_operator or is_local
    withheld = build_gauge(
        "udom_metrics_withheld", f"1 when this page lacks figures that need {TOKEN_VARIABLE}.", not is_operator
    )
    collectors = [HEALTH_REGISTRY, _StaticCollector([withheld, *_collect_process_metrics(), *samplers.health()])]
    if shows_totals:
        collectors += [_StaticCollector([_collect_cpu_metric(), *samplers.totals()]), TOTALS_REGISTRY]
    if is_operator:
        collectors += [_StaticCollector(samplers.tenants()), TENANT_REGISTRY]
    return b"".join(map(generate_latest, collectors))


def build_gauge(name: str, description: str, value: float) -> Metric:
    return GaugeMetricFamily(name, description, value)


def build_labeled_gauge(
    name: str, description: str, labels: list[str], rows: Iterable[tuple[list[str], float]]
) -> Metric:
    family = GaugeMetricFamily(name, description, labels=labels)
    for values, value in rows:
        family.add_metric(values, value)
    return family


def _is_operator_token(token: str) -> bool:
    expected_token = os.environ.get(TOKEN_VARIABLE, "").strip()
    return bool(expected_token) and secrets.compare_digest(token.encode(errors="replace"), os.fsencode(expected_token))


def _collect_process_metrics() -> list[Metric]:
    """Return the start time and the resident memory of this process.

    The Prometheus client's process collector reads /proc, which exists only on Linux.
    """
    process = psutil.Process()
    return [
        build_gauge("process_start_time_seconds", "Process start time.", _PROCESS_START_TIME),
        build_gauge("process_resident_memory_bytes", "Memory, excluding subprocesses.", process.memory_info().rss),
    ]


def _collect_cpu_metric() -> Metric:
    return CounterMetricFamily("process_cpu_seconds", "CPU time, excluding subprocesses.", time.process_time())


_PROCESS_START_TIME = psutil.Process().create_time()
