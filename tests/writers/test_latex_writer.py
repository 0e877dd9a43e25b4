import pytest
from support.builders import make_component, make_paragraph, parse_rich_fields

from udom.model import Cell, Code, Equation, Grid, Heading, List, ListItem, Paragraph, Span, Table
from udom.writers.latex import to_latex


@pytest.mark.parametrize(
    ("component", "expected"),
    [
        (make_paragraph("50% of a_b & $a_b$ {strong:|cost} #1"), r"50\% of a\_b \& $a_b$ \textbf{cost} \#1"),
        (Paragraph(source="pdf", text=r"\input{x} $5"), r"\textbackslash{}input\{x\} \$5"),
        (make_paragraph("{link:https://example.org/a#b|here}"), r"\href{https://example.org/a\#b}{here}"),
        (make_paragraph("{link:javascript:x|here}"), "here"),
        (make_component(Heading, "Thanks", level=2), r"\subsection*{Thanks}"),
        (Equation(source="latex", latex="x", number="2a"), "\\begin{equation*}\nx \\tag{2a}\n\\end{equation*}"),
        (Code(source="latex", code=r"\end{verbatim}"), "\\begin{verbatim}\n\\end {verbatim}\n\\end{verbatim}"),
    ],
)
def test_component_is_rendered_as_latex(component, expected):
    assert to_latex(component) == expected


def test_overlapping_styles_keep_their_braces_balanced():
    spans = [Span(type="strong", start=0, end=2), Span(type="emphasis", start=1, end=3)]
    assert to_latex(Paragraph(source="html", text="abc", spans=spans)) == r"\textbf{a\emph{b}c}"


def test_lists_nest():
    items = [
        ListItem(marker="•", **parse_rich_fields("[x]")),
        ListItem(marker="(a)", depth=2, **parse_rich_fields("y")),
    ]
    assert to_latex(List(source="latex", items=items)).split("\n") == [
        r"\begin{itemize}",
        r"\item {}[x]",
        r"\begin{itemize}",
        r"\item[{(a)}] y",
        r"\end{itemize}",
        r"\end{itemize}",
    ]


def test_cells_span_rows_and_columns():
    cells = [
        Cell(row=0, column=0, rowspan=2, header=True, text="n"),
        Cell(row=0, column=1, colspan=2, header=True, text="error"),
        Cell(row=1, column=1, text="u"),
        Cell(row=1, column=2, text="v"),
    ]
    assert to_latex(Table(source="html", grids=[Grid(cells=cells)])).split("\n")[2:-1] == [
        r"\begin{tabular}{lcc}",
        r"\hline",
        r"\multirow{2}{*}{n} & \multicolumn{2}{c}{error} \\",
        r"\hline",
        r" & u & v \\",
        r"\hline",
        r"\end{tabular}",
    ]
