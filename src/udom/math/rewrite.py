"""Entry points of the rewriter, which combine it with the handlers of commands and environments."""

from udom.math.environments import rewrite_environment
from udom.math.handlers import HANDLERS
from udom.math.macros import MACROS
from udom.math.rewriter import Rewriter
from udom.math.symbols import (
    COMMAND_ALIASES,
    COUNT_REGISTERS,
    IGNORED_COMMANDS,
    LENGTH_REGISTERS,
    MATH_SYMBOLS,
    TEXT_SYMBOLS,
)
from udom.math.syntax import parse_formula


def rewrite_formula(latex: str) -> str:
    """Return `latex` with its commands and environments replaced by equivalents that KaTeX supports."""
    return Rewriter(len(latex), HANDLERS, rewrite_environment).rewrite_formula_nodes(parse_formula(latex))


def is_rewritable_command(name: str) -> bool:
    """Return whether the rewriter has a rule for the command `name`, given without its backslash."""
    tables = (
        COMMAND_ALIASES,
        MATH_SYMBOLS,
        TEXT_SYMBOLS,
        IGNORED_COMMANDS,
        LENGTH_REGISTERS,
        COUNT_REGISTERS,
        MACROS,
        HANDLERS,
    )
    return any(name in table for table in tables)
