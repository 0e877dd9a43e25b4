"""Components of the front matter: title and author notes, abstracts and keywords."""

import re

from lxml import etree

from udom.model import Abstract, Paragraph
from udom.readers.jats.blocks import visit_footnote, visit_section
from udom.readers.jats.visitor import JatsVisitor
from udom.readers.markup.tree import detach_element, get_normalized_text
from udom.readers.markup.visitor import Element

_SECONDARY_ABSTRACT_TYPE = re.compile(
    "graphic|highlight|teaser|toc|summary|precis|key-?points|short|video|editor", re.I
)
_PUBLISHER_KEYWORD_TYPE = re.compile("auto-generated|hierarchical|npg-subject")


def visit_front_matter(visitor: JatsVisitor, element: Element) -> None:
    meta = element.find("article-meta")
    if meta is None:
        return
    for marker in meta.iterfind("title-group/article-title//xref"):
        visitor.visit_element(marker)
    for note in meta.findall("title-group//fn") + meta.findall("author-notes/fn"):
        visit_footnote(visitor, note)
    abstracts = meta.findall("abstract")
    main_abstract = min(abstracts, key=_rank_abstract, default=None)
    if main_abstract is not None:
        _add_abstract(visitor, main_abstract)
    for group in meta.iterfind("kwd-group"):
        _add_keywords(visitor, group)
    for abstract in [*abstracts, *meta.findall("trans-abstract")]:
        abstract_type = abstract.get("abstract-type", "")
        if abstract is not main_abstract and abstract_type not in ("toc", "teaser"):
            visitor.in_box = True  # A heading would become the parent of the body's first paragraphs.
            visit_section(visitor, abstract, abstract_type.replace("-", " ").capitalize() or "Abstract")
            visitor.flush_scope()
            visitor.in_box = False


def _rank_abstract(abstract: Element) -> tuple[bool, bool]:
    """Return a sort key that is lowest for the main abstract."""
    abstract_type = abstract.get("abstract-type", "")
    return bool(_SECONDARY_ABSTRACT_TYPE.search(abstract_type)), bool(abstract_type)


def _add_abstract(visitor: JatsVisitor, abstract: Element) -> None:
    """Add the paragraphs of `abstract`; section titles become prefixes of their first paragraphs."""
    visitor.flush_scope()
    detach_element(abstract.find("title"))
    for part in list(abstract.iter("sec")):
        part.tag = "disp-quote"
        title, first_paragraph = part.find("title"), part.find("p")
        if title is not None and first_paragraph is not None and get_normalized_text(title):
            detach_element(title)
            first_paragraph.text = f"{get_normalized_text(title).rstrip('.:')}: {first_paragraph.text or ''}"
    visitor.scope.paragraph_type = Abstract
    visitor.visit_block(abstract)
    visitor.scope.paragraph_type = Paragraph


def _add_keywords(visitor: JatsVisitor, group: Element) -> None:
    keywords = [keyword for keyword in group.iter("kwd", "compound-kwd") if get_normalized_text(keyword)]
    if not keywords or _PUBLISHER_KEYWORD_TYPE.search(group.get("kwd-group-type", "")):
        return
    visitor.write_text(f"{get_normalized_text(group.find('title')).rstrip(' :') or 'Keywords'}: ")
    for keyword in keywords:
        for part in keyword.iter("compound-kwd-part"):
            etree.SubElement(part, "break")
        visitor.scope.text.add_rich_text(visitor.read_rich_text(keyword))
        visitor.write_text("" if keyword is keywords[-1] else "; ")
    visitor.end_paragraph()
