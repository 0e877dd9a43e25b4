"""CSV and TSV."""

import csv
from collections.abc import Iterator
from typing import NamedTuple

from udom.errors import UdomError
from udom.sources.lists.lines import MARKDOWN_TABLE_RULE, LineParser
from udom.sources.lists.records import ListRecord
from udom.sources.lists.tables import MAX_HEADER_INDEX, RowParser, contains_identifier, score_header

_DELIMITERS = ",;\t|"
_MAX_CELL_LENGTH = 2**31 - 1  # csv's default is too low for a collaboration's authors; the file size is limited
_MIN_EXACT_SCORE = 4  # the score of two exact column names
_MAX_UNCLOSED_QUOTES = 20  # each one makes the parser read the following lines again


class CsvHeader(NamedTuple):
    line_index: int
    delimiter: str
    cells: list[str]
    is_exact: bool  # whether it has several known names, which a line of prose does not


def find_csv_header(text: str, line_parser: LineParser) -> CsvHeader | None:
    """Return the most header-like line above the first row of data, if there is one."""
    lines = text.split("\n", 2 * MAX_HEADER_INDEX)[: 2 * MAX_HEADER_INDEX]
    best_header, best_score = None, 0
    for index, line in enumerate(lines[:MAX_HEADER_INDEX]):
        delimiter = max(_DELIMITERS, key=line.count)
        cells = _split_line(line, delimiter)
        following_lines = [following_line for following_line in lines[index + 1 :] if following_line.strip()]
        if following_lines and MARKDOWN_TABLE_RULE.fullmatch(following_lines[0]):
            break
        if line_parser.has_paper_reference(line):
            if best_header or contains_identifier(cells):
                break
            best_score = _MIN_EXACT_SCORE - 1  # the line is a table's title only if an unmistakable header follows
            continue
        column_count = sum(bool(cell.strip()) for cell in cells)
        has_rows = not following_lines or any(
            following_line.count(delimiter) >= column_count - 1 for following_line in following_lines
        )
        is_candidate = column_count > 1 and has_rows and not line.lstrip().startswith(("@", "%"))
        if is_candidate and (score := score_header(cells)) > best_score:
            best_header, best_score = CsvHeader(index, delimiter, cells, score >= _MIN_EXACT_SCORE), score
    return best_header


def parse_csv(text: str, header: CsvHeader) -> Iterator[ListRecord]:
    row_parser = RowParser(header.cells)
    for location, cells in _read_rows(text, header.delimiter, header.line_index + 1):
        if cells is None:
            yield ListRecord(location, error="a quoted cell is not closed")
        elif record := row_parser.parse_row(location, cells):
            yield record


def parse_headerless_csv(text: str, line_parser: LineParser) -> Iterator[ListRecord]:
    delimiter = max(_DELIMITERS, key=text.count)
    for location, cells in _read_rows(text, delimiter, line_parser.find_first_data_line()):
        if cells is None:
            yield ListRecord(location, error="a quoted cell is not closed")
        else:
            yield from line_parser.parse_cells(location, cells, delimiter)


def _read_rows(text: str, delimiter: str, start_index: int) -> Iterator[tuple[str, list[str] | None]]:
    """Yield each row's location and cells. The cells are None if an unclosed quote would consume later rows."""
    lines = text.split("\n")
    index, unclosed_count = start_index, 0
    while index < len(lines):
        remaining_lines = (lines[position] + "\n" for position in range(index, len(lines)))
        reader = csv.reader(remaining_lines, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True)
        try:
            cells: list[str] | None = next(reader)
            line_count = reader.line_num
        except csv.Error:
            is_unclosed = reader.line_num > 1 or lines[index].count('"') % 2 == 1
            cells, line_count = None if is_unclosed else _split_line(lines[index], delimiter), 1
            unclosed_count += is_unclosed
        if unclosed_count > _MAX_UNCLOSED_QUOTES:
            raise UdomError(f"more than {_MAX_UNCLOSED_QUOTES} quoted cells are not closed, up to line {index + 1}")
        yield f"line {index + 1}", cells
        index += line_count


def _split_line(line: str, delimiter: str) -> list[str]:
    csv.field_size_limit(_MAX_CELL_LENGTH)
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=delimiter != "\t"), [])
