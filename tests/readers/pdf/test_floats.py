import pytest
from support.pdf_builder import PageBuilder, filter_components, list_component_types, list_words_with_role, parse_pages

ROWS = [["Site", "Low", "High"], ["North bank", "1.2", "3.4"], ["Island", "0.8", "2.9"]]


def get_cell_texts(table):
    return [[cell.text for cell in row] for row in table.grids[0].get_rows()]


def add_ruled_table(page, rows=ROWS):
    page.add_rule().add_table_row(rows[0]).add_rule()
    for row in rows[1:]:
        page.add_table_row(row)
    return page.add_rule()


def add_caption(page, text="Table 1: Rates.", space_before=20):
    return page.add_line(text, x=210, space_before=space_before)


def test_figure_has_caption_image_box_and_figure_text():
    page = PageBuilder().add_paragraph().add_image()
    page.draw_text(200, page.y - 50, "mud", size=7)
    result = parse_pages(add_caption(page, "Fig. 3. A marsh.", 8).add_paragraph(space_before=20))
    (figure,) = filter_components(result, "figure")
    assert (figure.label, figure.number, figure.caption.text) == ("Fig. 3", "3", "A marsh.")
    assert list(figure.artwork.model_dump().values()) == [1, 150, 169, 350, 269]
    assert list_words_with_role(result, "artwork") == ["mud"]


def test_adjacent_subfigure_captions_are_split():
    page = PageBuilder().add_paragraph().add_image().add_table_row(["(a) Spring", "(b) Neap"], xs=(170, 280))
    (figure,) = filter_components(
        parse_pages(add_caption(page, "Figure 1: Tides.", 6).add_paragraph(space_before=20)), "figure"
    )
    assert [(subfigure.label, subfigure.caption.text) for subfigure in figure.subfigures] == [
        ("(a)", "Spring"),
        ("(b)", "Neap"),
    ]


def test_figure_reference_at_line_start_is_not_a_caption():
    assert list_component_types(parse_pages(PageBuilder().add_paragraph(last_line="Figure 2. The rest is mud."))) == [
        "paragraph"
    ]


@pytest.mark.parametrize("caption_first", [True, False])
def test_table_is_detected_above_or_below_its_caption(caption_first):
    page = PageBuilder().add_paragraph()
    if caption_first:
        add_ruled_table(add_caption(page))
    else:
        page.y += 20
        add_caption(add_ruled_table(page), space_before=4)
    result = parse_pages(page.add_paragraph(space_before=20))
    assert list_component_types(result) == ["paragraph", "table", "paragraph"]
    table = result.components[1]
    assert (table.label, table.caption.text, get_cell_texts(table)) == ("Table 1", "Rates.", ROWS)
    assert [cell.header for cell in table.grids[0].cells] == [True] * 3 + [False] * 6
    assert [word.text for word in result.text_layer.words if word.component_index == 1][-3:] == ROWS[-1]


def test_stacked_tables_are_assigned_to_their_captions():
    page = add_ruled_table(add_caption(PageBuilder().add_paragraph()))
    second_rows = [ROWS[0], ["Creek", "5.0", "6.1"], ["Dune", "0.1", "0.2"]]
    add_ruled_table(add_caption(page, "Table 2: More.", 8), second_rows)
    assert [
        get_cell_texts(table) for table in filter_components(parse_pages(page.add_paragraph(space_before=20)), "table")
    ] == [ROWS, second_rows]


def test_table_without_rules_is_parsed():
    page = add_caption(PageBuilder().add_paragraph())
    for row in ROWS:
        page.add_table_row(row, space_before=4)
    assert get_cell_texts(filter_components(parse_pages(page.add_paragraph(space_before=20)), "table")[0]) == ROWS


def test_table_without_caption_is_detected():
    page = PageBuilder().add_paragraph()
    page.y += 15
    assert (
        get_cell_texts(filter_components(parse_pages(add_ruled_table(page).add_paragraph(space_before=15)), "table")[0])
        == ROWS
    )


def test_header_cell_spans_columns_covered_by_its_rule():
    page = (
        add_caption(PageBuilder().add_paragraph())
        .add_rule()
        .add_table_row(["Yearly rate of growth"], xs=[228])
        .add_rule(215, 345)
    )
    page.add_table_row(["Site", "low", "high"]).add_rule().add_table_row(ROWS[1]).add_table_row(ROWS[2]).add_rule()
    (table,) = filter_components(parse_pages(page.add_paragraph(space_before=20)), "table")
    assert get_cell_texts(table) == [["", "Yearly rate of growth"], ["Site", "low", "high"], *ROWS[1:]]
    assert [(cell.column, cell.colspan, cell.header) for cell in table.grids[0].get_rows()[0]] == [
        (0, 1, True),
        (1, 2, True),
    ]


def test_wrapped_cell_lines_are_merged():
    rows = [ROWS[0], ["The bank to the", "1.2", "3.4"], ["far north"], ROWS[2]]
    (table,) = filter_components(
        parse_pages(add_ruled_table(add_caption(PageBuilder().add_paragraph()), rows).add_paragraph(space_before=20)),
        "table",
    )
    assert get_cell_texts(table) == [ROWS[0], ["The bank to the far north", "1.2", "3.4"], ROWS[2]]


def test_cell_centered_between_two_rows_spans_both():
    page = (
        add_caption(PageBuilder().add_paragraph())
        .add_rule()
        .add_table_row(ROWS[0])
        .add_rule()
        .add_table_row(["1.2", "3.4"], xs=(220, 320))
    )
    page.draw_text(120, page.y + 6.5, "Bay")
    page.add_table_row(["0.8", "2.9"], xs=(220, 320)).add_rule()
    (table,) = filter_components(parse_pages(page.add_paragraph(space_before=20)), "table")
    assert [(cell.text, cell.rowspan) for cell in table.grids[0].get_rows()[1]] == [("Bay", 2), ("1.2", 1), ("3.4", 1)]


def test_small_text_under_table_is_a_table_note():
    page = add_ruled_table(add_caption(PageBuilder().add_paragraph())).add_line(
        "All rates are in millimetres a year.", size=8, x=110, space_before=2
    )
    (table,) = filter_components(parse_pages(page.add_paragraph(space_before=20)), "table")
    assert ([note.text for note in table.notes], get_cell_texts(table)) == (
        ["All rates are in millimetres a year."],
        ROWS,
    )


def test_algorithm_steps_have_numbers_and_depths():
    page = PageBuilder().add_paragraph()
    page.y += 15
    page.add_rule(100, 400).add_line(("Algorithm 1", "bold"), " Dating").add_rule(100, 400)
    page.add_table_row(["1:", "for each layer do"], xs=(105, 120)).add_table_row(
        ["2:", "count it"], xs=(105, 135)
    ).add_rule(100, 400)
    (algorithm,) = filter_components(parse_pages(page.add_paragraph(space_before=15)), "algorithm")
    assert (algorithm.label, algorithm.caption.text) == ("Algorithm 1", "Dating")
    assert [(step.number, step.depth, step.text) for step in algorithm.steps] == [
        ("1", 0, "for each layer do"),
        ("2", 1, "count it"),
    ]


def test_tight_cells_are_split_at_boundaries_of_other_rows():
    page = (
        add_caption(PageBuilder().add_paragraph())
        .add_rule()
        .add_table_row(["Site", "Spring Summer Autumn"], xs=(120, 220))
        .add_rule()
    )
    for row in (["Bay", "1.2", "3.4", "5.6"], ["Dune", "0.8", "2.9", "4.1"], ["Creek", "0.1", "0.2", "0.3"]):
        page.add_table_row(row, xs=(120, 227, 262, 297))
    assert get_cell_texts(filter_components(parse_pages(page.add_rule().add_paragraph(space_before=20)), "table")[0])[
        0
    ] == ["Site", "Spring", "Summer", "Autumn"]
