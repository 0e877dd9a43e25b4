"""The interface of a publisher adapter, and the state of an article lookup."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from udom.errors import UnreadableSourceError
from udom.model import Source
from udom.sources.bundle import SOURCE_LABELS, SourceBundle
from udom.sources.publishers.service import ApiKeyError, Classification, Service, ServiceClient, try_parse_xml
from udom.sources.web.classification import Response
from udom.sources.web.client import HttpClient, UnavailableError
from udom.text.fulltext import ClosedAccessError, extract_jats_ids, find_jats_articles, has_body
from udom.text.identifiers.articles import ArticleId, Scheme


@dataclass
class ArticleLookup:
    """The state of one article lookup.

    Each service adds the ids that it knows, and the one that has the full text fills `bundle`.
    """

    ids: dict[Scheme, ArticleId]
    bundle: SourceBundle
    is_pdf_requested: bool
    http_client: HttpClient
    home: Path
    errors: list[UnreadableSourceError] = field(default_factory=list)

    def create_client(self, service: Service, key_name: str = "API_KEY") -> ServiceClient:
        return ServiceClient(service, self.http_client, self.home, key_name)

    def add_ids(self, ids: Iterable[ArticleId | None]) -> None:
        """Add the `ids` whose scheme has no id yet."""
        self.ids = {article_id.scheme: article_id for article_id in ids if article_id} | self.ids

    def matches_ids(self, ids: Iterable[ArticleId]) -> bool:
        """Return False if `ids` identify another article than the known ids do."""
        matches = [
            self.ids[article_id.scheme].value == article_id.value for article_id in ids if article_id.scheme in self.ids
        ]
        return any(matches) or not matches

    def try_step(self, step: Callable[[ArticleLookup], None]) -> None:
        """Call `step` with this lookup, and record an `UnreadableSourceError` error instead of raising it."""
        try:
            step(self)
        except UnreadableSourceError as error:
            self.record_error(error)

    def clear_errors(self) -> None:
        self.errors.clear()
        self.bundle.outage = False

    def record_error(self, error: UnreadableSourceError) -> None:
        self.errors.append(error)
        self.bundle.outage |= is_transient_error(error)

    def drop_source(self, source: Source, error: UnreadableSourceError) -> None:
        """Record a warning that `source` is unavailable because of `error`."""
        self.bundle.outage |= is_transient_error(error)
        self.bundle.drop_source(source, error.code, f"no {SOURCE_LABELS[source]}: {error}", "warning")

    def classify_jats_response(self, response: Response, closed_message: str) -> Classification:
        """Classify a response that should be this article in JATS, and add its ids to the lookup.

        Raises `ClosedAccessError` if it has only the abstract, which keeps it out of the cache.
        """
        if response.status != 200:
            return None
        if (root := try_parse_xml(response.body)) is None:
            return "broken", "sent malformed or truncated XML"
        if not (articles := find_jats_articles(root)):
            return ("broken", "sent a web page") if root.tag.lower() == "html" else ("absent", "does not have it")
        if not self.matches_ids(ids := extract_jats_ids(articles[0])):
            return "broken", "sent another article"
        self.add_ids(ids)
        if not has_body(articles[0]):
            raise ClosedAccessError(closed_message)
        return "good", ""


@dataclass(frozen=True)
class PublisherAdapter:
    """A publisher's service, the ids that it serves, and its download function.

    `fetch` adds the sources to the lookup's bundle, or raises `UnreadableSourceError`.
    """

    service: Service
    fetch: Callable[[ArticleLookup], None]
    doi_prefixes: tuple[str, ...]
    scheme: Scheme | None = None  # the scheme of the publisher's own ids
    hosts_other_publishers: bool = False  # whether to query it for a DOI prefix that no adapter lists


def is_transient_error(error: UnreadableSourceError) -> bool:
    """Return whether a later retry may succeed after `error`."""
    return (isinstance(error, UnavailableError) and not error.is_absent) or (
        isinstance(error, ApiKeyError) and error.is_transient
    )


def create_missing_key_error(service: Service) -> ClosedAccessError:
    return ClosedAccessError(f"{service.title} gives it only with a key, in {service.get_variable_name()}")
