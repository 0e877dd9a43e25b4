"""Owner-only permissions for the files and directories in `UDOM_HOME`."""

import os
import stat
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

PRIVATE_FILE_MODE = 0o600
PRIVATE_DIRECTORY_MODE = 0o700

# Search permission alone reveals nothing, and `udom cluster up` grants it when PostgreSQL runs as another account.
_SHARED_ACCESS_BITS = stat.S_IRGRP | stat.S_IWGRP | stat.S_IROTH | stat.S_IWOTH
_ENTRY_PATTERNS = ("udom.db*", "cache", "cluster", "limits", "runs", "uploads", "viewer")


def make_private_directory(directory: Path) -> None:
    """Create `directory` and its missing parents with mode 0700, which `Path.mkdir` applies only to the last one."""
    if directory.parent != directory and not directory.parent.exists():
        make_private_directory(directory.parent)
    directory.mkdir(mode=PRIVATE_DIRECTORY_MODE, exist_ok=True)


def open_private(path: str, flags: int) -> int:
    """Open `path`, creating it with mode 0600. This is an `opener` for the built-in `open`."""
    return os.open(path, flags, PRIVATE_FILE_MODE)


def write_private_file(path: Path, content: bytes) -> None:
    """Write `content` to `path`, creating the file and its directories with owner-only permissions."""
    make_private_directory(path.parent)
    with open(path, "wb", opener=open_private) as stream:
        stream.write(content)


def restrict_tree(root: Path) -> None:
    """Remove group and other permissions from `root` and everything below it.

    `root` changes last, so `restrict_home` repeats an interrupted pass.
    """
    for directory, directory_names, file_names in root.walk(top_down=False):
        for name in (*directory_names, *file_names):
            _restrict_path(directory / name)
    _restrict_path(root)


def restrict_home(home: Path) -> None:
    """Restrict the entries of an existing `home` that other accounts can access, as in a home from 0.1.0.

    The directory itself keeps its mode if it also has entries that UDOM does not create, as /tmp does.
    """
    with suppress(OSError):
        entries = list(home.iterdir())
        udom_entries = [path for path in entries if any(fnmatch(path.name, pattern) for pattern in _ENTRY_PATTERNS)]
        for path in udom_entries:
            with suppress(OSError):  # SQLite deletes its log files when the last connection closes
                if path.stat().st_mode & _SHARED_ACCESS_BITS:
                    restrict_tree(path.resolve())
        if len(udom_entries) == len(entries):
            _restrict_path(home.resolve())


def _restrict_path(path: Path) -> None:
    with suppress(OSError):  # a read-only file system, another owner, or a concurrent deletion
        mode = path.lstat().st_mode
        if mode & _SHARED_ACCESS_BITS and not stat.S_ISLNK(mode):
            path.chmod(mode & stat.S_IRWXU)
