"""The review queue: papers graded below A or affected by an outage, handled singly or by cause."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Unpack

from pydantic import Field

from udom.config import Settings, UsageError
from udom.ingest.paper_ingester import get_last_stored_event_details
from udom.ingest.report import Report
from udom.model.base import Model
from udom.sources.inputs import Origin
from udom.sources.origin import deserialize_origin
from udom.store import RecordNotFoundError, Review, ReviewStatus, Store, Writer
from udom.store.naming import parse_origin
from udom.store.records import format_paper_name
from udom.tools.management.batches import Batches, BatchOptions
from udom.tools.management.preconditions import build_conflict, check_etags, check_history, compute_etag
from udom.tools.management.remove import erase_copies_on_exit
from udom.tools.names import resolve_paper, resolve_stored_name

Etags = str | Sequence[str] | None


class ListedReview(Review):
    etag: str = Field(description="Pass it as `if_match` to decide on the paper only if it is still in this state.")


class Cause(Model):
    cause: str
    papers: int
    example: str = Field(description="One of the papers.")
    detail: str = Field(description="What is wrong with that one.")
    etag: str = Field(description="Pass it as `if_match` to decide on the cause only if its reviews are unchanged.")


class Reviews:
    """The review queue. Each action takes paper names, or a `cause` that selects all open reviews with it."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings, self._batches = store, settings, Batches(store, settings)

    def list_reviews(self, *, cause: str | None = None, status: ReviewStatus | None = "open") -> list[ListedReview]:
        """Return the reviews that have `status` and `cause`, each with its etag. None matches any value."""
        reviews = self._store.list_reviews(status=status, cause=cause)
        return [ListedReview(**dict(review), etag=compute_etag([review])) for review in reviews]

    def list_causes(self, *, status: ReviewStatus | None = "open") -> list[Cause]:
        """Return the causes of the reviews that have `status`, most frequent first.

        A paper may have several causes.
        """
        reviews_by_cause: dict[str, list[Review]] = defaultdict(list)
        for review in self.list_reviews(status=status):
            for cause in review.causes:
                reviews_by_cause[cause].append(review)
        return [
            Cause(
                cause=cause,
                papers=len(reviews),
                example=reviews[0].name,
                detail=reviews[0].causes[cause],
                etag=compute_etag(reviews),
            )
            for cause, reviews in sorted(reviews_by_cause.items(), key=lambda pair: (-len(pair[1]), pair[0]))
        ]

    def accept(self, *papers: str, cause: str | None = None, note: str = "", if_match: Etags = None) -> list[Review]:
        """Close the reviews of `papers`, or of `cause`, and keep the papers unchanged.

        Raises `ConflictError` if `if_match` is given and lacks the current etag of the cause or of a paper.
        """
        with self._store.open_writer() as writer:
            reviews = self._select_reviews(writer, papers, cause, if_match)
            return [writer.record_review_decision(review.paper, review.version, "accepted", note) for review in reviews]

    def reject(self, *papers: str, cause: str | None = None, note: str = "", if_match: Etags = None) -> list[Review]:
        """Remove the papers from the store, so that later batches skip them.

        Raises `ConflictError` as `accept` does and, without `if_match`, if a paper was ever accepted or has replaced
        other queued content.
        """
        decided = []
        with erase_copies_on_exit(self._store, self._settings), self._store.open_writer() as writer:
            reviews = self._select_reviews(writer, papers, cause, if_match)
            if if_match is None:
                self._check_histories(reviews, papers)
            for review in reviews:
                decided.append(writer.record_review_decision(review.paper, review.version, "rejected", note))
                writer.remove_version(review.paper, review.version)
        return decided

    def rerun(self, *papers: str, cause: str | None = None, **options: Unpack[BatchOptions]) -> Report:
        """Reconvert `papers`, or those with `cause`, from their origins, and return the batch's report.

        A worse result does not replace the stored document.
        """
        options["force"] = True
        return self._batches.ingest(*self._load_origins(papers, cause), **options)

    def start_rerun(self, *papers: str, cause: str | None = None, **options: Unpack[BatchOptions]) -> Report:
        """Start `rerun` in a background thread and return the batch's initial report."""
        options["force"] = True
        return self._batches.start(*self._load_origins(papers, cause), **options)

    def _select_reviews(
        self, writer: Writer, papers: Sequence[str], cause: str | None, if_match: Etags
    ) -> list[Review]:
        """Return the reviews to decide on, read under the lock of `writer` and checked against `if_match`."""
        try:
            keys = self._select_paper_versions(papers, cause, include_rejected=True)
        except RecordNotFoundError as error:
            is_decided_cause = cause and self.list_reviews(cause=cause.strip().lower(), status=None)
            if is_decided_cause or if_match is not None:
                raise build_conflict(str(error).partition(";")[0]) from None
            raise
        reviews = []
        for paper, version in keys:
            if (review := writer.find_review(paper, version)) is None:
                raise build_conflict(f"{format_paper_name(paper, version)} is not in the review queue")
            if review.status == "rejected":
                raise build_conflict(f"{review.name} is already rejected")
            reviews.append(review)
        if if_match is not None:
            check_etags(reviews, {if_match} if isinstance(if_match, str) else set(if_match))
        return reviews

    def _check_histories(self, reviews: Sequence[Review], papers: Sequence[str]) -> None:
        """Apply `check_history` to each review. A name in `papers` with no version can have meant any version."""
        exact_names = {resolve_stored_name(self._store, name) for name in papers}
        for review in reviews:
            events = self._store.list_audit_events(paper=review.paper)
            if review.paper not in exact_names:
                events = [event for event in events if event.version == review.version]
            check_history(review, events)

    def _load_origins(self, papers: Sequence[str], cause: str | None) -> list[Origin]:
        """Return the recorded input locations of `papers`, or of the papers with `cause`."""
        origins = []
        for paper, version in self._select_paper_versions(papers, cause, include_rejected=True):
            stored = self._store.find_paper_version(paper, version)
            origin = (
                stored.origin
                if stored
                else get_last_stored_event_details(self._store, paper, version).get("origin", "")
            )
            origins.append(deserialize_origin(parse_origin(origin), paper, version))
        return origins

    def _select_paper_versions(
        self, papers: Sequence[str], cause: str | None, *, include_rejected: bool = False
    ) -> list[tuple[str, int | None]]:
        """Return the (id, version) pairs of `papers`, or of the open reviews with `cause`."""
        if bool(papers) == bool(cause):
            raise UsageError("name either papers or a cause")
        if not cause:
            return list(dict.fromkeys(self._resolve_paper_version(name, include_rejected) for name in papers))
        if reviews := self.list_reviews(cause=cause.strip().lower()):
            return [(review.paper, review.version) for review in reviews]
        open_causes = ", ".join(open_cause.cause for open_cause in self.list_causes())
        raise RecordNotFoundError(
            f"no open review has the cause {cause!r}" + (f"; there are: {open_causes}" if open_causes else "")
        )

    def _resolve_paper_version(self, name: str, include_rejected: bool) -> tuple[str, int | None]:
        """Return the id and version of the stored paper `name` or, with `include_rejected`, a rejected one."""
        for review in self.list_reviews(status="rejected") if include_rejected else []:
            if name == review.name:
                return review.paper, review.version
        paper = resolve_paper(self._store, name)
        return paper.id, paper.version
