import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.faulty_readers import wait_for_exit
from support.file_factories import SAMPLE_TEXT, make_html, make_simple_pdf, make_tar, make_tex, read_files, write_files

UDOM = [sys.executable, "-m", "udom"]


@pytest.fixture(autouse=True)
def empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_udom(*arguments):
    result = subprocess.run([*UDOM, *arguments], capture_output=True)
    return result.returncode, result.stdout.decode(), result.stderr.decode().splitlines()


def test_one_paper_prints_markdown_as_utf8_in_any_locale(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    write_files(tmp_path, {"a.html": make_html("Größe → 大")})
    status, output, messages = run_udom("convert", "a.html")
    assert status == 0 and output.startswith("# Moss growth\n") and "Größe → 大" in output
    assert len(messages) == 1 and messages[0].startswith("a: grade ")
    assert list(read_files(tmp_path)) == ["a.html"]


def test_a_bad_paper_does_not_stop_a_batch(tmp_path):
    write_files(tmp_path, {"one/a.html": make_html(), "two/a.tex": make_tex(), "bad.tar": make_tar({"../x.tex": b""})})
    status, output, messages = run_udom("convert", "bad.tar", "one/a.html", "gone", "two/a.tex", "-o", "out", "-j", "1")
    assert (status, output) == (1, "")
    assert messages[0] == "error: bad: the archive's entry '../x.tex' has a path outside the archive"
    assert messages[2].startswith("error: gone: no such file or directory, and neither an arXiv id, a DOI")
    assert messages[4:] == ["2 of 4 papers written to out"]
    file_names = (".udom-origin", "document.json", "document.md")
    assert sorted(read_files(tmp_path / "out")) == [f"{paper}/{name}" for paper in ("a-2", "a") for name in file_names]


def test_arxiv_id_converts_despite_429_missing_html_and_ar5iv_redirect(host, tmp_path):
    pdf_headers = {"Content-Disposition": 'inline; filename="9901001v2.pdf"'}
    host.set_responses("/pdf/hep-th/9901001", (429, b"Rate exceeded."), (200, make_simple_pdf(), pdf_headers))
    host.set_responses("/src/hep-th/9901001v2", make_tar({"a.tex": make_tex()}))
    host.set_responses("/ar5iv/html/hep-th/9901001v2", (307, b"", {"Location": f"{host.url}/abs/hep-th/9901001"}))
    status, _, messages = run_udom("convert", "arXiv:hep-th/9901001", "-o", "out")
    assert status == 0 and "from latex+pdf" in messages[0] and "no HTML" in messages[0]
    first_output = read_files(tmp_path / "out")
    document = json.loads(first_output["hep-th_9901001/document.json"])
    assert (document["id"], document["version"], document["components"][0]["text"]) == (
        "hep-th/9901001",
        2,
        SAMPLE_TEXT,
    )
    assert document["source_stats"]["html"]["status"] == "missing"
    assert "/abs/hep-th/9901001" not in host.requested_paths

    host.requested_paths.clear()
    assert run_udom("convert", "hep-th/9901001", "-o", "out")[0] == 0
    assert (read_files(tmp_path / "out"), host.requested_paths) == (first_output, [])


def test_403_response_stops_the_run(host):
    host.set_responses("/api/query", (403, b"Access denied"))
    status, _, messages = run_udom("convert", "2401.00001", "2401.00002", "-o", "out", "-j", "1")
    assert (status, len(host.requested_paths)) == (1, 1) and "denied access" in messages[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Missing argument"),
        (["a.html", "a.html"], "-o DIR"),
        (["a.html", "--sources", "word"], "pdf, html, latex"),
        (["a.html", "--pdf-engine", "x"], "builtin or docling"),
        (["a.html", "-o", "a.html"], "is a file"),
    ],
)
def test_usage_error_exits_with_status_2(tmp_path, arguments, cause):
    write_files(tmp_path, {"a.html": make_html()})
    status, output, messages = run_udom("convert", *arguments)
    assert (status, output) == (2, "") and cause in messages[-1]


def test_markup_and_escapes_in_names_and_titles_are_not_interpreted(tmp_path):
    write_files(tmp_path, {"a.html": make_html(title="[bold]Moss[/] :smile:")})
    _, _, messages = run_udom("convert", "a.html", "\x1b[2J\ngone", "-o", "out", "-j", "1")
    assert '"[bold]Moss[/] :smile:"' in messages[0] and messages[1].startswith("error:  [2J gone: ")


def test_closed_stdout_pipe_is_not_an_error(tmp_path):
    write_files(tmp_path, {"a.html": make_html()})
    with subprocess.Popen([*UDOM, "convert", "a.html"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (len(process.stderr.readlines()), process.wait()) == (1, 0)


@pytest.mark.skipif(os.name != "posix", reason="signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)])
def test_signal_leaves_no_subprocess_or_output_file(tmp_path, monkeypatch, name, status):
    pids = write_files(tmp_path, {"a.html": make_html(), "pids": b""}) / "pids"
    monkeypatch.setenv("PID_FILE", str(pids))
    script = f"""
import signal, sys; sys.path.append({str(Path(__file__).parents[1])!r})
signal.signal(signal.SIGINT, signal.default_int_handler)
from udom.conversion.engines import ENGINES, Engine
ENGINES["html"]["builtin"] = Engine("support.faulty_readers:hang_in_subprocess")
from udom.cli import main; main()"""
    with subprocess.Popen(
        [sys.executable, "-c", script, "convert", "a.html", "-o", "o"], stderr=subprocess.PIPE
    ) as process:
        while not pids.read_text() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(getattr(signal, name))
        assert (process.stderr.read(), process.wait()) == (b"", status)
    assert wait_for_exit(map(int, pids.read_text().split()))
    assert not (tmp_path / "o").exists()


def test_schema_and_version():
    assert "components" in json.loads(run_udom("schema")[1])["properties"]
    assert run_udom("--version")[1].startswith("udom 0.")


def test_the_viewer_is_written_on_request(tmp_path):
    write_files(tmp_path, {"a.pdf": make_simple_pdf()})
    status, _, messages = run_udom("convert", "a.pdf", "-o", "out", "--viewer")
    written = read_files(tmp_path / "out")
    assert status == 0 and messages[-1] == f"Viewer: {Path('out/viewer.html')}"
    assert "a/document.json" in written and any(name.endswith("page-1.jpg") for name in written)
