import pytest
from support.latex_documents import render_document


@pytest.mark.parametrize(
    ("preamble", "body", "expected"),
    [
        (r"\newcommand{\p}[2][x]{(#1,#2)}", r"\p a \p[b]{c}", "(x,a) (b,c)"),
        (r"\newcommand\p[2]{#2#1}", r"\p ab c", "ba c"),
        (r"\def\p(#1,#2){#2-#1}", r"\p(low tide,{a,b})", "a,b-low tide"),
        (r"\def\p#1 and #2.{#2/#1}", r"\p sand and salt.", "salt/sand"),
        (r"\def\p#1#{[#1]}", r"\p ab{c}", "[ab]c"),
        (r"\def\p#1{\def\q##1{#1##1}}", r"\p a\q b", "ab"),
        (r"\def\p{a}\edef\q{\p\noexpand\p}\def\p{b}", r"\q", "ab"),
        (r"\def\p{a}\let\q=\p\def\p{b}", r"\q\p", "ab"),
        (r"\def\p{a}", r"{\def\p{b}\p}\p{\gdef\p{c}}\p{\global\let\p\relax}\p", "bac"),
        (r"\expandafter\def\csname p1\endcsname{a}", r"\csname p1\endcsname\csname none\endcsname b", "ab"),
        (r"\newcommand\p{a}\providecommand\p{b}\providecommand\R{c}", r"\p\R", "ac"),
        (r"\ifx\R\undefined\def\R{mine}\fi\ifdefined\alpha\def\p{ too}\fi", r"\R\p", "mine too"),
        (r"\makeatletter\@ifundefined{norm}{\def\norm{mine}}{}\makeatother", r"\norm", "mine"),
        (r"\newcommand\p{Eel\xspace}", r"\p swims, \p.", "Eel swims, Eel."),
        (r"\newif\iflong", r"\iflong a\else b\fi\longtrue\iflong c\iffalse d\fi\else e\fi", "bc"),
        ("", r"\ifnum 3>12 a\else b\fi\ifdim1cm<1in c\fi\ifodd3 d\fi\ifcase2 x\or y\or e\else z\fi", "bcde"),
        (r"\def\p#1{\ifx\relax#1\relax none\else some\fi}", r"\p{} \p{a} \p\alpha", "none some some"),
        (r"\def\p#1{\if\relax\detokenize{#1}\relax none\else some\fi}", r"\p{} \p{a}", "none some"),
        ("", r"a\iffalse\ifsomething b\fi { c\fi d\ifunheardof e\else f\fi", "adf"),
        (r"\newcommand\p{\ifmmode x\else y\fi}", r"\p\ $\p \mbox{\p}$", r"y $x\text{y}$"),
        (r"\makeatletter\def\p{\@ifstar{s}{\@ifnextchar[{o}{n}}}\makeatother", r"\p* \p[ \p.", "s o[ n."),
        (r"\def\p{\futurelet\n\q}\def\q{\ifx\n.\else.\fi}", r"al\p. al\p, b", "al. al., b"),
        (
            r"\newcount\n\n=6 \advance\n by 1 \multiply\n2",
            r"\the\n, \romannumeral\n, \the\numexpr(\n+1)/2*3\relax",
            "14, xiv, 24",
        ),
        (r"\newcounter{k}[section]\setcounter{k}{\value{k}+3}", r"\Alph{k}\stepcounter{section}\thek", "C0"),
        (r"\newtoks\t\t={a}", r"\the\t\t=\expandafter{\the\t b}\the\t", "aab"),
        (r"\newcount\n", r"\loop\advance\n1 \the\n\ifnum\n<3 \repeat", "123"),
        (r"\makeatletter\@for\l:=A,B\do{\expandafter\edef\csname c\l\endcsname{(\l)}}", r"\cA\cB", "(A)(B)"),
        (r"\foreach\l in {A,...,C}{\expandafter\xdef\csname c\l\endcsname{(\l)}}", r"\cB", "(B)"),
        (
            r"\def\all#1{\ifx\all#1\else\one{#1}\expandafter\all\fi}"
            r"\def\one#1{\expandafter\def\csname b#1\endcsname{\mathbb{#1}}}\all NZ\all",
            r"$\bN\bZ$",
            r"$\mathbb{N}\mathbb{Z}$",
        ),
        ("", r"\ifthenelse{\equal{a}{b}\OR\(1<2\AND\NOT\isundefined{\par}\)}{yes}{no}", "yes"),
        (r"\newboolean{b}\setboolean{b}{true}\newtoggle{t}", r"\ifthenelse{\boolean{b}}{a}{b}\iftoggle{t}{c}{d}", "ad"),
        ("", r"\ifboolexpr{not test{\ifblank{x}} and bool{true}}{a}{b}\ifstrequal{x}{y}{c}{d}", "ad"),
        (
            r"\NewDocumentCommand\p{s O{d} m g}{\IfBooleanT{#1}{*}#2#3\IfValueTF{#4}{#4}{!}}",
            r"\p*{a} \p[b]{c}{e}",
            "*da! bce",
        ),
        (r"\NewDocumentCommand\p{r() e{_^}}{#1#2\IfNoValueF{#3}{#3}}", r"\p(a(b))^c_d", "a(b)dc"),
        (r"\newenvironment{p}[1]{<#1:}{>}", r"\begin{p}{a}b\end{p}", "<a:b>"),
        (r"\NewDocumentEnvironment{p}{m}{<}{#1>}", r"\begin{p}{a}b\end{p}", "<ba>"),
        (r"\NewEnviron{p}{\BODY\BODY}\NewEnviron{q}{}", r"\begin{p}a\end{p}\begin{q}hidden\end{q}", "aa"),
        (
            r"\excludecomment{p}\newenvironment{q}{\comment}{\endcomment}",
            "\\begin{p}\nx\n\\end{p}\na\\begin{q}\ny\n\\end{q}",
            "a",
        ),
        (r"\newenvironment{p}{\setbox0\vbox\bgroup}{\egroup}", r"a\begin{p}hidden\end{p}", "a"),
        (r"\catcode`\!=\active\def!{bang}", "a!", "abang"),
        (r"\renewcommand\footnote[1]{}\newcommand\aside[1]{}", r"a\footnote{x}\aside{y}", "a"),
        (r"\ExplSyntaxOn\cs_new:Npn \p_q:n #1 { \iffalse } \ExplSyntaxOff", "a", "a"),
        (r"\newcommand\comment[1]{}", "a\\comment{x}\\begin{comment}\nhidden\n\\end{comment}", "a"),
        ("", r"\ifdefined\chapter book\else article\fi", "article"),
        (r"\AtBeginDocument{\def\p{late}}\def\p{early}", r"\p", "late"),
    ],
)
def test_macros_are_expanded(preamble, body, expected):
    assert render_document(body, preamble) == expected


@pytest.mark.parametrize(
    ("style", "body", "expected"),
    [
        (r"\def\small{\@setfontsize\small\@ixpt{10}}", r"{\small a}", "a"),
        (r"\def\section#1{\vbox{\hrule\bf#1}}\def\label#1{}", r"\section{A}\label{a}\ref{a}", "heading 1: A / 1"),
        (r"\def\section{\@startsection{section}{1}{\z@}{1ex}{1ex}{\bf}}", r"\section{A}", "heading 1: A"),
        (
            r"\renewenvironment{abstract}{\centerline{Abstract}\quote}{\endquote}",
            r"\begin{abstract}a\end{abstract}",
            "abstract: a",
        ),
        (r"\def\thesection{\Roman{section}}\def\tool{Eel}stray words", r"\section{\tool}", "heading I: Eel"),
        (r"\def\odd{\iffalse{\fi}}\def\tool{Eel}\catcode`\e=\active{\iftrue", r"\tool{} here", "Eel here"),
        (r"\def\note#1{#1}\DeclareOption{final}{\def\note#1{}}\ProcessOptions", r"a\note{ draft}", "a"),
    ],
)
def test_style_file_in_source_is_loaded(style, body, expected):
    assert render_document(body, r"\usepackage[final]{own}", {"own.sty": style}) == expected


def test_custom_class_sets_names_and_numbers_but_not_structure():
    class_source = (
        r"\LoadClass{article}\def\thetable{\Roman{table}}\def\journal@name{J}\def\tool{Eel}\def\caption#1{lost}"
    )
    body = r"\begin{table}\caption{\tool}\end{table}"
    assert render_document(body, files={"own.cls": class_source}, document_class="{own}") == "table Table I: Eel"
