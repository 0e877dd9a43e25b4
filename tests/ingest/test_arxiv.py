"""Batches against a stub arXiv server: deferred pages, withdrawals and robot blocks."""

from pathlib import Path

import pytest
from support.arxiv_responses import build_feed, build_record
from support.file_factories import make_tar, read_files

from udom import Library
from udom.errors import UdomError

SAMPLE = Path(__file__).parents[2] / "examples" / "sample"
ID = "2401.00001"


def publish_sample(host, paper=ID, *, has_latex=True):
    host.set_responses(f"/api/query?id_list={paper}", build_feed(f"{paper}v1"))
    host.set_responses(f"/api/query?id_list={paper}v1", build_feed(f"{paper}v1"))
    host.set_responses("/oai", build_record("D"))
    host.set_responses(f"/pdf/{paper}v1", (SAMPLE / "paper.pdf").read_bytes())
    host.set_responses(f"/html/{paper}v1", (SAMPLE / "paper.html").read_bytes())
    if has_latex:
        host.set_responses(f"/src/{paper}v1", make_tar(read_files(SAMPLE / "source")))


def ingest_items(library, *inputs):
    return library.batches.list_items(library.ingest(*inputs).id)


def get_page_requests(host):
    return [path for path in host.requested_paths if "/html/" in path]


@pytest.fixture
def library(host):
    with Library(retries=0, figures=False) as library:
        yield library


def test_no_page_is_requested_when_the_other_sources_give_an_a(host, library):
    publish_sample(host)
    (item,) = ingest_items(library, ID)
    assert (item.grade, item.sources, item.remarks, get_page_requests(host)) == ("A", ["latex", "pdf"], [], [])
    assert any("page was not requested" in diagnostic.message for diagnostic in library.document(ID).diagnostics)
    assert library.add(ID).status == "unchanged"


def test_the_page_is_requested_below_an_a_even_without_retries(host, library):
    publish_sample(host, has_latex=False)
    (item,) = ingest_items(library, ID)
    assert (item.grade, item.sources, get_page_requests(host)) == ("A", ["html", "pdf"], [f"/html/{ID}v1"])
    assert not any("page was not requested" in diagnostic.message for diagnostic in library.document(ID).diagnostics)


def test_an_outage_of_the_deferred_page_is_retried_by_the_next_batch(host, library):
    publish_sample(host, has_latex=False)
    host.set_responses(f"/html/{ID}v1", (500, b""), (500, b""), (SAMPLE / "paper.html").read_bytes())
    assert "outage" in ingest_items(library, ID)[0].causes
    (item,) = ingest_items(library, ID)
    assert (item.status, item.sources) == ("replaced", ["html", "pdf"])


def test_a_stored_document_keeps_its_page_when_it_is_converted_again(host, library):
    publish_sample(host)
    host.set_responses(f"/src/{ID}v1", (500, b""), (500, b""), make_tar(read_files(SAMPLE / "source")))
    assert ingest_items(library, ID)[0].sources == ["html", "pdf"]
    (item,) = ingest_items(library, ID)
    assert (item.status, item.sources) == ("replaced", ["html", "latex", "pdf"])


def test_convert_defers_pages_only_for_several_papers(host, udom, tmp_path):
    publish_sample(host)
    publish_sample(host, "2401.00002", has_latex=False)
    assert udom("convert", ID, "2401.00002", "-o", tmp_path / "out", "--no-figures")[0] == 0
    assert get_page_requests(host) == ["/html/2401.00002v1"]
    assert "from html+latex+pdf" in udom("convert", ID)[2]


def test_a_withdrawal_marks_the_stored_version(host, library):
    publish_sample(host)
    assert not library.add(ID).retracted
    host.set_responses("/oai", build_record("D", "I"))
    host.set_responses(f"/api/query?id_list={ID}v2", build_feed(f"{ID}v2"))
    (item,) = ingest_items(library, f"{ID}v2")
    assert item.status == "failed" and f"request {ID}v1" in item.causes["withdrawn"]
    assert library.outline(ID).retracted and library.search("trapezoidal").hits[0].retracted
    assert library.verify().faults == []


def test_an_earlier_version_is_added_with_a_mark_and_a_warning(host, library):
    publish_sample(host)
    host.set_responses("/oai", build_record("D", "I"))
    added = library.add(f"{ID}v1")
    assert (added.retracted, added.grade) == (True, "A")
    assert 'the paper was withdrawn from arXiv in version 2 ("Lemma 2 is false")' in added.warnings


def test_a_recorded_block_fails_only_the_papers_that_need_arxiv(host, library):
    host.set_responses("/api/query", (403, b"Access denied"))
    for _ in range(2):
        with pytest.raises(UdomError, match="denied access"):
            library.add(ID)
    items = ingest_items(library, ID, SAMPLE)
    assert (sorted(item.status for item in items), len(host.requested_paths)) == (["failed", "stored"], 1)


def test_a_refresh_marks_a_paper_that_was_withdrawn_after_it_was_stored(host, udom):
    publish_sample(host)
    assert udom("ingest", ID, "--corpus", "moss", "--no-figures")[0] == 0
    host.set_responses("/oai", build_record("D", "I"))
    host.set_responses("/api/query", build_feed(f"{ID}v2"))
    status, _, messages = udom("ingest", "--refresh", "--corpus", "moss")
    assert status == 1 and "withdrawn from arXiv in version 2" in messages
    assert "RETRACTED" in udom("outline", ID)[1]
