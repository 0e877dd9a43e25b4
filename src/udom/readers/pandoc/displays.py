"""Inline and display formulas. pandoc passes their TeX through but drops their numbers."""

import re
from collections.abc import Iterator

from udom.math import EquationRow, build_equations
from udom.readers.latex.tex.tokens import PAR, Tokens, to_string, to_tex_source
from udom.readers.pandoc.numbering import Annotation, to_uppercase_letter
from udom.readers.pandoc.preprocess import Preprocessor

_ALIGNED_ENVIRONMENTS = {"align", "eqnarray", "flalign", "alignat", "IEEEeqnarray"}
_SINGLE_NUMBER_ENVIRONMENTS = {"equation", "multline", "displaymath"}
DISPLAY_ENVIRONMENTS = frozenset(_ALIGNED_ENVIRONMENTS | _SINGLE_NUMBER_ENVIRONMENTS | {"gather"})
_REDUNDANT_SPACE = re.compile(r"(\\[A-Za-z]+) (?=[{_^(\\])")
_CLOSERS = {"(": ["\\)"], "[": ["\\]"], "$": ["$"], "$$": ["$", "$"]}


def rewrite_formula(preprocessor: Preprocessor, opener: str) -> None:
    """Read the formula that starts with the delimiter `opener` and emit it as an annotation."""
    opener += "$" * (opener == "$" and preprocessor.accept_token("$", skip_spaces=False))
    tokens = _read_until_closer(preprocessor, _CLOSERS[opener])
    if opener in ("[", "$$"):
        rewrite_display(preprocessor, "displaymath", tokens)
    elif tokens:
        preprocessor.emit_annotation(Annotation("formula", label=_remove_redundant_spaces(to_tex_source(tokens))))


def rewrite_display(preprocessor: Preprocessor, environment: str, tokens: Tokens) -> None:
    """Split the `tokens` of a display `environment` into numbered equations, emitted as annotations."""
    base_name = environment.rstrip("*")
    numbered = environment == base_name and base_name != "displaymath"
    with preprocessor.isolate_input(tokens):
        if base_name in ("alignat", "IEEEeqnarray"):
            preprocessor.read_argument()
        lines = list(_iter_rows(preprocessor))
    rows = []
    for row_number, (row, suppressed) in enumerate(lines, 1):
        if (
            numbered
            and not (row.number or suppressed)
            and (base_name not in _SINGLE_NUMBER_ENVIRONMENTS or row_number == len(lines))
        ):
            row.number = _allocate_equation_number(preprocessor)
        row.cells = [_remove_redundant_spaces(cell) for cell in row.cells]
        rows.append(row)
    for equation in build_equations(rows, "latex", "aligned" if base_name in _ALIGNED_ENVIRONMENTS else "gathered"):
        preprocessor.emit_annotation(
            Annotation("equation", equation.number or "", "Equation", keys=equation.keys, equation=equation)
        )


def _remove_redundant_spaces(latex: str) -> str:
    return _REDUNDANT_SPACE.sub(r"\1", latex)


def _read_until_closer(preprocessor: Preprocessor, closer: Tokens) -> Tokens:
    """Read the tokens before `closer`. An unclosed formula ends with its paragraph."""
    tokens: Tokens = []
    depth = 0
    while (token := preprocessor.read_token()) not in ("", PAR):
        if (
            token == closer[0]
            and depth <= 0
            and all(preprocessor.accept_token(expected, skip_spaces=False) for expected in closer[1:])
        ):
            return tokens
        depth += (token == "{") - (token == "}")
        tokens.append(token)
    preprocessor.unread_token(token)
    return tokens


def _iter_rows(preprocessor: Preprocessor) -> Iterator[tuple[EquationRow, bool]]:
    """Yield each row of the display being read, and whether its number is suppressed."""
    row, suppressed, depth = EquationRow([""]), False, 0
    while token := preprocessor.read_token():
        depth += (token in ("{", "\\begin")) - (token in ("}", "\\end"))
        if token == "\\label":
            row.keys.append(preprocessor.read_string_argument())
        elif token == "\\tag":
            preprocessor.accept_star()
            row.number = to_string(preprocessor.read_argument())
        elif token in ("\\nonumber", "\\notag"):
            suppressed = True
        elif token == "&" and not depth:
            row.cells.append("")
        elif token == "\\\\" and not depth:
            preprocessor.read_optional(skip_spaces=False)
            yield row, suppressed
            row, suppressed = EquationRow([""]), False
        else:
            row.cells[-1] += to_tex_source([token])
    yield row, suppressed


def _allocate_equation_number(preprocessor: Preprocessor) -> str:
    """Increment and return the equation number; inside `subequations`, increment its letter suffix."""
    group = preprocessor.find_innermost_group("subequations")
    if group is None or group.annotation is None:
        return preprocessor.counters.increment_counter("equation")
    group.child_count += 1
    return group.annotation.number + to_uppercase_letter(group.child_count).lower()
