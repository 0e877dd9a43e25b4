"""IEEE Xplore's metadata and full text. Subscription articles need a short-lived token."""

import re
import time
from collections.abc import Mapping
from typing import Any

from udom.sources.bundle import RawSource
from udom.sources.publishers.adapter import ArticleLookup, PublisherAdapter, create_missing_key_error
from udom.sources.publishers.ieee_text import has_full_text, to_jats
from udom.sources.publishers.service import Classification, Service, ServiceClient, extract_json_object, try_parse_xml
from udom.sources.web.classification import Response
from udom.sources.web.client import UnavailableError
from udom.text.fulltext import ClosedAccessError
from udom.text.identifiers.articles import parse_scheme_id
from udom.text.identifiers.publishers import DOI_PREFIXES

SERVICE = Service("ieee", "IEEE", "https://ieeexploreapi.ieee.org", interval=0.11, daily_quota=200)

_AUTH_TOKEN_VARIABLE = SERVICE.get_variable_name("AUTH_TOKEN")
_TOKEN_TTL_SECONDS = 540  # IEEE's own client caches a token for ten minutes
_MAX_ERROR_BODY_BYTES = 2000
_token_cache: dict[tuple[str, str], tuple[str, float]] = {}  # never on disk


class _TokenExpiredError(ClosedAccessError):
    pass


def fetch_sources(lookup: ArticleLookup) -> None:
    client = lookup.create_client(SERVICE)
    if not client.key:
        raise create_missing_key_error(SERVICE)
    record = _fetch_metadata(lookup, client)
    if not str(record.get("access_type", "")).upper().startswith("LOCKED"):
        text = _fetch_full_text(lookup, client, {})
    elif not SERVICE.get_setting("AUTH_TOKEN"):
        raise _create_closed_error()
    else:
        try:
            text = _fetch_full_text(lookup, client, {"cltoken": _get_access_token(client, renew=False)})
        except _TokenExpiredError:
            text = _fetch_full_text(lookup, client, {"cltoken": _get_access_token(client, renew=True)})
    lookup.bundle.sources["jats"] = RawSource(to_jats(text, record))


def _fetch_metadata(lookup: ArticleLookup, client: ServiceClient) -> dict[str, Any]:
    requested_id = lookup.ids.get("ieee") or lookup.ids["doi"]
    body = client.fetch_body(
        "/api/v1/search/articles",
        {"json"},
        {
            "doi" if requested_id.scheme == "doi" else "article_number": requested_id.original_spelling
            or requested_id.value,
            "format": "json",
        },
        classifier=lambda response: _classify_error(client, response),
        body_marker=b'"total_records"',
        secret_query={"apikey": client.key},
        article_id=lookup.bundle.metadata.id,
    )
    record = extract_json_object(body, "articles", 0)
    ids = [parse_scheme_id("doi", str(record.get("doi"))), parse_scheme_id("ieee", str(record.get("article_number")))]
    if requested_id not in ids or ids[1] is None:
        raise UnavailableError("IEEE does not know it", is_absent=True)
    lookup.add_ids(ids)
    return record


def _fetch_full_text(lookup: ArticleLookup, client: ServiceClient, token_query: Mapping[str, str]) -> bytes:
    def classify(response: Response) -> Classification:
        if classification := _classify_error(client, response):
            return classification
        if len(response.body) < _MAX_ERROR_BODY_BYTES and b"Token Expired" in response.body:
            raise _TokenExpiredError(f"IEEE reports that even a new token from {_AUTH_TOKEN_VARIABLE} has expired")
        if response.status in (401, 403):
            raise _create_closed_error()
        if response.status != 200:
            return None
        if (root := try_parse_xml(response.body)) is None or root.tag.lower() == "html":
            return "broken", "sent malformed or truncated XML"
        if not has_full_text(root):
            raise _create_closed_error()
        return "good", ""

    path = f"/api/v1/search/document/{lookup.ids['ieee'].value}/fulltext"
    return client.fetch_body(
        path,
        (),
        {"format": "xml"},
        classifier=classify,
        secret_query={"apikey": client.key, **token_query},
        credentials=(client.key, SERVICE.get_setting("AUTH_TOKEN")) if token_query else (),
        article_id=lookup.bundle.metadata.id,
    )


def _get_access_token(client: ServiceClient, *, renew: bool) -> str:
    """Return the cached access token, or request a new one if it has expired or `renew` is set."""

    def classify(response: Response) -> Classification:
        classification = _classify_error(client, response)
        if not classification and response.status < 500 and not extract_json_object(response.body).get("token"):
            raise client.create_invalid_key_error(_AUTH_TOKEN_VARIABLE)
        return classification

    secret = SERVICE.get_setting("AUTH_TOKEN")
    token, created_at = _token_cache.get((client.base_url, secret), ("", 0.0))
    if renew or not token or time.monotonic() - created_at > _TOKEN_TTL_SECONDS:
        form = {"auth-token": secret, "apikey": client.key}
        token = str(
            extract_json_object(
                client.fetch_body("/api/v1/auth/token", {"json"}, classifier=classify, cache_ttl=0, secret_form=form)
            )["token"]
        )
        _token_cache[client.base_url, secret] = token, time.monotonic()
    return token


def _classify_error(client: ServiceClient, response: Response) -> Classification:
    """Raise for a key or quota error in `response`, or classify it as throttled, or return None.

    IEEE's gateway returns 403 in all three cases.
    """
    error_body = response.body.decode(errors="replace") if len(response.body) < _MAX_ERROR_BODY_BYTES else ""
    error_text = f"{response.headers.get('X-Mashery-Error-Code', '')} {error_body}".upper().replace("_", " ")
    if "OVER QPS" in error_text:
        return "busy", "is refusing requests for now"
    if "OVER RATE" in error_text:
        raise client.mark_quota_exhausted(response.retry_after)
    if re.search("(DEVELOPER|ACCOUNT) INACTIVE|403 NOT AUTHORIZED", error_text):
        raise client.create_invalid_key_error()
    return None


def _create_closed_error() -> ClosedAccessError:
    effect = "does not" if SERVICE.get_setting("AUTH_TOKEN") else "would"
    return ClosedAccessError(
        f"IEEE gives only the abstract; a subscriber's token in {_AUTH_TOKEN_VARIABLE} {effect} open it"
    )


ADAPTER = PublisherAdapter(SERVICE, fetch_sources, DOI_PREFIXES[SERVICE.name], "ieee")
