import os
import subprocess
import sys

import pytest
from support.file_factories import make_html, make_simple_pdf, make_tex, write_files
from support.observers import OtlpCollector, get_span_paths

STEPS = ("loading", "pdf", "html", "latex", "fusion", "figures", "scoring", "finishing")


@pytest.fixture
def papers(tmp_path, monkeypatch):
    monkeypatch.setenv("UDOM_HOME", str(tmp_path / "home"))
    files = {
        "moss/paper.pdf": make_simple_pdf(),
        "moss/paper.html": make_html(),
        "moss/main.tex": make_tex(),
        "cut/paper.pdf": make_simple_pdf()[:40],
    }
    return write_files(tmp_path / "papers", files)


def run_udom(*arguments, **variables):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from udom.cli import main; main()"
    command = [sys.executable, "-c", script, *map(str, arguments), "--jobs=1"]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


@pytest.mark.parametrize("command", ["convert", "ingest"])
def test_each_paper_of_a_local_run_has_one_trace(papers, command):
    out = ["-o", papers.parent / "out"] if command == "convert" else []
    with OtlpCollector() as collector:
        run_udom(command, papers, *out, OTEL_EXPORTER_OTLP_ENDPOINT=collector.url, OTEL_SERVICE_NAME="reader")
    spans, steps = collector.get_paper_spans("moss"), STEPS if out else (*STEPS, "storage")
    assert get_span_paths(spans) == sorted(["paper", *(f"paper/{step}" for step in steps)])
    assert {(span.attributes["paper_id"], "batch_id" in span.attributes) for span in spans} == {("moss", not out)}
    assert {(span.resource["service.name"], span.error) for span in spans} == {("reader", "")}
    assert "PDF" in next(span.error for span in collector.get_paper_spans("cut") if span.name == "paper")


def test_telemetry_libraries_are_not_imported_by_default(papers):
    modules = run_udom("ingest", papers / "moss").stdout.split()
    assert "udom.telemetry.tracing" in modules and not {"opentelemetry", "prometheus_client"} & set(modules)


def test_invalid_otel_setting_does_not_fail_conversion(papers):
    result = run_udom("convert", papers / "moss", OTEL_TRACES_EXPORTER="otlp", OTEL_EXPORTER_OTLP_PROTOCOL="grpc")
    assert result.returncode == 0 and "must be http/protobuf" in result.stderr
