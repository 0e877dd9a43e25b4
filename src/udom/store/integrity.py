"""The serialized form of a paper, and the SHA-256 checksums that cover every byte of it.

The summary has a checksum, and its `digest` covers the header. The header covers the files and the components'
checksums. A component's checksum covers its JSON and its index, so it can be verified alone.

Release 0.1.0 stored superscripts and subscripts unencoded. Each read encodes them after verifying the checksum.
"""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydantic import ConfigDict, Field
from pydantic_core import PydanticSerializationError

from udom.model import Component, Document, Heading, encode_document
from udom.model.base import Model
from udom.model.script_notation import encode_component
from udom.store.columns import replace_unstorable_characters, to_json_record
from udom.store.errors import CorruptionError, StoreError
from udom.store.records import Paper, PaperWrite, format_paper_name, get_utc_now

# PostgreSQL indexes at most 2,700 bytes, and a character takes up to four.
MAX_NAME_LENGTH = 300
MAX_VERSION = 2**31 - 1
_FIRST_ARXIV_YEAR = 1991


class DocumentHeader(Model):
    """A document without its components, with the hashes of its components and files."""

    model_config = ConfigDict(serialize_by_alias=True)

    document: Document
    components_checksum: str = Field(alias="seals", description="The hash of its components' checksums.")
    files: dict[str, str] = Field(description="Hashes by path.")
    pdf: str | None


class ComponentRecord(Model):
    """A stored component, with the title and id of its section."""

    section: str | None
    section_id: str | None
    component: Component


@dataclass
class SerializedPaper:
    """A paper serialized for storage, with its checksums."""

    paper: Paper
    header_json: str
    components: list[tuple[int, str, str, bytes]]  # ordinal, id, JSON, checksum
    files_by_hash: dict[str, bytes]
    size_bytes: int  # of the header and the components


def compute_sha256(content: str | bytes) -> str:
    return hashlib.sha256(content.encode(errors="surrogatepass") if isinstance(content, str) else content).hexdigest()


def validate_name(description: str, name: str) -> str:
    """Return `name` if it is non-blank, storable and within the length limit, or else raise `StoreError`."""
    if not name.strip() or len(name) > MAX_NAME_LENGTH or replace_unstorable_characters(name) != name:
        raise StoreError(
            f"{name[:60]!r} cannot be {description}: it must be 1 to {MAX_NAME_LENGTH} characters of valid text, "
            "not blank"
        )
    return name


def serialize_paper(paper_write: PaperWrite) -> SerializedPaper:
    """Serialize the header and components of a paper for storage, and compute their checksums."""
    document = paper_write.document
    validate_name("a paper's id", document.id)
    if document.version is not None and not 0 < document.version <= MAX_VERSION:
        raise StoreError(f"{document.id} cannot have the version {document.version}; expected 1 to {MAX_VERSION}")
    name = format_paper_name(document.id, document.version)
    hashes = {path: compute_sha256(content) for path, content in sorted(paper_write.files.items())}
    files_by_hash = {hashes[path]: content for path, content in paper_write.files.items()}
    pdf_hash = None
    if paper_write.pdf is not None:
        files_by_hash[pdf_hash := compute_sha256(paper_write.pdf)] = paper_write.pdf
    try:
        rows = [
            (
                ordinal,
                replace_unstorable_characters(component.id),
                body,
                compute_component_checksum(name, ordinal, replace_unstorable_characters(component.id), body),
            )
            for ordinal, (component, body) in enumerate(
                zip(document.components, _serialize_components(document), strict=True)
            )
        ]
        empty_document = document.model_copy(update={"components": []})
        header = DocumentHeader(
            document=empty_document, seals=combine_checksums(row[3] for row in rows), files=hashes, pdf=pdf_hash
        ).model_dump_json()
    except PydanticSerializationError:
        raise StoreError(f"{name} cannot be stored: it contains invalid Unicode") from None
    return SerializedPaper(
        build_summary(paper_write, compute_sha256(header)),
        header,
        rows,
        files_by_hash,
        len(header.encode()) + sum(len(row[2].encode()) for row in rows),
    )


def _serialize_components(document: Document) -> Iterable[str]:
    """Yield the JSON of a `ComponentRecord` for each component of `document`."""
    section: dict[str, str | None] = {"section": None, "section_id": None}
    for component in document.components:
        if isinstance(component, Heading):
            section = {"section": format_section_title(component), "section_id": component.id}
        # Omitting defaults saves a third of the space. `type` has a default too, so it is added explicitly.
        fields = component.model_dump_json(exclude_defaults=True)
        yield f'{json.dumps(section)[:-1]}, "component": {{"type":"{component.type}",{fields[1:]}}}'


def format_section_title(heading: Component) -> str:
    return f"{heading.number or ''} {heading.text}".strip()


def build_summary(paper_write: PaperWrite, digest: str) -> Paper:
    """Build the `Paper` summary of `paper_write`. `digest` is the hash of its serialized header."""
    document = paper_write.document
    year = (document.published or "")[:4]
    return Paper(
        id=document.id,
        version=document.version,
        title=replace_unstorable_characters(document.title),
        authors=[replace_unstorable_characters(author.name) for author in document.authors],
        year=int(year) if year.isdecimal() else _infer_arxiv_year(document.id),
        categories=replace_unstorable_characters(document.categories),
        aliases=replace_unstorable_characters(document.aliases),
        license=replace_unstorable_characters(document.license),
        retracted=document.retracted,
        grade=document.quality.grade,
        score=document.quality.overall,
        coverage=document.quality.coverage,
        sources=[source for source, stats in document.source_stats.items() if stats.status in {"used", "partial"}],
        components=len(document.components),
        has_pdf=paper_write.pdf is not None,
        fingerprint=paper_write.fingerprint and validate_name("a fingerprint", paper_write.fingerprint),
        origin=replace_unstorable_characters(paper_write.origin),
        provenance=to_json_record({**paper_write.provenance}),
        stored_at=get_utc_now(),
        digest=digest,
    )


def _infer_arxiv_year(paper_id: str) -> int | None:
    """Return the year encoded in an arXiv id, or None for any other id.

    A paper from a local copy has no publication date.
    """
    match = re.fullmatch(r"(\d\d)(?:0[1-9]|1[0-2])\.\d{4,5}|[a-zA-Z.-]+/(\d\d)\d{5}", paper_id)
    return _FIRST_ARXIV_YEAR + (int(match[1] or match[2]) - _FIRST_ARXIV_YEAR) % 100 if match else None


def compute_summary_checksum(summary: Any) -> str:
    """Return the SHA-256 of a canonical form of `summary`, which JSONB's rewriting of keys and numbers preserves."""
    return compute_sha256(
        json.dumps(json.loads(json.dumps(summary), parse_int=float, parse_float=_parse_canonical_float), sort_keys=True)
    )


def _parse_canonical_float(text: str) -> float:
    return float(text) + 0.0  # JSONB has no minus zero


def compute_component_checksum(paper_name: str, ordinal: int, component_id: str, body: str) -> bytes:
    return hashlib.sha256(f"{paper_name}\0{ordinal}\0{component_id}\0{body}".encode(errors="surrogatepass")).digest()


def combine_checksums(checksums: Iterable[bytes]) -> str:
    return compute_sha256(b"".join(checksums))


def make_mismatch_error(description: str) -> CorruptionError:
    return CorruptionError(f"hash mismatch in {description}: it has changed since it was stored")


def verify_and_parse_summary(row: Any) -> Paper:
    if compute_summary_checksum(row.summary) == row.checksum:
        paper = Paper.model_validate(row.summary)
        if (paper.id, paper.version or 0) == (row.paper, row.version):
            return paper
    raise make_mismatch_error(f"the summary of {format_paper_name(row.paper, row.version)}")


def verify_and_parse_header(paper: Paper, body: str) -> DocumentHeader:
    if compute_sha256(body) != paper.digest:
        raise make_mismatch_error(f"the header of {paper.name}")
    header = DocumentHeader.model_validate_json(body)
    encode_document(header.document)
    return header


def verify_and_parse_component(paper: Paper, row: Any) -> ComponentRecord:
    if compute_component_checksum(paper.name, row.ordinal, row.id, row.body) != row.checksum:
        raise make_mismatch_error(f"component {row.id} of {paper.name}")
    record = ComponentRecord.model_validate_json(row.body)
    encode_component(record.component)
    return record
