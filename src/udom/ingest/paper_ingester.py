"""Ingests one paper up to its commit: skips it if it is unchanged, or else loads and converts it."""

import json
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

from udom.config import Settings
from udom.conversion.converter import Converter
from udom.conversion.executor import Executor
from udom.conversion.job import ConversionJob, NoReadableSourceError, get_pdf_bytes
from udom.conversion.retry import RetryResult, convert_with_retries
from udom.errors import UdomError
from udom.ingest.causes import get_failure_cause, get_review_causes
from udom.ingest.converted import IngestOutput, build_ingest_output
from udom.ingest.identity import compute_fingerprint, get_package_version
from udom.ingest.report import Item
from udom.sources.arxiv.withdrawal import WithdrawnError
from udom.sources.bundle import BatchAbortedError, RawSource, SkippedInput, SourceBundle
from udom.sources.inputs import Origin
from udom.sources.links import redact_url
from udom.sources.origin import OriginRecord, format_origin, serialize_origin
from udom.store import CorruptionError, PaperWrite, RecordNotFoundError, Store, StoreError
from udom.store import Paper as StoredPaper
from udom.telemetry.tracing import PaperTrace, record_span
from udom.text.identifiers.arxiv import ArxivId

_RECORDED_SETTINGS = {"sources", "figures", "pdf_engine", "latex_engine", "retries", "time_limit", "memory_limit"}


class StoreLookupError(BatchAbortedError):
    """The store failed while a paper was being looked up."""


@dataclass(frozen=True)
class IngestOptions:
    """The options of a batch."""

    corpus: str | None = None
    force: bool = False  # also convert unchanged and rejected papers
    allow_worse: bool = False  # store a regression
    up_to_date_ids: Collection[ArxivId] = ()  # unchanged if stored, whatever the settings were
    request_details: dict[str, Any] = field(default_factory=dict)  # saved with the batch


@dataclass
class PendingPaper:
    """The result for one input, which is not committed yet."""

    item: Item
    entry: PaperWrite | None = None  # None when there is nothing to store
    origin_record: OriginRecord = field(default_factory=OriginRecord)
    named_by_file: bool = False
    fingerprint: str = ""  # of the stored paper, when it is unchanged
    withdrawal: ArxivId | None = None  # the notice that withdraws the earlier versions of its paper
    trace: PaperTrace | None = None  # open until the commit

    def count_file_bytes(self) -> int:
        """Return the total size of the PDF and the figure files that wait in memory."""
        return len(self.entry.pdf or b"") + sum(map(len, self.entry.files.values())) if self.entry else 0


@dataclass(frozen=True)
class ConversionPlan:
    """A paper whose sources are loaded, and which the store does not have yet."""

    origin: Origin
    job: ConversionJob[IngestOutput]
    fingerprint: str
    started_at: float  # `time.monotonic()` when planning began


class SourceLoader(Protocol):
    """Loads or fetches the sources of an input, like `Converter.load`."""

    def __call__(self, origin: Origin, *, defer_page: bool = False) -> SourceBundle: ...


def get_recorded_settings(settings: Settings) -> dict[str, Any]:
    """Return the UDOM version and the settings to record with a batch or a paper, without secrets."""
    mirrors = {"arxiv_url": settings.arxiv_url, "ar5iv_url": settings.ar5iv_url}
    public_urls = {name: redact_url(url) for name, url in mirrors.items() if url}
    return {
        "udom": get_package_version(),
        "settings": settings.model_dump(mode="json", include=_RECORDED_SETTINGS) | public_urls,
    }


def create_failed_paper(origin: Origin, error: UdomError, seconds: float | None = None) -> PendingPaper:
    causes = {get_failure_cause(origin, error): str(error)}
    withdrawal = error.notice if isinstance(error, WithdrawnError) and not error.is_reinstated else None
    return PendingPaper(
        Item(input=format_origin(origin), status="failed", causes=causes, seconds=seconds), withdrawal=withdrawal
    )


def get_last_stored_event_details(store: Store, paper_id: str, version: int | None) -> dict[str, Any]:
    """Return the details of the paper's latest "stored" audit event, or an empty dict.

    The audit trail outlives the paper's removal.
    """
    events = reversed(store.list_audit_events(paper=paper_id))
    return next((event.details for event in events if (event.action, event.version) == ("stored", version)), {})


class PaperIngester:
    """Plans and executes the conversion of single papers. It only reads the store. Thread-safe."""

    def __init__(self, store: Store, converter: Converter, options: IngestOptions) -> None:
        self._store, self._converter, self._options = store, converter, options
        self._settings = converter.settings
        rejections = [] if options.force else store.list_reviews(status="rejected")
        self._rejections_by_fingerprint = {
            get_last_stored_event_details(store, review.paper, review.version).get("fingerprint"): review
            for review in rejections
        }

    def ingest_paper(
        self, origin: Origin, executor: Executor, load_sources: SourceLoader | None = None
    ) -> PendingPaper:
        """Plan the conversion of `origin`, execute it if it is needed, and return the result to commit."""
        plan = self.plan_conversion(origin, load_sources)
        return self.execute_plan(plan, executor) if isinstance(plan, ConversionPlan) else plan

    def plan_conversion(
        self, origin: Origin, load_sources: SourceLoader | None = None
    ) -> ConversionPlan | PendingPaper:
        """Load the sources of `origin`, by default with the converter, and return the plan to convert them.

        An input that is skipped, unchanged or rejected, or fails to load, returns its result instead.
        """
        if isinstance(origin, SkippedInput):
            return PendingPaper(
                Item(input=format_origin(origin), status="skipped", causes={origin.cause: origin.reason})
            )
        started_at, loader = time.monotonic(), load_sources or self._converter.load_sources
        return _catch_paper_errors(origin, started_at, lambda: self._build_plan(origin, loader, started_at))

    def execute_plan(self, plan: ConversionPlan, executor: Executor) -> PendingPaper:
        """Convert the planned paper with `executor`, retrying below grade A, and return the result to commit."""
        return _catch_paper_errors(plan.origin, plan.started_at, lambda: self._convert_paper(plan, executor))

    def _build_plan(
        self, origin: Origin, load_sources: SourceLoader, started_at: float
    ) -> ConversionPlan | PendingPaper:
        """Return the plan for `origin`, or its result if it is stored or was rejected. Raises `UdomError`."""
        if (
            isinstance(origin, ArxivId)
            and not self._options.force
            and (versioned_id := self._resolve_arxiv_version(origin))
        ):
            if origin in self._options.up_to_date_ids and (
                stored := self._store.find_paper_version(versioned_id.id, versioned_id.version)
            ):
                return self._build_unchanged_result(origin, stored)
            if known_result := self._find_known_paper(origin, compute_fingerprint(versioned_id, self._settings)):
                return known_result
        with record_span("loading"):
            paper = load_sources(origin, defer_page=self._can_defer_page(origin))
        paper_fingerprint = self._compute_fingerprint(origin, paper)
        if (
            paper.sources
            and not self._options.force
            and (known_result := self._find_known_paper(origin, paper_fingerprint))
        ):
            return known_result
        if not paper.sources and not isinstance(origin, ArxivId):  # an arXiv paper may still get its deferred page
            raise NoReadableSourceError(paper.failures)
        return ConversionPlan(
            origin, self._converter.create_job(paper, build_ingest_output), paper_fingerprint, started_at
        )

    def _convert_paper(self, plan: ConversionPlan, executor: Executor) -> PendingPaper:
        origin = plan.origin
        job, first_output = self._converter.resolve_deferred_page(origin, plan.job, executor)
        # Fetching a deferred page can add a source or an outage.
        paper_fingerprint = plan.fingerprint if job is plan.job else self._compute_fingerprint(origin, job.paper)
        result = convert_with_retries(job, executor, self._fetch_ar5iv_page, self._settings.retries, first_output)
        pending = self._build_pending_paper(origin, job.paper, paper_fingerprint, result)
        pending.item.seconds = _get_elapsed_seconds(plan.started_at)
        return pending

    def _can_defer_page(self, origin: Origin) -> bool:
        """Return False if the stored document uses the page, since a conversion without it would be a regression."""
        if not isinstance(origin, ArxivId):
            return False
        with suppress(RecordNotFoundError, CorruptionError):
            return "html" not in self._store.get_paper(str(origin)).sources
        return True

    def _compute_fingerprint(self, origin: Origin, paper: SourceBundle) -> str:
        """Fingerprint an arXiv version by its name, or by its content after an outage, so that it is fetched again."""
        version = paper.metadata.version
        by_name = isinstance(origin, ArxivId) and version and not paper.outage
        return compute_fingerprint(ArxivId(paper.metadata.id, version) if by_name else paper, self._settings)

    def _resolve_arxiv_version(self, arxiv_id: ArxivId) -> ArxivId | None:
        """Return `arxiv_id` with its version, so that a stored paper can be skipped without a download.

        Returns None if the id has no version and the paper is not stored.
        """
        from udom.sources.arxiv.fetch import fetch_latest_version

        if arxiv_id.version:
            return arxiv_id
        with suppress(RecordNotFoundError):
            self._store.get_paper(arxiv_id.id)
            return fetch_latest_version(arxiv_id, self._converter.get_http_client(), self._converter.get_arxiv_hosts())
        return None

    def _fetch_ar5iv_page(self, paper: SourceBundle) -> RawSource | None:
        """Fetch the ar5iv page, if the paper's page came from arXiv and ar5iv has a different one."""
        if paper.sources["html"].host != "arxiv":
            return None
        from udom.sources.arxiv.fetch import fetch_alternative_page

        return fetch_alternative_page(paper, self._converter.get_http_client(), self._converter.get_arxiv_hosts())

    def _find_known_paper(self, origin: Origin, paper_fingerprint: str) -> PendingPaper | None:
        """Return the result for an input whose fingerprint is stored or was rejected, or else None."""
        for stored in self._store.find_papers_by_fingerprint(paper_fingerprint):
            return self._build_unchanged_result(origin, stored)
        if review := self._rejections_by_fingerprint.get(paper_fingerprint):
            return PendingPaper(
                Item(input=format_origin(origin), status="rejected", paper=review.paper, version=review.version)
            )
        return None

    def _build_unchanged_result(self, origin: Origin, stored: StoredPaper) -> PendingPaper:
        measures = stored.provenance.get("measures", {})
        identity = {
            "input": format_origin(origin),
            "status": "unchanged",
            "paper": stored.id,
            "version": stored.version,
        }
        stored_fields = stored.model_dump(include={"title", "grade", "coverage", "sources"}) | {"overall": stored.score}
        return PendingPaper(Item.model_validate(identity | stored_fields | measures), fingerprint=stored.fingerprint)

    def _build_pending_paper(
        self, origin: Origin, paper: SourceBundle, paper_fingerprint: str, retry_result: RetryResult[IngestOutput]
    ) -> PendingPaper:
        document, summary = retry_result.output.document, retry_result.output.summary
        quality = summary.quality
        item = Item(
            input=format_origin(origin),
            status="stored",
            paper=document.id,
            version=document.version,
            title=summary.title,
            grade=quality.grade,
            overall=quality.overall,
            coverage=quality.coverage,
            dimensions={
                name: dimension.score for name, dimension in quality.dimensions.items() if dimension.score is not None
            },
            components=summary.component_counts,
            sources=summary.used_sources,
            attempts=retry_result.attempts,
            causes=get_review_causes(summary, outage=paper.outage or summary.outage),
            remarks=summary.remarks,
        )
        has_matching_pdf = "pdf" in summary.source_stats and summary.source_stats["pdf"].status != "rejected"
        provenance = get_recorded_settings(self._settings) | {
            "attempts": [attempt.model_dump() for attempt in retry_result.attempts],
            "measures": item.model_dump(include={"dimensions", "components", "causes"}),
        }
        record: OriginRecord = {**serialize_origin(origin), "digests": paper.digests}
        entry = PaperWrite(
            document,
            files=retry_result.output.files,
            pdf=get_pdf_bytes(paper) if has_matching_pdf else None,
            fingerprint=f"{paper_fingerprint}-outage"
            if summary.outage
            else paper_fingerprint,  # after an outage, the next batch must not skip the paper
            origin=json.dumps(record),
            provenance=provenance,
            causes=item.causes,
        )
        has_no_other_id = (document.id, document.version) == (paper.metadata.id, None)
        return PendingPaper(item, entry, record, named_by_file=has_no_other_id and record["kind"] in ("local", "link"))


def _catch_paper_errors[T](origin: Origin, started_at: float, step: Callable[[], T]) -> T | PendingPaper:
    """Return the result of `step`, or a failed paper if it raises an error that concerns only `origin`."""
    try:
        return step()
    except CorruptionError as error:
        causes = {"damaged": f"{error}; ingest it with --force to repair it"}
        return PendingPaper(Item(input=format_origin(origin), status="failed", causes=causes))
    except StoreError as error:
        raise StoreLookupError(str(error)) from None
    except BatchAbortedError:
        raise
    except UdomError as error:
        return create_failed_paper(origin, error, _get_elapsed_seconds(started_at))


def _get_elapsed_seconds(started_at: float) -> float:
    return round(time.monotonic() - started_at, 3)
