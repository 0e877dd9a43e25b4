"""Cell-level differences between two tables, allowing for added, removed and moved rows and columns."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from udom.model import Cell, Grid, Table
from udom.tools.changes.pairing import DiffItem, match_items, match_unique_keys
from udom.tools.changes.results import CellChange
from udom.tools.changes.tokens import TargetResolver, get_token_keys, tokenize_for_diff
from udom.tools.comparison.labels import count_label_columns
from udom.writers.dense_table import get_distinct_cells, to_dense_table


class _TableVersion:
    """One version of a table grid, with a comparison key for each cell and column header."""

    def __init__(self, grid: Grid | None, resolve_target: TargetResolver) -> None:
        dense_table = to_dense_table(grid or Grid(cells=[]))
        self._resolve_target = resolve_target
        self.cells = dense_table.body_rows
        self.cell_keys = [[self._build_cell_key([cell]) for cell in row] for row in dense_table.body_rows]
        self.header_keys = [
            self._build_cell_key(dense_table.get_header_cells(column)) for column in range(dense_table.column_count)
        ]
        self.column_names = [name or f"column {index + 1}" for index, name in enumerate(dense_table.get_column_names())]
        self.label_column_count = count_label_columns(dense_table)
        labels = (
            " / ".join(cell.text for cell in get_distinct_cells(row[: self.label_column_count]))
            for row in dense_table.body_rows
        )
        self.row_labels = [label or f"row {index + 1}" for index, label in enumerate(labels)]

    def _build_cell_key(self, cells: Sequence[Cell | None]) -> str:
        return " ".join(
            key for cell in cells if cell for key in get_token_keys(tokenize_for_diff(cell, self._resolve_target))
        )

    def get_cell_text(self, row: int, column: int) -> str:
        return cell.text if (cell := self.cells[row][column]) else ""


def diff_table_cells(
    old: Table, resolve_old_target: TargetResolver, new: Table, resolve_new_target: TargetResolver
) -> Iterator[CellChange]:
    for old_grid, new_grid in zip_longest(old.grids, new.grids):
        yield from _diff_grid_cells(
            _TableVersion(old_grid, resolve_old_target), _TableVersion(new_grid, resolve_new_target)
        )


def _diff_grid_cells(old: _TableVersion, new: _TableVersion) -> Iterator[CellChange]:
    column_pairs = _match_rows_or_columns(
        *(
            [
                (header_key, [row[index] for row in version.cell_keys])
                for index, header_key in enumerate(version.header_keys)
            ]
            for version in (old, new)
        )
    )
    matched_columns = sorted(column_pairs)
    row_pairs = _match_rows_or_columns(
        [
            (" ".join(row[: old.label_column_count]), [row[column_pairs[index]] for index in matched_columns])
            for row in old.cell_keys
        ],
        [(" ".join(row[: new.label_column_count]), [row[index] for index in matched_columns]) for row in new.cell_keys],
    )
    for column, name in enumerate(new.column_names):
        if column not in column_pairs:
            values = " | ".join(new.get_cell_text(row, column) for row in range(len(new.row_labels)))
            yield CellChange(row=None, column=name, old=None, new=values)
        elif new.header_keys[column] != old.header_keys[column_pairs[column]]:
            yield CellChange(row="header", column=name, old=old.column_names[column_pairs[column]], new=name)
    for column in sorted(set(range(len(old.column_names))) - set(column_pairs.values())):
        values = " | ".join(old.get_cell_text(row, column) for row in range(len(old.row_labels)))
        yield CellChange(row=None, column=old.column_names[column], old=values, new=None)
    reported_cell_ids = set()  # a spanning cell is reported once
    for row, label in enumerate(new.row_labels):
        if row not in row_pairs:
            yield CellChange(row=label, column=None, old=None, new=_format_row(new, row))
            continue
        for column in matched_columns:
            old_position = row_pairs[row], column_pairs[column]
            cell_ids = id(old.cells[old_position[0]][old_position[1]]), id(new.cells[row][column])
            if (
                old.cell_keys[old_position[0]][old_position[1]] != new.cell_keys[row][column]
                and cell_ids not in reported_cell_ids
            ):
                reported_cell_ids.add(cell_ids)
                yield CellChange(
                    row=label,
                    column=new.column_names[column],
                    old=old.get_cell_text(*old_position),
                    new=new.get_cell_text(row, column),
                )
    for row in sorted(set(range(len(old.row_labels))) - set(row_pairs.values())):
        yield CellChange(row=old.row_labels[row], column=None, old=_format_row(old, row), new=None)


def _format_row(version: _TableVersion, row: int) -> str:
    return " | ".join(version.get_cell_text(row, column) for column in range(len(version.column_names)))


def _match_rows_or_columns(old: list[tuple[str, list[str]]], new: list[tuple[str, list[str]]]) -> dict[int, int]:
    """Match (label, cell keys) entries of `new` with those of `old`; map new index to old index.

    A label that is unique in both versions decides the match. Other entries match by their cells, in any order.
    """
    pairs = match_unique_keys([label for label, _ in old], [label for label, _ in new])
    unmatched_old = sorted(set(range(len(old))) - set(pairs.values()))
    unmatched_new = sorted(set(range(len(new))) - set(pairs))

    def build_items(lines: list[tuple[str, list[str]]], indexes: list[int]) -> list[DiffItem]:
        return [
            DiffItem("", (lines[index][0], *sorted(filter(None, lines[index][1]))), [lines[index][0]])
            for index in indexes
        ]

    return pairs | {
        unmatched_new[index]: unmatched_old[old_index]
        for index, old_index in match_items(build_items(old, unmatched_old), build_items(new, unmatched_new)).items()
    }
