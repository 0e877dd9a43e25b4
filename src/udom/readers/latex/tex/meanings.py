"""The meanings that a command can have: macro, primitive, register or alias."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from udom.readers.latex.tex.stream import TokenStream
from udom.readers.latex.tex.tokens import Token, Tokens, split_text_runs

RegisterKind = Literal["count", "dimen", "toks"]
ArgumentReader = Callable[[TokenStream], list[Tokens] | None]

MAX_PARAMETER_COUNT = 9  # TeX's parameters are #1 to #9


@dataclass(slots=True, eq=False)
class Macro:
    """A macro: its replacement text and how its arguments are read."""

    body: Tokens
    arity: int = 0
    argument_reader: ArgumentReader | None = None  # for optional or delimited ones; returns None on mismatch
    protected: bool = False
    template: list[Token | int] | None = None  # the reversed body with parameters as indexes; built lazily

    def compile_template(self) -> list[Token | int]:
        """Build, cache and return `template` from `body`."""
        template: list[Token | int] = []
        follows_hash = False
        for token in self.body:
            if token[0] != "#" or follows_hash:
                template.append(token)
                follows_hash = False
            elif token == "#":
                follows_hash = True
            else:
                template.append(int(token[1]) - 1 if int(token[1]) <= self.arity else token)
        self.template = template[::-1]
        return self.template


@dataclass(slots=True, eq=False)
class Primitive:
    """A command implemented in Python. In a formula its name is copied, unless `runs_in_math` is set."""

    name: Token
    run: Callable[[Any], None]
    is_expandable: bool = False
    runs_in_math: bool = False
    is_conditional: bool = False


@dataclass(slots=True, frozen=True)
class Register:
    kind: RegisterKind
    key: str
    is_indexed: bool = False  # an index follows, as in \count0


@dataclass(slots=True, frozen=True)
class Alias:
    r"""The result of `\let` to a character, or to a command that has no meaning here, such as `\alpha`."""

    token: Token


Meaning = Macro | Primitive | Register | Alias


def create_def_macro(parameters: Tokens, body: Tokens) -> Macro:
    r"""Create the macro that `\def` defines with the parameter text `parameters` and the replacement `body`."""
    delimiters: list[Tokens] = [[]]
    for token in split_text_runs(parameters):
        if token[0] == "#" and len(token) == 2:
            delimiters.append([])
        else:
            delimiters[-1].append("{" if token == "#" else token)
    prefix, *argument_delimiters = delimiters
    if not any(delimiters):
        return Macro(body, len(argument_delimiters))

    def read_arguments(stream: TokenStream) -> list[Tokens] | None:
        if not all(token == " " or stream.accept_token(token) for token in prefix):
            return None
        arguments = []
        for delimiter in argument_delimiters:
            if (argument := stream.read_delimited(delimiter) if delimiter else stream.read_argument()) is None:
                return None
            arguments.append(argument)
        if delimiters[-1][-1:] == ["{"]:
            stream.unread_token("{")
        return arguments

    return Macro(body, len(argument_delimiters), read_arguments)


def create_macro_with_default(default: Tokens, arity: int, body: Tokens) -> Macro:
    """Create a macro whose first argument is optional, with the value `default` if omitted."""

    def read_arguments(stream: TokenStream) -> list[Tokens]:
        first = stream.read_optional()
        return [default if first is None else first, *(stream.read_argument() for _ in range(arity - 1))]

    return Macro(body, arity, read_arguments, protected=True)
