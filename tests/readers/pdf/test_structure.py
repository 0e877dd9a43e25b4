import pytest
from support.pdf_builder import (
    FULL_WIDTH_LINES,
    PageBuilder,
    filter_components,
    list_component_types,
    list_words_with_role,
    parse_pages,
)

from udom.readers.pdf.structure.outline import HeadingStyle, Outline


def add_section(page, text, size=12, font="bold"):
    """Add a heading and one paragraph to `page`."""
    return page.add_line((text, font), size=size, space_before=10).add_paragraph()


def list_headings(result):
    return [(component.level, component.number, component.text) for component in filter_components(result, "heading")]


def build_title_page():
    return PageBuilder().add_line(("Slow Growth of Salt Marshes", "bold"), size=18, x=128)


def test_title_authors_and_abstract_are_parsed():
    page = build_title_page().add_line(
        "First Writer", ("1", "roman", 4), " and Second Writer", ("2", "roman", 4), x=170, space_before=10
    )
    page.add_line(("1", "roman", 3), "Coast University", size=9, x=210, space_before=6)
    page.add_line(("2", "roman", 3), "Mud Institute", size=9, x=215)
    page.add_line(("Abstract", "bold"), x=230, space_before=10).add_paragraph()
    result = parse_pages(add_section(page, "1 Introduction"))
    assert result.metadata.title == "Slow Growth of Salt Marshes"
    assert [(author.name, author.affiliations) for author in result.metadata.authors] == [
        ("First Writer", ["Coast University"]),
        ("Second Writer", ["Mud Institute"]),
    ]
    assert list_component_types(result) == ["abstract", "heading", "paragraph"]
    assert result.components[0].text.startswith("The river")
    assert list_words_with_role(result, "front")[:3] == ["Slow", "Growth", "of"]


def test_adjacent_authors_get_the_affiliations_below_them():
    page = build_title_page()
    for x, name, affiliation in ((110, "A.B.Writer", "Coast University"), (210, "Second Writer", "Mud Institute")):
        page.draw_text(x, page.y + 30, name, "bold")
        page.draw_text(x, page.y + 41, affiliation)
    page.draw_text(300, page.y + 30, "Third Writer", "bold")
    page.draw_text(300, page.y + 41, "Tide Laboratory")
    result = parse_pages(
        add_section(page.add_line(("Abstract", "bold"), x=230, space_before=60).add_paragraph(), "1 Introduction")
    )
    assert [(author.name, *author.affiliations) for author in result.metadata.authors] == [
        ("A.B.Writer", "Coast University"),
        ("Second Writer", "Mud Institute"),
        ("Third Writer", "Tide Laboratory"),
    ]


def test_heading_at_top_of_second_page_is_not_front_matter():
    first_page = build_title_page().add_line(("Abstract", "bold"), x=230, space_before=10).add_paragraph()
    second_page = PageBuilder()
    second_page.y = 60
    assert list_headings(parse_pages(first_page, add_section(second_page, "1 Introduction"))) == [
        (1, "1", "Introduction")
    ]


def test_heading_level_comes_from_number_or_font_style():
    page = build_title_page()
    for text, size in [("1 Introduction", 14), ("1.1 Sites", 12), ("Rods", 12), ("2 Results", 14), ("Thanks", 14)]:
        add_section(page, text, size)
    assert list_headings(parse_pages(page)) == [
        (1, "1", "Introduction"),
        (2, "1.1", "Sites"),
        (2, None, "Rods"),
        (1, "2", "Results"),
        (1, None, "Thanks"),
    ]


def test_run_in_title_is_a_deeper_heading():
    page = add_section(build_title_page(), "1 Introduction").add_line(
        ("Dating.", "bold"), " We count the layers.", space_before=8
    )
    result = parse_pages(page)
    assert list_headings(result)[1] == (2, None, "Dating")
    assert result.components[-1].text == "We count the layers."


LARGE_STYLE, UPPERCASE_STYLE, BOLD_STYLE, ITALIC_STYLE = (
    HeadingStyle(14, False, True, True),
    HeadingStyle(9, True, True, True),
    HeadingStyle(9, False, True, True),
    HeadingStyle(9, False, False, False),
)


@pytest.mark.parametrize(
    "headings",
    [
        [
            ("1", LARGE_STYLE, 1),
            ("1.1", BOLD_STYLE, 2),
            ("1.1.1", ITALIC_STYLE, 3),
            ("2", LARGE_STYLE, 1),
            ("A", LARGE_STYLE, 1),
            ("A.1", BOLD_STYLE, 2),
        ],
        [
            ("I", UPPERCASE_STYLE, 1),
            ("A", BOLD_STYLE, 2),
            ("1", ITALIC_STYLE, 3),
            ("B", BOLD_STYLE, 2),
            ("II", UPPERCASE_STYLE, 1),
        ],
        [("1", LARGE_STYLE, 1), ("1", BOLD_STYLE, None), ("2", BOLD_STYLE, None), ("2", LARGE_STYLE, 1)],
        [("1", LARGE_STYLE, 1), ("A", LARGE_STYLE, 1), ("A1", BOLD_STYLE, 2)],
        [
            ("I", UPPERCASE_STYLE, 1),
            ("A", BOLD_STYLE, 2),
            ("1", ITALIC_STYLE, 3),
            ("a", ITALIC_STYLE._replace(size=10), 4),
            ("B", BOLD_STYLE, 2),
        ],
    ],
)
def test_heading_level_depends_on_preceding_numbers(headings):
    section_outline = Outline()
    levels = [
        section_outline.add_heading(number, style, is_named=False, is_prominent=style is LARGE_STYLE, is_run_in=False)
        for number, style, _ in headings
    ]
    assert levels == [level for _, _, level in headings]


def test_table_of_contents_is_a_list_without_dot_leaders():
    page = build_title_page().add_line(("Contents", "bold"), size=12, space_before=10)
    page.add_line(("1 Introduction", "bold"), space_before=6).draw_text(395, page.y, "2", "bold")
    page.add_line("1.1 Sites" + " ." * 22, x=110).draw_text(395, page.y, "3")
    result = parse_pages(add_section(page, "1 Introduction").add_paragraph())
    assert filter_components(result, "list")[0].text == "1 Introduction 2\n  1.1 Sites 3"
    assert list_headings(result) == [(1, None, "Contents"), (1, "1", "Introduction")]


def test_nested_list_items_have_markers_and_depths():
    page = (
        PageBuilder()
        .add_paragraph()
        .add_line("1. Walk out.", x=110, space_before=6)
        .add_line("• At low tide.", x=130)
        .add_line("2. Measure.", x=110)
    )
    (list_component,) = filter_components(parse_pages(page.add_paragraph()), "list")
    assert [(item.marker, item.depth, item.text) for item in list_component.items] == [
        ("1.", 0, "Walk out."),
        ("•", 1, "At low tide."),
        ("2.", 0, "Measure."),
    ]


def test_theorem_title_display_and_proof_are_parsed():
    page = (
        PageBuilder()
        .add_paragraph()
        .add_line(("Theorem 2.1", "bold"), " (Balance). ", ("For every marsh we have", "italic"), space_before=8)
    )
    page.add_line(("h", "math"), " = 1", x=235, space_before=8).add_line(
        ("whatever the tide does.", "italic"), space_before=8
    )
    result = parse_pages(page.add_line(("Proof.", "italic"), " Wait and see.", space_before=8).add_paragraph())
    theorem, display, continuation, proof, next_paragraph = result.components[1:]
    assert (theorem.label, theorem.number, theorem.title.text) == ("Theorem 2.1", "2.1", "Balance")
    assert theorem.text == "For every marsh we have"
    assert [display.parent, continuation.parent, next_paragraph.parent] == [*theorem.keys, *theorem.keys, None]
    assert (proof.type, proof.text) == ("proof", "Wait and see.")


def parse_references(*lines):
    """Parse a bibliography of (text, x) `lines`, and return the label, number and text of each entry."""
    page = add_section(build_title_page(), "1 Introduction").add_line(("References", "bold"), size=12, space_before=10)
    for text, x in lines:
        page.add_line(text, x=x)
    return [
        (reference.label, reference.number, reference.text)
        for reference in filter_components(parse_pages(page), "reference")
    ]


@pytest.mark.parametrize(("first_label", "second_label"), [("[1]", "[2]"), ("1.", "2."), ("[Re04]", "[Fe05]")])
def test_references_are_split_at_labels(first_label, second_label):
    references = parse_references(
        (f"{first_label} Marsh birds. Volume", 100), ("7. Coast, 2004.", 120), (f"{second_label} Tides.", 100)
    )
    assert references == [
        (first_label, first_label.strip("[]."), "Marsh birds. Volume 7. Coast, 2004."),
        (second_label, second_label.strip("[]."), "Tides."),
    ]


def test_references_are_split_at_hanging_indents():
    references = parse_references(
        (FULL_WIDTH_LINES[0], 100), ("Coast, 2004.", 110), ("Tides. 2005.", 100), ("Creeks. 2006.", 100)
    )
    assert [text[-12:] for _, _, text in references] == ["Coast, 2004.", "Tides. 2005.", "reeks. 2006."]


def test_bibliography_without_heading_is_detected():
    page = PageBuilder().add_paragraph().add_paragraph()
    for number in (1, 2, 3):
        page.add_line(
            f"[{number}] Tides and mud, Coast {number} (200{number}).", size=9, space_before=20 * (number == 1)
        )
    assert [reference.number for reference in filter_components(parse_pages(page), "reference")] == ["1", "2", "3"]


def parse_metadata(page):
    """Add an abstract and a section to `page`, parse it, and return the metadata."""
    return parse_pages(
        add_section(page.add_line(("Abstract", "bold"), x=230, space_before=10).add_paragraph(), "1 Introduction")
    ).metadata


@pytest.mark.parametrize(
    ("lines", "expected_names"),
    [
        (["The MARSH Collaboration"], ["The MARSH Collaboration"]),
        (["Marsh Team"], ["Marsh Team"]),
        (["Mentor: Second Writer", "First Writer"], ["First Writer"]),
    ],
)
def test_authors_include_collaborations_and_exclude_mentors(lines, expected_names):
    page = build_title_page()
    for line in lines:
        page.add_line(line, x=200, space_before=10)
    assert [author.name for author in parse_metadata(page).authors] == expected_names


def test_two_line_affiliation_and_inline_email_are_parsed():
    page = build_title_page().add_line("First Writer", ("a,b", "roman", 4), ", fw@example.org", x=170, space_before=10)
    page.add_line(("a", "roman", 3), "Coast University,", size=9, x=210, space_before=6).add_line(
        "12 Mud Lane", size=9, x=220
    )
    (author,) = parse_metadata(page.add_line(("b", "roman", 3), "Corresponding author", size=9, x=205)).authors
    assert (author.affiliations, author.email) == (["Coast University, 12 Mud Lane"], "fw@example.org")


def test_authors_in_larger_font_than_bold_title_are_not_the_title():
    page = (
        PageBuilder().add_line(("SLOW GROWTH OF SALT MARSHES", "bold"), x=180).add_line("A FIELD STUDY", size=8, x=220)
    )
    metadata = parse_metadata(page.add_line("First Writer and Second Writer", size=12, x=160, space_before=14))
    assert (metadata.title, len(metadata.authors)) == ("SLOW GROWTH OF SALT MARSHES A FIELD STUDY", 2)
