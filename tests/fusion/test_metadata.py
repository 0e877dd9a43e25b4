import pytest
from support.builders import make_paragraph

from udom.fusion.merge.metadata import reconcile_with_catalogue, remove_title_block
from udom.model import Author, Metadata


def make_author_metadata(*names):
    return Metadata(authors=[Author(name=name) for name in names])


@pytest.mark.parametrize(
    ("parsed", "expected"),
    [
        (r"Growth of $\alpha$-moss: a survey", r"Growth of $\alpha$-moss: a survey"),
        ("Contents", r"Growth of $\alpha$-Moss"),
        (None, r"Growth of $\alpha$-Moss"),
    ],
)
def test_catalogue_replaces_only_a_dissimilar_title(parsed, expected):
    assert reconcile_with_catalogue(Metadata(title=parsed), Metadata(title=r"Growth of $\alpha$-Moss"))[0] == expected


def test_catalogue_authors_keep_parsed_affiliations():
    parsed = Metadata(authors=[Author(name="F. Müller", affiliations=["Coast University"]), Author(name="Coast Town")])
    _, authors = reconcile_with_catalogue(parsed, make_author_metadata("First Muller", "Second Writer"))
    assert [(author.name, *author.affiliations) for author in authors] == [
        ("F. Müller", "Coast University"),
        ("Second Writer",),
    ]


def test_a_collaborations_members_are_kept():
    parsed = make_author_metadata("First Writer", "Second Writer")
    assert reconcile_with_catalogue(parsed, make_author_metadata("Moss Collaboration"))[1] == parsed.authors


def test_manual_author_line_is_removed_from_body():
    author_line = make_paragraph("First Writer{superscript:|a}, Coast University. Corresponding author")
    remark = make_paragraph("First Writer thanks the tide.")
    metadata = Metadata(authors=[Author(name="First Writer", affiliations=["Coast University"])])
    assert remove_title_block([author_line, remark], metadata) == [remark]
