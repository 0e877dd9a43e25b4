from support.builders import (
    generate_prose,
    make_component,
    make_document,
    make_paragraph,
    make_parse_result,
    make_pdf_parse_result,
)

from udom.model import Reference, Theorem


def test_a_label_does_not_join_the_citation_that_opens_a_theorem():
    reference = make_component(Reference, generate_prose(4), number="Ab92", label="[Ab92]", keys=["abel"])
    theorem = make_component(
        Theorem, f"{{citation:abel|[Ab92]}} {generate_prose(2)}", number="1.9", label="Theorem 1.9"
    )
    unrecognized = make_paragraph(f"Theorem 1.9: [Ab92] {generate_prose(2)}")
    source, pdf = (
        [make_paragraph(generate_prose(1)), statement, make_paragraph(generate_prose(3)), reference]
        for statement in (theorem, unrecognized)
    )
    fused = make_document(make_parse_result("latex", source), make_pdf_parse_result(pdf)).components[1]
    assert (fused.label, fused.text) == ("Theorem 1.9", f"[Ab92] {generate_prose(2)}")
