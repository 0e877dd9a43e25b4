"""The plain-text notation of superscripts and subscripts: 10⁷, CO₂, V_(max), 0.53^(a) and, for citations, 2019^[12].

Readers and fusion work on unencoded text, where only a span distinguishes 10⁷ from 107. A published document has
encoded text, so `text` is correct without its spans. A writer that has markup for scripts decodes it first.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from udom.model.components import Component, Reference
from udom.model.document import Document
from udom.model.hashing import content_hash
from udom.model.text import RichText, Span, SpanType, sort_spans

SUPERSCRIPT_DIGITS, SUBSCRIPT_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹", "₀₁₂₃₄₅₆₇₈₉"
_SCRIPT_CHARACTERS = {"superscript": SUPERSCRIPT_DIGITS + "⁺⁻", "subscript": SUBSCRIPT_DIGITS + "₊₋"}
_BASELINE_CHARACTERS = "0123456789+−"
_ENCODE_TABLES = {
    span_type: str.maketrans(_BASELINE_CHARACTERS + "-–", characters + 2 * characters[-1])
    for span_type, characters in _SCRIPT_CHARACTERS.items()
}
_DECODE_TABLES = {
    span_type: str.maketrans(characters, _BASELINE_CHARACTERS) for span_type, characters in _SCRIPT_CHARACTERS.items()
}
_OPERATORS = {"superscript": "^", "subscript": "_"}
_INTEGER_OR_CHARGE = re.compile(r"[-+−–]?[0-9]+|[0-9]*[-+−–]")
_DELIMITED = re.compile(r"[\^_]\(.*\)|\^\[.*\]", re.DOTALL)
_BRACKETED = re.compile(r"\[.*\]|\(.*\)")
# Text without these characters, such as "†", "**" or "®", cannot be read as part of the preceding number or word.
_AMBIGUOUS_CHARACTER = re.compile(rf"[^\W{SUPERSCRIPT_DIGITS}{SUBSCRIPT_DIGITS}]|[-+−–]")
_ORDINAL_SUFFIXES = ("st", "nd", "rd", "th")
_NOTATION = re.compile(
    rf"(?P<superscript>[{_SCRIPT_CHARACTERS['superscript']}]+|\^\([^()]+\)|\^\[[^\[\]]+\])"
    rf"|(?P<subscript>[{_SCRIPT_CHARACTERS['subscript']}]+|_\([^()]+\))"
)
_CITATION_SEPARATOR = re.compile(r"(?:(?: ?[-,;–—−] ?\d+)* ?[-,;–—−] ?)?")
# The position after a number, a word or a formula, where a digit would be read as part of it.
_AFTER_TOKEN = re.compile(rf"(?<=[\d{SUPERSCRIPT_DIGITS}{SUBSCRIPT_DIGITS}%$])|(?<=[a-z]{{2}})|(?<=\d[.,])")
# The order of span boundaries at one offset.
_END, _EMPTY, _START = range(3)
_DELIMITER_LENGTHS = 2, 1

type _Boundary = tuple[int, int, int]


def encode_scripts(rich: RichText) -> RichText:
    """Return `rich` with its superscripts and subscripts in plain-text notation, such as 10⁷ or V_(max).

    Each script's span covers its delimiters.

    The function is idempotent, and returns `rich` itself if it has no script.
    """
    rich = _raise_attached_citations(rich)
    if not _get_scripts(rich):
        return rich
    spans = _remove_duplicate_scripts(rich.spans)
    characters = list(rich.text)
    insertions: list[tuple[_Boundary, str]] = []
    for index, span in enumerate(spans):
        if span.type not in _OPERATORS or not _needs_encoding(rich.text, span):
            continue
        content = rich.text[span.start : span.end]
        inner_types = {inner.type for inner in _iter_inner_spans(spans, index)}
        if "citation" in inner_types and span.type == "superscript":
            if _BRACKETED.fullmatch(content):
                continue
            opening, closing = "^[", "]"
        elif _INTEGER_OR_CHARGE.fullmatch(content) and inner_types.isdisjoint(_OPERATORS):
            characters[span.start : span.end] = content.translate(_ENCODE_TABLES[span.type])
            continue
        else:
            opening, closing = f"{_OPERATORS[span.type]}(", ")"
        start, end = _get_boundaries(span, index)
        insertions += [(start, opening), (end, closing)]
    insertions.sort()
    characters.append("")
    for (offset, _, _), delimiter in reversed(insertions):
        characters[offset] = delimiter + characters[offset]
    boundaries = [boundary for boundary, _ in insertions]
    shifts = list(accumulate((len(delimiter) for _, delimiter in insertions), initial=0))
    shifted_spans = []
    for index, span in enumerate(spans):
        start, end = _get_boundaries(span, index)
        start_shift, end_shift = shifts[bisect_left(boundaries, start)], shifts[bisect_right(boundaries, end)]
        shifted_spans.append(span.copy_with_range(span.start + start_shift, span.end + end_shift))
    return RichText(text="".join(characters), spans=shifted_spans)


def decode_scripts(rich: RichText) -> RichText:
    """Return `rich` with its superscripts and subscripts as baseline text, the inverse of `encode_scripts`.

    A hyphen or dash that was encoded as a sign becomes a minus sign.
    """
    scripts = _get_scripts(rich)
    if not scripts:
        return rich
    characters = list(rich.text)
    opening_length, closing_length = _DELIMITER_LENGTHS
    for span in scripts:
        content = rich.text[span.start : span.end]
        if _DELIMITED.fullmatch(content):
            for offset in (*range(span.start, span.start + opening_length), span.end - closing_length):
                characters[offset] = ""
        elif not content.strip(_SCRIPT_CHARACTERS[span.type]):
            characters[span.start : span.end] = content.translate(_DECODE_TABLES[span.type])
    offsets = list(accumulate(map(len, characters), initial=0))
    spans = [span.copy_with_range(offsets[span.start], offsets[span.end]) for span in rich.spans]
    return RichText(text="".join(characters), spans=spans)


def to_plain_text(rich: RichText) -> str:
    """Return the text of `rich` for a field that has no spans, such as a title.

    A script that is the whole text, such as a raised list marker, has no base to be confused with and is not encoded.
    """
    spans = [span for span in rich.spans if span.end - span.start < len(rich.text)]
    return encode_scripts(RichText(text=rich.text, spans=spans)).text


def format_script(text: str, span_type: SpanType) -> str:
    """Return `text` in the notation of `span_type`, which is "superscript" or "subscript"."""
    return encode_scripts(RichText(text=text, spans=[Span(type=span_type, start=0, end=len(text))])).text


def parse_scripts(text: str) -> RichText:
    """Convert plain-text script notation in `text`, which has no formulas, to baseline text with spans."""
    spans = [
        Span(type="superscript" if match["superscript"] else "subscript", start=match.start(), end=match.end())
        for match in _NOTATION.finditer(text)
    ]
    return decode_scripts(RichText(text=text, spans=spans))


def encode_component(component: Component) -> None:
    """Encode the superscripts and subscripts of `component` in place, and update its hash.

    A hash that was wrong is left unchanged, so that verification still reports it.
    """
    pairs = ((part, encode_scripts(part)) for part in component.get_text_parts())
    changes = [(part, encoded) for part, encoded in pairs if encoded.text != part.text]
    if not changes:
        return
    has_valid_hash = component.hash == content_hash(component)
    if isinstance(component, Reference):
        component.title = _encode_substring(component, component.title)
        component.venue = _encode_substring(component, component.venue)
    for part, encoded in changes:
        part.assign_text(encoded)
    component.compose_text()
    if has_valid_hash:
        component.hash = content_hash(component)


def encode_document(document: Document) -> None:
    """Encode the scripts of every component and sub-article of `document` in place."""
    for component in document.components:
        encode_component(component)
    for sub_article in document.sub_articles:
        sub_article.paragraphs = list(map(encode_scripts, sub_article.paragraphs))


def _raise_attached_citations(rich: RichText) -> RichText:
    """Give a superscript span of its own to each bare citation number that would merge with the text before it.

    A publisher may leave the raising to its style sheet, or put an exponent and a citation in one superscript.
    """
    text = rich.text
    ranges = [
        (start, end)
        for start, end in _find_citation_ranges(rich)
        if text[start].isdecimal() and _AFTER_TOKEN.match(text, start) and not text.startswith("]", end)
    ]
    if not ranges:
        return rich
    spans = [span.copy_with_range(span.start, span.end) for span in rich.spans]
    superscripts = {
        offset: span
        for span in spans
        if span.type == "superscript"
        for offset in range(span.start, min(span.end, len(text)))
    }
    added = []
    for start, end in ranges:
        if outer := superscripts.get(start):
            if outer.start == start or not text[start - 1].isdecimal():
                continue
            if outer.end == end:
                outer.end = start
        added.append(Span(type="superscript", start=start, end=end))
    return RichText(text=text, spans=sort_spans([*added, *spans])) if added else rich


def _find_citation_ranges(rich: RichText) -> list[tuple[int, int]]:
    """Return the range of each citation, where a list of them, as in "1,3–5", counts as one."""
    ranges: list[tuple[int, int]] = []
    for span in rich.spans:
        if span.type == "citation" and 0 <= span.start < span.end <= len(rich.text):
            is_continuation = ranges and _CITATION_SEPARATOR.fullmatch(rich.text, ranges[-1][1], span.start)
            ranges.append((ranges.pop()[0] if is_continuation else span.start, span.end))
    return ranges


def _get_scripts(rich: RichText) -> list[Span]:
    """Return the script spans of `rich`, or none if any span is out of range, as in a malformed import."""
    scripts = [span for span in rich.spans if span.type in _OPERATORS]
    return scripts if scripts and all(0 <= span.start <= span.end <= len(rich.text) for span in rich.spans) else []


def _encode_substring(rich: RichText, substring: str | None) -> str | None:
    """Encode `substring` with the spans that it has in `rich`, if it occurs there."""
    if not substring or not (match := re.search(re.escape(substring), rich.text, re.IGNORECASE)):
        return substring
    return to_plain_text(RichText(text=substring, spans=rich.copy_range(*match.span()).spans))


def _needs_encoding(text: str, span: Span) -> bool:
    content = text[span.start : span.end]
    is_ordinal = content in _ORDINAL_SUFFIXES and text[span.start - 1 : span.start].isdecimal()
    return bool(_AMBIGUOUS_CHARACTER.search(content)) and not is_ordinal and not _DELIMITED.fullmatch(content)


def _remove_duplicate_scripts(spans: list[Span]) -> list[Span]:
    """Return `spans` with at most one superscript or subscript span for each range."""
    unique: dict[object, Span] = {}
    for index, span in enumerate(spans):
        unique.setdefault((span.start, span.end) if span.type in _OPERATORS else index, span)
    return list(unique.values())


def _iter_inner_spans(spans: list[Span], index: int) -> Iterator[Span]:
    """Yield the other spans that start inside `spans[index]`, or that have the same range."""
    span = spans[index]
    for other_index in range(bisect_left(spans, span.start, key=lambda other: other.start), len(spans)):
        other = spans[other_index]
        if other.start >= span.end:
            return
        if other_index > index or (other_index < index and other.end == span.end):
            yield other


def _get_boundaries(span: Span, index: int) -> tuple[_Boundary, _Boundary]:
    """Return sort keys for the start and end of `span`, by which an outer span starts first and ends last."""
    if span.start == span.end:
        return (span.start, _EMPTY, 0), (span.end, _EMPTY, 0)
    return (span.start, _START, index), (span.end, _END, -index)
