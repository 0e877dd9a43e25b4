import json
from dataclasses import replace

from support.builders import make_document, make_parse_result
from support.file_factories import OTHER_TEXT, SAMPLE_TEXT

from udom.ingest.commit import commit_papers
from udom.ingest.paper_ingester import IngestOptions, PendingPaper
from udom.ingest.report import Item
from udom.model import Paragraph, SourceStats, content_hash
from udom.store import PaperWrite


def make_pending_paper(paper, aliases, text=SAMPLE_TEXT, kind="article", sources=("jats", "pdf"), retracted=False):
    paragraph = Paragraph(id="p1", text=text, source=sources[0])
    paragraph.hash = content_hash(paragraph)
    stats = {source: SourceStats(status="used") for source in sources}
    metadata = {"id": paper, "version": None, "title": None, "aliases": aliases, "retracted": retracted}
    built_document = make_document(make_parse_result("latex", [paragraph.model_copy()])).model_copy(
        update=metadata | {"components": [paragraph], "source_stats": stats}
    )
    origin_record = {"kind": kind, "name": paper, "url": paper, "digests": {}}
    entry = PaperWrite(
        built_document, pdf=b"%PDF", fingerprint=f"{paper} {sources} {retracted}", origin=json.dumps(origin_record)
    )
    return PendingPaper(
        Item(input=paper, status="stored", paper=paper, sources=list(sources)), entry, origin_record, kind == "local"
    )


def commit_and_get_statuses(store, batch_id, *pending_papers):
    return [
        (item.paper, item.status)
        for item in commit_papers(store, batch_id, IngestOptions(), list(enumerate(pending_papers)))
    ]


def test_an_article_is_one_paper_under_all_its_ids_but_a_wrong_doi_replaces_nothing(store):
    fetched, again = make_pending_paper("PMC1", ["PMC1"]), make_pending_paper("10.1000/a", ["10.1000/a", "PMC1"])
    mislabelled = make_pending_paper("draft", ["10.1000/a"], OTHER_TEXT, "local")
    assert commit_and_get_statuses(store, "run", fetched, again, mislabelled) == [
        ("PMC1", "stored"),
        ("PMC1", "replaced"),
        ("draft", "stored"),
    ]
    assert store.load_document("PMC1").components[0].text == SAMPLE_TEXT


def test_a_retraction_reaches_the_store_even_with_a_worse_document_and_stays(store):
    commit_and_get_statuses(store, "first", make_pending_paper("PMC1", ["PMC1"]))
    notice = make_pending_paper("PMC1", ["PMC1"], "Retracted.", sources=("jats",), retracted=True)
    assert commit_and_get_statuses(store, "second", notice) == [("PMC1", "regression")]
    kept = store.load_document("PMC1")
    assert (kept.retracted, kept.components[0].text, store.load_pdf("PMC1")) == (True, SAMPLE_TEXT, b"%PDF")
    assert commit_and_get_statuses(
        store, "third", make_pending_paper("10.1000/a", ["PMC1"], SAMPLE_TEXT + " More.")
    ) == [("PMC1", "replaced")]
    assert store.load_document("PMC1").retracted


def test_store_error_fails_only_its_paper_and_the_first_outcome_is_kept(store):
    good, bad = make_pending_paper("PMC1", []), make_pending_paper("PMC2", [])
    bad.entry = replace(bad.entry, document=bad.entry.document.model_copy(update={"id": " "}))
    assert (
        commit_and_get_statuses(store, "run", good, bad)
        == commit_and_get_statuses(store, "run", good, bad)
        == [("PMC1", "stored"), (None, "failed")]
    )


def test_file_with_a_wrong_doi_gives_it_up_to_the_fetched_article(store):
    commit_and_get_statuses(store, "first", make_pending_paper("draft", ["10.1000/a"], OTHER_TEXT, "local"))
    assert commit_and_get_statuses(store, "second", make_pending_paper("10.1000/a", ["10.1000/a"])) == [
        ("10.1000/a", "stored")
    ]
    assert (store.get_paper("draft").aliases, store.load_document("draft").components[0].text) == ([], OTHER_TEXT)


def test_corrected_article_replaces_the_stored_one_whatever_its_score(store):
    old, corrected = (
        make_pending_paper("PMC1", ["PMC1"]),
        make_pending_paper("PMC1", ["PMC1"], f"{SAMPLE_TEXT} Corrected.", sources=("jats",)),
    )
    for digest, pending in (("old", old), ("new", corrected)):
        pending.entry.document.source_stats["jats"].sha256 = digest
    assert commit_and_get_statuses(store, "run", old, corrected) == [("PMC1", "stored"), ("PMC1", "replaced")]
