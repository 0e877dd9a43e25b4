"""Plain text annotated with typed spans."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

from pydantic import Field

from udom.model.base import Model

SpanType = Literal[
    "math", "citation", "ref", "footnote", "link", "emphasis", "strong", "code", "superscript", "subscript"
]


class Span(Model):
    """A range of text, in code points. Spans may nest, but never inside a formula.

    `math` covers `$...$` with its dollars. `citation` covers one whole citation as printed, such as "[3, 7]" or "Abel
    (2017)". `ref` covers the text of a cross-reference. `footnote` is empty, at the position of the marker.
    """

    type: SpanType
    start: int
    end: int
    targets: list[str] = Field(default_factory=list, description="Ids of the components pointed at.")
    url: str | None = None
    guessed: bool = Field(default=False, description="A formula rebuilt from printed glyphs.")

    def copy_with_range(self, start: int, end: int) -> Span:
        return Span(type=self.type, start=start, end=end, targets=self.targets, url=self.url, guessed=self.guessed)

    def is_valid_formula(self, text: str) -> bool:
        """Return whether this is a math span over `$...$` in `text`.

        A document from release 0.1.0 can have a math span over plain text, and its hash forbids removing the span.
        """
        is_long_enough = self.start + len("$$") < self.end <= len(text)
        return self.type == "math" and is_long_enough and text[self.start] == text[self.end - 1] == "$"


class RichText(Model):
    """Text without markup, apart from formulas as `$...$`. A dollar outside a math span is a literal dollar sign."""

    text: str = ""
    spans: list[Span] = Field(default_factory=list, description="Ordered by start; an outer span precedes its inner.")

    def get_formulas(self) -> list[str]:
        """Return the LaTeX of each formula, without its dollars."""
        return [self.text[span.start + 1 : span.end - 1] for span in self.spans if span.is_valid_formula(self.text)]

    def copy_range(self, start: int, end: int | None = None) -> RichText:
        """Return a copy of the range `start:end` with its spans clipped. A partial formula loses its span."""
        end = len(self.text) if end is None else end
        spans = [
            span.copy_with_range(max(span.start, start) - start, min(span.end, end) - start)
            for span in self.spans
            if start <= span.start <= span.end <= end
            or (span.type != "math" and max(span.start, start) < min(span.end, end))
        ]
        return RichText(text=self.text[start:end], spans=spans)

    def replace_range(self, start: int, end: int, replacement: str) -> None:
        """Replace the range `start:end` with `replacement` in place, and adjust the spans.

        A span that covered the range covers the new text, and a span inside the range is removed.

        A span that becomes empty is removed, and so is a math span that no longer covers a formula.
        """
        text = self.text[:start] + replacement + self.text[end:]
        shift = len(replacement) - (end - start)
        remaining_spans = []
        for span in self.spans:
            if span.start >= end:
                span.start += shift
                span.end += shift
            elif span.end <= start:
                pass
            elif span.start <= start and span.end >= end:
                span.end += shift
            elif span.start < start:
                span.end = start
            elif span.end > end:
                span.start, span.end = end + shift, span.end + shift
            else:
                continue
            if span.is_valid_formula(text) if span.type == "math" else span.start < span.end or span.type == "footnote":
                remaining_spans.append(span)
        self.text, self.spans = text, remaining_spans

    def assign_text(self, other: RichText) -> None:
        """Set the text and spans to those of `other`, without copying them."""
        self.text, self.spans = other.text, other.spans

    def add_spans(self, spans: Iterable[Span]) -> None:
        self.spans = sort_spans([*self.spans, *spans])


def sort_spans(spans: Iterable[Span]) -> list[Span]:
    """Return `spans` sorted by start; ties put empty spans first, outer before inner, and formulas last."""
    return sorted(spans, key=lambda span: (span.start, span.end > span.start, -span.end, span.type == "math"))


def join_rich_texts(parts: Iterable[RichText | str], separator: str = "") -> RichText:
    """Concatenate `parts` with `separator`, shifting their spans."""
    texts: list[str] = []
    spans: list[Span] = []
    offset = 0
    for part in parts:
        if isinstance(part, RichText):
            spans += [span.copy_with_range(span.start + offset, span.end + offset) for span in part.spans]
        texts.append(part if isinstance(part, str) else part.text)
        offset += len(texts[-1]) + len(separator)
    return RichText(text=separator.join(texts), spans=spans)


def parse_inline_math(text: str) -> RichText:
    """Return `text`, such as a title, as rich text with a math span over each `$...$`."""
    formulas = re.finditer(r"\$(?:[^$\\]|\\.)+\$(?!\d)", text)
    return RichText(text=text, spans=[Span(type="math", start=match.start(), end=match.end()) for match in formulas])


_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u2060-\u2064\ud800-\udfff\ufeff\ufffe\uffff]")


class TextBuilder:
    """An incremental builder of `RichText`. It collapses white space and trims both ends."""

    def __init__(self) -> None:
        self._fragments: list[str] = []
        self._spans: list[Span] = []
        self._length = 0
        self._has_pending_space = False
        self._footnote_offset = 0

    def __bool__(self) -> bool:
        return bool(self._length or self._spans)

    def add_text(self, text: str) -> None:
        if not text.isprintable():
            text = _INVISIBLE.sub("", text)
        if not text:
            return
        self._has_pending_space |= text[0].isspace()
        if words := " ".join(text.split()):
            self._append_fragment(words)
            self._has_pending_space = text[-1].isspace()

    def add_math(self, latex: str, *, guessed: bool = False) -> None:
        if latex := " ".join(_INVISIBLE.sub("", latex).split()):
            start = self._append_fragment(f"${latex}$")
            self._spans.append(Span(type="math", start=start, end=self._length, guessed=guessed))

    def add_footnote_marker(self, target: str) -> None:
        self._footnote_offset = self._length
        self._spans.append(Span(type="footnote", start=self._length, end=self._length, targets=[target]))

    def add_rich_text(self, rich: RichText) -> None:
        start = self._append_fragment(rich.text) if rich.text else self._length
        self._spans += [span.copy_with_range(span.start + start, span.end + start) for span in rich.spans]

    def get_position(self) -> tuple[int, int]:
        """Return the current position, to pass to `close_span` as the start of a span."""
        return self._length, len(self._fragments)

    def close_span(
        self, start_position: tuple[int, int], type: SpanType, targets: Iterable[str] = (), url: str | None = None
    ) -> None:
        """Add a span over the text that was added since `start_position`, if there is any."""
        start, fragment_index = start_position
        if fragment_index < len(self._fragments):
            start += self._fragments[fragment_index] == " "
            self._spans.append(Span(type=type, start=start, end=self._length, targets=list(targets), url=url))

    @contextmanager
    def open_span(self, type: SpanType, targets: Iterable[str] = (), url: str | None = None) -> Iterator[None]:
        """Add a span over the text that is added inside the `with` block."""
        start_position = self.get_position()
        yield
        self.close_span(start_position, type, targets, url)

    def build(self) -> RichText:
        """Return the text and spans that were added so far."""
        # Inner spans close first, so reversing puts the outer one ahead where two have the same extent.
        empty_spans = [span for span in self._spans if span.start == span.end]
        nonempty_spans = [span for span in reversed(self._spans) if span.start < span.end]
        return RichText(text="".join(self._fragments), spans=sort_spans(empty_spans + nonempty_spans))

    def _append_fragment(self, text: str) -> int:
        """Append `text`, after a pending space, and return its start offset."""
        if 0 < self._footnote_offset == self._length:  # The mark has no text, so the numbers around it would merge.
            self._has_pending_space |= self._fragments[-1][-1].isdecimal() and text[0].isdecimal()
        if self._has_pending_space and self._length:
            self._fragments.append(" ")
            self._length += 1
        self._has_pending_space = False
        self._fragments.append(text)
        self._length += len(text)
        return self._length - len(text)
