import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.html_pages import (
    make_caption,
    make_error,
    make_note,
    make_page,
    make_paragraph,
    make_tabular,
    read_outline,
    read_page,
)

from udom.errors import UnreadableSourceError
from udom.readers.html import read_html

FATAL_ERROR_HTML = (
    '<div class="ltx_document"><span class="ltx_ERROR">Conversion to HTML had a Fatal error.</span></div>'
)


def list_diagnostics(result):
    return [(diagnostic.code, diagnostic.severity) for diagnostic in result.diagnostics]


def test_site_frame_and_navigation_are_excluded():
    result = read_page(
        '<nav c="TOC">Contents</nav>' + make_paragraph("Tides rise."), frame="<footer>Report an issue</footer>"
    )
    assert [component.text for component in result.components] == ["Tides rise."]
    assert (result.source, result.diagnostics) == ("html", [])


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({"head": '<base href="/html/2401.00001v3/">'}, ("2401.00001", 3)),
        ({"frame": '<div id="watermark-tr">arXiv:2401.00001v2 [cs.CL] 05 Jan 2024</div>'}, ("2401.00001", 2)),
        ({"frame": '<a href="/log/hep-th/9901001" class="ar5iv-severity-ok">x</a>'}, ("hep-th/9901001", None)),
        ({"head": "<title>[0704.0001] Tides</title>"}, ("0704.0001", None)),
        ({"frame": '<a href="/html/2401.00002">next</a>'}, ("", None)),
    ],
)
def test_arxiv_id_is_read_from_the_site_frame(parts, expected):
    metadata = read_page(make_paragraph("Text"), **parts).metadata
    assert (metadata.id, metadata.version) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("CC BY-NC-SA 4.0", "https://creativecommons.org/licenses/by-nc-sa/4.0/"),
        ("arXiv.org perpetual non-exclusive license", "https://arxiv.org/licenses/nonexclusive-distrib/1.0/"),
        ("House terms", "House terms"),
    ],
)
def test_license_name_is_mapped_to_its_url(name, expected):
    assert (
        read_page(make_paragraph("Text"), frame=f'<a id="license-tr">License: {name}</a>').metadata.license == expected
    )


def test_fatal_conversion_returns_partial_content():
    result = read_page(make_paragraph("Start."), frame=FATAL_ERROR_HTML)
    assert [component.text for component in result.components] == ["Start."]
    assert list_diagnostics(result) == [("fatal_conversion", "error")]


def test_truncated_page_returns_partial_content():
    result = read_html(make_page(make_paragraph("One.") + make_paragraph("Two and more.")).partition(b" more")[0])
    assert [component.text for component in result.components] == ["One.", "Two and"]
    assert list_diagnostics(result) == [("cut_source", "error")]


def test_truncation_is_detected_from_missing_link_targets():
    links = " ".join(f'<a c="ref" href="#S{n}">{n}</a>' for n in range(6))
    assert list_diagnostics(read_page(make_paragraph(links))) == [("cut_source", "error")]


@pytest.mark.parametrize(
    ("data", "code", "cause"),
    [
        (b"", "empty_source", "empty"),
        (make_page(""), "empty_source", "no paper"),
        (make_page("", frame=FATAL_ERROR_HTML), "empty_source", "conversion from LaTeX failed"),
        (b"<html><body><p>Rate exceeded.</p></body></html>", "wrong_kind", "LaTeXML"),
        (b"%PDF-1.5 \x00\xff", "wrong_kind", "LaTeXML"),
        (make_page("<span>" * 1500 + "deep"), "over_limit", "nested"),
    ],
    ids=range(6),
)
def test_an_unusable_page_names_the_cause(data, code, cause):
    with pytest.raises(UnreadableSourceError, match=cause) as raised:
        read_html(data)
    assert raised.value.code == code


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("<head>", '<head><meta charset="windows-1252">').encode("cp1252"),
    ],
)
def test_encoding_and_line_endings_do_not_change_the_result(encode):
    data = make_page(make_paragraph("Café\nprices: $a+%\nb$"))
    assert read_html(encode(data.decode())).components == read_html(data).components


def test_undefined_macro_is_counted_and_removed():
    result = read_page(
        make_paragraph("On the " + make_error(r"\nth") + "5 day" + make_error(r"\nth")) + make_paragraph("Clean.")
    )
    assert [(c.text, c.confidence) for c in result.components] == [("On the 5 day", 0.7), ("Clean.", 1.0)]
    assert [(d.code, d.count) for d in result.diagnostics] == [("conversion_error", 2)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("birds, " + make_error(r"\eg") + "terns", "birds, e.g. terns"),
        (make_error(r"\cellcolor") + "[HTML]FFFFC7Mean", "Mean"),
        (make_error(r"\pbox") + "11cm Depth", "Depth"),
        ("Reed, " + make_error(r"\bfnm") + "Ada" + make_error(r"\binits") + "A.", "Reed, A."),
        ("Reed, " + make_error(r"\bfnm") + "Ada", "Reed, Ada"),
    ],
)
def test_undefined_macro_is_replaced_by_its_known_output(text, expected):
    assert read_outline(make_paragraph(text)) == [("paragraph", expected)]


def test_undefined_environment_gets_a_run_in_heading():
    assert read_outline(make_error("{IEEEkeywords}") + make_paragraph("sea")) == [("paragraph", "Index Terms—sea")]


def test_image_description_is_removed():
    figure = (
        "<figure>"
        + make_error(r"\Description")
        + make_paragraph("A blue wave.")
        + make_caption("Figure 1:", "Sea")
        + "</figure>"
    )
    assert read_outline(figure) == [("figure", "Sea")]


def test_author_name_above_the_title_is_recovered():
    leaked_author = make_paragraph("[1]" + make_error(r"\fnm") + "A. " + make_error(r"\sur") + "One")
    result = read_page(leaked_author + '<h1 c="title_document">T</h1><div c="authors"></div>' + make_paragraph("Text"))
    assert ([a.name for a in result.metadata.authors], len(result.components)) == (["A. One"], 1)


def test_the_preamble_does_not_leak():
    body = (
        make_paragraph(make_error(r"\newaliascnt") + "x")
        + make_paragraph("label=(0)")
        + '<h1 c="title title_document">T</h1>'
        + make_paragraph("Text")
    )
    assert read_outline(body) == [("paragraph", "Text")]


def test_an_unknown_references_environment_is_a_bibliography():
    body = make_error("{references}") + make_paragraph("Reed, A. 1990, Marsh, 4")
    assert read_outline(body) == [("heading", "References"), ("reference", "Reed, A. 1990, Marsh, 4")]


_HTML_FRAGMENTS = [
    *(f'<span c="{name}">' for name in "theorem proof section itemize item note cite equation figure listing".split()),
    *(f'<div c="{name}">' for name in "abstract authors creator personname biblist bibitem title tag picture".split()),
    *("</span>", "</div>", "<figure>", "</figure>", "<pre>", "<svg>", "<img src=a>", "<math>", "word ", "$x$"),
    *(
        make_paragraph("text"),
        make_caption("Table 1:", "t", "table"),
        make_caption("(a)"),
        make_tabular(["a", "b"]),
        make_note("n"),
    ),
    '<a c="ref" id="a" href="#a">1a</a>',
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(_HTML_FRAGMENTS), max_size=14))
def test_arbitrary_nesting_yields_valid_components(fragments):
    for component in read_page(make_paragraph("Start") + "".join(fragments)).components:
        component.compose_text()
        assert type(component).__name__.lower() == component.type
        assert all(0 <= span.start <= span.end <= len(component.text) for span in component.spans)


def test_page_with_only_an_empty_svg_is_rejected():
    with pytest.raises(UnreadableSourceError, match="contains no paper"):
        read_page(make_paragraph('<svg width="" height=""><g><circle r="8"></circle></g></svg>'))


def test_manually_formatted_bold_title_and_abstract_are_detected():
    title = "Tides of the outer marsh"
    result = read_page(
        make_paragraph(f'<span c="text font_bold">{title}</span>')
        + make_paragraph('<span c="text font_bold">Abstract.</span> Mud moves.')
    )
    assert result.metadata.title == title
    assert [(component.type, component.text) for component in result.components] == [("abstract", "Mud moves.")]
