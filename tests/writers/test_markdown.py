import lxml.html
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.builders import make_component, make_paragraph, make_table, parse_rich_fields, render_body_markdown

from udom.model import (
    Abstract,
    Algorithm,
    Code,
    Equation,
    Footnote,
    Heading,
    List,
    ListItem,
    Paragraph,
    Proof,
    Reference,
    RichText,
    Span,
    Step,
    Theorem,
)


def render_to_html_tree(text):
    return lxml.html.fragment_fromstring(
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text), "div"
    )


@pytest.mark.parametrize(
    ("component", "expected"),
    [
        (make_component(Abstract, "Short."), "## Abstract\n\nShort."),
        (make_component(Heading, "Terms", level=2, number="2.1"), "### 2.1 Terms"),
        (Equation(source="latex", latex="a=b", number="4"), "$$\na=b\\tag{4}\n$$"),
        (Equation(source="latex", latex="a=b", number="$\\ast$"), "$$\na=b\\tag{\\(\\ast\\)}\n$$"),
        (
            make_component(Theorem, "It ends.", label="Lemma 2", title=RichText(text="Halting")),
            "**Lemma 2** (Halting). It ends.",
        ),
        (make_component(Proof, "Clear."), "*Proof.* Clear."),
        (make_paragraph("{strong:|Note:}this is {emphasis:|so}"), "<strong>Note:</strong>this is *so*"),
        (make_paragraph("$a$$b$ in snake_case"), "$a$ $b$ in snake_case"),
        (make_paragraph("{link:https://example.org/a|https://example.org/a}"), "<https://example.org/a>"),
        (make_paragraph("{link:javascript:alert(1)|here}"), "here"),
        (make_paragraph("$a<b$"), "$a< b$"),
        (Code(source="latex", code="```\nx", language="C"), "````c\n```\nx\n````"),
        (make_table([["a|b", "$|x|$"], ["1", ""]]), "| a\\|b | $\\vert x\\vert$ |\n| --- | --- |\n| 1 |  |"),
    ],
)
def test_each_component_type_is_rendered(component, expected):
    assert render_body_markdown(component) == expected


def test_table_with_spanning_cells_is_html():
    spanning = make_table([["a"], ["1", "$x<2$"]], label="Table 2", caption=RichText(text="Doses"))
    spanning.grids[0].cells[0].colspan = 2
    assert render_body_markdown(spanning).splitlines() == [
        "Table 2: Doses",
        "",
        "<table>",
        '<tr><th colspan="2">a</th></tr>',
        "<tr><td>1</td><td>$x&lt;2$</td></tr>",
        "</table>",
    ]


def test_lists_nest_and_keep_their_original_markers():
    items = [("1.", 0, "one"), ("(a)", 1, "inner"), (None, 0, "more"), ("•", 0, "two")]
    component = List(
        source="latex", items=[ListItem(marker=marker, depth=depth, text=text) for marker, depth, text in items]
    )
    assert render_body_markdown(component) == "1. one\n   - (a) inner\n\n   more\n- two"


def test_an_algorithm_is_a_nested_list():
    steps = [Step(number="1", **parse_rich_fields("for $i$ do")), Step(number="2", depth=1, text="stop")]
    assert render_body_markdown(Algorithm(source="latex", label="Algorithm 1", steps=steps)) == (
        "Algorithm 1\n\n- 1: for $i$ do\n  - 2: stop"
    )


def test_each_cited_work_links_to_its_entry():
    entries = [
        make_component(Reference, f"Work {key}.", number=n, label=f"[{n}]", keys=[key]) for n, key in ("1a", "2b", "3c")
    ]
    assert render_body_markdown(make_paragraph("See {citation:a b|[1, 2]}."), *entries).split("\n\n") == [
        "See [[1](#ref:1), [2](#ref:2)].",
        '<a id="ref:1"></a>[1] Work a.',
        '<a id="ref:2"></a>[2] Work b.',
        "[3] Work c.",
    ]


def test_unreferenced_footnote_stays_visible():
    notes = [
        make_component(Footnote, "Marked.", number="1", keys=["n"]),
        make_component(Footnote, "Alone.", number="2"),
    ]
    assert (
        render_body_markdown(make_paragraph("Text{footnote:n|}."), *notes)
        == "Text[^1].\n\n[^1]: Marked.\n\n<sup>2</sup> Alone."
    )


MARKUP = st.lists(
    st.sampled_from([*"\\`*_[]()<>&#!|~$-+=.:1a ", "<script>", "&amp;", "](http://x)", "```"]), min_size=1, max_size=12
).map(lambda pieces: " ".join("".join(pieces).split()))


@settings(derandomize=True, max_examples=400, deadline=None)
@given(MARKUP.filter(bool))
@example("<img src=x onerror=alert(1)>")
@example("<1@a.b>")
def test_plain_text_round_trips(text):
    page = render_to_html_tree(render_body_markdown(Paragraph(source="latex", text=text)))
    assert [element.tag for element in page.iterdescendants()] == ["p"]
    assert page.text_content().strip() == text


@settings(derandomize=True, max_examples=400, deadline=None)
@given(MARKUP, MARKUP.filter(bool), MARKUP, st.sampled_from(["emphasis", "strong", "code", "link", "citation"]))
def test_styled_text_round_trips(before, inside, after, span_type):
    url = "https://example.org/" if span_type == "link" else None
    span = Span(type=span_type, start=len(before), end=len(before + inside), url=url)
    page = render_to_html_tree(
        render_body_markdown(Paragraph(source="latex", text=before + inside + after, spans=[span]))
    )
    assert {element.tag for element in page.iterdescendants()} <= {"p", "em", "strong", "code", "a"}
    assert page.text_content().strip() == before + inside + after
