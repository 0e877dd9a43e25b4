"""A fair semaphore that can also be acquired exclusively."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager


class FairSemaphore:
    """A semaphore that grants its permits in the order of the requests."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.acquired_count = 0
        self._waiters: deque[object] = deque()
        self._condition = threading.Condition()

    @contextmanager
    def acquire_permit(self, *, exclusive: bool = False) -> Iterator[None]:
        """Hold one permit, or all of them if `exclusive`, for the duration of the `with` block."""
        permit_count = self.capacity if exclusive else 1
        with self._condition:
            self._waiters.append(waiter := object())
            try:
                self._condition.wait_for(
                    lambda: self._waiters[0] is waiter and self.acquired_count + permit_count <= self.capacity
                )
                self.acquired_count += permit_count
            finally:
                self._waiters.remove(waiter)
                self._condition.notify_all()
        try:
            yield
        finally:
            with self._condition:
                self.acquired_count -= permit_count
                self._condition.notify_all()

    def wait_for_no_waiters(self, timeout: float) -> bool:
        """Wait up to `timeout` seconds until no thread is waiting for a permit, and return whether none is."""
        with self._condition:
            return self._condition.wait_for(lambda: not self._waiters, timeout)
