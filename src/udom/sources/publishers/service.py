"""A publisher's web service: its URL, API key, rate limit and quota.

Only the environment can change the host.
"""

import json
import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from udom.errors import UdomError, UnreadableSourceError
from udom.sources.file_types import FileType
from udom.sources.publishers.quotas import Quota
from udom.sources.web.classification import DAY_SECONDS, Request, Response, ResponseOutcome
from udom.sources.web.client import HttpClient
from udom.sources.web.rate_limiter import RateLimit, get_hostname, is_loopback
from udom.text import xml_parser
from udom.text.identifiers.publishers import format_service_variable

Classification = tuple[ResponseOutcome, str] | None
FULL_TEXT_TTL_SECONDS = 7 * DAY_SECONDS  # an article changes in place when it is corrected or retracted
_MAX_ATTEMPTS, _READ_TIMEOUT_SECONDS = 3, 60


class ApiKeyError(UnreadableSourceError):
    """A request failed because of the API key or its quota, not because of the article."""

    def __init__(self, message: str, *, is_transient: bool) -> None:
        super().__init__("source_missing", message)
        self.is_transient = is_transient


@dataclass(frozen=True)
class Service:
    name: str  # as in its variables: UDOM_<NAME>_URL, UDOM_<NAME>_API_KEY, UDOM_<NAME>_DAILY_QUOTA
    title: str
    default_url: str
    interval: float  # seconds between requests
    daily_quota: int | None = None

    def get_variable_name(self, suffix: str = "API_KEY") -> str:
        """Return the name of the environment variable `UDOM_<NAME>_<suffix>`."""
        return format_service_variable(self.name, suffix)

    def get_setting(self, suffix: str = "API_KEY") -> str:
        """Return the value of the environment variable `UDOM_<NAME>_<suffix>`, or ""."""
        return os.environ.get(self.get_variable_name(suffix), "").strip()

    def get_base_url(self) -> str:
        shared_url = os.environ.get("UDOM_PUBLISHERS_URL", "").strip().rstrip("/")
        url = self.get_setting("URL") or (shared_url and f"{shared_url}/{self.name}") or self.default_url
        if not re.match(r"https?://[^/?#\s]", url):
            name = self.get_variable_name("URL") if self.get_setting("URL") else "UDOM_PUBLISHERS_URL"
            raise UdomError(f"{name} must be a URL that starts with http:// or https://")
        return url.rstrip("/")


class ServiceClient:
    def __init__(self, service: Service, http_client: HttpClient, home: Path, key_name: str = "API_KEY") -> None:
        self.service, self.http_client, self.base_url = service, http_client, service.get_base_url()
        self.key, self._key_variable = service.get_setting(key_name), service.get_variable_name(key_name)
        daily_quota = service.get_setting("DAILY_QUOTA")
        if daily_quota and not re.fullmatch("[1-9][0-9]{0,8}", daily_quota):
            raise UdomError(
                f"{service.get_variable_name('DAILY_QUOTA')} must be a positive integer, got {daily_quota!r}"
            )
        self._quota = Quota(
            home, f"{self.base_url} {self.key}", int(daily_quota) if daily_quota else service.daily_quota
        )

    def fetch_body(
        self,
        path: str,
        expected_types: Collection[FileType],
        query: Mapping[str, str] | None = None,
        *,
        classifier: Callable[[Response], Classification] | None = None,
        cache_ttl: float = FULL_TEXT_TTL_SECONDS,
        **options: Any,
    ) -> bytes:
        """Request `path` from the service and return the body. `options` are further `Request` fields."""
        host = get_hostname(self.base_url)
        request = Request(
            self.base_url + path + (f"?{urlencode(query, safe=':/,')}" if query else ""),
            expected_types,
            cache_ttl=cache_ttl,
            limits=() if is_loopback(host) else (RateLimit(host, self.service.interval, burst=1),),
            attempts=_MAX_ATTEMPTS,
            read_timeout=_READ_TIMEOUT_SECONDS,
            service=self.service.name,
            classifier=classifier,
            before_send=self._consume_quota if self.key else None,
        )
        return self.http_client.fetch_response(replace(request, **options)).body

    def create_invalid_key_error(self, variable: str | None = None) -> ApiKeyError:
        return ApiKeyError(
            f"{self.service.title} refused the key in {variable or self._key_variable}", is_transient=False
        )

    def mark_quota_exhausted(self, seconds: float) -> ApiKeyError:
        """Suspend requests for `seconds`, or for an hour if it is not positive, and return the error."""
        return self._create_quota_error(self._quota.suspend_calls(seconds))

    def _consume_quota(self) -> None:
        if (until := self._quota.acquire()) is not None:
            raise self._create_quota_error(until)

    def _create_quota_error(self, until: float) -> ApiKeyError:
        formatted_time = f"{datetime.fromtimestamp(until, UTC):%Y-%m-%d %H:%M} UTC"
        return ApiKeyError(
            f"the quota of {self._key_variable} is exhausted; try again after {formatted_time}", is_transient=True
        )


def try_parse_xml(body: bytes) -> xml_parser.Element | None:
    """Return the root element of `body`, or None if it cannot be parsed."""
    try:
        return xml_parser.parse_xml(body).root
    except UnreadableSourceError:
        return None


def extract_json_object(body: bytes, *path: str | int) -> dict[str, Any]:
    """Return the object at `path` in the JSON `body`, or an empty one if it is missing or invalid."""
    try:
        value = json.loads(body)
        for key in path:
            value = value[key]
    except ValueError, LookupError, TypeError, RecursionError:
        return {}
    return value if isinstance(value, dict) else {}
