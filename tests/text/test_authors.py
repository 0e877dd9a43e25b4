"""The parser of author blocks, on lines as the readers extract them."""

import pytest

from udom.text.author_names import parse_untagged_names
from udom.text.authors import AuthorListBuilder


def parse_block(*lines):
    builder = AuthorListBuilder()
    builder.add_block(lines)
    return builder.build_authors()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Ada Tern, Senior Member, IEEE, and Bo Gull, Jr.", ["Ada Tern", "Bo Gull Jr."]),
        ("Ada Tern⟦1⟧ Bo Gull** & Cy Labbé", ["Ada Tern", "Bo Gull", "Cy Labbé"]),
        ("Tern, Bo Ai, Oslo, Norway", ["Tern", "Bo Ai"]),
        ("Ada Tern 0000-0000-0000-0000", ["Ada Tern"]),
        ("Ada Tern and the K9 Collaboration", ["Ada Tern", "the K9 Collaboration"]),
        ("Bay Research", ["Bay Research"]),
        ("⟦1⟧Bay R&D Company", []),
    ],
)
def test_tagged_line_is_split_into_names(line, expected):
    assert [author.name for author in parse_block(line)] == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("ADA TERN ⟦•⟧ Bo van Gull *", ["Ada Tern", "Bo van Gull"]),
        ("Special Issue:", []),
        ("Received in May, revised in June", []),
        ("Bay University, New Haven", []),
    ],
)
def test_untagged_line_needs_capitalized_full_names(line, expected):
    assert [name for name, _ in parse_untagged_names(line)] == expected


@pytest.mark.parametrize("names", ["Ada Tern⟦1,*⟧, Bo Gull⟦2⟧⟦,⟧⟦1⟧", "⟦1,*⟧Ada Tern, ⟦2,1⟧Bo Gull"])
def test_markers_link_authors_to_affiliations_but_not_to_notes(names):
    builder = AuthorListBuilder()
    builder.add_block([names, "⟦*⟧Equal contribution ⟦1⟧Bay University", "⟦2⟧Cape Institute", "1234", "⟦3⟧Reef Lab"])
    assert [author.affiliations for author in builder.build_authors()] == [
        ["Bay University"],
        ["Cape Institute, 1234", "Bay University"],
    ]
    assert builder.list_unlinked_texts() == ["Reef Lab", "Equal contribution"]


def test_affiliation_and_email_can_follow_the_name_on_one_line():
    (author,) = parse_block("Ada Tern, Bay University, Oslo, x1@bay.example")
    assert (author.name, author.affiliations, author.email) == ("Ada Tern", ["Bay University, Oslo"], "x1@bay.example")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("{gull, at}@bay.example", ["at@bay.example", "gull@bay.example"]),
        ("E-mail: x1@bay.example, x2@bay.example", ["x1@bay.example", "x2@bay.example"]),
        ("office@bay.example", [None, None]),
    ],
)
def test_emails_are_assigned_by_name_and_then_by_position(line, expected):
    authors = parse_block("Ada Tern, Bo Gull", line)
    assert [(author.email, author.affiliations) for author in authors] == [(email, []) for email in expected]
