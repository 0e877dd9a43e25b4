"""Retries store operations while the database is unreachable or full."""

import logging
import threading
from collections.abc import Callable
from itertools import count

from udom.cluster.messaging.client import OperationCancelledError, compute_backoff_delay
from udom.errors import UdomError
from udom.execution.pool import PoolClosedError
from udom.execution.subprocess_main import describe_exception
from udom.ingest.paper_ingester import PendingPaper, StoreLookupError, create_failed_paper
from udom.sources.bundle import BatchAbortedError
from udom.sources.inputs import Origin
from udom.sources.origin import format_origin
from udom.store import CorruptionError, RecordNotFoundError, StoreError

_log = logging.getLogger("udom.cluster")


class StoreRetrier:
    """A callable that retries an operation with backoff until the database accepts it. Thread-safe."""

    def __init__(self, shutdown_event: threading.Event) -> None:
        self._shutdown_event = shutdown_event
        self._errors: dict[int, str] = {}  # by thread

    @property
    def last_error(self) -> str | None:
        """The message of an error that some thread is currently retrying, or None."""
        return next(iter([*self._errors.values()]), None)

    def __call__[T](self, operation: Callable[[], T]) -> T:
        """Call `operation` until it raises no transient store error, and return its result.

        `operation` must be idempotent: a commit whose response was lost may have succeeded.
        """
        failure_counter = count(1)
        try:
            while True:
                try:
                    return operation()
                except (StoreError, StoreLookupError) as error:
                    if isinstance(
                        error.__context__ if isinstance(error, StoreLookupError) else error,
                        RecordNotFoundError | CorruptionError,
                    ):
                        raise
                    self._errors[threading.get_ident()] = str(error)
                if self._shutdown_event.wait(compute_backoff_delay(next(failure_counter))):
                    raise OperationCancelledError
        finally:
            self._errors.pop(threading.get_ident(), None)


def run_ingest_step[T](origin: Origin, retry_on_outage: StoreRetrier, step: Callable[[], T]) -> T | PendingPaper:
    """Return the result of `step`, retrying it while the database is down.

    An unexpected exception returns `origin` as a failed paper, so that a bug affects one paper, as in a local batch.
    """
    try:
        return retry_on_outage(step)
    except BatchAbortedError, OperationCancelledError, PoolClosedError:
        raise
    except Exception as error:
        return record_unexpected_failure(origin, error)


def record_unexpected_failure(origin: Origin, error: Exception) -> PendingPaper:
    """Log `error` with its traceback, and return `origin` as a failed paper."""
    _log.error("%s failed unexpectedly", format_origin(origin), exc_info=error)
    return create_failed_paper(
        origin, UdomError(f"unexpected failure ({describe_exception(error, print_traceback=False)})")
    )
