import pytest
from playwright.sync_api import expect
from support.server import run_server
from support.store import make_paper_write, put_papers

import udom

CAUSES = {"text_lost": "half"}


@pytest.fixture
def library(tmp_path):
    with udom.Library(home=tmp_path / "home") as library:
        put_papers(library.store, make_paper_write("moss", causes=CAUSES))
        yield library


def reject_moss(page):
    page.get_by_role("group", name="moss").get_by_role("button", name="Reject").click()
    page.get_by_role("dialog").get_by_role("button", name="Reject").click()


def enter_key(page, secret):
    page.get_by_label("Key", exact=True).fill(secret)
    page.keyboard.press("Enter")


def test_a_stale_rejection_is_refused_and_the_queue_reloaded(open_page, library):
    with run_server(library) as url:
        page = open_page(f"{url}/#/review", tolerated="409")
        expect(page.locator(".entry.review")).to_contain_text("A field study")
        put_papers(library.store, make_paper_write("moss", title="Corrected", causes=CAUSES))
        reject_moss(page)
        expect(page.get_by_role("alert")).to_contain_text("has changed since it was listed")
        expect(page.locator(".entry.review")).to_contain_text("Corrected")
        assert library.store.count_papers() == 1
        page.keyboard.press("Escape")
        reject_moss(page)
        expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert library.store.count_papers() == 0


def test_request_with_a_revoked_key_is_not_retried_with_the_next_key(open_page, library):
    library.store.create_tenant("other")
    other_store = library.store.get_tenant_view("other")
    put_papers(other_store, make_paper_write("moss", title="Of the other tenant", causes=CAUSES))
    (key, secret), (_, other_secret) = library.store.create_api_key(), other_store.create_api_key()
    with run_server(library, require_keys=True) as url:
        page = open_page(f"{url}/#/review", tolerated="401")
        methods = []
        page.on("request", lambda request: methods.append(request.method))
        enter_key(page, secret)
        expect(page.locator(".entry.review")).to_contain_text("A field study")
        library.store.revoke_api_key(key.id)
        reject_moss(page)
        expect(page.get_by_text("Your action was not carried out")).to_be_visible()
        enter_key(page, other_secret)
        expect(page.locator(".entry.review")).to_contain_text("Of the other tenant")
        expect(page.get_by_role("dialog")).to_have_count(0)
    assert methods.count("POST") == library.store.count_papers() == other_store.count_papers() == 1
