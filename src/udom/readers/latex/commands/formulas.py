"""Reading of formulas: macro expansion, rows and labels. `udom.math` normalizes the resulting LaTeX."""

from collections.abc import Callable
from dataclasses import dataclass, field

from udom.math import is_supported_command
from udom.readers.latex import encoded
from udom.readers.latex.commands import text
from udom.readers.latex.commands.boxes import skip_box_size
from udom.readers.latex.commands.conditionals import is_unknown_conditional, skip_branch
from udom.readers.latex.commands.crossrefs import read_label_key
from udom.readers.latex.commands.environments import (
    begin_user_environment,
    consume_environment,
    end_user_environment,
    is_user_environment,
)
from udom.readers.latex.commands.graphics import skip_inline_drawing
from udom.readers.latex.encoded import Formula, TextInMath
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.registry import OUTPUT_COMMANDS, register_command
from udom.readers.latex.tex.meanings import Alias, Macro, Primitive, Register
from udom.readers.latex.tex.quantities import SP_PER_POINT
from udom.readers.latex.tex.tokens import PAR, Token, Tokens, to_literal_tokens, wrap_in_braces
from udom.readers.latex.token_serialization import serialize_tokens

_TEXT_MODE_COMMANDS = frozenset(f"\\{name}" for name in (*text.TEXT_COMMANDS, "hbox")) - {"\\underline"}
_SPACE_COMMANDS_BY_MIN_WIDTH = (
    (15 * SP_PER_POINT, "\\qquad"),
    (7 * SP_PER_POINT, "\\quad"),
    (3 * SP_PER_POINT, "\\;"),
    (SP_PER_POINT // 2, "\\,"),
)
_DRAWING_ENVIRONMENTS = ("tikzpicture", "picture", "pspicture", "xy", "fmfgraph", "fmfgraph*", "fmffile")
ROW_END_COMMANDS = ("\\\\", "\\cr", "\\crcr", "\\tabularnewline")


@dataclass
class SourceRow:
    """One row of a display, as written in the source."""

    cells: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    tag: str | None = None
    is_unnumbered: bool = False


class FormulaReader:
    """A reader of one formula, or of one cell if `splits_rows`. `terminator` records what ended it."""

    def __init__(self, tex: Interpreter, *, splits_rows: bool = False) -> None:
        self.tex = tex
        self.ended_by_primitive = False
        self.splits_rows = splits_rows
        self.row = SourceRow()
        self.tokens: list[str] = []
        self.terminator = ""
        self._groups: list[tuple[str, bool]] = []  # each open brace or environment, and the mode outside it
        self._text_follows = False

    def read_latex(self) -> str:
        """Read up to the end of the formula or cell, and return its LaTeX with macros expanded."""
        tex = self.tex
        tokens: list[str] = []
        self.tokens = tokens
        self.terminator = ""
        outer = tex.formula_tokens, tex.in_math
        tex.formula_tokens, tex.in_math = tokens, True
        meanings = tex.meanings
        try:
            while not self.terminator and (token := tex.read_token()):
                meaning = meanings.get(token)
                if meaning is None:
                    handler = _HANDLERS.get(token)
                    handler(self, token) if handler else self._append_token(token)
                elif type(meaning) is Macro:
                    tex.call_macro(token, meaning)
                elif type(meaning) is Primitive:
                    self._execute_primitive(meaning)
                elif type(meaning) is Alias:
                    _HANDLERS.get(meaning.token, FormulaReader._append_token)(self, meaning.token)
                elif type(meaning) is Register:
                    tex.assign_register(meaning)
        finally:
            tex.formula_tokens, tex.in_math = outer
        while self._groups:
            name = self._groups.pop()[0]
            tokens.append("}" if name == "{" else "$" if name == "$" else f"\\end{{{name}}}")
        return serialize_tokens(tokens)

    def _append_token(self, token: Token) -> None:
        if token[0] == "\\" and ("@" in token or token.startswith("\\if")):
            if is_unknown_conditional(self.tex, token):
                skip_branch(self.tex, ("\\else",), is_certain=False)
            if token != "\\iff":
                return
        self.tokens.append(token)

    def _execute_primitive(self, meaning: Primitive) -> None:
        name, tex = meaning.name, self.tex
        if handler := _HANDLERS.get(name):
            handler(self, name)
        elif meaning.runs_in_math:
            meaning.run(tex)
        elif name in OUTPUT_COMMANDS or (name in tex.state.symbols and not is_supported_command(name)):
            in_math = tex.in_math
            with tex.redirect_output() as buffer:
                tex.inside_formula = in_math
                meaning.run(tex)
            tex.inside_formula = False
            self.tokens.append(tex.register_placeholder(TextInMath(tex.flatten_blocks(buffer.blocks), in_math)))
        elif name.startswith("\\end") and name[4:] in tex.environments:
            self._end_before_token(name)
        elif "@" not in name:
            self.tokens.append(name)

    def _end_before_token(self, token: Token) -> None:
        """End the formula and push back `token`, which belongs to the enclosing construct."""
        self.tex.unread_token(token)
        self.terminator = "outside"

    def _open_brace(self, _: Token) -> None:
        self._groups.append(("{", self.tex.in_math))
        self.tex.in_math &= not self._text_follows
        self._text_follows = False
        self.tokens.append("{")

    def _close_brace(self, token: Token) -> None:
        if not self._groups:
            self._end_before_token(token)
        elif self._groups[-1][0] == "{":
            self.tex.in_math = self._groups.pop()[1]
            self.tokens.append("}")

    def _begin_text_box(self, name: Token) -> None:
        if name == "\\hbox":
            skip_box_size(self.tex)
        self.tex.skip_spaces()
        self.tex.unread_token(token := self.tex.read_expanded_token())
        self._text_follows = self.tex.resolve_token(token) == "{"
        self.tokens.append("\\mbox" if name in ("\\hbox", "\\MakeUppercase", "\\MakeLowercase") else name)

    def _toggle_math_mode(self, token: Token) -> None:
        if self._groups and self._groups[-1][0] == "$":
            self.tex.in_math = self._groups.pop()[1]
        elif self._groups and (not self.tex.in_math or self._is_nested_math_start()):
            self._groups.append(("$", self.tex.in_math))
            self.tex.in_math = True
        else:
            self.terminator = token
            return
        self.tokens.append("$")

    def _is_nested_math_start(self) -> bool:
        """Return whether a `$` inside a group opens a nested formula, as in an unknown box command.

        It does if an odd number of `$` follow before the group ends.
        """
        lookahead: Tokens = []
        depth = 0
        while depth >= 0 and self.tex.work < self.tex.work_limit and (token := self.tex.read_token()):
            lookahead.append(token)
            depth += (token in ("{", "\\begin")) - (token in ("}", "\\end"))
            if token == PAR:
                break
        self.tex.push_tokens(lookahead)
        return depth < 0 and lookahead.count("$") % 2 == 1

    def _end_display(self, token: Token) -> None:
        self.terminator = token

    def _check_paragraph_break(self, token: Token) -> None:
        if self.tex.in_math and not self.splits_rows and all(name == "{" for name, _ in self._groups):
            self.tex.report_diagnostic("malformed", "A formula is never closed.")
            self._end_before_token(token)

    def _read_cell_separator(self, token: Token) -> None:
        is_row_end = token in ROW_END_COMMANDS
        alignment = self.tex.alignment
        if not self._groups and not self.splits_rows and alignment and alignment.is_at_cell_level(self.tex):
            self._end_before_token(token)
            return
        if token == "\\\\":
            self.tex.accept_token("*", skip_spaces=False)
            if (
                (gap := self.tex.read_optional(skip_spaces=False))
                and not self.tex.evaluate_quantity(gap, "dimen")
                and "0" not in gap[0]
            ):
                self.tex.push_tokens(
                    [] if ("\\" in gap[-1] and "skip" in gap[-1]) or gap == ["\\jot"] else ["{", "}", "[", *gap, "]"]
                )
        if self.splits_rows and not self._groups:
            self.terminator = "\\\\" if is_row_end else "&"
            self.ended_by_primitive = token == "\\cr"
        else:
            self.tokens.append("\\\\ " if is_row_end else "&")

    def _begin_environment(self, _: Token) -> None:
        tex = self.tex
        name = tex.read_name()
        if is_user_environment(tex, name):
            begin_user_environment(tex, name)
        elif name == "minipage":
            tex.skip_arguments("ooom")
            in_math, frame = tex.in_math, tex.begin_group(name, is_brace_protected=True)
            self.tokens.append(tex.register_placeholder(TextInMath(tex.flatten_blocks(tex.read_body(frame)), in_math)))
        elif name in _DRAWING_ENVIRONMENTS:
            tex.begin_group(name)
            self._convert_drawing_code(consume_environment(tex, name))
        else:
            self._groups.append((name, tex.in_math))
            tex.in_math = name != "tabular"
            if name.endswith("matrix") and "\\env@matrix" in tex.meanings:  # the paper added an optional argument
                tex.read_optional()
            self.tokens.append(f"\\begin{{{name.rstrip('@')}}}")

    def _end_environment(self, token: Token) -> None:
        tex = self.tex
        name = tex.read_name()
        if any(name == group for group, _ in self._groups):
            while (group := self._groups.pop())[0] != name:
                self.tokens.append("}" if group[0] == "{" else "")
            tex.in_math = group[1]
            self.tokens[:] = [*filter(None, self.tokens), f"\\end{{{name.rstrip('@')}}}"]
        elif is_user_environment(tex, name):
            end_user_environment(tex, name)
        else:
            tex.push_tokens(wrap_in_braces(to_literal_tokens(name)))
            self._end_before_token(token)

    def _read_xy_diagram(self, _: Token) -> None:
        self._convert_drawing_code(self.tex.read_delimited(["\\endxy"]) or [])

    def _convert_drawing_code(self, code: Tokens) -> None:
        if "\\xymatrix" in code:
            self.tex.push_tokens(code)
        else:
            self._replace_drawing("")

    def _replace_drawing(self, name: Token) -> None:
        if name == "\\tikz":
            skip_inline_drawing(self.tex)
        else:
            self.tex.skip_arguments("soom" if name else "")
        self.tokens += ["\\square", encoded.UNPARSED_MARKER]

    def _read_label(self, name: Token) -> None:
        if self.splits_rows:
            self.row.labels.append(read_label_key(self.tex))
        else:
            self.tex.meanings[name].run(self.tex)  # type: ignore[union-attr]

    def _read_tag(self, name: Token) -> None:
        if self.tex.state.is_plain_tex:  # AMS-TeX's tag runs to the end of its row
            self._interrupt_row("\\eqno")
            return
        self.tex.accept_star()
        self.row.tag = self.tex.render_tokens(self.tex.read_argument())

    def _suppress_number(self, _: Token) -> None:
        self.row.is_unnumbered = True

    def _interrupt_row(self, token: Token) -> None:
        if self.splits_rows and not self._groups:
            self.terminator = token
        elif token == "\\noalign":
            self.tex.read_argument()
        elif "text" in token:
            self._begin_text_box("\\text")

    def _ensure_math(self, _: Token) -> None:
        content = self.tex.read_argument()
        self.tex.push_tokens(content if self.tex.in_math else ["$", *content, "$"])

    def _append_space(self, name: Token) -> None:
        size = text.read_space_width(self.tex, name[1:])
        self.tokens += [space for min_width, space in _SPACE_COMMANDS_BY_MIN_WIDTH if size >= min_width][:1]

    def _ignore_command(self, _: Token) -> None:
        """Ignore a command that affects only spacing, line breaks or grouping."""


_HANDLERS: dict[Token, Callable[[FormulaReader, Token], None]] = {
    "{": FormulaReader._open_brace,
    "}": FormulaReader._close_brace,
    "$": FormulaReader._toggle_math_mode,
    "\\(": FormulaReader._toggle_math_mode,
    "\\)": FormulaReader._toggle_math_mode,
    "\\]": FormulaReader._end_display,
    PAR: FormulaReader._check_paragraph_break,
    "\\begin": FormulaReader._begin_environment,
    "\\end": FormulaReader._end_environment,
    "\\and": lambda reader, _: reader.tex.unread_token("\\\\" if reader.splits_rows else "\\quad"),
    "\\label": FormulaReader._read_label,
    "\\xy": FormulaReader._read_xy_diagram,
    "\\tag": FormulaReader._read_tag,
    "\\ensuremath": FormulaReader._ensure_math,
    **dict.fromkeys(("&", *ROW_END_COMMANDS), FormulaReader._read_cell_separator),
    **dict.fromkeys(_TEXT_MODE_COMMANDS, FormulaReader._begin_text_box),
    **dict.fromkeys(("\\nonumber", "\\notag"), FormulaReader._suppress_number),
    **dict.fromkeys(r"\intertext \shortintertext \noalign \eqno \leqno".split(), FormulaReader._interrupt_row),
    **dict.fromkeys(r"\hspace \hskip \kern \mspace \mskip \mkern \hglue".split(), FormulaReader._append_space),
    **dict.fromkeys(
        r"\includegraphics \tikz \epsfbox \epsffile \epsfig \ud@picture".split(), FormulaReader._replace_drawing
    ),
    **dict.fromkeys(
        r"\xspace \unskip \begingroup \endgroup \hfill \hfil \hss \break \newline".split(),
        FormulaReader._ignore_command,
    ),
    **dict.fromkeys(r"\section \subsection \item \enddocument \bye".split(), FormulaReader._end_before_token),
}


def read_inline_formula(tex: Interpreter) -> None:
    reader = FormulaReader(tex)
    if (latex := reader.read_latex().strip()) and tex.origin == "document":
        tex.write_inline(Formula(latex))


@register_command("(")
def _read_parenthesis_math(tex: Interpreter) -> None:
    read_inline_formula(tex)


@register_command("ensuremath")
def _read_ensuremath(tex: Interpreter) -> None:
    with tex.isolate_input(tex.read_argument()):
        read_inline_formula(tex)
