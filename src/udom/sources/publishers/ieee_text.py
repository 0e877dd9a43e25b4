"""Conversion of IEEE's full text to a JATS article.

Its schema is not public, so both a complete article and a JATS body alone are accepted.
"""

import re
from collections.abc import Mapping
from typing import Any

from lxml import etree

from udom.text import xml_parser
from udom.text.fulltext import find_jats_articles, has_body

_LICENSE_URL = re.compile(r"https?://creativecommons\.org/\S+")


def has_full_text(root: xml_parser.Element) -> bool:
    return has_body(_find_body_parent(root))


def to_jats(text: bytes, record: Mapping[str, Any]) -> bytes:
    """Return `text` as a JATS article, adding front matter from `record` if it has none."""
    root = xml_parser.parse_xml(text).root
    if find_jats_articles(root):
        return text
    article = etree.Element("article")
    meta = etree.SubElement(etree.SubElement(article, "front"), "article-meta")
    _append_text_element(meta, "article-id", record.get("doi")).set("pub-id-type", "doi")
    _append_text_element(etree.SubElement(meta, "title-group"), "article-title", record.get("title"))
    group = etree.SubElement(meta, "contrib-group")
    authors = record.get("authors")
    for author in authors.get("authors", []) if isinstance(authors, dict) else []:
        contributor = etree.SubElement(group, "contrib")
        _append_text_element(contributor, "string-name", author.get("full_name"))
        _append_text_element(contributor, "aff", author.get("affiliation"))
    _append_text_element(etree.SubElement(meta, "pub-date"), "year", record.get("publication_year"))
    license_match = _LICENSE_URL.search(str(record.get("access_type")))
    _append_text_element(
        etree.SubElement(meta, "permissions"), "license", license_match[0] if license_match else record.get("license")
    )
    _append_text_element(etree.SubElement(meta, "abstract"), "p", record.get("abstract"))
    article.extend(list(_find_body_parent(root).iterchildren("body", "back", "floats-group", "ref-list")))
    return etree.tostring(article, encoding="utf-8")


def _find_body_parent(root: xml_parser.Element) -> xml_parser.Element:
    """Return the parent of the `body` element, creating one if `root` is the body, or else `root`."""
    body = next(root.iter("body"), None)
    if body is root:
        etree.Element("article").append(body)
    parent = None if body is None else body.getparent()
    return root if parent is None else parent


def _append_text_element(parent: xml_parser.Element, tag: str, text: object) -> xml_parser.Element:
    element = etree.SubElement(parent, tag)
    element.text = xml_parser.INVALID_XML_CHARACTER.sub("", str(text or ""))
    return element
