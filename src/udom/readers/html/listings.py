"""Source code listings and algorithm steps."""

import re

from udom.model import Algorithm, Step, join_rich_texts
from udom.readers.html.tree import find_child, find_descendant, get_classes, has_class, iter_outermost
from udom.readers.html.visitor import HtmlVisitor
from udom.readers.markup.assets import decode_data_uri
from udom.readers.markup.tree import detach_element
from udom.readers.markup.visitor import Element

_SPACE_WIDTHS_EM = {"\u2003": 1.0, "\u2002": 0.5, "\u2004": 0.33, "\u2005": 0.25, "\xa0": 0.33}
_RULE_INDENT_EM = 2  # The indentation that one vertical block rule of algorithm2e counts as.
_ASCII_TRANSLATION = str.maketrans({"\xa0": " ", "␣": " ", "’": "'", "‘": "`", "”": '"', "∗": "*", "−": "-"})


def visit_listing(visitor: HtmlVisitor, element: Element) -> None:
    lines = list(iter_outermost(element, "ltx_listingline"))
    if visitor.scope.is_inline:
        for line in lines or [element]:
            visitor.visit_block(line)
    elif has_class(element, "ltx_lstlisting") and lines:
        visitor.flush_scope()
        language = next((name for name in get_classes(element) if name.startswith("ltx_lst_language_")), "")
        source_lines = _read_source_lines(element)
        rendered_lines = (_read_code_line(visitor, line) for line in lines)
        code = "\n".join(
            _restore_whitespace(line, source_lines[index] if index < len(source_lines) else "")
            for index, line in enumerate(rendered_lines)
        )
        visitor.add_code_block(element, code, language.removeprefix("ltx_lst_language_").lower() or None)
    else:
        visitor.flush_scope()
        visitor.register_anchor(element)
        if steps := _read_algorithm_steps(visitor, lines or [element]):
            visitor.add_component(Algorithm(source="html", steps=steps))


def visit_verbatim(visitor: HtmlVisitor, element: Element) -> None:
    visitor.add_code_block(element, _get_verbatim_text(element), None)


def _read_code_line(visitor: HtmlVisitor, line: Element) -> str:
    visitor.register_anchor(line)
    detach_element(find_descendant(line, "ltx_tag"))
    return _get_verbatim_text(line).replace("\r", "").replace("\n", "").translate(_ASCII_TRANSLATION)


def _read_source_lines(listing: Element) -> list[str]:
    """Return the lines of the source code that the page embeds as the download link of `listing`."""
    link = listing.find("*/a[@href]") if find_child(listing, "ltx_listing_data") is not None else None
    embedded = None if link is None else decode_data_uri(link.get("href", ""))
    return embedded[1].decode(errors="replace").splitlines() if embedded else []


def _restore_whitespace(rendered_line: str, source_line: str) -> str:
    """Return `source_line` if it differs only in whitespace, else `rendered_line` with its indentation.

    The page can lose indentation, and the source can contain LaTeX escapes that are not rendered.
    """
    if "".join(rendered_line.split()) == "".join(source_line.split()):
        return source_line
    return (
        source_line[: len(source_line) - len(source_line.lstrip())] + rendered_line.lstrip()
        if source_line[:1].isspace()
        else rendered_line
    )


def _get_verbatim_text(element: Element) -> str:
    """Return the text of `element` with whitespace preserved and formulas as TeX."""
    if element.tag == "math":
        return f"${element.get('alttext', '')}$"
    content = "".join(_get_verbatim_text(child) + (child.tail or "") for child in element)
    return "\n" if element.tag == "br" else (element.text or "") + content


def _read_algorithm_steps(visitor: HtmlVisitor, lines: list[Element]) -> list[Step]:
    indented_steps = []
    for line in lines:
        number = visitor.read_plain_text(detach_element(find_descendant(line, "ltx_tag_listingline"))).strip(" :.")
        indent = _measure_indent_em(line)
        text = visitor.read_rich_text(line)
        if number[:1].isalpha() and number[-1:].isalpha():  # A keyword such as "Require" replaces the line number.
            number, text = "", join_rich_texts([f"{number}:", text], " ")
        if text.text:
            indented_steps.append((indent, Step(text=text.text, spans=text.spans, number=number or None)))
    depths = {indent: depth for depth, indent in enumerate(sorted({indent for indent, _ in indented_steps}))}
    for indent, step in indented_steps:
        step.depth = depths[indent]
    return [step for _, step in indented_steps]


def _measure_indent_em(line: Element) -> int:
    """Return the indentation of `line` in em.

    algorithm2e draws a vertical rule for each open block; other packages indent with spaces.
    """
    if rule_count := sum(has_class(child, "ltx_rule") for child in line):
        return _RULE_INDENT_EM * rule_count
    match = re.match(r"\s*", "".join(map(str, line.itertext())))
    return round(sum(_SPACE_WIDTHS_EM.get(space, 0) for space in match[0])) if match else 0
