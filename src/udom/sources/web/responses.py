"""Reading of a streamed HTTP response, within size and time limits."""

import time
from contextlib import suppress
from email.message import Message
from email.utils import parsedate_to_datetime

import httpx

from udom.errors import UnreadableSourceError
from udom.sources.bundle import MAX_SOURCE_BYTES, create_size_limit_error
from udom.sources.web.classification import Request, Response

_DOWNLOAD_TIMEOUT_SECONDS = 900  # for the whole body, so that a slow stream cannot block a paper
_MIN_SECRET_LENGTH = 8  # anything shorter could be ordinary text


def read_response(request: Request, response: httpx.Response) -> Response:
    """Read the streamed `response`, and remove the secrets of `request` from its body."""
    body = _read_body(response)
    for secret in request.secrets:  # some hosts echo the key
        if len(secret) >= _MIN_SECRET_LENGTH:
            body = body.replace(secret.encode(), b"")
    return Response(
        response.status_code, body, _parse_filename_header(response), _parse_retry_after(response), response.headers
    )


def _read_body(response: httpx.Response) -> bytes:
    size_error = create_size_limit_error(f"the response of {response.url.host}", MAX_SOURCE_BYTES)
    content_length = response.headers.get("Content-Length", "")
    if content_length.isdecimal() and int(content_length) > MAX_SOURCE_BYTES:
        raise size_error
    body = bytearray()
    deadline = time.monotonic() + _DOWNLOAD_TIMEOUT_SECONDS
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > MAX_SOURCE_BYTES:
            raise size_error
        if time.monotonic() > deadline:
            raise UnreadableSourceError(
                "over_limit", f"the download exceeded the time limit of {_DOWNLOAD_TIMEOUT_SECONDS} s"
            )
    return bytes(body)


def _parse_filename_header(response: httpx.Response) -> str:
    message = Message()
    message["Content-Disposition"] = response.headers.get("Content-Disposition", "")
    return message.get_filename("")


def _parse_retry_after(response: httpx.Response) -> float:
    """Return the delay in seconds that the Retry-After header specifies, or 0."""
    value = response.headers.get("Retry-After", "").strip()
    if value.isdecimal():
        return float(value)
    with suppress(ValueError):
        return parsedate_to_datetime(value).timestamp() - time.time()
    return 0
