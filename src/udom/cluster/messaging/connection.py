"""Opening of one connection to a NATS server, with the configured credentials and TLS."""

import ssl
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from nats import errors
from nats.aio.client import Client

from udom.config import Settings, UsageError
from udom.errors import UdomError

_DEFAULT_PORT = 4222
# A network partition closes no socket, so only unanswered pings detect it.
_PINGS_PER_HEARTBEAT_TIMEOUT = 6
_MAX_UNANSWERED_PINGS = 3
_CONNECT_TIMEOUT_SECONDS = 5


class NatsUnreachableError(UdomError):
    """The server cannot be reached now. A retry may succeed."""


class NatsRefusedError(UdomError):
    """The server rejected the credentials or the configuration. A retry would not succeed."""


class NatsConnector:
    def __init__(self, settings: Settings) -> None:
        if not settings.nats_url:
            raise UsageError("set UDOM_NATS_URL to the address of a NATS server, such as nats://127.0.0.1:4222")
        self._settings = settings
        self._tls_context = _create_tls_context(settings)
        self.urls = [_normalize_server_url(url, use_tls=self._tls_context is not None) for url in settings.nats_url]
        if settings.nats_credentials:
            _validate_credentials_file(settings.nats_credentials)

    async def open_connection(self, url: str, on_close: Callable[[], Awaitable[None]]) -> Client:
        """Connect to `url` and return the client. `on_close` is called when the connection closes.

        nats-py's own reconnection is disabled: it has no backoff, and some errors close the client permanently.
        """
        last_errors: list[Exception] = []

        async def record_error(client_error: Exception) -> None:
            last_errors[:] = [client_error]

        settings, client, parts = self._settings, Client(), urlsplit(url)
        user, password = unquote(parts.username or "") or None, unquote(parts.password or "") or None
        try:
            await client.connect(
                url,
                name="udom",
                user=user if password else None,
                password=password,
                token=settings.nats_token or (None if password else user),
                user_credentials=settings.nats_credentials,
                tls=self._tls_context,
                allow_reconnect=False,
                max_reconnect_attempts=1,
                reconnect_time_wait=0,
                connect_timeout=_CONNECT_TIMEOUT_SECONDS,
                ping_interval=max(1, round(settings.nats_patience / _PINGS_PER_HEARTBEAT_TIMEOUT)),
                max_outstanding_pings=_MAX_UNANSWERED_PINGS,
                error_cb=record_error,
                closed_cb=on_close,
            )
        except Exception as error:
            with suppress(Exception):
                await client.close()
            raise _translate_connect_error(
                last_errors[0] if isinstance(error, errors.NoServersError) and last_errors else error, url
            ) from None
        return client


def format_host_and_port(url: str) -> str:
    """Return the "host:port" of `url`, without its credentials."""
    parts = urlsplit(url)
    return f"{parts.hostname}:{parts.port or _DEFAULT_PORT}"


def _normalize_server_url(url: str, *, use_tls: bool) -> str:
    scheme, _, remainder = url.rpartition("://")
    with suppress(ValueError):
        parts = urlsplit(f"//{remainder}")
        if scheme in ("", "nats", "tls") and parts.hostname and parts.port != 0 and parts.path in ("", "/"):
            return f"{'tls' if use_tls else scheme or 'nats'}://{parts.netloc}"
    raise UsageError("UDOM_NATS_URL: write each server as nats://[user:password@]host:port or tls://host:port")


def _validate_credentials_file(path: Path) -> None:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise UsageError(f"UDOM_NATS_CREDENTIALS: cannot read {path}: {error.strerror}") from None
    if b"BEGIN NATS USER JWT" not in content or b"BEGIN USER NKEY SEED" not in content:
        raise UsageError(f"UDOM_NATS_CREDENTIALS: {path} is not a .creds file, with a user's JWT and seed")


def _create_tls_context(settings: Settings) -> ssl.SSLContext | None:
    if not settings.nats_ca and not settings.nats_certificate:
        return None
    try:
        context = ssl.create_default_context(cafile=settings.nats_ca)
        if settings.nats_certificate:
            context.load_cert_chain(settings.nats_certificate, settings.nats_key)
    except OSError as error:
        raise UsageError(
            f"cannot load UDOM_NATS_CA, UDOM_NATS_CERTIFICATE or UDOM_NATS_KEY: {error.strerror}"
        ) from None
    return context


def _translate_connect_error(error: Exception, url: str) -> UdomError:
    server_name, message = f"NATS at {format_host_and_port(url)}", str(error).removeprefix("nats: ")
    if "authorization" in message.lower():
        return NatsRefusedError(f"{server_name} refused the credentials; see UDOM_NATS_URL, _TOKEN and _CREDENTIALS")
    if isinstance(error, ssl.SSLCertVerificationError):
        return NatsRefusedError(
            f"the certificate of {server_name} is not trusted ({error.verify_message}); see UDOM_NATS_CA"
        )
    if isinstance(error, errors.SecureConnWantedError):
        return NatsRefusedError(f"{server_name} does not offer TLS")
    reason = "the connection was refused" if isinstance(error, ConnectionRefusedError) else message or "no response"
    return NatsUnreachableError(f"cannot reach {server_name}: {reason}")
