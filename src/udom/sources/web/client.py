"""An HTTP client with a cache, per-host rate limits, retries with backoff, and circuit breakers."""

import logging
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from http.cookiejar import CookieJar, DefaultCookiePolicy
from importlib.metadata import version
from pathlib import Path

import httpx
import tenacity

from udom.errors import UdomError, UnreadableSourceError
from udom.sources.breakers import CircuitBreaker
from udom.sources.bundle import DISK_FULL_ERRNOS, BatchAbortedError
from udom.sources.web.backend import HttpBackend
from udom.sources.web.blocks import DEFAULT_BLOCK_EXPIRY, check_block, record_block
from udom.sources.web.cache import CacheEntry
from udom.sources.web.classification import DAY_SECONDS, Request, Response, classify_response, is_truncated
from udom.sources.web.rate_limiter import RateLimit, get_default_limits, get_hostname
from udom.sources.web.responses import read_response

_CONNECT_TIMEOUT_SECONDS = 15
_MAX_REDIRECTS = 8
_MAX_RETRY_AFTER_SECONDS = 300  # a longer Retry-After ends the retries
# An error other than throttling is rarely transient, so it is retried only once.
_MAX_ATTEMPTS_ON_ERROR = 2
# Consecutive failures that open a breaker: rejections by one service, and failed connections to its host.
_SERVICE_FAILURE_THRESHOLD, _CONNECT_FAILURE_THRESHOLD = 6, 2
_BREAKER_POLL_SECONDS = 1  # another thread's probe may close the breaker during the wait

for _name in ("httpx", "httpcore"):  # these loggers would print URLs and headers that contain API keys
    logging.getLogger(_name).setLevel(logging.WARNING)


class UnavailableError(UnreadableSourceError):
    """The host did not return the resource. `is_absent` means that it reported that none exists."""

    def __init__(self, message: str, *, is_absent: bool = False, is_busy: bool = False, retry_after: float = 0) -> None:
        super().__init__("source_missing", message)
        self.is_absent = is_absent
        self.is_busy = is_busy
        self.retry_after = retry_after


class _HostUnreachableError(UnavailableError):
    pass


class _ResponseTimeoutError(UnavailableError):
    pass


class _CircuitOpenError(UnavailableError):
    """The request was not sent, because a circuit breaker is open."""


class HttpClient:
    """A thread-safe HTTP client with a cache, rate limits, retries and circuit breakers.

    After a robot block it sends no further request, and records the block for other processes.
    """

    def __init__(
        self,
        home: Path,
        retry_wait: float,
        backend: HttpBackend | None = None,
        *,
        contact_email: str | None = None,
        block_expiry: float = DEFAULT_BLOCK_EXPIRY,
    ) -> None:
        self._home = home
        self._retry_wait = retry_wait
        backend = backend or HttpBackend.from_home(home, retry_wait)
        self._cache, self._limiter, self._breakers = backend.cache, backend.limiter, backend.breakers
        self._blocks, self._block_expiry = backend.blocks, block_expiry
        self._backoff = tenacity.wait_exponential(multiplier=retry_wait) + tenacity.wait_random(0, retry_wait / 2)
        contact = f"; mailto:{contact_email}" if contact_email else ""
        self._client = httpx.Client(
            headers={"User-Agent": f"udom/{version('udom')} (a converter of papers{contact})"},
            # A shared cookie would be a credential that no cache key covers. Each request has its own cookies.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        )
        self._exclusive_request_lock = threading.Lock()
        self._stopped = threading.Event()
        self._stop_reason = "the run was stopped"

    def fetch_response(self, request: Request) -> CacheEntry:
        """Return the response to `request` from the cache, or download and cache it.

        Raises `UnreadableSourceError` if it is unavailable, and `BatchAbortedError` on a robot block.
        """
        with self._translate_cache_errors():
            entry = self.get_cached(request)
            if entry is None:
                self.cache_response(request, entry := self._download_with_retries(request))
        if entry.absence_reason:
            raise UnavailableError(entry.absence_reason, is_absent=True)
        return entry

    def get_cached(self, request: Request) -> CacheEntry | None:
        """Return the cache entry for `request`, if there is one, without using the network."""
        with self._translate_cache_errors():
            return self._cache.get(request.cache_key)

    def cache_response(self, request: Request, entry: CacheEntry) -> None:
        """Cache `entry` as the response to `request`.

        An absent or truncated resource may be fixed later, so it is cached for only one day.
        """
        if request.cache_ttl != 0:
            with self._translate_cache_errors():
                self._cache.put(
                    request.cache_key,
                    entry,
                    DAY_SECONDS if entry.absence_reason or is_truncated(entry.body) else request.cache_ttl,
                )

    def wait_before_retry(self, failure_count: int) -> None:
        """Sleep in proportion to `failure_count` before retrying a well-formed but unusable response."""
        self._sleep_unless_stopped(failure_count * self._retry_wait)

    def close(self) -> None:
        self._stopped.set()
        self._client.close()

    @contextmanager
    def _translate_cache_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            error_type = BatchAbortedError if error.errno in DISK_FULL_ERRNOS else UdomError
            raise error_type(f"cannot use the cache in {self._home} (UDOM_HOME): {error.strerror}") from error

    def _download_with_retries(self, request: Request) -> CacheEntry:
        def should_stop(state: tenacity.RetryCallState) -> bool:
            error = _get_attempt_error(state)
            attempts = request.attempts if error.is_busy else min(request.attempts, _MAX_ATTEMPTS_ON_ERROR)
            return state.attempt_number >= attempts or error.retry_after > _MAX_RETRY_AFTER_SECONDS

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(
                lambda error: type(error) in (UnavailableError, _HostUnreachableError, _ResponseTimeoutError)
            ),
            stop=should_stop,
            wait=lambda state: max(self._backoff(state), _get_attempt_error(state).retry_after),
            sleep=self._sleep_unless_stopped,
            reraise=True,
        )
        return retrying(self._send_with_breakers, request)

    def _send_with_breakers(self, request: Request) -> CacheEntry:
        authority = request.url.split("/")[2].partition("?")[0].rpartition("@")[2]
        site_breaker = self._breakers.get_breaker(authority, _CONNECT_FAILURE_THRESHOLD)
        service_breaker = self._breakers.get_breaker(
            f"{authority} {request.service or 'files'}", _SERVICE_FAILURE_THRESHOLD
        )
        for breaker in (site_breaker, service_breaker):
            self._wait_for_breaker(breaker, request)
        if request.before_send:
            request.before_send()
        try:
            entry = self._send_and_classify(request)
        except _HostUnreachableError as error:
            site_breaker.record_failure(error.message)
            raise
        except UnreadableSourceError as error:
            site_breaker.record_success()
            if isinstance(error, UnavailableError) and (error.is_busy or isinstance(error, _ResponseTimeoutError)):
                service_breaker.record_failure(error.message, error.retry_after)
            else:  # the service works, and only this resource failed
                service_breaker.record_success()
            raise
        site_breaker.record_success()
        service_breaker.record_success()
        return entry

    def _wait_for_breaker(self, breaker: CircuitBreaker, request: Request) -> None:
        """Wait until `breaker` allows `request`, or raise `_CircuitOpenError`.

        Only a required request waits, and only during a short outage: that should not fail every paper of a batch, and
        a long one should not delay each of them.
        """
        while delay := breaker.try_acquire():
            if request.is_optional or not breaker.is_outage_transient:
                raise _CircuitOpenError(breaker.reason)
            self._sleep_unless_stopped(min(delay, _BREAKER_POLL_SECONDS))

    def _send_and_classify(self, request: Request) -> CacheEntry:
        host = get_hostname(request.url)
        try:
            with self._exclusive_request_lock if request.is_exclusive else nullcontext():
                response = self._send_with_redirects(request)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise _HostUnreachableError(f"{host} cannot be reached ({error})") from error
        except httpx.TimeoutException as error:
            raise _ResponseTimeoutError(f"{host} stopped answering") from error
        except httpx.TransportError as error:
            raise UnavailableError(f"{host} interrupted its response ({type(error).__name__})", is_busy=True) from error
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise UnavailableError(
                f"the URL or the response of {host} is malformed ({type(error).__name__})"
            ) from error
        outcome, description = classify_response(request, response)
        if outcome == "good":
            return CacheEntry(response.body, response.filename)
        if outcome == "absent":
            return CacheEntry(absence_reason=f"{host} {description}")
        if outcome == "blocked":
            self._stop_reason = f"{host} {description}; the run stops, since going on would count as an attack"
            self._stopped.set()
            record_block(self._blocks, request.url)
            raise BatchAbortedError(self._stop_reason)
        raise UnavailableError(f"{host} {description}", is_busy=outcome == "busy", retry_after=response.retry_after)

    def _send_with_redirects(self, request: Request) -> Response:
        """Send `request`, following redirects manually so that rate and size limits apply to each hop."""
        timeout = httpx.Timeout(request.read_timeout, connect=_CONNECT_TIMEOUT_SECONDS)
        method, headers = "POST" if request.secret_form else "GET", {**request.headers, **request.secret_headers}
        http_request = self._client.build_request(
            method, request.url, headers=headers, data=request.secret_form, timeout=timeout
        )
        origin = http_request.url.scheme, http_request.url.netloc
        cookies = httpx.Cookies()
        for _ in range(_MAX_REDIRECTS):
            url = str(http_request.url)
            if request.secrets and (http_request.url.scheme, http_request.url.netloc) != origin:
                raise UnavailableError(f"{get_hostname(request.url)} redirects to another host")
            if request.secret_query:
                http_request.url = http_request.url.copy_merge_params(request.secret_query)
            same_host = get_hostname(url) == get_hostname(request.url)
            limits = request.limits if same_host and request.limits is not None else get_default_limits(url)
            self._wait_for_rate_limit(url, limits)
            with closing(self._client.send(http_request, stream=True)) as response:
                if response.next_request is None:
                    return read_response(request, response)
                http_request = response.next_request
                cookies.extract_cookies(response)
                cookies.set_cookie_header(http_request)
                if request.absent_redirect_path and request.absent_redirect_path in http_request.url.path:
                    return Response(response.status_code)
        raise UnavailableError(f"{get_hostname(request.url)} redirects in a loop")

    def _wait_for_rate_limit(self, url: str, limits: tuple[RateLimit, ...]) -> None:
        """Wait until `limits` allow a request. Another process may record a robot block during any wait."""
        delay = 0.0
        while True:
            self._sleep_unless_stopped(delay)
            check_block(self._blocks, url, self._block_expiry)
            if not (delay := self._limiter.acquire(limits)):
                return

    def _sleep_unless_stopped(self, seconds: float) -> None:
        if self._stopped.wait(seconds):
            raise BatchAbortedError(self._stop_reason)


def _get_attempt_error(state: tenacity.RetryCallState) -> UnavailableError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, UnavailableError)
    return error
