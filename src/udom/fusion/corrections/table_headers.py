"""Detection of table header rows that no source marks."""

import re

from udom.model import Cell, Grid

_MAX_SUBHEADER_ROW = 3  # rows from the top
_MEASUREMENT = re.compile(r"[$({~<>+−-]*(?:\\[a-z]+\{)?[\d.,]*\d(?![^\W\d]|-\w)")


def mark_subheader_rows(grid: Grid) -> None:
    """Mark the rows that name the columns under a spanning header cell as headers, regardless of rules."""
    rows = grid.get_rows()[: _MAX_SUBHEADER_ROW + 2]
    header_row_count = 0
    for index in range(1, len(rows) - 1):
        if _is_numeric_row(rows[index]) or (_is_numeric_row(rows[0]) and not rows[0][0].header):
            break
        if any(_has_multiple_subheaders(cell, rows[index]) for cell in rows[index - 1]) and any(
            map(_is_numeric_row, rows[index + 1 :])
        ):
            header_row_count = index + 1
    for cell in (cell for row in rows[:header_row_count] for cell in row):
        cell.header = True


def _is_numeric_row(row: list[Cell]) -> bool:
    """Return whether most non-empty cells of `row`, apart from the first column, are numeric."""
    values = [cell.text for cell in row if cell.column and cell.text]
    return 2 * sum(bool(_MEASUREMENT.match(value)) for value in values) > len(values)


def _has_multiple_subheaders(cell: Cell, next_row: list[Cell]) -> bool:
    """Return whether `cell` has text and spans more than one non-empty cell of `next_row`."""
    columns = range(cell.column, cell.column + cell.colspan)
    return bool(cell.text) and cell.colspan > 1 and sum(bool(c.text) and c.column in columns for c in next_row) > 1
