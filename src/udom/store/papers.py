"""Read queries for papers, components and files. Every result is verified against its checksum."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, true

from udom.model import Component, Document, Heading
from udom.store import integrity
from udom.store.database import Query, Transaction
from udom.store.errors import CorruptionError, RecordNotFoundError
from udom.store.records import Located, Paper, get_first_page
from udom.store.schema import components, documents, facets, files, fingerprints, heads
from udom.store.search.keyword.terms import split_normalized_words

_VERSIONED_NAME = re.compile(r"(.+)v([1-9][0-9]{0,8})", re.DOTALL)
_ALIAS_KEY_LENGTH = 32  # hexadecimal digits; the keys are stored
_SECTION_READ_BATCH_SIZE = 50  # components per query; most sections have fewer


@dataclass
class PaperRow:
    """A verified row of the documents table: the document number and the paper's summary."""

    number: int
    paper: Paper


def fetch_paper_rows(transaction: Transaction, query: Query) -> list[PaperRow]:
    """Run `query` on the documents table, and return its rows after verifying their checksums."""
    return [PaperRow(row.number, integrity.verify_and_parse_summary(row)) for row in transaction.fetch_rows(query)]


def find_paper_rows(transaction: Transaction, *conditions: ColumnElement[bool]) -> list[PaperRow]:
    """Return the verified rows of the documents that meet all `conditions`."""
    return fetch_paper_rows(transaction, transaction.build_select(documents).where(*conditions))


def build_version_condition(paper_id: str, version: int | None) -> ColumnElement[bool]:
    """Return the SQL condition that selects one version of a paper. A `version` of None means the unversioned paper."""
    return (documents.c.paper == paper_id) & (documents.c.version == (version or 0))


def find_by_fingerprint(transaction: Transaction, fingerprint: str) -> list[Paper]:
    query = transaction.build_select(fingerprints, fingerprints.c.document).where(
        fingerprints.c.fingerprint == fingerprint
    )
    return [
        paper_row.paper
        for paper_row in find_paper_rows(transaction, documents.c.number.in_(transaction.fetch_scalars(query)))
    ]


def hash_alias(alias: str) -> str:
    """Return the facet value for `alias`: a hash that is short enough to index, however long the DOI."""
    return integrity.compute_sha256(alias)[:_ALIAS_KEY_LENGTH]


def hash_name(name: str) -> str:
    """Return the facet value for `name`, ignoring case, accents and punctuation."""
    return hash_alias(" ".join(split_normalized_words(name)))


def find_by_name(transaction: Transaction, name: str) -> list[Paper]:
    """Return the newest versions of the papers whose id, DOI, alias or title matches `name`, sorted by id."""
    query = transaction.build_select(facets, facets.c.document).where(
        facets.c.kind == "name", facets.c.value == hash_name(name)
    )
    paper_rows = find_paper_rows(transaction, documents.c.number.in_(query), documents.c.newest == true())
    return sorted((paper_row.paper for paper_row in paper_rows), key=lambda paper: paper.id)


def find_by_alias(transaction: Transaction, aliases: Sequence[str]) -> Paper | None:
    """Return a paper that has one of `aliases`: one whose id is among its aliases, or else the first stored.

    Only a fetched article has such an id. A file may carry a wrong DOI.
    """
    query = transaction.build_select(facets, facets.c.document).where(facets.c.kind == "alias")
    numbers = transaction.fetch_scalars(query.where(facets.c.value.in_([*map(hash_alias, aliases)])))
    paper_rows = find_paper_rows(transaction, documents.c.number.in_(numbers))
    paper_rows.sort(key=lambda paper_row: (paper_row.paper.id not in paper_row.paper.aliases, paper_row.number))
    return paper_rows[0].paper if paper_rows else None


def find_version_rows(transaction: Transaction, name: str) -> Sequence[Any]:
    """Return the raw document rows that `name` can refer to, newest first, or raise `RecordNotFoundError`.

    A stored version takes precedence over a local id with the same spelling.
    """
    query = transaction.build_select(documents).order_by(documents.c.version.desc())
    match = _VERSIONED_NAME.fullmatch(name)
    rows = transaction.fetch_rows(query.where(build_version_condition(match[1], int(match[2])))) if match else []
    rows = rows or transaction.fetch_rows(query.where(documents.c.paper == name))
    if not rows and (article_id := _normalize_article_id(name)):
        rows = transaction.fetch_rows(query.where(documents.c.paper == article_id))
        if not rows and (aliased_paper := find_by_alias(transaction, [article_id])):
            rows = transaction.fetch_rows(query.where(documents.c.paper == aliased_paper.id))
    if not rows:
        raise RecordNotFoundError(f"no paper {name[: integrity.MAX_NAME_LENGTH]!r} is stored")
    return rows


def _normalize_article_id(name: str) -> str | None:
    from udom.text.identifiers.articles import parse_article_id

    article_id = parse_article_id(name)
    return str(article_id) if article_id else None


def resolve_paper_name(transaction: Transaction, name: str) -> PaperRow:
    """Return the verified row of the newest version that `name` refers to."""
    row = find_version_rows(transaction, name)[0]
    return PaperRow(row.number, integrity.verify_and_parse_summary(row))


def load_header(transaction: Transaction, paper_row: PaperRow) -> integrity.DocumentHeader:
    bodies = transaction.fetch_scalars(
        transaction.build_select(heads, heads.c.body).where(heads.c.document == paper_row.number)
    )
    return integrity.verify_and_parse_header(paper_row.paper, "".join(bodies))


def fetch_component_rows(
    transaction: Transaction, paper_row: PaperRow, *conditions: ColumnElement[bool]
) -> Sequence[Any]:
    """Return the paper's unverified component rows that meet `conditions`, in document order."""
    query = transaction.build_select(components).where(components.c.document == paper_row.number, *conditions)
    return sorted(transaction.fetch_rows(query), key=lambda row: row.ordinal)


def load_document(transaction: Transaction, paper_row: PaperRow) -> Document:
    header, rows = load_header(transaction, paper_row), fetch_component_rows(transaction, paper_row)
    header.document.components = [integrity.verify_and_parse_component(paper_row.paper, row).component for row in rows]
    if integrity.combine_checksums(row.checksum for row in rows) != header.components_checksum:
        raise CorruptionError(
            f"{paper_row.paper.name} has {len(rows)} components, expected {paper_row.paper.components}"
        )
    return header.document


def load_component(transaction: Transaction, paper_row: PaperRow, component_id: str) -> Located:
    """Return a component of the paper, with its section, page and index."""
    for row in fetch_component_rows(transaction, paper_row, components.c.id == component_id):
        record = integrity.verify_and_parse_component(paper_row.paper, row)
        refresh_section_titles(transaction, paper_row, [record])
        return Located(**get_location_fields(paper_row.paper, record), component=record.component, ordinal=row.ordinal)
    load_document(transaction, paper_row)  # raises CorruptionError if the component was stored and is now missing
    raise RecordNotFoundError(f"{paper_row.paper.name} has no component {component_id!r}")


def refresh_section_titles(
    transaction: Transaction, paper_row: PaperRow, records: Sequence[integrity.ComponentRecord]
) -> None:
    """Set the `section` of each of `records` from its heading, since release 0.1.0 stored it with unencoded scripts.

    If the heading is corrupted, the stored value is kept: the record's checksum covers it.
    """
    heading_ids = sorted({record.section_id for record in records if record.section_id})
    has_script = components.c.body.like('%script"%')
    for row in fetch_component_rows(transaction, paper_row, components.c.id.in_(heading_ids), has_script):
        with suppress(CorruptionError):
            section = integrity.format_section_title(
                integrity.verify_and_parse_component(paper_row.paper, row).component
            )
            for record in records:
                if record.section_id == row.id:
                    record.section = section


def _load_component_range(
    transaction: Transaction, paper_row: PaperRow, start: int, stop: int | None
) -> list[Component]:
    paper = paper_row.paper
    ordinals = range(paper.components)[start:stop]
    rows = fetch_component_rows(transaction, paper_row, components.c.ordinal.between(ordinals.start, ordinals.stop - 1))
    loaded = [integrity.verify_and_parse_component(paper, row).component for row in rows]
    if missing := set(ordinals) - {row.ordinal for row in rows}:
        raise CorruptionError(f"component number {min(missing) + 1} of {paper.name} is missing")
    return loaded


def load_section(transaction: Transaction, paper_row: PaperRow, heading_id: str) -> list[Component]:
    """Return the heading `heading_id` and all components under it, or only that component if it is no heading."""
    located = load_component(transaction, paper_row, heading_id)
    heading, members = located.component, [located.component]
    if isinstance(heading, Heading):
        for start in range(located.ordinal + 1, paper_row.paper.components, _SECTION_READ_BATCH_SIZE):
            for member in _load_component_range(transaction, paper_row, start, start + _SECTION_READ_BATCH_SIZE):
                if isinstance(member, Heading) and member.level <= heading.level:
                    return members
                members.append(member)
    return members


def get_location_fields(paper: Paper, record: integrity.ComponentRecord) -> dict[str, Any]:
    """Return the fields of a `ComponentLocation` for the component in `record`."""
    fields: dict[str, Any] = {"paper": paper.id, "version": paper.version, "title": paper.title, "grade": paper.grade}
    fields["retracted"] = paper.retracted
    return fields | {
        "section": record.section,
        "section_id": record.section_id,
        "page": get_first_page(record.component),
    }


def load_file(transaction: Transaction, paper_row: PaperRow, path: str | None) -> bytes:
    """Return the content of the paper's file at `path`, or of its PDF if `path` is None."""
    header = load_header(transaction, paper_row)
    digest = header.pdf if path is None else header.files.get(path)
    if digest is None:
        raise RecordNotFoundError(f"{paper_row.paper.name} has no {'PDF' if path is None else f'file {path!r}'}")
    return load_file_by_hash(transaction, paper_row.paper, path, digest)


def load_file_by_hash(transaction: Transaction, paper: Paper, path: str | None, digest: str) -> bytes:
    """Return the verified content of the file with the SHA-256 `digest`. `paper` and `path` appear in errors."""
    blobs = transaction.fetch_scalars(transaction.build_select(files, files.c.content).where(files.c.sha256 == digest))
    if not blobs or integrity.compute_sha256(blobs[0]) != digest:
        raise integrity.make_mismatch_error(f"{path or 'the PDF'} of {paper.name}")
    return bytes(blobs[0])


def load_all_files(transaction: Transaction, paper_row: PaperRow) -> dict[str | None, bytes]:
    """Return the contents of all the paper's files by path, with its PDF under the key None."""
    hashes = get_file_hashes(load_header(transaction, paper_row))
    return {path: load_file_by_hash(transaction, paper_row.paper, path, digest) for path, digest in hashes.items()}


def get_file_hashes(header: integrity.DocumentHeader) -> dict[str | None, str]:
    """Return the hashes of a paper's files by path, with its PDF's hash under the key None."""
    return dict([*header.files.items(), *([(None, header.pdf)] if header.pdf else [])])
