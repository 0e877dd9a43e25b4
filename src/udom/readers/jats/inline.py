"""Inline styles, links and cross-references."""

from udom.model import SpanType
from udom.readers.jats import formulas
from udom.readers.jats.blocks import visit_footnote
from udom.readers.jats.visitor import JatsVisitor
from udom.readers.markup.tree import get_normalized_text
from udom.readers.markup.visitor import Element
from udom.text.labels import IMAGE_PLACEHOLDER

STYLES: dict[str, SpanType] = {
    "bold": "strong",
    "italic": "emphasis",
    "monospace": "code",
    "sub": "subscript",
    "sup": "superscript",
}
_PREFERRED_ALTERNATIVES = ("table", "code", "preformat", "textual-form", "graphic", "inline-graphic")


def visit_styled_text(visitor: JatsVisitor, element: Element) -> None:
    with visitor.apply_style(STYLES[element.tag]):
        visitor.visit_children(element)


def visit_cross_reference(visitor: JatsVisitor, element: Element) -> None:
    target_ids = element.get("rid", "").split()
    target = visitor.elements_by_id.get(target_ids[0]) if target_ids else None
    if target is not None and target.tag == "fn" and next(target.iterancestors("table-wrap"), None) is None:
        visitor.scope.text.add_footnote_marker(f"#{target_ids[0]}")
        visit_footnote(visitor, target)
        return
    if target is not None and next(target.iterancestors("table-wrap-foot"), None) is not None:
        with visitor.open_span("superscript"):
            visitor.visit_children(element)
        return
    is_citation = element.get("ref-type") == "bibr" or (target is not None and target.tag == "ref")
    with visitor.open_span("citation" if is_citation else "ref", [f"#{target_id}" for target_id in target_ids]):
        visitor.visit_children(element)
    if (
        not element.tail
        and (next_element := element.getnext()) is not None
        and next_element.get("ref-type") == "bibr"
        and is_citation
    ):
        visitor.write_text(", ")  # The publisher's style sheet would add the separator.


def visit_external_link(visitor: JatsVisitor, element: Element) -> None:
    url = element.get("href", "")
    if not len(element) and not (element.text or "").strip():
        element.text = url
    url = url or get_normalized_text(element)
    visitor.visit_link(element, f"https://doi.org/{url}" if url.startswith("10.") else url)


def visit_with_trailing_space(visitor: JatsVisitor, element: Element) -> None:
    visitor.visit_children(element)
    visitor.write_text(" ")


def visit_person_name(visitor: JatsVisitor, element: Element) -> None:
    for part in list(element)[:-1]:
        part.tail = part.tail or " "
    visitor.visit_children(element)


def visit_inline_graphic(visitor: JatsVisitor, element: Element) -> None:
    """Write the alt text of a character or formula that is an image, or else a placeholder."""
    alt_text = get_normalized_text(element.find("alt-text")) or element.get("name")
    visitor.scope.error_count += not alt_text
    visitor.write_text(alt_text or IMAGE_PLACEHOLDER)


def visit_alternatives(visitor: JatsVisitor, element: Element) -> None:
    """Visit only the most informative of the alternative representations in `element`."""
    if next(element.iterchildren("tex-math", "math"), None) is not None:
        formulas.visit_inline_formula(visitor, element)
        return
    candidates = [candidate for tag in _PREFERRED_ALTERNATIVES for candidate in element.iterchildren(tag)] or list(
        element
    )
    for candidate in candidates[:1]:
        visitor.visit_element(candidate)
