"""Routes that read the components of one paper."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from udom.server.rest.common import CPU_INTENSIVE, ComponentName, Limit, Offset, PaperName, TenantLibrary
from udom.store import Located
from udom.tools.results import Context, Outline, Passage, TableRows

router = APIRouter(prefix="/api", tags=["reading"])

Budget = Annotated[int, Query(ge=50, le=100_000, description="About how many tokens to return.")]


@router.get("/outline", name="outline", dependencies=CPU_INTENSIVE)
def get_outline(
    library: TenantLibrary, paper: PaperName, depth: Annotated[int | None, Query(ge=1, le=9)] = None
) -> Outline:
    """Get a paper's sections, with their sizes in tokens and their equations, tables and figures."""
    return library.outline(paper, depth=depth)


@router.get("/component", response_model=Located)
def get_component(library: TenantLibrary, paper: PaperName, component: ComponentName) -> Response:
    """Get one component with all its fields, as in document.json."""
    # This is the most frequent request. If it returned the model, FastAPI would validate it again in a worker thread.
    return Response(library.component(paper, component).model_dump_json(), media_type="application/json")


@router.get("/read", name="read")
def read_passage(
    library: TenantLibrary,
    paper: PaperName,
    component: Annotated[str | None, Query(description="A section or component; by default the whole paper.")] = None,
    budget: Budget = 2000,
    start: Annotated[str | None, Query(description="The `next` of the previous response.")] = None,
) -> Passage:
    """Read a section or a component as text with LaTeX math, up to `budget` tokens."""
    return library.read(paper, component, budget=budget, start=start)


@router.get("/context", name="context", dependencies=CPU_INTENSIVE)
def get_context(library: TenantLibrary, paper: PaperName, component: ComponentName, limit: Limit = 8) -> Context:
    """Get a component with the sentences that refer to it, what it refers to, and what it cites."""
    return library.context(paper, component, limit=limit)


@router.get("/table", name="table")
def get_table(
    library: TenantLibrary, paper: PaperName, component: ComponentName, budget: Budget = 4000, offset: Offset = 0
) -> TableRows:
    """Get a table as columns and rows."""
    return library.table(paper, component, budget=budget, offset=offset)
