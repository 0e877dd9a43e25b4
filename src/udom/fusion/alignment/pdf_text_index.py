"""An index of the PDF's words, for alignment."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate, groupby

from udom.fusion.alignment.aligner import SeedIndex
from udom.fusion.alignment.normalization import FLOATING_TYPES, normalize_words
from udom.model import Component, ParseResult, PdfTextLayer, Word

# A PDF with more unreadable pages than this is not used for verification.
_MAX_UNRELIABLE_PAGE_RATIO = 0.3
_MIN_SPACE_WIDTH_EM = 0.1  # a narrower gap is kerning inside a word
_MIN_LINE_OVERLAP_RATIO = 0.4  # of the smaller word's height; low enough to include scripts
# These are sorted last, so that an abstract that starts with words of the title does not match the title.
_TRAILING_ROLE_ORDER = {"artwork": 2, "front": 3}


class PdfTextIndex:
    """The PDF's words and their normalized text, in `NormalizedDocument` order: body text, then floats."""

    def __init__(self, parse_result: ParseResult, text_layer: PdfTextLayer) -> None:
        self.parse_result = parse_result
        self.unreliable_pages = text_layer.unreliable_pages
        self.has_valid_text_layer = len(text_layer.unreliable_pages) <= _MAX_UNRELIABLE_PAGE_RATIO * len(
            text_layer.page_sizes
        )
        is_floating = [component.type in FLOATING_TYPES for component in parse_result.components]
        self.words = sorted(
            text_layer.words,
            key=lambda w: (
                _TRAILING_ROLE_ORDER.get(w.role) or (w.component_index >= 0 and is_floating[w.component_index])
            ),
        )
        self.normalized_words = normalize_words("" if word.role == "marker" else word.text for word in self.words)
        self.word_starts = [0, *accumulate(map(len, self.normalized_words))]
        self.seed_index = SeedIndex("".join(self.normalized_words))
        self.blocks: list[range] = []  # the words of one component, or of its image
        for _, words in groupby(
            self.words, key=lambda word: (word.component_index, _TRAILING_ROLE_ORDER.get(word.role))
        ):
            start = self.blocks[-1].stop if self.blocks else 0
            self.blocks.append(range(start, start + sum(1 for _ in words)))

    def get_word_index(self, normalized_offset: int) -> int:
        """Return the index of the word that contains `normalized_offset`."""
        return bisect_right(self.word_starts, normalized_offset) - 1

    def get_word_block(self, word_index: int) -> range:
        """Return the range of word indexes of the block that contains `word_index`."""
        return self.blocks[bisect_right(self.blocks, word_index, key=lambda block: block.start) - 1]

    def get_word_component(self, word_index: int) -> Component | None:
        """Return the PDF reader's component that contains the word at `word_index`, or None."""
        index = self.words[word_index].component_index
        return self.parse_result.components[index] if index >= 0 else None

    @cached_property
    def words_by_page(self) -> dict[int, list[int]]:
        pages: dict[int, list[int]] = {}
        for index, word in enumerate(self.words):
            pages.setdefault(word.page, []).append(index)
        return pages

    def measure_reader_coverage(self) -> float | None:
        """Return the fraction of the body text that the PDF reader put into components.

        Return None if the text layer is not valid.
        """
        prose = [
            (word, len(normalized))
            for word, normalized in zip(self.words, self.normalized_words, strict=True)
            if word.role == "text"
        ]
        covered_length = sum(length for word, length in prose if word.component_index >= 0)
        return covered_length / max(1, sum(length for _, length in prose)) if self.has_valid_text_layer else None

    def are_words_reliable(self, word_indexes: Iterable[int]) -> bool:
        """Return whether the text layer is valid and none of `word_indexes` is on an unreliable page."""
        if not self.unreliable_pages:
            return True
        return self.has_valid_text_layer and not any(
            self.words[word].page in self.unreliable_pages for word in word_indexes
        )

    def join_words(self, word_indexes: Iterable[int]) -> str:
        """Return the words at `word_indexes` as one line of text, undoing hyphenation at line breaks."""
        text = ""
        previous: Word | None = None
        for word in map(self.words.__getitem__, word_indexes):
            if (
                previous
                and not are_on_same_line(previous, word)
                and len(previous.text) > 1
                and text.endswith(("-", "–"))
            ):
                text = text[:-1] if text[-2].isalpha() and word.text[:1].islower() else text
            elif previous and not (
                are_on_same_line(previous, word)
                and abs(word.x0 - previous.x1) < _MIN_SPACE_WIDTH_EM * (word.y1 - word.y0)
            ):
                text += " "
            text += word.text
            previous = word
        return text


def are_words_adjacent(left: Word, right: Word) -> bool:
    """Return whether `right` follows `left` with no room for another word or line between them."""
    height = max(left.y1 - left.y0, right.y1 - right.y0)
    if are_on_same_line(left, right):
        return -height < right.x0 - left.x1 < height
    return left.page == right.page and right.x0 < left.x0 and -height < right.y0 - left.y1 < height


def are_on_same_line(left: Word, right: Word) -> bool:
    overlap = min(left.y1, right.y1) - max(left.y0, right.y0)
    return left.page == right.page and overlap > _MIN_LINE_OVERLAP_RATIO * min(left.y1 - left.y0, right.y1 - right.y0)
