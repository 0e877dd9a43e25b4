"""Failure detection: an exception, even one that the LaTeX reader recovers from, a hang, or a sandbox violation."""

import os
import resource
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Any

import udom
from udom.errors import UdomError
from udom.model import DiagnosticCode
from udom.readers.latex.interpreter import Interpreter

_PACKAGE_DIRECTORY = Path(udom.__file__).resolve().parent
# Parsers import their dependencies lazily, and `sys.path` can have directories outside `sys.prefix`.
_CODE_DIRECTORIES = [_PACKAGE_DIRECTORY, *(Path(path).resolve() for path in (sys.prefix, sys.base_prefix, *sys.path))]
_READ_EVENTS = {"open", "os.listdir", "os.scandir"}
_WRITE_EVENTS = {"os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.symlink", "os.link", "os.chmod", "os.truncate"}
_FORBIDDEN_EVENTS = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork", "socket.connect"}


class RunAbortedError(BaseException):
    """Aborts a fuzz run. It is a `BaseException`, so that no `except Exception` in a parser catches it."""


class Supervisor:
    """Enforces limits on CPU time, memory and file access.

    It stays installed until the process exits, since an audit hook cannot be removed.
    """

    def __init__(self, paper_directory: Path, cpu_timeout: float, max_megabytes: int) -> None:
        self._paper_directory, self._cpu_timeout = paper_directory, cpu_timeout
        self._is_running = False
        sys.dont_write_bytecode = True
        resource.setrlimit(resource.RLIMIT_DATA, (max_megabytes << 20, max_megabytes << 20))
        signal.signal(signal.SIGPROF, _on_cpu_timeout)
        sys.addaudithook(self._check_audit_event)
        _patch_error_recovery()

    def find_failure(self, run: Callable[[], None]) -> str | None:
        """Call `run`, and return a description of its failure with the location, or None.

        A `UdomError` is a valid rejection of the input, not a failure.
        """
        self._is_running = True
        signal.setitimer(signal.ITIMER_PROF, self._cpu_timeout)
        try:
            with suppress(UdomError):
                run()
        except (Exception, RunAbortedError) as error:
            self._is_running = False
            return _describe_error(error)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            self._is_running = False
        return None

    def _check_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Raise `RunAbortedError` before a forbidden operation, a write, or a read outside the paper takes place."""
        if not self._is_running:
            return
        if event in _FORBIDDEN_EVENTS:
            raise RunAbortedError(event)
        if (event in _READ_EVENTS or event in _WRITE_EVENTS) and not isinstance(arguments[0], int):
            path = Path(os.path.realpath(os.fsdecode(arguments[0] or ".")))
            is_write = event in _WRITE_EVENTS or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
            if is_write or not any(map(path.is_relative_to, [self._paper_directory, *_CODE_DIRECTORIES])):
                raise RunAbortedError(f"{'write' if is_write else 'read'} outside the paper")


def _on_cpu_timeout(_: int, __: FrameType | None) -> None:
    raise RunAbortedError("hang")


def _patch_error_recovery() -> None:
    """Patch the TeX interpreter to abort the run where it would turn a handler's exception into a diagnostic.

    Only `RecursionError`, from the nesting limit, is expected to become a diagnostic.
    """
    original_report = Interpreter.report_diagnostic

    def report_or_abort(tex: Interpreter, code: DiagnosticCode, message: str) -> None:
        if (error := sys.exception()) and not isinstance(error, RecursionError):
            raise RunAbortedError(f"suppressed {_describe_error(error)}")
        original_report(tex, code, message)

    Interpreter.report_diagnostic = report_or_abort


def _describe_error(error: BaseException) -> str:
    description = str(error) if isinstance(error, RunAbortedError | AssertionError) else type(error).__name__
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename.startswith(str(_PACKAGE_DIRECTORY))
    ]
    if not frames or description.startswith("suppressed"):
        return description
    return f"{description} at {Path(frames[-1].filename).relative_to(_PACKAGE_DIRECTORY)}:{frames[-1].lineno}"
