"""Masking of secrets in logs and spans. UDOM's messages contain no secrets, but those of other libraries may."""

import logging
import os
import re
from typing import override
from urllib.parse import quote, unquote

from udom.text.display import sanitize_line, sanitize_multiline

MASK = "***"

_SECRET_VARIABLE = re.compile(r"UDOM_\w*(?:API_KEY|TDM_KEY|TOKEN|SECRET|PASSWORD)|PGPASSWORD")
_HEADERS_VARIABLE = re.compile(r"OTEL_\w*HEADERS")
_URL_VARIABLE = re.compile(r"(?:UDOM|OTEL)_\w*(?:URLS?|ENDPOINT)")
# A password, or a token in the user name position, as in NATS URLs.
_URL_CREDENTIALS = re.compile(r"(?:^|://)[^/\s:@]*:([^/\s]*)@|(?:^|nats://|tls://)([^/\s:]*)@|password=([^&\s]+)")
_SECRET_PATTERN = re.compile(
    r"""(?<=://)[^/\s]+(?=@)           # before a URL's host
      | (?<=[\w/]\?)[\w.%-]{1,64}=[^\s"']*  # a query, which may be a signature or someone's search
      | (?<=[Bb]earer\ )[\w.~+/=-]{8,}
      | (?<=password=)[^\s&"']+
      | \budom_[\w-]{1,64}_[0-9a-f]{48}""",
    re.VERBOSE,
)
# Masking every occurrence of a shorter value would garble the text, and the context would reveal the value.
_MIN_SECRET_LENGTH = 6


def redact_secrets(text: str) -> str:
    """Replace each secret in `text` with `MASK`: values from the environment, and credential patterns.

    Lone surrogates, which a file name may contain, are replaced too.
    """
    for secret in sorted(_collect_env_secrets(), key=len, reverse=True):
        text = text.replace(secret, MASK)
    return _SECRET_PATTERN.sub(MASK, text).encode(errors="replace").decode()


def _collect_env_secrets() -> set[str]:
    """Return the secrets in environment variables, in raw, URL-decoded and URL-encoded form."""
    secrets: list[str] = []
    for name in [name for name in os.environ if name.startswith(("UDOM_", "OTEL_", "PG"))]:
        value = os.environ.get(name, "").strip()
        if _SECRET_VARIABLE.fullmatch(name):
            secrets.append(value)
        elif _HEADERS_VARIABLE.fullmatch(name):
            secrets += [header.split("=", 1)[-1].strip() for header in value.split(",")]
        elif _URL_VARIABLE.fullmatch(name):
            secrets += [secret for match in _URL_CREDENTIALS.findall(value) for secret in match]
    variants = {
        variant for secret in secrets for variant in (secret, unquote(secret), quote(secret, "", errors="replace"))
    }
    return {variant for variant in variants if len(variant) >= _MIN_SECRET_LENGTH}


class TextLogFormatter(logging.Formatter):
    """Formats log records as plain text, without secrets or control characters."""

    @override
    def formatMessage(self, record: logging.LogRecord) -> str:
        return sanitize_line(super().formatMessage(record))

    def format(self, record: logging.LogRecord) -> str:
        return sanitize_multiline(redact_secrets(super().format(record)))


def add_redacting_handler(logger_name: str) -> None:
    """Give the logger `logger_name` a handler that masks secrets, if it has no handler.

    With no logging configured, Python would print its warnings unredacted.
    """
    if not (logger := logging.getLogger(logger_name)).hasHandlers():
        handler = logging.StreamHandler()
        handler.setFormatter(TextLogFormatter(f"{logger_name}: %(message)s"))
        logger.addHandler(handler)
