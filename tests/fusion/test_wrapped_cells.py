import pytest
from support import latex_documents
from support.builders import make_document


def convert_rows(first_line, second_line):
    rows = (
        rf"Method & Size & Score\\\hline {first_line} & \multirow{{2}}{{*}}{{12}} & \multirow{{2}}{{*}}{{34}}\\"
        rf"{second_line}\\ Last & 5 & 6"
    )
    (table,) = make_document(
        latex_documents.parse_document(rf"\begin{{tabular}}{{lll}}{rows}\end{{tabular}}")
    ).components
    return [[(cell.text, cell.rowspan) for cell in row] for row in table.grids[0].get_rows()[1:]]


@pytest.mark.parametrize(
    ("first_line", "second_line", "expected"),
    [("Pairs", "(top 500)", "Pairs (top 500)"), ("Nearest-", "neighbour", "Nearest-neighbour")],
)
def test_a_wrapped_cell_is_one_cell_of_one_row(first_line, second_line, expected):
    assert convert_rows(first_line, second_line) == [
        [(expected, 1), ("12", 1), ("34", 1)],
        [("Last", 1), ("5", 1), ("6", 1)],
    ]


@pytest.mark.parametrize(("first_line", "second_line"), [("train", "test"), ("(a)", "(b)"), ("1.5", "(0.2)")])
def test_two_records_that_share_values_stay_two_rows(first_line, second_line):
    assert convert_rows(first_line, second_line)[:2] == [[(first_line, 1), ("12", 2), ("34", 2)], [(second_line, 1)]]
