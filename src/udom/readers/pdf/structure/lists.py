"""Detection of list items and their nesting depth."""

import re

from udom.readers.pdf.layout.blocks import Block, mark_label_runs
from udom.readers.pdf.layout.markers import BULLETS, find_list_marker

_FIRST_ITEM_MARKER = re.compile(r"\(?[A-Z]?[01aiAI][.)]+")
_MAX_ITEM_DISTANCE_BLOCKS = 12  # Between two items of one list.


def mark_list_items(blocks: list[Block]) -> None:
    """Classify the list items in `blocks`, and set their markers and depths.

    A number starts an item only if it is a first one, such as "1." or "(a)", or closely follows one of its pattern.
    """
    last_index_by_pattern: dict[str, int] = {}
    indents: list[float] = []  # The indent of the item text at each open level.
    for index, block in enumerate(blocks):
        line = block.lines[0]
        marker = find_list_marker(line) if block.kind == "paragraph" else ""
        pattern = re.sub(r"\d+", "1", re.sub("[a-zA-Z]+", "a", marker))
        if marker and (
            marker in BULLETS
            or _FIRST_ITEM_MARKER.fullmatch(marker)
            or index - last_index_by_pattern.get(pattern, -_MAX_ITEM_DISTANCE_BLOCKS) < _MAX_ITEM_DISTANCE_BLOCKS
        ):
            last_index_by_pattern[pattern] = index
            mark_label_runs(line, len(marker))
            indent = next((run.x0 for run in line.runs if run.role != "marker"), line.x1) - line.column_left
            indents = [*(other for other in indents if other < indent - 0.7 * line.size), indent]
            block.kind, block.label, block.level = "item", "•" if marker in BULLETS else marker, len(indents) - 1
        elif block.kind == "paragraph" and indents and _is_aligned_with_item_text(block, indents):
            block.kind = "item"
            block.level = max(level for level, indent in enumerate(indents) if indent < line.indent + 2)
        elif block.kind != "display":
            indents = []


def _is_aligned_with_item_text(block: Block, indents: list[float]) -> bool:
    """Return whether `block` starts at one of the item text `indents`, as a further paragraph of an item does."""
    return any(all(abs(line.indent - indent) < 1.5 for line in block.lines[:2]) for indent in indents)
