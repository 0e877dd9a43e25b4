import pytest

from udom.math import is_renderable, normalize_formula

SQUARE_DIAGRAM_ARRAY = (
    r"\begin{array}{ccc} A & \xrightarrow{f} & B \\ {\scriptstyle g}\big\downarrow & & \big\Vert"
    r" \\ C & \xleftarrow[{h}]{\quad} & D \end{array}"
)


@pytest.mark.parametrize(
    "latex",
    [
        r"\begin{CD} A @>f>> B \\ @VgVV @| \\ C @<<h< D \end{CD}",
        r"\xymatrix@C=2em{A \ar[r]^-{f} \ar[d]_g & B \ar@{=}[d] \\ C & D \ar[l]^h}",
        r"""\begin{tikzcd}[cramped] A \arrow[r, "f"] \ar[d, "g"'] & B \dar[equal] \\ C & D \arrow{l}{h} \end{tikzcd}""",
    ],
)
def test_square_diagram_becomes_an_array(latex):
    assert normalize_formula(latex) == SQUARE_DIAGRAM_ARRAY
    assert is_renderable(SQUARE_DIAGRAM_ARRAY)


def test_reversed_arrow_points_to_its_source():
    assert (
        normalize_formula(r"\xymatrix{A \ar@{<-}[r]^f & B}") == r"\begin{array}{ccc} A & \xleftarrow{f} & B \end{array}"
    )


def test_diagonal_arrow_is_rewritten():
    assert normalize_formula(r"\xymatrix{A \ar[dr]^f \\ & B}") == (
        r"\begin{array}{ccc} A & & \\ & \searrow{\scriptstyle f} & \\ & & B \end{array}"
    )


@pytest.mark.parametrize(
    "latex",
    [r"\xymatrix{A \ar[rr] & B & C}", r"\xymatrix{A \ar[drr] \\ && B}", r"\xymatrix{A \ar@{~>}[r] & B}"],
    ids=["past an object", "oblique", "unknown shape"],
)
def test_diagram_with_an_unsupported_arrow_is_unchanged(latex):
    assert normalize_formula(latex) == latex
