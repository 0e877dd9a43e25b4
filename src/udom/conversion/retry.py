"""The retry policy: which job to run next after a crash, or after a result below grade A.

A crash falls back to a job without its cause. A low grade is retried with another engine or page.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from udom.conversion.engines import ENGINES
from udom.conversion.executor import Executor
from udom.conversion.job import (
    ConversionJob,
    DocumentSummary,
    HasSummary,
    JobFailure,
    NoReadableSourceError,
    get_pdf_bytes,
)
from udom.conversion.quality_rank import QualityRank
from udom.conversion.source_reader import ReadFailure
from udom.errors import UdomError
from udom.model import Diagnostic, Grade, Source
from udom.model.base import Model
from udom.sources.bundle import SOURCE_LABELS, RawSource, SourceBundle

# Diagnostics that another engine may avoid. A bad archive or a missing file affects all engines alike.
_ENGINE_SPECIFIC_CODES = {
    "reader_failed",
    "over_limit",
    "no_main_file",
    "empty_source",
    "unknown_command",
    "unknown_environment",
    "malformed",
    "work_limit",
}
_PAGE_SPECIFIC_CODES = {*_ENGINE_SPECIFIC_CODES, "fatal_conversion", "conversion_error", "cut_source", "other_document"}
# LaTeX that failed with these is retried even at grade A, since it has the author's own formulas.
_CRASH_CODES = {"reader_failed", "over_limit"}
_SCAN_CODES = {"scanned", "unreadable_text"}


class Attempt(Model):
    change: str | None  # None for the first
    grade: Grade | None  # None if no document was produced
    overall: float | None
    kept: bool = False


@dataclass
class RetryResult[OutputT: HasSummary]:
    """The best output of a paper, and the record of all attempts."""

    output: OutputT
    attempts: list[Attempt]


def convert_with_fallbacks[OutputT: HasSummary](job: ConversionJob[OutputT], executor: Executor) -> OutputT:
    """Run `job` and return its output. After a crash, run it again without the source or the figures at fault.

    Raises `UdomError` if no run produces a document.
    """
    job = executor.prepare_job(job)
    result = executor.run_job(job)
    while isinstance(result, JobFailure) and result.source and result.read_failure:
        job = job.drop_source(result.source, result.read_failure)
        result = executor.run_job(job)
    if not isinstance(result, JobFailure):
        return result
    if result.kind == "assembly":
        for fallback_job in _iter_assembly_fallbacks(job, result.reason):
            # The readers are not at fault, so these runs do not count for or against their engines.
            if not isinstance(output := executor.run_job(fallback_job, update_breakers=False), JobFailure):
                return output
    raise result.to_error()


def _iter_assembly_fallbacks[OutputT: HasSummary](
    job: ConversionJob[OutputT], reason: str
) -> Iterator[ConversionJob[OutputT]]:
    """Yield `job` without figures, then without each source in turn. The PDF verifies the others, so it is last."""
    if job.figures:
        diagnostic = Diagnostic(code="image_missing", message=f"rendering the figures {reason}")
        yield replace(job, paper=replace(job.paper, failures=[*job.paper.failures, diagnostic]), figures=False)
    if len(job.paper.sources) > 1:
        for source in sorted(job.paper.sources):
            yield job.drop_source(
                source, ReadFailure("reader_failed", f"fusing the {SOURCE_LABELS[source]} with the rest {reason}")
            )


def convert_with_retries[OutputT: HasSummary](
    job: ConversionJob[OutputT],
    executor: Executor,
    fetch_other_page: Callable[[SourceBundle], RawSource | None],
    max_retries: int,
    first_result: OutputT | None = None,
) -> RetryResult[OutputT]:
    """Convert `job`, retry below grade A with another engine or page, and return the best result.

    Each retry builds on the best attempt so far. `first_result` is the output of `job`, if the caller has already run
    it. Raises the first attempt's error if no attempt produces a document.
    """
    best_index, result = 0, first_result or _try_convert(job, executor)
    attempts = [_build_attempt_record(None, result)]
    retried_sources: set[Source] = set()
    while len(attempts) <= max_retries:
        summary = None if isinstance(result, UdomError) else result.summary
        diagnostics = (
            summary.diagnostics if summary else result.failures if isinstance(result, NoReadableSourceError) else []
        )
        retry = next(_iter_retry_jobs(job, summary, diagnostics, retried_sources, fetch_other_page), None)
        if retry is None:
            break
        change, retry_job = retry
        retry_result = _try_convert(retry_job, executor)
        attempts.append(_build_attempt_record(change, retry_result))
        if not isinstance(retry_result, UdomError) and (
            not summary or _get_quality_rank(summary).describe_regression(_get_quality_rank(retry_result.summary))
        ):
            best_index, result, job = len(attempts) - 1, retry_result, retry_job
    if isinstance(result, UdomError):
        raise result
    attempts[best_index].kept = True
    return RetryResult(result, attempts)


def _get_quality_rank(summary: DocumentSummary) -> QualityRank:
    quality = summary.quality
    return QualityRank(summary.used_sources, quality.coverage, quality.grade, quality.overall)


def _try_convert[OutputT: HasSummary](job: ConversionJob[OutputT], executor: Executor) -> OutputT | UdomError:
    try:
        return convert_with_fallbacks(job, executor)
    except UdomError as error:
        return error


def _build_attempt_record[OutputT: HasSummary](change: str | None, result: OutputT | UdomError) -> Attempt:
    if isinstance(result, UdomError):
        return Attempt(change=change, grade=None, overall=None)
    return Attempt(change=change, grade=result.summary.quality.grade, overall=result.summary.quality.overall)


def _iter_retry_jobs[OutputT: HasSummary](
    job: ConversionJob[OutputT],
    summary: DocumentSummary | None,
    diagnostics: Sequence[Diagnostic],
    retried_sources: set[Source],
    fetch_other_page: Callable[[SourceBundle], RawSource | None],
) -> Iterator[tuple[str, ConversionJob[OutputT]]]:
    """Yield a description and a job for each change that could help, at most one per source.

    Sources that failed come first, and the slow PDF engine last. Each source is added to `retried_sources`.
    """
    used_sources = summary.used_sources if summary else []
    for source in sorted(
        job.paper.sources.keys() - retried_sources, key=lambda source: (source in used_sources, source == "pdf", source)
    ):
        codes = {diagnostic.code for diagnostic in diagnostics if diagnostic.source == source}
        if (
            summary
            and summary.quality.grade == "A"
            and (source != "latex" or source in used_sources or not codes & _CRASH_CODES)
        ):
            continue
        engines = (item for item in ENGINES[source].items() if item[1] != job.engines[source])
        name, engine = next((item for item in engines if item[1].is_installed()), (None, None))
        if source == "html" and (codes & _PAGE_SPECIFIC_CODES or used_sources == ["html"]):
            retried_sources.add(source)
            if page := fetch_other_page(job.paper):
                paper = replace(job.paper, sources=job.paper.sources | {source: page})
                yield "html from ar5iv", replace(job, paper=paper)
        elif engine and _can_other_engine_help(source, name == "builtin", set(codes), summary, job.paper):
            retried_sources.add(source)
            yield f"{source} by {name}", replace(job, engines={**job.engines, source: engine})


def _can_other_engine_help(
    source: Source, is_builtin: bool, codes: set[str], summary: DocumentSummary | None, paper: SourceBundle
) -> bool:
    """Return whether the other engine for `source` may improve the result. `is_builtin` describes that engine."""
    if source == "latex":
        return is_builtin or bool(codes & _ENGINE_SPECIFIC_CODES)
    if get_pdf_bytes(paper) is None or "encrypted" in codes:  # saved Docling JSON has no PDF to read again
        return False
    if is_builtin or summary is None or summary.used_sources == ["pdf"]:
        return True
    # Docling gives no word boxes, so it cannot verify other sources. With them, it helps only for a scan.
    return bool(codes & _SCAN_CODES) and summary.quality.coverage is None
