import json

import pytest
from support.arxiv_responses import build_feed
from support.file_factories import OTHER_TEXT, SAMPLE_TEXT, make_html, make_simple_pdf, make_tex, write_files

from udom.store import Filters, RecordNotFoundError


def test_a_cause_is_accepted_or_rejected_as_a_whole(store, batches, reviews, tmp_path):
    dangling, unknown = (
        SAMPLE_TEXT + r" See \ref{gone}." * 12,
        SAMPLE_TEXT + "".join(rf" \odd{end}" for end in "abcdefghij"),
    )
    files = {
        "a/main.tex": make_tex(dangling),
        "b/main.tex": make_tex("Also. " + dangling),
        "c/main.tex": make_tex(unknown),
    }
    directory = write_files(tmp_path / "shelf", files)
    batches.ingest(directory, corpus="drafts")
    causes = {review.cause: review.papers for review in reviews.list_causes()}
    assert (causes["unresolved_links"], causes["unknown_commands"]) == (2, 1)

    assert [review.paper for review in reviews.reject(cause="unresolved_links", note="drafts")] == ["a", "b"]
    assert [review.paper for review in reviews.accept("c", note="will do")] == ["c"]
    assert [paper.id for paper in store.list_papers()] == ["c"] and not reviews.list_reviews()
    second_report = batches.ingest(directory)
    assert (second_report.papers["rejected"], second_report.papers["unchanged"]) == (2, 1)

    report = reviews.rerun("a", "c")
    assert (report.papers["stored"], report.papers["unchanged"]) == (1, 1)
    statuses = {review.paper: review.status for review in reviews.list_reviews(status=None)}
    assert statuses == {"a": "open", "b": "rejected", "c": "accepted"} and not store.verify_integrity().faults
    assert [paper.id for paper in store.list_papers(Filters(corpus="drafts"))] == ["a", "c"]
    with pytest.raises(RecordNotFoundError, match="there are: unresolved_links"):
        reviews.accept(cause="typo")


def test_another_paper_with_a_rejected_ones_name_inherits_nothing(store, batches, reviews, tmp_path):
    write_files(tmp_path, {"one/a.html": make_html(), "two/a.html": make_html(OTHER_TEXT, "Ferns")})
    batches.ingest(tmp_path / "one/a.html", corpus="moss")
    with store.open_writer() as writer:
        writer.set_review_causes("a", None, {"text_lost": "half"})
    reviews.reject("a")
    assert batches.ingest(tmp_path / "two/a.html").papers["stored"] == 1 and not store.list_corpora()
    assert batches.ingest(tmp_path / "one/a.html").papers["rejected"] == 1
    assert reviews.rerun("a").ok and [paper.id for paper in store.list_papers(Filters(corpus="moss"))] == ["a"]
    assert store.count_papers() == 2


def test_one_command_reruns_all_that_an_outage_degraded(host, store, udom, monkeypatch):
    monkeypatch.setenv("UDOM_SOURCES", "pdf,latex")
    papers = ["2401.00001v1", "2401.00002v1", "2401.00003v1"]
    host.set_responses("/api/query", build_feed(*papers))
    for paper in papers:
        host.set_responses(f"/pdf/{paper}", make_simple_pdf())
        host.set_responses(f"/src/{paper}", make_tex())
    assert udom("ingest", papers[0])[0] == 0
    for paper in papers[1:]:
        host.set_responses(f"/src/{paper}", (503, b""))
    assert udom("ingest", *papers)[0] == 0
    degraded = json.loads(udom("review", "--cause", "outage", "--json")[1])
    assert [review["paper"] for review in degraded] == ["2401.00002", "2401.00003"]

    for paper in papers[1:]:
        host.set_responses(f"/src/{paper}", make_tex())
    status, _, messages = udom("review", "rerun", "--cause", "outage")
    assert status == 0 and "2 papers: 2 replaced" in messages
    assert [paper.sources for paper in store.list_papers()] == [["latex", "pdf"]] * 3
    assert udom("review", "--cause", "outage", "--json")[1] == "[]\n"
