"""Table cells that the author wrapped by hand onto a second row."""

import re
from bisect import bisect_left

from udom.model import Cell, Grid, join_rich_texts

_MIN_SPANNING_CELLS = 2  # a single one is the label of a group of rows
_PARENTHETICAL = re.compile(r"[(\[].*[^\W\d].*[)\]]")


def merge_wrapped_cells(grid: Grid) -> None:
    """Merge each row that only continues one cell of the previous row, whose other cells span both rows.

    Exports repeat a spanning cell in each of its rows, so the continuation would read as a second record.
    """
    rows = grid.get_rows()
    removed_rows: set[int] = set()
    for index in range(1, len(rows)):
        continuations = [cell for cell in rows[index] if cell.text or cell.rowspan > 1]
        unspanned = [cell for cell in rows[index - 1] if cell.text and cell.rowspan == 1]
        spanning_count = sum(cell.rowspan > 1 for cell in rows[index - 1])
        if len(continuations) == len(unspanned) == 1 and spanning_count >= _MIN_SPANNING_CELLS:
            if _is_continuation(upper := unspanned[0], lower := continuations[0]):
                upper.assign_text(join_rich_texts([upper, lower], "" if upper.text.endswith("-") else " "))
                removed_rows.add(index)
    if removed_rows:
        _remove_rows(grid, removed_rows)


def _is_continuation(upper: Cell, lower: Cell) -> bool:
    if (lower.column, lower.colspan, lower.rowspan, lower.header) != (upper.column, upper.colspan, 1, upper.header):
        return False
    if _PARENTHETICAL.fullmatch(lower.text):
        return not _PARENTHETICAL.fullmatch(upper.text)
    return upper.text.endswith(("-", ",")) and upper.text[-2:-1].isalpha()


def _remove_rows(grid: Grid, rows: set[int]) -> None:
    grid.cells = [cell for cell in grid.cells if cell.row not in rows]
    sorted_rows = sorted(rows)
    for cell in grid.cells:
        start, end = (row - bisect_left(sorted_rows, row) for row in (cell.row, cell.row + cell.rowspan))
        cell.row, cell.rowspan = start, end - start
