import pytest
from support.html_pages import (
    make_caption,
    make_error,
    make_note,
    make_paragraph,
    make_tabular,
    read_components,
    read_outline,
    read_page,
)

TABLE_1 = make_caption("Table 1:", "Yields", "table")


def make_figure(body, kind="figure", id=""):
    return f'<figure c="{kind}" id="{id}">{body}</figure>'


def make_image(name):
    return f'<img src="{name}" width="400" height="300">'


def list_cells(table):
    return [(c.row, c.column, c.rowspan, c.colspan, c.header, c.text) for c in table.grids[0].cells]


def test_a_table_with_spans_headers_and_a_note():
    head = ['<th rowspan="2">Crop</th>', '<th colspan="2">Tonnes</th>']
    (table,) = read_components(
        make_figure(
            TABLE_1 + make_tabular(head, ["min", "max"], ["Rye", "1", "2"]) + make_paragraph("Dry."), "table", "T"
        )
    )
    assert (table.label, table.number, table.caption.text, table.keys) == ("Table 1", "1", "Yields", ["#T"])
    assert list_cells(table)[:4] == [
        (0, 0, 2, 1, True, "Crop"),
        (0, 1, 1, 2, True, "Tonnes"),
        (1, 1, 1, 1, True, "min"),
        (1, 2, 1, 1, True, "max"),
    ]
    assert [text.text for text in table.notes] == ["Dry."]


def test_a_table_made_of_spans():
    rows = '<span c="tr"><span c="td colspan_2">Crop</span></span>'
    rows += '<span c="tr"><span c="td border_t">Rye</span><span c="td border_t">4</span></span>'
    (table,) = read_components(f'<span c="tabular"><span c="tbody">{rows}</span></span>')
    assert list_cells(table) == [(0, 0, 1, 2, True, "Crop"), (1, 0, 1, 1, False, "Rye"), (1, 1, 1, 1, False, "4")]


def test_a_tabular_in_a_cell_is_its_text():
    assert read_outline(make_tabular([f"<td>{make_tabular(['Dry'], ['mass'])}</td>", "b"])) == [
        ("table", "Dry mass | b")
    ]


def test_tables_side_by_side_are_parts_of_one():
    part = f"<td>{make_tabular(['a', 'b'], ['c', 'd'], ['e', 'f'])}</td>"
    (table,) = read_components(make_figure(TABLE_1 + make_tabular([part, part]), "table"))
    assert [len(grid.cells) for grid in table.grids] == [6, 6]


def test_subtables_keep_their_captions():
    parts = "".join(
        make_figure(make_caption(f"({x})", "Part", "table") + make_tabular([x, "1"]), "table") for x in "ab"
    )
    (table,) = read_components(make_figure(parts + TABLE_1, "table"))
    assert [grid.caption.text for grid in table.grids] == ["(a) Part", "(b) Part"]


def test_a_footnote_in_a_cell_follows_the_table():
    assert read_outline(make_tabular(["a" + make_note("Why."), "b"])) == [("table", "a | b"), ("footnote", "Why.")]


def test_detached_caption_is_merged_with_its_table():
    assert read_outline(make_tabular(["a", "b"]) + make_figure(TABLE_1, "table")) == [("table", "Yields\na | b")]


def test_subfigures_and_a_reference_to_one():
    panels = make_figure(make_image("a.png") + make_caption("(a)", "Ebb"), id="sf") + make_figure(
        make_image("b.png") + make_caption("(b)", "Flow")
    )
    component, text = read_components(
        make_figure(panels + make_caption("Figure 2:", "Tides")) + make_paragraph('<a c="ref" href="#sf">1(a)</a>')
    )
    assert (component.label, component.images, component.keys) == ("Figure 2", ["a.png", "b.png"], ["#sf"])
    assert [(s.label, s.caption.text, s.images) for s in component.subfigures] == [
        ("(a)", "Ebb", ["a.png"]),
        ("(b)", "Flow", ["b.png"]),
    ]
    assert text.text == "2(a)"


def test_images_in_a_layout_table_become_subfigures():
    (component,) = read_components(
        make_figure(
            make_tabular([make_image("a"), make_image("b")], ["(a) Ebb", "(b) Flow"]) + make_caption("Figure 1:")
        )
    )
    assert [(s.label, s.images) for s in component.subfigures] == [("(a)", ["a"]), ("(b)", ["b"])]


@pytest.mark.parametrize(
    "body",
    [
        TABLE_1 + make_tabular(["a", "b"]) + make_image("x") + make_caption("Figure 1:", "Sea"),
        make_tabular(["a", "b"]) + TABLE_1 + make_image("x") + make_caption("Figure 1:", "Sea"),
        make_figure(TABLE_1 + make_tabular(["a", "b"]))
        + make_figure(make_image("x") + make_caption("Figure 1:", "Sea")),
    ],
    ids=range(3),
)
def test_two_captions_in_one_float(body):
    table, parsed_figure = read_components(make_figure(body))
    assert (table.text, parsed_figure.text, parsed_figure.images) == ("Yields\na | b", "Sea", ["x"])


def test_duplicated_captions_are_matched_to_images_in_order():
    first, second = make_caption("Figure 1:", "Ebb"), make_caption("Figure 2:", "Flow")
    parsed = read_components(make_figure(first + make_image("a") + make_image("b") + first + second))
    assert [(component.text, component.images) for component in parsed] == [("Ebb", ["a"]), ("Flow", ["b"])]


def test_float_does_not_split_a_paragraph():
    body = make_paragraph(f'Before <span c="figure">{make_image("x")}</span> after.')
    assert [component.type for component in read_components(body)] == ["paragraph", "figure"]


def test_image_url_is_resolved_against_the_base_url():
    reading = read_page(make_figure(make_image("x1.png")), head='<base href="/html/2401.00001v1/">')
    assert reading.components[0].images == ["/html/2401.00001v1/x1.png"]


def test_data_uri_image_becomes_an_asset():
    reading = read_page(make_figure(make_image("data:image/png;base64,YWJj")))
    assert reading.assets == {reading.components[0].images[0]: b"abc"}


def test_icon_is_not_a_figure():
    assert read_outline(make_paragraph('Code <img src="logo.png" width="15" height="15"> here')) == [
        ("paragraph", "Code here")
    ]


@pytest.mark.parametrize(
    ("width", "expected"), [(560, [("paragraph", "Say yes."), ("figure", "Box")]), (60, [("figure", "Box")])]
)
def test_svg_text_is_kept_only_if_it_fills_the_frame(width, expected):
    text = f'<foreignObject width="{width}"><span c="p">Say yes.</span></foreignObject>'
    svg = f'<svg width="600" height="90"><g>{text}</g></svg>'
    assert read_outline(make_figure(svg + make_caption("Figure 1:", "Box"))) == expected


def test_sections_inside_an_unclosed_float_follow_it():
    section = f'<section c="section"><h2 c="title">Next</h2>{make_paragraph("Short.")}</section>'
    assert read_outline(make_figure(make_image("x") + make_caption("Figure 1:", "Sea") + section)) == [
        ("figure", "Sea"),
        ("heading", "Next"),
        ("paragraph", "Short."),
    ]


@pytest.mark.parametrize("indent", ["\u2003\u2002", '<span c="rule"> </span>'])
def test_algorithm_steps_have_numbers_and_depths(indent):
    line = '<div c="listingline"><span c="tag tag_listingline">{}:</span>{}</div>'.format
    listing = f'<div c="listing">{line(1, "for $i$ do")}{line(2, indent + "wait")}</div>'
    (component,) = read_components(make_figure(make_caption("Algorithm 1", "Ebb", "float") + listing, "float"))
    assert (component.type, component.label) == ("algorithm", "Algorithm 1")
    assert [(step.number, step.depth, step.text) for step in component.steps] == [
        ("1", 0, "for $i$ do"),
        ("2", 1, "wait"),
    ]


def test_listing_indentation_comes_from_the_embedded_source():
    data = '<div c="listing_data"><a href="data:text/plain,if%20a:%0A%20%20%20%20b">⬇</a></div>'
    lines = '<div c="listingline">if a:</div><div c="listingline"><span c="tag">2</span> b</div>'
    (code,) = read_components(f'<div c="listing lst_language_Python lstlisting">{data}{lines}</div>')
    assert (code.code, code.language) == ("if a:\n    b", "python")


def test_verbatim_keeps_its_lines():
    assert read_components('<pre c="verbatim">\na  b\n c\n</pre>')[0].code == "a  b\n c"


def test_table_label_overrides_the_figure_class():
    (table,) = read_components(
        f'<figure c="figure">{make_caption("Table 4:", "Depths")}{make_tabular(["a", "b"], ["1", "2"])}</figure>'
    )
    assert (table.type, table.label, len(table.grids)) == ("table", "Table 4", 1)


def test_single_subfigure_caption_is_promoted_to_the_figure():
    (component,) = read_components(
        make_figure(make_image("a.png") + make_figure(make_caption("(c)", "Growth by month.")))
    )
    assert (component.caption.text, component.images, component.subfigures) == ("Growth by month.", ["a.png"], [])


@pytest.mark.parametrize(("colspan", "expected"), [(200, []), (201, ["malformed"])])
def test_colspan_over_the_limit_is_reported(colspan, expected):
    result = read_page(make_tabular(*[[f'<td colspan="{colspan}">Crop</td>']] * 2, ["Rye", "4"]))
    assert [diagnostic.code for diagnostic in result.diagnostics] == expected


def test_text_cell_beside_an_unrenderable_formula_is_read_once():
    formula = r'<math alttext="\unknownmacro x"><mi>x</mi></math>'
    cells = f"<td>{formula}</td><td>if {make_error('oops')}{make_note('A remark.')}</td>"
    equation, *notes = read_components(f'<table c="equation eqn_table"><tr c="eqn_row">{cells}</tr></table>')
    assert ([each.text for each in notes], equation.confidence) == (["A remark."], 0.7)
