"""HTTP requests and the classification of responses, by body first because statuses are unreliable."""

import io
import json
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal

from udom.sources.bundle import MAX_SOURCE_BYTES
from udom.sources.file_types import (
    FILE_TYPE_DESCRIPTIONS,
    FileType,
    detect_file_type,
    is_compressed,
    open_decompressed,
    read_bounded,
)
from udom.sources.web.cache import CacheKey, hash_key
from udom.sources.web.rate_limiter import RateLimit

DAY_SECONDS = 24 * 60 * 60

ResponseOutcome = Literal["good", "absent", "busy", "broken", "blocked"]

_THROTTLED_STATUSES = {406, 408, 429, 502, 503, 504}
_ABSENT_STATUSES = {404, 410}
# Only a short body is searched for error messages: a long one may be a paper that quotes them.
_MAX_ERROR_BODY_BYTES = 64 * 1024
_TAIL_BYTES = 4096
_END_MARKERS: dict[FileType, re.Pattern[bytes]] = {"pdf": re.compile(b"%%EOF"), "latexml": re.compile(b"</html>", re.I)}


@dataclass(frozen=True)
class Request:
    url: str
    expected_types: Collection[FileType]  # the file types of a valid response
    cache_ttl: float | None = None  # in seconds; None for an immutable resource
    statuses: tuple[int, ...] = (200,)  # the HTTP statuses of a valid response
    limits: tuple[RateLimit, ...] | None = None  # None for the host's default limits
    attempts: int = 5
    read_timeout: float = 130  # in seconds; arXiv's rejections can take two minutes to arrive
    accepts_any_compressed: bool = False  # whether a compressed body is valid regardless of its content
    body_marker: bytes = b""  # bytes that a valid response must contain
    absent_redirect_path: str | None = None  # a redirect to a path that contains this means "not found"
    blocks_robots: bool = False  # whether "Access denied" or 403 from this host is a robot block
    may_be_forbidden: bool = False  # whether a 403 without "Access denied" applies only to this resource
    service: str = ""  # each service of a site has its own circuit breaker
    is_optional: bool = False  # whether it fails at once, instead of waiting, while the breaker is open
    is_exclusive: bool = False  # whether it waits until no other exclusive request is in flight
    headers: Mapping[str, str] = field(default_factory=dict)
    # Secrets are added only when sending, so `url`, which appears in messages, contains none.
    secret_headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    secret_query: Mapping[str, str] = field(default_factory=dict, repr=False)
    secret_form: Mapping[str, str] | None = field(default=None, repr=False)  # makes it a POST
    # The long-lived credentials behind a short-lived token among the secrets. They replace the secrets in `cache_key`.
    credentials: tuple[str, ...] = field(default=(), repr=False)
    is_user_url: bool = False  # the user supplied `url`, so it may be signed, or be any other request's URL
    article_id: str = ""  # lets the removal of that article erase a private response that is not its source file
    classifier: Callable[[Response], tuple[ResponseOutcome, str] | None] | None = (
        None  # None from it selects the default
    )
    before_send: Callable[[], None] | None = None  # called for each attempt; what it raises is not retried

    @property
    def secrets(self) -> list[str]:
        return [*self.secret_headers.values(), *self.secret_query.values(), *(self.secret_form or {}).values()]

    @property
    def cache_key(self) -> CacheKey:
        """The key of the response, which only requests with the same URL and credentials share.

        0.1.0 cached every response under its URL alone, so a user's URL must never map to such a key.
        """
        if not self.secrets and not self.is_user_url:
            return CacheKey(hash_key(self.url))
        name = hash_key(json.dumps([self.url, *(self.credentials or self.secrets)]))
        return CacheKey(name, is_private=True, article_id=self.article_id)


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes = b""
    filename: str = ""
    retry_after: float = 0
    headers: Mapping[str, str] = field(default_factory=dict)  # names are case-insensitive


def classify_response(request: Request, response: Response) -> tuple[ResponseOutcome, str]:
    """Return the outcome of `response` and, unless it is valid, a description for an error message."""
    if request.classifier and (custom_result := request.classifier(response)):
        return custom_result
    file_type = detect_file_type(response.body)
    is_expected_type = file_type in request.expected_types or (
        request.accepts_any_compressed and is_compressed(response.body)
    )
    if response.status in request.statuses and is_expected_type and request.body_marker in response.body:
        return "good", ""
    error_body = response.body.lower() if len(response.body) < _MAX_ERROR_BODY_BYTES else b""
    if b"source not public" in error_body:
        return "absent", "says that the author withheld it"
    if b"rate exceeded" in error_body or response.status in _THROTTLED_STATUSES:
        return "busy", f"is refusing requests for now (HTTP {response.status})"
    if request.blocks_robots and (
        b"access denied" in error_body or (response.status == 403 and not request.may_be_forbidden)
    ):
        return "blocked", "has denied access to this machine"
    if response.status in _ABSENT_STATUSES or 300 <= response.status < 400:
        return "absent", "does not have it"
    if response.status == 200:
        return "broken", f"sent unexpected content: the response is {FILE_TYPE_DESCRIPTIONS[file_type]}"
    return "broken", f"answered HTTP {response.status}"


def is_truncated(body: bytes) -> bool:
    """Return whether `body` is an incomplete compressed stream, PDF or LaTeXML page."""
    if is_compressed(body):
        return read_bounded(open_decompressed(io.BytesIO(body)), MAX_SOURCE_BYTES)[1]
    end_marker = _END_MARKERS.get(detect_file_type(body))
    return end_marker is not None and not end_marker.search(body[-_TAIL_BYTES:])
