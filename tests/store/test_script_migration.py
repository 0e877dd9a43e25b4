"""A store, a dump and an export that release 0.1.0 wrote from `yeast.xml`, with 10⁷ stored as "107" and a span.

The tenant `default` ingested the article into the corpus `examples`, and the tenant `lab` imported the export.
"""

import json
import lzma
import os
from pathlib import Path

import httpx
import pytest
from support.server import connect_mcp_client, run_server
from support.store import execute_sql

import udom
from udom.navigator.clipboard import build_clipboard_texts
from udom.store import CitedWork, Store
from udom.store.search.keyword import matching
from udom.store.search.semantic.passages import split_into_passages

FIXTURE_DIRECTORY = Path(__file__).parent / "kept" / "scripts-0.1.0"
SENTENCE = "Each flask was seeded with 10⁷ cells and kept under CO₂ overnight."
PARAGRAPH_ID = "sec:flasks-of-109-spores:p1"


def restore_store(location):
    if isinstance(location, Path):
        location.parent.mkdir(exist_ok=True)
        location.write_bytes(lzma.decompress((FIXTURE_DIRECTORY / "udom.db.xz").read_bytes()))
    else:
        execute_sql(location, lzma.decompress((FIXTURE_DIRECTORY / "postgres.sql.xz").read_bytes()).decode())


def assert_scripts_are_encoded(store):
    assert store.verify_integrity().faults == []
    assert store.load_component("yeast", PARAGRAPH_ID).section == "Flasks of 10⁹ spores"
    for query in ("seeded 10⁷", "10^7 cells", "CO2 overnight", '"with 10⁷ cells"'):
        hit = store.search_keywords(query)[0]
        assert (hit.snippet, hit.section, hit.all_words) == (SENTENCE, "Flasks of 10⁹ spores", True)
    assert PARAGRAPH_ID not in [hit.component for hit in store.search_keywords("107")]
    assert store.search_keywords("105") == []
    assert "2019^[1] and yields V_(max)" in store.search_keywords("2019 Vmax")[0].snippet
    assert [citing.paper.id for citing in store.list_citing_papers(CitedWork(title="Diluting 10⁸ spores"))] == ["yeast"]


@pytest.fixture
def library(tmp_path):
    restore_store(tmp_path / "udom.db")
    with udom.Library(home=tmp_path, model="none") as opened:
        yield opened


def test_every_tenant_of_a_store_is_migrated(location, monkeypatch):
    monkeypatch.setattr(matching, "_MAX_SCANNED_DOCUMENTS", 0)  # so that the text index is queried
    restore_store(location)
    with Store(location) as store:
        assert_scripts_are_encoded(store)
        assert_scripts_are_encoded(store.get_tenant_view("lab"))
        assert store.import_corpus(FIXTURE_DIRECTORY / "corpus.zip").unchanged == 1
        with store.open_writer() as writer:
            writer.remove_paper("yeast")
    assert execute_sql(location, "SELECT term FROM udom_terms WHERE tenant = 'default'") == []


def test_the_migration_sees_every_tenant_under_row_security(postgres):
    url = postgres.create_database("owner")
    restore_store(url)
    with Store(url) as store:
        assert_scripts_are_encoded(store.get_tenant_view("lab"))


def test_an_export_is_imported_with_encoded_scripts(store):
    assert store.import_corpus(FIXTURE_DIRECTORY / "corpus.zip").stored == 1
    assert_scripts_are_encoded(store)


def test_a_corrupted_document_does_not_stop_the_migration(tmp_path):
    restore_store(path := tmp_path / "udom.db")
    execute_sql(
        path, "UPDATE udom_components SET body = replace(body, 'flask was', 'jar was') WHERE tenant = 'default'"
    )
    with Store(path) as store:
        assert [PARAGRAPH_ID in fault for fault in store.verify_integrity().faults] == [True]
        assert_scripts_are_encoded(store.get_tenant_view("lab"))


def test_every_export_format_keeps_scripts(library):
    assert "10<sup>7</sup> cells" in library.export("yeast").text
    assert "10<sup>7</sup> cells" in library.export("yeast", "github").text
    assert SENTENCE in library.export("yeast", "chunks").text
    assert SENTENCE in [
        component["text"] for component in json.loads(library.export("yeast", "json").text)["components"]
    ]
    assert library.export("yeast", "csv").text.splitlines() == ["Dose,Rate", "10⁵,0.53^(a)", "10⁶,-0.25"]
    assert r"title = {{Diluting 10\textsuperscript{8} spores}}" in library.export("yeast", "bibtex").text
    document = library.document("yeast")
    assert SENTENCE in [passage.text for passage in split_into_passages(document)]
    assert r"10\textsuperscript{7} cells" in build_clipboard_texts(document)[PARAGRAPH_ID]["latex"]


def test_a_quote_matches_in_each_output_format_but_not_with_another_number(library):
    document = library.document("yeast")
    quotes = [SENTENCE, "seeded with 10^7 cells", "seeded with $10^{7}$ cells", "kept under CO2 overnight"]
    quotes += ["dates from 2019^[1] and yields V_(max)", "dates from 2019 and yields Vmax"]
    quotes += ["dates from 2019<sup>[1](#ref:1)</sup> and yields V<sub>max</sub> directly"]
    for quote in [*quotes, *build_clipboard_texts(document)[PARAGRAPH_ID].values()]:
        assert library.find_quote(quote, "yeast").found, quote
    result = library.find_quote("flask was seeded with 107 cells", "yeast")
    assert (result.found, result.matches[0].text) == (False, SENTENCE)


@pytest.mark.anyio
async def test_rest_and_mcp_keep_scripts(library):
    with run_server(library) as url:
        async with httpx.AsyncClient(base_url=url, timeout=60) as client:
            assert SENTENCE in (await client.get("/api/document", params={"paper": "yeast"})).text
            response = await client.get("/api/export", params={"paper": "yeast", "format": "github"})
            assert "10<sup>7</sup> cells" in response.text
        async with connect_mcp_client(url) as client:
            for tool, arguments, expected in [
                ("read", {"paper": "yeast"}, SENTENCE),
                ("search", {"query": "seeded"}, SENTENCE),
                ("outline", {"paper": "yeast"}, "Flasks of 10⁹ spores"),
                ("table", {"paper": "yeast", "component": "tab:1"}, "10⁵"),
            ]:
                assert expected in (await client.call_tool(tool, arguments)).content[0].text


@pytest.mark.parametrize("is_corrupted", [False, True])
def test_read_only_store_is_verified_without_its_search_entries(tmp_path, monkeypatch, caplog, is_corrupted):
    restore_store(path := tmp_path / "udom.db")
    if is_corrupted:
        execute_sql(path, "UPDATE udom_components SET body = replace(body, 'flask was', 'jar was')")
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    with Store(path) as store:
        assert [PARAGRAPH_ID in fault for fault in store.verify_integrity().faults] == [True] * is_corrupted
    assert "search entries are not checked" in caplog.text
