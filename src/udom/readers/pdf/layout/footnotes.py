"""Detection of footnotes: small text at the bottom of a column, after a short rule or a superscript marker."""

import re
from collections import defaultdict

from udom.readers.pdf.layout.blocks import Block, mark_label_runs
from udom.readers.pdf.layout.lines import Line
from udom.readers.pdf.layout.style import BodyStyle

FOOTNOTE_SYMBOLS = "*∗⋆†‡§¶‖∥#"
_SUPERSCRIPT_MARKER = re.compile(rf"(?:\d{{1,3}}|[{FOOTNOTE_SYMBOLS}]{{1,3}}|[a-z])\)?")
_BASELINE_MARKER = re.compile(rf"(\d{{1,2}}(?=\.? [A-Z])|[{FOOTNOTE_SYMBOLS}]+)\.?")
_MAX_FOOTNOTE_SIZE_RATIO = 0.96  # Relative to the body font size.


def extract_footnotes(lines: list[Line], style: BodyStyle, earlier_footnotes: list[Block]) -> list[Block]:
    """Remove the footnotes from the `lines` of one page, and return them as blocks.

    Lines that continue a footnote from the previous page are appended to the last of `earlier_footnotes`.
    """
    lines_by_column: dict[float, list[Line]] = defaultdict(list)
    for line in lines:
        lines_by_column[line.column_left].append(line)
    footnotes: list[Block] = []
    extracted: set[Line] = set()
    for _, column_lines in sorted(lines_by_column.items()):
        footnote_lines = _find_footnote_lines(column_lines, style)
        extracted.update(footnote_lines)
        previous = None
        for line in footnote_lines:
            marker = _find_superscript_marker(line) or _find_baseline_marker(line, previous)
            last_footnote = next(reversed(footnotes or earlier_footnotes), None)
            if marker:
                mark_label_runs(line, len(marker))
                footnotes.append(
                    Block("footnote", [line], marker.rstrip(".)").replace("∗", "*"), page_number=line.page.number)
                )
            elif last_footnote and _is_footnote_continuation(last_footnote, line, previous):
                last_footnote.lines.append(line)
            else:
                footnotes.append(Block("footnote", [line], page_number=line.page.number))
            previous = line
    lines[:] = [line for line in lines if line not in extracted]
    return footnotes


def _find_footnote_lines(column_lines: list[Line], style: BodyStyle) -> list[Line]:
    """Return the lines of the footnote area at the bottom of a column, or an empty list."""
    page = column_lines[0].page
    sorted_lines = sorted(column_lines, key=lambda line: line.baseline)
    start = len(sorted_lines)
    while start and sorted_lines[start - 1].size < 1.02 * style.size and len(sorted_lines) - start < 40:
        start -= 1
    first_small_index = len(sorted_lines)
    while first_small_index and sorted_lines[first_small_index - 1].size < _MAX_FOOTNOTE_SIZE_RATIO * style.size:
        first_small_index -= 1
    for index in range(max(start, 1), len(sorted_lines)):
        previous, line = sorted_lines[index - 1], sorted_lines[index]
        if line.top - previous.bottom < 0.3 * line.size or line.top < 0.3 * page.height:
            continue
        is_small = index >= first_small_index
        has_separator_rule = any(
            previous.bottom < rule.top < line.top + 1
            and line.top - rule.top < 1.8 * style.size
            and abs(rule.x0 - line.column_left) < 3
            and 20 < rule.x1 - rule.x0 < (1.02 if is_small else 0.6) * (line.column_right - line.column_left)
            for rule in page.horizontal_rules
        )
        if not (has_separator_rule or is_small):
            continue
        has_marker = bool(_find_superscript_marker(line))
        follows_body = previous.size > line.size / _MAX_FOOTNOTE_SIZE_RATIO and line.top > 0.6 * page.height
        is_title_note = (
            page.number == 1
            and follows_body
            and line.top - previous.bottom > line.size
            and line.top > 0.7 * page.height
        )
        if (has_separator_rule and (has_marker or (is_small and not line.text.startswith("[")))) or (
            is_small and (is_title_note or (has_marker and follows_body))
        ):
            footnote_lines = set(sorted_lines[index:])
            return [line for line in column_lines if line in footnote_lines]
    return []


def _find_superscript_marker(line: Line) -> str:
    """Return the superscript footnote marker that starts `line`, or an empty string."""
    marker = ""
    for run in line.runs[:3]:
        if (
            run.size > 0.9 * line.size
            or run.baseline > line.baseline - 0.15 * line.size
            or (marker and run.has_space_before)
        ):
            break
        marker += run.text
    return marker if _SUPERSCRIPT_MARKER.fullmatch(marker) and line.indent < 4 * line.size else ""


def _find_baseline_marker(line: Line, previous: Line | None) -> str:
    """Return the footnote marker on the baseline that starts `line`, or an empty string."""
    match = _BASELINE_MARKER.match(line.text)
    return (
        match[0]
        if match and (previous is None or previous.right_indent > line.size or previous.text.endswith("."))
        else ""
    )


def _is_footnote_continuation(footnote: Block, line: Line, previous: Line | None) -> bool:
    """Return whether `line` continues `footnote`. `previous` is None for the first line of a footnote area."""
    last_line = footnote.lines[-1]
    if previous is None:
        return line.page.number - last_line.page.number <= 1 and (
            last_line.right_indent < last_line.size or not last_line.text.endswith(".")
        )
    is_new_note = line.page.number == 1 and previous.right_indent > 3 * line.size and previous.text.endswith(".")
    return not is_new_note and line.top - previous.bottom < line.size
