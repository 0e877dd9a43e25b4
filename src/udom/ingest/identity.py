"""Determines whether an input is already stored, and how a new document relates to a stored one."""

import hashlib
import json
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from importlib.metadata import version

from udom.config import Settings
from udom.conversion.similarity import (
    get_page_count,
    get_used_digests,
    has_same_text,
    is_contained,
    is_equivalent,
    is_page_excerpt,
    is_revision,
    join_text,
)
from udom.model import Document
from udom.sources.bundle import SourceBundle
from udom.sources.origin import OriginRecord, has_same_location
from udom.text.identifiers.arxiv import ArxivId

# A publisher's response with less of the stored text is an abstract or a notice, not a corrected article.
_MIN_ARTICLE_LENGTH_RATIO = 0.5


class Relation(Enum):
    """How a new document relates to a stored one."""

    RECONVERSION = auto()  # the same content; the better conversion is kept
    DUPLICATE = auto()  # other bytes with the same text; the stored document is kept
    REVISION = auto()  # corrected content; it replaces the stored document whatever its score
    FRAGMENT = auto()  # a publisher's stub of the stored article, which is kept
    DISTINCT = auto()  # other content; both are kept


@dataclass(frozen=True)
class SourcedDocument:
    document: Document
    origin: OriginRecord


@cache
def get_package_version() -> str:
    return version("udom")


def compute_fingerprint(paper: ArxivId | SourceBundle, settings: Settings) -> str:
    """Hash everything that determines the document: the UDOM version, the settings and the sources.

    An arXiv version never changes, so its id is hashed in place of its bytes.
    """
    content: object = str(paper)
    if isinstance(paper, SourceBundle):
        image_hashes = {name: _hash_bytes(data) for raw in paper.sources.values() for name, data in raw.assets.items()}
        metadata = paper.metadata  # a retraction comes with no change to the bytes
        content = [metadata.id, metadata.version, metadata.retracted, metadata.license, paper.digests, image_hashes]
    return _hash_json(
        [get_package_version(), settings.sources, settings.figures, settings.pdf_engine, settings.latex_engine, content]
    )


def compare_files(new: SourcedDocument, old: SourcedDocument, *, has_printed_id: bool = False) -> Relation:
    """Return the relation of `new` to `old` by source bytes and paths. The default is distinct.

    `has_printed_id` says that `new` carries a published paper's id, whose page count no correction changes.
    """
    shared_sources, changed_sources = _compare_digests(new.document, old.document)
    if shared_sources and not changed_sources:
        return Relation.RECONVERSION
    if has_same_location(new.origin, old.origin) and (shared_sources or is_revision(new.document, old.document)):
        if has_printed_id and get_page_count(new.document) and not is_equivalent(new.document, old.document):
            return Relation.DISTINCT
        # Many uploads have one name, so only a path shows that pages were deleted on purpose.
        is_excerpt = "url" in new.origin and is_page_excerpt(new.document, old.document)
        return Relation.DISTINCT if is_excerpt else Relation.REVISION
    if "pdf" in shared_sources or (shared_sources and has_same_text(new.document, old.document)):
        return Relation.RECONVERSION
    return Relation.DISTINCT


def compare_claimants(new: SourcedDocument, old: SourcedDocument) -> Relation:
    """Relate two documents that carry the same arXiv id or article id, of which at least one is from a file."""
    if (relation := compare_files(new, old, has_printed_id=True)) is not Relation.DISTINCT:
        return relation
    is_article = new.origin.get("kind") == "article"
    if is_article and _is_fragment(new.document, old.document) and is_contained(new.document, old.document):
        return Relation.FRAGMENT
    if get_used_digests(new.document).keys() == get_used_digests(old.document).keys():
        return Relation.DUPLICATE if has_same_text(new.document, old.document) else Relation.DISTINCT
    # The text of different kinds of source never agrees exactly.
    return Relation.RECONVERSION if is_equivalent(new.document, old.document) else Relation.DISTINCT


def compare_downloads(new: SourcedDocument, old: SourcedDocument) -> Relation:
    """Relate two downloads of one paper. A publisher corrects an article in place; arXiv never changes a version."""
    if new.origin.get("kind") != "article":
        return Relation.RECONVERSION
    if _is_fragment(new.document, old.document):
        return Relation.FRAGMENT
    _, changed_sources = _compare_digests(new.document, old.document)
    # Publishers print the time of the download into a PDF, so its bytes count only where it is the only source.
    is_changed = changed_sources - {"pdf"} or changed_sources == get_used_digests(old.document).keys() == {"pdf"}
    return Relation.REVISION if is_changed else Relation.RECONVERSION


def is_same_origin(origin: OriginRecord, other: OriginRecord) -> bool:
    """Return whether two origin records share a source digest or a file on disk.

    This matches a paper whose text is no longer stored. An upload's name alone is not enough.
    """
    has_common_source = origin["digests"].items() & other.get("digests", {}).items()
    return bool(has_common_source) or ("url" not in origin and has_same_location(origin, other))


def _compare_digests(new: Document, old: Document) -> tuple[set[str], set[str]]:
    """Return the sources of `new` that `old` has with the same bytes, and those that it has with other bytes."""
    new_digests = get_used_digests(new)
    old_digests = {
        source: stats.sha256
        for source, stats in old.source_stats.items()
        if stats.sha256 and stats.status != "rejected"
    }
    common_sources = new_digests.keys() & old_digests.keys()
    shared_sources: set[str] = {source for source in common_sources if new_digests[source] == old_digests[source]}
    return shared_sources, {source for source in common_sources if source not in shared_sources}


def _is_fragment(new: Document, old: Document) -> bool:
    return len(join_text(new.components)) < _MIN_ARTICLE_LENGTH_RATIO * len(join_text(old.components))


def _hash_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _hash_json(value: object) -> str:
    return _hash_bytes(json.dumps(value, sort_keys=True).encode())
