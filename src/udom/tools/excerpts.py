"""Short excerpts of a paper's text, for results that refer to many components."""

from collections.abc import Collection, Iterator, Sequence

from udom.model import Component, Proof, Reference, RichText, Theorem
from udom.tools.results import Excerpt, build_excerpt
from udom.writers.sentences import find_sentence_ranges

_MAX_REFERENCE_LENGTH = 300


def truncate_rich_text(rich_text: RichText, max_length: int) -> str:
    """Return at most `max_length` characters of `rich_text` and an ellipsis, cut between words and outside formulas."""
    if len(rich_text.text) <= max_length:
        return rich_text.text.strip()
    end = rich_text.text.rfind(" ", 0, max_length) + 1 or max_length
    for span in rich_text.spans:
        if span.type == "math" and span.start < end < span.end:
            end = span.start
    return rich_text.text[:end].strip() + "…"


def find_mentions(components: Sequence[Component], target_ids: Collection[str]) -> Iterator[Excerpt]:
    """Yield the sentences of `components` that cite or cross-reference any of `target_ids`."""
    for component in components:
        if (
            isinstance(component, Theorem | Proof)
            and component.title
            and _find_link_offsets(component.title, target_ids)
        ):
            yield build_excerpt(component, f"{component.label or component.type.capitalize()} ({component.title.text})")
        if offsets := _find_link_offsets(component, target_ids):
            for start, end in find_sentence_ranges(component):
                if any(start <= offset < end for offset in offsets):
                    yield build_excerpt(component, component.text[start:end].strip())


def _find_link_offsets(rich_text: RichText, target_ids: Collection[str]) -> list[int]:
    """Return the offset of the last character of each span that links to one of `target_ids`.

    A footnote marker's span is empty, so its offset is that of the preceding character.
    """
    spans = (span for span in rich_text.spans if span.targets and any(target in target_ids for target in span.targets))
    return [max(0, span.end - 1) for span in spans]


def format_short_reference(reference: Reference) -> str:
    """Format `reference` as first author, title, year and, if known, an arXiv id or DOI."""
    if not (reference.title and reference.authors):
        return truncate_rich_text(reference, _MAX_REFERENCE_LENGTH)
    authors = reference.authors[0] + " et al." * (len(reference.authors) > 1)
    identifier = f"arXiv:{reference.arxiv_id}" if reference.arxiv_id else reference.doi and f"doi:{reference.doi}"
    return ", ".join(str(field) for field in (authors, reference.title, reference.year, identifier) if field)
