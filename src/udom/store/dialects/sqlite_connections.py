"""Connections to a SQLite file, also on a read-only or full file system."""

import os
import shutil
import sqlite3
from contextlib import suppress
from functools import partial
from pathlib import Path

BUSY_TIMEOUT_SECONDS = 600
# For steps that every other connection can block, and that are better skipped than awaited.
SHORT_BUSY_TIMEOUT_SECONDS = 5
# With less free space than this, SQLite's failure to create or extend its log files means that the disk is full.
_MIN_FREE_BYTES = 1 << 20
# Without a limit, the write-ahead log stays as large as the largest import.
_MAX_IDLE_LOG_BYTES = 64 << 20
_FILE_ERROR_CODES = {sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL}


class SnapshotConnection(sqlite3.Connection):
    """A read-only connection that takes no locks and sees no later commit, so it must serve one transaction only."""


def connect_to_database(path: Path) -> sqlite3.Connection:
    """Open `path`, falling back to a `SnapshotConnection` if its write-ahead log's files cannot be created."""
    if not is_writable(path) and not Path(f"{path}-shm").exists():
        return _connect_snapshot(path)
    connection = _open_connection(str(path))
    try:
        connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        connection.close()
        if is_file_error(error) and (not is_writable(path) or is_disk_full(path)):
            return _connect_snapshot(path)
        raise
    return connection


def connect_exclusively(path: Path) -> sqlite3.Connection:
    """Open `path` exclusively with its journal in memory, so that a deletion needs no free space.

    Raises SQLITE_BUSY while any other connection has the write-ahead log open. The caller restores the journal mode.
    """
    connection = _open_connection(str(path))
    try:
        connection.execute(f"PRAGMA busy_timeout = {SHORT_BUSY_TIMEOUT_SECONDS * 1000}")
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        connection.execute("PRAGMA journal_mode = MEMORY")
        connection.execute("PRAGMA cache_spill = OFF")  # the file changes only during the commit
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def get_error_code(error: BaseException | None) -> int:
    """Return SQLite's primary result code for `error`, or 0 if it has none."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def is_file_error(error: BaseException) -> bool:
    return get_error_code(error) in _FILE_ERROR_CODES


def is_writable(path: Path) -> bool:
    """Return whether the database at `path` can be changed, which also takes files beside it."""
    return os.access(path.parent, os.W_OK) and (os.access(path, os.W_OK) or not path.exists())


def is_disk_full(path: Path) -> bool:
    with suppress(OSError):
        return shutil.disk_usage(path.parent).free < _MIN_FREE_BYTES
    return False


def _connect_snapshot(path: Path) -> sqlite3.Connection:
    # `immutable` would ignore the commits in a write-ahead log, and the need to roll back a journal.
    has_log = any(Path(f"{path}-{suffix}").exists() for suffix in ("wal", "journal"))
    options = f"vfs={'win32' if os.name == 'nt' else 'unix'}-none" if has_log else "immutable=1"
    connection = _open_connection(f"{path.as_uri()}?mode=ro&{options}", SnapshotConnection)
    connection.setconfig(sqlite3.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE)
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # keeps the log's index in memory
    return connection


def _open_connection(database: str, factory: type[sqlite3.Connection] = sqlite3.Connection) -> sqlite3.Connection:
    # With `isolation_level=None` the driver opens no transactions, so that the dialect chooses their kind.
    connection = sqlite3.connect(
        database, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False, uri=True, factory=factory
    )
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute(f"PRAGMA journal_size_limit = {_MAX_IDLE_LOG_BYTES}")
    # Corrupted text must reach the checksum verification, which reports the paper that it belongs to.
    connection.text_factory = partial(str, encoding="utf-8", errors="replace")
    return connection
