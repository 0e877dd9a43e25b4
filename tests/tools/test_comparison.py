import pytest
from support.library import build_latex_table

from udom.config import UsageError
from udom.tools.comparison.labels import normalize_label, parse_leading_number

PAPERS = ["2401.00002", "mosses"]


def test_row_of_one_paper_matches_column_of_another(library):
    values = {quantity.name: quantity for quantity in library.compare(PAPERS).values}
    assert len(values) == 3 and {"Misting", "Soaking"} < set(values)
    trial = next(quantity for name, quantity in values.items() if "9" in name)
    assert [(side.paper, side.component, side.text, side.values) for side in trial.sides] == [
        ("2401.00002v3", "tab:1", "Damp-9", {"Misting": "71.5", "Soaking": "64.0", "Waiting": "10.0"}),
        ("Mosses", "tab:1", "DAMP 9 (mean)", {"Misting": "71.5", "Soaking": "66.0", "Shading": "80.1"}),
    ]
    assert trial.differs == ["Soaking"]


def test_sections_equations_and_references_match(library):
    comparison = library.compare([*PAPERS, "sample"])

    def summarize_matches(matches):
        return [(match.name, [side.component for side in match.sides]) for match in matches]

    assert summarize_matches(comparison.sections) == [("Introduction", ["sec:1"] * 3), ("Related work", ["sec:2"] * 2)]
    assert summarize_matches(comparison.equations) == [("same but for letters", ["eq:1", "eq:1"])]
    compared_paper_match, shared_match = summarize_matches(comparison.references)
    assert compared_paper_match == ("sample, one of these papers", ["ref:2"])
    assert "Methods of Numerical Integration" in shared_match[0] and shared_match[1] == ["ref:1", "ref:1", "ref:2"]


def test_topic_filters_the_comparison(library):
    comparison = library.compare([*PAPERS, "sample"], topic="damp-9")
    assert [side.text for side in comparison.passages] == [
        "Ferns were scored on the Damp-9 trial.",
        "On Damp9 they do well.",
    ]
    assert len(comparison.values) == 1 and comparison.equations == []
    assert not any("one of these" in match.name for match in comparison.references)
    assert "no sentence of sample" in comparison.note and "no label in the tables of sample" in comparison.note
    assert [len(library.compare(PAPERS, topic=topic).references) for topic in ("quadrature", "shade")] == [1, 0]


def test_label_keys_ignore_the_year_format():
    assert len({normalize_label(name) for name in ("AIME 2024", "AIME- 24", "aime'24", r"AIME24 $\uparrow$")}) == 1
    assert len({normalize_label(name) for name in ("C", "C++", "Top 2000", "Top 2", "AIME 2025", "AIME 2024")}) == 6


def test_row_group_is_not_a_quantity_and_duplicate_labels_keep_their_subheading(store_latex):
    header, young, old = (
        r"Field & Test & Height \\ \hline ",
        r"\multicolumn{3}{c}{Young} \\ ",
        r"\multicolumn{3}{c}{Old} \\ ",
    )
    store_latex(build_latex_table("llr", header + r"Cold & Frost & 1 \\ Cold & Hail & 2 \\ Cold & Snow & 3"), "a")
    library = store_latex(
        build_latex_table(
            "llr", header + young + r"Cold & Frost & 4 \\ Cold & Hail & 2 \\ " + old + "Cold & Frost & 5"
        ),
        "b",
    )
    values = {quantity.name: quantity for quantity in library.compare(["a", "b"]).values}
    assert set(values) == {"Height", "Frost", "Hail"}
    assert [side.text for side in values["Frost"].sides] == [
        "Cold / Frost",
        "Young / Cold / Frost",
        "Old / Cold / Frost",
    ]
    assert (values["Frost"].differs, values["Hail"].differs) == (["Height"], [])


@pytest.mark.parametrize("papers", [["sample"], "sample", ["sample", "SAMPLE"], ["sample"] * 11])
def test_compare_requires_two_to_ten_distinct_papers(library, papers):
    with pytest.raises(UsageError):
        library.compare(papers)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("10⁷ cells", 1e7), ("−2.5 × 10⁻³", -2.5e-3), (r"$2\times 10^{4}$", 2e4), ("0.53¹", 0.53), ("10^[3]", 10)],
)
def test_a_compared_number_includes_its_power_of_ten(text, expected):
    assert parse_leading_number(text) == expected


def test_a_changed_exponent_is_in_the_diff(store_latex):
    for version, exponent in [(1, 7), (2, 6)]:
        library = store_latex(rf"Each flask held 10\textsuperscript{{{exponent}}} cells overnight.", "yeast", version)
    (change,) = library.diff("yeastv1", "yeastv2").changes
    assert "⁷" in change.text and "⁶" in change.text
