"""Conversion of a display block to equations, one for each equation number."""

from dataclasses import replace

from udom.math import EquationRow, build_equations
from udom.model import Equation
from udom.readers.pdf.formulas.atoms import MATH_AXIS_HEIGHT_EM
from udom.readers.pdf.formulas.rebuild import DisplayRow, parse_display_rows
from udom.readers.pdf.layout.blocks import Block
from udom.readers.pdf.layout.displays import find_equation_number
from udom.readers.pdf.layout.lines import Line
from udom.readers.pdf.layout.style import BodyStyle
from udom.readers.pdf.page.elements import TextRun

_MAX_EQUATION_CONFIDENCE = 0.6  # Fusion prefers the formula of another source to one reconstructed from glyphs.


def parse_display_equations(block: Block, style: BodyStyle) -> list[tuple[Equation, list[Line]]]:
    """Return each equation of the display `block`, with a single line that contains its runs."""
    qed_runs = [run for run in block.runs if run.role == "marker"]
    numbers = list(filter(None, map(find_equation_number, block.lines)))
    for _, label_runs in numbers:
        for run in label_runs:
            run.role = "marker"
    runs = [run for run in block.runs if run.role != "marker"]
    for run in runs:
        run.role = "math"
    first_line = block.lines[0]
    rows = parse_display_rows(runs, first_line.page, style.has_math_italic_font)
    if not rows:
        return []
    # An equation number is on its row, or vertically centered on the rows that it labels.
    number_index_by_row: dict[int, int] = {}
    for index, (_, label_runs) in enumerate(numbers):
        number_axis = label_runs[0].baseline - MATH_AXIS_HEIGHT_EM * label_runs[0].size
        available_rows = range(max(number_index_by_row, default=-1) + 1, len(rows))
        if available_rows:
            number_index_by_row[min(available_rows, key=lambda row: abs(rows[row].axis - number_axis - 1))] = index
    ends = [
        *(_find_last_equation_row(row, rows, number_index_by_row) + 1 for row in list(number_index_by_row)[:-1]),
        len(rows),
    ]
    results = []
    pending_runs: list[TextRun] = []
    for index, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
        number, label_runs = numbers[index] if numbers else (None, [])
        pending_runs += (
            runs[rows[start].first_run_index if start else 0 : rows[end].first_run_index if end < len(rows) else None]
            + label_runs
        )
        if end == len(rows):
            pending_runs += [run for _, unused_runs in numbers[index + 1 :] for run in unused_runs]
        latex_rows = [EquationRow(row.cells, number if row is rows[end - 1] else None) for row in rows[start:end]]
        for equation in build_equations(latex_rows, "pdf", "aligned"):
            equation.guessed = True
            equation.confidence = min(equation.confidence, _MAX_EQUATION_CONFIDENCE)
            results.append((equation, [replace(first_line, runs=pending_runs)]))
            pending_runs = []
    if results:
        results[-1][1][0].runs += pending_runs + qed_runs  # Keep the runs of rows that produced no LaTeX.
    return results


def _find_last_equation_row(numbered_row: int, rows: list[DisplayRow], number_index_by_row: dict[int, int]) -> int:
    """Return the index of the last row of the equation whose number is on `numbered_row`.

    Rows that start with an operator continue the equation, unless they lead to another numbered row.
    """
    end = numbered_row
    while end + 1 < len(rows) and rows[end + 1].is_continuation and end + 1 not in number_index_by_row:
        end += 1
    return numbered_row if end + 1 in number_index_by_row and rows[end + 1].is_continuation else end
