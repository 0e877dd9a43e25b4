"""Circuit breakers for hosts and engines, with an exponentially increasing cooldown."""

import logging
import threading
import time
import weakref
from typing import Literal

BreakerState = Literal["closed", "half_open", "open"]
BreakerKind = Literal["host", "engine"]

# With an initial cooldown of 30 s, the maximum is eight minutes.
_MAX_COOLDOWN_DOUBLINGS = 4
_log = logging.getLogger("udom.breakers")
_live_breakers: weakref.WeakSet[CircuitBreaker] = weakref.WeakSet()
_lock = threading.RLock()


class CircuitBreaker:
    """A circuit breaker that opens after `failure_threshold` consecutive failures.

    After each cooldown, one probe call is allowed, and its success closes the breaker.
    """

    def __init__(self, kind: BreakerKind, name: str, failure_threshold: int, cooldown: float) -> None:
        self.kind, self.name = kind, name
        self.reason = ""  # of the last failure
        self._failure_threshold, self._initial_cooldown = failure_threshold, cooldown
        self._failure_count = self._doubling_count = 0
        self._open_until = 0.0
        self._is_probing = self._has_succeeded = False
        with _lock:
            _live_breakers.add(self)

    @property
    def state(self) -> BreakerState:
        if self._failure_count < self._failure_threshold:
            return "closed"
        return "half_open" if self._is_probing or time.monotonic() >= self._open_until else "open"

    @property
    def is_outage_transient(self) -> bool:
        """Whether the outage appears short: a call has succeeded before, and the cooldown is below its maximum."""
        return self._has_succeeded and self._doubling_count < _MAX_COOLDOWN_DOUBLINGS

    def try_acquire(self) -> float:
        """Return 0 if the call is allowed, or else the seconds until the next probe."""
        with _lock:
            if self._failure_count < self._failure_threshold:
                return 0
            if (delay := self._open_until - time.monotonic()) > 0:
                return delay
            self._is_probing = True
            self._start_cooldown(0)  # if the probe never reports a result, another is allowed later
            return 0

    def record_success(self) -> None:
        with _lock:
            if self._failure_count >= self._failure_threshold:
                _log.info("circuit breaker closed for %s", self.name)
            self._failure_count = self._doubling_count = 0
            self._is_probing, self._has_succeeded = False, True

    def record_failure(self, reason: str, min_cooldown: float = 0) -> None:
        with _lock:
            self.reason = reason
            self._failure_count += 1
            if self._is_probing:
                self._doubling_count = min(self._doubling_count + 1, _MAX_COOLDOWN_DOUBLINGS)
            elif (
                self._failure_count != self._failure_threshold
            ):  # calls beyond the threshold were in flight when it opened
                return
            self._is_probing = False
            _log.info(
                "circuit breaker open for %s, cooldown %.0f s: %s",
                self.name,
                self._start_cooldown(min_cooldown),
                reason,
            )

    def _start_cooldown(self, min_cooldown: float) -> float:
        """Start a cooldown and return its length in seconds."""
        seconds = max(
            self._initial_cooldown * 2.0**self._doubling_count,
            min(min_cooldown, self._initial_cooldown * 2**_MAX_COOLDOWN_DOUBLINGS),
        )
        self._open_until = time.monotonic() + seconds
        return seconds


class CircuitBreakerRegistry:
    """A thread-safe registry of circuit breakers by name, each created on first use."""

    def __init__(self, kind: BreakerKind, cooldown: float) -> None:
        self._kind, self._cooldown = kind, cooldown
        self._breakers: dict[str, CircuitBreaker] = {}

    def get_breaker(self, name: str, failure_threshold: int) -> CircuitBreaker:
        with _lock:
            if name not in self._breakers:
                self._breakers[name] = CircuitBreaker(self._kind, name, failure_threshold, self._cooldown)
            return self._breakers[name]


def list_breakers() -> list[CircuitBreaker]:
    """Return all circuit breakers of this process.

    Concurrent batches may each have a breaker with the same name.
    """
    with _lock:
        return list(_live_breakers)
