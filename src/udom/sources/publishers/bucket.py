"""PubMed Central's open S3 bucket, which has the XML, PDF, figures and retraction status."""

import re
from contextlib import suppress

from udom.errors import UnreadableSourceError
from udom.model import Diagnostic
from udom.sources.bundle import RawSource
from udom.sources.publishers.adapter import ArticleLookup, is_transient_error
from udom.sources.publishers.service import Classification, Service, ServiceClient, extract_json_object
from udom.sources.web.classification import DAY_SECONDS, Response
from udom.sources.web.client import UnavailableError
from udom.text.fulltext import match_image_files
from udom.text.identifiers.articles import parse_scheme_id

BUCKET = Service("pmc_bucket", "PubMed Central", "https://pmc-oa-opendata.s3.amazonaws.com", interval=0.1)

CLOSED_ACCESS_MESSAGE = "PubMed Central may give out only its abstract"
_MAX_IMAGE_COUNT = 100


def fetch_from_bucket(lookup: ArticleLookup) -> None:
    """Add the article's XML, and its PDF or images, from the bucket to `lookup`.

    URLs are built from the PMCID. URLs in a response are never followed.
    """
    client, pmcid, bundle = lookup.create_client(BUCKET), lookup.ids["pmcid"], lookup.bundle
    query = {"list-type": "2", "prefix": f"{pmcid}."}
    listing = client.fetch_body(
        "/", {"xml"}, query, cache_ttl=DAY_SECONDS, body_marker=b"ListBucketResult", is_optional=True
    ).decode(errors="replace")
    versions = sorted(set(map(int, re.findall(rf">{pmcid}\.([0-9]{{1,4}})/", listing))), reverse=True)
    if not versions:
        raise UnavailableError("PubMed Central's bucket does not have it", is_absent=True)
    if pmcid.version and pmcid.version not in versions:
        available = ", ".join(f"{pmcid}.{version}" for version in reversed(versions))
        raise UnavailableError(f"PubMed Central has no {pmcid.name}, only {available}", is_absent=True)
    name, record = _select_version(lookup, client, [pmcid.version] if pmcid.version else versions)
    files = re.findall(rf">{re.escape(name)}/(\w[\w.-]*)<", listing, re.A)

    if lookup.is_pdf_requested and (record.get("pdf_url") or f"{name}.pdf" in files):
        try:
            bundle.sources["pdf"] = RawSource(client.fetch_body(f"/{name}/{name}.pdf", {"pdf"}))
        except UnreadableSourceError as error:
            lookup.drop_source("pdf", error)
    bundle.metadata.license = str(record.get("license_code") or "") or None
    article_xml = client.fetch_body(
        f"/{name}/{name}.xml",
        {"jats"},
        classifier=lambda response: lookup.classify_jats_response(response, CLOSED_ACCESS_MESSAGE),
    )
    bundle.sources["jats"] = RawSource(
        article_xml, assets={} if bundle.sources else _fetch_images(client, name, files, article_xml)
    )
    if b"creativecommons.org" in article_xml:  # the licence URL is more specific than the code
        bundle.metadata.license = None
    if _is_flag_set(record, "is_manuscript"):
        message = f"{name} is the author manuscript, which may differ from the published article"
        bundle.failures.append(Diagnostic(code="other_version", severity="info", message=message))


def _select_version(lookup: ArticleLookup, client: ServiceClient, versions: list[int]) -> tuple[str, dict[str, object]]:
    """Return the name and metadata of the first of `versions` that is not an author manuscript, else of the first.

    Version numbers follow the order of deposit, so a manuscript can have a higher one than the published article.
    """
    candidates = []
    for version in versions:
        name = f"{lookup.ids['pmcid']}.{version}"
        record = _fetch_metadata(lookup, client, name)
        if not _is_flag_set(record, "is_manuscript"):
            return name, record
        candidates.append((name, record))
    return candidates[0]


def _is_flag_set(record: dict[str, object], key: str) -> bool:
    return str(record.get(key)).lower() in ("true", "yes")


def _fetch_metadata(lookup: ArticleLookup, client: ServiceClient, name: str) -> dict[str, object]:
    try:
        record = extract_json_object(client.fetch_body(f"/metadata/{name}.json", {"json"}, cache_ttl=DAY_SECONDS))
    except UnreadableSourceError as error:
        lookup.bundle.outage |= is_transient_error(error)
        lookup.bundle.failures.append(Diagnostic(code="metadata_missing", message=f"no retraction status: {error}"))
        return {}
    lookup.add_ids([parse_scheme_id("doi", str(record.get("doi"))), parse_scheme_id("pmid", str(record.get("pmid")))])
    lookup.bundle.metadata.retracted |= _is_flag_set(record, "is_retracted")
    return record


def _fetch_images(client: ServiceClient, name: str, files: list[str], article_xml: bytes) -> dict[str, bytes]:
    """Download the images that `article_xml` references, and return them by URL.

    They are needed only without a PDF, from which figures are otherwise cropped.
    """

    def classify(response: Response) -> Classification:
        return ("good", "") if response.status == 200 else None

    images = {}
    for url, file in list(match_image_files(article_xml, files).items())[:_MAX_IMAGE_COUNT]:
        with suppress(UnreadableSourceError):  # the figure is then reported to have no image
            images[url] = client.fetch_body(f"/{name}/{file}", (), classifier=classify, is_optional=True)
    return images
