from pathlib import Path

import pytest
from support.store import execute_sql, make_paper_write, put_papers

from udom.model import SourceStats
from udom.store import CorruptionError, RecordNotFoundError


def test_audit_trail_records_provenance(store):
    stats = {"pdf": SourceStats(status="used", engine="reader 2", sha256="ab" * 32)}
    paper_write = make_paper_write("moss", 1)
    paper_write.document.source_stats = stats
    with store.open_writer("run-1") as writer:
        stored = writer.put_paper(paper_write)
    store.remove_paper("moss")
    first, second = store.list_audit_events(paper="moss")
    assert first.details["sources"] == {"pdf": {"status": "used", "engine": "reader 2", "sha256": "ab" * 32}}
    assert (first.details["provenance"], first.details["digest"]) == ({"engine": "test 1.0"}, stored.digest)
    assert (first.previous, second.previous) == ("", first.hash)
    assert store.list_audit_events(batch_id="run-1") == [first] and store.list_audit_events(after=1) == [second]


def test_audit_trail_is_append_only_and_detects_tampering(populated_store, location):
    put_papers(populated_store, make_paper_write("third"), make_paper_write("fourth"))
    for statement in ("DELETE FROM udom_audit", "UPDATE udom_audit SET hash = ''"):
        with pytest.raises(Exception, match="append-only"):
            execute_sql(location, statement)
    on_sqlite = isinstance(location, Path)
    for trigger in ["udom_audit_no_update", "udom_audit_no_delete"] if on_sqlite else ["append_only ON udom_audit"]:
        execute_sql(location, f"DROP TRIGGER {trigger}")
    execute_sql(location, "DELETE FROM udom_audit WHERE sequence IN (2, 4)")
    execute_sql(location, "UPDATE udom_audit SET body = replace(body, 'test 1.0', 'test 1.1') WHERE sequence = 1")
    with pytest.raises(CorruptionError, match="audit event 1"):
        populated_store.list_audit_events()
    assert populated_store.verify_integrity().faults[:3] == [
        "hash mismatch in audit event 1: it has changed since it was stored",
        "the audit trail is broken before event 3",
        "the audit trail does not end with the recorded last event, 4",
    ]


def test_every_tenants_events_are_relayed_from_a_cursor(populated_store):
    def get_unrelayed_sequences(*consumer, **limit):
        events = populated_store.list_unrelayed_events(*consumer, **limit)
        return {tenant: [event.sequence for event in tenant_events] for tenant, tenant_events in events.items()}

    populated_store.create_tenant("lab")
    put_papers(lab := populated_store.get_tenant_view("lab"), make_paper_write("lichen"))
    assert get_unrelayed_sequences() == {"default": [1, 2], "lab": [1]}
    assert get_unrelayed_sequences(limit=1) == {"default": [1], "lab": [1]}
    populated_store.mark_relayed(1)
    lab.mark_relayed(1)
    assert get_unrelayed_sequences() == {"default": [2]}
    populated_store.mark_relayed(2)
    populated_store.mark_relayed(1)
    assert get_unrelayed_sequences() == {} and get_unrelayed_sequences("another") == {"default": [1, 2], "lab": [1]}
    with pytest.raises(RecordNotFoundError, match="no audit event 3"):
        populated_store.mark_relayed(3)
