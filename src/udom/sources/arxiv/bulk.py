"""arXiv's bulk tars. Only headers are read in advance; a paper's bytes are read on demand."""

import io
import re
import tarfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from udom.errors import UnreadableSourceError
from udom.model import Metadata, Source
from udom.sources.archives import ARCHIVE_ERRORS, iter_tar_entries
from udom.sources.bundle import (
    MAX_SOURCE_BYTES,
    SOURCE_LABELS,
    BadInput,
    RawSource,
    SourceBundle,
    create_size_limit_error,
)
from udom.sources.file_types import (
    FILE_TYPE_DESCRIPTIONS,
    SOURCE_BY_FILE_TYPE,
    detect_file_type,
    is_compressed,
    open_decompressed,
    read_bounded,
)
from udom.text.identifiers.arxiv import ArxivId, parse_arxiv_file_stem

_MEMBER_NAME = re.compile(r"(?:.*/)?(?P<month>\d{4})/(?P<stem>[^/]*(?P=month)[^/]+)\.(?P<ending>gz|pdf)", re.S)
_WITHDRAWAL_MARKER = b"%auto-ignore"  # the entire source of a withdrawn paper
_MAX_WITHDRAWAL_BYTES = 64  # the marker and any white space around it
# A bulk tar is recognizable from its first headers: the month's directory, then a paper.
_DETECTION_BYTES = 16 * tarfile.BLOCKSIZE


class BulkTar(NamedTuple):
    month: str
    path: Path


class TarMember(NamedTuple):
    tar: Path
    offset: int
    size: int


@dataclass(frozen=True)
class BulkPaper:
    arxiv_id: ArxivId
    members: dict[Source, TarMember]

    @property
    def name(self) -> str:
        return self.arxiv_id.name

    def load_sources(self, requested_sources: Collection[Source]) -> SourceBundle:
        """Read `requested_sources` from the tars, recording a diagnostic for each that is unavailable.

        A source tar does not state the version. The PDF's stamp does, and fusion checks the source against it.
        """
        bundle = SourceBundle(
            Metadata(id=self.arxiv_id.id, version=self.arxiv_id.version, links=self.arxiv_id.build_links())
        )
        for source in requested_sources:
            try:
                if source in self.members:
                    bundle.sources[source] = RawSource(_read_member(self.members[source], source))
                elif source != "jats":
                    bundle.drop_source(
                        source, "source_missing", f"the bulk tars have no {SOURCE_LABELS[source]} of it", "info"
                    )
            except UnreadableSourceError as error:
                bundle.drop_source(source, error.code, error.message)
            except OSError as error:
                bundle.drop_source(
                    source, "reader_failed", f"cannot read {self.members[source].tar.name}: {error.strerror}"
                )
        return bundle


def detect_bulk_tar(path: Path) -> BulkTar | None:
    """Return the tar at `path` as a `BulkTar` if it has the layout of arXiv's bulk data, or else None."""
    with path.open("rb") as stream:
        head, _ = read_bounded(open_decompressed(stream), _DETECTION_BYTES)
    with suppress(UnreadableSourceError, *ARCHIVE_ERRORS):
        for entry in iter_tar_entries(io.BytesIO(head)):
            if entry.isfile() and (member_name := _parse_member_name(entry.name)):
                return BulkTar(member_name.month, path)
    return None


def iter_bulk_papers(tars: Iterable[BulkTar]) -> Iterator[BulkPaper | BadInput]:
    """Yield the papers in `tars`, and a `BadInput` for each unreadable tar.

    A paper's PDF and source are in tars of the same month, so only one month's headers are in memory at a time.
    """
    for _, month_tars in groupby(sorted(set(tars)), key=lambda tar: tar.month):
        members_by_id: dict[str, dict[int | None, dict[Source, TarMember]]] = {}
        for _, path in month_tars:
            try:
                for member_name, member in _iter_paper_members(path):
                    versions = members_by_id.setdefault(member_name.arxiv_id.id, {})
                    versions.setdefault(member_name.arxiv_id.version, {}).setdefault(member_name.source, member)
            except UnreadableSourceError as error:
                yield BadInput(str(path), error.message)
            except OSError as error:
                yield BadInput(str(path), f"cannot be read: {error.strerror}")
        for paper_id, versions in sorted(members_by_id.items()):
            newest = max(versions, key=lambda version: version or 0)
            unversioned_members = versions.pop(None, {})
            versions[newest] = unversioned_members | versions.get(newest, {})
            yield from (BulkPaper(ArxivId(paper_id, version), members) for version, members in versions.items())


class _MemberName(NamedTuple):
    month: str
    arxiv_id: ArxivId
    source: Source


def _parse_member_name(name: str) -> _MemberName | None:
    match = _MEMBER_NAME.fullmatch(name)
    arxiv_id = parse_arxiv_file_stem(match["stem"]) if match else None
    if match and arxiv_id:
        return _MemberName(match["month"], arxiv_id, "pdf" if match["ending"] == "pdf" else "latex")
    return None


def _iter_paper_members(path: Path) -> Iterator[tuple[_MemberName, TarMember]]:
    truncation_error = UnreadableSourceError(
        "bad_archive", "the bulk tar is cut short or damaged; only the papers before the damage are read"
    )
    file_size = path.stat().st_size
    with path.open("rb") as stream:
        if is_compressed(stream.read(8)):
            raise UnreadableSourceError(
                "bad_archive", "the bulk tar is compressed, unlike arXiv's own; decompress it first"
            )
        stream.seek(0)
        try:
            for entry in iter_tar_entries(stream):
                if entry.offset_data + entry.size > file_size:
                    raise truncation_error
                if entry.isfile() and (member_name := _parse_member_name(entry.name)):
                    yield member_name, TarMember(path, entry.offset_data, entry.size)
        except ARCHIVE_ERRORS:
            raise truncation_error from None


def _read_member(member: TarMember, source: Source) -> bytes:
    if member.size > MAX_SOURCE_BYTES:
        raise create_size_limit_error(f"its {SOURCE_LABELS[source]}", MAX_SOURCE_BYTES)
    with member.tar.open("rb") as stream:
        stream.seek(member.offset)
        data = stream.read(member.size)
    if read_bounded(open_decompressed(io.BytesIO(data)), _MAX_WITHDRAWAL_BYTES)[0].strip() == _WITHDRAWAL_MARKER:
        raise UnreadableSourceError("empty_source", "the paper was withdrawn")
    kind = detect_file_type(data)
    if SOURCE_BY_FILE_TYPE.get(kind) != source and not (source == "latex" and kind in ("unknown", "damaged")):
        raise UnreadableSourceError(
            "wrong_kind", f"its {SOURCE_LABELS[source]} in {member.tar.name} is {FILE_TYPE_DESCRIPTIONS[kind]}"
        )
    return data
