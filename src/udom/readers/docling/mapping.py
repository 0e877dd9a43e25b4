"""Conversion of a DoclingDocument to a `ParseResult`."""

import re
from collections.abc import Callable, Iterator

from pydantic import ValidationError
from w3lib.encoding import html_to_unicode

from udom.errors import UnreadableSourceError
from udom.math import EquationRow, build_equations
from udom.model import (
    Abstract,
    Box,
    Cell,
    Code,
    Component,
    Equation,
    Figure,
    Footnote,
    Heading,
    List,
    ListItem,
    Paragraph,
    ParseResult,
    Position,
    RichText,
    Table,
    TextBuilder,
)
from udom.readers.docling.schema import DoclingDocument, Node, NodeRef, Provenance
from udom.readers.markup import grids
from udom.readers.markup.assets import store_embedded_image
from udom.readers.markup.mathml import convert_rich_text_to_tex
from udom.readers.markup.roles import BIBLIOGRAPHY_TITLES, infer_abstract_and_references
from udom.text.labels import extract_heading_number

TEXT_CONFIDENCE = 0.8  # PDF text lacks formulas and styles, so a source with markup should win.
RECOGNIZED_MATH_CONFIDENCE = 0.6  # TeX that Docling's formula model recognized.
GLYPH_MATH_CONFIDENCE = 0.2  # Only the formula's characters, without structure.
_TITLE_SEARCH_COMPONENTS = 20  # A heading or abstract among this many leading components rules out a later title.
_NUMBER_SEARCH_CHARS = 40  # An equation number ends the formula, so only this suffix is searched.

_CAPTION = re.compile(r"((?:Fig(?:ure)?|Table|Algorithm|Listing)\.? ?([A-Z]?[\d.]*\d|[IVX]+)\b)[.:|]? *", re.I)
_RUN_IN_ABSTRACT = re.compile(r"Abstract ?[.:—–-] *", re.I)
_LIST_MARKER = re.compile(r"([•·◦▪*–-]) ?|(\(?(?:\d{1,2}|[a-z]|[ivx]+)[.)]) ")
_FOOTNOTE_MARKER = re.compile(r"(\d{1,2}) |([*∗†‡§]) ?")
_EQUATION_NUMBER = re.compile(r"(?:\s|\\q?quad|&)+\( ?((?:[A-Z] ?\.? ?)?\d[\d. ]*[a-z]?) ?\)\s*$")
_IGNORED_LABELS = {"page_header", "page_footer", "document_index"}
_NON_TITLE_HEADINGS = {"abstract", "introduction"}


def read_docling_json(data: bytes) -> ParseResult:
    """Parse `data`, a DoclingDocument serialized as JSON, into components."""
    try:
        document = DoclingDocument.model_validate_json(html_to_unicode("charset=utf-8", data)[1])
    except ValidationError as error:
        first_error = error.errors()[0]
        location = ".".join(map(str, first_error["loc"]))
        raise UnreadableSourceError(
            "malformed", f"the file is not a DoclingDocument: {location} {first_error['msg']}"
        ) from None
    parse_result = ParseResult("pdf", "Docling", [])
    try:
        _DoclingVisitor(document, parse_result).visit_nodes(document.body.children)
    except RecursionError:
        raise UnreadableSourceError("over_limit", "the DoclingDocument is nested hundreds deep") from None
    parse_result.components = infer_abstract_and_references(parse_result.components)
    if not parse_result.components:
        raise UnreadableSourceError("empty_source", "the DoclingDocument contains no text")
    return parse_result


class _DoclingVisitor:
    """Visitor that appends a component to a `ParseResult` for each body node of a DoclingDocument."""

    def __init__(self, document: DoclingDocument, parse_result: ParseResult) -> None:
        self.parse_result = parse_result
        self.page_heights = {number: page.size.height for number, page in document.pages.items()}
        self.unvisited_nodes = {
            n.self_ref: n for n in (*document.groups, *document.texts, *document.tables, *document.pictures)
        }
        self.caption_refs = {
            pointer.ref for node in self.unvisited_nodes.values() for pointer in (*node.captions, *node.footnotes)
        }
        self.list_depth = -1  # -1 outside a list.
        self.in_bibliography = False

    def visit_nodes(self, pointers: list[NodeRef]) -> None:
        """Dispatch the body nodes that `pointers` refer to, skipping captions, page headers and footers."""
        for node in self.pop_nodes([pointer for pointer in pointers if pointer.ref not in self.caption_refs]):
            if node.content_layer == "body" and node.label not in _IGNORED_LABELS:
                _HANDLERS.get(node.label, _DoclingVisitor.visit_text)(self, node)

    def pop_nodes(self, pointers: list[NodeRef]) -> Iterator[Node]:
        """Remove and yield the unvisited nodes that `pointers` refer to, so each node is read only once."""
        return (self.unvisited_nodes.pop(pointer.ref) for pointer in pointers if pointer.ref in self.unvisited_nodes)

    def add_component(self, component: Component, *nodes: Node) -> None:
        """Append `component` with the bounding boxes of `nodes`, capping its confidence."""
        component.position = Position(boxes=self.get_boxes(*nodes))
        component.confidence = min(component.confidence, TEXT_CONFIDENCE)
        self.parse_result.components.append(component)

    def get_boxes(self, *nodes: Node) -> list[Box]:
        return [
            self.to_box(provenance)
            for node in nodes
            for provenance in node.prov
            if provenance.page_no in self.page_heights
        ]

    def to_box(self, provenance: Provenance) -> Box:
        """Convert the bounding box of `provenance` to a `Box` with a top-left origin."""
        edges = provenance.bbox.top, provenance.bbox.bottom
        is_bottom_origin = provenance.bbox.coord_origin == "BOTTOMLEFT"
        top, bottom = sorted(
            round(self.page_heights[provenance.page_no] - y if is_bottom_origin else y, 2) for y in edges
        )
        return Box(
            page=provenance.page_no,
            x0=round(provenance.bbox.left, 2),
            y0=top,
            x1=round(provenance.bbox.right, 2),
            y1=bottom,
        )

    def visit_text(self, node: Node) -> None:
        text = _normalize_whitespace(node.text)
        if match := _RUN_IN_ABSTRACT.match(text):
            self.add_component(Abstract(source="pdf", text=text[match.end() :]), node)
        elif text:
            self.add_component(Paragraph(source="pdf", text=text), node)
        self.visit_nodes(node.children)

    def visit_heading(self, node: Node) -> None:
        """Add `node` as a heading, or use it as the paper's title if it is the first candidate."""
        heading = Heading(source="pdf", level=node.level, text=_normalize_whitespace(node.text))
        extract_heading_number(heading)
        metadata = self.parse_result.metadata
        leading = self.parse_result.components[:_TITLE_SEARCH_COMPONENTS]
        is_first_heading = not any(isinstance(component, Heading | Abstract) for component in leading)
        may_be_title = is_first_heading and not heading.number and heading.text.lower() not in _NON_TITLE_HEADINGS
        if not metadata.title and (node.label == "title" or may_be_title):
            metadata.title = _normalize_whitespace(node.text)
        elif heading.text:
            self.in_bibliography = heading.text.lower() in BIBLIOGRAPHY_TITLES
            self.add_component(heading, node)
        self.visit_nodes(node.children)

    def visit_list(self, node: Node) -> None:
        self.list_depth += 1
        self.visit_nodes(node.children)
        self.list_depth -= 1

    def visit_list_item(self, node: Node) -> None:
        text, marker = _normalize_whitespace(node.text), node.marker
        if self.in_bibliography:
            self.add_component(
                Paragraph(source="pdf", text=_normalize_whitespace(f"{marker if marker[-1:] in '].' else ''} {text}")),
                node,
            )
            return
        if not marker and (match := _LIST_MARKER.match(text)):
            text, marker = text[match.end() :], match[1] or match[2]
        item = ListItem(text=text, marker=marker or "•", depth=max(self.list_depth, 0))
        last_component = self.parse_result.components[-1] if self.parse_result.components else None
        if isinstance(last_component, List):
            last_component.items.append(item)
            last_component.position.boxes += self.get_boxes(node)
        else:
            self.add_component(List(source="pdf", items=[item]), node)
        self.visit_nodes(node.children)

    def visit_footnote(self, node: Node) -> None:
        text = _normalize_whitespace(node.text)
        match = _FOOTNOTE_MARKER.match(text)
        number = match and (match[1] or match[2])
        self.add_component(Footnote(source="pdf", text=text[match.end() if match else 0 :], number=number), node)

    def visit_formula(self, node: Node) -> None:
        """Add `node` as equations marked as guessed.

        Docling provides TeX only with its formula model; otherwise only the characters are available.
        """
        start = -_NUMBER_SEARCH_CHARS
        number_match = _EQUATION_NUMBER.search(_normalize_whitespace(node.orig)[start:]) or _EQUATION_NUMBER.search(
            node.text[start:]
        )
        body = _normalize_whitespace(node.text or node.orig)
        body = body[:start] + _EQUATION_NUMBER.sub("", body[start:])
        row = EquationRow(
            [body if node.text else convert_rich_text_to_tex(RichText(text=body))],
            number_match and number_match[1].replace(" ", ""),
        )
        parsed_equations: list[Equation] = build_equations([row], "pdf", "gathered")
        for equation in parsed_equations:
            equation.guessed = True
            max_confidence = RECOGNIZED_MATH_CONFIDENCE if node.text else GLYPH_MATH_CONFIDENCE
            equation.confidence = min(equation.confidence, max_confidence)
            self.add_component(equation, node)

    def visit_table(self, node: Node) -> None:
        cells = [
            Cell(
                text=_normalize_whitespace(cell.text),
                row=cell.start_row_offset_idx,
                column=cell.start_col_offset_idx,
                rowspan=max(1, cell.end_row_offset_idx - cell.start_row_offset_idx),
                colspan=max(1, cell.end_col_offset_idx - cell.start_col_offset_idx),
                header=cell.column_header,
            )
            for cell in node.data.table_cells
        ]
        grid = grids.build_compact_grid(cells)
        notes = [RichText(text=_normalize_whitespace(note.text)) for note in self.pop_nodes(node.footnotes)]
        self.add_float(Table(source="pdf", grids=[grid] if grid.cells else [], notes=notes), node)

    def visit_image(self, node: Node) -> None:
        """Add `node` as a figure, followed by its footnotes.

        Its other children are text inside the image, and are skipped.
        """
        image = store_embedded_image(node.image.uri, self.parse_result.assets) if node.image else None
        image_box = next(iter(self.get_boxes(node)), None)
        self.add_float(Figure(source="pdf", artwork=image_box, images=[image] if image else []), node)
        for note in self.pop_nodes(node.footnotes):
            self.visit_footnote(note)

    def visit_code(self, node: Node) -> None:
        language = None if node.code_language == "unknown" else node.code_language.lower()
        self.add_float(Code(source="pdf", code=node.text, language=language), node)

    def add_float(self, component: Table | Figure | Code, node: Node) -> None:
        """Set the label, number and caption of `component` from the captions of `node`, and add it."""
        captions = list(self.pop_nodes(node.captions))
        text = _normalize_whitespace(" ".join(caption.text for caption in captions))
        if label := _CAPTION.match(text):
            component.label, component.number = label[1], label[2]
        component.caption = RichText(text=text[label.end() if label else 0 :])
        self.add_component(component, node, *captions)


def _normalize_whitespace(text: str) -> str:
    builder = TextBuilder()
    builder.add_text(text)
    return builder.build().text


_HANDLERS: dict[str, Callable[[_DoclingVisitor, Node], None]] = {
    "title": _DoclingVisitor.visit_heading,
    "section_header": _DoclingVisitor.visit_heading,
    "list": _DoclingVisitor.visit_list,
    "ordered_list": _DoclingVisitor.visit_list,
    "list_item": _DoclingVisitor.visit_list_item,
    "footnote": _DoclingVisitor.visit_footnote,
    "formula": _DoclingVisitor.visit_formula,
    "table": _DoclingVisitor.visit_table,
    "picture": _DoclingVisitor.visit_image,
    "chart": _DoclingVisitor.visit_image,
    "code": _DoclingVisitor.visit_code,
}
