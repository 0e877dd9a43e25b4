"""A regex validator for simple formulas, the majority, at a tenth of the cost of KaTeX's parser.

KaTeX remains the authority: it is queried once per command, and for every formula that is not recognized here.
"""

import re
from collections.abc import Callable
from functools import lru_cache

MAX_LENGTH = 2000  # characters
MAX_COMMAND_COUNT = 100  # too few to reach KaTeX's limit on expansions
MAX_DEPTH = 8

# Each command is replaced by its class code, then each valid group by GROUP, innermost first.
SYMBOL, ATOM, UNARY, BINARY, LEFT, RIGHT, GROUP, OTHER = "\1\2\3\4\5\6\7\\"
BEGIN, END, NEXT_ROW = "\16\17\20"
# Each environment has a distinct code, so that only the matching \end closes it.
_ENVIRONMENT_CODES = dict(
    zip(("aligned", "gathered", "cases", "matrix", "pmatrix", "bmatrix"), "\21\22\23\24\25\26", strict=True)
)
_STRUCTURE_CODES = {r"\\": NEXT_ROW}
_STRUCTURE_CODES |= {rf"\begin{{{name}}}": BEGIN + code for name, code in _ENVIRONMENT_CODES.items()}
_STRUCTURE_CODES |= {rf"\end{{{name}}}": END + code for name, code in _ENVIRONMENT_CODES.items()}
_COMMAND = re.compile(
    r"(\\(?:begin|end)\{[a-z]+\}|\\(?:left|right|[bB]igg?[lrm]?)(?![a-zA-Z@]) ?(?:\\[a-zA-Z@]+|\\?.)"
    r"|\\text[a-z]{0,2}\{[a-zA-Z0-9 .,:()/+=-]*\}|\\[a-zA-Z@]+|\\.)"
)
_SINGLE_ARGUMENT = rf"(?:[a-zA-Z0-9]|{SYMBOL}|{GROUP})"
_CHARACTER = r"[-a-zA-Z0-9+=<>()\[\]|/*.,;:!?]"
_BASE = rf"(?:{_CHARACTER}|[~{SYMBOL}{ATOM}{GROUP}]|{UNARY} ?{_SINGLE_ARGUMENT}|{BINARY}(?: ?{_SINGLE_ARGUMENT}){{2}})"
_SCRIPT = rf" ?(?:{_CHARACTER}|[{SYMBOL}{GROUP}])"
_SUPERSCRIPT, _SUBSCRIPT = rf" ?(?:\^{_SCRIPT}|'+)", rf" ?_{_SCRIPT}"
_ROW = rf"(?: ?{_BASE}(?:{_SUPERSCRIPT}(?:{_SUBSCRIPT})?|{_SUBSCRIPT}(?:{_SUPERSCRIPT})?)?)*+ ?"
_WHOLE_FORMULA = re.compile(_ROW)
_BRACE_GROUP = re.compile(rf"\{{{_ROW}\}}")
_DELIMITED_GROUP = re.compile(rf"{LEFT}{_ROW}{RIGHT}")
_ENVIRONMENT = re.compile(rf"{BEGIN}(.){_ROW}(?:(?:&|{NEXT_ROW}(?! *\[)){_ROW})*+{END}\1")
_PROBE_ARGUMENT = r"{\left|\frac{x}{x}\right|^|}"

Validator = Callable[[str], bool]


def is_simple_valid_formula(latex: str, is_accepted: Validator) -> bool:
    """Return whether `latex` is simple enough to validate without a full parse, and is valid.

    False does not imply that KaTeX rejects it. `is_accepted` returns KaTeX's result for a probe formula.
    """
    if len(latex) > MAX_LENGTH or not latex.isprintable():
        return False
    parts = _COMMAND.split(latex)
    if len(parts) // 2 + latex.count("~") > MAX_COMMAND_COUNT:
        return False
    parts[1::2] = [_STRUCTURE_CODES.get(command) or _classify_command(command, is_accepted) for command in parts[1::2]]
    encoded = "".join(parts)
    if OTHER in encoded:
        return False
    for _ in range(MAX_DEPTH):
        if (reduced := _reduce_innermost_groups(encoded)) == encoded:
            break
        encoded = reduced
    return bool(_WHOLE_FORMULA.fullmatch(encoded))


def _reduce_innermost_groups(encoded: str) -> str:
    """Replace each valid innermost group, delimiter pair and environment in `encoded` with one code."""
    if "{" in encoded:
        encoded = _BRACE_GROUP.sub(GROUP, encoded)
    if LEFT in encoded:
        encoded = _DELIMITED_GROUP.sub(ATOM, encoded)
    return _ENVIRONMENT.sub(ATOM, encoded) if BEGIN in encoded else encoded


@lru_cache(4096)
def _classify_command(command: str, is_accepted: Validator) -> str:
    """Return the class code of `command`, determined by passing probe formulas to `is_accepted`."""
    if command.startswith((r"\begin", r"\end")):
        return OTHER
    if command.startswith(r"\left") and not command[1:].isalpha() and is_accepted(rf"{command}\right."):
        return LEFT
    if command.startswith(r"\right") and not command[1:].isalpha() and is_accepted(rf"\left.{command}"):
        return RIGHT
    if is_accepted(command):
        if not is_accepted(rf"x^x_x{command}^x_x{command}[{command}{{{command}}}"):
            return OTHER
        return SYMBOL if is_accepted(rf"{{x^{command}}}\sqrt{command}_{command}\hat{command}") else ATOM
    for code, argument_count in ((UNARY, 1), (BINARY, 2)):
        if is_accepted(f"{command}{' x' * argument_count}") and is_accepted(
            f"x^x_x{command}{_PROBE_ARGUMENT * argument_count}^x_x"
        ):
            return code
    return OTHER
