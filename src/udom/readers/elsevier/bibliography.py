"""Conversion of Elsevier's structured references to JATS citations."""

import re

from lxml import etree

from udom.readers.markup.tree import detach_element, get_normalized_text
from udom.readers.markup.visitor import Element

_JATS_FIELD_TAGS = {
    "volume-nr": "volume",
    "issue-nr": "issue",
    "first-page": "fpage",
    "last-page": "lpage",
    "article-number": "elocation-id",
    "date": "year",
    "date-accessed": "date-in-citation",
    "edition": "edition",
    "conference": "conf-name",
    "name": "publisher-name",
    "location": "publisher-loc",
    "comment": "comment",
    "inter-ref": "inter-ref",
    "isbn": "isbn",
}
_JATS_PERSON_TAGS = {"author": "name", "editor": "name", "collaboration": "collab", "et-al": "etal"}
# In an author-year bibliography, the label is the citation text and is not displayed.
_VISIBLE_LABEL = re.compile(r"\[[^\[\]]{1,12}\]|\(?[A-Z]?\d{1,4}[a-z]?[.)]?")


def rewrite_bibliography(article: Element) -> None:
    """Rewrite each `bib-reference` under `article` in place as a JATS `ref`."""
    for entry in list(article.iter("bib-reference")):
        entry.tag = "ref"
        if not _VISIBLE_LABEL.fullmatch(get_normalized_text(entry.find("label"))):
            detach_element(entry.find("label"))
        works = list(entry.iterchildren("reference", "other-ref"))
        for source_text in entry.findall("source-text"):  # The author's text before copy editing.
            source_text.tag = "mixed-citation"
            detach_element(source_text if works else None)
        for work in works:
            if work.tag == "other-ref":
                etree.strip_tags(work, "textref")
                work.tag = "mixed-citation"
            else:
                fields = _flatten_citation_fields(work)
                work.tag, work.text, work[:] = "element-citation", None, fields


def _flatten_citation_fields(element: Element) -> list[Element]:
    """Return the nested fields of a structured reference as a flat list of JATS elements."""
    fields = []
    for part in list(element):
        part.tail = None
        if part.tag in ("authors", "editors"):
            part.set("person-group-type", part.tag.removesuffix("s"))
            part.tag = "person-group"
            for person in part:
                person.tag = _JATS_PERSON_TAGS.get(person.tag, person.tag)
        elif part.tag in ("title", "translated-title"):
            for subtitle in part.iterfind("subtitle"):
                subtitle.text = f": {subtitle.text or ''}"
            for child in part:
                child.tail = None
            title_tag = "article-title" if part.tag == "title" else "trans-title"
            part.tag = title_tag if element.tag == "contribution" else "source"
        elif part.tag == "doi":
            part.tag = "pub-id"
            part.set("pub-id-type", "doi")
        elif part.tag in _JATS_FIELD_TAGS:
            part.tag = _JATS_FIELD_TAGS[part.tag]
        elif part.tag != "label":
            fields += _flatten_citation_fields(part)
            continue
        fields.append(part)
    return fields
