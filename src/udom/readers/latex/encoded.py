"""Encoded text: strings with control codes for styles and placeholders for inline objects.

A reference may precede its label, so components contain such strings until the whole paper has been parsed.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from udom.model import SpanType, format_script

BOLD, ITALIC, MONO, SUPERSCRIPT, SUBSCRIPT, UPPERCASE, LOWERCASE, SMALL_CAPS, LARGE = (1 << bit for bit in range(9))
SPAN_TYPES: dict[int, SpanType] = {
    BOLD: "strong",
    ITALIC: "emphasis",
    MONO: "code",
    SUPERSCRIPT: "superscript",
    SUBSCRIPT: "subscript",
}

UNPARSED_MARKER = "\x06"  # marks a construct that could not be parsed
AUTHOR_SEPARATOR = "\x07"
_STYLE_CODE_BASE = 0xE000
CONTROL_CODE = re.compile("\x02([0-9]+)\x03|\x04(.)|\x05", re.S)
_INVISIBLE_CODE = re.compile("\x04.|[\x05\x06\x07]", re.S)


@dataclass(slots=True)
class Formula:
    latex: str


@dataclass(slots=True)
class TextInMath:
    """Encoded text inside a formula, such as a cross-reference."""

    text: str
    in_math: bool  # false inside a `\text` of the formula


@dataclass(slots=True)
class FootnoteMarker:
    key: str


@dataclass(slots=True)
class InlineSpan:
    type: SpanType
    text: str
    targets: list[str] = field(default_factory=list)
    url: str | None = None


Inline = Formula | TextInMath | FootnoteMarker | InlineSpan | Callable[[], str]


def format_placeholder(index: int) -> str:
    return f"\x02{index}\x03"


def apply_style(text: str, style: int) -> str:
    """Wrap `text` in the control codes for the bit mask `style`."""
    return f"\x04{chr(_STYLE_CODE_BASE + style)}{text}\x05"


def decode_style(code: str) -> int:
    return ord(code) - _STYLE_CODE_BASE


def strip_markup(text: str) -> str:
    """Remove style codes, markers and surrounding white space from `text`. Placeholders are kept."""
    return _INVISIBLE_CODE.sub("", text).strip()


_STYLED_RUN = re.compile("\x04(.)([^\x02\x04\x05]+)\x05", re.S)


def to_unstyled_text(text: str) -> str:
    """Strip markup from `text`, writing superscripts and subscripts in the plain-text notation.

    A script that covers the whole text is written as ordinary text.
    """
    length = len(strip_markup(text))

    def encode_run(match: re.Match[str]) -> str:
        span_type = SPAN_TYPES.get(decode_style(match[1]) & (SUPERSCRIPT | SUBSCRIPT))
        return format_script(match[2], span_type) if span_type and len(match[2]) < length else match[0]

    return strip_markup(_STYLED_RUN.sub(encode_run, text))


_STYLED_PREFIX = re.compile("[\\s\x06]*(?:\x04[^\ue000][^\x05]*\x05[\\s\x06]*)+")


def split_styled_prefix(text: str) -> tuple[str, str]:
    """Split `text` into its leading words in one non-default style, without markup, and the rest."""
    match = _STYLED_PREFIX.match(text)
    if not match:
        return "", text
    runs = list(re.finditer("\x04(.)", match[0]))
    end = next((run.start() for run in runs if run[1] != runs[0][1]), match.end())
    return strip_markup(text[:end]), text[end:]


def remove_prefix(text: str, length: int) -> str:
    """Remove the first `length` visible characters from `text`, keeping their style codes."""
    start = re.match("(?:\x04.|[\\s\x05\x06\x07])*", text, re.S)
    offset = start.end() if start else 0
    for _ in range(length):
        while code := _INVISIBLE_CODE.match(text, offset):
            offset = code.end()
        offset += 1
    return "".join(_INVISIBLE_CODE.findall(text[:offset])) + text[offset:]
