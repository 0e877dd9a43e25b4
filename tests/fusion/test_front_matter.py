import pytest
from support.builders import make_component, make_document, make_paragraph, make_parse_result

from udom.model import Abstract, Heading

ABSTRACT = make_component(Abstract, "We count sums.")
INTRODUCTION = make_component(Heading, "Introduction", level=1, number="1")


def get_parents(*components):
    return [
        (component.id, component.parent)
        for component in make_document(make_parse_result("latex", components)).components
    ]


def test_an_abstract_after_the_acknowledgments_is_not_part_of_them():
    acknowledgments = [make_component(Heading, "Acknowledgments", level=1), make_paragraph("Thanks.")]
    assert get_parents(*acknowledgments, ABSTRACT, make_paragraph("Keywords: sums."), INTRODUCTION) == [
        ("abstract", None),
        ("front:p1", None),
        ("sec:acknowledgments", None),
        ("sec:acknowledgments:p1", "sec:acknowledgments"),
        ("sec:1", None),
    ]


@pytest.mark.parametrize(
    ("preceding", "expected"),
    [
        ([make_component(Heading, "Summary", level=1)], "sec:summary"),
        ([INTRODUCTION, make_paragraph("An epigraph.")], "sec:1"),
    ],
)
def test_the_abstract_of_a_section_stays_in_it(preceding, expected):
    assert get_parents(*preceding, ABSTRACT)[-1] == ("abstract", expected)
