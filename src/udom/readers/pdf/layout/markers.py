"""Detection of the bullets and numbers that start list items."""

import re

from udom.readers.pdf.layout.lines import Line

BULLETS = "•◦▪▫■□●○‣⁃∙⋄▶►▷▸✓➢➤⋆∗*·–—-"
_ITEM_MARKER = re.compile(
    rf"(?:[{BULLETS}]|\((?:\d{{1,2}}|[a-zA-Z]\d?|[ivx]{{1,5}}|[IVX]{{1,4}})\)\.?"
    r"|(?:\d{1,2}|[a-z]|[ivx]{1,5})[.)])(?= )|•"
)


def find_list_marker(line: Line) -> str:
    """Return the bullet or item number that starts `line`, or an empty string."""
    match = _ITEM_MARKER.match(line.text)
    return match[0] if match and len(line.runs) > 1 else ""
