"""Excel workbooks."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from udom.errors import UdomError
from udom.sources.bundle import MEGABYTE
from udom.sources.lists.lines import LineParser
from udom.sources.lists.records import ListRecord
from udom.sources.lists.tables import MAX_HEADER_INDEX, RowParser, contains_identifier, score_header

ZIP_SIGNATURE = b"PK\x03\x04"

_MAX_COLUMNS = 256  # Zotero and Web of Science export fewer than 100
_MAX_ROWS = 2**20  # Excel's limit for one sheet, applied here to the workbook

type _Rows = list[tuple[int, list[str]]]  # the number and cells of each non-empty row


def parse_xlsx(data: bytes, base_directory: Path | None, max_bytes: int) -> Iterator[ListRecord]:
    """Yield the records of all visible sheets. `max_bytes` limits the uncompressed size."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that are not read
            sheets = dict(_read_sheets(data, max_bytes))
    except UdomError:
        raise
    except Exception as error:  # openpyxl passes on whatever a damaged part raises
        raise UdomError(f"not a readable xlsx workbook ({str(error)[:100]}); save it as xlsx or CSV") from None
    for title, rows in sheets.items():
        prefix = f"sheet {title}, row"
        if (header_index := _find_header(rows)) is not None:
            row_parser = RowParser(rows[header_index][1])
            records = (row_parser.parse_row(f"{prefix} {number}", cells) for number, cells in rows[header_index + 1 :])
            yield from filter(None, records)
        elif len(sheets) == 1 or any(contains_identifier(cells) for _, cells in rows):  # else it is a sheet of notes
            line_parser = LineParser("\n".join("\t".join(cells) for _, cells in rows), base_directory)
            for number, cells in rows:
                yield from line_parser.parse_cells(f"{prefix} {number}", cells, "\t")


def _find_header(rows: _Rows) -> int | None:
    scores = []
    for _, cells in rows[:MAX_HEADER_INDEX]:
        if contains_identifier(cells):
            break
        scores.append(score_header(cells))
    return scores.index(max(scores)) if any(scores) else None


def _read_sheets(data: bytes, max_bytes: int) -> Iterator[tuple[str, _Rows]]:
    from openpyxl import load_workbook

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > max_bytes:
            raise UdomError(f"uncompressed, it is larger than the limit of {max_bytes // MEGABYTE} MB; save it as CSV")
    workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    row_count = 0
    for sheet in (sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"):
        sheet.reset_dimensions()  # some writers record a smaller range than the sheet has
        rows = []
        for number, row in enumerate(sheet.iter_rows(), 1):
            if (row_count := row_count + 1) > _MAX_ROWS:
                raise UdomError(f"the workbook has more than {_MAX_ROWS:,} rows")
            if any(cells := [_format_cell(cell) for cell in islice(row, _MAX_COLUMNS)]):
                rows.append((number, cells))
        if rows:
            yield sheet.title, rows


def _format_cell(cell: Any) -> str:
    """Return a cell's text. A number is padded to the decimals of its format, but never rounded to them."""
    if not isinstance(cell.value, float):
        return "" if cell.value is None else str(cell.value)
    integer, _, decimals = f"{cell.value:.15g}".partition(".")
    padding = re.fullmatch(r"0+\.(0+)", cell.number_format or "")
    return f"{integer}.{decimals.ljust(len(padding[1]) if padding else 0, '0')}".rstrip(".")
