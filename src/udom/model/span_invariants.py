"""The invariants that the spans of a text satisfy. docs/format.md states them for users."""

from collections.abc import Iterator

from udom.model.document import Document
from udom.model.text import RichText, Span

_TYPES_WITH_TARGETS = ("citation", "ref", "footnote")


def find_span_violations(rich: RichText) -> Iterator[str]:
    """Yield a message for each invariant that a span of `rich` violates."""
    enclosing: list[Span] = []
    previous_start = 0
    for span in rich.spans:
        enclosing = [outer for outer in enclosing if outer.end > span.start]
        reasons = list(_check_span(span, rich.text))
        if span.start < previous_start:
            reasons.append("is not ordered by start")
        for outer in enclosing:
            if span.end > outer.end:
                reasons.append(f"extends past the end of the {outer.type} span in which it starts")
            elif outer.type == "math" and span.end > outer.start:
                reasons.append("is inside a math span")
        for reason in reasons:
            yield f"{span.type} span [{span.start}, {span.end}) {reason}"
        enclosing.append(span)
        previous_start = span.start


def find_document_violations(document: Document) -> Iterator[str]:
    """Yield a message, prefixed with its location, for each span invariant that `document` violates."""
    component_ids = {component.id for component in document.components}
    for location, rich in _iter_rich_texts(document):
        for message in find_span_violations(rich):
            yield f"{location}: {message}"
        for span in rich.spans:
            for target in span.targets:
                if target not in component_ids:
                    yield f"{location}: {span.type} span targets {target!r}, which is not a component id"


def _check_span(span: Span, text: str) -> Iterator[str]:
    if not 0 <= span.start <= span.end <= len(text):
        yield f"is out of range for a text of length {len(text)}"
    elif span.type == "footnote" and span.start != span.end:
        yield "is not empty"
    elif span.type != "footnote" and span.start == span.end:
        yield "is empty"
    elif span.type == "math" and not span.is_valid_formula(text):
        yield f"covers {text[span.start : span.end]!r}, which is not a formula between dollars"
    if span.targets and span.type not in _TYPES_WITH_TARGETS:
        yield "has targets"
    if span.type == "link" and not span.url:
        yield "has no url"


def _iter_rich_texts(document: Document) -> Iterator[tuple[str, RichText]]:
    """Yield each rich text of `document` with a description of its location."""
    for component in document.components:
        yield component.id, component
        for index, part in enumerate(component.get_text_parts()):
            if part is not component:
                yield f"{component.id}, part {index}", part
    for index, sub_article in enumerate(document.sub_articles):
        for paragraph in sub_article.paragraphs:
            yield f"sub-article {index}", paragraph
