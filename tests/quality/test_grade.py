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

from udom.fusion import fuse_sources
from udom.model import Abstract, Diagnostic, Equation, Heading, Reference
from udom.quality import grade_document

PAPER = [
    make_component(Abstract, generate_prose(0)),
    make_component(Heading, "Start", level=1, number="1"),
    make_paragraph(generate_prose(1)),
]


def grade_paper(*extra_components, **fields):
    return make_document(make_parse_result("latex", [*PAPER, *extra_components], **fields)).quality


def test_dimension_without_checks_is_excluded_from_score():
    clean = grade_paper()
    assert (clean.grade, clean.overall, clean.coverage) == ("A", 1, None)
    assert [name for name, dimension in clean.dimensions.items() if dimension.score is None] == [
        *("tables", "math", "citations", "images", "bibliography")
    ]
    assert sum(dimension.weight for dimension in clean.dimensions.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "defective_component", "expected_id"),
    [
        ("math", Equation(source="latex", latex=r"\frac{a", number="1"), "eq:1"),
        ("latex_residual", make_paragraph(r"Raw \textbf{words}."), "sec:1:p2"),
        ("citations", make_paragraph("See {citation:gone|[?]}."), "sec:1:p2"),
        ("tables", make_table([], number="1"), "tab:1"),
        ("heading_hierarchy", make_component(Heading, "Deep", level=3, number="1.0.1"), "sec:1.0.1"),
        ("content_density", make_component(Heading, "Empty", level=1, number="2"), "sec:2"),
        ("structure", make_component(Heading, "Late", level=1, number="4"), "sec:4"),
        ("bibliography", make_component(Reference, "ibid."), "ref:1"),
    ],
)
def test_low_dimension_lists_defective_component(name, defective_component, expected_id):
    quality = grade_paper(defective_component)
    assert expected_id in [fault.component for fault in quality.dimensions[name].faults]
    assert any(finding.startswith(name) for finding in quality.findings)


def test_truncated_source_caps_grade_at_b():
    quality = grade_paper(diagnostics=[Diagnostic(code="cut_source", message="it ends early", source="latex")])
    assert (quality.overall, quality.grade, quality.losses) == (1, "B", ["it ends early"])


@pytest.mark.parametrize(
    ("components", "diagnostic_code", "expected"),
    [
        ([], "cut_source", "incomplete"),
        ([], "contradicted", "contradicted"),
        ([], "unknown_command", "unknown_commands"),
        ([Equation(source="latex", latex="x", number=str(n)) for n in range(5)], "unknown_class", "doubtful_numbers"),
        ([make_component(Reference, "ibid.", confidence=0.5)], "conflict", "guessed_bibliography"),
        ([Equation(source="latex", latex=r"\frac{a")], "conflict", "low_math"),
    ],
)
def test_issue_code_does_not_depend_on_message(components, diagnostic_code, expected):
    diagnostic = Diagnostic(code=diagnostic_code, message="its pages have no target", source="latex", count=9)
    quality, issues = grade_document(
        fuse_sources([make_parse_result("latex", [*PAPER, *components], diagnostics=[diagnostic])])
    )
    assert [issue.code for issue in issues] == [expected]
    assert [issue.message for issue in issues] == (quality.losses or quality.findings)


def test_many_guessed_formulas_cap_grade_at_b():
    quality = grade_paper(*(Equation(source="latex", latex=f"x_{n}", guessed=True) for n in range(9)))
    assert (quality.overall >= 0.85, quality.grade) == (True, "B")


def test_lost_pdf_text_caps_grade_and_reports_page():
    numbers = make_paragraph(" ".join(str(1000 + 37 * n) for n in range(30)))
    fused = make_document(make_parse_result("latex", PAPER), make_pdf_parse_result([*PAPER, numbers]))
    assert (fused.quality.grade, fused.quality.coverage < 0.95) == ("B", True)
    assert [(d.code, d.page) for d in fused.diagnostics] == [("text_lost", 1)]


@pytest.mark.parametrize(
    ("title", "grade"),
    [
        ("Paper Title* (use style: paper title)", "B"),
        ("LaTeX Guidelines for Author Response", "B"),
        ("Formatting Instructions for MOSS 2024", "B"),
        ("Guidelines for the care of moss", "A"),
    ],
)
def test_template_title_caps_grade_at_b(title, grade):
    assert grade_paper(title=title).grade == grade
