"""Every document in a directory, archive or upload is converted, belongs to a paper, or is reported as skipped."""

import json
import random
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import pytest
from support.file_factories import (
    OTHER_TEXT,
    SAMPLE_TEXT,
    make_figure_pdf,
    make_html,
    make_simple_pdf,
    make_tar,
    make_tex,
    make_zip,
    write_files,
)

import udom as udom_package
from udom.sources.origin import deserialize_origin
from udom.sources.uploads import Upload
from udom.tools.library import Library

on_sqlite = pytest.mark.parametrize("location", ["sqlite"], indirect=True)

DIRECTORIES = ["", "", "2024", "2024/nlp", "images", "graphics", "course_files", "src"]


@dataclass
class GeneratedInput:
    random: random.Random
    files: dict[str, bytes] = field(default_factory=dict)
    expected_sources: dict[str, list[str]] = field(default_factory=dict)  # by the marker word in the paper's text
    expected_skipped: set[str] = field(default_factory=set)

    def create_text(self, *sources):
        marker = "marker" + "".join(self.random.choices("bcdghkmnprstvwxz", k=8))
        self.expected_sources[marker] = sorted(sources)
        words = SAMPLE_TEXT.split()
        return " ".join([marker, *self.random.sample(words, len(words))])


def add_pdf(generated, stem):
    generated.files[f"{stem}.pdf"] = make_simple_pdf(generated.create_text("pdf"))


def add_page(generated, stem):
    generated.files[f"{stem}.html"] = make_html(generated.create_text("html"))


def add_tex_with_pdf(generated, stem):
    text = generated.create_text("latex", "pdf")
    pdf_suffix = generated.random.choice([".pdf", "-final.pdf"])
    generated.files |= {f"{stem}.tex": make_tex(text), stem + pdf_suffix: make_simple_pdf(text)}


def add_tex_with_figure_and_include(generated, stem):
    name = PurePosixPath(stem).name
    generated.files |= {
        f"{stem}.tex": make_tex(f"\\input{{{name}-body}} \\includegraphics{{{name}-plot}}"),
        f"{stem}-body.tex": generated.create_text("latex").encode(),
        f"{stem}-plot.pdf": make_figure_pdf(),
        f"{stem}-plot.tex": make_tex("", "standalone"),
    }


def add_unrelated_pair(generated, stem):
    add_pdf(generated, stem)
    generated.files[f"{stem}.tex"] = make_tex(generated.create_text("latex"))


def add_source_archive(generated, stem):
    text = generated.create_text("latex", "pdf")
    generated.files[f"{stem}.tar.gz"] = make_tar(
        {"main.tex": make_tex(text), "main.pdf": make_simple_pdf(text), "a.pdf": make_figure_pdf()}
    )


def add_zip_of_papers(generated, stem):
    name = PurePosixPath(stem).name
    members = {
        f"{name}a.pdf": make_simple_pdf(generated.create_text("pdf")),
        f"{name}b.pdf": make_simple_pdf(generated.create_text("pdf")),
    }
    generated.files[f"{stem}.zip"] = make_zip(members | {f"{name}.docx": b"x"})
    generated.expected_skipped.add(f"{name}.docx")


def add_unsupported_document(generated, stem):
    suffix, content = generated.random.choice([(".docx", make_zip({"a": b""})), (".html", b"<html>"), (".xml", b"")])
    generated.files[stem + suffix] = content
    generated.expected_skipped.add(PurePosixPath(stem).name + suffix)


FACTORIES = [
    add_pdf,
    add_page,
    add_tex_with_pdf,
    add_tex_with_figure_and_include,
    add_unrelated_pair,
    add_source_archive,
    add_zip_of_papers,
    add_unsupported_document,
]


def generate_input(seed):
    generated = GeneratedInput(random.Random(seed))
    for index, add_files in enumerate(FACTORIES + generated.random.choices(FACTORIES, k=3)):
        add_files(generated, str(PurePosixPath(generated.random.choice(DIRECTORIES), f"item{index}")))
    return generated


@on_sqlite
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("container", ["directory", "archive", "upload"])
def test_each_document_of_a_random_input_is_accounted_for(store, batches, reviews, tmp_path, container, seed):
    generated = generate_input(f"{container}-{seed}")
    inputs = {
        "directory": lambda: [write_files(tmp_path / "input", generated.files)],
        "archive": lambda: [write_files(tmp_path, {"input.zip": make_zip(generated.files)}) / "input.zip"],
        "upload": lambda: [Upload(name, content) for name, content in generated.files.items()],
    }[container]()
    report = batches.ingest(*inputs)

    stored_items = batches.list_items(report.id, fate="stored")
    actual_sources = {}
    for item in stored_items:
        text = " ".join(component.text for component in store.load_document(item.paper).components)
        (marker,) = (marker for marker in generated.expected_sources if marker in text)
        actual_sources[marker] = item.sources
    assert actual_sources == generated.expected_sources
    assert len(stored_items) == len(store.list_papers()) == len(generated.expected_sources)
    problems = report.skipped + (report.failures if container == "upload" else [])
    assert sorted(PurePosixPath(problem.input).name for problem in problems) == sorted(generated.expected_skipped)
    assert all(problem.message for problem in problems) and report.done == len(stored_items) + len(problems)
    assert container != "upload" or str(tmp_path) not in report.model_dump_json()

    assert batches.ingest(*inputs).papers["unchanged"] == len(stored_items)
    assert reviews.rerun(*(item.paper for item in stored_items)).papers["unchanged"] == len(stored_items)


def test_origins_of_release_0_1_load(tmp_path):
    package = make_zip({"a.xml": b"<article><front><article-meta/></front></article>", "a.pdf": make_simple_pdf()})
    write_files(tmp_path, {"a.tex": make_tex(), "letter.tex": make_tex("x"), "package.zip": package})
    locations = {"latex": [str(tmp_path), "a.tex", "letter.tex"], "pdf": str(tmp_path / "package.zip")}
    paper = deserialize_origin(
        {"kind": "local", "name": "a", "places": locations, "extent": None}, "a", None
    ).load_sources(["pdf", "latex"])
    assert (paper.sources["pdf"].content, list(paper.sources["latex"].content)) == (
        make_simple_pdf(),
        ["a.tex", "letter.tex"],
    )


@on_sqlite
def test_a_skipped_document_is_named_and_is_no_failure(location, tmp_path, udom, caplog):
    directory = write_files(tmp_path / "moss", {"moss.html": make_html(), "notes.docx": b"x"})
    message = f"{directory / 'notes.docx'}: .docx files are not supported"

    status, output, errors = udom("convert", directory)
    assert (status, SAMPLE_TEXT in output, f"skipped: {message}" in errors) == (0, True, True)
    status, output, errors = udom("ingest", directory, "--json")
    assert (status, f"skipped: {message}" in errors) == (0, True)
    assert [problem["cause"] for problem in json.loads(output)["skipped"]] == ["unsupported_format"]
    assert udom_package.convert(directory).title == "Moss growth" and message in caplog.text
    with Library(jobs=1, retries=0) as library:
        assert any("notes.docx was skipped" in warning for warning in library.add(directory).warnings)
        assert message in (library.batches.get_directory("last") / "report.txt").read_text()


@on_sqlite
def test_removing_a_paper_deletes_its_uploaded_tex_and_keeps_that_of_others(location, tmp_path):
    files = {"a.tex": make_tex("\\input{body}"), "body.tex": SAMPLE_TEXT.encode(), "b.tex": make_tex(OTHER_TEXT)}
    with Library(jobs=1, retries=0) as library:
        library.ingest(*(Upload(name, content) for name, content in files.items()))
        library.remove("a")
        assert [path.name for path in (tmp_path / "home/uploads").rglob("*.tex")] == ["b.tex"]
        assert library.reviews.rerun("b").papers["unchanged"] == 1
