"""Serializes a paper's origin as JSON, for the audit trail and for reloading. Secrets in URLs are removed."""

import os
from pathlib import Path
from typing import Literal, TypedDict
from urllib.parse import quote, unquote_to_bytes

from udom.model import Source
from udom.sources.arxiv.bulk import BulkPaper, TarMember
from udom.sources.bundle import BadInput, replace_surrogates
from udom.sources.inputs import Origin
from udom.sources.links import PdfLink, redact_url
from udom.sources.local.filesystems import ArchiveMember
from udom.sources.local.locations import LocalPaper, Location, TreeLocation, get_display_path
from udom.sources.uploads import UploadedPaper
from udom.text.identifiers.articles import ArticleId, parse_article_id
from udom.text.identifiers.arxiv import ArxivId

type SerializedFile = str | SerializedMember
type SerializedLocation = SerializedFile | list[str]  # A list is a directory, followed by its main files.


class SerializedMember(TypedDict):
    """A member of an archive: its path, followed by its main files."""

    archive: SerializedFile
    member: list[str]


class OriginRecord(TypedDict, total=False):
    """The stored JSON form of an `Origin`. `kind` decides which keys it has; an imported paper's record is empty."""

    kind: Literal["arxiv", "article", "bulk", "local", "link"]
    id: str  # article, bulk
    version: int | None  # bulk
    members: dict[Source, tuple[str, int, int]]  # bulk: the tar's path, offset and size
    name: str  # local, link
    places: dict[Source, SerializedLocation]  # local
    extent: tuple[int, int] | None  # local: the paper's range in a file that has several
    url: str  # link, or an upload, which is local
    whole: bool  # link: no secret was removed from `url`, so it can be fetched again
    digests: dict[Source, str]  # the SHA-256 of each source, added when the paper is stored


def format_origin(origin: Origin) -> str:
    """Return the path, URL or id that identifies `origin` in reports and messages."""
    if isinstance(origin, PdfLink):
        return origin.public_url or redact_url(origin.url)
    if isinstance(origin, LocalPaper) and origin.locations and not isinstance(origin, UploadedPaper):
        paths = [get_display_path(location) for location in origin.locations.values()]
        roots = [location.root for location in origin.locations.values() if isinstance(location, TreeLocation)]
        common_path = Path(os.path.commonpath(paths + roots))
        path = str(common_path if common_path.name == origin.name else paths[0])
        return replace_surrogates(f"{path} ({origin.name})" if origin.extent else path)
    if isinstance(origin, ArxivId | BulkPaper):
        return str(origin if isinstance(origin, ArxivId) else origin.arxiv_id)
    return replace_surrogates(origin.name)


def serialize_origin(origin: Origin) -> OriginRecord:
    """Return the JSON record of `origin`, which `deserialize_origin` reads."""
    if isinstance(origin, ArxivId):
        return {"kind": "arxiv"}
    if isinstance(origin, ArticleId):
        return {"kind": "article", "id": origin.name}
    if isinstance(origin, BulkPaper):
        members = {source: (_encode_path(tar), offset, size) for source, (tar, offset, size) in origin.members.items()}
        return {"kind": "bulk", "id": origin.arxiv_id.id, "version": origin.arxiv_id.version, "members": members}
    if isinstance(origin, LocalPaper):
        locations = {source: _serialize_location(location) for source, location in origin.locations.items()}
        record = OriginRecord(
            kind="local", name=replace_surrogates(origin.name), places=locations, extent=origin.extent
        )
        if isinstance(origin, UploadedPaper):
            # Uploads with one name have one URL, so that a revision replaces its paper.
            record["url"] = f"upload:{replace_surrogates(origin.name)}"
        return record
    is_complete_url = isinstance(origin, PdfLink) and origin.public_url is not None
    return {
        "kind": "link",
        "name": replace_surrogates(origin.name),
        "url": format_origin(origin),
        "whole": is_complete_url,
    }


def deserialize_origin(record: OriginRecord, paper_id: str, version: int | None) -> Origin:
    """Rebuild the origin of the paper `paper_id` from `record`. Return a `BadInput` if it cannot be reloaded."""
    match record.get("kind"):
        case "arxiv":
            return ArxivId(paper_id, version)
        case "article" if article := parse_article_id(record["id"]):
            return article
        case "bulk":
            members = {
                source: TarMember(_decode_path(tar), offset, size)
                for source, (tar, offset, size) in record["members"].items()
            }
            return BulkPaper(ArxivId(record["id"], record["version"]), members)
        case "local":
            locations = {source: _parse_location(location) for source, location in record["places"].items()}
            extent = (bounds[0], bounds[1]) if (bounds := record.get("extent")) else None
            return (UploadedPaper if "url" in record else LocalPaper)(record["name"], locations, extent=extent)
        case "link" if record["whole"]:
            return PdfLink(record["url"], record["name"], record["url"])
    return BadInput(paper_id, "its origin was not recorded; ingest its file or link again, with --force")


def has_same_location(first: OriginRecord, second: OriginRecord) -> bool:
    """Return whether two origin records have the same URL, or have a file in common."""
    if "url" in first:
        return first["url"] == second.get("url")
    return any(location in second.get("places", {}).values() for location in first.get("places", {}).values())


def get_directory_names(record: OriginRecord) -> list[str]:
    """Return the names of the two innermost directories of each file on disk in `record`."""
    locations = [] if "url" in record else map(_parse_location, record.get("places", {}).values())
    directories = (each.root if isinstance(each, TreeLocation) else get_display_path(each).parent for each in locations)
    names = (name for directory in directories for name in (directory.name, directory.parent.name))
    return [replace_surrogates(name) for name in dict.fromkeys(names) if name]


def _serialize_location(location: Location) -> SerializedLocation:
    if isinstance(location, TreeLocation):
        return [_encode_path(path) for path in (location.root, *location.mains)]
    return _serialize_file(location)


def _serialize_file(file: Path | ArchiveMember) -> SerializedFile:
    if isinstance(file, ArchiveMember):
        paths = [_encode_path(path) for path in (file.path, *file.mains)]
        return {"archive": _serialize_file(file.archive), "member": paths}
    return _encode_path(file)


def _parse_location(record: SerializedLocation) -> Location:
    return (
        TreeLocation(_decode_path(record[0]), (*map(_decode_path, record[1:]),))
        if isinstance(record, list)
        else _parse_file(record)
    )


def _parse_file(record: SerializedFile) -> Path | ArchiveMember:
    if isinstance(record, str):
        return _decode_path(record)
    path, *main_files = map(_decode_path, record["member"])
    return ArchiveMember(_parse_file(record["archive"]), path, tuple(main_files))


def _encode_path(path: Path) -> str:
    """Percent-encode `path`, since a file name may contain any bytes."""
    return quote(os.fsencode(path), safe="/\\: ")


def _decode_path(encoded: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(encoded)))
