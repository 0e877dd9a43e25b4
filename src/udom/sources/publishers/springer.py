"""Springer Nature: open-access articles with a free key, and others with a text-mining (TDM) key."""

from udom.sources.bundle import RawSource
from udom.sources.publishers.adapter import ArticleLookup, PublisherAdapter, create_missing_key_error
from udom.sources.publishers.service import Classification, Service
from udom.sources.web.classification import Response
from udom.text.fulltext import ClosedAccessError
from udom.text.identifiers.publishers import DOI_PREFIXES

SERVICE = Service("springer", "Springer Nature", "https://api.springernature.com", interval=0.61, daily_quota=500)

_MAX_THROTTLE_SECONDS = 60


def fetch_sources(lookup: ArticleLookup) -> None:
    is_subscriber = bool(SERVICE.get_setting("TDM_KEY"))
    client = lookup.create_client(SERVICE, "TDM_KEY" if is_subscriber else "API_KEY")
    if not client.key:
        raise create_missing_key_error(SERVICE)
    key_variable = SERVICE.get_variable_name("TDM_KEY")
    hint = (
        f"{key_variable} does not open it"
        if is_subscriber
        else f"a subscription article needs an agreement's key in {key_variable}"
    )

    def classify(response: Response) -> Classification:
        if response.status in (401, 403):
            raise client.create_invalid_key_error()
        # The rate limit is respected, so a 429 without a short Retry-After means that the daily quota is exhausted.
        if response.status == 429 and not 0 < response.retry_after <= _MAX_THROTTLE_SECONDS:
            raise client.mark_quota_exhausted(response.retry_after)
        classification = lookup.classify_jats_response(response, f"Springer Nature sent only the abstract, and {hint}")
        if response.status == 404 or (classification and classification[0] == "absent"):
            raise ClosedAccessError(f"Springer Nature has no open text with this DOI, or does not know it; {hint}")
        return classification

    path = "/xmldata/jats" if is_subscriber else "/openaccess/jats"
    query = {"q": f"doi:{lookup.ids['doi'].name}", "p": "1"}
    text = client.fetch_body(path, {"jats"}, query, classifier=classify, secret_query={"api_key": client.key})
    lookup.bundle.sources["jats"] = RawSource(text)


ADAPTER = PublisherAdapter(SERVICE, fetch_sources, DOI_PREFIXES[SERVICE.name])
