"""Accessibility of each view: axe's rules in both themes, and the layout at a phone's width."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

# Each view's route, and a selector for the element that it renders last.
COMMON_ROUTES = {
    "?query=periodic": ".hit",
    "read?paper=revised&at=tab:1": ".picture",
    "proof?paper=revised&at=eq:1": ".sheet img",
    "inspect?paper=revised&at=eq:2": "json-viewer [role=treeitem]",
    "quality?paper=draft": ".findings",
    "batches": ".trend",
    "review": ".entry.review",
    "": ".entry-grade",
}
SERVER_ONLY_ROUTES = {
    "compare?paper=sample&paper=revised&topic=error": ".match",
    "diff?paper=sample&other=revised": ".change",
}
AXE_CHECK_SCRIPT = """async (rules) => {
    const { violations } = await axe.run({ resultTypes: ["violations"], ...(rules && { runOnly: rules }) });
    const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
    return serious.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)}`);
}"""
SET_THEME_SCRIPT = "theme => { document.documentElement.dataset.theme = theme }"
# Those rules that a theme can break.
COLOR_RULES = ["color-contrast", "link-in-text-block"]


@pytest.fixture(scope="module")
def axe_script():
    return Axe().axe_script


def find_axe_violations(page):
    page.evaluate(SET_THEME_SCRIPT, "dark")
    dark_violations = page.evaluate(AXE_CHECK_SCRIPT, COLOR_RULES)
    page.evaluate(SET_THEME_SCRIPT, "light")
    return dark_violations + page.evaluate(AXE_CHECK_SCRIPT, None)


def test_views_have_no_serious_axe_violation_or_horizontal_overflow(
    open_page, navigator_url, populated_home, axe_script
):
    """Check the served views only, since the static site renders them with the same code."""
    page = open_page(navigator_url)
    page.evaluate(axe_script)
    violations = {}
    for route, ready_selector in (
        COMMON_ROUTES | SERVER_ONLY_ROUTES | {f"batch?id={populated_home.last}": ".histogram"}
    ).items():
        page.set_viewport_size({"width": 1280, "height": 800})
        page.goto(f"{navigator_url}#/{route}")
        expect(page.locator(f"main:not([aria-busy]) {ready_selector}").first).to_be_visible()
        if route.startswith("proof"):
            page.get_by_role("switch").check()
        elif not route:
            page.get_by_role("button", name="Add papers").click()
        violations[route] = find_axe_violations(page)
        page.set_viewport_size({"width": 360, "height": 700})
        if page.evaluate("document.documentElement.scrollWidth") > 360:
            violations[route].append("wider than a phone")
    page.get_by_role("button", name="Menu").click()
    expect(page.locator(".menu-batches")).to_be_visible()
    violations["menu"] = find_axe_violations(page)
    assert {route: route_violations for route, route_violations in violations.items() if route_violations} == {}

    page.keyboard.press("Escape")
    page.evaluate("document.querySelector('main').prepend(document.createElement('button'))")
    assert "button-name" in str(find_axe_violations(page)), "axe must be able to find a fault"
