"""The dialect for SQLite, with a write-ahead log and an FTS5 index."""

import errno
import json
import os
import shutil
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event
from sqlalchemy.exc import OperationalError
from sqlalchemy.pool import ConnectionPoolEntry

from udom.home import PRIVATE_FILE_MODE, make_private_directory, write_private_file
from udom.store.dialects import TermCondition, sqlite_erasure
from udom.store.dialects.sqlite_connections import (
    BUSY_TIMEOUT_SECONDS,
    SnapshotConnection,
    connect_exclusively,
    connect_to_database,
    get_error_code,
    is_disk_full,
    is_file_error,
    is_writable,
)
from udom.store.errors import (
    CorruptionError,
    DatabaseFailureError,
    DatabaseUnreachableError,
    ReadOnlyStoreError,
    StoreError,
    StoreFullError,
)
from udom.store.schema import REVISION_TABLE

# A reader waits only for log recovery. A writer polls for the lock, so that Ctrl-C can interrupt it.
_WRITE_LOCK_POLL_MILLISECONDS = 250
_NETWORK_FILE_SYSTEMS = tuple("nfs cifs smb afpfs afs lustre gpfs beegfs ceph fuse.glusterfs fuse.sshfs".split())
_DOCUMENT_PASSAGES_SQL = f"{sqlite_erasure.INDEXED_PASSAGES} WHERE tenant = ? AND document = ?"
# Enough write-ahead log to remove a paper with about 15 MB of files.
_MAX_RESERVE_BYTES = 32 << 20


def _discard_snapshot(connection: object, record: ConnectionPoolEntry) -> None:
    if isinstance(connection, SnapshotConnection):
        record.close()


def _get_driver_connection(connection: Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.driver_connection)


def _parse_record(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text  # corrupted; the checksum or the validation will report it


def _acquire_write_lock(connection: Connection) -> None:
    """Begin a write transaction, waiting without a timeout for other writers."""
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {_WRITE_LOCK_POLL_MILLISECONDS}").close()
    try:
        while True:
            try:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                return
            except OperationalError as error:
                if get_error_code(error.orig) != sqlite3.SQLITE_BUSY:
                    raise
    finally:
        if not connection.invalidated:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_SECONDS * 1000}").close()


def _is_on_network_file_system(path: Path) -> bool:
    """Return whether `path` is on a network file system, as home directories often are.

    A write-ahead log needs shared memory, so two machines that used one would corrupt the store.
    """
    import psutil

    path = path.resolve()
    mounts = [mount for mount in psutil.disk_partitions(all=True) if path.is_relative_to(mount.mountpoint)]
    nearest = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    return path.drive.startswith("\\\\") or bool(nearest and nearest.fstype.startswith(_NETWORK_FILE_SYSTEMS))


class SqliteDialect:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.display_name = str(self.path)
        try:
            make_private_directory(self.path.parent)
            with suppress(FileExistsError):  # SQLite would let every user of the machine read every tenant's papers
                self.path.touch(PRIVATE_FILE_MODE, exist_ok=False)
        except OSError as error:
            raise self.translate_error(error) from None
        self._reserve_path = Path(f"{self.path}.reserve")
        self._pooled_engine = self._create_engine(partial(connect_to_database, self.path))
        self._thread_state = threading.local()

    @property
    def engine(self) -> Engine:
        return getattr(self._thread_state, "engine", self._pooled_engine)

    def _create_engine(self, creator: Callable[[], sqlite3.Connection]) -> Engine:
        url = URL.create("sqlite", database=self.display_name)
        engine = create_engine(url, creator=creator, max_overflow=-1, json_deserializer=_parse_record)
        event.listen(engine, "checkin", _discard_snapshot)
        return engine

    def get_revision(self, connection: Connection) -> str | None:
        if not connection.exec_driver_sql("SELECT 1 FROM sqlite_master WHERE name = ?", (REVISION_TABLE,)).scalar():
            return None
        return connection.exec_driver_sql(f"SELECT version_num FROM {REVISION_TABLE}").scalar()

    @contextmanager
    def open_migration_transaction(self) -> Iterator[Connection]:
        from filelock import FileLock  # SQLite does not wait for locks when it changes the journal mode

        with FileLock(f"{self.path}.lock", mode=PRIVATE_FILE_MODE), self.engine.begin() as connection:
            if self.get_revision(connection) is None:
                journal = "DELETE" if _is_on_network_file_system(self.path) else "WAL"
                # Large pages suit PDFs, and the file shrinks when papers are removed.
                for setting in ("page_size = 16384", "auto_vacuum = FULL", f"journal_mode = {journal}"):
                    connection.exec_driver_sql(f"PRAGMA {setting}").close()
                sqlite_erasure.set_erasure_state(_get_driver_connection(connection), sqlite_erasure.ErasureState.CLEAN)
            _acquire_write_lock(connection)
            yield connection

    def begin_transaction(self, connection: Connection, tenant: str, *, write: bool) -> None:
        if write:
            _acquire_write_lock(connection)
        else:
            connection.exec_driver_sql("BEGIN")

    def enable_tenant_listing(self, connection: Connection) -> None:
        """Do nothing, as SQLite has no row security."""

    def get_database_size(self, connection: Connection) -> int:
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return int(connection.exec_driver_sql(query).scalar_one())

    def check_database_pages(self, connection: Connection) -> list[str]:
        messages = connection.exec_driver_sql("PRAGMA integrity_check(10)").scalars()
        return [
            f"the store {self.display_name} is damaged: {' '.join(line.split())}" for line in messages if line != "ok"
        ]

    def translate_error(self, error: BaseException) -> StoreError:
        code, error_number = get_error_code(error), getattr(error, "errno", None)
        is_write_refused = code == sqlite3.SQLITE_READONLY or error_number in {errno.EROFS, errno.EACCES, errno.EPERM}
        if is_write_refused and os.access(self.path, os.R_OK) and not is_writable(self.path):
            return ReadOnlyStoreError(
                f"cannot change the store {self.display_name}: the file or its directory is read-only"
            )
        is_full = code == sqlite3.SQLITE_FULL or error_number in {errno.ENOSPC, errno.EDQUOT}
        if is_full or (is_file_error(error) and is_disk_full(self.path)):
            return StoreFullError(f"no room is left on the disk of {self.display_name}; the stored data is intact")
        if code in {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}:
            return CorruptionError(f"the store {self.display_name} is damaged: {error}")
        if code == sqlite3.SQLITE_IOERR:
            return DatabaseFailureError(
                f"cannot use the disk of {self.display_name}, which may be full or over a quota: {error}"
            )
        if code == sqlite3.SQLITE_CANTOPEN or isinstance(error, OSError):
            return DatabaseUnreachableError(f"cannot open the store {self.display_name}: {error}")
        return DatabaseFailureError(f"the store {self.display_name} failed: {error}")

    def begin_deletion(self, connection: Connection) -> None:
        with self._translate_errors():
            sqlite_erasure.begin_deletion(_get_driver_connection(connection))

    def erase_deleted_rows(self, *, force_compaction: bool) -> None:
        with self._translate_errors(), closing(self.engine.raw_connection()) as pooled:
            connection = cast(sqlite3.Connection, pooled.driver_connection)
            sqlite_erasure.erase_deleted_rows(connection, self.path, force_compaction=force_compaction)

    def reserve_space(self) -> None:
        with suppress(OSError):
            if not self._reserve_path.exists():
                size = min(_MAX_RESERVE_BYTES, shutil.disk_usage(self.path.parent).free // 2)
                write_private_file(self._reserve_path, bytes(size))

    def run_deletion[T](self, delete: Callable[[], T]) -> T:
        with suppress(StoreFullError):
            return delete()
        with suppress(FileNotFoundError, StoreFullError):
            self._reserve_path.unlink()
            return delete()
        with self._use_exclusive_connection():
            return delete()

    @contextmanager
    def _use_exclusive_connection(self) -> Iterator[None]:
        """Route this thread's transactions through one exclusive connection that needs no free space."""
        self._pooled_engine.dispose()
        with self._translate_errors():
            try:
                connection = connect_exclusively(self.path)
            except sqlite3.OperationalError as error:
                if get_error_code(error) != sqlite3.SQLITE_BUSY:
                    raise
                hint = "free some space, or stop the other processes that have the store open"
                raise StoreFullError(f"no room is left on the disk of {self.display_name}; {hint}") from None
            with closing(connection):
                self._thread_state.engine = self._create_engine(lambda: connection)
                try:
                    yield
                finally:
                    del self._thread_state.engine
                    if not _is_on_network_file_system(self.path):
                        connection.execute("PRAGMA journal_mode = WAL")

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise self.translate_error(error) from None

    def insert_rows(self, connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
        names, placeholders = ", ".join(column.name for column in table.c), ", ".join("?" * len(table.c))
        connection.exec_driver_sql(f"INSERT INTO {table.name} ({names}) VALUES ({placeholders})", list(rows))

    def update_text_index(
        self, connection: Connection, tenant: str, document_number: int, *, remove: bool = False
    ) -> None:
        target = "(udom_index, rowid, terms) SELECT 'delete'," if remove else "(rowid, terms) SELECT"
        connection.exec_driver_sql(
            f"INSERT INTO udom_index {target} {_DOCUMENT_PASSAGES_SQL}", (tenant, document_number)
        )

    def update_term_counts(self, connection: Connection, tenant: str, changes: Mapping[str, int]) -> None:
        connection.exec_driver_sql(
            "INSERT INTO udom_terms VALUES (?, ?, ?)"  # SQLite before 3.35 (RHEL 9) needs the conflict target
            " ON CONFLICT (tenant, term) DO UPDATE SET passages = passages + excluded.passages",
            [(tenant, *change) for change in sorted(changes.items())],
        )

    def match_passages(
        self,
        connection: Connection,
        tenant: str,
        shard: str,
        document_mask: bytes,
        condition: TermCondition,
        limit: int,
    ) -> Sequence[Any]:
        expression = condition.to_index_query(shard, '"{}"', " AND ", " OR ")
        return connection.exec_driver_sql(
            "SELECT document, ordinal, p.terms FROM udom_index CROSS JOIN udom_passages p ON p.id = udom_index.rowid"
            " WHERE udom_index MATCH ? AND tenant = ? AND substr(?, document % ? + 1, 1) = x'01'"
            f"{' AND p.terms LIKE ?' * len(condition.patterns)} LIMIT ?",
            (expression, tenant, document_mask, len(document_mask), *condition.patterns, limit),
        ).all()
