"""Reconstruction of a formula's LaTeX from its glyphs and rules."""

from bisect import bisect_left
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from udom.readers.pdf.formulas.atoms import Atom, convert_runs_to_atoms
from udom.readers.pdf.formulas.fences import merge_delimited_groups
from udom.readers.pdf.formulas.rows import join_row_items, parse_row_items, split_into_rows
from udom.readers.pdf.formulas.stacks import convert_atoms_to_latex, merge_vertical_constructs
from udom.readers.pdf.page.elements import Page, TextRun, compute_bbox

_ARROW_ACCENTS = {"→": r"\overrightarrow", "⟶": r"\overrightarrow", "⟵": r"\overleftarrow"}
_MAX_FORMULA_RUN_COUNT = 1500  # A longer formula is parsed in chunks.
_MAX_FORMULA_RULE_COUNT = 200  # More rules than this are the lines of a drawing.
_ACCENT_X_TOLERANCE_PT = 1  # An arrow accent may start slightly after its base.
_MIN_ACCENT_RISE_EM = 0.45  # A lower arrow is a relation on the same line.
_MAX_ACCENT_RISE_EM = 1  # A higher arrow belongs to the row above.
# How far an overline, an underline or a fraction bar may lie outside the bounding box of the glyphs.
_RULE_TOP_MARGIN_PT = 2.5
_RULE_BOTTOM_MARGIN_PT = 0.5
_RULE_SIDE_MARGIN_PT = 4


class DisplayRow(NamedTuple):
    """One row of a display formula."""

    cells: list[str]  # The LaTeX before the first relation, and the LaTeX from that relation on.
    first_run_index: int
    axis: float
    x0: float
    is_continuation: bool  # It starts with a relation or a binary operator.


def reconstruct_inline_latex(runs: list[TextRun], page: Page, has_math_italic_font: bool) -> str:
    """Return the LaTeX of the inline formula that `runs` and the rules of `page` draw."""
    if len(runs) > _MAX_FORMULA_RUN_COUNT:
        chunks = (runs[index : index + _MAX_FORMULA_RUN_COUNT] for index in range(0, len(runs), _MAX_FORMULA_RUN_COUNT))
        return " ".join(reconstruct_inline_latex(chunk, page, has_math_italic_font) for chunk in chunks)
    return convert_atoms_to_latex(_build_formula_atoms(runs, page, has_math_italic_font))


def parse_display_rows(runs: list[TextRun], page: Page, has_math_italic_font: bool) -> list[DisplayRow]:
    """Parse the display formula that `runs` draw into rows of LaTeX, each split at its first relation."""
    rows: list[DisplayRow] = []
    for start in range(0, len(runs), _MAX_FORMULA_RUN_COUNT):
        atoms = merge_delimited_groups(
            _build_formula_atoms(runs[start : start + _MAX_FORMULA_RUN_COUNT], page, has_math_italic_font)
        )
        for row in filter(None, split_into_rows(atoms)):
            items = parse_row_items(row)
            first_atom = items[0][0]
            relation_indexes = (index for index, (atom, _, _) in enumerate(items) if atom.kind == "relation")
            split_index = 0 if first_atom.kind == "binary" and rows else next(relation_indexes, 0)
            split_index -= split_index > 0 and items[split_index - 1][1] == ":"
            cells = [join_row_items(items[:split_index]), join_row_items(items[split_index:])]
            first_run_index = start + min(atom.run_index for atom in row)
            rows.append(
                DisplayRow(
                    cells, first_run_index, first_atom.axis, first_atom.x0, first_atom.kind in ("relation", "binary")
                )
            )
    return rows


def _build_formula_atoms(runs: list[TextRun], page: Page, has_math_italic_font: bool) -> list[Atom]:
    """Convert `runs` to atoms, with accents, fractions, radicals, bars and braces already merged."""
    atoms = convert_runs_to_atoms(runs, has_math_italic_font)
    for arrow, base in pairwise(atoms):
        if (
            arrow.glyph in _ARROW_ACCENTS
            and arrow.x0 < base.x0 + _ACCENT_X_TOLERANCE_PT < arrow.x1
            and _MIN_ACCENT_RISE_EM < (base.axis - arrow.axis) / (base.size or 1) < _MAX_ACCENT_RISE_EM
            and base.size >= arrow.size
        ):
            arrow.kind, arrow.tex, arrow.bottom = "accent", _ARROW_ACCENTS[arrow.glyph], arrow.axis
    rules = []
    if page.horizontal_rules:
        box = compute_bbox(runs)
        first, last = (
            bisect_left(page.horizontal_rules, y, key=attrgetter("top"))
            for y in (box.top - _RULE_TOP_MARGIN_PT, box.bottom + _RULE_BOTTOM_MARGIN_PT)
        )
        rules = [
            rule
            for rule in page.horizontal_rules[first:last]
            if rule.x0 > box.x0 - _RULE_SIDE_MARGIN_PT and rule.x1 < box.x1 + _RULE_SIDE_MARGIN_PT
        ]
    if rules or any(atom.kind in ("accent", "brace") for atom in atoms):
        return merge_vertical_constructs(atoms, rules[:_MAX_FORMULA_RULE_COUNT])
    return atoms
