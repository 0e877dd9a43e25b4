"""Compatibility with stores that released versions wrote, using scripts/keep_store.py. They are never regenerated."""

import hashlib
import json
import lzma
from pathlib import Path

import pytest
from support.store import execute_sql, make_paper_write, put_papers, search_component_ids

from udom.ingest.report import Report
from udom.store import CitedWork, Filters, Store
from udom.store.search.keyword import matching

FIXTURE_DIRECTORY = Path(__file__).parent / "kept"

pytestmark = pytest.mark.parametrize(
    "version", sorted({"0.1.0", *(path.name for path in FIXTURE_DIRECTORY.glob("[0-9]*"))})
)


def read_compressed_fixture(version, name):
    return lzma.decompress((FIXTURE_DIRECTORY / version / f"{name}.xz").read_bytes())


def assert_sample_paper_is_intact(store, expected):
    document = store.load_document("sample")
    assert document.model_dump(mode="json", exclude_defaults=True) == expected["document"]
    for path, digest in expected["files"].items():
        content = store.load_pdf("sample") if path == "pdf" else store.load_file("sample", path)
        assert hashlib.sha256(content).hexdigest() == digest
    assert search_component_ids(store, "trapezoidal rule", Filters(corpus="examples"))
    title = next(
        component.title for component in document.components if component.type == "reference" and component.title
    )
    assert [citing.paper.id for citing in store.list_citing_papers(CitedWork(title=title))] == ["sample"]
    assert [review.note for review in store.list_reviews(status="accepted")] == ["looks right"]
    assert store.verify_integrity().faults == []


def test_released_store_opens_with_all_its_data(version, location, monkeypatch):
    monkeypatch.setattr(matching, "_MAX_SCANNED_DOCUMENTS", 0)  # so that the text index is queried
    database_type = "sqlite" if isinstance(location, Path) else "postgres"
    expected = json.loads(read_compressed_fixture(version, "expected.json"))[database_type]
    if database_type == "sqlite":
        location.parent.mkdir(exist_ok=True)
        location.write_bytes(read_compressed_fixture(version, "udom.db"))
    else:
        execute_sql(location, read_compressed_fixture(version, "postgres.sql").decode())
    with Store(location) as store:
        assert_sample_paper_is_intact(store, expected)
        assert [event.hash for event in store.list_audit_events()] == expected["events"]
        assert store.list_unrelayed_events()["default"][0].sequence == 2
        (batch,) = store.list_batches()
        assert Report.model_validate(batch.report).corpus == "examples"
        assert [outcome.paper for outcome in store.iter_outcomes(batch.id)] == ["sample"]
        lab = store.get_tenant_view(store.find_api_key(expected["key"]).tenant)
        assert [paper.name for paper in lab.list_papers(all_versions=True)] == ["copyv1", "copyv2"]
        put_papers(lab, make_paper_write("copy", 2))
        assert search_component_ids(lab, "moss") == [("copy", "sec:1:p1")] and lab.verify_integrity().faults == []


def test_released_export_imports_with_all_its_data(version, store):
    assert store.import_corpus(FIXTURE_DIRECTORY / version / "corpus.zip").stored == 1
    assert_sample_paper_is_intact(store, json.loads(read_compressed_fixture(version, "expected.json"))["postgres"])
