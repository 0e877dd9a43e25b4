"""Numbers in table cells, in the syntax that a spreadsheet parses."""

import re
import unicodedata

from udom.model.script_notation import SUPERSCRIPT_DIGITS

_SIGNS = str.maketrans("−–‒‐‑－＋", "------+")
_FONT_COMMAND = re.compile(r"\\(?:math(?:bf|rm|it|sf)|text(?:bf|rm|it)?|boldsymbol|bm|bf|rm|underline)(?![a-zA-Z])")
_SPACING_COMMAND = re.compile(r"\\[,;:! ]|~|\\[hv]?phantom\{[^{}]*\}")
_BRACED_EXPONENT = re.compile(r"\^\{([^{}]*)\}")
_SUPERSCRIPT = re.compile(rf"[⁺⁻]?[{SUPERSCRIPT_DIGITS}]+")
# A space between digits is not accepted: "12 345" can be two values in one cell.
_NUMBER = re.compile(
    r"(?P<sign>[-+]?) ?(?P<mantissa>[0-9][0-9,]*+(?:\.[0-9]*)?|\.[0-9]+)"
    r"(?:(?P<suffix>[eE][-+]?[0-9]+)"
    r"| ?(?:\\times|\\cdot|[×·⋅x]) ?10 ?\^ ?(?:\( ?(?P<exponent>[-+]? ?[0-9]+) ?\)|(?P<digit>[0-9])))?"
    r" ?(?P<percent>\\?%)?"
)


def normalize_number(text: str) -> str:
    """Return `text` as a spreadsheet number if all of it is one number, and otherwise unchanged.

    The number or any part of it can be a formula, as in `$-$0.5` and `1.2 $\\times 10^{-3}$`.
    """
    candidate = text
    if "$" in text and text.count("$") % 2 == 0:
        pieces = text.split("$")
        pieces[1::2] = map(_strip_formula_markup, pieces[1::2])
        # Adjacent formulas stay separated, so that `$1$$2$` is not 12.
        candidate = " ".join(pieces)
    candidate = _SUPERSCRIPT.sub(lambda match: f"^({unicodedata.normalize('NFKC', match[0])})", candidate)
    match = _NUMBER.fullmatch(" ".join(candidate.translate(_SIGNS).split()))
    if not match:
        return "-" if text == "−" else text
    exponent = (match["exponent"] or match["digit"] or "").replace(" ", "")
    suffix = match["suffix"] or (f"e{exponent}" if exponent else "")
    return match["sign"] + match["mantissa"] + suffix + ("%" if match["percent"] else "")


def _strip_formula_markup(latex: str) -> str:
    """Remove fonts, spacing and grouping from `latex`. A comma without braces separates values, so it gets a space."""
    latex = _BRACED_EXPONENT.sub(r"^(\1)", _SPACING_COMMAND.sub(" ", _FONT_COMMAND.sub("", latex)))
    return re.sub(r",(?!\})", ", ", latex).replace("{", "").replace("}", "")
