"""Shares a batch's progress and liveness with other processes, through files in the batch directory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from udom.home import PRIVATE_FILE_MODE, write_private_file

_LOCK_FILE, _PROGRESS_FILE = ".running", ".done"


@contextmanager
def track_progress(directory: Path) -> Iterator[Callable[[int], None]]:
    """Mark the batch as running during the `with` block, and yield a function that records its done count.

    The mark is a file lock, which the operating system releases however the process ends.
    """

    def write_progress_file(done_count: int) -> None:
        with (
            suppress(OSError),
            (directory / _PROGRESS_FILE).open("r+b") as stream,
        ):  # in place, so a reader never finds it empty
            stream.write(b"%12d" % done_count)

    with FileLock(directory / _LOCK_FILE, mode=PRIVATE_FILE_MODE):
        write_private_file(directory / _PROGRESS_FILE, b"%12d" % 0)
        try:
            yield write_progress_file
        finally:
            with suppress(OSError):  # Windows refuses while another process reads it
                (directory / _PROGRESS_FILE).unlink()
    with suppress(OSError):
        (directory / _LOCK_FILE).unlink()


def read_done_count(directory: Path) -> int:
    try:
        return int((directory / _PROGRESS_FILE).read_bytes())
    except OSError, ValueError:
        return 0


def is_batch_process_dead(directory: Path) -> bool:
    """Return whether no process holds the lock of the batch in `directory`."""
    if not (directory / _PROGRESS_FILE).exists():
        return True
    try:
        with FileLock(directory / _LOCK_FILE, mode=PRIVATE_FILE_MODE, blocking=False):
            return True
    except Timeout, OSError:
        return False
