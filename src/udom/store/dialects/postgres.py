"""The dialect for PostgreSQL 14 or later, with row-level security and a GIN index."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, Table, create_engine

from udom.store.dialects import MAX_CONNECTIONS, TermCondition
from udom.store.errors import (
    CorruptionError,
    DatabaseFailureError,
    DatabaseUnreachableError,
    ReadOnlyStoreError,
    StoreError,
    StoreFullError,
)
from udom.store.schema import REVISION_TABLE

_MIGRATION_LOCK_ID = int.from_bytes(b"udom")
_MIN_SERVER_VERSION = (14,)  # the first version with the role pg_database_owner
# An unresponsive host times out in seconds, not after the system's 15 minutes. The URL can override these.
_DEFAULT_TIMEOUTS = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 30_000}

# The settings are local to the transaction. A role that bypasses row security switches to a built-in role that does
# not. Its schema is added to the search path, where "$user" would no longer resolve to it.
_SET_TENANT_SQL = """SELECT set_config('udom.tenant', %s, true),
    (SELECT set_config('search_path', quote_ident(current_schema()) || ',' || current_setting('search_path'), true)
         || set_config('role', 'pg_database_owner', true)
     FROM pg_roles WHERE rolname = current_user AND (rolsuper OR rolbypassrls))"""


class PostgresDialect:
    def __init__(self, url: str) -> None:
        scheme, _, remainder = url.strip().partition("://")
        if scheme.partition("+")[0] not in {"postgres", "postgresql"}:
            raise StoreError("a database URL must start with postgresql://")
        try:
            parameters = conninfo_to_dict(f"postgresql://{remainder}")
        except psycopg.Error, ValueError:
            parameters = None  # the driver's message would quote the password
        # An unescaped "@" or "/" in a password moves part of it into fields that messages show.
        has_leaked_password = parameters and (
            any("@" in str(parameters.get(part, "")) for part in ("host", "dbname"))
            or not set(str(parameters.get("port", ""))) <= set("0123456789,")
        )
        if parameters is None or has_leaked_password:
            raise StoreError("the database URL is malformed; write @ : / and % in a password as %40 %3A %2F and %25")
        host_and_port = ":".join(str(parameters[part]) for part in ("host", "port") if part in parameters)
        self.display_name = f"{host_and_port or 'localhost'}/{parameters.get('dbname', '')}"
        self.engine = create_engine(
            "postgresql+psycopg://",
            connect_args={"application_name": "udom", **_DEFAULT_TIMEOUTS, **parameters, "client_encoding": "utf8"},
            pool_pre_ping=True,
            pool_size=MAX_CONNECTIONS // 3,
            max_overflow=MAX_CONNECTIONS - MAX_CONNECTIONS // 3,
            pool_timeout=None,
        )

    def get_revision(self, connection: Connection) -> str | None:
        # Unlike to_regclass, a query of the catalogue sees a table that was made while we waited for the lock.
        exists = "SELECT 1 FROM pg_class WHERE relname = %s AND pg_table_is_visible(oid)"
        if not connection.exec_driver_sql(exists, (REVISION_TABLE,)).scalar():
            return None
        return connection.exec_driver_sql(f"SELECT version_num FROM {REVISION_TABLE}").scalar()

    @contextmanager
    def open_migration_transaction(self) -> Iterator[Connection]:
        with (
            self.engine.connect().execution_options(isolation_level="READ COMMITTED") as connection,
            connection.begin(),
        ):
            encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
            if (connection.dialect.server_version_info or ()) < _MIN_SERVER_VERSION or encoding != "UTF8":
                raise StoreError(
                    f"the database {self.display_name} must be PostgreSQL 14 or later, with the encoding UTF8"
                )
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK_ID})")
            yield connection

    def begin_transaction(self, connection: Connection, tenant: str, *, write: bool) -> None:
        level = "READ COMMITTED" if write else "REPEATABLE READ"
        connection.execution_options(isolation_level=level, postgresql_readonly=not write)
        connection.exec_driver_sql(_SET_TENANT_SQL, (tenant,))

    def enable_tenant_listing(self, connection: Connection) -> None:
        connection.exec_driver_sql("SELECT set_config('udom.directory', 'on', true)")

    def get_database_size(self, connection: Connection) -> int:
        return int(connection.exec_driver_sql("SELECT pg_database_size(current_database())").scalar_one())

    def check_database_pages(self, connection: Connection) -> list[str]:
        """Return no errors: on PostgreSQL, the server's checksums and pg_amcheck do this check."""
        return []

    def translate_error(self, error: BaseException) -> StoreError:
        sql_state = getattr(error, "sqlstate", None) or ""
        cause = str(error).strip().partition("\n")[0]
        if isinstance(error, psycopg.errors.DiskFull) or "No space left on device" in str(error):
            return StoreFullError(
                f"no room is left on the disk of the database {self.display_name}; the stored data is intact"
            )
        if isinstance(error, psycopg.errors.DataCorrupted | psycopg.errors.IndexCorrupted):
            return CorruptionError(f"the database {self.display_name} is damaged: {cause}")
        if isinstance(error, psycopg.errors.ReadOnlySqlTransaction):
            return ReadOnlyStoreError(f"cannot change the database {self.display_name}: {cause}")
        if "pg_database_owner" in cause:
            return DatabaseFailureError(
                f"the user of {self.display_name} is exempt from row security, so it must own the database"
            )
        if isinstance(error, psycopg.OperationalError) and sql_state[:2] in {"", "08", "57"}:
            return DatabaseUnreachableError(
                f"cannot reach the database {self.display_name}: {cause.rpartition('failed: ')[2]}"
            )
        return DatabaseFailureError(f"the database {self.display_name} failed: {cause}")

    def begin_deletion(self, connection: Connection) -> None:
        """Do nothing, as PostgreSQL cannot overwrite deleted rows."""

    def erase_deleted_rows(self, *, force_compaction: bool) -> None:
        """Do nothing: deleted rows stay in the server's files until a vacuum."""

    def reserve_space(self) -> None:
        """Do nothing, as the disk is the server's."""

    def run_deletion[T](self, delete: Callable[[], T]) -> T:
        return delete()

    def insert_rows(self, connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
        """Insert `rows` as one array per column, since COPY is not allowed on tables with row security."""
        arrays = ", ".join(f"%b::{column.type.compile(connection.dialect)}[]" for column in table.c)
        names = ", ".join(column.name for column in table.c)
        statement = f"INSERT INTO {table.name} ({names}) SELECT * FROM unnest({arrays})"
        connection.exec_driver_sql(statement, tuple(map(list, zip(*rows, strict=True))))

    def update_text_index(
        self, connection: Connection, tenant: str, document_number: int, *, remove: bool = False
    ) -> None:
        """Do nothing, as PostgreSQL maintains the GIN index itself."""

    def update_term_counts(self, connection: Connection, tenant: str, changes: Mapping[str, int]) -> None:
        connection.exec_driver_sql(
            "INSERT INTO udom_terms SELECT %s, * FROM unnest(string_to_array(%s, ' '), %s::bigint[])"
            " ON CONFLICT (tenant, term) DO UPDATE SET passages = udom_terms.passages + excluded.passages",
            (tenant, " ".join(changes), _format_array_literal(list(changes.values()))),
        )
        connection.exec_driver_sql("SELECT udom_settle_index()")

    def match_passages(
        self,
        connection: Connection,
        tenant: str,
        shard: str,
        document_mask: bytes,
        condition: TermCondition,
        limit: int,
    ) -> Sequence[Any]:
        return connection.exec_driver_sql(
            "SELECT * FROM udom_match(%s::tsquery, %s::bytea, %s::text[], %s::integer)",
            (condition.to_index_query(shard, "'{}'", " & ", " | "), document_mask, list(condition.patterns), limit),
        ).all()


def _format_array_literal(numbers: Sequence[int]) -> str:
    """Format `numbers` as a PostgreSQL array literal, ten times faster than the driver's adapter."""
    return "{" + ",".join(map(str, numbers)) + "}"
