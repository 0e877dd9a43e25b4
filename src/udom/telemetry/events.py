"""Events that the lower layers emit. Only a process that serves metrics registers listeners."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple


class StepTiming(NamedTuple):
    """The timing and outcome of one finished conversion step."""

    name: str
    start: float  # seconds since the epoch
    end: float
    cpu_seconds: float  # 0 if the subprocess was killed
    failure: str | None


# Each listener is called after every store read, with whether the data passed its integrity check.
READ_LISTENERS: list[Callable[[bool], None]] = []


@contextmanager
def record_store_read(corruption_error: type[Exception]) -> Iterator[None]:
    """Report the enclosed store read to `READ_LISTENERS`: as corrupted if it raises `corruption_error`.

    A read that raises another exception, as in an outage, has verified nothing and is not reported.
    """
    try:
        yield
    except corruption_error:
        _notify_read_listeners(is_valid=False)
        raise
    _notify_read_listeners(is_valid=True)


def _notify_read_listeners(is_valid: bool) -> None:
    for listener in READ_LISTENERS:
        listener(is_valid)
