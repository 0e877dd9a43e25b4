import sys
from contextlib import closing

import psutil
import pytest
from support.file_factories import SAMPLE_TEXT, make_html, make_simple_pdf, make_tex, write_files

from udom.config import Settings
from udom.conversion.converter import Converter
from udom.conversion.engines import ENGINES, Engine
from udom.conversion.executor import LocalExecutor
from udom.conversion.job import ConversionJob, build_output
from udom.conversion.retry import convert_with_fallbacks
from udom.errors import UdomError
from udom.execution.pool import SubprocessPool
from udom.model import Diagnostic, Metadata
from udom.sources.bundle import RawSource, SourceBundle


@pytest.fixture(scope="module")
def pool():
    with closing(SubprocessPool()) as pool:
        yield pool


def convert_with_faulty_reader(
    pool, reader, *, faulty_source="html", is_only_source=False, seconds=60, megabytes=2048, limit_multiplier=1
):
    sources = {faulty_source: RawSource(make_html())} | ({} if is_only_source else {"latex": RawSource(make_tex())})
    latex_engine = Engine("udom.readers.latex:read_latex", limit_multiplier=limit_multiplier)
    engines = {faulty_source: Engine(f"support.faulty_readers:{reader}"), "latex": latex_engine}
    job = ConversionJob(SourceBundle(Metadata(id="moss"), sources), engines, False, seconds, megabytes, build_output)
    return convert_with_fallbacks(job, LocalExecutor(pool)).parse_document()


@pytest.mark.parametrize(
    ("reader", "limits", "code", "message"),
    [
        ("raise_key_error", {}, "reader_failed", "the HTML reader failed (KeyError: 'moss')"),
        ("exit_process", {}, "reader_failed", "the HTML reader crashed (exit status 11)"),
        (
            "hang_forever",
            {"seconds": 0.2, "limit_multiplier": 300},
            "over_limit",
            "the HTML reader exceeded the time limit of 0.2 s",
        ),
        ("exhaust_memory", {"megabytes": 300}, "over_limit", "the HTML reader exceeded the memory limit of 300 MB"),
        ("return_invalid_component", {}, "reader_failed", "fusing the HTML with the rest failed (AttributeError"),
    ],
)
def test_faulty_reader_fails_only_its_source(pool, reader, limits, code, message):
    document = convert_with_faulty_reader(pool, reader, **limits)
    assert [component.text for component in document.components] == [SAMPLE_TEXT]
    assert document.source_stats["html"].status == "failed"
    assert document.diagnostics[0].code == code and document.diagnostics[0].message.startswith(message)


def test_with_no_source_left_the_error_names_the_cause(pool):
    with pytest.raises(UdomError, match=r"^the HTML reader crashed"):
        convert_with_faulty_reader(pool, "exit_process", is_only_source=True)


@pytest.mark.parametrize("reader", ["exit_process", "return_invalid_component"])
def test_fallbacks_do_not_modify_the_job(pool, reader):
    paper = SourceBundle(Metadata(id="moss"), {"html": RawSource(make_html()), "latex": RawSource(make_tex())})
    engines = {"html": Engine(f"support.faulty_readers:{reader}"), "latex": ENGINES["latex"]["builtin"]}
    output = convert_with_fallbacks(ConversionJob(paper, engines, True, 60, 2048, build_output), LocalExecutor(pool))
    assert output.summary.used_sources == ["latex"]
    assert (list(paper.sources), paper.failures) == (["html", "latex"], [])


def test_scanned_pdf_error_suggests_docling(pool):
    with pytest.raises(UdomError, match="The PDF is a scan; the docling extra reads scans"):
        convert_with_faulty_reader(pool, "raise_scanned_error", faulty_source="pdf", is_only_source=True)


def test_subprocess_is_reused_and_replaced_if_it_dies_while_idle(pool):
    def get_reader_pid():
        return int(
            convert_with_faulty_reader(pool, "print_to_stdout", is_only_source=True)
            .components[0]
            .text.split()[-1]
            .rstrip(".")
        )

    first_pid = get_reader_pid()
    assert get_reader_pid() == first_pid
    psutil.Process(first_pid).kill()
    assert get_reader_pid() != first_pid


def test_page_of_unknown_version_requires_a_readable_pdf(pool):
    version_diagnostic = Diagnostic(code="other_version", severity="info", source="html", message="")
    paper = SourceBundle(
        Metadata(id="moss"), {"pdf": RawSource(b""), "html": RawSource(make_html(), [version_diagnostic])}
    )
    engines = {"pdf": Engine("support.faulty_readers:raise_key_error"), "html": ENGINES["html"]["builtin"]}
    with pytest.raises(UdomError, match="may be of another version"):
        convert_with_fallbacks(ConversionJob(paper, engines, False, 60, 2048, build_output), LocalExecutor(pool))


def test_ambiguous_pdf_beside_latex_is_opened_only_in_a_subprocess(pool, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    directory = write_files(tmp_path, {"main.tex": make_tex(), "final.pdf": make_simple_pdf()})
    (paper,) = Converter(Settings.load(), pool).resolve_inputs([directory])
    assert paper.locations["pdf"].name == "final.pdf"
