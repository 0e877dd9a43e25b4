"""Parsing of paper identifiers, shared by fetching and by lookup in the store."""

from udom.text.identifiers.articles import ArticleId, parse_article_id
from udom.text.identifiers.arxiv import ArxivId, parse_arxiv_id


def parse_identifier(text: str) -> ArxivId | ArticleId | None:
    """Parse `text` as an arXiv id or a journal article id, or return None.

    The result is safe to fetch for an untrusted caller: it names no local path, and only configured hosts are
    contacted.
    """
    identifier = parse_arxiv_id(text) or parse_article_id(text)
    return (
        (parse_arxiv_id(str(identifier)) or identifier) if isinstance(identifier, ArticleId) else identifier
    )  # arXiv has DOIs too
