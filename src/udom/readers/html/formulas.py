"""Inline and display formulas."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial

from udom.math import EquationRow, build_equations, is_renderable, normalize_formula
from udom.model import Equation
from udom.readers.html.tree import find_descendant, has_class, iter_outermost
from udom.readers.html.visitor import HtmlVisitor
from udom.readers.markup.grids import parse_span_attribute
from udom.readers.markup.mathml import convert_mathml_to_tex, convert_rich_text_to_tex
from udom.readers.markup.tree import detach_element, pop_id_keys
from udom.readers.markup.visitor import Element
from udom.text.labels import strip_brackets

# LaTeXML wraps long formulas with `%`, and starts each cell of a display with a style command.
_LINE_CONTINUATION = re.compile(r"(\\[\\%])|%\r?\n?")
_DISPLAY_STYLE = re.compile(r"\\displaystyle(?![A-Za-z])")
_MATHML_ONLY_COMMAND = re.compile(r"\\(?:(?:eq|auto|c|C)?ref|cite[a-z]*|footnote[a-z]*|lx@note|[sS]et)(?![A-Za-z])")
_TEX_ANNOTATION = ".//annotation[@encoding='application/x-tex']"
DIAGRAM_ERROR_COUNT = 5  # Only the labels of an SVG diagram can be extracted.


def visit_inline_formula(visitor: HtmlVisitor, math: Element) -> None:
    visitor.write_inline_formula(normalize_formula(_read_renderable_latex(visitor, math)))


def visit_display_formula(visitor: HtmlVisitor, element: Element) -> None:
    visitor.flush_scope()
    visitor.scope.pending_keys += pop_id_keys(element)
    row_elements = list(iter_outermost(element, "ltx_eqn_row")) or [element]
    pending_rows: list[Element] = []
    for row_element in row_elements:
        cells = _get_content_cells(row_element)
        if len(cells) == 1 and _is_intertext(cells[0]):
            _add_equations(visitor, pending_rows)
            pending_rows = []
            visitor.visit_block(cells[0])
        else:
            pending_rows.append(row_element)
    _add_equations(visitor, pending_rows)


def _add_equations(visitor: HtmlVisitor, row_elements: list[Element]) -> None:
    """Add `row_elements` as equations from their TeX, falling back to MathML if it does not render."""
    # Reading a text cell records its errors and footnotes, so the second pass must reuse the result.
    read_text = cache(partial(_read_text_cell, visitor))
    rows = list(_iter_rows(visitor, row_elements, _read_source_latex, read_text))
    if not rows:
        return
    parsed_equations = _build_equations(rows)
    if not all(is_renderable(equation.latex) for equation in parsed_equations):
        fallback_rows = _iter_rows(visitor, row_elements, _read_renderable_latex, read_text)
        parsed_equations = _build_equations(
            [replace(row, cells=fallback.cells) for row, fallback in zip(rows, fallback_rows, strict=True)]
        )
    visitor.add_equations(parsed_equations)


def _build_equations(rows: list[EquationRow]) -> list[Equation]:
    if all(len(row.cells) < 2 for row in rows):
        return build_equations(rows, "html", "gathered")
    return build_equations(rows, "html", "aligned")


def _iter_rows(
    visitor: HtmlVisitor,
    row_elements: list[Element],
    read_latex: Callable[[HtmlVisitor, Element], str],
    read_text: Callable[[Element], str],
) -> Iterator[EquationRow]:
    """Yield an `EquationRow` for each of `row_elements`, converting formulas with `read_latex`.

    A number that spans several rows is assigned to the last one, so that they form one equation.
    """
    number, rows_left = None, 0
    for position, row_element in enumerate(row_elements, 1):
        if (tag := find_descendant(row_element, "ltx_tag_equation", "ltx_tag_equationgroup")) is not None:
            number, rows_left = (
                strip_brackets(visitor.read_plain_text(tag)),
                parse_span_attribute(_get_parent_or_self(tag).get("rowspan")),
            )
        rows_left -= 1
        cells = [
            _DISPLAY_STYLE.sub(" ", _convert_cell_to_tex(visitor, cell, read_latex, read_text)).strip()
            for cell in _get_content_cells(row_element)
        ]
        if len(cells) == 3 and any(has_class(ancestor, "ltx_eqn_eqnarray") for ancestor in row_element.iterancestors()):
            cells[1:] = [f"{cells[1]} {cells[2]}".strip()]
        while cells and not cells[-1]:
            cells.pop()
        body = _get_parent_or_self(row_element)
        keys = pop_id_keys(row_element) + (
            pop_id_keys(body) if row_element.getprevious() is None and not has_class(body, "ltx_eqn_table") else []
        )
        if tag is None:
            visitor.unnumbered_row_keys.update(keys)
        is_last_row = rows_left == 0 or (rows_left > 0 and position == len(row_elements))
        yield EquationRow(cells, number if is_last_row else None, keys)


def _get_parent_or_self(element: Element) -> Element:
    parent = element.getparent()
    return element if parent is None else parent


def _get_content_cells(row_element: Element) -> list[Element]:
    """Return the cells of `row_element`, except padding and equation numbers."""
    return [
        cell for cell in row_element if not re.search(r"_pad(left|right)|ltx_eqn_eqno|ltx_tag", cell.get("class", ""))
    ]


def _is_intertext(cell: Element) -> bool:
    """Return whether `cell` is text between equation rows, the only kind of cell that may wrap."""
    return "white-space:normal" in cell.get("style", "") or has_class(_get_parent_or_self(cell), "ltx_intertext")


def _convert_cell_to_tex(
    visitor: HtmlVisitor,
    cell: Element,
    read_latex: Callable[[HtmlVisitor, Element], str],
    read_text: Callable[[Element], str],
) -> str:
    if cell.tag == "math":
        return read_latex(visitor, cell)
    if len(cell) == 1 and cell[0].tag == "math" and not f"{cell.text or ''}{cell[0].tail or ''}".strip():
        return read_latex(visitor, cell[0])
    return read_text(cell)


def _read_text_cell(visitor: HtmlVisitor, cell: Element) -> str:
    if cell.find("svg") is not None:
        return _read_diagram_labels(visitor, cell)
    return convert_rich_text_to_tex(visitor.read_rich_text(cell))


def _read_source_latex(visitor: HtmlVisitor, math: Element) -> str:
    """Return the TeX source of `math`; convert its MathML if that is missing or has references."""
    latex = math.get("alttext") or math.findtext(_TEX_ANNOTATION) or ""
    latex = _LINE_CONTINUATION.sub(r"\1", latex) if "%" in latex else latex
    if latex and not _MATHML_ONLY_COMMAND.search(latex):
        return latex.removeprefix("\\displaystyle")
    # Only the MathML has the resolved number of a reference, and the bar of a \Set.
    for note in list(iter_outermost(math, "ltx_note")):
        visitor.visit_element(note)
        detach_element(note)
    return convert_mathml_to_tex(math)


def _read_renderable_latex(visitor: HtmlVisitor, math: Element) -> str:
    """Return the TeX source of `math`, or TeX converted from its MathML if only that renders.

    LaTeXML leaves some packages' macros unexpanded in the TeX, but expands them in the MathML.
    """
    latex = _read_source_latex(visitor, math)
    if is_renderable(normalize_formula(latex)):
        return latex
    if math.find(".//svg") is not None:
        return _read_diagram_labels(visitor, math)
    mathml_latex = convert_mathml_to_tex(math)
    if not is_renderable(normalize_formula(mathml_latex)) or (not mathml_latex and not len(math)):
        return latex
    visitor.scope.error_count += 1 + sum(1 for _ in math.iter("merror"))
    return mathml_latex


def _read_diagram_labels(visitor: HtmlVisitor, element: Element) -> str:
    """Return the labels of the SVG diagram in `element` as one TeX formula, and lower the confidence."""
    visitor.scope.error_count += DIAGRAM_ERROR_COUNT
    labels = (convert_rich_text_to_tex(visitor.read_rich_text(label)) for label in element.iter("foreignobject"))
    return r" \quad ".join(filter(None, labels))
