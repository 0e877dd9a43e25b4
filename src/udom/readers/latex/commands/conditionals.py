"""TeX's conditionals, and the tests of the ifthen, etoolbox and xstring packages."""

import operator
import re
from collections.abc import Callable

from udom.readers.latex.commands.definitions import define_command, get_meaning, is_defined
from udom.readers.latex.commands.expansion import read_csname, select_branch
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.registry import PRIMITIVES, register_command, register_commands
from udom.readers.latex.tex.meanings import Alias, Macro, Primitive
from udom.readers.latex.tex.tokens import Token, Tokens, is_text_token, to_string, to_tex_source, trim_tokens

_RELATIONS: dict[str, Callable[[int, int], bool]] = {"<": operator.lt, "=": operator.eq, ">": operator.gt}
_NAMING_COMMANDS = frozenset(r"\newif \let \def \ifx \ifdefined \newcommand".split())  # the next token is not executed
_CONDITIONAL_NAME = re.compile(r"\\if(?!f$)[a-zA-Z@]+")


def is_unknown_conditional(tex: Interpreter, token: Token) -> bool:
    """Return whether the undefined command `token`, just read, looks like a package's conditional."""
    return (bool(_CONDITIONAL_NAME.fullmatch(token)) and tex.peek_token()[:1] != "{") or token.startswith("\\if@")


def skip_branch(tex: Interpreter, terminators: tuple[Token, ...], *, is_certain: bool = True) -> Token:
    r"""Skip a conditional branch up to one of `terminators` or `\fi`, and return which was reached.

    Unless `is_certain`, the search stops at the work limit, and an unterminated branch is pushed back.
    """
    skipped: Tokens = [""]
    depth = 0
    while (is_certain or tex.work < tex.work_limit) and (token := tex.read_token()):
        if token[0] == "\\":
            meaning = tex.meanings.get(token)
            if type(meaning) is Primitive:
                if meaning.is_conditional:
                    depth += 1
                elif depth == 0 and (meaning.name == "\\fi" or meaning.name in terminators):
                    return meaning.name
                elif meaning.name == "\\fi":
                    depth -= 1
            elif meaning is None and token.startswith("\\if") and skipped[-1] not in _NAMING_COMMANDS:
                depth += is_unknown_conditional(tex, token)
        skipped.append(token)
    tex.report_diagnostic("malformed", "A conditional is never closed.")
    if "\\fi" in skipped:
        tex.push_tokens(
            skipped[len(skipped) - skipped[::-1].index("\\fi") :]
            if depth == 0
            else skipped[skipped.index("\\fi") + 1 :]
        )
    elif not is_certain:
        tex.push_tokens(skipped[1:])
    return "\\fi"


def _evaluate_comparison(tex: Interpreter, read_operand: Callable[[], int]) -> bool:
    left = read_operand()
    relation = tex.accept_keyword(*_RELATIONS)
    return relation is not None and _RELATIONS[relation](left, read_operand())


def _get_ifx_key(tex: Interpreter, token: Token) -> object:
    r"""Return the value by which `\ifx` compares `token`."""
    meaning = get_meaning(tex, token) if token else None
    return (meaning.arity, to_tex_source(meaning.body)) if isinstance(meaning, Macro) else meaning


def _read_if_operand(tex: Interpreter) -> Token:
    token = tex.split_first_character(tex.read_expanded_token())
    token = tex.read_single_token() if token == "\\noexpand" else token
    meaning = tex.meanings.get(token)
    return meaning.token if isinstance(meaning, Alias) else "\\" if token[:1] == "\\" else token


def _get_category_key(token: Token) -> str:
    return "a" if token.isalpha() else "0" if token and token != " " and is_text_token(token) else token[:1]


def _is_box_empty(tex: Interpreter) -> bool:
    return not tex.token_registers.get(f"box{tex.read_integer()}")


_PRIMITIVE_TESTS: dict[str, Callable[[Interpreter], bool]] = {
    "iftrue": lambda tex: True,
    "iffalse": lambda tex: False,
    "ifx": lambda tex: _get_ifx_key(tex, tex.read_single_token()) == _get_ifx_key(tex, tex.read_single_token()),
    "if": lambda tex: _read_if_operand(tex)[:1] == _read_if_operand(tex)[:1],
    "ifcat": lambda tex: _get_category_key(_read_if_operand(tex)) == _get_category_key(_read_if_operand(tex)),
    "ifnum": lambda tex: _evaluate_comparison(tex, tex.read_integer),
    "ifdim": lambda tex: _evaluate_comparison(tex, tex.read_dimension),
    "ifodd": lambda tex: tex.read_integer() % 2 == 1,
    "ifdefined": lambda tex: get_meaning(tex, tex.read_single_token()) is not None,
    "ifcsname": lambda tex: is_defined(tex, read_csname(tex)),
    "ifmmode": lambda tex: tex.in_math,
    "ifvmode": lambda tex: not tex.in_math and not tex.has_text(),
    "ifhmode": lambda tex: not tex.in_math and tex.has_text(),
    "ifinner": lambda tex: False,
    "ifvoid": _is_box_empty,
    "ifhbox": lambda tex: not _is_box_empty(tex),
    "ifvbox": lambda tex: not _is_box_empty(tex),
    "ifeof": lambda tex: tex.read_integer() >= 0,
}


@register_commands(" ".join(_PRIMITIVE_TESTS), "conditional")
def _expand_conditional(tex: Interpreter, name: str) -> None:
    if not _PRIMITIVE_TESTS[name](tex):
        skip_branch(tex, ("\\else",), is_certain=name == "iffalse")


@register_command("unless", "expands")
def _expand_unless(tex: Interpreter) -> None:
    test = _PRIMITIVE_TESTS.get(tex.resolve_token(tex.read_token())[1:])
    if test and test(tex):
        skip_branch(tex, ("\\else",))


@register_command("ifcase", "conditional")
def _expand_ifcase(tex: Interpreter) -> None:
    case = tex.read_integer()
    while case and skip_branch(tex, ("\\else", "\\or")) == "\\or":
        case -= 1


@register_command("else or", "expands")
def _skip_else_branch(tex: Interpreter) -> None:
    skip_branch(tex, (), is_certain=False)


@register_command("fi", "expands")
def _ignore_fi(tex: Interpreter) -> None:
    """Do nothing: the end of an executed branch needs no action."""


@register_command("newif", "anywhere")
def _define_conditional(tex: Interpreter) -> None:
    for name in trim_tokens(tex.read_argument())[:1]:
        tex.set_meaning(name, PRIMITIVES["\\iffalse"])
        for state in ("true", "false"):
            define_command(tex, f"\\{name[3:]}{state}", Macro(["\\let", name, f"\\if{state}"]))


def _get_boolean_value(tex: Interpreter, name: str) -> bool:
    test = _PRIMITIVE_TESTS.get(tex.resolve_token(f"\\if{name}")[1:])
    return name == "true" or bool(test and test(tex))


def _are_arguments_equal(tex: Interpreter) -> bool:
    return tex.read_name() == tex.read_name()


def _evaluate_test_argument(tex: Interpreter, test: Callable[[Interpreter], bool]) -> bool:
    with tex.isolate_input(tex.read_argument()):
        return test(tex)


def _read_command_argument(tex: Interpreter) -> Token:
    return "".join(trim_tokens(tex.read_argument())[:1])


def _is_empty_macro(tex: Interpreter, name: Token) -> bool:
    meaning = tex.meanings.get(name)
    return isinstance(meaning, Macro) and not meaning.body


def _compare_arguments(tex: Interpreter, kind: str) -> bool:
    left, relation, right = tex.read_argument(), to_string(tex.read_argument()), tex.read_argument()
    values = (tex.evaluate_quantity(side, "count" if kind == "count" else "dimen") for side in (left, right))
    return _RELATIONS.get(relation, operator.eq)(*values)


_PREDICATE_GROUPS: dict[str, Callable[[Interpreter], bool]] = {
    "equal ifstrequal IfStrEq IfEq ifdefstring ifdefstrequal ifdefequal": _are_arguments_equal,
    "boolean ifbool bool": lambda tex: _get_boolean_value(tex, tex.read_name()),
    "notbool": lambda tex: not _get_boolean_value(tex, tex.read_name()),
    "iftoggle togl": lambda tex: _get_boolean_value(tex, f"toggle@{tex.read_name()}"),
    "nottoggle": lambda tex: not _get_boolean_value(tex, f"toggle@{tex.read_name()}"),
    "isempty ifstrempty ifblank @ifmtarg": lambda tex: not trim_tokens(tex.read_argument()),
    "notblank": lambda tex: bool(trim_tokens(tex.read_argument())),
    "isundefined ifundef": lambda tex: not is_defined(tex, _read_command_argument(tex)),
    "ifdef ifdefmacro": lambda tex: is_defined(tex, _read_command_argument(tex)),
    "ifdefempty": lambda tex: _is_empty_macro(tex, _read_command_argument(tex)),
    "ifdefvoid": lambda tex: _is_empty_macro(tex, name := _read_command_argument(tex)) or not is_defined(tex, name),
    "ifcsempty": lambda tex: _is_empty_macro(tex, "\\" + tex.read_name()),
    "isodd ifnumodd": lambda tex: tex.evaluate_quantity(tex.read_argument()) % 2 == 1,
    "lengthtest": lambda tex: _evaluate_test_argument(tex, _PRIMITIVE_TESTS["ifdim"]),
    "ifnumcomp": lambda tex: _compare_arguments(tex, "count"),
    "ifdimcomp": lambda tex: _compare_arguments(tex, "dimen"),
    "ifnumequal": lambda tex: tex.evaluate_quantity(tex.read_argument()) == tex.evaluate_quantity(tex.read_argument()),
    "ifnumgreater": lambda tex: tex.evaluate_quantity(tex.read_argument()) > tex.evaluate_quantity(tex.read_argument()),
    "ifnumless": lambda tex: tex.evaluate_quantity(tex.read_argument()) < tex.evaluate_quantity(tex.read_argument()),
    "IfSubStr": lambda tex: tex.read_name().find(tex.read_name()) >= 0,
    "IfBeginWith": lambda tex: tex.read_name().startswith(tex.read_name()),
    "ifthenelse ifboolexpr": lambda tex: _evaluate_test_argument(tex, _evaluate_boolean_expression),
}
_PREDICATES_BY_NAME = {name: test for names, test in _PREDICATE_GROUPS.items() for name in names.split()}


def _evaluate_boolean_operand(tex: Interpreter) -> bool:
    token = tex.read_nonblank_token()
    if token[1:] in _PREDICATES_BY_NAME:
        return _PREDICATES_BY_NAME[token[1:]](tex)
    if token in ("\\not", "\\NOT"):
        return not _evaluate_boolean_operand(tex)
    if token == "\\(":
        return _evaluate_boolean_expression(tex)
    if token not in ("\\value", "\\ifthenelse") and tex.expand_token(token):
        return _evaluate_boolean_operand(tex)
    tex.unread_token(token)
    if word := tex.accept_keyword("not", "bool", "togl", "test", "("):
        tests = {
            "not": lambda tex: not _evaluate_boolean_operand(tex),
            "test": lambda tex: _evaluate_test_argument(tex, _evaluate_boolean_operand),
            "(": _evaluate_boolean_expression,
        }
        return (tests.get(word) or _PREDICATES_BY_NAME[word])(tex)
    return _evaluate_comparison(tex, tex.read_integer)


def _evaluate_boolean_expression(tex: Interpreter) -> bool:
    """Evaluate operands joined by "and" and "or", from left to right, up to a closing parenthesis."""
    value = _evaluate_boolean_operand(tex)
    while True:
        token = tex.read_nonblank_token()
        if token[:1] != "\\":
            tex.unread_token(token)
            token = tex.accept_keyword("and", "or", ")") or ""
        if (word := token.lstrip("\\").lower()) not in ("and", "or"):
            return value
        other = _evaluate_boolean_operand(tex)
        value = (value and other) if word == "and" else (value or other)


@register_commands(
    " ".join(name for name in _PREDICATES_BY_NAME if name.lower().startswith(("if", "not", "@if"))), "expands"
)
def _expand_package_test(tex: Interpreter, name: str) -> None:
    select_branch(tex, _PREDICATES_BY_NAME[name](tex))
