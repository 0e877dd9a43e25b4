"""Parsing of a collaboration's author block, in LaTeX and in HTML."""

import pytest
from support import html_pages, latex_documents

from udom.text.affiliations import parse_collaboration

AUTHOR_BLOCK = (
    r"A. Abel$^{1,2B}$, B. Berg$^{2A,2B}$, C. Cole$^{1a}$\\ (Delta Collaboration)\\ $^{1}$ Tide University\\"
    r"$^{2}$ North Group, (A)Bay Institute, Oslo; (B)Cape College, Bergen\\ $^{a}$ Also at Reef Laboratory"
)


def read_latex_authors():
    return latex_documents.parse_document(rf"\title{{Sums}}\author{{{AUTHOR_BLOCK}}}\maketitle Text.").metadata.authors


def read_html_authors():
    names = AUTHOR_BLOCK.replace("\\\\", "<br>")
    block = f'<div c="authors"><span c="creator role_author"><span c="personname">{names}</span></span></div>'
    return html_pages.read_page(block + html_pages.make_paragraph("Text.")).metadata.authors


@pytest.mark.parametrize("read_authors", [read_latex_authors, read_html_authors])
def test_compound_markers_are_resolved_and_collaboration_becomes_an_author(read_authors):
    assert [(author.name, author.affiliations) for author in read_authors()] == [
        ("A. Abel", ["Tide University", "North Group, Cape College, Bergen"]),
        ("B. Berg", ["North Group, Bay Institute, Oslo", "North Group, Cape College, Bergen"]),
        ("C. Cole", ["Tide University", "Also at Reef Laboratory"]),
        ("Delta Collaboration", []),
    ]


def test_an_affiliation_cited_only_by_its_letters_is_not_also_a_footnote():
    assert latex_documents.render_document(rf"\title{{Sums}}\author{{{AUTHOR_BLOCK}}}\maketitle Text.") == "Text."


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("(The Delta Collaboration)", "Delta Collaboration"),
        ("on behalf of the Delta and Echo Collaborations", "Delta and Echo Collaborations"),
        ("Center for Research Collaboration", None),
    ],
)
def test_parse_collaboration_returns_only_group_authors(line, expected):
    assert parse_collaboration(line) == expected
