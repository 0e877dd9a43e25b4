import pytest
from support.latex_documents import list_diagnostic_codes, parse_document, render_document


@pytest.mark.parametrize(
    ("preamble", "body", "expected"),
    [
        (r"\newcommand\R{\mathbb{R}}", r"$x \in \R^2$ \(y\)", r"$x \in \mathbb{R}^2$ $y$"),
        (r"\def\a{\alpha}", r"$\a b$", r"$\alpha b$"),
        (r"\let\old\phi\renewcommand\phi{\old'}", r"$\phi$", r"$\phi'$"),
        (r"\DeclareMathOperator*{\best}{best}", r"$\best_x$", r"$\operatorname*{best}_x$"),
        (
            r"\DeclarePairedDelimiter\ceil\lceil\rceil",
            r"$\ceil{x}\ceil*{y}$",
            r"$\lceil x\rceil\left\lceil y\right\rceil$",
        ),
        (r"\newcommand\p{\ensuremath{\pi^0}\xspace}", r"\p decays $\p$", r"$\pi^0$ decays $\pi^0$"),
        ("", r"$a \text{ if $b$}$", r"$a \text{ if \(b\)}$"),
        ("", "$a % gone\n+ b\\%$", r"$a + b\%$"),
        ("", r"$a\textcolor{own}{b}\hspace{1em}c\vspace{1pt}$", r"$a{b}\quad c$"),
        (r"\newcommand\widecheck[1]{\mathpalette\draw{#1}}", r"$\widecheck{x}$", r"$\widecheck{x}$"),
        (r"\let\old\right\def\right{\aftergroup\egroup\old}", r"$\left(a\right)$ $b$", r"$\left(a\right)$ $b$"),
        ("", r"$a^{2$ and $b$", "$a^{2}$ and $b$"),
        (r'\mathchardef\dash="2D', r"$a\dash b$", r"$a\text{-}b$"),
        ("", r"$\begin{minipage}{2cm}for $x$\end{minipage}$", r"$\text{for }{x}$"),
        ("", "$a$$b$", "$a$$b$"),
    ],
)
def test_inline_formula_is_expanded(preamble, body, expected):
    assert render_document(body, preamble) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"a\[x\]b $$y$$", "a / equation: $x$ / b / equation: $y$"),
        (r"\begin{equation}x\end{equation}\begin{equation*}y\end{equation*}", "equation (1): $x$ / equation: $y$"),
        (r"\begin{gather}x\\y\tag{A}\\[1ex]z\end{gather}", "equation (1): $x$ / equation (A): $y$ / equation (2): $z$"),
        (r"\begin{gather}x\notag\\y\end{gather}", r"equation (1): $\begin{gathered} x \\ y \end{gathered}$"),
        (r"\begin{gather}x\\\intertext{so}y\end{gather}", "equation (1): $x$ / so / equation (2): $y$"),
        (r"\begin{multline}x\\y\end{multline}", r"equation (1): $\begin{gathered} x \\ y \end{gathered}$"),
        (
            r"\begin{equation}\begin{matrix}a&b\\c&d\end{matrix}\end{equation}",
            r"equation (1): $\begin{matrix}a&b\\ c&d\end{matrix}$",
        ),
        (r"\def\be{\begin{equation}}\def\ee{\end{equation}}\be x\ee y", "equation (1): $x$ / y"),
        (r"\newenvironment{eq}{\begin{equation}}{\end{equation}}\begin{eq}x\end{eq}y", "equation (1): $x$ / y"),
        (r"\newenvironment{eq}{\equation}{\endequation}\begin{eq}x\end{eq}y", "equation (1): $x$ / y"),
        (r"\newenvironment{eq}{$$}{$$}\begin{eq}x\end{eq}y", "equation: $x$ / y"),
        (r"$$x\eqno(2.1)$$", "equation (2.1): $x$"),
        (r"\begin{align*}x\stepcounter{equation}\tag{\theequation}\end{align*}", "equation (1): $x$"),
        (
            r"\begin{subequations}\label{w}\begin{gather}x\\y\label{y}\end{gather}\end{subequations}"
            r"\begin{equation}z\text{ by \eqref{y}}\overset{\ref{w}}=0\end{equation}",
            r"equation (1a): $x$ / equation (1b): $y$ / equation (2): $z\text{ by (1b)}\overset{1}=0$",
        ),
    ],
)
def test_display_rows_and_numbers_are_parsed(body, expected):
    assert render_document(body) == expected


def test_label_on_unnumbered_row_refers_to_next_number():
    *equations, text = parse_document(
        r"\begin{eqnarray}a&=&b\\c\label{k}\nonumber\\&=&d\end{eqnarray}\ref{k}"
    ).components
    assert ([equation.keys for equation in equations], text.text) == ([[], ["k"]], "2")


def test_unknown_command_in_a_formula_is_reported():
    result = parse_document(r"a $\zork{x}$")
    assert (result.components[0].confidence, list_diagnostic_codes(result)) == (0.9, ["unknown_command"])


@pytest.mark.parametrize(
    ("package", "body", "expected"),
    [
        ("siunitx", r"\SI{20}{\celsius} \num{12345} \qty{5}{\micro\metre} \ang{30}", "20 °C 12 345 5 µm 30°"),
        ("siunitx", r"\SIrange{1}{2}{\kilo\gram}", "1 kg to 2 kg"),
        ("siunitx", r"\SI{3e8}{\metre\per\second}", r"$3\times 10^{8}\,\mathrm{m}\,\mathrm{s}^{-1}$"),
        ("siunitx", r"\DeclareSIUnit\knot{kn}\SI{4}{\knot}", "4 kn"),
        ("mhchem", r"\ce{H2O -> H+}", r"$\mathrm{H}_{2}\mathrm{O} \rightarrow \mathrm{H}{}^{+}$"),
        ("physics", r"$\braket{a}{b}$", r"$\left\langle a\middle|b\right\rangle$"),
        ("bussproofs", r"\AxiomC{$a$}\UnaryInfC{$b$}\DisplayProof", r"$\dfrac{{a}}{{b}}$"),
        ("acronym", r"\acrodef{T}[MT]{mean tide}\Ac{T}, \acp{T}, \acl{T}", "Mean tide (MT), MTs, mean tide"),
        (
            "glossaries",
            r"\newacronym{t}{MT}{mean tide}\gls{t}, \gls{t}\glsresetall, \glspl{t}",
            "mean tide (MT), MT, mean tides (MTs)",
        ),
        ("todonotes", r"a\todo[inline]{mend}", "a"),
        ("tcolorbox", r"\newtcolorbox{card}[1]{colback=red,title=#1}\begin{card}{Tip}a\end{card}", "Tip / a"),
    ],
)
def test_package_commands_are_rendered(package, body, expected):
    assert render_document(body, rf"\usepackage{{{package}}}") == expected


def test_german_shorthands_and_names_are_applied():
    body = r'Gr"o"se "`a"\begin{table}\caption{b}\end{table}'.replace('a"', "a\"'")
    assert render_document(body, r"\usepackage[ngerman]{babel}") == "Größe „a“ / table Tabelle 1: b"


@pytest.mark.parametrize(
    ("preamble", "expected"),
    [
        ("", ["1", "2", "3"]),
        (r"\usepackage{amsmath}", [None, "1", "2"]),
        (r"\usepackage[showonlyrefs]{mathtools}", [None, None, "1"]),
    ],
)
def test_equation_numbering_depends_on_packages(preamble, expected):
    body = "".join(rf"\begin{{equation}}x{mark}\end{{equation}}" for mark in (r"\nonumber", r"\label{a}", r"\label{b}"))
    assert [part.number for part in parse_document(body + r"\eqref{b}", preamble).components[:3]] == expected


def test_symbol_built_from_boxes_becomes_the_symbol():
    assert render_document(r"$a\lsim b$", r"\def\lsim{\mathrel{\rlap{\lower3pt\hbox{$\sim$}}<}}") == r"$a\lesssim b$"


def test_a_row_that_ends_in_cr_has_no_number():
    body = r"\begin{align}a&=b\cr c&=d\end{align}\begin{equation}e\end{equation}"
    assert [part.number for part in parse_document(body).components if part.number] == ["1", "2"]
