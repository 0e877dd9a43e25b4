"""Detection of display formulas and their equation numbers."""

import re
from math import inf

from udom.readers.pdf.formulas.symbols import FUNCTION_NAMES
from udom.readers.pdf.layout.lines import Line
from udom.readers.pdf.layout.markers import find_list_marker
from udom.readers.pdf.layout.style import BodyStyle
from udom.readers.pdf.page.elements import TextRun

_EQUATION_NUMBER = re.compile(
    r"\(((?:[A-Z]{1,3}[.-]?)?\d{1,3}(?:[.-]\d{1,3}){0,3}\.?[a-z]?[′'’*∗]*|[*∗⋆†]{1,3}|[A-Z]\.\w+)\)"
)
_WORD = re.compile(r"[(“]?([^\W\d_]{2,}(?:[-’][^\W\d_]+)*|a)[.,;:)”]*")
_OPERATOR_NAMES = FUNCTION_NAMES | {
    "Tr",
    "tr",
    "Im",
    "Re",
    "Var",
    "Cov",
    "Hom",
    "diag",
    "sgn",
    "supp",
    "mod",
    "const",
    "dist",
}
_OPERATOR = re.compile(r"[=<>≤≥≈∼≡∈→+−×]")
_MIN_NUMBER_GAP_EM = 0.45  # Between a formula and its equation number.
_MAX_LOOKBACK_LINE_COUNT = 6
_MIN_DISPLAY_INDENT_EM = 3.6  # Paragraphs and list items are indented less.


def find_equation_number(line: Line) -> tuple[str, list[TextRun]] | None:
    """Return the equation number at either margin of `line` and the runs that draw it, or None."""
    runs = line.runs
    for run_count in range(1, min(len(runs), 5) + 1):
        label_runs, other_runs = runs[-run_count:], runs[:-run_count]
        if line.text.endswith(")") and (match := _EQUATION_NUMBER.fullmatch("".join(run.text for run in label_runs))):
            gap = label_runs[0].x0 - max((run.x1 for run in other_runs), default=-inf)
            if line.right_indent < 1.5 * line.size:
                # An overwide formula touches its number, or pushes it out of the column.
                is_crowded = (
                    line.math_glyph_count > 3 and not line.is_prose and other_runs and other_runs[-1].text[-1] in ".,"
                )
                is_number = gap > _MIN_NUMBER_GAP_EM * line.size or bool(is_crowded)
            else:
                is_number = line.math_glyph_count > 3 and gap > 0.9 * line.size and match[1][-1].isdigit()
            if is_number:
                return match[1], label_runs
        label_runs, other_runs = runs[:run_count], runs[run_count:]
        is_at_left_margin = line.text.startswith("(") and line.indent < 0.3 * line.size
        match = _EQUATION_NUMBER.fullmatch("".join(run.text for run in label_runs)) if is_at_left_margin else None
        if match and min((run.x0 for run in other_runs), default=inf) - label_runs[-1].x1 > 0.9 * line.size:
            return match[1], label_runs
    return None


def find_display_lines(lines: list[Line], style: BodyStyle) -> set[Line]:
    """Return the `lines` that belong to display formulas."""
    displays: set[Line] = set()
    previous = None
    for line in lines:
        if not (line.is_prose and line.indent < line.size and line.max_gap < line.size) and _is_display_line(
            line, previous, previous in displays, style
        ):
            displays.add(line)
        previous = line
    # Add the fragments that contain no math, such as a denominator, "otherwise" or the label of a brace.
    for ordered_lines in (lines, lines[::-1]):
        recent_lines: list[Line] = []  # A tall brace in one of these lines may extend past the last one.
        for line in ordered_lines:
            if line in displays or any(_is_display_fragment(line, other) for other in recent_lines):
                displays.add(line)
                recent_lines = [*recent_lines[-_MAX_LOOKBACK_LINE_COUNT:], line]
            elif recent_lines:
                recent_lines = []
    return displays


def _count_word_characters(line: Line) -> tuple[int, int, bool]:
    """Return the character counts of `line` inside and outside words, and whether it starts with a word."""
    letter_count = other_count = 0
    starts_with_word = False
    runs = line.runs
    for index, run in enumerate(runs):
        match = not run.font.math and run.size > 0.85 * line.size and _WORD.fullmatch(run.text)
        is_attached = index + 1 < len(runs) and not runs[index + 1].has_space_before and run.text[-1].isalpha()
        if (
            match
            and not is_attached
            and match[1] not in _OPERATOR_NAMES
            and (run.has_space_before or not index)
            and not (run.font.italic and len(match[1]) < 3 and line.indent > _MIN_DISPLAY_INDENT_EM * line.size)
        ):
            letter_count += len(run.text)
            starts_with_word |= not index
        else:
            other_count += len(run.text)
    return letter_count, other_count, starts_with_word


def _is_display_line(line: Line, previous: Line | None, follows_display: bool, style: BodyStyle) -> bool:
    """Return whether `line` is a display formula, judging by its math, indentation and equation number."""
    em = style.size
    has_math = bool(line.math_glyph_count) or bool(_OPERATOR.search(line.text) and not line.runs[0].font.mono)
    equation_number = find_equation_number(line)
    if not (has_math or equation_number) or line.size > 1.15 * em:
        return False
    letter_count, other_count, starts_with_word = _count_word_characters(line)
    if equation_number:
        is_number_only = len(equation_number[1]) == len(line.runs)
        if is_number_only:
            return line.indent > em or follows_display or previous is None or previous.right_indent > em
        if equation_number[1][0] is line.runs[0]:
            return has_math and (line.max_gap > 2 * em or letter_count < other_count / 2)
        if (
            line.max_gap > 1.5 * em
            or (line.indent > em and letter_count < other_count)
            or letter_count < other_count / 4
        ):
            return has_math or line.indent > _MIN_DISPLAY_INDENT_EM * em
    if find_list_marker(line) and line.indent < _MIN_DISPLAY_INDENT_EM * em and not follows_display:
        return False
    if previous and not follows_display and _is_paragraph_continuation(previous, line, style):
        return False
    if not letter_count:
        return line.indent > 0.5 * em or line.right_indent < 3 * em or follows_display or line.right_indent > 0.5 * em
    is_centered = abs(line.indent - line.right_indent) < 1.5 * em and line.indent > 0.8 * em
    if line.indent > _MIN_DISPLAY_INDENT_EM * em:
        return other_count > letter_count * (0.25 if is_centered or follows_display else 0.7) or (
            line.max_gap > 0.9 * em and other_count > letter_count / 4
        )
    if starts_with_word:
        return is_centered and line.indent > 2 * em and other_count > 2 * letter_count
    is_separated = (
        line.indent > em
        or follows_display
        or (previous is not None and previous.right_indent > 3 * em and line.indent < 0.3 * em)
    )
    return (is_centered and other_count > letter_count) or (other_count > 4 * letter_count and is_separated)


def _is_paragraph_continuation(previous: Line, line: Line, style: BodyStyle) -> bool:
    """Return whether `line` is positioned as the next line of the paragraph of `previous`, ignoring its math."""
    em = style.size
    if previous.page is not line.page or previous.column_left != line.column_left:
        return previous.right_indent < em and line.indent < 0.3 * em and line.max_gap < em
    is_close = line.top - previous.bottom < style.get_leading(line.size) - 0.92 * line.size + 0.3 * em
    is_aligned = line.indent < 0.3 * em or abs(line.x0 - previous.x0) < 1
    has_hanging_indent = any(abs(run.x0 - line.x0) < 1 for run in previous.runs[1:4])
    return (
        is_close
        and (is_aligned or has_hanging_indent)
        and previous.right_indent < (em if style.is_justified else 6 * em)
    )


def _is_display_fragment(line: Line, display_line: Line) -> bool:
    """Return whether `line` is close enough to `display_line` to be part of the same formula."""
    if (
        line.page is not display_line.page
        or line.column_left > display_line.column_right
        or line.column_right < display_line.column_left
    ):
        return False
    gap = max(line.top - display_line.bottom, display_line.top - line.bottom)
    em = max(line.size, display_line.size)
    if not line.is_prose and line.indent > em and not _count_word_characters(line)[0] and not find_list_marker(line):
        return gap < 0.6 * em
    if line.indent < _MIN_DISPLAY_INDENT_EM * em or (line.is_prose and line.right_indent < em):
        return gap < -0.2 * em and not line.is_prose and not (line.indent < 2 * em and _count_word_characters(line)[2])
    return gap < (0.1 if line.is_prose else 0.6) * em
