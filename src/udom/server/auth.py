"""Middleware for authentication, origin checks and request limits. It runs before routing, so no route can omit it."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from udom.errors import UdomError
from udom.server.errors import ApiError, to_api_error
from udom.server.limits import MEGABYTE, ServerLimits, is_loopback
from udom.server.rate_limiter import RateLimiter
from udom.tools.library import Library

MCP_PATH = "/mcp"
UPLOAD_PATH = "/api/uploads"

# Defaults, which a route may override. With `sandbox`, a stored file opened in a tab runs no script and has no origin.
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "private, no-cache",
}
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via")


@dataclass(frozen=True)
class Principal:
    """The authenticated client of a request: its tenant's library and its access level."""

    library: Library  # scoped to the client's tenant
    read_only: bool = False

    def require_write_access(self) -> None:
        """Raise `ApiError` if the client's API key is read-only."""
        if self.read_only:
            raise ApiError("read_only", "this API key is read-only; the request needs a key with write access")


def get_principal(request: HTTPConnection) -> Principal:
    """Return the principal that `AuthMiddleware` attached to `request`.

    Raises `AttributeError` on a public path, where no client is authenticated.
    """
    principal: Principal = request.state.principal
    return principal


def is_protected_path(path: str) -> bool:
    """Return whether requests for `path` must be authenticated.

    The public paths serve no tenant data: the health check, the OpenAPI schema and the Navigator's static files.
    `/metrics` checks its own token.
    """
    return path.startswith(("/api/", MCP_PATH))


class AuthMiddleware:
    """ASGI middleware that authenticates requests, enforces rate and size limits, and adds security headers."""

    def __init__(self, app: ASGIApp, library: Library, limits: ServerLimits) -> None:
        self._app, self._library, self._limits = app, library, limits
        self._rate_limiter = RateLimiter(limits.rate_limit)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_security_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _SECURITY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request, path = HTTPConnection(scope), scope["path"]
        try:
            if not self._limits.require_keys:
                _require_local_request(
                    request.headers, is_http_1_0=is_protected_path(path) and scope["http_version"] == "1.0"
                )
            if is_protected_path(path):
                _require_same_origin(request.headers)
                request.state.principal = principal = await self._authenticate_request(request.headers)
                if path != MCP_PATH and scope["method"] not in (
                    "GET",
                    "HEAD",
                ):  # MCP tools check write access themselves.
                    principal.require_write_access()
            max_body_bytes = self._limits.upload_limit if path == UPLOAD_PATH else self._limits.body_limit
            receive = _limit_body_size(receive, request.headers, max_body_bytes)
        except (ApiError, UdomError) as error:
            return await to_api_error(error).to_response()(scope, receive, send_with_security_headers)
        return await self._app(scope, receive, send_with_security_headers)

    async def _authenticate_request(self, headers: Headers) -> Principal:
        """Return the principal for the bearer key in `headers`, and count the request against its rate limit.

        Keys are not cached, so a revoked key stops working immediately on every server.
        """
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            if self._limits.require_keys:
                raise ApiError("key_needed", "send an API key in the header 'Authorization: Bearer KEY'")
            self._rate_limiter.consume_token("")
            return Principal(self._library)
        key = await run_in_threadpool(self._library.store.find_api_key, secret.strip())
        if key is None:
            raise ApiError("key_invalid", "this API key is unknown or was revoked")
        self._rate_limiter.consume_token(f"{key.tenant}/{key.id}")
        return Principal(self._library.for_tenant(key.tenant), key.read_only)


def _require_local_request(headers: Headers, *, is_http_1_0: bool) -> None:
    """Raise `ApiError` unless the Host header is a loopback name and the request passed through no proxy.

    Any other host name indicates DNS rebinding, or a proxy that exposes the server. A bare `proxy_pass` in nginx
    rewrites Host and adds no header, but uses HTTP/1.0, which current clients do not.
    """
    try:
        host = urlsplit(f"//{headers.get('host', '')}").hostname or ""
    except ValueError:
        host = ""
    if not is_loopback(host) or is_http_1_0 or any(name in headers for name in _PROXY_HEADERS):
        message = "this server answers only as localhost; behind a proxy, start it with --require-keys"
        raise ApiError("foreign_host", message)


def _require_same_origin(headers: Headers) -> None:
    """Raise `ApiError` if a browser sent the request from a page of another origin.

    Sec-Fetch-Site takes precedence over Origin, because a proxy may have rewritten Host.
    """
    fetch_site, origin = headers.get("sec-fetch-site"), headers.get("origin")
    if fetch_site is not None:
        is_same_origin = fetch_site in ("same-origin", "none")
    else:
        is_same_origin = origin is None or origin.partition("://")[2].lower() == headers.get("host", "").lower()
    if not is_same_origin:
        raise ApiError("foreign_origin", "cross-origin requests are not allowed")


def _limit_body_size(receive: Receive, headers: Headers, max_bytes: int) -> Receive:
    """Wrap `receive` so that it raises `ApiError` once the body exceeds `max_bytes`.

    A Content-Length above the limit is rejected immediately.
    """
    received_bytes = 0

    def check_size(size: int) -> None:
        if size > max_bytes:
            raise ApiError("too_large", f"the request is larger than the limit of {max_bytes / MEGABYTE:g} MB")

    async def receive_with_limit() -> Message:
        nonlocal received_bytes
        message = await receive()
        received_bytes += len(message.get("body", b""))
        check_size(received_bytes)
        return message

    check_size(int(headers.get("content-length", 0)))
    return receive_with_limit
