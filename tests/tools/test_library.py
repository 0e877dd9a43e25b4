import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import library as library_support

import udom
from udom.config import UsageError
from udom.store import RecordNotFoundError


@pytest.mark.parametrize(
    ("raw_name", "expected_name"),
    [
        ("2401.00002", "2401.00002v3"),
        (" arXiv:2401.00002V1 ", "2401.00002v1"),
        ("https://arxiv.org/pdf/2401.00002v1.pdf", "2401.00002v1"),
        ("https://doi.org/10.48550/arXiv.2401.00002", "2401.00002v3"),
        ("growing ferns indoors", "2401.00002v3"),
        ("MOSSES", "Mosses"),
        ("https://doi.org/10.1234/MOSS.1", "Mosses"),
    ],
)
def test_paper_is_resolved_by_id_url_doi_or_title(library, raw_name, expected_name):
    assert library.paper(raw_name).name == expected_name


def test_missing_version_error_lists_the_stored_versions(library):
    with pytest.raises(RecordNotFoundError, match=r"use 2401\.00002v1 or 2401\.00002v3"):
        library.paper("2401.00002v2")


@pytest.mark.parametrize("name", ["", "nothing", "\0", "\ud800", "x" * 100_000], ids=lambda name: ascii(name[:8]))
def test_unknown_paper_name_raises_a_short_error(library, name):
    with pytest.raises(RecordNotFoundError, match="add it first") as error:
        library.paper(name)
    assert len(str(error.value)) < 200


def test_papers_lists_newest_versions_unless_all_are_requested(library):
    assert [(paper.paper, paper.version) for paper in library.papers()] == [
        ("2401.00002", 3),
        ("Mosses", None),
        ("sample", None),
    ]
    assert [paper.version for paper in library.papers(paper="arXiv:2401.00002", all_versions=True)] == [1, 3]
    assert [paper.version for paper in library.papers(paper="arXiv:2401.00002v1")] == [1]


def test_results_include_their_location_and_omit_empty_fields(library):
    passage = json.loads(library.read("sample", "eq:2").model_dump_json())
    assert list(passage) == ["paper", "version", "grade", "component", "page", "type", "section", "text", "tokens"]
    assert json.loads(library.read("mosses", "eq:1").model_dump_json())["retracted"] is True


def test_add_reports_the_ingest_status(empty_library, tmp_path):
    (tmp_path / "moss.tex").write_text(library_support.build_latex_document(library_support.MOSSES_LATEX, "On Mosses"))
    added = empty_library.add(tmp_path / "moss.tex", corpus="green")
    assert (added.paper, added.title, added.status) == ("moss", "On Mosses", "stored")
    assert empty_library.add(tmp_path / "moss.tex").status == "unchanged"
    assert [paper.paper for paper in empty_library.papers(corpus="green")] == ["moss"]
    with pytest.raises(UsageError):
        empty_library.add(str(tmp_path / "moss.tex"), identifiers_only=True)
    (tmp_path / "bad.pdf").write_bytes(b"%PDF-1.4 and no more")
    with pytest.raises(udom.UdomError, match=r"bad\.pdf was not added: \w"):
        empty_library.add(tmp_path / "bad.pdf")


def test_remove_deletes_every_version_unless_one_is_named(library, empty_library):
    for version in (1, 2, 3):
        library_support.store_document(empty_library, library.document("mosses"), "2401.00009", version)
    assert empty_library.remove("https://arxiv.org/abs/2401.00009v3") == ["2401.00009v3"]
    assert sorted(empty_library.remove("arXiv:2401.00009")) == ["2401.00009v1", "2401.00009v2"]


def test_tools_work_on_both_databases_and_isolate_tenants(library, location):
    with udom.Library() as default_tenant:
        for name in ("mosses", "2401.00002v1", "2401.00002v3"):
            document = library.document(name)
            library_support.store_document(default_tenant, document, document.id, document.version)
        default_tenant.store.create_tenant("other")
        other_tenant = default_tenant.for_tenant("other")
        calls = [
            lambda target: target.outline("On Mosses"),
            lambda target: target.read("mosses", "sec:1"),
            lambda target: target.context("mosses", "eq:1"),
            lambda target: target.table("mosses", "Table 1"),
            lambda target: target.compare(["mosses", "2401.00002"]),
            lambda target: target.diff("2401.00002"),
            lambda target: target.export("mosses", "csv"),
        ]
        for call in calls:
            assert call(default_tenant) == call(library)
            with pytest.raises(RecordNotFoundError):
                call(other_tenant)
        assert (
            default_tenant.find_quote("mosses grow slowly").found
            and not other_tenant.find_quote("mosses grow slowly").matches
        )
        assert (default_tenant.cited_by("2501.00001").total, other_tenant.cited_by("2501.00001").total) == (1, 0)
        assert other_tenant.papers() == [] and other_tenant.settings.tenant == "other"


def test_shared_resource_is_created_once_across_threads(empty_library):
    factory_calls = []
    with ThreadPoolExecutor(8) as threads:
        resources = list(
            threads.map(
                lambda _: empty_library.for_tenant("a").get_shared_resource(
                    "x", lambda: factory_calls.append(1) or object()
                ),
                range(50),
            )
        )
    assert factory_calls == [1] and len(set(resources)) == 1
