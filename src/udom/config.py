"""Settings. Each value comes from the caller, else from a `UDOM_*` environment variable, else from its default."""

import os
import re
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

import platformdirs
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from udom.errors import UdomError
from udom.model import Source
from udom.sources.web.blocks import DEFAULT_BLOCK_EXPIRY

PAPER_SOURCES: tuple[Source, ...] = ("pdf", "html", "latex", "jats")


class UsageError(UdomError):
    """An invalid argument or setting, as opposed to a problem with a paper."""


def _parse_sources(value: str | list[str]) -> tuple[Source, ...]:
    """Parse a list or a comma-separated string of source names. "xml" is an alias of "jats"."""
    names = {name.strip().lower() for name in (value.split(",") if isinstance(value, str) else value)} - {""}
    names = {"jats" if name == "xml" else name for name in names}
    if not names or not names <= set(PAPER_SOURCES):
        raise ValueError(f"choose one or more of {', '.join(PAPER_SOURCES)}")
    return tuple(source for source in PAPER_SOURCES if source in names)


def _validate_base_url(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("must be a URL that starts with http:// or https://")
    return value.rstrip("/")


def _validate_email(value: str) -> str:
    """Accept only characters that are safe inside the comment of a User-Agent header."""
    email = value.strip().removeprefix("mailto:")
    if not re.fullmatch(r"[\w.%+'=-]+@[\w-]+(\.[\w-]+)+", email, re.ASCII):
        raise ValueError("must be one email address in ASCII, such as name@example.org")
    return email


def _split_urls(value: str | list[str]) -> list[str]:
    """Split `value` into URLs at whitespace, or at a comma before a scheme.

    Other commas stay, since one URL may list several hosts.
    """
    if not isinstance(value, str):
        return value
    return [url for url in re.split(r"[\s,]*\s[\s,]*|,(?=[\w+]+://)", value.strip(", ")) if url]


def _count_available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


BaseUrl = Annotated[str, AfterValidator(_validate_base_url)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    home: Annotated[Path, AfterValidator(Path.expanduser)] = Field(
        default_factory=lambda: platformdirs.user_data_path("udom", appauthor=False)
    )
    sources: Annotated[tuple[Source, ...], BeforeValidator(_parse_sources)] = PAPER_SOURCES
    figures: bool = True
    pdf_engine: str = "builtin"
    latex_engine: str = "builtin"

    jobs: int = Field(default_factory=_count_available_cores, ge=1)
    # Seconds per conversion step. A paper needs under one; a book on a busy machine needs tens.
    time_limit: float = Field(default=120, gt=0)
    memory_limit: int = Field(default=2048, gt=0)  # megabytes for one process
    debug: bool = False

    arxiv_url: BaseUrl | None = None
    ar5iv_url: BaseUrl | None = None
    mirror_interval: float | None = Field(default=None, ge=0)
    retry_wait: float = Field(default=3, ge=0)
    block_expiry: float = Field(default=DEFAULT_BLOCK_EXPIRY, ge=0, le=DEFAULT_BLOCK_EXPIRY)  # seconds
    contact_email: Annotated[str, AfterValidator(_validate_email)] | None = None  # added to the User-Agent

    database_url: str | None = Field(default=None, repr=False)
    replica_urls: Annotated[tuple[str, ...], BeforeValidator(_split_urls)] = Field(default=(), repr=False)
    tenant: str = "default"
    retries: int = Field(default=2, ge=0, le=2)
    commit_size: int = Field(default=10, ge=10, le=50)  # papers per transaction
    model: str | None = None  # for semantic search: a Hugging Face model name, a directory, or "none"

    # A field with repr=False never leaves the process.
    nats_url: Annotated[tuple[str, ...], BeforeValidator(_split_urls)] = Field(default=(), repr=False)
    nats_token: str | None = Field(default=None, repr=False)
    nats_credentials: Path | None = Field(default=None, repr=False)
    nats_ca: Path | None = Field(default=None, repr=False)
    nats_certificate: Path | None = Field(default=None, repr=False)
    nats_key: Path | None = Field(default=None, repr=False)
    nats_replicas: int | None = Field(default=None, ge=1, le=5)
    nats_cache_size: int = Field(default=2048, ge=1)  # megabytes
    nats_staging_size: int = Field(default=4096, ge=1)  # megabytes of one batch's files that may wait in NATS
    nats_patience: float = Field(default=30, ge=1)  # read through `heartbeat_timeout`

    @property
    def store_location(self) -> Path | str:
        """The database URL, or else the path of the SQLite file in `home`."""
        return self.database_url or self.home / "udom.db"

    @property
    def heartbeat_timeout(self) -> float:
        """The seconds without a heartbeat after which a worker counts as dead, set by `UDOM_NATS_PATIENCE`."""
        return self.nats_patience

    def with_overrides(self, **overrides: object) -> Self:
        """Return a validated copy of the settings with `overrides` applied. None values are ignored."""
        return self.load(**dict(self) | {name: value for name, value in overrides.items() if value is not None})

    @classmethod
    def load(cls, **overrides: object) -> Self:
        """Build the settings from `overrides`, the `UDOM_*` variables and the defaults, in that order.

        An override of None and an empty variable count as unset. Raises `UsageError` for an invalid value.
        """
        overrides = {name: value for name, value in overrides.items() if value is not None}
        variables = {name: value for name in cls.model_fields if (value := os.environ.get(f"UDOM_{name.upper()}"))}
        try:
            return cls.model_validate(variables | overrides)
        except ValidationError as error:
            first_error = error.errors()[0]
            name = str(first_error["loc"][0])
            reason = first_error["msg"].removeprefix("Value error, ")
            raise UsageError(f"{name if name in overrides else f'UDOM_{name.upper()}'}: {reason}") from None
