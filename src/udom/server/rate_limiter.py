"""Limits on each client's request rate, and on the number of concurrent batches and expensive requests."""

import asyncio
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack

from udom.server.errors import ApiError
from udom.server.limits import ServerLimits

_SECONDS_PER_MINUTE = 60
# Memory-intensive requests load a whole PDF or several documents, or wait for a subprocess. CPU-intensive requests
# fetch thousands of rows, and more than two of them spend their time contending for the GIL.
_MAX_MEMORY_INTENSIVE_REQUESTS, _MAX_CPU_INTENSIVE_REQUESTS = 4, 2
# Retry-After values when the tenant's, or the server's, batch limit is reached.
_TENANT_BUSY_RETRY_SECONDS, _SERVER_BUSY_RETRY_SECONDS = 2, 5


class RateLimiter:
    """A token bucket per client, with a capacity of `requests_per_minute`. Use it only on the event loop's thread."""

    def __init__(self, requests_per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._requests_per_minute, self._clock = requests_per_minute, clock
        self._buckets: dict[str, tuple[float, float]] = {}

    def consume_token(self, client_id: str) -> None:
        """Remove one token from the bucket of `client_id`, or raise `ApiError` if the bucket is empty."""
        if not self._requests_per_minute:
            return
        now, tokens_per_second = self._clock(), self._requests_per_minute / _SECONDS_PER_MINUTE
        tokens, last_refill_time = self._buckets.get(client_id, (self._requests_per_minute, now))
        tokens = min(self._requests_per_minute, tokens + (now - last_refill_time) * tokens_per_second)
        if tokens < 1:
            message = f"over the limit of {self._requests_per_minute:,} requests a minute"
            raise ApiError("rate_limited", message, retry_after=(1 - tokens) / tokens_per_second)
        self._buckets[client_id] = (tokens - 1, now)


class ConcurrencyLimiter:
    """Thread-safe limits on concurrent batches, and the semaphores for expensive requests.

    A batch holds a slot from before its request body is read until it ends.
    """

    def __init__(self, limits: ServerLimits) -> None:
        self._limits = limits
        self._batch_counts = Counter[str]()
        self._lock = threading.Lock()
        # Waiting requests use no thread, so a burst neither fills memory nor delays small reads.
        self.memory_intensive_requests, self.cpu_intensive_requests = (
            asyncio.Semaphore(_MAX_MEMORY_INTENSIVE_REQUESTS),
            asyncio.Semaphore(_MAX_CPU_INTENSIVE_REQUESTS),
        )

    def acquire_batch_slot(self, tenant: str) -> ExitStack:
        """Reserve a batch slot for `tenant`, or raise `ApiError` if none is free.

        Closing the returned `ExitStack` releases the slot.
        """
        with self._lock:
            if self._batch_counts[tenant] >= (max_count := self._limits.max_batches_per_tenant):
                message = f"the tenant's limit of {max_count} running batches is reached; wait for one to end"
                raise ApiError("busy", message, retry_after=_TENANT_BUSY_RETRY_SECONDS)
            if self._batch_counts.total() >= self._limits.max_batches:
                message = f"the server's limit of {self._limits.max_batches} running batches is reached; try again soon"
                raise ApiError("busy", message, retry_after=_SERVER_BUSY_RETRY_SECONDS)
            self._batch_counts[tenant] += 1
        slot = ExitStack()
        slot.callback(self._release_batch_slot, tenant)
        return slot

    def _release_batch_slot(self, tenant: str) -> None:
        with self._lock:
            self._batch_counts[tenant] -= 1
