"""Commands that define commands and environments."""

from udom.math import is_supported_command
from udom.math.katex import is_katex_command
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.redefinition import can_define_command, can_replace_environment
from udom.readers.latex.registry import create_primitive, register_command, register_commands
from udom.readers.latex.tex.meanings import (
    MAX_PARAMETER_COUNT,
    Alias,
    Macro,
    Meaning,
    Register,
    create_def_macro,
    create_macro_with_default,
)
from udom.readers.latex.tex.tokens import (
    ACTIVE_PREFIX,
    Token,
    Tokens,
    is_text_token,
    to_literal_tokens,
    to_string,
    trim_tokens,
    wrap_in_braces,
)

_UNDEFINED_NAMES = ("\\undefined", "\\UNDEFINED", "\\UnDeFiNeD")
# KaTeX defines these and LaTeX does not, so they must test as undefined for a paper to define them.
_KATEX_ONLY = frozenset(
    r"\R \N \Z \C \Q \Reals \reals \Complex \natnums \argmax \argmin \plim \set \Set \bra \ket \braket \Bra \Ket"
    r" \Braket \real \image \sub \lang \rang \exist \degree \tg \ctg \ch \sh \th \cth \arctg \cosec \red \blue".split()
)
# Symbols that papers customarily build by stacking boxes.
_BOX_COMMANDS = frozenset(r"\raise \lower \rlap \vcenter \mathpalette \ooalign".split())
_BOX_BUILT_SYMBOLS = {
    **dict.fromkeys(r"\lsim \simlt \ltsim \ltsima \lesssim \la \lta \alt \simle \lessim".split(), "\\lesssim"),
    **dict.fromkeys(r"\gsim \simgt \gtsim \gtsima \gtrsim \ga \gta \agt \simge".split(), "\\gtrsim"),
}


def define_command(tex: Interpreter, name: Token, meaning: Meaning | None, *, globally: bool = False) -> None:
    """Set the `meaning` of the command `name`, if the redefinition policy allows it."""
    if name in _BOX_BUILT_SYMBOLS and isinstance(meaning, Macro) and not _BOX_COMMANDS.isdisjoint(meaning.body):
        meaning = Macro(["\\ensuremath", _BOX_BUILT_SYMBOLS[name]])
    if name[:1] in ("\\", "~", ACTIVE_PREFIX) and can_define_command(tex, name, meaning):
        tex.set_meaning(name, meaning, globally=globally)
    tex.is_global = False


def get_meaning(tex: Interpreter, token: Token) -> Meaning | None:
    r"""Return the meaning of `token` that `\let` copies and `\ifx` compares, or None if it is undefined.

    Math symbols such as `\alpha` have no entry in the table, but count as defined.
    """
    if meaning := tex.meanings.get(token):
        return meaning
    if token[:1] == "\\" and ("@" in token or token in _KATEX_ONLY or not is_katex_command(token, is_text_mode=False)):
        return None
    return Alias(token)


def is_defined(tex: Interpreter, name: Token) -> bool:
    return (get_meaning(tex, name) is not None and tex.resolve_token(name) != "\\relax") or name[1:] in tex.environments


def read_command_name(tex: Interpreter) -> Token:
    tokens = trim_tokens(tex.read_argument())
    if len(tokens) > 1:
        with tex.isolate_input(tokens):
            if tokens[0] in ("\\csname", "\\expandafter"):
                tex.expand_token(tex.read_token())
            return tex.read_token()
    return tokens[0] if tokens else ""


def read_def_macro(tex: Interpreter, *, expand_body: bool = False) -> Macro:
    r"""Read the parameter text and the body of a `\def`."""
    parameters: Tokens = []
    while (token := tex.read_token()) not in ("{", "}", ""):
        parameters.append(token)
    globally, tex.is_global = tex.is_global, False
    body = tex.read_group() if token == "{" else []
    macro = create_def_macro(parameters, tex.expand_fully(body) if expand_body else body)
    tex.is_global = globally
    return macro


@register_commands("def gdef edef xdef protected@edef protected@xdef", "anywhere")
def _define_macro(tex: Interpreter, command: str) -> None:
    name = tex.split_first_character(tex.read_nonblank_token())
    define_command(
        tex, name, read_def_macro(tex, expand_body=command[-4:-3] in ("e", "x")), globally=command[-4:-3] in ("g", "x")
    )


@register_command("global", "anywhere")
def _set_global_prefix(tex: Interpreter) -> None:
    token = tex.read_expanded_token()
    tex.unread_token(token)
    tex.is_global = isinstance(tex.meanings.get(token), Register) or tex.resolve_token(token) in _ASSIGNMENT_COMMANDS


_ASSIGNMENT_COMMANDS = frozenset(
    r"\def \edef \let \long \advance \multiply \divide \chardef \futurelet \protected".split()
)


@register_command("let", "anywhere")
def _execute_let(tex: Interpreter) -> None:
    name = tex.split_first_character(tex.read_nonblank_token())
    token = tex.split_first_character(tex.read_nonblank_token())
    if token == "=" and (token := tex.read_single_token()) == " ":
        token = tex.read_single_token()
    copy_meaning(tex, name, token)


def copy_meaning(tex: Interpreter, name: Token, token: Token, *, globally: bool = False) -> None:
    r"""Give the command `name` the current meaning of `token`, as `\let` does."""
    meaning = get_meaning(tex, token)
    if meaning is None and "@" not in token and token not in _UNDEFINED_NAMES:
        meaning = Alias(token)  # a package's command, which may be restored later
    define_command(tex, name, meaning if token else None, globally=globally)


@register_command("futurelet", "anywhere")
def _execute_futurelet(tex: Interpreter) -> None:
    name, first = tex.read_token(), tex.read_single_token()
    second = tex.peek_token()
    copy_meaning(tex, name, second[:1] if second and is_text_token(second) else second)
    tex.unread_token(first)


def read_latex_macro(tex: Interpreter) -> Macro:
    r"""Read the `[count][default]{body}` arguments of `\newcommand` as a macro."""
    count = tex.read_optional()
    arity = min(MAX_PARAMETER_COUNT, max(0, tex.evaluate_quantity(count))) if count else 0
    default = tex.read_optional()
    body = tex.read_argument()
    return create_macro_with_default(default, arity, body) if default is not None and arity else Macro(body, arity)


@register_commands(
    "newcommand renewcommand providecommand DeclareRobustCommand newrobustcmd renewrobustcmd providerobustcmd"
    " DeclareTextCommandDefault algnewcommand algrenewcommand declarecommand",
    "anywhere",
)
def _define_latex_command(tex: Interpreter, command: str) -> None:
    tex.accept_star()
    name = read_command_name(tex)
    macro = read_latex_macro(tex)
    if not (command.startswith("provide") and name in tex.meanings and tex.resolve_token(name) != "\\relax"):
        define_command(tex, name, macro)


def define_environment(tex: Interpreter, name: str, begin: Macro, end: Tokens) -> None:
    if can_replace_environment(tex, name, begin):
        if tex.environments.pop(name, None) or can_define_command(tex, "\\" + name, begin):
            tex.set_meaning("\\" + name, begin)
            tex.set_meaning("\\end" + name, Macro(end))


@register_commands("newenvironment renewenvironment provideenvironment")
def _define_latex_environment(tex: Interpreter, command: str) -> None:
    tex.accept_star()
    name = tex.read_name()
    begin, end = read_latex_macro(tex), tex.read_argument()
    if not (command.startswith("provide") and is_defined(tex, "\\" + name)):
        define_environment(tex, name, begin, end)


@register_command("DeclareMathOperator")
def _define_math_operator(tex: Interpreter) -> None:
    star = ["*"] if tex.accept_star() else []
    name = read_command_name(tex)
    define_command(tex, name, Macro(["\\operatorname", *star, *wrap_in_braces(tex.read_argument())]))


@register_commands("DeclarePairedDelimiter DeclarePairedDelimiterX DeclarePairedDelimiterXPP")
def _define_paired_delimiter(tex: Interpreter, command: str) -> None:
    name = read_command_name(tex)
    has_body, has_outer_code = "X" in command, command.endswith("PP")
    arity = min(MAX_PARAMETER_COUNT, tex.evaluate_quantity(tex.read_optional() or ["0"])) if has_body else 1
    before = tex.read_argument() if has_outer_code else []
    left, right = (trim_tokens(tex.read_argument()) or ["."] for _ in range(2))
    after = tex.read_argument() if has_outer_code else []
    body = tex.read_argument() if has_body else ["#1"]

    def expand_delimiters(tex: Interpreter) -> None:
        is_auto_sized = tex.accept_star() or "." in (*left, *right)
        size = trim_tokens(tex.read_optional() or [])
        opening, middle, closing = (["\\left"], ["\\middle"], ["\\right"]) if is_auto_sized else (size, size, size)
        inner = [body_token for token in body for body_token in (middle if token == "\\delimsize" else [token])]
        tex.call_macro(name, Macro([*before, *opening, *left, *inner, *closing, *right, *after], arity))

    define_command(tex, name, create_primitive(name, expand_delimiters, "anywhere"))


@register_commands("appto gappto preto gpreto g@addto@macro apptocmd pretocmd xapptocmd xpretocmd", "anywhere")
def _extend_macro(tex: Interpreter, command: str) -> None:
    name, extra = read_command_name(tex), tex.read_argument()
    tex.skip_arguments("mm" if command.endswith("cmd") else "")
    old = tex.meanings.get(name, None if is_defined(tex, name) else Macro([]))
    if isinstance(old, Macro):
        body = [*extra, *old.body] if "pre" in command else [*old.body, *extra]
        tex.work += len(body)
        define_command(
            tex, name, Macro(body, old.arity, old.argument_reader, old.protected), globally=command[0] == "g"
        )


@register_commands("chardef mathchardef", "anywhere")
def _define_character_constant(tex: Interpreter, command: str) -> None:
    name = tex.read_nonblank_token()
    tex.skip_equals()
    value = tex.read_integer()
    if command == "mathchardef" and "@" not in name:
        symbol = (
            ["\\mathchar", f'"{value:04X}', " "]
            if value > 0x7F
            else ["\\mbox", *wrap_in_braces(to_literal_tokens(chr(max(value, 32))))]
        )
        define_command(tex, name, None if is_supported_command(name) else Macro(symbol))
    else:
        tex.numeric_registers[key := f"constant{value}"] = value
        define_command(tex, name, Register("count", key))


@register_command("ud@ignore")
def _define_ignored_commands(tex: Interpreter) -> None:
    r"""Execute `\ud@ignore{signature}{commands}`: define commands that discard their arguments."""
    signature = to_string(tex.read_argument())
    for name in tex.read_argument():
        if name[0] == "\\":
            define_command(tex, name, create_primitive(name, lambda tex: tex.skip_arguments(signature), "anywhere"))


@register_command("ud@as")
def _define_replaced_commands(tex: Interpreter) -> None:
    r"""Execute `\ud@as{signature}{replacement}{commands}`.

    It defines commands that discard the arguments in `signature` and then expand to `replacement`.
    """
    signature, replacement = to_string(tex.read_argument()), tex.read_argument()

    def expand_replacement(tex: Interpreter) -> None:
        tex.skip_arguments(signature)
        tex.push_tokens(replacement)

    for name in tex.read_argument():
        if name[0] == "\\":
            define_command(
                tex, name, create_primitive(name, expand_replacement, "anywhere") if signature else Macro(replacement)
            )
