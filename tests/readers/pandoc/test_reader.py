import os

import pytest

from udom.errors import UnreadableSourceError
from udom.readers.pandoc import is_pandoc_installed, read_with_pandoc, runner

# CI installs pandoc, so there its absence is a failure.
pytestmark = pytest.mark.skipif(not is_pandoc_installed() and os.environ.get("CI") != "true", reason="needs pandoc")


def read_latex(body, preamble="", files=None):
    main = rf"\documentclass{{article}}{preamble}\begin{{document}}{body}\end{{document}}"
    result = read_with_pandoc({name: text.encode() for name, text in {"main.tex": main, **(files or {})}.items()})
    for component in result.components:
        component.compose_text()
    return result


def read_outline(*args, **kwargs):
    return [(component.type, component.number, component.text) for component in read_latex(*args, **kwargs).components]


def read_texts(*args, **kwargs):
    return [text for _, _, text in read_outline(*args, **kwargs)]


def test_front_matter():
    result = read_latex(
        r"\maketitle\begin{abstract}Short.\end{abstract}", r"\title{On $x$}\author{\AND A. One\\Sea Lab\and B. Two}"
    )
    assert (result.source, result.engine.split()[0]) == ("latex", "pandoc")
    assert (result.metadata.title, [a.name for a in result.metadata.authors]) == ("On $x$", ["A. One", "B. Two"])
    assert [(c.type, c.source, c.text) for c in result.components] == [("abstract", "latex", "Short.")]


def test_sections_and_equations_are_numbered():
    body = r"""\section{Sea}\label{s}\begin{align}a&=b\label{e}\\c&=d\nonumber\\&=f\end{align}\[g\]
    \appendix\section{Data}See \ref{s}, \eqref{e} and \ref{lost}."""
    components = read_latex(body, r"\numberwithin{equation}{section}").components
    assert [component.number for component in components] == ["1", "1.1", "1.2", None, "A", None]
    assert components[-1].text == "See 1, (1.1) and ?."
    assert (components[-1].spans[1].targets[0] in components[1].keys, "e" in components[1].keys) == (True, True)


def test_subequations():
    body = r"\begin{subequations}\label{all}\begin{gather}a\\b\end{gather}\end{subequations}\eqref{all}"
    assert read_outline(body) == [("equation", "1a", "$a$"), ("equation", "1b", "$b$"), ("paragraph", None, "(1)")]


def test_floats():
    body = r"""\begin{table*}\resizebox{1cm}{!}{\begin{tabular}{@{}Y*{2}{p{1cm}}}a&\multicolumn{2}{c}{\makecell{b\\c}}\\
    \hline 1&2&3\end{tabular}}\caption{Yields}\label{t}\end{table*}
    \begin{figure}\includegraphics[width=1cm]{sea}\caption{Sea}\includegraphics{bay}\caption{Bay}\end{figure}\autoref{t}"""
    table, sea, bay, text = read_latex(body, files={"sea.png": "1", "bay.png": "2"}).components
    assert (table.label, table.text, text.text) == ("Table 1", "Yields\na | b c\n1 | 2 | 3", "Table 1")
    assert [(f.label, f.images) for f in (sea, bay)] == [("Figure 1", ["sea.png"]), ("Figure 2", ["bay.png"])]


def test_subfigures():
    panel = r"\begin{subfigure}{1cm}\includegraphics{sea}\caption{Ebb}\label{p}\end{subfigure}"
    figure, text = read_latex(
        rf"\begin{{figure}}{panel}\caption{{Sea}}\end{{figure}}\ref{{p}}", files={"sea.png": "1"}
    ).components
    assert [(s.label, s.caption.text, s.images) for s in figure.subfigures] == [("(a)", "Ebb", ["sea.png"])]
    assert text.text == "1a"


def test_subtables():
    part = r"\begin{subtable}{1cm}\caption{Ebb}\begin{tabular}{ll}a&b\end{tabular}\end{subtable}"
    assert read_texts(rf"\begin{{table}}\caption{{Sea}}{part}{part}\end{{table}}") == [
        "Sea\n(a) Ebb\na | b\n(b) Ebb\na | b"
    ]


def test_theorems_and_algorithms():
    body = r"""\section{A}\begin{lem}[Tides]True.\end{lem}\begin{proof}See.\end{proof}
    \begin{algorithm}\caption{Ebb}\begin{algorithmic}[1]\If{$a$}\State wait\EndIf\end{algorithmic}\end{algorithm}"""
    _, lemma, proof, algorithm = read_latex(body, r"\newtheorem{lem}{Lemma}[section]").components
    assert (lemma.label, lemma.title.text, lemma.text, proof.type) == ("Lemma 1.1", "Tides", "True.", "proof")
    assert [step.text for step in algorithm.steps] == ["if $a$ then", "wait", "end if"]


@pytest.mark.parametrize(
    "files",
    [
        {"main.bbl": r"\begin{thebibliography}{9}\bibitem{a} Abel. Ebb.\bibitem{z} Zhou. Flow.\end{thebibliography}"},
        {"shelf.bib": "@misc{z, author={Zhou}, title={Flow}} @misc{a, author={Abel}, title={Ebb}}"},
    ],
)
def test_citations_resolve_to_entry_numbers(files):
    body = r"See \cite{z} and \cite{a}.\bibliographystyle{plain}\bibliography{shelf}"
    text, heading, first, second = read_latex(body, files=files).components
    assert (text.text, heading.text, first.label, first.text) == ("See [2] and [1].", "References", "[1]", "Abel. Ebb.")
    assert (text.spans[0].targets[0] in second.keys, "z" in second.keys) == (True, True)


def test_macros_and_includes_are_expanded_and_a_style_cannot_hang_it():
    style = r"\newcommand\tool{Lynx}\def\small{\@setfontsize\small\@ixpt{10}}\renewcommand\section{\@startsection}"
    files = {"venue.sty": style, "part.tex": r"\section{Use}{\small \tool{} runs}% not this"}
    assert read_texts(r"\input{part}\iffalse nor this\fi", r"\usepackage{venue}", files) == ["Use", "Lynx runs"]


def test_recursive_macro_or_include_keeps_the_surrounding_text():
    assert read_texts(r"Kept \def\again{\again}\again \input{main} too.") == ["Kept too."]


@pytest.mark.parametrize("command", ["input", "lstinputlisting", "verbatiminput"])
def test_no_file_outside_the_tree_is_read(tmp_path, command):
    (tmp_path / "private.tex").write_text("Withheld")
    assert "Withheld" not in "".join(read_texts(rf"Kept \{command}{{{(tmp_path / 'private.tex').as_posix()}}}"))


def test_unbalanced_input_keeps_all_text():
    assert read_texts(r"a} b\end{itemize} c & d_e \textbf{f") == ["a b c d_e f"]


def test_the_references_environment_of_old_journals():
    body = r"\cite{r}\begin{references}\bibitem{r} Reed \and Moss.\end{references}"
    assert read_outline(body)[::2] == [("paragraph", None, "[1]"), ("reference", "1", "Reed and Moss.")]


def test_verbatim():
    assert read_texts("\\verb|50%|\n\\begin{lstlisting}[language=C]\na % {\n\\end{lstlisting}") == ["50%", "a % {"]


def test_skipped_commands_are_reported():
    assert [(d.code, d.count) for d in read_latex(r"Kept \odd{lost}").diagnostics] == [("unknown_command", 1)]


@pytest.mark.parametrize(
    ("limit", "value", "cause"), [("TIMEOUT_SECONDS", 0, "seconds"), ("HEAP_LIMIT", "12M", "memory")]
)
def test_timeout_and_heap_limit_raise_errors(monkeypatch, limit, value, cause):
    monkeypatch.setattr(runner, limit, value)
    with pytest.raises(UnreadableSourceError, match=cause):
        runner.convert_to_jats("word " * 200_000)


def test_missing_pandoc_raises_an_error(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert not is_pandoc_installed()
    with pytest.raises(UnreadableSourceError, match="not on the PATH"):
        read_latex("Text")
