"""Erasure of deleted rows from a SQLite file and its write-ahead log.

`secure_delete` overwrites a deleted row, but not a copy that an earlier page split left in a page's unused space.
Only compaction removes those, at a cost proportional to the whole store.
"""

import logging
import shutil
import sqlite3
from enum import IntEnum
from pathlib import Path

from udom.store.dialects.sqlite_connections import BUSY_TIMEOUT_SECONDS, SHORT_BUSY_TIMEOUT_SECONDS, is_file_error
from udom.store.errors import StoreFullError

INDEXED_PASSAGES = "id, replace(rtrim(terms), ' ', ' ' || shard) FROM udom_passages"
# A store up to this size is compacted after every deletion.
MAX_AUTO_COMPACTION_BYTES = 64 << 20
# VACUUM writes a temporary copy of the store, and another to the log.
_COMPACTION_SPACE_MULTIPLIER = 2
# Without this option FTS5 keeps a deleted term until it merges the segment.
_HAS_FTS_SECURE_DELETE = sqlite3.sqlite_version_info >= (3, 42)

_log = logging.getLogger("udom.store")


class ErasureState(IntEnum):
    """What may remain of deleted rows. It is stored as `user_version`, so it commits with the deletion."""

    ROWS_REMAIN = 0  # also every store that 0.1.0 created
    CLEAN = 1
    FRAGMENTS_REMAIN = 2


def begin_deletion(connection: sqlite3.Connection) -> None:
    """Prepare the open transaction to delete a document."""
    if not _HAS_FTS_SECURE_DELETE:
        set_erasure_state(connection, ErasureState.ROWS_REMAIN)
        return
    connection.execute("INSERT INTO udom_index (udom_index, rank) VALUES ('secure-delete', 1)")
    if _get_erasure_state(connection) == ErasureState.CLEAN:
        set_erasure_state(connection, ErasureState.FRAGMENTS_REMAIN)


def erase_deleted_rows(connection: sqlite3.Connection, path: Path, *, force_compaction: bool) -> None:
    """Compact the store at `path` if that is due, and truncate its log. Log a warning for a step that cannot run."""
    state = _get_erasure_state(connection)
    (size,) = connection.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
    is_due = force_compaction or state == ErasureState.ROWS_REMAIN or size <= MAX_AUTO_COMPACTION_BYTES
    try:
        if state != ErasureState.CLEAN and is_due:
            _compact_database(connection, path, size)
        elif state != ErasureState.CLEAN:
            _rewrite_word_counts(connection)
    except (sqlite3.OperationalError, StoreFullError) as error:
        if not isinstance(error, StoreFullError) and not is_file_error(error):
            raise
        message = "%s may keep fragments of removed text (%s); run `udom prune` when it has %d MB of free space"
        _log.warning(message, path, error, _COMPACTION_SPACE_MULTIPLIER * size // 10**6 + 1)
    if not truncate_log(connection):
        _log.warning("%s-wal keeps removed text while a long read uses it; run `udom prune` afterwards", path)


def truncate_log(connection: sqlite3.Connection) -> bool:
    """Checkpoint and empty the write-ahead log. Return False if another transaction prevents that."""
    connection.execute(f"PRAGMA busy_timeout = {SHORT_BUSY_TIMEOUT_SECONDS * 1000}")
    try:
        is_busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    finally:
        connection.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_SECONDS * 1000}")
    return not is_busy


def set_erasure_state(connection: sqlite3.Connection, state: ErasureState) -> None:
    connection.execute(f"PRAGMA user_version = {state:d}")


def _get_erasure_state(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _compact_database(connection: sqlite3.Connection, path: Path, size: int) -> None:
    """Rebuild the text index, then the whole file."""
    if size > MAX_AUTO_COMPACTION_BYTES and shutil.disk_usage(path.parent).free < _COMPACTION_SPACE_MULTIPLIER * size:
        raise StoreFullError("compaction would fill the disk")
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        connection.execute("INSERT INTO udom_index (udom_index) VALUES ('delete-all')")
        connection.execute(f"INSERT INTO udom_index (rowid, terms) SELECT {INDEXED_PASSAGES}")
    truncate_log(connection)
    data_version = connection.execute("PRAGMA data_version").fetchone()
    connection.execute("VACUUM")
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        is_unchanged = connection.execute("PRAGMA data_version").fetchone() == data_version
        set_erasure_state(connection, ErasureState.CLEAN if is_unchanged else ErasureState.FRAGMENTS_REMAIN)


def _rewrite_word_counts(connection: sqlite3.Connection) -> None:
    """Rewrite `udom_terms`, where nearly all stale copies are, since its rows are inserted in no order."""
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        connection.execute("CREATE TEMP TABLE word_counts AS SELECT * FROM udom_terms")
        connection.execute("DELETE FROM udom_terms")
        connection.execute("INSERT INTO udom_terms SELECT * FROM word_counts")
        connection.execute("DROP TABLE word_counts")
