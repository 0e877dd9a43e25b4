import zipfile

import pytest
from support.store import execute_sql, make_paper_write, put_papers

from udom.store import Corpus, Store, StoreError


@pytest.fixture
def exported_corpus(tmp_path):
    with Store(tmp_path / "other.db") as store:
        put_papers(
            store,
            make_paper_write("moss", 1),
            make_paper_write("moss", 2, "Newer.", causes={"low": "half"}),
            make_paper_write("fern"),
            corpus="plants",
        )
        put_papers(store, make_paper_write("outside"))
        with store.open_writer() as writer:
            writer.record_review_decision("moss", 2, "accepted", "fine")
        assert store.export_corpus("plants", tmp_path / "plants.zip") == 3
        yield store, tmp_path / "plants.zip"


def rewrite_archive(path, transform):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in transform(members).items():
            archive.writestr(name, content)


def test_export_and_import_preserve_the_corpus(store, location, exported_corpus):
    source, path = exported_corpus
    assert store.import_corpus(path).stored == 3
    assert store.list_corpora() == [Corpus(name="plants", papers=2)]
    for name in ("mossv1", "mossv2", "fern"):
        assert store.get_paper(name).digest == source.get_paper(name).digest
        assert (store.load_document(name), store.load_pdf(name)) == (source.load_document(name), source.load_pdf(name))
    assert store.get_paper("fern").provenance == {"engine": "test 1.0", "imported_from": "plants"}
    assert [(review.name, review.note) for review in store.list_reviews(status="accepted")] == [("mossv2", "fine")]
    put_papers(store, make_paper_write("fern", None, "Mine."))
    execute_sql(location, "UPDATE udom_components SET body = replace(body, 'Newer', 'Newex')")
    result = store.import_corpus(path, corpus="copy")
    assert (result.stored, result.unchanged, result.kept) == (0, 1, ["mossv2", "fern"])
    assert store.import_corpus(path, replace=True).stored == 2
    assert store.verify_integrity().faults == []
    assert store.export_corpus("copy", path) == 3


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (lambda all: all | {"papers/2.json": all["papers/2.json"].replace(b"slowly", b"slowlx")}, "hash mismatch"),
        (lambda all: {name: all[name] for name in all if name != "papers/2.json"}, "has no papers/2.json"),
        (lambda all: all | {"corpus.json": all["corpus.json"].replace(b"figures/", b"../")}, "plain relative path"),
        (lambda all: all | {"corpus.json": all["corpus.json"].replace(b"corpus-1", b"corpus-9")}, "newer release"),
        (lambda all: all | {"padding": bytes(30_000_000)}, "more than 100 times"),
    ],
)
def test_corrupted_export_is_rejected_and_stores_nothing(sqlite_store, exported_corpus, transform, message):
    rewrite_archive(exported_corpus[1], transform)
    with pytest.raises(StoreError, match=message):
        sqlite_store.import_corpus(exported_corpus[1])
    assert sqlite_store.list_papers() == sqlite_store.list_audit_events() == []


def test_unreadable_or_unwritable_archive_is_an_error(sqlite_store, exported_corpus, tmp_path):
    source, path = exported_corpus
    path.write_bytes(path.read_bytes()[:-40])
    for invalid_path, message in ((path, "not a valid corpus export"), (tmp_path / "gone.zip", "cannot read")):
        with pytest.raises(StoreError, match=message):
            sqlite_store.import_corpus(invalid_path)
    with pytest.raises(StoreError, match="cannot write"):
        source.export_corpus("plants", tmp_path / "gone" / "out.zip")
