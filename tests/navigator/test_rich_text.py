from playwright.sync_api import expect


def test_a_stored_math_span_without_dollars_is_plain_text(open_page, viewer_url):
    page = open_page(f"{viewer_url}#/read?paper=thesis")
    expect(page.locator('.part[data-id="front:p1"]')).to_contain_text("𝔸 wide letter")


def test_selection_and_copy_buttons_preserve_superscripts(open_page, viewer_url):
    page = open_page(f"{viewer_url}#/read?paper=thesis&at=front:p2")
    paragraph = page.locator('.part[data-id="front:p2"]')
    expect(paragraph.locator("sup")).to_have_count(1)
    selection = paragraph.evaluate("node => (getSelection().selectAllChildren(node), getSelection().toString())")
    assert "Of 10⁷ cells, 0.53^(a) at" in selection
    page.get_by_role("button", name="Copy GitHub").click()
    expect(page.locator(".toasts")).to_have_text("GitHub copied")
    assert page.evaluate("navigator.clipboard.readText()") == "Of 10<sup>7</sup> cells, 0.53<sup>a</sup> at $`t`$."
