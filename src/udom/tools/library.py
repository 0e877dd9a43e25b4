"""`udom.Library`, the Python interface to a store. Each tool's module is imported on first use."""

import copy
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self, Unpack, cast

from udom.config import Settings
from udom.home import restrict_home
from udom.model import Document
from udom.store import AuditEvent, Located, Paper, Store, VerificationResult
from udom.tools.content import read as reading
from udom.tools.management import papers as listing
from udom.tools.management.papers import PaperFilters, PaperList
from udom.tools.names import resolve_paper
from udom.tools.results import (
    Added,
    CitedBy,
    Context,
    Export,
    Image,
    Outline,
    PageSize,
    Passage,
    Quoted,
    TableRows,
)

if TYPE_CHECKING:
    from udom.execution.pool import SubprocessPool
    from udom.ingest.report import Report
    from udom.tools.changes.results import Diff
    from udom.tools.comparison.results import Comparison
    from udom.tools.content.preview_runner import PreviewRunner
    from udom.tools.management.batches import Batches, BatchInput, BatchOptions
    from udom.tools.management.reviews import Reviews
    from udom.tools.retrieval.indexer import IndexResult
    from udom.tools.retrieval.search import SearchMode, SearchResult


class Library:
    """One tenant's papers and the tools that operate on them. Thread-safe.

    Keywords such as `home`, `tenant` and `database_url` override `settings`. Omitted settings come from the `UDOM_*`
    environment variables. Every failure raises a `UdomError` that suggests a next step.
    """

    def __init__(self, settings: Settings | None = None, **overrides: object) -> None:
        self.settings = (
            settings.with_overrides(**overrides) if settings and overrides else settings or Settings.load(**overrides)
        )
        restrict_home(self.settings.home)
        self.store = Store(
            self.settings.store_location, tenant=self.settings.tenant, replicas=self.settings.replica_urls
        )
        self._shared_resources: dict[str, Any] = {}
        self._resource_locks: dict[str, threading.Lock] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the database connections and subprocesses, including for the libraries from `for_tenant`."""
        while self._shared_resources:
            if close := getattr(self._shared_resources.popitem()[1], "close", None):
                close()
        self.store.close()

    def for_tenant(self, tenant: str) -> Self:
        """Return a library for `tenant` that shares this one's connections and subprocesses."""
        tenant_library = copy.copy(self)
        tenant_library.store = self.store.get_tenant_view(tenant)
        tenant_library.settings = self.settings.model_copy(update={"tenant": tenant})
        return tenant_library

    def get_shared_resource[T](self, key: str, factory: Callable[[], T]) -> T:
        """Return the object cached under `key`, calling `factory` on first use.

        All threads and tenants share it, and `close` closes it.
        """
        with self._resource_locks.setdefault(key, threading.Lock()):
            if key not in self._shared_resources:
                self._shared_resources[key] = factory()
            return cast(T, self._shared_resources[key])

    @property
    def pool(self) -> SubprocessPool:
        from udom.execution.pool import SubprocessPool

        return self.get_shared_resource("pool", lambda: SubprocessPool(debug=self.settings.debug))

    @property
    def _preview_runner(self) -> PreviewRunner:
        from udom.tools.content.preview_runner import PreviewRunner

        return self.get_shared_resource("preview_runner", lambda: PreviewRunner(self.settings, self.pool))

    # Adding and removing

    def add(self, paper: BatchInput, *, corpus: str | None = None, identifiers_only: bool = False) -> Added:
        """Convert and store one paper.

        With `identifiers_only`, a path or URL is rejected without being opened.
        """
        return listing.add_paper_to_store(self.store, self.batches, paper, corpus, identifiers_only)

    def ingest(self, *inputs: BatchInput, **options: Unpack[BatchOptions]) -> Report:
        """Convert and store `inputs` as one batch, like `udom ingest`, and return its report.

        A paper that fails is listed in the report and raises no exception.
        """
        return self.batches.ingest(*inputs, **options)

    def remove(self, paper: str, *, corpus: str | None = None) -> list[str]:
        """Remove every version of `paper`, or only the version in its name, and return the removed names.

        With `corpus`, remove the paper from that corpus only.
        """
        from udom.tools.management.remove import remove_paper

        return remove_paper(self.store, self.settings, paper, corpus)

    def audit(
        self, paper: str | None = None, *, run: str | None = None, after: int = 0, limit: int | None = None
    ) -> list[AuditEvent]:
        """Return the audit events after sequence number `after`, oldest first.

        `paper` selects the events of all of its versions, and `run` those of one batch.
        """
        from udom.tools.management.audit import list_audit_events

        return list_audit_events(self.store, paper, run, after, limit)

    def verify(self) -> VerificationResult:
        """Check the store's checksums and audit trail, and report any corruption."""
        return self.store.verify_integrity()

    @property
    def batches(self) -> Batches:
        from udom.tools.management.batches import Batches

        return Batches(self.store, self.settings)

    @property
    def reviews(self) -> Reviews:
        from udom.tools.management.reviews import Reviews

        return Reviews(self.store, self.settings)

    # Listing and searching

    def papers(
        self, *, all_versions: bool = False, limit: int | None = None, offset: int = 0, **filters: Unpack[PaperFilters]
    ) -> PaperList:
        """Return the stored papers that match all `filters`, ordered by id."""
        store_filters = listing.build_store_filters(self.store, filters)
        stored_papers = self.store.list_papers(store_filters, all_versions=all_versions, limit=limit, offset=offset)
        papers = PaperList(map(listing.to_paper_info, stored_papers))
        papers.undated_count = listing.count_undated(self.store, store_filters, all_versions=all_versions)
        return papers

    def paper(self, paper: str) -> Paper:
        """Return the stored paper with the id, URL, DOI or title `paper`, ignoring letter case.

        A name without a version selects the newest version.
        """
        return resolve_paper(self.store, paper)

    def search(
        self,
        query: str,
        *,
        mode: SearchMode = "both",
        types: Sequence[str] = (),
        limit: int = 10,
        offset: int = 0,
        **filters: Unpack[PaperFilters],
    ) -> SearchResult:
        """Return the passages that best match `query`, by keyword search, semantic search or both."""
        from udom.tools.retrieval.search import search_passages

        store_filters = listing.build_store_filters(self.store, filters, types)
        return search_passages(
            self.store, query, store_filters, mode=mode, limit=limit, offset=offset, model=self.settings.model
        )

    def index(self) -> IndexResult:
        """Compute embeddings for the passages that have none."""
        from udom.tools.retrieval.indexer import embed_pending_papers

        return embed_pending_papers(self.store, model=self.settings.model, jobs=self.settings.jobs)

    def find_quote(self, quote: str, paper: str | None = None, *, limit: int = 5) -> Quoted:
        """Find `quote` verbatim in `paper` or, if that is None, in any stored paper."""
        from udom.tools.retrieval.quotes import find_quote

        return find_quote(self.store, quote, self.paper(paper) if paper else None, limit)

    def cited_by(self, paper: str, *, limit: int = 20, offset: int = 0) -> CitedBy:
        """Return the stored papers that cite `paper`, which need not be stored itself."""
        from udom.tools.retrieval.citations import find_citing_papers

        return find_citing_papers(self.store, paper, limit, offset)

    # Reading. A `component` is an id or a label such as "Eq. (4)", "Table 2" or "Related work".

    def document(self, paper: str) -> Document:
        """Return the complete stored document of `paper`."""
        return self.store.load_document(self.paper(paper).name)

    def component(self, paper: str, component: str) -> Located:
        """Return one component of `paper`, with all its fields, spans and bounding boxes."""
        return reading.load_component(self.store, paper, component)

    def outline(self, paper: str, *, depth: int | None = None) -> Outline:
        """Return the sections of `paper` down to heading level `depth`, with their token counts."""
        from udom.tools.content.outline import build_outline

        return build_outline(self.document(paper), depth)

    def read(
        self, paper: str, component: str | None = None, *, budget: int = 2000, start: str | None = None
    ) -> Passage:
        """Return up to `budget` tokens of a component, a section, a page ("page 3") or the whole paper.

        To continue, pass the result's `next` as `start`.
        """
        return reading.read_passage(self.store, self.paper(paper), component, budget, start)

    def context(self, paper: str, component: str, *, limit: int = 8) -> Context:
        """Return a component with its mentions, its link targets and, for an equation, symbol definitions."""
        from udom.tools.content.context import build_component_context

        return build_component_context(self.document(paper), component, limit)

    def table(self, paper: str, component: str, *, budget: int = 4000, offset: int = 0) -> TableRows:
        """Return up to `budget` tokens of a table's rows, starting at row `offset`."""
        from udom.tools.content.tables import read_table_rows

        return read_table_rows(self.store, self.paper(paper), component, budget, offset)

    def image(self, paper: str, component: str, *, printed: bool = False, part: int = 1) -> Image:
        """Return a figure's image file, or a crop of any component from the PDF.

        `printed` selects the crop for a figure too. `part` selects among several files or pages.
        """
        from udom.tools.content.images import get_component_image

        return get_component_image(self.store, self._preview_runner, self.paper(paper), component, printed, part)

    def page_image(self, paper: str, page: int, *, scale: float = 2.0) -> Image:
        """Render page number `page` of the paper's PDF as a PNG, at `scale` pixels per point."""
        from udom.tools.content.images import render_page_image

        return render_page_image(self.store, self._preview_runner, self.paper(paper), page, scale)

    def page_sizes(self, paper: str) -> list[PageSize]:
        """Return the size of each PDF page of `paper`, or an empty list if it has no PDF."""
        from udom.tools.content.images import get_page_sizes

        return get_page_sizes(self.store, self._preview_runner, self.paper(paper))

    # Comparing and exporting

    def compare(self, papers: Sequence[str], *, topic: str | None = None, limit: int = 10) -> Comparison:
        """Return the sections, table values, equations and references that `papers` share, `limit` of each."""
        from udom.tools.comparison.compare import compare_papers

        return compare_papers(self.store, papers, topic, limit)

    def diff(self, old: str, new: str | None = None, *, limit: int = 50, offset: int = 0) -> Diff:
        """Return the changes from the paper version `old` to `new`.

        Without `new`, compare `old` with the preceding stored version or, if there is none, with the newest.
        """
        from udom.tools.changes.diff import diff_paper_versions

        return diff_paper_versions(self.store, self._preview_runner, old, new, limit, offset)

    def export(
        self, paper: str, format: str = "markdown", *, component: str | None = None, chunk_tokens: int = 400
    ) -> Export:
        """Export `paper` as markdown, github (Markdown for GitHub), json, chunks, csv or bibtex."""
        from udom.tools.content.export import export_document

        return export_document(self.document(paper), format, component, chunk_tokens)
