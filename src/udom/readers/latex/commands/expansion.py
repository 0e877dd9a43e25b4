"""Commands that control expansion, convert values to characters, or loop."""

import re
from collections.abc import Callable

from udom.readers.latex.commands.definitions import get_meaning, is_defined
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.registry import PRIMITIVES, register_command, register_commands
from udom.readers.latex.tex.meanings import Macro
from udom.readers.latex.tex.tokens import (
    Tokens,
    is_text_token,
    split_tokens,
    to_literal_tokens,
    to_string,
    to_tex_source,
    trim_tokens,
    wrap_in_braces,
)
from udom.text.numerals import format_roman

_MAX_LOOP_VALUES = 2000
_MAX_CSNAME_LENGTH = 2000  # characters
_FOOTNOTE_SYMBOLS = ["*", "†", "‡", "§", "¶", "‖", "**", "††", "‡‡"]


def _to_letter(value: int) -> str:
    return chr(ord("a") + (value - 1) % 26) if value > 0 else ""


NUMBER_FORMATTERS: dict[str, Callable[[int], str]] = {
    "arabic": str,
    "roman": format_roman,
    "Roman": lambda value: format_roman(value).upper(),
    "alph": _to_letter,
    "Alph": lambda value: _to_letter(value).upper(),
    "fnsymbol": lambda value: _FOOTNOTE_SYMBOLS[(value - 1) % len(_FOOTNOTE_SYMBOLS)],
}


def select_branch(tex: Interpreter, condition: bool, branches: str = "TF") -> None:
    """Read one argument per letter of `branches`, and push back "T" if `condition` is true or else "F"."""
    arguments = {branch: tex.read_argument() for branch in branches}
    tex.push_tokens(arguments.get("T" if condition else "F", []))


@register_command("relax noexpand protect unexpanded long outer protected immediate endcsname", "anywhere")
def _ignore_command(tex: Interpreter) -> None:
    """Do nothing: these commands only affect other commands, which check for them."""


@register_command("expandafter", "expands")
def _expand_after_next(tex: Interpreter) -> None:
    first, second = tex.read_single_token(), tex.read_token()
    if not tex.expand_token(second):
        tex.unread_token(second)
    tex.unread_token(first)


def read_csname(tex: Interpreter) -> str:
    r"""Read and expand the input up to `\endcsname`, and return it as a command token."""
    name = "\\"
    while (token := tex.read_expanded_token()) and token[0] != "\\" and len(name) < _MAX_CSNAME_LENGTH:
        name += token
    if token != "\\endcsname":
        tex.unread_token(token)
    return name if len(name) > 1 else "\\ud@nameless"


@register_command("csname", "expands")
def _expand_csname(tex: Interpreter) -> None:
    name = read_csname(tex)
    if get_meaning(tex, name) is None:
        globally, tex.is_global = tex.is_global, False
        tex.set_meaning(name, PRIMITIVES["\\relax"])
        tex.is_global = globally
    tex.unread_token(name)


@register_command("string", "expands")
def _expand_string(tex: Interpreter) -> None:
    token = tex.read_single_token()
    tex.push_tokens(to_literal_tokens(to_string([token]) or token))


@register_command("meaning", "expands")
def _expand_meaning(tex: Interpreter) -> None:
    token = tex.read_single_token()
    meaning = tex.meanings.get(token)
    tex.push_tokens(
        to_literal_tokens(
            f"macro:->{to_tex_source(meaning.body)}" if isinstance(meaning, Macro) else tex.resolve_token(token)
        )
    )


@register_command("detokenize", "expands")
def _expand_detokenize(tex: Interpreter) -> None:
    tex.unread_token(tex.read_expanded_token())
    tex.push_tokens(to_literal_tokens(to_tex_source(tex.read_argument())))


@register_command("expanded", "expands")
def _expand_argument_fully(tex: Interpreter) -> None:
    tex.push_tokens(tex.expand_fully(tex.read_argument()))


@register_command("the", "expands")
def _expand_the(tex: Interpreter) -> None:
    tex.push_tokens(tex.read_the_value())


@register_commands("number romannumeral", "expands")
def _expand_number(tex: Interpreter, name: str) -> None:
    tex.push_tokens(to_literal_tokens((str if name == "number" else format_roman)(tex.read_integer())))


@register_commands(" ".join(f"@{form}" for form in NUMBER_FORMATTERS), "expands")
def _expand_formatted_number(tex: Interpreter, name: str) -> None:
    tex.push_tokens(to_literal_tokens(NUMBER_FORMATTERS[name[1:]](tex.evaluate_quantity(tex.read_argument()))))


@register_command("pdfstrcmp strcmp", "expands")
def _compare_strings(tex: Interpreter) -> None:
    first, second = tex.read_name(), tex.read_name()
    tex.push_tokens([str((first > second) - (first < second))])


@register_commands("uppercase lowercase", "anywhere")
def _change_case(tex: Interpreter, name: str) -> None:
    tex.unread_token(tex.read_expanded_token())
    change = str.upper if name == "uppercase" else str.lower
    tex.push_tokens([change(token) if is_text_token(token) else token for token in tex.read_argument()])


@register_command("aftergroup", "anywhere")
def _defer_token_after_group(tex: Interpreter) -> None:
    tex.frames[-1].aftergroup_tokens += filter(None, [tex.read_single_token()])


@register_command("@ifnextchar kernel@ifnextchar new@ifnextchar", "anywhere")
def _branch_on_next_character(tex: Interpreter) -> None:
    expected, true_branch, false_branch = trim_tokens(tex.read_argument()), tex.read_argument(), tex.read_argument()
    tex.skip_spaces()
    tex.unread_token(token := tex.read_single_token())
    tex.push_tokens(
        true_branch if [tex.resolve_token(token)] == [tex.resolve_token(other) for other in expected] else false_branch
    )


@register_command("@ifstar", "anywhere")
def _branch_on_star(tex: Interpreter) -> None:
    true_branch, false_branch = tex.read_argument(), tex.read_argument()
    tex.push_tokens(true_branch if tex.accept_star() else false_branch)


@register_commands("@ifundefined ifcsundef ifcsdef", "expands")
def _branch_on_undefined(tex: Interpreter, name: str) -> None:
    select_branch(tex, is_defined(tex, "\\" + tex.read_name()) == (name == "ifcsdef"))


def _unroll_loop(tex: Interpreter, variable: Tokens, items: list[Tokens], body: Tokens) -> None:
    tex.work += len(items) * len(body)
    if tex.work < tex.work_limit:
        tex.push_tokens([token for item in items for token in ("\\def", *variable, *wrap_in_braces(item), *body)])


@register_command("@for", "anywhere")
def _expand_for_loop(tex: Interpreter) -> None:
    variable = tex.read_argument()
    tex.accept_keyword(":=")
    with tex.isolate_input(tex.read_delimited(["\\do"]) or []):
        if not tex.expand_token(first := tex.read_token()):
            tex.unread_token(first)
        items = split_tokens(reversed(tex.pending), ",")
    _unroll_loop(tex, variable, [item for item in items if item], tex.read_argument())


@register_command("foreach", "anywhere")
def _expand_foreach(tex: Interpreter) -> None:
    r"""Expand TikZ's `\foreach` with one variable. Papers use it to define one macro for each letter."""
    variable = trim_tokens(tex.read_delimited(["i", "n"]) or [])
    items, body = (
        [to_string(item) for item in split_tokens(tex.expand_fully(tex.read_argument()), ",")],
        tex.read_argument(),
    )
    values: list[str] = []
    for index, value in enumerate(items):
        expanded = (
            _expand_ellipsis(items[max(index - 2, 0) : index], "".join(items[index + 1 : index + 2]))
            if value == "..."
            else [value]
        )
        if expanded is None:
            tex.report_diagnostic(
                "unknown_command", "A \\foreach range is not of integers or letters; only its ends are used."
            )
        values += expanded or []
        if len(values) > _MAX_LOOP_VALUES:
            tex.report_diagnostic(
                "work_limit", f"A \\foreach has more than {_MAX_LOOP_VALUES} values; the rest were left out."
            )
            break
    if len(variable) == 1:
        _unroll_loop(tex, variable, [to_literal_tokens(value) for value in values[:_MAX_LOOP_VALUES]], body)
    else:
        tex.report_diagnostic("unknown_command", "A \\foreach with several variables or with options was left out.")


def _expand_ellipsis(preceding: list[str], last: str) -> list[str] | None:
    """Return the integers or letters that "..." stands for between `preceding` and `last`, or None.

    Two `preceding` values determine the step.
    """
    ends = [*preceding[preceding[:1] == ["..."] :], last]
    if len(ends) > 1 and all(re.fullmatch("-?[0-9]{1,9}", end) for end in ends):
        return list(map(str, _get_intermediate_range(*map(int, ends))))
    if len(ends) > 1 and all(re.fullmatch("[a-zA-Z]", end) for end in ends):
        return list(map(chr, _get_intermediate_range(*map(ord, ends))))
    return None


def _get_intermediate_range(*ends: int) -> range:
    *earlier, first, last = ends
    step = (first - earlier[0] if earlier else 0) or (1 if last > first else -1)
    return range(first + step, last, step)[:_MAX_LOOP_VALUES]


@register_command("forcsvlist", "anywhere")
def _expand_forcsvlist(tex: Interpreter) -> None:
    handler, items = tex.read_argument(), split_tokens(tex.read_argument(), ",")
    tex.push_tokens([token for item in items if item for token in (*handler, *wrap_in_braces(item))])
