"""Archive entries that share a name, and backup copies, are converted or reported."""

import zipfile

import pytest
from support.file_factories import OTHER_TEXT, make_simple_pdf, make_tex, write_files
from support.input_resolution import find_papers

from udom.sources.bundle import SkippedInput

pytestmark = [
    pytest.mark.filterwarnings("ignore:Duplicate name"),
]


def write_zip(path, name, contents):
    with zipfile.ZipFile(path, "w") as archive:
        for content in contents:
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_pdfs_with_one_name_are_all_stored(store, batches, tmp_path):
    first, second = make_simple_pdf(), make_simple_pdf(OTHER_TEXT)
    batches.ingest(write_zip(tmp_path / "a.zip", "p.pdf", [first, second, second]))
    assert {paper.name: store.load_pdf(paper.name) for paper in store.list_papers()} == {
        "p-duplicate1": first,
        "p": second,
    }


def test_superseded_tex_entry_is_reported(tmp_path):
    _, skipped = find_papers([write_zip(tmp_path / "a.zip", "main.tex", [make_tex(), make_tex(OTHER_TEXT)])])
    assert isinstance(skipped, SkippedInput) and skipped.cause == "duplicate"


@pytest.mark.parametrize("name", ["a.pdf.bak", "b.PDF~", "b.pdf.part"])
def test_backup_of_a_document_is_reported(tmp_path, name):
    write_files(tmp_path, {"a.pdf": make_simple_pdf(), name: make_simple_pdf(OTHER_TEXT), "plot.py.bak": b"pass"})
    _, skipped = find_papers([tmp_path])
    assert isinstance(skipped, SkippedInput) and name in repr(skipped)
