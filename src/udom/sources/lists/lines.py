"""Plain text and Markdown, where every id on a line is a paper."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from udom.sources.arxiv.spreadsheets import WORD_BREAK, are_numbers_pmids, find_arxiv_ids, find_damaged_ids
from udom.sources.lists.attachments import find_path
from udom.sources.lists.fields import build_record
from udom.sources.lists.records import ListRecord, describe_missing_id
from udom.sources.lists.tables import MAX_HEADER_INDEX, RowParser, contains_identifier, score_header
from udom.text.identifiers.articles import parse_article_id

_SINGLE_COLUMN_HEADER = re.compile(
    r"(?=.*[a-z]{2})"
    r"(\W|_|arxiv|e-?print|id(entifier)?|paper|input|url|link|doi|pmc?|pubmed|pdf|path|file|name|number|s)+"
)
_COMMENT = re.compile(r"^\s*(#|%|//).*|\s#(\s.*)?$|^\W*$|^sep=.$")
_BULLET = re.compile(r"^\s*([-*+•]|\d+[.)])\s+(\[.\]\s+)?")
MARKDOWN_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-|: ]+")


class LineParser:
    """Parses the lines of `text`, which as a whole decides whether a bare number is a PMID."""

    def __init__(self, text: str, base_directory: Path | None) -> None:
        self._text = text
        self._base_directory = base_directory

    @cached_property
    def _lines(self) -> list[str]:
        return self._text.split("\n")

    @cached_property
    def _numbers_are_pmids(self) -> bool:
        return are_numbers_pmids(self._text)

    def has_paper_reference(self, line: str) -> bool:
        return bool(self._extract_records("", _COMMENT.sub("", line)))

    def find_first_data_line(self) -> int:
        """Return the index of the line after a single-column header, or 0 if there is none."""
        for index, line in enumerate(self._lines[:MAX_HEADER_INDEX]):
            if self.has_paper_reference(line) or MARKDOWN_TABLE_RULE.fullmatch(line):
                break
            if "|" not in line and _SINGLE_COLUMN_HEADER.fullmatch(line.lower()):
                return index + 1
        return 0

    def parse_text(self) -> Iterator[ListRecord]:
        """Yield the records of all lines. The rows of a Markdown table are read by its header."""
        row_parser = None
        for index in range(self.find_first_data_line(), len(self._lines)):
            line, location = self._lines[index], f"line {index + 1}"
            cells = re.split(r"(?<!\\)\|", line.strip().removeprefix("|"))
            if "|" not in line:
                row_parser = None
            elif MARKDOWN_TABLE_RULE.fullmatch("".join(self._lines[index + 1 : index + 2])):
                row_parser = RowParser(cells) if score_header(cells) else None
                if not contains_identifier(cells):
                    continue
            if not row_parser:
                yield from self.parse_line(location, line)
            elif record := row_parser.parse_row(location, cells):
                yield record

    def parse_line(self, location: str, line: str) -> list[ListRecord]:
        if not (line := _COMMENT.sub("", line).strip()):
            return []
        return self._extract_records(location, line) or [ListRecord(location, error=describe_missing_id(line))]

    def parse_cells(self, location: str, cells: Sequence[str], delimiter: str) -> list[ListRecord]:
        """Parse a row of a table that has no header. Beside other cells, a cell of prose is not searched for ids."""
        cells = [cell.strip() for cell in cells if cell.strip()]
        line = delimiter.join(cells)
        is_prose = len(cells) > 1 and any(" " in cell for cell in cells) and not _COMMENT.fullmatch(line)
        if not is_prose or find_path(line, self._base_directory):
            return self.parse_line(location, line)
        return [build_record(location, [("input", cell) for cell in cells])]

    def _extract_records(self, location: str, line: str) -> list[ListRecord]:
        line = _BULLET.sub("", line).strip()
        unquoted = line.strip("\"',;")
        if find_path(unquoted, self._base_directory):
            return [ListRecord(location, attachments=(unquoted,))]
        preprints = find_arxiv_ids(line)
        damaged = [
            arxiv_id for arxiv_id in find_damaged_ids(line) if not any(map(arxiv_id.is_consistent_with, preprints))
        ]
        if preprints or damaged:
            versioned_ids = {arxiv_id.id for arxiv_id in preprints if arxiv_id.version}
            preprints = [arxiv_id for arxiv_id in preprints if arxiv_id.version or arxiv_id.id not in versioned_ids]
            records = [ListRecord(location, identifiers=(arxiv_id,)) for arxiv_id in preprints]
            return records + [ListRecord(location, error=arxiv_id.format_error_message()) for arxiv_id in damaged]
        if article := parse_article_id(
            unquoted, bare_numbers=unquoted.rstrip(". ").isdecimal() and self._numbers_are_pmids
        ):
            return [ListRecord(location, identifiers=(article,))]
        if re.fullmatch(r"https?://\S+", line):
            return [ListRecord(location, urls=(line,))]
        words = map(_strip_brackets, re.split(r"[\s,|\"]+|\]\(", line))
        if articles := [article for word in words if (article := parse_article_id(word, bare_numbers=False))]:
            return [ListRecord(location, identifiers=(article,)) for article in articles]
        return [ListRecord(location, urls=(word,)) for word in WORD_BREAK.split(line) if re.match("https?://", word)]


def _strip_brackets(word: str) -> str:
    """Remove the brackets around `word`. A DOI can contain brackets, but only in pairs."""
    word = word.lstrip("([{").rstrip(".;")
    while word.endswith((")", "]", "}")) and sum(map(word.count, ")]}")) > sum(map(word.count, "([{")):
        word = word[:-1].rstrip(".;")
    return word
