"""Conversion of an article's `head` and the API's `coredata` to JATS front matter."""

import re

from lxml import etree

from udom.readers.markup.tree import detach_element, get_normalized_text
from udom.readers.markup.visitor import Element


def build_front_matter(root: Element, head: Element) -> Element:
    """Build a JATS `front` element from `head`, using the API metadata in `root` as a fallback."""
    front = etree.Element("front")
    meta = etree.SubElement(front, "article-meta")
    _append_text_element(meta, "article-id", _find_first_text(root, "coredata/doi", ".//item-info/doi")).set(
        "pub-id-type", "doi"
    )
    titles = etree.SubElement(meta, "title-group")
    for tag, name in (("title", "article-title"), ("subtitle", "subtitle")):
        if (title := head.find(tag)) is not None:
            title.tag = name
            titles.append(title)
    if titles.find("article-title") is None:
        _append_text_element(titles, "article-title", _find_first_text(root, "coredata/title"))

    notes = etree.SubElement(meta, "author-notes")
    notes.extend([*head.findall("article-footnote"), *head.findall("author-group//footnote")])
    for group in head.findall("author-group"):
        meta.append(_to_contrib_group(group))
    if meta.find("contrib-group") is None:
        group = etree.SubElement(meta, "contrib-group")
        for creator in root.iterfind("coredata/creator"):
            surname, _, given_names = get_normalized_text(creator).partition(", ")
            _append_text_element(etree.SubElement(group, "contrib"), "string-name", f"{given_names} {surname}")

    date_text = _find_first_text(root, ".//available-online-date", "coredata/coverDate")
    published = etree.SubElement(meta, "pub-date")
    for part, value in zip(("year", "month", "day"), re.findall(r"\d+", date_text), strict=False):
        _append_text_element(published, part, value)
    if license_url := _find_first_text(root, "coredata/openaccessUserLicense", ".//oa-user-license"):
        etree.SubElement(etree.SubElement(meta, "permissions"), "license", href=license_url)

    for abstract in head.findall("abstract"):
        if (kind := abstract.get("class", "author")) != "author":
            abstract.set("abstract-type", kind.removeprefix("author-"))
        meta.append(abstract)
    if meta.find("abstract") is None and (summary := _find_first_text(root, "coredata/description")):
        _append_text_element(etree.SubElement(meta, "abstract"), "p", summary)
    meta.extend(head.findall("keywords"))
    return front


def _to_contrib_group(group: Element) -> Element:
    """Rewrite the Elsevier `author-group` element `group` in place as a JATS `contrib-group`."""
    group.tag = "contrib-group"
    for person in group.findall("author"):
        person.tag = "contrib"
        name = etree.SubElement(person, "name")
        name.extend([part for part in person if part.tag in ("given-name", "surname", "suffix")])
        for contact in person.iterfind("e-address"):
            contact.tag = "email" if contact.get("type", "email") == "email" else "uri"
    for collaboration in group.findall("collaboration"):
        collaboration.tag = "contrib"
        _append_text_element(collaboration, "collab", get_normalized_text(collaboration.find("text")))
    for affiliation in group.findall("affiliation"):
        affiliation.tag = "aff"
        has_full_text = affiliation.find("textfn") is not None
        for part in list(affiliation.iterchildren("source-text", *(["affiliation"] if has_full_text else []))):
            detach_element(part)
    return group


def _find_first_text(root: Element, *paths: str) -> str:
    """Return the first non-empty text among the elements at `paths`, or ""."""
    return next(filter(None, (get_normalized_text(root.find(path)) for path in paths)), "")


def _append_text_element(parent: Element, tag: str, text: str) -> Element:
    element = etree.SubElement(parent, tag)
    element.text = text
    return element
