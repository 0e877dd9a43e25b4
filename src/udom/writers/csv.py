"""Tables as CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from udom.model import Table
from udom.writers.dense_table import to_dense_table
from udom.writers.numbers import normalize_number

# Where a spreadsheet would start a formula, including one that splits cells at semicolons or tabs.
_FORMULA_START = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[=+\-@＝＋－＠])")
_SAFE_NUMBER = re.compile(r"[-+]?(?:\d[\d,]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?%?|-")


def to_csv(tables: Sequence[Table]) -> str:
    """Return `tables` as CSV with column names. Several tables are stacked, each below its caption."""
    stream = io.StringIO()
    rows = (
        row
        for table_index, table in enumerate(tables)
        for row in _iter_table_rows(table, table_index, include_caption=len(tables) > 1)
    )
    csv.writer(stream).writerows(map(_escape_spreadsheet_formula, row) for row in rows)
    return stream.getvalue()


def _iter_table_rows(table: Table, table_index: int, *, include_caption: bool) -> Iterator[list[str]]:
    if table_index:
        yield []
    if include_caption:
        yield [f"{table.label or table.id}: {table.caption.text}".rstrip(": ")]
    for grid_index, grid in enumerate(table.grids):
        if grid_index:
            yield []
        if grid.caption and len(table.grids) > 1:
            yield [grid.caption.text]
        dense_table = to_dense_table(grid)
        if dense_table.header_rows:
            yield dense_table.get_column_names()
        yield from (list(map(normalize_number, dense_table.get_cell_texts(row))) for row in dense_table.body_rows)


def _escape_spreadsheet_formula(text: str) -> str:
    return text if _SAFE_NUMBER.fullmatch(text) else _FORMULA_START.sub("'", text)
