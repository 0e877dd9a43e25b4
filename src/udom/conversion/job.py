"""A conversion job, its result types, and the function that runs it in a subprocess."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, Protocol, Self

from udom.conversion.engines import Engine
from udom.conversion.serialization import deserialize_parse_result
from udom.conversion.source_reader import ReadFailure, try_read_source
from udom.errors import UdomError
from udom.execution.subprocess_main import Step, StepReporter
from udom.model import Diagnostic, Document, ParseResult, Quality, QualityIssue, Source, SourceStats
from udom.sources.archives import decompress_data
from udom.sources.bundle import SourceBundle
from udom.sources.file_types import detect_file_type

if TYPE_CHECKING:
    from udom.conversion.assemble import AssembledDocument


@dataclass
class DocumentSummary:
    """The facts about a document that the parent process needs, so that it need not parse the document."""

    title: str | None
    quality: Quality
    issues: list[QualityIssue]  # the reasons for a grade below A, with their codes
    source_stats: dict[Source, SourceStats]
    component_counts: dict[str, int]  # by component type
    diagnostics: list[Diagnostic]  # the warnings and errors that concern a source
    remarks: list[str]  # messages about source problems and the issues that prevent grade A
    outage: bool = False  # an engine was skipped, so a later conversion may use more sources

    @property
    def used_sources(self) -> list[Source]:
        """The sources that contributed to the document, sorted by name."""
        return _list_used_sources(self.source_stats)


class HasSummary(Protocol):
    """A job output that includes a `DocumentSummary`."""

    summary: DocumentSummary


@dataclass(frozen=True)
class ConversionJob[OutputT: HasSummary]:
    """The input of one conversion attempt. Nothing modifies a job or its paper; a retry runs a changed copy."""

    paper: SourceBundle
    engines: Mapping[Source, Engine]
    figures: bool
    time_limit: float
    memory_limit: int
    finish: Callable[[AssembledDocument, DocumentSummary], OutputT]  # builds the output, in the subprocess
    remote_results: Mapping[Source, bytes | ReadFailure] = field(
        default_factory=dict
    )  # from a cluster's reader workers

    def drop_source(self, source: Source, failure: ReadFailure) -> Self:
        """Return a copy of the job that lacks `source`, and has `failure` as a diagnostic."""
        paper = self.paper.copy()
        paper.drop_source(source, failure.code, failure.message)
        paper.outage |= failure.kind == "outage"
        return replace(self, paper=paper)

    def create_step(self, name: str, source: Source | None = None) -> Step:
        """Return the step `name` with its limits, scaled for the engine of `source` or else for the largest engine.

        An engine's models stay loaded through the later steps, so the highest memory multiplier applies to every step.
        """
        limit_multiplier = max(self.engines[job_source].limit_multiplier for job_source in self.paper.sources)
        seconds = self.time_limit * (self.engines[source].limit_multiplier if source else limit_multiplier)
        return Step(name, seconds, self.memory_limit * limit_multiplier)


@dataclass
class ConversionOutput:
    """A converted paper, serialized and ready to be written."""

    json: bytes
    markdown: bytes
    files: dict[str, bytes]
    summary: DocumentSummary

    def parse_document(self) -> Document:
        return Document.model_validate_json(self.json)


class NoReadableSourceError(UdomError):
    """No source of a paper could be read. `failures` has the reasons."""

    def __init__(self, failures: list[Diagnostic]) -> None:
        self.failures = [failure for failure in failures if failure.severity != "info"] or failures
        super().__init__("; ".join(dict.fromkeys(failure.message for failure in self.failures)))


@dataclass(frozen=True)
class JobFailure:
    """Why one run of a job produced no document.

    `kind` is "startup" if the subprocess died before its first step, "reader_crash" if it died while it read `source`,
    "assembly" if a later step failed, and "no_source" if no source was readable, for the reasons in `diagnostics`.
    """

    kind: Literal["startup", "reader_crash", "assembly", "no_source"]
    reason: str = ""  # a predicate, such as "crashed (exit status 11)"
    source: Source | None = None
    read_failure: ReadFailure | None = None  # of `source`
    diagnostics: tuple[Diagnostic, ...] = ()

    def to_error(self) -> UdomError:
        """Return the error to report when no fallback is left."""
        if self.kind == "no_source":
            return NoReadableSourceError([*self.diagnostics])
        if self.kind == "startup":
            return UdomError(f"the conversion subprocess {self.reason} at startup; --debug shows the cause")
        return UdomError(self.read_failure.message if self.read_failure else f"assembling the document {self.reason}")


type JobResult[OutputT] = OutputT | JobFailure


def build_output(conversion: AssembledDocument, summary: DocumentSummary) -> ConversionOutput:
    """Serialize the document of `conversion` as JSON and Markdown."""
    from udom.writers import to_json, to_markdown

    document = conversion.document
    return ConversionOutput(to_json(document).encode(), to_markdown(document).encode(), conversion.files, summary)


def _list_used_sources(stats: Mapping[Source, SourceStats]) -> list[Source]:
    return sorted(source for source, source_stats in stats.items() if source_stats.status in ("used", "partial"))


def run_conversion[OutputT: HasSummary](report_step: StepReporter, job: ConversionJob[OutputT]) -> JobResult[OutputT]:
    """Read, fuse and grade the sources of `job`, and return the output of its `finish`. Runs in a subprocess."""
    from udom.conversion.assemble import assemble_document

    digests = job.paper.digests
    read_steps = {source: job.create_step(source, source) for source in job.paper.sources}
    assembly_step = job.create_step("receiving")
    parse_results: list[ParseResult] = []
    if job.remote_results:
        report_step(assembly_step)
    for source, raw in job.paper.sources.items():
        if (remote_result := job.remote_results.get(source)) is None:
            report_step(read_steps[source])
            result = try_read_source(source, raw, job.engines[source])
        else:
            result = deserialize_parse_result(remote_result) if isinstance(remote_result, bytes) else remote_result
        if isinstance(result, ReadFailure):
            job = job.drop_source(source, result)
        else:
            parse_results.append(result)
    if all(parse_result.source != "pdf" for parse_result in parse_results):
        job = _drop_unverifiable_sources(job)
        parse_results = [parse_result for parse_result in parse_results if parse_result.source in job.paper.sources]
    paper = job.paper
    if not parse_results:
        return JobFailure("no_source", diagnostics=tuple(paper.failures))

    def begin_step(name: str) -> None:
        report_step(assembly_step._replace(name=name))

    conversion = assemble_document(
        parse_results,
        metadata=paper.metadata,
        failures=paper.failures,
        digests=digests,
        pdf=get_pdf_bytes(paper),
        figures=job.figures,
        begin_step=begin_step,
    )
    begin_step("finishing")
    return job.finish(conversion, _summarize_document(conversion, paper))


def _drop_unverifiable_sources[OutputT: HasSummary](job: ConversionJob[OutputT]) -> ConversionJob[OutputT]:
    """Return `job` without the sources that may be of another version, which only a PDF could verify."""
    failure = ReadFailure("other_version", "ar5iv's page may be of another version, and no PDF can check it")
    for source, raw in job.paper.sources.items():
        if any(diagnostic.code == "other_version" for diagnostic in raw.diagnostics):
            job = job.drop_source(source, failure)
    return job


def get_pdf_bytes(paper: SourceBundle) -> bytes | None:
    """Return the decompressed PDF of `paper`, or None if it has no PDF file."""
    raw = paper.sources.get("pdf")
    if raw and isinstance(raw.content, bytes) and detect_file_type(raw.content) == "pdf":
        return decompress_data(raw.content)[0]
    return None


def _summarize_document(conversion: AssembledDocument, paper: SourceBundle) -> DocumentSummary:
    document = conversion.document
    used_sources = _list_used_sources(document.source_stats)
    diagnostics = [
        *paper.failures,
        *(diagnostic for raw in paper.sources.values() for diagnostic in raw.diagnostics),
        *(
            diagnostic
            for diagnostic in document.diagnostics
            if diagnostic.source and diagnostic.source not in used_sources
        ),
    ]
    quality = document.quality
    retraction = ["the article has been retracted"] if document.retracted else []
    remarks = dict.fromkeys(
        retraction
        + [diagnostic.message for diagnostic in diagnostics if diagnostic.severity != "info"]
        + quality.losses
    )
    component_counts = dict[str, int](Counter(component.type for component in document.components))
    source_diagnostics = [
        diagnostic for diagnostic in document.diagnostics if diagnostic.source and diagnostic.severity != "info"
    ]
    return DocumentSummary(
        document.title,
        quality,
        conversion.issues,
        document.source_stats,
        component_counts,
        source_diagnostics,
        list(remarks),
        paper.outage,
    )
