"""The files that a list's records refer to."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from udom.errors import UdomError
from udom.sources.file_types import SOURCE_BY_FILE_TYPE
from udom.sources.local.locations import read_file_type

_FILE_URL_PREFIX = re.compile(r"file:(//(localhost)?)?(/(?=[a-z]:))?", re.I)
# "description:path:type", as JabRef, Zotero and Mendeley write it. The path may start with a drive letter.
_DESCRIBED_PATH = re.compile(r"(?:\\.|[^:\\])*+:((?:[A-Za-z]:(?=[\\/]))?(?:\\.|[^:\\])++):.*")
_SUPPLEMENT_NAME = re.compile(r"suppl|supporting[ _-]info|(?<![a-z])(si|esm|mmc\d)(?![a-z])", re.I)


def parse_attachment_paths(value: str) -> list[str]:
    """Return the paths in an attachment field, whose entries are separated by semicolons."""
    paths = [value] if ";" in value else []  # a file name can contain one too
    for entry in map(str.strip, re.split(r"(?<!\\);", value)):
        if prefix := _FILE_URL_PREFIX.match(entry):
            paths.append(unquote(entry[prefix.end() :]))
        elif entry and "://" not in entry:
            entry = entry.replace("$\\backslash$", "\\")
            match = _DESCRIBED_PATH.fullmatch(entry)
            path = re.sub(r"\{\\([_&%#])\}|\\([\\:;_&%#])", r"\1\2", match[1] if match else entry)
            paths += [path] if match else dict.fromkeys([entry, path])
    return paths


def find_path(text: str, base_directory: Path | None) -> Path | None:
    """Return the existing path that `text` names, relative to `base_directory` or else to the working directory."""
    if base_directory is None or not text.strip("./\\ ") or "\0" in text:
        return None
    expanded = os.path.expanduser(text)  # noqa: PTH111 (pathlib's raises on an unknown user)
    candidates = (base_directory / expanded, base_directory / expanded.replace("\\", "/"), Path(expanded))
    return next(filter(os.path.lexists, candidates), None)


def find_attachments(attachments: Iterable[str], base_directory: Path | None) -> list[Path]:
    """Return the attachments that exist, with PDFs first and supplements last."""
    paths: Iterator[Path] = filter(None, (find_path(text, base_directory) for text in attachments))
    return sorted(paths, key=lambda path: (bool(_SUPPLEMENT_NAME.search(path.stem)), path.suffix.lower() != ".pdf"))


def is_convertible(path: Path) -> bool:
    """Return whether `path` can hold a paper, unlike a web page snapshot or an empty placeholder."""
    try:
        return path.is_dir() or (
            path.is_file() and (path.suffix.lower() == ".tex" or read_file_type(path) in SOURCE_BY_FILE_TYPE)
        )
    except OSError, UdomError:
        return False
