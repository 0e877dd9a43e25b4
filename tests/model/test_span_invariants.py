"""The span checker, and the operations that must preserve the invariants."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import latex_documents
from support.builders import (
    generate_prose,
    make_component,
    make_document,
    make_paragraph,
    make_parse_result,
    parse_rich_fields,
)

from udom.model import Heading, Paragraph, RichText, Span, TextBuilder
from udom.model.span_invariants import find_document_violations, find_span_violations
from udom.tools.retrieval import quotes
from udom.writers import to_markdown


def create_text(text, *spans):
    return RichText(text=text, spans=[Span(type=type, start=start, end=end) for type, start, end in spans])


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([("strong", 0, 9)], "is out of range for a text of length 8"),
        ([("strong", 2, 2)], "is empty"),
        ([("footnote", 1, 2)], "is not empty"),
        ([("math", 0, 3)], "covers 'ab ', which is not a formula between dollars"),
        ([("link", 0, 2)], "has no url"),
        ([("strong", 7, 8), ("code", 0, 2)], "is not ordered by start"),
        ([("strong", 0, 4), ("code", 2, 6)], "extends past the end of the strong span in which it starts"),
        ([("math", 3, 6), ("strong", 4, 5)], "is inside a math span"),
    ],
)
def test_each_violation_is_reported(spans, expected):
    (message,) = find_span_violations(create_text("ab $x$ c", *spans))
    assert message.endswith(expected)


def test_targets_must_be_component_ids_of_a_linking_span():
    converted = make_document(make_parse_result("latex", [make_paragraph("A {strong:|word}.")]))
    converted.components[0].spans[0].targets = ["eq:9"]
    assert list(find_document_violations(converted)) == [
        "front:p1: strong span [2, 6) has targets",
        "front:p1: strong span targets 'eq:9', which is not a component id",
    ]


NODES = st.recursive(
    st.sampled_from(["word", " ", "5.12", "$", ("math", "x+y"), ("footnote", "note")]),
    lambda children: st.tuples(st.sampled_from(["strong", "ref", "citation"]), st.lists(children, max_size=3)),
    max_leaves=8,
)
OFFSETS = st.integers(0, 20)


def add_nodes(builder, nodes):
    for node in nodes:
        match node:
            case ("math", latex):
                builder.add_math(latex)
            case ("footnote", target):
                builder.add_footnote_marker(target)
            case (span_type, children):
                with builder.open_span(span_type):
                    add_nodes(builder, children)
            case _:
                builder.add_text(node)


@settings(derandomize=True, max_examples=300, deadline=None)
@example([("ref", [("math", "(5.12)")])], [(0, 8, "5.12")])
@example([("math", "x+y")], [(0, 3, None)])
@example([("strong", ["word"])], [(0, 4, "")])
@given(
    st.lists(NODES, max_size=5),
    st.lists(st.tuples(OFFSETS, OFFSETS, st.sampled_from([None, "", "5.12", "$z$"])), max_size=3),
)
def test_building_cutting_and_replacing_preserve_the_invariants(nodes, edits):
    add_nodes(builder := TextBuilder(), nodes)
    text = builder.build()
    assert list(find_span_violations(text)) == []
    for *offsets, replacement in edits:
        start, end = sorted(min(offset, len(text.text)) for offset in offsets)
        if replacement is None:
            text = text.copy_range(start, end)
        else:
            text.replace_range(start, end, replacement)
        assert list(find_span_violations(text)) == []


LATEX_FRAGMENTS = st.recursive(
    st.sampled_from(["word ", "$x^2$", r"\ref{s}", r"\cite{k}", r"\footnote{Note.}", r"$\ref{s}$", r"\$", r"\par "]),
    lambda children: st.builds(
        lambda opening, fragments: f"{opening}{''.join(fragments)}}}",
        st.sampled_from([r"\textbf{", r"\emph{", r"{\it ", r"\textsuperscript{", r"\href{https://example.org}{"]),
        st.lists(children, max_size=3),
    ),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@example([r"\textbf{bold \textit{both}}\textit{ italic}"])
@given(st.lists(LATEX_FRAGMENTS, max_size=5))
def test_converted_latex_satisfies_the_invariants(fragments):
    bibliography = r"\begin{thebibliography}{9}\bibitem{k} A. Abel. Sums. 2001.\end{thebibliography}"
    converted = make_document(
        latex_documents.parse_document(rf"\section{{One}}\label{{s}} {''.join(fragments)} {bibliography}")
    )
    assert list(find_document_violations(converted)) == []


def create_paragraph_with_math_reference(before, latex, after):
    builder = TextBuilder()
    builder.add_text(before)
    with builder.open_span("ref", ["key"]):
        builder.add_math(latex)
    builder.add_text(after)
    return Paragraph(source="html", **dict(builder.build()))


def test_a_formula_replaced_by_the_plain_reference_of_another_source_loses_its_math_span():
    heading = make_component(Heading, "Sums", level=1, keys=["key"])
    html = make_parse_result(
        "html", [heading, create_paragraph_with_math_reference(f"{generate_prose(1)} By (", "(5.12)", ") again.")]
    )
    latex = make_parse_result("latex", [heading, make_paragraph(f"{generate_prose(1)} By ({{ref:key|5.12}}) again.")])
    latex.components[1].confidence = 0.5
    merged = make_document(html, latex).components[1]
    assert merged.source == "html"
    assert [(span.type, merged.text[span.start : span.end]) for span in merged.spans] == [("ref", "5.12")]


def test_a_reference_taken_from_another_source_keeps_its_formula():
    heading = make_component(Heading, "Sums", level=1, keys=["key"])
    html = make_parse_result("html", [heading, make_paragraph(f"{generate_prose(1)} See {{ref:|?}} again.")])
    latex = make_parse_result(
        "latex", [heading, create_paragraph_with_math_reference(f"{generate_prose(1)} See ", "1'", " again.")]
    )
    latex.components[1].confidence = 0.5
    merged = make_document(html, latex).components[1]
    assert (merged.source, merged.get_formulas()) == ("html", ["1'"])


def test_a_stored_math_span_without_dollars_is_plain_text():
    converted = make_document(make_parse_result("latex", [make_paragraph("By (5.12) again.")]))
    converted.components[0].spans = [Span(type="math", start=4, end=8)]
    assert "By (5.12) again." in to_markdown(converted)
    assert converted.components[0].get_formulas() == []
    assert quotes._extract_normalized_words(converted.components[0]) == quotes._extract_normalized_words(
        RichText(**parse_rich_fields("By (5.12) again."))
    )
