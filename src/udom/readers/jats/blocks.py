"""Sections, lists, statements, code and footnotes."""

import re
from collections.abc import Callable
from string import ascii_lowercase

from lxml import etree

from udom.model import Footnote, Heading, Proof, Theorem, to_plain_text
from udom.readers.jats.visitor import JatsVisitor
from udom.readers.markup.tree import detach_element, get_normalized_text, pop_id_keys
from udom.readers.markup.visitor import Element
from udom.text.labels import (
    extract_heading_number,
    parse_label_number,
    remove_heading_style,
    strip_brackets,
    strip_label_punctuation,
    strip_rich_text,
)
from udom.text.numerals import format_roman

_DEFAULT_TITLES = {"ack": "Acknowledgements", "glossary": "Glossary", "app": "Appendix"}
_FOOTNOTE_MARKER_PARENTS = ("p", "title", "td", "th", "entry", "italic", "bold")
_MIN_NUMBERED_TITLES = 3  # With fewer, "E. Coli" or "16 S" is more likely than a section number.


def _format_letter_marker(position: int) -> str:
    return ascii_lowercase[(position - 1) % 26] + "."


def _format_roman_marker(position: int) -> str:
    return f"{format_roman(position)}."


_MARKER_FORMATTERS: dict[str, Callable[[int], str]] = {
    "order": "{}.".format,
    "alpha-lower": _format_letter_marker,
    "alpha-upper": lambda position: _format_letter_marker(position).upper(),
    "roman-lower": _format_roman_marker,
    "roman-upper": lambda position: _format_roman_marker(position).upper(),
}


def visit_section(visitor: JatsVisitor, element: Element, default_title: str = "") -> None:
    visitor.flush_scope()
    label = strip_label_punctuation(visitor.extract_label(element))
    title = strip_rich_text(
        remove_heading_style(visitor.read_rich_text(detach_element(element.find("title")))), trailing_chars=" .:"
    )
    if not label and not title.text and element.find("sec/title") is None:
        title.text = default_title or _DEFAULT_TITLES.get(element.tag, "")
    if not title.text and " " in label:  # A label such as "Appendix A" is the whole title.
        title.text = label
    has_heading = bool(label or title.text) and not visitor.scope.is_inline and not visitor.in_box
    if has_heading:
        heading = Heading(source="jats", level=1, keys=pop_id_keys(element), text=title.text, spans=title.spans)
        if label:
            heading.number = parse_label_number(label)
            heading.label = None if label in (heading.number, title.text) else label
        elif visitor.numbered_title_count >= _MIN_NUMBERED_TITLES or re.match(r"\d+\.|Appendix", title.text):
            extract_heading_number(heading)
        heading.level = visitor.section_level + 1
        visitor.add_component(heading)
    else:
        with visitor.open_span("strong"):
            visitor.write_text(f"{label} ")
            visitor.scope.text.add_rich_text(title)
        visitor.write_text(" ")
    visitor.section_level += has_heading
    visitor.visit_block(element)
    visitor.section_level -= has_heading


def visit_list(visitor: JatsVisitor, element: Element) -> None:
    format_marker = _MARKER_FORMATTERS.get(element.get("list-type", ""))
    for title in element.iterchildren("title"):
        visitor.visit_block(title)
    visitor.register_anchor(element)
    with visitor.open_list():
        for position, item in enumerate(element.iterchildren("list-item"), 1):
            with visitor.open_list_item(
                visitor.extract_label(item) or (format_marker(position) if format_marker else None)
            ):
                visitor.visit_children(item)


def visit_definition_list(visitor: JatsVisitor, element: Element) -> None:
    for title in element.iterchildren("title"):
        visitor.visit_block(title)
    with visitor.open_list():
        for item in element.iterchildren("def-item", "def-list"):
            if item.tag == "def-list":
                visit_definition_list(visitor, item)
                continue
            term = visitor.read_rich_text(detach_element(item.find("term")))
            # A marker is plain text, so a term with a formula or subscript goes into the item's text.
            is_plain = all(span.type in ("strong", "emphasis") for span in term.spans)
            with visitor.open_list_item(term.text if is_plain else None):
                if not is_plain:
                    visitor.scope.text.add_rich_text(term)
                    visitor.write_text(": ")
                    etree.strip_tags(item, "p")
                visitor.visit_children(item)


def visit_statement(visitor: JatsVisitor, element: Element) -> None:
    visitor.flush_scope()
    label = strip_label_punctuation(visitor.extract_label(element))
    title = strip_rich_text(
        remove_heading_style(visitor.read_rich_text(detach_element(element.find("title")))), " .:", " .:"
    )
    if not label:
        label, title = to_plain_text(title), title.copy_range(0, 0)
    statement: Theorem | Proof
    if re.match("(?i)proof", element.get("content-type") or label):
        title_text = title.text or label
        title.text = title_text
        statement = Proof(source="jats", title=title if title_text.lower() not in ("", "proof") else None)
    else:
        statement = Theorem(
            source="jats", label=label or None, number=parse_label_number(label), title=title if title.text else None
        )
    statement.keys = pop_id_keys(element)
    with visitor.open_statement(statement):
        visitor.visit_children(element)


def visit_code(visitor: JatsVisitor, element: Element) -> None:
    visitor.add_code_block(element, "".join(map(str, element.itertext())), element.get("language"))


def visit_footnote(visitor: JatsVisitor, element: Element) -> None:
    """Add the `fn` element as a footnote and empty it, so that it is added only at its first marker."""
    parent = element.getparent()
    insert_marker = (
        parent is not None and parent.tag in _FOOTNOTE_MARKER_PARENTS and element.get("id") not in visitor.linked_ids
    )
    number = strip_brackets(visitor.extract_label(element).rstrip(".")) or None
    if len(element) or get_normalized_text(element):
        note = etree.Element("fn")  # Empty the original first, since a footnote may refer to itself.
        note.text, note[:] = element.text, list(element)
        element.text = None
        visitor.add_footnote(
            Footnote(source="jats", number=number, keys=pop_id_keys(element)), note, insert_marker=insert_marker
        )


def visit_footnote_group(visitor: JatsVisitor, element: Element) -> None:
    """Add the footnotes of an `fn-group` that no marker has referred to.

    Unlabeled ones are statements, for example on funding, and become paragraphs of a section.
    """
    visitor.flush_scope()
    unread = [note for note in element.iterchildren("fn") if get_normalized_text(note)]
    for note in unread:
        if note.find("label") is None and (element.find("title") is not None or note.get("fn-type")):
            note.tag = "disp-quote"
    if any(note.tag != "fn" for note in unread):
        visit_section(visitor, element, "Notes")
    else:
        for note in unread:
            visit_footnote(visitor, note)
    visitor.flush_scope()
