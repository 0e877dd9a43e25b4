"""Traces, logs and counts a batch's papers, in the same way on one machine and in a cluster."""

import logging
from collections.abc import Callable, Sequence

from udom.conversion.executor import Executor
from udom.ingest.commit import commit_papers
from udom.ingest.paper_ingester import IngestOptions, PaperIngester, PendingPaper
from udom.ingest.report import Item
from udom.sources.inputs import Origin
from udom.store import Store
from udom.telemetry.tracing import PaperTrace, record_span

# Each listener is called with the tenant and a paper's outcome, after the commit.
PAPER_LISTENERS: list[Callable[[str, Item], None]] = []

_log = logging.getLogger("udom.papers")


def ingest_with_trace(
    ingester: PaperIngester, origin: Origin, executor: Executor, tenant: str, batch_id: str
) -> PendingPaper:
    """Ingest `origin` inside a new trace, which stays open until the paper is committed."""
    with PaperTrace("paper", origin.name, (tenant, batch_id)).make_current(end_on_exit=False) as trace:
        pending = ingester.ingest_paper(origin, executor)
    pending.trace = trace
    return pending


def commit_with_traces(
    store: Store, batch_id: str, options: IngestOptions, pending_papers: Sequence[tuple[int, PendingPaper]]
) -> list[Item]:
    """Commit `pending_papers`, record each outcome in its trace, and end the traces."""
    traces = [
        pending.trace or PaperTrace("paper", pending.item.input, (store.tenant, batch_id))
        for _, pending in pending_papers
    ]
    try:
        with record_span("storage", *traces):
            items = commit_papers(store, batch_id, options, pending_papers)
        for trace, item in zip(traces, items, strict=True):
            with trace.make_current():
                record_outcome(trace, item)
    finally:
        for trace in traces:
            trace.end_span()
    return items


def record_outcome(trace: PaperTrace, item: Item) -> None:
    """Add the outcome `item` to `trace`, log it, and notify `PAPER_LISTENERS`."""
    causes = "; ".join(item.causes.values())
    trace.ids["paper_id"] = item.paper or trace.ids["paper_id"]
    trace.outcome |= item.model_dump(include={"status", "version", "grade", "overall"}, exclude_none=True)
    trace.failure = causes if item.status == "failed" else None
    _log.info("%s, of %s: %s%s", item.paper or item.input, trace.ids["batch_id"], item.status, causes and f"; {causes}")
    for listener in PAPER_LISTENERS:
        listener(trace.ids["tenant"], item)
