import pytest
from support.pdf_builder import (
    FULL_WIDTH_LINES,
    PageBuilder,
    filter_components,
    list_component_types,
    list_words_with_role,
    parse_pages,
)

PARAGRAPH = " ".join(FULL_WIDTH_LINES) + " and more."
NARROW_LINES = ["the mud of the marsh is laid down by", "one tide and is taken up by the next"]  # 180 points wide


def add_column(page, x, first_line, last_line):
    page.y = 100
    for text in (first_line, *NARROW_LINES * 3, last_line):
        page.add_line(text, x=x)
    return page


def test_vertical_space_separates_paragraphs():
    assert [component.text for component in parse_pages(PageBuilder().add_paragraph().add_paragraph()).components] == [
        PARAGRAPH,
        PARAGRAPH,
    ]


def test_indent_separates_paragraphs():
    page = PageBuilder().add_paragraph(last_line="and this line is as full as the ones above, to its very end.")
    page.add_line("A new thought starts here, and runs to the margin as well", x=115).add_line("before it stops.")
    assert [component.text[:9] for component in parse_pages(page).components] == ["The river", "A new tho"]


@pytest.mark.parametrize("order", [1, -1])
def test_columns_are_read_left_to_right_in_any_drawing_order(order):
    page = PageBuilder()
    for column_arguments in [
        (50, "First of all we see in the bay, that", NARROW_LINES[0]),
        (270, NARROW_LINES[1], "at last."),
    ][::order]:
        add_column(page, *column_arguments)
    (paragraph,) = parse_pages(page).components
    assert (paragraph.text[:5], paragraph.text[-8:]) == ("First", "at last.")
    assert [round(box.x0, -1) for box in paragraph.position.boxes] == [50, 270]


def test_paragraph_continues_across_footnote_page_break_and_figure():
    first_page = PageBuilder().add_line(
        "Tides rise.", ("1", "roman", 4), " Then comes a line that is filled out to the end"
    )
    for text in FULL_WIDTH_LINES:
        first_page.add_line(text)
    first_page.y = 700
    first_page.add_rule(100, 160).add_line(("1", "roman", 3), "Twice a day.", size=8)
    second_page = (
        PageBuilder()
        .add_image()
        .add_line("Figure 1: A marsh.", x=200, space_before=5)
        .add_line("over ten years.", space_before=25)
        .add_paragraph()
    )
    result = parse_pages(first_page, second_page)
    assert list_component_types(result) == ["paragraph", "footnote", "figure", "paragraph"]
    paragraph, footnote = result.components[:2]
    assert paragraph.text.endswith("forty sites over ten years.")
    assert [box.page for box in paragraph.position.boxes] == [1, 2]
    assert (footnote.number, footnote.text) == ("1", "Twice a day.")
    assert [(span.type, span.start, span.targets) for span in paragraph.spans] == [("footnote", 11, footnote.keys)]
    assert list_words_with_role(result, "marker") == ["1", "1", "Figure", "1:"]


def test_superscript_numbers_without_footnote_stay_superscripts():
    (paragraph,) = parse_pages(PageBuilder().add_line("as was shown.", ("3,7-9", "roman", 4), " Then")).components
    assert [(span.type, paragraph.text[span.start : span.end]) for span in paragraph.spans] == [
        ("superscript", "3,7-9")
    ]


def test_headers_and_page_numbers_are_removed():
    pages = [PageBuilder().add_paragraph().add_paragraph() for _ in range(3)]
    for number, page in enumerate(pages, 41):
        page.draw_text(100, 50, f"Journal of Mud 7 (2020) {number}", size=8)
        page.draw_text(245, 770, str(number))
    result = parse_pages(*pages)
    assert {component.text for component in result.components} == {PARAGRAPH}
    assert len(result.text_layer.words) == 6 * len(PARAGRAPH.split())


def test_line_numbers_are_removed():
    page = PageBuilder()
    for number, text in enumerate([*FULL_WIDTH_LINES, *FULL_WIDTH_LINES, "and more."], 11):
        page.draw_text(70, page.y + 12, str(number), size=6)
        page.add_line(text)
    assert [component.text for component in parse_pages(page).components] == [
        " ".join(FULL_WIDTH_LINES) + " " + PARAGRAPH
    ]


@pytest.mark.parametrize(
    ("line_end", "next_line_start", "other_occurrence", "expected"),
    [
        ("sedi-", "ment", "", "sediment"),
        ("salt-", "marsh", "salt-marsh", "salt-marsh"),
        ("salt-", "marsh", "saltmarsh", "saltmarsh"),
        ("self-", "similar", "", "self-similar"),
        ("ground-", "aligned", "ground", "ground-aligned"),
        ("rod-", "ded", "rod", "rodded"),
        ("differ-", "entiated", "differ", "differentiated"),
        ("https : / / example . org /", "marsh / data", "", "https://example.org/marsh/data"),
        ("multi-", "ple", "", "multiple"),
        ("non-", "Gaussian", "", "non-Gaussian"),
        ("12-", "month", "", "12-month"),
        ("low-", "and high-water", "", "low- and high-water"),
        ("1990–", "1995", "", "1990–1995"),
        ("https://example.org/", "marsh/data", "", "https://example.org/marsh/data"),
    ],
)
def test_words_split_at_line_break_are_joined(line_end, next_line_start, other_occurrence, expected):
    page = (
        PageBuilder()
        .add_line(FULL_WIDTH_LINES[0])
        .add_line(f"{FULL_WIDTH_LINES[1][: 59 - len(line_end)].strip()} {line_end}")
        .add_line(f"{next_line_start} here {other_occurrence}.")
    )
    assert f" {expected} here" in parse_pages(page).components[0].text


def test_separately_drawn_accent_is_composed_with_its_letter():
    page = PageBuilder()
    x = page.draw_text(100, 100, "The na")
    page.draw_text(x, 100, "¨")
    page.draw_text(x, 100, "ive view")
    assert parse_pages(page).components[0].text == "The naïve view"


def test_offset_before_accent_is_not_a_space():
    page = PageBuilder()
    x = page.draw_text(100, 100, "The na ") - 5
    page.draw_text(x, 100, "¨")
    page.draw_text(x, 100, "ive view")
    assert parse_pages(page).components[0].text == "The naïve view"


def test_short_baseline_rule_becomes_underscore():
    page = PageBuilder()
    x = page.draw_text(100, 100, "set max")
    page.add_rule(x + 0.6, x + 3.6, 100).draw_text(x + 3.6, 100, "depth here")
    assert parse_pages(page).components[0].text == "set max_depth here"


def test_emphasis_and_code_are_spans():
    (paragraph,) = parse_pages(
        PageBuilder().add_line("It is ", ("not yet", "italic"), " known what ", ("rod", "mono"), " does.")
    ).components
    assert [(span.type, paragraph.text[span.start : span.end]) for span in paragraph.spans] == [
        ("emphasis", "not yet"),
        ("code", "rod"),
    ]


def test_code_keeps_its_indentation():
    page = (
        PageBuilder()
        .add_paragraph()
        .add_line(("for rod in rods:", "mono"), space_before=8)
        .add_line(("read(rod)", "mono"), x=120)
        .add_paragraph()
    )
    assert filter_components(parse_pages(page), "code")[0].code == "for rod in rods:\n    read(rod)"
