"""Corrections of the merged components against the PDF."""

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

from udom.model import Box, Diagnostic, Equation, Figure, Heading, Reference, RichText, Subfigure, Table

TEXTS = [generate_prose(seed) for seed in range(10)]
BODY = [make_paragraph(text) for text in TEXTS]


def fuse_with_pdf(source_content, pdf_content, **options):
    return make_document(make_parse_result("latex", source_content), make_pdf_parse_result(pdf_content, **options))


def list_texts(fused):
    return [component.text for component in fused.components]


def test_a_paragraph_has_a_box_on_each_page_that_it_runs_through():
    assert fuse_with_pdf(BODY[:2], BODY[:2], lines_per_page=7).components[1].position.boxes == [
        Box(page=1, x0=50, y0=110, x1=545, y1=132),
        Box(page=2, x0=50, y0=50, x1=545, y1=72),
    ]


def test_pdf_numbers_replace_computed_numbers():
    def make_components(section, equation):
        formula = Equation(source="latex", latex="abc = def + ghi", number=equation, label=f"({equation})")
        return [BODY[0], make_component(Heading, "Further results", level=1, number=section), BODY[1], formula, BODY[2]]

    fused = fuse_with_pdf(make_components("2", "1"), make_components("II", "2.1"))
    assert [fused.components[index].id for index in (1, 3)] == ["sec:II", "eq:2.1"]


@pytest.mark.parametrize(
    ("source_content", "pdf_text"),
    [
        ("{citation:k|[1]}", "(Abel, 2017)"),
        ("{citation:k|(Abel, 2017)}", "[12]"),
        ("{citation:k|[3]}, {citation:k|[4]}", "[7–9]"),
        ("({citation:k|?})", "(Abel 2017a)"),
        ("{ref:k|2.1}", "II-A"),
        ("({ref:k|3})", "(14)"),
        ("{ref:k|?}", "Fig. 3"),
    ],
)
@pytest.mark.parametrize("suffix", [" and then more words.", "."])
def test_link_spans_get_pdf_text(source_content, pdf_text, suffix):
    def make_components(link_text):
        return [make_paragraph(f"{TEXTS[0]} Known from {link_text}{suffix}"), BODY[1]]

    assert (
        list_texts(fuse_with_pdf(make_components(source_content), make_components(pdf_text)))[0]
        == f"{TEXTS[0]} Known from {pdf_text}{suffix}"
    )


def test_a_rewritten_citation_keeps_its_target():
    def make_components(link_text):
        return [
            make_paragraph(f"{TEXTS[0]} From {link_text} we know."),
            make_component(Reference, TEXTS[1], keys=["k"]),
        ]

    [span] = fuse_with_pdf(make_components("{citation:k|[1]}"), make_components("(Abel, 2017)")).components[0].spans
    assert (span.end - span.start, span.targets) == (len("(Abel, 2017)"), ["ref:1"])


def test_a_lost_paragraph_comes_from_the_pdf():
    fused = fuse_with_pdf(BODY[:2] + BODY[3:], BODY)
    assert list_texts(fused) == TEXTS
    assert (fused.components[2].source, fused.quality.coverage) == ("pdf", 1)


def test_a_lost_sentence_comes_from_the_pdf():
    full_text = f"{TEXTS[0]} {generate_prose(99, 9)} {TEXTS[1]}"
    assert list_texts(fuse_with_pdf([make_paragraph(f"{TEXTS[0]} {TEXTS[1]}")], [make_paragraph(full_text)])) == [
        full_text
    ]


def test_headings_parsed_as_text_are_restored_from_pdf():
    source_content = [
        make_paragraph("1. Opening remarks"),
        BODY[0],
        make_paragraph(f"{TEXTS[1]} 2. Later work. {TEXTS[2]}"),
    ]
    first, second = (
        make_component(Heading, text, level=1, number=n) for n, text in (("1", "Opening remarks"), ("2", "Later work"))
    )
    fused = fuse_with_pdf(source_content, [first, *BODY[:2], second, BODY[2]])
    assert list_texts(fused) == ["Opening remarks", *TEXTS[:2], "Later work", TEXTS[2]]
    assert [component.id for component in fused.components] == ["sec:1", "sec:1:p1", "sec:1:p2", "sec:2", "sec:2:p1"]


def test_merged_sections_are_replaced_by_pdf_components():
    components = [
        make_component(Heading, generate_prose(seed, 3), level=1, number=str(seed))
        if seed % 8 == 0
        else make_paragraph(generate_prose(seed))
        for seed in range(100, 140)
    ]
    fused = fuse_with_pdf([make_paragraph(" ".join(component.text for component in components))], components)
    assert [(c.type, c.text) for c in fused.components] == [(c.type, c.text) for c in components]


def test_uncaptioned_image_is_matched_or_added():
    figures = [Figure(source="pdf", artwork=Box(page=page, x0=50, y0=500, x1=300, y1=700)) for page in (2, 3)]
    fused = fuse_with_pdf([BODY[0], Figure(source="latex"), BODY[1]], [BODY[0], figures[0], BODY[1], figures[1]])
    assert [(c.source, c.artwork.page) for c in fused.components if c.type == "figure"] == [("latex", 2), ("pdf", 3)]


def test_restyled_bibliography_is_replaced_and_citations_renumbered():
    entry_words = [generate_prose(seed, 8).split() for seed in (70, 71)]
    source_content = [
        make_component(Reference, " ".join(reversed(words)), number=str(n), keys=[f"k{n}"], confidence=0.6)
        for n, words in enumerate(entry_words, 1)
    ]
    pdf_content = [
        make_component(Reference, " ".join(words), number=str(n), label=f"[{n}]")
        for n, words in enumerate(entry_words[::-1], 1)
    ]
    fused = fuse_with_pdf(
        [*BODY[:3], make_paragraph("See {citation:k1|[1]}."), *source_content], [*BODY[:3], *pdf_content]
    )
    assert list_texts(fused)[3:] == ["See [2].", *(entry.text for entry in pdf_content)]
    assert fused.components[3].spans[0].targets == ["ref:2"]


def test_a_table_that_lost_its_cells_gets_the_pdfs():
    fields = {"number": "1", "label": "Table 1", "caption": RichText(text=TEXTS[1])}
    rows = [[generate_prose(10 * row + column, 2) for column in range(3)] for row in range(20, 24)]
    fused = fuse_with_pdf([BODY[0], Table(source="latex", **fields)], [BODY[0], make_table(rows, **fields)])
    assert [[cell.text for cell in row] for row in fused.components[1].grids[0].get_rows()] == rows


def test_invalid_formula_is_replaced_from_pdf():
    source_content = make_paragraph(rf"{TEXTS[0]} The decay $B\to\Jpsi K$, as seen.", confidence=0.9)
    fused = fuse_with_pdf([source_content], [make_paragraph(f"{TEXTS[0]} The decay $B → J/ψ K$, as seen.")])
    assert list_texts(fused) == [f"{TEXTS[0]} The decay $B → J/ψ K$, as seen."]
    assert fused.components[0].get_formulas() == ["B → J/ψ K"]


@pytest.mark.parametrize("confidence", [0.9, 1])
def test_output_of_unknown_command_is_restored(confidence):
    source_content = make_paragraph(f"{TEXTS[0]} We call our tool. {TEXTS[1]}", confidence=confidence)
    fused = fuse_with_pdf([source_content], [make_paragraph(f"{TEXTS[0]} We call Lynx our tool. {TEXTS[1]}")])
    assert list_texts(fused) == [f"{TEXTS[0]} We call Lynx our tool. {TEXTS[1]}"]


def test_text_not_in_pdf_is_removed_and_reported():
    fused = fuse_with_pdf(BODY, BODY[:4] + BODY[5:])
    assert list_texts(fused) == TEXTS[:4] + TEXTS[5:]
    assert [d.code for d in fused.diagnostics if TEXTS[4][:30] in d.message] == ["not_printed"]


def test_truncated_pdf_removes_no_text():
    assert list_texts(fuse_with_pdf(BODY, BODY[:3])) == TEXTS


def test_invalid_text_layer_is_not_used_for_verification():
    fused = fuse_with_pdf(BODY[:2], [make_paragraph(generate_prose(seed)) for seed in (50, 51)], unreliable_pages=[1])
    assert (list_texts(fused), fused.quality.coverage) == (TEXTS[:2], None)


def make_crop_table_components(value):
    return [BODY[0], make_table([["Crop", "Tonnes"], ["Rye", value]], number="1", caption=RichText(text=TEXTS[1]))]


def test_table_number_missing_from_pdf_is_reported():
    [diagnostic] = fuse_with_pdf(make_crop_table_components("4.25 t"), make_crop_table_components("t")).diagnostics
    assert (diagnostic.component, diagnostic.page, diagnostic.message.endswith("4.25")) == ("tab:1", 1, True)


def test_table_with_changed_numbers_is_replaced():
    assert (
        fuse_with_pdf(make_crop_table_components("4.25"), make_crop_table_components("42.5"))
        .components[1]
        .grids[0]
        .cells[-1]
        .text
        == "42.5"
    )


@pytest.mark.parametrize(
    ("source_content", "pdf_text", "source"), [("27.3", "28.4", "pdf"), ("10000", "10 000", "latex")]
)
def test_passage_with_changed_numbers_is_replaced(source_content, pdf_text, source):
    def make_components(result):
        return [BODY[0], make_paragraph(f"{TEXTS[1]} We score {result} on it."), BODY[2]]

    assert [c.source for c in fuse_with_pdf(make_components(source_content), make_components(pdf_text)).components] == [
        "latex",
        source,
        "latex",
    ]


def test_source_of_different_document_is_rejected():
    fused = make_document(
        make_parse_result("html", [make_paragraph(generate_prose(seed)) for seed in range(50, 60)]),
        make_pdf_parse_result(BODY),
    )
    assert list_texts(fused) == TEXTS
    assert (fused.source_stats["html"].status, fused.diagnostics[0].code) == ("rejected", "other_document")


def test_two_sources_outvote_a_pdf_of_another_document():
    fused = make_document(
        make_parse_result("html", BODY),
        make_parse_result("latex", BODY),
        make_pdf_parse_result([make_paragraph(generate_prose(50, 200))]),
    )
    assert (list_texts(fused), fused.source_stats["pdf"].status) == (TEXTS, "rejected")


@pytest.mark.parametrize(("old", "new"), [("27.3", "28.4"), ("2.84", "28.4"), ("worse", "better")])
def test_passage_changed_in_new_version_comes_from_pdf(old, new):
    def make_components(result):
        return [*BODY[:3], make_paragraph(f"{TEXTS[3]} We score {result} on it."), *BODY[4:]]

    version_diagnostic = Diagnostic(code="other_version", severity="info", message="ar5iv", source="html")
    fused = make_document(
        make_parse_result("html", make_components(old), diagnostics=[version_diagnostic]),
        make_pdf_parse_result(make_components(new)),
    )
    assert list_texts(fused) == [component.text for component in make_components(new)]
    assert [component.source for component in fused.components] == ["html"] * 3 + ["pdf"] + ["html"] * 6


def fuse_xml_with_pdf(source_content, pdf_content, **options):
    return make_document(make_parse_result("jats", source_content), make_pdf_parse_result(pdf_content, **options))


@pytest.mark.parametrize(
    ("index", "notice"),
    [
        (0, "Moss Letters 2021, 18, 2086. https://doi.org/10.1234/moss Editor in charge was First Reader"),
        (1, "© 2021 The Authors. Published under the terms of a licence which permits any use at all"),
        (10, "Reprints and permissions information is available from the publisher on written request"),
        (10, "Received: 14 January 2021; revised version accepted for this journal in March"),
    ],
)
def test_publisher_boilerplate_is_not_added_or_counted_as_lost(index, notice):
    fused = fuse_xml_with_pdf(BODY, [*BODY[:index], make_paragraph(notice), *BODY[index:]], lines_per_page=20)
    assert (list_texts(fused), fused.quality.coverage) == (TEXTS, 1)


def test_a_paragraph_that_the_xml_lacks_still_comes_from_the_pdf():
    assert list_texts(fuse_xml_with_pdf(BODY[:1] + BODY[2:], BODY)) == TEXTS


def test_image_equation_is_replaced_from_pdf():
    figures = [Figure(source="jats", images=[name]) for name in ("e1", "e2")]
    equations = [Equation(source="pdf", latex=latex, guessed=True) for latex in ("a = b + c", "x = y + z")]
    fused = fuse_xml_with_pdf([BODY[0], *figures, BODY[1]], [BODY[0], *equations, BODY[1]])
    assert list_texts(fused) == [TEXTS[0], "$a = b + c$", "$x = y + z$", TEXTS[1]]


def test_inline_image_formulas_are_replaced_from_pdf():
    def make_components(first, second, **fields):
        return [
            make_paragraph(f"{TEXTS[0]} Since {first} holds everywhere, {second} follows at once.", **fields),
            BODY[1],
        ]

    fused = fuse_xml_with_pdf(make_components("[…]", "[…]", confidence=0.9), make_components("$x < y$", "$z = 2$"))
    assert fused.components[0].get_formulas() == ["x < y", "z = 2"]
    assert "[…]" not in fused.components[0].text


def test_pdf_subfigure_captions_stay_separate_from_caption():
    caption = RichText(text=TEXTS[1])
    pdf_subfigures = [Subfigure(label="(a)", caption=RichText(text=generate_prose(20, word_count=8)))]
    source_content, pdf_content = (
        Figure(source="pdf", number="1", caption=caption, subfigures=subfigures) for subfigures in ([], pdf_subfigures)
    )
    figure = fuse_with_pdf([BODY[0], source_content], [BODY[0], pdf_content]).components[1]
    assert (figure.caption.text, figure.subfigures) == (TEXTS[1], pdf_subfigures)
