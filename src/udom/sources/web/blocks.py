"""Robot blocks, recorded so that no process sends further requests to a site that has denied access."""

import os
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol
from urllib.parse import quote, urlsplit

from udom.errors import UdomError
from udom.home import PRIVATE_FILE_MODE, make_private_directory
from udom.sources.web.rate_limiter import is_arxiv_url

# In seconds. Also the maximum, because the cluster's UDOM_LIMITS stream keeps a message for one day.
DEFAULT_BLOCK_EXPIRY = 24 * 60 * 60


class RobotBlockError(UdomError):
    """The request was not sent, because an unexpired robot block is recorded for its site."""


class BlockStore(Protocol):
    """Storage for the Unix time of each site's latest block."""

    def get_block_time(self, site: str) -> float | None: ...

    def set_block_time(self, site: str, timestamp: float) -> None: ...


class FileBlockStore:
    """One file per site, shared by all processes with the same `UDOM_HOME`."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def get_block_time(self, site: str) -> float | None:
        with suppress(FileNotFoundError):
            return self._get_path(site).stat().st_mtime
        return None

    def set_block_time(self, site: str, timestamp: float) -> None:
        """Store `timestamp` as the mtime of an empty file, which needs no lock and no free data block."""
        make_private_directory(self._directory)
        self._get_path(site).touch(PRIVATE_FILE_MODE)
        os.utime(self._get_path(site), (timestamp, timestamp))

    def _get_path(self, site: str) -> Path:
        return self._directory / f"blocked-{quote(site, safe='')}"


def record_block(store: BlockStore, url: str) -> None:
    store.set_block_time(_get_site(url), time.time())


def check_block(store: BlockStore, url: str, expiry: float) -> None:
    """Raise `RobotBlockError` if the site of `url` denied access within the last `expiry` seconds."""
    site = _get_site(url)
    block_time = store.get_block_time(site) if expiry else None
    if block_time is not None and time.time() < block_time + expiry:
        until = datetime.fromtimestamp(block_time + expiry, UTC)
        raise RobotBlockError(
            f"{site} has denied access to this machine, so no request is sent to it until {until:%Y-%m-%d %H:%M} UTC; "
            "do not retry, but ask its operator to lift the block, and then set UDOM_BLOCK_EXPIRY=0"
        )


def _get_site(url: str) -> str:
    """Return the scope of a block: all of arXiv's hosts together, or else one host and port."""
    return "arxiv.org" if is_arxiv_url(url) else urlsplit(url).netloc.rpartition("@")[2].lower()
