"""Span export, configured by the OTEL_* variables.

The tracer provider is not the global one, so other libraries' spans are not exported.
"""

import logging
import os
import sys
import threading
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import version

from opentelemetry.context import Context
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter, SpanExporter
from opentelemetry.trace import Span, StatusCode, Tracer, format_trace_id, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from udom.telemetry.redaction import add_redacting_handler, redact_secrets
from udom.telemetry.spans import Attributes, ChildSpan

_MAX_ATTRIBUTE_LENGTH = 1000
_PROPAGATOR = TraceContextTextMapPropagator()
_TRACER_INIT_LOCK = threading.Lock()
_log = logging.getLogger("udom.telemetry")


class OpenSpan:
    """A started OpenTelemetry span. Its child spans are created when it is closed."""

    def __init__(self, tracer: Tracer, name: str, parent_headers: Mapping[str, str]) -> None:
        self._tracer = tracer
        self._span = tracer.start_span(name, _PROPAGATOR.extract(parent_headers, Context()))
        self._context = set_span_in_context(self._span, Context())
        self.trace_id = format_trace_id(self._span.get_span_context().trace_id)

    def get_propagation_headers(self) -> dict[str, str]:
        headers: dict[str, str] = {}
        _PROPAGATOR.inject(headers, self._context)
        return headers

    def close(
        self, ids: Mapping[str, str], outcome: Attributes, failure: str | None, child_spans: Iterable[ChildSpan]
    ) -> None:
        common_attributes = _sanitize_attributes(ids)
        for child in child_spans:
            span = self._tracer.start_span(child.name, self._context, start_time=int(child.start * 1e9))
            _set_span_outcome(span, common_attributes | child.attributes, child.failure)
            span.end(int(child.end * 1e9))
        _set_span_outcome(self._span, common_attributes | _sanitize_attributes(outcome), failure)
        self._span.end()


def open_span(name: str, parent_headers: Mapping[str, str]) -> OpenSpan | None:
    """Start a span under the trace context in `parent_headers`, or return None if tracing is off."""
    with _TRACER_INIT_LOCK:
        tracer = _get_tracer()
    return OpenSpan(tracer, name, parent_headers) if tracer else None


def _set_span_outcome(span: Span, attributes: Attributes, failure: str | None) -> None:
    span.set_attributes(attributes)
    if failure:
        span.set_status(StatusCode.ERROR, redact_secrets(failure)[:_MAX_ATTRIBUTE_LENGTH])


def _sanitize_attributes(attributes: Mapping[str, str | float]) -> Attributes:
    return {
        name: redact_secrets(value)[:_MAX_ATTRIBUTE_LENGTH] if isinstance(value, str) else value
        for name, value in attributes.items()
    }


@cache
def _get_tracer() -> Tracer | None:
    """Return the tracer, or None if tracing is disabled or misconfigured.

    An invalid setting logs a warning and never fails a paper. The provider flushes its remaining spans at process exit.
    """
    add_redacting_handler("opentelemetry")
    names = set(_read_otel_variable("TRACES_EXPORTER", default="otlp").replace(",", " ").split()) - {"none"}
    if not names or _read_otel_variable("SDK_DISABLED") == "true":
        return None
    try:
        provider = TracerProvider(resource=_build_resource())
        for name in names:
            provider.add_span_processor(BatchSpanProcessor(_create_exporter(name)))
    except (ValueError, OSError) as error:
        _log.warning("no traces are sent: %s", redact_secrets(str(error)))
        return None
    return provider.get_tracer("udom", version("udom"))


def _build_resource() -> Resource:
    resource = Resource.create({"service.version": version("udom"), "process.pid": os.getpid()})
    has_default_name = str(resource.attributes["service.name"]).startswith("unknown_service")
    return resource.merge(Resource({"service.name": "udom"})) if has_default_name else resource


def _create_exporter(name: str) -> SpanExporter:
    if name == "console":
        return ConsoleSpanExporter(out=sys.stderr)  # Standard output may carry a document.
    if name != "otlp":
        raise ValueError("OTEL_TRACES_EXPORTER must be otlp, console or none")
    if (
        _read_otel_variable("EXPORTER_OTLP_TRACES_PROTOCOL", "EXPORTER_OTLP_PROTOCOL", default="http/protobuf")
        != "http/protobuf"
    ):
        raise ValueError("OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf, which collectors take on port 4318")
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

    return OTLPSpanExporter()


def _read_otel_variable(*names: str, default: str = "") -> str:
    """Return the first non-empty variable `OTEL_<name>` of `names`, in lowercase, or `default`."""
    values = (os.environ.get(f"OTEL_{name}", "").strip().lower() for name in names)
    return next(filter(None, values), default)
