import importlib
import shutil
from pathlib import Path
from subprocess import CompletedProcess

import pytest
from support.builders import make_document, make_paragraph, make_parse_result

SAMPLE_DIRECTORY = Path(__file__).parents[2] / "examples" / "sample"
BASELINE = {"UDOM": {"fidelity": 95.0, "leaked_sentences": 0, "cpu_ratio": 1.0, "cpu_seconds": 0.8}}
PAGE_WORDS = [
    (10, 10, "Moss"),
    (30, 10, "grows"),
    (50, 10, "slow-"),
    (10, 20, "ly"),
    (10, 40, "Stones"),
    (30, 40, "stay"),
]


@pytest.fixture
def import_benchmark(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, []),
        ({"fidelity": 99.0, "cpu_ratio": 0.2}, []),
        ({"fidelity": 94.8, "cpu_ratio": 1.2, "cpu_seconds": 9}, []),
        ({"fidelity": 94.5}, ["UDOM: fidelity went from 95 to 94.5"]),
        ({"leaked_sentences": 1}, ["UDOM: leaked_sentences went from 0 to 1"]),
        ({"cpu_ratio": 1.5}, ["UDOM: cpu_ratio went from 1 to 1.5"]),
    ],
)
def test_regression_is_a_change_beyond_the_tolerance(import_benchmark, change, expected):
    assert import_benchmark("baseline").find_regressions(BASELINE, {"UDOM": BASELINE["UDOM"] | change}) == expected


def test_missing_metric_is_a_regression(import_benchmark):
    assert import_benchmark("baseline").find_regressions({"UDOM": {"tables": 90}}, {}) == [
        "UDOM: tables was 90, and is not measured now"
    ]


def test_quick_check_compares_only_the_scores_of_its_runs(import_benchmark):
    baseline = {"UDOM": {"fidelity": 95.0, "cpu_ratio": 1.0}, "UDOM, damaged": {"mean_loss": 0.1}}
    assert import_benchmark("baseline").select_scores(baseline, {"UDOM"}) == {"UDOM": {"fidelity": 95.0}}


def test_command_writes_a_baseline_and_fails_on_a_regression(import_benchmark, monkeypatch, tmp_path, capsys):
    run = import_benchmark("run")
    (paper := tmp_path / "papers" / "one").mkdir(parents=True)
    (paper / "paper.pdf").touch()
    (paper / "facts.json").touch()

    def run_main(fidelity, option):
        monkeypatch.setattr(run, "run_udom", lambda papers, work, quick: {"UDOM": {"fidelity": fidelity}})
        monkeypatch.setattr("sys.argv", ["run.py", str(paper.parent), option, str(tmp_path / "base.json"), "--peers"])
        run.main()

    run_main(95, "--write")
    assert "| UDOM |  | 95.0 |" in capsys.readouterr().out
    run_main(96, "--check")
    with pytest.raises(SystemExit, match="fidelity went from 95 to 90"):
        run_main(90, "--check")
    paper.rename(paper.with_name("two"))
    with pytest.raises(SystemExit, match="2"):
        run_main(96, "--check")


@pytest.mark.parametrize(("bottom", "expected"), [(25, True), (5, False), (15, False), (45, False)])
def test_paragraph_boxes_must_contain_its_words_and_few_others(import_benchmark, bottom, expected):
    paragraph = {
        "type": "paragraph",
        "text": r"Moss grows $\alpha$ slowly",
        "spans": [{"type": "math", "start": 11, "end": 19}],
        "position": {"boxes": [{"page": 1, "x0": 0, "y0": 0, "x1": 60, "y1": bottom}]},
    }
    assert import_benchmark("measures").check_paragraph_boxes([paragraph], [PAGE_WORDS]) == [expected]


def test_an_invalid_span_stops_the_run(import_benchmark, monkeypatch, tmp_path):
    run = import_benchmark("run")
    monkeypatch.setattr(run.subprocess, "run", lambda command, check: CompletedProcess(command, 0))
    converted = make_document(make_parse_result("latex", [make_paragraph("Let $x$ be real.")]))
    (path := tmp_path / "one" / "document.json").parent.mkdir()
    path.write_text(converted.model_dump_json())
    run.convert_papers([path.parent], "latex", tmp_path)

    converted.components[0].spans[0].start = 0
    path.write_text(converted.model_dump_json())
    with pytest.raises(SystemExit, match=r"one, front:p1: math span \[0, 7\) covers 'Let"):
        run.convert_papers([path.parent], "latex", tmp_path)


def test_the_document_with_the_pdf_is_scored_if_the_html_is_another_paper(import_benchmark, tmp_path):
    run = import_benchmark("run")
    (paper := tmp_path / "one").mkdir()
    shutil.copy(SAMPLE_DIRECTORY / "paper.pdf", paper)
    paragraphs = "".join(
        f'<div class="ltx_para"><p class="ltx_p">Moss number {index} grows slowly on northern walls in rain.</p></div>'
        for index in range(60)
    )
    (paper / "paper.html").write_text(
        '<!DOCTYPE html><html><body><article class="ltx_document">'
        f'<h1 class="ltx_title ltx_title_document">Moss</h1>{paragraphs}</article></body></html>'
    )
    run.convert_papers([paper], "pdf,html", output_directory := tmp_path / "out")
    assert len(list(output_directory.glob("*/document.json"))) == 2

    run.copy_markdown_by_pdf_hash([paper], output_directory)
    markdown = (output_directory / "one.md").read_text("utf-8").lower()
    assert "trapezoidal" in markdown
    assert "moss" not in markdown


def test_a_citation_needs_targets_that_exist(import_benchmark):
    spans = [{"type": "citation", "targets": targets} for targets in (["ref:1"], [], ["ref:1", "ref:9"])]
    components = [{"id": "p", "type": "paragraph", "spans": spans}, {"id": "ref:1", "type": "reference"}]
    assert import_benchmark("measures").check_citation_targets(components) == [True, False, False]


def test_a_figure_needs_files_that_exist(import_benchmark, tmp_path):
    (tmp_path / "a.png").touch()
    figures = [{"type": "figure", "images": images} for images in (["a.png"], [], ["b.png"])]
    assert import_benchmark("measures").check_figure_images(figures, tmp_path) == [True, False, False]
