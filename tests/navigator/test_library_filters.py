import pytest
from playwright.sync_api import expect
from support.server import run_server
from support.store import make_paper_write, put_papers

import udom
from udom.navigator import add_viewer_paper, prepare_viewer_paper, write_viewer


@pytest.fixture(params=["served", "disk"])
def url(request, tmp_path):
    entries = [make_paper_write("dated", published="2020"), make_paper_write("undated", grade="B")]
    if request.param == "disk":
        for paper_entry in entries:
            add_viewer_paper(tmp_path, prepare_viewer_paper(paper_entry.document, {}, None), paper_entry.document.id)
        yield write_viewer(tmp_path).as_uri()
        return
    with udom.Library(home=tmp_path / "home") as library, run_server(library) as server_url:
        put_papers(library.store, *entries)
        yield f"{server_url}/"


def test_a_year_filter_counts_the_papers_with_no_year(open_page, url):
    page = open_page(url)
    for query, note, entry_count in (
        ("year_from=2000", "hid 1 paper with no year", 1),
        ("query=moss&year_to=1999", "hid 1 paper with no year", 0),
        ("year_from=soon", "“soon” is not a four-digit year", 2),
    ):
        page.goto(f"{url}#/?{query}")
        expect(page.locator(".entry")).to_have_count(entry_count)
        expect(page.locator(".note")).to_contain_text(note)


def test_an_unknown_filter_value_stays_and_is_reported(open_page, url):
    page = open_page(url)
    for name in ("corpus", "grade", "type"):
        page.goto(f"{url}#/?query=moss&{name}=no-{name}")
        expect(page.get_by_role("alert")).to_contain_text(f"“no-{name}” is unknown")
        expect(page.locator(f"[name={name}] :checked")).to_have_text(f"no-{name} (unknown)")
        assert page.url.endswith(f"{name}=no-{name}") and page.locator(".entry").count() == 0
        page.locator(f"[name={name}]").select_option("")
        expect(page.locator(".entry")).to_have_count(2)
    for route, expected_text in (
        ("?grade=b", "undated"),
        ("?corpos=x", "The filter “corpos” is unknown"),
        ("?grade=A&grade=B", "“grade” takes one value"),
        ("review?cause=typo", "No open review has the cause “typo”"),
        ("review?status=typo", "The status “typo” is unknown"),
    ):
        page.goto(f"{url}#/{route}")
        expect(page.locator(".entry, .notice")).to_contain_text([expected_text])
        expect(page.locator(".entry, .notice")).to_have_count(1)
