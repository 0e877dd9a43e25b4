"""One test for each row of the failure table in docs/cluster.md. Each injects the real fault."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support.arxiv_responses import build_feed
from support.clusters import PartitionProxy, wait_until
from support.file_factories import SAMPLE_TEXT, make_html, make_simple_pdf, make_tar, make_tex, write_files

from udom.conversion.engines import ENGINES, Engine
from udom.tools.management.reviews import Reviews

SAMPLE = Path(__file__).parents[2] / "examples" / "sample"
ALL_SOURCES = ["html", "latex", "pdf"]


def list_stored_sources(cluster):
    return [sorted(paper.sources) for paper in cluster.store.list_papers()]


def publish_paper(host, paper, html="html"):
    host.set_responses(f"/api/query?id_list={paper}", build_feed(paper))
    host.set_responses(f"/pdf/{paper}", make_simple_pdf())
    host.set_responses(f"/src/{paper}", make_tar({"main.tex": make_tex()}))
    host.set_responses(f"/{html}/{paper}", make_html())
    return paper


def test_pdf_reader_over_memory_limit_opens_its_breaker(cluster, monkeypatch, breaker_clock):
    cluster.start_worker(max_papers=1)
    batches = cluster.open_batches(memory_limit=300, retries=0)
    with monkeypatch.context() as patch:
        patch.setitem(ENGINES["pdf"], "builtin", Engine("support.faulty_readers:exhaust_memory"))
        report = batches.ingest(cluster.write_papers(6))
    remarks = [item.remarks[0] for item in batches.list_items(report.id)]
    assert remarks[:5] == ["the PDF reader exceeded the memory limit of 300 MB"] * 5
    assert remarks[5] == "the PDF reader was skipped, since it failed on 5 papers in a row"
    assert report.ok and list_stored_sources(cluster) == [["html", "latex"]] * 6

    breaker_clock.now += 30
    Reviews(cluster.store, cluster.build_settings()).rerun(cause="outage")
    assert list_stored_sources(cluster) == [["html", "latex"]] * 5 + [ALL_SOURCES]


def test_ar5iv_outage_degrades_papers_until_a_rerun(cluster, host, monkeypatch, breaker_clock):
    monkeypatch.setattr("udom.sources.web.backend._COOLDOWN_MULTIPLIER", 1000)
    papers = [publish_paper(host, f"2401.0000{number}v1", html="ar5iv/html") for number in range(1, 5)]
    for paper in papers:
        host.set_responses(f"/ar5iv/html/{paper}", (503, b""))
        host.set_responses(f"/pdf/{paper}", (SAMPLE / "paper.pdf").read_bytes())
        del host.responses_by_path[f"/src/{paper}"]  # the PDF alone is below grade A, so the page is requested
    host.set_responses("/oai", b'<?xml version="1.0"?><OAI-PMH xmlns="x"><version version="v1"/></OAI-PMH>')
    cluster.start_worker(max_papers=1, retry_wait=0.01)
    reviews = Reviews(cluster.store, cluster.build_settings(retry_wait=0.01))

    def count_ar5iv_requests():
        return sum(path.startswith("/ar5iv") for path in host.requested_paths)

    assert cluster.open_batches(retry_wait=0.01).ingest(*papers).ok
    assert (count_ar5iv_requests(), list_stored_sources(cluster)) == (6, [["pdf"]] * 4)

    breaker_clock.now += 10  # one trial request, which fails and doubles the cooldown
    reviews.rerun(cause="outage")
    assert count_ar5iv_requests() == 7

    for paper in papers:
        host.set_responses(f"/ar5iv/html/{paper}", (SAMPLE / "paper.html").read_bytes())
    breaker_clock.now += 20
    assert reviews.rerun(cause="outage").papers["replaced"] == 4
    assert list_stored_sources(cluster) == [["html", "pdf"]] * 4 and not cluster.store.list_reviews(cause="outage")


def test_missing_latex_source_is_not_an_outage(cluster, host):
    paper = publish_paper(host, "2401.00001v1")
    del host.responses_by_path[f"/src/{paper}"]
    for path, file_name in ((f"/pdf/{paper}", "paper.pdf"), (f"/html/{paper}", "paper.html")):
        host.set_responses(
            path, (SAMPLE / file_name).read_bytes()
        )  # this PDF alone is below grade A, so the page is requested
    cluster.start_worker()
    assert cluster.open_batches().ingest(paper).ok
    document = cluster.store.load_document(paper)
    assert {source: stats.status for source, stats in document.source_stats.items()} == {
        "html": "used",
        "latex": "missing",
        "pdf": "used",
    }
    assert host.requested_paths.count(f"/src/{paper}") == 1 and not cluster.store.list_reviews(cause="outage")


@pytest.mark.skipif(os.name == "nt", reason="the crashing program is a shell script")
def test_latex_engine_crash_retries_with_the_other_engine(cluster, monkeypatch):
    program = write_files(cluster.directory / "bin", {"pandoc": b"#!/bin/sh\nulimit -c 0\nkill -SEGV $$\n"}) / "pandoc"
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    cluster.start_worker()
    batches = cluster.open_batches(latex_engine="pandoc")

    (item,) = batches.list_items(batches.ingest(cluster.write_papers(1, "first")).id)
    assert [(attempt.change, attempt.kept) for attempt in item.attempts] == [(None, False), ("latex by builtin", True)]
    assert item.sources == ALL_SOURCES

    monkeypatch.setitem(ENGINES["latex"], "builtin", Engine("support.faulty_readers:exit_process"))
    (item,) = batches.list_items(batches.ingest(cluster.write_papers(1, "second")).id)
    assert (item.status, item.sources, len(item.attempts)) == ("stored", ["html", "pdf"], 2)
    assert item.remarks[0].startswith("pandoc failed")


def test_type_conflict_between_sources_is_resolved_and_reported(cluster):
    paper = shutil.copytree(SAMPLE, cluster.directory / "sample")
    main = paper / "source" / "main.tex"
    heading = r"\subsection{Functions with two derivatives}"
    main.write_text(main.read_text().replace(heading, "2.1 Functions with two derivatives\n\n"))
    cluster.start_worker()
    assert cluster.open_batches().ingest(paper).ok
    document = cluster.store.load_document("sample")
    (disputed,) = (component for component in document.components if "Functions with two derivatives" in component.text)
    assert (disputed.type, disputed.number) == ("heading", "2.1")
    conflicts = [
        diagnostic.message
        for diagnostic in document.diagnostics
        if (diagnostic.code, diagnostic.component) == ("conflict", disputed.id)
    ]
    assert any("paragraph in latex" in message for message in conflicts)


def test_paper_below_grade_a_is_stored_and_queued_for_review(cluster):
    malformed_tex = make_tex(
        SAMPLE_TEXT + "".join(rf" \mystery{letter}{{stone}} \cite{{{letter}}}" for letter in "abcdefghijkl")
    )
    cluster.start_worker()
    batches = cluster.open_batches()
    report = batches.ingest(write_files(cluster.directory / "tangled", {"main.tex": malformed_tex}))
    (item,), (review,) = batches.list_items(report.id), cluster.store.list_reviews()
    assert (item.status, len(item.attempts)) == ("stored", 2 if shutil.which("pandoc") else 1) and item.grade != "A"
    assert (review.paper, review.status, review.causes) == ("tangled", "open", item.causes)
    (event,) = wait_until(lambda: [event for event in cluster.read_audit_events() if event["action"] == "stored"])
    assert event["details"]["causes"] == list(item.causes) != []


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs a device that is always full")
def test_batch_resumes_after_postgres_disk_was_full(cluster, postgres, listener):
    """Replace one empty table's file with a device on which every write fails for lack of space."""
    cluster.store.list_batches()
    database = cluster.overrides["database_url"].rpartition("/")[2]
    ((path,),) = postgres.execute_sql("SELECT pg_relation_filepath('udom_heads')", database)
    table, backup = postgres.data_directory / path, postgres.data_directory / "kept"

    def reopen_files():
        postgres.execute_sql(
            f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{database}'"
        )

    table.rename(backup)
    table.symlink_to("/dev/full")
    reopen_files()
    worker, batches = cluster.start_worker(), cluster.open_batches()
    batch_id = batches.start(cluster.write_papers(3), watcher=listener).id
    wait_until(lambda: any("no room is left on the disk" in reason for reason in listener.reasons))
    assert worker.routes["/healthz"]().status == 503 and batches.report(batch_id).done == 0

    backup.replace(table)
    reopen_files()
    report = batches.wait(batch_id, 90)
    assert (report.failures, report.papers["stored"]) == ([], 3)
    assert not cluster.store.verify_integrity().faults and wait_until(lambda: worker.routes["/healthz"]().status == 200)


def test_worker_recovers_from_a_nats_partition(make_cluster, listener):
    with make_cluster(nats_patience=3) as cluster, PartitionProxy(cluster.nodes[0].port) as network:
        worker, batches = cluster.start_worker(nats_url=network.url), cluster.open_batches()
        batch_id = batches.start(cluster.write_papers(4), watcher=listener).id
        wait_until(lambda: worker.get_status().tasks)
        network.is_partitioned = True
        wait_until(lambda: worker.routes["/healthz"]().status == 503)
        assert "NATS" in json.loads(worker.routes["/livez"]().body)["trouble"]
        wait_until(lambda: any("no worker is running" in reason for reason in listener.reasons))

        network.is_partitioned = False
        assert batches.wait(batch_id, 90).papers["stored"] == 4
        assert sum(event.action == "stored" for event in cluster.store.list_audit_events()) == 4
        assert wait_until(lambda: cluster.count_remaining_messages() == 0)
