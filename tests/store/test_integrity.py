from pathlib import Path

import pytest
from support.store import execute_sql, make_paper_write, put_papers

from udom.store import CitedWork, CorruptionError, Store, StoreError


def test_every_read_detects_a_changed_byte(store, location, tmp_path):
    put_papers(
        store,
        make_paper_write("moss", 1, references=[{"doi": "10.1/a"}]),
        make_paper_write("fern", None, "Fronds."),
        corpus="plants",
    )
    execute_sql(
        location, "UPDATE udom_components SET body = replace(replace(body, 'slowly', 'slowlx'), '10.1/a', '10.1/b')"
    )
    for read in (
        lambda: store.load_document("moss"),
        lambda: store.load_component("moss", "sec:1:p1"),
        lambda: store.load_section("moss", "sec:1"),
        lambda: store.search_keywords("walls"),
        lambda: store.export_corpus("plants", tmp_path / "plants.zip"),
    ):
        with pytest.raises(CorruptionError, match="component sec:1:p1 of mossv1"):
            read()
    with pytest.raises(CorruptionError, match="component ref:1 of mossv1"):
        store.list_citing_papers(CitedWork(doi="10.1/a"))
    assert [fault.split()[4] for fault in store.verify_integrity().faults] == ["sec:1:p1", "ref:1"]
    assert not list(tmp_path.glob("*.zip")) + list(tmp_path.glob(".*.partial"))
    assert store.load_component("moss", "fig:1") and store.load_document("fern")


def test_corruption_is_detected_and_repaired_by_storing_again(store, location):
    summary = "replace(CAST(summary AS text), 'field', 'fielx')" + ("" if isinstance(location, Path) else "::jsonb")
    delete_statement = "DELETE FROM udom_components WHERE id = 'fig:1'"
    for statement, read, message in [
        (f"UPDATE udom_documents SET summary = {summary}", store.list_papers, "the summary of moss"),
        (
            "UPDATE udom_heads SET body = replace(body, 'field', 'fielx')",
            lambda: store.load_document_header("moss"),
            "header of moss",
        ),
        ("UPDATE udom_files SET content = substr(content, 2)", lambda: store.load_pdf("moss"), "the PDF of moss"),
        ("DELETE FROM udom_files", lambda: store.load_file("moss", "figures/1.png"), "figures/1.png of moss"),
        (delete_statement, lambda: store.load_component("moss", "fig:1"), "has 4 components, expected 5"),
        (delete_statement, lambda: store.load_section("moss", "sec:1"), "number 4 of moss is missing"),
        (delete_statement, lambda: store.search_keywords("lichen"), "number 4 of moss is missing"),
        (
            "UPDATE udom_components SET id = 'fig:2' WHERE id = 'fig:1'",
            lambda: store.load_section("moss", "fig:2"),
            "fig:2",
        ),
    ]:
        put_papers(store, make_paper_write("moss"))
        assert store.verify_integrity().faults == []
        execute_sql(location, statement)
        with pytest.raises(CorruptionError, match=message):
            read()
        assert store.verify_integrity().faults, statement


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        ("DELETE FROM udom_documents", "moss is missing, though the audit trail records no removal"),
        ("UPDATE udom_documents SET newest = false", "moss is wrongly marked as old"),
        ("DELETE FROM udom_passages WHERE ordinal = 1", "the search entries of moss do not match its content"),
        ("DELETE FROM udom_facets WHERE kind = 'grade'", "the search entries of moss do not match its content"),
    ],
)
def test_verify_detects_corruption_that_reads_do_not(sqlite_store, tmp_path, statement, fault):
    put_papers(sqlite_store, make_paper_write("moss"))
    execute_sql(tmp_path / "udom.db", statement)
    assert sqlite_store.verify_integrity().faults == [fault]


@pytest.mark.parametrize(
    ("before", "after", "expected_location"),
    [(b"grows slowly", b"grows slowl\xff", "component sec:1:p1"), (b'"has_pdf": ', b'"has_pdf"; ', "the summary")],
)
def test_byte_changed_in_the_database_file_is_detected(tmp_path, before, after, expected_location):
    path = tmp_path / "udom.db"
    with Store(path) as store:
        put_papers(store, make_paper_write("moss"))
    path.write_bytes(path.read_bytes().replace(before, after))
    with Store(path) as store:
        with pytest.raises(CorruptionError, match=f"{expected_location} of moss"):
            store.load_document("moss")
        assert expected_location in store.verify_integrity().faults[0]


def test_corrupted_database_index_is_detected(tmp_path):
    path = tmp_path / "udom.db"
    with Store(path) as store:
        put_papers(store, make_paper_write("moss"))
        assert store.check_database_pages() == []
    ((page, size),) = execute_sql(
        path, "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = 'udom_documents_paper'"
    )
    content = path.read_bytes()
    offset = content.index(b"moss", (page - 1) * size)
    path.write_bytes(content[:offset] + b"b" + content[offset + 1 :])
    with Store(path) as store:
        assert "udom_documents_paper" in store.check_database_pages()[0]


def test_non_database_file_is_not_modified(tmp_path):
    path = tmp_path / "udom.db"
    path.write_text("my notes " * 100)
    with Store(path) as store, pytest.raises(StoreError, match="is damaged"):
        store.list_papers()
    assert path.read_text() == "my notes " * 100
