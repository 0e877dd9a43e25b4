import json
import shlex

import pytest
import typer
from support import library as library_support
from support import store as store_support

from udom.cli import app

COMMAND = typer.main.get_command(app)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    directory = tmp_path_factory.mktemp("library")
    with library_support.open_library(directory / "home") as library:
        library_support.add_sample_papers(library, directory)
        library_support.store_document(
            library, library.document("mosses"), "../odd", title="Red \x1b[31m\x9b\ntitle", doi=None
        )
    return directory / "home"


@pytest.fixture
def udom(home, capfd, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run_command(line):
        with pytest.raises(SystemExit) as exit_info:
            COMMAND.main([*shlex.split(line), "--home", str(home)], "udom")
        return exit_info.value.code, *capfd.readouterr()

    return run_command


@pytest.mark.parametrize(
    ("line", "expected_text", "key"),
    [
        ("outline sample", "- eq:2, eq:3", "sections"),
        ("show sample 'Eq. (2)'", "sample eq:2, p. 1, grade A: 2.1 Functions", "text"),
        ("show mosses", "RETRACTED", "text"),
        ("context sample eq:2", "[thm:1, p. 1] Let $f$", "definitions"),
        ("table 2401.00002v1 tab:1", "Soaking      64.0    30.5", "parts"),
        ("quote 'it is hard to beat'", "sample sec:1:p2, p. 1", "matches"),
        ("cited-by sample", "[sec:1:p1] We integrate growth", "citing"),
        ("compare mosses 2401.00002", "66.0  64.0  differs", "values"),
        ("diff 2401.00002", "Soaking, Frost: 30.5 -> 35.0", "changes"),
    ],
)
def test_each_command_prints_text_or_json(udom, line, expected_text, key):
    status, output, _ = udom(line)
    assert status == 0 and expected_text in output
    assert json.loads(udom(f"{line} --json")[1])[key]


def test_diff_prints_each_edit_on_its_own_line(tmp_path, capfd):
    with library_support.open_library(tmp_path) as library:
        texts = (f"- 𝔸 [-1] {word} e^{{+}}" for word in ("small", "large"))
        store_support.put_papers(
            library.store,
            *(store_support.make_paper_write("note", version, text) for version, text in enumerate(texts, 1)),
        )
    COMMAND.main(["diff", "note", "--home", str(tmp_path)], "udom", standalone_mode=False)
    assert capfd.readouterr().out.splitlines()[-4:] == ["    - 𝔸 [-1]", "  - small", "  + large", "    e^{+}"]


def test_list_applies_filters_and_strips_control_characters(udom):
    lines = udom("list")[1].splitlines()
    assert len(lines) == 5 and "RETRACTED: On Mosses" in lines[3]
    assert [paper["version"] for paper in json.loads(udom("list --json --year 2020- --all-versions")[1])] == [1, 3]
    assert udom("list --json --year 1990")[1] == "[]\n"
    assert udom("list --year 1990")[1:] == ("", "The year filter hid 3 papers with no year.\nno paper matches\n")
    assert not {"\x1b", "\x9b"} & set(udom("list")[1] + udom("list --json")[1] + udom("outline ../odd")[1])


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("show nothing", 1, "no paper 'nothing' is stored"),
        ("show sample 'Table 7'", 1, "it has tab:1"),
        ("show sample --budget 0", 2, "budget must be from 20"),
        ("list --year soon", 2, "--year takes"),
        ("list --tenant nobody", 1, "no tenant 'nobody'"),
        ("quote 'nobody ever wrote such words' sample", 1, "sample does not say this"),
        ("compare sample", 2, "from 2 to 10"),
        ("export", 2, "specify either papers"),
        ("export --all", 2, "-o DIR"),
    ],
)
def test_failure_prints_one_line(udom, line, status, message):
    exit_status, output, messages = udom(line)
    assert (exit_status, output) == (status, "") and message in messages and messages.count("\n") == 1


def test_export_writes_to_stdout_file_and_directory(udom, tmp_path):
    papers = {json.loads(line)["paper"] for line in udom("export --all -f chunks")[1].splitlines()}
    assert papers == {"../odd", "2401.00002", "Mosses", "sample"}
    assert udom("export sample -o table.csv")[0] == 0
    assert (tmp_path / "table.csv").read_bytes().startswith("\ufeffPanels,".encode())
    assert udom("export nothing sample ../odd -o out")[0] == 1
    written = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")}
    assert written == {"table.csv", "out/sample/sample.md", "out/sample/figures/fig-1.png", "out/odd/odd.md"}


def test_image_writes_png(udom, tmp_path):
    assert udom("image sample eq:1 -o eq.png")[0] == 0 and (tmp_path / "eq.png").read_bytes().startswith(b"\x89PNG")
