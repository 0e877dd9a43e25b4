"""Arrangement of a table's phrases in a grid, with header rows, wrapped cells and spanning cells."""

import re
from collections import Counter
from itertools import pairwise

from udom.readers.pdf.floats.cells import (
    CellContent,
    assign_phrases_to_cells,
    find_column_boundaries,
    get_column_range,
    group_by_baseline,
    is_tight_table,
)
from udom.readers.pdf.layout.lines import Line
from udom.readers.pdf.page.elements import Rect, compute_bbox, measure_horizontal_overlap

_Row = list[CellContent]
_NUMERIC_CELL = re.compile(r"[-−+<>≤≥~∼(\[$]*\d[^a-z]*|[-–—✓✗×]")
_MAX_HEADER_ROW_COUNT = 4


def build_cell_grid(
    phrases: list[Line], horizontal_rules: list[Rect], vertical_rules: list[Rect]
) -> tuple[list[CellContent], int]:
    """Return the cells of a table in row-major order, including empty ones, and the number of header rows."""
    phrase_rows = group_by_baseline(phrases)
    column_boundaries = find_column_boundaries(phrase_rows)
    is_tight = is_tight_table(phrase_rows)
    rules_by_boundary = _group_rules_by_boundary(column_boundaries, phrases, vertical_rules)
    table_width = max(phrase.x1 for phrase in phrases) - min(phrase.x0 for phrase in phrases)
    row_groups: list[list[_Row]] = [[]]  # The rows between each pair of long rules.
    for phrase_row, lower_row in zip(phrase_rows, [*phrase_rows[1:], None], strict=True):
        row = assign_phrases_to_cells(phrase_row, column_boundaries, is_tight)
        _span_cells_between_vertical_rules(row, rules_by_boundary)
        row_groups[-1].append(row)
        rules_below = [
            rule
            for rule in horizontal_rules
            if lower_row and phrase_row[0].baseline < rule.top < lower_row[0].baseline - 0.5 * lower_row[0].size
        ]
        is_title = len(row_groups) == len(row_groups[0]) == len(row) == 1 and len(column_boundaries) > 1
        if (
            any(rule.x1 - rule.x0 > (0.93 if len(row_groups) == 1 else 0.6) * table_width for rule in rules_below)
            and not is_title
        ):
            row_groups.append([])
        elif len(row_groups) == 1:
            _span_cells_over_short_rules(row, rules_below, column_boundaries)
    if len(row_groups) > 2 and _is_second_header_row(row_groups[0], row_groups[1]):
        row_groups[:2] = [row_groups[0] + row_groups[1]]
    is_ruled = len(row_groups) > 3 and sum(map(_is_single_wrapped_row, row_groups)) > 0.8 * len(row_groups)
    has_header = len(row_groups) > 1 and len(row_groups[0]) <= _MAX_HEADER_ROW_COUNT + 2
    rows: list[_Row] = []
    header_row_count = 1
    for index, row_group in enumerate(row_groups):
        is_header = has_header and not index
        group_rows = (
            [_merge_rows(row_group)]
            if (is_ruled or is_header) and _is_single_wrapped_row(row_group, is_header)
            else _merge_wrapped_rows(row_group, is_header)
        )
        if is_header:
            _span_centered_headers(group_rows, phrase_rows, column_boundaries)
            header_row_count = min(len(group_rows), _MAX_HEADER_ROW_COUNT)
        if len(row_groups) > 1 and (is_header or len(row_groups) > 2 or len(group_rows) < 6):
            _assign_row_spans(group_rows, is_header)
        rows += group_rows
    return _fill_grid(_merge_group_label_rows(rows), len(column_boundaries) + 1), header_row_count


def _group_rules_by_boundary(
    column_boundaries: list[float], phrases: list[Line], vertical_rules: list[Rect]
) -> list[list[Rect]]:
    """Return, for each column boundary, the `vertical_rules` that are drawn along it."""
    rules_by_boundary: list[list[Rect]] = [[] for _ in column_boundaries]
    for rect in vertical_rules if column_boundaries else []:
        index = min(
            range(len(column_boundaries)), key=lambda boundary_index: abs(column_boundaries[boundary_index] - rect.x0)
        )
        min_x, max_x = sorted((column_boundaries[index], rect.x0))
        if not any(min_x < phrase.x0 and phrase.x1 < max_x for phrase in phrases):
            rules_by_boundary[index].append(rect)
    return rules_by_boundary


def _span_cells_between_vertical_rules(row: _Row, rules_by_boundary: list[list[Rect]]) -> None:
    """Extend a cell of `row` across the boundaries where the table's vertical rules are omitted in that row."""
    row_y = row[0].lines[0].baseline - 2
    is_rule_omitted = [
        bool(rules) and not any(rule.top < row_y < rule.bottom for rule in rules) for rules in rules_by_boundary
    ]
    for cell in row if any(is_rule_omitted) else []:
        first, end = cell.column, cell.column + cell.colspan
        while first and is_rule_omitted[first - 1]:
            first -= 1
        while end <= len(is_rule_omitted) and is_rule_omitted[end - 1]:
            end += 1
        if not any(other.columns & set(range(first, end)) for other in row if other is not cell):
            cell.column, cell.colspan = first, end - first


def _span_cells_over_short_rules(row: _Row, rules: list[Rect], column_boundaries: list[float]) -> None:
    """Set the column span of each header cell of `row` to the columns that the short rule under it covers."""
    for rule in rules:
        cells_above = [cell for cell in row if measure_horizontal_overlap(cell.lines[0], rule) > 0]
        first, last = get_column_range(Rect(rule.x0 + 6, 0, rule.x1 - 6, 0), column_boundaries)
        if len(cells_above) == 1 and not any(
            cell.columns & set(range(first, last + 1)) for cell in row if cell is not cells_above[0]
        ):
            cells_above[0].column, cells_above[0].colspan = first, last - first + 1


def _span_centered_headers(
    header_rows: list[_Row], phrase_rows: list[list[Line]], column_boundaries: list[float]
) -> None:
    """Extend each header cell above another header row across the unoccupied columns on which it is centered."""
    phrases_by_column: dict[int, list[Line]] = {}
    for phrase in (phrase for phrase_row in phrase_rows[1:] for phrase in phrase_row):
        first, last = get_column_range(phrase, column_boundaries)
        if first == last:
            phrases_by_column.setdefault(first, []).append(phrase)
    boxes = {column: compute_bbox(column_phrases) for column, column_phrases in phrases_by_column.items()}
    for row, lower_row in pairwise(header_rows):
        lower_columns = {column for cell in lower_row for column in cell.columns}
        for cell in row:
            available_columns = (lower_columns & set(boxes)) - {
                column for other in row if other is not cell for column in other.columns
            } | cell.columns & set(boxes)
            line, current_range = cell.lines[0], (cell.column, cell.column + cell.colspan - 1)
            starts = [
                candidate
                for candidate in range(cell.column, -1, -1)
                if set(range(candidate, cell.column + 1)) <= available_columns
            ]
            ends = [
                candidate
                for candidate in range(current_range[1], len(column_boundaries) + 1)
                if set(range(current_range[1], candidate + 1)) <= available_columns
            ]
            max_colspan = len(lower_columns) // max(len(row), 1) + 1
            candidates = [
                (start, end)
                for start in starts
                for end in ends
                if end - start < max_colspan
                and abs(boxes[start].x0 + boxes[end].x1 - line.x0 - line.x1) < 1.2 * line.size
            ]
            if candidates and cell.colspan < 3:
                first, last = max(candidates, key=lambda pair: pair[1] - pair[0])
                cell.column, cell.colspan = first, last - first + 1


def _is_second_header_row(upper_group: list[_Row], lower_group: list[_Row]) -> bool:
    """Return whether `lower_group` is one row of text cells under spanning headers in `upper_group`."""
    return (
        len(lower_group) == 1
        and len(lower_group[0]) > len(upper_group[-1]) + 1
        and not any(map(_is_numeric_cell, lower_group[0]))
    )


def _is_numeric_cell(cell: CellContent) -> bool:
    """Return whether `cell` starts with a line that is a number, a dash or a check mark."""
    return bool(_NUMERIC_CELL.fullmatch(cell.lines[0].text))


def _is_single_wrapped_row(row_group: list[_Row], is_header: bool = False) -> bool:
    """Return whether `row_group`, the lines between two rules, is one table row whose cells wrap."""
    numeric_counts = Counter(cell.column for row in row_group for cell in row if _is_numeric_cell(cell))
    spans = sorted({(cell.column, cell.colspan) for row in row_group for cell in row})
    has_overlap = any(column + colspan > next_column for (column, colspan), (next_column, _) in pairwise(spans))
    if has_overlap or (not is_header and max(numeric_counts.values(), default=0) > 1):
        return False
    if is_header:
        return all(
            _is_wrapped_continuation(upper_row, row)
            or _is_interleaved_row(upper_row, row)
            or 2 * len(row) <= len(upper_row)
            for upper_row, row in pairwise(row_group)
        )
    full_row_count = sum(
        len(row) == len(spans) and all(cell.lines[0].text[0].isupper() for cell in row) for row in row_group
    )
    return full_row_count < 2 and all(
        _is_interleaved_row(upper_row, row) or any(" " in cell.lines[0].text for cell in upper_row)
        for upper_row, row in pairwise(row_group)
    )


def _merge_rows(rows: list[_Row]) -> _Row:
    """Merge `rows` into one row, concatenating the lines of the cells in each column."""
    cells: dict[int, CellContent] = {}
    for cell in (cell for row in rows for cell in row):
        if cells.setdefault(cell.column, cell) is not cell:
            cells[cell.column].lines += cell.lines
    return sorted(cells.values(), key=lambda cell: cell.column)


def _get_last_baseline(row: _Row) -> float:
    """Return the lowest baseline of `row`, ignoring cells that span rows unless all of them do."""
    return (
        max(cell.lines[-1].baseline for cell in row if cell.rowspan == 1)
        if any(cell.rowspan == 1 for cell in row)
        else row[0].lines[-1].baseline
    )


def _is_interleaved_row(upper_row: _Row, row: _Row) -> bool:
    """Return whether `row` is less than a line below `upper_row`, as when one is centered beside several lines."""
    return row[0].lines[0].baseline - _get_last_baseline(upper_row) < 0.85 * row[0].lines[0].size


def _is_wrapped_continuation(upper_row: _Row, row: _Row) -> bool:
    """Return whether the cells of `row` continue the text of the cells of `upper_row`."""
    upper_cells = {cell.column: cell for cell in upper_row}
    if not all(cell.column in upper_cells and upper_cells[cell.column].colspan >= cell.colspan for cell in row):
        return False

    def is_continuation(cell: CellContent) -> bool:
        upper_text, text = upper_cells[cell.column].lines[-1].text, cell.lines[0].text
        return (
            (text[0].islower() and len(upper_text) > 8)
            or (upper_text.endswith((",", "-")) and len(upper_text) > 3)
            or (text[0] == "(" and cell.column > 0 and not _is_numeric_cell(cell))
        )

    lacks_cells = len(row) < len(upper_row)
    return (
        any(map(is_continuation, row))
        and not any(_is_numeric_cell(cell) and _is_numeric_cell(upper_cells[cell.column]) for cell in row)
        and (
            lacks_cells
            or (2 * sum(map(is_continuation, row)) > len(row) and any(cell.lines[-1].is_prose for cell in upper_row))
        )
    )


def _merge_wrapped_rows(row_group: list[_Row], is_header: bool) -> list[_Row]:
    """Convert `row_group`, which has a row for each baseline, to table rows by merging wrapped and centered cells."""
    rows: list[_Row] = []
    for index, row in enumerate(row_group):
        upper_row = rows[-1] if rows else []
        occupied_columns = {column for cell in upper_row for column in cell.columns}
        if (
            upper_row
            and _is_interleaved_row(upper_row, row)
            and not any(cell.columns & occupied_columns for cell in row)
        ):
            lower_row = row_group[index + 1] if index + 1 < len(row_group) else []
            if (
                lower_row
                and _is_interleaved_row(row, lower_row)
                and len(row) < len(lower_row) + is_header
                and not any(cell_a.columns & cell_b.columns for cell_a in row for cell_b in lower_row)
            ):
                for cell in row:
                    cell.rowspan = 2
            rows[-1] = sorted(upper_row + row, key=lambda cell: cell.column)
        elif upper_row and (
            _is_wrapped_continuation(upper_row, row)
            or (
                _is_interleaved_row(upper_row, row)
                and {cell.column for cell in row} <= {cell.column for cell in upper_row}
            )
        ):
            rows[-1] = _merge_rows([upper_row, row])
        else:
            rows.append(row)
    return rows


def _assign_row_spans(rows: list[_Row], is_header: bool) -> None:
    """Extend a cell across all `rows` if it is alone in its column and is vertically centered or a header.

    `rows` are the rows between two rules.
    """
    if len(rows) < 2:
        return
    cell_counts = Counter(column for row in rows for cell in row for column in cell.columns)
    center_y = (min(cell.lines[0].baseline for cell in rows[0]) + _get_last_baseline(rows[-1])) / 2
    for row in rows:
        for cell in row[:] if len(row) > 1 else []:
            box = compute_bbox(cell.lines)
            is_centered = (
                abs((box.top + box.bottom) / 2 + 0.26 * cell.lines[0].size - center_y) < 0.45 * cell.lines[0].size
            )
            is_top_header = is_header and row is rows[0]
            if all(cell_counts[column] == 1 for column in cell.columns) and (
                is_top_header or (is_centered and (not _is_numeric_cell(cell) or not cell.column))
            ):
                row.remove(cell)
                cell.rowspan = len(rows)
                rows[0].append(cell)


def _merge_group_label_rows(rows: list[_Row]) -> list[_Row]:
    """Merge each row that contains only a group label into the row above it.

    The label of a group of rows may lie between two of them, which both have an empty first column.
    """
    result = rows[:1]
    for row, lower_row in zip(rows[1:], [*rows[2:], []], strict=False):
        is_label = len(row) == row[0].colspan == 1 and row[0].column == 0 if row else False
        if is_label and lower_row and all(cell.column for cell in (*result[-1], *lower_row)) and len(result) > 1:
            result[-1] = row + result[-1]
        else:
            result.append(row)
    return result


def _fill_grid(rows: list[_Row], column_count: int) -> list[CellContent]:
    """Return the cells of `rows` in row-major order, adding empty cells and shrinking overlapping spans."""
    cells: list[CellContent] = []
    covered: set[tuple[int, int]] = set()
    for row_index, row in enumerate(rows):
        cells_by_column = {cell.column: cell for cell in sorted(row, key=lambda cell: cell.column)}
        for column in range(column_count):
            if (row_index, column) in covered:
                if column in cells_by_column:
                    cells[-1].lines += cells_by_column[column].lines
                continue
            cell = cells_by_column.get(column) or CellContent([], column, 1)
            cell.row = row_index
            while cell.colspan > 1 and any((row_index, other) in covered for other in cell.columns):
                cell.colspan -= 1
            if row_index + cell.rowspan > len(rows) or any(
                other.columns & cell.columns
                for later_row in rows[row_index + 1 : row_index + cell.rowspan]
                for other in later_row
            ):
                cell.rowspan = 1
            covered |= {(row_index + row_offset, other) for row_offset in range(cell.rowspan) for other in cell.columns}
            cells.append(cell)
    return cells
