"""Standard output and standard error. Text from papers and file names is untrusted, and never parsed as markup."""

import errno
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

import typer

from udom.text.display import sanitize_line

EXIT_FAILURE, EXIT_USAGE = 1, 2

_CLOSED_PIPE_ERRNOS = (errno.EPIPE, errno.EINVAL)  # Windows reports EINVAL.


def print_message(line: str) -> None:
    """Print `line` to standard error, with control characters replaced."""
    with suppress(OSError):  # Conversion continues if standard error is closed.
        print(sanitize_line(line), file=sys.stderr, flush=True)


def exit_with_error(message: str, exit_status: int) -> NoReturn:
    print_message(f"error: {message}")
    raise typer.Exit(exit_status)


def write_stdout(data: bytes) -> None:
    """Write `data` to standard output, ignoring a closed pipe.

    Writing bytes keeps the output UTF-8 with LF line endings in any locale.
    """
    try:
        with os.fdopen(sys.stdout.fileno(), "wb", closefd=False) as stream:
            stream.write(data)
    except OSError as error:
        if error.errno not in _CLOSED_PIPE_ERRNOS:
            exit_with_error(f"cannot write to standard output: {error.strerror}", EXIT_FAILURE)


@contextmanager
def show_progress(total: int | None, label: str = "Converting") -> Iterator[Callable[[], None]]:
    """Show a progress bar if standard error is a terminal, and yield a function that advances it.

    Lines from `print_message` appear above the bar.
    """
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=4) as bar:
        task = bar.add_task("", total=total)
        yield lambda: bar.advance(task)
