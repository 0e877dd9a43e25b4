"""Vertical structure of a formula: accents, fractions, radicals, overlines, underlines and braces.

A typesetter draws the glyphs of each construct consecutively, so its parts are neighbors in drawing order.
"""

from collections.abc import Callable
from itertools import takewhile
from math import inf
from operator import attrgetter

from udom.readers.pdf.formulas.atoms import Atom, merge_atoms
from udom.readers.pdf.formulas.fences import merge_delimited_groups
from udom.readers.pdf.formulas.rows import convert_rows_to_latex
from udom.readers.pdf.page.elements import HasBBox, Rect

_MAX_OVERHANG_PT = 1.6  # How far an atom may extend beyond its bar, as slanted letters do.
_MAX_BAR_GAP_EM = 0.75  # Between a bar and the nearest glyph of its content.
_ITALIC_OVERHANG_EM = 0.1  # A slanted letter, and the accent over it, extend this far to the right.
_MAX_VERTICAL_GAP_EM = 0.35  # Atoms that are further apart belong to different rows.
_MAX_SCRIPT_SIZE_RATIO = 0.9  # A smaller atom is a script or the label of a brace.
_BRACE_TIP_COUNT = 4  # TeX draws a horizontal brace as four tips joined by rules.
_BRACE_RULE_TOLERANCE_PT = 1  # Those rules may lie slightly above the tips.
_MAX_BRACE_LABEL_DISTANCE_EM = 2.5  # A label may have two rows.
_RULE_X_TOLERANCE_PT = 0.5  # Rules whose ends differ by less have the same width.
_RULE_Y_TOLERANCE_PT = 0.6  # Rules that are closer are at the same height.
_MAX_UNDERLINE_GAP_EM = 0.3  # A more distant rule belongs to the row below.
_MAX_RULE_EXCESS_WIDTH_EM = 0.6  # An overline or underline is about as wide as its content.
_MAX_DENOMINATOR_SIZE_RATIO = 1.1  # Larger type is not part of the fraction.
_RADICAL_TOLERANCE_PT = 2  # The bar of a radical starts at the top right corner of its sign.
# The index of a root overlaps the radical sign, in type smaller than that of a script.
_MIN_ROOT_INDEX_OVERLAP_PT = 1
_MAX_ROOT_INDEX_SIZE_RATIO = 0.65


def merge_vertical_constructs(atoms: list[Atom], rules: list[Rect]) -> list[Atom]:
    """Merge each accent, rule and horizontal brace with the atoms that it applies to.

    Inner constructs are narrower, so they are merged first.
    """
    accents = [atom for atom in atoms if atom.kind == "accent"]
    brace_tips = [atom for atom in atoms if atom.kind == "brace"]
    braces = [
        merge_atoms("", brace_tips[index : index + _BRACE_TIP_COUNT], brace_tips[index].axis)
        for index in range(0, len(brace_tips), _BRACE_TIP_COUNT)
    ]
    if brace_tips:
        rules = [
            rule
            for rule in rules
            if not any(
                brace.x0 < rule.x0 < brace.x1 and brace.top - _BRACE_RULE_TOLERANCE_PT < rule.top < brace.bottom
                for brace in braces
            )
        ]
        atoms = [atom for atom in atoms if atom.kind != "brace"]
    elements: list[Atom | Rect] = [*accents, *rules, *braces]
    for element in sorted(elements, key=_get_merge_order_key):
        if isinstance(element, Rect):
            _apply_rule(atoms, element, rules)
        elif element.kind == "accent":
            _apply_accent(atoms, element)
        else:
            _apply_horizontal_brace(atoms, element)
    return atoms


def convert_atoms_to_latex(atoms: list[Atom], script_depth: int = 0) -> str:
    """Return the LaTeX of `atoms`, after matching their tall delimiters."""
    return convert_rows_to_latex(merge_delimited_groups(atoms), script_depth) if atoms else ""


def _is_within_bar(atom: Atom, bar: HasBBox) -> bool:
    """Return whether `atom` lies within the horizontal extent of `bar`, allowing for a small overhang."""
    return (
        atom.x0 > bar.x0 - _MAX_OVERHANG_PT
        and atom.x1 < bar.x1 + _MAX_OVERHANG_PT + _ITALIC_OVERHANG_EM * atom.size
        and atom.x0 + atom.x1 < 2 * bar.x1
    )


def _collect_adjacent_atoms(atoms: list[Atom], start: int, step: int, predicate: Callable[[Atom], bool]) -> list[Atom]:
    """Return the consecutive atoms from `start` that satisfy `predicate` and have no wide vertical gap.

    `step` is 1 to search forward or -1 to search backward. The result is in drawing order.
    """
    collected: list[Atom] = []
    top = bottom = 0.0
    while 0 <= start < len(atoms) and predicate(atom := atoms[start]):
        if collected and max(atom.top - bottom, top - atom.bottom) > _MAX_VERTICAL_GAP_EM * atom.size:
            break
        top, bottom = (min(top, atom.top), max(bottom, atom.bottom)) if collected else (atom.top, atom.bottom)
        collected.append(atom)
        start += step
    return collected[::step]


def _find_main_axis(atoms: list[Atom]) -> float:
    """Return the axis of the first atom if it is axis-centered, and otherwise that of the largest atom."""
    return atoms[0].axis if atoms[0].is_axis_centered else max(atoms, key=attrgetter("size")).axis


def _apply_accent(atoms: list[Atom], accent: Atom) -> None:
    """Replace `accent` and the atoms under it with one accented atom in `atoms`."""
    if accent not in atoms:
        return
    index = atoms.index(accent)
    del atoms[index]
    center_x = (accent.x0 + accent.x1) / 2
    candidates = [candidate for candidate in (index, index - 1, index + 1, index - 2) if 0 <= candidate < len(atoms)]
    candidates = [
        candidate
        for candidate in candidates
        if atoms[candidate].kind != "accent" and atoms[candidate].bottom > accent.bottom
    ]
    if not candidates:
        return
    start = min(
        candidates,
        key=lambda candidate: max(
            atoms[candidate].x0 - center_x,
            center_x - atoms[candidate].x1 - _ITALIC_OVERHANG_EM * atoms[candidate].size,
            0,
        ),
    )
    end = start + 1
    if _is_wide_accent(accent):
        start = index if index < start and atoms[index].x1 > accent.x0 else start
        for atom in atoms[end:]:
            if (
                not accent.x0 < (atom.x0 + atom.x1) / 2 < accent.x1 - _ITALIC_OVERHANG_EM * accent.size
                or atom.size < _MAX_SCRIPT_SIZE_RATIO * atoms[start].size
            ):
                break
            end += 1
    parts = atoms[start:end]
    merged = merge_atoms(f"{accent.tex}{{{convert_atoms_to_latex(parts)}}}", parts, _find_main_axis(parts))
    merged.top = min(merged.top, accent.top)
    atoms[start:end] = [merged]


def _is_wide_accent(accent: Atom) -> bool:
    r"""Return whether `accent` can span several letters, as `\widehat` and `\overrightarrow` do."""
    return accent.tex.startswith((r"\wide", r"\over"))


def _get_merge_order_key(element: Atom | Rect) -> tuple[int, float]:
    """Return a sort key that puts narrow constructs first, and the lower of two accents on one letter first."""
    is_narrow_accent = isinstance(element, Atom) and element.kind == "accent" and not _is_wide_accent(element)
    return 0 if is_narrow_accent else round(element.x1 - element.x0), -element.top


def _apply_rule(atoms: list[Atom], rule: Rect, rules: list[Rect]) -> None:
    """Merge `rule` and the `atoms` around it into a radical, fraction, overline or underline, if it is one."""
    center_y = (rule.top + rule.bottom) / 2
    # Atoms on the far side of a wider bar cannot belong to this one.
    wider_rule_tops = [
        other.top
        for other in rules
        if other.x0 < rule.x0 + _RULE_X_TOLERANCE_PT and other.x1 > rule.x1 - _RULE_X_TOLERANCE_PT
    ]
    min_y = max((y for y in wider_rule_tops if y < rule.top - _RULE_Y_TOLERANCE_PT), default=-inf)
    max_y = min((y for y in wider_rule_tops if y > rule.top + _RULE_Y_TOLERANCE_PT), default=inf)

    def is_above(atom: Atom) -> bool:
        return min_y < atom.axis < center_y and _is_within_bar(atom, rule)

    def is_below(atom: Atom) -> bool:
        return center_y < atom.axis < max_y and _is_within_bar(atom, rule)

    underline_start = None
    for index, atom in enumerate(atoms):
        if atom.x1 < rule.x0 - _MAX_OVERHANG_PT or atom.x0 > rule.x1:
            continue
        if (
            atom.kind == "radical"
            and abs(atom.x1 - rule.x0) < _RADICAL_TOLERANCE_PT
            and abs(atom.top - center_y) < _RADICAL_TOLERANCE_PT
        ):
            _apply_radical(atoms, index, _collect_adjacent_atoms(atoms, index + 1, 1, is_below))
            return
        if is_below(atom) and _apply_fraction_or_overline(
            atoms,
            index,
            rule,
            _collect_adjacent_atoms(atoms, index - 1, -1, is_above),
            _collect_adjacent_atoms(atoms, index, 1, is_below),
        ):
            return
        if underline_start is None and is_above(atom) and center_y - atom.bottom < _MAX_UNDERLINE_GAP_EM * atom.size:
            underline_start = index
    if underline_start is not None and _is_as_wide_as_rule(
        parts := _collect_adjacent_atoms(atoms, underline_start, 1, is_above), rule
    ):
        atoms[underline_start : underline_start + len(parts)] = [
            merge_atoms(rf"\underline{{{convert_atoms_to_latex(parts)}}}", parts, _find_main_axis(parts))
        ]


def _apply_fraction_or_overline(
    atoms: list[Atom], index: int, rule: Rect, upper_atoms: list[Atom], lower_atoms: list[Atom]
) -> bool:
    """Merge `rule` and its atoms into a fraction or an overline, and return False if it is neither.

    `lower_atoms` start at `atoms[index]`, and `upper_atoms` end just before it.
    """
    center_y = (rule.top + rule.bottom) / 2
    if min(part.top for part in lower_atoms) - center_y > _MAX_BAR_GAP_EM * max(part.size for part in lower_atoms):
        return False
    if upper_atoms and center_y - max(part.bottom for part in upper_atoms) < _MAX_BAR_GAP_EM * max(
        part.size for part in upper_atoms
    ):
        lower_atoms = _trim_denominator(lower_atoms, upper_atoms)
        merged = merge_atoms(
            rf"\frac{{{convert_atoms_to_latex(upper_atoms)}}}{{{convert_atoms_to_latex(lower_atoms)}}}",
            upper_atoms + lower_atoms,
            center_y,
            is_axis_centered=True,
        )
        merged.x0, merged.x1 = rule.x0, rule.x1
        atoms[index - len(upper_atoms) : index + len(lower_atoms)] = [merged]
        return True
    if _is_as_wide_as_rule(lower_atoms, rule):
        merged = merge_atoms(
            rf"\overline{{{convert_atoms_to_latex(lower_atoms)}}}",
            lower_atoms,
            _find_main_axis(lower_atoms),
            is_axis_centered=lower_atoms[0].is_axis_centered,
        )
        merged.top = min(merged.top, rule.top)
        atoms[index : index + len(lower_atoms)] = [merged]
        return True
    return False


def _trim_denominator(lower_atoms: list[Atom], numerator: list[Atom]) -> list[Atom]:
    """Return the leading `lower_atoms` whose font is no larger than the fraction's.

    A subscript may lie under a fraction that is in a superscript, and its font is larger.
    """
    size = max(atom.size for atom in (lower_atoms[0], *numerator))
    end = next(
        (
            index
            for index, atom in enumerate(lower_atoms)
            if atom.size > _MAX_DENOMINATOR_SIZE_RATIO * size and not atom.is_axis_centered
        ),
        len(lower_atoms),
    )
    return lower_atoms[:end]


def _is_as_wide_as_rule(atoms: list[Atom], rule: Rect) -> bool:
    """Return whether `atoms` span nearly the whole width of `rule`."""
    return (
        max(atom.x1 for atom in atoms) - min(atom.x0 for atom in atoms)
        > rule.x1 - rule.x0 - _MAX_RULE_EXCESS_WIDTH_EM * atoms[0].size
    )


def _apply_radical(atoms: list[Atom], sign_index: int, radicand: list[Atom]) -> None:
    r"""Replace the radical sign at `sign_index`, its root index and its `radicand` with one `\sqrt` atom."""
    sign = atoms[sign_index]
    radicand = list(takewhile(lambda part: part.axis < sign.bottom, radicand))
    root_index_atoms = _collect_adjacent_atoms(
        atoms,
        sign_index - 1,
        -1,
        lambda part: (
            part.x1 > sign.x0 + _MIN_ROOT_INDEX_OVERLAP_PT
            and part.x0 < sign.x1
            and part.size < _MAX_ROOT_INDEX_SIZE_RATIO * sign.size
            and sign.top < part.bottom
            and part.axis < sign.axis
        ),
    )
    tex = (
        r"\sqrt"
        + (f"[{{{convert_atoms_to_latex(root_index_atoms)}}}]" if root_index_atoms else "")
        + f"{{{convert_atoms_to_latex(radicand)}}}"
    )
    merged = merge_atoms(
        tex,
        [sign, *radicand],
        _find_main_axis(radicand or [sign]),
        is_axis_centered=bool(radicand) and radicand[0].is_axis_centered,
    )
    merged.size = max(part.size for part in radicand or [sign])
    atoms[sign_index - len(root_index_atoms) : sign_index + 1 + len(radicand)] = [merged]


def _apply_horizontal_brace(atoms: list[Atom], brace: Atom) -> None:
    r"""Replace the body and label of `brace` in `atoms` with one `\underbrace` or `\overbrace` atom."""
    index = next((atom_index for atom_index, atom in enumerate(atoms) if atom.run_index > brace.run_index), len(atoms))
    center_y = (brace.top + brace.bottom) / 2
    upper = _collect_adjacent_atoms(
        atoms, index - 1, -1, lambda atom: atom.axis < center_y and _is_within_bar(atom, brace)
    )
    lower = _collect_adjacent_atoms(atoms, index, 1, lambda atom: atom.axis > center_y and _is_within_bar(atom, brace))
    is_underbrace = bool(upper) and (not lower or max(atom.size for atom in upper) >= max(atom.size for atom in lower))
    body = upper if is_underbrace else lower
    if not body:
        return
    size = max(atom.size for atom in body)
    if is_underbrace:
        label = _collect_adjacent_atoms(
            atoms,
            index,
            1,
            lambda atom: (
                0 < atom.axis - center_y < _MAX_BRACE_LABEL_DISTANCE_EM * size
                and (atom.size < _MAX_SCRIPT_SIZE_RATIO * size or _is_within_bar(atom, brace))
            ),
        )
        tex, start = (
            rf"\underbrace{{{convert_atoms_to_latex(body)}}}_{{{convert_atoms_to_latex(label, 1)}}}",
            index - len(body),
        )
    else:
        label = _collect_adjacent_atoms(
            atoms,
            index - 1,
            -1,
            lambda atom: (
                0 < center_y - atom.axis < _MAX_BRACE_LABEL_DISTANCE_EM * size
                and atom.size < _MAX_SCRIPT_SIZE_RATIO * size
            ),
        )
        tex, start = (
            rf"\overbrace{{{convert_atoms_to_latex(body)}}}^{{{convert_atoms_to_latex(label, 1)}}}",
            index - len(label),
        )
    merged = merge_atoms(tex, body + label, _find_main_axis(body), is_axis_centered=True)
    merged.kind = "brace"
    atoms[start : start + len(body) + len(label)] = [merged]
