"""Conversion of parsed tabular rows to a grid of cells with spans and header rows."""

from dataclasses import dataclass, field

from udom.model import Cell, Grid
from udom.readers.latex import encoded
from udom.readers.latex.blocks import Block
from udom.readers.markup.row_groups import extend_group_labels

MAX_HEADER_ROWS = 4  # a first rule below this row divides the body and does not end the header


@dataclass
class RawCell:
    blocks: list[Block] = field(default_factory=list)
    text: str = ""
    colspan: int = 1
    rowspan: int = 1  # negative if the cell extends upwards


@dataclass
class RawRow:
    cells: list[RawCell] = field(default_factory=list)
    has_rule_below: bool = False  # a full-width rule follows it
    is_separated: bool = False  # a partial rule or extra space follows it
    section: str = ""  # in a long table: "firsthead", "head", "foot" or "lastfoot"


def build_grid(raw_rows: list[RawRow]) -> Grid:
    cells_by_position: dict[tuple[int, int], Cell] = {}
    for row, raw_row in enumerate(raw_rows):
        column = 0
        for raw_cell in raw_row.cells:
            text = raw_cell.text if encoded.strip_markup(raw_cell.text) else ""
            cells_by_position[row, column] = Cell(
                row=row, column=column, text=text, colspan=raw_cell.colspan, rowspan=raw_cell.rowspan
            )
            column += raw_cell.colspan
    widths = [sum(raw_cell.colspan for raw_cell in raw_row.cells) for raw_row in raw_rows]
    for cell in [cell for cell in cells_by_position.values() if cell.rowspan != 1]:
        _apply_rowspan(cell, cells_by_position, widths)
    rule_indexes = {
        index + 1 for index, raw_row in enumerate(raw_rows) if raw_row.has_rule_below or raw_row.is_separated
    }
    cells = sorted(
        extend_group_labels([*cells_by_position.values()], rule_indexes), key=lambda cell: (cell.row, cell.column)
    )
    filled_rows = sorted({cell.row for cell in cells if cell.text})
    header_row_count = _count_header_rows(raw_rows, filled_rows, cells)
    for cell in cells:
        cell.header = cell.row < header_row_count
    return Grid(cells=_remove_empty_rows_and_columns(cells, filled_rows))


def _apply_rowspan(cell: Cell, cells_by_position: dict[tuple[int, int], Cell], widths: list[int]) -> None:
    """Extend `cell` over the empty cells above or below it, up to its requested rowspan."""
    direction, requested_span = (1 if cell.rowspan > 0 else -1), abs(cell.rowspan)
    start, cell.rowspan = cell.row, 1
    for row in range(start + direction, start + direction * requested_span, direction):
        covered = [cells_by_position.get((row, column)) for column in range(cell.column, cell.column + cell.colspan)]
        covered_cells = [other for other in covered if other]
        if not 0 <= row < len(widths) or not cell.text or any(other.text for other in covered_cells):
            return
        if sum(other.colspan for other in covered_cells) != min(cell.colspan, max(0, widths[row] - cell.column)):
            return
        for other in covered_cells:
            del cells_by_position[other.row, other.column]
        cell.rowspan += 1
        cell.row = min(cell.row, row)


def _count_header_rows(raw_rows: list[RawRow], filled_rows: list[int], cells: list[Cell]) -> int:
    """Return the number of header rows: those above the first rule, and any that their cells span."""
    if len(filled_rows) < 2:
        return 0
    limit = filled_rows[min(MAX_HEADER_ROWS, len(filled_rows) - 1)]
    count = next(
        (row + 1 for row in range(filled_rows[0], limit) if raw_rows[row].has_rule_below or raw_rows[row].section), 0
    )
    count = max([count, *(row + 1 for row in range(limit) if raw_rows[row].section.endswith("head"))])
    return min(max((cell.row + cell.rowspan for cell in cells if cell.row < count), default=0), limit)


def _remove_empty_rows_and_columns(cells: list[Cell], filled_rows: list[int]) -> list[Cell]:
    """Return `cells` reindexed without the empty rows and columns that only add spacing."""
    rows = {row: index for index, row in enumerate(filled_rows)}
    columns = {column: index for index, column in enumerate(sorted({cell.column for cell in cells if cell.text}))}
    result = []
    for cell in cells:
        row_indexes = [rows[row] for row in range(cell.row, cell.row + cell.rowspan) if row in rows]
        column_indexes = [
            columns[column] for column in range(cell.column, cell.column + cell.colspan) if column in columns
        ]
        if row_indexes and column_indexes:
            if (row_indexes[0], column_indexes[0], len(row_indexes), len(column_indexes)) != (
                cell.row,
                cell.column,
                cell.rowspan,
                cell.colspan,
            ):
                cell.row, cell.column, cell.rowspan, cell.colspan = (
                    row_indexes[0],
                    column_indexes[0],
                    len(row_indexes),
                    len(column_indexes),
                )
            result.append(cell)
    return result
