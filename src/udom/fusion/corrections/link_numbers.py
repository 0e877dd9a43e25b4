"""Renumbering of the citations and cross-references that were not found in the PDF."""

import re
from collections.abc import Iterable, Mapping, Sequence

from udom.fusion.alignment.normalization import SpanRange
from udom.model import Component, Reference
from udom.references import parse_reference

_NUMERIC_CITATION = re.compile(r"\[[\d,;–\s-]+\]")


def map_keys_to_numbers(components: Iterable[Component]) -> dict[str, str | None]:
    return {key: component.number for component in components for key in component.keys}


def renumber_link_spans(
    span_ranges: Iterable[SpanRange], source_numbers: Mapping[str, str | None], components: Iterable[Component]
) -> None:
    """Rewrite the text of each of `span_ranges` whose target now has another number than in `source_numbers`."""
    targets = {key: component for component in components for key in component.keys}
    for _, _, part, span in span_ranges:
        keys = [key for key in span.targets if key in targets]
        if not keys or all(source_numbers.get(key) in (None, targets[key].number) for key in keys):
            continue
        text = part.text[span.start : span.end]
        if span.type == "citation":
            references = list(
                {id(reference): reference for key in keys if isinstance(reference := targets[key], Reference)}.values()
            )
            if _NUMERIC_CITATION.fullmatch(text) and (citation := _format_citation(references)):
                part.replace_range(span.start, span.end, citation)
        elif (old_number := source_numbers.get(keys[0])) and (new_number := targets[keys[0]].number):
            if match := re.search(rf"(?<![\w.]){re.escape(old_number)}(?!\.?\d)", text):
                part.replace_range(span.start + match.start(), span.start + match.end(), new_number)


def _format_citation(references: Sequence[Reference]) -> str | None:
    """Return a numeric citation of `references`, else an author-year one, else None."""
    if references and all(reference.number for reference in references):
        return f"[{', '.join(reference.number or '' for reference in references)}]"
    for reference in references:
        parse_reference(reference)
    if references and all(reference.authors and reference.year for reference in references):
        return f"({'; '.join(f'{_format_surnames(reference.authors)}, {reference.year}' for reference in references)})"
    return None


def _format_surnames(authors: Sequence[str]) -> str:
    names = [name.split(",")[0] if "," in name else name.rsplit(" ", 1)[-1] for name in authors]
    return " and ".join(names) if len(names) <= 2 else f"{names[0]} et al."
