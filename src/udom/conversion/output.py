"""Writes a paper's output directory, completely or not at all, and never overwrites a file that UDOM did not write."""

import json
import os
import re
import shutil
import unicodedata
import uuid
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from udom.conversion.job import ConversionOutput
from udom.errors import UdomError
from udom.text.display import is_device_name

if TYPE_CHECKING:
    from udom.writers.inline import Flavor

DOCUMENT_FILE, MARKDOWN_FILE, FIGURES_DIRECTORY = "document.json", "document.md", "figures"
ORIGIN_FILE = ".udom-origin"  # identifies the input that the output came from

# What Windows forbids is replaced everywhere, so that a name does not depend on the system.
_FORBIDDEN_CHARACTERS = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f-\x9f\ud800-\udfff]|^\.|[. ]$')
_FIGURE_PATH = re.compile(rf"{FIGURES_DIRECTORY}/[^./\\:\0][^/\\:\0]*")
_MAX_NAME_BYTES = 200  # file systems allow 255


class DirectoryNameAllocator:
    """Allocates a distinct directory name for each paper, also on case-insensitive file systems."""

    def __init__(self) -> None:
        self._used_names: set[str] = set()
        self._counts: dict[str, int] = {}

    def reserve_name(self, name: str) -> None:
        """Prevent `allocate_name` from returning `name`."""
        self._used_names.add(fold_name(name))

    def allocate_name(self, name: str) -> str:
        """Return `name` sanitized, with a numeric suffix if it is already in use."""
        candidate = base = sanitize_name(name)
        while fold_name(candidate) in self._used_names:
            count = self._counts[base] = self._counts.get(base, 1) + 1
            candidate = f"{base}-{count}"
        self._used_names.add(fold_name(candidate))
        return candidate


def sanitize_name(name: str) -> str:
    """Return `name` in a form that every file system accepts."""
    truncated = name.encode(errors="replace")[:_MAX_NAME_BYTES].decode(errors="ignore")
    base = _FORBIDDEN_CHARACTERS.sub("_", truncated) or "paper"
    return f"_{base}" if is_device_name(base) else base


def apply_markdown_flavor(output: ConversionOutput, flavor: Flavor) -> ConversionOutput:
    """Return `output`, whose Markdown has the default flavor, with its Markdown in `flavor`."""
    if flavor == "default":
        return output
    from udom.writers import to_markdown

    return replace(output, markdown=to_markdown(output.parse_document(), flavor).encode())


def write_output(output: ConversionOutput, directory: Path, origin_record: bytes = b"") -> None:
    """Write the files of `output` to `directory`, replacing an earlier output there.

    The files are written to a staging directory first. The document is moved last, so it never refers to a missing
    file.
    """
    files = output.files | ({ORIGIN_FILE: origin_record} if origin_record else {})
    files |= {MARKDOWN_FILE: output.markdown, DOCUMENT_FILE: output.json}
    exists = directory.is_dir()
    staging = (directory if exists else directory.parent) / f".udom-{uuid.uuid4().hex}"
    try:
        previous_files = _list_previous_files(directory) | {ORIGIN_FILE}
        for path in [directory / name for name in files if name not in previous_files] if exists else [directory]:
            if os.path.lexists(path):
                raise UdomError(f"{path} already exists, and UDOM did not write it; choose another output directory")
        for name, data in files.items():
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).write_bytes(data)
        if not exists:
            staging.rename(directory)
            return
        for name in files:
            (directory / name).parent.mkdir(exist_ok=True)
            (staging / name).replace(directory / name)
        _remove_files(directory, previous_files - files.keys() - {ORIGIN_FILE})
    except OSError as error:
        raise UdomError(f"cannot write {directory}: {error.strerror}") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _list_previous_files(directory: Path) -> set[str]:
    """Return the files of the earlier output in `directory`, as listed by its document."""
    try:
        document = json.loads((directory / DOCUMENT_FILE).read_bytes())
        if not {"schema_version", "quality", "source_stats"} <= document.keys():
            return set()
        images = [image for component in document["components"] for image in component.get("images", [])]
        return {DOCUMENT_FILE, MARKDOWN_FILE, *filter(_FIGURE_PATH.fullmatch, images)}
    except OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError:
        return set()


def _remove_files(directory: Path, names: set[str]) -> None:
    for name in names:
        (directory / name).unlink(missing_ok=True)
    if names:
        with suppress(OSError):  # a non-empty directory is kept
            (directory / FIGURES_DIRECTORY).rmdir()


def fold_name(name: str) -> str:
    """Return the form in which a case-insensitive file system compares `name`."""
    return unicodedata.normalize("NFC", name).casefold()
