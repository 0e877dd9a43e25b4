"""A library with the sample paper and a few small papers, for the tools' tests."""

from pathlib import Path

import udom
from udom.config import Settings
from udom.store import PaperWrite

SAMPLE_DIRECTORY = Path(__file__).parents[2] / "examples" / "sample"

FERNS_LATEX = r"""
\section{Introduction}
Ferns were scored on the Damp-9 trial. We integrate growth as in the note on two speeds~\cite{speeds}. It is short.
Quadrature is old~\cite{davis}.
\section{Related work}
Little is known.
\section{Results}
With a leaf of area $A$ and a stalk of length $\ell$, the yield is
\begin{equation} y = \frac{A \ell^2 + 3 A}{\sqrt{A + \ell} - 1} \end{equation}
\begin{table}\caption{Scores in the shade.}\begin{tabular}{lrr}
Method & Damp-9 & Frost \\ \hline
Misting \cite{davis} & 71.5 & 12.0 \\
Soaking & 64.0 & 30.5 \\
Waiting & 10.0 & 11.0
\end{tabular}\end{table}
\begin{thebibliography}{9}
\bibitem{davis} P. J. Davis and P. Rabinowitz. \emph{Methods of Numerical Integration}. Academic Press, 1984.
\bibitem{speeds} U. Dom. \emph{Two speeds of the trapezoidal rule}. Notes, 2025. arXiv:2501.00001.
\end{thebibliography}
"""
MOSSES_LATEX = r"""
\section{Introduction}
Mosses grow slowly~\cite{own}. On Damp9 they do well.
\section{Prior work}
Some is known.
\section{A model}
\begin{equation} z = \frac{B r^2 + 3 B}{\sqrt{B + r} - 1} \end{equation}
\begin{equation} z = \frac{B r^2 + 3 r}{\sqrt{r + r} - B} + \int_0^1 \sin t \, dt \end{equation}
\begin{table}\caption{Trials.}\begin{tabular}{lrrr}
Trial & Misting & Soaking & Shading \\ \hline
DAMP 9 (mean) & 71.5 & 66.0 & 80.1 \\
Heat & 1.0 & 2.0 & 3.0
\end{tabular}\end{table}
\begin{thebibliography}{9}
\bibitem{own} Davis, P. J. and Rabinowitz, P. (1984). \emph{Methods of numerical integration}. Academic Press.
\end{thebibliography}
"""


def open_library(home):
    return udom.Library(Settings(home=home, model="none"))


def build_latex_document(body, title="A test"):
    preamble = (
        r"\documentclass{article}\usepackage{amsmath,amsthm}\newtheorem{theorem}{Theorem}\newtheorem{lemma}{Lemma}"
    )
    return rf"{preamble}\title{{{title}}}\begin{{document}}\maketitle {body}\end{{document}}"


def build_latex_table(column_spec, rows):
    return rf"\begin{{table}}\caption{{Plants.}}\begin{{tabular}}{{{column_spec}}}{rows}\end{{tabular}}\end{{table}}"


def convert_latex(directory, source):
    """Write `source` to main.tex in `directory` and return the converted document."""
    (directory / "main.tex").write_text(source, encoding="utf-8")
    return udom.convert(directory / "main.tex")


def store_document(library, document, paper_id, version=None, files=None, pdf=None, **fields):
    """Store `document` in `library` under `paper_id` and `version`, with `fields` overridden."""
    document = document.model_copy(update={"id": paper_id, "version": version, **fields})
    with library.store.open_writer() as writer:
        writer.put_paper(PaperWrite(document, files or {}, pdf))


def add_sample_papers(library, directory):
    library.add(SAMPLE_DIRECTORY)
    ferns = convert_latex(directory, build_latex_document(FERNS_LATEX, "Growing Ferns Indoors"))
    store_document(library, ferns, "2401.00002", 1)
    store_document(
        library,
        convert_latex(directory, build_latex_document(FERNS_LATEX.replace("30.5", "35.0"), "Growing Ferns Indoors")),
        "2401.00002",
        3,
    )
    store_document(
        library,
        convert_latex(directory, build_latex_document(MOSSES_LATEX, "On Mosses")),
        "Mosses",
        doi="10.1234/moss.1",
        retracted=True,
    )
