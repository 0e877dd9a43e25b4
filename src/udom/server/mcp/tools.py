"""The twelve MCP tools. Agents read their docstrings and parameter descriptions."""

import base64
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from mcp.types import CallToolResult, ImageContent, ToolAnnotations
from pydantic import BaseModel, Field

from udom.errors import UdomError
from udom.server.mcp.results import Hit, Hits, Papers, Picture
from udom.server.mcp.server import CallContext, UdomMcpServer, build_tool_result
from udom.server.rate_limiter import ConcurrencyLimiter
from udom.server.redaction import redact_message
from udom.store.search.keyword.query import COMPONENT_TYPES
from udom.tools.changes.results import Diff
from udom.tools.comparison.results import Comparison
from udom.tools.library import Library
from udom.tools.management.papers import parse_form_filters
from udom.tools.results import Added, CitedBy, Context, Outline, Passage, Quoted, TableRows
from udom.tools.retrieval.search import SearchMode

Paper = Annotated[str, Field(description='A stored paper\'s id, link, DOI or title. Add "v2" for a version.')]
Component = Annotated[str, Field(description='An id ("eq:4", "tab:2") or a label ("Eq. (4)", "Table 2").')]
Budget = Annotated[int, Field(ge=50, le=100_000, description="About how many tokens to return.")]
Limit = Annotated[int, Field(ge=1, le=100)]
Offset = Annotated[int, Field(ge=0, le=10**9, description="The `next` of the previous result.")]
Year = Annotated[int | None, Field(ge=0, le=9999)]
Category = Annotated[str | None, Field(description='An arXiv category ("cs.CL") or archive ("cs").')]
Grades = Annotated[str | None, Field(description='Conversion grades: "A", or several: "AB".')]

_READ_ONLY_HINTS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ADD_PAPER_HINTS = ToolAnnotations(
    read_only_hint=False, destructive_hint=False, idempotent_hint=True, open_world_hint=True
)
_IDENTIFIER_DESCRIPTION = "An arXiv id or link, a DOI, or a PMC id"
_LOCAL_INPUT_DESCRIPTION = (
    "; or a link to a PDF; or the absolute path of a PDF, of LaTeX, or of a directory with one paper's files"
)


def register_tools(server: UdomMcpServer, concurrency_limiter: ConcurrencyLimiter) -> None:
    server.tool_semaphores |= dict.fromkeys(
        ("search", "outline", "context", "find_quote"), concurrency_limiter.cpu_intensive_requests
    )
    server.tool_semaphores |= dict.fromkeys(
        ("image", "cited_by", "compare", "diff"), concurrency_limiter.memory_intensive_requests
    )

    def register_tool[F: Callable[..., Any]](name: str, hints: ToolAnnotations = _READ_ONLY_HINTS) -> Callable[[F], F]:
        def add_tool(function: F) -> F:
            function.__name__ = name  # The SDK derives the tool's name and its input schema's title from this.
            description = " ".join((inspect.getdoc(function) or "").split())
            server.add_tool(function, description=description, annotations=hints)
            return function

        return add_tool

    def get_library(call: CallContext) -> Library:
        return server.get_principal(call).library

    @register_tool("add_paper", _ADD_PAPER_HINTS)
    def add_paper(
        call: CallContext,
        paper: Annotated[
            str, Field(description=f"{_IDENTIFIER_DESCRIPTION}{_LOCAL_INPUT_DESCRIPTION if server.is_local else ''}.")
        ],
        corpus: Annotated[str | None, Field(description="A named collection to put it in.")] = None,
    ) -> Annotated[CallToolResult, Added]:
        """Fetch, convert and store a paper, so that the other tools can read it. Takes seconds; a paper that is
        already stored is not changed. Pass the result's `paper` to the other tools."""
        principal = server.get_principal(call)
        principal.require_write_access()
        with concurrency_limiter.acquire_batch_slot(principal.library.store.tenant):
            added = principal.library.add(paper, corpus=corpus, identifiers_only=not server.is_local)
        if not server.is_local:
            added.warnings = [redact_message(warning) for warning in added.warnings]
        return build_tool_result(added)

    @register_tool("list_papers")
    def list_papers(
        call: CallContext,
        corpus: str | None = None,
        author: str | None = None,
        year_from: Year = None,
        year_to: Year = None,
        category: Category = None,
        grade: Grades = None,
        all_versions: bool = False,
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> Annotated[CallToolResult, Papers]:
        """List the stored papers, by id. To find papers by title or subject, use `search`."""
        filters = parse_form_filters(year_from, year_to, corpus=corpus, author=author, category=category, grade=grade)
        result = get_library(call).papers(**filters, all_versions=all_versions, limit=limit + 1, offset=offset)
        advice = None if result else "No such paper is stored. Drop a filter, or use add_paper."
        papers = Papers(
            papers=result[:limit],
            corpora=[] if offset else [stored_corpus.name for stored_corpus in get_library(call).store.list_corpora()],
            next=offset + limit if len(result) > limit else None,
            note=" ".join(filter(None, [advice, result.note])) or None,
        )
        return build_tool_result(papers)

    @register_tool("search")
    def search_passages(
        call: CallContext,
        query: Annotated[str, Field(description="A question or keywords. Double quotes mark a phrase.")],
        paper: Annotated[str | list[str] | None, Field(description="Only in this paper, or in these.")] = None,
        types: Annotated[
            list[str] | None, Field(description=f"Only these types: {', '.join(COMPONENT_TYPES)}.")
        ] = None,
        corpus: str | None = None,
        author: str | None = None,
        year_from: Year = None,
        year_to: Year = None,
        category: Category = None,
        grade: Grades = None,
        mode: SearchMode = "both",
        limit: Limit = 8,
        offset: Offset = 0,
    ) -> Annotated[CallToolResult, Hits]:
        """Find passages, tables, figures and equations in the stored papers, by keyword and semantic search.
        Returns short snippets: follow a hit with `read`, `table` or `context`."""
        filters = parse_form_filters(
            year_from, year_to, paper=paper, corpus=corpus, author=author, category=category, grade=grade
        )
        result = get_library(call).search(query, mode=mode, limit=limit, offset=offset, types=types or (), **filters)
        advice = None if result.hits else "Nothing matched. Try other words or fewer filters, or see list_papers."
        hits = Hits(
            titles={hit.paper: hit.title for hit in result.hits},
            hits=[_convert_model(hit, Hit) for hit in result.hits],
            mode=result.mode,
            next=offset + limit if result.more else None,
            note=" ".join(filter(None, [advice, result.note])) or None,
        )
        return build_tool_result(hits)

    @register_tool("outline")
    def get_outline(
        call: CallContext,
        paper: Paper,
        depth: Annotated[int | None, Field(ge=1, le=9, description="Heading levels.")] = None,
    ) -> Annotated[CallToolResult, Outline]:
        """List a paper's sections with their ids, pages and sizes in tokens, and the equations, tables and figures
        in each. Start here to decide what to read."""
        return build_tool_result(get_library(call).outline(paper, depth=depth))

    @register_tool("read")
    def read_passage(
        call: CallContext,
        paper: Paper,
        component: Annotated[
            str | None,
            Field(description='"sec:3.2", "Eq. (4)", "abstract", "Introduction", "page 3". Omit for the whole paper.'),
        ] = None,
        budget: Budget = 2000,
        start: Annotated[str | None, Field(description="The `next` of the previous result, to continue.")] = None,
    ) -> Annotated[CallToolResult, Passage]:
        """Read a section, a page or one component as text with LaTeX math, within a budget of tokens."""
        return build_tool_result(get_library(call).read(paper, component, budget=budget, start=start))

    @register_tool("context")
    def get_context(
        call: CallContext, paper: Paper, component: Component, limit: Limit = 8
    ) -> Annotated[CallToolResult, Context]:
        """Get a component with its context: for an equation, the sentences that define its symbols; for any
        component, the sentences that refer to it, what it refers to, and the works it cites."""
        return build_tool_result(get_library(call).context(paper, component, limit=limit))

    @register_tool("table")
    def get_table(
        call: CallContext, paper: Paper, component: Component, budget: Budget = 4000, offset: Offset = 0
    ) -> Annotated[CallToolResult, TableRows]:
        """Get a table as columns and rows, with its caption. Spanning cells are repeated, so each row is complete."""
        return build_tool_result(get_library(call).table(paper, component, budget=budget, offset=offset))

    @register_tool("image")
    def get_image(
        call: CallContext,
        paper: Paper,
        component: Annotated[str, Field(description='Any component ("fig:1", "Eq. (4)"), or a page ("page 3").')],
        printed: Annotated[bool, Field(description="For a figure: the PDF crop, not its image file.")] = False,
        part: Annotated[int, Field(ge=1, le=100_000)] = 1,
    ) -> Annotated[CallToolResult, Picture]:
        """Get the image of a figure, or the crop of any component from the PDF. Use it to read a plot, or to check
        a formula or a number against the PDF."""
        rendered = get_library(call).image(paper, component, printed=printed, part=part)
        if rendered.media_type == "image/svg+xml":  # A model API would reject the whole conversation.
            raise UdomError(f"{rendered.component} is stored only as SVG, which cannot be shown; use `context` on it")
        image_content = ImageContent(
            type="image", data=base64.b64encode(rendered.data).decode(), mime_type=rendered.media_type
        )
        return build_tool_result(_convert_model(rendered, Picture), image_content)

    @register_tool("find_quote")
    def find_quote(
        call: CallContext,
        quote: str,
        paper: Annotated[str | None, Field(description="Omit to look in all papers.")] = None,
        limit: Limit = 5,
    ) -> Annotated[CallToolResult, Quoted]:
        """Check a quotation: returns its component and page or, if it is not found, the closest
        matches. Use it before you attribute words to a paper."""
        return build_tool_result(get_library(call).find_quote(quote, paper, limit=limit))

    @register_tool("cited_by")
    def list_citing_papers(
        call: CallContext,
        paper: Annotated[str, Field(description="An id or DOI. It need not be stored.")],
        limit: Limit = 10,
        offset: Offset = 0,
    ) -> Annotated[CallToolResult, CitedBy]:
        """List the stored papers that cite `paper`, with the citing sentences."""
        return build_tool_result(get_library(call).cited_by(paper, limit=limit, offset=offset))

    @register_tool("compare")
    def compare_papers(
        call: CallContext,
        papers: Annotated[list[str], Field(min_length=2, max_length=10)],
        topic: Annotated[str | None, Field(description="Only matches on this topic, such as a benchmark.")] = None,
        limit: Limit = 10,
    ) -> Annotated[CallToolResult, Comparison]:
        """Compare papers: table values of the same quantity, matching sections, equations of the same
        form, and shared references."""
        return build_tool_result(get_library(call).compare(papers, topic=topic, limit=limit))

    @register_tool("diff")
    def diff_papers(
        call: CallContext,
        paper: Paper,
        other: Annotated[str | None, Field(description="The newer paper or version.")] = None,
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> Annotated[CallToolResult, Diff]:
        """List the changes from `paper` to `other`, by component and table cell. Without `other`, compare `paper`
        with its other stored version. Both versions must have been added."""
        return build_tool_result(get_library(call).diff(paper, other, limit=limit, offset=offset))


def _convert_model[M: BaseModel](source: BaseModel, model_type: type[M]) -> M:
    """Build a `model_type` from the attributes of `source` that it declares."""
    return model_type.model_validate(source, from_attributes=True)
