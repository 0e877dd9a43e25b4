import pytest

from udom.model import RichText
from udom.readers.markup import grids


def lay_out_cells(*rows):
    """Build a grid from rows of (text, rowspan, colspan); return each cell's text, position and spans."""
    cell_rows = [[grids.create_cell(RichText(text=text), *spans, header=False) for text, *spans in row] for row in rows]
    return [
        (cell.text, cell.row, cell.column, cell.rowspan, cell.colspan) for cell in grids.build_grid(cell_rows).cells
    ]


def make_unit_cell(text):
    return text, 1, 1


@pytest.mark.parametrize("second_row", [[make_unit_cell("c")], [make_unit_cell(""), make_unit_cell("c")]])
def test_placeholder_under_a_rowspan_does_not_shift_cells(second_row):
    assert lay_out_cells([("a", 2, 1), make_unit_cell("b")], second_row) == [
        ("a", 0, 0, 2, 1),
        ("b", 0, 1, 1, 1),
        ("c", 1, 1, 1, 1),
    ]


def test_cell_with_text_truncates_the_rowspan_above():
    assert lay_out_cells([("a", 2, 1), make_unit_cell("b")], [make_unit_cell("c"), make_unit_cell("d")])[::2] == [
        ("a", 0, 0, 1, 1),
        ("c", 1, 0, 1, 1),
    ]


def test_empty_rows_and_columns_are_removed():
    rows = [("a", 99999, 3)], [], [make_unit_cell("b")]
    assert lay_out_cells(*rows) == [("a", 0, 0, 1, 1), ("b", 1, 0, 1, 1)]


@pytest.mark.parametrize(
    ("attribute", "expected"), [("3", 3), ("0", 1), ("x", 1), (None, 1), ("9" * 5000, 999999)], ids=range(5)
)
def test_span_attribute_is_parsed_and_clamped(attribute, expected):
    assert grids.parse_span_attribute(attribute) == expected
