"""The HTTP response cache, rate limits and robot blocks that all workers share through NATS."""

import math
import time
from collections.abc import Collection

from nats.aio.client import Client

from udom.cluster.messaging.client import NatsClient
from udom.cluster.messaging.object_store import ObjectStore
from udom.cluster.messaging.streams import CACHE, LIMITS
from udom.sources.bundle import MEGABYTE
from udom.sources.web.backend import HttpBackend, create_host_breakers
from udom.sources.web.cache import CacheEntry, CacheKey, deserialize_entry, serialize_entry
from udom.sources.web.rate_limiter import RateLimit, apply_rate_limits

_CLOCK_SYNC_INTERVAL_SECONDS = 300
_MIN_CACHE_ENTRY_COUNT = 4  # a response over a quarter of the cache would evict too many others


class NatsResponseCache:
    """A response cache in NATS. When it is full, the oldest entries are evicted."""

    def __init__(self, nats: NatsClient) -> None:
        self._objects = ObjectStore(nats, CACHE)
        self._max_entry_bytes = nats.settings.nats_cache_size * MEGABYTE // _MIN_CACHE_ENTRY_COUNT

    def get(self, key: CacheKey) -> CacheEntry | None:
        return deserialize_entry(self._objects.get_object(key.name) or b"")

    def put(self, key: CacheKey, entry: CacheEntry, ttl: float | None) -> None:
        if len(entry.body) <= self._max_entry_bytes:
            self._objects.put_object(key.name, serialize_entry(entry, ttl))
            for tag in key.get_tags(entry):  # written after the entry, so never evicted before it
                self._objects.put_object(f"tags.{tag}.{key.name}", b"")

    def erase_tagged(self, tags: Collection[str]) -> None:
        """Delete the private entries that have one of `tags`."""
        for tag in tags:
            for tag_name in self._objects.list_names(f"tags.{tag}.*"):
                entry_name = tag_name.rpartition(".")[2]
                self._objects.delete_chunks([entry_name, *self._objects.list_names(f"{entry_name}.>")])
                self._objects.delete_chunks([tag_name])


class NatsRateLimiter:
    """A cluster-wide rate limiter.

    It uses the NATS server's clock, because a worker with a fast clock would exceed the rate.
    """

    def __init__(self, nats: NatsClient, state_name: str = "hosts") -> None:
        self._nats, self._objects, self._state_name = nats, ObjectStore(nats, LIMITS), state_name
        self._clock_offset, self._last_sync_time = 0.0, -math.inf

    def acquire(self, limits: tuple[RateLimit, ...]) -> float:
        """Consume one request from all `limits` and return 0, or else return the seconds to wait."""
        if not limits:
            return 0
        if time.monotonic() - self._last_sync_time > _CLOCK_SYNC_INTERVAL_SECONDS:
            self._clock_offset, self._last_sync_time = (
                self._nats.run_with_retry(_measure_clock_offset),
                time.monotonic(),
            )

        def compute_update(state: bytes) -> tuple[bytes | None, float]:
            new_state, delay = apply_rate_limits(state, limits, time.monotonic() + self._clock_offset)
            # A denied request leaves the state unchanged, unless the clock moved back and the state must follow.
            has_changed = not delay or delay >= min(limit.interval for limit in limits)
            return new_state if has_changed else None, delay

        return self._objects.update_atomically(self._state_name, compute_update)


class NatsBlockStore:
    """Robot blocks for all workers, which arXiv regards as one client."""

    def __init__(self, nats: NatsClient) -> None:
        self._objects = ObjectStore(nats, LIMITS)

    def get_block_time(self, site: str) -> float | None:
        value = self._objects.get_object(f"blocks.{site.encode().hex()}", from_leader=True)
        return float(value) if value else None

    def set_block_time(self, site: str, timestamp: float) -> None:
        self._objects.put_object(f"blocks.{site.encode().hex()}", str(timestamp).encode())


async def _measure_clock_offset(client: Client) -> float:
    """Return the server's Unix time minus this machine's monotonic time, from the timestamp of a message."""
    subject, jetstream = f"{LIMITS.prefix}.clock", client.jetstream()
    await jetstream.publish(subject, b"now")
    server_time = (await jetstream.get_last_msg(LIMITS.name, subject)).time
    assert server_time is not None
    return server_time.timestamp() - time.monotonic()


def create_nats_http_backend(nats: NatsClient) -> HttpBackend:
    return HttpBackend(
        NatsResponseCache(nats),
        NatsRateLimiter(nats),
        create_host_breakers(nats.settings.retry_wait),
        NatsBlockStore(nats),
    )
