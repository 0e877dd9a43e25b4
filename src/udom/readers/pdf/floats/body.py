"""Detection of lines that are unlikely to be in a float: paragraphs, headings and numbered equations."""

import re

from udom.readers.pdf.layout.lines import MAX_WORD_GAP_EM, Line, compute_font_style_ratio
from udom.readers.pdf.layout.style import BodyStyle

_NUMBERED_HEADING = re.compile(r"(?:[A-Z]|[IVX]+|\d+)(?:\.\d+)*\.? [A-Z]")
_EQUATION_NUMBER = re.compile(r".*\([A-Z]?[\d.]+[a-z]?\)")
_MIN_BODY_SIZE_RATIO = 0.78  # The size of references and footnotes, relative to the body font size.
_MIN_FULL_SIZE_RATIO = 0.97


def find_body_lines(lines: list[Line], style: BodyStyle) -> set[Line]:
    """Return the `lines` that look like paragraphs, headings or numbered equations."""
    body: set[Line] = set()
    for previous, line in zip([None, *lines], lines, strict=False):
        if line.runs[0].in_figure or line.size < _MIN_BODY_SIZE_RATIO * style.size:
            continue
        if previous and _is_next_paragraph_line(previous, line, style):
            if _is_wrapped_around_float(previous, line, style):
                body.update((previous, line))
            elif previous in body and line.x0 < previous.x0 + 2.5 * style.size:
                body.add(line)
        if _is_full_width_prose(line, style) or (
            line.size > _MIN_FULL_SIZE_RATIO * style.size and _is_body_text_or_heading(line, style)
        ):
            body.add(line)
    return body


def _is_next_paragraph_line(previous: Line, line: Line, style: BodyStyle) -> bool:
    """Return whether `line` is one line below `previous`, in the same font size and without wide gaps."""
    is_next = 0 < line.baseline - previous.baseline < 1.15 * style.get_leading(line.size)
    return is_next and line.max_gap < MAX_WORD_GAP_EM * style.size and abs(line.size - previous.size) < 0.2


def _is_wrapped_around_float(previous: Line, line: Line, style: BodyStyle) -> bool:
    """Return whether both lines are justified body text at one edge of the column, as text beside a float is."""
    is_justified = line.is_prose and previous.is_prose and abs(line.x1 - previous.x1) < 1
    return is_justified and line.size > _MIN_FULL_SIZE_RATIO * style.size and min(line.indent, line.right_indent) < 2


def _is_full_width_prose(line: Line, style: BodyStyle) -> bool:
    """Return whether `line` is prose that spans the width of its column."""
    max_right_indent = 1.5 * style.size if style.is_justified else 0.25 * (line.column_right - line.column_left)
    return line.is_prose and -2 < line.indent < 3 * style.size and -style.size < line.right_indent < max_right_indent


def _is_body_text_or_heading(line: Line, style: BodyStyle) -> bool:
    """Return whether the full-size `line` is prose at the margin, a numbered equation or a heading."""
    is_at_margin = abs(line.indent) < 2
    if (is_at_margin and line.is_prose) or (
        line.math_glyph_count and abs(line.right_indent) < 2 and _EQUATION_NUMBER.fullmatch(line.text)
    ):
        return True
    is_one_phrase = line.max_gap < (2 if _NUMBERED_HEADING.match(line.text) else 0.7) * style.size
    has_heading_position = is_at_margin or line.size > 1.1 * style.size
    return (
        is_one_phrase
        and has_heading_position
        and (line.text.isupper() or compute_font_style_ratio(line.runs, "bold") > 0.9)
    )
