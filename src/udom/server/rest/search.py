"""Routes that search and compare papers."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from udom.server.rest.common import (
    CPU_INTENSIVE,
    MEMORY_INTENSIVE,
    Filters,
    Offset,
    Page,
    PaperName,
    TenantLibrary,
    UndatedCount,
)
from udom.store import Hit
from udom.tools.changes.results import Diff
from udom.tools.comparison.results import Comparison
from udom.tools.results import CitedBy, Quoted
from udom.tools.retrieval.search import SearchMode

router = APIRouter(prefix="/api", tags=["searching"])

SmallLimit = Annotated[int, Query(ge=1, le=100)]
_MAX_SEARCH_OFFSET = 900


class Hits(Page[Hit]):
    mode: SearchMode = Field(description='The mode used: "words" if there is no model or there are no vectors.')
    unindexed: int = Field(description="Papers that match the filters but have no vectors yet.")
    undated_count: UndatedCount
    note: str | None = Field(description="For display: why semantic search was not used, or which papers were omitted.")


@router.get("/search", name="search", dependencies=CPU_INTENSIVE)
def search_passages(
    library: TenantLibrary,
    query: Annotated[str, Query(description="Any text. Double quotes mark a phrase.")],
    filters: Filters,
    types: Annotated[list[str] | None, Query(alias="type", description="Only these types of component.")] = None,
    mode: SearchMode = "both",
    limit: SmallLimit = 10,
    offset: Annotated[int, Query(ge=0, le=_MAX_SEARCH_OFFSET)] = 0,
) -> Hits:
    """Find passages by keyword and semantic search, best match first."""
    result = library.search(
        query, mode=mode, limit=limit, offset=offset, types=types or (), **filters.to_paper_filters()
    )
    next_offset = offset + limit if result.more and offset + limit <= _MAX_SEARCH_OFFSET else None
    return Hits(items=result.hits, next_offset=next_offset, **result.model_dump(exclude={"hits", "more"}))


@router.get("/quote", dependencies=CPU_INTENSIVE)
def find_quote(library: TenantLibrary, quote: str, paper: str | None = None, limit: SmallLimit = 5) -> Quoted:
    """Find the component and page of a quotation, or report that it is not found."""
    return library.find_quote(quote, paper, limit=limit)


@router.get("/citing", name="cited_by", dependencies=MEMORY_INTENSIVE)
def list_citing_papers(library: TenantLibrary, paper: PaperName, limit: SmallLimit = 20, offset: Offset = 0) -> CitedBy:
    """List the stored papers that cite `paper`, with the citing sentences. `paper` need not be stored."""
    return library.cited_by(paper, limit=limit, offset=offset)


@router.get("/compare", name="compare", dependencies=MEMORY_INTENSIVE)
def compare_papers(
    library: TenantLibrary,
    papers: Annotated[list[str], Query(alias="paper", min_length=2, max_length=10)],
    topic: str | None = None,
    limit: SmallLimit = 10,
) -> Comparison:
    """Find the matching sections, table values, equations and references of several papers."""
    return library.compare(papers, topic=topic, limit=limit)


@router.get("/diff", name="diff", dependencies=MEMORY_INTENSIVE)
def diff_papers(
    library: TenantLibrary,
    paper: PaperName,
    other: Annotated[str | None, Query(description="The newer paper or version.")] = None,
    limit: Annotated[int, Query(ge=1, le=5000)] = 50,
    offset: Offset = 0,
) -> Diff:
    """List the changes from `paper` to `other`.

    Without `other`: from the previous stored version to `paper` or, if there is none, from `paper` to the newest
    version.
    """
    return library.diff(paper, other, limit=limit, offset=offset)
