from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from udom.math import is_renderable, normalize_formula
from udom.math.fast_path import is_simple_valid_formula
from udom.math.katex import is_accepted_by_parser


@pytest.mark.parametrize("latex", [r"\sum_{i=1}^n \left(\frac{a}{b}\right)^2", r"\begin{cases}a&b\end{cases}", "α≤β"])
def test_valid_formula_is_renderable(latex):
    assert is_renderable(latex)


@pytest.mark.parametrize(
    "latex", [r"\mystery", "x^a^b", "{x", r"\left(x", r"\text{\alpha}", r"x\tag{1}", r"\gdef\a{x}", "\ud800", "x\0}"]
)
def test_invalid_formula_is_not_renderable(latex):
    assert not is_renderable(latex)


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"\bigl{(}a\bigr{)}", r"\bigl(a\bigr)"),
        (r"x_\imath", r"x_{\imath}"),
        (r"\sqrt\jmath", r"\sqrt{\jmath}"),
        (r"a\mapsfrom b", r"a\mathrel{↤} b"),
    ],
)
def test_syntax_of_recent_katex_versions_is_rewritten(latex, expected):
    assert (is_renderable(latex), normalize_formula(latex), is_renderable(expected)) == (False, expected, True)


def test_parser_works_in_worker_threads():
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(is_accepted_by_parser, [r"{thread \over one}", r"{thread \over two"])) == [True, False]


def test_fast_path_accepts_a_typical_formula():
    assert is_simple_valid_formula(
        r"\hat x_i^{2} \le \left(\frac{\alpha}{2}\right)\text{ if } f'(y)", is_accepted_by_parser
    )


FORMULA_FRAGMENTS = [
    *"{}{}^_'x2 [|~",
    "{x}",
    r"\left(",
    r"\right)",
    r"\frac ",
    r"\hat ",
    r"\sqrt ",
    r"\alpha ",
    r"\max ",
    r"\,",
]
FORMULA_FRAGMENTS += [
    r"\over ",
    r"\rm ",
    r"\limits ",
    r"\text{a}",
    r"\big|",
    r"\\",
    r"\operatorname ",
    r"\relax ",
    r"\imath ",
]


@settings(derandomize=True, max_examples=600, deadline=None)
@given(st.lists(st.sampled_from(FORMULA_FRAGMENTS), max_size=7).map("".join))
@example(r"\hat \text{a}")
@example(r"\frac x\text{a}")
def test_fast_path_agrees_with_the_parser(latex):
    assert is_renderable(latex) == is_accepted_by_parser(latex)


ENVIRONMENT_FRAGMENTS = [
    "&",
    r"\\",
    " ",
    "[",
    "x",
    "^",
    "{",
    "}",
    r"\left(",
    r"\right)",
    r"\frac ",
    r"\begin{cases}",
    r"\end{cases}",
]


@pytest.mark.parametrize("name", ["aligned", "gathered", "pmatrix"])
@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(ENVIRONMENT_FRAGMENTS), max_size=6).map("".join))
def test_fast_path_agrees_with_the_parser_on_environments(name, body):
    latex = rf"\begin{{{name}}}{body}\end{{{name}}}"
    assert is_renderable(latex) == is_accepted_by_parser(latex)


def test_fast_path_checks_environments_and_the_expansion_limit():
    assert is_simple_valid_formula(
        r"\begin{aligned} a & = \begin{cases} 1 & x \\ 0 & y \end{cases} \\ & = b \end{aligned}", is_accepted_by_parser
    )
    assert not is_renderable(r"\begin{aligned} a \end{cases}")
    assert not is_renderable(r"\iff" * 400)
