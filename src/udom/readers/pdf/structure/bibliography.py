"""Detection of the bibliography, and its splitting into entries."""

import re
from collections import Counter

from udom.readers.pdf.layout.blocks import Block, mark_label_runs
from udom.readers.pdf.layout.lines import Line
from udom.readers.pdf.layout.paragraphs import group_lines_into_blocks, has_paragraph_gap
from udom.readers.pdf.layout.style import BodyStyle
from udom.readers.pdf.structure.headings import BIBLIOGRAPHY_TITLE

_BRACKETED_LABEL = re.compile(r"\[([^\[\]]{1,24})\](?= |$)|\[(\d+)\]")
_NUMERIC_LABEL = re.compile(r"\(?(\d{1,4})(?:[.)]|(?= ))")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_MIN_UNTITLED_ENTRY_COUNT = 3  # A shorter list without a heading is not a bibliography.


def mark_bibliography_entries(blocks: list[Block], style: BodyStyle) -> list[Block]:
    """Replace the blocks of each bibliography in `blocks` with one reference block per entry, and return `blocks`."""
    starts = [
        index + 1 for index, block in enumerate(blocks) if block.kind == "heading" and _is_bibliography_heading(block)
    ]
    is_untitled = not starts
    if is_untitled:
        starts = [
            index
            for index, block in enumerate(blocks)
            if block.kind == "paragraph" and _parse_entry_label(block.lines[0]) == "1"
        ][-3:]
    limit = len(blocks)
    for start in reversed(starts):
        end, limit = min(_find_bibliography_end(blocks, start), limit), start
        entries = _parse_bibliography_entries([line for block in blocks[start:end] for line in block.lines], style)
        dated_count = sum(bool(_YEAR.search(entry.text)) for entry in entries)
        if not is_untitled or (
            len(entries) >= _MIN_UNTITLED_ENTRY_COUNT and dated_count > 0.6 * len(entries) and entries[2].number
        ):
            for entry in entries:
                mark_label_runs(entry.lines[0], len(entry.label or ""))
            blocks[start:end] = entries
    return blocks


def _is_bibliography_heading(heading: Block) -> bool:
    return bool(
        BIBLIOGRAPHY_TITLE.fullmatch(
            " ".join(run.text for run in heading.runs if run.role != "marker").replace("R EFER", "REFER")
        )
    )


def _find_bibliography_end(blocks: list[Block], start: int) -> int:
    """Return the index after the last block of the bibliography that starts at `blocks[start]`."""
    for index in range(start + 1, len(blocks)):
        block = blocks[index]
        line, first_line = block.lines[0], blocks[start].lines[0]
        if block.kind == "heading" and (
            block.number
            or line.size > 1.05 * first_line.size
            or line.indent > 3 * line.size
            or (line.runs[0].font.bold and not _YEAR.search(block.text) and not block.text[-1].isdigit())
        ):
            return index
        if (
            all(abs(run.size - first_line.size) > 0.08 * first_line.size and not run.font.mono for run in line.runs)
            and line.is_prose
        ):
            return index
    return len(blocks)


def _parse_entry_label(line: Line) -> str | None:
    """Return the reference label that starts `line` without its brackets, such as "12" or "Re04", or None."""
    first_run = line.runs[0]
    if first_run.text.isdecimal() and first_run.size < 0.88 * line.size:
        return first_run.text
    match = _BRACKETED_LABEL.match(line.text) or _NUMERIC_LABEL.match(line.text)
    return match[match.lastindex or 0] if match else None


def _parse_bibliography_entries(lines: list[Line], style: BodyStyle) -> list[Block]:
    """Split the `lines` of a bibliography into reference blocks, followed by any text after the last entry."""
    if not lines:
        return []
    first_label = _parse_entry_label(lines[0])
    if first_label is None:
        starts = _find_unlabeled_entry_starts(lines, style)
        return _split_into_entries(lines, dict.fromkeys(starts))
    labels: dict[int, tuple[str, str] | None] = {}
    expected_number = int(first_label) if first_label.isdecimal() else None
    is_bracketed = lines[0].text.startswith("[")
    for index, line in enumerate(lines):
        number = _parse_entry_label(line)
        if number and line.text.startswith("[") == is_bracketed:
            if expected_number is None:
                is_entry_start = line.indent < lines[0].indent + 0.8 * line.size or lines[index - 1].text.endswith(".")
            else:
                is_entry_start = number.isdecimal() and 0 <= int(number) - expected_number < (4 if is_bracketed else 2)
            if is_entry_start:
                match = _BRACKETED_LABEL.match(line.text) or _NUMERIC_LABEL.match(line.text)
                labels[index] = (number, match[0] if match else number)
                expected_number = None if expected_number is None else int(number) + 1
                continue
        # Text after the last entry, such as the authors' postal addresses.
        if (
            index
            and has_paragraph_gap(lines[index - 1], line, style)
            and not any(map(_parse_entry_label, lines[index : index + 12]))
        ):
            return [*_split_into_entries(lines[:index], labels), *group_lines_into_blocks(lines[index:], style)]
    return _split_into_entries(lines, labels)


def _split_into_entries(lines: list[Line], label_by_start: dict[int, tuple[str, str] | None]) -> list[Block]:
    """Split `lines` into reference blocks at the line indexes that are the keys of `label_by_start`.

    Each value is the number and label of the entry, or None if it has no label.
    """
    starts = sorted({0, *label_by_start})
    entries = []
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        number, label = label_by_start.get(start) or (None, None)
        entries.append(Block("reference", lines[start:end], number, label))
    return entries


def _find_unlabeled_entry_starts(lines: list[Line], style: BodyStyle) -> list[int]:
    """Return the indexes of the `lines` that start entries in a bibliography without labels.

    Uses hanging or first-line indents. Without indents, it uses the space between entries or their short last lines.
    """
    first_indent = lines[0].indent
    other_indent_counts = Counter(
        round(line.indent) for line in lines if 0.4 * line.size < abs(line.indent - first_indent) < 5 * line.size
    )
    if other_indent_counts.total() > 0.1 * len(lines):
        return [index for index, line in enumerate(lines) if abs(line.indent - first_indent) < 0.4 * line.size]
    indexes_after_gap = {
        index for index in range(1, len(lines)) if has_paragraph_gap(lines[index - 1], lines[index], style)
    }
    return [
        index
        for index in range(1, len(lines))
        if index in indexes_after_gap
        or (
            lines[index - 1].right_indent > 4 * lines[index].size
            and lines[index].text[0].isupper()
            and (not indexes_after_gap or lines[index].top < lines[index - 1].top)
        )
    ]
