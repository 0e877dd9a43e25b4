"""Grouping of lines in reading order into paragraphs, display formulas and code blocks."""

import re

from udom.readers.pdf.layout.blocks import Block, BlockKind
from udom.readers.pdf.layout.displays import find_display_lines
from udom.readers.pdf.layout.lines import Line, compute_font_style_ratio
from udom.readers.pdf.layout.markers import BULLETS, find_list_marker
from udom.readers.pdf.layout.style import BodyStyle

_SENTENCE_END = re.compile(r"[.!?:□∎][)”’\"\]]?[\d,–*∗†]*$")
_SECTION_NUMBER = re.compile(r"(?:\d+|[A-Z])(?:\.\d+)+\.? |\d+\.? [A-Z]")
_DOT_LEADER = re.compile(r"(?:\. ?){5,} ?\d+$")
_MIN_PARAGRAPH_SKIP_EM = 0.2  # Space beyond the usual leading that separates two paragraphs.
_MAX_LOOKBACK_BLOCK_COUNT = 8
_MIN_INDENT_EM = 0.55
_FONT_SIZE_TOLERANCE_RATIO = 0.07


def group_lines_into_blocks(lines: list[Line], style: BodyStyle) -> list[Block]:
    """Group `lines`, which are in reading order, into paragraph, display formula and code blocks."""
    display_lines = find_display_lines(lines, style)
    blocks: list[Block] = []
    for line in lines:
        last_block = blocks[-1] if blocks else None
        kind: BlockKind = "display" if line in display_lines else "paragraph"
        if _is_code_line(line, style) and not (
            last_block and last_block.kind == "paragraph" and _is_wrapped_line(last_block.lines[-1], line, style)
        ):
            kind = "code"
        if last_block and last_block.kind == kind and _is_block_continuation(last_block, line, style):
            last_block.lines.append(line)
        else:
            blocks.append(Block(kind, [line]))
    return _merge_interrupted_paragraphs(blocks, style)


def _merge_interrupted_paragraphs(blocks: list[Block], style: BodyStyle) -> list[Block]:
    """Merge the halves of paragraphs that small print or figure text interrupts at the end of a column.

    The interrupting blocks then follow the merged paragraph.
    """
    result: list[Block] = []
    for block in blocks:
        line = block.lines[0]
        if block.kind == "paragraph" and line.text[0].islower() and line.is_prose and line.indent < line.size:
            for earlier_block in reversed(result[-_MAX_LOOKBACK_BLOCK_COUNT:]):
                previous = earlier_block.lines[-1]
                if earlier_block.kind != "paragraph" or (previous.is_prose and abs(previous.size - line.size) < 0.1):
                    is_interrupted = (
                        earlier_block.kind == "paragraph"
                        and previous.right_indent < (1 if style.is_justified else 8) * previous.size
                        and not has_sentence_end(previous)
                    )
                    if is_interrupted and earlier_block is not result[-1] and not is_same_column(previous, line):
                        earlier_block.lines += block.lines
                        block = earlier_block
                    break
        if block not in result[-_MAX_LOOKBACK_BLOCK_COUNT:]:
            result.append(block)
    return result


def is_same_column(previous: Line, line: Line) -> bool:
    """Return whether `line` continues the column of `previous` on the same page."""
    return (
        previous.page is line.page
        and previous.column_left < line.column_right
        and line.column_left < previous.column_right
        and line.bottom > previous.top - 3 * line.size
    )


def has_paragraph_gap(previous: Line, line: Line, style: BodyStyle) -> bool:
    """Return whether `previous` and `line` are further apart than the lines of a paragraph.

    Extra space that a tall formula causes does not count.
    """
    if not is_same_column(previous, line):
        return False
    size = max(line.size, previous.size)
    max_baseline_distance = style.get_leading(size) + _MIN_PARAGRAPH_SKIP_EM * size
    return (
        line.baseline - previous.baseline > max_baseline_distance
        and line.top - previous.bottom > max_baseline_distance - 0.97 * size
    )


def has_sentence_end(line: Line) -> bool:
    """Return whether `line` ends a sentence, ignoring closing quotes and footnote markers."""
    return bool(_SENTENCE_END.search(line.text[-12:]))


def _is_code_line(line: Line, style: BodyStyle) -> bool:
    """Return whether `line` is monospace text, other than a URL, in a paper whose body font is proportional."""
    return (
        line.runs[-1].font.mono
        and not style.font.mono
        and compute_font_style_ratio(line.runs, "mono") > 0.9
        and "://" not in line.text[:9]
    )


def _is_wrapped_line(previous: Line, line: Line, style: BodyStyle) -> bool:
    """Return whether `line` continues the text of `previous` after an ordinary line wrap."""
    return (
        previous.right_indent < 8 * previous.size
        and not previous.text.endswith(":")
        and not has_paragraph_gap(previous, line, style)
    )


def _is_block_continuation(block: Block, line: Line, style: BodyStyle) -> bool:
    """Return whether `line` belongs to `block`, which has the same kind and precedes it."""
    previous = block.lines[-1]
    if block.kind == "display":
        return (
            previous.page is line.page
            and previous.column_left < line.column_right
            and line.column_left < previous.column_right
        )
    if block.kind == "code":
        return not is_same_column(previous, line) or line.top - previous.bottom < 3 * line.size
    if (
        is_same_column(previous, line)
        and line.top < previous.bottom - 0.35 * line.size
        and not (line.is_prose and previous.is_prose)
    ):
        return True  # Part of a tall formula.
    return not _is_paragraph_break(block.lines, line, style)


def _is_paragraph_break(paragraph_lines: list[Line], line: Line, style: BodyStyle) -> bool:
    """Return whether `line` starts a new paragraph after `paragraph_lines`."""
    previous, em = paragraph_lines[-1], line.size
    is_mid_sentence = line.text[0].islower() and not has_sentence_end(previous) and not find_list_marker(line)
    if (
        abs(previous.size - em) > _FONT_SIZE_TOLERANCE_RATIO * em
        and not (line.runs[0].font.mono or previous.runs[-1].font.mono)
        and (previous.runs[-1].size != em or not previous.is_prose or previous.runs[0].font is previous.runs[-1].font)
        and not (
            is_mid_sentence
            and abs(previous.size - em) < 0.35 * em
            and (line.math_glyph_count or previous.math_glyph_count)
        )
    ):
        return True
    if has_paragraph_gap(previous, line, style):
        return not (is_mid_sentence and previous.is_prose and previous.right_indent < em and line.x0 <= previous.x0 + 1)
    if previous.text[-1].isdigit() and _DOT_LEADER.search(previous.text):
        return True
    if (
        previous.runs[-1].font.bold
        and previous.runs[0].font.bold
        and compute_font_style_ratio(previous.runs, "bold") > 0.9
    ):
        if line.runs[0].font.bold and compute_font_style_ratio(line.runs, "bold") > 0.9:
            return bool(_SECTION_NUMBER.match(line.text)) or not is_same_column(previous, line)
        if (
            previous.right_indent > 2 * em
            and len(paragraph_lines) < 4
            and paragraph_lines[0].runs[0].font.bold
            and not is_mid_sentence
        ):
            return True
    if is_mid_sentence:
        return False
    if line.runs[0].font.bold and not previous.runs[-1].font.bold and not line.runs[0].font.math:
        is_title = (
            line.right_indent > 2 * em
            and compute_font_style_ratio(line.runs, "bold") > 0.9
            and not has_sentence_end(line)
        )
        if (is_title and has_sentence_end(previous)) or (
            not is_same_column(previous, line) and (is_title or has_sentence_end(previous))
        ):
            return True
    indent_change = line.x0 - previous.x0 if is_same_column(previous, line) else line.indent - previous.indent
    if (
        abs(line.x0 + line.x1 - previous.x0 - previous.x1) < 3
        and min(line.indent, previous.indent) > em
        and abs(indent_change) > 1
    ):
        return (
            has_sentence_end(previous)
            or bool(_SECTION_NUMBER.match(line.text))
            or line.runs[0].font is not previous.runs[-1].font
        )
    is_short = _has_short_last_line(paragraph_lines, line, style)
    if marker := find_list_marker(line):
        in_list = find_list_marker(paragraph_lines[0]) and (
            len(paragraph_lines) == 1 or indent_change < -_MIN_INDENT_EM * em
        )
        if (
            marker in BULLETS[:10]
            or is_short
            or (in_list and indent_change < _MIN_INDENT_EM * em and line.indent > 1)
            or previous.text.endswith((":", ";"))
        ):
            return True
    if indent_change > _MIN_INDENT_EM * em:
        has_hanging_indent = (
            len(paragraph_lines) == 1
            and not is_short
            and (bool(find_list_marker(previous)) or not has_sentence_end(previous))
        )
        return not has_hanging_indent and (has_sentence_end(previous) or is_short)
    if (
        indent_change < -_MIN_INDENT_EM * em
        and len(paragraph_lines) > 1
        and abs(previous.x0 - paragraph_lines[-2].x0) < 1
    ):
        return has_sentence_end(previous) or is_short
    return is_short


def _has_short_last_line(paragraph_lines: list[Line], next_line: Line, style: BodyStyle) -> bool:
    """Return whether the last of `paragraph_lines` leaves room for the first word of `next_line`."""
    previous, em = paragraph_lines[-1], next_line.size
    if previous.right_indent < 0.5 * em:
        return False
    right_edge = previous.column_right
    neighbors = [
        other
        for other in (*paragraph_lines[-3:-1], next_line)
        if other.page is previous.page and other.column_left == previous.column_left
    ]
    if len(paragraph_lines) > 1 or (neighbors and abs(next_line.x1 - previous.x1) < 1):
        right_edge = max(other.x1 for other in (previous, *neighbors))
    elif previous.indent > 2.5 * em and next_line.is_prose:
        right_edge = max(next_line.x1, previous.column_right - next_line.indent)
    unused_width = right_edge - previous.x1
    if style.is_justified and has_sentence_end(previous):
        return unused_width > 0.8 * em
    first_word_width = next((run.x0 for run in next_line.runs if run.has_space_before), next_line.x1) - next_line.x0
    return unused_width > first_word_width + (1 if has_sentence_end(previous) else 3) * em
