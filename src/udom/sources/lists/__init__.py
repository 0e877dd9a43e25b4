"""Lists of papers: plain text, tables, and the exports of reference managers.

Each format's parser returns `ListRecord`s, and `select_input` picks the one input that a record requests.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from udom.errors import UdomError
from udom.sources.bundle import MEGABYTE, replace_surrogates
from udom.sources.lists.bibtex import BIBTEX_ENTRY_LINE, parse_bibtex
from udom.sources.lists.csl import JSON_OBJECT_START, parse_json
from udom.sources.lists.delimited import find_csv_header, parse_csv, parse_headerless_csv
from udom.sources.lists.lines import LineParser
from udom.sources.lists.records import ListInput, ListRecord, select_input
from udom.sources.lists.tagged import MEDLINE_START, RIS_START, parse_medline, parse_ris
from udom.sources.lists.xlsx import ZIP_SIGNATURE, parse_xlsx
from udom.text.decoding import decode_text

MAX_LIST_BYTES = 64 * MEGABYTE  # twice the size of a list of all arXiv ids

_CSV_SUFFIXES = (".csv", ".tsv")
LIST_SUFFIXES = (".bib", ".bibtex", ".ris", ".nbib", ".xlsx", ".txt", ".md", ".json", ".jsonl", *_CSV_SUFFIXES)

_CODE_FENCE = re.compile(r"^```[\w-]*+ *$", re.M)
_RECORD_FORMATS = [(BIBTEX_ENTRY_LINE, parse_bibtex), (RIS_START, parse_ris), (MEDLINE_START, parse_medline)]
# Parsed as plain text, these would request the papers that their abstracts and references mention.
_UNSUPPORTED_FORMATS = {
    "XML or HTML": re.compile(r"\A\s*<(\?xml|!doctype|html|xml|rdf:|records)", re.I),
    "EndNote's tagged format": re.compile(r"\A\s*%0 [A-Z]"),
    "Web of Science's tagged format": re.compile(r"\A\s*(FN .*\nVR |PT [A-Z]\n)"),
    "JSON inside other text": re.compile(r'"(abstract|note)" ?: ?"'),
    "YAML": re.compile(r"^(- | +)abstract: ", re.M),
    "PubMed's abstract format": re.compile(r"^Author information: *\n\(1\)", re.M),
}


@dataclass(frozen=True)
class ListFile:
    name: str
    content: bytes
    base_directory: Path | None = None  # the base directory of its relative paths; with None, it can name no path

    @classmethod
    def at(cls, path: str | os.PathLike[str]) -> Self:
        """Read the list file at `path`."""
        path = Path(path).expanduser()
        try:
            with path.open("rb") as stream:
                return cls(replace_surrogates(path.name), stream.read(MAX_LIST_BYTES + 1), path.parent)
        except OSError as error:
            raise UdomError(f"cannot read the list {path}: {error.strerror}") from None


def read_list(data: bytes, name: str, base_directory: Path | None, max_records: int | None = None) -> list[ListInput]:
    """Return the distinct inputs that a list requests, with a `BadInput` for each unusable record.

    If `base_directory` is None, the file system is not accessed.
    """
    inputs: dict[ListInput, None] = {}
    for record_count, record in enumerate(parse_records(data, name, base_directory), 1):
        if max_records is not None and record_count > max_records:
            raise UdomError(f"{name} exceeds the limit of {max_records:,} records; split it")
        inputs[select_input(record, name, base_directory)] = None
    if not inputs:
        raise UdomError(f"{name} names no paper")
    return list(inputs)


def parse_records(data: bytes, name: str, base_directory: Path | None) -> Iterator[ListRecord]:
    """Parse a list in any supported format, which is detected from `data`."""
    if len(data) > MAX_LIST_BYTES:
        raise UdomError(f"{name} is larger than the limit of {MAX_LIST_BYTES // MEGABYTE} MB")
    try:
        if data.startswith(ZIP_SIGNATURE):
            yield from parse_xlsx(data, base_directory, max_bytes=MAX_LIST_BYTES)
        else:
            yield from _parse_text(decode_text(data), name, base_directory)
    except UdomError as error:
        raise UdomError(f"{name}: {error}") from None


def _parse_text(text: str, name: str, base_directory: Path | None) -> Iterator[ListRecord]:
    if "\0" in text:
        raise UdomError("the file is neither text nor xlsx; save a spreadsheet as xlsx or CSV")
    text = _CODE_FENCE.sub("", text)
    if JSON_OBJECT_START.match(text):
        return parse_json(text)
    has_csv_suffix = name.lower().endswith(_CSV_SUFFIXES)
    line_parser = LineParser(text, base_directory)
    header = find_csv_header(text, line_parser)
    # A cell or a field can quote another format, so the earliest marker decides.
    parsers = {match.start(): parser for pattern, parser in _RECORD_FORMATS if (match := pattern.search(text))}
    marker_line_index = text.count("\n", 0, min(parsers, default=0))
    if header and (has_csv_suffix or not parsers or (header.is_exact and header.line_index < marker_line_index)):
        return parse_csv(text, header)
    if parsers:
        return parsers[min(parsers)](text)
    for format_name, pattern in _UNSUPPORTED_FORMATS.items():
        if pattern.search(text):
            raise UdomError(f"{format_name} is not a supported list format; export BibTeX, RIS, CSL-JSON or CSV")
    return parse_headerless_csv(text, line_parser) if has_csv_suffix else line_parser.parse_text()
