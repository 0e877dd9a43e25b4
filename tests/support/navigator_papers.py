"""Document factories for the Navigator's tests."""

from support.builders import generate_prose, make_component, make_paragraph, make_table, parse_rich_fields
from udom.model import (
    Algorithm,
    Author,
    Box,
    Code,
    Diagnostic,
    Equation,
    Figure,
    Footnote,
    Heading,
    List,
    ListItem,
    Paragraph,
    Reference,
    RichText,
    Span,
    Step,
    content_hash,
)

XSS_PAYLOAD = '"><img src=x onerror="window.ran=1"><script>window.ran=1</script>'
XSS_SVG = (
    b'<svg xmlns="http://www.w3.org/2000/svg" width="90" height="60" onload="top.ran=1">'
    b'<script>top.ran=1</script><rect width="90" height="60"/></svg>'
)


def replace_components(document, components, **overrides):
    """Return a copy of `document` with `components`, composed and hashed, and with the fields in `overrides`."""
    for component in components:
        component.compose_text()
        component.hash = content_hash(component)
    return document.model_copy(update={"components": components, **overrides}, deep=True)


def build_revised_document(sample):
    """Return `sample` with a word and a cell changed, a paragraph removed, and a `text_lost` diagnostic."""
    components = [component.model_copy(deep=True) for component in sample.components if component.id != "sec:3:p1"]
    by_id = {component.id: component for component in components}
    by_id["fn:1"].replace_range(3, 9, "image")
    by_id["tab:1"].grids[0].cells[-1].assign_text(RichText(text="0.777"))
    missing_text_box = Box(page=2, x0=100, y0=300, x1=400, y1=312)
    diagnostics = [
        Diagnostic(
            code="text_lost", message="11 printed words are not in the document", page=2, boxes=[missing_text_box]
        ),
        Diagnostic(code="conflict", message="numbered 7 in html, 2 in the PDF", component="eq:2", source="html"),
    ]
    return replace_components(
        sample, components, id="revised", diagnostics=diagnostics, retracted=True, license="CC BY 4.0"
    )


def build_xss_document(sample):
    """Return a document with a script in every field that an author controls. Its image is `figures/drawn.svg`."""
    caption = RichText(text=XSS_PAYLOAD)
    formulas = [r"\href{javascript:window.ran=1}{x}", r"\htmlData{a=b}{x}", r"\includegraphics{x.png}", XSS_PAYLOAD]
    links = [
        Span(type="link", start=0, end=4, url="javascript:window.ran=1"),
        Span(type="link", start=5, end=9, url=" data:text/html,x"),
    ]
    components = [
        Heading(id="sec:1", source="latex", level=1, number=XSS_PAYLOAD, text=XSS_PAYLOAD),
        Paragraph(id="links", source="latex", text=f"this that needle {XSS_PAYLOAD}", spans=links),
        make_paragraph("See {ref:fig:1|the figure} and {citation:ref:1|[1]}.", id="pointers"),
        *(Equation(id=f"eq:{index}", source="latex", latex=latex) for index, latex in enumerate(formulas)),
        Figure(id="fig:1", source="latex", label=XSS_PAYLOAD, caption=caption, images=["figures/drawn.svg"]),
        make_table([[XSS_PAYLOAD], ["=1+1"]], id="tab:1", caption=caption),
        Code(id="code:1", source="latex", code=XSS_PAYLOAD),
        Reference(
            id="ref:1",
            source="latex",
            text=XSS_PAYLOAD,
            doi=XSS_PAYLOAD,
            arxiv_id=XSS_PAYLOAD,
            url="javascript:window.ran=1",
        ),
    ]
    return replace_components(
        sample,
        components,
        id="scripted",
        title=f"Scripted {XSS_PAYLOAD}",
        authors=[Author(name=XSS_PAYLOAD, affiliations=[XSS_PAYLOAD])],
        links={"pdf": "javascript:window.ran=1"},
        license="javascript:window.ran=1",
        diagnostics=[Diagnostic(code="malformed", message=XSS_PAYLOAD, component="links")],
    )


def build_long_document(sample, section_count=40):
    """Return a document whose sections each have several component types, with a link from the start to the end."""
    components = [
        make_paragraph(f"𝔸 wide letter, then $x^2$, and {{ref:eq:{section_count}|({section_count})}}.", id="front:p1")
    ]
    components[0].add_spans([Span(type="math", start=2, end=6)])  # no dollars, as in some documents from 0.1.0
    components.append(make_paragraph("Of 10{superscript:|7} cells, 0.53{superscript:|a} at $t$.", id="front:p2"))
    for n in range(1, section_count + 1):
        steps = [Step(number=str(depth + 1), depth=depth, **parse_rich_fields("set $y$")) for depth in range(2)]
        components += [
            make_component(Heading, f"Part {n}", id=f"sec:{n}", level=1, number=str(n)),
            *(
                make_paragraph(rf"{generate_prose((n, p).__repr__(), 70)} So $\vec a_{p}$ holds.", id=f"sec:{n}:p{p}")
                for p in range(1, 7)
            ),
            Equation(id=f"eq:{n}", source="latex", number=str(n), latex=" + ".join(f"z_{{{k}}}" for k in range(n))),
            List(id=f"sec:{n}:list1", source="latex", items=[ListItem(marker="(a)", **parse_rich_fields("an item"))]),
            Algorithm(id=f"alg:{n}", source="latex", label=f"Algorithm {n}", steps=steps),
            make_component(Footnote, "A note.", id=f"fn:{n}", number=str(n)),
        ]
    for number, latex in enumerate([r"f(x, y) = a", r"= b + c + d + e + g", r"h \le 1"]):
        components.append(Equation(id=f"eq:A.{number}", source="latex", number=f"A.{number}", latex=latex))
    components += [
        make_table([[f"column{column}" for column in range(11)]] * 2, id="tab:wide"),
        make_table([[generate_prose(str(column), 30) for column in range(3)]] * 2, id="tab:wordy"),
    ]
    return replace_components(sample, components, id="thesis", title="A long thesis", diagnostics=[])
