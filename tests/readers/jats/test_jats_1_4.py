import pytest
from support.article_factories import make_jats

from udom.readers.jats import read_jats

MEMBERS = "<contrib-group><contrib><name><surname>Member</surname></name></contrib></contrib-group>"
GROUP_NAME = "<collab-name>Tide Consortium</collab-name>"
GROUP_FORMS = [
    GROUP_NAME,
    f"<collab-wrap>{GROUP_NAME}<role>Analysis</role>{MEMBERS}</collab-wrap>",
    f"<collab-wrap><collab-name-alternatives>{GROUP_NAME}<collab-name>Marea</collab-name>"
    "</collab-name-alternatives></collab-wrap>",
]


@pytest.mark.parametrize("group", GROUP_FORMS)
def test_group_author(group):
    meta = f"<contrib-group><contrib>{group}</contrib></contrib-group>"
    citation = f"<element-citation><person-group>{group}</person-group><source>Tides</source></element-citation>"
    result = read_jats(make_jats("<p>Body.</p>", meta, f"<ref-list><ref>{citation}</ref></ref-list>"))
    assert [author.name for author in result.metadata.authors] == ["Tide Consortium"]
    reference = result.components[-1]
    assert (reference.authors, reference.text) == (["Tide Consortium"], "Tide Consortium. Tides.")


def test_affiliation_inside_collab_wrap():
    group = f'<collab-wrap>{GROUP_NAME}<xref rid="b"/></collab-wrap>'
    meta = f'<contrib-group><contrib>{group}</contrib></contrib-group><aff id="a">Hill</aff><aff id="b">Bay</aff>'
    assert read_jats(make_jats("<p>Body.</p>", meta)).metadata.authors[0].affiliations == ["Bay"]


@pytest.mark.parametrize("formula", ["<tex-math>F=ma</tex-math>", "<italic>F</italic>=<italic>ma</italic>"])
def test_legend_follows_its_formula(formula):
    legend = "<legend><title>where</title><p><inline-formula><tex-math>m</tex-math></inline-formula> is mass</p>"
    body = f"<p>So <disp-formula><label>(1)</label>{formula}{legend}</legend></disp-formula> holds.</p>"
    _, equation, *paragraphs = read_jats(make_jats(body)).components
    assert (equation.latex.replace(" ", ""), equation.number) == ("F=ma", "1")
    assert [paragraph.text for paragraph in paragraphs] == ["where", "$m$ is mass", "holds."]


@pytest.mark.parametrize(
    ("pub_date", "expected"),
    [
        ("<pub-date><day>2</day><month>March</month><year>2020</year></pub-date>", "2020-03-02"),
        ("<pub-date><month>SEPT.</month><year>2020</year></pub-date>", "2020-09"),
        ("<pub-date><day>31</day><month>Feb</month><year>2020</year></pub-date>", "2020-02"),
        ("<pub-date><month>Ju</month><year>2020</year></pub-date>", "2020"),
        ('<pub-date iso-8601-date="2020-05-04"><month>mai</month><year>2020</year></pub-date>', "2020-05-04"),
        ("<pub-date><month>May</month></pub-date>", None),
    ],
)
def test_publication_date(pub_date, expected):
    assert read_jats(make_jats("<p>Body.</p>", pub_date)).metadata.published == expected
