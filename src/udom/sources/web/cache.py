"""The on-disk response cache, with one file per response: a JSON header line, then the body.

File names are hashes, because keys contain credentials.
"""

import hashlib
import json
import time
import uuid
import zlib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from udom.home import restrict_home, write_private_file

_MAX_HEADER_BYTES = 1 << 17


@dataclass(frozen=True)
class CacheEntry:
    body: bytes = b""
    filename: str = ""  # from the Content-Disposition header
    absence_reason: str = ""  # the error message, if the resource does not exist


@dataclass(frozen=True)
class CacheKey:
    """The identity of a cached response."""

    name: str  # a SHA-256 hex digest
    is_private: bool = False
    article_id: str = ""

    def get_tags(self, entry: CacheEntry) -> list[str]:
        """Return the tags by which `erase_tagged` finds `entry`: the hashes of its body and of `article_id`."""
        if not self.is_private:
            return []
        return [hashlib.sha256(entry.body).hexdigest(), *([hash_key(self.article_id)] if self.article_id else [])]


def serialize_entry(entry: CacheEntry, ttl: float | None, tags: Collection[str] = ()) -> bytes:
    """Serialize `entry` with an expiry in `ttl` seconds, or with none if `ttl` is None."""
    header = {
        "expires": None if ttl is None else time.time() + ttl,
        "checksum": zlib.crc32(entry.body),
        "filename": entry.filename,
        "absent": entry.absence_reason,
        "tags": list(tags),
    }
    return json.dumps(header).encode() + b"\n" + entry.body


def deserialize_entry(data: bytes) -> CacheEntry | None:
    """Deserialize a cache entry, or return None if it is corrupt or expired."""
    line, _, body = data.partition(b"\n")
    try:
        header = json.loads(line)
        if header["checksum"] != zlib.crc32(body) or _is_expired(header):
            return None
        return CacheEntry(body, header["filename"], header["absent"])
    except ValueError, LookupError, TypeError:
        return None


def hash_key(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


class FileResponseCache:
    def __init__(self, home: Path) -> None:
        restrict_home(home)
        self._public_directory = home / "cache"
        self._private_directory = self._public_directory / "private"

    def get(self, key: CacheKey) -> CacheEntry | None:
        try:
            return deserialize_entry(self._get_path(key).read_bytes())
        except FileNotFoundError:
            return None

    def put(self, key: CacheKey, entry: CacheEntry, ttl: float | None) -> None:
        path = self._get_path(key)
        staging = path.with_name(f".{uuid.uuid4().hex}")
        try:
            write_private_file(staging, serialize_entry(entry, ttl, key.get_tags(entry)))
            staging.replace(path)
        finally:
            staging.unlink(missing_ok=True)

    def erase_tagged(self, tags: Collection[str]) -> None:
        """Delete the private entries that have one of `tags`, and those that are expired or unreadable."""
        for path in self._private_directory.glob("??/[!.]*"):
            header = _read_header(path)
            if not header or _is_expired(header) or any(tag in tags for tag in header.get("tags", ())):
                path.unlink(missing_ok=True)
        self._delete_untagged_entries()

    def prune_entries(self, cutoff_time: float) -> int:
        """Delete the entries written before the Unix time `cutoff_time`, and return the bytes freed."""
        freed_bytes = 0
        for path in [*self._public_directory.glob("??/*"), *self._private_directory.glob("??/*")]:
            with suppress(FileNotFoundError):  # another process may be deleting or renaming it
                if (status := path.stat()).st_mtime < cutoff_time:
                    path.unlink()
                    freed_bytes += status.st_size
        return freed_bytes

    def _delete_untagged_entries(self) -> None:
        """Delete the entries from 0.1.0 that may be private, which are those with an expiry.

        They do not record their paper. The scan opens every public entry, so a marker file limits it to one run.
        """
        marker = self._public_directory / ".tagged"
        if marker.exists() or not self._public_directory.is_dir():
            return
        for path in self._public_directory.glob("??/[!.]*"):
            header = _read_header(path)
            if "tags" not in header and header.get("expires"):
                path.unlink(missing_ok=True)
        with suppress(OSError):  # a full disk
            write_private_file(marker, b"")

    def _get_path(self, key: CacheKey) -> Path:
        return (self._private_directory if key.is_private else self._public_directory) / key.name[:2] / key.name[2:]


def _is_expired(header: dict[str, Any]) -> bool:
    return (header.get("expires") or float("inf")) <= time.time()


def _read_header(path: Path) -> dict[str, Any]:
    """Return the header of the entry at `path`, or an empty one if the file is missing or damaged."""
    try:
        with path.open("rb") as stream:
            return dict(json.loads(stream.readline(_MAX_HEADER_BYTES)))
    except FileNotFoundError, ValueError, TypeError:
        return {}
