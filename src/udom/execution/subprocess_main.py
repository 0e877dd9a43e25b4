"""The main loop of a pool subprocess, which runs the calls that arrive on standard input, one at a time.

A call is a pickled `(function, arguments)`. The function's first argument is a callback that reports each step and its
limits, so that the parent can enforce the limits and attribute a crash to a step.
"""

import faulthandler
import gc
import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from typing import BinaryIO, NamedTuple, Protocol


class Step(NamedTuple):
    """A named part of a call, with its time and memory limits."""

    name: str
    seconds: float
    megabytes: int


class ClockSample(NamedTuple):
    """The wall-clock time and the CPU time of the subprocess at the start or end of a step."""

    time: float
    cpu_seconds: float

    @classmethod
    def sample_now(cls) -> ClockSample:
        process_times = os.times()  # includes programs that it ran, such as pandoc
        return cls(time.time(), time.process_time() + process_times.children_user + process_times.children_system)


class StepStarted(NamedTuple):
    """Message to the parent: the call has started `step`."""

    step: Step
    clock: ClockSample


class CallReturned(NamedTuple):
    """Message to the parent: the call returned `value`."""

    value: object
    clock: ClockSample


class CallRaised(NamedTuple):
    """Message to the parent: the call raised an exception, which `description` summarizes in one line."""

    description: str
    clock: ClockSample


type SubprocessMessage = StepStarted | CallReturned | CallRaised


class StepReporter(Protocol):
    """A callback that tells the parent process that `step` is starting."""

    def __call__(self, step: Step, /) -> None: ...


# Readers make millions of small objects and free few, so Python's default spends much of their time looking for cycles.
_GC_THRESHOLD = 100_000
# The parent enforces the time limit. This much later, an orphaned subprocess exits by itself.
_GRACE_SECONDS = 10
_MAX_ALARM_SECONDS = 1_000_000
_HEADER_BYTES = 8  # A message's length precedes it.
_MAX_ERROR_LENGTH = 200


def enqueue_messages(stream: BinaryIO, messages: queue.SimpleQueue[bytes]) -> None:
    """Put each length-prefixed message of `stream` on `messages`, then an empty one at the end of the stream."""
    while len(header := stream.read(_HEADER_BYTES)) == _HEADER_BYTES:
        size = int.from_bytes(header, "big")
        if len(message := stream.read(size)) < size:
            break
        messages.put(message)
    messages.put(b"")


def send_message(stream: BinaryIO, value: object) -> None:
    """Pickle `value` and write it to `stream` with a length prefix."""
    message = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    stream.write(len(message).to_bytes(_HEADER_BYTES, "big"))
    stream.write(message)
    stream.flush()


def describe_exception(error: BaseException, *, print_traceback: bool = True) -> str:
    """Return a one-line description of an unexpected exception, and optionally print its traceback.

    A subprocess's traceback reaches the user only with the debug setting.
    """
    if print_traceback:
        traceback.print_exception(error)
    return f"{type(error).__name__}: {error}".partition("\n")[0].removesuffix(": ")[:_MAX_ERROR_LENGTH]


def serve_calls() -> None:
    """Run the parent's calls until it closes the pipe, then exit."""
    for signal_number in (
        signal.SIGINT,
        signal.SIGTERM,
    ):  # a service manager also signals subprocesses while their worker is draining
        signal.signal(signal_number, signal.SIG_IGN)
    gc.set_threshold(_GC_THRESHOLD)
    # A library that prints, or a program that reads, must not touch the pipes.
    requests, responses = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def receive_calls() -> None:
        enqueue_messages(requests, calls)
        # The parent is dead, so end at once, along with any program that a reader has started.
        if sys.platform != "win32":
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(0)

    def report_step(step: Step) -> None:
        alarm_seconds = min(step.seconds + _GRACE_SECONDS, _MAX_ALARM_SECONDS)
        faulthandler.dump_traceback_later(alarm_seconds, exit=True, file=sys.stderr)
        send_message(responses, StepStarted(step, ClockSample.sample_now()))

    def run_call(call: bytes) -> None:
        message: SubprocessMessage
        try:
            function, arguments = pickle.loads(call)
            message = CallReturned(function(report_step, *arguments), ClockSample.sample_now())
        except Exception as error:
            message = CallRaised(describe_exception(error), ClockSample.sample_now())
        faulthandler.cancel_dump_traceback_later()
        send_message(responses, message)

    threading.Thread(target=receive_calls, daemon=True).start()
    for call in iter(calls.get, b""):
        module_count = len(sys.modules)
        run_call(call)
        gc.collect()
        if len(sys.modules) > module_count:
            gc.freeze()  # the surviving objects are modules and tables; exclude them from collection
    threading.Event().wait()  # until `receive_calls` ends the process
