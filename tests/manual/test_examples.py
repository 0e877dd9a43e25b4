"""Run the examples of the README and the manual, with the sample paper substituted for every paper."""

import ast
import asyncio
import inspect
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import typer
from support.arxiv_responses import build_feed
from support.embedding_model import write_embedding_model
from support.file_factories import make_html, make_tar, read_files
from support.server import run_server

import udom
from udom.cli import app

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "examples" / "sample"
ROOT_COMMAND = typer.main.get_command(app)
ARXIV_IDS = ["1706.03762v5", "1706.03762v7", "hep-th/9711200v3", "2401.00001v1", "2412.19437v2", "2501.12948v1"]
# Such a command is only parsed: it runs until it is stopped, or needs what other tests provide.
PARSE_ONLY_COMMAND = re.compile(
    r"udom (serve|mcp|worker|cluster)|completion|docling|postgresql://|arXiv_pdf|PMC\d|10\.\d{4}/|\bID\b|run-\d|\$"
)
# tests/tools/test_export.py runs these, with an embedding model.
NEEDS_EMBEDDING_MODEL = re.compile("langchain|llama_index")


def iter_examples(path):
    """Yield the language and text of each example in the Markdown file: a Python block or one command line."""
    for language, block in re.findall(r"^ *```(\w*)\n(.*?)^ *```", path.read_text("utf-8"), re.S | re.M):
        if language == "python" and not NEEDS_EMBEDDING_MODEL.search(block):
            yield "python", textwrap.dedent(block)
        for line in block.replace("\\\n", "").splitlines() if language in ("", "sh") else []:
            for part in line.split("&&"):
                if match := re.fullmatch(r"\s*(?:\.venv/bin/)?((udom|curl) .*)", part):
                    yield match[2], match[1]


DOCUMENTATION_PAGES = [
    path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if any(iter_examples(path))
]


def split_command_line(line):
    """Split `line` into arguments, without its comment and output redirection."""
    arguments = shlex.split(line, comments=True)
    return arguments[
        : min((arguments.index(operator) for operator in (">", "|", "&") if operator in arguments), default=None)
    ]


def assert_command_parses(line):
    command, arguments = ROOT_COMMAND, split_command_line(line)[1:]
    while arguments and arguments[0] in getattr(command, "commands", {}):
        command = command.commands[arguments.pop(0)]
    if command is not ROOT_COMMAND and "--help" not in arguments:
        assert not hasattr(command, "commands"), line
        command.make_context("udom", arguments)
    else:
        assert arguments[0].startswith("--") or command is not ROOT_COMMAND, line


def iter_commands(command=ROOT_COMMAND, name="udom"):
    yield name, command
    for subcommand_name, subcommand in getattr(command, "commands", {}).items():
        yield from iter_commands(subcommand, f"{name} {subcommand_name}")


@pytest.mark.parametrize("name", dict(iter_commands()))
def test_command_help_has_valid_examples(name, capfd):
    with pytest.raises(SystemExit) as exit_info:
        ROOT_COMMAND.main([*name.split()[1:], "--help"], "udom")
    examples = re.findall(r"^    (udom .*)", capfd.readouterr().out.partition("Examples:")[2], re.M)
    assert exit_info.value.code == 0 and examples
    for example in examples:
        assert example.startswith(name)
        assert_command_parses(example)


@pytest.fixture(scope="module")
def example_directory(tmp_path_factory):
    """A directory with the files and the store that the examples refer to."""
    directory = tmp_path_factory.mktemp("desk")
    for name in ("examples/sample", "paper", "papers/one", "folder"):
        shutil.copytree(SAMPLE, directory / name)
    shutil.copy(SAMPLE / "paper.pdf", directory / "thesis.pdf")
    shutil.make_archive(directory / "overleaf", "zip", SAMPLE / "source")
    (directory / "papers/two.html").write_bytes(make_html())
    (directory / "article.nxml").write_text(
        "<article><front><article-meta><title-group><article-title>Moss</article-title></title-group></article-meta>"
        f"</front><body><sec><title>Growth</title><p>{'Moss grows slowly on walls. ' * 40}</p></sec></body></article>"
    )
    (directory / "library.bib").write_text("@misc{a, eprint = {1706.03762}, archivePrefix = {arXiv}}")
    write_embedding_model(directory / "model")
    with udom.Library(home=directory / "home", database_url="", nats_url="", jobs=1) as library:
        library.add(SAMPLE)
        library.store.create_tenant("lab")
        with library.store.open_writer() as writer:
            entry = writer.load_paper_write(library.paper("sample"))
            for name, causes in {"scan-0042": ["text_lost"], **dict.fromkeys(ARXIV_IDS, ())}.items():
                entry.document.id, _, version = name.partition("v")
                entry.document.version, entry.fingerprint = int(version) if version else None, ""
                entry.origin, entry.causes = '{"kind": "arxiv"}', dict.fromkeys(causes, "for the example")
                writer.put_paper(entry, corpus="reading")
                writer.add_to_corpus("thesis", entry.document.id, entry.document.version)
    return directory


@pytest.mark.parametrize("path", DOCUMENTATION_PAGES, ids=lambda path: path.name)
def test_documented_examples_run(path, example_directory, host, tmp_path, monkeypatch, capfd):
    shutil.copytree(example_directory, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UDOM_MODEL", str(tmp_path / "model"))
    monkeypatch.setenv("UDOM_JOBS", "1")
    host.set_responses("/api/query", build_feed(*ARXIV_IDS[1:]))
    for paper in ARXIV_IDS:
        host.set_responses(f"/pdf/{paper}", (SAMPLE / "paper.pdf").read_bytes())
        host.set_responses(f"/src/{paper}", make_tar(read_files(SAMPLE / "source")))
    with udom.Library() as library, run_server(library) as url:
        for language, example in iter_examples(path):
            example = re.sub(r"(http://)?(localhost|127\.0\.0\.1):8000", url, example)
            if cause := re.search(r'cause[ =]"?(\w+)', example):
                with library.store.open_writer() as writer:
                    writer.set_review_causes("2501.12948", 1, {cause[1]: "for the example"})
            if language == "python":
                run_python_example(example)
            elif language == "udom":
                run_command_example(example, capfd)
            elif url in example and "$" not in example and sys.platform != "win32":
                subprocess.run([*split_command_line(example), "--fail", "--silent", "--show-error"], check=True)
        for batch in library.batches.list_reports():
            assert library.batches.wait(batch.id).ok


def run_python_example(example):
    result = eval(compile(example, "example", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), {})
    if inspect.iscoroutine(result):
        asyncio.run(result)


def run_command_example(example, capfd):
    assert_command_parses(example)
    if not PARSE_ONLY_COMMAND.search(shlex.join(split_command_line(example))):
        with pytest.raises(SystemExit) as exit_info:
            ROOT_COMMAND.main(split_command_line(example)[1:], "udom")
        assert exit_info.value.code == 0, f"{example}\n{capfd.readouterr().err}"
