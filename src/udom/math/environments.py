"""Conversion of alignments and matrices to environments that KaTeX allows inline and in display mode."""

import re
from typing import NamedTuple

from udom.math.diagrams import DIAGRAMS
from udom.math.layout import format_environment, merge_relation_column
from udom.math.rewriter import Rewriter
from udom.math.symbols import parse_name_set
from udom.math.syntax import (
    Group,
    Node,
    NodeStream,
    UnrepairableFormulaError,
    serialize_nodes,
    split_nodes,
    wrap_in_group,
)


class EnvironmentSpec(NamedTuple):
    """How to rewrite an environment: the KaTeX environment's `name`, and the arguments to read.

    `parameters` has one letter per argument: p is an optional placement, m an argument to drop, and c the column
    specification.
    """

    name: str
    parameters: str = ""
    first_text_column: int | None = None
    delimiters: tuple[str, str] | None = None


def _map_environment_names(environment_names: str, spec: EnvironmentSpec) -> dict[str, EnvironmentSpec]:
    """Map each of the space-separated `environment_names`, and its starred form, to `spec`."""
    return {name + star: spec for name in environment_names.split() for star in ("", "*")}


_MATRIX_DELIMITERS = {"p": "()", "b": "[]", "B": (r"\{", r"\}"), "v": "||", "V": (r"\|", r"\|")}
_ENVIRONMENT_SPECS = {
    **_map_environment_names(
        "aligned split align flalign eqnarray subeqnarray eqalign", EnvironmentSpec("aligned", "p")
    ),
    **_map_environment_names(
        "alignat alignedat xalignat xxalignat IEEEeqnarray IEEEeqnarraybox", EnvironmentSpec("aligned", "pm")
    ),
    **_map_environment_names("gather gathered lgathered rgathered multline", EnvironmentSpec("gathered", "p")),
    **_map_environment_names("multlined", EnvironmentSpec("gathered", "pp")),
    **_map_environment_names("array darray NiceArray blockarray", EnvironmentSpec("array", "pc")),
    **_map_environment_names("tabular", EnvironmentSpec("array", "pc", first_text_column=0)),
    **_map_environment_names("subarray", EnvironmentSpec("subarray", "c")),
    **_map_environment_names("matrix NiceMatrix", EnvironmentSpec("matrix", "p")),
    **_map_environment_names("smallmatrix", EnvironmentSpec("smallmatrix", "p")),
    **{name: EnvironmentSpec(name) for name in ("cases", "dcases", "rcases", "drcases")},
    **{f"{name}*": EnvironmentSpec(name, first_text_column=1) for name in ("cases", "dcases", "rcases", "drcases")},
    "bordermatrix": EnvironmentSpec("array"),
}
for _letter, (_left, _right) in _MATRIX_DELIMITERS.items():
    _ENVIRONMENT_SPECS |= _map_environment_names(
        f"{_letter}matrix {_letter}NiceMatrix", EnvironmentSpec(f"{_letter}matrix", "p")
    )
    _ENVIRONMENT_SPECS |= _map_environment_names(
        f"{_letter}smallmatrix", EnvironmentSpec("smallmatrix", "p", delimiters=(_left, _right))
    )
_WRAPPER_ENVIRONMENTS = parse_name_set(
    "equation displaymath math subequations dmath small footnotesize scriptsize center"
)
_ROW_SEPARATORS = (r"\\", r"\cr", r"\crcr", r"\tabularnewline")
_PLACEMENT = re.compile(r" ?\[(?:[tbclr]?|[\d.]*(?:[a-z]{2}|\\[a-z]+width))\]")
_HORIZONTAL_RULES = re.compile(r"(?:\\h(?:dash)?line(?![a-zA-Z]) *)*")
MAX_COLUMN_COUNT = 200


def rewrite_environment(rewriter: Rewriter, group: Group) -> str:
    """Return the environment `group` in KaTeX syntax; raise an error if it is not supported."""
    name = group.environment
    if name.removesuffix("*") in _WRAPPER_ENVIRONMENTS:
        return rewriter.rewrite_formula_nodes(group.nodes)
    if name in DIAGRAMS:
        return DIAGRAMS[name](rewriter, NodeStream(group.nodes))
    if name not in _ENVIRONMENT_SPECS:
        raise UnrepairableFormulaError
    spec = _ENVIRONMENT_SPECS[name]
    stream = NodeStream(group.nodes)
    columns = ""
    for kind in spec.parameters:
        if kind == "p":
            stream.read_pattern(_PLACEMENT)
        elif kind == "c":
            columns = _rewrite_column_spec(stream.read_argument())
        else:
            stream.read_argument()
    rows = _rewrite_rows(rewriter, stream.read_remaining_nodes(), spec)
    if spec.name == "aligned":
        rows = merge_relation_column(rows)
    if name == "bordermatrix":  # the first row and column label the others
        columns = "c|" + "c" * (max(map(len, rows), default=1) - 1)
        for row in rows[1:2]:
            row[0] = rf"\hline {row[0]}"
    latex = format_environment(rows, spec.name, wrap_in_group(columns or "c") if spec.name.endswith("array") else "")
    return rf"\left{spec.delimiters[0]}{latex}\right{spec.delimiters[1]}" if spec.delimiters else latex


def _rewrite_rows(rewriter: Rewriter, nodes: list[Node], spec: EnvironmentSpec) -> list[list[str]]:
    """Rewrite the body of an environment as rows of cells, moving each horizontal rule to the next row."""
    rows: list[list[str]] = []
    rules = ""  # In plain TeX, a rule is a separate row.
    for row_nodes in split_nodes(nodes, _ROW_SEPARATORS):
        stream = NodeStream(row_nodes)
        if rows:
            stream.skip_row_gap()
        cells = [
            _rewrite_cell(
                rewriter, cell, is_text_mode=spec.first_text_column is not None and column >= spec.first_text_column
            )
            for column, cell in enumerate(split_nodes(_unwrap_row(stream.read_remaining_nodes()), "&"))
        ]
        if len(cells) == 1 and _HORIZONTAL_RULES.fullmatch(cells[0]):
            rules += cells[0]
        else:
            rows.append([f"{rules} {cells[0]}".strip(), *cells[1:]])
            rules = ""
    return [*rows, [rules]] if rules else rows


def _unwrap_row(row: list[Node]) -> list[Node]:
    """Remove braces around the whole of `row`, which change-tracking macros leave."""
    match [node for node in row if node != " "]:
        case [Group(nodes, environment="")] if "&" in nodes:
            return nodes
    return row


def _rewrite_cell(rewriter: Rewriter, nodes: list[Node], is_text_mode: bool) -> str:
    if not is_text_mode:
        return rewriter.rewrite_math(nodes).strip()
    latex = rewriter.rewrite_text(nodes).strip().replace(r"\(\hline\)", r"\hline ")
    rules = _HORIZONTAL_RULES.match(latex)
    start = rules.end() if rules else 0
    return latex[:start] + " & ".join(rewriter.wrap_as_text(cell.strip()) for cell in latex[start:].split(" & "))


def _rewrite_column_spec(nodes: list[Node]) -> str:
    """Reduce a column specification to what KaTeX supports: l, c, r and vertical rules."""
    stream = NodeStream(nodes)
    columns = ""
    while stream.peek_node() is not None:
        letter = serialize_nodes(stream.read_argument())
        if letter == "*":
            count = serialize_nodes(stream.read_argument()).strip()
            columns += _rewrite_column_spec(stream.read_argument()) * (
                int(count) if re.fullmatch("[0-9]{1,2}", count) else 1
            )
        elif letter in ("@", "!", ">", "<"):
            stream.read_argument()
        elif letter in ("l", "c", "r", "|", ":"):
            columns += letter
        elif letter.isalpha():
            columns += letter.lower() if letter in "LCR" else "l" if letter in "pmbX" else "c"
            stream.read_optional_argument()
            while isinstance(stream.peek_node(), Group):
                stream.read_argument()
        if len(columns) > MAX_COLUMN_COUNT:
            raise UnrepairableFormulaError
    return columns
