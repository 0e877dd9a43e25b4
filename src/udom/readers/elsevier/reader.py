"""Parsing of a response of Elsevier's article API, or of a standalone article in its DTD."""

import re

from lxml import etree

from udom.model import Diagnostic, ParseResult
from udom.readers.elsevier.bibliography import rewrite_bibliography
from udom.readers.elsevier.head import build_front_matter
from udom.readers.elsevier.text import rewrite_body_elements
from udom.readers.jats.reader import build_closed_access_error, read_publisher_article
from udom.readers.markup.visitor import Element
from udom.text import xml_parser
from udom.text.fulltext import extract_elsevier_ids, find_elsevier_article, has_elsevier_text

_HEAD_TAGS = ("head", "simple-head", "book-review-head")
_BACK_MATTER_TAGS = ("conflict-of-interest", "acknowledgment", "appendices")
# Old articles were scanned, and their OCR text is a single unstructured string.
_RAW_CONFIDENCE = 0.6
_RAW_PARAGRAPH = re.compile(r"\S.{0,800}.{0,1200}?(?:[a-z]{2}[.?!](?=\s+[A-Z])|\Z)|\S.{0,2000}\S*", re.S)


def read_elsevier(data: bytes) -> ParseResult:
    """Parse the Elsevier XML in `data` into components; raise an error if it has no full text."""
    root, unknown_entities = xml_parser.parse_xml(data)
    ids = extract_elsevier_ids(root)
    if not has_elsevier_text(root):
        raise build_closed_access_error(
            next((identifier.value for identifier in ids if identifier.scheme == "doi"), "")
        )
    source = find_elsevier_article(root)
    source = etree.Element("article") if source is None else source
    is_withdrawn = source.get("docsubtype") in ("ret", "rem")
    article = _to_jats_article(root, source)
    is_raw = not xml_parser.get_normalized_text(article.find("body"))
    if is_raw:
        for paragraph in _RAW_PARAGRAPH.findall(xml_parser.get_normalized_text(root.find(".//rawtext"))):
            etree.SubElement(article[1], "p").text = paragraph
    parse_result = read_publisher_article(article, unknown_entities)
    parse_result.engine = "Elsevier XML"
    parse_result.metadata.aliases = list(map(str, ids))
    parse_result.metadata.retracted |= is_withdrawn
    if is_raw:
        _mark_as_scanned(parse_result)
    return parse_result


def _to_jats_article(root: Element, source: Element) -> Element:
    """Build a JATS article from the Elsevier article `source` and the API metadata in `root`."""
    head = next(source.iterchildren(*_HEAD_TAGS), source)
    rewrite_bibliography(source)
    article = etree.Element("article")
    article.append(build_front_matter(root, head))
    body, back = etree.SubElement(article, "body"), etree.SubElement(article, "back")
    for part in [*source.iterfind("body/*"), *source.iterfind("sections")]:
        (back if part.tag in _BACK_MATTER_TAGS else body).append(part)
    back.extend(head.findall("data-availability"))
    back.extend(part for tail in source.iterchildren("tail", "simple-tail") for part in tail)
    back.extend(source.findall("bibliography"))
    article.extend(source.findall("floats"))
    rewrite_body_elements(article)
    return article


def _mark_as_scanned(parse_result: ParseResult) -> None:
    """Lower the confidence of all paragraphs and add a `scanned` diagnostic."""
    for component in parse_result.components:
        if component.type == "paragraph":
            component.confidence = _RAW_CONFIDENCE
    message = "Elsevier has this article only as scanned text, without headings, formulas or tables"
    parse_result.diagnostics.append(Diagnostic(code="scanned", message=message, source="jats"))
