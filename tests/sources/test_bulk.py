import gzip
import tarfile

import pytest
from support.file_factories import OTHER_TEXT, make_simple_pdf, make_tar, make_tex, write_files
from support.input_resolution import find_papers

from udom.sources.bundle import BadInput

PDF, OTHER_PDF, SOURCE, GZIPPED_TEX = (
    make_simple_pdf(),
    make_simple_pdf(OTHER_TEXT),
    make_tar({"a.tex": make_tex()}),
    gzip.compress(make_tex()),
)


def make_bulk_tar(files):
    return make_tar(files, "w")


def load_contents(inputs):
    papers = {origin.name: origin.load_sources(("pdf", "latex")) for origin in find_papers(inputs)}
    return {name: [raw.content for raw in paper.sources.values()] for name, paper in papers.items()}


def test_a_pdf_and_its_source_are_paired_across_tars_in_any_order(tmp_path):
    files = {
        "pdf/one.tar": make_bulk_tar({"2401/2401.00002v1.pdf": OTHER_PDF, "2401/2401.00002v2.pdf": PDF}),
        "pdf/two.tar": make_bulk_tar({"2401/2401.00001.pdf": PDF, "2401/2401.00003v1.pdf": PDF}),
        "src/all.tar": make_bulk_tar(
            {"2401/2401.00001.gz": SOURCE, "2401/2401.00002.gz": GZIPPED_TEX, "2401/2401.00003.pdf": OTHER_PDF}
        ),
        "src/old.tar": make_bulk_tar({"9901/hep-th9901001.gz": GZIPPED_TEX, "9901/notes.txt": b""}),
    }
    expected = {
        "2401.00001": [PDF, SOURCE],
        "2401.00002v1": [OTHER_PDF],
        "2401.00002v2": [PDF, GZIPPED_TEX],
        "2401.00003v1": [PDF],
        "hep-th_9901001": [GZIPPED_TEX],
    }
    assert load_contents([write_files(tmp_path, files)]) == expected
    assert load_contents([tmp_path / name for name in reversed(files)]) == expected


def test_truncated_tar_yields_complete_papers_and_error(tmp_path):
    data = make_bulk_tar({"2401/2401.00001.pdf": PDF, "2401/2401.00002.pdf": PDF})
    for end in (data.rindex(b"%PDF") + 9, data.rindex(b"2401/") + 9, data.rindex(b"2401/")):
        bad_input, paper = find_papers([write_files(tmp_path, {"a.tar": data[:end]}) / "a.tar"])
        assert isinstance(bad_input, BadInput) and "cut short" in bad_input.reason
        assert paper.name == "2401.00001"


def test_withdrawn_paper_is_reported(tmp_path):
    (paper,) = find_papers(
        [write_files(tmp_path, {"a.tar": make_bulk_tar({"2401/2401.00001.gz": gzip.compress(b"%auto-ignore")})})]
    )
    assert [failure.message for failure in paper.load_sources(["latex"]).failures] == ["the paper was withdrawn"]


def test_a_compressed_bulk_tar_is_refused(tmp_path):
    (bad_input,) = find_papers([write_files(tmp_path, {"a.tgz": make_tar({"2401/2401.00001.pdf": PDF})})])
    assert "decompress it" in bad_input.reason


def test_source_tar_containing_pdf_is_not_bulk_tar(tmp_path):
    source = make_bulk_tar({"2401.00001.pdf": PDF, "a.tex": make_tex()})
    assert load_contents([write_files(tmp_path, {"a.tar": source}) / "a.tar"]) == {"a": [PDF, source]}


@pytest.mark.parametrize("header", [{"size": "-1536"}, {"GNU.sparse.map": "1,x"}, {"size": "9" * 30}])
def test_invalid_header_ends_tar(tmp_path, header):
    entry = tarfile.TarInfo("2401/odd")
    entry.pax_headers = header
    valid_entries = make_bulk_tar({"2401/2401.00001.gz": GZIPPED_TEX})[:1024]
    write_files(
        tmp_path, {"late.tar": valid_entries + entry.tobuf() + bytes(1024), "early.tar": entry.tobuf() + valid_entries}
    )
    bad_input, paper = find_papers([tmp_path / "late.tar"])
    assert ("damaged" in bad_input.reason, paper.name) == (True, "2401.00001")
    assert [paper.name for paper in find_papers([tmp_path / "early.tar"])] == ["early"]
