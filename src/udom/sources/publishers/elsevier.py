"""Elsevier's XML and PDF, for open-access articles and for an institution's subscriptions."""

import re
import time
from urllib.parse import quote

from udom.errors import UnreadableSourceError
from udom.sources.bundle import RawSource
from udom.sources.file_types import FileType
from udom.sources.publishers.adapter import ArticleLookup, PublisherAdapter, create_missing_key_error
from udom.sources.publishers.service import Classification, Service, ServiceClient, try_parse_xml
from udom.sources.web.classification import Response
from udom.sources.web.client import UnavailableError
from udom.text.fulltext import ClosedAccessError, extract_elsevier_ids, has_elsevier_text
from udom.text.identifiers.publishers import DOI_PREFIXES

SERVICE = Service("elsevier", "Elsevier", "https://api.elsevier.com", interval=0.11)

_STATUS_CODE = re.compile(rb"<service-error\b.{0,200}?<statusCode>\s*(\w+)", re.S)
_MAX_ERROR_BYTES = 2000  # an error document states its code at the start
_TOKEN_VARIABLE = SERVICE.get_variable_name("INSTTOKEN")


def fetch_sources(lookup: ArticleLookup) -> None:
    client = lookup.create_client(SERVICE)
    if not client.key:
        raise create_missing_key_error(SERVICE)
    try:
        lookup.bundle.sources["jats"] = RawSource(_fetch_content(lookup, client, "text/xml", "elsevier"))
    except UnavailableError as error:
        raise UnavailableError("Elsevier does not know it", is_absent=True) if error.is_absent else error from None
    if lookup.is_pdf_requested:
        try:
            lookup.bundle.sources["pdf"] = RawSource(_fetch_content(lookup, client, "application/pdf", "pdf"))
        except UnreadableSourceError as error:
            lookup.drop_source("pdf", error)


def _fetch_content(lookup: ArticleLookup, client: ServiceClient, media_type: str, expected_type: FileType) -> bytes:
    def classify(response: Response) -> Classification:
        if classification := _classify_error(client, response):
            return classification
        if response.status != 200:
            return None
        if expected_type == "pdf":
            if response.headers.get("X-ELS-Status", "").upper().startswith("WARNING"):
                raise _create_closed_error("only the first page")
            return None
        if (root := try_parse_xml(response.body)) is None or root.tag != "full-text-retrieval-response":
            return "broken", "sent a response that is not a well-formed XML article"
        if not lookup.matches_ids(extract_elsevier_ids(root)):
            return "broken", "sent another article"
        if not has_elsevier_text(root):
            raise _create_closed_error("only the abstract")
        return "good", ""

    requested_id = lookup.ids.get("pii") or lookup.ids["doi"]
    secrets = {"X-ELS-APIKey": client.key, "X-ELS-Insttoken": SERVICE.get_setting("INSTTOKEN")}
    encoded_id = quote(requested_id.original_spelling or requested_id.value, safe="/()")
    return client.fetch_body(
        f"/content/article/{requested_id.scheme}/{encoded_id}",
        {expected_type},
        {"httpAccept": media_type},
        classifier=classify,
        headers={"Accept": media_type},
        secret_headers={name: value for name, value in secrets.items() if value},
    )


def _classify_error(client: ServiceClient, response: Response) -> Classification:
    """Raise for a key, quota or access error in `response`, or classify it as absent, or return None.

    An error may have HTTP status 200.
    """
    status_match = _STATUS_CODE.search(response.body[:_MAX_ERROR_BYTES])
    status_text = (
        f"{status_match[1].decode() if status_match else ''} {response.headers.get('X-ELS-Status', '')}".upper()
    )
    reset_header = response.headers.get("X-RateLimit-Reset", "")
    reset_delay = int(reset_header) - time.time() if re.fullmatch("[0-9]{1,12}", reset_header) else response.retry_after
    if "QUOTA_EXCEEDED" in status_text:
        raise client.mark_quota_exhausted(reset_delay)
    if response.headers.get("X-RateLimit-Remaining") == "0" and reset_delay > 0:
        client.mark_quota_exhausted(reset_delay)  # this response used the last request of the quota
    if (
        response.status == 401
        or re.search("API.?KEY", status_text)
        or (status_match and b"Invalid API Key" in response.body)
    ):
        raise client.create_invalid_key_error(
            f"{SERVICE.get_variable_name()} or {_TOKEN_VARIABLE}" if SERVICE.get_setting("INSTTOKEN") else None
        )
    if response.status == 403 or "AUTHORIZATION_ERROR" in status_text or "AUTHENTICATION_ERROR" in status_text:
        raise _create_closed_error("nothing")
    if response.status == 404 or "RESOURCE_NOT_FOUND" in status_text or "INVALID_INPUT" in status_text:
        return "absent", "does not have it"
    return None


def _create_closed_error(available_content: str) -> ClosedAccessError:
    effect = "does not" if SERVICE.get_setting("INSTTOKEN") else "would"
    return ClosedAccessError(
        f"Elsevier gives {available_content} for {SERVICE.get_variable_name()}; "
        f"a subscriber's token in {_TOKEN_VARIABLE} {effect} open it"
    )


ADAPTER = PublisherAdapter(SERVICE, fetch_sources, DOI_PREFIXES[SERVICE.name], "pii", hosts_other_publishers=True)
