"""Quota usage per API key, shared through a locked file by all processes with the same `UDOM_HOME`."""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock

from udom.home import PRIVATE_FILE_MODE, make_private_directory, write_private_file

_HOUR_SECONDS = 3600
_WINDOW_HOURS = 25  # hosts do not document when their day starts, so every 24-hour window must fit the quota
_MAX_SUSPENSION_SECONDS = 7 * 24 * _HOUR_SECONDS


@dataclass
class _QuotaState:
    held_until: float = 0
    calls: dict[str, int] = field(default_factory=dict)  # by hour since 1970


class Quota:
    def __init__(self, home: Path, account: str, daily_limit: int | None) -> None:
        """Open the quota of `account`, which may contain a key and is stored only as a short hash."""
        self._path = home / "limits" / f"quota-{hashlib.sha256(account.encode()).hexdigest()[:8]}.json"
        self._daily_limit = daily_limit

    def acquire(self) -> float | None:
        """Count one call and return None, or return the Unix time at which the next call is allowed."""
        now = time.time()
        hour = int(now // _HOUR_SECONDS)
        with self._lock_state() as state:
            if now < state.held_until:
                return state.held_until
            state.calls = {
                call_hour: count for call_hour, count in state.calls.items() if int(call_hour) > hour - _WINDOW_HOURS
            }
            if self._daily_limit is not None and sum(state.calls.values()) >= self._daily_limit:
                return (min(map(int, state.calls)) + _WINDOW_HOURS) * _HOUR_SECONDS
            state.calls[str(hour)] = state.calls.get(str(hour), 0) + 1
        return None

    def suspend_calls(self, seconds: float) -> float:
        """Reject calls for `seconds`, or for an hour if it is not positive, and return the Unix end time."""
        with self._lock_state() as state:
            state.held_until = time.time() + min(seconds if seconds > 0 else _HOUR_SECONDS, _MAX_SUSPENSION_SECONDS)
            return state.held_until

    @contextmanager
    def _lock_state(self) -> Iterator[_QuotaState]:
        """Yield the quota state under a file lock, and then save it."""
        make_private_directory(self._path.parent)
        with FileLock(self._path.with_suffix(".lock"), mode=PRIVATE_FILE_MODE):
            try:
                state = _QuotaState(**json.loads(self._path.read_bytes()))
            except FileNotFoundError, ValueError, TypeError:
                state = _QuotaState()
            yield state
            write_private_file(self._path, json.dumps(asdict(state)).encode())
