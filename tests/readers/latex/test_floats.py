import pytest
from support.latex_documents import list_diagnostic_codes, parse_document, render_document


def parse_table_cells(body, preamble=""):
    (table,) = parse_document(body, preamble).components
    return [
        (cell.text, cell.row, cell.column, cell.rowspan, cell.colspan, cell.header) for cell in table.grids[0].cells
    ]


def test_cell_spans_and_header_rows_are_detected():
    body = r"""\begin{tabular}{@{}l*{2}{c}}\toprule
    \multirow{2}{*}{Site}&\multicolumn{2}{p{6cm}}{Depth}\\\cmidrule(lr){2-3}
    &low&high\\\midrule\rowcolor{gray}Bay&1&\makecell{2\\3}\\[2pt]\bottomrule\end{tabular}"""
    assert parse_table_cells(body) == [
        ("Site", 0, 0, 2, 1, True), ("Depth", 0, 1, 1, 2, True), ("low", 1, 1, 1, 1, True), ("high", 1, 2, 1, 1, True),
        ("Bay", 2, 0, 1, 1, False), ("1", 2, 1, 1, 1, False), ("2 3", 2, 2, 1, 1, False),
    ]  # fmt: skip


def test_multirow_extends_upwards_only_over_empty_cells():
    body = r"\begin{tabular}{ll}&a\\\multirow{-2}{*}{up}&\multirow{2}{*}{b}\\c&d\end{tabular}"
    assert [cell[:4] for cell in parse_table_cells(body) if cell[0] in ("up", "b")] == [("up", 0, 0, 2), ("b", 1, 1, 1)]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"\begin{tabular}{l>{$}c<{$}}a&x^2\\b&\alpha\end{tabular}", "table: a | $x^2$\nb | $\\alpha$"),
        (r"\begin{tabular}{lcl}a&&b\\&&\\c&&d\end{tabular}", "table: a | b\nc | d"),
        (r"\begin{tabular}{ll}\bf a&\begin{tabular}{c}b\\c\end{tabular}\end{tabular}", "table: a | b c"),
        (r"\begin{tabular}{ll}a&b\\ [1]&[2]\end{tabular}", "table: a | b\n[1] | [2]"),
        (r"\def\row#1{#1&x\\}\begin{tabularx}{\linewidth}{lX}\row a\hline\row b\end{tabularx}", "table: a | x\nb | x"),
        (r"\begin{tabular}{r@{.}l}3&14\\\multicolumn{2}{c}{none}\end{tabular}", "table: 3 | .14\nnone"),
        (
            r"\usepackage{algpseudocode}\algdef{SE}[D]{Do}{Till}{do}[1]{till #1}"
            r"\begin{algorithmic}\Do\State wait\Till{dry}\end{algorithmic}",
            "algorithm: do\n  wait\ntill dry",
        ),
        (
            r"\begin{table}\caption{T}\[\begin{array}{lp{2cm}}"
            r"\hline x^2&low\\\multicolumn{2}{c}{y}\end{array}\]\end{table}",
            "table Table 1: T\n$x^2$ | low\n$y$",
        ),
        (r"\halign{&\vrule#&\quad#\cr height2pt&\omit&\cr&a&&b&\cr}", "table: a | b"),
        (r"\halign{#\hfil&$#$\cr a&x\cr\noalign{\hrule}b&y\cr}", "table: a | $x$\nb | $y$"),
        (r"$$\vbox{\halign{#&#\cr a&b\cr c&d\cr}}$$", "table: a | b\nc | d"),
        (
            r"\begin{table}\begin{threeparttable}\caption{T}\begin{tabular}{ll}a\tnote{1}&b\end{tabular}"
            r"\begin{tablenotes}\item[1]Note.\end{tablenotes}\end{threeparttable}\end{table}",
            "table Table 1: T\na1 | b\n1 Note.",
        ),
        (
            r"\begin{longtable}{ll}\caption{T}\\h&i\\\endfirsthead"
            r"\caption[]{again}\\h&i\\\endhead more&\\\endfoot a&b\end{longtable}",
            "table Table 1: T\nh | i\na | b",
        ),
        (r"a\begin{figure}\caption{F}\end{figure} b", "a b / figure Figure 1: F"),
        (
            r"\begin{figure}\begin{minipage}{2cm}\rule{1pt}{1pt}\caption{F}\end{minipage}"
            r"\begin{minipage}{2cm}\captionof{table}{T}\begin{tabular}{ll}a&b\end{tabular}\end{minipage}\end{figure}",
            "figure Figure 1: F / table Table 1: T\na | b",
        ),
        (
            r"\begin{center}\begin{tabular}{ll}a&b\end{tabular}\captionof{table}{T}\end{center}",
            "table Table 1: T\na | b",
        ),
        ("\\begin{verbatim}\n  a % {\n    b\n\\end{verbatim}", "code: a % {\n  b"),
        ("\\begin{lstlisting}[caption={L},label=l]\n[x]\n\\end{lstlisting}\\ref{l}", "code Listing 1: L\n[x] / 1"),
        ("\\lstnewenvironment{py}{}{}\\begin{py}\n[x] % y\n\\end{py}", "code: [x] % y"),
        ("\\begin{listing}\\begin{minted}{c}\nx;\n\\end{minted}\n\\caption{L}\\end{listing}", "code Listing 1: L\nx;"),
    ],
)
def test_floats_are_assembled_with_captions(body, expected):
    assert render_document(body) == expected


def test_deluxetable_is_parsed():
    body = r"""\begin{deluxetable}{lc}\tablecaption{T\label{t}}\tablehead{\colhead{a}&\colhead{b}}
    \startdata 1&\nodata\\ 2&3\enddata\tablecomments{Low.}\end{deluxetable}"""
    assert render_document(body, document_class="{aastex631}") == "table Table 1: T\na | b\n1 | …\n2 | 3\nNote. Low."


def test_image_paths_are_resolved_as_in_tex():
    body = r"\begin{figure}\includegraphics[width=3cm]{a}\includegraphics{./Art/B.PNG}\includegraphics{no}\end{figure}"
    result = parse_document(
        body, r"\graphicspath{{art/}}", {"art/a.pdf": b"1", "art/b.png": b"2", "art/unused.png": b"3"}
    )
    assert result.components[0].images == ["art/a.pdf", "art/b.png"]
    assert (result.assets, list_diagnostic_codes(result)) == ({"art/a.pdf": b"1", "art/b.png": b"2"}, ["missing_file"])


@pytest.mark.parametrize(
    "subfigure",
    [
        r"\begin{subfigure}[b]{2cm}\includegraphics{a}\caption{Low}\label{p}\end{subfigure}",
        r"\subfloat[Low]{\includegraphics{a}\label{p}}",
        r"\subcaptionbox{Low\label{p}}[2cm]{\includegraphics{a}}",
        r"\begin{tabular}{cc}\subfigure[Low\label{p}]{\includegraphics{a}}&\end{tabular}",
    ],
)
def test_subfigures_are_parsed(subfigure):
    figure, text = parse_document(
        rf"\begin{{figure}}{subfigure}\caption{{F}}\label{{f}}\end{{figure}}\ref{{p}}", files={"a.png": b""}
    ).components
    assert [(sub.label, sub.caption.text, sub.images) for sub in figure.subfigures] == [("(a)", "Low", ["a.png"])]
    assert (sorted(figure.keys), text.text) == (["f", "p"], "1a")


@pytest.mark.parametrize(
    ("package", "code"),
    [
        ("{algorithmic}", r"\begin{algorithmic}[1]\WHILE{wet}\STATE wait\label{w}\ENDWHILE\end{algorithmic}"),
        ("{algpseudocode}", r"\begin{algorithmic}[1]\While{wet}\State wait\label{w}\EndWhile\end{algorithmic}"),
        ("[linesnumbered]{algorithm2e}", r"\DontPrintSemicolon\While{wet}{wait\label{w}\;}"),
    ],
)
def test_algorithm_steps_are_parsed(package, code):
    body = rf"\begin{{algorithm}}\caption{{A}}\label{{a}}{code}\end{{algorithm}}\ref{{a}} \ref{{w}}"
    algorithm, text = parse_document(body, rf"\usepackage{package}").components
    assert [(step.number, step.depth, step.text.removesuffix(" while")) for step in algorithm.steps] == [
        ("1", 0, "while wet do"), ("2", 1, "wait"), ("3", 0, "end"),
    ]  # fmt: skip
    assert (algorithm.label, algorithm.keys, text.text) == ("Algorithm 1", ["a", "w"], "1 2")


def test_crop_options_are_appended_to_image_name():
    body = r"\begin{figure}\includegraphics[width=2cm]{a}\includegraphics*[trim=0 0 0 9]{a}\end{figure}"
    assert list(parse_document(body, files={"a.pdf": b"1"}).assets) == ["a.pdf", "a.pdf#graphics:trim=0 0 0 9,clip"]


def test_verbatim_may_contain_end_of_enclosing_environment():
    assert render_document(r"\begin{quote}\begin{verbatim}\end{quote}\end{verbatim}\end{quote}") == r"code: \end{quote}"


def test_column_containing_only_a_rule_is_dropped():
    (table,) = parse_document(r"\begin{tabular}{ccc}a & \vline & b \\ c & \vline & $d\vline e$\end{tabular}").components
    assert [cell.text for cell in table.grids[0].cells] == ["a", "b", "c", r"$d\vert e$"]


@pytest.mark.parametrize(
    ("preamble", "expected"),
    [
        (r"\usepackage{subfig}", "(a) 1a"),
        (r"\usepackage[listofformat=subsimple]{subfig}\renewcommand\thesubfigure{(\alph{subfigure})}", "(a) 1(a)"),
        (r"\usepackage{subcaption}", "a a"),
    ],
)
def test_subref_gives_subfigure_label(preamble, expected):
    body = (
        r"\begin{figure}\subfloat[Ebb]{\includegraphics{e}\label{e}}\caption{Tides}\end{figure}\subref{e} \subref*{e}"
    )
    assert parse_document(body, preamble).components[-1].text == expected
