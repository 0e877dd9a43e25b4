"""Every reader keeps superscripts and subscripts, in the text and in the string fields."""

import shutil
from pathlib import Path

import pytest
from support import article_factories, file_factories, pdf_builder

import udom

SENTENCE = "Each flask held 10{sup7} cells under CO{sub2} overnight."
TITLE = "Counting 10{sup7} cells"
XML_SCRIPTS = {"sup7": "<sup>7</sup>", "sub2": "<sub>2</sub>"}
LATEX_SCRIPTS = {"sup7": r"\textsuperscript{7}", "sub2": r"\textsubscript{2}"}
ELSEVIER_SCRIPTS = {"sup7": "<ce:sup>7</ce:sup>", "sub2": "<ce:inf>2</ce:inf>"}
BODY = f"{file_factories.SAMPLE_TEXT} {SENTENCE}"


def convert_content(tmp_path, file_name, content, **options):
    (tmp_path / file_name).write_bytes(content)
    return udom.convert(tmp_path / file_name, **options)


def build_pdf():
    sheet = (
        pdf_builder.PageBuilder()
        .add_line(("Counting 10", "bold"), ("7", "bold", 7), (" cells", "bold"), size=18)
        .add_paragraph(space_before=30)
    )
    sheet.add_line(
        "Each flask held 10", ("7", "roman", 4), " cells under CO", ("2", "roman", -2), " overnight.", space_before=6
    )
    return pdf_builder.build_pdf(sheet.add_paragraph().add_paragraph())


def replace_title(content, scripts):
    return content.replace(b"Moss growth", TITLE.format(**scripts).encode())


SOURCES = {
    "jats.xml": replace_title(article_factories.make_jats(f"<p>{BODY.format(**XML_SCRIPTS)}</p>"), XML_SCRIPTS),
    "elsevier.xml": replace_title(
        article_factories.make_elsevier_xml(f"<ce:para>{BODY.format(**ELSEVIER_SCRIPTS)}</ce:para>"), ELSEVIER_SCRIPTS
    ),
    "page.html": replace_title(file_factories.make_html(BODY.format(**XML_SCRIPTS)), XML_SCRIPTS),
    "main.tex": replace_title(file_factories.make_tex(BODY.format(**LATEX_SCRIPTS)), LATEX_SCRIPTS),
    "paper.pdf": build_pdf(),
}
NEEDS_PANDOC = pytest.mark.skipif(not shutil.which("pandoc"), reason="pandoc is not on PATH")


@pytest.mark.parametrize(
    ("file_name", "options"),
    [*((name, {}) for name in SOURCES), pytest.param("main.tex", {"latex_engine": "pandoc"}, marks=NEEDS_PANDOC)],
)
def test_the_text_and_the_title_keep_scripts(tmp_path, file_name, options):
    document = convert_content(tmp_path, file_name, SOURCES[file_name], **options)
    assert document.title == "Counting 10⁷ cells"
    assert "Each flask held 10⁷ cells under CO₂ overnight." in " ".join(part.text for part in document.components)
    assert "10<sup>7</sup> cells under CO<sub>2</sub>" in udom.to_markdown(document)


def test_jats_names_and_affiliations_keep_scripts():
    document = udom.convert(Path(__file__).parents[1] / "store" / "kept" / "scripts-0.1.0" / "yeast.xml")
    assert [(author.name, author.affiliations) for author in document.authors] == [
        ("The E³ Example Group", ["Example Centre for CO₂ and I²C"])
    ]


def test_latex_list_markers_and_manual_headings_keep_scripts(tmp_path):
    items = r"\begin{description}\item[10\textsuperscript{5} cells] Few.\end{description}"
    heading = r"\noindent\textbf{1. Flasks of 10\textsuperscript{9} spores}"
    content = file_factories.make_tex(f"{heading}\n\n{file_factories.SAMPLE_TEXT}\n\n{items}")
    texts = {part.type: part.text for part in convert_content(tmp_path, "main.tex", content).components}
    assert (texts["heading"], texts["list"]) == ("Flasks of 10⁹ spores", "• 10⁵ cells Few.")
