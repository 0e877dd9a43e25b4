"""Export and import of a corpus as one ZIP file.

It contains `corpus.json`, each document as `papers/N.json`, and each file as `files/SHA256`. Nothing is extracted to
disk: members are read by these names only, within size limits, and verified against their hashes.
"""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal
from uuid import uuid4

from pydantic import BaseModel, Field, ValidationError

from udom.model import Document, Figure, content_hash, encode_document
from udom.model.base import Model
from udom.store import integrity, papers, selection
from udom.store.database import Transaction
from udom.store.errors import CorruptionError, StoreError
from udom.store.naming import repair_name_clashes
from udom.store.records import Filters, ImportResult, PaperWrite, Review, format_paper_name
from udom.store.schema import documents, reviews
from udom.store.writer import Writer

Sha256Hex = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]

_MEGABYTE = 2**20
# A thesis is under 10 MB of JSON, and the manifest of 100,000 papers under 200 MB.
_MAX_DOCUMENT_BYTES, _MAX_MANIFEST_BYTES, _MAX_PAPER_FILE_BYTES = 100 * _MEGABYTE, 500 * _MEGABYTE, 1000 * _MEGABYTE
# Documents compress about tenfold, and files not at all. The base limit exempts small archives.
_MAX_COMPRESSION_RATIO, _BASE_SIZE_LIMIT_BYTES = 100, 20 * _MEGABYTE
# These paths are later written under a directory, so they must be safe on every operating system.
_SAFE_PATH = re.compile(r"(?:\w[\w.+-]*/)*\w[\w.+-]*")


class ManifestEntry(Model):
    document: Sha256Hex
    files: dict[str, Sha256Hex]
    pdf: Sha256Hex | None
    fingerprint: str
    provenance: dict[str, Any]
    review: Review | None


class Manifest(Model):
    format: Literal["udom-corpus-1"]
    corpus: str
    papers: list[ManifestEntry]


def export_corpus(transaction: Transaction, corpus: str, path: Path) -> int:
    """Write all paper versions in `corpus` to `path` atomically, and return their count."""
    (numbers,) = selection.build_filter_queries(transaction, Filters(corpus=corpus), all_versions=True)
    manifest = Manifest(format="udom-corpus-1", corpus=corpus, papers=[])
    temporary_path, written_hashes = path.parent / f".{uuid4().hex}.partial", set()
    try:
        with zipfile.ZipFile(temporary_path, "x") as archive:
            for index, number in enumerate(sorted(transaction.fetch_scalars(numbers))):
                (paper_row,) = papers.find_paper_rows(transaction, documents.c.number == number)
                paper, header = paper_row.paper, papers.load_header(transaction, paper_row)
                text = papers.load_document(transaction, paper_row).model_dump_json()
                archive.writestr(f"papers/{index}.json", text, zipfile.ZIP_DEFLATED)
                for name, digest in papers.get_file_hashes(header).items():
                    if digest not in written_hashes:
                        archive.writestr(f"files/{digest}", papers.load_file_by_hash(transaction, paper, name, digest))
                        written_hashes.add(digest)
                review_query = transaction.build_select(reviews, reviews.c.record).where(
                    reviews.c.paper == paper.id, reviews.c.version == (paper.version or 0)
                )
                fields = paper.model_dump(include={"fingerprint", "provenance"})
                fields["review"] = next(iter(transaction.fetch_scalars(review_query)), None)
                manifest.papers.append(
                    ManifestEntry(document=integrity.compute_sha256(text), files=header.files, pdf=header.pdf, **fields)
                )
            archive.writestr("corpus.json", manifest.model_dump_json(), zipfile.ZIP_DEFLATED)
        temporary_path.replace(path)
    except OSError as error:
        raise StoreError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if temporary_path.exists():
            temporary_path.unlink()
    return len(manifest.papers)


def import_corpus(writer: Writer, path: Path, corpus: str | None, replace: bool) -> ImportResult:
    try:
        with zipfile.ZipFile(path) as archive:
            reader = _ArchiveReader(archive, path.stat().st_size)
            manifest = _parse_member(Manifest, "corpus.json", reader.read_member("corpus.json", _MAX_MANIFEST_BYTES))
            result = ImportResult(corpus=manifest.corpus if corpus is None else corpus)
            for paper_write, review in reader.iter_papers(manifest):
                _import_paper(writer, paper_write, review, replace, result)
            repair_name_clashes(writer)
    except OSError as error:
        raise StoreError(f"cannot read {path}: {error.strerror or error}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        raise StoreError(f"{path} is not a valid corpus export: {error}") from None
    return result


def _import_paper(
    writer: Writer, paper_write: PaperWrite, review: Review | None, replace: bool, result: ImportResult
) -> None:
    paper, version = paper_write.document.id, paper_write.document.version
    existing_rows = writer.transaction.fetch_rows(
        writer.transaction.build_select(documents).where(papers.build_version_condition(paper, version))
    )
    if existing_rows and _is_stored_unchanged(writer.transaction, paper_write):
        result.unchanged += 1
    elif existing_rows and not replace:
        result.kept.append(format_paper_name(paper, version))
    else:
        writer.put_paper(paper_write, corpus=result.corpus)
        if review and review.causes and review.status != "open":
            writer.record_review_decision(paper, version, review.status, review.note)
        result.stored += 1
    writer.add_to_corpus(result.corpus, paper, version)


def _is_stored_unchanged(transaction: Transaction, paper_write: PaperWrite) -> bool:
    """Return whether the store has the same document and files as `paper_write`.

    Content is compared, not digests: the stored copy may be corrupted, or in the format of an earlier release.
    """
    pdf_files: dict[str | None, bytes | None] = {None: paper_write.pdf} if paper_write.pdf is not None else {}
    try:
        (paper_row,) = papers.find_paper_rows(
            transaction, papers.build_version_condition(paper_write.document.id, paper_write.document.version)
        )
        files = papers.load_all_files(transaction, paper_row)
        return (
            files == pdf_files | dict(paper_write.files.items())
            and papers.load_document(transaction, paper_row) == paper_write.document
        )
    except CorruptionError:
        return False


class _ArchiveReader:
    def __init__(self, archive: zipfile.ZipFile, archive_bytes: int) -> None:
        self.archive = archive
        if (
            sum(member.file_size for member in archive.infolist())
            > _MAX_COMPRESSION_RATIO * archive_bytes + _BASE_SIZE_LIMIT_BYTES
        ):
            raise ValueError(f"it unpacks to more than {_MAX_COMPRESSION_RATIO} times its size")

    def read_member(self, name: str, limit: int, digest: str | None = None) -> bytes:
        """Return the content of the member `name`, which may have at most `limit` bytes and must match any `digest`."""
        try:
            member = self.archive.getinfo(name)
        except KeyError:
            raise ValueError(f"it has no {name}") from None
        if member.file_size > limit:
            raise ValueError(f"archive member {name!r} is {member.file_size} bytes; the limit is {limit}")
        # Other compression methods have no memory bound.
        if member.compress_type not in {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED} or member.flag_bits & 1:
            raise ValueError(f"archive member {name!r} is encrypted, or uses a compression method other than deflate")
        with self.archive.open(member) as stream:
            content = stream.read(member.file_size)
        if digest and integrity.compute_sha256(content) != digest:
            raise ValueError(f"hash mismatch in {name}")
        return content

    def iter_papers(self, manifest: Manifest) -> Iterator[tuple[PaperWrite, Review | None]]:
        for index, manifest_entry in enumerate(manifest.papers):
            name = f"papers/{index}.json"
            document = _parse_member(
                Document, name, self.read_member(name, _MAX_DOCUMENT_BYTES, manifest_entry.document)
            )
            _validate_document(document, manifest_entry)
            encode_document(document)
            contents, remaining_bytes = {}, _MAX_PAPER_FILE_BYTES
            for digest in filter(None, [*manifest_entry.files.values(), manifest_entry.pdf]):
                contents[digest] = self.read_member(f"files/{digest}", remaining_bytes, digest)
                remaining_bytes -= len(contents[digest])
            # The origin is not imported: a rerun would read whatever path or URL the archive's author chose.
            paper_write = PaperWrite(
                document,
                files={path: contents[digest] for path, digest in manifest_entry.files.items()},
                pdf=contents[manifest_entry.pdf] if manifest_entry.pdf else None,
                fingerprint=manifest_entry.fingerprint,
                provenance=manifest_entry.provenance | {"imported_from": manifest.corpus},
                causes=manifest_entry.review.causes if manifest_entry.review else {},
            )
            yield paper_write, manifest_entry.review


def _parse_member[M: BaseModel](model: type[M], name: str, content: bytes) -> M:
    try:
        return model.model_validate_json(content)
    except ValidationError as error:
        first_error = error.errors()[0]
        location = ".".join(map(str, first_error["loc"]))[:80]
        raise ValueError(f"{name} is malformed or from a newer release, at {location!r}") from None


def _validate_document(document: Document, manifest_entry: ManifestEntry) -> None:
    """Raise `ValueError` if a component's hash is wrong or a file path is unsafe."""
    paths = [*manifest_entry.files]
    for component in document.components:
        if component.hash != content_hash(component):
            raise ValueError(f"hash mismatch in component {component.id[:80]!r} of {document.id[:80]!r}")
        if isinstance(component, Figure):
            paths += component.images + [path for subfigure in component.subfigures for path in subfigure.images]
    for path in paths:
        if not _SAFE_PATH.fullmatch(path):
            raise ValueError(f"{path[:80]!r} is not a plain relative path")
