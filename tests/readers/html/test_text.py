import pytest
from support.html_pages import list_spans, make_note, make_paragraph, read_components, read_outline, read_page


def make_section(kind, tag, title, body="", id="S"):
    return f'<section c="{kind}" id="{id}"><h2 c="title"><span c="tag">{tag}</span>{title}</h2>{body}</section>'


def make_item(marker, body):
    return f'<li c="item"><span c="tag tag_item">{marker}</span>{body}</li>'


DISPLAY = '<table c="equation"><tr c="eqn_row"><td>$y$</td></tr></table>'


def test_headings_have_levels_numbers_and_labels():
    inner = make_section("subsection", "II-A ", "Gear", make_section("paragraph", "", "Nets."))
    parsed = read_components(
        make_section("section", "II. ", "Method", inner) + make_section("appendix", "Appendix B ", "Data")
    )
    assert [(h.level, h.number, h.label, h.text) for h in parsed] == [
        (1, "II", None, "Method"),
        (2, "II-A", None, "Gear"),
        (3, None, None, "Nets"),
        (1, "B", "Appendix B", "Data"),
    ]


def test_chapters_are_the_top_level():
    body = make_section("chapter", "Chapter 1 ", "Sea", make_section("section", "1.1 ", "Salt")) + make_section(
        "appendix", "", "End"
    )
    assert [heading.level for heading in read_components(body)] == [1, 2, 1]


def test_section_link_targets_only_the_heading():
    heading, text = read_components(
        make_section("section", "1 ", "Sea", make_paragraph('See <a c="ref" href="https://x.test/p#S">1</a>.'))
    )
    assert (heading.keys, text.keys, list_spans(text)) == (["#S"], [], [("ref", "1", "#S")])


def test_bold_lines_are_the_headings_of_a_page_without_any():
    bold = '<span c="text font_bold">{}</span>'.format
    parsed = read_components(
        make_paragraph("ABSTRACT")
        + make_paragraph("Short.")
        + make_paragraph(bold("2.1. Nets"))
        + make_paragraph(bold("A Bold Claim"))
    )
    assert [(c.type, c.number, c.text) for c in parsed] == [
        ("abstract", None, "Short."),
        ("heading", "2.1", "Nets"),
        ("paragraph", None, "A Bold Claim"),
    ]


def test_manual_references_in_one_paragraph_are_split():
    _, *entries = read_components(make_paragraph("References") + make_paragraph("[1] Reed, see [7].<br>[2] Moss."))
    assert [(entry.label, entry.text) for entry in entries] == [("[1]", "Reed, see [7]."), ("[2]", "Moss.")]


def test_styles_and_links():
    (text,) = read_components(
        make_paragraph('<em c="emph">a</em> H<sub>2</sub> <a c="ref href" href="https://x.test/#top">b</a>')
    )
    assert list_spans(text) == [("emphasis", "a"), ("subscript", "2"), ("link", "b")]
    assert text.spans[2].url == "https://x.test/#top"


def test_javascript_url_is_not_a_link():
    assert list_spans(read_components(make_paragraph('<a c="ref href" href="javascript:go()">b</a>'))[0]) == []


def test_phantom_text_is_removed():
    assert read_outline(make_paragraph('<span c="text phantom">0</span>3.7')) == [("paragraph", "3.7")]


def test_a_missing_label_keeps_its_span():
    (text,) = read_components(make_paragraph('Table <span c="ref missing_label">LABEL:tab:x</span>'))
    assert (text.text, list_spans(text)) == ("Table ?", [("ref", "?", "tab:x")])


def test_a_footnote_follows_its_paragraph():
    text, footnote = read_components(make_paragraph(f"Deep{make_note('Or so.', '3')} water."))
    assert (text.text, footnote.number, footnote.text) == ("Deep water.", "3", "Or so.")
    assert (text.spans[0].start, text.spans[0].targets[0] in footnote.keys) == (4, True)


def test_footnotemark_targets_the_matching_footnotetext():
    text, footnote = read_components(
        make_paragraph("Deep" + make_note("", "2", "footnotemark")) + make_note("Or so.", "2", "footnotetext")
    )
    assert text.spans[0].targets[0] in footnote.keys


def test_publisher_metadata_note_is_not_a_footnote():
    assert read_outline(make_paragraph("Text") + make_note("40", role="journalvolume")) == [("paragraph", "Text")]


def test_a_theorem_is_the_parent_of_what_follows_its_first_paragraph():
    title = '<h6 c="title"><span c="tag">Lemma 2.1</span> (Tides).</h6>'
    body = make_paragraph('<span c="text font_italic">Let</span>') + DISPLAY + make_paragraph("hold.")
    lemma, *children, after = read_components(f'<div c="theorem" id="T">{title}{body}</div>' + make_paragraph("Next."))
    assert (lemma.label, lemma.number, lemma.title.text, lemma.text, lemma.spans) == (
        "Lemma 2.1",
        "2.1",
        "Tides",
        "Let",
        [],
    )
    assert [component.parent in lemma.keys for component in (*children, after)] == [True, True, False]


@pytest.mark.parametrize(("title", "expected_title"), [("Proof.", None), ("Proof of Lemma 1.", "Proof of Lemma 1")])
def test_qed_symbol_is_removed_from_a_proof(title, expected_title):
    (proof,) = read_components(
        f'<div c="proof"><h6 c="title">{title}</h6>{make_paragraph("Clear. ∎")}{make_paragraph("∎")}</div>'
    )
    assert (proof.type, proof.title and proof.title.text, proof.text) == ("proof", expected_title, "Clear.")


def test_lists_nest_and_are_split_by_a_display_formula():
    inner = "<ul>" + make_item(r"$\bullet$", make_paragraph("sub")) + "</ul>"
    body = (
        f"<ol>{make_item('(a)', make_paragraph('one') + inner)}"
        f"{make_item('(b)', make_paragraph('two') + DISPLAY + make_paragraph('more'))}</ol>"
    )
    assert read_outline(body) == [("list", "(a) one\n  • sub\n(b) two"), ("equation", "$y$"), ("list", "more")]


def test_a_description_list():
    assert read_outline(f"<dl><dt>Ebb:</dt><dd>{make_paragraph('out')}</dd></dl>") == [("list", "Ebb: out")]


def test_abstract_and_keywords():
    abstract = '<div c="abstract"><h6 c="title">Abstract</h6><p c="p">One.</p><p c="p">Two.</p></div>'
    assert read_outline(abstract + '<div c="keywords">sea , salt</div>') == [
        ("abstract", "One."),
        ("abstract", "Two."),
        ("paragraph", "Keywords: sea, salt"),
    ]


def test_title_note_becomes_a_footnote():
    result = read_page(f'<h1 c="title title_document">On<br>$x${make_note("Funded.", role="thanks")}</h1>')
    assert (result.metadata.title, [c.text for c in result.components]) == ("On $x$", ["Funded."])


@pytest.mark.parametrize(
    ("contacts", "affiliations", "note_count"),
    [(["Sea"], [["Sea"], ["Sea"]], 0), (["Sea", "Bay"], [[], []], 2)],
)
def test_affiliations_listed_after_the_last_author(contacts, affiliations, note_count):
    creator = '<span c="creator"><span c="personname">{}</span>{}</span>'.format
    contact_html = "".join(f'<span c="contact role_address">{contact}</span>' for contact in contacts)
    result = read_page(
        f'<div c="authors">{creator("A. One", "")}{creator("B. Two", contact_html)}</div>' + make_paragraph("Text")
    )
    assert [author.affiliations for author in result.metadata.authors] == affiliations
    assert len(result.components) == note_count + 1


def test_manually_formatted_title_is_detected():
    large = '<span c="text" style="font-size:173%;">{}</span>'.format
    result = read_page(
        make_paragraph("REP-97")
        + make_paragraph(large("Tides of"))
        + make_paragraph(large("the north"))
        + make_paragraph("Text")
    )
    assert (result.metadata.title, [c.text for c in result.components]) == ("Tides of the north", ["REP-97", "Text"])


@pytest.mark.parametrize(
    ("name", "notes", "authors"),
    [
        ("A. One and B. Two, Jr.", "", [("A. One", [], None), ("B. Two Jr.", [], None)]),
        (
            "A. One<br>Sea Lab<br>a@x.test<br>&amp;B. Two<br>Salt Lab",
            "",
            [("A. One", ["Sea Lab"], "a@x.test"), ("B. Two", ["Salt Lab"], None)],
        ),
        (
            "A. One<sup>1,2</sup>,<br>B. Two${}^{2}$<br><sup>1</sup>Sea Lab <sup>2</sup>Salt Lab<br>{a, b}@x.test",
            "",
            [("A. One", ["Sea Lab", "Salt Lab"], "a@x.test"), ("B. Two", ["Salt Lab"], "b@x.test")],
        ),
        (
            "A. One",
            '<span c="contact role_address"><span c="contact_name">Address: </span>Sea Lab<br>Bay</span>',
            [("A. One", ["Sea Lab, Bay"], None)],
        ),
    ],
)
def test_authors(name, notes, authors):
    creator = f'<span c="creator"><span c="personname">{name}</span><span c="author_notes">{notes}</span></span>'
    result = read_page(f'<div c="authors">{creator}</div>' + make_paragraph("Text"))
    assert [(a.name, a.affiliations, a.email) for a in result.metadata.authors] == authors
    assert len(result.components) == 1


def test_run_in_abstract_heading_without_a_period_is_detected():
    assert read_outline(make_paragraph("<b>Abstract</b> The moss grows.")) == [("abstract", "The moss grows.")]


def test_author_notes_are_deduplicated_and_lone_brackets_dropped():
    creator = '<span c="creator"><span c="personname">A. Writer</span><span c="author_notes">{}</span></span>'
    creators = "".join(map(creator.format, ["Coast University", "Coast University", "["]))
    assert read_outline(f'<div c="authors">{creators}</div>') == [("footnote", "Coast University")]


def test_combining_accents_are_normalized_to_nfc():
    assert read_components(make_paragraph("Zu\u0308rich"))[0].text == "Z\u00fcrich"


def test_tilde_in_a_named_reference_becomes_a_space():
    link = '<a c="ref" href="#F1"><span c="text ref_tag">Figure</span>˜<span c="text ref_tag">1</span></a>'
    assert read_components(make_paragraph(f"See {link}, at ˜5 m."))[0].text == "See Figure 1, at ˜5 m."
