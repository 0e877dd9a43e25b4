"""Extraction of author lines from the elements of a LaTeXML title block."""

import re

from udom.model import format_script
from udom.readers.html.tree import has_class
from udom.readers.html.visitor import HtmlVisitor
from udom.readers.markup.tree import get_normalized_text
from udom.readers.markup.visitor import Element
from udom.text.author_markers import encode_superscript

_MATH_MARKER = re.compile(r"(?:\{\})?\^(.+)|(\\(?:d?dagger|ast|star|S|\w+suit)|\*)", re.S)
_MARKER_FORMATTING = re.compile(r"\\(?:text|math)\w+|[{}\s\\]")
# LaTeXML prints the `\And` of conference styles as an ampersand.
_BLOCK_SEPARATOR = re.compile(r"\n\s*&|(?<=\w) ?&(?=[A-Z][a-z])|(?<=\.[a-z]{2}) &|(?<=\.[a-z]{3}) &")
_LEAKED_OPTION = re.compile(r"\[?label=\w+\]")


def extract_author_blocks(page: HtmlVisitor, element: Element | None) -> list[list[str]]:
    """Return the lines of each block in `element`. A block has names, followed by their contact details."""
    text = _LEAKED_OPTION.sub("\n", to_author_text(page, element))
    return [block.split("\n") for block in _BLOCK_SEPARATOR.split(text)]


def to_author_text(page: HtmlVisitor, element: Element | None) -> str:
    """Return the text of `element` with its line breaks and encoded superscripts. Footnotes are added to `page`."""
    if element is None or has_class(element, "ltx_contact_name") or element.tag == "svg":
        return ""
    if has_class(element, "ltx_note"):
        page.visit_element(element)
        return encode_superscript("")
    if element.tag == "sup":
        return encode_superscript(get_normalized_text(element))
    if element.tag == "sub":
        return format_script(get_normalized_text(element), "subscript")
    if element.tag == "math":
        match = _MATH_MARKER.fullmatch(element.get("alttext", ""))
        return encode_superscript(_MARKER_FORMATTING.sub("", match[1] or match[2])) if match else ""
    if element.tag == "br":
        return "\n"
    if has_class(element, "ltx_ERROR"):
        return element.text or ""
    inner = _collapse_spaces(element.text) + "".join(
        to_author_text(page, child) + _collapse_spaces(child.tail) for child in element
    )
    ends_line = (
        has_class(element, "ltx_td") or has_class(element, "ltx_p") or "ltx_affiliation_" in element.get("class", "")
    )
    return inner + "\n" * ends_line


def _collapse_spaces(text: str | None) -> str:
    return re.sub(r"[ \t\r\n]+", " ", text or "")
