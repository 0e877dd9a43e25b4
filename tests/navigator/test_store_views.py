import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.arxiv_responses import build_feed
from support.file_factories import OTHER_TEXT, SAMPLE_TEXT, make_tex
from support.server import run_server
from typer.testing import CliRunner

import udom
from udom.cli import app

PDF = Path(__file__).parents[2] / "examples" / "sample" / "paper.pdf"


@pytest.fixture
def library(tmp_path, host, monkeypatch):
    """An empty library that sends all its HTTP requests to the stub server."""
    monkeypatch.setenv("UDOM_PUBLISHERS_URL", host.url)
    with udom.Library(home=tmp_path / "home", jobs=1) as empty_library:
        yield empty_library


def test_the_library_lists_filters_and_searches(open_page, viewer_url):
    page = open_page(f"{viewer_url}#/")
    entries = page.locator(".entry")
    expect(entries).to_have_count(5)
    expect(entries.filter(has_text="revised")).to_contain_text("Retracted")
    page.get_by_role("combobox", name="Grade").select_option("BC")
    expect(entries).to_have_text([re.compile("draft")])
    page.get_by_role("combobox", name="Grade").select_option("")
    expect(entries).to_have_count(5)

    page.locator("h1").click()
    page.keyboard.press("/")
    page.keyboard.type("aliasing")
    hit = page.locator(".hit", has_text=re.compile(r"sample\s"))
    expect(hit.locator("mark")).to_have_text(["aliasing"])
    hit.get_by_role("link").click()
    expect(page.locator(".part.chosen")).to_contain_text("called aliasing")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("aliasing")
    page.get_by_role("searchbox").fill("zzyzx")
    expect(page.get_by_text("Nothing found")).to_be_visible()


def test_batch_view_shows_statistics_and_lists_the_worst_papers_first(open_page, viewer_url, populated_home):
    page = open_page(f"{viewer_url}#/batch?id={populated_home.last}")
    expect(page.locator(".tiles .value").first).to_have_text("3")
    expect(page.locator(".card", has_text="nine dimensions").locator(".tick")).to_have_count(9)
    expect(page.locator(".trend circle")).to_have_count(2)
    assert sum(map(int, page.locator(".histogram .bar").all_inner_texts())) == 2
    expect(page.locator(".entry")).to_have_text([re.compile(text) for text in ("broken.pdf", "draft", "sample")])
    expect(page.locator(".entry [data-under]")).to_have_text([re.compile(r"Math 0\.\d\d")])
    page.get_by_role("combobox", name="Outcome").select_option("failed")
    expect(page.locator(".entry")).to_have_text([re.compile("unknown kind")])

    page.get_by_role("link", name="Guessed math").click()
    expect(page.locator(".entry.review")).to_have_text([re.compile("Trapezoidal Rule.*draft.*guessed from glyphs")])

    page.get_by_role("link", name="Batches").click()
    expect(page.locator(".entry h2 code")).to_have_text([populated_home.last, populated_home.first])

    page.get_by_role("button", name="Menu").click()
    expect(page.locator(".menu-batches code")).to_have_text([populated_home.last, populated_home.first])
    page.get_by_role("dialog").get_by_role("link", name=populated_home.first).click()
    expect(page.locator("h1")).to_have_text(populated_home.first)


def test_batch_directory_contains_no_paper_by_default(open_page, populated_home):
    batch_directory = populated_home.site.with_name(populated_home.first)
    page = open_page((batch_directory / "viewer.html").as_uri())
    expect(page.locator("h1")).to_have_text(populated_home.first)
    expect(page.locator(".entry h3")).to_have_text("Two Speeds of the Trapezoidal Rule")
    expect(page.locator(".entry a")).to_have_count(0)
    assert not any(b"aliasing" in path.read_bytes() for path in batch_directory.rglob("*") if path.is_file())
    page.get_by_role("link", name="Library").click()
    expect(page.locator(".notice")).to_contain_text(f"udom viewer {populated_home.first}")
    for route, expected_text in (
        ("compare", "udom compare"),
        ("diff", "udom diff"),
        ("read?paper=draft", "does not hold"),
    ):
        page.goto(f"{(batch_directory / 'viewer.html').as_uri()}#/{route}")
        expect(page.locator(".notice")).to_contain_text(expected_text)


def test_the_output_of_convert_opens_from_a_static_host(open_page, tmp_path):
    assert CliRunner().invoke(app, ["convert", str(PDF), "-o", str(tmp_path / "out"), "--viewer"]).exit_code == 0
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as static_server:
        threading.Thread(target=static_server.serve_forever, daemon=True).start()
        try:
            page = open_page(f"http://127.0.0.1:{static_server.server_port}/out/viewer.html")
            page.get_by_role("link", name="Two Speeds").click()
            page.get_by_role("link", name="Proof").click()
            page.get_by_alt_text("Page 1").evaluate("image => image.decode()")
            page.close()
        finally:
            static_server.shutdown()


def test_corpus_filter_compare_and_diff_views_show_results(open_page, navigator_url):
    page = open_page(navigator_url)
    page.get_by_role("combobox", name="Corpus", exact=True).select_option("drafts")
    expect(page.locator(".entry")).to_have_text([re.compile("draft")])

    page.get_by_role("link", name="Compare").click()
    page.get_by_label("Paper 1").fill("sample")
    page.get_by_label("Paper 2").fill("revised")
    page.keyboard.press("Enter")
    expect(page.locator(".card", has_text="Equations").locator(".match").first.locator(".katex")).to_have_count(2)
    expect(page.locator(".card", has_text="References").last).to_contain_text("Abramowitz")

    page.get_by_role("link", name="Diff").click()
    page.get_by_label("Paper", exact=True).fill("sample")
    page.get_by_label("Newer paper").fill("revised")
    page.keyboard.press("Enter")
    expect(page.locator(".change", has_text="Footnote").locator("del, ins")).to_have_text(["signal", "image"])
    expect(page.locator(".change td ins")).to_have_text("0.777")
    page.locator(".change", has_text="Removed").get_by_role("link").click()
    expect(page.locator(".part.chosen")).to_contain_text("We apply the rule")


def test_papers_are_added_by_id_and_by_drop_and_then_reviewed(open_page, library, host):
    host.set_responses("/api/query", build_feed("2401.00001v1"))
    host.set_responses("/pdf/2401.00001v1", PDF.read_bytes())
    with run_server(library) as url:
        page = open_page(url)
        expect(page.locator(".notice")).to_contain_text("udom ingest")
        # Report the batch as running until the progress bar is visible.
        page.route("**/api/batches/run-*", lambda route: route.fulfill(json={"status": "running"}))
        page.get_by_label("Ids of papers").fill("arXiv: 2401.00001,")
        with page.expect_request("**/api/batches/run-*"):
            page.keyboard.press("Enter")
        expect(page.get_by_role("progressbar")).to_be_visible()
        page.unroute_all()
        expect(page.locator(".outcomes").get_by_role("link")).to_have_attribute("href", "#/read?paper=2401.00001v1")
        expect(page.locator(".entry")).to_have_text([re.compile("2401.00001v1")])

        page.evaluate(
            """bytes => {
                const dataTransfer = new DataTransfer();
                dataTransfer.items.add(new File([Uint8Array.from(bytes, c => c.charCodeAt(0))], "dropped.pdf"));
                document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
            }""",
            PDF.read_bytes().decode("latin-1"),
        )
        expect(page.locator(".entry")).to_have_count(2)
        page.locator("[type=file]").set_input_files({"name": "junk.pdf", "mimeType": "", "buffer": b"no paper"})
        expect(page.locator(".outcomes").first).to_contain_text(re.compile("Failed.*junk"))

        page.get_by_role("link", name="Review").click()
        page.get_by_role("group", name="dropped").get_by_role("button", name="Rerun").click()
        expect(page.locator(".reruns .outcomes")).to_contain_text("Trapezoidal Rule")
        for name, action in (("dropped", "Reject"), ("2401.00001v1", "Accept")):
            page.get_by_role("group", name=name).get_by_role("button", name=action).click()
            page.get_by_role("dialog").get_by_role("textbox").fill(f"{action} it")
            page.keyboard.press("Enter")
            expect(page.locator(".toasts")).to_have_text(f"1 paper {action.lower()}ed")
        expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert [paper.paper for paper in library.papers()] == ["2401.00001"]
    decisions = {review.name: (review.status, review.note) for review in library.reviews.list_reviews(status=None)}
    assert decisions == {"dropped": ("rejected", "Reject it"), "2401.00001v1": ("accepted", "Accept it")}


def test_page_prompts_for_an_api_key_until_it_is_valid(open_page, populated_home, tmp_path):
    shutil.copytree(populated_home.home, tmp_path / "home", ignore=shutil.ignore_patterns("runs"))
    with udom.Library(home=tmp_path / "home") as library, run_server(library, require_keys=True) as url:
        _, key = library.store.create_api_key("reader", read_only=True)
        page = open_page(f"{url}/#/proof?paper=sample", tolerated="401")
        page.get_by_label("Key", exact=True).fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("The server did not accept that key.")
        page.get_by_label("Key", exact=True).fill(f" {key} ")
        page.keyboard.press("Enter")
        expect(page.get_by_alt_text("Page 1")).to_be_visible()
        page.goto(f"{url}/#/review")
        expect(page.locator(".entry.review")).to_have_count(1)
        expect(page.get_by_role("button", name="Accept")).to_have_count(0)


def test_theme_follows_the_system_until_the_user_selects_one(open_page, viewer_url):
    page = open_page(viewer_url, color_scheme="dark")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "light")


def test_dropped_reference_list_adds_its_papers(open_page, library, host):
    host.set_responses("/api/query", build_feed("2401.00001v1"))
    host.set_responses("/pdf/2401.00001v1", PDF.read_bytes())
    with run_server(library) as url:
        page = open_page(url)
        expect(page.locator(".drop-zone")).to_be_visible()
        page.evaluate(
            """text => {
                const dataTransfer = new DataTransfer();
                dataTransfer.items.add(new File([text], "library.bib"));
                document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
            }""",
            "@misc{a, eprint={2401.00001}}\n@book{b, title={Ferns}}",
        )
        expect(page.locator(".entry")).to_have_text([re.compile("2401.00001v1")])
        expect(page.locator(".outcomes")).to_contain_text("library.bib, entry b")


def test_each_dropped_document_is_converted_or_listed_as_skipped(open_page, library):
    files = {"alpha.tex": make_tex().decode(), "beta.tex": make_tex(OTHER_TEXT).decode(), "gamma.docx": "x"}
    with run_server(library) as url:
        page = open_page(url)
        expect(page.locator(".drop-zone")).to_be_visible()
        page.evaluate(
            """files => {
                const dataTransfer = new DataTransfer();
                for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
                document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
            }""",
            files,
        )
        expect(page.locator(".outcomes li", has=page.locator("[data-state=skipped]"))).to_contain_text("gamma.docx")
    assert SAMPLE_TEXT in udom.to_markdown(library.document("alpha"))
    assert OTHER_TEXT in udom.to_markdown(library.document("beta"))
