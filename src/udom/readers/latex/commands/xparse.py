r"""The `\NewDocumentCommand` family, and environments that take their body as an argument."""

from collections.abc import Callable

from udom.readers.latex.commands.definitions import (
    define_command,
    define_environment,
    is_defined,
    read_command_name,
    read_latex_macro,
)
from udom.readers.latex.commands.environments import read_body_tokens
from udom.readers.latex.commands.expansion import select_branch
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.registry import register_commands
from udom.readers.latex.tex.meanings import Macro
from udom.readers.latex.tex.stream import TokenStream
from udom.readers.latex.tex.tokens import (
    Tokens,
    split_text_runs,
    to_literal_tokens,
    to_tex_source,
    trim_tokens,
    wrap_in_braces,
)

NO_VALUE, TRUE, FALSE = ["\\ud@novalue"], ["\\BooleanTrue"], ["\\BooleanFalse"]
_MISSING_DELIMITER = "\\ud@never"  # substitutes for a missing delimiter and never matches
_ArgumentReader = Callable[[TokenStream], list[Tokens]]


def _create_reader_with_default(default: Tokens, read: Callable[[TokenStream], Tokens | None]) -> _ArgumentReader:
    return lambda stream: [default if (argument := read(stream)) is None else argument]


def _create_embellishment_reader(markers: Tokens, defaults: list[Tokens]) -> _ArgumentReader:
    def read_arguments(stream: TokenStream) -> list[Tokens]:
        arguments: dict[str, Tokens] = {}
        while marker := next(
            (marker for marker in markers if marker not in arguments and stream.accept_token(marker)), None
        ):
            arguments[marker] = stream.read_argument()
        return [
            arguments.get(marker, [*defaults, *[NO_VALUE] * len(markers)][index])
            for index, marker in enumerate(markers)
        ]

    return read_arguments


def _read_verbatim_argument(stream: TokenStream) -> list[Tokens]:
    opener = stream.read_single_token() or _MISSING_DELIMITER
    return [
        to_literal_tokens(
            to_tex_source(stream.read_group() if opener == "{" else stream.read_delimited([opener]) or [])
        )
    ]


def _read_delimiter(spec: TokenStream) -> str:
    return next(iter(spec.read_argument()), _MISSING_DELIMITER)


def _create_argument_reader(spec: TokenStream, letter: str, environment: str) -> tuple[_ArgumentReader, int]:
    """Return a reader for the argument type `letter` of an xparse specification, and its argument count."""
    if letter in "st":
        marker = "*" if letter == "s" else _read_delimiter(spec)
        return (lambda stream: [TRUE if stream.accept_token(marker) else FALSE]), 1
    if letter in "oOdDrR":
        opener, closer = "[]" if letter in "oO" else (_read_delimiter(spec), _read_delimiter(spec))
        return _create_reader_with_default(
            spec.read_argument() if letter.isupper() else NO_VALUE, lambda stream: stream.read_optional(opener, closer)
        ), 1
    if letter in "gG":
        return _create_reader_with_default(
            spec.read_argument() if letter == "G" else NO_VALUE, TokenStream.read_optional_group
        ), 1
    if letter in "eE":
        markers, defaults = [token for token in split_text_runs(spec.read_argument()) if token != " "], TokenStream()
        defaults.push_tokens(spec.read_argument() if letter == "E" else [])
        return _create_embellishment_reader(
            markers, [defaults.read_argument() for _ in range(defaults.pending.count("{"))]
        ), len(markers)
    if letter == "u":
        delimiter = split_text_runs(spec.read_argument()) or [_MISSING_DELIMITER]
        return _create_reader_with_default([], lambda stream: stream.read_delimited(delimiter)), 1
    if letter == "b":
        return (lambda stream: [trim_tokens(read_body_tokens(stream, environment))]), 1
    return (_read_verbatim_argument if letter == "v" else lambda stream: [stream.read_argument()]), 1


def _create_xparse_macro(specification: Tokens, body: Tokens, environment: str = "") -> Macro:
    spec = TokenStream()
    spec.push_tokens(specification)
    readers = []
    while letter := spec.split_first_character(spec.read_nonblank_token()):
        if letter in (">", "="):
            spec.read_argument()
        elif letter.isalpha():
            readers.append(_create_argument_reader(spec, letter, environment))
    arity = sum(count for _, count in readers)
    return Macro(
        body, arity, lambda stream: [argument for read, _ in readers for argument in read(stream)], protected=True
    )


def _list_definition_commands(suffix: str) -> str:
    return " ".join(prefix + suffix for prefix in ("New", "Renew", "Provide", "Declare"))


@register_commands(
    f"{_list_definition_commands('DocumentCommand')} {_list_definition_commands('ExpandableDocumentCommand')}"
)
def _define_document_command(tex: Interpreter, command: str) -> None:
    name = read_command_name(tex)
    macro = _create_xparse_macro(tex.read_argument(), tex.read_argument())
    if not (command.startswith("Provide") and name in tex.meanings):
        define_command(tex, name, macro)


@register_commands(_list_definition_commands("DocumentEnvironment"))
def _define_document_environment(tex: Interpreter, command: str) -> None:
    name, specification, begin, end = tex.read_name(), tex.read_argument(), tex.read_argument(), tex.read_argument()
    closer = f"\\ud@end@{name}"  # the end code can use the arguments too
    if not (command.startswith("Provide") and is_defined(tex, "\\" + name)):
        define_environment(
            tex,
            name,
            _create_xparse_macro(specification, ["\\def", closer, *wrap_in_braces(end), *begin], name),
            [closer],
        )


@register_commands("NewEnviron RenewEnviron")
def _define_body_environment(tex: Interpreter, _: str) -> None:
    name, macro = tex.read_name(), read_latex_macro(tex)
    tex.read_optional()

    def read_arguments(stream: TokenStream) -> list[Tokens] | None:
        arguments = (
            macro.argument_reader(stream)
            if macro.argument_reader
            else [stream.read_argument() for _ in range(macro.arity)]
        )
        return [*(arguments or []), trim_tokens(read_body_tokens(stream, name))]

    body = ["\\def", "\\BODY", "{", f"#{macro.arity + 1}", "}", *macro.body]
    define_environment(tex, name, Macro(body, macro.arity + 1, read_arguments), [])


_TESTS: dict[str, Callable[[Tokens], bool]] = {
    "IfNoValue": lambda tokens: tokens == NO_VALUE,
    "IfValue": lambda tokens: tokens != NO_VALUE,
    "IfBoolean": lambda tokens: tokens == TRUE,
    "IfBlank": lambda tokens: not tokens,
}


@register_commands(" ".join(test + branches for test in _TESTS for branches in ("TF", "T", "F")), "expands")
def _expand_argument_test(tex: Interpreter, name: str) -> None:
    test = name.rstrip("TF")
    select_branch(tex, _TESTS[test](trim_tokens(tex.read_argument())), name.removeprefix(test))
