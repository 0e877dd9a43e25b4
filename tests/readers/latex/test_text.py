import pytest
from support.latex_documents import list_diagnostic_codes, list_spans, parse_document, render_document


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("one\ntwo\n\nthree", "one two / three"),
        ("kept% hidden\n  joined 5\\% more", "keptjoined 5% more"),
        ("a% note\n\nb", "a / b"),
        (r"``low'' tide -- 3--4 --- it's", "“low” tide – 3–4 — it’s"),
        (r"\'etude na\"{\i}ve \c{c}a \v Cech \H{o} \ss{} \AA\ \~{n} \^{}", "étude naïve ça Čech ő ß Å ñ ^"),
        (r"\$1 \& \#2 \_x \{y\} \textbackslash{} \ldots", "$1 & #2 _x {y} \\ …"),
        (r"\textpm\ \textmu m \texteuro", "± µm €"),
        (r"a~b\,c\\d\newline e\\[2mm] f", "a b c d e f"),
        (r"\texttt{--flag} \verb|a_%{b| \verb*+x+", "--flag a_%{b x"),
        (r"\MakeUppercase{low $x$ tide} \uppercase{ebb}", "LOW $x$ TIDE EBB"),
        (r"\textcolor[rgb]{1,0,0}{red} {\color{blue}blue} \colorbox{gray!20}{box}", "red blue box"),
        (r"a\vspace*{-2mm}\hspace{1em}b\kern-.1em c\hskip 3pt plus 1fil d \rule[1pt]{2cm}{3pt}e", "a bc d e"),
        (r"\resizebox{.5\linewidth}{!}{a} \raisebox{1ex}[0pt]{b} \makebox[2cm][l]{c} \parbox[t]{3cm}{d}", "a b c d"),
        (r"\parindent=0pt \setlength{\parskip}{1ex}\tolerance 500 \hbox to 2cm{a}\hrule height 1pt b", "ab"),
        (r"\newsavebox\keep\sbox\keep{held}a \usebox\keep\ b \usebox\keep", "a held b held"),
        (r"\ding{51} \ding{55} \char65 \symbol{66} \textcircled{2}", "✓ ✗ AB ②"),
        (r"\begin{center}a\end{center}b\begin{small}c\end{small}", "a / bc"),
        ("a \\begin{comment}\nhidden } {\n\\end{comment}\nb", "a b"),
        (r"\begin{tikzpicture}\node {hidden};\end{tikzpicture}a \tikz\draw (0,0) node {x}; b", "a b"),
        (r"a\marginpar{aside}\index{key!sub} b", "a b"),
        (r"see \alpha\ decay", "see α decay"),
    ],
)
def test_text_commands_are_rendered(body, expected):
    assert render_document(body) == expected


def test_fonts_become_spans():
    (text,) = parse_document(r"\textbf{a \emph{b}}, {\it c \em d} \texttt{e} f\textsuperscript{2}").components
    assert list_spans(text) == [
        ("strong", "a b"),
        ("emphasis", "b"),
        ("emphasis", "c"),
        ("code", "e"),
        ("superscript", "2"),
    ]


def test_links_keep_their_characters():
    (text,) = parse_document(
        r"\url{https://tide.example/a_b%20#c} and \href{https://tide.example/~x\_y}{this}"
    ).components
    assert [(span.url, text.text[span.start : span.end]) for span in text.spans] == [
        ("https://tide.example/a_b%20#c", "https://tide.example/a_b%20#c"),
        ("https://tide.example/~x_y", "this"),
    ]


def test_footnote_follows_its_paragraph_even_past_a_display():
    result = parse_document(r"a\footnote{Low.\label{n}} $$x$$ b \ref{n}" + "\n\nc")
    assert [part.type for part in result.components] == ["paragraph", "equation", "paragraph", "footnote", "paragraph"]
    first, _, second, note, _ = result.components
    assert (note.number, note.text, second.text) == ("1", "Low.", "b 1")
    assert first.spans[0].targets[0] in note.keys


def test_footnotemark_links_to_later_footnotetext():
    text, note = parse_document(r"a\footnotemark{} b\footnotetext{Low.}").components
    assert text.spans[0].targets == note.keys


def test_unknown_command_keeps_text_drops_settings_and_lowers_confidence():
    result = parse_document(r"a \shade[tint=2]{2cm}{red!20}{these words} \shade{b}" + "\n\nsure")
    assert [(part.text, part.confidence) for part in result.components] == [("a these words b", 0.8), ("sure", 1.0)]
    assert [(diagnostic.code, diagnostic.message, diagnostic.count) for diagnostic in result.diagnostics] == [
        ("unknown_command", r"Unknown command \shade.", 2)
    ]


def test_unknown_environment_keeps_its_text():
    result = parse_document(r"\begin{plaque}[wide]{0.5\textwidth}Words.\end{plaque}")
    assert (result.components[0].text, list_diagnostic_codes(result)) == ("Words.", ["unknown_environment"])
