"""Display math and equation numbering."""

import re
from typing import Literal, NamedTuple

from udom.math import EquationRow
from udom.math.displays import Layout
from udom.readers.latex import encoded
from udom.readers.latex.blocks import DisplayMath, LabelTarget
from udom.readers.latex.commands import counters
from udom.readers.latex.commands.formulas import FormulaReader, SourceRow, read_inline_formula
from udom.readers.latex.commands.tabulars import read_array_as_table
from udom.readers.latex.encoded import Formula
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.parser_state import ParserState
from udom.readers.latex.registry import register_character, register_command, register_environment
from udom.readers.latex.tex.meanings import Macro
from udom.readers.latex.tex.tokens import Token, split_comma_list, to_literal_tokens


class _DisplayKind(NamedTuple):
    numbering: Literal["none", "one", "each"]
    layout: Layout = "aligned"
    signature: str = ""


_NUMBERED_ENVIRONMENTS = {
    "equation dmath": _DisplayKind("one"),
    "multline": _DisplayKind("one", "gathered"),
    "align flalign eqnarray": _DisplayKind("each"),
    "gather": _DisplayKind("each", "gathered"),
    "alignat xalignat": _DisplayKind("each", signature="m"),
    "IEEEeqnarray": _DisplayKind("each", signature="om"),
}
_DISPLAY_KINDS = {
    name + star: kind._replace(numbering="none") if star else kind
    for listed, kind in _NUMBERED_ENVIRONMENTS.items()
    for name in listed.split()
    for star in ("", "*")
} | {
    "displaymath": _DisplayKind("none"),
    "xxalignat": _DisplayKind("none", signature="m"),
    "mathpar": _DisplayKind("none", "gathered"),
}
_PLAIN_TEX_ALIGNMENTS = {"\\eqalignno": "aligned", "\\leqalignno": "aligned", "\\displaylines": "gathered"}
# `\nonumber` suppresses the number of an `equation` only with amsmath.
_CLASSES_WITHOUT_AMSMATH = ("article", "report", "revtex", "elsart", "iopart", "mn2e")
_LOADS_AMSMATH = re.compile("ams(?:math|tex)|mathtools|physics|empheq|pub$|breqn|chem|tcolorbox")
_REFERENCED_LABEL = re.compile(r"(?:ref(?:eq)?\*?\s*\{|,(?=[^{}\n]{0,500}+\}))\s*([^{},\n]+)")
_PARENTHESIZED_TAG = re.compile(r"(?:\\(?:rm|mathrm|text|mbox)\b|[{ $])*\((.*)\)[}$ ]*", re.S)
_SIMPLE_TAG = re.compile(r"[\w.\-– ]*")


def _is_showonlyrefs_enabled(state: ParserState) -> bool:
    return "autonum" in state.packages or any(
        option.replace(" ", "") in ("showonlyrefs", "showonlyrefs=true")
        for option in state.packages.get("mathtools", ())
    )


@register_command("mathtoolsset")
def _apply_mathtoolsset(tex: Interpreter) -> None:
    settings = split_comma_list(tex.read_name())
    if any("showonlyrefs" in setting for setting in settings):
        tex.state.packages["mathtools"] = settings


class _DisplayReader:
    """A reader that splits one display into numbered rows and outputs them."""

    def __init__(self, tex: Interpreter, kind: _DisplayKind) -> None:
        self.tex, self.kind = tex, kind
        self.formula_reader = FormulaReader(tex, splits_rows=True)
        self.rows: list[EquationRow] = []
        self.labels: list[str] = []  # labels of unnumbered rows attach to the next number
        self.tag_cell_index: int | None = None

    def read_display(self) -> None:
        tex, reader = self.tex, self.formula_reader
        if self.kind.numbering != "none":
            counters.step_counter(tex, "equation")
        while True:
            reader.row.cells.append(reader.read_latex())
            if reader.terminator in ("\\eqno", "\\leqno"):
                reader.row.tag = self._parse_tag(reader.read_latex())
            if reader.terminator == "&":
                continue
            if reader.terminator in ("\\intertext", "\\shortintertext", "\\noalign"):
                self._read_intertext()
                continue
            is_last = reader.terminator != "\\\\"
            # Only LaTeX's `\\` outputs the number; the primitive `\cr` does not.
            reader.row.is_unnumbered |= not is_last and reader.ended_by_primitive and self.kind.numbering != "one"
            self._end_row(is_last)
            if is_last:
                break
        self._flush_rows()

    def _parse_tag(self, latex: str) -> str:
        match = _PARENTHESIZED_TAG.fullmatch(latex.strip())
        inner = re.sub(r"\\(?:rm|mathrm|text|mbox)\b|[{}]", "", match[1] if match else latex).strip()
        return (
            inner
            if _SIMPLE_TAG.fullmatch(inner)
            else self.tex.register_placeholder(Formula(match[1] if match else latex))
        )

    def _read_intertext(self) -> None:
        blocks = self.tex.render_blocks(self.tex.read_argument())
        if blocks:
            if "".join(self.formula_reader.row.cells).strip():
                self._end_row(is_last=False)
            self._flush_rows()
            self.tex.add_blocks(*blocks)
        self.formula_reader.row.cells.clear()

    def _end_row(self, is_last: bool) -> None:
        tex, line, numbering = self.tex, self.formula_reader.row, self.kind.numbering
        if self.tag_cell_index and len(line.cells) > self.tag_cell_index:
            line.tag = self._parse_tag(line.cells.pop()) or None
        if numbering == "one" and not is_last:
            self.rows.append(EquationRow(line.cells))
            line.cells = []
            return
        self.formula_reader.row = SourceRow()
        number = reference = line.tag
        if numbering != "none":
            is_numbered = line.tag is None and self._is_numbered(line)
            if is_numbered:
                number, reference = tex.render_command("\\theequation"), counters.format_reference(tex, "equation")
            if is_numbered != is_last:  # the counter is stepped ahead for the next row, and back if there is none
                counters.set_value(tex, "equation", counters.get_value(tex, "equation") + (1 if is_numbered else -1))
        self.labels += line.labels
        row = EquationRow(line.cells, number and encoded.strip_markup(number))
        if "".join(line.cells).strip() or not self.rows:
            self.rows.append(row)
        elif not self.rows[-1].number:
            self.rows[-1].number = row.number
        if reference or is_last:
            anchor = LabelTarget("equation", "equation", reference) if reference else tex.anchor
            tex.state.labels.update(dict.fromkeys(self.labels, anchor))
            self.rows[-1].keys += self.labels
            self.labels = []

    def _is_numbered(self, line: SourceRow) -> bool:
        state = self.tex.state
        if _is_showonlyrefs_enabled(state):
            referenced_labels = state.source_tree.find_all_matches(_REFERENCED_LABEL)
            return not line.is_unnumbered and not referenced_labels.isdisjoint(line.labels)
        plain_latex = state.document_class in _CLASSES_WITHOUT_AMSMATH and not any(
            map(_LOADS_AMSMATH.search, state.packages)
        )
        return not line.is_unnumbered or (plain_latex and self.kind == _DISPLAY_KINDS["equation"])

    def _flush_rows(self) -> None:
        if self.rows:
            is_aligned = any(len(row.cells) > 1 for row in self.rows)
            self.rows[0].keys += self.tex.output.pending_keys if not self.tex.has_text() else []
            if not self.tex.has_text():
                self.tex.output.pending_keys = []
            self.tex.add_blocks(DisplayMath(self.rows, self.kind.layout if is_aligned else "gathered"))
            self.rows = []


@register_environment(" ".join(_DISPLAY_KINDS))
def _read_display_environment(tex: Interpreter, name: str) -> None:
    tex.skip_arguments(_DISPLAY_KINDS[name].signature + "o" * name.startswith(("dmath", "mathpar")))
    tex.set_local("alignment", None)
    reader = _DisplayReader(tex, _DISPLAY_KINDS[name])
    reader.read_display()
    if reader.formula_reader.terminator == "$":
        tex.accept_token("$", skip_spaces=False)


@register_environment("empheq")
def _read_empheq(tex: Interpreter, _: str) -> None:
    tex.read_optional()
    name, _, _ = tex.read_name().partition("=")
    _DisplayReader(tex, _DISPLAY_KINDS.get(name, _DISPLAY_KINDS["equation"])._replace(signature="")).read_display()


@register_environment("numcases subnumcases")
def _read_numbered_cases(tex: Interpreter, name: str) -> None:
    if name == "subnumcases":
        _begin_subequations(tex, name)
    tex.push_tokens([*tex.read_argument(), "\\quad"])
    _DisplayReader(tex, _DISPLAY_KINDS["align"]).read_display()


@register_environment("subeqnarray")
def _read_subeqnarray(tex: Interpreter, name: str) -> None:
    _begin_subequations(tex, name)
    _DisplayReader(tex, _DISPLAY_KINDS["eqnarray"]).read_display()


@register_environment("math")
def _read_math_environment(tex: Interpreter, _: str) -> None:
    read_inline_formula(tex)


def _unwrap_halign_table(tex: Interpreter, first: Token) -> bool:
    r"""Return whether a `$$` display contains an `\halign` table; if so, push it back without the `$$`.

    Plain TeX centers a table by putting it in a display.
    """
    tex.unread_token(" ")  # so that a lone group keeps its braces
    content = tex.read_delimited(["$", "$"])
    is_table = content is not None and "\\halign" in (first, *content) and "\\eqno" not in content
    if content is not None:
        tex.push_tokens([first, *content] if is_table else [*content, "$", "$"])
    return is_table


def _read_unnumbered_display(tex: Interpreter) -> None:
    frame = tex.begin_group("$$")
    tex.set_local("alignment", None)
    tex.skip_spaces()
    token = tex.read_expanded_token()
    if token in ("\\vbox", "\\vcenter", "\\halign") and _unwrap_halign_table(tex, token):
        tex.end_group(frame)
        return
    if token in _PLAIN_TEX_ALIGNMENTS:
        display = _DisplayReader(tex, _DisplayKind("none", "gathered" if token == "\\displaylines" else "aligned"))
        display.tag_cell_index = None if token == "\\displaylines" else 2
        tex.push_tokens(tex.read_argument())
    else:
        tex.unread_token(token)
        display = _DisplayReader(tex, _DISPLAY_KINDS["displaymath"])
    display.read_display()
    if display.formula_reader.terminator == "$":
        tex.accept_token("$")
    tex.end_group(frame)


@register_command("[")
def _read_bracket_display(tex: Interpreter) -> None:
    if not read_array_as_table(tex, ["\\]"]):
        _read_unnumbered_display(tex)


@register_character("$")
def _read_dollar_math(tex: Interpreter) -> None:
    if not tex.accept_token("$", skip_spaces=False):
        if not read_array_as_table(tex, ["$"]):
            read_inline_formula(tex)
    elif not (tex.alignment and tex.alignment.is_at_cell_level(tex)) and not read_array_as_table(tex, ["$", "$"]):
        _read_unnumbered_display(tex)


@register_environment("subequations mathletters")
def _begin_subequations(tex: Interpreter, _: str) -> None:
    parent = counters.step_label_counter(tex, "equation")
    parent_value = counters.get_value(tex, "equation")
    tex.set_meaning("\\theparentequation", Macro(to_literal_tokens(parent)))
    tex.set_meaning("\\theequation", Macro(["\\theparentequation", "\\ud@subequation"]))
    counters.set_value(tex, "equation", 0)
    counters.set_value(tex, "parentequation", parent_value)
    tex.flush_text()
    tex.frames[-1].on_close = lambda: counters.set_value(tex, "equation", parent_value)
