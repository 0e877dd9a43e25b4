"""Resolution of a paper's citations and cross-references to their target components."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from udom.model import Component, Equation, Reference, RichText, Span
from udom.references.ascii_folding import fold_to_ascii
from udom.references.citations import CitationFinder, NumericStyle
from udom.references.crossrefs import CITATION_MASK, CrossReferenceFinder

_POSSIBLE_LINK = re.compile(r"[\[(§]|[A-Za-z][.,]? ?[\dA-Z]|[A-Za-z]\W*\d")
_MASKED_SPAN_TYPES = {"math", "code", "link"}
# Superscript or parenthesized numbers are citations if they cover this ratio of the bibliography. Exponents and
# equation numbers rarely do.
_MIN_CITED_RATIO = 0.4


class _Passage(NamedTuple):
    component_index: int
    component: Component
    rich_text: RichText
    masked_text: str  # folded to ASCII, with math, code and resolved links masked


def link_citations_and_refs(components: Sequence[Component]) -> None:
    """Resolve `citation` and `ref` spans that have no targets, and add such spans where plain text has them."""
    references = [component for component in components if isinstance(component, Reference)]
    end_indexes, finders = _build_citation_finders(components)
    crossrefs = CrossReferenceFinder(components)
    passages = [
        _Passage(component_index, component, rich_text, _build_masked_text(rich_text))
        for component_index, component in enumerate(components)
        if not isinstance(component, Reference | Equation)
        for rich_text in component.get_text_parts()
        if rich_text.spans or _POSSIBLE_LINK.search(rich_text.text)
    ]
    span_counts = Counter(
        (passage.component.source, span.type) for passage in passages for span in passage.rich_text.spans
    )
    style = _detect_numeric_style(finders[0], passages, references, components)
    for component_index, component, rich_text, masked_text in passages:
        finder = finders[min(bisect_left(end_indexes, component_index), len(finders) - 1)]
        is_pdf = component.source == "pdf"
        # If the source has markup for citations or references, a number typed in brackets is not one.
        is_plain_text_style = {
            span_type: is_pdf or not span_counts[component.source, span_type] for span_type in ("citation", "ref")
        }
        for span in rich_text.spans:
            if span.type == "citation" and not span.targets:
                span.targets = finder.resolve_targets(rich_text.text[span.start : span.end])
        citations = finder.find_in_masked_text(
            rich_text.text, masked_text, rich_text.spans, style if is_plain_text_style["citation"] else None
        )
        refs = crossrefs.find_cross_references(
            _mask_spans(masked_text, citations, CITATION_MASK),
            component_index,
            allow_standalone=is_plain_text_style["ref"] or _has_unresolved_ref(rich_text),
        )
        _add_link_spans(rich_text, [span for span in citations if span.targets or is_pdf], refs)


def _build_citation_finders(components: Sequence[Component]) -> tuple[list[int], list[CitationFinder]]:
    """Return the index of each bibliography's last entry, and a citation finder for each bibliography.

    A supplement may have its own bibliography, numbered from 1 again.
    """
    bibliographies: list[list[Reference]] = [[]]
    end_indexes = [0]
    for component_index, component in enumerate(components):
        if isinstance(component, Reference):
            if component.number == "1" and bibliographies[-1] and bibliographies[-1][0].number == "1":
                bibliographies.append([])
                end_indexes.append(component_index)
            bibliographies[-1].append(component)
            end_indexes[-1] = component_index
    return end_indexes, [CitationFinder(references) for references in bibliographies]


def _build_masked_text(rich_text: RichText) -> str:
    """Fold `rich_text` to ASCII, and mask its math, code, links, citations and resolved cross-references."""
    masked_text = fold_to_ascii(rich_text.text)
    if not rich_text.spans:
        return masked_text
    link_spans = [span for span in rich_text.spans if span.type in ("citation", "ref")]
    masked_spans = [
        span for span in rich_text.spans if span.type in _MASKED_SPAN_TYPES or (span.type == "ref" and span.targets)
    ]
    return _mask_spans(
        _mask_spans(masked_text, masked_spans, "\0"),
        (span for span in link_spans if span.type == "citation"),
        CITATION_MASK,
    )


def _mask_spans(text: str, spans: Iterable[Span], mask_character: str) -> str:
    segments, offset = [], 0
    for span in spans:
        if span.end > offset:
            segments += [text[offset : span.start], mask_character * (span.end - max(offset, span.start))]
            offset = span.end
    return "".join([*segments, text[offset:]])


def _has_unresolved_ref(rich_text: RichText) -> bool:
    return any(span.type == "ref" and not span.targets for span in rich_text.spans)


def _detect_numeric_style(
    finder: CitationFinder, passages: list[_Passage], references: list[Reference], components: Sequence[Component]
) -> NumericStyle:
    """Detect whether numeric citations are in square brackets, superscripts or parentheses."""
    numeric = finder.numeric
    if not numeric:
        return "square"

    def collect_targets(spans: Iterable[Span]) -> set[str]:
        return {target for span in spans for target in span.targets}

    square_targets = collect_targets(
        span
        for _, _, rich_text, masked_text in passages
        for span in numeric.find_in_square_brackets(rich_text.text, masked_text)
    )
    square_targets |= collect_targets(
        span
        for _, _, rich_text, _ in passages
        for span in rich_text.spans
        if span.type == "citation" and "[" in rich_text.text[span.start : span.end]
    )
    min_target_count = max(_MIN_CITED_RATIO * len(references), len(square_targets) + 1)
    if min_target_count > len(references) or len(square_targets) >= _MIN_CITED_RATIO * len(references):
        return "square"
    if (
        len(
            collect_targets(
                span
                for _, _, rich_text, masked_text in passages
                for span in numeric.find_in_superscripts(masked_text, rich_text.spans)
            )
        )
        >= min_target_count
    ):
        return "raised"
    equation_number_targets = {
        id for c in components if isinstance(c, Equation) and c.number for id in numeric.resolve_targets(c.number)
    }
    round_targets = collect_targets(
        span for passage in passages for span in numeric.find_in_parentheses(passage.masked_text)
    )
    return "round" if len(round_targets - equation_number_targets) >= min_target_count else "square"


def _add_link_spans(rich_text: RichText, citations: list[Span], refs: list[Span]) -> None:
    """Add `citations` and `refs` to `rich_text`, except those that overlap an unresolved `ref` span.

    An overlapping `ref` adds its targets to the existing span instead.
    """
    if not citations and not refs:
        return
    unresolved_refs = {
        offset: span
        for span in rich_text.spans
        if span.type == "ref" and not span.targets
        for offset in range(span.start, span.end)
    }
    new_spans = []
    for detected in [*citations, *refs]:
        existing = next(
            (unresolved_refs[offset] for offset in range(detected.start, detected.end) if offset in unresolved_refs),
            None,
        )
        if existing is None:
            new_spans.append(detected)
        elif detected.type == "ref":
            existing.targets = [*existing.targets, *detected.targets]
    rich_text.add_spans(new_spans)
