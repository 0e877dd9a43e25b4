"""Transactions on the primary database and its read replicas."""

import logging
import random
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from pydantic import ValidationError
from sqlalchemy import ColumnElement, Connection, Select, Table, bindparam, select
from sqlalchemy.exc import DBAPIError

from udom.store import schema
from udom.store.dialects import MAX_CONNECTIONS, Dialect
from udom.store.errors import (
    CorruptionError,
    DatabaseFailureError,
    NewerSchemaError,
    RecordNotFoundError,
    StoreError,
    StoreFullError,
)
from udom.telemetry.events import record_store_read

Query = Select[*tuple[Any, ...]]

# A failed replica is skipped for this long, so that its timeouts do not slow every read.
_REPLICA_COOLDOWN_SECONDS = 30
_MIGRATION_LOCK = threading.Lock()  # Alembic keeps its state in a module
_TENANT_ROW_QUERY = select(schema.tenants).where(schema.tenants.c.tenant == bindparam("tenant"))
_log = logging.getLogger("udom.store")


@dataclass
class Transaction:
    """A database transaction whose statements are restricted to one tenant.

    Each statement filters by tenant itself; row-level security is a second safeguard.
    """

    connection: Connection
    dialect: Dialect
    tenant: str
    # None in a write transaction. By tenant: the last audit hash, and the values computed since that event.
    shared_cache: dict[str, tuple[str, dict[Hashable, Any]]] | None = None
    _cache: dict[Hashable, Any] = field(default_factory=dict)

    def cache_in_transaction[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return `compute()`, cached under `key` for this transaction if it is read-only."""
        return compute() if self.shared_cache is None else _get_or_compute(self._cache, key, compute)

    def cache_until_write[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return `compute()`, cached under `key` until the tenant's next audit event.

        All read transactions and threads share the cache.
        """
        if self.shared_cache is None:
            return compute()
        current_hash = self.get_tenant_row().last_event
        cached_hash, cache = self.shared_cache.get(self.tenant, (None, {}))
        if cached_hash != current_hash:
            self.shared_cache[self.tenant] = current_hash, (cache := {})
        return _get_or_compute(cache, key, compute)

    def build_select(self, table: Table, *columns: Any) -> Query:
        """Return a SELECT of `columns`, or of all columns, from this tenant's rows of `table`."""
        return select(*(columns or [table])).where(table.c.tenant == self.tenant)

    def fetch_rows(self, query: Query) -> Sequence[Any]:
        return self.connection.execute(query).all()

    def fetch_scalars(self, query: Query) -> Sequence[Any]:
        return self.connection.execute(query).scalars().all()

    def insert_row(self, table: Table, **values: Any) -> None:
        self.connection.execute(table.insert(), {"tenant": self.tenant, **values})

    def insert_rows(self, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
        if rows:
            self.dialect.insert_rows(self.connection, table, [(self.tenant, *row) for row in rows])

    def update_rows(self, table: Table, *conditions: ColumnElement[bool], **values: Any) -> None:
        self.connection.execute(table.update().where(table.c.tenant == self.tenant, *conditions).values(values))

    def delete_rows(self, table: Table, *conditions: ColumnElement[bool]) -> int:
        """Delete this tenant's rows of `table` that meet `conditions`, and return their count."""
        return self.connection.execute(table.delete().where(table.c.tenant == self.tenant, *conditions)).rowcount

    def upsert_row(self, table: Table, key: dict[str, Any], /, **values: Any) -> None:
        """Replace the row of `table` with `key`, or insert one.

        Deleting and then inserting is safe because a tenant has one writer at a time.
        """
        self.delete_rows(table, *(table.c[name] == value for name, value in key.items()))
        self.insert_row(table, **key, **values)

    def get_tenant_row(self, *, lock: bool = False) -> Any:
        """Return the tenant's row with its counters, locking it if `lock` is set."""
        query = _TENANT_ROW_QUERY.with_for_update() if lock else _TENANT_ROW_QUERY
        for row in self.cache_in_transaction(
            "state", lambda: self.connection.execute(query, {"tenant": self.tenant}).all()
        ):
            return row
        raise RecordNotFoundError(
            f"there is no tenant {self.tenant!r}; make it with `udom tenant create {self.tenant}`"
        )


def _get_or_compute[T](cache: dict[Hashable, Any], key: Hashable, compute: Callable[[], T]) -> T:
    if key not in cache:
        cache[key] = compute()
    return cast(T, cache[key])


class DatabaseServer:
    """One database, primary or replica. It connects on the first transaction."""

    def __init__(self, location: Path | str, *, is_replica: bool = False) -> None:
        self.dialect = _create_dialect(location)
        self.is_replica = is_replica
        self.is_schema_checked = False
        self.cooldown_until = 0.0
        self.shared_cache: dict[str, tuple[str, dict[Hashable, Any]]] = {}

    @contextmanager
    def open_transaction(self, tenant: str, *, write: bool = False) -> Iterator[Transaction]:
        try:
            if not self.is_schema_checked:
                self._ensure_schema()
            with self.dialect.engine.connect() as connection:
                self.dialect.begin_transaction(connection, tenant, write=write)
                if write:  # a newer release may have migrated the database since it was opened
                    self._is_schema_current(connection)
                yield Transaction(connection, self.dialect, tenant, None if write else self.shared_cache)
                connection.commit()
        except DBAPIError as error:
            raise self.dialect.translate_error(error.orig or error) from None

    def _ensure_schema(self) -> None:
        with self.dialect.engine.connect() as connection:
            is_current, revision = self._is_schema_current(connection), self.dialect.get_revision(connection) or ""
        if not is_current:
            if self.is_replica:
                raise StoreError(f"the replica {self.dialect.display_name} does not have this release's tables yet")
            try:
                self._migrate_schema()
            except (DatabaseFailureError, StoreFullError) as error:
                if revision < schema.OLDEST_USABLE_REVISION:
                    raise
                _log.warning("the search entries stay at schema %s until they can be migrated: %s", revision, error)
        self.is_schema_checked = True

    def _migrate_schema(self) -> None:
        from udom.store.migrations import upgrade_schema  # Alembic is slow to load

        try:
            with _MIGRATION_LOCK, self.dialect.open_migration_transaction() as connection:
                if not self._is_schema_current(connection):
                    upgrade_schema(connection, self.dialect)
        except OSError as error:
            raise self.dialect.translate_error(error) from None
        except DBAPIError as error:
            raise self.dialect.translate_error(error.orig or error) from None

    def _is_schema_current(self, connection: Connection) -> bool:
        revision = self.dialect.get_revision(connection) or ""
        if revision > schema.REVISION:
            raise NewerSchemaError(
                f"a newer release wrote the store {self.dialect.display_name} (schema {revision}); upgrade UDOM"
            )
        return revision == schema.REVISION


class Database:
    """The primary and its replicas."""

    def __init__(self, location: Path | str, replicas: Sequence[str]) -> None:
        if replicas and isinstance(location, Path):
            raise StoreError("replicas need a PostgreSQL primary; set UDOM_DATABASE_URL as well")
        self.primary = DatabaseServer(location)
        self.replicas = [DatabaseServer(url, is_replica=True) for url in replicas]
        self.last_written_sequences: dict[str, int] = {}  # by tenant: the last audit event that this process wrote
        # Waiting writers must not take all connections, or the writer with the lock could not read.
        self.writer_semaphore = threading.BoundedSemaphore(MAX_CONNECTIONS // 2)
        self._sequence_lock = threading.Lock()

    def run_read[T](self, tenant: str, operation: Callable[[Transaction], T], *, primary: bool = False) -> T:
        with record_store_read(CorruptionError):
            return self._read_with_failover(tenant, operation, primary)

    def _read_with_failover[T](self, tenant: str, operation: Callable[[Transaction], T], primary: bool) -> T:
        """Run `operation` on a replica that has this process's writes and the requested data, else on the primary."""
        available_replicas = [
            server for server in self.replicas if not primary and server.cooldown_until <= time.monotonic()
        ]
        for server in random.sample(available_replicas, len(available_replicas)):
            try:
                with server.open_transaction(tenant) as transaction:
                    if transaction.get_tenant_row().events >= self.last_written_sequences.get(tenant, 0):
                        return _run_operation(operation, transaction)
            except RecordNotFoundError:
                break
            except CorruptionError:
                raise
            except StoreError as error:
                _log.warning("%s; reading from another server", error)
                server.cooldown_until = time.monotonic() + _REPLICA_COOLDOWN_SECONDS
        with self.primary.open_transaction(tenant) as transaction:
            transaction.get_tenant_row()
            return _run_operation(operation, transaction)

    def record_write(self, tenant: str, event_count: int) -> None:
        """Record that the audit trail of `tenant` has `event_count` events, so that reads skip replicas that lag."""
        with self._sequence_lock:
            self.last_written_sequences[tenant] = max(event_count, self.last_written_sequences.get(tenant, 0))

    def close(self) -> None:
        for server in (self.primary, *self.replicas):
            server.dialect.engine.dispose()


def _run_operation[T](operation: Callable[[Transaction], T], transaction: Transaction) -> T:
    """Run `operation`, raising `CorruptionError` if a stored record fails validation."""
    try:
        return operation(transaction)
    except ValidationError as error:
        raise CorruptionError(f"a stored record ({error.title}) is damaged, or a newer release wrote it") from None


def _create_dialect(location: Path | str) -> Dialect:
    if isinstance(location, Path):
        from udom.store.dialects.sqlite import SqliteDialect

        return SqliteDialect(location)
    from udom.store.dialects.postgres import PostgresDialect

    return PostgresDialect(location)
