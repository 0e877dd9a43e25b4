"""Minimal parsing of TeX strings, for labels and .bbl files."""

import re
from collections.abc import Iterator

_BRACE = re.compile(r"\\.|[{}]", re.S)
_OPENING_BRACE = re.compile(r"\s*\{")


def find_group_end(tex: str, start: int) -> int:
    """Return the offset of the brace that closes the group at `start`, or `len(tex)` if it is unclosed."""
    depth = 0
    for token in _BRACE.finditer(tex, start):
        depth += (token[0] == "{") - (token[0] == "}")
        if depth == 0:
            return token.start()
    return len(tex)


def parse_arguments(tex: str, start: int, max_count: int) -> tuple[list[str], int]:
    """Return the contents of up to `max_count` consecutive groups at `start`, and the offset after them."""
    values: list[str] = []
    while len(values) < max_count and (opening := _OPENING_BRACE.match(tex, start)):
        end = find_group_end(tex, opening.end() - 1)
        values.append(tex[opening.end() : end])
        start = end + 1
    return values, start


def iter_groups(tex: str) -> Iterator[str]:
    """Yield the content of each top-level brace group in `tex`."""
    offset = 0
    while (start := tex.find("{", offset)) >= 0:
        offset = find_group_end(tex, start)
        yield tex[start + 1 : offset]


def mask_groups(tex: str) -> str:
    """Replace the brace groups in `tex` with NUL characters, so that a pattern matches only at top level."""
    parts, offset = [], 0
    while (start := tex.find("{", offset)) >= 0:
        end = min(find_group_end(tex, start) + 1, len(tex))
        parts += [tex[offset:start], "\0" * (end - start)]
        offset = end
    return "".join([*parts, tex[offset:]])


def strip_enclosing_braces(tex: str) -> str:
    """Strip `tex`, and remove its enclosing braces if it is a single group."""
    tex = tex.strip()
    return tex[1:-1].strip() if tex.startswith("{") and find_group_end(tex, 0) == len(tex) - 1 else tex


def parse_key_values(tex: str) -> list[tuple[str, str]]:
    """Parse a list such as `round, sep={;}` into pairs of name and value."""
    pairs = []
    for item in re.finditer("[^,]+", mask_groups(tex)):
        name, _, value = tex[item.start() : item.end()].partition("=")
        pairs.append(("".join(name.split()), re.sub(r"(?s)^\{(.*)\}$", r"\1", value.strip())))
    return pairs
