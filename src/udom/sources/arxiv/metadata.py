"""Parsing of arXiv's Atom feeds and OAI-PMH records."""

from typing import NamedTuple

from lxml import etree

from udom.errors import UnreadableSourceError
from udom.model import Author, Metadata
from udom.text.identifiers.arxiv import parse_arxiv_id

_WITHDRAWN_FLAG = "I"  # in the `source_type` of a version in the arXivRaw format


class OaiRecord(NamedTuple):
    """The OAI-PMH record of a paper's latest version."""

    latest_version: int | None = None
    license: str | None = None
    withdrawals: frozenset[int] = frozenset()  # the versions that are withdrawal notices, and so have no files
    comments: str | None = None


class FeedPage(NamedTuple):
    total: int  # results on all pages
    papers: list[tuple[Metadata, bytes]]  # each with a feed that contains only its entry


def parse_feed(feed: bytes) -> list[Metadata]:
    """Return the metadata of each paper in `feed`, skipping error entries."""
    return [paper for entry in _parse_xml(feed).iterfind("{*}entry") if (paper := _parse_entry(entry))]


def parse_feed_page(feed: bytes) -> FeedPage:
    root = _parse_xml(feed)
    papers = []
    for entry in root.iterfind("{*}entry"):
        if "/api/errors" in (_get_child_text(entry, "id") or ""):
            raise UnreadableSourceError(
                "metadata_missing", f"arXiv's API rejected the query: {_get_child_text(entry, 'summary')}"
            )
        if paper := _parse_entry(entry):
            papers.append((paper, b"<feed>%b</feed>" % etree.tostring(entry)))
    total = _get_child_text(root, "totalResults") or ""
    return FeedPage(int(total) if total.isdecimal() else len(papers), papers)


def _parse_entry(entry: etree._Element) -> Metadata | None:
    arxiv_id = parse_arxiv_id(_get_child_text(entry, "id") or "")
    if arxiv_id is None:
        return None
    authors = [
        Author(name=name, affiliations=_get_child_texts(author, "affiliation"))
        for author in entry.iterfind("{*}author")
        if any(
            map(str.isalpha, name := _get_child_text(author, "name") or "")
        )  # a colon may separate a collaboration from its members
    ]
    terms = [tag.get("term") for name in ("primary_category", "category") for tag in entry.iterfind("{*}" + name)]
    return Metadata(
        id=arxiv_id.id,
        version=arxiv_id.version,
        title=_get_child_text(entry, "title"),
        authors=authors,
        doi=(_get_child_text(entry, "doi") or "").partition(" ")[0] or None,  # DOIs of errata follow the paper's DOI
        published=(_get_child_text(entry, "published") or "").partition("T")[0] or None,
        categories=list(dict.fromkeys(filter(None, terms))),
    )


def parse_oai_record(response_body: bytes) -> OaiRecord:
    root = _parse_xml(response_body)
    versions = root.findall(".//{*}version")
    withdrawals = (
        number
        for number, version in enumerate(versions, 1)
        if _WITHDRAWN_FLAG in (_get_child_text(version, "source_type") or "")
    )
    return OaiRecord(
        latest_version=len(versions) or None,
        license=(root.findtext(".//{*}license") or "").strip() or None,
        withdrawals=frozenset(withdrawals),
        comments=" ".join((root.findtext(".//{*}comments") or "").split()) or None,
    )


def _parse_xml(response_body: bytes) -> etree._Element:
    try:
        return etree.fromstring(response_body, etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise UnreadableSourceError("metadata_missing", "the response is not well-formed XML") from error


def _get_child_texts(parent: etree._Element, name: str) -> list[str]:
    return [text for child in parent.iterfind("{*}" + name) if (text := " ".join((child.text or "").split()))]


def _get_child_text(parent: etree._Element, name: str) -> str | None:
    return next(iter(_get_child_texts(parent, name)), None)
