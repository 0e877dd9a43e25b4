"""Tabulars, built from either `table` or `span` elements."""

from collections.abc import Iterator

from udom.model import Cell, Table
from udom.readers.html.images import is_figure_sized
from udom.readers.html.tree import get_classes, has_class, iter_outermost
from udom.readers.html.visitor import HtmlVisitor
from udom.readers.markup import grids
from udom.readers.markup.visitor import Element

_TOP_BORDER_CLASSES, _BOTTOM_BORDER_CLASSES = (
    {"ltx_border_t", "ltx_border_tt", "ltx_border_T"},
    {"ltx_border_b", "ltx_border_B"},
)
MAX_HEADER_ROWS = 3  # A first rule below this row only separates groups of data.
_MAX_LAYOUT_CELLS_PER_BLOCK = 2  # A layout table has a cell for each nested block, and at most one label or spacer.
_MIN_STANDALONE_ROWS = 3  # A nested tabular with fewer rows is a multi-line cell.


def visit_tabular(visitor: HtmlVisitor, element: Element) -> None:
    rows = [list(row) for row in _iter_rows(element)]
    if visitor.scope.is_inline or _is_layout_table(element, rows):
        for row in rows:
            for cell in row:
                visitor.visit_block(cell)
        return
    visitor.flush_scope()
    visitor.register_anchor(element)
    header_row_count = _count_header_rows(rows)
    grid = grids.build_grid(
        [[_read_cell(visitor, cell, index < header_row_count) for cell in row] for index, row in enumerate(rows)],
        _find_rule_indexes(rows),
    )
    if grid.cells:
        visitor.add_component(Table(source="html", grids=[grid]))


def _iter_rows(element: Element) -> Iterator[Element]:
    for child in element:
        if child.tag == "tr" or has_class(child, "ltx_tr"):
            yield child
        else:
            yield from _iter_rows(child)


def _read_cell(visitor: HtmlVisitor, cell: Element, is_header: bool) -> Cell:
    return grids.create_cell(
        visitor.read_rich_text(cell),
        _get_cell_span(cell, "rowspan"),
        visitor.clamp_colspan(_get_cell_span(cell, "colspan")),
        header=is_header,
    )


def _get_cell_span(cell: Element, attribute: str) -> int:
    """Return the "rowspan" or "colspan" of `cell`; a `span` element encodes it in a class name."""
    return grids.parse_span_attribute(
        cell.get(attribute) or cell.get("class", "").partition(f"ltx_{attribute}_")[2].partition(" ")[0]
    )


def _count_header_rows(rows: list[list[Element]]) -> int:
    """Return the number of header rows: those LaTeXML marks, or else those above the first full rule."""
    marked_count = next((index for index, row in enumerate(rows) if not any(map(_is_header_cell, row))), len(rows))
    if 0 < marked_count < len(rows):
        return _extend_header_by_rowspans(rows, marked_count)
    for index in range(1, min(len(rows), MAX_HEADER_ROWS + 1)):
        if _has_full_border(rows[index], _TOP_BORDER_CLASSES) or _has_full_border(
            rows[index - 1], _BOTTOM_BORDER_CLASSES
        ):
            return _extend_header_by_rowspans(rows, index)
    return 0


def _find_rule_indexes(rows: list[list[Element]]) -> set[int]:
    """Return the index of each row that has a full or partial rule above it; `len(rows)` is the bottom rule."""
    indexes: set[int] = set()
    for index, row in enumerate(rows):
        for cell in row:
            if _TOP_BORDER_CLASSES.intersection(names := get_classes(cell)):
                indexes.add(index)
            if _get_cell_span(cell, "rowspan") == 1 and any(
                name.startswith(tuple(_BOTTOM_BORDER_CLASSES)) for name in names
            ):
                indexes.add(index + 1)
    return indexes


def _extend_header_by_rowspans(rows: list[list[Element]], header_row_count: int) -> int:
    """Return `header_row_count`, increased to include the rows that header cells span into."""
    spanned_row_count = max(
        (index + _get_cell_span(cell, "rowspan") for index, row in enumerate(rows[:header_row_count]) for cell in row),
        default=header_row_count,
    )
    return (
        spanned_row_count
        if header_row_count < spanned_row_count <= min(MAX_HEADER_ROWS, len(rows) - 1)
        else header_row_count
    )


def _is_header_cell(cell: Element) -> bool:
    return has_class(cell, "ltx_th_column") or (cell.tag == "th" and not has_class(cell, "ltx_th_row"))


def _has_full_border(row: list[Element], border_classes: set[str]) -> bool:
    return all(border_classes.intersection(get_classes(cell)) for cell in row)


def _is_layout_table(element: Element, rows: list[list[Element]]) -> bool:
    """Return whether the tabular `element` only positions images, complete tables or a single text."""
    if sum(map(len, rows)) == 1:
        return True
    figure = next((ancestor for ancestor in element.iterancestors("figure")), None)
    if any(map(is_figure_sized, element.iter("img", "object"))) and not (
        figure is not None and has_class(figure, "ltx_table")
    ):
        return True
    nested_blocks = list(iter_outermost(element, "ltx_tabular", "ltx_listing", "ltx_caption"))
    return sum(map(len, rows)) <= _MAX_LAYOUT_CELLS_PER_BLOCK * len(nested_blocks) and any(
        map(_is_standalone_block, nested_blocks)
    )


def _is_standalone_block(element: Element) -> bool:
    """Return whether the nested `element` is a separate block rather than a multi-line cell."""
    rows = list(_iter_rows(element))
    return not has_class(element, "ltx_tabular") or (len(rows) >= _MIN_STANDALONE_ROWS and max(map(len, rows)) > 1)
