import json
import re
import signal
import urllib.request
from pathlib import Path

import jsonschema
import pytest
from support.clusters import get_paper_digests, kill_process, wait_until
from support.file_factories import make_simple_pdf, write_files

from udom.cluster.events import build_event_schema
from udom.cluster.messages import BatchKey, ExtractTask, PaperTask
from udom.cluster.messaging import streams
from udom.cluster.messaging.object_store import ObjectStore
from udom.cluster.messaging.queues import WorkQueue
from udom.ingest import commit
from udom.sources.local.locations import LocalPaper
from udom.store import Store, prepare_paper
from udom.tools.management.batches import Batches

ROOT = Path(__file__).parents[2]
FAULTY_PDF_READER = """
from udom.conversion.engines import ENGINES, Engine
ENGINES["pdf"]["builtin"] = Engine("support.cluster_readers:{}")
"""


def test_single_role_workers_produce_the_same_bytes_as_a_local_batch(cluster, listener):
    broken = write_files(
        cluster.directory / "broken",
        {"cut.pdf": make_simple_pdf()[:40], "heavy.pdf": make_simple_pdf() + bytes(3 << 20)},
    )
    inputs = [ROOT / "examples" / "sample", broken, "no such paper"]
    batches = cluster.open_batches()
    batch_id = batches.start(*inputs, corpus="rules", watcher=listener).id
    wait_until(lambda: listener.reasons)
    for role in ("fusion", "html", "latex"):
        cluster.start_worker(role)
    wait_until(lambda: "`udom worker pdf`" in listener.reasons[-1])
    assert listener.reasons[0] == "no worker is running; start one with `udom worker`"
    cluster.start_worker("pdf", database_url="")
    report = batches.wait(batch_id, 90)

    with Store(cluster.directory / "local.db") as store:
        local = Batches(store, cluster.build_settings(nats_url=[]))
        local_report = local.ingest(*inputs, corpus="rules")
        assert get_paper_digests(cluster.store) == get_paper_digests(store) and len(get_paper_digests(store)) == 2
        item_fields = [
            [item.model_dump(exclude={"seconds"}) for item in client.list_items("last")] for client in (batches, local)
        ]
    assert item_fields[0] == item_fields[1] and report.papers == local_report.papers
    assert wait_until(lambda: len(listener.items) == 4 and (batches.get_directory(batch_id) / "report.json").exists())
    assert wait_until(lambda: cluster.count_remaining_messages() == 0)


def test_unchanged_papers_need_no_worker_and_events_match_their_schema(cluster):
    papers, batches = cluster.write_papers(2), cluster.open_batches()
    Batches(cluster.store, cluster.build_settings(nats_url=[])).ingest(papers)
    assert batches.ingest(papers, corpus="moss").papers["unchanged"] == 2  # with no worker running

    cluster.store.remove_paper("papers0", corpus="moss")
    cluster.store.remove_paper("papers1")
    cluster.store.revoke_api_key(cluster.store.create_api_key()[0].id)
    with cluster.store.open_writer() as writer:
        writer.log_audit_event("regression", "papers0", details={"reason": "moss " * 300_000})
    cluster.start_worker("fusion")
    wait_until(lambda: not cluster.store.list_unrelayed_events())
    events = cluster.read_audit_events()
    assert [event["hash"] for event in events] == [event.hash for event in cluster.store.list_audit_events()]
    assert [event["action"] for event in events if event["shortened"]] == ["regression"]
    schema = json.loads((ROOT / "docs" / "event.schema.json").read_text())
    assert schema == build_event_schema()
    for event in events:
        jsonschema.validate(event, schema)
        assert event["action"] in schema["properties"]["action"]["examples"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(next(event for event in events if event["action"] == "stored") | {"details": {}}, schema)


def test_large_batch_starves_no_other_and_can_be_stopped(cluster):
    cluster.store.create_tenant("other")
    big, other = cluster.open_batches(), cluster.open_batches("other")
    batch_ids = [big.start(cluster.write_papers(60, "big")).id, other.start(cluster.write_papers(1)).id]
    wait_until(lambda: cluster.count_messages(streams.PAPERS) == 61)
    cluster.start_worker(max_papers=1)
    assert other.wait(batch_ids[1], 90).ok
    assert big.stop(batch_ids[0]).stopped_by == "it was asked to stop"
    (single,) = cluster.store.get_tenant_view("other").list_papers()
    assert sum(paper.stored_at < single.stored_at for paper in cluster.store.list_papers()) < 10
    assert wait_until(lambda: cluster.count_remaining_messages() == 0)


def test_batch_stops_when_its_submitter_dies_during_submission(make_cluster):
    with make_cluster(nats_patience=1, nats_staging_size=1) as cluster:
        files = {
            f"heavy{number}.pdf": make_simple_pdf(f"Plot {number} has moss.") + bytes(600_000) for number in range(5)
        }
        submitter = cluster.start_command("ingest", write_files(cluster.directory / "papers", files))
        submitter.wait_for_output("no worker is running")
        assert cluster.count_messages(streams.PAPERS) == 2  # more would not fit
        kill_process(submitter)
        cluster.start_worker()
        report = cluster.open_batches().follow_cluster_batch("last")
        assert (report.papers["stored"], report.total) == (2, 5) and "its submitter died" in report.stopped_by
        assert wait_until(lambda: cluster.count_remaining_messages() == 0)


def test_long_task_is_not_redelivered_and_sigterm_drains_the_worker(make_cluster, monkeypatch):
    with make_cluster(nats_patience=2) as cluster:
        monkeypatch.setenv("MARKER_FILE", str(marker_path := cluster.directory / "marker"))
        worker = cluster.start_command("worker", prelude=FAULTY_PDF_READER.format("block_while_marker_exists"))
        health = re.search(r"http://\S+/healthz", worker.wait_for_output("/healthz").output)[0]
        batches = cluster.open_batches()
        batch_id = batches.start(cluster.write_papers(1)).id
        wait_until(marker_path.exists)
        assert json.load(urllib.request.urlopen(health))["tasks"] >= 2

        def get_deliveries():
            return cluster.nats.run_with_retry(
                lambda client: client.jsm().consumer_info("UDOM_EXTRACT", "docling")
            ).delivered

        assert WorkQueue(cluster.nats, streams.EXTRACT, "udom.extract.docling").fetch_message(timeout=3) is None
        assert get_deliveries().consumer_seq == 1
        worker.send_signal(signal.SIGTERM)
        worker.wait_for_output("draining")
        with pytest.raises(urllib.request.HTTPError, match="503"):
            urllib.request.urlopen(health)
        marker_path.unlink()
        assert worker.wait(60) == 0
        assert [item.sources for item in batches.list_items(batches.wait(batch_id, 60).id)] == [
            ["html", "latex", "pdf"]
        ]


def test_worker_with_zero_drain_time_requeues_its_tasks(make_cluster, monkeypatch):
    with make_cluster(nats_patience=3600) as cluster:
        monkeypatch.setenv("MARKER_FILE", str(marker_path := cluster.directory / "marker"))
        worker = cluster.start_command(
            "worker", "--drain", 0, prelude=FAULTY_PDF_READER.format("block_while_marker_exists")
        )
        batches = cluster.open_batches()
        batch_id = batches.start(cluster.write_papers(1)).id
        wait_until(marker_path.exists)
        worker.terminate()
        assert worker.wait(60) == 0
        cluster.start_worker()
        assert [item.sources for item in batches.list_items(batches.wait(batch_id, 60).id)] == [
            ["html", "latex", "pdf"]
        ]


def test_task_that_keeps_crashing_workers_is_quarantined(make_cluster):
    with make_cluster(nats_patience=1) as cluster:
        papers = cluster.write_papers(3)
        with (papers / "papers1" / "paper.pdf").open("ab") as stream:
            stream.write(b"%deadly")
        cluster.start_worker("fusion", "html", "latex", max_papers=3)
        batches, workers = cluster.open_batches(retries=0), []
        batch_id = batches.start(papers).id

        def restart_worker_if_dead():
            if not workers or workers[-1].poll() is not None:
                workers.append(cluster.start_command("worker", "pdf", prelude=FAULTY_PDF_READER.format("kill_worker")))
            return batches.report(batch_id).status != "running"

        wait_until(restart_worker_if_dead)
        items = batches.list_items(batch_id)
        assert [len(item.sources) for item in items] == [3, 2, 3] and len(workers) in (4, 5)
        assert items[1].remarks[0].startswith("the PDF was quarantined, since it crashed 3 workers; the last was ")


def test_exception_during_commit_fails_only_its_paper(cluster, monkeypatch):
    monkeypatch.setattr(
        commit, "prepare_paper", lambda entry: 1 / 0 if entry.document.id == "papers0" else prepare_paper(entry)
    )
    cluster.start_worker()
    batches = cluster.open_batches()
    report = batches.wait(batches.start(cluster.write_papers(2)).id, 60)
    assert report.papers["stored"] == 1 and "ZeroDivisionError" in report.failures[0].message


def test_transient_database_error_fails_no_paper_and_a_persistent_one_only_its_own(cluster, postgres):
    cluster.store.list_batches()
    postgres.execute_sql(
        """CREATE SEQUENCE tries;
        GRANT ALL ON tries TO PUBLIC;
        CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN IF nextval('tries') IN (1, 3, 4) THEN RAISE deadlock_detected; END IF; RETURN NEW; END $$;
        CREATE TRIGGER refuse BEFORE INSERT ON udom_heads FOR EACH ROW EXECUTE FUNCTION refuse()""",
        cluster.overrides["database_url"].rpartition("/")[2],
    )
    cluster.start_worker(max_papers=1)
    batches = cluster.open_batches()
    items = batches.list_items(batches.ingest(cluster.write_papers(3)).id)
    assert [item.status for item in items] == ["stored", "failed", "stored"] and "not_stored" in items[1].causes


def test_task_of_another_release_stays_queued_only_while_its_source_exists(cluster):
    objects, queue = (
        ObjectStore(cluster.nats, streams.OBJECTS),
        WorkQueue(cluster.nats, streams.EXTRACT, "udom.extract.docling"),
    )
    objects.put_object("source", make_simple_pdf())
    names = {"source_object": "source", "result_object": "result", "reply": "reply", "engine": "builtin"}
    task = ExtractTask(
        batch=BatchKey("a", "b"),
        paper="c",
        seconds=1,
        megabytes=1,
        source="pdf",
        is_optional=False,
        release="0",
        **names,
    )
    queue.enqueue_task(task.to_bytes(), {})
    queue.ensure_consumer()
    cluster.start_worker("pdf", nats_patience=77)

    def get_consumer_info():
        return cluster.nats.run_with_retry(lambda client: client.jsm().consumer_info("UDOM_EXTRACT", "docling"))

    wait_until(lambda: get_consumer_info().delivered.consumer_seq > 1)
    assert get_consumer_info().config.ack_wait == 77  # the queue already existed with another timeout
    objects.delete_chunks(["source"])
    assert wait_until(lambda: cluster.count_remaining_messages() == 0, 30)


def test_orphaned_messages_of_an_ended_batch_are_deleted(make_cluster):
    with make_cluster(nats_patience=1) as cluster:
        batches = cluster.open_batches()
        ended = batches.ingest("no such paper").id
        wait_until(lambda: cluster.count_remaining_messages() == 0)
        for batch_id in (ended, "run-that-was-pruned"):
            ObjectStore(cluster.nats, streams.OBJECTS).put_object(f"default.{batch_id}.0.pdf", make_simple_pdf())
            WorkQueue(cluster.nats, streams.PAPERS, f"udom.papers.default.{batch_id}").enqueue_task(b"{}", {})
        live = batches.start(cluster.write_papers(1)).id
        wait_until(lambda: cluster.count_messages(streams.PAPERS) == 3)
        cluster.start_worker("fusion")
        wait_until(lambda: cluster.count_messages(streams.PAPERS) == 1, 30)
        names = ObjectStore(cluster.nats, streams.OBJECTS).list_names()
        assert len(names) == 4 and all(live in name for name in names)


def test_a_worker_reads_no_file_that_a_message_names(cluster):
    (secret := cluster.directory / "secret.pdf").write_bytes(make_simple_pdf())
    batches = cluster.open_batches()
    batch_id = batches.start(cluster.write_papers(1)).id
    wait_until(lambda: cluster.count_messages(streams.PAPERS) == 1)
    queue = WorkQueue(cluster.nats, streams.PAPERS, f"udom.papers.default.{batch_id}")
    queue.fetch_message().send_ack()
    queue.enqueue_task(b"\x80\x04not a task", {})
    queue.enqueue_task(PaperTask.from_origin(0, LocalPaper("secret", {"pdf": secret}), None).to_bytes(), {})
    cluster.start_worker()
    assert [failure.message for failure in batches.wait(batch_id, 90).failures] == [
        "its files were not uploaded to NATS"
    ]


def test_worker_with_another_database_ignores_the_batch(make_cluster, postgres, listener):
    with make_cluster(nats_patience=1) as cluster:
        cluster.start_worker(database_url=postgres.create_database())
        cluster.open_batches().start(cluster.write_papers(1), watcher=listener)
        wait_until(lambda: any("see its UDOM_DATABASE_URL" in reason for reason in listener.reasons))
        assert cluster.count_messages(streams.PAPERS) == 1


def test_a_batch_ends_when_nats_has_lost_it(make_cluster):
    with make_cluster(nats_patience=1) as cluster:
        batches = cluster.open_batches()
        batch_id = batches.start(cluster.write_papers(1)).id
        wait_until(lambda: cluster.count_messages(streams.PAPERS) == 1)
        kill_process((node := cluster.nodes[0]).process)
        (node.directory / "jetstream").rename(node.directory / "lost")
        node.start_server()
        assert batches.wait(batch_id, 60).stopped_by == "NATS has lost some of its papers"


def test_host_block_stops_the_batch(cluster, host):
    host.set_responses("/api/query", (403, b"<html>Access denied</html>"))
    cluster.start_worker(max_papers=1)
    report = cluster.open_batches().ingest(*(f"2401.0000{number}" for number in range(1, 9)))
    assert "denied access" in report.stopped_by and len(host.requested_paths) == 1
    assert wait_until(lambda: cluster.count_remaining_messages() == 0)
