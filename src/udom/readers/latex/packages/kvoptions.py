"""The kvoptions package, with which a paper's style files choose what else to load."""

from udom.readers.latex.commands.files import get_active_options
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.registry import register_command, register_commands
from udom.readers.latex.tex.lexer import tokenize
from udom.readers.latex.tex.meanings import Macro
from udom.readers.latex.tex.tokens import parse_options, to_string, wrap_in_braces


def _get_prefix_macro_name(tex: Interpreter) -> str:
    return f"\\ud@kvprefix@{''.join(tex.state.loading_stack[-1:])}"


@register_command("SetupKeyvalOptions")
def _set_option_prefix(tex: Interpreter) -> None:
    if prefix := parse_options(tex.read_argument()).get("prefix"):
        tex.set_meaning(_get_prefix_macro_name(tex), Macro(prefix))


@register_commands("DeclareBoolOption DeclareStringOption")
def _declare_keyval_option(tex: Interpreter, command: str) -> None:
    r"""Declare a key-value option and assign its value now, rather than in `\ProcessKeyvalOptions`."""
    initial, key = tex.read_optional() or [], tex.read_name()
    default = tex.read_optional() or ["true"]
    prefix_macro = tex.meanings.get(_get_prefix_macro_name(tex))
    name = (
        to_string(prefix_macro.body) if isinstance(prefix_macro, Macro) else f"{''.join(tex.state.loading_stack[-1:])}@"
    ) + key
    value = initial
    for option_key, _, text in (option.partition("=") for option in get_active_options(tex)):
        if option_key.strip() == key:
            value = tokenize(text.strip()) or default
    if command == "DeclareStringOption":
        tex.set_meaning(f"\\{name}", Macro(value))
    else:
        tex.push_tokens(
            ["\\newboolean", *wrap_in_braces([name]), f"\\{name}{'true' if to_string(value) == 'true' else 'false'}"]
        )


@register_command("ProcessKeyvalOptions ProcessLocalKeyvalOptions")
def _skip_process_keyval_options(tex: Interpreter) -> None:
    if not tex.accept_star():
        tex.read_optional_group()
