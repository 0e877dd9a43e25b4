"""Execution of the functions of `previews` in subprocesses."""

import threading
from collections.abc import Callable
from typing import Any

from udom.config import Settings
from udom.errors import UdomError
from udom.execution.pool import StepFailedError, SubprocessPool
from udom.execution.subprocess_main import Step

_MAX_TIMEOUT_SECONDS = 30  # A page renders in 0.1 s, and a plot of a million points in a few seconds.


class PreviewRunner:
    """Runs image operations in subprocesses, at most `settings.jobs` at a time. Thread-safe."""

    def __init__(self, settings: Settings, pool: SubprocessPool) -> None:
        self._pool = pool
        self._step = Step("drawing", min(settings.time_limit, _MAX_TIMEOUT_SECONDS), settings.memory_limit)
        self._semaphore = threading.BoundedSemaphore(settings.jobs)

    def run_in_subprocess[T](self, paper_name: str, function: Callable[..., T], *arguments: Any) -> T:
        """Return the result of `function`; if it fails or exceeds a limit, raise an error that names `paper_name`."""
        with self._semaphore:
            try:
                return self._pool.run_function(function, self._step, *arguments)
            except StepFailedError as error:
                raise UdomError(f"rendering an image of {paper_name} {error}; read the text instead") from None
