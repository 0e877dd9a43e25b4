"""Sources with one edit made after the PDF was generated."""

import pytest
from support.builders import (
    generate_prose,
    make_component,
    make_document,
    make_paragraph,
    make_parse_result,
    make_pdf_parse_result,
    make_table,
)

from udom.model import Author, Equation, Figure, List, ListItem, Reference, RichText, Theorem

BODY = [make_paragraph(generate_prose(seed)) for seed in range(8)]
OPENING = "Over all of the runs that were made in the second year"
CLOSING = "than any of the others that we tried in the same setting."


def fuse_with_pdf(source_content, pdf_content):
    return make_document(
        make_parse_result("latex", [*BODY[:4], *source_content, *BODY[4:]]),
        make_pdf_parse_result([*BODY[:4], *pdf_content, *BODY[4:]]),
    )


def list_warnings(fused):
    return [(d.code, d.message) for d in fused.diagnostics if d.severity == "warning"]


@pytest.mark.parametrize("make_passage", [make_paragraph, lambda text: make_component(Theorem, text)])
@pytest.mark.parametrize(
    ("source_content", "pdf_content"),
    [
        ("it is not faster", "it is faster"),
        ("it is faster", "it is not faster"),
        ("for seeds, it is faster", "for seeds of all kinds, it is faster"),
        ("it is slower", "it is faster"),
        ("the loss increases more", "the loss decreases more"),
        ("it won. We have withdrawn this claim. It is faster", "it won. It is faster"),
    ],
)
def test_pdf_words_replace_edited_words(make_passage, source_content, pdf_content):
    fused = fuse_with_pdf(
        [make_passage(f"{OPENING} {source_content} {CLOSING}")], [make_paragraph(f"{OPENING} {pdf_content} {CLOSING}")]
    )
    assert (fused.components[4].text, fused.components[4].source) == (f"{OPENING} {pdf_content} {CLOSING}", "latex")
    assert [code for code, _ in list_warnings(fused)] == ["conflict"]


def test_rewording_keeps_formulas_and_links():
    fused = fuse_with_pdf(
        [make_paragraph(f"{OPENING} $x^2$ is clearly not better {CLOSING} See {{link:https://example.org|here}}.")],
        [make_paragraph(f"{OPENING} x2 is clearly better {CLOSING} See here.")],
    )
    component = fused.components[4]
    assert component.text == f"{OPENING} $x^2$ is clearly better {CLOSING} See here."
    assert [component.text[span.start : span.end] for span in component.spans] == ["$x^2$", "here"]


def test_appended_sentence_is_removed():
    text = f"{generate_prose(20)} {OPENING} it is faster {CLOSING}"
    fused = fuse_with_pdf(
        [make_paragraph(f"{text} Nobody should rely upon this finding, which may be wrong.")], [make_paragraph(text)]
    )
    assert fused.components[4].text == text


def test_caption_gets_pdf_wording():
    def make_figure(word):
        return Figure(
            source="latex", number="1", label="Figure 1", caption=RichText(text=f"{OPENING} {word} {CLOSING}")
        )

    assert (
        fuse_with_pdf([make_figure("worse")], [make_figure("better")]).components[4].caption.text
        == f"{OPENING} better {CLOSING}"
    )


def test_list_marker_is_not_inserted_as_text():
    items = [ListItem(marker=marker, text=generate_prose(seed)) for seed, marker in ((20, "(i)"), (21, "(ii)"))]
    fused = fuse_with_pdf(
        [List(source="latex", items=items)], [make_paragraph(f"(i) {generate_prose(20)} (ii) {generate_prose(21)}")]
    )
    assert [item.text for item in fused.components[4].items] == [generate_prose(20), generate_prose(21)]


def make_equation(latex):
    return Equation(source="latex", latex=latex, number="1", label="(1)")


@pytest.mark.parametrize(
    "source_content", ["abc = 3 def + ghi + jkl", "abc = 2 def - ghi + jkl", "abc = 2 dxf + ghi + jkl"]
)
def test_equation_with_changed_symbol_is_replaced_from_pdf(source_content):
    fused = fuse_with_pdf([make_equation(source_content)], [make_equation("abc = 2 def + ghi + jkl")])
    assert (fused.components[4].latex, fused.components[4].guessed) == ("abc = 2 def + ghi + jkl", True)


def test_reordered_scripts_are_not_a_change():
    fused = fuse_with_pdf(
        [make_equation("abc_1^2 = def_k + ghi + jkl")], [make_equation("abc 2 1 = def k + ghi + jkl")]
    )
    assert (fused.components[4].source, list_warnings(fused)) == ("latex", [])


def test_inline_formula_with_changed_number_is_replaced():
    fused = fuse_with_pdf(
        [make_paragraph(f"{OPENING} $k = 7$ {CLOSING}")], [make_paragraph(f"{OPENING} $k = 4$ {CLOSING}")]
    )
    assert fused.components[4].text == f"{OPENING} $k = 4$ {CLOSING}"


def test_unrepairable_contradiction_is_a_quality_issue():
    fused = fuse_with_pdf(
        [make_paragraph(f"{OPENING} $k < m$ {CLOSING}")], [make_paragraph(f"{OPENING} $k > m$ {CLOSING}")]
    )
    assert list_warnings(fused) == [("contradicted", "in a formula the PDF prints > for <")]
    assert fused.quality.losses == ["the PDF contradicts front:p5"]


def make_results_table(*rows):
    # Ten words per row, to match the lines of the test PDF.
    cells = [["Method", *"abcdefghi"], *([name, *numbers.split(), "1.0", "2.0", *"wxy"] for name, numbers in rows)]
    return make_table(cells, number=None)


ROWS = [("Forest", "81.2 77.5 60.1 52.9"), ("Boosting", "83.4 79.6 64.3 55.8"), ("Nearest", "70.7 68.2 41.5 39.0")]


@pytest.mark.parametrize(
    "source_content",
    [
        [("Forest", "77.5 81.2 60.1 52.9"), *ROWS[1:]],
        [("Forest", "83.4 77.5 60.1 52.9"), ("Boosting", "81.2 79.6 64.3 55.8"), ROWS[2]],
        [ROWS[0], ROWS[2]],
    ],
    ids=["in a row", "in a column", "a lost row"],
)
def test_table_with_moved_numbers_is_replaced(source_content):
    fused = fuse_with_pdf([make_results_table(*source_content)], [make_results_table(*ROWS)])
    assert fused.components[4].grids == make_results_table(*ROWS).grids


def test_rewritten_citation_targets_the_pdf_number():
    def make_references():
        return [
            make_component(Reference, generate_prose(30 + n), number=str(n), label=f"[{n}]", keys=[f"k{n}"])
            for n in (1, 2)
        ]

    fused = fuse_with_pdf(
        [make_paragraph(f"{OPENING} {{citation:k2|[2]}} {CLOSING}"), *make_references()],
        [make_paragraph(f"{OPENING} [1] {CLOSING}"), *make_references()],
    )
    assert [span.targets for span in fused.components[4].spans] == [["ref:1"]]


def test_author_missing_from_pdf_is_replaced():
    latex_result, pdf_result = (
        make_parse_result("latex", BODY),
        make_pdf_parse_result([make_paragraph("First Author and Second Author"), *BODY]),
    )
    latex_result.metadata.authors = [Author(name="First Author"), Author(name="Another Person")]
    pdf_result.metadata.authors = [Author(name="First Author"), Author(name="Second Author")]
    assert [author.name for author in make_document(latex_result, pdf_result).authors] == [
        "First Author",
        "Second Author",
    ]


def test_a_title_block_that_one_source_has_as_paragraphs_is_not_repeated():
    title_block = [make_paragraph("Tides of the outer marsh"), make_paragraph("First Author1 and Second Author2")]
    pdf_result = make_pdf_parse_result([*title_block, *BODY], title="Tides of the outer marsh")
    pdf_result.metadata.authors = [Author(name="First Author"), Author(name="Second Author")]
    fused = make_document(make_parse_result("html", [*title_block, *BODY], title=None), pdf_result)
    assert [component.text for component in fused.components] == [component.text for component in BODY]
