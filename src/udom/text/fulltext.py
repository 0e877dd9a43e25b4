"""Inspection of publishers' XML for full text, ids and images.

Publishers send an abstract in place of a closed article, with the same HTTP status.
"""

import re
from collections.abc import Iterable

from udom.errors import UnreadableSourceError
from udom.text.identifiers.articles import ArticleId, Scheme, parse_scheme_id
from udom.text.xml_parser import Element, get_normalized_text

_ID_TYPES: dict[str, Scheme] = {"doi": "doi", "pmc": "pmcid", "pmcid": "pmcid", "pmid": "pmid"}
_ELSEVIER_IDS: dict[str, Scheme] = {"doi": "doi", "pubmed-id": "pmid", "pii": "pii"}
_NON_TEXT_TAGS = ("title", "label", "supplementary-material")
# The placeholder text in the body of a scanned or embargoed article.
_PLACEHOLDER = re.compile(r"(?i)full[ -]?text.{0,80}\b(available|not allow)|does not allow download|^\W*redacted\W*$")
_MAX_PLACEHOLDER_LENGTH = 300
_IMAGE_REFERENCE = re.compile(rb"""<(?:graphic\b[^<>]*?href|ce:link\b[^<>]*?locator)=["']([^"'<>]{1,300})""")
_IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".gif", ".svg")


class ClosedAccessError(UnreadableSourceError):
    """The article exists, but its full text is not accessible."""

    def __init__(self, message: str) -> None:
        super().__init__("closed_access", message)


def find_jats_articles(root: Element) -> list[Element]:
    """Return the JATS articles and book chapters at any depth in `root`."""
    candidates = root.iter("article", "book-part", "conf-article")
    return [
        element
        for element in candidates
        if any(element.find(front_tag) is not None for front_tag in ("front", "book-part-meta", "conf-front"))
    ]


def has_body(article: Element) -> bool:
    """Return whether a JATS or Elsevier `article` has body text other than a placeholder."""
    body = article.find("body")
    if body is None:
        return False
    parts = [part for child in body for part in (child if child.tag == "sec" else [child])]
    text = " ".join(filter(None, (get_normalized_text(part) for part in parts if part.tag not in _NON_TEXT_TAGS)))
    return bool(text) and not (len(text) < _MAX_PLACEHOLDER_LENGTH and _PLACEHOLDER.search(text))


def extract_jats_ids(article: Element) -> list[ArticleId]:
    id_elements = [*article.iterfind("*/*/article-id"), *article.iterfind("book-part-meta/book-part-id")]
    ids = []
    for element in id_elements:
        if scheme := _ID_TYPES.get(element.get("pub-id-type") or element.get("book-part-id-type") or ""):
            ids.append(parse_scheme_id(scheme, get_normalized_text(element)))
    return list(dict.fromkeys(filter(None, ids)))


def find_elsevier_article(root: Element) -> Element | None:
    """Return the article, book review or chapter in `root`: the parent of `item-info` or `info`."""
    return next((info.getparent() for info in root.iter("item-info", "info")), None)


def has_elsevier_text(root: Element) -> bool:
    article = find_elsevier_article(root)
    structured = article is not None and (has_body(article) or bool(get_normalized_text(article.find("sections"))))
    return structured or bool(get_normalized_text(root.find(".//rawtext")))


def extract_elsevier_ids(root: Element) -> list[ArticleId]:
    paths = ("coredata/{}", "{}", ".//item-info/{}")
    ids = (
        parse_scheme_id(scheme, root.findtext(path.format(tag)))
        for tag, scheme in _ELSEVIER_IDS.items()
        for path in paths
    )
    return list(dict.fromkeys(filter(None, ids)))


def match_image_files(article_xml: bytes, file_names: Iterable[str]) -> dict[str, str]:
    """Map each image URL in `article_xml` to the matching name in `file_names`.

    The URLs often lack their suffix.
    """
    files_by_lower_name = {file.lower(): file for file in file_names}
    files_by_url = {}
    for url in dict.fromkeys(match.decode(errors="replace") for match in _IMAGE_REFERENCE.findall(article_xml)):
        name = url.rpartition("/")[2].lower()
        stems = (name, name.rpartition(".")[0]) if name.endswith(_IMAGE_SUFFIXES) else (name,)
        candidates = (stem + suffix for stem in stems for suffix in _IMAGE_SUFFIXES)
        if file := next(
            (
                files_by_lower_name[candidate]
                for candidate in (*stems[: len(stems) - 1], *candidates)
                if candidate in files_by_lower_name
            ),
            None,
        ):
            files_by_url[url] = file
    return files_by_url
