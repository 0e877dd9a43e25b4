"""Detection of abstracts and references that a source has only as paragraphs under a heading."""

import re
from collections.abc import Iterable
from itertools import count
from typing import Any

from udom.model import Abstract, Component, Heading, Paragraph, Reference, join_rich_texts
from udom.text.labels import strip_rich_text

BIBLIOGRAPHY_TITLES = ("references", "bibliography", "literature cited", "references and notes")
_RUN_IN_ABSTRACT = re.compile(r"(?:Abstract|ABSTRACT)(?: ?[.:—–] ?(?=\S)| (?=[A-Z]\w* [a-z]))")
_ENTRY_LABEL = re.compile(r"\[([\w+]{1,8})\] ?|(\d{1,3})\. ")


def infer_abstract_and_references(components: list[Component]) -> list[Component]:
    """Return `components` with paragraphs converted to abstract or references, based on their heading.

    A type is inferred only if `components` has no component of that type.
    """
    present_types = {component.type for component in components}
    return list(_reclassify_paragraphs(components, "abstract" not in present_types, "reference" not in present_types))


def get_content_fields(paragraph: Paragraph) -> dict[str, Any]:
    """Return the fields of `paragraph` except `type`, to construct a component of another type."""
    return {name: value for name, value in paragraph if name != "type"}


def _reclassify_paragraphs(
    components: list[Component], infer_abstract: bool, infer_references: bool
) -> Iterable[Component]:
    """Yield `components`, with paragraphs converted to abstract or references as the flags allow."""
    heading_text, heading_count = "", 0
    entry: Reference | None = None
    for component in components:
        if isinstance(component, Heading):
            heading_text, entry = component.text.lower().strip(".:"), None
            heading_count += 1
            if not (infer_abstract and heading_text == "abstract"):
                yield component
        elif isinstance(component, Paragraph) and infer_abstract and heading_text == "abstract":
            heading_text = ""  # The end of an abstract is not marked, and most have one paragraph.
            yield Abstract(**get_content_fields(component))
        elif (
            isinstance(component, Paragraph)
            and infer_abstract
            and not heading_count
            and (match := _RUN_IN_ABSTRACT.match(component.text))
        ):
            infer_abstract = False
            component.assign_text(component.copy_range(match.end()))
            yield Abstract(**get_content_fields(component))
        elif isinstance(component, Paragraph) and infer_references and heading_text in BIBLIOGRAPHY_TITLES:
            reference = _to_reference(component)
            if entry is not None and entry.label and not reference.label:  # Split by a column or page break.
                entry.assign_text(join_rich_texts([entry, reference], "" if entry.text.endswith("-") else " "))
                entry.position.boxes += reference.position.boxes
            else:
                *earlier_entries, entry = _split_numbered_references(reference)
                yield from (*earlier_entries, entry)
        else:
            yield component


def _split_numbered_references(reference: Reference) -> list[Reference]:
    """Split `reference` into one entry per consecutive "[n]" label in its text.

    Entries separated only by line breaks are parsed as a single paragraph.
    """
    if reference.label != f"[{reference.number}]" or not (reference.number or "").isdecimal():
        return [reference]
    full_text = reference.copy_range(0)
    entries, start = [reference], 0
    for number in count(int(reference.number or "") + 1):
        label = f"[{number}]"
        end = full_text.text.find(f" {label}", start)
        entries[-1].assign_text(strip_rich_text(full_text.copy_range(start, end if end >= 0 else None)))
        if end < 0:
            break
        entries.append(
            Reference(source=reference.source, number=str(number), label=label, confidence=reference.confidence)
        )
        start = end + len(label) + 1
    return entries


def _to_reference(paragraph: Paragraph) -> Reference:
    reference = Reference(**get_content_fields(paragraph))
    if label := _ENTRY_LABEL.match(paragraph.text):
        reference.number, reference.label = label[1] or label[2], label[0].strip()
        reference.assign_text(paragraph.copy_range(label.end()))
    return reference
