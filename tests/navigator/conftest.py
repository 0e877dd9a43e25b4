import os
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright
from support.navigator_papers import XSS_SVG, build_long_document, build_revised_document, build_xss_document
from support.server import run_server

import udom
from udom.navigator import add_viewer_paper, prepare_viewer_paper
from udom.store import PaperWrite
from udom.tools.management.viewer import add_batch_papers_to_viewer

SAMPLE = Path(__file__).parents[2] / "examples" / "sample"
TIMEOUT_MS = 60_000  # long enough for a loaded machine


@pytest.fixture(scope="session")
def populated_home(tmp_path_factory):
    """A read-only home with two batches: a grade B draft; then the sample paper, the draft and a corrupt file."""
    directory = tmp_path_factory.mktemp("navigator")
    shutil.copy(SAMPLE / "paper.pdf", directory / "draft.pdf")
    (directory / "broken.pdf").write_text("no paper")
    with udom.Library(home=directory / "home", model="none", jobs=1, tenant="default") as library:
        first_batch = library.ingest(directory / "draft.pdf", corpus="drafts")
        last_batch = library.ingest(SAMPLE, directory / "draft.pdf", directory / "broken.pdf")
        store, site_directory = library.store, library.batches.get_directory(last_batch.id)
        sample, pdf = store.load_document("sample"), store.load_pdf("sample")
        files = {
            path: store.load_file("sample", path)
            for component in sample.components
            for path in getattr(component, "images", [])
        }
        for entry in (
            PaperWrite(build_revised_document(sample), files, pdf),
            PaperWrite(build_xss_document(sample), {"figures/drawn.svg": XSS_SVG}),
            PaperWrite(build_long_document(sample)),
        ):
            with store.open_writer() as writer:
                writer.put_paper(entry)
            add_viewer_paper(
                site_directory, prepare_viewer_paper(entry.document, entry.files, entry.pdf), entry.document.id
            )
        assert dict(add_batch_papers_to_viewer(library.store, library.settings, library.pool, last_batch.id)) == {
            "sample": None,
            "draft": None,
        }
    return SimpleNamespace(
        home=directory / "home", site=site_directory, first=first_batch.id, last=last_batch.id, sample=sample
    )


@pytest.fixture(scope="session")
def navigator_url(populated_home):
    with udom.Library(home=populated_home.home, model="none", tenant="default") as library, run_server(library) as url:
        yield f"{url}/"


@pytest.fixture(scope="module")
def browser():
    """Chromium, scoped to a module: while Playwright runs, this thread cannot start another event loop."""
    if not (executable := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def open_page(browser):
    """A function that opens a URL and returns the page.

    The test fails on any console error, and on any request to another origin.
    """
    contexts, errors = [], []

    def open_url(url, *, tolerated=None, **options):
        context = browser.new_context(
            **{"viewport": {"width": 1280, "height": 800}, "reduced_motion": "reduce"} | options
        )
        contexts.append(context)
        context.set_default_timeout(TIMEOUT_MS)
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        origin = "file:" if url.startswith("file:") else "/".join(url.split("/")[:3]) + "/"

        def on_console(message):
            if message.type in ("error", "warning") and not (tolerated and re.search(tolerated, message.text)):
                errors.append(message.text)

        page = context.new_page()
        page.on("console", on_console)
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on(
            "request", lambda request: request.url.startswith((origin, "data:", "blob:")) or errors.append(request.url)
        )
        page.goto(url)
        return page

    yield open_url
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture(params=["served", "disk"])
def viewer_url(request, populated_home):
    """The Navigator's URL, parametrized over a server and a batch directory."""
    return (
        request.getfixturevalue("navigator_url")
        if request.param == "served"
        else (populated_home.site / "viewer.html").as_uri()
    )
