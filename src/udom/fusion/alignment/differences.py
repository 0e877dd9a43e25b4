"""Differences between the text of a component and the PDF text that it is aligned with."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from udom.fusion.alignment.aligner import Match
from udom.fusion.alignment.normalization import NormalizedComponent, SpanRange, normalize_text, split_at_atomic_spans
from udom.fusion.alignment.pdf_alignment import PdfAlignment

# A shorter range may match by chance.
_MIN_ANCHOR_LENGTH = 4
_WORD = re.compile(r"\S+")


class Difference(NamedTuple):
    """A range of whole words that differs between two matching ranges (anchors). Either side may be empty."""

    start: int  # in the entry's normalized text
    end: int
    pdf_words: range  # indexes into `PdfTextIndex.words`
    source_text: str
    pdf_text: str
    span_ranges: list[SpanRange]  # those that overlap the difference
    anchor_length: int  # the total length of both anchors


def iter_differences(entry: NormalizedComponent, alignment: PdfAlignment) -> Iterator[Difference]:
    """Yield the word-level differences between `entry` and its aligned PDF text."""
    pdf_index, entry_alignment = alignment.pdf_index, alignment.by_entry[entry]
    if not entry_alignment.words or not entry.normalized_text:
        return
    first = Match(0, pdf_index.word_starts[entry_alignment.words[0]], 0)
    last = Match(len(entry.normalized_text), pdf_index.word_starts[entry_alignment.words[-1] + 1], 0)
    matches = _merge_adjacent_matches(entry_alignment.matches)
    if matches == [Match(0, first.b, last.a)] and last.b - first.b == last.a:
        return
    word_starts = _find_word_starts(entry)

    def is_word_boundary(a: int, b: int) -> bool:
        return a in word_starts and (
            b == len(pdf_index.seed_index.text) or pdf_index.word_starts[pdf_index.get_word_index(b)] == b
        )

    anchors = [first]
    for a, b, size in matches:
        low = next((offset for offset in range(size) if is_word_boundary(a + offset, b + offset)), size)
        high = next((offset for offset in range(size, low, -1) if is_word_boundary(a + offset, b + offset)), low)
        if high - low >= _MIN_ANCHOR_LENGTH:
            anchors.append(Match(a + low, b + low, high - low))
    for left, right in pairwise([*anchors, last]):
        start, end, pdf_start, pdf_end = left.a + left.size, right.a, left.b + left.size, right.b
        source_text, pdf_text = entry.normalized_text[start:end], pdf_index.seed_index.text[pdf_start:pdf_end]
        if pdf_start <= pdf_end and source_text != pdf_text:
            word_stop = pdf_index.get_word_index(pdf_end - 1) + 1
            words = range(pdf_index.get_word_index(pdf_start) if pdf_text else word_stop, word_stop)
            overlapping = [
                s for s in entry.span_ranges if (s.start < end and start < s.end) or start <= s.start == s.end <= end
            ]
            yield Difference(start, end, words, source_text, pdf_text, overlapping, left.size + right.size)


def _merge_adjacent_matches(matches: list[Match]) -> list[Match]:
    merged: list[Match] = []
    for match in matches:
        if merged and (last := merged[-1]).a + last.size == match.a and last.b + last.size == match.b:
            merged[-1] = last._replace(size=last.size + match.size)
        else:
            merged.append(match)
    return merged


def _find_word_starts(entry: NormalizedComponent) -> set[int]:
    """Return the offsets in the normalized text of `entry` at which a word starts or the text ends.

    Every offset inside a formula or link span counts as a word start.
    """
    if not entry.get_prose_length():
        return set(range(len(entry.normalized_text) + 1))
    starts = {len(entry.normalized_text)}
    span_ranges = iter(entry.span_ranges)
    for part, offset in zip(entry.component.get_text_parts(), entry.part_starts, strict=True):
        for segment, span in split_at_atomic_spans(part):
            if span:
                span_range = next(span_ranges)
                starts.update(range(span_range.start, span_range.end + 1))
                offset = span_range.end
                continue
            for word in _WORD.findall(segment):
                starts.add(offset)
                offset += len(normalize_text(word))
    return starts
