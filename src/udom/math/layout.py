"""Assembly of rewritten LaTeX cells into rows and environments."""

import re

_SPACING = r"\\[,;:! ]|\\q?quad|\\displaystyle|\\(?:hspace|mkern)\{?[-\d.]+[a-z]{2}|[{}~ ]"
_OPERATOR = (
    r"[-+=<>:≤≥≈≡]|\\(?:[lg]eq?(?:q|slant)?|neq?|equiv|approx|sim(?:eq)?|cong|propto|in|su[bp]set(?:eq)?|ll|gg|to"
    r"|(?:long)?mapsto|(?:[lL]ong)?(?:[lL]eft|[rR]ight|[lL]eftright)arrow|iff|implies|times|cdot|pm|mp|doteq|triangleq"
    r"|coloneqq|lesssim|gtrsim|(?:prec|succ)(?:eq)?)(?![a-zA-Z])"
)
_ONLY_OPERATOR = re.compile(
    rf"(?:{_SPACING})*+(?:\\(?:stackrel|overset|underset)\{{.*?\}}\{{?)?(?:(?:{_OPERATOR})(?:{_SPACING})*+)+"
)
_ONLY_SPACING = re.compile(rf"(?:{_SPACING})*+")


def is_operator_cell(cell: str) -> bool:
    """Return whether `cell` contains only relations or binary operators, apart from spacing."""
    return bool(_ONLY_OPERATOR.fullmatch(cell))


def merge_relation_column(rows: list[list[str]]) -> list[list[str]]:
    """Rewrite rows of the form `a & = & b` as `a & = b`.

    `aligned` would treat the third column as the start of another equation.
    """
    middle_cells = [row[1] for row in rows if len(row) == 3]
    if any(len(row) > 3 for row in rows) or not (
        any(map(is_operator_cell, middle_cells)) or all(map(_ONLY_SPACING.fullmatch, middle_cells))
    ):
        return rows
    return [[row[0], f"{row[1]} {row[2]}".strip()] if len(row) == 3 else row for row in rows]


def format_environment(rows: list[list[str]], environment: str, argument: str = "") -> str:
    """Return `rows` as the LaTeX `environment`, with `argument` after its opening command."""
    body = r" \\ ".join(" & ".join(row) for row in rows)
    return rf"\begin{{{environment}}}{argument} {body} \end{{{environment}}}"


def join_cells(cells: list[str]) -> str:
    """Join `cells` into one line, with a wide space between the equations that pairs of cells form."""
    line = ""
    for index in range(0, len(cells), 2):
        pair = " ".join(cells[index : index + 2]).strip()
        is_continuation = not line or not pair or is_operator_cell(cells[index - 1]) or is_operator_cell(cells[index])
        line = f"{line} {pair}".strip() if is_continuation else rf"{line} \qquad {pair}"
    return line
