import pytest
from support.html_pages import list_spans, make_paragraph, read_components


def make_citation(text, macro="citep"):
    return make_paragraph(f'<cite c="cite citemacro_{macro}">{text}</cite>')


def make_link(number, text):
    return f'<a c="ref" href="#b{number}">{text}</a>'


def make_bibliography(*tags):
    items = (
        f'<li c="bibitem" id="b{number}"><span c="tag">{tag}</span><span c="bibblock">Work {number}.</span></li>'
        for number, tag in enumerate(tags, 1)
    )
    return f'<ul c="biblist">{"".join(items)}</ul>'


def test_one_span_covers_a_citation():
    text, first, _ = read_components(
        make_citation(f"[ {make_link(1, 1)} , {make_link(2, 2)}, p. 4]") + make_bibliography("[1]", "[2]")
    )
    assert list_spans(text) == [("citation", "[1, 2, p. 4]", "#b1", "#b2")]
    assert (first.number, first.label, first.text, first.keys) == ("1", "[1]", "Work 1.", ["#b1"])


@pytest.mark.parametrize(
    ("citation", "tags", "expected_text", "expected_label"),
    [
        (make_citation(f"({make_link(1, 'reed90, ')}; {make_link(2, 'moss01, ')})"), ["(1)", "(2)"], "[1, 2]", "[1]"),
        (make_citation(f"(Reed, {make_link(1, 1990)})"), ["Reed (1990)"], "(Reed, 1990)", None),
        (make_citation(f"[{make_link(1, 1)}]"), ["Reed [1990]"], "[1]", "[1]"),
        (make_citation(f"[{make_link(1, 'Ree90')}]"), ["[Ree90]"], "[Ree90]", "[Ree90]"),
        (make_citation(make_link(1, "Reed et al. 1990"), "citet"), ["Reed et al. (1990)"], "Reed et al. (1990)", None),
        (
            make_citation(f"Reed ({make_link(2, 1990)})", "citet"),
            [f"{name} (1990)" for name in "ZAYBXCWDVE"],
            "Reed [2]",
            "[1]",
        ),
    ],
)
def test_citation_text_follows_the_paper_citation_style(citation, tags, expected_text, expected_label):
    text, entry, *_ = read_components(citation + make_bibliography(*tags))
    assert (text.text, entry.label) == (expected_text, expected_label)


def test_a_missing_citation_keeps_its_key():
    (text,) = read_components(make_citation('[<span c="ref missing_citation">reed90</span>]'))
    assert list_spans(text) == [("citation", "[?]", "reed90")]


def test_bibtex_entry_has_fields_and_lower_confidence():
    blocks = (
        '<span c="bibblock"><span c="text bib_title">Tides</span>.</span>'
        '<span c="bibblock">External Links: <span c="bib_links">'
        '<a c="ref" href="https://dx.doi.org/10.1000/t">Document</a></span></span>'
        '<span c="bibblock bib_cited">Cited by: §1.</span>'
    )
    (entry,) = read_components(
        f'<ul c="biblist"><li c="bibitem bib_book"><span c="tag">A. Reed (1990)</span>{blocks}</li></ul>'
    )
    assert (entry.text, entry.title, entry.confidence) == ("A. Reed (1990). Tides. doi:10.1000/t", "Tides", 0.6)


def test_keys_leaked_by_a_misparsed_citation_are_removed():
    broken = '<cite c="cite">[<span c="ref missing_citation">[</span>, e.g.,]</cite>]reed1985, moss:2001, and later'
    (text,) = read_components(make_paragraph(f"As shown {broken}."))
    assert (text.text, list_spans(text)) == ("As shown [?], and later.", [("citation", "[?]")])


def test_a_formula_in_a_label_stays_a_formula():
    text, _ = read_components(make_citation(f"[{make_link(1, 'R${}^{+}$90')}]") + make_bibliography("[R+90]"))
    assert sorted(list_spans(text)) == [("citation", "[R${}^{+}$90]", "#b1"), ("math", "${}^{+}$")]
