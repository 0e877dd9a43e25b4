import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.pdf_builder import PageBuilder, filter_components, list_component_types, list_words_with_role, parse_pages

from udom.math import is_renderable
from udom.readers.pdf.formulas import symbols
from udom.readers.pdf.formulas.rebuild import parse_display_rows, reconstruct_inline_latex
from udom.readers.pdf.page import encodings
from udom.readers.pdf.page.elements import Page, Rect, TextRun
from udom.readers.pdf.page.fonts import parse_font_name


def make_run(text, x, rise=0, size=10, font="CMMI10"):
    """Return a run whose glyphs are half an em wide, on a baseline `rise` points above y = 100."""
    baseline = 100 - rise
    return TextRun(
        text,
        x,
        baseline - 0.72 * size,
        x + len(text) * size / 2,
        baseline + 0.2 * size,
        baseline,
        size,
        parse_font_name(font),
    )


def make_roman_run(text, x, rise=0, size=10):
    return make_run(text, x, rise, size, "CMR10")


def make_big_symbol(text, x, height=20, width=7, center_y=97.5):
    return TextRun(
        text, x, center_y - height / 2, x + width, center_y + height / 2, center_y + 2.5, 10, parse_font_name("CMEX10")
    )


def make_accent(text, x, width=3):
    return TextRun(text, x, 93, x + width, 95, 100, 10, parse_font_name("CMR10"))


def make_rule(x0, x1, y=97.5):
    return Rect(x0, y - 0.2, x1, y + 0.2)


def make_page(rules):
    return Page(1, 500, 800, horizontal_rules=sorted(rules, key=lambda rule: rule.top))


FORMULAS = {
    r"x_{i}^{2}": [make_run("x", 0), make_roman_run("2", 5, 3.6, 7), make_run("i", 5, -2.5, 7)],
    r"e^{x_{k}}y": [make_run("e", 0), make_run("x", 5, 3.6, 7), make_run("k", 8.5, 2.2, 5), make_run("y", 12)],
    r"R^{a}{}_{b}": [make_run("R", 0), make_run("a", 5, 3.6, 7), make_run("b", 9, -1.5, 7)],
    r"{}^{14}\mathrm{C}": [make_roman_run("14", 0, 3.6, 7), make_roman_run("C", 7)],
    r"f''": [make_run("f", 0), make_run("′", 5, 3.6, 7), make_run("′", 8, 3.6, 7)],
    r"\alpha x \leq \infty": [make_run("α", 0), make_run("x", 5), make_run("≤", 13), make_run("∞", 21)],
    r"\frac{a}{b}": [make_run("a", 1, 6.8), make_run("b", 1, -6.9), make_rule(0, 7)],
    r"\frac{1}{\frac{a}{b}}": [
        make_roman_run("1", 2, 6.8),
        make_run("a", 2.5, -3.5, 7),
        make_run("b", 2.5, -11, 7),
        make_rule(0, 9),
        make_rule(2, 6.5, 105),
    ],
    r"\sqrt{x}y": [make_big_symbol("√", 0, 11, 8, 96.5), make_run("x", 8), make_run("y", 13), make_rule(8, 13, 91.2)],
    r"\overline{AB}": [make_run("A", 0), make_run("B", 5), make_rule(0, 10, 91.5)],
    r"\hat{x}_{1}": [make_accent("ˆ", 1), make_run("x", 0), make_roman_run("1", 5, -1.5, 7)],
    r"\widetilde{xy}": [make_accent("˜", 0, 10), make_run("x", 0), make_run("y", 5)],
    r"\sum_{i}^{n}a": [
        make_run("n", 5, 12.5, 7),
        make_big_symbol("∑", 0, 14, 14),
        make_run("i", 5, -12, 7),
        make_run("a", 16),
    ],
    r"\int_{0}^{1}f": [
        make_big_symbol("∫", 0, 22, 8),
        make_roman_run("1", 10, 11, 7),
        make_roman_run("0", 6, -9, 7),
        make_run("f", 15),
    ],
    r"\max_{k}a": [make_roman_run("max", 0), make_run("k", 6, -6.5, 7), make_run("a", 17)],
    r"\left( x \right)^{2}": [
        make_big_symbol("(", 0),
        make_run("x", 7),
        make_big_symbol(")", 12),
        make_roman_run("2", 19, 9, 7),
    ],
    r"\binom{n}{k}": [
        make_big_symbol("(", 0, 24),
        make_run("n", 7, 6.8),
        make_run("k", 7, -6.9),
        make_big_symbol(")", 12, 24),
    ],
    r"\begin{bmatrix} a & b \\ c & d \end{bmatrix}": [
        make_big_symbol("[", 0, 24),
        make_run("a", 7, 6),
        make_run("b", 22, 6),
        make_run("c", 7, -6),
        make_run("d", 22, -6),
        make_big_symbol("]", 27, 24),
    ],
    r"\begin{cases} 1 & \text{if }x \\ 0 & \mathrm{else} \end{cases}": [
        make_big_symbol("{", 0, 30),
        make_roman_run("1", 7, 7),
        make_roman_run("if", 22, 7),
        make_run("x", 35, 7),
        make_roman_run("0", 7, -7),
        make_roman_run("else", 22, -7),
    ],
    r"a \neq b": [make_run("a", 0), make_run(encodings.NEGATION, 8), make_roman_run("=", 8), make_run("b", 16)],
    r"x \mapsto y": [make_run("x", 0), make_run(encodings.MAPSTO_BAR, 8), make_run("→", 8), make_run("y", 16)],
    r"1\cdots n": [make_roman_run("1", 0), make_run("·", 5), make_run("·", 10), make_run("·", 15), make_run("n", 20)],
    r"\mathbb{R}\mathcal{L}\mathfrak{g}\mathbf{v}": [
        make_run("R", 0, font="MSBM10"),
        make_run("L", 5, font="CMSY10"),
        make_run("g", 10, font="EUFM10"),
        make_run("v", 15, font="CMBX10"),
    ],
    r"x\mathbb{Z}\boldsymbol{\beta}": [make_run(c, 5 * n, font="CambriaMath") for n, c in enumerate("𝑥ℤ𝜷")],
}


@pytest.mark.parametrize("latex", FORMULAS)
def test_glyphs_are_converted_to_latex(latex):
    runs = [part for part in FORMULAS[latex] if isinstance(part, TextRun)]
    rules = [part for part in FORMULAS[latex] if isinstance(part, Rect)]
    assert reconstruct_inline_latex(runs, make_page(rules), has_math_italic_font=True) == latex


ENCODING_TABLES = [table for name, table in vars(encodings).items() if name.isupper() and isinstance(table, dict)]
CHARACTERS = sorted(
    {character for table in ENCODING_TABLES for character in table.values() if len(character) == 1}
    | {*symbols.RELATIONS, *symbols.BINARY_OPERATORS, *map(chr, range(33, 127)), *"é中\ue000"}
)


def test_every_symbol_renders_in_katex():
    formulas = [
        reconstruct_inline_latex([make_run(character, 0), make_run("x", 5)], make_page([]), True)
        for character in CHARACTERS
    ]
    assert [formula for formula in formulas if not is_renderable(formula)] == []


RUN_STRATEGY = st.one_of(
    st.builds(
        make_run,
        st.sampled_from([*"xy=+′'[]*√ˆ→.", "max", "int", "a-b"]) | st.sampled_from(CHARACTERS),
        st.integers(0, 8).map(lambda step: 4 * step),
        st.sampled_from([0, 0, 4, -2, 7, -7, 12, -12]),
        st.sampled_from([10, 7, 5]),
    ),
    st.builds(make_big_symbol, st.sampled_from("()[]{}|∑∫√" + encodings.BRACE_TIP), st.integers(0, 30)),
)
RULE_STRATEGY = st.builds(
    lambda x, width, y: make_rule(x, x + width, y), st.integers(0, 20), st.integers(4, 20), st.integers(88, 108)
)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(RUN_STRATEGY, min_size=1, max_size=10), st.lists(RULE_STRATEGY, max_size=2))
def test_arbitrary_glyphs_yield_renderable_latex(runs, rules):
    assert is_renderable(reconstruct_inline_latex(runs, make_page(rules), True))
    assert all(is_renderable(" ".join(row.cells)) for row in parse_display_rows(runs, make_page(rules), True))


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["Let ", ("x", "math"), " = 2, then go."], "Let $x = 2$, then go."),
        (["Take ", ("f", "math"), "(", ("x", "math"), "). Then stop."], "Take $f(x)$. Then stop."),
        (["A rod (of length ", ("n", "math"), ") is set."], "A rod (of length $n$) is set."),
        (["It is ", ("k", "math"), "-regular here."], "It is $k$-regular here."),
        (["Both ", ("a", "math"), ", ", ("b", "math"), " are small."], "Both $a$, $b$ are small."),
        (["We use log ", ("n", "math"), ("2", "roman", 3.6), " steps."], r"We use $\log n^{2}$ steps."),
    ],
)
def test_inline_formula_includes_operators_and_excludes_sentence_punctuation(parts, expected):
    paragraph = parse_pages(PageBuilder().add_paragraph().add_line(*parts, space_before=8)).components[1]
    assert paragraph.text == expected
    assert all(span.guessed for span in paragraph.spans)


def test_display_formula_splits_paragraph_and_keeps_its_number():
    page_builder = (
        PageBuilder()
        .add_paragraph(last_line="so that")
        .add_line(("h", "math"), " = ", ("s", "math"), x=235, space_before=8)
    )
    page_builder.draw_text(375, page_builder.y, "(2.1)")
    result = parse_pages(page_builder.add_line("holds at all times.", space_before=8))
    assert list_component_types(result) == ["paragraph", "equation", "paragraph"]
    equation = result.components[1]
    assert (equation.latex, equation.number, equation.label, equation.guessed) == ("h = s", "2.1", "(2.1)", True)
    assert equation.confidence < result.components[0].confidence
    assert (list_words_with_role(result, "math"), list_words_with_role(result, "marker")) == (
        ["h", "=", "s"],
        ["(2.1)"],
    )


def test_display_yields_one_equation_per_number():
    page_builder = PageBuilder().add_paragraph().add_line(("a", "math"), " = 1", x=235, space_before=8)
    page_builder.draw_text(385, page_builder.y, "(1)")
    page_builder.add_line(("b", "math"), " = 2", x=235, space_before=3).add_line(
        "+ ", ("c", "math"), x=255, space_before=3
    )
    page_builder.draw_text(385, page_builder.y, "(2)")
    assert [
        (equation.number, " ".join(equation.latex.split()))
        for equation in filter_components(parse_pages(page_builder.add_paragraph(space_before=10)), "equation")
    ] == [("1", "a = 1"), ("2", r"\begin{aligned} b & = 2 \\ & + c \end{aligned}")]


def test_formula_starting_with_capital_is_not_an_appendix_heading():
    page_builder = (
        PageBuilder()
        .add_paragraph()
        .add_line(("R", "italic"), " = 1.28", ("AB", "italic"), " + 0.76", x=115, space_before=8)
    )
    page_builder.draw_text(385, page_builder.y, "(3)")
    assert list_component_types(parse_pages(page_builder.add_paragraph(space_before=10))) == [
        "paragraph",
        "equation",
        "paragraph",
    ]


def test_plain_number_in_math_font_is_text():
    paragraph = parse_pages(
        PageBuilder().add_paragraph().add_line("We found 62", (".", "math"), "96 in all.", space_before=8)
    ).components[1]
    assert (paragraph.text, paragraph.spans) == ("We found 62.96 in all.", [])
