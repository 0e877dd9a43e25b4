"""Atom API queries for the papers that match a search, and for the latest versions of known papers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING

from udom.errors import UdomError, UnreadableSourceError
from udom.sources.arxiv.hosts import ArxivEndpoints
from udom.sources.arxiv.metadata import FeedPage, parse_feed_page
from udom.sources.bundle import BadInput
from udom.sources.web.cache import CacheEntry
from udom.text.identifiers.arxiv import ArxivId

if TYPE_CHECKING:
    from udom.sources.web.client import HttpClient

# arXiv asks to be contacted before larger downloads, so more results require an explicit limit.
MAX_RESULTS_WITHOUT_LIMIT = 1000
PAGE_SIZE = 200
# The API serves at most 30,000 results and reportedly fails from 10,000, so the date range is narrowed earlier.
MAX_START_OFFSET = 9000
_MAX_IDS_PER_REQUEST = 100  # a few hundred make the URL too long
_MAX_PAGE_ATTEMPTS = 4  # the API can return an empty page in the middle of the results

_FIRST_DAY, _LAST_DAY = date(1991, 1, 1), date(2999, 12, 31)
_API_SYNTAX = re.compile(r"\b(ti|au|abs|co|jr|cat|rn|all|submittedDate):\S")
_TERM = re.compile(r'"[^"]*"|[()]|[^\s"()]+')
_OPERATORS = ("AND", "OR", "ANDNOT")
_CATEGORY = re.compile(r"([a-z]+(?:-[a-z]+)?)(?:\.([a-z-]+|\*))?", re.I)
_ARCHIVES_WITH_SUBJECTS = {
    "astro-ph",
    "cond-mat",
    "cs",
    "econ",
    "eess",
    "math",
    "nlin",
    "physics",
    "q-bio",
    "q-fin",
    "stat",
}


@dataclass(frozen=True)
class ArxivQuery:
    """A search for papers with all `words`, in any of `categories`, newest first.

    `since` and `until` bound the date of first submission.
    """

    words: str = ""
    categories: Sequence[str] = ()
    since: date | None = None
    until: date | None = None
    limit: int | None = None

    def build_expression(self) -> str:
        """Return the query in the syntax of the API's `search_query` parameter."""
        parts = [_build_terms_expression(self.words), " OR ".join(map(_build_category_expression, self.categories))]
        parts = [f"({part})" for part in parts if part]
        if self.since or self.until:
            since, until = self.since or _FIRST_DAY, self.until or _LAST_DAY
            if since > until:
                raise UdomError(f"the dates are in the wrong order: {since} is after {until}")
            parts.append(f"submittedDate:[{since:%Y%m%d}0000 TO {until:%Y%m%d}2359]")
        if not parts:
            raise UdomError("an arXiv query needs words, a category or dates")
        return " AND ".join(parts)


def search_arxiv(query: ArxivQuery, http_client: HttpClient, hosts: ArxivEndpoints) -> Iterator[ArxivId | BadInput]:
    """Yield the ids of the papers that match `query`, followed by a `BadInput` if the API fails."""
    seen_ids: set[str] = set()  # a paper announced during pagination shifts others to the next page
    start, total = 0, None
    while total is None or start < total:
        page_size = min(PAGE_SIZE, query.limit - len(seen_ids)) if query.limit else PAGE_SIZE
        parameters = {"search_query": query.build_expression(), "sortBy": "submittedDate", "sortOrder": "descending"}
        try:
            page = _fetch_feed_page(
                parameters | {"start": start, "max_results": page_size}, http_client, hosts, expects_papers=start > 0
            )
        except UnreadableSourceError as error:
            yield BadInput(
                "the arXiv query", f"stopped after {len(seen_ids)} papers: {error}" if seen_ids else str(error)
            )
            return
        if total is None and query.limit is None and page.total > MAX_RESULTS_WITHOUT_LIMIT:
            raise UdomError(
                f"the query matches {page.total:,} papers; narrow it, or set the number of papers with --limit"
            )
        total = page.total
        for metadata, feed in page.papers:
            if metadata.id not in seen_ids:
                seen_ids.add(metadata.id)
                yield _cache_feed_entry(ArxivId(metadata.id, metadata.version), feed, http_client, hosts)
                if len(seen_ids) == query.limit:
                    return
        start += len(page.papers)  # may be fewer than requested
        if MAX_START_OFFSET <= start < total and (day := page.papers[-1][0].published):
            if (until := date.fromisoformat(day)) != query.until:
                query, start = replace(query, until=until), 0


def fetch_latest_versions(
    ids: Sequence[str], http_client: HttpClient, hosts: ArxivEndpoints
) -> Iterator[ArxivId | BadInput]:
    """Yield each of `ids` with its latest version, or a `BadInput` if that cannot be determined."""
    for start in range(0, len(ids), _MAX_IDS_PER_REQUEST):
        id_batch = ids[start : start + _MAX_IDS_PER_REQUEST]
        try:
            page = _fetch_feed_page(
                {"id_list": ",".join(id_batch), "max_results": len(id_batch)}, http_client, hosts, expects_papers=True
            )
        except UnreadableSourceError as error:
            yield from (BadInput(paper_id, f"its newest version is not known: {error}") for paper_id in id_batch)
            continue
        entries_by_id = {metadata.id: (metadata.version, feed) for metadata, feed in page.papers}
        for paper_id in id_batch:
            if paper_id in entries_by_id:
                version, feed = entries_by_id[paper_id]
                http_client.cache_response(hosts.build_feed_request(ArxivId(paper_id)), CacheEntry(feed))
                yield _cache_feed_entry(ArxivId(paper_id, version), feed, http_client, hosts)
            else:
                yield BadInput(paper_id, "arXiv's API does not know the paper")


def _fetch_feed_page(
    parameters: dict[str, str | int], http_client: HttpClient, hosts: ArxivEndpoints, *, expects_papers: bool
) -> FeedPage:
    for attempt in range(_MAX_PAGE_ATTEMPTS):
        http_client.wait_before_retry(attempt)
        page = parse_feed_page(http_client.fetch_response(hosts.build_listing_request(parameters)).body)
        if page.papers or not (expects_papers or page.total):
            return page
    raise UnreadableSourceError("metadata_missing", f"arXiv's API returned an empty page {_MAX_PAGE_ATTEMPTS} times")


def _cache_feed_entry(arxiv_id: ArxivId, feed: bytes, http_client: HttpClient, hosts: ArxivEndpoints) -> ArxivId:
    """Cache `feed` as the metadata response for `arxiv_id`, and return `arxiv_id`.

    This saves an API request when the paper is fetched.
    """
    http_client.cache_response(hosts.build_feed_request(arxiv_id), CacheEntry(feed))
    return arxiv_id


def _build_terms_expression(text: str) -> str:
    """Convert `text` to an API expression that requires all its terms.

    The API's default operator is OR. Text that already uses the API's syntax is passed through.
    """
    if _API_SYNTAX.search(text):
        return text.strip()
    terms: list[str] = []
    for term in _TERM.findall(text.replace("“", '"').replace("”", '"')):
        is_word = term not in (*_OPERATORS, "(", ")")
        if is_word and not re.search(r"\w", term):
            continue
        if (is_word or term == "(") and terms and terms[-1] not in (*_OPERATORS, "("):
            terms.append("AND")
        unquoted = term.strip('"')
        terms.append(term if not is_word else f"all:{unquoted}" if unquoted.isalnum() else f'all:"{unquoted}"')
    return " ".join(terms)


def _build_category_expression(name: str) -> str:
    match = _CATEGORY.fullmatch(name.strip())
    if not match:
        raise UdomError(f"{name!r} is not an arXiv category; expected a name such as cs.CL, math or hep-th")
    archive, subject = match[1].lower(), match[2]
    if subject in (None, "*"):
        return f"cat:{archive} OR cat:{archive}.*" if archive in _ARCHIVES_WITH_SUBJECTS else f"cat:{archive}"
    return f"cat:{archive}.{subject.upper() if len(subject) == 2 else subject.lower()}"
