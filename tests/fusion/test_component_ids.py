from support.builders import make_component, make_document, make_paragraph, make_parse_result

from udom.model import Abstract, Equation, Heading, Reference, Theorem


def assemble_components(*components):
    return make_document(make_parse_result("latex", components)).components


def make_heading(number, level=1, text="Title"):
    return make_component(Heading, text, number=number, level=level)


def test_ids_derive_from_numbers_and_sections():
    components = assemble_components(
        make_component(Abstract, "A."),
        make_paragraph("Keywords."),
        make_heading("3"),
        make_heading("3.2", 2),
        make_paragraph("One."),
        make_heading(None, 3),
        make_paragraph("Two."),
        Equation(source="latex", latex="x", number="4"),
        Equation(source="latex", latex="y"),
        make_component(Theorem, "T.", number="1"),
        make_component(Theorem, "L.", number="1"),
        make_heading(None, text="Références citées"),
        make_component(Reference, "R."),
    )
    assert [component.id for component in components] == [
        *("abstract", "front:p1", "sec:3", "sec:3.2", "sec:3.2:p1", "sec:3.2:h1", "sec:3.2:p2", "eq:4"),
        *("sec:3.2:eq1", "thm:1", "thm:1-2", "sec:references-citees", "ref:1"),
    ]


def test_lettered_subsection_id_includes_section():
    components = assemble_components(make_heading("I"), make_heading("A", 2), make_heading("II"), make_heading("A", 2))
    assert [component.id for component in components] == ["sec:I", "sec:I.A", "sec:II", "sec:II.A"]


def test_a_parent_is_the_open_theorem_or_else_the_heading():
    components = assemble_components(
        make_heading("1"),
        make_component(Theorem, "T.", number="1", keys=["#t"]),
        make_paragraph("In.", parent="#t"),
        make_paragraph("Out."),
    )
    assert [component.parent for component in components] == [None, "sec:1", "thm:1", "sec:1"]


def test_equal_label_and_citation_key_resolve_separately():
    text, theorem, _ = assemble_components(
        make_paragraph("{ref:abel|1} and {citation:abel|[1]}"),
        make_component(Theorem, "T.", number="1", keys=["abel", "#t"]),
        make_component(Reference, "R.", number="1", keys=["abel"]),
    )
    assert [span.targets for span in text.spans] == [["thm:1"], ["ref:1"]]
    assert theorem.keys == ["abel"]
