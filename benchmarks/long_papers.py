"""Builders of long papers from real ones."""

import gzip
import re
import tarfile
from pathlib import Path

import lxml.html
import pypdfium2

_DOCUMENT_BODY = re.compile(rb"^[ \t]*\\begin\{document\}(.*?)^[ \t]*\\end\{document\}", re.DOTALL | re.MULTILINE)


def concatenate_papers(paper_directories: list[Path], output_directory: Path) -> Path:
    """Write one PDF and one HTML page with all the papers in sequence, and return `output_directory`."""
    output_directory.mkdir()
    pdf = pypdfium2.PdfDocument.new()
    for paper_directory in paper_directories:
        pdf.import_pages(pypdfium2.PdfDocument(paper_directory / "paper.pdf"))
    pdf.save(output_directory / "paper.pdf")
    first_page, *other_pages = (
        lxml.html.parse(paper_directory / "paper.html") for paper_directory in paper_directories
    )
    for index, page in enumerate(other_pages):
        article = page.find(".//article")
        for element in article.iterfind(".//*[@id]"):
            element.set("id", f"c{index}.{element.get('id')}")
        for link in article.iterfind(".//a[@href]"):
            link.set("href", link.get("href").replace("#", f"#c{index}."))
        first_page.find(".//article").extend(article)
    first_page.write(output_directory / "paper.html", method="html", encoding="utf-8")
    return output_directory


def repeat_paper(paper_directory: Path, repeat_count: int, output_directory: Path) -> Path:
    """Write all three sources of a paper with its body repeated, and return `output_directory`.

    Each passage then matches many times, which is the worst case for alignment.
    """
    source_directory = concatenate_papers([paper_directory] * repeat_count, output_directory) / "source"
    source_directory.mkdir()
    if (paper_directory / "source.gz").exists():
        (source_directory / "main.tex").write_bytes(gzip.decompress((paper_directory / "source.gz").read_bytes()))
    else:
        with tarfile.open(paper_directory / "source.tar.gz") as archive:
            archive.extractall(source_directory, filter="data")
    for file in source_directory.rglob("*.tex"):
        file.write_bytes(
            _DOCUMENT_BODY.sub(
                lambda body: rb"\begin{document}" + body[1] * repeat_count + rb"\end{document}", file.read_bytes()
            )
        )
    return output_directory
