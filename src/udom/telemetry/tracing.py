"""One trace per paper. If no exporter is configured, a trace only adds the paper's id to log records."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from udom.errors import UdomError
from udom.telemetry.events import StepTiming
from udom.telemetry.spans import Attributes, ChildSpan

if TYPE_CHECKING:
    from udom.telemetry.otlp import OpenSpan

_EXPORTER_VARIABLES = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_TRACES_EXPORTER")


class PaperTrace:
    """One process's work on one paper: a span, with a child span for each step.

    Child spans are exported when the trace ends, because a paper from a file has an id only after it is read.
    """

    def __init__(
        self,
        name: str,
        paper: str,
        batch: tuple[str, str] | None = None,
        parent_headers: Mapping[str, str] | None = None,
    ) -> None:
        """Start the span `name` for `paper`.

        `batch` is (tenant, batch id). `parent_headers` are the trace headers of the message that delivered the task.
        """
        self.ids = {"paper_id": paper} | ({"tenant": batch[0], "batch_id": batch[1]} if batch else {})
        self.outcome: Attributes = {}
        self.failure: str | None = None
        self._child_spans: list[ChildSpan] = []
        self._span: OpenSpan | None = None
        if any(map(os.environ.get, _EXPORTER_VARIABLES)):
            from udom.telemetry.otlp import open_span

            self._span = open_span(name, parent_headers or {})

    @property
    def trace_id(self) -> str | None:
        return self._span.trace_id if self._span else None

    def get_propagation_headers(self) -> dict[str, str]:
        return self._span.get_propagation_headers() if self._span else {}

    def add_child_span(self, child: ChildSpan) -> None:
        if self._span:
            self._child_spans.append(child)

    @contextmanager
    def make_current(self, *, end_on_exit: bool = True) -> Iterator[PaperTrace]:
        """Attach this thread's steps and log records to this trace, for the duration of the block.

        An exception ends the trace even if `end_on_exit` is false.
        """
        token = _CURRENT_TRACE.set(self)
        try:
            yield self
        except BaseException as error:
            self.failure, end_on_exit = _describe_error(error), True
            raise
        finally:
            _CURRENT_TRACE.reset(token)
            if end_on_exit:
                self.end_span()

    def end_span(self) -> None:
        span, self._span = self._span, None
        if span:
            span.close(self.ids, self.outcome, self.failure, self._child_spans)


_CURRENT_TRACE: ContextVar[PaperTrace | None] = ContextVar("trace", default=None)


def get_current_trace() -> PaperTrace | None:
    return _CURRENT_TRACE.get()


def get_trace_headers() -> dict[str, str]:
    """Return the headers that propagate this thread's trace to another process in a message."""
    return trace.get_propagation_headers() if (trace := _CURRENT_TRACE.get()) else {}


@contextmanager
def record_span(name: str, *traces: PaperTrace) -> Iterator[None]:
    """Record the enclosed block as a child span of each of `traces`, or else of this thread's trace.

    Several traces are needed because one commit stores several papers.
    """
    start, failure = time.time(), None
    try:
        yield
    except BaseException as error:
        failure = _describe_error(error)
        raise
    finally:
        for trace in traces or filter(None, [_CURRENT_TRACE.get()]):
            trace.add_child_span(ChildSpan(name, start, time.time(), failure, {}))


def record_step_span(step: StepTiming) -> None:
    """Add `step` to this thread's trace as a child span.

    Steps run in subprocesses, which report only their timings.
    """
    if trace := _CURRENT_TRACE.get():
        trace.add_child_span(
            ChildSpan(step.name, step.start, step.end, step.failure, {"cpu_seconds": step.cpu_seconds})
        )


def _describe_error(error: BaseException) -> str:
    """Return the message of a `UdomError`, or only the type name of any other exception.

    Only UDOM's own messages are known to be safe to export.
    """
    return str(error) if isinstance(error, UdomError) else type(error).__name__
