"""One read-only interface for files on disk and files in an archive."""

import io
import os
import threading
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from udom.errors import UnreadableSourceError
from udom.sources.archives import ArchiveContents, unpack_archive
from udom.sources.bundle import MAX_SOURCE_BYTES, create_size_limit_error


@dataclass
class DirectoryIndex:
    """A directory's entries, by the names that TeX may use for them."""

    entries_by_mention: dict[str, list[str]]
    implicit_entries: list[str]  # part of every tree that enters the directory


class FileSystem(Protocol):
    indexes: dict[Path, DirectoryIndex]  # a cache, so that many trees in one directory list it only once

    def list_directory(self, path: Path) -> list[str]:
        """Return the sorted names in `path`, without hidden ones."""

    def is_directory(self, path: Path) -> bool: ...
    def is_file(self, path: Path) -> bool: ...
    def get_size(self, path: Path) -> int: ...
    def open_file(self, path: Path) -> io.BufferedIOBase: ...
    def resolve_links(self, path: Path) -> Path: ...
    def get_location(self, path: Path) -> Path | ArchiveMember: ...


class DiskFileSystem:
    def __init__(self) -> None:
        self.indexes: dict[Path, DirectoryIndex] = {}

    def list_directory(self, path: Path) -> list[str]:
        return sorted(name for name in os.listdir(path) if not name.startswith("."))  # noqa: PTH208 (much faster)

    def is_directory(self, path: Path) -> bool:
        return path.is_dir()

    def is_file(self, path: Path) -> bool:
        return path.is_file()

    def get_size(self, path: Path) -> int:
        return path.stat().st_size

    def open_file(self, path: Path) -> io.BufferedIOBase:
        return path.open("rb")

    def resolve_links(self, path: Path) -> Path:
        return Path(os.path.realpath(path))

    def get_location(self, path: Path) -> Path:
        return path


def read_file(file_system: FileSystem, path: Path, limit: int = MAX_SOURCE_BYTES) -> bytes:
    """Return the content of `path`. Raise `UnreadableSourceError` if it has more than `limit` bytes."""
    if file_system.get_size(path) > limit:
        raise create_size_limit_error(path.name, limit)
    with file_system.open_file(path) as stream:
        return stream.read()


class ArchiveFileSystem:
    """An archive, unpacked in memory. Paths are relative to its root."""

    def __init__(self, location: Path | ArchiveMember, contents: ArchiveContents, cache: ArchiveCache) -> None:
        self.location, self.contents, self._cache = location, contents, cache
        self.indexes: dict[Path, DirectoryIndex] = {}
        self._directories: dict[Path, set[str]] = defaultdict(set, {Path(): set()})
        for name in contents.files:
            path = Path(name)
            while path.name and path.name not in self._directories[path.parent]:
                self._directories[path.parent].add(path.name)
                path = path.parent

    def list_directory(self, path: Path) -> list[str]:
        return sorted(name for name in self._directories.get(path, ()) if not name.startswith("."))

    def is_directory(self, path: Path) -> bool:
        return path in self._directories

    def is_file(self, path: Path) -> bool:
        return path.as_posix() in self.contents.files

    def get_size(self, path: Path) -> int:
        return len(self._get_content(path))

    def open_file(self, path: Path) -> io.BufferedIOBase:
        return io.BytesIO(self._get_content(path))

    def resolve_links(self, path: Path) -> Path:
        return path

    def get_location(self, path: Path) -> ArchiveMember:
        return ArchiveMember(self.location, path, cache=self._cache)

    def _get_content(self, path: Path) -> bytes:
        if not self.is_file(path):
            raise UnreadableSourceError("bad_archive", f"the archive has no entry {path.as_posix()!r}")
        return self.contents.files[path.as_posix()]


class ArchiveCache:
    """Keeps the last archive of each nesting depth unpacked, since a batch loads an archive's papers in sequence."""

    def __init__(self) -> None:
        self._archives: dict[int, ArchiveFileSystem] = {}
        self._lock = threading.RLock()

    def open_archive(self, location: Path | ArchiveMember) -> ArchiveFileSystem:
        depth = get_nesting_depth(location)
        with self._lock:
            if depth not in self._archives or self._archives[depth].location != location:
                self._archives.pop(depth, None)
                contents = unpack_archive(read_file(*open_location(location)))
                self._archives[depth] = ArchiveFileSystem(location, contents, self)
            return self._archives[depth]


@dataclass(frozen=True)
class ArchiveMember:
    """A file in an archive or, with `mains`, the root directory of a LaTeX tree in it."""

    archive: Path | ArchiveMember
    path: Path
    mains: tuple[Path, ...] = ()  # relative to `path`
    cache: ArchiveCache = field(default_factory=ArchiveCache, compare=False, repr=False)


def open_location(location: Path | ArchiveMember) -> tuple[FileSystem, Path]:
    """Return the file system that contains `location`, and the path in it."""
    if isinstance(location, Path):
        return DiskFileSystem(), location
    return location.cache.open_archive(location.archive), location.path


def get_nesting_depth(location: Path | ArchiveMember) -> int:
    return 0 if isinstance(location, Path) else 1 + get_nesting_depth(location.archive)
