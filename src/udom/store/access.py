"""A tenant's access to the database: transactions, tenant management and API keys."""

import copy
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from udom.store import keys, naming, tenants
from udom.store.database import Database, Query, Transaction
from udom.store.errors import StoreError
from udom.store.records import ApiKey, Usage

if TYPE_CHECKING:
    from udom.store.writer import Writer

_PAGE_PARAMETER_BOUND = 2**31  # exclusive; a limit or an offset must fit a 32-bit SQL integer


class BaseStore:
    """The methods of `Store` for transactions, tenants and API keys."""

    def __init__(self, location: Path | str, *, tenant: str = "default", replicas: Sequence[str] = ()) -> None:
        self.tenant = tenants.validate_tenant_name(tenant)
        self._database = Database(location, replicas)
        self._name_checked_tenants: set[str] = set()  # shared by the views that `for_tenant` returns

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def run_read[T](self, operation: Callable[[Transaction], T], *, primary: bool = False) -> T:
        """Run `operation` in a read-only snapshot transaction and return its result.

        If a replica fails, it is run again on another server.
        """
        self._repair_names_once()
        return self._database.run_read(self.tenant, operation, primary=primary)

    def _repair_names_once(self) -> None:
        """Rename the papers that release 0.1.0 stored under another paper's name, on this tenant's first use."""
        if self.tenant in self._name_checked_tenants:
            return
        needs_repair = self._database.run_read(self.tenant, naming.needs_name_repair, primary=False)
        self._name_checked_tenants.add(self.tenant)
        if needs_repair:
            try:
                with self.open_writer() as writer:
                    naming.repair_name_clashes(writer)
            except StoreError as error:  # a read-only store stays readable
                logging.getLogger("udom.store").info("clashing paper names were not repaired: %s", error)

    def _read_from_primary[T](self, operation: Callable[[Transaction], T]) -> T:
        return self.run_read(operation, primary=True)

    def open_transaction(self, *, write: bool = False) -> AbstractContextManager[Transaction]:
        """Open a raw transaction on the primary, for use inside the store package.

        It neither locks the tenant nor writes audit events.
        """
        return self._database.primary.open_transaction(self.tenant, write=write)

    @contextmanager
    def open_writer(self, batch_id: str | None = None) -> Iterator[Writer]:
        """Yield a `Writer` whose changes are committed atomically when the block ends.

        Its audit events refer to `batch_id`. A batch commits often, so it calls `erase_deleted_rows` itself, once.
        """
        from udom.store.writer import Writer

        self._repair_names_once()
        with self._database.writer_semaphore, self.open_transaction(write=True) as transaction:
            writer = Writer(transaction, batch_id)
            yield writer
            event_count = writer.flush_changes()
        self._database.record_write(self.tenant, event_count)
        if writer.has_deleted_documents and batch_id is None:
            self.erase_deleted_rows()

    def run_deletion[T](self, delete: Callable[[Writer], T]) -> T:
        """Run `delete` in a transaction, also on a full disk. It may be retried, and must use only its writer."""

        def commit_deletion() -> T:
            with self.open_writer() as writer:
                return delete(writer)

        return self._database.primary.dialect.run_deletion(commit_deletion)

    def erase_deleted_rows(self, *, force_compaction: bool = False) -> None:
        """Erase deleted documents from a SQLite store's files. A failure is logged, as the deletion has committed."""
        try:
            self._database.primary.dialect.erase_deleted_rows(force_compaction=force_compaction)
        except StoreError as error:
            logging.getLogger("udom.store").warning("removed text may remain until `udom prune` succeeds: %s", error)

    def reserve_space(self) -> None:
        """Reserve disk space, so that removal works on a full disk while this process keeps a SQLite store open."""
        self._database.primary.dialect.reserve_space()

    # Tenants

    def get_tenant_view(self, tenant: str) -> Self:
        """Return a store for `tenant` that shares this store's connections."""
        view = copy.copy(self)
        view.tenant = tenants.validate_tenant_name(tenant)
        return view

    def create_tenant(self, tenant: str) -> None:
        with self.get_tenant_view(tenant).open_transaction(write=True) as transaction:
            tenants.create_tenant(transaction)

    def list_tenants(self) -> list[str]:
        """Return the names of all tenants. It reads across tenants, so it is for operators only."""
        with self.open_transaction() as transaction:
            return tenants.list_tenant_names(transaction)

    def get_usage(self) -> Usage:
        return self._read_from_primary(tenants.compute_usage)

    def get_database_size(self) -> int:
        """Return the size of the whole database in bytes."""
        with self.open_transaction() as transaction:
            return transaction.dialect.get_database_size(transaction.connection)

    # API keys. They are never read from a replica, so a revocation takes effect immediately.

    def create_api_key(self, name: str = "", *, read_only: bool = False) -> tuple[ApiKey, str]:
        """Create an API key, and return its metadata and its secret. Only a hash of the secret is stored."""
        with self.open_writer() as writer:
            key, secret = keys.create_api_key(writer.transaction, name, read_only)
            writer.log_audit_event("created_key", details={"key": key.id, "name": key.name, "read_only": read_only})
        return key, secret

    def list_api_keys(self) -> list[ApiKey]:
        """Return the tenant's API keys, including revoked ones, oldest first."""
        return self._read_from_primary(keys.list_api_keys)

    def revoke_api_key(self, key_id: str) -> ApiKey:
        with self.open_writer() as writer:
            key = keys.revoke_api_key(writer.transaction, key_id)
            writer.log_audit_event("revoked_key", details={"key": key.id})
        return key

    def find_api_key(self, secret: str) -> ApiKey | None:
        """Return the unrevoked API key of any tenant that has `secret`, or None."""
        tenant = keys.parse_secret_tenant(secret)
        if tenant is None:
            return None
        with self.get_tenant_view(tenant).open_transaction() as transaction:
            return keys.find_api_key(transaction, secret)


def validate_pagination(limit: int | None, offset: int) -> None:
    if not all(0 <= number < _PAGE_PARAMETER_BOUND for number in (limit or 0, offset)):
        raise StoreError(
            f"limit and offset must be from 0 to {_PAGE_PARAMETER_BOUND - 1}, got limit={limit}, offset={offset}"
        )


def apply_pagination(query: Query, limit: int | None, offset: int) -> Query:
    validate_pagination(limit, offset)
    return query.limit(limit).offset(offset)
