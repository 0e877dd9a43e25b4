"""Inputs that are the URL of a PDF."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import parse_qs, unquote, urlsplit

from udom.errors import UdomError, UnreadableSourceError
from udom.model import Metadata, Source
from udom.sources.bundle import SOURCE_LABELS, RawSource, SourceBundle
from udom.sources.local.locations import strip_file_suffixes

if TYPE_CHECKING:
    from udom.sources.web.client import HttpClient


@dataclass(frozen=True)
class PdfLink:
    url: str
    name: str
    public_url: str | None  # None if the URL may contain a password or a signature

    def fetch_sources(self, requested_sources: Collection[Source], http_client: HttpClient) -> SourceBundle:
        """Download the PDF if it is requested, and record other requested sources as missing."""
        from udom.sources.web.classification import DAY_SECONDS, Request

        bundle = SourceBundle(Metadata(id=self.name, links={"pdf": self.public_url} if self.public_url else {}))
        for source in (source for source in requested_sources if source != "jats"):
            if source != "pdf":
                bundle.drop_source(source, "source_missing", f"a link gives no {SOURCE_LABELS[source]}", "info")
                continue
            try:
                bundle.sources["pdf"] = RawSource(
                    http_client.fetch_response(Request(self.url, {"pdf"}, cache_ttl=DAY_SECONDS, is_user_url=True)).body
                )
            except UnreadableSourceError as error:
                bundle.drop_source("pdf", error.code, error.message)
        return bundle


def redact_url(text: str) -> str:
    """Remove the credentials and query string from each URL in `text`, for display and storage."""
    return re.sub(r"(://)(?:[^/\s]*@)?([^?\s]*)(?:\?\S*)?", r"\1\2", text)


def parse_pdf_link(text: str) -> PdfLink | None:
    """Parse `text` as an HTTP or HTTPS URL, or return None.

    Raises `UdomError` for an arXiv or Nature page URL that has no usable id.
    """
    url = text.strip().strip("<>").partition("#")[0]
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return None
    query = parse_qs(parts.query, keep_blank_values=True)
    last_segment = unquote(parts.path.rstrip("/").rpartition("/")[2])
    if f".{parts.hostname}".endswith((".arxiv.org", ".ar5iv.org")) and not last_segment.lower().endswith(".pdf"):
        raise UdomError("the link has no valid arXiv id")
    if f".{parts.hostname}".endswith(".nature.com") and re.fullmatch(r"/articles/\d+/?", parts.path):
        raise UdomError(
            f"the Nature article id {last_segment} does not determine a DOI; pass the DOI that the page shows"
        )
    name = (
        strip_file_suffixes(last_segment)
        if last_segment.lower().endswith(".pdf") or "id" not in query
        else query["id"][0]
    )
    is_public = parts.username is None and query.keys() <= {"id"}
    return PdfLink(url, name or parts.hostname, url if is_public else None)
