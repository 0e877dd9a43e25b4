"""The interface for what differs between the databases: connections, locks, row security and the text index."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

from sqlalchemy import Connection, Engine, Table

from udom.store.errors import StoreError

MAX_CONNECTIONS = 15  # per process and server; PostgreSQL accepts 100 in total by default


@dataclass(frozen=True)
class TermCondition:
    """A condition on a passage's terms."""

    term_groups: Sequence[Sequence[str]]  # the passage has all terms of at least one group
    types: Sequence[str]  # and one of these type terms, if any are given
    patterns: Sequence[str]  # and matches each of these LIKE patterns

    def to_index_query(self, shard: str, term_format: str, and_operator: str, or_operator: str) -> str:
        """Format the condition in the query syntax of a text index. Terms contain no quotes, so need no escaping."""

        def join_terms(terms: Sequence[str], operator: str) -> str:
            return "(" + operator.join(term_format.format(shard + term) for term in terms) + ")"

        groups_query = "(" + or_operator.join(join_terms(group, and_operator) for group in self.term_groups) + ")"
        return groups_query + and_operator + join_terms(self.types, or_operator) if self.types else groups_query


class Dialect(Protocol):
    display_name: str  # for messages

    @property
    def engine(self) -> Engine: ...

    def get_revision(self, connection: Connection) -> str | None:
        """Return the schema revision, or None for an empty database."""

    def open_migration_transaction(self) -> AbstractContextManager[Connection]:
        """Open a transaction that excludes migrations by other processes."""

    def begin_transaction(self, connection: Connection, tenant: str, *, write: bool) -> None:
        """Begin a transaction for `tenant`. A read-only transaction sees a consistent snapshot."""

    def enable_tenant_listing(self, connection: Connection) -> None:
        """Allow this transaction to read all tenants' names and audit relay cursors."""

    def get_database_size(self, connection: Connection) -> int:
        """Return the size of the whole database in bytes."""

    def check_database_pages(self, connection: Connection) -> list[str]:
        """Return the errors that the database's own integrity check finds in its pages and indexes."""

    def translate_error(self, error: BaseException) -> StoreError:
        """Convert a driver's exception to a `StoreError`."""

    def begin_deletion(self, connection: Connection) -> None:
        """Prepare the open transaction to delete a document."""

    def erase_deleted_rows(self, *, force_compaction: bool) -> None:
        """Erase committed deletions from the database's files. `force_compaction` applies to a store of any size."""

    def reserve_space(self) -> None:
        """Reserve disk space for `run_deletion`, which a process that keeps the store open would otherwise block."""

    def run_deletion[T](self, delete: Callable[[], T]) -> T:
        """Call `delete`, and after `StoreFullError` retry it with methods that need less free space."""

    def insert_rows(self, connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
        """Bulk-insert `rows`, whose values are in the order of the table's columns."""

    def update_text_index(
        self, connection: Connection, tenant: str, document_number: int, *, remove: bool = False
    ) -> None:
        """Add a document's passages to the text index, or remove them. Their rows must exist."""

    def update_term_counts(self, connection: Connection, tenant: str, changes: Mapping[str, int]) -> None:
        """Add `changes` to the passage count of each term, and finish the transaction's changes to the text index."""

    def match_passages(
        self,
        connection: Connection,
        tenant: str,
        shard: str,
        document_mask: bytes,
        condition: TermCondition,
        limit: int,
    ) -> Sequence[Any]:
        """Return the document number, ordinal and terms of up to `limit` passages that meet `condition`.

        `document_mask` has one byte per document of the shard, 1 to include it. A list of numbers would take longer to
        plan than to run.
        """
