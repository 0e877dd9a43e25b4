"""Fallback for unknown commands: text arguments are kept, and arguments that look like settings are dropped."""

import re
import unicodedata
from functools import cache

from udom.math import is_renderable, is_supported_command, normalize_formula
from udom.readers.latex.commands.conditionals import is_unknown_conditional, skip_branch
from udom.readers.latex.encoded import UNPARSED_MARKER, Formula
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.tex.meanings import Register
from udom.readers.latex.tex.tokens import PAR, Token, Tokens, to_string, wrap_in_braces

_LENGTH = r"[-+]?(?:[\d.]+ ?(?:pt|cm|mm|em|ex|in|bp|pc)\b|[\d.]*\\[a-z@]*(?:width|height|skip|sep|indent|size)\b)"
_COLOR_NAMES = "red|green|blue|black|white|gr[ae]y|yellow|orange|purple|cyan|magenta|brown|teal|violet|pink"
_SETTING = re.compile(
    rf"(?i)(?:{_LENGTH}.*|[\w /.-]{{2,}}=.*|(?:light|dark)?(?:{_COLOR_NAMES})(?:!.*)?|\w+!\d+.*"
    r"||[!|][htbplcr|]+|[htbp]{2,4}|[lcr|]{2,}|-?\d*\.\d+|[\w/.-]+\.(?:eps|ps|pdf|png|jpe?g|tex)|[a-z]+:[\w:-]+|empty|plain)",
    re.S,
)
_ASSIGNMENT_START = re.compile(rf"=|{_LENGTH}")


@cache
def _load_symbol_table() -> dict[Token, str]:
    """Return the Unicode character for each LaTeX symbol command."""
    from pylatexenc.latexencode import get_builtin_uni2latex_dict

    encodings = sorted(get_builtin_uni2latex_dict().items(), reverse=True)
    matches = ((re.fullmatch(r"(?:\\ensuremath)?\{?(\\[a-zA-Z]+)\}?", latex), chr(code)) for code, latex in encodings)
    return {match[1]: symbol for match, symbol in matches if match and not unicodedata.combining(symbol)}


def skip_setting_arguments(tex: Interpreter) -> None:
    """Skip optional arguments, and mandatory ones that contain lengths, colors, keys or file names."""
    while True:
        if tex.read_optional(skip_spaces=False) is not None:
            continue
        if not tex.accept_token("{", skip_spaces=False):
            return
        argument = tex.read_group()
        if not _is_setting(tex, argument):
            tex.push_tokens(wrap_in_braces(argument))
            return


def _is_setting(tex: Interpreter, argument: Tokens) -> bool:
    text = to_string(argument)
    return (
        PAR not in argument
        and "$" not in argument
        and bool(_SETTING.fullmatch(text) or f"\\ud@colour@{text}" in tex.meanings)
    )


def execute_unknown_command(tex: Interpreter, token: Token) -> None:
    """Output the undefined command `token` as a symbol or formula if possible; otherwise skip or report it."""
    if token.startswith("\\if") and is_unknown_conditional(tex, token):
        skip_branch(tex, ("\\else",), is_certain=False)
    elif tex.origin != "document" or not tex.state.in_document:
        _skip_all_arguments(tex)
    elif symbol := _load_symbol_table().get(token):
        tex.write_text(symbol)
    elif "@" not in token and is_supported_command(token):
        _emit_math_command(tex, token)
    elif _ASSIGNMENT_START.match(tex.peek_token()):
        tex.assign_register(Register("dimen", token))
    elif "@" not in token:
        tex.report_diagnostic("unknown_command", f"Unknown command {token}.")
        tex.output.text_parts.append(UNPARSED_MARKER)
        tex.accept_token("*", skip_spaces=False)
        skip_setting_arguments(tex)


def _skip_all_arguments(tex: Interpreter) -> None:
    """Skip the arguments of an unknown command outside the document body.

    Output is discarded there, and an argument may contain code that must not run yet.
    """
    tex.accept_token("*", skip_spaces=False)
    while tex.read_optional() is not None or tex.read_optional_group() is not None:
        pass


def _emit_math_command(tex: Interpreter, token: Token) -> None:
    """Output the math command `token`, used in text mode, as an inline formula."""
    if is_renderable(normalize_formula(token)) and tex.peek_token() != "{":
        tex.write_inline(Formula(token))
        return
    tokens = [token]
    while tex.accept_token("{", skip_spaces=False):
        tokens += wrap_in_braces(tex.read_group())
    tex.push_tokens(["\\ensuremath", *wrap_in_braces(tokens)] if len(tokens) > 1 else [])
