"""In-memory extraction of tar and zip archives. No member is written to disk."""

import bz2
import copy
import io
import lzma
import re
import stat
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import IO, NamedTuple, cast

from udom.errors import UnreadableSourceError
from udom.model import Diagnostic
from udom.sources.bundle import MAX_SOURCE_BYTES, MEGABYTE, create_size_limit_error
from udom.sources.file_types import (
    DECOMPRESSION_ERRORS,
    TEX_SUFFIXES,
    detect_file_type,
    is_compressed,
    open_decompressed,
    read_bounded,
    to_ascii_compatible,
)

# Each limit is several times the size of a thesis with all its figures.
MAX_UNPACKED_BYTES = 512 * MEGABYTE
MAX_FILES = 20_000
MAX_TEX_BYTES = 32 * MEGABYTE

_MAX_HEADER_BYTES = 64 * MEGABYTE

ARCHIVE_ERRORS = (
    tarfile.TarError,
    zipfile.BadZipFile,
    NotImplementedError,
    RecursionError,
    ValueError,
    LookupError,
    OverflowError,
    *DECOMPRESSION_ERRORS,
)
_ZIP_ENCRYPTED, _ZIP_UTF8 = 0x1, 0x800
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA, zipfile.ZIP_ZSTANDARD)
_ZIP_ENTRY_SIGNATURE = b"PK\x01\x02"
_PATH_TRAVERSAL = re.compile(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)")
_IGNORED_PATH = re.compile(r"(^|/)(__MACOSX/|\.git/|\._|\.DS_Store$)")
_SUFFIX = re.compile(r"(\.tar)?(\.[a-z]\w*)?$", re.I)
_TRUNCATED_DIAGNOSTIC = Diagnostic(code="cut_source", message="the archive is cut short or damaged", source="latex")


@dataclass
class ArchiveContents:
    files: dict[str, bytes] = field(default_factory=dict)  # by POSIX relative path
    links: list[str] = field(default_factory=list)  # the names of symbolic and hard links, which are never followed
    superseded: list[str] = field(default_factory=list)  # the names of entries that a later entry replaced
    error: str | None = None  # the error that ended the archive early

    @property
    def has_tex(self) -> bool:
        return any(_is_tex_file(name, content) for name, content in self.files.items())


class _Member(NamedTuple):
    name: str
    size: int
    is_link: bool
    read: Callable[[], bytes] | None  # None for directories and devices


class _HeaderLimitedStream:
    """A stream that limits the total bytes of headers that `tarfile` reads.

    `tarfile` itself reads a header of any declared length.
    """

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream = stream
        self._remaining_bytes = _MAX_HEADER_BYTES
        self.seek, self.tell = stream.seek, stream.tell

    def read(self, size: int) -> bytes:
        self._remaining_bytes -= size
        if self._remaining_bytes < 0:
            raise create_size_limit_error("the archive's list of entries", _MAX_HEADER_BYTES)
        return self._stream.read(size)


def create_file_limit_error(subject: str) -> UnreadableSourceError:
    """Return the error that reports that `subject` has more than `MAX_FILES` entries."""
    return UnreadableSourceError("over_limit", f"{subject} has more than the limit of {MAX_FILES:,} entries")


def decompress_data(data: bytes, max_bytes: int = MAX_SOURCE_BYTES) -> tuple[bytes, bool]:
    """Return the content of `data`, decompressed if necessary, and whether it is truncated."""
    content, is_truncated = (
        read_bounded(open_decompressed(io.BytesIO(data)), max_bytes + 1) if is_compressed(data) else (data, False)
    )
    if len(content) > max_bytes:
        raise create_size_limit_error("the file's content", max_bytes)
    return content, is_truncated


def unpack_latex(data: bytes) -> tuple[dict[str, bytes], list[Diagnostic]]:
    """Return the files of a tar, a zip or a single TeX file by relative path, and any diagnostics.

    For a truncated archive, the files before the truncation are returned.
    """
    kind = detect_file_type(data)
    if kind not in ("tar", "zip"):
        content, is_truncated = decompress_data(data, MAX_TEX_BYTES)
        if kind == "damaged":
            raise UnreadableSourceError("bad_archive", _TRUNCATED_DIAGNOSTIC.message)
        return {"main.tex": content}, [_TRUNCATED_DIAGNOSTIC] if is_truncated else []
    contents = unpack_archive(data)
    if not contents.has_tex:
        if contents.error:
            raise UnreadableSourceError("bad_archive", f"{_TRUNCATED_DIAGNOSTIC.message} ({contents.error})")
        raise UnreadableSourceError("wrong_kind", f"the {kind} archive holds no TeX file")
    diagnostics = [
        Diagnostic(code="missing_file", severity="info", message=f"{name} was not read: it is a link", source="latex")
        for name in contents.links
    ]
    return _strip_root_directory(contents.files), [
        *diagnostics,
        _TRUNCATED_DIAGNOSTIC,
    ] if contents.error else diagnostics


def unpack_archive(data: bytes) -> ArchiveContents:
    """Unpack a tar or zip, up to the first damaged entry. Raise `UnreadableSourceError` if unsafe or too large."""
    contents = ArchiveContents()
    members = _iter_tar_members(data) if detect_file_type(data) == "tar" else _iter_zip_members(data)
    total_size = 0
    duplicates: list[tuple[str, bytes]] = []
    try:
        for count, member in enumerate(members, 1):
            name = unicodedata.normalize("NFC", member.name.replace("\\", "/"))
            total_size += member.size
            if _PATH_TRAVERSAL.search(name):
                raise UnreadableSourceError(
                    "bad_archive", f"the archive's entry {name!r} has a path outside the archive"
                )
            if count > MAX_FILES:
                raise create_file_limit_error("the archive")
            if total_size > MAX_UNPACKED_BYTES:
                raise create_size_limit_error("the unpacked archive", MAX_UNPACKED_BYTES)
            if name.lower().endswith(TEX_SUFFIXES) and member.size > MAX_TEX_BYTES:
                raise create_size_limit_error(f"the archive's entry {name!r}", MAX_TEX_BYTES)
            if _IGNORED_PATH.search(name):
                continue
            path = "/".join(part for part in name.split("/") if part not in ("", "."))
            if member.is_link:
                contents.links.append(path)
            elif member.read:
                content = member.read()
                if contents.files.get(path, content) != content:
                    duplicates.append((path, contents.files[path]))
                contents.files[path] = content
    except ARCHIVE_ERRORS as error:
        contents.error = str(error) or type(error).__name__
    _add_duplicates(contents, duplicates)
    return contents


def _add_duplicates(contents: ArchiveContents, duplicates: list[tuple[str, bytes]]) -> None:
    """Add each entry whose name a later entry has, under a numbered name.

    A TeX file is only recorded as superseded, since its includes would resolve to the later entries.
    """
    for number, (path, content) in enumerate(duplicates, 1):
        numbered_path = _SUFFIX.sub(rf"-duplicate{number}\g<0>", path, count=1)
        if _is_tex_file(path, content) or numbered_path in contents.files:
            contents.superseded.append(path)
        else:
            contents.files[numbered_path] = content


def iter_tar_entries(stream: io.BufferedIOBase) -> Iterator[tarfile.TarInfo]:
    """Yield the headers of the tar in `stream`.

    Raises one of `ARCHIVE_ERRORS` on reaching a truncated or corrupt header.
    """
    with tarfile.open(
        fileobj=cast(IO[bytes], _HeaderLimitedStream(stream)), mode="r:", encoding="utf-8", errors="replace"
    ) as archive:
        end = 0
        for entry in archive:
            if entry.size < 0:
                raise tarfile.ReadError("an entry has a negative size")
            end = archive.offset
            yield entry
        # A complete tar ends in zero blocks. tarfile also stops silently at a truncated or corrupt header.
        stream.seek(end)
        if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("unexpected end of data")


def _iter_tar_members(data: bytes) -> Iterator[_Member]:
    stream = open_decompressed(io.BytesIO(data))
    for entry in iter_tar_entries(stream):
        read = partial(_read_tar_entry, stream, entry) if entry.isfile() and not entry.issparse() else None
        yield _Member(entry.name, entry.size, entry.issym() or entry.islnk(), read)


def _read_tar_entry(stream: io.BufferedIOBase, entry: tarfile.TarInfo) -> bytes:
    """Return the content of `entry`, accepting truncated content only for a TeX file.

    Part of a TeX file is useful, unlike part of an image, but `tarfile` would discard it.
    """
    stream.seek(entry.offset_data)
    content, _ = read_bounded(stream, entry.size)
    if len(content) < entry.size and not entry.name.lower().endswith(TEX_SUFFIXES):
        raise tarfile.ReadError("unexpected end of data")
    return content


def _iter_zip_members(data: bytes) -> Iterator[_Member]:
    data, _ = decompress_data(data)
    if data.count(_ZIP_ENTRY_SIGNATURE) > MAX_FILES:  # zipfile would parse every entry before returning the first
        raise create_file_limit_error("the archive")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for entry in archive.infolist():
            if entry.flag_bits & _ZIP_ENCRYPTED:
                raise UnreadableSourceError("encrypted", "the zip archive needs a password")
            if entry.compress_type not in _ZIP_METHODS:
                message = f"the zip archive uses compression method {entry.compress_type}, which is not supported"
                raise UnreadableSourceError("bad_archive", message)
            name = entry.filename
            if not entry.flag_bits & _ZIP_UTF8:
                with suppress(UnicodeError):  # macOS writes UTF-8 names without setting the flag
                    name = name.encode("cp437").decode()
            read = None if name.endswith(("/", "\\")) else partial(_read_zip_entry, archive, entry)
            yield _Member(name, entry.file_size, stat.S_ISLNK(entry.external_attr >> 16), read)


def _read_zip_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return _decompress_zip_entry(archive, entry)
    with archive.open(entry) as stream:
        return stream.read(entry.file_size)  # otherwise an understated size would not limit the output


def _decompress_zip_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """Decompress a bzip2, LZMA or Zstandard entry to at most its declared size.

    For these methods `zipfile` does not limit the output, so a few kilobytes could expand to gigabytes.
    """
    raw_entry = copy.copy(entry)
    raw_entry.compress_type, raw_entry.file_size = zipfile.ZIP_STORED, entry.compress_size
    del raw_entry.CRC  # it is the checksum of the decompressed content
    compressed = archive.read(raw_entry)
    if entry.compress_type == zipfile.ZIP_LZMA:
        # Replace zip's header (version, length, 5 bytes of properties) by that of a .lzma file of unknown size.
        compressed = compressed[4:9] + b"\xff" * 8 + compressed[9:]
        content = lzma.LZMADecompressor(lzma.FORMAT_ALONE).decompress(compressed, entry.file_size)
    else:
        opener = bz2.BZ2File if entry.compress_type == zipfile.ZIP_BZIP2 else zstd.ZstdFile
        content, _ = read_bounded(opener(io.BytesIO(compressed)), entry.file_size)
    if zlib.crc32(content) != entry.CRC:
        raise zipfile.BadZipFile(f"bad CRC-32 for {entry.filename!r}")
    return content


def _is_tex_file(name: str, content: bytes) -> bool:
    """Return whether a file is TeX by its suffix or its content.

    Old submissions may have any suffix, or none.
    """
    return name.lower().endswith(TEX_SUFFIXES) or detect_file_type(content) == "tex"


def _strip_root_directory(files: dict[str, bytes]) -> dict[str, bytes]:
    """Remove a top-level directory that contains all `files`, unless paths in the TeX include it."""
    root_prefix = next(iter(files)).partition("/")[0] + "/"
    if not all(name.startswith(root_prefix) for name in files):
        return files
    argument_prefix = b"{" + root_prefix.encode()
    has_nested_root = any(name.startswith(root_prefix * 2) for name in files)
    if not has_nested_root and any(
        argument_prefix in to_ascii_compatible(data) for name, data in files.items() if name.endswith(TEX_SUFFIXES)
    ):
        return files
    return {name.removeprefix(root_prefix): content for name, content in files.items()}
