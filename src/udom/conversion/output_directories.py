"""Chooses each paper's directory under `-o DIR`: the one with its earlier output, or else one that does not exist."""

import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from udom.conversion.job import ConversionOutput
from udom.conversion.output import (
    DOCUMENT_FILE,
    ORIGIN_FILE,
    DirectoryNameAllocator,
    fold_name,
    sanitize_name,
    write_output,
)
from udom.conversion.similarity import get_used_digests, is_equivalent, is_revision
from udom.model import Document, Source
from udom.sources.bundle import BadInput
from udom.sources.inputs import Origin
from udom.sources.local.locations import LocalPaper, TreeLocation, get_display_path
from udom.sources.origin import format_origin, serialize_origin

_NUMBER_SUFFIX = re.compile(r"-\d+$")


@dataclass(frozen=True)
class _EarlierOutput:
    name: str
    paper_id: str
    origin_keys: frozenset[str]  # empty if the release that wrote it recorded none
    digests: frozenset[tuple[Source, str]]


class OutputDirectories:
    """Writes the papers of one run. Papers with one name are numbered in the order of `origins`."""

    def __init__(self, root: Path, origins: Sequence[Origin], reserved_names: Iterable[str] = ()) -> None:
        self._root, self._origins = root, origins
        self._names = DirectoryNameAllocator()
        self._existing_names: dict[str, list[str]] = defaultdict(list)
        self._outputs: dict[str, list[_EarlierOutput]] = {}
        self._written_names: set[str] = set()
        for name in reserved_names:
            self._names.reserve_name(name)
        with suppress(OSError):  # it does not exist yet, or writing to it reports the cause
            for name in sorted(path.name for path in root.iterdir()):
                self._names.reserve_name(name)
                for base in {name, _NUMBER_SUFFIX.sub("", name)}:
                    self._existing_names[fold_name(base)].append(name)
        self._new_names = {
            index: self._names.allocate_name(origin.name)
            for index, origin in enumerate(origins)
            if not isinstance(origin, BadInput) and not self._existing_names.get(fold_name(sanitize_name(origin.name)))
        }

    def write_paper(self, index: int, conversion_output: ConversionOutput) -> str:
        """Write the output of the origin at `index`, and return the name of its directory."""
        origin = self._origins[index]
        origin_keys = _get_origin_keys(origin)
        name = self._find_earlier_output(origin, origin_keys, conversion_output) or self._find_reusable_directory(
            origin
        )
        if name is None:
            name = self._new_names.pop(index, None) or self._names.allocate_name(origin.name)
            while os.path.lexists(self._root / name):  # another process has made it since
                name = self._names.allocate_name(origin.name)
        write_output(conversion_output, self._root / name, "".join(f"{key}\n" for key in sorted(origin_keys)).encode())
        self._written_names.add(name)
        return name

    def _find_earlier_output(
        self, origin: Origin, origin_keys: frozenset[str], conversion_output: ConversionOutput
    ) -> str | None:
        """Return the directory with the output of the same bytes, or of an earlier form of the same input."""
        outputs = [output for output in self._load_outputs(origin) if output.name not in self._written_names]
        if not outputs:
            return None
        document = conversion_output.parse_document()
        digests = frozenset(get_used_digests(document).items())
        # An output from the same path comes first, so that copies of one file each keep their own.
        outputs.sort(key=lambda output: not output.origin_keys & origin_keys)
        for output in outputs:
            if (output.paper_id, output.digests) == (document.id, digests):
                return output.name
        is_fetched = serialize_origin(origin)["kind"] not in ("local", "link")
        for output in outputs:
            has_same_origin = bool(output.origin_keys & origin_keys)
            if has_same_origin and (is_fetched or output.digests & digests):
                return output.name
            may_be_same = has_same_origin or (not output.origin_keys and output.paper_id == document.id)
            if may_be_same and (old := _read_document(self._root / output.name)):
                if has_same_origin:
                    is_same_paper = is_revision(document, old)
                elif is_fetched:
                    is_same_paper = bool(old.links)
                else:
                    is_same_paper = old.title == document.title and is_equivalent(document, old)
                if is_same_paper:
                    return output.name
        return None

    def _find_reusable_directory(self, origin: Origin) -> str | None:
        """Return the directory of the paper's name if it has no output, and is empty or has the paper's sources."""
        name = sanitize_name(origin.name)
        directory = self._root / name
        has_output = any(fold_name(output.name) == fold_name(name) for output in self._load_outputs(origin))
        if has_output or name in self._written_names or name not in self._existing_names.get(fold_name(name), []):
            return None
        with suppress(OSError):
            has_sources = any(path.is_relative_to(directory.resolve()) for path in _get_source_paths(origin))
            if directory.is_dir() and (has_sources or not any(directory.iterdir())):
                return name
        return None

    def _load_outputs(self, origin: Origin) -> list[_EarlierOutput]:
        """Return the outputs in the directories that `origin` may have been given: `name`, `name-2` and so on."""
        base = fold_name(sanitize_name(origin.name))
        if base not in self._outputs:
            self._outputs[base] = []
            for name in self._existing_names.get(base, []):
                if document := _read_document(self._root / name):
                    digests = frozenset(get_used_digests(document).items())
                    origin_keys = _read_origin_keys(self._root / name)
                    self._outputs[base].append(_EarlierOutput(name, document.id, origin_keys, digests))
        return self._outputs[base]


def _get_source_paths(origin: Origin) -> list[Path]:
    sources = origin.locations.values() if isinstance(origin, LocalPaper) else ()
    paths = (
        [location.root / main for main in location.mains] or [location.root]
        if isinstance(location, TreeLocation)
        else [get_display_path(location)]
        for location in sources
    )
    return [path.resolve() for source_paths in paths for path in source_paths]


def _get_origin_keys(origin: Origin) -> frozenset[str]:
    """Return a hash of each path, URL or id of `origin`. Output is shared, so it must not show the paths."""
    locations = [*map(str, _get_source_paths(origin))] or [format_origin(origin)]
    return frozenset(hashlib.sha256(json.dumps(location).encode()).hexdigest() for location in locations)


def _read_origin_keys(directory: Path) -> frozenset[str]:
    with suppress(OSError):
        return frozenset((directory / ORIGIN_FILE).read_text(errors="replace").split())
    return frozenset()


def _read_document(directory: Path) -> Document | None:
    with suppress(OSError, ValidationError):
        return Document.model_validate_json((directory / DOCUMENT_FILE).read_bytes())
    return None
