import pytest
from support.html_pages import make_paragraph, read_components, read_outline


def make_row(*cells, number=None, rowspan=1, id=""):
    tag = f'<td c="eqn_eqno" rowspan="{rowspan}"><span c="tag tag_equation">({number})</span></td>' if number else ""
    inner = "".join(f"<td>{cell}</td>" for cell in cells)
    return f'<tbody id="{id}"><tr c="equation eqn_row"><td c="eqn_center_padleft"></td>{inner}{tag}</tr></tbody>'


def make_group(*rows, kind="align"):
    return f'<table c="equationgroup eqn_{kind} eqn_table">{"".join(rows)}</table>'


def read_equations(body):
    return [(c.number, c.latex.replace(" ", "")) for c in read_components(body) if c.type == "equation"]


@pytest.mark.parametrize(
    ("alttext", "expected"), [("r=%\n37\\%", "r=37\\%"), ("\\al%\npha", "\\alpha"), ("\\displaystyle x", "x")]
)
def test_line_continuations_and_displaystyle_are_removed(alttext, expected):
    assert read_outline(make_paragraph(f"${alttext}$")) == [("paragraph", f"${expected}$")]


def test_mathml_is_the_fallback_for_tex_that_does_not_render():
    (text,) = read_components(make_paragraph(r'<math alttext="\oddmacro{x}"><msup><mi>x</mi><mn>2</mn></msup></math>'))
    assert (text.text, text.confidence) == ("$x^{2}$", 0.85)


def test_reference_in_a_formula_resolves_to_its_number():
    math = r'<math alttext="a\text{by \ref{k}}"><mi>a</mi><mtext>by <a href="#E">4</a></mtext></math>'
    assert "4" in read_components(make_paragraph(math))[0].text


def test_one_equation_for_each_number():
    body = make_group(
        make_row(r"$\displaystyle a$", r"$\displaystyle=b$", number="1a"), make_row("$c$", "$=d$", number="1b")
    )
    assert read_equations(body) == [("1a", "a=b"), ("1b", "c=d")]


def test_a_number_that_spans_rows():
    body = make_group(
        make_row("$a$", "$=$", "$b$", number="2", rowspan=2),
        make_row("", "$=$", "$c$"),
        make_row("$d$", number="3"),
        kind="eqnarray",
    )
    assert read_equations(body) == [("2", r"\begin{aligned}a&=b\\&=c\end{aligned}"), ("3", "d")]


def test_text_between_rows_is_a_paragraph():
    between = '<tr c="eqn_row"><td style="white-space:normal;">and so</td></tr>'
    assert read_outline(make_group(make_row("$a$"), between, make_row("$b$"))) == [
        ("equation", "$a$"),
        ("paragraph", "and so"),
        ("equation", "$b$"),
    ]


def test_words_in_a_cell_stay_in_the_formula():
    assert read_equations(make_group(make_row('<span c="text">if</span> $x$'))) == [(None, r"\text{if}x")]


def test_label_on_an_unnumbered_row_resolves_to_the_equation_number():
    body = make_group(make_row("$a$", id="Ex1"), make_row("$b$", number="18")) + make_paragraph(
        'By (<a c="ref" href="#Ex1">3</a>).'
    )
    assert read_components(body)[1].text == "By (18)."


def test_svg_diagram_keeps_its_labels_with_low_confidence():
    (diagram,) = read_components(
        make_group(make_row("<svg><foreignObject>$A$</foreignObject><foreignObject>$B$</foreignObject></svg>"))
    )
    assert (diagram.latex, diagram.confidence) == (r"A \quad B", 0.3)
