"""The registry of command and environment handlers, filled by decorators at import time."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from udom.readers.latex.interpreter import Environment, Interpreter, NamedHandler
from udom.readers.latex.tex.meanings import Meaning, Primitive
from udom.readers.latex.tex.tokens import Token

type Handler = Callable[[Interpreter], None]
# How a command behaves in a formula. "text": its name is copied. "anywhere": it runs. "prints": it runs and its output
# is inserted. "expands" and "conditional": it runs during expansion.
CommandMode = Literal["text", "anywhere", "prints", "expands", "conditional"]


PRIMITIVES: dict[Token, Meaning] = {}
ENVIRONMENTS: dict[str, Environment] = {}
STRUCTURAL_COMMANDS: set[Token] = set()  # a paper may wrap these commands but not replace them
OUTPUT_COMMANDS: set[Token] = set()


def create_primitive(name: Token, handler: Handler, mode: CommandMode = "text") -> Primitive:
    expands = mode in ("expands", "conditional")
    return Primitive(name, handler, expands, expands or mode == "anywhere", mode == "conditional")


def _register_primitive(token: Token, handler: Handler, mode: CommandMode, structural: bool) -> None:
    PRIMITIVES[token] = create_primitive(token, handler, mode)
    if structural:
        STRUCTURAL_COMMANDS.add(token)
    if mode == "prints":
        OUTPUT_COMMANDS.add(token)


def register_command(
    names: str, mode: CommandMode = "text", *, structural: bool = False
) -> Callable[[Handler], Handler]:
    """Return a decorator that registers a handler for `names`: space-separated, without backslashes."""

    def register(handler: Handler) -> Handler:
        for name in names.split():
            _register_primitive("\\" + name, handler, mode, structural)
        return handler

    return register


def register_commands(
    names: str, mode: CommandMode = "text", *, structural: bool = False
) -> Callable[[NamedHandler], NamedHandler]:
    """Return a decorator like `register_command`, for a handler that also receives the command's name."""

    def register(handler: NamedHandler) -> NamedHandler:
        for name in names.split():
            _register_primitive("\\" + name, partial(_call_with_name, handler, name), mode, structural)
        return handler

    return register


def _call_with_name(handler: NamedHandler, name: str, tex: Interpreter) -> None:
    handler(tex, name)


def register_character(token: Token) -> Callable[[Handler], Handler]:
    """Return a decorator that registers a handler for the special character `token`."""

    def register(handler: Handler) -> Handler:
        _register_primitive(token, handler, "text", structural=False)
        return handler

    return register


def register_environment(names: str, *, structural: bool = True) -> Callable[[NamedHandler], NamedHandler]:
    """Return a decorator that registers a handler for the space-separated environment `names`.

    The handler runs inside the environment's group. It calls `Interpreter.read_body` to get the content.
    """

    def register(handler: NamedHandler) -> NamedHandler:
        ENVIRONMENTS.update({name: Environment(name, handler, structural) for name in names.split()})
        return handler

    return register
