"""Detection of float captions and of the lines that each one spans."""

import re

from udom.readers.pdf.layout.blocks import Block, BlockKind, mark_label_runs
from udom.readers.pdf.layout.lines import Line, build_line
from udom.readers.pdf.layout.style import BodyStyle
from udom.readers.pdf.page.elements import measure_horizontal_overlap

_KINDS: dict[str, BlockKind] = {
    "figure": "figure", "fig": "figure", "scheme": "figure", "chart": "figure", "plate": "figure",
    "table": "table", "tab": "table", "algorithm": "algorithm", "procedure": "algorithm", "listing": "listing",
}  # fmt: skip
_CAPTION_LABEL = re.compile(
    rf"(?P<label>(?i:(?:(?:supplementary|supplemental|extended data|appendix) )?(?P<name>{'|'.join(_KINDS)}))\.? ?"
    r"(?P<number>(?:[A-Z][.-]?)?\d+(?:[.-]\d+)*[a-z]?|[IVXL]+)(?!\w))(?P<stop> ?(?:\.?[—–]|[:.|]| -(?= )))?"
)
SUBFLOAT_LABEL = re.compile(r"\(([a-z])\)(?: |$)")  # The label of a subfigure or a subtable, such as "(a)".
_LABEL_PREFIXES = tuple(word[:3] for name in (*_KINDS, "sup", "ext", "app") for word in (name.title(), name.upper()))


def find_captions(lines: list[Line], style: BodyStyle) -> list[Block]:
    """Return a block for each float caption in `lines`, which are in drawing order.

    A line that contains two captions side by side is split in two within `lines`.
    """
    captions = []
    index = 0
    while index < len(lines):
        line = lines[index]
        label_match = _match_caption_label(line)
        if label_match and _is_caption_start(line, label_match, lines[index - 1] if index else None, style):
            lines[index : index + 1] = _split_adjacent_captions(line)
            caption_lines = _collect_caption_lines(lines, index, len(line.text) == label_match.end(), style)
            mark_label_runs(caption_lines[0], label_match.end())
            kind = _KINDS[label_match["name"].lower()]
            captions.append(
                Block(kind, caption_lines, label_match["number"], label_match["label"], page_number=line.page.number)
            )
            index += len(caption_lines)
        else:
            index += 1
    return captions


def _match_caption_label(line: Line) -> re.Match[str] | None:
    """Match a caption label, such as "Figure 2:", at the start of `line`."""
    is_candidate = line.text.startswith(_LABEL_PREFIXES) and not line.runs[0].in_figure
    return _CAPTION_LABEL.match(line.text) if is_candidate else None


def _is_caption_start(line: Line, label_match: re.Match[str], previous: Line | None, style: BodyStyle) -> bool:
    """Return whether `line`, which starts with a label, is a caption and not a reference within a sentence."""
    caption_text = line.text[label_match.end() :].strip()
    font = line.runs[0].font
    is_emphasized = font.bold or font.small_caps or label_match["name"].isupper()
    if ". . . ." in caption_text or caption_text[:1] in tuple(",;)"):
        return False
    if (
        previous
        and previous.is_prose
        and abs(previous.size - line.size) < 0.3
        and abs(previous.x0 - line.x0) < 2 * line.size
    ):
        is_next_line = 0 < line.baseline - previous.baseline < 1.15 * style.get_leading(line.size)
        if is_next_line and not ((is_emphasized or label_match["stop"] == ":") and previous.text.endswith(".")):
            return False
    if label_match["stop"] or not caption_text:
        return bool(caption_text) or is_emphasized or not label_match["stop"] or line.indent > 3 * line.size
    return not caption_text[0].islower() and (
        is_emphasized or line.size < 0.95 * style.size or line.indent > 3 * line.size
    )


def _split_adjacent_captions(line: Line) -> list[Line]:
    """Split `line` in two if it contains two captions side by side."""
    for index, run in enumerate(line.runs[2:], 2):
        if run.x0 - line.runs[index - 1].x1 > 0.6 * run.size and run.text == line.runs[0].text:
            halves = [build_line(line.runs[:index], line.page), build_line(line.runs[index:], line.page)]
            for half in halves:
                half.column_left, half.column_right = line.column_left, line.column_right
            return halves
    return [line]


def _collect_caption_lines(lines: list[Line], start_index: int, is_label_only: bool, style: BodyStyle) -> list[Line]:
    """Return the lines of the caption that starts at `lines[start_index]`.

    `is_label_only` is true if the first line contains nothing but the label.
    """
    caption_lines = [lines[start_index]]
    for line in lines[start_index + 1 :]:
        previous = caption_lines[-1]
        follows_label = is_label_only and len(caption_lines) == 1
        baseline_distance = line.baseline - previous.baseline
        leading = (
            caption_lines[1].baseline - caption_lines[0].baseline
            if len(caption_lines) > 1
            else style.get_leading(previous.size)
        )
        if (
            line.runs[0].in_figure
            or measure_horizontal_overlap(line, caption_lines[0]) < -line.size * 8 * follows_label
        ):
            break
        if (
            not line.is_prose and abs(baseline_distance) < 0.9 * previous.size and line.math_glyph_count
        ):  # Part of a formula.
            caption_lines.append(line)
            continue
        is_tall = (
            bool(line.math_glyph_count or previous.math_glyph_count)
            and 0 < baseline_distance < 2 * previous.size
            and line.top - previous.bottom < 0.6 * previous.size
        )
        if not is_tall and not 0 < baseline_distance < (
            2.2 * previous.size if follows_label else max(1.2 * leading, 1.35 * previous.size)
        ):
            break
        if (
            abs(line.size - previous.size)
            > (0.25 if follows_label or previous.text.isupper() else 0.07) * previous.size
        ):
            break
        if (
            line.max_gap > 2 * line.size
            or (_match_caption_label(line) and previous.text.endswith("."))
            or _has_rule_between(previous, line)
        ):
            break
        is_centered = abs(line.x0 + line.x1 - previous.x0 - previous.x1) < 4
        unused_width = max(other.x1 for other in (*caption_lines, line)) - previous.x1
        if not (follows_label or is_centered) and unused_width > line.runs[0].x1 - line.x0 + 3 * line.size:
            break
        caption_lines.append(line)
    return caption_lines


def _has_rule_between(previous: Line, line: Line) -> bool:
    """Return whether a horizontal rule separates `previous` from `line`."""
    return any(
        previous.baseline < rule.top < line.top + 1
        and measure_horizontal_overlap(rule, line) > 0.8 * (line.x1 - line.x0)
        for rule in line.page.horizontal_rules
    )
