"""Conversion of Elsevier's body elements to JATS. Table grids and MathML need no change."""

from collections.abc import Callable

from lxml import etree

from udom.readers.markup.tree import detach_element, get_normalized_text
from udom.readers.markup.visitor import Element

_ELSEVIER_TAGS_BY_JATS_TAG = {
    "sec": "sections appendices section abstract-sec conflict-of-interest data-availability nomenclature glossary-sec",
    "ack": "acknowledgment",
    "bio": "biography",
    "title": "section-title",
    "p": "para simple-para note-para salutation",
    "attrib": "source",
    "disp-quote": "displayed-quote",
    "statement": "enunciation",
    "fn": "footnote article-footnote table-footnote",
    "floats-group": "floats",
    "ref-list": "bibliography bibliography-sec further-reading further-reading-sec",
    "kwd": "keyword",
    "term": "def-term glossary-heading",
    "def": "def-description glossary-def",
    "given-names": "given-name",
    "sub": "inf",
    "sc": "small-caps",
    "break": "br hsp vsp",
    "ext-link": "inter-ref",
    "boxed-text": "textbox",
    "supplementary-material": "e-component",
    "inline-graphic": "inline-figure",
}
_JATS_TAGS = {tag: jats_tag for jats_tag, tags in _ELSEVIER_TAGS_BY_JATS_TAG.items() for tag in tags.split()}
_GLYPHS = {"sbnd": "–", "dbnd": "=", "tbnd": "≡", "qbnd": "≣", "rad": "•", "lbond2": "<", "rbond2": ">", "pent": "⬠"}


def rewrite_body_elements(article: Element) -> None:
    """Rewrite the Elsevier elements under `article` in place as their JATS equivalents."""
    for element in list(article.iter()):
        parent = element.getparent()
        if parent is not None and parent.tag == "element-citation" and element.tag != "inter-ref":
            continue
        if rewrite := _REWRITERS.get(element.tag):
            rewrite(element)
        else:
            element.tag = _JATS_TAGS.get(element.tag, element.tag)


def _rewrite_cross_reference(element: Element) -> None:
    if element.tag == "float-anchor":
        element.set("ref-type", "anchor")
        element.text = None
    element.tag = "xref"
    element.set("rid", element.get("refid", ""))


def _rewrite_file_link(element: Element) -> None:
    """Rewrite a `link` to the file of a figure or supplement as a `graphic` or `target`."""
    parent = element.getparent()
    element.tag = "graphic" if parent is not None and parent.tag in ("fig", "table-wrap") else "target"
    element.set("href", element.get("locator", ""))


def _rewrite_figure(element: Element) -> None:
    element.tag = "fig"
    if (caption := element.find("caption")) is not None:
        caption.extend([*element.findall("caption")[1:], *element.findall("source")])


def _rewrite_table(element: Element) -> None:
    element.tag = "table-wrap"
    foot = etree.Element("table-wrap-foot")
    foot.extend([part for part in element if part.tag in ("source", "legend", "table-footnote")])
    element.append(foot)


def _rewrite_formula(element: Element) -> None:
    element.tag = "disp-formula" if element.find("formula") is None else "disp-formula-group"
    for link in element.iterchildren("link"):
        link.tag = "graphic"
        link.set("href", link.get("locator", ""))


def _rewrite_definition_list(element: Element) -> None:
    """Wrap each term and its description in a `def-item`; Elsevier has them as alternating siblings."""
    item = None
    for part in list(element):
        if part.tag == "def-term":
            part.addprevious(item := etree.Element("def-item"))
        if item is not None:
            item.append(part)


def _rewrite_glyph(element: Element) -> None:
    element.text = _GLYPHS.get(element.get("name", ""))
    if element.text is None:
        element.tag = "private-char"
        element.attrib.pop("name", "")


def _rewrite_keywords(element: Element) -> None:
    """Rewrite `keywords` as a `kwd-group`. A nested keyword is the expansion of an abbreviation."""
    element.tag = "kwd-group"
    for expansion in element.findall("keyword/keyword"):
        expansion.tag, expansion.text = "named-content", " "


def _rewrite_textbox_head(element: Element) -> None:
    element.tag = "p" if get_normalized_text(element) else "target"
    detach_element(element.find("author-group"))


_REWRITERS: dict[str, Callable[[Element], None]] = {
    **dict.fromkeys(["cross-ref", "cross-refs", "float-anchor"], _rewrite_cross_reference),
    "link": _rewrite_file_link,
    "figure": _rewrite_figure,
    "table": _rewrite_table,
    "formula": _rewrite_formula,
    "def-list": _rewrite_definition_list,
    "glyph": _rewrite_glyph,
    "keywords": _rewrite_keywords,
    "textbox-head": _rewrite_textbox_head,
}
