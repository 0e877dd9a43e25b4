"""Parsing of the content of figures, algorithms and code listings."""

import re
from itertools import pairwise
from statistics import median

from udom.model import Step, Subfigure
from udom.readers.pdf.floats.captions import SUBFLOAT_LABEL
from udom.readers.pdf.layout.blocks import Block, mark_label_runs
from udom.readers.pdf.layout.lines import Line, build_line
from udom.readers.pdf.page.elements import measure_horizontal_overlap
from udom.readers.pdf.structure.text import RichTextBuilder

_STEP_NUMBER = re.compile(r"(\d{1,3})[:.]?(?= |$)")


def extract_typeset_text(figure: Block) -> list[Line]:
    """Remove and return the text lines of a `figure` that is mostly text, such as a prompt or a grammar.

    That text would be lost if the figure were exported only as an image.
    """
    text_lines = [line for line in figure.content if not line.runs[0].in_figure]
    if figure.kind != "figure" or not figure.region or any(SUBFLOAT_LABEL.match(line.text) for line in text_lines):
        return []
    long_lines = [
        line
        for line in text_lines
        if len(line.text) > 35 and (line.is_prose or line.math_glyph_count > 3 or line.runs[0].font.mono)
    ]
    if len(long_lines) < 2 or sum(len(line.text) for line in long_lines) < 0.5 * sum(
        len(line.text) for line in text_lines
    ):
        return []
    figure.content = [line for line in figure.content if line.runs[0].in_figure]
    return text_lines


def parse_subfigures(figure: Block, text_builder: RichTextBuilder) -> tuple[list[Subfigure], list[Line]]:
    """Return the subfigures of `figure`, and the lines of their captions.

    All other text in the figure is part of its image.
    """
    captions: list[list[Line]] = []
    for line in (
        part
        for full_line in figure.content
        if not full_line.runs[0].in_figure
        for part in _split_subfigure_captions(full_line)
    ):
        previous = captions[-1][-1] if captions else None
        if SUBFLOAT_LABEL.match(line.text) and (not previous or line.text[1] == chr(ord(captions[-1][0].text[1]) + 1)):
            captions.append([line])
        elif (
            previous
            and 0 < line.baseline - previous.baseline < 1.5 * previous.size
            and abs(line.size - previous.size) < 0.3
            and measure_horizontal_overlap(line, previous) > 0
        ):
            captions[-1].append(line)
    for lines in captions:
        mark_label_runs(lines[0], len("(a)"))
    subfigures = [Subfigure(label=lines[0].text[:3], caption=text_builder.build_rich_text(lines)) for lines in captions]
    return subfigures, [line for lines in captions for line in lines]


def _split_subfigure_captions(line: Line) -> list[Line]:
    """Split `line` into one line for each subfigure caption that it contains."""
    if not SUBFLOAT_LABEL.match(line.text):
        return [line]
    runs = line.runs
    start_indexes = [
        index
        for index, run in enumerate(runs)
        if not index or (SUBFLOAT_LABEL.match(run.text) and run.x0 - runs[index - 1].x1 > 0.6 * run.size)
    ]
    return (
        [
            build_line(runs[start:end], line.page)
            for start, end in zip(start_indexes, [*start_indexes[1:], len(runs)], strict=True)
        ]
        if len(start_indexes) > 1
        else [line]
    )


def parse_algorithm_steps(lines: list[Line], text_builder: RichTextBuilder) -> list[Step]:
    """Parse the `lines` of an algorithm into steps with their numbers and indentation depths."""
    is_numbered = sum(bool(_STEP_NUMBER.match(line.text)) for line in lines) > len(lines) / 3
    right_edge = max((line.x1 for line in lines), default=0)
    steps: list[tuple[str | None, list[Line]]] = []
    for line in lines:
        match = _STEP_NUMBER.match(line.text) if is_numbered else None
        previous = steps[-1][1][-1] if steps else None
        is_wrapped = previous and (
            (
                previous.x1 > min(right_edge, previous.column_right - 4 * previous.size) - 1
                and previous.right_indent < 4 * previous.size
                and not line.runs[0].font.bold
            )
            or line.top < previous.bottom - 2
        )
        if not match and steps and (is_wrapped or (is_numbered and steps[-1][0] and not line.runs[0].font.bold)):
            steps[-1][1].append(line)
            continue
        mark_label_runs(line, match.end() if match else 0)
        steps.append((match[1] if match else None, [line]))
    start_xs = [
        next((run.x0 for run in step_lines[0].runs if run.role != "marker"), step_lines[0].x1)
        for _, step_lines in steps
    ]
    indent_levels: list[float] = []
    for x in sorted(x for x, (number, _) in zip(start_xs, steps, strict=True) if number or not is_numbered):
        if not indent_levels or x - indent_levels[-1] > 0.6 * lines[0].size:
            indent_levels.append(x)
    result = []
    for (number, step_lines), x in zip(steps, start_xs, strict=True):
        text = text_builder.build_rich_text(step_lines)
        depth = max(sum(level_x <= x for level_x in indent_levels) - 1, 0)
        result.append(Step(text=text.text, spans=text.spans, number=number, depth=depth))
    return result


def reconstruct_code_text(lines: list[Line]) -> str:
    """Return the source code that `lines` show, with its indentation and blank lines but without line numbers.

    Horizontal gaps are converted to spaces using the median character width.
    """
    if not lines:
        return ""
    if len(lines) > 2 and all(
        (line.runs[0].text.isdecimal() and line.runs[0].size < line.size) or len(line.runs) == 1 for line in lines
    ):
        for line in lines:
            mark_label_runs(line, len(line.runs[0].text) * line.runs[0].text.isdecimal())
    rows = [[run for run in line.runs if run.role != "marker"] for line in lines]
    runs = [run for row in rows for run in row]
    character_width = median([(run.x1 - run.x0) / len(run.text) for run in runs] or [1]) or 1
    margin = min((row[0].x0 - line.column_left for row, line in zip(rows, lines, strict=True) if row), default=0)
    leading = min(
        (lower.baseline - upper.baseline for upper, lower in pairwise(lines) if lower.baseline > upper.baseline + 1),
        default=0,
    )
    output_lines = []
    for index, (row, line) in enumerate(zip(rows, lines, strict=True)):
        if index and line.page is lines[index - 1].page and line.baseline - lines[index - 1].baseline > 1.6 * leading:
            output_lines.append("")
        text, right_edge = "", line.column_left + margin
        for run in row:
            text += " " * min(round((run.x0 - right_edge) / character_width), 200) + run.text
            right_edge = run.x1
        output_lines.append(text)
    return "\n".join(output_lines)
