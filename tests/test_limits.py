"""Tests of the limits in docs/limits.md, at each limit and just above it. Only multi-megabyte limits are lowered."""

import gzip
import io
import json
import tarfile
import zipfile
from contextlib import closing
from functools import partial

import httpx
import pytest
from PIL import Image
from support import html_pages, latex_documents, pdf_builder
from support.article_factories import make_jats
from support.arxiv_responses import build_feed
from support.file_factories import make_simple_pdf, make_tar, make_tex, make_zip, write_files
from support.input_resolution import find_papers
from support.server import run_server
from support.store import make_paper_write, put_papers

import udom
from udom.config import Settings
from udom.conversion.converter import Converter
from udom.errors import UdomError
from udom.math import is_renderable, normalize_formula
from udom.readers.docling import read_docling_json
from udom.readers.jats import read_jats
from udom.readers.latex.bibliography.database import BibDatabase
from udom.readers.pdf.page import file as pdf_file
from udom.rendering.figures.crop_options import CropOptions
from udom.rendering.figures.images import convert_raster_image
from udom.sources import archives, lists
from udom.sources.arxiv.listing import ArxivQuery, search_arxiv
from udom.sources.bundle import MEGABYTE, BadInput
from udom.sources.local import locations, tree
from udom.sources.web import client, responses
from udom.store import Store, archive
from udom.text import xml_parser


def assert_limit(limit, attempt, expected_message):
    """Assert that `attempt(limit)` succeeds and `attempt(limit + 1)` fails with `expected_message`.

    `attempt` signals failure by raising `UdomError` or returning a truthy value.
    """

    def get_error_text(size):
        try:
            return str(attempt(size) or "")
        except UdomError as error:
            return str(error)

    assert get_error_text(limit) == ""
    assert expected_message in get_error_text(limit + 1)


def collect_fetch_errors(url):
    with closing(Converter(Settings.load(sources="pdf"), pool=None)) as converter:
        return [failure.message for failure in converter.load_sources(*converter.resolve_inputs([url])).failures]


def collect_load_errors(path, source):
    (paper,) = find_papers([path])
    return paper.reason if isinstance(paper, BadInput) else paper.load_sources([source]).failures


def get_unpack_error(data):
    return archives.unpack_latex(data)[1]


def build_plain_tar(files):
    return make_tar(files, "w")


# Files and archives


def test_file_size_limit(monkeypatch, tmp_path):
    monkeypatch.setattr(locations, "MAX_SOURCE_BYTES", MEGABYTE)
    assert_limit(
        MEGABYTE,
        lambda size: collect_load_errors(write_files(tmp_path, {"a.pdf": make_simple_pdf().ljust(size)}), "pdf"),
        "limit of 1 MB",
    )


@pytest.mark.parametrize("pack", [build_plain_tar, make_zip, None])
@pytest.mark.parametrize(
    ("name", "limit", "files", "message"),
    [
        ("MAX_TEX_BYTES", MEGABYTE, lambda size: {"a.tex": make_tex().ljust(size)}, "limit of 1 MB"),
        (
            "MAX_UNPACKED_BYTES",
            MEGABYTE,
            lambda size: {"a.tex": make_tex("{b}"), "b.png": bytes(size - len(make_tex("{b}")))},
            "1 MB",
        ),
        (
            "MAX_FILES",
            5,
            lambda size: {"a.tex": make_tex(), **{f"{index}.bbl": b"" for index in range(size - 1)}},
            "entries",
        ),
    ],
)
def test_archive_and_source_tree_limits(monkeypatch, tmp_path, pack, name, limit, files, message):
    for module in (archives, tree):
        monkeypatch.setattr(module, name, limit)
    if pack:
        assert_limit(limit, lambda size: get_unpack_error(pack(files(size))), message)
    else:
        assert_limit(
            limit, lambda size: collect_load_errors(write_files(tmp_path, files(size)) / "a.tex", "latex"), message
        )


def test_decompressed_size_limit():
    assert_limit(
        MEGABYTE, lambda size: archives.decompress_data(gzip.compress(bytes(size)), MEGABYTE)[1], "limit of 1 MB"
    )


def test_tar_header_size_limit(monkeypatch):
    monkeypatch.setattr(archives, "_MAX_HEADER_BYTES", 10 * tarfile.BLOCKSIZE + 9)
    assert_limit(
        9,
        lambda size: get_unpack_error(build_plain_tar({f"{index}.tex": b"x" for index in range(size)})),
        "list of entries is larger",
    )


def test_tex_data_file_size_limit(tmp_path):
    def attempt(size):
        write_files(tmp_path, {"a.tex": make_tex(r"\verbatiminput{b.csv}"), "b.csv": b"1".ljust(size)})
        return "b.csv" not in tree.read_tree_of_main_file(tmp_path / "a.tex")[0]

    assert_limit(4 * MEGABYTE, attempt, "True")


def test_directory_depth_limit(tmp_path):
    assert_limit(
        32,
        lambda size: collect_load_errors(
            write_files(tmp_path / str(size), {"a/" * size + "b.pdf": make_simple_pdf()}), "pdf"
        ),
        "limit of 32",
    )


def test_list_file_size_limit(monkeypatch):
    monkeypatch.setattr(lists, "MAX_LIST_BYTES", 1000)
    assert_limit(
        1000, lambda size: lists.read_list(b"2401.00001".ljust(size), "ids", None)[1:], "larger than the limit"
    )


def test_list_cell_accepts_ten_thousand_authors():
    identifiers = lists.read_list(b"arxiv,authors\n2401.00001," + b"A. Abel (Moss Institute); " * 10_000, "ids", None)
    assert list(map(str, identifiers)) == ["2401.00001"]


# Readers


def test_pdf_page_count_limit():
    assert_limit(
        2000,
        lambda size: pdf_file.load_pdf(pdf_builder.build_pdf(*[pdf_builder.PageBuilder()] * size)).pages[size:],
        "the limit is 2000",
    )


def test_pdf_word_count_limit(monkeypatch):
    monkeypatch.setattr(pdf_file, "MAX_RUNS", 3)
    assert_limit(3, lambda size: pdf_file.load_pdf(make_simple_pdf("moss " * size)).pages[1:], "more than 3 words")


def test_image_pixel_limit():
    def attempt(size):
        Image.new("1", (8000, size)).save(stream := io.BytesIO(), "PNG", compress_level=1)
        return convert_raster_image(stream.getvalue(), CropOptions()) is None

    assert_limit(10_000, attempt, "True")


@pytest.mark.parametrize(
    ("read", "tag"),
    [(html_pages.read_page, "span"), (html_pages.read_page, "div"), (lambda body: read_jats(make_jats(body)), "sec")],
)
@pytest.mark.parametrize("depth", [1000, 5000])
def test_markup_nesting_limit(read, tag, depth):
    def read_nested(size):
        return read(f"<{tag}>" * size + "<p>Deep words.</p>" + f"</{tag}>" * size)

    assert read_nested(50).components[-1].text == "Deep words."
    with pytest.raises(UdomError, match="nested hundreds deep"):
        read_nested(depth)


def test_docling_nesting_limit():
    def read_nested(size):
        texts = [
            {"self_ref": str(index), "label": "text", "text": "Moss", "children": [{"$ref": str(index + 1)}]}
            for index in range(size)
        ]
        document = {"schema_name": "DoclingDocument", "body": {"children": [{"$ref": "0"}]}, "texts": texts}
        return read_docling_json(json.dumps(document).encode())

    assert len(read_nested(50).components) == 50
    with pytest.raises(UdomError, match="nested hundreds deep"):
        read_nested(1000)


def test_xml_text_node_size_limit():
    assert_limit(
        10**7, lambda size: xml_parser.parse_xml(b"<a>%b</a>" % (b"a" * size)).unknown_entities, "megabytes long"
    )


def test_foreach_iteration_limit():
    for last in (2000, 2001):
        assert latex_documents.render_document(rf"\foreach \x in {{1,...,{last}}}{{\x;}}").endswith(";1999;2000;")


def test_include_depth_limit():
    def attempt(size):
        files = {f"{index}.tex": rf"\input{{{index + 1}}}" for index in range(1, size)} | {f"{size}.tex": "Deep."}
        return latex_documents.parse_document(r"First. \input{1}", files=files).diagnostics

    assert_limit(15, attempt, "includes are nested over 15 deep")


def test_latex_construct_nesting_limit():
    assert_limit(
        60,
        lambda size: latex_documents.parse_document("First. " + r"\footnote{a" * size + "}" * size).diagnostics,
        "nested too deeply",
    )


def test_latex_group_nesting_limit():
    def attempt(size):
        return latex_documents.parse_document(
            "{" * (size - 2) + r"\begin{center}Deep.\end{center}" + "}" * (size - 2)
        ).diagnostics

    assert_limit(1000, attempt, "nested too deeply")


def test_macro_recursion_limit():
    def attempt(size):
        loop = rf"\newcount\n\def\again{{\advance\n1 \ifnum\n<{size} \expandafter\again\fi}}"
        return latex_documents.parse_document(r"\again Done.", loop).diagnostics

    assert_limit(3000, attempt, "expands without end")


def test_column_span_limit():
    for requested_span, expected_span in ((200, 200), (201, 200)):
        cells = "&".join("a" * 201)
        (table,) = latex_documents.parse_document(
            rf"\begin{{tabular}}{{l}}\multicolumn{{{requested_span}}}{{c}}{{b}}\\{cells}\end{{tabular}}"
        ).components
        assert table.grids[0].cells[0].colspan == expected_span


def test_formula_length_limit():
    assert_limit(100_000, lambda size: not is_renderable("x".ljust(size)), "True")


def test_formula_depth_limit():
    assert_limit(40, lambda size: "bm" in normalize_formula("{" * (size - 2) + r"\bm{x}" + "}" * (size - 2)), "True")


def test_bibliography_entry_limit():
    def attempt(size):
        database = BibDatabase(["".join(f"@misc{{k{index}, year=1}}" for index in range(size))])
        assert len(database.get_cited_entries(["*"])) == 5000
        return database.warnings

    assert_limit(5000, attempt, "Only the first 5000 of 5001")


# Downloads


@pytest.mark.parametrize("has_content_length", [True, False])
def test_download_size_limit(host, monkeypatch, has_content_length):
    def attempt(size):
        host.set_responses(
            f"/{size}.pdf", (200, make_simple_pdf().ljust(size), {"Content-Length": size} if has_content_length else {})
        )
        return collect_fetch_errors(f"{host.url}/{size}.pdf")

    monkeypatch.setattr(responses, "MAX_SOURCE_BYTES", MEGABYTE)
    assert_limit(MEGABYTE, attempt, "limit of 1 MB")


def test_redirect_count_limit(host):
    host.set_responses("/0.pdf", make_simple_pdf())
    for index in range(10):
        host.set_responses(f"/{index + 1}.pdf", (302, b"", {"Location": f"/{index}.pdf"}))
    assert_limit(7, lambda size: collect_fetch_errors(f"{host.url}/{size}.pdf"), "redirects in a loop")


def test_retry_after_limit(host, monkeypatch):
    def attempt(size):
        host.set_responses(f"/{size}.pdf", (429, b"", {"Retry-After": size}), make_simple_pdf())
        return collect_fetch_errors(f"{host.url}/{size}.pdf")

    monkeypatch.setattr(client.HttpClient, "_sleep_unless_stopped", lambda *_: None)
    assert_limit(300, attempt, "refusing requests")


def test_arxiv_query_result_limit(host):
    def attempt(size):
        host.set_responses("/api/query", build_feed("2401.00001v1", total=size))
        with closing(Converter(Settings.load(), pool=None)) as converter:
            return getattr(
                next(search_arxiv(ArxivQuery(f"moss{size}"), converter.get_http_client(), converter.get_arxiv_hosts())),
                "reason",
                "",
            )

    assert_limit(1000, attempt, "matches 1,001 papers")


# The store, its tools and the server


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    with udom.Library(home=tmp_path_factory.mktemp("limits"), model="none") as limits_library:
        put_papers(limits_library.store, *(make_paper_write(f"moss{index}") for index in range(11)), corpus="plants")
        yield limits_library


@pytest.mark.parametrize(
    ("limit", "call", "message"),
    [
        (1000, lambda library, size: library.search("moss", limit=10, offset=size - 10), "hits 0 to 1000"),
        (5000, lambda library, size: library.find_quote("Moss grows slowly".ljust(size)), "5,000 characters"),
        (1000, lambda library, size: library.cited_by("moss1", limit=size), "to 1,000"),
        (10**6, lambda library, size: library.read("moss1", budget=size), "to 1,000,000"),
        (10, lambda library, size: library.compare([f"moss{index}" for index in range(size)]), "2 to 10 papers"),
        (
            300,
            lambda library, size: put_papers(library.store, make_paper_write("fern"), corpus="a" * size),
            "1 to 300 characters",
        ),
        (63, lambda library, size: library.store.create_tenant("a" * size), "63"),
    ],
)
def test_tool_argument_limits(library, limit, call, message):
    assert_limit(limit, lambda size: call(library, size) and None, message)


@pytest.mark.parametrize(
    ("name", "member"),
    [("_MAX_MANIFEST_BYTES", "corpus.json"), ("_MAX_DOCUMENT_BYTES", "papers/"), ("_MAX_PAPER_FILE_BYTES", "files/")],
)
def test_corpus_export_member_size_limits(monkeypatch, tmp_path, name, member):
    with Store(tmp_path / "udom.db") as store:
        put_papers(store, make_paper_write("moss"), corpus="plants")
        store.export_corpus("plants", path := tmp_path / "plants.zip")
        with zipfile.ZipFile(path) as export:
            size = sum(
                member_info.file_size for member_info in export.infolist() if member_info.filename.startswith(member)
            )
        monkeypatch.setattr(archive, name, size)
        assert store.import_corpus(path).unchanged == 1
        monkeypatch.setattr(archive, name, size - 1)
        with pytest.raises(UdomError, match="the limit is"):
            store.import_corpus(path)


def test_corpus_export_compression_ratio_limit(tmp_path):
    def attempt(size):
        store.export_corpus("plants", path := tmp_path / "plants.zip")
        with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as export:
            export.writestr("padding", bytes(size * MEGABYTE))
        return store.import_corpus(path).kept

    with Store(tmp_path / "udom.db") as store:
        put_papers(store, make_paper_write("moss"), corpus="plants")
        assert_limit(22, attempt, "more than 100 times its size")


@pytest.fixture(scope="module")
def request_error_text(library):
    """Provide a function that sends a request and returns the body of an error response, or ""."""
    with run_server(library, upload_limit=MEGABYTE) as url, httpx.Client(base_url=url, timeout=120) as http:

        def send_request(method, path, **options):
            response = http.request(method, path, **options)
            return response.text if response.is_error else ""

        yield send_request


def test_request_body_size_limit(request_error_text):
    def attempt(size):
        body = b'{"cause": "none"}'.ljust(size)
        return request_error_text(
            "POST", "/api/reviews/rerun", content=body, headers={"Content-Type": "application/json"}
        )

    assert "too_large" not in attempt(MEGABYTE)
    assert "larger than the limit of 1 MB" in attempt(MEGABYTE + 1)


def test_upload_size_and_file_count_limits(request_error_text):
    """Use a wrong field name, so that the parts are parsed but start no batch."""
    upload = partial(request_error_text, "POST", "/api/uploads")
    for files, message in (
        ([("other", ("a", bytes(MEGABYTE - 200)))], "each file as 'files'"),
        ([("other", ("a", bytes(MEGABYTE)))], "larger than the limit of 1 MB"),
        ([("other", ("a", b""))] * 2000, "each file as 'files'"),
        ([("other", ("a", b""))] * 2001, "Maximum number of files is 2000"),
    ):
        assert message in upload(files=files)


@pytest.mark.parametrize(
    ("path", "limit"),
    [
        ("papers?limit=", 1000),
        ("search?query=moss&limit=", 100),
        ("search?query=moss&offset=", 900),
        ("read?paper=moss1&budget=", 100_000),
    ],
)
def test_rest_pagination_limits(request_error_text, path, limit):
    assert_limit(limit, lambda size: request_error_text("GET", f"/api/{path}{size}"), str(limit))
