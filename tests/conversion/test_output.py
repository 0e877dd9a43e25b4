import json
from pathlib import Path

import pytest
from support.file_factories import read_files, write_files

from udom.conversion.job import ConversionOutput
from udom.conversion.output import DirectoryNameAllocator, write_output
from udom.errors import UdomError


def make_output(text, *images):
    document = {"schema_version": 1, "quality": {}, "source_stats": {}, "components": [{"images": images}]}
    return ConversionOutput(json.dumps(document).encode(), text, dict.fromkeys(images, text), summary=None)


def test_rerun_replaces_only_files_that_udom_wrote(tmp_path):
    user_files = {"paper.pdf": b"theirs", "figures/plot.png": b"theirs"}
    write_output(make_output(b"old", "figures/fig-1.png", "figures/fig-2.png"), write_files(tmp_path, user_files))
    write_output(new := make_output(b"new", "figures/fig-1.png"), tmp_path)
    assert read_files(tmp_path) == user_files | {
        "document.json": new.json,
        "document.md": b"new",
        "figures/fig-1.png": b"new",
    }


@pytest.mark.parametrize("name", ["document.md", "document.json", "figures/fig-1.png"])
def test_user_file_is_never_replaced(tmp_path, name):
    with pytest.raises(UdomError, match="already exists"):
        write_output(make_output(b"new", "figures/fig-1.png"), write_files(tmp_path, {name: b"{}"}))
    assert read_files(tmp_path) == {name: b"{}"}


def test_an_earlier_document_cannot_claim_files_outside_its_figures(tmp_path):
    document_json = make_output(b"", "../a.txt", "figures/../b.txt", "b.txt").json
    write_files(tmp_path, {"a.txt": b"", "out/b.txt": b"", "out/figures/c": b"", "out/document.json": document_json})
    write_output(make_output(b"new"), tmp_path / "out")
    assert {"a.txt", "out/b.txt"} < read_files(tmp_path).keys()


@pytest.mark.parametrize("rerun", [False, True])
@pytest.mark.parametrize(("fault", "raised"), [(OSError(28, "No space"), UdomError), (KeyboardInterrupt, None)])
def test_failed_write_leaves_the_directory_unchanged(tmp_path, monkeypatch, rerun, fault, raised):
    if rerun:
        write_output(make_output(b"old", "figures/fig-1.png"), tmp_path / "moss")
    before, write = (read_files(tmp_path), list(tmp_path.iterdir())), Path.write_bytes

    def fail_on_document(path, data):
        if path.name == "document.json":
            raise fault
        write(path, data)

    monkeypatch.setattr(Path, "write_bytes", fail_on_document)
    with pytest.raises(raised or fault):
        write_output(make_output(b"new", "figures/fig-1.png"), tmp_path / "moss")
    assert (read_files(tmp_path), list(tmp_path.iterdir())) == before


def test_directory_names_are_distinct_and_safe():
    names = DirectoryNameAllocator()
    requested = ["a", "A", "a", "a-2", "..", "x/y:z", "con", "é" * 200, "\x1b[2J"]
    expected = ["a", "A-2", "a-3", "a-2-2", "__", "x_y_z", "_con", "é" * 100, "_[2J"]
    assert [names.allocate_name(name) for name in requested] == expected
