"""The ingestion metrics of the server and the workers. Importing this module registers their listeners.

Every label has a fixed set of values except `tenant`, whose values only the operator creates. Each series starts at
zero, since Prometheus cannot see the increase that creates a series.
"""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import get_args

from prometheus_client import Counter, Histogram, Summary
from prometheus_client.core import Metric

from udom.config import PAPER_SOURCES, Settings
from udom.conversion.engines import ENGINES
from udom.execution.pool import STEP_LISTENERS
from udom.ingest.instrumentation import PAPER_LISTENERS
from udom.ingest.report import IngestStatus, Item
from udom.model import DimensionName, Grade
from udom.sources.breakers import BreakerState, CircuitBreaker, list_breakers
from udom.telemetry.events import READ_LISTENERS, StepTiming
from udom.telemetry.metrics import TENANT_REGISTRY, TOTALS_REGISTRY, build_gauge, build_labeled_gauge
from udom.telemetry.tracing import get_current_trace

_STEP_NAMES = (*PAPER_SOURCES, "receiving", "fusion", "figures", "scoring", "finishing", "other")
_SCORE_NAMES = (*get_args(DimensionName), "overall", "coverage")
# 45 s is the latency objective, and has a bucket's edge so that it is not interpolated across.
_PAPER_BUCKETS = (0.25, 0.5, 1, 2, 3, 5, 7.5, 10, 15, 20, 30, 45, 60, 120, 300, 900)
_STEP_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 45, 120)
_BREAKER_STATE_VALUES: dict[BreakerState, int] = {"closed": 0, "half_open": 1, "open": 2}

_papers = Counter("udom_papers", "Ingested papers by outcome.", ["fate"], registry=TOTALS_REGISTRY)
_grades = Counter("udom_grades", "Converted papers by grade.", ["grade"], registry=TOTALS_REGISTRY)
_scores = Summary("udom_score", "Scores of converted papers.", ["dimension"], registry=TOTALS_REGISTRY)
_degraded = Counter(
    "udom_outage_papers", "Converted papers that an outage left without a source.", registry=TOTALS_REGISTRY
)
_seconds = Histogram(
    "udom_paper_seconds", "Time to fetch and convert a paper.", buckets=_PAPER_BUCKETS, registry=TOTALS_REGISTRY
)
_step_seconds = Histogram(
    "udom_step_seconds", "Duration of conversion steps.", ["step"], buckets=_STEP_BUCKETS, registry=TOTALS_REGISTRY
)
_step_cpu = Counter("udom_step_cpu_seconds", "Processor time of the steps.", ["step"], registry=TOTALS_REGISTRY)
_step_failures = Counter(
    "udom_step_failures", "Steps that crashed or exceeded a limit.", ["step"], registry=TOTALS_REGISTRY
)
_reads = Counter(
    "udom_store_reads", "Reads of the store, by whether the checksums matched.", ["result"], registry=TOTALS_REGISTRY
)
_tenant_papers = Counter(
    "udom_tenant_papers", "Ingested papers by tenant and outcome.", ["tenant", "fate"], registry=TENANT_REGISTRY
)
_tenant_cpu = Counter("udom_tenant_cpu_seconds", "Processor time of the steps.", ["tenant"], registry=TENANT_REGISTRY)


def initialize_tenant_series(tenants: Iterable[str]) -> None:
    """Create the series of each tenant at zero."""
    for tenant in tenants:
        _tenant_cpu.labels(tenant)
        for status in get_args(IngestStatus):
            _tenant_papers.labels(tenant, status)


def build_readiness_gauge(roles: Iterable[str], is_ready: bool) -> Metric:
    rows = [([role], float(is_ready)) for role in roles]
    return build_labeled_gauge("udom_ready", "1 while this process can do the role's work.", ["role"], rows)


def collect_machine_metrics(settings: Settings) -> Iterator[Metric]:
    """Yield the gauges for this machine's cores, circuit breakers and disk."""
    yield build_gauge("udom_jobs", "CPU cores that this process may use.", settings.jobs)
    states = {("engine", f"{source} {name}"): 0 for source, engines in ENGINES.items() for name in engines}
    for breaker in list_breakers():
        key = (breaker.kind, _get_breaker_label(breaker))
        states[key] = max(states.get(key, 0), _BREAKER_STATE_VALUES[breaker.state])
    rows = [([*key], float(state)) for key, state in states.items()]
    yield build_labeled_gauge(
        "udom_breaker_state",
        "0 closed, 1 half open, 2 open; the highest among the breakers with this name.",
        ["kind", "name"],
        rows,
    )
    yield from _collect_disk_metrics(settings.home)


def _get_breaker_label(breaker: CircuitBreaker) -> str:
    """Return a metric label for `breaker` from a fixed set of values.

    A URL may name any host and reveals what a tenant reads, so a host's breaker is labelled with its service name.
    """
    return breaker.name if breaker.kind == "engine" else breaker.name.partition(" ")[2] or "connection"


def _collect_disk_metrics(home: Path) -> Iterator[Metric]:
    with suppress(OSError):
        disk = shutil.disk_usage(next(filter(Path.exists, [home, *home.absolute().parents])))
        yield build_gauge("udom_home_disk_free_bytes", "Free bytes on the disk of UDOM_HOME.", disk.free)
        yield build_gauge("udom_home_disk_size_bytes", "Total bytes on the disk of UDOM_HOME.", disk.total)


def _count_paper(tenant: str, item: Item) -> None:
    _papers.labels(item.status).inc()
    _tenant_papers.labels(tenant, item.status).inc()
    if item.grade is None or item.seconds is None:  # the paper was not converted in this batch
        return
    _grades.labels(item.grade).inc()
    _seconds.observe(item.seconds)
    _degraded.inc("outage" in item.causes)
    for name, score in {**item.dimensions, "overall": item.overall, "coverage": item.coverage}.items():
        if score is not None:
            _scores.labels(name).observe(score)


def _count_step(step: StepTiming) -> None:
    name, cpu_seconds = step.name if step.name in _STEP_NAMES else "other", max(step.cpu_seconds, 0)
    _step_seconds.labels(name).observe(max(step.end - step.start, 0))
    _step_cpu.labels(name).inc(cpu_seconds)
    _step_failures.labels(name).inc(step.failure is not None)
    if (trace := get_current_trace()) and "tenant" in trace.ids:
        _tenant_cpu.labels(trace.ids["tenant"]).inc(cpu_seconds)


def _count_read(is_valid: bool) -> None:
    _reads.labels("sound" if is_valid else "corrupted").inc()


for _metrics, _values in (
    ([_papers], get_args(IngestStatus)),
    ([_grades], get_args(Grade)),
    ([_scores], _SCORE_NAMES),
    ([_step_seconds, _step_cpu, _step_failures], _STEP_NAMES),
    ([_reads], ("sound", "corrupted")),
):
    for _metric in _metrics:
        for _value in _values:
            _metric.labels(_value)

PAPER_LISTENERS.append(_count_paper)
STEP_LISTENERS.append(_count_step)
READ_LISTENERS.append(_count_read)
