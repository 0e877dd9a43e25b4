"""Formatting of text for display. Papers and file names are untrusted, so control characters are removed."""

import re
from collections.abc import Iterator, Sequence

# Terminal escapes, line breaks, bidirectional overrides and lone surrogates.
_CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WINDOWS_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.I)


def sanitize_line(text: str) -> str:
    """Replace each control character in `text`, including line breaks, with a space."""
    return _CONTROL_CHARACTER.sub(" ", text)


def sanitize_multiline(text: str) -> str:
    """Replace each control character in `text`, except newline and tab, with a space."""
    return _CONTROL_CHARACTER.sub(lambda match: match[0] if match[0] in "\n\t" else " ", text)


def truncate_text(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[: max_length - 3] + "..."


def is_device_name(name: str) -> bool:
    """Return whether Windows reserves the file name `name` for a device, as it does "nul" and "con.txt"."""
    return bool(_WINDOWS_DEVICE_NAME.match(name))


def format_count(count: int, noun: str) -> str:
    """Format `count` with `noun`, pluralized if needed: "1 paper", "1,200 papers"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def format_columns(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Yield each of `rows` as one line, with its cells padded to form left-aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
