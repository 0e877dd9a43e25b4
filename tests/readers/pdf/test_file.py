import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.pdf_builder import FONTS, PageBuilder, build_pdf, parse_pages

from udom.errors import UnreadableSourceError
from udom.readers.pdf import read_pdf
from udom.readers.pdf.page.bitmaps import identify_bitmap_font
from udom.readers.pdf.page.elements import Page, TextRun
from udom.readers.pdf.page.file import MAX_PAGES, PdfFile, load_pdf
from udom.readers.pdf.page.fonts import parse_font_name
from udom.readers.pdf.page.text_layer import validate_text_layer

ENCRYPTION_TRAILER = (
    f"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}> >>"
)


def build_scanned_page():
    page = PageBuilder()
    page.y = -15
    return page.add_image(0, 500, 800)


@pytest.mark.parametrize(
    ("data", "expected_code"),
    [
        (b"", "empty_source"),
        (b"<html>Not found</html>", "wrong_kind"),
        (b"%PDF-1.4\n1 0 obj\n<< /Type /Catalog", "cut_source"),
        (b"%PDF-1.4\nnothing\n%%EOF\n", "malformed"),
        (build_pdf(PageBuilder().add_paragraph(), trailer=ENCRYPTION_TRAILER), "encrypted"),
        (build_pdf(PageBuilder()), "empty_source"),
        (build_pdf(build_scanned_page(), build_scanned_page()), "scanned"),
        (build_pdf(*[PageBuilder()] * (MAX_PAGES + 1)), "over_limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_pdf_raises_error_with_code(data, expected_code):
    with pytest.raises(UnreadableSourceError) as error:
        read_pdf(data)
    assert error.value.code == expected_code


def test_scanned_pages_are_reported_as_unreliable():
    result = parse_pages(PageBuilder().add_paragraph(), build_scanned_page(), build_scanned_page())
    assert result.text_layer.unreliable_pages == {2, 3}
    assert [(diagnostic.code, diagnostic.message[-4:]) for diagnostic in result.diagnostics] == [("scanned", "2-3.")]


def test_ocr_text_layer_is_parsed_with_low_confidence():
    page = build_scanned_page()
    page.y = 100
    page.commands.append("3 Tr")
    result = parse_pages(page.add_paragraph())
    assert result.text_layer.unreliable_pages == {1}
    assert result.components[0].text.startswith("The river brings mud")
    assert result.components[0].confidence < 0.5


def test_page_with_wrongly_mapped_fonts_yields_no_words():
    garbled_page = PageBuilder()
    for _ in range(8):
        garbled_page.add_line("7KH# UL&YHU$ E5LQ*JV P;XG/ W!R&K P=DU3VK")
    result = parse_pages(PageBuilder().add_paragraph(), garbled_page)
    assert result.text_layer.unreliable_pages == {2}
    assert {word.page for word in result.text_layer.words} == {1}


@pytest.mark.parametrize(
    "line", [("if(x_a!=y_b){f(&p,q);} u->v[i]=w.z(); a::b<c>(d); k_n+=m_n;", "mono"), "0.81±0.02 " * 6]
)
def test_page_of_code_or_numbers_is_reliable(line):
    page = PageBuilder()
    for _ in range(12):
        page.add_line(line)
    assert parse_pages(PageBuilder().add_paragraph(), page).text_layer.unreliable_pages == set()


@pytest.mark.parametrize(
    ("pdf_text", "expected"),
    [
        ("\ue000rst de\ue000ne arti\ue000ce", "first define artifice"),
        ("\ufffdow \ufffdeld e\ufffdect su\ufffdcient", "flow field effect sufficient"),
    ],
)
def test_unmapped_ligatures_are_restored(pdf_text, expected):
    font = parse_font_name(FONTS["roman"])
    runs = [
        TextRun(word, 60 * index, 0, 60 * index + 50, 10, 8, 10, font) for index, word in enumerate(pdf_text.split())
    ]
    page = Page(1, 500, 800, runs=runs)
    unreliable_pages, diagnostics = validate_text_layer(PdfFile([page]))
    assert " ".join(run.text for run in page.runs) == expected
    assert (unreliable_pages, [diagnostic.severity for diagnostic in diagnostics]) == (set(), ["info"])


@pytest.mark.parametrize(
    ("stamp", "expected_id", "expected_version"),
    [
        ("arXiv:2401.00001v3 [cs.CL] 2 Jan 2024", "2401.00001", 3),
        ("arXiv:math.GT/0309136v1 5 Sep 2003", "math/0309136", 1),
    ],
)
def test_arxiv_stamp_sets_metadata_and_is_excluded_from_words(stamp, expected_id, expected_version):
    page = PageBuilder().add_paragraph().add_paragraph()
    page.draw_text(30, 600, stamp, size=20, direction=(0, 1))
    result = parse_pages(page)
    assert (result.metadata.id, result.metadata.version) == (expected_id, expected_version)
    assert not [word for word in result.text_layer.words if "arXiv" in word.text]


def test_word_box_origin_is_top_left():
    word = parse_pages(PageBuilder().add_paragraph()).text_layer.words[1]
    assert (word.text, word.page) == ("river", 1)
    assert word[2:6] == pytest.approx((120, 110.8, 145, 120), abs=1.5)


@pytest.mark.parametrize(
    ("rotation_degrees", "expected_size", "expected_box"),
    [(0, (500, 800), (92.8, 485, 102, 500)), (90, (800, 500), (300, 92.8, 315, 102))],
)
def test_rotated_page_is_parsed_with_display_coordinates(rotation_degrees, expected_size, expected_box):
    page = PageBuilder(rotation_degrees)
    page.draw_text(100, 500, "Mud settles in the slack water of the creeks.", direction=(0, 1))
    result = parse_pages(page)
    assert result.components[0].text == "Mud settles in the slack water of the creeks."
    assert result.text_layer.page_sizes == [expected_size]
    assert result.text_layer.words[0][2:6] == pytest.approx(expected_box, abs=1.5)


@pytest.mark.parametrize(
    ("name", "expected_styles"),
    [
        ("ABCDEF+CMR10", set()),
        ("ABCDEF+CMBX12", {"bold"}),
        ("NimbusRomNo9L-MediItal", {"bold", "italic"}),
        ("SFTT1000", {"mono"}),
        ("MinionPro-It", {"italic"}),
        ("LucidaSansUnicode", set()),
        ("CMCSC10", {"small_caps"}),
        ("NewTXMI", {"math", "italic"}),
        ("LMMathExtension10-Regular", {"math", "italic", "extension"}),
    ],
)
def test_font_style_is_inferred_from_name(name, expected_styles):
    font = parse_font_name(name)
    assert {
        style for style in ("bold", "italic", "mono", "small_caps", "math", "extension") if getattr(font, style)
    } == expected_styles


@pytest.mark.parametrize(
    ("texts", "is_below_baseline", "expected_name"),
    [
        (["the tide turns"], False, ""),
        (["x", "u", ";", "\x0b"], False, "CMMI"),
        (["\x00", "2", "\x14"], False, "CMSY"),
        (["X"], True, "CMEX"),
    ],
)
def test_bitmap_font_is_identified_from_its_text(texts, is_below_baseline, expected_name):
    assert identify_bitmap_font(texts, is_below_baseline).name == expected_name


SNIPPETS = ["Table 1: Rates", "Figure 2.", "1 Introduction", "References", "[1] A. Title", "(3)", "x = 1", "•  item",
            "Theorem 1.", "Abstract", "the tide and the mud of the marsh", "2", "a-",
            "Contents", "Algorithm 1", "(a) One"]  # fmt: skip


@settings(derandomize=True, max_examples=120, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([100, 115, 250, 380]),
            st.sampled_from([-3, 0, 5, 12, 30]),
            st.sampled_from(SNIPPETS),
            st.sampled_from(sorted(FONTS)),
            st.sampled_from([7, 10, 14]),
            st.booleans(),
        ),
        max_size=14,
    )
)
def test_any_layout_yields_each_character_once_in_component_order(elements):
    page = PageBuilder().add_paragraph()
    for x, y_offset, text, font, size, has_rule in elements:
        page.y += y_offset
        page.draw_text(x, page.y, text, font, size)
        if has_rule:
            page.add_rule()
    data = build_pdf(page.add_paragraph(space_before=40))
    result = read_pdf(data)

    page_text = "".join(run.text for run in load_pdf(data).pages[0].runs)
    assert sorted("".join(word.text for word in result.text_layer.words)) == sorted(page_text)
    component_indexes = [word.component_index for word in result.text_layer.words if word.component_index >= 0]
    assert component_indexes == sorted(component_indexes)
    assert all(component.position.boxes for component in result.components)
