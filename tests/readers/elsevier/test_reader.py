import pytest
from support.article_factories import make_elsevier_xml

from udom.errors import UnreadableSourceError
from udom.readers.elsevier import read_elsevier
from udom.sources.file_types import detect_file_type


def read_components(body, **parts):
    parsed = read_elsevier(make_elsevier_xml(body, **parts)).components
    for component in parsed:
        component.compose_text()
    return parsed


def test_front_matter():
    head = """<ce:author-group><ce:author><ce:given-name>A.</ce:given-name><ce:surname>One</ce:surname>
    <ce:cross-ref refid="a"><ce:sup>a</ce:sup></ce:cross-ref><ce:e-address type="email">a@x.test</ce:e-address>
    </ce:author>
    <ce:affiliation id="a"><ce:label>a</ce:label><ce:textfn>Sea Lab, Bay</ce:textfn>
    <sa:affiliation><sa:organization>Sea Lab</sa:organization></sa:affiliation></ce:affiliation></ce:author-group>
    <ce:abstract class="author-highlights"><ce:section-title>Highlights</ce:section-title>
    <ce:abstract-sec><ce:simple-para>Wet.</ce:simple-para></ce:abstract-sec></ce:abstract>
    <ce:abstract><ce:abstract-sec><ce:simple-para>We saw.</ce:simple-para></ce:abstract-sec></ce:abstract>
    <ce:keywords><ce:keyword><ce:text>moss</ce:text></ce:keyword></ce:keywords>"""
    core = (
        "<prism:coverDate>2024-03-02</prism:coverDate><openaccessUserLicense>https://x.test/by</openaccessUserLicense>"
    )
    data = make_elsevier_xml("<ce:para>Body.</ce:para>", head, core=core)
    result = read_elsevier(data)
    metadata = result.metadata
    assert detect_file_type(data) == "elsevier"
    assert (metadata.title, metadata.published, metadata.license) == ("Moss growth", "2024-03-02", "https://x.test/by")
    assert metadata.aliases == ["10.1016/j.moss.1", "pii:S000000002400001X"]
    assert [(a.name, a.affiliations, a.email) for a in metadata.authors] == [("A. One", ["Sea Lab, Bay"], "a@x.test")]
    assert [c.text for c in result.components] == ["We saw.", "Keywords: moss", "Highlights", "Wet.", "Body."]


def test_body_elements_become_components():
    body = """<ce:section><ce:label>2</ce:label><ce:section-title>Sea</ce:section-title>
    <ce:para><ce:italic>C</ce:italic>
        <ce:inf>2</ce:inf><ce:glyph name="dbnd"/>O<ce:cross-ref refid="n"><ce:sup>1</ce:sup></ce:cross-ref>
    <ce:footnote id="n"><ce:label>1</ce:label><ce:note-para>Rare.</ce:note-para></ce:footnote> gives<ce:display>
    <ce:formula><ce:label>(1)</ce:label><mml:math><mml:mi>x</mml:mi></mml:math></ce:formula></ce:display></ce:para>
    <ce:enunciation><ce:label>Lemma 3</ce:label><ce:para>True.</ce:para></ce:enunciation>
    <ce:def-list><ce:def-term>m</ce:def-term><ce:def-description><ce:para>mass</ce:para></ce:def-description>
    </ce:def-list></ce:section>"""
    assert [(c.type, c.number, c.text) for c in read_components(body)] == [
        ("heading", "2", "Sea"),
        ("paragraph", None, "C2=O gives"),
        ("footnote", "1", "Rare."),
        ("equation", "1", "$x$"),
        ("theorem", "3", "True."),
        ("list", None, "m mass"),
    ]


def test_floats_move_to_their_anchors():
    floats = """<ce:figure id="f"><ce:label>Fig. 1</ce:label>
    <ce:caption><ce:simple-para>Sea.</ce:simple-para></ce:caption>
    <ce:alt-text>Fig. 1</ce:alt-text><ce:link locator="gr1"/></ce:figure>
    <ce:table id="t"><ce:label>Table 1</ce:label><tgroup><tbody><row><entry>Rye</entry><entry>4</entry></row></tbody>
    </tgroup><ce:table-footnote><ce:label>a</ce:label><ce:note-para>Dry.</ce:note-para></ce:table-footnote></ce:table>"""
    body = '<ce:para>One <ce:float-anchor refid="t"/>.</ce:para><ce:para>Two<ce:float-anchor refid="f"/>.</ce:para>'
    parsed = read_components(body, floats=floats)
    assert [c.text for c in parsed] == ["One.", "Rye | 4\na Dry.", "Two.", "Sea."]
    assert parsed[-1].images == ["gr1"]


def test_references():
    work = """<sb:reference><sb:contribution><sb:authors><sb:author><ce:given-name>A.</ce:given-name>
    <ce:surname>One</ce:surname></sb:author><sb:et-al/></sb:authors>
    <sb:title><sb:maintitle>On CO<ce:inf>2</ce:inf></sb:maintitle>
    </sb:title></sb:contribution><sb:host><sb:issue><sb:series><sb:title><sb:maintitle>Coast</sb:maintitle></sb:title>
    <sb:volume-nr>3</sb:volume-nr></sb:series><sb:date>2019</sb:date></sb:issue><sb:pages><sb:first-page>1</sb:first-page>
    <sb:last-page>9</sb:last-page></sb:pages><ce:doi>10.1000/t</ce:doi></sb:host></sb:reference>"""
    tail = f"""<ce:bibliography><ce:section-title>References</ce:section-title><ce:bibliography-sec>
    <ce:bib-reference id="a"><ce:label>One et al., 2019</ce:label>{work}
    <ce:source-text>raw</ce:source-text></ce:bib-reference>
    <ce:bib-reference id="b"><ce:label>[2]</ce:label><ce:other-ref><ce:textref>Two, Salt.</ce:textref></ce:other-ref>
    </ce:bib-reference></ce:bibliography-sec></ce:bibliography>"""
    text, heading, first, second = read_components(
        '<ce:para><ce:cross-refs refid="a b">Both</ce:cross-refs></ce:para>', tail=tail
    )
    assert [(span.type, span.targets) for span in text.spans] == [("citation", ["#a", "#b"])]
    assert (heading.text, first.label, first.text) == (
        "References",
        None,
        "One A., et al. On CO2. Coast. 2019;3:1–9. doi:10.1000/t",
    )
    assert (first.title, first.venue, first.year, first.doi) == ("On CO2", "Coast", 2019, "10.1000/t")
    assert (second.number, second.text) == ("2", "Two, Salt.")


def test_abstract_only_xml_raises_closed_access():
    with pytest.raises(UnreadableSourceError, match=r"full text is closed.*UDOM_ELSEVIER_API_KEY"):
        read_elsevier(make_elsevier_xml(None, core="<dc:description>Only.</dc:description>"))


def test_scanned_text_is_complete_with_low_confidence():
    text = " ".join(f"Stone {number} was wet." for number in range(300))
    raw = f"<originalText><xocs:rawtext>{text}</xocs:rawtext>".encode()
    result = read_elsevier(make_elsevier_xml(None).replace(b"<originalText>", raw))
    assert " ".join(c.text for c in result.components) == text and len(result.components) > 3
    assert ({c.confidence for c in result.components}, result.diagnostics[0].code) == ({0.6}, "scanned")
