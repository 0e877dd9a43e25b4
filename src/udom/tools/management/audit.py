"""The `audit` tool: the events of the audit trail, filtered by paper or batch."""

from udom.store import AuditEvent, RecordNotFoundError, Store
from udom.tools.names import resolve_paper, to_unversioned_id


def list_audit_events(
    store: Store, paper_name: str | None, batch_id: str | None, after_sequence: int, limit: int | None
) -> list[AuditEvent]:
    """Return the audit events after `after_sequence`, for one paper or batch if given.

    The `batch_id` "last" selects the newest batch.
    """
    if batch_id == "last":
        batch_id = next((batch.id for batch in store.list_batches(limit=1)), batch_id)
    return store.list_audit_events(
        paper=_resolve_audited_paper_id(store, paper_name) if paper_name else None,
        batch_id=batch_id,
        after=after_sequence,
        limit=limit,
    )


def _resolve_audited_paper_id(store: Store, paper_name: str) -> str:
    """Return the id that the audit trail uses for `paper_name`, even if the paper has been removed."""
    if store.list_audit_events(paper=paper_name, limit=1):
        return paper_name
    try:
        return resolve_paper(store, paper_name).id
    except RecordNotFoundError:
        if store.list_audit_events(paper=to_unversioned_id(paper_name), limit=1):
            return to_unversioned_id(paper_name)
        raise
