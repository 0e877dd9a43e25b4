"""The encoding of superscript markers in the lines of an author block.

Readers pass such lines to `udom.text.authors` as plain text, with each superscript between "⟦" and "⟧" and a tab for
each wide gap.
"""

import re

MARKER_START = "⟦"
# Adjacent superscripts form one list of markers.
_SUPERSCRIPT = re.compile("(⟦[^⟦⟧]*+⟧(?:[ ,]*+⟦[^⟦⟧]*+⟧)*+)")
# A TeX command, a number with an optional letter, a word, or one symbol.
_MARKER = re.compile(r"\\[a-z]+|\d+(?:[A-Za-z]\b)?|[A-Za-z]+|[^\s,⟦⟧]")


def encode_superscript(text: str) -> str:
    return f"⟦{text}⟧"


def remove_superscripts(line: str) -> str:
    return _SUPERSCRIPT.sub("", line)


def split_at_superscripts(line: str) -> list[tuple[list[str], str]]:
    """Split `line` into pairs of a superscript's markers and the text after it. The first pair has no markers."""
    parts = ["", *_SUPERSCRIPT.split(line)]
    return [(_MARKER.findall(superscript), text) for superscript, text in zip(parts[::2], parts[1::2], strict=True)]
