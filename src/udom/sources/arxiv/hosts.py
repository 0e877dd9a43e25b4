"""Requests to arXiv, ar5iv or a mirror, with the rate limits and expected file types of each."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self
from urllib.parse import urlencode

from udom.sources.file_types import FileType
from udom.sources.web.classification import DAY_SECONDS, Request
from udom.sources.web.rate_limiter import RateLimit, get_default_limits, get_hostname, is_arxiv_url
from udom.text.identifiers.arxiv import ARXIV_URL, ArxivId

_EXPORT_URL = "https://export.arxiv.org"  # arXiv's host for automated access
_OAI_URL = "https://oaipmh.arxiv.org"
_AR5IV_URL = "https://ar5iv.labs.arxiv.org"

# `/src` also gives the PDF, PostScript or HTML of a paper that was not written in TeX.
_SUBMISSION_FILE_TYPES: set[FileType] = {"tar", "zip", "tex", "pdf", "postscript"}
# Metadata is optional, so it gets fewer attempts and a shorter timeout than a file.
_METADATA_ATTEMPTS, _METADATA_TIMEOUT_SECONDS = 3, 20


@dataclass(frozen=True)
class ArxivEndpoints:
    files_url: str
    pages_url: str
    oai_url: str
    ar5iv_url: str
    mirror_interval: float | None

    @classmethod
    def from_urls(cls, arxiv_url: str | None, ar5iv_url: str | None, mirror_interval: float | None) -> Self:
        return cls(
            arxiv_url or _EXPORT_URL,
            arxiv_url or ARXIV_URL,
            arxiv_url or _OAI_URL,
            ar5iv_url or _AR5IV_URL,
            mirror_interval,
        )

    def build_pdf_request(self, arxiv_id: ArxivId) -> Request:
        return self._build_request(f"{self.files_url}/pdf/{arxiv_id}", {"pdf"}, arxiv_id)

    def build_source_request(self, arxiv_id: ArxivId) -> Request:
        request = self._build_request(f"{self.files_url}/src/{arxiv_id}", _SUBMISSION_FILE_TYPES, arxiv_id)
        return replace(request, accepts_any_compressed=True, may_be_forbidden=True)

    def build_page_request(self, arxiv_id: ArxivId) -> Request:
        return self._build_html_request(f"{self.pages_url}/html/{arxiv_id}", arxiv_id)

    def build_ar5iv_request(self, arxiv_id: ArxivId) -> Request:
        """Build the request for ar5iv's HTML page.

        ar5iv ignores the version, but including it gives each version its own cache entry.
        """
        return replace(
            self._build_html_request(f"{self.ar5iv_url}/html/{arxiv_id}", arxiv_id),
            blocks_robots=False,
            service="ar5iv",
        )

    def build_feed_request(self, arxiv_id: ArxivId) -> Request:
        """Build the request for the Atom API's metadata of `arxiv_id`."""
        return self._build_metadata_request(f"{self.files_url}/api/query?id_list={arxiv_id}", arxiv_id, b"<feed")

    def build_listing_request(self, parameters: Mapping[str, str | int]) -> Request:
        """Build an uncached Atom API query with `parameters`.

        A whole batch depends on it, so it gets the attempts and timeout of a file. A 400 response describes the error.
        """
        request = self._build_metadata_request(
            f"{self.files_url}/api/query?{urlencode(parameters)}", ArxivId(""), b"</feed>"
        )
        return replace(
            request,
            cache_ttl=0,
            is_optional=False,
            statuses=(200, 400),
            attempts=Request.attempts,
            read_timeout=Request.read_timeout,
        )

    def build_record_request(self, arxiv_id: ArxivId) -> Request:
        """Build the request for the OAI-PMH record, which always describes the newest version.

        The URL fragment is not sent, but gives each version its own cache entry.
        """
        query = f"verb=GetRecord&identifier=oai:arXiv.org:{arxiv_id.id}&metadataPrefix=arXivRaw"
        return replace(
            self._build_metadata_request(f"{self.oai_url}/oai?{query}#{arxiv_id.version}", arxiv_id, b"OAI-PMH"),
            service="oai",
        )

    def build_current_record_request(self, arxiv_id: ArxivId) -> Request:
        """Build a request for the same record, cached for one day, because a paper can be withdrawn at any time."""
        request = self.build_record_request(arxiv_id)
        return replace(request, url=f"{request.url}-current", cache_ttl=DAY_SECONDS)

    def _build_html_request(self, url: str, arxiv_id: ArxivId) -> Request:
        return replace(
            self._build_request(url, {"latexml"}, arxiv_id),
            absent_redirect_path="/abs/",
            service="html",
            is_optional=True,
        )

    def _build_metadata_request(self, url: str, arxiv_id: ArxivId, body_marker: bytes) -> Request:
        request = self._build_request(
            url, {"xml", "latexml", "html"}, arxiv_id
        )  # an abstract can contain markers of either type
        # In addition to their hosts' limits, both metadata services share one limit: no burst and one connection.
        service = "arxiv.org" if is_arxiv_url(url) else get_hostname(url)
        shared_limits = tuple(
            RateLimit(f"{service} metadata", limit.interval, burst=1) for limit in request.limits or ()
        )
        limits = (*(request.limits or ()), *shared_limits)
        return replace(
            request,
            body_marker=body_marker,
            service="api",
            is_optional=True,
            may_be_forbidden=True,
            limits=limits,
            is_exclusive=bool(limits),
            attempts=_METADATA_ATTEMPTS,
            read_timeout=_METADATA_TIMEOUT_SECONDS,
        )

    def _build_request(self, url: str, expected_types: set[FileType], arxiv_id: ArxivId) -> Request:
        limits = get_default_limits(url)
        if self.mirror_interval is not None and not is_arxiv_url(url):
            limits = (RateLimit(get_hostname(url), self.mirror_interval),) if self.mirror_interval else ()
        cache_ttl = None if arxiv_id.version else DAY_SECONDS
        return Request(url, expected_types, cache_ttl=cache_ttl, limits=limits, blocks_robots=True, service="files")
