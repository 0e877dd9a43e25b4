import pytest
from playwright.sync_api import expect
from support.server import run_server
from support.store import make_paper_write, put_papers

import udom


@pytest.fixture
def library(tmp_path):
    with udom.Library(home=tmp_path / "home") as library:
        texts = (f"𝔸𝔹 on [-1,1] is {word} for $e^{{+}}$ on [0,1-]" for word in ("small", "large"))
        put_papers(library.store, *(make_paper_write("note", version, text) for version, text in enumerate(texts, 1)))
        yield library


def test_only_the_edit_ranges_are_marked(open_page, library):
    with run_server(library) as url:
        page = open_page(f"{url}/#/diff?paper=note")
        expect(page.locator(".change").locator("del, ins")).to_have_text(["small", "large"])
        expect(page.locator(".change .snippet")).to_contain_text("[-1,1] is small large for")
