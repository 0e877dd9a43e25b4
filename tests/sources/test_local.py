import gzip
import json
import tarfile
from pathlib import Path

import pytest
from support.article_factories import make_jats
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
from support.input_resolution import find_papers

from udom.conversion.engines import select_main_files
from udom.sources.bundle import SkippedInput
from udom.sources.local.locations import LocalPaper, TreeLocation, get_display_path, strip_file_suffixes

ALL_SOURCES = ("pdf", "html", "latex", "jats")
PDF, PAGE, TEX, TAR, FIGURE, OTHER_PDF = (
    make_simple_pdf(),
    make_html(),
    make_tex(),
    make_tar({"a.tex": make_tex()}),
    make_figure_pdf(),
    make_simple_pdf(OTHER_TEXT),
)
OTHER_TEX = make_tex(OTHER_TEXT)
DOCLING = b'{"schema_name": "DoclingDocument"}'

# The files of the directory "top", and the expected files of each paper, with "tree" for a LaTeX tree. "skipped" lists
# the documents that are reported instead.
DIRECTORY_CASES = {
    "three sources": (
        {"paper.pdf": PDF, "paper.html": PAGE, "source.tar.gz": TAR, "notes.json": DOCLING, "README.md": TEX},
        {"top": "paper.pdf paper.html source.tar.gz"},
    ),
    "any names": ({"a": PDF, "b.txt": PAGE, "c.GZ": gzip.compress(TEX)}, {"top": "a b.txt c.GZ"}),
    "PDFs": (
        {"a.pdf": PDF, "b.PDF": PDF, "index.html": b"<html>"},
        {"a": "a.pdf", "b": "b.PDF", "skipped": "index.html"},
    ),
    "by stem": ({"a.pdf": PDF, "a.tar.gz": TAR, "b.pdf": PDF}, {"a": "a.pdf a.tar.gz", "b": "b.pdf"}),
    "by id": (
        {"2401.00001v2.pdf": PDF, "arXiv-2401.00001v2.tar.gz": TAR, "2401.00002.html": PAGE},
        {"2401.00001v2": "2401.00001v2.pdf arXiv-2401.00001v2.tar.gz", "2401.00002": "2401.00002.html"},
    ),
    "folders": ({"a/paper.pdf": PDF, "b/source.tar.gz": TAR}, {"a": "a/paper.pdf", "b": "b/source.tar.gz"}),
    "one directory below": ({"a/paper.pdf": PDF}, {"a": "a/paper.pdf"}),
    "a directory for each source": ({"pdf/a.pdf": PDF, "source/main.tex": TEX}, {"top": "pdf/a.pdf tree"}),
    "a tree that the PDF prints": ({"a.pdf": PDF, "unpacked/main.tex": TEX}, {"top": "a.pdf tree"}),
    "a tree of another paper": ({"a.pdf": OTHER_PDF, "b/main.tex": TEX}, {"a": "a.pdf", "b": "tree"}),
    "figures": ({"main.tex": make_tex("\\includegraphics{a}"), "a.pdf": PDF, "unused.pdf": FIGURE}, {"top": "tree"}),
    "figures beside the tree": ({"src/main.tex": TEX, "art/a.pdf": FIGURE, "b.pdf": FIGURE}, {"top": "tree"}),
    "compiled": ({"Study.tex": TEX, "study.pdf": PDF, "a.pdf": FIGURE}, {"top": "study.pdf tree"}),
    "compiled and renamed": ({"main.tex": TEX, "final.pdf": PDF, "x.html": PAGE}, {"top": "final.pdf x.html tree"}),
    "a generic name": ({"main.tex": TEX, "paper.pdf": make_simple_pdf("Short.")}, {"top": "paper.pdf tree"}),
    "a figure named like the main file": (
        {"a.tex": make_tex("\\includegraphics{a}"), "a.pdf": FIGURE},
        {"top": "tree"},
    ),
    "a short paper beside a tree": (
        {"a/main.tex": TEX, "b.pdf": make_simple_pdf("Short.")},
        {"a": "tree", "b": "b.pdf"},
    ),
    "XML and its PDF": ({"fulltext.xml": make_jats(), "fulltext.pdf": PDF}, {"top": "fulltext.pdf fulltext.xml"}),
    "XML named otherwise": (
        {"a.nxml": make_jats(), "b.pdf": PDF, "sitemap.xml": b"<set/>"},
        {"top": "b.pdf a.nxml", "skipped": "sitemap.xml"},
    ),
    "XML with a supplement": (
        {"a.xml": make_jats(), "b.pdf": OTHER_PDF, "c.pdf": PDF},
        {"a": "c.pdf a.xml", "b": "b.pdf"},
    ),
    "XML of another paper": ({"a.xml": make_jats(), "b.pdf": OTHER_PDF}, {"a": "a.xml", "b": "b.pdf"}),
    "a manual": ({"main.tex": TEX, "manual.pdf": OTHER_PDF}, {"top": "tree", "manual": "manual.pdf"}),
    "a compiled picture": (
        {"main.tex": TEX, "a.tex": make_tex("", "standalone"), "a.pdf": FIGURE},
        {"top": "tree", "skipped": "a.tex"},
    ),
    "a compiled letter": (
        {"main.tex": TEX, "letter.tex": make_tex("Dear editor"), "letter.pdf": PDF},
        {"top": "tree", "skipped": "letter.pdf letter.tex"},
    ),
    "unpacked in place": ({"main.tex": TEX, "source.tar.gz": TAR}, {"top": "tree", "skipped": "source.tar.gz"}),
    "a shelf with notes": (
        {"notes.tex": TEX} | {f"{name}.pdf": OTHER_PDF for name in "abcd"},
        {"notes": "tree"} | {name: f"{name}.pdf" for name in "abcd"},
    ),
    "a zip of data": (
        {"a.pdf": PDF, "a.tar.gz": TAR, "data.zip": make_zip({"a.csv": b""})},
        {"top": "a.pdf a.tar.gz", "skipped": "data.zip"},
    ),
    "a saved reading": ({"docling.json": DOCLING}, {"top": "docling.json"}),
    "a saved reading beside its PDF": (
        {"docling.json": DOCLING, "moss.pdf": PDF},
        {"top": "moss.pdf", "skipped": "docling.json"},
    ),
    "a damaged PDF": ({"paper.pdf": b"", "paper.html": PAGE}, {"top": "paper.pdf paper.html"}),
    "two TeX documents": ({"a.tex": TEX, "b.tex": OTHER_TEX}, {"a": "tree", "b": "tree"}),
    "one stem, two documents": ({"a.tex": TEX, "a.pdf": OTHER_PDF}, {"a": "a.pdf", "a-latex": "tree"}),
    "generic names, two documents": (
        {"paper.pdf": OTHER_PDF, "paper.html": PAGE, "source.tar.gz": TAR},
        {"top": "paper.pdf", "top-html": "paper.html source.tar.gz"},
    ),
    "an unrelated archive": ({"a.pdf": OTHER_PDF, "b.tar.gz": TAR}, {"a": "a.pdf", "b": "b.tar.gz"}),
    "a scan beside an archive": ({"a.pdf": make_simple_pdf(""), "b.tar.gz": TAR}, {"a": "a.pdf", "b": "b.tar.gz"}),
    "a scan with the same stem": ({"a.pdf": make_simple_pdf(""), "a.tar.gz": TAR}, {"top": "a.pdf a.tar.gz"}),
    "papers below a tree": ({"notes.tex": TEX, "2023/b.pdf": OTHER_PDF}, {"notes": "tree", "2023": "2023/b.pdf"}),
    "a build directory": ({"main.tex": TEX, "build/main.pdf": PDF}, {"top": "build/main.pdf tree"}),
    "papers in asset directories": (
        {"images/a.pdf": PDF, "course_files/b.pdf": OTHER_PDF, "images/c.pdf": FIGURE},
        {"a": "images/a.pdf", "b": "course_files/b.pdf", "skipped": "images/c.pdf"},
    ),
    "an included preamble": (
        {"main.tex": b"\\input{head}\\begin{document}x\\end{document}", "head.tex": b"\\documentclass{article}"},
        {"top": "tree"},
    ),
    "a figure source": (
        {"main.tex": make_tex("\\includegraphics{art/a}"), "art/a.tex": make_tex("x"), "art/a.pdf": FIGURE},
        {"top": "tree"},
    ),
    "a cited paper": (
        {"main.tex": make_tex(SAMPLE_TEXT + "\\cite{b}"), "b.pdf": OTHER_PDF},
        {"top": "tree", "b": "b.pdf"},
    ),
    "a paper named like an include": (
        {"a.tex": make_tex(SAMPLE_TEXT + "\\input{parts/b}"), "parts/b.tex": b"x", "b.tex": OTHER_TEX},
        {"a": "tree", "b": "tree"},
    ),
    "a supplement": ({"a.tex": TEX, "supplement_2.tex": OTHER_TEX}, {"top": "tree", "skipped": "supplement_2.tex"}),
    "a paper named like a letter": (
        {"a.tex": TEX, "dose-response.tex": OTHER_TEX},
        {"a": "tree", "dose-response": "tree"},
    ),
    "declared main files": (
        {"a.tex": TEX, "b.tex": OTHER_TEX, "c.tex": TEX, "00README.XXX": b"a.tex toplevelfile\nb.tex toplevelfile\n"},
        {"top": "tree", "skipped": "c.tex"},
    ),
    "unsupported formats": (
        {
            "a.pdf": PDF,
            "b.docx": make_zip({"a.xml": b""}),
            "c.txt": SAMPLE_TEXT.encode(),
            "data.txt": b"1 2",
            "d.xml": b"",
        },
        {"top": "a.pdf", "skipped": "b.docx c.txt d.xml"},
    ),
    "a zip of PDFs": (
        {"x.zip": make_zip({"a.pdf": PDF, "b.pdf": OTHER_PDF})},
        {"a": "x.zip/a.pdf", "b": "x.zip/b.pdf"},
    ),
    "a PDF packed with its LaTeX": ({"x.zip": make_zip({"a.tex": TEX, "a.pdf": PDF})}, {"top": "x.zip/a.pdf x.zip"}),
    "a PDF inside and outside": (
        {"x.zip": make_zip({"a.tex": TEX, "a.pdf": PDF}), "x.pdf": PDF},
        {"top": "x.pdf x.zip", "skipped": "x.zip/a.pdf"},
    ),
    "a submission with a manual": (
        {"source.tar.gz": make_tar({"a.tex": TEX, "b.tex": make_tex("x"), "manual.pdf": OTHER_PDF})},
        {"top": "source.tar.gz", "skipped": "source.tar.gz/b.tex source.tar.gz/manual.pdf"},
    ),
    "nested archives": (
        {"x.zip": make_zip({"a.tar.gz": TAR, "b.zip": make_zip({"c.pdf": OTHER_PDF})})},
        {"a": "x.zip/a.tar.gz", "b": "x.zip/b.zip/c.pdf"},
    ),
    "a link in an archive": (
        {"x.tar.gz": make_tar({"a.pdf": PDF, "b.pdf": (tarfile.SYMTYPE, "a.pdf")})},
        {"top": "x.tar.gz/a.pdf", "skipped": "x.tar.gz/b.pdf"},
    ),
}


@pytest.mark.parametrize("case", DIRECTORY_CASES)
def test_directory_files_are_grouped_into_papers(tmp_path, case):
    files, expected = DIRECTORY_CASES[case]
    root = write_files(tmp_path / "top", files)
    actual = {}
    for origin in find_papers([root]):
        if isinstance(origin, SkippedInput):
            actual.setdefault("skipped", []).append(Path(origin.name).relative_to(root).as_posix())
        else:
            assert origin.name not in actual
            actual[origin.name] = [
                "tree"
                if isinstance(location, TreeLocation)
                else get_display_path(location).relative_to(root).as_posix()
                for location in origin.locations.values()
            ]
    assert {name: " ".join(paths) for name, paths in actual.items()} == expected


def load_only_paper(path):
    (paper,) = (origin for origin in find_papers([path]) if isinstance(origin, LocalPaper))
    return paper.load_sources(ALL_SOURCES)


@pytest.mark.parametrize("is_archive", [False, True])
def test_each_document_of_a_directory_reads_its_own_text_and_bibliography(tmp_path, is_archive):
    files = {"a.tex": make_tex("\\section{b}"), "b.tex": OTHER_TEX, "b.bbl": b"x"}
    origins = find_papers([write_files(tmp_path, {"x.zip": make_zip(files)} if is_archive else files)])
    trees = [origin.load_sources(ALL_SOURCES).sources["latex"].content for origin in origins]
    assert [select_main_files(tree) for tree in trees] == [["a.tex"], ["b.tex"]]
    assert "b.bbl" in trees[1]


def test_the_bibliography_of_another_document_is_not_gathered(tmp_path):
    first, _ = find_papers([write_files(tmp_path, {"a.tex": TEX, "b.tex": OTHER_TEX, "b.bbl": b"x"})])
    assert list(first.load_sources(ALL_SOURCES).sources["latex"].content) == ["a.tex"]


def test_a_truncated_archive_gives_its_complete_papers_and_a_failure(tmp_path):
    data = make_tar({"a.pdf": PDF, "b.pdf": OTHER_PDF.ljust(20_000)}, "w")[:10_000]
    paper, failure = find_papers([write_files(tmp_path, {"x.tar": data}) / "x.tar"])
    assert paper.load_sources(ALL_SOURCES).sources["pdf"].content == PDF
    assert failure.reason.startswith("the archive is cut short")


def test_archives_nested_beyond_the_limit_fail(tmp_path):
    data = make_zip({"a.pdf": PDF, "b.zip": make_zip({"c.zip": make_zip({"d.pdf": OTHER_PDF})})})
    _, failure = find_papers([write_files(tmp_path, {"x.zip": data}) / "x.zip"])
    assert failure.reason == "archives nest deeper than the limit of 2"


def test_tree_contains_only_mentioned_files(tmp_path):
    body = (
        "\\usepackage{a, Venue}\\def\\dir{parts}\\input{\\dir/one}\\input two\n% \\input{draft}\n"
        "\\graphicspath{{art/}}\\def\\f#1{\\includegraphics{plot#1}}\\lstinputlisting{run.py}\\bibliography{shelf}"
        "\\special{psfile=old.ps hscale=50}"
    )
    expected_files = [
        "art/plot7.png",
        "main.bbl",
        "old.ps",
        "parts/deep.tex",
        "run.py",
        "shelf.bib",
        "two.tex",
        "venue.sty",
    ]
    excluded_files = ["draft.tex", "diary.txt", "art/holiday.png", "Music/two.tex", "shelf.mp4", ".hidden/one.tex"]
    files = dict.fromkeys(expected_files + excluded_files, b"x") | {
        "main.tex": make_tex(body),
        "parts/one.tex": b"\\input{parts/deep}",
    }
    tree = load_only_paper(write_files(tmp_path, files)).sources["latex"].content
    assert list(tree) == sorted([*expected_files, "main.tex", "parts/one.tex"])


def test_a_named_file_is_the_main_file(tmp_path):
    write_files(tmp_path, {"letter.txt": make_tex("\\input{study}"), "study.tex": TEX, "letter.pdf": PDF})
    paper = load_only_paper(tmp_path / "letter.txt")
    assert list(paper.sources) == ["latex"]
    assert json.loads(paper.sources["latex"].content["00README.json"])["sources"][0]["filename"] == "letter.tex"


def create_symlink(path, target):
    try:
        path.symlink_to(target)
    except OSError:
        pytest.skip("this account may not make links")


def test_tree_excludes_files_outside_root(tmp_path):
    write_files(
        tmp_path, {"private.tex": b"x", "top/main.tex": make_tex("\\input{../private}\\input{a}\\input{loop/b}")}
    )
    create_symlink(tmp_path / "top/a.tex", tmp_path / "private.tex")
    create_symlink(tmp_path / "top/loop", tmp_path / "top")
    source = load_only_paper(tmp_path / "top").sources["latex"]
    assert list(source.content) == ["main.tex"]
    assert [diagnostic.message for diagnostic in source.diagnostics] == [
        "a.tex was not read: it is a link to a path outside the directory"
    ]


def test_directory_symlink_cycle_terminates(tmp_path):
    write_files(tmp_path, {"a.pdf": PDF, "b.pdf": PDF})
    create_symlink(tmp_path / "again", tmp_path)
    assert [paper.name for paper in find_papers([tmp_path])] == ["a", "b"]


def test_page_loads_only_images_in_its_directory(tmp_path):
    body = '<img src="x%201.png"><img src="../private.png"><img src="gone.png">'
    write_files(tmp_path, {"top/a.html": make_html(body), "top/x 1.png": b"mine", "private.png": b"x"})
    assert load_only_paper(tmp_path / "top/a.html").sources["html"].assets == {"x%201.png": b"mine"}


def test_content_that_contradicts_suffix_is_reported(tmp_path):
    paper = load_only_paper(write_files(tmp_path, {"paper.pdf": b"<html>Sign in</html>", "paper.html": PAGE}))
    assert [(failure.source, failure.code) for failure in paper.failures] == [
        ("pdf", "wrong_kind"),
        ("latex", "source_missing"),
    ]


@pytest.mark.parametrize(
    ("content", "reason"),
    [(b"", "the file is empty;"), (b"\x89PNG", "the file is of an unknown kind;"), (b"<html>", "the file is a web")],
)
def test_unsupported_file_type_is_reported(tmp_path, content, reason):
    (bad_input,) = find_papers([write_files(tmp_path, {"a.pdf": content}) / "a.pdf"])
    assert bad_input.reason.startswith(reason)


@pytest.mark.parametrize(
    ("paper_input", "reason"),
    [
        ("", "no such file"),
        ("gone.pdf", "no such file"),
        (Path("2401.00001"), "no such file"),
        ("https://arxiv.org/abs/2413.1", "the link has no valid arXiv id"),
        (".", "the directory contains no"),
    ],
)
def test_unresolvable_input_is_reported(tmp_path, monkeypatch, paper_input, reason):
    monkeypatch.chdir(tmp_path)
    assert find_papers([paper_input])[0].reason.startswith(reason)


def test_existing_directory_takes_precedence_over_id(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"2401.00001/a.pdf": PDF}))
    assert list(find_papers(["2401.00001"])[0].locations) == ["pdf"]


@pytest.mark.parametrize(
    ("name", "stem"),
    [("a.b.pdf", "a.b"), ("a.TAR.GZ", "a"), ("2401.00001", "2401.00001"), ("2401.00001v2.gz", "2401.00001v2")],
)
def test_file_suffixes_are_stripped(name, stem):
    assert strip_file_suffixes(name) == stem
