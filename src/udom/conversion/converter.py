"""Converts papers concurrently: threads load or fetch the sources, and pool subprocesses convert them."""

import queue
import threading
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from udom.config import Settings
from udom.conversion.engines import choose_engines, select_main_files
from udom.conversion.executor import Executor, LocalExecutor
from udom.conversion.job import ConversionJob, ConversionOutput, DocumentSummary, HasSummary, build_output
from udom.conversion.retry import convert_with_fallbacks
from udom.conversion.source_pairing import has_rejected_source
from udom.errors import UdomError
from udom.execution.pool import PoolClosedError, StepFailedError, SubprocessPool
from udom.execution.subprocess_main import Step, StepReporter, describe_exception
from udom.sources.bundle import BadInput, BatchAbortedError, SourceBundle
from udom.sources.inputs import Input, InputResolver, Origin
from udom.sources.links import PdfLink
from udom.sources.local.discovery import DiscoveryContext
from udom.sources.local.locations import LocalPaper
from udom.sources.local.pdf_probe import UNREADABLE_PDF_PROBE, PdfProbe, probe_pdf
from udom.telemetry.tracing import PaperTrace, record_span
from udom.text.identifiers.articles import ArticleId
from udom.text.identifiers.arxiv import ArxivId

if TYPE_CHECKING:
    from udom.conversion.assemble import AssembledDocument
    from udom.sources.arxiv.hosts import ArxivEndpoints
    from udom.sources.web.backend import HttpBackend
    from udom.sources.web.client import HttpClient

# On Windows a wait with no timeout does not see Ctrl-C.
_POLL_INTERVAL_SECONDS = 0.2


@dataclass
class IndexedResult[Result]:
    """The result or the error for one input."""

    index: int  # of the origin, since results arrive in completion order
    origin: Origin
    result: Result | UdomError


class Converter:
    """Loads and converts papers with one set of settings. Thread-safe."""

    def __init__(
        self,
        settings: Settings,
        pool: SubprocessPool,
        http_backend: HttpBackend | None = None,
        *,
        require_engines: bool = True,
    ) -> None:
        """Create a converter. `http_backend` defaults to the cache and rate limits in `settings.home`.

        A process whose jobs are read by other workers passes `require_engines=False`.
        """
        self.settings = settings
        self.pool = pool
        self.local_executor = LocalExecutor(pool)
        self._engines = choose_engines(settings, require_installed=require_engines)
        self._http_client: HttpClient | None = None
        self._http_backend = http_backend
        self._lock = threading.Lock()

    def resolve_inputs(self, inputs: Iterable[Input]) -> InputResolver:
        """Return an iterable of the origin of each paper that `inputs` name or contain."""
        return InputResolver(
            inputs, DiscoveryContext(select_main_files, self._probe_pdf_in_subprocess, self._has_rejected_source)
        )

    def load_sources(self, origin: Origin, *, defer_page: bool = False) -> SourceBundle:
        """Read or download the sources of `origin`, and return them as a bundle.

        With `defer_page`, an arXiv paper's HTML page may be omitted; `resolve_deferred_page` fetches it if needed.
        """
        if isinstance(origin, BadInput):
            raise UdomError(origin.reason)
        if isinstance(origin, PdfLink):
            return origin.fetch_sources(self.settings.sources, self.get_http_client())
        if isinstance(origin, ArticleId):
            from udom.sources.publishers.fetch import fetch_article

            return fetch_article(origin, self.settings.sources, self.get_http_client(), self.settings.home)
        if isinstance(origin, ArxivId):
            from udom.sources.arxiv.fetch import fetch_paper

            return fetch_paper(
                origin, self.settings.sources, self.get_http_client(), self.get_arxiv_hosts(), defer_page=defer_page
            )
        return origin.load_sources(self.settings.sources)

    def create_job[OutputT: HasSummary](
        self, paper: SourceBundle, finish: Callable[[AssembledDocument, DocumentSummary], OutputT]
    ) -> ConversionJob[OutputT]:
        """Return a job for `paper` with this converter's engines and limits. `finish` builds its output."""
        settings = self.settings
        return ConversionJob(paper, self._engines, settings.figures, settings.time_limit, settings.memory_limit, finish)

    def resolve_deferred_page[OutputT: HasSummary](
        self, origin: Origin, job: ConversionJob[OutputT], executor: Executor
    ) -> tuple[ConversionJob[OutputT], OutputT | None]:
        """Fetch the deferred arXiv page of `job`, unless the paper reaches grade A without it.

        Returns the job to use from now on, and its output if that is known. arXiv's page host has the strictest rate
        limit, so a batch requests only the pages that it needs.
        """
        if not isinstance(origin, ArxivId):
            return job, None
        from udom.sources.arxiv.fetch import add_deferred_page, is_page_deferred

        if not is_page_deferred(job.paper):
            return job, None
        with suppress(UdomError):  # the conversion with the page reports the error, if it persists
            output = convert_with_fallbacks(job, executor)
            if output.summary.quality.grade == "A":
                return job, output
        paper = job.paper.copy()
        with record_span("loading"):
            add_deferred_page(paper, origin, self.get_http_client(), self.get_arxiv_hosts())
        return replace(job, paper=paper), None

    def run_job_locally[OutputT: HasSummary](self, origin: Origin, job: ConversionJob[OutputT]) -> OutputT:
        """Return the output of `job` from the local pool, after fetching its deferred page if that is needed."""
        job, output = self.resolve_deferred_page(origin, job, self.local_executor)
        return output or convert_with_fallbacks(job, self.local_executor)

    def convert_paper(self, origin: Origin, *, defer_page: bool = False) -> ConversionOutput:
        """Load and convert `origin` on this machine, and return its JSON, Markdown and figure files."""
        with PaperTrace("paper", origin.name).make_current() as trace:
            with record_span("loading"):
                paper = self.load_sources(origin, defer_page=defer_page)
            output = self.run_job_locally(origin, self.create_job(paper, build_output))
            trace.outcome |= {"grade": output.summary.quality.grade, "overall": output.summary.quality.overall}
            return output

    def map_concurrently[Result](
        self, function: Callable[[Origin], Result], origins: Iterable[Origin]
    ) -> Generator[IndexedResult[Result]]:
        """Call `function` on each origin in up to `settings.jobs` threads, and yield the results as they finish.

        Origins are consumed only as fast as results are, so memory does not grow with the batch. Raises the error that
        stops the whole batch, if there is one.
        """
        finished: queue.SimpleQueue[IndexedResult[Result]] = queue.SimpleQueue()
        running_count = 0
        for index, origin in enumerate(origins):
            completed = [_wait_for_result(finished)] if running_count == self.settings.jobs else []
            running_count += 1 - len(completed)
            # A daemon, so that Ctrl-C need not wait for a stalled download.
            threading.Thread(target=self._run_in_thread, args=(function, index, origin, finished), daemon=True).start()
            yield from completed
        for _ in range(running_count):
            yield _wait_for_result(finished)

    def get_http_client(self) -> HttpClient:
        from udom.sources.web.client import HttpClient

        with self._lock:
            self._http_client = self._http_client or HttpClient(
                self.settings.home,
                self.settings.retry_wait,
                self._http_backend,
                contact_email=self.settings.contact_email,
                block_expiry=self.settings.block_expiry,
            )
            return self._http_client

    def get_arxiv_hosts(self) -> ArxivEndpoints:
        from udom.sources.arxiv.hosts import ArxivEndpoints

        return ArxivEndpoints.from_urls(self.settings.arxiv_url, self.settings.ar5iv_url, self.settings.mirror_interval)

    def close(self) -> None:
        if self._http_client:
            self._http_client.close()

    def _run_in_thread[Result](
        self,
        function: Callable[[Origin], Result],
        index: int,
        origin: Origin,
        finished: queue.SimpleQueue[IndexedResult[Result]],
    ) -> None:
        """Call `function` on `origin`, and put its result or error on `finished`."""
        result: Result | UdomError
        try:
            result = function(origin)
        except PoolClosedError:
            result = BatchAbortedError("the run was stopped")
        except UdomError as error:
            result = error.with_traceback(None)  # the traceback would keep the source bytes in memory
        except Exception as error:
            result = UdomError(f"unexpected failure ({describe_exception(error, print_traceback=self.settings.debug)})")
        finished.put(IndexedResult(index, origin, result))

    def _probe_pdf_in_subprocess(self, pdf: Path | bytes) -> PdfProbe:
        try:
            return self.pool.run_function(
                _run_pdf_probe, pdf, Step("glance", self.settings.time_limit, self.settings.memory_limit)
            )
        except StepFailedError:
            return UNREADABLE_PDF_PROBE

    def _has_rejected_source(self, paper: LocalPaper) -> bool:
        step = Step("screening", self.settings.time_limit, self.settings.memory_limit)
        try:
            return self.pool.run_function(_run_source_check, paper.load_sources(paper.locations), step)
        except StepFailedError:  # the conversion reports the failure
            return False


def _run_source_check(report_step: StepReporter, paper: SourceBundle, step: Step) -> bool:
    """Return whether fusion rejects a source of `paper`. Runs in a subprocess, under the limits of `step`."""
    report_step(step)
    return has_rejected_source(paper)


def _run_pdf_probe(report_step: StepReporter, pdf: Path | bytes, step: Step) -> PdfProbe:
    report_step(step)
    return probe_pdf(pdf)


def _wait_for_result[Result](finished: queue.SimpleQueue[IndexedResult[Result]]) -> IndexedResult[Result]:
    """Return the next result on `finished`, or raise it if it is an error that stops the batch."""
    while True:
        try:
            outcome = finished.get(timeout=_POLL_INTERVAL_SECONDS)
        except queue.Empty:
            continue
        if isinstance(outcome.result, BatchAbortedError):
            raise outcome.result
        return outcome
