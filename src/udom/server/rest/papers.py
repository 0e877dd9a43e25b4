"""Routes that list and remove stored papers, and list corpora."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

import udom
from udom import store
from udom.model import Grade, Source
from udom.server.auth import get_principal
from udom.server.rest.common import (
    Filters,
    Limit,
    Offset,
    Page,
    PaperName,
    TenantLibrary,
    UndatedCount,
    get_server_limits,
)
from udom.tools.management.papers import build_store_filters, count_undated, describe_undated

router = APIRouter(prefix="/api", tags=["papers"])


class Session(BaseModel):
    tenant: str
    read_only: bool
    keys_required: bool
    upload_limit: int = Field(description="Maximum size of one upload, in bytes.")
    version: str


class Paper(BaseModel):
    """One stored version of a paper."""

    name: str = Field(description="The id with the version. Pass it as `paper` to select this version.")
    id: str
    version: int | None
    title: str | None
    authors: list[str]
    year: int | None
    categories: list[str]
    aliases: list[str]
    license: str | None
    retracted: bool
    grade: Grade
    score: float
    coverage: float | None
    sources: list[Source]
    components: int
    has_pdf: bool
    stored_at: datetime


class PaperPage(Page[Paper]):
    undated_count: UndatedCount = 0
    note: str | None = Field(default=None, description="`undated_count` as a sentence, unless it is 0.")


class Removed(BaseModel):
    removed: list[str]


@router.get("/session", name="session")
async def get_session(request: Request) -> Session:
    """Get the client's tenant and access level. A 401 response means that a valid key is required."""
    principal, limits = get_principal(request), get_server_limits(request)
    return Session(
        tenant=principal.library.store.tenant,
        read_only=principal.read_only,
        keys_required=limits.require_keys,
        upload_limit=limits.upload_limit,
        version=udom.__version__,
    )


@router.get("/papers")
def list_papers(
    library: TenantLibrary, filters: Filters, all_versions: bool = False, limit: Limit = 100, offset: Offset = 0
) -> PaperPage:
    """List the papers that match all filters, ordered by id."""
    store_filters = build_store_filters(library.store, filters.to_paper_filters())
    papers = library.store.list_papers(store_filters, all_versions=all_versions, limit=limit + 1, offset=offset)
    page = PaperPage.from_items([Paper.model_validate(paper, from_attributes=True) for paper in papers], limit, offset)
    page.undated_count = count_undated(library.store, store_filters, all_versions=all_versions)
    page.note = describe_undated(page.undated_count)
    return page


@router.get("/paper")
def get_paper(library: TenantLibrary, paper: PaperName) -> Paper:
    """Get one paper's metadata and grade."""
    return Paper.model_validate(library.paper(paper), from_attributes=True)


@router.delete("/paper")
def remove_paper(
    library: TenantLibrary, paper: PaperName, corpus: Annotated[str | None, Query(min_length=1)] = None
) -> Removed:
    """Remove a paper from the store or, with `corpus`, only from that corpus.

    An id without a version selects all versions.
    """
    return Removed(removed=library.remove(paper, corpus=corpus))


@router.get("/corpora")
def list_corpora(library: TenantLibrary, limit: Limit = 100, offset: Offset = 0) -> Page[store.Corpus]:
    """List the corpora, ordered by name."""
    return Page[store.Corpus].from_items(library.store.list_corpora()[offset:], limit, offset)
