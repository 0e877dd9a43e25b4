import io
import json
import os
import threading
from datetime import UTC, datetime

import pytest
from support.arxiv_responses import build_feed
from support.clusters import wait_until
from support.file_factories import OTHER_TEXT, SAMPLE_TEXT, make_html, make_simple_pdf, make_tar, make_tex, write_files
from support.store import execute_sql

from udom import Library
from udom.config import Settings, UsageError
from udom.ingest import batch_records
from udom.ingest.batch import ProgressListener
from udom.sources.arxiv.listing import ArxivQuery
from udom.sources.lists import ListFile
from udom.sources.uploads import Upload
from udom.store import Batch, Filters, RecordNotFoundError
from udom.tools.management.batches import Batches

on_sqlite = pytest.mark.parametrize("location", ["sqlite"], indirect=True)


def count_statuses(report):
    return {status: count for status, count in report.papers.items() if count}


def list_paper_names(store, **filters):
    return [paper.name for paper in store.list_papers(Filters(**filters), all_versions=True)]


def get_first_text(store, name):
    return store.load_document(name).components[0].text


def test_batch_stores_and_reports_papers_then_skips_unchanged_ones(store, batches, write_html_papers):
    directory = write_html_papers(3)
    report = batches.ingest(directory, "gone.pdf", corpus="moss")
    assert count_statuses(report) == {"stored": 3, "failed": 1} and not report.ok
    assert [(problem.input, problem.cause) for problem in report.failures] == [("gone.pdf", "bad_input")]
    assert (report.total, sum(report.grades.values()), report.components["paragraph"]) == (4, 3, 3)
    assert list_paper_names(store, corpus="moss") == ["p00", "p01", "p02"] and store.search_keywords("granite")
    assert [item.paper for item in batches.list_items("last", limit=2, offset=1)] == ["p01", "p02"]
    assert json.loads((batches.get_directory(report.id) / "report.json").read_text())["papers"]["stored"] == 3
    assert batches.report(report.id) == report and (batches.get_directory(report.id) / "viewer.html").exists()

    (directory / "p01.html").write_bytes(make_html(get_first_text(store, "p01") + " Ferns follow.", "Moss 1"))
    second_report = batches.ingest(directory, corpus="other")
    assert count_statuses(second_report) == {"replaced": 1, "unchanged": 2} and second_report.seconds_a_paper.count == 1
    assert list_paper_names(store, corpus="other") == list_paper_names(store) == ["p00", "p01", "p02"]
    assert [each.id for each in batches.list_reports()] == [
        second_report.id,
        report.id,
    ] and not store.verify_integrity().faults


def test_two_files_with_one_name_never_overwrite_each_other(store, batches, tmp_path):
    write_files(tmp_path, {"a/paper.pdf": make_simple_pdf(), "b/paper.pdf": make_simple_pdf(OTHER_TEXT)})
    both = [tmp_path / "a/paper.pdf", tmp_path / "b/paper.pdf"]
    assert count_statuses(batches.ingest(*both)) == {"stored": 2}
    assert count_statuses(batches.ingest(*reversed(both), force=True)) == {"unchanged": 2}
    both[0].write_bytes(make_simple_pdf(" ".join(sorted(SAMPLE_TEXT.split()))))  # an unrelated paper at the same path
    assert count_statuses(batches.ingest(both[0])) == {"stored": 1}
    assert len({get_first_text(store, name) for name in list_paper_names(store)}) == 3
    assert get_first_text(store, "paper").startswith("Moss covers")


def test_regression_does_not_replace_the_stored_paper(store, batches, tmp_path):
    directory = write_files(tmp_path / "moss", {"paper.pdf": make_simple_pdf(), "paper.html": make_html()})
    batches.ingest(directory)
    before = store.get_paper("moss")
    (directory / "paper.html").write_bytes(b"")
    report = batches.ingest(directory)
    assert count_statuses(report) == {"regression": 1} and report.ok and store.get_paper("moss") == before
    assert report.regressions[0].message == "it is from pdf, against html+pdf"
    assert count_statuses(batches.ingest(directory, allow_worse=True)) == {"replaced": 1}
    assert store.get_paper("moss").sources == ["pdf"]


def test_two_batches_at_once_store_each_paper_once(store, batches, write_html_papers):
    directory = write_html_papers(12)
    started = [batches.start(directory, corpus=corpus) for corpus in ("one", "two")]
    reports = [batches.wait(report.id) for report in started]
    assert all(report.ok for report in reports) and sum(report.papers["stored"] for report in reports) == 12
    assert len([event for event in store.list_audit_events() if event.action == "stored"]) == 12
    assert list_paper_names(store, corpus="one") == list_paper_names(store, corpus="two") == list_paper_names(store)
    assert not store.verify_integrity().faults


def test_progress_is_visible_before_the_first_commit_and_stop_commits_converted_papers(store, write_html_papers):
    reached, resume = threading.Event(), threading.Event()

    class BlockingListener(ProgressListener):
        def on_paper_processed(self):
            reached.set()
            resume.wait(60)

    batches = Batches(store, Settings.load(jobs=1, retries=0))
    batch_id = batches.start(write_html_papers(30), watcher=BlockingListener()).id
    assert reached.wait(60)
    partial_report = Batches(store, Settings.load()).wait(batch_id, timeout=0)
    assert (partial_report.status, partial_report.done, partial_report.total, list_paper_names(store)) == (
        "running",
        1,
        30,
        [],
    )
    assert batches.prune(days=0).runs == 0
    resume.set()
    batches.stop(batch_id)
    report = batches.wait(batch_id)
    assert (report.status, report.stopped_by) == ("stopped", "it was asked to stop")
    assert 1 <= len(list_paper_names(store)) == report.done < 30


@on_sqlite
def test_identifiers_only_rejects_paths_and_urls(host, store, batches, reviews, write_html_papers):
    directory = write_html_papers(1)
    host.set_responses("/a.pdf", make_simple_pdf())
    refused = [str(directory), directory, f"{host.url}/a.pdf", str(directory / "none")]
    listed = ListFile("list", "\n".join(map(str, refused[1:])).encode(), directory)
    report = batches.ingest(*refused, listed, identifiers_only=True)
    assert count_statuses(report) == {"failed": 7} and not host.requested_paths
    assert len({problem.message for problem in report.failures[:4]}) == 1

    batches.ingest(directory / "p00.html", f"{host.url}/a.pdf")
    assert count_statuses(reviews.rerun("p00", "a", identifiers_only=True)) == {"failed": 2}


@on_sqlite
def test_uploads_keep_their_names_and_stay_in_their_directory(store, batches, reviews, tmp_path):
    def ingest_uploads(*files):
        report = batches.ingest(*(Upload(*file) for file in files), identifiers_only=True)
        return [(item.input, item.status, item.sources) for item in batches.list_items(report.id)]

    together = ingest_uploads(
        ("Moss.pdf", io.BytesIO(make_simple_pdf())),
        ("Moss.tar.gz", make_tar({"a.tex": make_tex()})),
        ("notes.txt", b"hi"),
    )
    assert together == [("Moss", "stored", ["latex", "pdf"]), ("notes.txt", "failed", [])]
    assert ingest_uploads(("../../fern\0.html", make_html(OTHER_TEXT))) == [("fern_", "stored", ["html"])]
    assert ingest_uploads(("C:\\Users\\lichen.html", make_html(OTHER_TEXT))) == [("lichen", "stored", ["html"])]
    assert (
        ingest_uploads(("a.html", make_html()), ("a.html", make_html(OTHER_TEXT, "Ferns")))
        == [("a", "stored", ["html"])] * 2
    )
    assert ingest_uploads(("a.html", make_html(SAMPLE_TEXT + " Revised."))) == [("a", "replaced", ["html"])]

    (tmp_path / "home/uploads/default/secret.tex").write_text("Password")
    ingest_uploads(("prying.tex", make_tex(SAMPLE_TEXT + " \\input{../secret}")))
    assert "prying" in list_paper_names(store) and not store.search_keywords("password")
    (tmp_path / "home/uploads/default/secret.tex").unlink()

    assert batches.prune(days=0).uploads == 0  # the revised upload was erased when it was replaced
    assert count_statuses(reviews.rerun("Moss", "a", identifiers_only=True)) == {"unchanged": 2}


@on_sqlite
def test_a_query_then_a_refresh_fetches_only_what_is_new(host, store):
    batches = Batches(store, Settings.load(sources="pdf", retries=0))
    for paper in ("2401.00001v1", "2401.00002v1", "2401.00002v2"):
        host.set_responses(f"/pdf/{paper}", make_simple_pdf())
    host.set_responses("/api/query", build_feed("2401.00001v1", "2401.00002v1"))
    assert count_statuses(batches.ingest(ArxivQuery("moss"), corpus="moss")) == {"stored": 2}

    host.set_responses("/api/query", build_feed("2401.00001v1", "2401.00002v2"))
    host.requested_paths.clear()
    assert count_statuses(batches.ingest(corpus="moss", refresh=True)) == {"stored": 1, "unchanged": 1}
    assert [path for path in host.requested_paths if path.startswith("/pdf")] == ["/pdf/2401.00002v2"]
    assert list_paper_names(store) == ["2401.00001v1", "2401.00002v1", "2401.00002v2"]
    assert batches.prune(days=1).model_dump() == {"runs": 0, "uploads": 0, "cache_bytes": 0}
    directory, pruned = batches.get_directory("last"), batches.prune(days=0)
    assert (
        pruned.runs == 2
        and pruned.cache_bytes > len(make_simple_pdf())
        and not directory.exists()
        and not batches.list_reports()
    )
    assert len(list_paper_names(store)) == 3 and not store.verify_integrity().faults


@on_sqlite
def test_bulk_tars_are_paired_and_can_be_rerun(store, batches, reviews, tmp_path):
    files = {
        "pdf.tar": {"2401/2401.00001v2.pdf": make_simple_pdf()},
        "src.tar": {"2401/2401.00001.gz": make_tar({"a.tex": make_tex()})},
    }
    report = batches.ingest(write_files(tmp_path / "bulk", {name: make_tar(each, "w") for name, each in files.items()}))
    assert (report.total, store.get_paper("2401.00001v2").sources) == (1, ["latex", "pdf"])
    assert count_statuses(reviews.rerun("arXiv:2401.00001")) == {"unchanged": 1}


@pytest.mark.skipif(os.name != "posix", reason="only there may a name be any bytes")
def test_names_with_special_characters_are_stored(store, batches, tmp_path):
    write_files(tmp_path / "odd", {"größe \x1b[2J%_'.html": make_html()})
    report = batches.ingest(tmp_path / "odd/größe \x1b[2J%_'.html", "nul\0 and \udcff")
    assert count_statuses(report) == {"stored": 1, "failed": 1} and batches.report("last").ok is False


@on_sqlite
def test_invalid_requests_create_no_batch(store, batches):
    for inputs, options in [((), {}), (("a",), {"corpus": " "}), ((), {"refresh": True}), ((ListFile("a", b""),), {})]:
        with pytest.raises(UsageError):
            batches.start(*inputs, **options)
    with pytest.raises(RecordNotFoundError, match="no tenant"):
        Batches(store.get_tenant_view("nobody"), Settings.load()).start("a")
    assert not batches.list_reports()


@on_sqlite
def test_removing_a_paper_deletes_only_its_uploaded_files(location, tmp_path):
    def list_uploads():
        return sorted(path.name for path in (tmp_path / "home/uploads").rglob("*.html"))

    pair = [Upload("moss.html", make_html()), Upload("fern.html", make_html(OTHER_TEXT, "Ferns"))]
    local_file = write_files(tmp_path / "own", {"lichen.html": make_html(OTHER_TEXT, "Lichens")}) / "lichen.html"
    with Library(jobs=1, retries=0) as library:
        library.ingest(*pair, local_file)
        assert library.add(Upload("moss.html", make_html(SAMPLE_TEXT + " Revised."))).status == "replaced"
        assert library.remove("moss") == ["moss"] and list_uploads() == ["fern.html"]
        assert count_statuses(library.reviews.rerun("fern")) == {"unchanged": 1}
        assert count_statuses(library.ingest(*pair)) == {"stored": 1, "unchanged": 1}
        for name in ("fern", "moss", "lichen"):
            library.remove(name)
    assert not list((tmp_path / "home/uploads/default").iterdir()) and local_file.exists()


@on_sqlite
def test_two_uploads_with_one_name_and_one_title_are_two_papers(store, batches):
    for words in (SAMPLE_TEXT, OTHER_TEXT):
        assert count_statuses(batches.ingest(Upload("main.html", make_html(words, "Supplementary Material")))) == {
            "stored": 1
        }
    assert len(list_paper_names(store)) == 2


def test_batch_of_another_home_is_running_while_its_heartbeat_is_recent(store, batches, tmp_path, monkeypatch):
    monkeypatch.setattr(batch_records, "_HEARTBEAT_INTERVAL_SECONDS", 0.01)
    remote_batches, long_ago = Batches(store, Settings.load(home=tmp_path / "other")), datetime(2020, 1, 1, tzinfo=UTC)
    with store.open_writer() as writer:
        writer.save_batch(Batch(id="local", started_at=long_ago))
        writer.save_batch(Batch(id="waiting", started_at=long_ago, settings={"cluster": True}))
    assert [report.status for report in remote_batches.list_reports()] == ["stopped", "running"]
    with batch_records.send_heartbeats(store, "local"):
        wait_until(lambda: remote_batches.report("local").status == "running")

    class HeartbeatListener(ProgressListener):
        def on_batch_started(self, batch_id, directory, papers):
            first = store.get_batch(batch_id).heartbeat_at
            wait_until(lambda: store.get_batch(batch_id).heartbeat_at > first, 20)

    assert batches.ingest("gone.pdf", watcher=HeartbeatListener()).status == "finished"


def test_corrupted_paper_stops_no_batch_and_can_be_repaired_or_removed(location, store, batches, write_html_papers):
    batches.ingest(directory := write_html_papers(3))
    execute_sql(location, "UPDATE udom_documents SET seal = 'damaged' WHERE paper <> 'p01'")
    report = batches.ingest(directory)
    assert count_statuses(report) == {"unchanged": 1, "failed": 2} and "--force" in report.failures[0].message
    assert count_statuses(batches.ingest(directory / "p00.html", force=True)) == {"stored": 1}
    with Library() as library:
        assert library.remove("p02") == ["p02"]
    assert list_paper_names(store) == ["p00", "p01"] and not store.verify_integrity().faults
