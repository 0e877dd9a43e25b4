"""Tables in both JATS table models: XHTML and OASIS (CALS)."""

from udom.model import Cell, Figure, Grid, Table, join_rich_texts
from udom.readers.jats.floats import extract_caption, get_image_urls, is_algorithm, visit_algorithm
from udom.readers.jats.visitor import JatsVisitor
from udom.readers.markup import grids
from udom.readers.markup.tree import detach_element, pop_id_keys
from udom.readers.markup.visitor import Element
from udom.text.labels import strip_rich_text

_CELL_TAGS = ("td", "th", "entry")
_WRAPPER_TAGS = ("table-wrap", "table-wrap-foot", "fn-group", "alternatives", "table")
_NON_NOTE_TAGS = ("graphic", "media", "object-id", "alt-text", "long-desc", "permissions", "colgroup", "col")


def visit_table(visitor: JatsVisitor, element: Element) -> None:
    if visitor.scope.is_inline and element.tag != "table-wrap":
        for cell in [
            cell for cell in element.iter(*_CELL_TAGS) if _find_enclosing_cell(cell) is _find_enclosing_cell(element)
        ]:
            visitor.visit_block(cell)
        return
    if is_algorithm(element):
        visit_algorithm(visitor, element)
        return
    with visitor.open_scope() as scope:
        table = Table(source="jats", keys=pop_id_keys(element))
        extract_caption(visitor, element, table)
        parts = [
            part
            for part in element.iter("table", "array", "tgroup")
            if _find_enclosing_cell(part) is _find_enclosing_cell(element) and part.find("tgroup") is None
        ]
        table.grids = [grid for part in parts if (grid := _read_grid(visitor, part)).cells]
        for descendant in element.iterdescendants("table-wrap", "table"):
            table.keys += pop_id_keys(descendant)
        for part in parts:
            detach_element(part)
        notes = [] if element in parts else _find_note_elements(element)
        table.notes = [text for note in notes if (text := visitor.read_rich_text(note)).text]
        if table.grids or table.label or table.caption.text or table.notes:
            visitor.add_component(table)
        if not table.grids and (image_urls := get_image_urls(element)):
            visitor.add_component(Figure(source="jats", images=image_urls))
    visitor.add_floating(*scope.components)


def visit_table_group(visitor: JatsVisitor, element: Element) -> None:
    """Read a table group as one multi-part table if it has a label, or else as separate tables."""
    if element.find("label") is None:
        visitor.visit_block(element)
    else:
        visit_table(visitor, element)


def _find_enclosing_cell(element: Element) -> Element | None:
    return next(element.iterancestors(*_CELL_TAGS), None)


def _find_note_elements(element: Element) -> list[Element]:
    """Return the elements that remain in `element` after its caption and grids have been detached."""
    parts = (part for part in element if part.tag not in _NON_NOTE_TAGS)
    return [note for part in parts for note in (_find_note_elements(part) if part.tag in _WRAPPER_TAGS else [part])]


def _read_grid(visitor: JatsVisitor, part: Element) -> Grid:
    paths = ("thead/*", "tr", "tbody/*", "tfoot/*")
    rows = [row for path in paths for row in part.iterfind(path) if row.tag in ("tr", "row")]
    header_row_count = sum(row.tag in ("tr", "row") for row in part.iterfind("thead/*"))
    if not header_row_count and len(rows) > 1 and all(cell.tag == "th" for cell in rows[0]):
        header_row_count = 1
    if part.tag == "tgroup":
        grid = _read_oasis_grid(visitor, part, rows, header_row_count)
    else:
        grid = grids.build_grid(
            [
                [_read_cell(visitor, cell, row_index < header_row_count) for cell in row]
                for row_index, row in enumerate(rows)
            ]
        )
    # The float's caption is already detached, so a remaining one belongs to a subtable.
    wrapper = next((wrap for wrap in part.iterancestors("table-wrap") if wrap.xpath("caption|label")), None)
    if wrapper is not None:
        grid.caption = strip_rich_text(
            join_rich_texts(
                [visitor.extract_label(wrapper), visitor.read_rich_text(detach_element(wrapper.find("caption")))], " "
            )
        )
    return grid


def _read_cell(visitor: JatsVisitor, cell: Element, is_header: bool) -> Cell:
    spans = (
        grids.parse_span_attribute(cell.get("rowspan")),
        visitor.clamp_colspan(grids.parse_span_attribute(cell.get("colspan"))),
    )
    return grids.create_cell(visitor.read_rich_text(cell), *spans, header=is_header)


def _read_oasis_grid(visitor: JatsVisitor, group: Element, rows: list[Element], header_row_count: int) -> Grid:
    """Build the grid of an OASIS `tgroup`, whose cells can skip columns by naming their own."""
    columns: dict[str | None, int] = {}
    column_number = 0
    for column in group.iterchildren("colspec"):
        column_number = grids.parse_span_attribute(column.get("colnum")) if column.get("colnum") else column_number + 1
        columns[column.get("colname", "")] = column_number - 1
    spans = {span.get("spanname", ""): span for span in group.iterchildren("spanspec")}
    first_free_rows: dict[int, int] = {}  # By column: the first row that no cell above spans.
    cells = []
    for row_index, row in enumerate(rows):
        column_index = 0
        for entry in row.iterchildren("entry", "entrytbl"):
            span_spec = spans.get(entry.get("spanname", "?"), entry)
            while first_free_rows.get(column_index, 0) > row_index:
                column_index += 1
            column_index = columns.get(span_spec.get("namest") or entry.get("colname"), column_index)
            width = visitor.clamp_colspan(
                max(1, columns.get(span_spec.get("nameend"), column_index) - column_index + 1)
            )
            extra_rows = entry.get("morerows", "0")
            cell = grids.create_cell(
                visitor.read_rich_text(entry),
                1 + (extra_rows != "0") * grids.parse_span_attribute(extra_rows),
                width,
                header=row_index < header_row_count,
            )
            cell.row, cell.column = row_index, column_index
            cells.append(cell)
            first_free_rows |= dict.fromkeys(range(column_index, column_index + cell.colspan), row_index + cell.rowspan)
            column_index += cell.colspan
    return grids.build_compact_grid(cells)
