"""Download of a paper from arXiv, with all sources at the same version."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress

from udom.errors import UdomError, UnreadableSourceError
from udom.model import Diagnostic, Metadata, Source
from udom.sources.arxiv.hosts import ArxivEndpoints
from udom.sources.arxiv.metadata import OaiRecord, parse_feed, parse_oai_record
from udom.sources.arxiv.withdrawal import WithdrawnError, describe_withdrawal
from udom.sources.bundle import SOURCE_LABELS, RawSource, SourceBundle
from udom.sources.file_types import FILE_TYPE_DESCRIPTIONS, detect_file_type
from udom.sources.web.cache import CacheEntry
from udom.sources.web.classification import Request
from udom.sources.web.client import HttpClient, UnavailableError
from udom.text.identifiers.arxiv import ARXIV_URL, ArxivId

_VERSION_IN_NAME = re.compile(r"\dv([1-9]\d*)(\.[a-z.]+)?$")
_UNKNOWN_PAGE_VERSION = Diagnostic(
    code="other_version",
    severity="info",
    source="html",
    message="ar5iv does not say which version its page is of, so the page is checked against the PDF",
)
_PAGE_DEFERRED = Diagnostic(
    code="source_missing",
    severity="info",
    source="html",
    message="the HTML page was not requested, because the other sources give grade A",
)


def fetch_paper(
    requested_id: ArxivId,
    requested_sources: Collection[Source],
    http_client: HttpClient,
    hosts: ArxivEndpoints,
    *,
    defer_page: bool = False,
) -> SourceBundle:
    """Fetch `requested_sources`. Raise `WithdrawnError` if the version is a withdrawal notice.

    With `defer_page`, the HTML page is left to `add_deferred_page`, unless no other source is available.
    """
    return _PaperFetcher(requested_id, http_client, hosts).fetch_sources(requested_sources, defer_page=defer_page)


def is_page_deferred(bundle: SourceBundle) -> bool:
    return _PAGE_DEFERRED in bundle.failures


def add_deferred_page(bundle: SourceBundle, origin: ArxivId, http_client: HttpClient, hosts: ArxivEndpoints) -> None:
    """Add to `bundle` the page that `fetch_paper` deferred, or the reason why it is unavailable."""
    _PaperFetcher(origin, http_client, hosts).add_page(bundle)


def fetch_latest_version(requested_id: ArxivId, http_client: HttpClient, hosts: ArxivEndpoints) -> ArxivId | None:
    """Return `requested_id` with the version that the API reports, or None if it reports none."""
    metadata = _PaperFetcher(requested_id, http_client, hosts).fetch_metadata()
    return ArxivId(requested_id.id, metadata.version) if metadata.version else None


def fetch_alternative_page(bundle: SourceBundle, http_client: HttpClient, hosts: ArxivEndpoints) -> RawSource | None:
    """Return ar5iv's HTML page, or None if it is unavailable or equal to the page in `bundle`."""
    try:
        page = http_client.fetch_response(
            hosts.build_ar5iv_request(ArxivId(bundle.metadata.id, bundle.metadata.version))
        ).body
    except UnreadableSourceError:
        return None
    return None if page == bundle.sources["html"].content else RawSource(page, [_UNKNOWN_PAGE_VERSION], host="ar5iv")


class _PaperFetcher:
    def __init__(self, requested_id: ArxivId, http_client: HttpClient, hosts: ArxivEndpoints) -> None:
        self._requested_id = self._pinned_id = requested_id
        self._http_client = http_client
        self._hosts = hosts
        self._bundle = SourceBundle(Metadata(id=requested_id.id))
        self._record = OaiRecord()
        self._absent_sources: set[Source] = set()

    def fetch_sources(self, requested_sources: Collection[Source], *, defer_page: bool) -> SourceBundle:
        bundle = self._bundle
        self.fetch_metadata()
        # Fetch files first: if the API is down, their names give the version.
        self._add_source("pdf", requested_sources, lambda: RawSource(self._fetch_file(self._hosts.build_pdf_request)))
        self._add_source("latex", requested_sources, self._fetch_latex)
        if bundle.metadata.title or bundle.sources or bundle.outage:
            self._load_record()
            self._check_withdrawal()
        if {"pdf", "latex"} <= self._absent_sources:
            self._add_source("html", requested_sources, self._fetch_arxiv_page)
            if not bundle.sources:
                raise UdomError(self._describe_missing_files())
        elif defer_page and bundle.sources and "html" in requested_sources:
            bundle.failures.append(_PAGE_DEFERRED)
        else:
            self._add_source("html", requested_sources, self._fetch_page)
        bundle.sources = {source: bundle.sources[source] for source in requested_sources if source in bundle.sources}
        bundle.metadata.version = self._pinned_id.version
        bundle.metadata.links = self._build_links()
        return bundle

    def add_page(self, bundle: SourceBundle) -> None:
        self._bundle, self._pinned_id = bundle, ArxivId(self._requested_id.id, bundle.metadata.version)
        bundle.failures.remove(_PAGE_DEFERRED)
        current_record = self._get_cached_record(self._hosts.build_current_record_request)
        self._record = current_record or self._get_cached_record(self._hosts.build_record_request) or OaiRecord()
        self._add_source("html", ["html"], self._fetch_page)

    def _add_source(
        self, source: Source, requested_sources: Collection[Source], fetch_source: Callable[[], RawSource]
    ) -> None:
        if source not in requested_sources:
            return
        try:
            self._bundle.sources[source] = fetch_source()
        except UnreadableSourceError as error:
            if isinstance(error, UnavailableError) and error.is_absent:
                self._absent_sources.add(source)
            self._bundle.drop_source(source, error.code, f"no {SOURCE_LABELS[source]}: {error}", "warning")

    def _fetch_response(self, request: Request) -> CacheEntry:
        """Send `request`, and mark the bundle with an outage if the host fails."""
        try:
            return self._http_client.fetch_response(request)
        except UnavailableError as error:
            self._bundle.outage |= not error.is_absent
            raise

    def fetch_metadata(self) -> Metadata:
        request = self._hosts.build_feed_request(self._requested_id)
        try:
            response = self._fetch_response(request)
            metadata = self._find_feed_entry(response.body)
            if metadata is None:
                self._http_client.cache_response(request, CacheEntry(absence_reason="the API does not know the paper"))
                raise UnavailableError("the API does not know the paper")
        except UnreadableSourceError as error:
            self._report_missing_metadata(f"no metadata: {error}")
        else:
            self._bundle.metadata = metadata
            self._pin_version(metadata.version, self._hosts.build_feed_request, response)
        return self._bundle.metadata

    def _find_feed_entry(self, feed: bytes) -> Metadata | None:
        with suppress(UnreadableSourceError):
            for entry in parse_feed(feed):
                if entry.id == self._requested_id.id and self._requested_id.version in (None, entry.version):
                    return entry
        return None

    def _load_record(self) -> None:
        """Load the current OAI-PMH record, and set the licence.

        A record has only the newest version's licence. The first record fetched for a version therefore stays in the
        cache as the source of its licence, and is the fallback when the current record is unavailable.
        """
        first_record = self._get_cached_record(self._hosts.build_record_request)
        get_response = (
            self._http_client.fetch_response if first_record else self._fetch_response
        )  # with a fallback, a failure is not an outage
        try:
            response = get_response(self._hosts.build_current_record_request(self._pinned_id))
            self._record = parse_oai_record(response.body)
        except UnreadableSourceError as error:
            if first_record is None:
                self._report_missing_metadata(f"no licence or withdrawal status: {error}")
                return
            self._record = first_record
        else:
            if first_record is None:
                self._http_client.cache_response(self._hosts.build_record_request(self._pinned_id), response)
                first_record = self._record
            if self._record.latest_version in self._record.withdrawals:  # replace records cached before the withdrawal
                for version in range(1, self._record.latest_version or 1):
                    self._http_client.cache_response(
                        self._hosts.build_current_record_request(ArxivId(self._requested_id.id, version)), response
                    )
        if self._requested_id.version is None or first_record.latest_version == self._requested_id.version:
            self._bundle.metadata.license = first_record.license

    def _get_cached_record(self, build_request: Callable[[ArxivId], Request]) -> OaiRecord | None:
        entry = self._http_client.get_cached(build_request(self._pinned_id))
        with suppress(UnreadableSourceError):
            return parse_oai_record(entry.body) if entry else None
        return None

    def _check_withdrawal(self) -> None:
        """Raise `WithdrawnError` for a withdrawal notice, and mark any other version of a withdrawn paper."""
        record = self._record
        version = self._pinned_id.version or record.latest_version
        if version is None:
            return
        if version in record.withdrawals:
            raise WithdrawnError(ArxivId(self._requested_id.id, version), record)
        if record.latest_version in record.withdrawals:
            self._bundle.metadata.retracted = True
            self._bundle.failures.append(Diagnostic(code="withdrawn", message=describe_withdrawal(record)))

    def _describe_missing_files(self) -> str:
        """Explain absent files when no record confirms a withdrawal."""
        version = self._bundle.metadata.version
        if version and version > 1:
            return (
                f"arXiv lists {self._pinned_id} but has no files for it, so it was probably withdrawn; "
                f"request {ArxivId(self._requested_id.id, version - 1)} for the previous version"
            )
        return f"arXiv has no {self._pinned_id}: the id or version is unknown, or it was withdrawn"

    def _fetch_file(self, build_request: Callable[[ArxivId], Request]) -> bytes:
        """Download a file of the pinned version, or pin the version that its file name gives."""
        entry = self._fetch_response(build_request(self._pinned_id))
        match = _VERSION_IN_NAME.search(entry.filename)
        version = int(match[1]) if match else None
        if version and self._pinned_id.version and version != self._pinned_id.version:
            raise UnreadableSourceError("other_version", f"expected version {self._pinned_id.version}, got {version}")
        self._pin_version(version, build_request, entry)
        return entry.body

    def _pin_version(self, version: int | None, build_request: Callable[[ArxivId], Request], entry: CacheEntry) -> None:
        """Pin an unversioned id to `version`, and cache `entry` under the versioned request too."""
        if version and self._pinned_id.version is None:
            self._pinned_id = ArxivId(self._requested_id.id, version)
            self._http_client.cache_response(build_request(self._pinned_id), entry)

    def _fetch_latex(self) -> RawSource:
        data = self._fetch_file(self._hosts.build_source_request)
        kind = detect_file_type(data)
        if kind not in ("tar", "zip", "tex", "damaged", "unknown"):
            raise UnavailableError(f"what the author submitted is {FILE_TYPE_DESCRIPTIONS[kind]}")
        return RawSource(data)

    def _fetch_arxiv_page(self) -> RawSource:
        return RawSource(self._fetch_response(self._hosts.build_page_request(self._pinned_id)).body, host="arxiv")

    def _fetch_page(self) -> RawSource:
        """Fetch arXiv's HTML page, or else ar5iv's if its version is certain or the PDF can verify it."""
        try:
            return self._fetch_arxiv_page()
        except UnreadableSourceError as error:
            arxiv_error = error
        newest = self._record.latest_version or (
            self._pinned_id.version if self._requested_id.version is None else None
        )
        is_only_version = newest == 1 and self._pinned_id.version in (None, 1)
        if not is_only_version and "pdf" not in self._bundle.sources:
            raise UnavailableError(
                f"{arxiv_error}, and ar5iv's page may be of another version, which only the PDF could show"
            )
        try:
            page = self._fetch_response(self._hosts.build_ar5iv_request(self._pinned_id)).body
        except UnreadableSourceError as error:
            raise UnavailableError(", and ".join(dict.fromkeys([str(arxiv_error), str(error)]))) from error
        return RawSource(page, [] if is_only_version else [_UNKNOWN_PAGE_VERSION], host="ar5iv")

    def _build_links(self) -> dict[str, str]:
        links = self._pinned_id.build_links()
        if "latex" in self._bundle.sources:
            links["source"] = f"{ARXIV_URL}/src/{self._pinned_id}"
        return links | {
            "doi": f"https://doi.org/{self._bundle.metadata.doi or f'10.48550/arXiv.{self._requested_id.id}'}"
        }

    def _report_missing_metadata(self, message: str) -> None:
        self._bundle.failures.append(Diagnostic(code="metadata_missing", severity="info", message=message))
