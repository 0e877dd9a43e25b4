"""PubMed Central, through three services that need no key: its bucket, Europe PMC and E-utilities."""

import re
from dataclasses import replace

from udom.sources.bundle import RawSource
from udom.sources.publishers.adapter import ArticleLookup, is_transient_error
from udom.sources.publishers.bucket import CLOSED_ACCESS_MESSAGE, fetch_from_bucket
from udom.sources.publishers.service import (
    FULL_TEXT_TTL_SECONDS,
    ApiKeyError,
    Classification,
    Service,
    extract_json_object,
    try_parse_xml,
)
from udom.sources.web.classification import DAY_SECONDS, Response
from udom.sources.web.client import UnavailableError
from udom.text.identifiers.articles import Scheme, parse_scheme_id
from udom.text.xml_parser import get_normalized_text

ID_CONVERTER = Service("pmc", "PubMed Central", "https://pmc.ncbi.nlm.nih.gov", interval=0.34)
EUTILS = Service("ncbi", "NCBI", "https://eutils.ncbi.nlm.nih.gov", interval=0.34)
EUROPE_PMC = Service("europepmc", "Europe PMC", "https://www.ebi.ac.uk", interval=0.34)

_INTERVAL_WITH_KEY = 0.11
_SCHEMES: tuple[Scheme, ...] = ("doi", "pmcid", "pmid")
_SCHEMES_BY_PUBMED_TYPE: dict[str, Scheme] = {"doi": "doi", "pmc": "pmcid"}


def fetch_sources(lookup: ArticleLookup) -> None:
    """Add the article's sources from PubMed Central to `lookup`.

    On failure, `lookup` has the errors, and the ids with which a publisher can be queried.
    """
    if "pmcid" not in lookup.ids:
        lookup.try_step(_resolve_pmcid)
    if "pmcid" not in lookup.ids and "pmid" in lookup.ids:
        lookup.try_step(_fetch_pubmed_metadata)
    if "pmcid" not in lookup.ids:
        return
    lookup.clear_errors()
    bundle = lookup.bundle
    lookup.try_step(fetch_from_bucket)
    if lookup.ids["pmcid"].version:  # only the bucket serves a specific version
        if bundle.sources and "jats" not in bundle.sources:
            lookup.drop_source("jats", lookup.errors[-1])
        return
    outage = bundle.outage
    for fetch_xml in (_fetch_from_europe_pmc, _fetch_from_eutils):
        if "jats" not in bundle.sources:
            lookup.try_step(fetch_xml)
    if "jats" in bundle.sources:
        bundle.outage = outage  # only the bucket can provide further sources
        return
    # E-utilities index every article, so their result is authoritative. Europe PMC may return 500 for a missing one.
    if not is_transient_error(last_error := lookup.errors[-1]) and not isinstance(last_error, ApiKeyError):
        lookup.clear_errors()
        not_found_error = UnavailableError(f"PubMed Central has no {lookup.ids['pmcid']}", is_absent=True)
        lookup.record_error(not_found_error if isinstance(last_error, UnavailableError) else last_error)
    if bundle.sources:  # an article that was scanned has only its PDF
        lookup.drop_source("jats", last_error)


def _resolve_pmcid(lookup: ArticleLookup) -> None:
    requested_id = lookup.ids.get("pmid") or lookup.ids["doi"]
    query = {
        "ids": requested_id.original_spelling or requested_id.value,
        "idtype": requested_id.scheme,
        "format": "json",
        **_build_contact_parameters(),
    }
    if "," in requested_id.value:  # the converter would split it into two ids
        raise UnavailableError("PubMed Central cannot be asked for a DOI with a comma", is_absent=True)
    body = lookup.create_client(ID_CONVERTER).fetch_body(
        "/tools/idconv/api/v1/articles/", {"json"}, query, cache_ttl=DAY_SECONDS, statuses=(200, 400)
    )
    record = extract_json_object(body, "records", 0)
    ids = [parsed_id for scheme in _SCHEMES if (parsed_id := parse_scheme_id(scheme, str(record.get(scheme, ""))))]
    if lookup.matches_ids(ids):
        lookup.add_ids(ids)
    if "pmcid" not in lookup.ids:
        raise UnavailableError("it is not in PubMed Central", is_absent=True)


def _fetch_pubmed_metadata(lookup: ArticleLookup) -> None:
    """Add the ids and retraction status from the article's PubMed record, which has no full text."""
    pmid = lookup.ids["pmid"].value
    try:
        root = try_parse_xml(_call_efetch(lookup, "pubmed", pmid))
    except UnavailableError as error:
        if not error.is_absent:
            raise
        root = None
    if root is None or (record := root.find("PubmedArticle")) is None:
        raise UnavailableError(f"PubMed has no article {pmid}", is_absent=True)
    id_elements = record.iterfind("PubmedData/ArticleIdList/ArticleId")
    lookup.add_ids(
        parse_scheme_id(_SCHEMES_BY_PUBMED_TYPE[id_type], get_normalized_text(element))
        for element in id_elements
        if (id_type := element.get("IdType", "")) in _SCHEMES_BY_PUBMED_TYPE
    )
    lookup.bundle.metadata.retracted |= "Retracted Publication" in map(
        get_normalized_text, record.iter("PublicationType")
    )


def _fetch_from_europe_pmc(lookup: ArticleLookup) -> None:
    def classify(response: Response) -> Classification:
        is_empty = response.status == 200 and not response.body.strip()
        return (
            ("absent", "does not have it")
            if is_empty
            else lookup.classify_jats_response(response, CLOSED_ACCESS_MESSAGE)
        )

    path = f"/europepmc/webservices/rest/{lookup.ids['pmcid']}/fullTextXML"
    lookup.bundle.sources["jats"] = RawSource(
        lookup.create_client(EUROPE_PMC).fetch_body(path, {"jats"}, classifier=classify, is_optional=True)
    )


def _fetch_from_eutils(lookup: ArticleLookup) -> None:
    lookup.bundle.sources["jats"] = RawSource(_call_efetch(lookup, "pmc", lookup.ids["pmcid"].value))


def _call_efetch(lookup: ArticleLookup, database: str, number: str) -> bytes:
    client = lookup.create_client(replace(EUTILS, interval=_INTERVAL_WITH_KEY) if EUTILS.get_setting() else EUTILS)

    def classify(response: Response) -> Classification:
        if response.status in (400, 401, 403) and client.key and re.search(rb"(?i)api.key", response.body):
            raise client.create_invalid_key_error()
        if response.status == 400:
            return "absent", "does not have it"
        return lookup.classify_jats_response(response, CLOSED_ACCESS_MESSAGE) if database == "pmc" else None

    return client.fetch_body(
        "/entrez/eutils/efetch.fcgi",
        {"xml"},
        {"db": database, "id": number, "retmode": "xml", **_build_contact_parameters()},
        classifier=classify,
        cache_ttl=FULL_TEXT_TTL_SECONDS if database == "pmc" else DAY_SECONDS,
        secret_query={"api_key": client.key} if client.key else {},
    )


def _build_contact_parameters() -> dict[str, str]:
    """Return the `tool` and `email` query parameters.

    NCBI asks every client for its name, and for an email address to contact before blocking it.
    """
    email = EUTILS.get_setting("EMAIL")
    return {"tool": "udom"} | ({"email": email} if email else {})
