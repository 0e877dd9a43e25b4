"""Groups of table rows between two rules, with a label in the first column."""

from collections.abc import Set
from itertools import pairwise

from udom.model import Cell


def extend_group_labels(cells: list[Cell], rule_indexes: Set[int]) -> list[Cell]:
    """Extend each spanning label to the end of its group, and return `cells` without the empty cells it now covers.

    `rule_indexes` has the index of each row with a rule above it. The count of `\\multirow` only positions the label,
    so authors add a row to a group and leave the count as it was.
    """
    first_cells = {cell.row: cell for cell in cells if cell.column == 0}
    covered: set[int] = set()
    for start, end in pairwise(sorted(rule_indexes)):
        label = first_cells.get(start)
        if label is None or not label.text or not 1 < label.rowspan < end - start:
            continue
        remaining = [first_cells.get(row) for row in range(start + label.rowspan, end)]
        if all(cell and not cell.text and (cell.rowspan, cell.colspan) == (1, label.colspan) for cell in remaining):
            label.rowspan = end - start
            covered.update(map(id, remaining))
    return [cell for cell in cells if id(cell) not in covered]
