"""Validation of SVG files. Only static graphics with no external resources are accepted."""

import re

from lxml import etree

from udom.rendering.figures.images import EncodedImage

_SVG_NAMESPACE = "{http://www.w3.org/2000/svg}"
_EDITOR_METADATA_TAG = re.compile(r".*\}(?:metadata|namedview)")  # not rendered
_ALLOWED_TAG = re.compile(
    re.escape(_SVG_NAMESPACE)
    + "(?:svg|g|defs|symbol|use|path|rect|circle|ellipse|line|polyline|polygon|text|tspan|textPath"
    "|image|clipPath|mask|marker|pattern|linearGradient|radialGradient|stop|filter|fe[A-Z][A-Za-z]+|style|title|desc)"
)
_INTERNAL_URL = re.compile(r"#|data:image/(?:png|jpeg|gif|webp)[;,]")
# A style that may load a resource. A backslash escape could encode any of these.
_EXTERNAL_STYLE = re.compile(r"""url\((?!['"]?#)|@import|image-set|src\(|\\""", re.I)


def sanitize_svg(data: bytes) -> EncodedImage | None:
    """Reserialize the SVG `data`; return None if it has scripts, links, entities or unknown elements."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError:
        return None
    for metadata in [child for child in root if _EDITOR_METADATA_TAG.fullmatch(str(child.tag))]:
        root.remove(metadata)
    if root.tag != f"{_SVG_NAMESPACE}svg" or not all(map(_is_static_element, root.iter())):
        return None
    return EncodedImage(etree.tostring(root, encoding="utf-8"), "svg", is_fallback=True)


def _is_static_element(element: etree._Element) -> bool:
    """Return whether `element` is an allowed SVG element with no event handler or external reference."""
    if not _ALLOWED_TAG.fullmatch(str(element.tag)):
        return False
    if element.tag == f"{_SVG_NAMESPACE}style" and (len(element) or _EXTERNAL_STYLE.search(element.text or "")):
        return False
    for qualified_name, value in element.items():
        name = str(qualified_name).rpartition("}")[2].lower()
        if name.startswith("on") or name == "base" or _EXTERNAL_STYLE.search(str(value)):
            return False
        if name == "href" and not _INTERNAL_URL.match(str(value)):
            return False
    return True
