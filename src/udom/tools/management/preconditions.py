"""Preconditions that stop a review decision made from a stale queue."""

import hashlib
from collections.abc import Collection, Iterable, Sequence

from udom.errors import UdomError
from udom.store import AuditEvent, Review

_ETAG_LENGTH = 16  # hexadecimal digits


class ConflictError(UdomError):
    """The precondition of a review decision does not hold. Nothing was changed."""


def compute_etag(reviews: Iterable[Review]) -> str:
    """Return a token for the current state of `reviews`.

    Every decision, and every storing of a paper, sets `updated_at` and so changes the token.
    """
    states = sorted((review.name, review.status, review.updated_at.timestamp()) for review in reviews)
    return hashlib.sha256(repr(states).encode()).hexdigest()[:_ETAG_LENGTH]


def check_etags(reviews: Sequence[Review], etags: Collection[str]) -> None:
    """Raise `ConflictError` unless `etags` contains the etag of all `reviews` together, or that of each."""
    stale = [review for review in reviews if compute_etag([review]) not in etags]
    if stale and compute_etag(reviews) not in etags:
        subject = f"the review of {stale[0].name} (now {stale[0].status})" if len(reviews) == 1 else "the queue"
        raise build_conflict(f"{subject} has changed since it was listed")


def check_history(review: Review, events: Sequence[AuditEvent]) -> None:
    """Raise `ConflictError` if a rejection without an etag may refer to an earlier state of `review`.

    `events` is the audit trail of every version that the caller's name for the paper can have meant.
    """
    hint = "list the queue again and, to reject it anyway, pass its etag as if_match (--if-match)"
    if review.status != "open":
        raise build_conflict(f"{review.name} is already {review.status}", hint)
    if any(event.action == "reviewed" and event.details.get("status") == "accepted" for event in events):
        raise build_conflict(f"{review.name} was accepted before it was queued again", hint)
    queued = [event for event in events if event.action == "stored" and event.details.get("causes")]
    if len(set(map(_get_content_key, queued))) > 1:
        raise build_conflict(f"{review.name} has replaced other content that was in the queue", hint)


def build_conflict(reason: str, hint: str = "list the queue again") -> ConflictError:
    return ConflictError(f"conflict: {reason}, so nothing was changed; {hint}")


def _get_content_key(event: AuditEvent) -> frozenset[str | None]:
    """Return the hashes of the sources in a "stored" `event` or, if it has none, the document's digest.

    A rerun keeps the source hashes but may change the digest.
    """
    hashes = frozenset(source.get("sha256") for source in event.details.get("sources", {}).values()) - {None}
    return hashes or frozenset([event.details.get("digest")])
