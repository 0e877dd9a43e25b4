"""Queries for batches, reviews and the audit trail.

They control ongoing work, so they always read from the primary.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Table, func, select

from udom.store import audit, schema
from udom.store.access import BaseStore, apply_pagination, validate_pagination
from udom.store.batch_outcomes import find_outcome
from udom.store.database import Transaction
from udom.store.errors import RecordNotFoundError
from udom.store.records import AuditEvent, Batch, Outcome, Review, ReviewStatus, get_utc_now
from udom.store.schema import batches, outcomes, reviews

_PAGE_SIZE = 1000


class HistoryStore(BaseStore):
    """The methods of `Store` for batches, reviews and audit events."""

    def get_batch(self, batch_id: str) -> Batch:
        for record in self._fetch_records(Batch, batches, batches.c.id == batch_id):
            return record
        raise RecordNotFoundError(f"there is no batch {batch_id!r}")

    def list_batches(self, *, limit: int | None = None, offset: int = 0) -> list[Batch]:
        """Return the tenant's batches, most recently started first."""

        def fetch_batches(transaction: Transaction) -> list[Batch]:
            query = transaction.build_select(batches, batches.c.record)
            query = apply_pagination(query.order_by(batches.c.started_at.desc(), batches.c.id), limit, offset)
            return [*map(Batch.model_validate, transaction.fetch_scalars(query))]

        return self._read_from_primary(fetch_batches)

    def record_batch_heartbeat(self, batch_id: str) -> None:
        """Set the heartbeat time of a batch to now.

        It locks the batch and not the tenant, so a long write does not delay the heartbeat.
        """
        with self.open_transaction(write=True) as transaction:
            query = transaction.build_select(batches, batches.c.record).where(batches.c.id == batch_id)
            for record in transaction.fetch_scalars(query.with_for_update()):
                transaction.update_rows(
                    batches, batches.c.id == batch_id, record=record | {"heard_at": get_utc_now().isoformat()}
                )

    def find_outcome(self, batch_id: str, input_name: str) -> Outcome | None:
        """Return the outcome of one input of a batch, or None if it has none yet."""
        return self._read_from_primary(lambda transaction: find_outcome(transaction, batch_id, input_name))

    def count_outcomes(self, batch_id: str) -> int:
        return int(
            self._read_from_primary(
                lambda transaction: transaction.fetch_scalars(
                    transaction.build_select(outcomes, func.count()).where(outcomes.c.batch == batch_id)
                )
            )[0]
        )

    def find_batch_ids(self, paper_ids: Collection[str]) -> set[str]:
        """Return the ids of the batches that have an outcome for one of `paper_ids`."""
        columns = outcomes.c.batch, outcomes.c.record["paper"].as_string()
        rows = self._read_from_primary(
            lambda transaction: transaction.fetch_rows(transaction.build_select(outcomes, *columns))
        )
        return {batch_id for batch_id, paper in rows if paper in paper_ids}

    def iter_outcomes(self, batch_id: str) -> Iterator[Outcome]:
        """Yield the outcomes of a batch in arbitrary order.

        They are read in pages, so memory does not grow with the batch.
        """
        query = select(outcomes).where(outcomes.c.tenant == self.tenant, outcomes.c.batch == batch_id)
        last_hash = ""

        def fetch_page(transaction: Transaction) -> Sequence[Any]:
            return transaction.fetch_rows(
                query.where(outcomes.c.input_hash > last_hash).order_by(outcomes.c.input_hash).limit(_PAGE_SIZE)
            )

        while rows := self._read_from_primary(fetch_page):
            yield from (Outcome.model_validate(row.record) for row in rows)
            last_hash = rows[-1].input_hash

    def list_reviews(
        self, *, status: ReviewStatus | None = "open", cause: str | None = None, paper: str | None = None
    ) -> list[Review]:
        """Return the reviews that match the filters, sorted by paper. `paper` is an id without a version."""
        conditions = [reviews.c[name] == value for name, value in (("status", status), ("paper", paper)) if value]
        matching_reviews = sorted(
            self._fetch_records(Review, reviews, *conditions), key=lambda review: (review.paper, review.version or 0)
        )
        return [review for review in matching_reviews if cause is None or cause in review.causes]

    def list_audit_events(
        self, *, paper: str | None = None, batch_id: str | None = None, after: int = 0, limit: int | None = None
    ) -> list[AuditEvent]:
        """Return the audit events with a sequence number above `after`, oldest first.

        `paper` is an id without a version.
        """
        validate_pagination(limit, after)
        conditions = [schema.audit.c[name] == value for name, value in (("paper", paper), ("batch", batch_id)) if value]
        return [
            *map(
                audit.verify_and_parse_event,
                self._read_from_primary(
                    lambda transaction: transaction.fetch_rows(
                        audit.select_events_after(transaction, after, limit).where(*conditions)
                    )
                ),
            )
        ]

    def _fetch_records[M: BaseModel](self, model: type[M], table: Table, *conditions: ColumnElement[bool]) -> list[M]:
        return self._read_from_primary(
            lambda transaction: [
                *map(
                    model.model_validate,
                    transaction.fetch_scalars(transaction.build_select(table, table.c.record).where(*conditions)),
                )
            ]
        )

    def list_unrelayed_events(self, consumer: str = "nats", *, limit: int = 500) -> dict[str, list[AuditEvent]]:
        """Return up to `limit` audit events after the cursor of `consumer`, for each tenant.

        It reads across tenants, so it is for operators only.
        """
        with self.open_transaction() as transaction:
            cursors = audit.find_lagging_cursors(transaction, consumer)
        return {
            tenant: self.get_tenant_view(tenant).list_audit_events(after=sequence, limit=limit)
            for tenant, sequence in cursors.items()
        }

    def mark_relayed(self, sequence: int, consumer: str = "nats") -> None:
        """Advance the cursor of `consumer` in this tenant's audit trail to `sequence`. It never moves back."""
        with self.open_transaction(write=True) as transaction:
            audit.mark_relayed(transaction, consumer, sequence)
