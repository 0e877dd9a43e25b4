"""Detection of run-in headings, which share a line with the start of their paragraph."""

from itertools import pairwise
from statistics import median

from udom.readers.pdf.layout.blocks import Block, split_runs_at_offset
from udom.readers.pdf.layout.lines import Line, build_line
from udom.readers.pdf.page.elements import TextRun

MAX_BODY_SIZE_HEADING_LENGTH = 110  # In characters, for a heading in the body font size.
_MIN_TITLE_GAP_RATIO = 1.35  # The space after a run-in title, relative to the other spaces of its line.


def find_run_in_title(block: Block, offset: int) -> tuple[list[TextRun], TextRun | None]:
    """Return the runs of the run-in title at character `offset` of `block`, and the run after them.

    Returns an empty list and None if there is no title.
    """
    line = block.lines[0]
    start = split_runs_at_offset(line, offset)
    if start == len(line.runs):
        return [], None
    font = line.runs[start].font
    if font.math or not (font.bold or font.italic or font.small_caps) or not line.runs[start].text[0].isupper():
        return [], None
    if "—" in line.text:
        split_runs_at_offset(line, line.text.index("—") + 1)
    runs = [run for block_line in block.lines[:2] for run in block_line.runs]
    end = _find_title_end(runs, start)
    title_runs = runs[start:end]
    if end == len(runs) or not 4 < sum(len(run.text) + 1 for run in title_runs) < MAX_BODY_SIZE_HEADING_LENGTH:
        return [], None
    last_run, next_run = runs[end - 1 : end + 1]
    spaces = [right.x0 - left.x1 for left, right in pairwise(runs[: len(line.runs)]) if right.has_space_before]
    gap = next_run.x0 - last_run.x1
    is_separated = gap > 0.85 * line.size or (
        gap > _MIN_TITLE_GAP_RATIO * median(spaces or [gap]) and next_run.text[0].isupper()
    )
    if font.bold or offset:
        is_title = is_separated or last_run.text.endswith((".", "?", "—", *(":" * bool(offset))))
    else:
        is_title = last_run.text.endswith("—") or (
            is_separated and next_run.font is not font and not last_run.text.endswith(",")
        )
    return (title_runs, next_run) if is_title else ([], None)


def _find_title_end(runs: list[TextRun], start: int) -> int:
    """Return the index after the last run of the title that starts at `runs[start]`.

    A title continues while its font does, across formulas and punctuation.
    """
    font = runs[start].font
    end = start
    for index, run in enumerate(runs[start:], start):
        is_punctuation = run.text == "—" or not (run.has_space_before or run.text[-1].isalpha())
        if run.font is font or (is_punctuation and (index == end or run.text in ".:")):
            end = index + 1
            if run.text.endswith("—") or (not font.bold and run.text.endswith((".", ":")) and len(run.text) > 3):
                break
        elif not (
            run.font.math or (run.font.is_tex_text_font and len(run.text) < 4) or run.size < 0.9 * runs[start].size
        ):
            break
    return end + any(run.text == "—" for run in runs[end : end + 1])


def split_lines_at_run(lines: list[Line], run: TextRun) -> tuple[list[Line], list[Line]]:
    """Split `lines` into those before `run` and those from `run` on, dividing the line that contains it."""
    line_index = next(line_index for line_index, line in enumerate(lines) if run in line.runs)
    line = lines[line_index]
    run_index = line.runs.index(run)
    if not run_index:
        return lines[:line_index], lines[line_index:]
    head, tail = build_line(line.runs[:run_index], line.page), build_line(line.runs[run_index:], line.page)
    for part in (head, tail):
        part.column_left, part.column_right, part.baseline = line.column_left, line.column_right, line.baseline
    return [*lines[:line_index], head], [tail, *lines[line_index + 1 :]]
