from support.builders import (
    generate_prose,
    make_component,
    make_document,
    make_paragraph,
    make_parse_result,
    make_pdf_parse_result,
)

from udom.model import Equation, Heading, Theorem

TEXTS = [generate_prose(seed) for seed in range(8)]
BODY = [make_paragraph(text) for text in TEXTS]


def list_diagnostic_codes(fused):
    return [diagnostic.code for diagnostic in fused.diagnostics]


def test_each_component_comes_once_from_preferred_source():
    components = [*BODY[:2], Equation(source="latex", latex="a+b=c_{n}", number="1"), BODY[2]]
    fused = make_document(make_parse_result("html", components), make_parse_result("latex", components))
    assert [(c.type, c.source) for c in fused.components] == [
        ("paragraph", "html"),
        ("paragraph", "html"),
        ("equation", "latex"),
        ("paragraph", "html"),
    ]


def test_result_is_independent_of_source_order():
    def make_parse_results():
        return [make_parse_result("html", BODY[1:]), make_parse_result("latex", BODY[:-1]), make_pdf_parse_result(BODY)]

    assert make_document(*make_parse_results()) == make_document(*reversed(make_parse_results()))


def test_confidence_outweighs_preference():
    fused = make_document(
        make_parse_result("html", [make_paragraph(TEXTS[0], confidence=0.8)]), make_parse_result("latex", BODY[:1])
    )
    assert [component.source for component in fused.components] == ["latex"]


def test_source_matching_pdf_is_selected_and_conflict_reported():
    edited = make_paragraph(TEXTS[1].replace(" ", " leftover ", 1))
    fused = make_document(
        make_parse_result("html", [BODY[0], edited]),
        make_parse_result("latex", BODY[:2]),
        make_pdf_parse_result(BODY[:2]),
    )
    assert (fused.components[1].source, fused.components[1].text) == ("latex", TEXTS[1])
    assert [(d.code, d.source, d.component) for d in fused.diagnostics] == [("conflict", "html", "front:p2")]


def test_missing_section_is_inserted_with_its_heading():
    section = [make_component(Heading, "More", level=1, number="2"), BODY[3]]
    fused = make_document(
        make_parse_result("latex", BODY[:3] + BODY[4:]), make_parse_result("html", BODY[1:3] + section + BODY[4:])
    )
    assert [component.text for component in fused.components] == [*TEXTS[:3], "More", *TEXTS[3:]]
    assert "gap_filled" in list_diagnostic_codes(fused)


def test_differently_split_paragraph_appears_once():
    joined = [make_paragraph(f"{TEXTS[0]} {TEXTS[1]}"), BODY[2]]
    fused = make_document(make_parse_result("latex", BODY[:3]), make_parse_result("html", joined))
    assert [component.text for component in fused.components] == TEXTS[:3]


def test_theorem_is_preferred_to_paragraph():
    theorem = make_component(Theorem, TEXTS[1], label="Lemma 1", number="1")
    fused = make_document(make_parse_result("latex", BODY[:2]), make_parse_result("html", [BODY[0], theorem]))
    assert [component.type for component in fused.components] == ["paragraph", "theorem"]


def test_link_resolves_to_target_from_other_source():
    def make_components(key):
        equation = Equation(source="latex", latex="a+b=c_{n}", number="1", keys=[key])
        return [BODY[0], equation, make_paragraph(f"{TEXTS[1]} See {{ref:{key}|it}}.")]

    text = make_document(
        make_parse_result("latex", make_components("sum")), make_parse_result("html", make_components("#E1"))
    ).components[2]
    assert (text.source, text.spans[0].targets) == ("html", ["eq:1"])


def test_brackets_are_not_doubled_when_span_bounds_differ():
    html, latex = (
        make_paragraph(f"{TEXTS[0]} By {link_text} it holds.") for link_text in ("({ref:e|3})", "{ref:e|(3)}")
    )
    fused = make_document(make_parse_result("html", [html]), make_parse_result("latex", [latex]))
    assert fused.components[0].text.endswith(" By (3) it holds.")


def test_html_paragraph_gets_latex_citation_text():
    html, latex = (
        make_paragraph(f"{TEXTS[0]} By {{citation:k|{link_text}}} it holds.") for link_text in ("[1, 2]", "[4], [5]")
    )
    [fused] = make_document(make_parse_result("html", [html]), make_parse_result("latex", [latex])).components
    assert (fused.source, fused.text.endswith(" By [4], [5] it holds.")) == ("html", True)


def test_a_formula_that_does_not_render_is_taken_from_the_other_source():
    fused = make_document(
        make_parse_result("html", [make_paragraph(rf"{TEXTS[0]} $\broken x$")]),
        make_parse_result("latex", [make_paragraph(rf"{TEXTS[0]} $\hat x$")]),
    )
    assert fused.components[0].get_formulas() == [r"\hat x"]
