"""Horizontal structure of a formula: rows, limits, superscripts, subscripts and spacing."""

import re
from itertools import pairwise

from udom.readers.pdf.formulas import symbols
from udom.readers.pdf.formulas.atoms import MATH_AXIS_HEIGHT_EM, Atom

_AXIS_TOLERANCE_EM = 0.14  # A subscript's axis is 0.22 em below the row's, and a superscript's is 0.29 em above.
_MAX_SCRIPT_SIZE_RATIO = 0.88  # Relative to the font size of the row.
_MIN_SCALABLE_SIZE_PT = 6.5  # In a smaller font, scripts have the same size as their base.
_MIN_QUAD_EM = 0.85  # A wider gap is explicit spacing, such as \quad.
_MIN_WORD_SPACE_EM = 0.2
_TRAILING_COMMAND = re.compile(r"\\[A-Za-z]+$")
_SPLIT_BOLD_DECIMAL = re.compile(r"(\\mathbf\{\d+)\}\.\\mathbf\{(?=\d+\})")
_PRIMES = re.compile(r"(?:\\prime ?)+")
_BRACKETS = frozenset("()[]")
_MAX_SCRIPT_DEPTH = 8

# Row breaks
_MIN_LEFTWARD_SHIFT_EM = 0.1  # A new row starts to the left of the previous atom,
_MIN_ROW_OVERLAP_EM = 0.2  # or overlaps it by more than kerning does.
_MIN_ROW_DROP_EM = 0.7  # A subscript is lowered by less.
_MIN_INDENTED_ROW_DROP_EM = 1.1  # A row that starts further right must be a full line lower.
_PRESCRIPT_SEARCH_ATOM_COUNT = 8  # How far to search for the base of scripts that start a row.

# Limits
_TEXT_HALF_HEIGHT_EM = 0.3  # From the axis to the top or bottom of a function name or relation.
_MAX_LIMIT_OVERLAP_EM = 0.2  # The bounding box of a big operator may overlap its limits.
_MAX_LIMIT_DISTANCE_EM = 1.2  # From the edge of the operator to the axis of the nearest atom of a limit.
_MAX_MULTIROW_LIMIT_DISTANCE_EM = 2.6  # The further atoms of a limit may be in a second row.
_MIN_LOWER_LIMIT_INSET_EM = 0.2  # A subscript starts at the right edge of its operator, and a lower limit before it.
_MAX_LIMIT_GAP_EM = 0.6  # Between consecutive atoms in one row of a limit.
_MIN_LIMIT_ROW_SPACING_EM = 0.4  # Atoms whose axes differ by more are in different rows of a limit.
# How far a limit may be off center. Integrals and relations often have scripts that are nearly centered.
_MAX_INTEGRAL_LIMIT_OFFSET_EM = 0.2
_MAX_RELATION_LIMIT_OFFSET_EM = 0.4
_MAX_OPERATOR_LIMIT_OFFSET_EM = 1.2
# \to and \longrightarrow have fixed widths. An arrow of another width is an \xrightarrow.
_MIN_LONG_ARROW_WIDTH_EM = 1.5
_MAX_LONG_ARROW_WIDTH_EM = 1.7

# Scripts
_MIN_SCRIPT_BRACKET_RISE_EM = 0.25  # A full-size bracket raised this far encloses a superscript.
_MAX_SCRIPT_BRACKET_RISE_EM = 0.7  # A higher bracket belongs to the row above.
_TEX_SCRIPT_SIZE_RATIO = 0.7  # TeX's script size, relative to its text size.
_CENTERED_AXIS_TOLERANCE_RATIO = 1.3  # The axis of a centered atom is measured less precisely than that of a letter.
_MAX_CENTERED_SCRIPT_OFFSET_EM = 1.6  # A more distant atom belongs to another row.
_MIN_SCRIPT_SHIFT_EM = 0.04  # Small type on the baseline is small capitals, not a script.
# A script across the axis is new, not nested, if it starts where the previous one does, or has the same size.
_SCRIPT_START_TOLERANCE_EM = 0.25
_MIN_SIBLING_SCRIPT_SIZE_RATIO = 0.95
_SCRIPT_SIZE_TOLERANCE_PT = 1
# A script is staggered, as a tensor index is, if it starts this far after the previous one and barely overlaps it.
_MIN_STAGGER_SHIFT_EM = 0.3
_MAX_STAGGER_OVERLAP_EM = 0.1

# Spacing
_MIN_SPACE_EM = 0.1  # TeX's thin space is 0.17 em, and kerning is narrower.
_MIN_RELATION_SPACE_EM = 0.2  # A colon after a wider gap is a relation, not punctuation.
_MAX_COMMAND_LENGTH = 24  # No generated command name is longer.


def split_into_rows(atoms: list[Atom]) -> list[list[Atom]]:
    """Split `atoms` into rows from top to bottom, after attaching limits to their operators."""
    if len(atoms) < 2:
        return [atoms]
    atoms = _attach_limits(atoms)
    rows = [[atoms[0]]]
    reference = atoms[0]
    for previous, atom in pairwise(atoms):
        axis_drop = atom.axis - reference.axis
        is_full_size = atom.is_axis_centered or atom.size > _MAX_SCRIPT_SIZE_RATIO * reference.size
        is_carriage_return = atom.x0 < previous.x0 - _MIN_LEFTWARD_SHIFT_EM * reference.size or (
            atom.x0 < previous.x1 - _MIN_ROW_OVERLAP_EM * reference.size
            and previous.size > _MAX_SCRIPT_SIZE_RATIO * reference.size
            and not previous.is_axis_centered
        )
        if (
            axis_drop > _MIN_ROW_DROP_EM * reference.size
            and is_full_size
            and (
                is_carriage_return
                or (axis_drop > _MIN_INDENTED_ROW_DROP_EM * reference.size and not atom.is_axis_centered)
            )
        ):
            rows.append([atom])
            reference = atom
            continue
        rows[-1].append(atom)
        if not atom.is_axis_centered and atom.size * _MAX_SCRIPT_SIZE_RATIO > reference.size:
            reference = atom
    return rows


def convert_rows_to_latex(atoms: list[Atom], script_depth: int = 0) -> str:
    r"""Return the LaTeX of `atoms`. Several rows become a matrix, or a `\substack` inside a script."""
    if len(atoms) == 1 and not atoms[0].upper_limit and not atoms[0].lower_limit:
        return atoms[0].tex
    rows = [convert_row_to_latex(row, script_depth) for row in split_into_rows(atoms) if row]
    if len(rows) < 2:
        return "".join(rows)
    return (r"\substack{%s}" if script_depth else r"\begin{matrix}%s\end{matrix}") % join_rows(rows)


def join_rows(rows: list[str]) -> str:
    """Join the LaTeX of `rows` with row separators."""
    # LaTeX would parse a bracket or star after \\ as its argument.
    return r" \\ ".join("{}" + row if row.startswith(("[", "*")) else row for row in rows)


def _attach_limits(atoms: list[Atom]) -> list[Atom]:
    """Move the limits in `atoms` into `upper_limit` and `lower_limit` of their operators; return the other atoms.

    TeX draws an upper limit just before its operator, and a lower limit just after it.
    """
    result: list[Atom] = []
    index = 0
    while index < len(atoms):
        atom = atoms[index]
        index += 1
        if atom.kind in ("operator", "function", "relation", "word") and not (atom.upper_limit or atom.lower_limit):
            start, end = len(result), index
            while start and _is_limit_part(result[start - 1], atom, result[start : start + 1], above=True):
                start -= 1
            while end < len(atoms) and _is_limit_part(atoms[end], atom, atoms[index:end][-1:], above=False):
                end += 1
            start = (
                min(
                    range(start, len(result)),
                    key=lambda candidate_start: _measure_center_offset(result[candidate_start:], atom),
                    default=start,
                )
                if atom.is_axis_centered or atom.kind == "relation"
                else start
            )
            if _is_centered_on_operator(result[start:], atom):
                atom.upper_limit = convert_rows_to_latex(result[start:], 1)
                atom.top = min(part.top for part in result[start:])
                del result[start:]
            if _is_centered_on_operator(atoms[index:end], atom):
                atom.lower_limit = convert_rows_to_latex(atoms[index:end], 1)
                atom.bottom = max(part.bottom for part in atoms[index:end])
                index = end
        result.append(atom)
    return result


def _is_limit_part(atom: Atom, operator: Atom, adjacent_parts: list[Atom], *, above: bool) -> bool:
    """Return whether `atom` is sized and positioned like part of a limit above or below `operator`.

    `adjacent_parts` contains the last atom accepted for this limit, or is empty.
    """
    if atom.size > _MAX_SCRIPT_SIZE_RATIO * operator.size and not atom.is_axis_centered:
        return False
    half_height = (
        (operator.bottom - operator.top) / 2 if operator.is_axis_centered else _TEXT_HALF_HEIGHT_EM * operator.size
    )
    offset = operator.axis - atom.axis if above else atom.axis - operator.axis
    if (
        not half_height - _MAX_LIMIT_OVERLAP_EM * operator.size * operator.is_axis_centered
        < offset
        < half_height + (_MAX_MULTIROW_LIMIT_DISTANCE_EM if adjacent_parts else _MAX_LIMIT_DISTANCE_EM) * operator.size
    ):
        return False
    if not adjacent_parts:
        return atom.x1 > operator.x0 if above else atom.x0 < operator.x1 - _MIN_LOWER_LIMIT_INSET_EM * operator.size
    adjacent = adjacent_parts[0]
    return (
        max(atom.x0 - adjacent.x1, adjacent.x0 - atom.x1) < _MAX_LIMIT_GAP_EM * operator.size
        or abs(atom.axis - adjacent.axis) > _MIN_LIMIT_ROW_SPACING_EM * operator.size
    )


def _measure_center_offset(parts: list[Atom], operator: Atom) -> float:
    """Return the horizontal distance between the center of `parts` and the center of `operator`."""
    return abs(min(part.x0 for part in parts) + max(part.x1 for part in parts) - operator.x0 - operator.x1) / 2


def _is_centered_on_operator(parts: list[Atom], operator: Atom) -> bool:
    """Return whether `parts` are centered on `operator` closely enough to be its limit.

    Atoms beside an integral sign are scripts, not limits.
    """
    if not parts:
        return False
    if "int" in operator.tex:
        return (
            _measure_center_offset(parts, operator) < _MAX_INTEGRAL_LIMIT_OFFSET_EM * operator.size
            or parts[0].x0 < operator.x0
        )
    return (
        _measure_center_offset(parts, operator)
        < (_MAX_RELATION_LIMIT_OFFSET_EM if operator.kind == "relation" else _MAX_OPERATOR_LIMIT_OFFSET_EM)
        * operator.size
    )


def convert_row_to_latex(atoms: list[Atom], script_depth: int = 0) -> str:
    """Return the LaTeX of `atoms`, which form one row."""
    return join_row_items(parse_row_items(atoms, script_depth))


def parse_row_items(atoms: list[Atom], script_depth: int = 0) -> list[tuple[Atom, str, float]]:
    """Return each base atom of a row, with its LaTeX including scripts and the gap before it in ems."""
    axis, size = _find_row_axis_and_size(atoms, script_depth)
    for atom in atoms:
        # TeX may use a full-size bracket around a script.
        if (
            atom.glyph in _BRACKETS
            and not atom.is_axis_centered
            and atom.size > _MAX_SCRIPT_SIZE_RATIO * size
            and _MIN_SCRIPT_BRACKET_RISE_EM < (axis - atom.axis) / size < _MAX_SCRIPT_BRACKET_RISE_EM
        ):
            atom.is_axis_centered, atom.size = True, _TEX_SCRIPT_SIZE_RATIO * atom.size
    items: list[tuple[Atom, str, float]] = []
    index = 0
    right_edge = atoms[0].x0
    while index < len(atoms):
        atom = atoms[index]
        is_script = script_depth < _MAX_SCRIPT_DEPTH and _is_script_atom(atom, axis, size)
        end = index if is_script else index + 1
        while (
            end < len(atoms)
            and script_depth < _MAX_SCRIPT_DEPTH
            and _is_script_atom(atoms[end], axis, size, follows_script=end > index + 1)
        ):
            end += 1
        scripts = atoms[index + (not is_script) : end]
        tex = "{}" if is_script else _format_with_limits(atom) if atom.upper_limit or atom.lower_limit else atom.tex
        if scripts:
            needs_braces = (
                atom.upper_limit
                or atom.lower_limit
                or not tex
                or tex.endswith("'")
                or tex.startswith("{}^")
                or atom.kind == "brace"
            )
            tex = (f"{{{tex}}}" if needs_braces and not is_script else tex) + _format_scripts(
                scripts, axis, script_depth
            )
        items.append((atom, tex, (atom.x0 - right_edge) / size))
        right_edge = max([part.x1 for part in scripts] + [atom.x1]) if scripts else atom.x1
        index = end
    return items


def _find_row_axis_and_size(atoms: list[Atom], script_depth: int) -> tuple[float, float]:
    """Return the math axis and the font size of the row that `atoms` form.

    The first atom defines them, unless it is a script that precedes its base.
    """
    first = atoms[0]
    if not first.is_axis_centered:
        first = next(
            (
                atom
                for atom in atoms[:_PRESCRIPT_SEARCH_ATOM_COUNT]
                if not atom.is_axis_centered and atom.size * _MAX_SCRIPT_SIZE_RATIO > first.size
            ),
            first,
        )
        return first.axis, first.size or 1
    sizes = [
        atom.size
        for atom in atoms
        if not atom.is_axis_centered and abs(atom.axis - first.axis) < _AXIS_TOLERANCE_EM * atom.size
    ]
    if not sizes and not script_depth:  # An inline fraction uses a smaller font than its line.
        sizes = [atom.size for atom in atoms if atom.is_axis_centered]
    return first.axis, max(sizes, default=first.size) or 1


def _is_script_atom(atom: Atom, row_axis: float, row_size: float, follows_script: bool = False) -> bool:
    """Return whether `atom` is a superscript or subscript in a row with this axis and font size."""
    offset = abs(atom.axis - row_axis)
    if atom.is_axis_centered:
        return (
            offset > _CENTERED_AXIS_TOLERANCE_RATIO * _AXIS_TOLERANCE_EM * row_size
            and (atom.size < _MAX_SCRIPT_SIZE_RATIO * row_size or atom.kind != "plain")
            and offset < _MAX_CENTERED_SCRIPT_OFFSET_EM * row_size
        )
    if atom.size < _MAX_SCRIPT_SIZE_RATIO * row_size:
        return (
            abs(atom.axis + MATH_AXIS_HEIGHT_EM * atom.size - row_axis - MATH_AXIS_HEIGHT_EM * row_size)
            > _MIN_SCRIPT_SHIFT_EM * row_size
            or follows_script
        )
    return row_size < _MIN_SCALABLE_SIZE_PT and offset > _AXIS_TOLERANCE_EM * row_size


def _format_scripts(atoms: list[Atom], row_axis: float, script_depth: int) -> str:
    """Return the LaTeX for all superscripts and subscripts of one base, which `atoms` draw."""
    groups = [[atoms[0]]]
    for atom in atoms[1:]:
        first = groups[-1][0]
        changes_side = (atom.axis < row_axis) != (first.axis < row_axis)
        starts_new_script = atom.x0 < first.x0 + _SCRIPT_START_TOLERANCE_EM * first.size or (
            atom.size > _MIN_SIBLING_SCRIPT_SIZE_RATIO * first.size
            and first.size > _MIN_SCALABLE_SIZE_PT - _SCRIPT_SIZE_TOLERANCE_PT
        )
        if changes_side and starts_new_script:
            groups.append([atom])
        else:
            groups[-1].append(atom)
    tex = ""
    index = 0
    while index < len(groups):
        pair = groups[index : index + 2]
        if (
            len(pair) == 2
            and pair[1][0].x0 > pair[0][0].x0 + _MIN_STAGGER_SHIFT_EM * pair[0][0].size
            and pair[1][0].x0 > pair[0][-1].x1 - _MAX_STAGGER_OVERLAP_EM * pair[0][0].size
            and pair[0][-1].glyph != "′"
        ):
            pair.pop()
        pair.sort(key=lambda group: -group[0].axis)
        tex += "{}" * bool(index) + "".join(_format_script(group, row_axis, script_depth) for group in pair)
        index += len(pair)
    return tex


def _format_script(atoms: list[Atom], row_axis: float, script_depth: int) -> str:
    """Return `atoms` as one LaTeX subscript, superscript or sequence of primes."""
    tex = convert_rows_to_latex(atoms, script_depth + 1)
    if atoms[0].axis >= row_axis:
        return f"_{{{tex}}}"
    return "'" * tex.count("prime") if _PRIMES.fullmatch(tex) else f"^{{{tex}}}"


def _format_with_limits(atom: Atom) -> str:
    """Return the LaTeX of `atom` together with its upper and lower limits."""
    tex = atom.tex
    if atom.kind == "relation":
        if (atom.glyph in "→⟶" and atom.x1 - atom.x0 > _MAX_LONG_ARROW_WIDTH_EM * atom.size) or (
            atom.glyph == "⟶" and atom.x1 - atom.x0 < _MIN_LONG_ARROW_WIDTH_EM * atom.size
        ):
            return (
                r"\xrightarrow" + (f"[{{{atom.lower_limit}}}]" if atom.lower_limit else "") + f"{{{atom.upper_limit}}}"
            )
        tex = rf"\overset{{{atom.upper_limit}}}{{{tex}}}" if atom.upper_limit else tex
        return rf"\underset{{{atom.lower_limit}}}{{{tex}}}" if atom.lower_limit else tex
    if atom.kind == "word":
        tex = rf"\operatorname*{{{atom.glyph}}}"
    elif "int" in tex:
        tex += r"\limits"
    return (
        tex
        + (f"_{{{atom.lower_limit}}}" if atom.lower_limit else "")
        + (f"^{{{atom.upper_limit}}}" if atom.upper_limit else "")
    )


def join_row_items(items: list[tuple[Atom, str, float]]) -> str:
    r"""Join the LaTeX of a row's `items`, adding spacing commands and wrapping separate words in `\text{}`."""
    latex = ""
    index = 0
    while index < len(items):
        atom, tex, gap = items[index]
        index += 1
        if (
            gap > _MIN_QUAD_EM
            and latex
            and not atom.upper_limit
            and not atom.lower_limit
            and not (index > 1 and (items[index - 2][0].lower_limit or items[index - 2][0].upper_limit))
        ):
            latex += r" \qquad " if gap > 2 * _MIN_QUAD_EM else r" \quad "
        if atom.kind == "word" and tex is atom.tex:
            words = [atom.glyph]
            while index < len(items) and _is_following_word(*items[index]):
                words.append(items[index][0].glyph)
                index += 1
            has_space_before = (
                bool(latex)
                and _MIN_WORD_SPACE_EM < gap <= _MIN_QUAD_EM
                and items[index - len(words) - 1][0].kind not in ("relation", "binary")
            )
            has_space_after = (
                index < len(items)
                and _MIN_WORD_SPACE_EM < items[index][2] <= _MIN_QUAD_EM
                and items[index][0].kind not in ("relation", "binary")
            )
            if len(words) > 1 or has_space_before or has_space_after:
                tex = symbols.to_text_command(" " * has_space_before + " ".join(words) + " " * has_space_after)
        if index == 1 and (
            atom.kind == "relation" or (atom.glyph == "+" and index < len(items) and items[index][2] > _MIN_SPACE_EM)
        ):
            latex = tex + " "
        elif (
            atom.kind in ("relation", "binary")
            and index > 1
            and (gap > _MIN_SPACE_EM or (latex.endswith(":") and items[index - 2][2] > _MIN_RELATION_SPACE_EM))
        ):
            latex += f"{tex} " if latex.endswith(":") else f" {tex} "
        elif tex == ":" and gap > _MIN_RELATION_SPACE_EM:
            latex += " :" + " " * (index < len(items) and items[index][2] > _MIN_SPACE_EM)
        elif tex[:1].isalpha() and latex[-1:].isalpha() and _TRAILING_COMMAND.search(latex[-_MAX_COMMAND_LENGTH:]):
            latex += " " + tex
        else:
            latex += tex + " " * (tex == "," and index < len(items) and items[index][2] > _MIN_SPACE_EM)
    return _SPLIT_BOLD_DECIMAL.sub(r"\1.", " ".join(latex.split()))


def _is_following_word(atom: Atom, tex: str, gap_em: float) -> bool:
    """Return whether `atom` is a word without scripts that follows the previous atom after a word space."""
    return (
        (atom.kind == "word" or atom.tex == r"\mathrm{a}")
        and tex is atom.tex
        and _MIN_WORD_SPACE_EM / 2 < gap_em < _MIN_QUAD_EM
    )
