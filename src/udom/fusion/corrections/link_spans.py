"""Correction of the text of citations and cross-references (link spans) against the PDF."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence

from udom.fusion.alignment.normalization import NormalizedComponent, SpanRange, normalize_text
from udom.fusion.alignment.pdf_alignment import PdfAlignment
from udom.model import Span

# This many characters on each side must match the PDF for the text between them to be used.
_ANCHOR_LENGTH = 3
_SEARCH_CONTEXT_LENGTH = 10
_MIN_SEARCH_CONTEXT_LENGTH = 2  # a single character starts too many words
_PUNCTUATION_WINDOW = 20  # characters examined beside a link span
_MAX_LINK_LENGTHS = {"citation": 500, "ref": 50}
_LINK_PATTERNS = {
    "citation": re.compile(
        r"\[[^\[\]]*\w[^\[\]]*\](?:[,–-]? ?\[[^\[\]]+\])*|\(?\d{1,4}(?:[,–; -]{1,3}\d{1,4})*\)?"
        r"|[^\[\]]{2,80} ?\[[^\[\]]*\d[^\[\]]*\]|\W?[^\W\d].*\b(?:1[5-9]|20)\d\d[a-z]?(?:[,:;] ?[^()]{1,40})?[)\]]?"
    ),
    "ref": re.compile(
        r"(?:[^\W\d]+\.? |§+ ?)?\(?(?:[A-Z]+|\d+)(?:[. -]?[A-Za-z\d]{1,3}\b|\([a-z]\)){0,5}\)?"
        r"(?:(?:,| and| to|–) .*\d.*)?"
    ),
}
_OPENERS_BY_CLOSER = {")": "(", "]": "["}


def apply_pdf_link_text(
    entry: NormalizedComponent, alignment: PdfAlignment, pdf_numbers: Mapping[str, str | None]
) -> tuple[int, list[SpanRange]]:
    """Rewrite the link spans of `entry` that differ from the PDF. Return their count and those not found.

    `pdf_numbers` maps each component key to its number in the PDF.
    """
    rewrites: list[tuple[list[SpanRange], str]] = []
    unmatched: list[SpanRange] = []
    previous_end: tuple[int, int] | None = None  # its offsets in the entry and in the PDF
    text = alignment.pdf_index.seed_index.text
    for run in _group_link_spans(entry.span_ranges):
        first, last = run[0], run[-1]
        start = _find_pdf_start(entry, first, previous_end, alignment)
        previous_end = None
        if start is None:
            unmatched += run
            continue
        for end in _iter_pdf_end_candidates(entry, run, start, alignment):
            if text[start:end] != entry.normalized_text[first.start : last.end]:
                if not (pdf_text := _extract_link_text(run, start, end, alignment)):
                    continue
                rewrites.append((run, pdf_text))
            alignment.mark_covered(start, end)
            previous_end = last.end, end
            break
        else:
            unmatched += run
    for run, pdf_text in reversed(rewrites):
        _replace_link_spans(run, pdf_text, pdf_numbers)
    return len(rewrites), unmatched


def _group_link_spans(span_ranges: Sequence[SpanRange]) -> Iterator[list[SpanRange]]:
    """Yield the link spans in groups. Citations with no word between them are one group, as in the PDF."""
    run: list[SpanRange] = []
    for span_range in span_ranges:
        is_adjacent = (
            bool(run) and span_range.span.type == run[-1].span.type == "citation" and span_range.start == run[-1].end
        )
        if run and not (is_adjacent and span_range.part is run[-1].part):
            yield run
            run = []
        if span_range.span.type != "math":
            run.append(span_range)
    if run:
        yield run


def _find_pdf_start(
    entry: NormalizedComponent, span_range: SpanRange, previous_end: tuple[int, int] | None, alignment: PdfAlignment
) -> int | None:
    """Return the offset in the PDF's normalized text at which the link span starts, or None."""
    pdf_index, words = alignment.pdf_index, alignment.by_entry[entry].words
    if previous_end and pdf_index.seed_index.text.startswith(
        entry.normalized_text[previous_end[0] : span_range.start], previous_end[1]
    ):
        return previous_end[1] + span_range.start - previous_end[0]
    if span_range.start == 0:
        return _skip_label(entry, pdf_index.word_starts[words[0]], pdf_index.seed_index.text) if words else None
    anchor_length = min(_ANCHOR_LENGTH, span_range.start)
    offset = alignment.find_pdf_offset(entry, span_range.start - anchor_length, span_range.start)
    return None if offset is None else offset + anchor_length


def _skip_label(entry: NormalizedComponent, start: int, pdf_text: str) -> int:
    """Return the offset after the label of `entry` if `pdf_text` has the label at `start`, else `start`.

    A label that the PDF reader did not recognize is aligned with the entry, and would become part of the link span.
    """
    component = entry.component
    label = normalize_text(component.label or ("proof" if component.type == "proof" else ""))
    has_label = pdf_text.startswith(label, start) and not entry.normalized_text.startswith(label)
    return start + len(label) if has_label else start


def _iter_pdf_end_candidates(
    entry: NormalizedComponent, run: Sequence[SpanRange], start: int, alignment: PdfAlignment
) -> Iterator[int]:
    """Yield the PDF offsets at which the link spans of `run` may end, most likely first."""
    pdf_index, words, source_end = alignment.pdf_index, alignment.by_entry[entry].words, run[-1].end
    text, limit = pdf_index.seed_index.text, start + _MAX_LINK_LENGTHS[run[0].span.type]
    if source_end == len(entry.normalized_text):
        link_text = entry.normalized_text[run[0].start :]
        if (
            link_text
            and text.startswith(link_text, start)
            and pdf_index.word_starts[pdf_index.get_word_index(start + len(link_text))] == start + len(link_text)
        ):
            yield start + len(link_text)
        block = pdf_index.get_word_block(pdf_index.get_word_index(start - 1 if run[0].start else start))
        yield from (
            end for word in (*words[-1:], block[-1]) if start < (end := pdf_index.word_starts[word + 1]) <= limit
        )
        return
    next_index = bisect_right(entry.span_ranges, source_end, key=lambda span_range: span_range.start)
    context_end = (
        entry.span_ranges[next_index].start if next_index < len(entry.span_ranges) else len(entry.normalized_text)
    )
    following = entry.normalized_text[source_end : min(context_end, source_end + _SEARCH_CONTEXT_LENGTH)]
    if (
        text.startswith(entry.normalized_text[run[0].start : source_end] + following, start)
        and source_end > run[0].start
    ):
        yield start + source_end - run[0].start
    offset = alignment.find_pdf_offset(entry, source_end, min(source_end + _ANCHOR_LENGTH, len(entry.normalized_text)))
    if offset is not None and start < offset <= limit:
        yield offset
    offset = start
    while len(following) >= _MIN_SEARCH_CONTEXT_LENGTH and (offset := text.find(following, offset + 1, limit)) >= 0:
        if pdf_index.word_starts[pdf_index.get_word_index(offset)] == offset:
            yield offset


def _extract_link_text(run: Sequence[SpanRange], start: int, end: int, alignment: PdfAlignment) -> str | None:
    """Return the original PDF text of the normalized range `start:end`, or None if it is no valid link text."""
    pdf_index, span_type, source_text = alignment.pdf_index, run[0].span.type, run[0].part.text
    first_word, last_word = pdf_index.get_word_index(start), pdf_index.get_word_index(end - 1)
    while first_word > 0 and pdf_index.words[first_word - 1].text in ("(", "["):
        first_word -= 1
    while (
        last_word + 1 < len(pdf_index.words)
        and not pdf_index.normalized_words[last_word + 1]
        and pdf_index.words[last_word + 1].text[:1] in ")]"
    ):
        last_word += 1
    words = [word for word in range(first_word, last_word + 1) if pdf_index.words[word].role != "marker"]
    if not pdf_index.are_words_reliable(words) or len({pdf_index.words[word].component_index for word in words}) > 1:
        return None
    text = pdf_index.join_words(words)
    text = text[_to_original_offset(text, start - pdf_index.word_starts[first_word]) :]
    text = text[: len(text) - _to_original_offset(text[::-1], pdf_index.word_starts[last_word + 1] - end)]
    before = _get_leading_punctuation(source_text[: run[0].span.start][:-_PUNCTUATION_WINDOW:-1])[::-1]
    link_text = _strip_surrounding_punctuation(text, before, _get_leading_punctuation(source_text[run[-1].span.end :]))
    return link_text if link_text and _LINK_PATTERNS[span_type].fullmatch(link_text) else None


def _replace_link_spans(run: Sequence[SpanRange], pdf_text: str, pdf_numbers: Mapping[str, str | None]) -> None:
    """Replace the spans of `run` with one span whose text is `pdf_text`."""
    part, span_type, start, end = run[0].part, run[0].span.type, run[0].span.start, run[-1].span.end
    if span_type == "citation" and pdf_text[0].isdigit() and part.text[start:end].startswith("["):
        pdf_text = f"[{pdf_text}]"  # a superscript in the PDF, without brackets
    targets = [target for span_range in run for target in span_range.span.targets]
    if span_type == "citation" and _has_different_numbers(pdf_text, [pdf_numbers.get(target) for target in targets]):
        targets = []  # resolved later from the text
    part.spans = [span for span in part.spans if not any(span is span_range.span for span_range in run)]
    part.replace_range(start, end, pdf_text)
    part.add_spans([Span(type=span_type, start=start, end=start + len(pdf_text), targets=targets)])


def _has_different_numbers(pdf_text: str, target_numbers: Sequence[str | None]) -> bool:
    """Return whether `pdf_text` is a numeric citation of other numbers than `target_numbers`."""
    match = re.fullmatch(r"\[(\d+(?:, ?\d+)*)\]", pdf_text)
    return match is not None and all(target_numbers) and set(target_numbers) != set(re.split(", ?", match[1]))


def _to_original_offset(text: str, normalized_count: int) -> int:
    """Return the offset in `text` after its first `normalized_count` letters and digits."""
    offset = 0
    while normalized_count > 0 and offset < len(text):
        normalized_count -= len(normalize_text(text[offset]))
        offset += 1
    return offset


def _get_leading_punctuation(text: str) -> str:
    return re.split(r"[\w$]", text[:_PUNCTUATION_WINDOW], maxsplit=1)[0]


def _strip_surrounding_punctuation(text: str, before: str, after: str) -> str | None:
    """Strip the brackets in `before` and `after`, and other punctuation, from the ends of `text`.

    Return None if the remaining brackets are unbalanced.
    """
    text = text.strip()
    for character in before:
        text = text.removeprefix(character).lstrip()
    text = re.sub(r"[^\w)\]]+$", "", re.sub(r"^[^\w(\[§]+", "", text))
    for character in reversed(after):
        if character in _OPENERS_BY_CLOSER and text.count(character) > text.count(_OPENERS_BY_CLOSER[character]):
            text = text.removesuffix(character).rstrip(" .,;")
    is_balanced = all(text.count(closer) == text.count(opener) for closer, opener in _OPENERS_BY_CLOSER.items())
    return text if is_balanced else None
