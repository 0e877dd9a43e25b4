"""A pool of reusable subprocesses, each killed when a step exceeds its time or memory limit.

The subprocesses are fresh interpreters, started the same way on every platform. Unlike `multiprocessing`, they never
import the caller's `__main__`, so scripts need no guard and notebooks work.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO, Concatenate, Literal, NoReturn, cast

import psutil

from udom.errors import UdomError
from udom.execution.semaphore import FairSemaphore
from udom.execution.subprocess_main import (
    CallRaised,
    CallReturned,
    ClockSample,
    Step,
    StepReporter,
    StepStarted,
    SubprocessMessage,
    enqueue_messages,
    send_message,
)
from udom.sources.breakers import CircuitBreakerRegistry
from udom.sources.bundle import MEGABYTE
from udom.telemetry.events import StepTiming
from udom.telemetry.tracing import record_step_span

# Memory can fill at a few gigabytes per second, so frequent checks keep the overshoot small.
_LIMIT_CHECK_INTERVAL_SECONDS = 0.05
# Listing a process's descendants reads the whole process table, so it is done rarely.
_TREE_REFRESH_INTERVAL_SECONDS = 1.0
_STARTUP_STEP = Step("start", seconds=120, megabytes=4096)
_ENGINE_COOLDOWN_SECONDS = 30
_SIGKILL_STATUS = -9  # Windows has no signal.SIGKILL.
# A subprocess that retains more of its memory limit after a call is replaced.
_MAX_RETAINED_MEMORY_RATIO = 0.5
_ENVIRONMENT = {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"}


# Each listener is called when a step ends, in the thread that called `SubprocessPool.run_function`.
STEP_LISTENERS: list[Callable[[StepTiming], None]] = [record_step_span]


# "killed" is a SIGKILL from outside the pool, such as the kernel's when the machine is out of memory.
type StepFailureCause = Literal["raised", "crashed", "killed", "over_limit"]


class StepFailedError(UdomError):
    """A step raised an exception, crashed or was killed. `step` is None if the call had not reported a step yet."""

    def __init__(self, step: str | None, reason: str, cause: StepFailureCause) -> None:
        super().__init__(reason)
        self.step, self.cause = step, cause


class PoolClosedError(Exception):
    """The pool was closed before or during a call."""


class SubprocessPool:
    """Runs functions in subprocesses. It starts one when none is idle, so it grows to the number of calling threads."""

    def __init__(self, *, debug: bool = False) -> None:
        self.breakers = CircuitBreakerRegistry("engine", _ENGINE_COOLDOWN_SECONDS)
        self._debug = debug
        self._call_semaphore = FairSemaphore(sys.maxsize)
        self._lock = threading.Lock()
        self._processes: set[_Subprocess] = set()
        self._idle_processes: list[_Subprocess] = []
        self._closed = False

    def run_function[**Arguments, Result](
        self,
        function: Callable[Concatenate[StepReporter, Arguments], Result],
        /,
        *arguments: Arguments.args,
        **_: Arguments.kwargs,
    ) -> Result:
        """Call `function` in a subprocess with a step reporter and `arguments`, and return its result.

        Raises `StepFailedError` if the call fails. A call that the system kills is repeated once, with no other call
        running.
        """
        try:
            with self._call_semaphore.acquire_permit():
                return cast(Result, self._call_in_subprocess(function, arguments))
        except StepFailedError as failure:
            if failure.cause != "killed":
                raise
        with self._call_semaphore.acquire_permit(
            exclusive=True
        ):  # after an out-of-memory kill, give the call all memory
            while self._idle_processes:
                self._discard_subprocess(self._idle_processes.pop())
            return cast(Result, self._call_in_subprocess(function, arguments))

    def _call_in_subprocess(self, function: object, arguments: object) -> object:
        process = self._acquire_subprocess()
        try:
            result = process.call_function(function, arguments)
        except BaseException as error:
            self._discard_subprocess(process)
            if isinstance(error, StepFailedError) and self._closed:
                raise PoolClosedError from None
            if isinstance(error, StepFailedError) and error.step is None and process.has_completed_call:
                return self._call_in_subprocess(
                    function, arguments
                )  # the subprocess died while idle, so this call did not cause it
            raise
        if process.should_recycle():
            self._discard_subprocess(process)
        else:
            self._idle_processes.append(process)
        return result

    def close(self) -> None:
        """Kill every subprocess, busy or idle, and wait for it to exit."""
        with self._lock:
            self._closed = True
            processes = list(self._processes)
        for process in processes:
            process.kill_process_tree()
        for process in self._idle_processes:
            process.close()

    def _acquire_subprocess(self) -> _Subprocess:
        with self._lock:
            if self._closed:
                raise PoolClosedError
            process = self._idle_processes.pop() if self._idle_processes else _Subprocess(self._debug)
            self._processes.add(process)
            return process

    def _discard_subprocess(self, process: _Subprocess) -> None:
        process.kill_process_tree()
        process.close()
        with self._lock:
            self._processes.discard(process)


class _Subprocess:
    """The parent's handle on one subprocess."""

    def __init__(self, debug: bool) -> None:
        # -P and the filter keep the working directory, which may be an untrusted paper, off the import path.
        path = os.pathsep.join(entry for entry in sys.path if entry)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", "from udom.execution.subprocess_main import serve_calls; serve_calls()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if debug else subprocess.DEVNULL,
            env=os.environ | _ENVIRONMENT | {"PYTHONPATH": path},
            start_new_session=True,  # only the parent process handles Ctrl-C
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # the same on Windows
        )
        self.has_completed_call = False
        self._handle = psutil.Process(self._process.pid)
        self._process_tree = [self._handle]
        self._step = _STARTUP_STEP
        self._messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._reader_thread = threading.Thread(
            target=enqueue_messages, args=(self._process.stdout, self._messages), daemon=True
        )
        self._reader_thread.start()

    def call_function(self, function: object, arguments: object) -> object:
        """Send one call to the subprocess, enforce the limits of each step, and return the result."""
        self._step = _STARTUP_STEP
        with suppress(OSError):  # a dead subprocess is detected below, at the end of its messages
            send_message(cast(BinaryIO, self._process.stdin), (function, arguments))
        started_at = ClockSample(0, 0)
        while True:
            try:
                message: SubprocessMessage = pickle.loads(self._wait_for_message())
            except StepFailedError as failure:
                self._notify_step_listeners(started_at, started_at._replace(time=time.time()), str(failure))
                raise
            match message:
                case StepStarted(step, clock):
                    self._notify_step_listeners(started_at, clock, None)
                    self._step, started_at = step, clock
                case CallReturned(value, clock):
                    self._notify_step_listeners(started_at, clock, None)
                    self.has_completed_call = True
                    return value
                case CallRaised(description, clock):
                    self._notify_step_listeners(started_at, clock, reason := f"failed ({description})")
                    raise self._build_step_error(reason, "raised")

    def should_recycle(self) -> bool:
        """Return whether memory retained from earlier calls could push the next call over its limit."""
        return self._measure_memory_mb() > self._step.megabytes * _MAX_RETAINED_MEMORY_RATIO

    def kill_process_tree(self) -> None:
        for process in reversed(self._find_process_tree()):
            with suppress(psutil.Error):
                process.kill()
        self._process.wait()

    def close(self) -> None:
        self._reader_thread.join(_TREE_REFRESH_INTERVAL_SECONDS)
        with suppress(OSError):
            cast(BinaryIO, self._process.stdin).close()
        if not self._reader_thread.is_alive():
            cast(BinaryIO, self._process.stdout).close()

    def _notify_step_listeners(self, start: ClockSample, end: ClockSample, failure: str | None) -> None:
        if self._step is not _STARTUP_STEP:
            for listener in STEP_LISTENERS:
                listener(
                    StepTiming(self._step.name, start.time, end.time, end.cpu_seconds - start.cpu_seconds, failure)
                )

    def _wait_for_message(self) -> bytes:
        """Return the next message. Raise `StepFailedError` if the subprocess exits or exceeds a limit first."""
        waited_seconds = tree_age = 0.0
        while True:
            started_at = time.monotonic()
            with suppress(queue.Empty):
                return self._messages.get(timeout=_LIMIT_CHECK_INTERVAL_SECONDS) or self._raise_crash_error()
            elapsed = min(
                time.monotonic() - started_at, _TREE_REFRESH_INTERVAL_SECONDS
            )  # time while suspended does not count
            waited_seconds, tree_age = waited_seconds + elapsed, tree_age + elapsed
            if tree_age >= _TREE_REFRESH_INTERVAL_SECONDS:
                self._process_tree, tree_age = self._find_process_tree(), 0
            if waited_seconds > self._step.seconds:
                raise self._build_step_error(f"exceeded the time limit of {self._step.seconds:g} s", "over_limit")
            if self._measure_memory_mb() > self._step.megabytes:
                raise self._build_step_error(f"exceeded the memory limit of {self._step.megabytes} MB", "over_limit")

    def _raise_crash_error(self) -> NoReturn:
        status = self._process.wait()
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        raise self._build_step_error(f"crashed ({cause})", "killed" if status == _SIGKILL_STATUS else "crashed")

    def _build_step_error(self, reason: str, cause: StepFailureCause) -> StepFailedError:
        return StepFailedError(None if self._step is _STARTUP_STEP else self._step.name, reason, cause)

    def _find_process_tree(self) -> list[psutil.Process]:
        """Return the subprocess and its descendants.

        These include pandoc and, on Windows, the interpreter behind a virtual environment's launcher.
        """
        try:
            return [self._handle, *self._handle.children(recursive=True)]
        except psutil.Error:
            return self._process_tree

    def _measure_memory_mb(self) -> float:
        total_bytes = 0
        for process in self._process_tree:
            with suppress(psutil.Error):
                total_bytes += process.memory_info().rss
        return total_bytes / MEGABYTE
