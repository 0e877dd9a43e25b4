"""Extraction of a formula's TeX from publishers' wrappers."""

import re
from collections.abc import Iterator

from udom.math import EquationRow, is_renderable, normalize_formula
from udom.math.syntax import UnrepairableFormulaError, parse_formula, serialize_nodes, split_nodes
from udom.text.labels import strip_brackets

_DOCUMENT = re.compile(r"\\begin\s*\{document\}(.*?)(?:\\end\s*\{document\}|\Z)", re.S)
_DELIMITED = re.compile(r"\$\$(.*)\$\$|\$(.*)\$|\\\[(.*)\\\]|\\\((.*)\\\)", re.S)
_DISPLAY = re.compile(r"\\begin\{(equation|align|eqnarray|gather|multline)(\*?)\}(.*)\\end\{\1\2\}", re.S)
_NUMBER = re.compile(r"\\(?:tag\*?|eqno)\s*(?:\{((?:[^{}]|\{[^{}]*\})*)\}|(\([^()]*\)))")
# Replacements for commands from publishers' style files.
_PUBLISHER_COMMANDS = {
    **dict.fromkeys(["varvec", "user2", "mbi", "mbit", "bolds"], r"\boldsymbol"),
    **dict.fromkeys(["mathbbm", "mathds", "Bbb"], r"\mathbb"),
    **{f"BB{letter}": rf"\mathbb{{{letter}}}" for letter in "CENPQRZ"},
    "user1": r"\mathcal",
    "ssr": r"\mathsf",
    "EuScript": r"\mathcal",
    "ensuremath": "",
}
_COMMAND = re.compile(r"\\(user[12]|[A-Za-z]+)")


def iter_tex_candidates(raw_tex: str) -> Iterator[str]:
    """Yield the possible formulas in `raw_tex` without wrappers or delimiters, in order of preference."""
    tex = _unwrap_tex(raw_tex)
    if (delimited := _DELIMITED.fullmatch(tex)) is None:
        yield from ([rf"\text{{{tex}}}"] if tex.startswith("$") else [])
        yield tex
        return
    inner = delimited[delimited.lastindex or 0]
    if re.match(r"[^{$\\]*\$", inner):  # "$a$ and $b$"
        yield rf"\text{{{tex}}}"
    yield inner


def parse_numbered_rows(raw_tex: str) -> list[EquationRow]:
    """Return the rows of a display whose equation numbers are in `raw_tex`; empty if it has none."""
    *_, tex = iter_tex_candidates(raw_tex)
    number_count = len(_NUMBER.findall(tex))
    if number_count == 1:
        number = _parse_equation_number(tex)
        latex = normalize_formula(_NUMBER.sub("", tex))
        return [EquationRow([latex], number)] if is_renderable(latex) else []
    if not number_count or not (display := _DISPLAY.fullmatch(tex.strip())):
        return []
    try:
        lines = split_nodes(parse_formula(display[3]), [r"\\"])
    except UnrepairableFormulaError:
        return []
    return [
        EquationRow(
            [_NUMBER.sub("", serialize_nodes(cell)) for cell in split_nodes(line, "&")],
            _parse_equation_number(serialize_nodes(line)),
        )
        for line in lines
    ]


def _parse_equation_number(tex: str) -> str | None:
    match = _NUMBER.search(tex)
    return strip_brackets(re.sub(r"\\[A-Za-z]+|[{}$\s]", "", match[1] or match[2] or "")) or None if match else None


def _unwrap_tex(tex: str) -> str:
    """Return the body of the `document` environment in `tex`, if any, with publisher commands replaced."""
    tex = (match[1] if (match := _DOCUMENT.search(tex)) else tex).strip()
    return _COMMAND.sub(
        lambda match: f"{_PUBLISHER_COMMANDS[match[1]]} " if match[1] in _PUBLISHER_COMMANDS else match[0], tex
    )
