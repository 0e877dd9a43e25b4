"""Expansion of a table grid to dense rows with named columns."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from udom.model import Cell, Grid, join_rich_texts
from udom.model.script_notation import SUPERSCRIPT_DIGITS

# No real table is sparser than this. A sparser one becomes a single column, so its size stays linear in its cells.
_MAX_SLOTS_PER_CELL, _BASE_SLOT_LIMIT = 20, 2000
_NUMERIC_CELL = re.compile(rf"[\s${{(+−-]*\.?\d[\d,.]*+(?:[\s$%*)}}]*|\s*[$±(\\^⁺⁻{SUPERSCRIPT_DIGITS}].*)")


@dataclass
class DenseTable:
    """A table as full rows. A spanning cell is repeated in every slot that it covers, and None is an empty slot."""

    header_rows: list[list[Cell | None]]
    body_rows: list[list[Cell | None]]
    column_count: int

    def get_header_cells(self, column: int) -> list[Cell]:
        """Return the distinct header cells of `column`, from the top."""
        return get_distinct_cells(row[column] for row in self.header_rows)

    def get_column_names(self) -> list[str]:
        return [" / ".join(cell.text for cell in self.get_header_cells(column)) for column in range(self.column_count)]

    def is_subheading(self, row: list[Cell | None]) -> bool:
        """Return whether `row` is a single cell that spans the table and labels the rows below it."""
        cells = get_distinct_cells(row)
        return len(cells) == 1 and cells[0].colspan >= max(2, self.column_count - 1)

    def get_row_subheadings(self) -> list[list[Cell | None] | None]:
        """Return, for each body row, the subheading row above it, or None."""
        subheadings: list[list[Cell | None] | None] = []
        subheading = None
        for row in self.body_rows:
            subheading = row if self.is_subheading(row) else subheading
            subheadings.append(None if subheading is row else subheading)
        return subheadings

    def get_cell_texts(self, row: list[Cell | None]) -> list[str]:
        if self.is_subheading(row):
            return [get_distinct_cells(row)[0].text, *[""] * (self.column_count - 1)]
        return [cell.text if cell else "" for cell in row]


def get_distinct_cells(cells: Iterable[Cell | None]) -> list[Cell]:
    """Return the cells that have text, without the repetitions of spanning cells."""
    return list({id(cell): cell for cell in cells if cell and cell.text}.values())


def to_dense_table(grid: Grid) -> DenseTable:
    # A span may claim more rows or columns than the table has.
    row_count = 1 + max((cell.row for cell in grid.cells), default=-1)
    column_count = 1 + max((cell.column for cell in grid.cells), default=-1)
    covered_slot_count = sum(min(cell.rowspan, row_count) * min(cell.colspan, column_count) for cell in grid.cells)
    if max(row_count * column_count, covered_slot_count) > _MAX_SLOTS_PER_CELL * len(grid.cells) + _BASE_SLOT_LIMIT:
        lines = (join_rich_texts(row, " | ") for _, row in groupby(grid.cells, key=lambda cell: cell.row))
        return DenseTable([], [[Cell(row=index, column=0, **dict(line))] for index, line in enumerate(lines)], 1)
    rows: list[list[Cell | None]] = [[None] * column_count for _ in range(row_count)]
    for cell in grid.cells:
        for row in rows[cell.row : cell.row + cell.rowspan]:
            for column in range(cell.column, min(cell.column + cell.colspan, column_count)):
                if (existing := row[column]) is None or not existing.text:
                    row[column] = cell
    rows = [row for row in rows if get_distinct_cells(row)]
    header_row_count = min(_count_header_rows(rows), max(0, len(rows) - 1))
    return DenseTable(rows[:header_row_count], rows[header_row_count:], column_count)


def _count_header_rows(rows: list[list[Cell | None]]) -> int:
    """Return the number of leading header rows: those marked as headers, and those that continue or subdivide one.

    An unmarked first row of text above numeric rows is also a header.
    """
    count = 0
    for previous_row, row in zip([[], *rows], rows, strict=False):
        cells, previous_cell_ids = get_distinct_cells(row), {id(cell) for cell in get_distinct_cells(previous_row)}
        is_textual = not any(_NUMERIC_CELL.fullmatch(cell.text) for cell in cells)
        subdivides_header = any(cell.colspan > 1 for cell in get_distinct_cells(previous_row)) and is_textual
        is_full_width = len(cells) == 1 and cells[0].colspan >= max(2, len(row) - 1)
        is_header = (
            all(cell.header for cell in cells)
            or subdivides_header
            or any(id(cell) in previous_cell_ids for cell in cells)
        )
        if not (is_header or (count == 0 and is_textual and len(cells) > 1 and _has_numeric_cells(rows[1:]))) or (
            count and is_full_width
        ):
            break
        count += 1
    return count if count < len(rows) else 1


def _has_numeric_cells(rows: list[list[Cell | None]]) -> bool:
    return any(_NUMERIC_CELL.fullmatch(cell.text) for row in rows for cell in get_distinct_cells(row))
