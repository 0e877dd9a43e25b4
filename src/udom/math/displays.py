"""Conversion of the rows of a math display to `Equation` components."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from udom.math.katex import is_renderable
from udom.math.layout import format_environment, join_cells, merge_relation_column
from udom.math.normalization import normalize_formula, strip_formula_comments
from udom.math.syntax import NodeStream, UnrepairableFormulaError, parse_formula, serialize_nodes, split_nodes
from udom.model import Equation, Source

Layout = Literal["aligned", "gathered"]
UNRENDERED_CONFIDENCE = 0.4  # Low, so that fusion prefers a source whose formula renders.
_LEADING_STYLE = re.compile(r"^\\displaystyle(?![a-zA-Z]) ?")  # LaTeXML puts it in every cell


@dataclass
class EquationRow:
    """A row of a math display: its `&`-separated cells, its number without brackets, and its label keys."""

    cells: list[str]
    number: str | None = None
    keys: list[str] = field(default_factory=list)


def build_equations(rows: Iterable[EquationRow], source: Source, layout: Layout) -> list[Equation]:
    """Return one equation for each numbered row in `rows`.

    Unnumbered rows join the next numbered row, or the last one if none follows.
    """
    groups: list[list[EquationRow]] = [[]]
    for row in rows:
        groups[-1].append(row)
        if row.number:
            groups.append([])
    if len(groups) > 1:
        groups[-2:] = [groups[-2] + groups[-1]]
    return [equation for group in groups if (equation := _build_equation(group, source, layout)).latex]


def _build_equation(rows: list[EquationRow], source: Source, layout: Layout) -> Equation:
    lines = [
        cells
        for row in rows
        if any(cells := [_LEADING_STYLE.sub("", strip_formula_comments(cell)) for cell in row.cells])
    ]
    lines = [line for cells in lines for line in _split_at_line_breaks(cells)]
    if layout == "aligned":
        lines = merge_relation_column(lines)
    if len(lines) > 1 and layout == "aligned" and any(len(cells) > 1 for cells in lines):
        latex = normalize_formula(format_environment(lines, "aligned"))
    elif len(lines) > 1:
        latex = normalize_formula(format_environment([[join_cells(cells)] for cells in lines], "gathered"))
    else:
        latex = normalize_formula(join_cells(lines[0])) if lines else ""
    number = next((row.number for row in rows if row.number), None)
    return Equation(
        source=source,
        latex=latex,
        number=number,
        label=number and f"({number})",
        keys=[key for row in rows for key in row.keys],
        confidence=1.0 if is_renderable(latex) else UNRENDERED_CONFIDENCE,
    )


def _split_at_line_breaks(cells: list[str]) -> list[list[str]]:
    """Split a row into several rows if its only cell contains line breaks, as in `multline`."""
    if len(cells) == 1 and "\\\\" in cells[0]:
        with suppress(UnrepairableFormulaError):
            lines = []
            for nodes in split_nodes(parse_formula(cells[0]), [r"\\"]):
                stream = NodeStream(nodes)
                stream.skip_row_gap()
                lines.append(
                    [serialize_nodes(cell).strip() for cell in split_nodes(stream.read_remaining_nodes(), "&")]
                )
            return [line for line in lines if any(line)] if len(lines) > 1 else [cells]
    return [cells]
