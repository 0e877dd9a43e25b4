"""The audit trail: one hash chain per tenant."""

import json
from collections.abc import Iterator
from typing import Any

from sqlalchemy import func, select, text

from udom.store.database import Query, Transaction
from udom.store.errors import RecordNotFoundError
from udom.store.integrity import compute_sha256, make_mismatch_error, validate_name
from udom.store.records import AuditEvent
from udom.store.schema import audit, cursors, tenants

_PAGE_SIZE = 1000


def append_event(transaction: Transaction, event: AuditEvent) -> str:
    """Insert `event` into the audit trail and return its hash."""
    body = json.dumps(event.model_dump(mode="json", exclude={"hash"}), separators=(",", ":"))
    digest = compute_sha256(body)
    transaction.insert_row(
        audit, sequence=event.sequence, paper=event.paper or "", batch=event.batch or "", body=body, hash=digest
    )
    return digest


def select_events_after(transaction: Transaction, sequence: int, limit: int | None) -> Query:
    return transaction.build_select(audit).where(audit.c.sequence > sequence).order_by(audit.c.sequence).limit(limit)


def verify_and_parse_event(row: Any) -> AuditEvent:
    if compute_sha256(row.body) == row.hash:
        event = AuditEvent(**json.loads(row.body), hash=row.hash)
        if (event.sequence, event.paper or "", event.batch or "") == (row.sequence, row.paper, row.batch):
            return event
    raise make_mismatch_error(f"audit event {row.sequence}")


def find_lagging_cursors(transaction: Transaction, consumer: str) -> dict[str, int]:
    """Return the cursor of `consumer` for each tenant that has audit events after it."""
    transaction.dialect.enable_tenant_listing(transaction.connection)
    cursor_sequence = func.coalesce(cursors.c.sequence, 0)
    joined = tenants.outerjoin(cursors, (cursors.c.tenant == tenants.c.tenant) & (cursors.c.consumer == consumer))
    return dict(
        transaction.fetch_rows(
            select(tenants.c.tenant, cursor_sequence).select_from(joined).where(tenants.c.events > cursor_sequence)
        )
    )


def mark_relayed(transaction: Transaction, consumer: str, sequence: int) -> None:
    """Advance the cursor of `consumer` to `sequence`.

    It takes no tenant lock, so a long write does not block the relay.
    """
    if not 0 <= sequence <= transaction.get_tenant_row().events:
        raise RecordNotFoundError(f"there is no audit event {sequence}")
    statement = text(
        "INSERT INTO udom_cursors VALUES (:tenant, :consumer, :sequence) ON CONFLICT (tenant, consumer)"
        " DO UPDATE SET sequence = excluded.sequence WHERE excluded.sequence > udom_cursors.sequence"
    )
    parameters = {
        "tenant": transaction.tenant,
        "consumer": validate_name("a consumer's name", consumer),
        "sequence": sequence,
    }
    transaction.connection.execute(statement, parameters)


def iter_event_rows(transaction: Transaction) -> Iterator[Any]:
    last_sequence = 0
    while rows := transaction.fetch_rows(select_events_after(transaction, last_sequence, _PAGE_SIZE)):
        yield from rows
        last_sequence = rows[-1].sequence
