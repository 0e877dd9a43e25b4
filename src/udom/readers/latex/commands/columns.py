"""Parsing of tabular column specifications."""

from dataclasses import dataclass

from udom.readers.latex import encoded
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.registry import register_command
from udom.readers.latex.tex.meanings import MAX_PARAMETER_COUNT
from udom.readers.latex.tex.tokens import Tokens, to_string

MAX_SPAN = 200  # rows or columns of one cell, and repeats of a column
_COLUMN_ARGUMENT_COUNTS = {"p": 1, "m": 1, "b": 1, "w": 2, "W": 2, "D": 3}


@dataclass
class Column:
    is_math: bool = False
    is_text: bool = False  # even in an array
    is_hidden: bool = False
    separator: str = ""  # output before the cell, such as the point of a number split over two columns


@register_command("newcolumntype")
def _define_column_type(tex: Interpreter) -> None:
    name, count = to_string(tex.read_argument()), tex.read_optional()
    tex.state.column_types[name] = tex.evaluate_quantity(count or ["0"]), tex.read_argument()


def clamp_span(tex: Interpreter, count: int) -> int:
    """Clamp a row or column `count` to between -MAX_SPAN and MAX_SPAN, and report one outside that range."""
    if abs(count) > MAX_SPAN:
        tex.report_diagnostic(
            "work_limit", f"A table's count of {abs(count)} rows or columns was reduced to {MAX_SPAN}."
        )
    return max(-MAX_SPAN, min(count, MAX_SPAN))


def parse_column_spec(tex: Interpreter, specification: Tokens) -> list[Column]:
    columns: list[Column] = []
    column = Column()
    with tex.isolate_input(specification):
        while (token := tex.read_single_token()) and len(columns) < MAX_SPAN and tex.work < tex.work_limit:
            if token in tex.state.column_types and len(tex.pending) < MAX_SPAN * MAX_SPAN:
                count, body = tex.state.column_types[token]
                tex.skip_arguments("m" * min(count, MAX_PARAMETER_COUNT))
                tex.push_tokens([body_token for body_token in body if body_token != token])
            elif token == "*":
                repeats = clamp_span(tex, tex.evaluate_quantity(tex.read_argument()))
                tex.push_tokens(tex.read_argument() * repeats)
            elif token in ("@", "!", "<", ">"):
                code = tex.read_argument()
                if token == ">":
                    column.is_math |= "$" in code or "\\(" in code
                    column.is_hidden |= "\\setbox" in code
                elif token == "@" and columns:
                    column.separator = encoded.strip_markup(tex.render_tokens(code))
            elif token == "[":
                tex.read_delimited(["]"])
            elif token == "{":
                tex.read_group()
            elif token.isalpha():
                tex.skip_arguments("m" * _COLUMN_ARGUMENT_COUNTS.get(token, 0))
                column.is_math |= token == "D"
                column.is_text = token in "pmb"
                columns.append(column)
                column = Column()
    if token and token.isalpha() and len(columns) >= MAX_SPAN:
        tex.report_diagnostic("work_limit", f"The types of a table's columns after the first {MAX_SPAN} were ignored.")
    return columns
