import json

import pytest

from udom.errors import UnreadableSourceError
from udom.model import Box
from udom.readers.docling import engine, read_docling_json, read_with_docling

PROVENANCE = {"page_no": 1, "bbox": {"l": 50, "t": 700, "r": 300, "b": 680, "coord_origin": "BOTTOMLEFT"}}


def make_refs(*indexes):
    return [{"$ref": f"#/texts/{index}"} for index in indexes]


def make_node(label, text="", **fields):
    return {"label": label, "text": text, "prov": [PROVENANCE], **fields}


def make_document(*nodes, body=None):
    texts = [{"self_ref": f"#/texts/{index}", **fields} for index, fields in enumerate(nodes)]
    body_node = {"children": make_refs(*(body or range(len(nodes))))}
    pages = {"1": {"size": {"width": 612, "height": 792}}}
    return json.dumps({"schema_name": "DoclingDocument", "body": body_node, "texts": texts, "pages": pages}).encode()


def read_components(*nodes, **options):
    return read_docling_json(make_document(*nodes, **options)).components


def test_nodes_map_to_title_and_components():
    result = read_docling_json(
        make_document(
            make_node("page_header", "Coast 12"),
            make_node("section_header", "On tides"),
            make_node("section_header", "Abstract"),
            make_node("text", "Short."),
            make_node("section_header", "2.1 Nets"),
            make_node("footnote", "3 Or so."),
            make_node("section_header", "References"),
            make_node("list_item", "Reed. Marsh", marker="[1]"),
            make_node("list_item", "birds."),
        )
    )
    assert (result.source, result.metadata.title) == ("pdf", "On tides")
    assert [(c.type, c.number, c.text) for c in result.components] == [
        ("abstract", None, "Short."),
        ("heading", "2.1", "Nets"),
        ("footnote", "3", "Or so."),
        ("heading", None, "References"),
        ("reference", "1", "Reed. Marsh birds."),
    ]
    assert result.components[1].level == 2


def test_boxes_have_a_top_left_origin():
    assert read_components(make_node("text", "a"))[0].position.boxes == [Box(page=1, x0=50, y0=92, x1=300, y1=112)]


def test_caption_is_attached_to_its_table():
    offset_fields = ("start_row_offset_idx", "end_row_offset_idx", "start_col_offset_idx", "end_col_offset_idx")
    offsets_by_text = {"Crop": (0, 1, 0, 2), "Rye": (1, 2, 0, 1), "4": (1, 2, 1, 2)}
    cells = [
        {"text": text, "column_header": text == "Crop", **dict(zip(offset_fields, offsets, strict=True))}
        for text, offsets in offsets_by_text.items()
    ]
    (table,) = read_components(
        make_node("caption", "Table 2. Yields"), make_node("table", captions=make_refs(0), data={"table_cells": cells})
    )
    assert (table.label, table.number, table.caption.text) == ("Table 2", "2", "Yields")
    assert [(c.text, c.colspan, c.header) for c in table.grids[0].cells] == [
        ("Crop", 2, True),
        ("Rye", 1, False),
        ("4", 1, False),
    ]


def test_text_inside_an_image_is_skipped():
    image_node = make_node("picture", children=make_refs(1), image={"uri": "data:image/png;base64,YWJj"})
    result = read_docling_json(make_document(image_node, make_node("text", "axis"), body=[0]))
    (figure,) = result.components
    assert (figure.artwork.y0, result.assets[figure.images[0]]) == (92, b"abc")


def test_lists_nest():
    nodes = (
        make_node("list", children=make_refs(1, 2)),
        make_node("list_item", "(a) one"),
        make_node("list", children=make_refs(3)),
        make_node("list_item", "two"),
    )
    assert [(i.marker, i.depth, i.text) for i in read_components(*nodes, body=[0])[0].items] == [
        ("(a)", 0, "one"),
        ("•", 1, "two"),
    ]


@pytest.mark.parametrize(
    ("text", "latex", "confidence"), [(r"a^{2} \quad ( 3 )", "a^{2}", 0.6), ("", r"\text{a 2}", 0.2)]
)
def test_formulas_are_marked_as_guessed(text, latex, confidence):
    (equation,) = read_components(make_node("formula", text, orig="a 2 (3)"))
    assert (equation.latex, equation.number, equation.guessed, equation.confidence) == (latex, "3", True, confidence)


def test_a_node_that_points_at_itself_is_read_once():
    assert len(read_components(make_node("text", "a", children=make_refs(0, 7)))) == 1


@pytest.mark.parametrize(
    ("data", "code"), [(b"{", "malformed"), (b'{"body": {}}', "malformed"), (make_document(), "empty_source")]
)
def test_unusable_files(data, code):
    with pytest.raises(UnreadableSourceError) as raised:
        read_docling_json(data)
    assert raised.value.code == code


def test_missing_docling_error_names_the_extra(monkeypatch):
    monkeypatch.setattr(engine, "is_docling_installed", lambda: False)
    with pytest.raises(UnreadableSourceError, match=r"udom\[docling\]"):
        read_with_docling(b"%PDF-1.5")
