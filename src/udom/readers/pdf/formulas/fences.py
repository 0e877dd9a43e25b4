"""Parsing of tall delimiters, and of the matrices and cases that they enclose."""

from udom.readers.pdf.formulas import symbols
from udom.readers.pdf.formulas.atoms import Atom, merge_atoms
from udom.readers.pdf.formulas.rows import (
    convert_row_to_latex,
    join_row_items,
    join_rows,
    parse_row_items,
    split_into_rows,
)

_MIN_COLUMN_GAP_EM = 0.7  # The spaces within a formula are narrower.
_ENVIRONMENTS = {"()": "pmatrix", "[]": "bmatrix", "{}": "Bmatrix", "||": "vmatrix", "‖‖": "Vmatrix", "{": "cases"}
_SIZE_COMMANDS = [(1.5, r"\big"), (2.1, r"\Big"), (2.7, r"\bigg")]  # Each with its maximum height in ems.
_MAX_OPEN_FENCE_COUNT = 6  # How many unclosed delimiters are tried for a match, to bound the cost.
_PAIR_TOLERANCE_PT = 1.5  # The tops, and the bottoms, of matching delimiters differ by less.
_CONTENT_TOLERANCE_PT = 2  # How far the axis of enclosed content may lie beyond the ends of its delimiter.
_MIN_FIRST_CASE_RISE_EM = 0.4  # The first of several cases lies above the axis of the brace.
_PUNCTUATION_AXIS_TOLERANCE_PT = 1  # Punctuation on the axis of the brace ends the sentence, not the last case.
# Matrix entries have full size, and their rows are one line apart.
_MIN_MATRIX_SIZE_RATIO = 0.85
_MIN_MATRIX_ROW_SPACING_EM = 1.1
_MAX_MATRIX_ROW_SPACING_EM = 1.3


def merge_delimited_groups(atoms: list[Atom]) -> list[Atom]:
    """Replace each pair of tall delimiters in `atoms`, and its content, with one atom."""
    if not any(atom.kind == "fence" for atom in atoms):
        return atoms
    result: list[Atom] = []
    open_indexes: list[int] = []
    for atom in atoms:
        if atom.kind != "fence":
            result.append(atom)
            continue
        opening_index = next(
            (
                index
                for index in reversed(open_indexes[-_MAX_OPEN_FENCE_COUNT:])
                if _are_matching_delimiters(result[index], atom)
            ),
            None,
        )
        if opening_index is None:
            open_indexes += [len(result)] * (atom.glyph not in symbols.CLOSING_DELIMITERS)
            result.append(atom)
        else:
            result[opening_index:] = [
                _build_delimited_atom(
                    result[opening_index], _resolve_unpaired_delimiters(result[opening_index + 1 :]), atom
                )
            ]
            del open_indexes[open_indexes.index(opening_index) :]
    return _resolve_unpaired_delimiters(result)


def _are_matching_delimiters(left: Atom, right: Atom) -> bool:
    """Return whether `right` can close `left`: the glyphs are compatible and have the same vertical extent."""
    if right.glyph not in symbols.CLOSING_DELIMITERS and (
        right.glyph in symbols.OPENING_DELIMITERS or left.glyph != right.glyph
    ):
        return False
    if left.glyph in symbols.VERTICAL_BARS and right.glyph in ")]}":
        return False
    return (
        abs(left.top - right.top) < _PAIR_TOLERANCE_PT
        and abs(left.bottom - right.bottom) < _PAIR_TOLERANCE_PT
        and left.x0 < right.x0
    )


def _resolve_unpaired_delimiters(atoms: list[Atom]) -> list[Atom]:
    """Convert each unpaired tall delimiter in `atoms` to a `cases` environment or a fixed-size delimiter.

    Only an opening brace that is followed by several rows starts `cases`.
    """
    for index in range(len(atoms) - 1, -1, -1):
        fence = atoms[index]
        if fence.kind != "fence":
            continue
        height = (fence.bottom - fence.top) / (fence.size or 1)
        end = index + 1
        while (
            end < len(atoms)
            and atoms[end].x0 > fence.x0
            and fence.top - _CONTENT_TOLERANCE_PT < atoms[end].axis < fence.bottom + _CONTENT_TOLERANCE_PT
        ):
            end += 1
        content = atoms[index + 1 : end]
        if (
            fence.glyph == "{"
            and content
            and not content[0].is_axis_centered
            and content[0].axis < fence.axis - _MIN_FIRST_CASE_RISE_EM * fence.size
        ):
            while (
                len(content) > 1
                and content[-1].glyph in (".", ",")
                and abs(content[-1].axis - fence.axis) < _PUNCTUATION_AXIS_TOLERANCE_PT
            ):
                content.pop()
            atoms[index : index + 1 + len(content)] = [_build_delimited_atom(fence, content, None)]
        else:
            size_command = next((command for max_height, command in _SIZE_COMMANDS if height < max_height), r"\Bigg")
            fence.tex, fence.kind = size_command + fence.tex, "plain"
    return atoms


def _build_delimited_atom(left: Atom, content: list[Atom], right: Atom | None) -> Atom:
    """Merge `left`, `content` and `right` into a delimited group, matrix, binomial coefficient or `cases`."""
    rows = [row for row in split_into_rows(content) if row]
    delimiters = left.glyph + (right.glyph if right else "")
    closing = right.tex if right else "."
    if len(rows) < 2:
        body = convert_row_to_latex(rows[0]) if rows else ""
        tex = rf"\left{left.tex} {body} \right{closing}"
    else:
        grid = _split_matrix_cells(rows)
        body = join_rows([" & ".join(cells) for cells in grid])
        if (
            delimiters == "()"
            and [len(cells) for cells in grid] == [1, 1]
            and not _has_matrix_row_spacing(rows, left.size)
        ):
            tex = rf"\binom{{{grid[0][0]}}}{{{grid[1][0]}}}"
        elif delimiters in _ENVIRONMENTS:
            tex = rf"\begin{{{_ENVIRONMENTS[delimiters]}}} {body} \end{{{_ENVIRONMENTS[delimiters]}}}"
        else:
            tex = rf"\left{left.tex} \begin{{matrix}} {body} \end{{matrix}} \right{closing}"
    return merge_atoms(tex, [left, *content, right or left], left.axis, is_axis_centered=True)


def _has_matrix_row_spacing(rows: list[list[Atom]], font_size: float) -> bool:
    """Return whether the first two `rows` are one line apart, as in a matrix.

    The two parts of a binomial coefficient are further apart.
    """
    upper, lower = rows[0][0], rows[1][0]
    return (
        upper.size > _MIN_MATRIX_SIZE_RATIO * font_size
        and _MIN_MATRIX_ROW_SPACING_EM * upper.size < lower.axis - upper.axis < _MAX_MATRIX_ROW_SPACING_EM * upper.size
    )


def _split_matrix_cells(rows: list[list[Atom]]) -> list[list[str]]:
    """Split `rows` at wide gaps, and return the LaTeX of the cells, aligned in columns."""
    cells_by_row: list[list[tuple[float, float, str]]] = []
    for row in rows:
        items = parse_row_items(row)
        cell_starts = [index for index, (_, _, gap) in enumerate(items) if not index or gap > _MIN_COLUMN_GAP_EM]
        cells = [items[start:end] for start, end in zip(cell_starts, [*cell_starts[1:], len(items)], strict=True)]
        cells_by_row.append([(cell[0][0].x0, cell[-1][0].x1, join_row_items(cell)) for cell in cells])
    longest_row = max(cells_by_row, key=len)
    grid = []
    for row_cells in cells_by_row:
        texts: list[str] = []
        for index, (x0, x1, tex) in enumerate(row_cells):
            nearest_column = min(
                range(len(longest_row)),
                key=lambda column: max(longest_row[column][0] - x1, x0 - longest_row[column][1]),
            )
            texts += [""] * (min(nearest_column, len(longest_row) - len(row_cells) + index) - len(texts)) + [tex]
        grid.append(texts)
    return grid
