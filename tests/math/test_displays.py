import pytest

from udom.math import EquationRow, build_equations


def build_equation_latex(*rows, layout="aligned"):
    [equation] = build_equations([EquationRow(list(cells)) for cells in rows], "latex", layout)
    return equation.latex


def test_each_numbered_row_produces_one_equation():
    rows = [
        EquationRow(["a", "=b"], keys=["x"]),
        EquationRow(["", "=c"], "4", ["y"]),
        EquationRow(["d", "=e"], "5a"),
        EquationRow(["", "=f"]),
    ]
    assert [(e.latex, e.number, e.label, e.keys) for e in build_equations(rows, "html", "aligned")] == [
        (r"\begin{aligned} a & =b \\ & =c \end{aligned}", "4", "(4)", ["x", "y"]),
        (r"\begin{aligned} d & =e \\ & =f \end{aligned}", "5a", "(5a)", []),
    ]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([r"\displaystyle a", r"\displaystyle=b"], "a =b"),
        (["a", "=", "b"], "a = b"),
        (["", "", "+b"], "+b"),
        (["a", "=b", "c", "=d"], r"a =b \qquad c =d"),
        (["a", "=b", "", r"\mbox{if $c$}"], r"a =b \qquad \text{if \(c\)}"),
        (["a % why\n", "=b"], "a =b"),
        ([r"a+b\\[2pt] +c"], r"\begin{gathered} a+b \\ +c \end{gathered}"),
        ([r"\sum_{\substack{a\\b}}"], r"\sum_{\substack{a\\b}}"),
    ],
)
def test_single_row_is_joined_without_alignment(cells, expected):
    assert build_equation_latex(cells) == expected


def test_relation_column_is_merged_with_the_right_side():
    assert (
        build_equation_latex(["a", r"\le", "b"], ["", "", "+c"]) == r"\begin{aligned} a & \le b \\ & +c \end{aligned}"
    )


def test_annotation_column_is_kept():
    assert build_equation_latex(["a", "=b", "r"], ["", "=c"]) == r"\begin{aligned} a & =b & r \\ & =c \end{aligned}"


def test_gathered_layout_drops_blank_rows():
    assert build_equation_latex(["a"], [" "], ["[b]"], layout="gathered") == r"\begin{gathered} a \\ [b] \end{gathered}"


def test_empty_display_produces_no_equation():
    assert build_equations([EquationRow([" ", ""])], "latex", "aligned") == []


def test_unrenderable_equation_has_lower_confidence():
    renderable, unrenderable = build_equations(
        [EquationRow(["a"], "1"), EquationRow([r"\mystery"], "2")], "latex", "gathered"
    )
    assert renderable.confidence == 1 > unrenderable.confidence
