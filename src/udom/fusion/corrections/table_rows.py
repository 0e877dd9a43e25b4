"""Row-by-row comparison of a table with the PDF, which detects numbers in the wrong cell."""

import re
from collections.abc import Sequence

from udom.fusion.alignment.normalization import NormalizedComponent, normalize_formula
from udom.fusion.alignment.pdf_alignment import PdfAlignment
from udom.fusion.alignment.pdf_text_index import are_on_same_line
from udom.fusion.preference import AUTHOR_SOURCES
from udom.fusion.source_candidate import quote_excerpt
from udom.model import Cell, Table, Word

_CELL_NUMBER = re.compile(r"\W*(\d+(?:\.\d+)?)\W*")
_MARKUP = re.compile(r"\\[a-z]+|[${}]")
_MIN_ROW_NUMBERS = 2


def describe_row_mismatch(entry: NormalizedComponent, alignment: PdfAlignment) -> str | None:
    """Return a message about the first PDF row that the table of `entry` lacks or contradicts, or None."""
    table, pdf_index, words = entry.component, alignment.pdf_index, alignment.by_entry[entry].words
    if (
        not isinstance(table, Table)
        or table.source not in AUTHOR_SOURCES
        or not words
        or not pdf_index.are_words_reliable(words)
    ):
        return None
    rows = [_parse_row(cells) for grid in table.grids if len(table.grids) == 1 for cells in grid.get_rows()]
    lines = [
        (line, *_split_label_and_numbers([pdf_index.words[w].text for w in line]))
        for line in _group_words_into_lines(words, pdf_index.words)
    ]
    pdf_rows = [numbers for _, _, numbers in lines]
    unmatched = [(row_label, len(numbers)) for row_label, numbers in rows if numbers not in pdf_rows]
    source_rows = [numbers for _, numbers in rows]
    for line, row_label, numbers in lines:
        if len(numbers) < _MIN_ROW_NUMBERS or not row_label or numbers in source_rows:
            continue
        if (row_label, len(numbers)) in unmatched:
            return f"a row has other numbers in the PDF: {quote_excerpt(pdf_index.join_words(line))}"
        is_row_like = 2 * len(numbers) >= len(line) and len(numbers) in map(len, source_rows)
        if (
            is_row_like
            and 2 * sum(map(alignment.is_word_covered, line)) < len(line)
            and row_label not in entry.normalized_text
        ):
            return f"only the PDF has the row {quote_excerpt(pdf_index.join_words(line))}"
    return None


def _parse_row(cells: Sequence[Cell]) -> tuple[str, list[str]]:
    """Return the normalized non-numeric text of `cells`, and their numbers."""
    return _split_label_and_numbers([word for cell in cells for word in _MARKUP.sub("", cell.text).split()])


def _split_label_and_numbers(words: Sequence[str]) -> tuple[str, list[str]]:
    """Return the normalized text of the non-numeric `words`, and the numbers among them."""
    matches = [_CELL_NUMBER.fullmatch(word) for word in words]
    row_label = "".join(normalize_formula(word) for word, number in zip(words, matches, strict=True) if not number)
    return row_label, [number[1] for number in matches if number]


def _group_words_into_lines(word_indexes: Sequence[int], words: Sequence[Word]) -> list[list[int]]:
    lines: list[list[int]] = []
    for word in sorted(word_indexes, key=lambda word: (words[word].page, words[word].y0 + words[word].y1)):
        if not (lines and are_on_same_line(words[lines[-1][0]], words[word])):
            lines.append([])
        lines[-1].append(word)
    return [sorted(line, key=lambda word: words[word].x0) for line in lines]
