"""The fields and spans that a selected component takes from its counterpart in another source."""

from udom.fusion.alignment.normalization import normalize_text
from udom.fusion.preference import score_candidate
from udom.math import is_renderable
from udom.model import Component, Figure, Heading, Reference, RichText, Span

_REFERENCE_FIELDS = ("authors", "title", "year", "venue", "doi", "arxiv_id", "url")
_CONTEXT_WINDOW = 8  # characters searched for the punctuation beside a span


def inherit_fields(selected: Component, discarded: Component, *, is_one_to_one: bool, is_from_primary: bool) -> None:
    """Copy keys, missing fields and better spans from `discarded` to the `selected` version of a component.

    `is_one_to_one` means that each source has exactly one component here, of the same type. With `is_from_primary`,
    `discarded` is from the primary source, whose numbering and nesting apply throughout the document.
    """
    selected.keys += discarded.keys
    if is_from_primary and selected.type == discarded.type:
        selected.parent = discarded.parent
        if is_one_to_one:
            selected.number, selected.label = discarded.number, discarded.label
        if isinstance(selected, Heading) and isinstance(discarded, Heading):
            selected.level = discarded.level
    if (
        isinstance(selected, Figure)
        and isinstance(discarded, Figure)
        and discarded.source == "latex"
        and discarded.images
    ):
        selected.images, selected.subfigures = discarded.images, discarded.subfigures  # only LaTeX has image files
    if isinstance(selected, Reference) and isinstance(discarded, Reference):
        for name in _REFERENCE_FIELDS:
            setattr(selected, name, getattr(selected, name) or getattr(discarded, name))
    if (
        is_one_to_one
        and selected.type != "equation"
        and len(selected.get_text_parts()) == len(discarded.get_text_parts())
    ):
        for part, discarded_part in zip(selected.get_text_parts(), discarded.get_text_parts(), strict=True):
            if part.spans and discarded_part.spans:
                _select_best_spans("math", part, discarded_part, selected, discarded)
                _select_best_spans("citation", part, discarded_part, selected, discarded)
                _select_best_spans("ref", part, discarded_part, selected, discarded)


def _select_best_spans(
    span_type: str, part: RichText, discarded_part: RichText, selected: Component, discarded: Component
) -> None:
    """Replace each span of `span_type` in `part` with the one in `discarded_part`, if that scores higher.

    Formulas and citations have their own source preference.
    """
    selected_spans, discarded_spans = (
        [span for span in rich.spans if span.type == span_type] for rich in (part, discarded_part)
    )
    if len(selected_spans) != len(discarded_spans):
        return
    content_type = "citation" if span_type == "ref" else span_type
    for current, alternative in zip(selected_spans, discarded_spans, strict=True):
        text, alternative_text = (
            part.text[current.start : current.end],
            discarded_part.text[alternative.start : alternative.end],
        )
        if span_type == "math":
            if text == alternative_text or is_renderable(text[1:-1]):
                continue
        elif normalize_text(text) == normalize_text(alternative_text):
            current.targets = current.targets + alternative.targets
        current_score = score_candidate(content_type, selected.source, _get_span_confidence(current, text, selected))
        alternative_score = score_candidate(
            content_type, discarded.source, _get_span_confidence(alternative, alternative_text, discarded)
        )
        # One source may count a reference's brackets, or the word before it, as part of it, and the other not.
        if (
            alternative_score > current_score
            and text != alternative_text
            and _get_adjacent_characters(part, current) == _get_adjacent_characters(discarded_part, alternative)
        ):
            current.targets, current.guessed = alternative.targets, alternative.guessed
            _copy_span_content(part, current, discarded_part, alternative)


def _copy_span_content(part: RichText, span: Span, source: RichText, source_span: Span) -> None:
    """Replace the text of `span` with that of `source_span`, including the formulas inside it."""
    start, content = span.start, source.copy_range(source_span.start, source_span.end)
    part.spans = [
        existing for existing in part.spans if existing.type != "math" or not start <= existing.start < span.end
    ]
    part.replace_range(start, span.end, content.text)
    part.add_spans(
        inner.copy_with_range(inner.start + start, inner.end + start) for inner in content.spans if inner.type == "math"
    )


def _get_adjacent_characters(part: RichText, span: Span) -> tuple[str, str]:
    """Return the two non-space characters before `span` and the one after it."""
    before, after = (
        part.text[max(0, span.start - _CONTEXT_WINDOW) : span.start],
        part.text[span.end : span.end + _CONTEXT_WINDOW],
    )
    return before.replace(" ", "")[-2:], after.replace(" ", "")[:1]


def _get_span_confidence(span: Span, text: str, component: Component) -> float:
    """Return the confidence in `span`: 0 for a formula that does not render or for an unresolved link."""
    if span.type == "math":
        return component.confidence if is_renderable(text[1:-1]) else 0
    return 0 if "?" in text or not span.targets else 1
