import pytest
from support.article_factories import BODY, make_jats
from support.file_factories import OTHER_TEXT, make_simple_pdf, make_tar, make_tex, make_zip, write_files
from support.input_resolution import find_papers

from udom.sources.local.locations import LocalPaper

PDF, SUPPLEMENT = make_simple_pdf(), make_simple_pdf(OTHER_TEXT)
ARTICLE = make_jats(BODY + '<fig><graphic xlink:href="g1"/></fig><media xlink:href="s1.pdf"/>')


def load_papers(path):
    return {
        paper.name: paper.load_sources(("pdf", "html", "latex", "jats"))
        for paper in find_papers([path])
        if isinstance(paper, LocalPaper)
    }


@pytest.mark.parametrize(("make_archive", "name"), [(make_tar, "PMC1.tar.gz"), (make_zip, "PMC1.zip")])
@pytest.mark.parametrize("pdf_name", ["a.pdf", "printed.pdf"])
def test_article_package_yields_xml_pdf_and_images(tmp_path, make_archive, name, pdf_name):
    files = {"x/s1.pdf": SUPPLEMENT, "x/a.nxml": ARTICLE, f"x/{pdf_name}": PDF, "x/g1.jpg": b"picture"}
    write_files(tmp_path, {name: make_archive(files), "other.pdf": SUPPLEMENT})
    for paper in (load_papers(tmp_path / name)["PMC1"], load_papers(tmp_path)["PMC1"]):
        assert {source: raw.content for source, raw in paper.sources.items()} == {"pdf": PDF, "jats": ARTICLE}
        assert (paper.sources["jats"].assets, paper.failures) == ({"g1": b"picture"}, [])


@pytest.mark.parametrize(
    ("files", "sources"),
    [
        ({"a.xml": ARTICLE, "s1.pdf": SUPPLEMENT}, ["jats"]),
        ({"a.xml": ARTICLE, "main.tex": make_tex()}, ["latex", "jats"]),
    ],
)
def test_a_supplement_is_not_the_pdf_and_tex_is_a_further_source(tmp_path, files, sources):
    assert list(load_papers(write_files(tmp_path, {"a.zip": make_zip(files)}) / "a.zip")["a"].sources) == sources
