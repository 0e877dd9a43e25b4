"""The state that HTTP clients share, through `UDOM_HOME` on one machine or NATS in a cluster."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

from udom.sources.breakers import CircuitBreakerRegistry
from udom.sources.web.blocks import BlockStore, FileBlockStore
from udom.sources.web.cache import CacheEntry, CacheKey, FileResponseCache
from udom.sources.web.rate_limiter import FileRateLimiter, RateLimit

_COOLDOWN_MULTIPLIER = 10


class ResponseCache(Protocol):
    def get(self, key: CacheKey) -> CacheEntry | None: ...

    def put(self, key: CacheKey, entry: CacheEntry, ttl: float | None) -> None: ...


class RateLimiter(Protocol):
    def acquire(self, limits: tuple[RateLimit, ...]) -> float:
        """Consume one request from all `limits` and return 0, or else return the seconds to wait."""
        ...


@dataclass(frozen=True)
class HttpBackend:
    cache: ResponseCache
    limiter: RateLimiter
    breakers: CircuitBreakerRegistry
    blocks: BlockStore

    @classmethod
    def from_home(cls, home: Path, retry_wait: float) -> Self:
        return cls(
            FileResponseCache(home),
            FileRateLimiter(home / "limits"),
            create_host_breakers(retry_wait),
            FileBlockStore(home / "limits"),
        )


def create_host_breakers(retry_wait: float) -> CircuitBreakerRegistry:
    return CircuitBreakerRegistry("host", retry_wait * _COOLDOWN_MULTIPLIER)
