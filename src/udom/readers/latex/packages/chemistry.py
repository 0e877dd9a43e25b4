"""The mhchem package: chemical formulas and reactions."""

import re

from udom.readers.latex.encoded import Formula
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.registry import register_command
from udom.readers.latex.token_serialization import serialize_tokens

_ARROWS = {"<=>": r"\rightleftharpoons ", "<->": r"\leftrightarrow ", "->": r"\rightarrow ", "<-": r"\leftarrow "}
_ELEMENT = re.compile(
    r"\$(?P<math>[^$]*)\$|(?P<arrow><=>|<->|->|<-)(?:\[(?P<over>[^\]]*)\])?(?:\[(?P<under>[^\]]*)\])?"
    r"|\^(?:\{(?P<braced>[^{}]*)\}|(?P<raised>\d*[-+]|\d+))|(?P<script>_(?:\{[^{}]*\}|\d+|.))"
    r"|(?<=[a-zA-Z)\]])(?P<count>\d+(?:\.\d+)?)|(?<=[\w)\]])(?P<charge>[-+])(?![\w(])|(?P<command>\\[a-zA-Z]+ ?)"
    r"|(?P<letters>[a-zA-Z]+)|(?P<space>(?<![-+>\]]) (?![-+<]))|(?<=\S)(?P<bond>-)|(?P<dot>\*)"
)
_TEMPLATES = {
    "math": "{}", "braced": "{{}}^{{{}}}", "raised": "{{}}^{{{}}}", "script": "{}", "count": "_{{{}}}",
    "charge": "{{}}^{{{}}}",
    "command": "{}", "letters": "\\mathrm{{{}}}", "space": "\\,", "bond": "\\text{{-}}", "dot": "\\cdot ",
}  # fmt: skip


def _convert_mhchem_match(match: re.Match[str]) -> str:
    if arrow := match["arrow"]:
        over, under = (_ELEMENT.sub(_convert_mhchem_match, match[side] or "") for side in ("over", "under"))
        return f"\\overset{{{over}}}{{\\underset{{{under}}}{{{_ARROWS[arrow]}}}}}" if over or under else _ARROWS[arrow]
    kind = match.lastgroup or "math"
    return _TEMPLATES[kind].format(match[kind])


@register_command("ud@ce", "prints")
def _emit_chemical_formula(tex: Interpreter) -> None:
    tex.read_optional()
    tex.write_inline(
        Formula(_ELEMENT.sub(_convert_mhchem_match, serialize_tokens(tex.expand_fully(tex.read_argument()))))
    )
