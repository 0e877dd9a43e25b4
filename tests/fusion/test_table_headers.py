import pytest

from udom.fusion.corrections.table_headers import mark_subheader_rows
from udom.model import RichText
from udom.readers.markup import grids


def count_header_rows(*lines):
    """Return the number of header rows after marking subheaders in a table of `lines`.

    A cell spans one column per trailing asterisk, or one. The first row is a header.
    """
    rows = [
        [
            grids.create_cell(RichText(text=text.rstrip("*")), 1, text.count("*") or 1, header=index == 0)
            for text in line.split("|")
        ]
        for index, line in enumerate(lines)
    ]
    mark_subheader_rows(grid := grids.build_grid(rows))
    return sum(row[0].header for row in grid.get_rows())


@pytest.mark.parametrize(
    ("lines", "expected_count"),
    [
        (["|Wet**|Dry**", "Site|mean|spread|mean|spread", "North|1.5|0.2|${-2.5}$|${0.3}$"], 2),
        (["|Summer****", "|Wet**|Dry**", "Site|1-day|top|1-day|top", "North|1|2|3|4"], 3),
        (["Site|Depth**", "North|1.5|0.2", "South|2.5|0.3"], 1),
        (["Site|Plants**", "North|moss|reed", "South|sedge|rush"], 1),
        (["Site|Wet|Dry", "North|none|none", "South|1|2"], 1),
    ],
)
def test_the_names_under_a_spanning_header_are_headers(lines, expected_count):
    assert count_header_rows(*lines) == expected_count
