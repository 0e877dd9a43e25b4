"""Theorems, proofs, lists and footnotes."""

import re

from udom.model import Footnote, Proof, RichText, Theorem, to_plain_text
from udom.readers.html.tree import find_child, find_descendant, get_classes, has_class
from udom.readers.html.visitor import HtmlVisitor
from udom.readers.markup.tree import detach_element, get_normalized_text, pop_id_keys
from udom.readers.markup.visitor import Element
from udom.text.labels import parse_label_number, remove_heading_style, strip_label_punctuation, strip_rich_text

# Other roles contain publisher metadata, such as the volume, page range or submission number.
_FOOTNOTE_ROLES = {"footnote", "footnotetext", "endnote", "endnotetext", "thanks", "titlenote", "tnote", "margin"}
_BULLETS = {r"$\bullet$": "•", r"$\circ$": "◦", r"$\cdot$": "·", "$-$": "–"}
_QED_SYMBOL = re.compile(r"\s*(?:[∎□■◻]|\$(?:\\hfill|\\q?quad|\s)*\\(?:qed|Box|(?:black)?square)\$)$")
_QED_SEARCH_CHARS = 40  # The symbol ends the text, so only this suffix is searched.


def visit_theorem(visitor: HtmlVisitor, element: Element) -> None:
    visitor.flush_scope()
    heading = detach_element(find_child(element, "ltx_title"))
    label = (
        strip_label_punctuation(visitor.read_plain_text(detach_element(find_descendant(heading, "ltx_tag"))))
        if heading is not None
        else ""
    )
    title = _read_statement_title(visitor, heading)
    if not label and title:
        label, title = to_plain_text(title), None
    statement: Theorem | Proof = Theorem(
        source="html", label=label or None, number=parse_label_number(label), title=title
    )
    if label == "Proof":
        statement = Proof(source="html", title=title and RichText(text=f"Proof ({to_plain_text(title)})"))
    _add_statement(visitor, element, statement)


def visit_proof(visitor: HtmlVisitor, element: Element) -> None:
    visitor.flush_scope()
    title = _read_statement_title(visitor, detach_element(find_child(element, "ltx_title")))
    _add_statement(visitor, element, Proof(source="html", title=None if title and title.text == "Proof" else title))


def visit_list(visitor: HtmlVisitor, element: Element) -> None:
    with visitor.open_list():
        visitor.register_anchor(element)
        term = None
        for item in element:
            if item.tag == "dt":
                term = to_plain_text(visitor.read_isolated_text(item))
                visitor.register_anchor(item)
                continue
            marker = term or to_plain_text(visitor.read_isolated_text(detach_element(find_child(item, "ltx_tag"))))
            with visitor.open_list_item(_BULLETS.get(marker, marker)):
                visitor.visit_children(item)
            term = None


def visit_note(visitor: HtmlVisitor, element: Element) -> None:
    """Read an `ltx_note` as a footnote, a footnote marker, an affiliation or a DOI, based on its role."""
    role = next((name.removeprefix("ltx_role_") for name in get_classes(element) if name.startswith("ltx_role_")), "")
    content, marker = (
        find_descendant(element, "ltx_note_content"),
        visitor.read_plain_text(find_child(element, "ltx_note_mark")),
    )
    if content is None:
        return
    if role in ("footnotemark", "endnotemark"):
        visitor.scope.text.add_footnote_marker(f"#note {marker}")
    elif role == "institutetext":
        visitor.affiliations_by_marker[marker] = to_plain_text(visitor.read_isolated_text(content)).strip(" ,;")
    elif role in _FOOTNOTE_ROLES or not role:
        # LaTeXML uses a dagger as the marker of an unnumbered note.
        number = None if marker == "†" and find_child(content, "ltx_tag") is None else marker or None
        keys = pop_id_keys(element) + ([f"#note {marker}"] if role.endswith("text") else [])
        insert_marker = (
            bool(visitor.scope.text) and not role.endswith("text") and not has_class(element, "ltx_note_frontmatter")
        )
        visitor.add_footnote(Footnote(source="html", number=number, keys=keys), content, insert_marker=insert_marker)
    elif role == "doi":
        visitor.metadata.doi = next(iter(re.findall(r"10\.\d{4,}/\S+", get_normalized_text(content))), None)


def _read_statement_title(visitor: HtmlVisitor, heading: Element | None) -> RichText | None:
    """Return the text of `heading` without style, punctuation or parentheses, or None if it is empty."""
    title = strip_rich_text(remove_heading_style(visitor.read_rich_text(heading)), " .:", " .:")
    if title.text.startswith("(") and title.text.endswith(")"):
        title = strip_rich_text(title.copy_range(1, len(title.text) - 1))
    return title if title.text else None


def _add_statement(visitor: HtmlVisitor, element: Element, statement: Theorem | Proof) -> None:
    """Add `statement` with the content of `element`, removing end-of-proof symbols."""
    statement.keys = pop_id_keys(element)
    start, was_in_theorem = len(visitor.scope.components), visitor.in_theorem
    visitor.in_theorem = isinstance(statement, Theorem)
    with visitor.open_statement(statement):
        visitor.visit_children(element)
    visitor.in_theorem = was_in_theorem
    components = visitor.scope.components
    for component in components[start:]:
        for part in component.get_text_parts():
            if match := _QED_SYMBOL.search(part.text[-_QED_SEARCH_CHARS:]):
                part.assign_text(part.copy_range(0, len(part.text) - len(match[0])))
    components[start:] = [c for c in components[start:] if c.text or c.type != "paragraph"]
