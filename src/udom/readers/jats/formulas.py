"""Formulas encoded as TeX, MathML, styled text or only an image."""

import re
from collections.abc import Iterator

from udom.math import EquationRow, build_equations, is_renderable, normalize_formula
from udom.model import Figure
from udom.readers.jats.tex import iter_tex_candidates, parse_numbered_rows
from udom.readers.jats.visitor import JatsVisitor
from udom.readers.markup.mathml import convert_mathml_to_tex, convert_plain_text_to_tex
from udom.readers.markup.tree import detach_element, get_normalized_text, pop_id_keys
from udom.readers.markup.visitor import Element
from udom.text.labels import strip_brackets

_FORMULA_TAGS = ("tex-math", "math")
_IGNORED_TAGS = ("alt-text", "long-desc", "graphic", "inline-graphic", "object-id")
_SCRIPT_OPERATORS = {"sub": "_", "sup": "^"}
_UPRIGHT_LETTER_RUN = re.compile(r"(?:\\mathrm\{[A-Za-z]\}){2,}")


def visit_inline_formula(visitor: JatsVisitor, element: Element) -> None:
    if element.tag not in _FORMULA_TAGS and (_has_direct_text(element) or not _has_formula(element)):
        if not get_normalized_text(element) and next(element.iter("inline-graphic", "graphic"), None) is not None:
            visitor.image_formula_count += 1
        visitor.visit_children(element)
    else:
        visitor.register_anchor(element)
        visitor.write_inline_formula(_read_formula_latex(element))


def visit_display_formula(visitor: JatsVisitor, element: Element) -> None:
    visitor.flush_scope()
    legends = element.findall("legend")
    for legend in legends:
        detach_element(legend)
    number = strip_brackets(visitor.extract_label(element).rstrip(".")) or None
    keys = [key for descendant in element.iter() for key in pop_id_keys(descendant) if key[1:] in visitor.linked_ids]
    if len(rows := _parse_display_rows(element)) > 1 or (rows and rows[0].number):
        rows[0].keys = keys
        if not any(row.number for row in rows):
            rows[-1].number = number
        visitor.add_equations(build_equations(rows, "jats", "aligned"))
    elif latex := _read_formula_latex(element):
        visitor.add_equations(build_equations([EquationRow([latex], number, keys)], "jats", "gathered"))
    elif images := [graphic.get("href", "") for graphic in element.iter("graphic", "inline-graphic")]:
        visitor.image_formula_count += 1
        visitor.add_floating(Figure(source="jats", images=images[:1], keys=keys, label=number and f"({number})"))
    for legend in legends:
        visitor.visit_element(legend)


def visit_formula_group(visitor: JatsVisitor, element: Element) -> None:
    """Visit a formula group, moving its label to the last formula if no formula has a label."""
    label, members = detach_element(element.find("label")), element.findall("disp-formula")
    if label is not None and members and all(member.find("label") is None for member in members):
        label.tail = None
        members[-1].insert(0, label)
    visitor.visit_block(element)


def _parse_display_rows(element: Element) -> list[EquationRow]:
    """Return the rows of a display with numbers in its TeX or with a MathML table; otherwise none."""
    if _has_direct_text(element):
        return []
    for tex in element.iter("tex-math"):
        rows = parse_numbered_rows(tex.text or "")
        if rows or is_renderable(_select_renderable(list(iter_tex_candidates(tex.text or "")))):
            return rows
    container = next(element.iter("math"), element)
    while len(container) == 1 and container.tag in ("math", "mrow", "mstyle"):
        container = container[0]
    if container.tag != "mtable":
        return []
    rows = []
    for line in container:
        label, cells = (
            (get_normalized_text(line[0]), list(line)[1:])
            if line.tag == "mlabeledtr" and len(line)
            else ("", list(line))
        )
        rows.append(EquationRow([_convert_mathml(cell) for cell in cells], strip_brackets(label) or None))
    return rows


def _read_formula_latex(element: Element) -> str:
    """Return the TeX of `element`, from the first of its representations that renders."""
    if element.tag in _FORMULA_TAGS or (_has_formula(element) and not _has_direct_text(element)):
        tex_candidates = [
            candidate for tex in element.iter("tex-math") for candidate in iter_tex_candidates(tex.text or "")
        ]
        if tex_candidates and is_renderable(best := _select_renderable(tex_candidates)):
            return best
        mathml_elements = [math for math in element.iter("math") if next(math.iterancestors("math"), None) is None]
        return _select_renderable([*tex_candidates, " ".join(map(_convert_mathml, mathml_elements))])
    return normalize_formula("".join(_convert_styled_text(element)))


def _select_renderable(candidates: list[str]) -> str:
    """Normalize the TeX `candidates` and return the first that renders, or else the first non-empty one."""
    candidates = [candidate for candidate in map(normalize_formula, candidates) if candidate] or [""]
    return next((candidate for candidate in candidates if is_renderable(candidate)), candidates[0])


def _convert_mathml(element: Element) -> str:
    """Convert the MathML `element` to TeX, merging consecutive upright letters into one word."""
    latex = convert_mathml_to_tex(element)
    return _UPRIGHT_LETTER_RUN.sub(
        lambda match: "\\mathrm{" + match[0].replace("\\mathrm{", "").replace("}", "") + "}", latex
    )


def _convert_styled_text(element: Element, *, italic: bool = False) -> Iterator[str]:
    """Yield the TeX fragments of a formula written as text with italics, subscripts and superscripts."""
    yield convert_plain_text_to_tex(element.text or "", italic=italic)
    for child in element:
        if child.tag in _SCRIPT_OPERATORS:
            yield f"{_SCRIPT_OPERATORS[child.tag]}{{{''.join(_convert_styled_text(child, italic=italic))}}}"
        elif child.tag in (*_FORMULA_TAGS, "inline-formula", "alternatives"):
            yield _read_formula_latex(child)
        elif child.tag == "break":
            yield r" \\ "
        elif child.tag not in _IGNORED_TAGS:
            yield from _convert_styled_text(child, italic=italic or child.tag == "italic")
        yield convert_plain_text_to_tex(child.tail or "", italic=italic)


def _has_formula(element: Element) -> bool:
    return next(element.iter(*_FORMULA_TAGS), None) is not None


def _has_direct_text(element: Element) -> bool:
    """Return whether `element` has non-blank text outside its child elements."""
    return any(text and text.strip() for text in (element.text, *(child.tail for child in element)))
