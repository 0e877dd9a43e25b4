"""Headings and their levels."""

import re

from udom.model import Component, Heading, Paragraph, Theorem
from udom.readers.html.tree import find_child, find_descendant, get_classes
from udom.readers.html.visitor import HtmlVisitor
from udom.readers.markup.roles import get_content_fields, infer_abstract_and_references
from udom.readers.markup.tree import detach_element, pop_id_keys
from udom.readers.markup.visitor import Element
from udom.text.labels import (
    HEADING_NUMBER,
    extract_heading_number,
    parse_label_number,
    remove_heading_style,
    strip_label_punctuation,
    strip_rich_text,
)
from udom.text.theorem_labels import NUMBER_FIRST_LABEL

_PART, _CHAPTER, _SECTION, _RUN_IN = 1, 2, 3, 6
SECTION_RANKS = {
    "ltx_part": _PART,
    "ltx_chapter": _CHAPTER,
    "ltx_section": _SECTION,
    "ltx_subsection": 4,
    "ltx_subsubsection": 5,
    "ltx_paragraph": _RUN_IN,
    "ltx_subparagraph": 7,
    # These have the rank of a chapter, or of a section if there are no chapters.
    "ltx_appendix": _CHAPTER,
    "ltx_bibliography": _CHAPTER,
    "ltx_acknowledgements": _CHAPTER,
}
_BACK_MATTER = {"ltx_appendix", "ltx_bibliography", "ltx_acknowledgements"}

_STANDARD_HEADING = re.compile(
    r"(?:abstract|introduction|conclusions?|acknowledge?ments?|references|bibliography)[.:]?", re.I
)
MAX_HEADING_CHARS = 120  # A longer bold paragraph is body text.


def visit_section(visitor: HtmlVisitor, element: Element) -> None:
    kind = next(name for name in get_classes(element) if name in SECTION_RANKS)
    if visitor.scope.is_inline:
        visitor.visit_block(element)
        return
    visitor.flush_scope()
    if (title := detach_element(find_child(element, "ltx_title"))) is not None:
        label = strip_label_punctuation(visitor.read_plain_text(detach_element(find_descendant(title, "ltx_tag"))))
        text = strip_rich_text(remove_heading_style(visitor.read_rich_text(title)), " .:", " .:")
        number = parse_label_number(label)
        rank = SECTION_RANKS[kind] + (kind in _BACK_MATTER and not visitor.has_chapters)
        if label or text.text:
            heading = Heading(source="html", level=rank, number=number, keys=pop_id_keys(element))
            heading.label = label if label and label != number else None
            heading.assign_text(text)
            visitor.add_component(heading)
    visitor.visit_children(element)
    visitor.flush_scope()


def infer_outline(components: list[Component]) -> list[Component]:
    """Convert heading ranks to levels starting at 1, and detect manually formatted structure.

    Paragraphs become headings, theorems, the abstract or references where their formatting indicates it.
    """
    headings = [component for component in components if isinstance(component, Heading)]
    top_rank = min((heading.level for heading in headings if heading.level > _PART), default=_SECTION)
    has_parts = any(heading.level == _PART for heading in headings)
    last_block_level = 0  # Level of the last heading that is not a run-in heading.
    for heading in headings:
        if heading.level >= _RUN_IN:
            heading.level += last_block_level + 1 - _RUN_IN
        else:
            last_block_level = heading.level = 1 if heading.level == _PART else heading.level - top_rank + 1 + has_parts
    unnumbered = not any(heading.number for heading in headings)
    return infer_abstract_and_references(
        [
            _parse_theorem(c) or _infer_manual_heading(c, unnumbered) if isinstance(c, Paragraph) else c
            for c in components
        ]
    )


def _parse_theorem(paragraph: Paragraph) -> Theorem | None:
    """Return the theorem that a paragraph states after a bold label such as "(1.1) Theorem:"."""
    match = NUMBER_FIRST_LABEL.match(paragraph.text)
    if not match or match.end() == len(paragraph.text):
        return None
    if not any(span.type == "strong" and span.start < match.end() for span in paragraph.spans):
        return None
    theorem = Theorem(**get_content_fields(paragraph))
    theorem.number, theorem.label = match["number"], match["label"]
    theorem.title = paragraph.copy_range(*match.span("title")) if match["title"] else None
    theorem.assign_text(remove_heading_style(strip_rich_text(paragraph.copy_range(match.end()))))
    return theorem


def _infer_manual_heading(paragraph: Paragraph, may_be_numbered: bool) -> Paragraph | Heading:
    """Return `paragraph` as a heading if it is a standard section title or a bold numbered line.

    Plain TeX and old LaTeX papers format headings manually. Any other paragraph is returned unchanged.
    """
    text = paragraph.text
    if len(text) > MAX_HEADING_CHARS or paragraph.parent:
        return paragraph
    bold_length = sum(span.end - span.start + 1 for span in paragraph.spans if span.type in ("strong", "math"))
    if not _STANDARD_HEADING.fullmatch(text) and not (
        may_be_numbered and bold_length >= len(text) - 1 and HEADING_NUMBER.match(text)
    ):
        return paragraph
    heading = Heading(**get_content_fields(paragraph), level=1)
    heading.assign_text(strip_rich_text(remove_heading_style(paragraph), trailing_chars=" .:"))
    extract_heading_number(heading)
    return heading
