"""Prevention and repair of clashes between ids derived from file names and other papers' ids, versions and aliases."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from sqlalchemy import select

from udom.store import papers
from udom.store.database import Transaction
from udom.store.errors import CorruptionError
from udom.store.integrity import compute_sha256
from udom.store.records import Outcome, Paper
from udom.store.schema import cursors, documents, facets, members, outcomes, reviews
from udom.text.identifiers.arxiv import ArxivId
from udom.text.identifiers.parser import parse_identifier

if TYPE_CHECKING:
    from udom.sources.origin import OriginRecord
    from udom.store.writer import Writer

_MAX_NAME_LENGTH = 200
_SUFFIX_LENGTH = 8
# The number of unrelated files at one path, over time, that each get a stable id.
_MAX_PAPERS_PER_PATH = 8
_FETCHED_KINDS = ("arxiv", "bulk", "article")
# The row of `cursors` that records that a tenant has no name clash.
_CHECK_MARKER = "name_clashes"
_MAX_UNMARKED_ID_COUNT = 100


def parse_origin(origin: str) -> OriginRecord:
    """Parse `Paper.origin`. The result is empty for an imported paper."""
    return cast("OriginRecord", json.loads(origin)) if origin.startswith("{") else {}


def is_fetched_by_id(origin: OriginRecord) -> bool:
    """Return whether the paper was fetched by its id, in which case the id is reliable."""
    return origin.get("kind") in _FETCHED_KINDS


def generate_candidate_ids(name: str, origin: OriginRecord) -> Iterator[str]:
    """Yield candidate ids for a file: `name`, then `name` with hashes of its path, then with a hash of its content."""
    yield (name := name[:_MAX_NAME_LENGTH])
    path = origin.get("url") or min(origin.get("places", {}).values(), key=str, default=None)
    path_keys = [path, *([path, number] for number in range(2, _MAX_PAPERS_PER_PATH + 1))] if path else []
    for key in (*path_keys, origin.get("digests")):
        yield f"{name}-{compute_sha256(json.dumps(key, sort_keys=True))[:_SUFFIX_LENGTH]}"


def find_used_ids(transaction: Transaction, ids: Sequence[str]) -> set[str]:
    """Return those of `ids` that an unversioned paper has, stored or rejected."""
    stored, reviewed = (
        transaction.build_select(table, table.c.paper).where(table.c.paper.in_(ids), table.c.version == 0)
        for table in (documents, reviews)
    )
    return set(transaction.fetch_scalars(select(stored.union(reviewed).subquery())))


def is_reserved_name(transaction: Transaction, name: str) -> bool:
    """Return whether `name` denotes the id, version or alias of a stored paper other than the unversioned `name`."""
    identifier = parse_identifier(name)
    if identifier is None:
        return False
    if isinstance(identifier, ArxivId):
        condition = documents.c.paper == identifier.id
        if identifier.version:
            condition &= documents.c.version == identifier.version
    else:
        has_alias = transaction.build_select(facets, facets.c.document).where(
            facets.c.kind == "alias", facets.c.value == papers.hash_alias(str(identifier))
        )
        condition = documents.c.number.in_(transaction.fetch_scalars(has_alias)) | (
            documents.c.paper == str(identifier)
        )
    query = transaction.build_select(documents, documents.c.number).where(
        condition, ~papers.build_version_condition(name, None)
    )
    return bool(transaction.fetch_rows(query.limit(1)))


def find_shadowing_papers(transaction: Transaction, paper: Paper) -> list[Paper]:
    """Return the papers whose file-derived ids denote the id, the version or an alias of `paper`."""
    names = {name for name in (paper.id, paper.name, *paper.aliases) if parse_identifier(name)}
    if not names:
        return []
    spellings = names | {f"arxiv {name}" for name in names} | {name.removeprefix("pmid:") for name in names}
    matches = transaction.build_select(facets, facets.c.document).where(
        facets.c.kind == "name", facets.c.value.in_(sorted(map(papers.hash_name, spellings)))
    )
    query = transaction.build_select(documents, documents.c.paper).where(
        documents.c.number.in_(transaction.fetch_scalars(matches)), documents.c.version == 0
    )
    return list(_iter_shadowing_papers(transaction, sorted(transaction.fetch_scalars(query))))


def rename_to_file_name(writer: Writer, paper: Paper, released_aliases: Iterable[str] = ()) -> Paper:
    """Move `paper` to an unused id derived from its file name, with its files, corpora and review.

    `released_aliases` are removed from it. It keeps its id if only those were in conflict.
    """
    transaction, paper_write = writer.transaction, writer.load_paper_write(paper)
    origin = parse_origin(paper.origin) or cast("OriginRecord", {"digests": paper.digest})  # only hashed
    name = origin.get("name", paper.id)
    new_id = paper.id
    if paper.version or parse_identifier(paper.id):
        *ids, content_id = generate_candidate_ids(name, origin)
        used_ids = find_used_ids(transaction, ids)
        new_id = next(
            (candidate for candidate in ids if candidate not in used_ids and not parse_identifier(candidate)),
            content_id,
        )
    aliases = [alias for alias in paper.aliases if alias not in set(released_aliases)]
    document = paper_write.document.model_copy(update={"id": new_id, "version": None, "aliases": aliases})
    review = writer.find_review(paper.id, paper.version)
    corpora = transaction.fetch_scalars(
        transaction.build_select(members, members.c.corpus).where(
            members.c.paper == paper.id, members.c.version == (paper.version or 0)
        )
    )
    renamed = writer.put_paper(replace(paper_write, document=document, causes=review.causes if review else {}))
    if review and review.status == "accepted":
        writer.record_review_decision(new_id, None, "accepted", review.note)
    if renamed.id != paper.id:
        for corpus in corpora:
            writer.add_to_corpus(corpus, new_id, None)
        writer.remove_version(paper.id, paper.version)
        writer.log_audit_event("renamed", paper.id, paper.version, {"to": new_id})
    return renamed


def find_outcomes(transaction: Transaction, batch_id: str, paper: Paper) -> list[Outcome]:
    """Return the outcomes of the batch `batch_id` that refer to `paper`."""
    records = transaction.fetch_scalars(
        transaction.build_select(outcomes, outcomes.c.record).where(outcomes.c.batch == batch_id)
    )
    return [
        Outcome.model_validate(record)
        for record in records
        if (record["paper"], record["version"]) == (paper.id, paper.version)
    ]


def needs_name_repair(transaction: Transaction) -> bool:
    """Return whether `repair_name_clashes` should run: there is a clash, or the search for one is worth recording."""
    if transaction.fetch_rows(transaction.build_select(cursors).where(cursors.c.consumer == _CHECK_MARKER)):
        return False
    ids = _list_unversioned_ids(transaction)
    return len(ids) > _MAX_UNMARKED_ID_COUNT or any(_iter_shadowing_papers(transaction, ids))


def repair_name_clashes(writer: Writer) -> None:
    """Rename every paper whose file-derived id denotes another paper's id, version or alias."""
    transaction = writer.transaction
    for paper in _iter_shadowing_papers(transaction, _list_unversioned_ids(transaction)):
        with suppress(CorruptionError):  # `udom verify` reports it
            rename_to_file_name(writer, paper)
    transaction.upsert_row(cursors, {"consumer": _CHECK_MARKER}, sequence=0)


def _list_unversioned_ids(transaction: Transaction) -> list[str]:
    return sorted(
        transaction.fetch_scalars(
            transaction.build_select(documents, documents.c.paper).where(documents.c.version == 0)
        )
    )


def _iter_shadowing_papers(transaction: Transaction, ids: Iterable[str]) -> Iterator[Paper]:
    for paper_id in ids:
        if is_reserved_name(transaction, paper_id):
            with suppress(CorruptionError):
                (paper_row,) = papers.find_paper_rows(transaction, papers.build_version_condition(paper_id, None))
                if not is_fetched_by_id(parse_origin(paper_row.paper.origin)):
                    yield paper_row.paper
