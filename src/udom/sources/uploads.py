"""Storage of uploaded files, which are retained so that their papers can be converted again."""

import hashlib
import io
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import BinaryIO

from udom.errors import UdomError
from udom.sources.arxiv.bulk import BulkPaper
from udom.sources.bundle import MEGABYTE, BadInput, SkippedInput, replace_surrogates
from udom.sources.local.inventory import MAX_DEPTH
from udom.sources.local.locations import LocalPaper, TreeLocation, get_disk_path, get_display_path, strip_file_suffixes

# Characters and names that some operating system forbids, or treats as a drive or a device.
_UNSAFE_NAME_PATTERN = re.compile(r'[<>:"|?*\x00-\x1f\x7f]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.I)
_MAX_NAME_BYTES = 200


@dataclass(frozen=True)
class Upload:
    name: str  # may include directories, as in "paper/source/main.tex"
    content: bytes | BinaryIO


class UploadedPaper(LocalPaper):
    """A paper from an upload, which is shown to its owner by name and never by its storage path."""


def store_uploads(uploads: Sequence[Upload], upload_directory: Path) -> list[Path]:
    """Write `uploads` to a directory named by their content hash, and return the directories used.

    A file with a duplicate name goes to an additional directory.
    """
    try:
        upload_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=upload_directory) as staging:
            listings: dict[Path, list[tuple[str, str]]] = {}
            for upload in uploads:
                name = _sanitize_upload_path(upload.name)
                directory = next(
                    candidate for candidate in _iter_numbered_paths(Path(staging)) if not (candidate / name).exists()
                )
                listings.setdefault(directory, []).append(
                    (name.as_posix(), _write_and_hash(upload.content, directory / name))
                )
            return [
                _commit_upload_directory(directory, upload_directory, listing)
                for directory, listing in listings.items()
            ]
    except OSError as error:
        raise UdomError(f"cannot store the uploaded files: {error.strerror}") from None


def iter_uploaded_papers(
    directory: Path, find_origins: Callable[[list[Path]], Iterable[object]]
) -> Iterator[UploadedPaper | BadInput]:
    """Yield the papers in a `directory` from `store_uploads`, then its other documents.

    Names omit the server's path. An unusable top-level file is a failure, as on the command line, unless it accompanies
    a LaTeX tree.
    """
    origins = list(find_origins([directory]))
    papers = [origin for origin in origins if isinstance(origin, LocalPaper)]
    yield from (_create_uploaded_paper(paper, directory) for paper in papers)
    locations = [location for paper in papers for location in paper.locations.values()]
    has_root_tree = any(isinstance(location, TreeLocation) and location.root == directory for location in locations)
    reported = {get_disk_path(location).relative_to(directory).parts[:1] for location in locations}
    for origin in origins:
        if isinstance(origin, BadInput) and (path := Path(origin.name)) != Path(replace_surrogates(str(directory))):
            relative = Path(*path.parts[len(directory.parts) :])
            reported.add(relative.parts[:1])
            is_unsupported = isinstance(origin, SkippedInput) and origin.cause == "unsupported_format"
            is_failure = not papers or (is_unsupported and len(relative.parts) == 1 and not has_root_tree)
            name = relative.as_posix()
            yield BadInput(name, origin.reason) if is_failure else replace(origin, name=name)
    bulk_origins = (origin for origin in origins if isinstance(origin, BulkPaper))
    for path in sorted({tar for paper in bulk_origins for tar, _, _ in paper.members.values()}):
        reported.add(path.relative_to(directory).parts[:1])
        yield BadInput(path.relative_to(directory).as_posix(), "a bulk tar cannot be uploaded")
    for entry in [] if has_root_tree else sorted(directory.iterdir()):
        if (entry.name,) in reported or (entry.is_dir() and papers):  # a saved page's images, for example
            continue
        for origin in find_origins([entry]):  # a named file is opened whatever its suffix
            if isinstance(origin, LocalPaper):
                yield _create_uploaded_paper(origin, directory)
            elif isinstance(origin, BadInput):
                yield BadInput(entry.name, origin.reason)
                break


def _create_uploaded_paper(paper: LocalPaper, directory: Path) -> UploadedPaper:
    name = paper.name
    if name.startswith(directory.name):  # the directory's name is a hash
        location = paper.locations.get("pdf") or next(iter(paper.locations.values()))
        top_level = get_display_path(location).relative_to(directory).parts[0]
        name = (top_level if (directory / top_level).is_dir() else strip_file_suffixes(top_level)) + name[
            len(directory.name) :
        ]
    return UploadedPaper(name, paper.locations, paper.diagnostics, paper.extent)


def _sanitize_upload_path(name: str) -> Path:
    """Convert an upload's `name` to a safe relative path."""
    parts = [part for part in re.split(r"[/\\]", replace_surrogates(name)) if part.strip(". ")][-MAX_DEPTH:]
    if re.match(r"[/\\]|[a-zA-Z]:", name):  # some clients send the whole path
        parts = parts[-1:]
    truncated_parts = (part.encode()[-_MAX_NAME_BYTES:].decode(errors="ignore") for part in parts or ["paper"])
    return Path(*(_UNSAFE_NAME_PATTERN.sub("_", part) for part in truncated_parts))


def _iter_numbered_paths(parent: Path) -> Iterator[Path]:
    return (parent / str(number) for number in count())


def _write_and_hash(content: bytes | BinaryIO, path: Path) -> str:
    """Write `content` to `path`, and return its SHA-256 hex digest."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w+b") as stream:
        shutil.copyfileobj(io.BytesIO(content) if isinstance(content, bytes) else content, stream, MEGABYTE)
        stream.seek(0)
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _commit_upload_directory(staging_directory: Path, upload_directory: Path, listing: list[tuple[str, str]]) -> Path:
    """Move `staging_directory` into `upload_directory` under the hash of `listing`, and return its path."""
    target = upload_directory / hashlib.sha256(repr(sorted(listing)).encode()).hexdigest()[:32]
    try:
        staging_directory.rename(target)
    except OSError:
        # The same files are already stored. Restore any that were deleted with a paper, and reset their age.
        for name in (name for name, _ in listing if not (target / name).exists()):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (staging_directory / name).replace(target / name)
        os.utime(target)
    return target
