"""Detection of the columns of each page, and of the reading order of its lines."""

from collections import Counter, defaultdict
from itertools import pairwise
from statistics import median

from udom.readers.pdf.layout.lines import Line
from udom.readers.pdf.page.elements import compute_bbox, measure_horizontal_overlap, measure_vertical_overlap

_Column = tuple[float, float]
_MIN_COLUMN_LINE_COUNT = 4  # Only prose lines count.
_MAX_OVERHANG_PT = 12.0  # How far a line may extend beyond its column.
_MAX_LINE_GROUP_COUNT = 150  # A page with more groups is a figure, and stays in drawing order.


def assign_column_edges(lines_by_page: list[list[Line]]) -> None:
    """Set `column_left` and `column_right` on every line.

    Pages with the same layout are analyzed together, because some have little prose.
    """
    layouts = []
    column_count = 1
    prose_by_layout: dict[tuple[int, int, int], list[Line]] = defaultdict(list)
    for lines in filter(None, lines_by_page):
        page = lines[0].page
        prose_lines = [line for line in lines if line.is_prose]
        column_count = _detect_column_count(prose_lines, page.width) or column_count
        layouts.append((lines, layout_key := (column_count, page.number % 2, round(page.width))))
        prose_by_layout[layout_key] += prose_lines
    columns = {
        layout_key: _find_columns(prose_lines, layout_key[0]) for layout_key, prose_lines in prose_by_layout.items()
    }
    for lines, layout_key in layouts:
        box = compute_bbox(lines)
        _assign_lines_to_columns(lines, columns[layout_key] or [(box.x0, box.x1)])


def _detect_column_count(prose_lines: list[Line], page_width: float) -> int | None:
    """Return the number of text columns that `prose_lines` form, or None if the evidence is insufficient."""
    narrow_lines = [line for line in prose_lines if 0.22 * page_width < line.x1 - line.x0 < 0.47 * page_width]
    groups = _group_by_left_edge(narrow_lines)
    if len(groups) > 1:
        widths = [median(line.x1 - line.x0 for line in group) for group in groups]
        if min(widths) > 0.8 * max(widths):
            return len(groups)
    wide_line_count = sum(line.x1 - line.x0 >= 0.47 * page_width for line in prose_lines)
    return 1 if wide_line_count >= _MIN_COLUMN_LINE_COUNT and wide_line_count > len(narrow_lines) / 2 else None


def _group_by_left_edge(lines: list[Line]) -> list[list[Line]]:
    """Group the `lines` that start at about the same x, from left to right, omitting those that span two groups."""
    lines_by_x: dict[int, list[Line]] = defaultdict(list)
    for line in lines:
        lines_by_x[round(line.x0 / 4)].append(line)
    groups: list[tuple[float, float, list[Line]]] = []
    for group in sorted(lines_by_x.values(), key=len, reverse=True):
        x0, x1 = group[0].x0, median(line.x1 for line in group)
        overlapping = [other for other in groups if min(other[1], x1) > max(other[0], x0)]
        if not overlapping and len(group) >= _MIN_COLUMN_LINE_COUNT:
            groups.append((x0, x1, group))
        elif len(overlapping) == 1 and abs(overlapping[0][0] - x0) < 3 * _MAX_OVERHANG_PT:
            overlapping[0][2].extend(group)
    return [group for _, _, group in sorted(groups, key=lambda entry: entry[0])]


def _find_columns(prose_lines: list[Line], column_count: int) -> list[_Column]:
    """Return the left and right edges of each column that `prose_lines` form."""
    if not prose_lines:
        return []
    page_width = prose_lines[0].page.width
    groups = (
        _group_by_left_edge([line for line in prose_lines if 0.22 * page_width < line.x1 - line.x0 < 0.47 * page_width])
        if column_count > 1
        else []
    )
    return [_estimate_column_edges(group) for group in (groups if len(groups) > 1 else [prose_lines])]


def _estimate_column_edges(lines: list[Line]) -> _Column:
    """Return the left and right edges of a column from the most frequent edges of its `lines`."""
    left_counts = Counter(round(line.x0) for line in lines)
    right_counts = Counter(round(line.x1) for line in lines)
    max_left_count, max_right_count = max(left_counts.values()), max(right_counts.values())
    left = min(x for x, line_count in left_counts.items() if line_count >= 0.3 * max_left_count)
    if max_right_count > 0.2 * len(lines):
        return left, max(x for x, line_count in right_counts.items() if line_count >= 0.5 * max_right_count)
    return left, sorted(line.x1 for line in lines)[int(0.95 * (len(lines) - 1))]


def _assign_lines_to_columns(lines: list[Line], columns: list[_Column]) -> None:
    """Set the column edges of each line to the outer edges of the `columns` that it overlaps."""
    previous = None
    for line in lines:
        overlapping = columns
        if len(columns) > 1:
            overlapping = [
                (x0, x1)
                for x0, x1 in columns
                if line.x0 < x1 - _MAX_OVERHANG_PT / 4 and line.x1 > x0 + _MAX_OVERHANG_PT
            ]
            overlapping = overlapping or [min(columns, key=lambda column: abs(sum(column) - line.x0 - line.x1))]
        line.column_left, line.column_right = overlapping[0][0], overlapping[-1][1]
        # The last line of a paragraph that spans the columns may be too short to show it.
        if (
            previous
            and previous.column_left == line.column_left
            and previous.column_right > line.column_right
            and 0 < line.baseline - previous.baseline < 1.5 * line.size
        ):
            line.column_right = (
                previous.column_right if previous.x1 > line.column_right + 3 * _MAX_OVERHANG_PT else line.column_right
            )
        previous = line


def sort_in_reading_order(lines: list[Line]) -> list[Line]:
    """Return `lines` in reading order.

    This is the drawing order, except where a group of lines is clearly above or left of a group drawn earlier.
    """
    if all(
        line.bottom > previous.top or line.column_left > previous.column_right for previous, line in pairwise(lines)
    ):
        return lines
    groups: list[list[Line]] = []
    for line in lines:
        previous = groups[-1][-1] if groups else None
        is_other_column = previous and (
            previous.column_right < line.column_left or line.column_right < previous.column_left
        )
        if (
            previous
            and not is_other_column
            and -3 * previous.size < line.baseline - previous.baseline
            and line.top - previous.bottom < 1.2 * previous.size
        ):
            groups[-1].append(line)
        else:
            groups.append([line])
    if not 1 < len(groups) <= _MAX_LINE_GROUP_COUNT:
        return lines
    boxes = [compute_bbox(group) for group in groups]

    def should_precede(first: int, second: int) -> bool:
        if measure_horizontal_overlap(boxes[first], boxes[second]) > 0:
            return boxes[first].bottom <= boxes[second].top + 2
        if groups[first][0].column_left == groups[second][0].column_left:
            return boxes[first].bottom <= boxes[second].top
        return (
            groups[first][-1].column_right < groups[second][0].column_left
            and measure_vertical_overlap(boxes[first], boxes[second]) > 0
        )

    predecessors = {
        second: {first for first in range(len(groups)) if first != second and should_precede(first, second)}
        for second in range(len(groups))
    }
    ordered = []
    while predecessors:
        next_group = min(predecessors, key=lambda group: bool(predecessors[group]))
        ordered += groups[next_group]
        del predecessors[next_group]
        for remaining in predecessors.values():
            remaining.discard(next_group)
    return ordered
