"""Inline styles, links and cross-references."""

from contextlib import ExitStack

from udom.model import SpanType
from udom.readers.html.tree import find_descendant, get_classes, has_class, iter_outermost
from udom.readers.html.visitor import HtmlVisitor, get_href_fragment, is_internal_link
from udom.readers.markup.tree import detach_element, get_normalized_text
from udom.readers.markup.visitor import Element

_STYLES: dict[str, SpanType] = {
    "ltx_font_bold": "strong",
    "ltx_font_italic": "emphasis",
    "ltx_font_slanted": "emphasis",
    "ltx_font_typewriter": "code",
    "b": "strong",
    "strong": "strong",
    "i": "emphasis",
    "em": "emphasis",
    "code": "code",
    "sup": "superscript",
    "sub": "subscript",
}
_NBSP_TILDE = "˜"  # LaTeXML may output this for the non-breaking space in cleveref's "Figure~1".
MAX_CODE_WORDS = 12  # Longer text in a typewriter font is prose.


def visit_styled_text(visitor: HtmlVisitor, element: Element) -> None:
    names = [name for name in get_classes(element) if not (visitor.in_theorem and name == "ltx_font_italic")]
    styles = dict.fromkeys(_STYLES[name] for name in (element.tag, *names) if name in _STYLES)
    if "code" in styles and element.tag != "code" and _is_prose(element):
        del styles["code"]
    if "float:right" in element.get("style", ""):
        visitor.write_text(" ")
    with ExitStack() as spans:
        for style in styles:
            spans.enter_context(visitor.apply_style(style))
        visitor.visit_children(element)


def visit_link(visitor: HtmlVisitor, element: Element) -> None:
    """Write `element` as an external link, a cross-reference or a citation, based on its target."""
    url, target_id = element.get("href", "").strip(), get_href_fragment(element)
    target = visitor.targets.get(target_id)
    if has_class(element, "ltx_missing_label"):
        visitor.scope.error_count += 1
        with visitor.open_span("ref", [get_normalized_text(element).removeprefix("LABEL:")]):
            visitor.write_text("?")
    elif not is_internal_link(element):
        visitor.visit_link(element, url)
    else:
        for note in list(iter_outermost(element, "ltx_note")):
            detach_element(note)  # A reference by name copies the heading's footnote too.
        for part in element:
            if part.tail == _NBSP_TILDE:
                part.tail = " "
        with visitor.open_span(
            "citation" if target is not None and has_class(target, "ltx_bibitem") else "ref", [f"#{target_id}"]
        ):
            visitor.visit_children(element)


def write_space(visitor: HtmlVisitor, element: Element) -> None:
    visitor.write_text(" ")


def visit_error(visitor: HtmlVisitor, element: Element) -> None:
    """Count an `ltx_ERROR` element as an error and write its text.

    `repair_undefined_macros` has already replaced that text with the macro's known output, or nothing.
    """
    visitor.scope.error_count += 1
    visitor.write_text(element.text or "")


def write_tex_logo(visitor: HtmlVisitor, element: Element) -> None:
    visitor.write_text("LaTeX" if has_class(element, "ltx_LaTeX_logo") else "TeX")


def visit_inline_box(visitor: HtmlVisitor, element: Element) -> None:
    """Visit an inline block; a box with a single line continues the current paragraph."""
    blocks = list(iter_outermost(element, "ltx_p", "ltx_tabular", "ltx_eqn_table", "ltx_item", "ltx_listing"))
    if (
        visitor.scope.text
        and len(blocks) == 1
        and has_class(blocks[0], "ltx_p")
        and not has_class(element, "ltx_minipage")
    ):
        visitor.scope.text.add_rich_text(visitor.read_rich_text(element))
    else:
        visitor.visit_children(element)


def _is_prose(element: Element) -> bool:
    """Return whether typewriter text is prose rather than code: it is long, or has math or links."""
    return (
        find_descendant(element, "ltx_Math", "ltx_cite", "ltx_ref") is not None
        or get_normalized_text(element).count(" ") >= MAX_CODE_WORDS
    )
