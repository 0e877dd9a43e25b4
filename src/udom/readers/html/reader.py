"""From a page's bytes to a reading."""

from copy import deepcopy

from lxml import etree
from w3lib.encoding import html_to_unicode

from udom.errors import UnreadableSource
from udom.model import Code, Component, Equation, Figure, Reading
from udom.readers.html import site
from udom.readers.html.bibliography import number_entries
from udom.readers.html.front_matter import handmade_title
from udom.readers.html.handlers import handler_for
from udom.readers.html.outline import settle_outline
from udom.readers.html.page import Page
from udom.readers.html.postprocess import mend_references, reunite_captions
from udom.readers.html.tree import has
from udom.readers.html.undefined_macros import repair
from udom.readers.markup.tree import take
from udom.readers.markup.visitor import Element

_CAUSES = {"fatal_conversion": ": its conversion from LaTeX failed", "cut_source": ": it is truncated before the text"}


def read_html(data: bytes) -> Reading:
    text = html_to_unicode(None, data)[1]
    frame, article = _parse(text)
    damage = site.damage(text, frame)
    page = Page(article, handler_for, site.frame_metadata(frame), site.base_address(frame))
    errors = repair(article)
    handmade_title(article)
    page.entry_numbers = number_entries(article)
    damage = damage or site.missing_part(page.dangling, len(page.targets))
    components = reunite_captions(settle_outline(page.read(article)))
    mend_references(components, page.unnumbered_rows)
    if not any(map(_has_content, components)):
        raise UnreadableSource(
            "empty_source", f"the page contains no paper{_CAUSES.get(damage[0].code, '') if damage else ''}"
        )
    return Reading("html", "LaTeXML", components, page.metadata, damage + errors + page.diagnostics, page.assets)


def _has_content(component: Component) -> bool:
    pictured = isinstance(component, Figure) and bool(component.images)
    return pictured or isinstance(component, Equation | Code) or any(part.text for part in component.parts())


def _parse(text: str) -> tuple[Element, Element]:
    """The site's frame and the paper, apart."""
    # huge_tree: an embedded picture can be longer than the parser's usual limit for one attribute.
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root: Element | None = etree.fromstring(text.encode(), parser)
    if root is None:
        raise UnreadableSource("empty_source", "the page is empty")
    article = take(next((element for element in root.iter("article", "div") if has(element, "ltx_document")), None))
    if article is None:
        raise UnreadableSource("wrong_kind", "the page is not a paper converted by LaTeXML")
    # A document of its own: lxml searches a detached tree each time that Python lets go of one of its elements.
    return root, deepcopy(article)
