"""Normalized token sequences of formulas, independent of how an author or converter wrote the LaTeX."""

import re
from functools import lru_cache
from typing import NamedTuple

from udom.text.formula_tokenizer import compile_tokenizer

GREEK_COMMANDS = frozenset(
    f"\\{form}"
    for name in "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon "
    "phi chi psi omega ell hbar".split()
    for form in (name, name.capitalize(), f"var{name}")
)
_UPRIGHT_COMMAND = r"\\(?:mathrm|operatorname\*?|text(?:rm|it|tt|sf|sc|bf|normal)?|mbox|mathit)"
_COMPOUND_PATTERNS = (rf"{_UPRIGHT_COMMAND} ?\{{((?:[^{{}}$\\]|\\[_,])*)\}}", r"\d+(?:\.\d+)?")
_TOKEN = compile_tokenizer(*_COMPOUND_PATTERNS)
# Authors also set names in italics, where they look like products of letters: "loss", "batch\_size".
_TOKEN_OR_WORD = compile_tokenizer(
    r"[A-Za-z]{1,30}(?:\\_[A-Za-z]+)+", r"(?=[A-Z]?[a-z]{0,9}[aeou])[A-Za-z][a-z]{3,}", *_COMPOUND_PATTERNS
)
_FONT_SWITCH = re.compile(r"\{\\(rm|cal|bf|sf|it)(?![a-zA-Z]) ?([^{}]*)\}")
_LAYOUT_TOKEN = re.compile(
    r"\\(?:left|right|middle|[bB]igg?[lrm]?|q?quad|(?:display|text|script)style|(?:no)?limits|[,;:! ]"
    r"|(?:begin|end)\{(?:aligned|gathered|split)\})|[&~]"
)
_CANONICAL_TOKENS = {
    f"\\{name}": token
    for token, names in {
        r"\le": "leq leqslant",
        r"\ge": "geq geqslant",
        r"\ne": "neq",
        r"\to": "rightarrow",
        r"\frac": "dfrac tfrac",
        r"\dots": "ldots cdots",
        r"\hat": "widehat",
        r"\tilde": "widetilde",
        r"\bar": "overline",
        r"\boldsymbol": "bm",
        r"\|": "Vert lVert rVert",
        "|": "vert lvert rvert mid",
        "*": "ast",
        ":": "colon",
    }.items()
    for name in names.split()
}
# A font or accent command forms a distinct symbol with its argument.
_SYMBOL_MODIFIERS = frozenset(
    f"\\{name}"
    for name in "mathcal mathbb mathbf mathfrak mathscr mathsf boldsymbol hat tilde bar vec check underline".split()
)


class Symbol(NamedTuple):
    """A variable or name with its subscript, and its range in the formula's tokens."""

    base: tuple[str, ...]
    subscript: tuple[str, ...]
    start: int
    end: int


@lru_cache(maxsize=1 << 14)
def normalize_formula(latex: str, *, merge_words: bool = False) -> tuple[str, ...]:
    """Return the tokens of `latex`, without spacing, sizing commands and redundant braces.

    A number or an upright word is one token. With `merge_words`, so is a word in italics.
    """
    tokens: list[str] = []
    open_braces: list[int] = []
    latex = _FONT_SWITCH.sub(r"{\\math\1{\2}}", latex)
    for match in (_TOKEN_OR_WORD if merge_words else _TOKEN).finditer(latex):
        token = _CANONICAL_TOKENS.get(match[0], match[0]) if match[1] is None else match[1].strip()
        if token == "{":
            open_braces.append(len(tokens))
        elif token == "}" and open_braces and len(tokens) - (start := open_braces.pop()) <= 2:
            del tokens[start]
            continue
        if token.strip() and not _LAYOUT_TOKEN.fullmatch(token):
            tokens.append(token)
    while tokens and tokens[-1] in (".", ",", ";", r"\\"):
        tokens.pop()
    return tuple(tokens)


def is_variable(token: str) -> bool:
    """Return whether `token` is a single letter or a Greek letter's command."""
    return token in GREEK_COMMANDS or (len(token) == 1 and token.isalpha())


def find_symbols(tokens: tuple[str, ...]) -> list[Symbol]:
    """Return the variables and names in a formula's `tokens`, each with its subscript.

    Symbols inside a subscript are not listed separately.
    """
    formula_symbols, index = [], 0
    while index < len(tokens):
        start = index
        if tokens[index] in _SYMBOL_MODIFIERS:
            index = _find_argument_end(tokens, index + 1)
        elif tokens[index] in GREEK_COMMANDS or tokens[index][0].isalpha():
            index += 1
        else:
            index += 1
            continue
        base, subscript = tokens[start:index], tokens[:0]
        if tokens[index : index + 1] == ("^",) and tokens[
            (superscript_end := _find_argument_end(tokens, index + 1)) : superscript_end + 1
        ] == ("_",):
            index = superscript_end
        if tokens[index : index + 1] == ("_",):
            subscript, index = tokens[index + 1 : (end := _find_argument_end(tokens, index + 1))], end
        formula_symbols.append(Symbol(_remove_braces(base), _remove_braces(subscript), start, index))
    return formula_symbols


def tokens_to_latex(tokens: tuple[str, ...]) -> str:
    """Join a formula's `tokens` into a LaTeX string."""
    texts = (rf"\mathrm{{{token}}}" if len(token) > 1 and token[0].isalpha() else token for token in tokens)
    return "".join(text + " " * bool(re.fullmatch(r"\\[a-zA-Z]+", text)) for text in texts).replace(" _", "_").strip()


def _find_argument_end(tokens: tuple[str, ...], start: int) -> int:
    """Return the index after the token or brace group that begins at `start`."""
    depth = 0
    for end in range(start, len(tokens)):
        depth += (tokens[end] == "{") - (tokens[end] == "}")
        if depth <= 0 and tokens[end] not in _SYMBOL_MODIFIERS:
            return end + 1
    return len(tokens)


def _remove_braces(tokens: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(token for token in tokens if token not in ("{", "}"))
