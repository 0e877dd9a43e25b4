import pybtex.database
import pytest

from udom.model import Reference
from udom.writers.bibtex import to_bibtex


def render_and_parse_entries(*fields):
    references = [
        Reference(source="latex", id=f"ref:{n}", **{"text": "As printed."} | overrides)
        for n, overrides in enumerate(fields, 1)
    ]
    return pybtex.database.parse_string(to_bibtex(references), "bibtex").entries


def test_entries_have_expected_types_keys_and_fields():
    work = {"authors": ["É. Noether", "Moss and Fern Society"], "title": "On growing", "year": 1918}
    parsed = render_and_parse_entries(
        work | {"venue": "Annals", "doi": "10.1/a_b"}, work | {"venue": "Proc. Moss"}, {"keys": ["own:key"]}, {}
    )
    assert {key: entry.type for key, entry in parsed.items()} == {
        "noether1918growing": "article",
        "noether1918growing-2": "inproceedings",
        "own:key": "misc",
        "ref4": "misc",
    }
    first = parsed["noether1918growing"]
    assert len(first.persons["author"]) == 2 and (first.fields["journal"], first.fields["doi"]) == (
        "Annals",
        "10.1/a_b",
    )
    assert parsed["ref4"].fields["note"] == "As printed."


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        (r"R&D at 5% of $\alpha_{1}$", r"{R\&D at 5\% of $\alpha_{1}$}"),
        ("a}, note={b", r"{a\textbraceright{}, note=\textbraceleft{}b}"),
        (r"$\input{x}$", r"{\$\textbackslash{}input\textbraceleft{}x\textbraceright{}\$}"),
        ("$^^5cx$", r"{\$\textasciicircum{}\textasciicircum{}5cx\$}"),
        ("$}{$", r"{\$\textbraceright{}\textbraceleft{}\$}"),
    ],
)
def test_title_is_escaped(title, expected):
    assert render_and_parse_entries({"title": title})["ref1"].fields["title"] == expected
