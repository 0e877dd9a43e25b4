import pytest
from support.latex_documents import parse_document, parse_files, render_document, summarize_components

EXPECTED_AUTHORS = [("A. Tern", ["Bay University"]), ("B. Gull", ["Cape Institute"])]
LONG_PARAGRAPH = "The tide goes out and comes back. " * 6


@pytest.mark.parametrize(
    ("document_class", "block"),
    [
        ("{article}", r"\author{A. Tern\\Bay University\and B. Gull\thanks{Funded.}\\Cape Institute}"),
        ("{article}", r"\author{A. Tern$^1$ and B. Gull$^{2,*}$\\$^1$Bay University\quad$^2$Cape Institute}"),
        ("{article}", r"\author[1]{A. Tern}\author[2]{B. Gull}\affil[1]{Bay University}\affil[2]{Cape Institute}"),
        ("{revtex4-2}", r"\author{A. Tern}\affiliation{Bay University}\author{B. Gull}\affiliation{Cape Institute}"),
        ("{llncs}", r"\author{A. Tern\inst{1}\and B. Gull\inst{2}}\institute{Bay University\and Cape Institute}"),
        ("{amsart}", r"\author[Tern]{A. Tern}\address{Bay University}\author{B. Gull}\address{Cape Institute}"),
        (
            "{IEEEtran}",
            r"\author{\IEEEauthorblockN{A. Tern}\IEEEauthorblockA{Bay University}\and"
            r"\IEEEauthorblockN{B. Gull, \IEEEmembership{Member, IEEE}}\IEEEauthorblockA{Cape Institute}}",
        ),
        (
            "{elsarticle}",
            r"\author[x]{A. Tern\corref{c}}\author[y]{B. Gull}"
            r"\affiliation[x]{organization={Bay University}}\address[y]{Cape Institute}",
        ),
    ],
)
def test_authors_are_linked_to_affiliations(document_class, block):
    authors = parse_document(block + r"\maketitle Text.", document_class=document_class).metadata.authors
    assert [(author.name, author.affiliations) for author in authors] == EXPECTED_AUTHORS


def test_emails_are_assigned_to_their_authors():
    block = r"\author{Ada Tern, Bo Gull\\\texttt{\{gull,tern\}@bay.example}}\maketitle Text."
    assert [author.email for author in parse_document(block).metadata.authors] == [
        "tern@bay.example",
        "gull@bay.example",
    ]


def test_title_may_use_a_later_macro_and_its_note_is_a_footnote():
    result = parse_document(
        r"\def\tool{Eel}\maketitle Text.", r"\title{Old}\title{\tool:\\ $x$ \textbf{tides}\thanks{Funded.}}"
    )
    assert (result.metadata.title, summarize_components(result)) == ("Eel: $x$ tides", ["footnote: Funded.", "Text."])


@pytest.mark.parametrize(
    ("preamble", "body", "expected"),
    [
        ("", "\\begin{abstract}a\n\nb\\end{abstract}c", "abstract: a / abstract: b / c"),
        (r"\abstract{a}\keywords{ebb, flow}", r"\maketitle c", "abstract: a / Keywords: ebb, flow / c"),
        ("", r"\begin{keywords}software: ebb\end{keywords}", "Keywords: software: ebb"),
        ("", r"\abstract{}{a}{b}{c}{}", "abstract: Aims. a / abstract: Methods. b / abstract: Results. c"),
        ("", r"\abstract a\section{b}", "abstract: a / heading 1: b"),
        ("", r"\section*{Abstract}a\section{b}", "abstract: a / heading 1: b"),
    ],
)
def test_abstract_is_detected(preamble, body, expected):
    assert render_document(body, preamble) == expected


def test_manually_formatted_title_page_is_inferred():
    page = r"\begin{center}{\Large Tides}\\A. Tern\\{\it Bay University}\end{center}\centerline{\bf Abstract}"
    result = parse_document(page + LONG_PARAGRAPH + r"\section{a}")
    assert (result.metadata.title, [part.type for part in result.components]) == ("Tides", ["abstract", "heading"])
    assert [(author.name, author.affiliations) for author in result.metadata.authors] == EXPECTED_AUTHORS[:1]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            r"\def\section#1{\bigskip{\bf#1}\par}\section{2. Tides}a\footnote*{b}$$\eqalignno{x&=y&(1)\cr}$$"
            r"\section{References}\item{[1]}Reed, 2004.\bye never",
            [
                "heading 2: Tides",
                "a",
                "equation (1): $x =y$",
                "footnote *: b",
                "heading: References",
                "reference [1]: Reed, 2004.",
            ],
        ),
        (
            r"\input harvmac \lref\r{Reed.}\newsec{Tides}See \refs{\r}\eqn\e{x}in \e.\listrefs\end",
            [
                "heading 1: Tides",
                "See [1]",
                "equation (1.1): $x$",
                "in (1.1).",
                "heading: References",
                "reference [1]: Reed.",
            ],
        ),
        (
            r"\input phyzzx \chapter{Tides}$$x\eqn\e$$ in \e\Ref\r{Reed.}\refout\end",
            ["heading 1: Tides", "equation (1.1): $x$", "in (1.1)[1]", "heading: References", "reference [1]: Reed."],
        ),
        (
            r"\input amstex \documentstyle{amsppt}\document\head Tides\endhead\proclaim{Theorem 1}a\endproclaim"
            r"$$\pmatrix x\endpmatrix\tag2$$\enddocument",
            ["heading: Tides", "theorem Theorem 1: a", r"equation (2): $\begin{pmatrix}x\end{pmatrix}$"],
        ),
    ],
)
def test_plain_tex_is_parsed(source, expected):
    assert summarize_components(parse_files({"old.tex": source})) == expected
