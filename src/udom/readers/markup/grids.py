"""Grid layout for the rows of table cells in HTML and JATS."""

from bisect import bisect_left
from collections.abc import Sequence, Set

from udom.model import Cell, Grid, RichText
from udom.readers.markup.row_groups import extend_group_labels

MAX_COLSPAN = 200  # Far wider than any real table.
_MAX_SPAN_DIGITS = 6  # Further digits are ignored, so a huge attribute cannot make `int` fail.


def parse_span_attribute(attribute: str | None) -> int:
    """Parse a `rowspan` or `colspan` value; return 1 if it is missing, zero or not a number."""
    return max(1, int(attribute[:_MAX_SPAN_DIGITS])) if attribute and attribute.isdecimal() else 1


def create_cell(content: RichText, rowspan: int, colspan: int, *, header: bool) -> Cell:
    """Create a cell whose row and column are not assigned yet, with `colspan` capped at `MAX_COLSPAN`."""
    return Cell(
        text=content.text,
        spans=content.spans,
        row=0,
        column=0,
        rowspan=rowspan,
        colspan=min(colspan, MAX_COLSPAN),
        header=header,
    )


def build_grid(rows: Sequence[list[Cell]], rule_indexes: Set[int] = frozenset()) -> Grid:
    """Assign a row and column to each cell of `rows` and return the grid.

    Rows and columns without text (spacers and rules) are removed. `rule_indexes` has the index of each row with a rule
    above it.
    """
    column_count = max((sum(cell.colspan for cell in row) for row in rows), default=0)
    spanning_cells: list[Cell] = []  # Cells that span into the next row.
    grid_cells: list[Cell] = []
    for row_index, row in enumerate(rows):
        spanning_cells = [above for above in spanning_cells if above.row + above.rowspan > row_index]
        covered = {above.column + i: above for above in spanning_cells for i in range(above.colspan)}
        # TeX has an empty placeholder cell under a multirow cell. A row wider than the table still contains them.
        excess_columns = sum(cell.colspan for cell in row) + len(covered) - column_count
        column = 0
        for cell in row:
            while column in covered and excess_columns <= 0:
                column += 1
            cell.row, cell.column = row_index, column
            column += cell.colspan
            above = covered.get(cell.column)
            if above is not None:
                excess_columns -= cell.colspan
                if not cell.text:
                    continue
                above.rowspan = row_index - above.row
            grid_cells.append(cell)
            if cell.rowspan > 1:
                spanning_cells.append(cell)
    return build_compact_grid(extend_group_labels(grid_cells, rule_indexes))


def build_compact_grid(cells: list[Cell]) -> Grid:
    """Return a grid of `cells` without the rows and columns in which no cell with text starts.

    The positions and spans of `cells` are updated in place.
    """
    rows = sorted({cell.row for cell in cells if cell.text})
    columns = sorted({cell.column for cell in cells if cell.text})
    for cell in cells:
        cell.row, cell.rowspan = _reindex_range(rows, cell.row, cell.rowspan)
        cell.column, cell.colspan = _reindex_range(columns, cell.column, cell.colspan)
    visible_cells = (cell for cell in cells if cell.rowspan and cell.colspan)
    return Grid(cells=sorted(visible_cells, key=lambda cell: (cell.row, cell.column)))


def _reindex_range(retained_indexes: list[int], start: int, length: int) -> tuple[int, int]:
    """Return `start` and `length` recomputed for an axis that has only the sorted `retained_indexes`."""
    new_start = bisect_left(retained_indexes, start)
    return new_start, bisect_left(retained_indexes, start + length) - new_start
