"""Locations of a local paper's sources, and loading from them."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from mmap import ACCESS_READ, mmap
from pathlib import Path
from urllib.parse import unquote

from udom.errors import UnreadableSourceError
from udom.model import Diagnostic, Metadata, Source
from udom.sources.bundle import (
    MAX_SOURCE_BYTES,
    SOURCE_LABELS,
    RawSource,
    SourceBundle,
    create_size_limit_error,
    replace_surrogates,
)
from udom.sources.file_types import (
    FILE_TYPE_DESCRIPTIONS,
    SOURCE_BY_FILE_TYPE,
    FileType,
    detect_file_type,
    is_compressed,
)
from udom.sources.local.filesystems import ArchiveMember, DiskFileSystem, FileSystem, open_location, read_file
from udom.sources.local.packages import read_package
from udom.sources.local.tree import IMAGE_SUFFIXES, collect_tree, read_tree, read_tree_of_main_file

_FILE_SUFFIX = re.compile(r"(?<=.)(\.[a-z][a-z0-9]{0,4})?(\.(gz|bz2|xz|zst))?$", re.I)
_ARTICLE_TAG = re.compile(rb"<(/?)(?:article|book-part-wrapper)[\s>]")
_IMAGE_URL_ATTRIBUTE = re.compile(rb'\b(?:src|data)="(?!data:)([^"<>\0]{1,500})"')


@dataclass(frozen=True)
class TreeLocation:
    root: Path
    mains: tuple[Path, ...]  # relative to `root`
    file_system: FileSystem = field(default_factory=DiskFileSystem, compare=False, repr=False)


Location = Path | TreeLocation | ArchiveMember


@dataclass
class LocalPaper:
    name: str
    locations: dict[Source, Location]
    diagnostics: list[Diagnostic] = field(default_factory=list)
    extent: tuple[int, int] | None = None  # the offset and size of its XML, in a file of several articles

    def load_sources(self, requested_sources: Collection[Source]) -> SourceBundle:
        """Read `requested_sources`, recording a diagnostic for each that is missing or unreadable."""
        bundle = SourceBundle(Metadata(id=replace_surrogates(self.name)), failures=list(self.diagnostics))
        # Missing XML is not reported for a preprint, nor missing LaTeX or HTML for a journal article.
        unexpected = {"html", "latex"} if "jats" in self.locations else {"jats"}
        expected_sources = [
            source for source in requested_sources if source in self.locations or source not in unexpected
        ]
        for source in expected_sources or requested_sources:
            location = self.locations.get(source)
            try:
                if location is None:
                    bundle.drop_source(source, "source_missing", f"the input has no {SOURCE_LABELS[source]}", "info")
                elif isinstance(location, TreeLocation):
                    bundle.sources[source] = RawSource(*read_tree(location.file_system, location.root, location.mains))
                elif isinstance(location, ArchiveMember) and location.mains:
                    bundle.sources[source] = RawSource(*read_tree(*open_location(location), location.mains))
                elif self.extent:
                    bundle.sources[source] = RawSource(_read_extent(*open_location(location), *self.extent))
                else:
                    bundle.sources[source] = _read_source(*open_location(location), source)
            except UnreadableSourceError as error:
                bundle.drop_source(source, error.code, error.message)
            except OSError as error:
                bundle.drop_source(
                    source, "reader_failed", f"cannot read {Path(error.filename or '').name}: {error.strerror}"
                )
        return bundle


def get_disk_path(location: Location) -> Path:
    """Return the file, or the root directory of the tree, that stores `location` on disk."""
    if isinstance(location, ArchiveMember):
        return get_disk_path(location.archive)
    return location.root if isinstance(location, TreeLocation) else location


def list_disk_files(location: Location) -> list[Path]:
    """Return the files on disk that loading `location` reads, apart from a page's or an article's images."""
    if not isinstance(location, TreeLocation):
        return [get_disk_path(location)]
    collector = collect_tree(location.file_system, location.root, location.mains)
    return [location.root / path for path in dict.fromkeys([*location.mains, *collector.paths])]


def get_display_path(location: Location) -> Path:
    """Return the path of the file or main file. An archive appears in it as a directory."""
    if isinstance(location, ArchiveMember):
        return get_display_path(location.archive).joinpath(location.path, *location.mains[:1])
    return location.root / location.mains[0] if isinstance(location, TreeLocation) else location


def strip_file_suffixes(name: str) -> str:
    """Return `name` without suffixes such as `.tar.gz`.

    The digits after the dot of an arXiv id are not a suffix.
    """
    return _FILE_SUFFIX.sub("", name, count=1)


def read_file_type(path: Path) -> FileType:
    with path.open("rb") as stream:
        return detect_file_type(stream)


def split_articles(paper: LocalPaper) -> list[LocalPaper]:
    """Split `paper` into one paper per article if its XML has several, as a search response does."""
    location = paper.locations.get("jats") if len(paper.locations) == 1 else None
    extents: list[tuple[int, int]] = []
    with suppress(OSError, ValueError, UnreadableSourceError):
        if isinstance(location, ArchiveMember):
            extents = _find_article_extents(read_file(*open_location(location)))
        elif isinstance(location, Path):
            with location.open("rb") as stream, mmap(stream.fileno(), 0, access=ACCESS_READ) as data:
                extents = _find_article_extents(data)
    if len(extents) < 2:
        return [paper]
    return [replace(paper, name=f"{paper.name}-{number}", extent=extent) for number, extent in enumerate(extents, 1)]


def _find_article_extents(data: bytes | mmap) -> list[tuple[int, int]]:
    extents: list[tuple[int, int]] = []
    start = None
    for tag in _ARTICLE_TAG.finditer(data):
        if tag[1]:
            extents += [] if start is None else [(start, tag.end() - start)]
        elif start is not None:  # the previous article is truncated, which is reported when it is read
            extents.append((start, tag.start() - start))
        start = None if tag[1] else tag.start()
    return extents if start is None else [*extents, (start, len(data) - start)]


def _read_extent(file_system: FileSystem, path: Path, offset: int, size: int) -> bytes:
    if size > MAX_SOURCE_BYTES:
        raise create_size_limit_error(f"an article in {path.name}", MAX_SOURCE_BYTES)
    with file_system.open_file(path) as stream:
        stream.seek(offset)
        return stream.read(size)


def _read_source(file_system: FileSystem, path: Path, source: Source) -> RawSource:
    data = read_file(file_system, path, MAX_SOURCE_BYTES)
    kind = detect_file_type(data)
    is_tex = kind == "tex" or (kind == "unknown" and path.suffix.lower() == ".tex")
    if source == "latex" and is_tex:
        return (
            RawSource(data)
            if is_compressed(data) or not isinstance(file_system, DiskFileSystem)
            else RawSource(*read_tree_of_main_file(path))
        )
    if kind in ("tar", "zip") and source != "latex" and source in (package := read_package(data)):
        return package[source]
    if SOURCE_BY_FILE_TYPE.get(kind) != source:
        raise UnreadableSourceError("wrong_kind", f"{path.name} is {FILE_TYPE_DESCRIPTIONS[kind]}")
    if source == "jats":
        from udom.text.fulltext import match_image_files  # lxml is slow to load

        image_files = match_image_files(data, file_system.list_directory(file_system.resolve_links(path).parent))
    else:
        matches = _IMAGE_URL_ATTRIBUTE.findall(data) if source == "html" else ()
        image_files = {url: unquote(url) for url in sorted({match.decode(errors="replace") for match in matches})}
    return RawSource(data, assets=_read_images(file_system, file_system.resolve_links(path).parent, image_files))


def _read_images(file_system: FileSystem, directory: Path, files_by_url: dict[str, str]) -> dict[str, bytes]:
    """Read the images that were saved with a page, in `directory` or below it."""
    images: dict[str, bytes] = {}
    remaining_bytes = MAX_SOURCE_BYTES
    for url, file in files_by_url.items():
        with suppress(OSError, ValueError, UnreadableSourceError):
            path = Path(os.path.normpath(directory / file))
            if path.suffix.lower() not in IMAGE_SUFFIXES or not path.is_relative_to(directory):
                continue
            if file_system.is_file(path) and file_system.resolve_links(path).is_relative_to(directory):
                images[url] = read_file(file_system, path, remaining_bytes)
                remaining_bytes -= len(images[url])
    return images
