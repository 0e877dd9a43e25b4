"""Detection of a table of contents, whose entries would otherwise be classified as headings."""

import re

from udom.readers.pdf.layout.blocks import Block, mark_label_runs
from udom.readers.pdf.layout.lines import Line

_TOC_TITLE = re.compile(r"(?:table of )?contents|list of (?:figures|tables)", re.I)
_SECTION_NUMBER = re.compile(r"(?:\d+|[A-Z]|[IVX]+)(?:\.\d+)*\.?(?= )")
_PAGE_NUMBER = re.compile(r"\d+|[ivx]+")
_DOT_LEADER = re.compile(r"(?:\. ?){4,} ?\d+$")


def is_toc_entry(line: Line) -> bool:
    """Return whether `line` ends with a page number after a wide gap or a dot leader."""
    if len(line.runs) < 2 or not _PAGE_NUMBER.fullmatch(line.runs[-1].text):
        return False
    gap = line.runs[-1].x0 - line.runs[-2].x1
    return gap > (0.6 if abs(line.right_indent) < 2 else 2) * line.size or bool(_DOT_LEADER.search(line.text))


def convert_toc_to_list_items(blocks: list[Block]) -> list[Block]:
    """Return `blocks` with the entries of each table of contents converted to list items without dot leaders."""
    result: list[Block] = []
    index = 0
    while index < len(blocks):
        result.append(blocks[index])
        index += 1
        if len(result[-1].lines) == 1 and _TOC_TITLE.fullmatch(result[-1].text):
            end = index
            while end < len(blocks) and (
                is_toc_entry(blocks[end].lines[-1]) or _is_wrapped_toc_entry(blocks[end : end + 2])
            ):
                end += 1
            result += _parse_toc_entries([line for block in blocks[index:end] for line in block.lines])
            index = end
    return result


def _is_wrapped_toc_entry(block_pair: list[Block]) -> bool:
    """Return whether the first block of `block_pair` starts a contents entry that ends in the second."""
    return (
        len(block_pair) == 2
        and is_toc_entry(block_pair[1].lines[0])
        and not _TOC_TITLE.fullmatch(block_pair[0].text)
        and len(block_pair[0].lines) < 3
    )


def _parse_toc_entries(lines: list[Line]) -> list[Block]:
    """Group the `lines` of a table of contents into one list item block for each entry."""
    entries: list[Block] = []
    for previous, line in zip([None, *lines], lines, strict=False):
        if previous and not is_toc_entry(previous):
            entries[-1].lines.append(line)
        else:
            match = _SECTION_NUMBER.match(line.text)
            number = match[0] if match else ""
            mark_label_runs(line, len(number))
            entries.append(Block("item", [line], label=number or "•", level=number.rstrip(".").count(".")))
        for run in reversed(line.runs[:-1]):
            if run.text.strip("."):
                break
            run.role = "marker"
    return entries
