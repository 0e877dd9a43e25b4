"""Resolution of user-supplied paper names: ids, URLs, DOIs and titles."""

import re
from contextlib import suppress

from udom.store import Filters, Paper, RecordNotFoundError, Store
from udom.text.display import truncate_text
from udom.text.identifiers.parser import parse_identifier

_VERSIONED_NAME = re.compile(r"(.+)[vV](\d{1,9})", re.DOTALL)
_MAX_NAME_LENGTH = 1000
_MAX_QUOTED_LENGTH = 80
_MAX_LISTED_CANDIDATES = 10


def resolve_paper(store: Store, raw_name: str) -> Paper:
    """Return the stored paper whose id, URL, DOI or full title is `raw_name`, ignoring letter case.

    A name without a version selects the newest version.
    """
    raw_name = raw_name[:_MAX_NAME_LENGTH]
    with suppress(RecordNotFoundError):
        return store.get_paper(raw_name)
    name = normalize_paper_name(raw_name)
    # The directory of an old-style arXiv id has "_" for the slash, and names a paper that has no arXiv stamp.
    for variant in dict.fromkeys([name, name.replace("/", "_"), normalize_paper_name(raw_name.replace("_", "/", 1))]):
        with suppress(RecordNotFoundError):
            return store.get_paper(variant)
    matching_papers = store.find_papers_by_name(name)
    if len(matching_papers) == 1:
        return matching_papers[0]
    if matching_papers:
        candidates = ", ".join(paper.name for paper in matching_papers[:_MAX_LISTED_CANDIDATES])
        raise RecordNotFoundError(f"{quote_user_input(raw_name)} matches several papers; use one of {candidates}")
    if (version_match := _VERSIONED_NAME.fullmatch(name)) and (
        stored_versions := list_paper_versions(store, version_match[1])
    ):
        raise RecordNotFoundError(
            f"{quote_user_input(name)} is not stored; add it, "
            f"or use {' or '.join(paper.name for paper in stored_versions)}"
        )
    raise RecordNotFoundError(
        f"no paper {quote_user_input(name)} is stored; add it first, or list or search the stored papers"
    )


def resolve_stored_name(store: Store, raw_name: str) -> str:
    """Return the stored id of the paper `raw_name`, with a version only if `raw_name` has one."""
    paper = resolve_paper(store, raw_name)
    has_version = paper.version and normalize_paper_name(raw_name).lower().endswith(f"v{paper.version}")
    return paper.name if has_version else paper.id


def normalize_paper_name(raw_name: str) -> str:
    """Return the canonical identifier in `raw_name` or, if it has none, the stripped text."""
    return str(parse_identifier(raw_name) or raw_name.strip())


def to_unversioned_id(raw_name: str) -> str:
    """Return the normalized form of `raw_name` without its version suffix."""
    name = normalize_paper_name(raw_name)
    return version_match[1] if (version_match := _VERSIONED_NAME.fullmatch(name)) else name


def list_paper_versions(store: Store, paper_id: str) -> list[Paper]:
    """Return all stored versions of `paper_id`, oldest first."""
    with suppress(RecordNotFoundError):
        return store.list_papers(Filters(paper=paper_id), all_versions=True)
    return []


def quote_user_input(text: str) -> str:
    """Truncate and quote `text` for a one-line error message."""
    return repr(truncate_text(text, _MAX_QUOTED_LENGTH))
