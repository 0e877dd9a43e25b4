"""Assignment of component ids, and resolution of the readers' keys to those ids."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

from udom.model import Component, Heading, ParseResult

_ID_PREFIXES = {
    "heading": "sec",
    "paragraph": "p",
    "equation": "eq",
    "table": "tab",
    "figure": "fig",
    "reference": "ref",
    "list": "list",
    "theorem": "thm",
    "proof": "proof",
    "algorithm": "alg",
    "code": "code",
    "footnote": "fn",
}
_MAX_SLUG_LENGTH = 40
_MAX_NUMBER_LENGTH = 7  # in text this short an apostrophe is a prime, as in equation 3'


def add_key_namespaces(parse_result: ParseResult) -> None:
    """Prefix every key, parent and span target in `parse_result` with its source and namespace, in place.

    Two readers may generate the same key, and a label may equal a citation key.
    """

    def qualify_key(key: str, is_citation_key: bool) -> str:
        return f"{parse_result.source}{'@' if is_citation_key else ':'}{key}"

    for component in parse_result.components:
        component.keys = [qualify_key(key, component.type == "reference") for key in component.keys]
        component.parent = component.parent and qualify_key(component.parent, False)
        for part in component.get_text_parts():
            for span in part.spans:
                if span.targets:
                    span.targets = [qualify_key(key, span.type == "citation") for key in span.targets]


def assign_component_ids(components: Sequence[Component]) -> None:
    """Give each component a unique id, then resolve parents and span targets to those ids."""
    id_counts: Counter[str] = Counter()
    for component, base_id in zip(components, _generate_base_ids(components), strict=True):
        component.id = base_id
        while component.id in id_counts:
            id_counts[base_id] += 1
            component.id = f"{base_id}-{id_counts[base_id]}"
        id_counts[component.id] = 1
    _resolve_keys(components)


def _generate_base_ids(components: Sequence[Component]) -> Iterator[str]:
    """Yield an id for each component, such as "eq:4" or "sec:3.2:p1". The ids may contain duplicates."""
    restarting_levels = _find_restarting_heading_levels(components)
    sections: list[tuple[int, str]] = []
    counts: Counter[str] = Counter()
    for component in components:
        number = _slugify_text(component.number or "")
        if isinstance(component, Heading) and (number or component.level == 1 or not sections):
            sections = [section for section in sections if section[0] < component.level]
            if number.isalnum() and component.level in restarting_levels and sections:
                section_id = f"{sections[-1][1]}.{number}"
            else:
                slug = number or _slugify_text(component.text.lower())[:_MAX_SLUG_LENGTH].strip("-.")
                section_id = f"sec:{slug or 'untitled'}"
            sections.append((component.level, section_id))
            yield section_id
        elif component.type == "abstract":
            yield "abstract"
        elif component.type == "reference":
            counts["ref"] += 1
            yield f"ref:{number or counts['ref']}"
        elif number:
            yield f"{_ID_PREFIXES[component.type]}:{number}"
        else:
            kind = "h" if component.type == "heading" else _ID_PREFIXES[component.type]
            prefix = f"{sections[-1][1] if sections else 'front'}:{kind}"
            counts[prefix] += 1
            yield f"{prefix}{counts[prefix]}"


def _find_restarting_heading_levels(components: Sequence[Component]) -> set[int]:
    """Return the heading levels whose numbers restart in each section.

    Some document classes number subsections A, B, C in every section, and such a subsection is cited as "II.A".
    """
    headings = [c for c in components if isinstance(c, Heading) and c.number]
    top_level_numbers = {heading.number for heading in headings if heading.level == 1}
    number_counts = Counter((heading.level, heading.number) for heading in headings)
    return {
        level
        for (level, number), count in number_counts.items()
        if level > 1 and (count > 1 or number in top_level_numbers or number == "A")
    }


def _slugify_text(text: str) -> str:
    """Return `text` reduced to characters that are safe in a URL, an HTML attribute and a file name."""
    decomposed = unicodedata.normalize(
        "NFKD", text.replace("'", "p").replace("′", "p") if len(text) <= _MAX_NUMBER_LENGTH else text
    )
    return re.sub(r"[^A-Za-z0-9.]+", "-", re.sub(r"\\[A-Za-z]+|[\u0300-\u036f]", "", decomposed)).strip("-.")


def _resolve_keys(components: Sequence[Component]) -> None:
    """Replace the keys in parents and span targets with component ids, and drop reader-generated keys."""
    ids_by_key = {key: component.id for component in components for key in component.keys}
    headings: list[Heading] = []
    for component in components:
        if isinstance(component, Heading):
            headings = [heading for heading in headings if heading.level < component.level]
        container_id = ids_by_key.get(component.parent or "")
        component.parent = (
            container_id if container_id not in (None, component.id) else headings[-1].id if headings else None
        )
        if isinstance(component, Heading):
            headings.append(component)
        unqualified_keys = (re.split("[:@]", key, maxsplit=1)[1] for key in component.keys)
        component.keys = list(dict.fromkeys(key for key in unqualified_keys if not key.startswith("#")))
        for part in component.get_text_parts():
            for span in part.spans:
                if span.targets:
                    span.targets = list(dict.fromkeys(ids_by_key[key] for key in span.targets if key in ids_by_key))
