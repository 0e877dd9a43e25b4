"""When a changed file replaces a stored paper, and when both are kept."""

import pytest
from support.file_factories import make_tex, write_files
from support.pdf_factories import make_pdf, make_prose

from udom.sources.uploads import Upload

pytestmark = pytest.mark.parametrize("location", ["sqlite"], indirect=True)
TEMPLATE_TEXT = (
    "All procedures were approved by the ethics committee of the university hospital. Written informed consent was "
    "obtained from all participants before enrolment in the study. Data were analysed with standard software."
)
ASPIRIN_RESULT = "Aspirin reduced recurrent stroke among 412 elderly patients followed for two years."
INSULIN_RESULT = "Pumps lowered glycated haemoglobin across 88 school children during summer camp."


def make_report(title="Case report", author="Ann Lee", result=ASPIRIN_RESULT):
    preamble = rf"\documentclass{{article}}\title{{{title}}}\author{{{author}}}"
    return rf"{preamble}\begin{{document}}\maketitle {TEMPLATE_TEXT} {result}\end{{document}}".encode()


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"title": "Insulin pumps", "result": INSULIN_RESULT}, "stored"),
        ({"result": INSULIN_RESULT}, "stored"),
        ({"title": "Case report 2", "result": ASPIRIN_RESULT.replace("412", "97")}, "stored"),
        ({"author": "Bo Chen", "result": ASPIRIN_RESULT.replace("412", "97")}, "stored"),
        ({"title": "Aspirin in stroke"}, "replaced"),
        ({"title": "Case Report", "result": ASPIRIN_RESULT.replace("412", "421")}, "replaced"),
        ({"result": f"{ASPIRIN_RESULT} {INSULIN_RESULT}"}, "replaced"),
    ],
)
def test_shared_template_does_not_make_a_revision(store, batches, changes, expected):
    batches.ingest(Upload("main.tex", make_report()))
    report = batches.ingest(Upload("main.tex", make_report(**changes)))
    assert [item.status for item in batches.list_items(report.id)] == [expected]
    assert store.count_papers() == (2 if expected == "stored" else 1)


@pytest.mark.parametrize("changed_name", ["main.tex", "other.tex"])
def test_paper_is_stored_once_after_its_directory_gains_another(store, batches, tmp_path, changed_name):
    directory, text = tmp_path / "study", make_prose(1)
    write_files(directory, {"paper.pdf": make_pdf([[text]], stamp=None), "main.tex": make_tex(text)})
    batches.ingest(directory)
    (directory / changed_name).write_bytes(make_tex(make_prose(2)))
    for _ in range(2):
        batches.ingest(directory)
        assert (
            store.count_papers() == 2
            and " ".join(part.text for part in store.load_document("study").components) == text
        )
