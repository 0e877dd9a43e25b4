import pytest
from support.latex_documents import list_spans, parse_document, render_document, summarize_components

THEOREMS = r"\newtheorem{thm}{Theorem}[section]\newtheorem{lem}[thm]{Lemma}\newtheorem*{rem}{Remark}"
OUTLINE = r"""\section{a}\subsection{b}\label{b}\begin{equation}x\end{equation}\begin{table}\caption{t}\end{table}
\appendix\section{c}\subsection{d}\begin{equation}y\end{equation}\begin{figure}\caption{f}\end{figure}\ref{b}"""


@pytest.mark.parametrize(
    ("document_class", "expected"),
    [
        ("{article}", "1|1.1|(1)|Table 1|A|A.1|(2)|Figure 1|1.1"),
        ("{amsart}", "1|1.1|(1)|Table 1|Appendix A|A.1|(2)|Figure 1|1.1"),
        ("[aps]{revtex4-2}", "I|A|(1)|TABLE I|Appendix A|1|(A1)|FIG. 1|I A"),
        ("{elsarticle}", "1|1.1|(1)|Table 1|Appendix A|Appendix A.1|(A.1)|Figure A.1|1.1"),
        ("{mnras}", "1|1.1|(1)|Table 1|Appendix A|A1|(A1)|Figure A1|1.1"),
        ("{llncs}", "1|1.1|(1)|Table 1|A|A.1|(2)|Fig. 1|1.1"),
    ],
)
def test_numbering_follows_document_class(document_class, expected):
    assert (
        "|".join(
            part.label or part.number or part.text
            for part in parse_document(OUTLINE, document_class=document_class).components
        )
        == expected
    )


@pytest.mark.parametrize(
    ("document_class", "body", "expected"),
    [
        (
            "{IEEEtran}",
            r"\section{a}\subsection{b}\label{b}\ref{b}\appendices\section{c}",
            "heading I: a / heading A: b / I-A / heading Appendix A: c",
        ),
        ("{report}", r"\chapter{a}\section{b}\subsubsection{c}", "heading Chapter 1: a / heading 1.1: b / heading: c"),
        ("{article}", r"\setcounter{secnumdepth}{0}\section{a}", "heading: a"),
        ("{article}", r"\section*{a}\section[short]{b}", "heading: a / heading 1: b"),
        (
            "{article}",
            r"\numberwithin{equation}{section}\section{a}\begin{equation}x\end{equation}",
            "heading 1: a / equation (1.1): $x$",
        ),
        (
            "{article}",
            r"\renewcommand\thefigure{S\arabic{figure}}\begin{figure}\caption{a}\end{figure}",
            "figure Figure S1: a",
        ),
        ("{article}", r"\let\old\section\renewcommand\section[1]{\old{#1!}}\section{a}", "heading 1: a!"),
    ],
)
def test_headings_are_numbered(document_class, body, expected):
    assert render_document(body, document_class=document_class) == expected


def test_levels_start_at_one_and_run_in_headings_skip_none():
    result = parse_document(r"\section{a}\paragraph{b}\subsection{c}\paragraph{d}")
    assert [heading.level for heading in result.components] == [1, 2, 2, 3]


@pytest.mark.parametrize(
    ("preamble", "reference_command", "expected"),
    [
        ("", r"\ref{s} \eqref{a} \autoref{s} \autoref{l} \nameref{s} \ref{none}", "1 (1) section 1 Lemma 1.1 Tides ?"),
        (
            "",
            r"\cref{a} \Cref{a} \cref{s,l} \cref{c,a,b} \cref{a,c}",
            "eq. (1) Equation (1) section 1 and lemma 1.1 eqs. (1) to (3) eqs. (1) and (3)",
        ),
        (
            r"\usepackage[capitalise,noabbrev]{cleveref}",
            r"\cref{a} \crefrange{a}{c}",
            "Equation (1) Equations (1) to (3)",
        ),
        (r"\crefname{section}{Sec.}{Secs.}\crefformat{equation}{#2[#1]#3}", r"\Cref{s} \cref{b}", "Sec. 1 [2]"),
        (r"\def\sectionautorefname{§}\def\eqref#1{Eq.~\ref{#1}}", r"\autoref{s} \eqref{a}", "§ 1 Eq. 1"),
    ],
)
def test_forward_references_are_resolved(preamble, reference_command, expected):
    rest = r"\section{Tides}\label{s}\begin{gather}x\label{a}\\y\label{b}\\z\label{c}\end{gather}"
    rest += r"\begin{lem}\label{l}\end{lem}"
    assert parse_document(reference_command + rest, THEOREMS + preamble).components[0].text == expected


def test_reference_spans_point_at_keys():
    text, heading = parse_document(r"See \autoref{s}.\section{a}\label{s}").components
    assert (list_spans(text), heading.keys) == ([("ref", "section 1", "s")], ["s"])


def test_theorem_contains_first_paragraph_and_is_parent_of_the_rest():
    body = r"\section{a}\begin{thm}[Ebb]\label{t}One $$x$$ two\end{thm}\begin{lem}b\end{lem}\begin{rem}c\end{rem}d"
    result = parse_document(body, THEOREMS)
    assert summarize_components(result)[1:] == [
        "theorem Theorem 1.1: One",
        "equation: $x$",
        "two",
        "theorem Lemma 1.2: b",
        "theorem Remark: c",
        "d",
    ]
    _, theorem, equation, rest, *_, after = result.components
    assert (theorem.title.text, after.parent) == ("Ebb", None)
    assert {equation.parent, rest.parent, "t"} == set(theorem.keys)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"\begin{proof}Plain.\qed\end{proof}", "proof: Plain."),
        (r"\newenvironment{pf}{\par\noindent{\bf Proof.} }{\hfill$\Box$}\begin{pf}Plain.\end{pf}", "proof: Plain."),
        (r"{\bf Lemma 2.1.} It ebbs.", "theorem Lemma 2.1: It ebbs."),
        (
            r"\declaretheorem{fact}\begin{restatable}{fact}{again}a\end{restatable}\again*",
            "theorem Fact 1: a / theorem Fact 1: a",
        ),
        (
            r"\newtheorem{own}{Rule}\newenvironment{rul}[1]{\def\theown{#1}\own}{\endown}\begin{rul}{B}a\end{rul}",
            "theorem Rule B: a",
        ),
        (r"\begin{itemize}\item a\item[--] b\end{itemize}", "list: • a\n– b"),
        (
            r"\begin{enumerate}\item a\begin{enumerate}\item\label{b}b\end{enumerate}\end{enumerate}\ref{b}",
            "list: 1. a\n  (a) b / 1a",
        ),
        (r"\begin{enumerate}[(i)]\item a\item\label{b}b\end{enumerate}\ref{b}", "list: (i) a\n(ii) b / ii"),
        (r"\begin{enumerate}[label=A\arabic*.,start=3,nosep]\item a\end{enumerate}", "list: A3. a"),
        (r"\begin{enumerate}\item a $$x$$ b\item c\end{enumerate}", "list: 1. a / equation: $x$ / list: b\n2. c"),
        (r"\begin{description}\item[Ebb] out\end{description}", "list: • Ebb out"),
        (r"\newcounter{k}\begin{list}{K\arabic{k}}{\usecounter{k}\leftmargin=1em}\item a\end{list}", "list: K1 a"),
        (r"\begin{enumerate*}[label=(\alph*)]\item x, \item y\end{enumerate*}", "(a) x, (b) y"),
    ],
)
def test_theorems_and_lists_are_parsed(body, expected):
    assert render_document(body) == expected


BIBLIOGRAPHY = r"\begin{thebibliography}{9}\bibitem[Reed(2004)]{r}Reed.\newblock Birds."
BIBLIOGRAPHY += r"\bibitem[Moss(2001)]{m}Moss.\end{thebibliography}"


def test_citation_span_covers_the_whole_citation():
    text, heading, first, _ = parse_document(
        r"See \citep[p.~4]{r,m}." + BIBLIOGRAPHY, r"\usepackage[numbers]{natbib}"
    ).components
    assert list_spans(text) == [("citation", "[1, 2, p. 4]", "r", "m")]
    assert (heading.text, first.label, first.text, first.keys) == ("References", "[1]", "Reed. Birds.", ["r"])


def test_style_file_may_alias_cite():
    style = r"\RequirePackage[round]{natbib}\renewcommand\cite{\citep}"
    assert render_document(r"\cite{r}" + BIBLIOGRAPHY, r"\usepackage{own}", {"own.sty": style}).startswith(
        "(Reed, 2004) / "
    )


def test_starred_keys_share_an_entry():
    body = r"\cite{a,*b} \cite{c}\begin{thebibliography}{9}\bibitem{a}A.\bibitem{b}B.\bibitem{c}C.\end{thebibliography}"
    assert render_document(body) == "[1] [2] / heading: References / reference [1]: A; B. / reference [2]: C."


def test_bbl_takes_priority_over_bib_file():
    files = {
        "main.bbl": r"\begin{thebibliography}{1}\bibitem{k}Printed.\end{thebibliography}",
        "shelf.bib": "@misc{k,title={Raw}}",
    }
    assert (
        render_document(r"\cite{k}\bibliography{shelf}", files=files)
        == "[1] / heading: References / reference [1]: Printed."
    )


def test_bibliography_includes_entries_cited_after_it():
    bib_text = "@book{z,author={Zed, A},title={Late},year=2019}@book{a,author={Abe, B},title={Early},year=2017}"
    result = parse_document(
        r"\cite{z}\bibliographystyle{plain}\bibliography{shelf}\cite{a}", files={"shelf.bib": bib_text}
    )
    first, _, early, late, last = result.components
    assert (first.text, last.text, early.title, late.year) == ("[2]", "[1]", "Early", 2019)


def test_bibitems_in_custom_list_become_references():
    assert render_document(r"\cite{k}\begin{list}{}{}\bibitem{k}Reed.\end{list}") == "[1] / reference [1]: Reed."


def test_revtex_footnotes_become_references():
    listing = r"\begin{thebibliography}{1}\bibitem [{Note1()}]{Note1}Low \protect\tide .\end{thebibliography}"
    expected = "a [1] / heading: References / reference [1]: Low tide."
    assert render_document(r"a\footnote{Low tide.}" + listing, document_class="{revtex4-2}") == expected


def test_minipage_footnotes_are_lettered():
    body = r"\begin{minipage}{2cm}a\footnote{x}\end{minipage} b\footnote{y}"
    assert render_document(body) == "a / footnote a: x / b / footnote 1: y"


def test_heading_closes_unclosed_command_group():
    assert render_document(r"\keyword{ebb}\proof a\section{b}c") == "Keywords: ebb / proof: a / heading 1: b / c"


def test_label_written_to_aux_file_is_defined():
    preamble = (
        r"\makeatletter\def\tagged#1#2{\protected@write\@auxout{}{\string\newlabel{#1}{{#2}{\thepage}}}}\makeatother"
    )
    assert render_document(r"\ref{k}\tagged{k}{C1}", preamble) == "C1"
