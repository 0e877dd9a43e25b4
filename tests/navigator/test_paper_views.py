import re

from playwright.sync_api import expect
from support.navigator_papers import XSS_PAYLOAD


def locate_component(page, component_id):
    return page.locator(f'.part[data-id="{component_id}"]')


def wait_for_stable_layout(page):
    """Wait until nearby formulas and fonts are rendered, since a layout shift moves a link from under the pointer."""
    expect(page.locator(".near .katex").first).to_be_attached()
    expect(page.locator(".near :is([data-waiting], .loading)")).to_have_count(0)
    page.evaluate("document.fonts.ready")


def copy_to_clipboard(page, label):
    """Click the Copy button for `label`, and return the clipboard's text."""
    page.get_by_role("button", name=f"Copy {label}").click()
    expect(page.locator(".toasts")).to_have_text(f"{label} copied")
    return page.evaluate("navigator.clipboard.readText()")


def test_read_view_typesets_previews_and_copies(open_page, viewer_url):
    page = open_page(f"{viewer_url}#/read?paper=sample")
    expect(page.locator("h1")).to_have_text("Two Speeds of the Trapezoidal Rule")
    expect(locate_component(page, "eq:1").locator(".katex-display")).to_be_visible()

    wait_for_stable_layout(page)
    locate_component(page, "sec:1:p2").get_by_role("link", name="3").first.hover()
    expect(page.locator(".preview")).to_contain_text("Trefethen")
    page.keyboard.press("Escape")  # the preview may cover the next link
    locate_component(page, "sec:2.1:p1").get_by_role("link", name="3").hover()
    expect(page.locator(".preview .equation-number")).to_have_text("(3)")
    expect(page.locator(".preview .katex-display")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator(".preview")).to_be_hidden()

    locate_component(page, "fig:1").scroll_into_view_if_needed()
    expect(locate_component(page, "fig:1").locator("img")).to_be_visible()
    locate_component(page, "tab:1").locator("figcaption").click()
    expect(locate_component(page, "tab:1").locator("thead th[colspan='2']")).to_have_count(2)
    assert copy_to_clipboard(page, "Link") == f"{viewer_url}#/read?paper=sample&at=tab:1"
    assert copy_to_clipboard(page, "Markdown").startswith("Table 1: Values and errors")
    assert r"\multicolumn{2}{c}" in copy_to_clipboard(page, "LaTeX")
    assert (
        len(copy_to_clipboard(page, "CSV").splitlines())
        == locate_component(page, "tab:1").locator("tbody tr").count() + 1
    )


def test_scroll_position_is_not_saved_into_the_entry_of_a_pending_navigation(open_page, viewer_url):
    page = open_page(f"{viewer_url}#/read?paper=thesis")
    expect(page.locator("h1")).to_be_in_viewport()
    # A click on a link saves the position. Here it comes before the hashchange event.
    state = page.evaluate("""() => {
        location.hash += "&at=eq:40";
        document.body.appendChild(document.createElement("a")).click();
        return history.state;
    }""")
    assert state is None


def test_long_paper_typesets_lazily_and_back_restores_the_position(open_page, viewer_url):
    page = open_page(f"{viewer_url}#/read?paper=thesis")
    first_paragraph = locate_component(page, "front:p1")
    expect(first_paragraph.locator("annotation")).to_have_text("x^2")  # after a letter of two UTF-16 units
    expect(locate_component(page, "sec:40:p6")).to_contain_text("holds")
    expect(locate_component(page, "eq:40").locator(".katex")).to_have_count(0)
    arrow = locate_component(page, "sec:1:p1").locator(".katex svg")
    assert 5 < arrow.bounding_box()["width"] < 15  # its size is a style that the CSP would block as an attribute

    first_paragraph.get_by_role("link", name="(40)").click()
    expect(locate_component(page, "eq:40").locator(".katex")).to_be_in_viewport()
    expect(locate_component(page, "eq:40").locator(".wide")).to_have_attribute("tabindex", "0")
    expect(page.locator(".outline [aria-current]")).to_have_text(re.compile("Part 40"))
    page.go_back()
    expect(page.locator("h1")).to_be_in_viewport()

    locate_component(page, "sec:20:p2").evaluate("part => part.scrollIntoView()")
    expect(page.locator(".outline [aria-current]")).to_have_text(re.compile("Part 20"))
    page.get_by_role("link", name="Proof").click()
    expect(page.get_by_text("No printed pages")).to_be_visible()
    expect(locate_component(page, "sec:20:p2")).to_be_in_viewport()


def test_equations_align_tables_fit_and_the_scroll_position_is_preserved(open_page, navigator_url):
    page = open_page(f"{navigator_url}#/read?paper=thesis&at=eq:A.0")
    page.wait_for_function(
        """() => {
            const signs = [0, 1, 2].map(n => document.querySelector(`[data-id="eq:A.${n}"] .mrel`));
            const at = signs.map(sign => sign?.getBoundingClientRect().x);
            return Math.max(...at) - Math.min(...at) < 1;
        }"""
    )
    page.wait_for_function(
        """() => {
            const [wide, wordy] = ["wide", "wordy"].map(id => document.querySelector(`[data-id="tab:${id}"] .wide`));
            const fits = frame => frame.scrollWidth <= frame.clientWidth;
            return wide.clientWidth > wordy.clientWidth && fits(wide) && fits(wordy);
        }"""
    )
    locate_component(page, "sec:20:p2").evaluate("part => part.scrollIntoView()")
    expect(page.locator(".outline [aria-current]")).to_have_text(re.compile("Part 20"))
    page.set_viewport_size({"width": 375, "height": 700})
    expect(locate_component(page, "sec:20:p2")).to_be_in_viewport()
    page.get_by_role("link", name="Quality").click()
    expect(page.locator(".bars")).to_be_visible()
    page.get_by_role("link", name="Read").click()
    expect(locate_component(page, "sec:20:p2")).to_be_in_viewport()


def test_proof_view_links_components_and_pdf_regions(open_page, viewer_url, populated_home):
    page = open_page(f"{viewer_url}#/proof?paper=revised&at=eq:2")
    pdf_page = page.locator('.sheet[data-page="1"]')
    expect(pdf_page.locator("img")).to_be_visible()
    expect(pdf_page.locator(".mark")).to_be_in_viewport()
    box = next(component for component in populated_home.sample.components if component.id == "eq:2").position.boxes[0]
    width, _ = populated_home.sample.source_stats["pdf"].page_sizes[0]
    relative_x, relative_y = pdf_page.evaluate(
        """sheet => {
            const [image, mark] = ["img", ".mark"].map(name => sheet.querySelector(name).getBoundingClientRect());
            return [mark.x + mark.width / 2 - image.x, mark.y + mark.height / 2 - image.y].map(at => at / image.width);
        }"""
    )
    assert abs(relative_x * width - (box.x0 + box.x1) / 2) < 2
    assert abs(relative_y * width - (box.y0 + box.y1) / 2) < 2

    frame, image = (pdf_page.locator(name).bounding_box() for name in (".sheet-frame", "img"))
    assert frame["width"] < image["width"], "blank margins are trimmed"
    for region in pdf_page.locator(".region").evaluate_all(
        "all => all.map(one => one.getBoundingClientRect().toJSON())"
    ):
        assert frame["x"] < region["left"] < region["right"] < frame["x"] + frame["width"]

    page.get_by_label("Page", exact=False).and_(page.locator("input")).fill("3")
    page.keyboard.press("Enter")
    page.locator('.region[data-id="ref:3"]').click()
    expect(locate_component(page, "ref:3")).to_have_class(re.compile("chosen"))
    expect(locate_component(page, "ref:3")).to_be_in_viewport()

    expect(page.locator(".legend")).to_be_hidden()
    page.get_by_role("switch").check()
    expect(page.locator(".legend")).to_contain_text(re.compile(r"LaTeX\d+HTML\d+"))
    page.get_by_role("button", name="Printed but missing, on 1 page").click()
    expect(page.locator('.sheet[data-page="2"] .lost')).to_be_in_viewport()
    expect(page.locator(".lost-note")).to_contain_text("11 printed words")


def test_inspector_is_usable_by_keyboard(open_page, viewer_url, populated_home):
    page = open_page(f"{viewer_url}#/read?paper=revised&at=thm:1")
    expect(page.locator(".front")).to_contain_text(re.compile("Retracted.*Licence: CC BY 4.0"))
    page.keyboard.press("j")
    page.keyboard.press("i")
    inspector = page.get_by_role("complementary", name="Inspector")
    equation = next(component for component in populated_home.sample.components if component.id == "eq:2")
    for expected_text in ("Equation (2)", "LaTeX", "100%", equation.hash, "numbered 7 in html, 2 in the PDF"):
        expect(inspector).to_contain_text(expected_text)
    expect(inspector.locator("json-viewer [data-path=type]")).to_contain_text('"equation"')
    page.keyboard.press("c")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".toasts")).to_have_text("LaTeX copied")
    assert page.evaluate("navigator.clipboard.readText()") == equation.latex


def test_quality_finding_links_to_its_component(open_page, viewer_url):
    page = open_page(f"{viewer_url}#/quality?paper=draft")
    expect(page.locator(".bars > li")).to_have_count(9)
    expect(page.locator(".bars > li[data-under]", has_text="Math")).to_be_visible()
    expect(page.locator(".warning")).to_contain_text("guessed from glyphs")
    page.locator(".findings").first.get_by_role("link", name="eq:1").click()
    expect(locate_component(page, "eq:1")).to_have_class(re.compile("chosen"))
    expect(page.locator(".mark")).to_be_in_viewport()


def test_paper_content_runs_no_script_even_without_csp(open_page, viewer_url):
    page = open_page(f"{viewer_url}#/inspect?paper=scripted&at=links", bypass_csp=True)

    def assert_inert():
        assert page.evaluate("window.ran") is None
        expect(page.locator("main :is(script, [onerror], img[src^='x'], [data-a], svg[onload])")).to_have_count(0)
        urls = page.locator("main [href]").evaluate_all("links => links.map(link => link.getAttribute('href'))")
        assert all(url.startswith(("#/", "https://")) for url in urls)

    expect(page.locator("h1")).to_have_text(f"Scripted {XSS_PAYLOAD}")
    expect(locate_component(page, "eq:0").locator(".katex")).to_contain_text(r"\href")
    image = locate_component(page, "fig:1").locator("img")
    expect(image).to_be_visible()
    expect(image).to_have_attribute("src", re.compile("^data:image/svg"))
    locate_component(page, "links").get_by_text("this", exact=True).click()
    locate_component(page, "pointers").get_by_role("link", name="the figure").hover()
    expect(page.locator(".preview img")).to_be_visible()
    assert_inert()
    routes = ["quality?paper=scripted", "?query=needle", "?author=onerror"]
    if viewer_url.startswith("http"):
        routes += ["compare?paper=sample&paper=scripted", "diff?paper=sample&other=scripted"]
    for route in routes:
        page.goto(f"{viewer_url}#/{route}")
        expect(page.locator("main:not([aria-busy]) > .page")).to_contain_text(XSS_PAYLOAD)
        assert_inert()


def test_csp_blocks_inner_html_and_inline_style(open_page, viewer_url):
    page = open_page(f"{viewer_url}#/", tolerated="Content Security Policy|TrustedHTML")
    allowed = page.evaluate(
        """() => {
            const probe = document.body.appendChild(document.createElement("p"));
            try { probe.innerHTML = "<b>markup</b>"; } catch {}
            probe.setAttribute("style", "position: fixed");
            return { markup: probe.children.length > 0, style: getComputedStyle(probe).position === "fixed" };
        }"""
    )
    assert allowed == {"markup": False, "style": False}


def test_mobile_tap_opens_a_preview_and_the_outline_is_a_drawer(open_page, viewer_url):
    page = open_page(
        f"{viewer_url}#/read?paper=sample", viewport={"width": 375, "height": 700}, has_touch=True, is_mobile=True
    )
    wait_for_stable_layout(page)
    locate_component(page, "sec:1:p2").get_by_role("link", name="3").first.tap()
    expect(page.locator(".preview")).to_be_in_viewport(ratio=1)
    expect(page).to_have_url(f"{viewer_url}#/read?paper=sample")
    page.get_by_role("button", name="Contents").tap()
    page.get_by_role("dialog").get_by_role("link", name="Conclusion").tap()
    expect(locate_component(page, "sec:4")).to_be_in_viewport()
    expect(page.get_by_role("dialog")).to_have_count(0)
