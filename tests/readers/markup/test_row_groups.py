"""The label of a group of rows covers the whole group, in LaTeX and in HTML."""

import pytest
from support import html_pages, latex_documents


def get_first_column(table):
    return [(cell.text, cell.rowspan) for cell in table.grids[0].cells if cell.column == 0]


@pytest.mark.parametrize(
    ("last_row", "expected"),
    [
        (r"& c & 3\\", [("Code", 3)]),
        (r"\midrule & Mean & 3\\", [("Code", 2), ("", 1)]),
        (r"\cmidrule{1-3} & Mean & 3\\", [("Code", 2), ("", 1)]),
        (r"\addlinespace & Mean & 3\\", [("Code", 2), ("", 1)]),
        (r"Other & c & 3\\", [("Code", 2), ("Other", 1)]),
    ],
)
def test_a_multirow_count_that_is_too_small(last_row, expected):
    rows = rf"Group & Task & Score\\\midrule \multirow{{2}}{{*}}{{Code}} & a & 1\\ & b & 2\\ {last_row}\bottomrule"
    (table,) = latex_documents.parse_document(rf"\begin{{tabular}}{{lll}}{rows}\end{{tabular}}").components
    assert get_first_column(table) == [("Group", 1), *expected]


@pytest.mark.parametrize(("border", "expected"), [("", [("Code", 3)]), ("border_t", [("Code", 2), ("", 1)])])
def test_a_rowspan_that_is_too_small(border, expected):
    (table,) = html_pages.read_components(
        html_pages.make_tabular(
            ["Group", "Task"],
            ['<td c="td border_t" rowspan="2">Code</td>', "a"],
            ["b"],
            [f'<td c="td border_bb {border}"></td>', "c"],
        )
    )
    assert get_first_column(table) == [("Group", 1), *expected]
