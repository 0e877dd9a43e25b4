import csv
import io

import pytest
from support.builders import make_table

from udom.model import Cell, Grid, RichText, Table
from udom.writers.csv import to_csv


def render_and_parse_csv(*tables):
    return list(csv.reader(io.StringIO(to_csv(tables))))


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("=SUM(A1:A9)", "'=SUM(A1:A9)"),
        ("+ dropout", "'+ dropout"),
        ("-2+3", "'-2+3"),
        ("@name", "'@name"),
        ("a;=1+1", "a;'=1+1"),
        ("-0.5", "-0.5"),
        ("−3%", "-3%"),
        (r"$-1.5 \times 10^{-3}$", "-1.5e-3"),
        ("- 0.0030", "-0.0030"),
        ("$-$0.5", "-0.5"),
        ("–\u20090.5 %", "-0.5%"),
        ("+ 2", "+2"),
        (r"${\mathbf{-1{,}200.5}}$", "-1,200.5"),
        (r"1.2 $\times 10^{-3}$", "1.2e-3"),
        ("−1.2 × 10⁻³", "-1.2e-3"),
        ("10⁷", "10⁷"),
        ("$1,2$", "$1,2$"),
        ("$1$$2$", "$1$$2$"),
        (r"$2 \times 10^12$", r"$2 \times 10^12$"),
        ("12 345", "12 345"),
        ("- 1 + cmd|'/c calc'!A0", "'- 1 + cmd|'/c calc'!A0"),
        ("$x^2$", "$x^2$"),
        ('a, "b"', 'a, "b"'),
    ],
)
def test_numbers_stay_numbers_and_nothing_becomes_a_formula(cell, expected):
    assert render_and_parse_csv(make_table([["=h"], [cell]])) == [["'=h"], [expected]]


def test_headers_are_joined_and_spans_repeated():
    cells = [
        Cell(row=0, column=0, rowspan=2, header=True, text="Plant"),
        Cell(row=0, column=1, colspan=2, header=True, text="Size"),
        Cell(row=1, column=1, text="min"),
        Cell(row=1, column=2, text="max"),
        Cell(row=2, column=0, colspan=3, text="Indoors"),
        Cell(row=3, column=0, rowspan=10**9, text="Fern"),
        Cell(row=3, column=1, colspan=10**9, text="1"),
        Cell(row=4, column=2, text="2"),
    ]
    assert render_and_parse_csv(Table(source="latex", grids=[Grid(cells=cells)])) == [
        ["Plant", "Size / min", "Size / max"],
        ["Indoors", "", ""],
        ["Fern", "1", "1"],
        ["Fern", "", "2"],
    ]


def test_multiple_tables_follow_their_captions():
    first, second = (make_table([["a"], ["1"]], label=f"Table {n}", caption=RichText(text="Sizes.")) for n in (1, 2))
    assert render_and_parse_csv(first, second) == [
        ["Table 1: Sizes."],
        ["a"],
        ["1"],
        [],
        ["Table 2: Sizes."],
        ["a"],
        ["1"],
    ]


def test_huge_sparse_table_is_not_expanded():
    assert render_and_parse_csv(make_table([["a"] * 500, *[["b"]] * 500])) == [[" | ".join("a" * 500)], *[["b"]] * 500]
