import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from udom.model import Reference, TextBuilder
from udom.references import parse_reference


def parse_entry(markup, **known_fields):
    """Build and parse a reference from `markup`, in which asterisks enclose emphasis."""
    text = TextBuilder()
    for index, segment in enumerate(markup.split("*")):
        mark = text.get_position()
        text.add_text(segment)
        if index % 2:
            text.close_span(mark, "emphasis")
    reference = Reference(source="pdf", **known_fields)
    reference.assign_text(text.build())
    parse_reference(reference)
    return reference


@pytest.mark.parametrize(
    ("text", "authors"),
    [
        ("René Abel and Lin Mei Zhou. Early tides. Coast, 12(3):101–110, 2017.", ["René Abel", "Lin Mei Zhou"]),
        ("R. Abel and L.-M. Zhou, “Early tides,” Coast, vol. 12, pp. 101–110, Sep. 2017.", ["R. Abel", "L.-M. Zhou"]),
        ("Abel, R., & van der Berg, J. (2017a). Early tides. *Coast*, 12(3), 101.", ["R. Abel", "J. van der Berg"]),
        ("Abel, R., Zhou, L.M.: Early tides. Coast 12(3), 101–110 (2017)", ["R. Abel", "L.M. Zhou"]),
        ("Abel R, Zhou LM. Early tides. Coast. 2017 Mar;12(3):101-10.", ["R Abel", "LM Zhou"]),
        ("Abel, René, and Lin Zhou. 2017. “Early tides.” *Coast* 12 (3): 101–10.", ["René Abel", "Lin Zhou"]),
        ("Abel, R. and L. M. Zhou (2017, March). Early tides. *Coast 12*(3), 101.", ["R. Abel", "L. M. Zhou"]),
        ("R. Abel, L. Zhou, Early tides, Coast 12 (3) (2017) 101–110.", ["R. Abel", "L. Zhou"]),
        ("R. Abel, Jr., *Early tides*, Coast 12 (2017), no. 3, 101–110.", ["R. Abel, Jr."]),
        ("Abel, R. *et al.* Early tides. *Coast* 12, 1999–2005 (2017).", ["R. Abel"]),
        (
            "Kay Moss, Ito, Wei li, and Ann Reed. 2017. Early tides. In *Coast*.",
            ["Kay Moss", "Ito", "Wei li", "Ann Reed"],
        ),
        ("OceanAI. Early tides. *Coast*, 2017.", ["OceanAI"]),
        ("Ж. Иванов and Ø. Żak. Early tides. *Coast*, 2017.", ["Ж. Иванов", "Ø. Żak"]),
        ("See, e.g., R. Abel, *Early tides*, Coast 12, 101 (2017).", ["R. Abel"]),
        ("———, *Early tides*, Coast 12 (2017), 101.", []),
    ],
)
def test_styles_with_a_title(text, authors):
    reference = parse_entry(text)
    assert (reference.authors, reference.title, reference.year, reference.venue) == (
        authors,
        "Early tides",
        2017,
        "Coast",
    )


@pytest.mark.parametrize(
    ("text", "authors", "venue"),
    [
        ("R. Abel and L. Zhou, Phys. Rev. D 46, 2003 (1992).", ["R. Abel", "L. Zhou"], "Phys. Rev. D"),
        ("R. Abel, J. Math. Phys. 2, 212 (1992); K. Moss, Coast 3, 1 (1995).", ["R. Abel"], "J. Math. Phys."),
        ("R.M. Abel, Nucl. Phys. B320 (1992) 591.", ["R.M. Abel"], "Nucl. Phys. B"),
        ("Abel, R., Zhou, L.-M., & Ito, K. 1992, ApJ, 757, 69", ["R. Abel", "L.-M. Zhou", "K. Ito"], "ApJ"),
        ("Abel R. M., Zhou L., 1992, A&A, 343, L5", ["R. M. Abel", "L. Zhou"], "A&A"),
        ("Abel R M and Zhou L 1992 *Phys. Rev.* 40 749", ["R M Abel", "L Zhou"], "Phys. Rev."),
    ],
)
def test_styles_without_a_title(text, authors, venue):
    reference = parse_entry(text)
    assert (reference.authors, reference.title, reference.year, reference.venue) == (authors, None, 1992, venue)


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("A. Reed. Salt. arXiv preprint arXiv:2001.01234v2, 2021.", "arxiv_id", "2001.01234"),
        ("A. Reed. Salt. arXiv preprint arXiv:2001.01234.", "year", None),
        ("A. Reed. Salt. arXiv preprint arXiv:2001.01234.", "venue", None),
        ("A. Reed. Salt. CoRR, abs/1409.4842, 2014.", "arxiv_id", "1409.4842"),
        ("A. Reed, Coast 1, 2 (1999) [math.GT/9901001].", "arxiv_id", "math/9901001"),
        ("A. Reed. Salt. doi:10.1109/TIDE.2012.12345.", "arxiv_id", None),
        ("A. Reed. Salt. doi:10.1109/TIDE.2012.12345.", "doi", "10.1109/TIDE.2012.12345"),
        ("A. Reed. Salt (doi: 10.1016/0550-3213(84)90052-X).", "doi", "10.1016/0550-3213(84)90052-X"),
        ("A. Reed. Salt. URL https://example.org/ salt_2020. Seen.", "url", "https://example.org/salt_2020"),
        ("A. Reed. Salt, 2019. Accessed 3 May 2024.", "year", 2019),
        ("A. Reed. Salt in 1984. Coast, 3:1999–2005, 2011.", "year", 2011),
        ("A. Reed. Is salt wet? A study. Coast, 3:1, 2011.", "title", "Is salt wet? A study"),
        ("A. Reed. Salt vs. sand. Coast, 3:1, 2011.", "title", "Salt vs. sand"),
        ("Reed, A.: Salt flats, Ann. Inst. Marsh, 6, 73 (1989)", "title", "Salt flats"),
        ("Abel RM, Zhou L. Salt and the sea. Coast. 2011;3:1.", "title", "Salt and the sea"),
        ("Tide AI. Salt flats, 2024.", "authors", ["Tide AI"]),
        ("A. Reed, private communication.", "title", None),
        ("A. Reed, *Salt flats*, Oslo, 2005.", "venue", None),
        ("A. Reed. Salt. In K. Moss and L. Zhou, editors, *Shores*, pages 1–9, 2019.", "venue", "Shores"),
        ("This effect is small, as the appendix shows.", "authors", []),
    ],
)
def test_field_is_parsed(text, field, value):
    assert getattr(parse_entry(text), field) == value


def test_known_fields_are_kept():
    reference = parse_entry("A. Reed. Salt flats. Coast, 3:1, 2011.", title="Salt Flats", authors=["Ann Reed"])
    assert (reference.title, reference.authors, reference.year) == ("Salt Flats", ["Ann Reed"], 2011)


def test_doi_is_extracted_from_link():
    text = TextBuilder()
    with text.open_span("link", url="https://doi.org/10.1000/a%3Cb"):
        text.add_text("A. Reed, Coast 3, 1 (2011)")
    reference = Reference(source="latex")
    reference.assign_text(text.build())
    parse_reference(reference)
    assert reference.doi == "10.1000/a<b"


FRAGMENTS = [
    "Abel",
    "R.",
    ", ",
    ". ",
    " and ",
    "(",
    ")",
    "2017",
    "“",
    "”",
    "*",
    "In ",
    "et al.",
    "http://",
    "10.1000/",
    " ",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=2), max_size=20))
def test_title_and_venue_are_substrings_of_the_text(fragments):
    reference = parse_entry("".join(fragments))
    assert (reference.title or "") in reference.text
    assert (reference.venue or "") in reference.text


@pytest.mark.parametrize(
    ("text_after_authors", "title", "venue"),
    [
        ("Coastal reviews (2020).", None, "Coastal reviews"),
        ("The Journal of tidal physics 129 21, 214117 (2008).", None, "The Journal of tidal physics"),
        ("Early tides on the coast (2020).", "Early tides on the coast", None),
    ],
)
def test_lowercase_journal_name_is_not_a_title(text_after_authors, title, venue):
    reference = parse_entry(f"R. Abel and L. Zhou, {text_after_authors}")
    assert (reference.title, reference.venue) == (title, venue)


def test_doi_continues_across_line_break_after_dot():
    assert parse_entry("R. Abel, Tides. https://doi.org/10.1234/j.1985. tb00587.x").doi == "10.1234/j.1985.tb00587.x"
