import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from udom.math import is_renderable, is_supported_command, normalize_formula
from udom.math.macros import MACROS
from udom.math.symbols import COMMAND_ALIASES, MATH_SYMBOLS, TEXT_SYMBOLS

REWRITE_CASES = [
    # Line breaks, comments and numbering commands
    ("a +\n  b", "a + b"),
    ("\\alpha%\nx=%\n1", r"\alpha x=1"),
    ("a % why\r\n+ b", "a + b"),
    ("5% of 7\\%", r"5\% of 7\%"),
    ("x\\ ", "x"),
    ("x\\", "x"),
    (r"a=b\\", "a=b"),
    (r"a=b\label{eq:{x}}\nonumber\tag*{A}\qed", "a=b"),
    (r"\arraycolsep=2pt\def\arraystretch{1.2}x", "x"),
    # Text
    (r"\mbox{if $x>0$}", r"\text{if \(x>0\)}"),
    (r"\text{a $b\text{ c $d$}$}", r"\text{a \(b\text{ c \(d\)}\)}"),
    (r"\hbox to 2cm{\hss rate}", r"\text{rate}"),
    (r"\mbox{\boldmath $\xi$}_i", r"{\boldsymbol{\xi}}_i"),
    (r"\text{{\boldmath$a$} and $b$}", r"\text{{\(\boldsymbol{a}\)} and \(b\)}"),
    (r"\textsc{Sat}", r"\text{Sat}"),
    (r"\text{5\ensuremath{\mu}m, max_len}", r"\text{5\(\mu\)m, max\_len}"),
    (r"\text{2\times 3}", r"\text{2\(\times\)3}"),
    (r"a\textbackslash b", r"a\text{\textbackslash} b"),
    (r"\L_1", r"\text{Ł}_1"),
    (r"N=$60$", "N=60"),
    (r"\verb|a_$|", r"\texttt{a\_\$}"),
    (r"\href{https://example.org}{x}", "{x}"),
    # Fonts and symbols
    (r"\mathds{R}\mathbbm 1\bm{x}", r"\mathbb{R}\mathbb{1}\boldsymbol{x}"),
    (r"{\mit\Gamma}{\bfseries x}", r"{\it\Gamma}{\bf x}"),
    (r"\upmu m\Updelta", r"\mu m\Delta"),
    (r"10^\arcdeg", r"10^{{}^{\circ}}"),
    (r"\slashed D", r"\not{D}"),
    (r"\mathrel{\rlap{\lower4pt\hbox{$\sim$}}\raise1pt\hbox{$<$}}", r"\mathrel{\lesssim}"),
    (r"\lefteqn{a+b}", "{a+b}"),
    (r"\sideset{}{'}\sum_n", r"\mathop{{}{\sum}'}\limits_n"),
    (r"\nicefrac{a}{b}", "{{}^{a}/_{b}}"),
    (r"\pdv[2]{f}{x}", r"\frac{\partial^{2}f}{\partial x^{2}}"),
    (r"\qty(a(b))", r"\left(a(b)\right)"),
    (r"\braket{a}{b}", r"\langle a|b\rangle"),
    (r"\braket{a|b}{\rm e}", r"\langle a|b\rangle{\rm e}"),
    (r"\norm{x}", r"\left\| x\right\|"),
    # Space, boxes and colour
    (r"a\hskip 1em plus 2pt minus 1pt b", r"a\hspace{1em}b"),
    (r"a\hspace{0.1\textwidth}b", r"a\ b"),
    (r"a\mspace{3mu}b", r"a\mkern3mu b"),
    (r"\lower2pt\hbox{a}", r"\raisebox{-2pt}{{a}}"),
    (r"\raisebox{.5\height}{$x$}", "{x}"),
    (r"a\vrule width0pt height 2ex b", "ab"),
    (r"\color[rgb]{1,0,0}x", r"\color{#ff0000}x"),
    (r"\textcolor{blue!50}{x}\textcolor{black}{y}", r"\textcolor{blue}{x}{y}"),
    # Plain TeX
    (r"a\buildrel\rm def\over=b", r"a\stackrel{\rm def}{=}b"),
    (r"\root 3\of x", r"\sqrt[ 3]{x}"),
    (r"{n\atopwithdelims[]k}", r"{\genfrac{[}{]}{0pt}{}{n}{k}}"),
    (r"\pmatrix{a&b\cr c&d\cr}", r"\begin{pmatrix} a & b \\ c & d \end{pmatrix}"),
    (r"\cases{1&if $x$\cr 0&else}", r"\begin{cases} 1 & \text{if \(x\)} \\ 0 & \text{else} \end{cases}"),
    (r"\eqalign{a&=b\cr&=c}", r"\begin{aligned} a & =b \\ & =c \end{aligned}"),
    (r"\bordermatrix{&x\cr y&1}", r"\begin{array}{c|c} & x \\ \hline y & 1 \end{array}"),
    # Environments
    (r"a&=b\\&=c", r"\begin{aligned} a & =b \\ & =c \end{aligned}"),
    (r"\begin{split}a&=b\\[2pt]&=c\end{split}", r"\begin{aligned} a & =b \\ & =c \end{aligned}"),
    (r"\begin{aligned}[t]a&=b\end{aligned}", r"\begin{aligned} a & =b \end{aligned}"),
    (r"\begin{split}[a,b]&=c\end{split}", r"\begin{aligned} [a,b] & =c \end{aligned}"),
    (r"\begin{eqnarray}a&=&b\end{eqnarray}", r"\begin{aligned} a & = b \end{aligned}"),
    (r"\begin{split}{a&=b}\end{split}", r"\begin{aligned} a & =b \end{aligned}"),
    (r"x&=\matrix{a&b}", r"\begin{aligned} x & =\begin{matrix} a & b \end{matrix} \end{aligned}"),
    (r"\begin{equation*}a\end{equation*}", "a"),
    (r"\begin{array}[]{c}a\\ [\gamma]\end{array}", r"\begin{array}{c} a \\ [\gamma] \end{array}"),
    (r"\begin{array}{@{}*{2}{c}|p{2cm}}a\end{array}", r"\begin{array}{cc|l} a \end{array}"),
    (r"\begin{array}{ccc}\multicolumn{2}{c}{a}&b\end{array}", r"\begin{array}{ccc} a & & b \end{array}"),
    (
        r"\begin{tabular}{ll}a&$b$\\\hline c\end{tabular}",
        r"\begin{array}{ll} \text{a} & {b} \\ \hline \text{c} \end{array}",
    ),
    (r"\begin{psmallmatrix}a\end{psmallmatrix}", r"\left(\begin{smallmatrix} a \end{smallmatrix}\right)"),
    # Errors from which TeX recovers, or that only KaTeX rejects
    (r"\big{(}x\Bigr{\}}", r"\big(x\Bigr\}"),
    ("x^a^b", "x^a{}^b"),
    ("x_a_b", "x_a{}_b"),
    ("x^a'", "x^a{}'"),
    ("x' '_a", "x''_a"),
    (r"x_\max^\hat a", r"x_{\max}^{\hat{a}}"),
    (r"\hat\mathbf x", r"\hat{\mathbf{x}}"),
    (r"x\limits_a", "x_a"),
    (r"\left(a", r"\left(a\right."),
    (r"a\right]", r"\left.a\right]"),
    (r"a\middle|b", r"a\big|b"),
    (r"\begin{split}\left(a\\b\right)\end{split}", r"\begin{aligned} \left(a\right. \\ \left.b\right) \end{aligned}"),
    (r"\frac{a}{b", r"\frac{a}{b}"),
    ("a}+b", "a+b"),
]


@pytest.mark.parametrize(("latex", "expected"), REWRITE_CASES)
def test_formula_is_rewritten_to_a_stable_renderable_form(latex, expected):
    assert normalize_formula(latex) == expected
    assert is_renderable(expected)
    assert normalize_formula(expected) == expected


@pytest.mark.parametrize("latex", [r"{\rm d}x", r"{a \over b}", r"\frac12", r"x^\prime", r"5\$", r"\text{a b}\;c"])
def test_valid_formula_is_unchanged(latex):
    assert normalize_formula(latex) == latex


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"\mystery{a}&b\label{x}", r"\mystery{a}&b"),
        (r"\rotatebox{90}{$=$}", r"\rotatebox{90}{\(=\)}"),
        (r"\frac{a}", r"\frac{a}"),
        (r"\def\a{\a\a}\a", r"\def\a{\a\a}\a"),
    ],
)
def test_unrepairable_formula_is_kept(latex, expected):
    assert normalize_formula(latex) == expected
    assert not is_renderable(expected)


def test_every_table_entry_renders():
    for name in MATH_SYMBOLS | TEXT_SYMBOLS:
        assert is_renderable(normalize_formula(rf"a\{name} b^\{name}\text{{a\{name} b}}")), name
    for name, target in COMMAND_ALIASES.items():
        assert len(target) == 1 or is_supported_command(target), name
    for name, macro in MACROS.items():
        arguments = [{"m": "{2}"}.get(kind, f"x{kind}" * (len(kind) > 1)) for kind in macro.parameters.split()]
        assert is_renderable(normalize_formula(rf"\matrix{{a\{name} {''.join(arguments)}}}")), name


def test_katex_and_rewritten_commands_are_supported():
    assert all(map(is_supported_command, [r"\frac", r"\alpha", r"\mathds", r"\textbackslash", r"\left", r"\,"]))
    assert not is_supported_command(r"\mystery")


@pytest.mark.parametrize(
    "latex",
    ["{" * 5000 + "x" + "}" * 5000, r"\dyad{" * 40 + "x" + "}" * 40, "x+" * 60_000 + "x", r"\hat" * 5000],
    ids=["deep", "doubling", "long", "chained"],
)
def test_formula_over_the_limits_is_unchanged(latex):
    assert normalize_formula(latex) == latex
    assert not is_renderable(latex)


FORMULA_FRAGMENTS = [
    *"{}{}^_$&%\\\n #[]x1'\0\ud800",
    "\\\\",
    r"\text",
    r"\left",
    r"\right",
    r"\hbox",
    r"\over",
    r"\verb",
    r"\kern",
]
FORMULA_FRAGMENTS += [
    r"\begin{array}",
    r"\end{array}",
    r"\begin{CD}",
    "@>",
    r"\xymatrix",
    r"\ar",
    r"\color",
    r"\atopwithdelims",
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(FORMULA_FRAGMENTS), max_size=12).map("".join))
def test_normalized_formula_is_safe_between_dollar_delimiters(latex):
    normalized = normalize_formula(latex)
    assert normalized.isprintable()
    assert not re.search(r"[$%\\]", re.sub(r"\\.", "", normalized))
