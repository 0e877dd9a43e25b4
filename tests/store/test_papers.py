import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.store import execute_sql, make_paper_write, make_sample_document, put_papers, search_component_ids

from udom.store import (
    Batch,
    CitedWork,
    Corpus,
    Filters,
    Outcome,
    PaperWrite,
    RecordNotFoundError,
    StoreError,
    prepare_paper,
)
from udom.store.dialects import MAX_CONNECTIONS


def test_paper_round_trips(store):
    paper_write = make_paper_write("hep-th/9901001", 2, "Größe → 大, a NUL \0, and -0.0", title="\0 'quoted' %s")
    put_papers(store, pickle.loads(pickle.dumps(prepare_paper(paper_write))))
    assert store.load_document("hep-th/9901001") == paper_write.document
    assert store.load_document_header("hep-th/9901001v2") == paper_write.document.model_copy(update={"components": []})
    assert store.load_pdf("hep-th/9901001") == paper_write.pdf
    assert store.load_file("hep-th/9901001", "figures/1.png") == b"one picture for all"
    located = store.load_component("hep-th/9901001", "sec:1:p1")
    assert (located.section, located.page, located.ordinal, located.grade) == ("1 Growth", 2, 1, "A")
    assert store.get_paper("hep-th/9901001").year == 1999
    for read in (store.load_component, store.load_section, store.load_file):
        with pytest.raises(RecordNotFoundError, match=r"has no (component|file) 'nothing\\x00'"):
            read("hep-th/9901001", "nothing\0")


def test_section_contains_its_heading_and_descendants(store):
    document = make_sample_document("long", None, *(f"Text {number}." for number in range(120)))
    put_papers(store, PaperWrite(document))
    components = document.components
    assert store.load_section("long", "sec:1") == components[:-1]
    assert [component.id for component in store.load_section("long", "sec:1.1")] == ["sec:1.1", "fig:1"]
    assert store.load_section("long", "sec:1:p4") == [components[4]]
    with pytest.raises(StoreError, match="from 0"):
        store.list_papers(offset=-1)


def test_a_bare_id_is_the_newest_version_and_an_alias_finds_it(store):
    put_papers(
        store,
        make_paper_write("moss", 10, "Tenth."),
        make_paper_write("moss", 2, "Second."),
        make_paper_write("notesv2", aliases=["PMC7", "pmid:33"]),
    )
    assert [store.get_paper(name).name for name in ("moss", "mossv2", "notesv2")] == ["mossv10", "mossv2", "notesv2"]
    assert store.get_paper("pmc7").id == store.get_paper("PMID: 33").id == "notesv2"
    assert [item.name for item in store.find_papers_by_name("a FIELD study.")] == ["mossv10", "notesv2"]
    assert [item.name for item in store.find_papers_by_name("MOSS")] == ["mossv10"] and store.find_papers_by_name(
        "a field"
    ) == []
    assert [item.name for item in store.list_papers(all_versions=True, limit=2)] == ["mossv2", "mossv10"]
    assert (store.count_papers(), store.count_papers(all_versions=True), store.count_papers(Filters(grade="B"))) == (
        2,
        3,
        0,
    )
    assert search_component_ids(store, "second") == [] != search_component_ids(store, "second", Filters(paper="mossv2"))
    assert store.remove_paper("mossv10") == ["mossv10"]
    assert search_component_ids(store, "second") == [("moss", "sec:1:p1")]
    assert store.verify_integrity().faults == []


def test_storing_again_replaces_and_keeps_corpora(populated_store):
    put_papers(populated_store, make_paper_write("moss", 1, "Liverworts instead."))
    assert search_component_ids(populated_store, "walls") == []
    assert search_component_ids(populated_store, "liverwort", Filters(corpus="plants")) == [("moss", "sec:1:p1")]
    assert populated_store.list_corpora() == [Corpus(name="plants", papers=2)]
    assert [item.name for item in populated_store.find_papers_by_fingerprint("moss-1")] == ["mossv1"]
    assert populated_store.verify_integrity().faults == []


def test_removal_leaves_only_the_audit_trail(populated_store, location):
    usage = populated_store.get_usage()
    assert (usage.documents, usage.passages, usage.grades) == (2, 10, {"A": 2, "B": 0, "C": 0})
    assert usage.file_bytes == len(
        b"one picture for all" + populated_store.load_pdf("moss") + populated_store.load_pdf("fern")
    )
    assert 0 < usage.text_bytes < populated_store.get_database_size()
    assert populated_store.remove_paper("moss", corpus="plants") == ["mossv1"]
    with pytest.raises(RecordNotFoundError, match="not in the corpus"):
        populated_store.remove_paper("moss", corpus="plants")
    populated_store.remove_paper("moss")
    assert populated_store.load_file("fern", "figures/1.png") == b"one picture for all"
    populated_store.remove_paper("fern")
    usage = populated_store.get_usage()
    assert (usage.documents, usage.passages, usage.text_bytes, usage.file_bytes) == (0, 0, 0, 0)
    for table in "documents heads components files attachments facets passages terms fingerprints members".split():
        assert execute_sql(location, f"SELECT * FROM udom_{table}") == [], table
    assert [event.action for event in populated_store.list_audit_events()] == [
        "stored",
        "stored",
        "left_corpus",
        "removed",
        "removed",
    ]
    assert populated_store.verify_integrity().faults == []


def test_failed_write_is_rolled_back(populated_store):
    with pytest.raises(StoreError, match="cannot be a paper's id"), populated_store.open_writer() as writer:
        writer.put_paper(make_paper_write("third"))
        writer.remove_paper("moss")
        writer.put_paper(make_paper_write("x" * 301))
    assert [item.id for item in populated_store.list_papers()] == ["fern", "moss"]
    assert len(populated_store.list_audit_events()) == 2 and populated_store.verify_integrity().faults == []


def test_concurrent_writers_lose_and_duplicate_nothing(populated_store):
    with ThreadPoolExecutor(4) as threads:
        list(
            threads.map(
                lambda number: put_papers(populated_store, make_paper_write(f"p{number % 6}"), corpus="all"), range(12)
            )
        )
    assert populated_store.count_papers(Filters(corpus="all")) == 6
    assert [event.sequence for event in populated_store.list_audit_events()] == list(range(1, 15))
    assert populated_store.verify_integrity().faults == []


def test_more_writers_than_connections_can_all_read_while_they_write(store):
    def read_in_a_write(_):
        with store.open_writer():
            time.sleep(0.02)  # for the others to queue up
            store.count_papers()

    threads = [threading.Thread(target=read_in_a_write, args=(n,), daemon=True) for n in range(2 * MAX_CONNECTIONS)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(20)
        assert not thread.is_alive()


def test_batches_outcomes_and_reviews_are_stored_and_removed(store):
    with store.open_writer("run-1") as writer:
        writer.save_batch(Batch(id="run-1", settings={"odd": float("nan")}))
        writer.save_outcome("run-1", Outcome(input="a\udce9.pdf", status="failed"))
        writer.save_outcome("run-1", Outcome(input="a\udce9.pdf", status="stored"))
        writer.put_paper(make_paper_write("moss", causes={"low_coverage": "half"}))
    assert store.find_outcome("run-1", "a\udce9.pdf").status == "stored" and store.find_outcome("run-1", "b") is None
    assert store.count_outcomes("run-1") == len(list(store.iter_outcomes("run-1"))) == 1
    assert store.list_batches() == [store.get_batch("run-1")]
    assert [review.name for review in store.list_reviews(cause="low_coverage")] == ["moss"]
    assert store.get_usage().open_reviews == 1
    with store.open_writer() as writer:
        writer.record_review_decision("moss", None, "rejected", "not ours")
        writer.remove_version("moss", None)
        writer.remove_batch("run-1")
    assert (
        store.list_reviews() == store.list_batches() == []
        and store.list_reviews(status="rejected")[0].note == "not ours"
    )


def test_citing_papers_are_found_by_id_doi_or_title(store):
    title = "Über-fast Moss Growth"
    put_papers(
        store,
        make_paper_write("math/0101001", 1, title=title, doi="10.1000/ABC", references=[{"arxiv_id": "math/0101001"}]),
        make_paper_write("by-id", references=[{"title": "Another"}, {"arxiv_id": "math.AG/0101001v3", "title": title}]),
        make_paper_write("by-doi", references=[{"doi": "10.1000/abc"}, {"doi": "10.48550/arXiv.math/0101001"}]),
        make_paper_write("by-title", grade="B", references=[{"title": "Uber fast moss growth."}]),
        make_paper_write("no-more", 1, references=[{"title": title}]),
        make_paper_write("no-more", 2, references=[{"title": f"{title}: a reply"}, {"title": "Preface"}]),
    )

    def list_citing(*arguments, **pagination):
        return [(item.paper.id, *item.references) for item in store.list_citing_papers(*arguments, **pagination)]

    assert list_citing("math/0101001") == [("by-doi", "ref:1", "ref:2"), ("by-id", "ref:2"), ("by-title", "ref:1")]
    assert [store.count_citing_papers("math/0101001", filters) for filters in (Filters(), Filters(grade="B"))] == [3, 1]
    assert list_citing("math/0101001", limit=1, offset=1) == [("by-id", "ref:2")]
    assert list_citing("math/0101001", Filters(grade="B")) == [("by-title", "ref:1")]
    assert list_citing(CitedWork(doi="https://doi.org/10.1000/Abc")) == [("by-doi", "ref:1")]
    assert list_citing(CitedWork(title="Preface")) == list_citing(CitedWork()) == []
