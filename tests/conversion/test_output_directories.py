import json

import pytest
from support.file_factories import make_tex, read_files, write_files
from support.pdf_factories import PDFS_WITH_SAME_STAMP, make_prose

import udom
from udom.cli import app
from udom.conversion.output import ORIGIN_FILE

FIRST, SECOND = make_prose(1), make_prose(2)


def run_convert(*arguments):
    with pytest.raises(SystemExit) as exit_info:
        app(["convert", *map(str, arguments)], prog_name="udom")
    assert exit_info.value.code == 0


def read_texts(directory):
    paths = directory.glob("*/document.json")
    return {path.parent.name: json.loads(path.read_bytes())["components"][0]["text"] for path in paths}


def test_each_paper_keeps_its_own_directory_across_runs(tmp_path):
    write_files(tmp_path, {"a/paper.tex": make_tex(FIRST), "b/paper.tex": make_tex(SECOND)})
    first, second, output = tmp_path / "a/paper.tex", tmp_path / "b/paper.tex", tmp_path / "out"
    run_convert(first, "-o", output)
    udom.convert(second, output)
    assert read_texts(output) == {"paper": FIRST, "paper-2": SECOND}

    second.write_bytes(make_tex(f"{SECOND} Revised."))
    run_convert(second, first, "-o", output)
    udom.convert(write_files(tmp_path / "moved", {"paper.tex": make_tex(FIRST)}) / "paper.tex", output)
    assert read_texts(output) == {"paper": FIRST, "paper-2": f"{SECOND} Revised."}

    second.write_bytes(make_tex(unrelated := make_prose(3)))
    run_convert(second, "-o", output)
    assert read_texts(output) == {"paper": FIRST, "paper-2": f"{SECOND} Revised.", "paper-3": unrelated}


def test_similar_file_from_another_path_gets_another_directory(tmp_path):
    for name in ("full", "excerpt"):
        udom.convert(
            write_files(tmp_path / name, {"paper.pdf": PDFS_WITH_SAME_STAMP[name]}) / "paper.pdf", tmp_path / "out"
        )
    documents = (json.loads((tmp_path / "out" / name / "document.json").read_bytes()) for name in ("paper", "paper-2"))
    assert [document["source_stats"]["pdf"]["pages"] for document in documents] == [4, 2]


@pytest.mark.parametrize("name", ["paper/notes.txt", "Paper/document.md", "paper"])
def test_users_own_directory_or_file_is_left_alone(tmp_path, name):
    output = write_files(tmp_path / "out", {name: b"mine"})
    for _ in range(2):
        udom.convert(write_files(tmp_path, {"paper.tex": make_tex(FIRST)}) / "paper.tex", output)
    assert read_texts(output) == {"paper-2": FIRST}
    assert {path: data for path, data in read_files(output).items() if not path.startswith("paper-2")} == {
        name: b"mine"
    }


def test_output_may_go_beside_the_sources(tmp_path):
    for text in (FIRST, f"{FIRST} Revised."):
        udom.convert(write_files(tmp_path / "papers/moss", {"main.tex": make_tex(text)}), tmp_path / "papers")
        assert read_texts(tmp_path / "papers") == {"moss": text}


def test_output_with_no_origin_record_is_matched_by_content(tmp_path):
    path, output = tmp_path / "paper.tex", tmp_path / "out"
    for text in (FIRST, SECOND, f"{FIRST} Revised."):
        path.write_bytes(make_tex(text))
        udom.convert(path, output)
        for record in output.glob(f"*/{ORIGIN_FILE}"):
            record.unlink()
    assert read_texts(output) == {"paper": f"{FIRST} Revised.", "paper-2": SECOND}
