"""Reads one source, classifies its failures, and maintains each engine's circuit breaker."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from udom.conversion.engines import ENGINES, Engine, read_source
from udom.conversion.serialization import deserialize_source, serialize_parse_result
from udom.errors import UnreadableSourceError
from udom.execution.subprocess_main import Step, StepReporter, describe_exception
from udom.model import DiagnosticCode, ParseResult, Source
from udom.sources.bundle import SOURCE_LABELS, RawSource

if TYPE_CHECKING:
    from udom.execution.pool import StepFailedError, SubprocessPool
    from udom.sources.breakers import CircuitBreaker

_MAX_CONSECUTIVE_FAILURES = 5  # papers in a row


class ReadFailure(NamedTuple):
    """Why a source has no parse result. With the kind "outage", reading it was not attempted."""

    code: DiagnosticCode
    message: str
    kind: Literal["unreadable", "crash", "outage"] = "unreadable"


def try_read_source(source: Source, raw: RawSource, engine: Engine) -> ParseResult | ReadFailure:
    """Parse one source in this process, and return a `ReadFailure` in place of any exception."""
    try:
        return read_source(source, raw, engine)
    except UnreadableSourceError as error:
        return ReadFailure(error.code, _add_docling_hint(error, engine))
    except Exception as error:
        return ReadFailure("reader_failed", f"the {SOURCE_LABELS[source]} reader failed ({describe_exception(error)})")


def read_serialized_source(
    pool: SubprocessPool, source: Source, raw: bytes, engine: Engine, step: Step, *, is_optional: bool
) -> bytes | ReadFailure:
    """Parse the serialized source `raw` in a subprocess, and return the serialized result or the failure.

    Cluster workers use this for papers that are fused elsewhere. An optional source is skipped while its engine's
    circuit breaker is open.
    """
    from udom.execution.pool import StepFailedError

    if is_optional and (breaker_failure := check_engine_breaker(pool, source, engine)):
        return breaker_failure
    try:
        result = pool.run_function(_run_serialized_read, source, raw, engine, step)
    except StepFailedError as failure:
        result = to_read_failure(source, failure)
    record_engine_result(pool, source, engine, result if isinstance(result, ReadFailure) else None)
    return result


def to_read_failure(source: Source, failure: StepFailedError) -> ReadFailure:
    """Convert the failure of the subprocess that was reading `source` to a `ReadFailure`."""
    code: DiagnosticCode = "over_limit" if failure.cause == "over_limit" else "reader_failed"
    return ReadFailure(code, f"the {SOURCE_LABELS[source]} reader {failure}", "crash" if failure.step else "outage")


def check_engine_breaker(pool: SubprocessPool, source: Source, engine: Engine) -> ReadFailure | None:
    """Return an outage failure if the engine's circuit breaker is open, or else None.

    Call it only for a paper that has another source.
    """
    if not _get_engine_breaker(pool, source, engine).try_acquire():
        return None
    message = (
        f"the {SOURCE_LABELS[source]} reader was skipped, "
        f"since it failed on {_MAX_CONSECUTIVE_FAILURES} papers in a row"
    )
    return ReadFailure("reader_failed", message, "outage")


def record_engine_result(
    pool: SubprocessPool, source: Source, engine: Engine, read_failure: ReadFailure | None
) -> None:
    """Record a success or a failure in the engine's circuit breaker.

    Only a process that crashed or was killed counts as a failure. Rejecting a bad file does not.
    """
    if read_failure and (
        read_failure.kind == "crash" or (engine.program and read_failure.code in ("reader_failed", "over_limit"))
    ):
        _get_engine_breaker(pool, source, engine).record_failure(read_failure.message)
    else:
        _get_engine_breaker(pool, source, engine).record_success()


def get_engine_name(source: Source, engine: Engine) -> str:
    return next((name for name, candidate in ENGINES[source].items() if candidate == engine), engine.reader)


def _get_engine_breaker(pool: SubprocessPool, source: Source, engine: Engine) -> CircuitBreaker:
    return pool.breakers.get_breaker(f"{source} {get_engine_name(source, engine)}", _MAX_CONSECUTIVE_FAILURES)


def _run_serialized_read(
    report_step: StepReporter, source: Source, raw: bytes, engine: Engine, step: Step
) -> bytes | ReadFailure:
    """Deserialize and parse `raw`, and serialize the result. Runs in a subprocess, under the limits of `step`."""
    report_step(step)
    result = try_read_source(source, deserialize_source(raw), engine)
    return result if isinstance(result, ReadFailure) else serialize_parse_result(result)


def _add_docling_hint(error: UnreadableSourceError, engine: Engine) -> str:
    """Return the message of `error`, with advice to use Docling if the PDF has no usable text layer."""
    docling = ENGINES["pdf"]["docling"]
    if error.code not in ("scanned", "unreadable_text") or engine == docling:
        return error.message
    install_hint = "" if docling.is_installed() else f"{docling.install_hint}, then "
    return f"{error.message.rstrip('.')}; the docling extra reads scans: {install_hint}use --pdf-engine docling"
