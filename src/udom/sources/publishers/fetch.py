"""Routing of an article id to a service that has its full text, open-access services first."""

from collections.abc import Collection
from pathlib import Path
from urllib.parse import quote

from udom.errors import UdomError
from udom.model import Metadata, Source
from udom.sources.bundle import SourceBundle
from udom.sources.publishers import elsevier, ieee, pmc, springer
from udom.sources.publishers.adapter import ArticleLookup, PublisherAdapter
from udom.sources.publishers.service import ApiKeyError, try_parse_xml
from udom.sources.web.client import HttpClient
from udom.text.fulltext import ClosedAccessError, extract_elsevier_ids, extract_jats_ids, find_jats_articles
from udom.text.identifiers.articles import ArticleId, Scheme
from udom.text.identifiers.publishers import get_api_key_variable

PUBLISHERS = (springer.ADAPTER, elsevier.ADAPTER, ieee.ADAPTER)

_ID_PREFERENCE_ORDER: tuple[Scheme, ...] = ("doi", "pmcid", "pmid", "pii", "ieee")
_PAGE_URL_TEMPLATES: dict[Scheme, str] = {
    "pmcid": "https://pmc.ncbi.nlm.nih.gov/articles/PMC{}/",
    "pii": "https://www.sciencedirect.com/science/article/pii/{}",
    "ieee": "https://ieeexplore.ieee.org/document/{}",
}


def fetch_article(
    requested_id: ArticleId, requested_sources: Collection[Source], http_client: HttpClient, home: Path
) -> SourceBundle:
    """Fetch the XML and PDF of an article from PubMed Central or its publisher.

    If no full text is available, the result has no source and one failure with the reason.
    """
    if not {"jats", "pdf"} & set(requested_sources):
        raise UdomError("publishers give only XML and PDF; add jats or pdf to the sources")
    bundle = SourceBundle(Metadata(id=str(requested_id)))
    lookup = ArticleLookup({requested_id.scheme: requested_id}, bundle, "pdf" in requested_sources, http_client, home)
    if requested_id.scheme in ("doi", "pmcid", "pmid"):
        pmc.fetch_sources(lookup)
    for adapter in _select_adapters(lookup):
        if not bundle.sources and not requested_id.version:
            lookup.try_step(adapter.fetch)
    if not bundle.sources:
        _record_lookup_failure(lookup)
        return bundle
    _assign_ids_and_links(lookup)
    if "jats" not in requested_sources:
        bundle.sources.pop("jats", None)
    if (
        lookup.is_pdf_requested
        and "pdf" not in bundle.sources
        and not any(failure.source == "pdf" for failure in bundle.failures)
    ):
        bundle.drop_source("pdf", "source_missing", "no PDF: the source of the XML offers none", "info")
    return bundle


def _select_adapters(lookup: ArticleLookup) -> list[PublisherAdapter]:
    prefix = lookup.ids["doi"].value.partition("/")[0] if "doi" in lookup.ids else None
    matching_adapters = [
        adapter for adapter in PUBLISHERS if prefix in adapter.doi_prefixes or adapter.scheme in lookup.ids
    ]
    return matching_adapters or [
        adapter for adapter in PUBLISHERS if prefix and adapter.hosts_other_publishers and adapter.service.get_setting()
    ]


def _assign_ids_and_links(lookup: ArticleLookup) -> None:
    """Set the bundle's id, aliases and links, independently of which id was requested.

    Ids are read from the XML here, because a cached response skips classification.
    """
    raw, metadata = lookup.bundle.sources.get("jats"), lookup.bundle.metadata
    if raw and isinstance(raw.content, bytes) and (root := try_parse_xml(raw.content)) is not None:
        articles = find_jats_articles(root)
        lookup.add_ids(extract_jats_ids(articles[0]) if articles else extract_elsevier_ids(root))
    ids = lookup.ids
    metadata.aliases = [str(ids[scheme]) for scheme in _ID_PREFERENCE_ORDER if scheme in ids]
    metadata.id = metadata.aliases[0]
    page_urls = (
        template.format(ids[scheme].value) for scheme, template in _PAGE_URL_TEMPLATES.items() if scheme in ids
    )
    if "doi" in ids:
        metadata.doi = ids["doi"].value
        metadata.links["doi"] = f"https://doi.org/{quote(metadata.doi)}"
    metadata.links["abstract"] = next(page_urls, metadata.links.get("doi", ""))


def _record_lookup_failure(lookup: ArticleLookup) -> None:
    """Replace the bundle's failures with one diagnostic that summarizes the lookup's errors."""
    errors = lookup.errors
    is_inconclusive = lookup.bundle.outage or any(isinstance(error, ApiKeyError) for error in errors)
    is_closed = not is_inconclusive and any(isinstance(error, ClosedAccessError) for error in errors)
    reasons = list(dict.fromkeys(map(str, errors)))
    doi = lookup.ids.get("doi")
    if not is_inconclusive and (
        get_api_key_variable(doi.value) is None if doi else is_closed and not _select_adapters(lookup)
    ):
        reasons.append("no other source supports this id, so supply the PDF instead")
    summary = "the full text is closed" if is_closed else "no full text was found"
    lookup.bundle.failures.clear()
    lookup.bundle.drop_source(
        "jats", "closed_access" if is_closed else "source_missing", f"{summary}: {'; '.join(reasons)}"
    )
