"""Normalization of components to lowercase letters and digits, the form in which sources are compared."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from udom.fusion.alignment.aligner import Match
from udom.model import Code, Component, Equation, RichText, Span
from udom.text.formula_tokenizer import COMMAND_PATTERN

_NON_ALPHANUMERIC = re.compile(r"[\W_\u02b0-\u02ff]+")
_NON_ALPHANUMERIC_EXCEPT_NEWLINE = re.compile(r"(?:[^\w\n]|[_\u02b0-\u02ff])+")
_HOMOGLYPHS = str.maketrans("ıȷ∆ħ", "ijδh")
_LATEX_MARKUP = re.compile(
    r"\\begin\{(?:array|subarray|alignedat)\}\{[^{}]*\}|\\(?:begin|end|color|textcolor|hspace\*?|[hv]?phantom)\{[^{}]*\}"
    r"|\\(?:m?kern|[hm]skip)\s*-?[\d.]+\s*[a-z]{2}|\\\\\[[^\]]*\]|" + COMMAND_PATTERN
)
_GREEK = dict(
    zip(
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi "
        "rho sigma tau upsilon phi chi psi omega".split(),
        "αβγδεζηθικλμνξπρστυφχψω",
        strict=True,
    )
)
_OPERATORS = (
    "arccos arcsin arctan arg cos cosh cot coth csc deg det dim exp gcd hom inf ker lg lim liminf limsup ln log max "
    "min mod pr sec sin sinh sup tan tanh"
)
_COMMAND_TEXT = (
    _GREEK | {name: name for name in _OPERATORS.split()} | {"ell": "l", "bmod": "mod", "pmod": "mod", "hbar": "h"}
)
# These are typeset wherever the page has room, so they are aligned separately from the body text.
FLOATING_TYPES = ("figure", "table", "algorithm", "footnote")


def _fold_case_and_accents(text: str) -> str:
    if text.isascii():
        return text.lower()
    # PDFs extract the epsilon of TeX's fonts as an o with an ogonek.
    return unicodedata.normalize("NFKD", text.replace("ǫ", "ε")).casefold().translate(_HOMOGLYPHS)


def normalize_text(text: str) -> str:
    """Return the letters and digits of `text`, case-folded and without accents."""
    return _NON_ALPHANUMERIC.sub("", _fold_case_and_accents(text))


def normalize_words(words: Iterable[str]) -> list[str]:
    """Return `normalize_text` of each word, computed in one pass."""
    return _NON_ALPHANUMERIC_EXCEPT_NEWLINE.sub(
        "", _fold_case_and_accents("\n".join(word.replace("\n", "") for word in words))
    ).split("\n")


@lru_cache(maxsize=1 << 14)
def normalize_formula(latex: str) -> str:
    """Return the normalized letters and digits that `latex` renders."""
    return normalize_text(
        _LATEX_MARKUP.sub(lambda match: _COMMAND_TEXT.get(match[0][1:].lower().removeprefix("var"), ""), latex)
    )


class SpanRange(NamedTuple):
    """The range of a formula, citation or cross-reference in normalized text, where sources may legitimately differ."""

    start: int
    end: int
    part: RichText
    span: Span


@dataclass(eq=False)
class NormalizedComponent:
    """A component with the normalized text of its content, which excludes its label."""

    component: Component
    normalized_text: str
    span_ranges: list[SpanRange] = field(default_factory=list)
    part_starts: list[int] = field(default_factory=list)

    @property
    def is_floating(self) -> bool:
        return self.component.type in FLOATING_TYPES

    def refresh_normalized_text(self) -> None:
        """Recompute the normalized text and its offsets after the component's text has changed."""
        updated = normalize_component(self.component)
        self.normalized_text, self.span_ranges, self.part_starts = (
            updated.normalized_text,
            updated.span_ranges,
            updated.part_starts,
        )

    def to_part_offset(self, normalized_offset: int) -> tuple[RichText, int]:
        """Map `normalized_offset` to a part of the component and an offset in that part's original text.

        The result is never inside a formula, citation or cross-reference.
        """
        part_index = max(0, bisect_left(self.part_starts, normalized_offset) - 1)
        part, remaining, offset = (
            self.component.get_text_parts()[part_index],
            normalized_offset - self.part_starts[part_index],
            0,
        )
        span_lengths = {id(span_range.span): span_range.end - span_range.start for span_range in self.span_ranges}
        for segment, span in split_at_atomic_spans(part):
            for unit in [segment] if span else segment:
                if remaining <= 0:
                    return part, offset
                remaining -= span_lengths.get(id(span)) or len(normalize_text(unit))
                offset += len(unit)
        return part, offset

    def get_prose_length(self) -> int:
        """Return the length of the normalized text outside formulas, citations and cross-references."""
        if isinstance(self.component, Equation):
            return 0
        return len(self.normalized_text) - sum(span_range.end - span_range.start for span_range in self.span_ranges)


def normalize_component(component: Component) -> NormalizedComponent:
    if isinstance(component, Equation):
        return NormalizedComponent(component, normalize_formula(component.latex))
    entry = NormalizedComponent(component, "")
    segments: list[str] = []
    length = 0
    for part in component.get_text_parts():
        entry.part_starts.append(length)
        for segment, span in split_at_atomic_spans(part):
            normalized = normalize_formula(segment) if span and span.type == "math" else normalize_text(segment)
            if span:
                entry.span_ranges.append(SpanRange(length, length + len(normalized), part, span))
            segments.append(normalized)
            length += len(normalized)
    entry.normalized_text = "".join(segments) + (normalize_text(component.code) if isinstance(component, Code) else "")
    return entry


def split_at_atomic_spans(part: RichText) -> Iterator[tuple[str, Span | None]]:
    """Yield the text of `part` in segments: each formula or link with its span, and other text with None."""
    offset = 0
    for span in part.spans:
        if span.type in ("math", "citation", "ref") and span.start >= offset:
            yield part.text[offset : span.start], None
            yield part.text[span.start : span.end], span
            offset = span.end
    yield part.text[offset:], None


class NormalizedDocument:
    """The normalized text of all entries as one string: the body text, then the floats and footnotes."""

    def __init__(self, entries: Sequence[NormalizedComponent]) -> None:
        self.entries = sorted(entries, key=lambda entry: entry.is_floating)
        self.normalized_text = "".join(entry.normalized_text for entry in self.entries)
        self.starts = [0, *accumulate(len(entry.normalized_text) for entry in self.entries)]

    def split_range_by_entry(self, start: int, size: int) -> Iterator[tuple[NormalizedComponent, Match]]:
        """Yield each entry that overlaps the `size` characters at `start`, with the overlap as a match.

        In the match, `a` is relative to the entry and `b` to `start`.
        """
        index, consumed = bisect_right(self.starts, start) - 1, 0
        while consumed < size:
            length = min(size - consumed, self.starts[index + 1] - start - consumed)
            if length:
                yield self.entries[index], Match(start + consumed - self.starts[index], consumed, length)
            index, consumed = index + 1, consumed + length
