"""Replacement of words that were edited in a source after the PDF was generated."""

import re
from collections.abc import Sequence
from string import digits

from udom.fusion.alignment.differences import Difference, iter_differences
from udom.fusion.alignment.normalization import NormalizedComponent, normalize_text
from udom.fusion.alignment.pdf_alignment import PdfAlignment
from udom.fusion.alignment.pdf_text_index import PdfTextIndex, are_words_adjacent
from udom.fusion.corrections.context import CorrectionContext, PassResult
from udom.fusion.preference import AUTHOR_SOURCES
from udom.fusion.source_candidate import quote_excerpt
from udom.model import RichText

_PROSE_TYPES = ("abstract", "heading", "paragraph", "theorem", "proof", "list", "footnote", "figure", "table")
_MIN_ANCHOR_LENGTH = 24  # matching characters around a difference; fewer may be a misalignment
_MIN_PASSAGE_MATCH_RATIO = 0.5
_CONTEXT_LENGTH = 12
_MAX_EDIT_WORDS = 40
_MIN_SENTENCE_LENGTH = 30  # shorter text at the edge of a component may be its label
_MAX_CHANCE_MATCH_RATIO = 0.3
_MAX_EDGE_GROWTH_FACTOR = 3  # a longer replacement at the edge of a component is a neighbour's text
_PUNCTUATION = ".,;:!?"
_LONE_PUNCTUATION = re.compile(f" [{_PUNCTUATION}]+(?= |$)")
_LATIN_WORD = re.compile("(?![ivx]+$).*[a-z]{2}")  # excludes Roman list markers


def apply_pdf_wording(context: CorrectionContext) -> PassResult:
    """Replace the words that were edited in a source after the PDF was generated with the PDF's words."""
    entries, alignment, diagnostics = context.entries, context.alignment, context.diagnostics
    changed = False
    for entry in entries:
        component = entry.component
        if component.source not in AUTHOR_SOURCES or component.type not in _PROSE_TYPES:
            continue
        if alignment.get_match_ratio(entry) < _MIN_PASSAGE_MATCH_RATIO:
            continue
        all_differences = list(iter_differences(entry, alignment))
        # Last first, so that the offsets of the others stay valid.
        edits = [
            _apply_difference(entry, d, alignment)
            for d in reversed(all_differences)
            if _is_author_edit(entry, d, all_differences, alignment)
        ]
        for message in filter(None, edits):
            diagnostics.add_diagnostic(
                "conflict",
                message,
                component.source,
                component,
                severity="warning" if component.confidence == 1 else "info",
            )
        if any(edits):
            entry.refresh_normalized_text()
            changed = True
    return PassResult(needs_realignment=changed)


def _is_author_edit(
    entry: NormalizedComponent, difference: Difference, all_differences: list[Difference], alignment: PdfAlignment
) -> bool:
    """Return whether `difference` is a change of wording, as opposed to an extraction or alignment error."""
    pdf_index, words = alignment.pdf_index, difference.pdf_words
    source_text, pdf_text = difference.source_text, difference.pdf_text
    if difference.span_ranges or difference.anchor_length < _MIN_ANCHOR_LENGTH or len(words) > _MAX_EDIT_WORDS:
        return False
    if not (source_text + pdf_text).isascii() or not all(
        _LATIN_WORD.match(side) for side in (source_text, pdf_text) if side
    ):
        return False
    if any(pdf_index.words[word].role != "text" or alignment.word_entries[word] not in (entry, None) for word in words):
        return False
    others = [other for other in all_differences if other is not difference]
    if any(
        (source_text and source_text in other.pdf_text) or (pdf_text and pdf_text in other.source_text)
        for other in others
    ):
        return False  # the same text in another order
    if (
        entry.normalized_text[max(0, difference.start - _CONTEXT_LENGTH) : difference.end + _CONTEXT_LENGTH]
        in pdf_index.seed_index.text
    ):
        return False  # occurs elsewhere in the PDF, and is misaligned here
    if source_text and source_text == pdf_text.strip(digits):
        return False  # a superscript marker
    if difference.start in entry.part_starts[1:] and pdf_text.endswith(source_text):
        return False  # an item's marker
    if not pdf_index.are_words_reliable(alignment.by_entry[entry].words) or _is_in_table_body(entry, difference):
        return False
    if difference.start == 0 or difference.end == len(entry.normalized_text):
        if not pdf_text:
            return (
                len(source_text) >= _MIN_SENTENCE_LENGTH
                and pdf_index.seed_index.measure_containment(source_text) < _MAX_CHANCE_MATCH_RATIO
            )
        return (
            bool(source_text)
            and source_text not in pdf_text
            and pdf_text not in source_text
            and len(pdf_text) < _MAX_EDGE_GROWTH_FACTOR * len(source_text)
        )
    # The PDF words must leave no room for text that the PDF reader missed.
    surrounding_words = pdf_index.words[words.start - 1 : words.stop + 1]
    return all(map(are_words_adjacent, surrounding_words, surrounding_words[1:], strict=False))


def _is_in_table_body(entry: NormalizedComponent, difference: Difference) -> bool:
    return entry.component.type == "table" and difference.end > [*entry.part_starts, len(entry.normalized_text)][1]


def insert_pdf_words(
    entry: NormalizedComponent, normalized_offset: int, pdf_index: PdfTextIndex, words: Sequence[int]
) -> None:
    """Insert the PDF `words` into `entry` after the word at `normalized_offset`, with the PDF's punctuation."""
    text = pdf_index.join_words(word for word in words if pdf_index.words[word].role != "marker")
    part, offset = entry.to_part_offset(normalized_offset)
    if not offset:
        part.replace_range(0, 0, f"{text} ")
        return
    end = _find_word_end(part, offset)
    start = len(part.text[:end].rstrip(_PUNCTUATION))
    if lone_punctuation := _LONE_PUNCTUATION.match(part.text, end):
        end = lone_punctuation.end()
    if any(span.end > start and span.start < end for span in part.spans):
        part.replace_range(end, end, f" {text}")
    else:
        previous_word = pdf_index.words[words[0] - 1].text
        part.replace_range(start, end, f"{previous_word[len(previous_word.rstrip(_PUNCTUATION)) :]} {text}")


def _apply_difference(entry: NormalizedComponent, difference: Difference, alignment: PdfAlignment) -> str | None:
    """Replace the differing words of `entry` with the PDF's. Return a message, or None if nothing changed."""
    pdf_text = alignment.pdf_index.join_words(difference.pdf_words)
    if not difference.source_text:
        insert_pdf_words(entry, difference.end, alignment.pdf_index, difference.pdf_words)
        return f"only the PDF has {quote_excerpt(pdf_text)}"
    part, end = entry.to_part_offset(difference.end)
    end = _find_word_end(part, end)
    start_part, start = entry.to_part_offset(difference.start + 1)
    start = part.text.rfind(" ", 0, start) + 1
    source_text = part.text[start:end]
    if start_part is not part or normalize_text(source_text) != difference.source_text or "$" in source_text:
        return None
    if pdf_text:
        part.replace_range(start, end, pdf_text)
        return f"the PDF prints {quote_excerpt(pdf_text)}, not {quote_excerpt(source_text)}"
    # Remove one of the adjacent spaces too.
    part.replace_range(max(0, start - 1), end + (start == 0), "")
    return f"left out, as the PDF does not print it: {quote_excerpt(source_text)}"


def _find_word_end(part: RichText, offset: int) -> int:
    while offset < len(part.text) and part.text[offset] not in " $":
        offset += 1
    return offset
