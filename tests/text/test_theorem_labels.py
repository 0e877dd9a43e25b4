"""Recognition of theorems from manually formatted labels and undeclared environments."""

import pytest
from support import html_pages, latex_documents

ENVIRONMENTS = (
    r"\newcounter{item}\newenvironment{numbered}{\refstepcounter{item}\par\noindent{\bf (1.\theitem)}\ \it}{\par}"
    r"\newenvironment{thm}{\begin{numbered}{\sc Theorem: }}{\end{numbered}}"
)


def test_an_environment_with_a_number_first_label_is_a_theorem():
    theorem, child, next_paragraph = latex_documents.parse_document(
        r"\begin{thm}Sums exist.\par All do.\end{thm}Next.", ENVIRONMENTS
    ).components
    assert (theorem.type, theorem.label, theorem.number) == ("theorem", "(1.1) Theorem", "1.1")
    assert theorem.text == "Sums exist."
    assert child.parent in theorem.keys and next_paragraph.parent is None


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"{\bf 2.3. Lemma (Abel).} Sums exist.", "theorem 2.3. Lemma: Sums exist."),
        (r"{\bf (2.3)} {\sc Remarks:} Sums exist.", "theorem (2.3) Remarks: Sums exist."),
        (r"{\bf (2.3)} Theorem 1 is false.", "(2.3) Theorem 1 is false."),
        (r"(2.3) Theorem: not in a special font.", "(2.3) Theorem: not in a special font."),
        (r"{\bf 2.3 Examples.}", "heading 2.3: Examples"),
    ],
)
def test_latex_paragraph_with_a_styled_number_first_label_is_a_theorem(body, expected):
    assert (
        latex_documents.summarize_components(latex_documents.parse_document(rf"\author{{Ann Abel}}Text.\par {body}"))[
            -1
        ]
        == expected
    )


def test_a_colon_after_the_label_is_not_part_of_the_statement():
    body = r"\begin{theorem}\hspace{-.85em} {\bf :} Sums exist.\end{theorem}"
    assert latex_documents.render_document(body, r"\newtheorem{theorem}{Theorem}") == "theorem Theorem 1: Sums exist."


def test_html_paragraph_with_a_bold_number_first_label_is_a_theorem():
    (theorem,) = html_pages.read_components(
        html_pages.make_paragraph('<span c="text font_bold">(1.1)</span> Theorem (Abel): Let $x$ be real.')
    )
    assert (theorem.type, theorem.label, theorem.number) == ("theorem", "(1.1) Theorem", "1.1")
    assert (theorem.title.text, theorem.text, theorem.get_formulas()) == ("Abel", "Let $x$ be real.", ["x"])
    assert html_pages.read_outline(html_pages.make_paragraph("(1.1) Theorem: plain.")) == [
        ("paragraph", "(1.1) Theorem: plain.")
    ]


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ("thm", "theorem Theorem 1: a"),
        ("Lem*", "theorem Lemma: a"),
        ("exercise", "theorem Exercise 1: a"),
        ("notation", "a"),
    ],
)
def test_undeclared_environment_is_a_theorem_if_its_name_is_a_theorem_name(environment, expected):
    assert latex_documents.render_document(rf"\begin{{{environment}}}a\end{{{environment}}}") == expected
