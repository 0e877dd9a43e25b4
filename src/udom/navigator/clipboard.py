"""The text of the Copy buttons. The writers produce it, so that the page needs no format logic."""

from collections import defaultdict

from udom.model import Component, Document, Equation, Proof, Table, Theorem
from udom.writers import to_markdown
from udom.writers.csv import to_csv
from udom.writers.inline import Flavor
from udom.writers.latex import to_latex

_INTERNAL_LINK_TYPES = ("citation", "ref", "footnote")


def build_clipboard_texts(document: Document, component_id: str | None = None) -> dict[str, dict[str, str]]:
    """Return the clipboard text by component id and format, for all components or only for `component_id`.

    A theorem or a proof includes its child components.
    """
    children = defaultdict(list)
    for component in document.components:
        children[component.parent].append(component)
    return {
        component.id: _render_formats(document, component, children[component.id] if _is_container(component) else [])
        for component in document.components
        if component_id in (None, component.id)
    }


def _is_container(component: Component) -> bool:
    return isinstance(component, Theorem | Proof)


def _render_formats(document: Document, component: Component, children: list[Component]) -> dict[str, str]:
    """Return `component` and its `children` in each format that applies to them."""
    parts = [_remove_internal_links(part) for part in (component, *children)]
    excerpt = document.model_copy(
        update={"title": "Excerpt", "authors": [], "retracted": False, "sub_articles": [], "components": parts}
    )
    formats = {
        "markdown": _format_markdown(excerpt, "default"),
        # An equation is copied without an environment, so that users can paste it into their own.
        "latex": component.latex if isinstance(component, Equation) else to_latex(component, children),
    }
    if any(part.get_formulas() for part in parts):
        formats["github"] = _format_markdown(excerpt, "github")
    return formats | ({"csv": to_csv([component])} if isinstance(component, Table) and component.grids else {})


def _format_markdown(excerpt: Document, flavor: Flavor) -> str:
    """Return `excerpt` as Markdown, without its placeholder title."""
    return to_markdown(excerpt, flavor).partition("# Excerpt\n\n")[2].rstrip("\n")


def _remove_internal_links(component: Component) -> Component:
    """Return `component` without its citation, cross-reference and footnote spans.

    Their targets do not exist outside the paper.
    """
    if not any(span.type in _INTERNAL_LINK_TYPES for part in component.get_text_parts() for span in part.spans):
        return component
    copy = component.model_copy(deep=True)
    for part in copy.get_text_parts():
        part.spans = [span for span in part.spans if span.type not in _INTERNAL_LINK_TYPES]
    return copy
