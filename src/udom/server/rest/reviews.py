"""Routes for the review queue and the audit log."""

from typing import Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from udom.ingest.report import Report
from udom.server.rest.batches import acquire_batch_slot, start_batch_in_slot
from udom.server.rest.common import Limit, Offset, Page, RequestBody, TenantLibrary
from udom.store import AuditEvent, Review, ReviewStatus
from udom.tools.management.reviews import Cause, ListedReview

router = APIRouter(prefix="/api", tags=["reviews"])


class ReviewSelection(RequestBody):
    """A selection of reviews: by paper name, or all open reviews with one cause."""

    papers: list[str] = Field(default=[])
    cause: str | None = None


class Verdict(ReviewSelection):
    note: str = Field(default="", max_length=10_000)
    if_match: str | list[str] | None = Field(
        default=None, description="The `etag` of each paper's review, or of the cause. A stale one gets a 409."
    )


class Rerun(ReviewSelection):
    allow_worse: bool = Field(default=False, description="Store the result even if it is a regression.")


class Decided(BaseModel):
    reviews: list[Review]


class Trail(BaseModel):
    items: list[AuditEvent]
    next_after: int | None = Field(description="The `after` of the next page; null on the last.")


@router.get("/reviews")
def list_reviews(
    library: TenantLibrary,
    status: Literal[ReviewStatus, "all"] = "open",
    cause: str | None = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Page[ListedReview]:
    """List the reviews of papers that were stored with a grade below A."""
    queue = library.reviews.list_reviews(cause=cause or None, status=None if status == "all" else status)
    return Page[ListedReview].from_items(queue[offset:], limit, offset)


@router.get("/reviews/causes")
def list_causes(
    library: TenantLibrary, status: ReviewStatus = "open", limit: Limit = 100, offset: Offset = 0
) -> Page[Cause]:
    """List the causes in the review queue, most frequent first."""
    return Page[Cause].from_items(library.reviews.list_causes(status=status)[offset:], limit, offset)


@router.post("/reviews/accept", name="accept")
def accept_papers(library: TenantLibrary, decision: Verdict) -> Decided:
    """Accept papers as they are stored, and close their reviews."""
    reviews = library.reviews.accept(
        *decision.papers, cause=decision.cause, note=decision.note, if_match=decision.if_match
    )
    return Decided(reviews=reviews)


@router.post("/reviews/reject", name="reject")
def reject_papers(library: TenantLibrary, decision: Verdict) -> Decided:
    """Remove papers from the store. Later batches skip them, unless `force` is set.

    Without `if_match`, a paper that was ever accepted, or that has replaced other queued content, gets a 409.
    """
    reviews = library.reviews.reject(
        *decision.papers, cause=decision.cause, note=decision.note, if_match=decision.if_match
    )
    return Decided(reviews=reviews)


@router.post("/reviews/rerun", name="rerun", status_code=202)
def rerun_papers(request: Request, library: TenantLibrary, selection: Rerun) -> Report:
    """Convert stored papers again, as a batch.

    A paper that was ingested from a path or a URL fails: the server does not read its source.
    """

    def start_batch() -> Report:
        return library.reviews.start_rerun(
            *selection.papers, cause=selection.cause, allow_worse=selection.allow_worse, identifiers_only=True
        )

    with acquire_batch_slot(request, library) as slot:
        return start_batch_in_slot(slot, start_batch)


@router.get("/audit", name="audit")
def list_audit_events(
    library: TenantLibrary, paper: str | None = None, batch: str | None = None, limit: Limit = 100, after: Offset = 0
) -> Trail:
    """List the audit events whose `sequence` is greater than `after`, oldest first.

    `paper` may be a paper that has been removed.
    """
    events = library.audit(paper, run=batch, after=after, limit=limit + 1)
    return Trail(items=events[:limit], next_after=events[limit - 1].sequence if len(events) > limit else None)
