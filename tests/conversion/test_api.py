import gzip
import hashlib
import subprocess
import sys

import pytest
from support.file_factories import SAMPLE_TEXT, make_html, make_simple_pdf, make_tex, make_zip, read_files, write_files

import udom


def test_convert_returns_the_document_that_it_writes(tmp_path):
    directory = write_files(
        tmp_path / "moss", {"main.tex": make_tex(), "main.pdf": make_simple_pdf(), "main.html": make_html()}
    )
    document = udom.convert(directory, tmp_path / "out")
    assert isinstance(document, udom.Document)
    assert (document.id, document.title, list(document.source_stats)) == (
        "moss",
        "Moss growth",
        ["html", "latex", "pdf"],
    )
    assert [component.text for component in document.components] == [SAMPLE_TEXT]
    files = read_files(tmp_path / "out")
    assert files.pop("moss/.udom-origin")
    assert files == {
        "moss/document.json": udom.to_json(document).encode(),
        "moss/document.md": udom.to_markdown(document).encode(),
    }
    assert list(udom.convert(directory, sources=["html"]).source_stats) == ["html"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_non_utf8_file_name_is_converted(tmp_path):
    write_files(tmp_path, {"caf\udce9.tex": make_tex()})
    assert udom.convert(tmp_path / "caf\udce9.tex").id == "caf?"


@pytest.mark.parametrize(
    ("source", "content"),
    [
        ("pdf", gzip.compress(make_simple_pdf())),
        ("latex", gzip.compress(make_tex())),
        ("latex", make_zip({"Moss/a.tex": make_tex()})),
    ],
    ids=["pdf", "gzip", "zip"],
)
def test_compressed_file_type_is_detected_by_content(tmp_path, source, content):
    document = udom.convert(write_files(tmp_path, {"download": content}) / "download")
    assert [(component.source, component.text) for component in document.components] == [(source, SAMPLE_TEXT)]
    assert document.source_stats[source].sha256 == hashlib.sha256(content).hexdigest()


def test_pdf_overrides_an_ar5iv_page_of_an_older_version(host):
    host.set_responses("/pdf/2401.00001v2", make_simple_pdf(f"{SAMPLE_TEXT} Cushions grew by 4.75 mm."))
    host.set_responses("/ar5iv/html/2401.00001v2", make_html(f"{SAMPLE_TEXT} Cushions grew by 9.25 mm."))
    markdown = udom.to_markdown(udom.convert("2401.00001v2"))
    assert "4.75 mm" in markdown and "9.25" not in markdown


def test_failures_are_udom_errors(tmp_path):
    write_files(tmp_path, {"a.html": make_html(), "b.html": make_html()})
    with pytest.raises(udom.UdomError, match="contains 2 papers"):
        udom.convert(tmp_path)
    with pytest.raises(udom.UdomError, match=r"^a: the input has no PDF$"):
        udom.convert(tmp_path / "a.html", sources="pdf")


def test_script_needs_no_main_guard_and_working_directory_is_not_importable(tmp_path):
    script = b"import udom\nprint(udom.convert('a.html').title)"
    write_files(tmp_path, {"run.py": script, "paper/a.html": make_html(), "paper/pickle.py": b"raise SystemExit"})
    run = subprocess.run(
        [sys.executable, "-Wdefault", tmp_path / "run.py"], cwd=tmp_path / "paper", capture_output=True
    )
    assert (run.stdout.splitlines(), run.stderr) == ([b"Moss growth"], b"")


def test_the_package_and_the_help_import_nothing_heavy():
    script = "import sys, udom.cli; print({'pydantic', 'rich', 'httpx', 'udom.model'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"set()"
