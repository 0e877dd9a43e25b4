import pytest
from support.article_factories import NAMESPACES
from support.article_factories import make_jats as article

from udom.errors import UnreadableSourceError
from udom.math import is_renderable
from udom.readers.jats import read_jats
from udom.sources.file_types import detect_file_type


def read_components(body, **parts):
    parsed = read_jats(article(body, **parts)).components
    for component in parsed:
        component.compose_text()
    return parsed


def read_outline(body, **parts):
    return [(component.type, component.text) for component in read_components(body, **parts)]


def test_front_matter():
    meta = """<article-id pub-id-type="doi">10.1000/t</article-id>
    <title-group><article-title>On <italic>tides</italic><xref rid="n">1</xref></article-title></title-group>
    <contrib-group><contrib><name><surname>One</surname><given-names>A.</given-names></name>
    <xref ref-type="aff" rid="a"/><email>a@x.test</email></contrib></contrib-group>
    <aff id="a"><label>1</label><institution>Sea Lab</institution><country>Bay</country></aff>
    <pub-date><day>2</day><month>3</month><year>2020</year></pub-date>
    <permissions><license xlink:href="https://x.test/by"/></permissions>
    <abstract><sec><title>Aim</title><p>To see.</p></sec></abstract>
    <kwd-group><kwd>sea</kwd><kwd>salt</kwd></kwd-group>"""
    result = read_jats(article("<p>Body.</p>", meta, '<fn-group><fn id="n"><p>Funded.</p></fn></fn-group>'))
    metadata = result.metadata
    assert (metadata.title, metadata.doi, metadata.published, metadata.license) == (
        "On tides",
        "10.1000/t",
        "2020-03-02",
        "https://x.test/by",
    )
    assert [(a.name, a.affiliations, a.email) for a in metadata.authors] == [("A. One", ["Sea Lab, Bay"], "a@x.test")]
    assert [(c.type, c.text, c.source) for c in result.components] == [
        ("footnote", "Funded.", "jats"),
        ("abstract", "Aim: To see.", "jats"),
        ("paragraph", "Keywords: sea; salt", "jats"),
        ("paragraph", "Body.", "jats"),
    ]


def test_sections():
    parsed = read_components('<sec id="s"><label>2.</label><title>Sea</title><sec><title>2.1. Salt</title></sec></sec>')
    assert [(h.level, h.number, h.text, h.keys) for h in parsed] == [(1, "2", "Sea", ["#s"]), (2, "2.1", "Salt", [])]


@pytest.mark.parametrize(
    "form",
    [
        r"<tex-math>\documentclass{minimal}\begin{document}$$x^{2}$$\end{document}</tex-math>",
        "<mml:math><mml:msup><mml:mi>x</mml:mi><mml:mn>2</mml:mn></mml:msup></mml:math>",
        r"<alternatives><graphic/><tex-math>x^{2}</tex-math><mml:math><mml:mi>y</mml:mi></mml:math></alternatives>",
    ],
)
def test_a_display_splits_its_paragraph(form):
    parsed = read_components(f"<p>So <disp-formula><label>(4)</label>{form}</disp-formula> holds.</p>")
    assert [(c.number, c.text) for c in parsed] == [(None, "So"), ("4", "$x^{2}$"), (None, "holds.")]


def test_floats_and_notes_follow_their_paragraph():
    caption = "<caption><title>Sea.</title><p>Calm.</p></caption>"
    figure = f'<fig><label>Fig. 1.</label>{caption}<graphic xlink:href="f.png"/></fig>'
    text, note, component = read_components(
        f'<p>A<xref rid="n">1</xref> {figure} b.</p>',
        back='<fn-group><fn id="n"><label>1</label><p>Note.</p></fn></fn-group>',
    )
    assert (text.text, text.spans[0].targets[0] in note.keys, note.number) == ("A b.", True, "1")
    assert (component.label, component.number, component.text, component.images) == (
        "Fig. 1",
        "1",
        "Sea. Calm.",
        ["f.png"],
    )


def test_a_table():
    rows = '<thead><tr><th colspan="2">Crop</th></tr></thead><tbody><tr><td>Rye</td><td>4</td></tr></tbody>'
    foot = "<table-wrap-foot><fn><label>a</label><p>Dry.</p></fn></table-wrap-foot>"
    (table,) = read_components(f"<table-wrap><label>Table 2</label><table>{rows}</table>{foot}</table-wrap>")
    assert (table.number, table.text) == ("2", "Crop\nRye | 4\na Dry.")
    assert [(cell.colspan, cell.header) for cell in table.grids[0].cells] == [(2, True), (1, False), (1, False)]


def test_lists_statements_and_code():
    items = '<list list-type="roman-lower"><list-item><p>a</p></list-item><list-item><p>b</p></list-item></list>'
    lemma = "<statement><label>Lemma 1.</label><p>True.</p></statement>"
    lemma += "<statement><label>Proof</label><p>See.</p></statement>"
    assert read_outline(items + lemma + "<code>a\n b</code>") == [
        ("list", "i. a\nii. b"),
        ("theorem", "True."),
        ("proof", "See."),
        ("code", "a\n b"),
    ]


def test_citations_are_merged_and_structured_entries_formatted():
    record = (
        "<element-citation><person-group><name><surname>One</surname><given-names>A</given-names></name></person-group>"
        "<article-title>Tides</article-title><source>Coast</source><year>2019</year></element-citation>"
    )
    back = f'<ref-list><ref id="a"><label>1</label>{record}</ref>'
    back += '<ref id="b"><mixed-citation>Two, B. Salt.</mixed-citation></ref></ref-list>'
    text, heading, first, second = read_components(
        '<p>See [<xref rid="a">1</xref>,<xref rid="b">2</xref>].</p>', back=back
    )
    assert [(span.type, text.text[span.start : span.end], span.targets) for span in text.spans] == [
        ("citation", "[1,2]", ["#a", "#b"])
    ]
    assert (heading.text, first.text, second.text) == ("References", "One A. Tides. Coast. 2019.", "Two, B. Salt.")
    assert (first.number, first.authors, first.title, first.venue, first.year) == (
        "1",
        ["A One"],
        "Tides",
        "Coast",
        2019,
    )


def test_no_entity_or_dtd_is_loaded(tmp_path):
    (tmp_path / "private.txt").write_text("private")
    (tmp_path / "a.dtd").write_text('<!ENTITY other "private">')
    directory_uri = tmp_path.as_uri()
    doctype = f'<!DOCTYPE article SYSTEM "{directory_uri}/a.dtd" [<!ENTITY file SYSTEM "{directory_uri}/private.txt">]>'
    assert read_outline("<p>a&file;&other;&ndash;b</p>", doctype=doctype) == [("paragraph", "a–b")]


@pytest.mark.parametrize(
    "body",
    [
        None,
        "",
        "[REDACTED]",
        "<sec><title>Full Text</title><p>The Full Text of this article is available as a PDF.</p></sec>",
        "<supplementary-material><caption><p>Page 1</p></caption></supplementary-material>",
    ],
)
def test_abstract_only_xml_raises_closed_access(body):
    with pytest.raises(UnreadableSourceError, match=r"full text is closed.*UDOM_SPRINGER_API_KEY") as raised:
        read_jats(article(body, "<abstract><p>Only.</p></abstract>", doi="10.1007/moss"))
    assert raised.value.code == "closed_access"


def test_short_body_with_an_uncited_bibliography_is_truncated():
    entries = "".join(f'<ref id="r{n}"><mixed-citation>Work {n}.</mixed-citation></ref>' for n in range(12))
    back = f"<ref-list>{entries}</ref-list>"
    citing_all = "".join(f'<p>See <xref rid="r{n}">{n}</xref>.</p>' for n in range(12))
    assert [diagnostic.code for diagnostic in read_jats(article("<p>It begins.</p>", back=back)).diagnostics] == [
        "cut_source"
    ]
    assert not read_jats(article(citing_all, back=back)).diagnostics


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (article()[:-20], "malformed"),
        (b"", "malformed"),
        (article("<p>" * 2000 + "</p>" * 2000), "over_limit"),
        (b"<feed/>", "wrong_kind"),
    ],
    ids=["cut", "empty", "deep", "other"],
)
def test_unusable_files(data, code):
    with pytest.raises(UnreadableSourceError) as raised:
        read_jats(data)
    assert raised.value.code == code


TEXT = article("<p>Größe – 5 €</p>").decode()


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-8-sig"),
        f'<?xml version="1.0" encoding="UTF-8"?>{TEXT}'.encode("utf-16"),
        f'\r\n <?xml version="1.0" encoding="UTF-16"?>{TEXT}'.encode(),
        f'<?xml version="1.0" encoding="UTF-8"?>{TEXT}'.encode("cp1252"),
        TEXT.replace("ö", "&ouml;").replace("ß", "&#xDF;").replace("e –", "e\x01 &ndash;").encode(),
        f'<!DOCTYPE article [<!-- it\'s ] --><!ENTITY size "Gr&ouml;ße">]>{TEXT.replace("Größe", "&size;")}'.encode(),
        f"<pmc-articleset>{TEXT}</pmc-articleset>".encode(),
        f"<OAI-PMH xmlns='urn:o'><record><metadata>{TEXT}</metadata></record></OAI-PMH>".encode(),
    ],
    ids=["bom", "utf-16", "mislabelled", "cp1252", "named", "declared", "set", "harvest"],
)
def test_encodings_and_wrappers_do_not_change_the_result(data):
    assert detect_file_type(data) == "jats"
    assert [component.text for component in read_jats(data).components] == ["Größe – 5 €"]


def test_entities_and_namespaces_resolve_without_the_dtd():
    data = article("<p>&agr; &b.beta; R&D <mml:math><mml:mi>x</mml:mi></mml:math><![CDATA[ &lt;]]></p>")
    result = read_jats(data.replace(NAMESPACES.encode(), b""))
    assert result.components[0].text == "α β R&D $x$ &lt;"


def test_nested_entities_do_not_expand_exponentially():
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    assert read_outline("<p>a&e9;</p>", doctype=f'<!DOCTYPE article [<!ENTITY e0 "x">{levels}]>') == [
        ("paragraph", "a")
    ]


def test_a_chapter_is_read_as_an_article():
    meta = (
        '<book-part-id book-part-id-type="doi">10.1007/b_2</book-part-id><title-group><title>Moss</title></title-group>'
    )
    part = f"<book-part><book-part-meta>{meta}</book-part-meta><body><p>Wet.</p></body></book-part>"
    result = read_jats(f"<book-part-wrapper><book-meta/>{part}</book-part-wrapper>".encode())
    assert (result.metadata.title, result.metadata.aliases) == ("Moss", ["10.1007/b_2"])
    assert [component.text for component in result.components] == ["Wet."]


def test_peer_reviews_become_sub_articles():
    stub = "<front-stub><title-group><article-title>Report</article-title></title-group></front-stub>"
    response = "<response><body><p>Thanks.</p></body></response>"
    review = f'<sub-article article-type="referee-report">{stub}<body><p>Weak.</p></body>{response}</sub-article>'
    result = read_jats(article("<p>Strong.</p>", after=review))
    assert [component.text for component in result.components] == ["Strong."]
    assert [
        (sub_article.type, sub_article.title, [p.text for p in sub_article.paragraphs])
        for sub_article in result.metadata.sub_articles
    ] == [
        ("referee-report", "Report", ["Weak."]),
        ("response", None, ["Thanks."]),
    ]


@pytest.mark.parametrize(
    ("meta", "retracted"),
    [
        ("<title-group><article-title>RETRACTED ARTICLE: Moss</article-title></title-group>", True),
        ('<related-article related-article-type="retraction-forward"/>', True),
        ("<title-group><article-title>Retraction Note: Moss</article-title></title-group>", False),
        ("<title-group><article-title>Retracted papers: a count</article-title></title-group>", False),
        ('<related-article related-article-type="retracted-article"/>', False),
    ],
)
def test_retraction(meta, retracted):
    assert read_jats(article(meta=meta)).metadata.retracted is retracted


def test_authors():
    forms = '<name name-style="eastern"><surname>一</surname></name>'
    forms += '<name name-style="western"><surname>One</surname><given-names>A.</given-names></name>'
    member = "<contrib-group><contrib><name><surname>Member</surname></name></contrib></contrib-group>"
    meta = f"""<contrib-group><contrib><name-alternatives>{forms}</name-alternatives><xref rid="c"/></contrib>
    <contrib><collab>The <italic>Moss</italic> Group{member}</collab></contrib><aff>Sea Lab</aff></contrib-group>
    <contrib-group><contrib contrib-type="editor"><name><surname>Two</surname></name></contrib></contrib-group>
    <author-notes><corresp id="c"><email>a@x.test</email></corresp></author-notes>"""
    assert [(a.name, a.affiliations, a.email) for a in read_jats(article(meta=meta)).metadata.authors] == [
        ("A. One", ["Sea Lab"], "a@x.test"),
        ("The Moss Group", ["Sea Lab"], None),
    ]


def test_secondary_abstracts_become_paragraphs_without_headings():
    meta = '<abstract abstract-type="summary"><title>In brief</title><p>Wet.</p></abstract>'
    meta += "<abstract><p>Main.</p></abstract>"
    assert read_outline("<p>Body.</p>", meta=meta) == [
        ("abstract", "Main."),
        ("paragraph", "In brief"),
        ("paragraph", "Wet."),
        ("paragraph", "Body."),
    ]


def test_trailing_floats_move_to_their_first_reference():
    floats = "".join(f'<fig id="f{n}"><label>Figure {n}</label></fig>' for n in (1, 2, 3))
    body = '<sec><title>A</title><p>See <xref rid="f2">2</xref>.</p></sec><sec><title>B</title><p>End.</p></sec>'
    parsed = read_components(body, back="<ack><p>Thanks.</p></ack>", after=f"<floats-group>{floats}</floats-group>")
    assert [c.label or c.text for c in parsed] == [
        *("A", "See 2.", "Figure 2", "B", "End.", "Figure 1", "Figure 3", "Acknowledgements", "Thanks.")
    ]


def test_a_supplement_inside_a_figure_is_a_figure():
    inner = '<p><fig><label>Figure 1—figure supplement 2.</label><graphic xlink:href="b"/></fig></p>'
    parsed = read_components(f'<p>A.</p><fig><label>Figure 1.</label><graphic xlink:href="a"/>{inner}</fig>')
    assert [(figure.number, figure.images) for figure in parsed[1:]] == [("1", ["a"]), ("1.2", ["b"])]


def test_appendix_titles_are_headings_and_box_titles_are_not():
    box = "<label>Box 1</label><caption><title>Terms</title></caption><sec><title>Moss</title><p>A plant.</p></sec>"
    back = "<app-group><app><label>Appendix A</label><title>Data</title><p>Few.</p></app></app-group>"
    parsed = read_components(f"<p>Before <boxed-text>{box}</boxed-text> after.</p>", back=back)
    assert [(c.type, c.number, c.text) for c in parsed] == [
        *(("paragraph", None, text) for text in ("Before after.", "Box 1 Terms", "Moss", "A plant.")),
        ("heading", "A", "Data"),
        ("paragraph", None, "Few."),
    ]


def test_an_algorithm_in_a_box():
    inner = "<list><list-item><label>2:</label><p>water it</p></list-item></list>"
    steps = f"<list><list-item><label>1:</label><p>for each stone{inner}</p></list-item></list>"
    (component,) = read_components(
        f"<boxed-text><label>Algorithm 1</label><caption><p>Care</p></caption>{steps}</boxed-text>"
    )
    assert (component.number, component.caption.text) == ("1", "Care")
    assert [(step.number, step.depth, step.text) for step in component.steps] == [
        ("1", 0, "for each stone"),
        ("2", 1, "water it"),
    ]


def test_an_oasis_table():
    rows = """<o:colspec colname="a"/><o:colspec colname="b"/><o:colspec colname="c"/>
    <o:thead><o:row><o:entry morerows="1">Crop</o:entry><o:entry namest="b" nameend="c">Yield</o:entry></o:row>
    <o:row><o:entry>wet</o:entry><o:entry>dry</o:entry></o:row></o:thead>
    <o:tbody><o:row><o:entry>Rye</o:entry><o:entry colname="c">4</o:entry></o:row></o:tbody>"""
    (table,) = read_components(
        f'<table-wrap><o:table xmlns:o="urn:o"><o:tgroup>{rows}</o:tgroup></o:table></table-wrap>'
    )
    assert [(c.text, c.row, c.column, c.rowspan, c.colspan, c.header) for c in table.grids[0].cells] == [
        ("Crop", 0, 0, 2, 1, True),
        ("Yield", 0, 1, 1, 2, True),
        ("wet", 1, 1, 1, 1, True),
        ("dry", 1, 2, 1, 1, True),
        ("Rye", 2, 0, 1, 1, False),
        ("4", 2, 2, 1, 1, False),
    ]
    assert not table.notes


def make_labeled_row(label, letter):
    return f"<mlabeledtr><mtd><mtext>{label}</mtext></mtd><mtd><mi>{letter}</mi></mtd></mlabeledtr>"


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        (r"<tex-math>\begin{equation*}\varvec{x}\tag{7}\end{equation*}</tex-math>", [("7", r"\boldsymbol{x}")]),
        (r"<tex-math>\begin{align*}a\tag{1a}\\b\tag{1b}\end{align*}</tex-math>", [("1a", "a"), ("1b", "b")]),
        (r"<tex-math>$$x\eqno{\hbox{(2)}}$$</tex-math>", [("2", "x")]),
        (r"<tex-math>$a$ or $b$</tex-math>", [(None, r"\text{\(a\)or\(b\)}")]),
        (r"<tex-math>\own</tex-math><mml:math><mml:mi>y</mml:mi></mml:math>", [(None, "y")]),
        (
            f"<mml:math><mml:mtable>{make_labeled_row('(3)', 'a')}{make_labeled_row('(4)', 'b')}</mml:mtable>"
            "</mml:math>",
            [("3", "a"), ("4", "b")],
        ),
        (
            "<label>(5)</label>Rate = <italic>k</italic><sub>1</sub>·x<sup>2</sup>",
            [("5", r"\text{Rate}=k_{1}\cdotx^{2}")],
        ),
        (
            "<mml:math><mml:mi>a</mml:mi></mml:math> if <mml:math><mml:mi>b</mml:mi></mml:math>",
            [(None, r"a\text{if}b")],
        ),
    ],
)
def test_display_formulas_have_numbers_and_renderable_tex(form, expected):
    parsed = read_components(f"<disp-formula>{form}</disp-formula>")
    assert [(equation.number, equation.latex.replace(" ", "")) for equation in parsed] == expected
    assert all(is_renderable(equation.latex) for equation in parsed)


def test_image_formula_is_reported_and_lowers_confidence():
    result = read_jats(article('<p>Let <inline-formula><inline-graphic xlink:href="e"/></inline-formula> be.</p>'))
    assert (result.components[0].text, result.components[0].confidence) == ("Let […] be.", 0.85)
    assert [diagnostic.code for diagnostic in result.diagnostics] == ["conversion_error"]


@pytest.mark.parametrize(
    ("links", "expected_text"),
    [
        ('[<xref rid="r1">1</xref>–<xref rid="r3">3</xref>]', "[1–3]"),
        ('<xref rid="r1">[1]</xref>–<xref rid="r3">[3]</xref>', "[1]–[3]"),
        ('[\n\t<xref rid="r1">1–3</xref>\n\t]', "[1–3]"),
        ('<xref rid="r1 r2 r3"/>', "[1, 2, 3]"),
    ],
)
def test_citation_range_targets_every_entry(links, expected_text):
    entries = "".join(f'<ref id="r{n}"><label>{n}</label><mixed-citation>Work.</mixed-citation></ref>' for n in "1234")
    text = read_components(f"<p>See {links}</p>", back=f"<ref-list>{entries}</ref-list>")[0]
    assert [(text.text[s.start : s.end], s.targets) for s in text.spans] == [(expected_text, ["#r1", "#r2", "#r3"])]


def test_mixed_citation_fields_are_separated():
    names = "".join(f"<name><surname>{name}</surname><given-names>A</given-names></name>" for name in ("One", "Two"))
    work = f"<person-group>{names}<etal/></person-group>. <source>Coast</source> <volume>3</volume>:<fpage>1</fpage>"
    work += '<lpage>9</lpage>.<pub-id pub-id-type="pmid">123</pub-id>'
    entry = read_components(
        "<p>A.</p>", back=f"<ref-list><ref><mixed-citation>{work}</mixed-citation></ref></ref-list>"
    )[-1]
    assert (entry.text, entry.title, entry.venue) == ("One A, Two A, et al. Coast 3:1–9. PMID: 123", None, "Coast")


def test_colspan_over_the_limit_is_reported():
    body = '<table-wrap><table><tr><td colspan="201">Crop</td></tr></table></table-wrap>'
    assert [diagnostic.code for diagnostic in read_jats(article(body)).diagnostics] == ["malformed"]
