"""Images, SVG drawings, and text boxes rendered as SVG."""

import re
from urllib.parse import urljoin

from udom.model import Figure
from udom.readers.html.tree import find_descendant
from udom.readers.html.visitor import HtmlVisitor
from udom.readers.markup.assets import store_embedded_image
from udom.readers.markup.tree import get_normalized_text, pop_id_keys
from udom.readers.markup.visitor import Element

MAX_ICON_SIZE_PX = 40  # An image no larger than two lines of text is a symbol.
MIN_TEXT_BOX_WIDTH_RATIO = 0.7  # A drawing that text fills to this width is only a frame.


def is_figure_sized(element: Element) -> bool:
    """Return whether the image `element` is larger than an icon or has no declared size."""
    return not 0 < max(_parse_dimension(element, "width"), _parse_dimension(element, "height")) <= MAX_ICON_SIZE_PX


def visit_image(visitor: HtmlVisitor, element: Element) -> None:
    if is_figure_sized(element):
        url = _resolve_image_source(visitor, (element.get("src") or element.get("data") or "").strip())
        visitor.add_floating(Figure(source="html", images=[url] if url else []))


def visit_svg(visitor: HtmlVisitor, svg: Element) -> None:
    """Read `svg` as framed text, an inline symbol, embedded images or a figure, based on its content."""
    texts = [
        text for text in svg.iter("foreignobject", "text") if _belongs_to_svg(text, svg) and get_normalized_text(text)
    ]
    if any(_is_framed_text(text, svg) for text in texts):
        visitor.end_paragraph()
        visitor.register_anchor(svg)
        for text in texts:
            visitor.visit_block(text)
    elif 0 < _parse_dimension(svg, "height") <= MAX_ICON_SIZE_PX:
        for text in texts:
            visitor.scope.text.add_rich_text(visitor.read_rich_text(text))
    elif next(svg.iter("img", "object"), None) is not None:
        for image_element in svg.iter("img", "object"):
            visit_image(visitor, image_element)
    elif is_figure_sized(svg):
        visitor.add_floating(Figure(source="html", keys=pop_id_keys(svg)))


def _belongs_to_svg(text: Element, svg: Element) -> bool:
    """Return whether `text` belongs directly to `svg`, not to a drawing nested in one of its texts."""
    return next(text.iterancestors("foreignobject"), None) is next(svg.iterancestors("foreignobject"), None)


def _is_framed_text(text: Element, svg: Element) -> bool:
    """Return whether `text` is block content that fills most of the width of `svg`."""
    is_block = find_descendant(text, "ltx_p", "ltx_listing", "ltx_verbatim", "ltx_tabular", "ltx_minipage") is not None
    return is_block and _parse_dimension(text, "width") >= MIN_TEXT_BOX_WIDTH_RATIO * _parse_dimension(svg, "width")


def _parse_dimension(element: Element, attribute: str) -> float:
    """Return the number at the start of the `attribute` ("width" or "height") of `element`, or 0."""
    match = re.match(r"\d+(\.\d+)?", element.get(attribute, ""))
    return float(match[0]) if match else 0


def _resolve_image_source(visitor: HtmlVisitor, url: str) -> str | None:
    """Return the asset name for a `data:` URL, or else `url` resolved against the page's base URL."""
    if url[:5].lower() == "data:":
        return store_embedded_image(url, visitor.assets)
    try:
        return url and urljoin(visitor.base_url, url)
    except ValueError:
        return None
