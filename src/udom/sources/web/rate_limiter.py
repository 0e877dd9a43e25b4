"""Rate limits shared through one locked file by all processes with the same `UDOM_HOME`."""

import ipaddress
import json
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from udom.home import PRIVATE_FILE_MODE, make_private_directory

# The rate that arXiv's terms allow, also used for all other hosts.
DEFAULT_INTERVAL_SECONDS, DEFAULT_BURST = 3.0, 4
# The crawl delay that the robots.txt of arXiv's main host is reported to specify, in seconds.
ARXIV_CRAWL_DELAY = 15.0


@dataclass(frozen=True)
class RateLimit:
    key: str
    interval: float = DEFAULT_INTERVAL_SECONDS
    burst: int = DEFAULT_BURST


def get_hostname(url: str) -> str:
    return (urlsplit(url).hostname or "").removeprefix("www.").rstrip(".")


def get_default_limits(url: str) -> tuple[RateLimit, ...]:
    host = get_hostname(url)
    if host == "arxiv.org":
        return (RateLimit(host, ARXIV_CRAWL_DELAY, burst=1),)
    return () if is_loopback(host) else (RateLimit(host),)


def is_arxiv_url(url: str) -> bool:
    return f".{get_hostname(url)}".endswith((".arxiv.org", ".ar5iv.org"))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def apply_rate_limits(state: bytes, limits: tuple[RateLimit, ...], now: float) -> tuple[bytes, float]:
    """Consume one request from all `limits` or from none, and return the new state and the delay.

    The delay is 0 on success, or else the seconds to wait. `state` records when each limit's full burst is available
    again (GCRA). Requests are never reserved in advance, so a killed process leaves no queue.
    """
    try:
        refill_times: dict[str, float] = {
            key: refill_time for key, refill_time in json.loads(state).items() if refill_time > now
        }
    except ValueError, TypeError, AttributeError:
        refill_times = {}
    # The clock may have been set back.
    current_refill_times = {
        limit: min(refill_times.get(limit.key, now), now + limit.burst * limit.interval) for limit in limits
    }
    delay = max(
        refill_time - (limit.burst - 1) * limit.interval - now for limit, refill_time in current_refill_times.items()
    )
    refill_times |= {
        limit.key: refill_time if delay > 0 else refill_time + limit.interval
        for limit, refill_time in current_refill_times.items()
    }
    return json.dumps(
        {key: refill_time for key, refill_time in refill_times.items() if refill_time > now}
    ).encode(), max(delay, 0)


class FileRateLimiter:
    def __init__(self, directory: Path) -> None:
        self._directory = directory

    def acquire(self, limits: tuple[RateLimit, ...]) -> float:
        """Consume one request from all `limits` and return 0, or else return the seconds to wait."""
        if not limits:
            return 0
        make_private_directory(self._directory)
        with FileLock(self._directory / "lock", mode=PRIVATE_FILE_MODE):
            (path := self._directory / "ledger.json").touch(PRIVATE_FILE_MODE)
            state, delay = apply_rate_limits(path.read_bytes(), limits, time.time())
            path.write_bytes(state)
        return delay
