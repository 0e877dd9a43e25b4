"""Splitting of a table's lines into cells: gaps and rules separate columns, and baselines separate rows."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from operator import itemgetter

from udom.readers.pdf.layout.lines import Line, build_line
from udom.readers.pdf.page.elements import Rect, TextRun, compute_bbox

_MIN_CELL_GAP_EM = 0.52  # The spaces in a sentence are narrower.
_MIN_TIGHT_CELL_GAP_EM = 0.36  # Sufficient where the other rows show a column boundary.
_NUMBER = re.compile(r"[-−+]?\d[\d.,]*[%)]?|[-–—]")


@dataclass(eq=False)
class CellContent:
    """The lines of one table cell, and its position in the grid."""

    lines: list[Line]
    column: int
    colspan: int
    row: int = 0
    rowspan: int = 1

    @property
    def columns(self) -> set[int]:
        """The indexes of the columns that the cell spans."""
        return set(range(self.column, self.column + self.colspan))


def split_into_phrases(line: Line, vertical_rules: list[Rect]) -> list[Line]:
    """Split `line` at each possible cell boundary: a wide gap, a vertical rule or a space between numbers."""
    rule_xs = sorted((rect.x0 + rect.x1) / 2 for rect in vertical_rules if rect.top < line.baseline - 1 < rect.bottom)
    groups: list[list[TextRun]] = []
    right_edge = baseline = 0.0
    for run in line.runs:
        if groups:
            previous = groups[-1][-1]
            em = max(run.size, previous.size)
            gap = run.x0 - right_edge
            are_both_numbers = (
                run.has_space_before
                and gap > 0.3 * em
                and _NUMBER.fullmatch(run.text)
                and _NUMBER.fullmatch(previous.text)
                and previous.text[-1] != ","
            )
            has_rule_between = gap > 0 and bisect_left(rule_xs, right_edge - 0.5) < bisect_right(rule_xs, run.x0 + 0.5)
            is_other_baseline = (
                abs(run.baseline - baseline) > 0.45 * em and run.size > 0.9 * line.size and not run.font.extension
            )
            if not (gap > _MIN_CELL_GAP_EM * em or has_rule_between or are_both_numbers or is_other_baseline):
                groups[-1].append(run)
                right_edge = max(right_edge, run.x1)
                baseline = run.baseline if run.size > 0.9 * line.size else baseline
                continue
        groups.append([run])
        right_edge, baseline = run.x1, run.baseline
    return [build_line(runs, line.page) for runs in groups]


def group_by_baseline(phrases: list[Line]) -> list[list[Line]]:
    """Group `phrases` into rows from top to bottom, each sorted from left to right."""
    rows: list[list[Line]] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.baseline):
        if rows and phrase.baseline - rows[-1][0].baseline < 0.3 * phrase.size:
            rows[-1].append(phrase)
        else:
            rows.append([phrase])
    return [sorted(row, key=lambda phrase: phrase.x0) for row in rows]


def find_column_boundaries(rows: list[list[Line]]) -> list[float]:
    """Return the x of each boundary between the table columns that `rows` form.

    The boundaries are local minima in the number of phrases that cover each x.
    """
    events = sorted(
        (x, delta)
        for row in rows
        if len(row) > 1 or len(rows) < 3
        for phrase in row
        for x, delta in ((phrase.x0, 1), (phrase.x1, -1))
    )
    coverages = list(accumulate(delta for _, delta in events))
    column_boundaries: list[float] = []
    peak = 0
    local_minimum: tuple[int, float] | None = None  # The coverage and x of the minimum since the peak.
    for index, coverage in enumerate(coverages):
        if (
            local_minimum
            and coverage > local_minimum[0]
            and (local_minimum[0] == 0 or 2 * local_minimum[0] < min(peak, coverage))
        ):
            column_boundaries.append(local_minimum[1])
            peak, local_minimum = coverage, None
        elif coverage >= peak and not (local_minimum and 2 * local_minimum[0] < peak):
            peak, local_minimum = coverage, None
        elif (
            (local_minimum is None or coverage < local_minimum[0])
            and index + 1 < len(events)
            and events[index + 1][0] - events[index][0] > 1
        ):
            local_minimum = (coverage, (events[index][0] + events[index + 1][0]) / 2)
    return _remove_false_columns(
        [boundary for boundary in column_boundaries if not _is_false_gap(boundary, rows)], rows
    )


def _is_false_gap(boundary: float, rows: list[list[Line]]) -> bool:
    """Return whether `boundary` comes only from spaces in justified text that are aligned by chance.

    Other lines of the same text cross such a boundary.
    """
    crossing_count = sum(phrase.x0 < boundary < phrase.x1 and phrase.is_prose for row in rows for phrase in row)
    phrases_after_gap = [
        right
        for row in rows
        for left, right in pairwise(row)
        if left.x1 < boundary < right.x0 and right.x0 - left.x1 < 2 * left.size
    ]
    return 0 < len(phrases_after_gap) <= crossing_count and all(
        phrase.text[0].islower() for phrase in phrases_after_gap
    )


def _remove_false_columns(column_boundaries: list[float], rows: list[list[Line]]) -> list[float]:
    """Remove the `column_boundaries` that create a column for a header alone, and return the others.

    A header may be narrower than the gap under it, or offset from its numbers.
    """
    while True:
        rows_by_column: list[set[int]] = [set() for _ in range(len(column_boundaries) + 1)]
        for index, row in enumerate(rows):
            for phrase in row:
                first, last = get_column_range(phrase, column_boundaries)
                if first == last:
                    rows_by_column[first].add(index)
        for column, (left, right) in enumerate(pairwise(rows_by_column)):
            fewer_rows, more_rows = sorted((left, right), key=len)
            if not fewer_rows or (
                not fewer_rows & more_rows
                and len(more_rows) > 2 * len(fewer_rows)
                and (column or fewer_rows is right)
                and max(fewer_rows) < min(more_rows) + 1
            ):
                del column_boundaries[column]
                break
            next_rows = rows_by_column[column + 2 : column + 3]
            if (
                next_rows and not right & (left | next_rows[0]) and len(left & next_rows[0]) > 1
            ):  # Centered across both neighboring columns.
                column_boundaries[column : column + 2] = [
                    (column_boundaries[column] + column_boundaries[column + 1]) / 2
                ]
                break
        else:
            return column_boundaries


def get_column_range(box: Line | Rect, column_boundaries: list[float]) -> tuple[int, int]:
    """Return the indexes of the first and last table columns that `box` overlaps."""
    first = bisect_right(column_boundaries, box.x0 + 1)
    return first, max(first, bisect_left(column_boundaries, box.x1 - 1))


def _split_at_column_boundaries(phrase: Line, column_boundaries: list[float], min_column_count: int) -> list[Line]:
    """Split a `phrase` that spans several columns into one phrase per cell, if its gaps match the boundaries.

    In a tight table, adjacent cells are barely further apart than words. A phrase whose words fall into
    `min_column_count` or more consecutive columns is split into that many cells.
    """
    first, last = get_column_range(phrase, column_boundaries)
    if first == last:
        return [phrase]
    runs = phrase.runs
    gaps = {index: run.x0 - runs[index - 1].x1 for index, run in enumerate(runs) if index and run.has_space_before}
    words = [runs[start:end] for start, end in pairwise([0, *gaps, len(runs)])]
    columns = [bisect_left(column_boundaries, (word[0].x0 + word[-1].x1) / 2) for word in words]
    is_one_word_per_column = len(set(columns)) == last - first + 1 >= max(min_column_count, len(words) - 1)
    if is_one_word_per_column and all(
        _measure_boundary_overlap(compute_bbox(word), column_boundaries) < 0.6 * phrase.size for word in words
    ):
        cells = groupby(zip(columns, words, strict=True), key=itemgetter(0))
        return [build_line([run for _, word in cell for run in word], phrase.page) for _, cell in cells]
    for index, gap in gaps.items():
        run = runs[index]
        is_widest = all(
            gap > 1.25 * other_gap
            for other_index, other_gap in gaps.items()
            if other_index != index and other_gap < _MIN_TIGHT_CELL_GAP_EM * run.size
        )
        is_at_boundary = any(
            run.x0 - gap - run.size < boundary < run.x0 + run.size for boundary in column_boundaries[first:last]
        )
        if gap > _MIN_TIGHT_CELL_GAP_EM * run.size and is_widest and is_at_boundary:
            remaining = _split_at_column_boundaries(
                build_line(runs[index:], phrase.page), column_boundaries, min_column_count
            )
            return [build_line(runs[:index], phrase.page), *remaining]
    return [phrase]


def _measure_boundary_overlap(box: Rect, column_boundaries: list[float]) -> float:
    """Return how far `box` extends across a column boundary, measured on the side where it is shorter."""
    return max((min(boundary - box.x0, box.x1 - boundary) for boundary in column_boundaries), default=0)


def is_tight_table(rows: list[list[Line]]) -> bool:
    """Return whether more than a third of the gaps between adjacent cells in `rows` are under 0.8 em."""
    gaps = [(right.x0 - left.x1) / left.size for row in rows for left, right in pairwise(row) if left.size]
    return bool(gaps) and sorted(gaps)[len(gaps) // 3] < 0.8


def assign_phrases_to_cells(row: list[Line], column_boundaries: list[float], is_tight: bool) -> list[CellContent]:
    """Convert the phrases of one `row` to cells with their column indexes and column spans."""
    is_mostly_numeric = 2 * sum(bool(_NUMBER.fullmatch(phrase.text)) for phrase in row) > len(row)
    min_column_count = len(column_boundaries) + 2 if len(row) == 1 else 2 if is_tight or is_mostly_numeric else 3
    cells: list[CellContent] = []
    for phrase in (
        part
        for row_phrase in row
        for part in _split_at_column_boundaries(row_phrase, column_boundaries, min_column_count)
    ):
        first, last = get_column_range(phrase, column_boundaries)
        if cells and first < cells[-1].column + cells[-1].colspan:
            previous_cell = cells[-1]
            if phrase.x0 - previous_cell.lines[-1].x1 > phrase.size and last > first:
                first += 1
            elif phrase.x0 - previous_cell.lines[-1].x1 > phrase.size and previous_cell.colspan > 1:
                previous_cell.colspan -= 1
            else:
                previous_cell.lines.append(phrase)
                previous_cell.colspan = max(previous_cell.colspan, last - previous_cell.column + 1)
                continue
        cells.append(CellContent([phrase], first, last - first + 1))
    return cells
