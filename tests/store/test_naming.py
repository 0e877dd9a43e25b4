"""Name clashes that release 0.1.0 stored."""

import json

import pytest
from support.builders import make_document, make_parse_result

from udom.model import Paragraph, content_hash
from udom.store import Filters, PaperWrite, Store


def make_write_with_origin(paper_id, version, text, kind, aliases=()):
    paragraph = Paragraph(id="p1", text=text, source="latex")
    paragraph.hash = content_hash(paragraph)
    fields = {"id": paper_id, "version": version, "aliases": list(aliases), "components": [paragraph]}
    origin = {
        "kind": kind,
        "name": paper_id,
        "places": {"latex": f"/papers/{paper_id}.tex"},
        "digests": {"latex": text},
    }
    return PaperWrite(
        make_document(make_parse_result("latex", [paragraph.model_copy()])).model_copy(update=fields),
        origin=json.dumps(origin),
    )


def get_texts(store):
    return {
        paper.name: store.load_document(paper.name).components[0].text for paper in store.list_papers(all_versions=True)
    }


def store_clash(store, name):
    with store.open_writer() as writer:
        writer.put_paper(make_write_with_origin("2401.00001", 2, "Preprint", "arxiv"), corpus="moss")
        writer.put_paper(
            make_write_with_origin("10.1000/a", None, "Article", "article", ["10.1000/a", "PMC123"]), corpus="moss"
        )
        writer.put_paper(make_write_with_origin(name, None, "Upload", "local"), corpus="moss")
        writer.set_review_causes(name, None, {"low_math": "0.5"})
        writer.record_review_decision(name, None, "accepted", "checked")


@pytest.mark.parametrize(
    ("name", "expected"), [("2401.00001v2", "Preprint"), ("2401.00001", "Preprint"), ("PMC123", "Article")]
)
def test_stored_clash_is_repaired_on_first_use(location, store, name, expected):
    store_clash(store, name)
    with Store(location) as reopened:
        assert reopened.load_document(name).components[0].text == expected
        texts = get_texts(reopened)
        (new_name,) = texts.keys() - {"2401.00001v2", "10.1000/a"}
        assert new_name.startswith(f"{name}-") and sorted(texts.values()) == ["Article", "Preprint", "Upload"]
        assert reopened.count_papers(Filters(corpus="moss")) == 3 and not reopened.verify_integrity().faults
        assert [(review.paper, review.note) for review in reopened.list_reviews(status="accepted")] == [
            (new_name, "checked")
        ]


def test_imported_clash_is_repaired(store, tmp_path):
    store_clash(store, "2401.00001v2")
    store.export_corpus("moss", tmp_path / "moss.zip")
    store.create_tenant("other")
    other = store.get_tenant_view("other")
    for _ in range(2):
        other.import_corpus(tmp_path / "moss.zip")
        assert sorted(get_texts(other).values()) == ["Article", "Preprint", "Upload"]
    assert get_texts(other)["2401.00001v2"] == "Preprint"


def test_alias_names_the_fetched_article_and_not_a_file_with_its_doi(store):
    with store.open_writer() as writer:
        writer.put_paper(make_write_with_origin("draft", None, "Draft", "local", ["PMC123"]))
        writer.put_paper(make_write_with_origin("10.1000/a", None, "Article", "article", ["10.1000/a", "PMC123"]))
    assert store.get_paper("PMC123").id == "10.1000/a"
