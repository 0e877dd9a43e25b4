import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from udom.model import Equation, Figure, Heading, List, ListItem, Paragraph, Reference, RichText, Span, Table, Theorem
from udom.references import CitationFinder, link_citations_and_refs, parse_reference


def make_reference(id, text, number=None):
    reference = Reference(source="pdf", id=id, text=text, number=number)
    parse_reference(reference)
    return reference


NUMERIC_REFERENCES = [make_reference(f"r{n}", "A. Reed. Salt. 2004.", str(n)) for n in range(1, 13)]
ALPHABETIC_REFERENCES = [
    make_reference("abe", "R. Abel. Tides. 2017.", "Abe17"),
    make_reference("mos", "K. Moss et al. Kelp. 2019.", "MLI$^{+}$19"),
]
AUTHOR_YEAR_REFERENCES = [
    make_reference("abel", "René Abel. 2017. Tides."),
    make_reference("pair", "René Abel and Lin Zhou. 2017. Waves."),
    make_reference("team", "René Abel, Kay Moss, and Ken Ito. 2017. Foam."),
    make_reference("za", "Zhou, L. 2019a, ApJ, 1, 2"),
    make_reference("zb", "—. 2019b, ApJ, 3, 4"),
    make_reference("berg", "van der Berg, J. and Müller, K. (2003). Dunes."),
    make_reference("lab", "Tide Collaboration, Ito, K., Li, W., et al. 2020, A&A, 6, 7"),
    make_reference("khe", "He, K., Li, W., & Ito, K. (2022). Reefs."),
    make_reference("yhe", "He, Y., Li, W., & Ito, K. (2022). Bays."),
    make_reference("web", "Reed, A. (n.d.). Marshes."),
]
BODY = [
    Heading(source="pdf", id="s3", level=1, number="3"),
    Heading(source="pdf", id="s3.2", level=2, number="3.2"),
    Heading(source="pdf", id="sIV", level=1, number="IV"),
    Heading(source="pdf", id="sIVA", level=2, number="A"),
    Heading(source="pdf", id="sB", level=1, number="B"),
    *(Figure(source="pdf", id=f"f{n}", number=str(n), label=f"Figure {n}") for n in (2, 3, 4)),
    Table(source="pdf", id="t2", number="2", label="Tabla 2"),
    *(Equation(source="pdf", id=f"e{n}", number=n, latex="x") for n in ("1", "2", "4", "5a", "5b", "2.1")),
    Theorem(source="pdf", id="lem", number="2.1", label="Lemma 2.1"),
    Theorem(source="pdf", id="thm", number="2", label="Theorem 2"),
    Theorem(source="pdf", id="obs", number="7", label="Observation 7"),
]


def make_paragraph(text, source="pdf", spans=()):
    formulas = [Span(type="math", start=m.start(), end=m.end()) for m in re.finditer(r"\$[^$]*\$", text)]
    return Paragraph(source=source, text=text, spans=[*formulas, *spans])


def get_link_spans(rich_text, kind):
    return [
        (rich_text.text[span.start : span.end], " ".join(span.targets)) for span in rich_text.spans if span.type == kind
    ]


def link_paragraph(text, components, kind="citation", **options):
    """Link a paragraph of `text` against `components`, and return its (text, targets) pairs of `kind`."""
    rich_text = make_paragraph(text, **options)
    link_citations_and_refs([rich_text, *components])
    return get_link_spans(rich_text, kind)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("As in [3, 7–9].", [("[3, 7–9]", "r3 r7 r8 r9")]),
        ("As in [3]–[5], [8] and [1].", [("[3]–[5], [8]", "r3 r4 r5 r8"), ("[1]", "r1")]),
        ("As in [see 3, p. 4; 5].", [("[see 3, p. 4; 5]", "r3 r5")]),
        ("As in [1, (2.3)] and [1, 2, and 3].", [("[1, (2.3)]", "r1"), ("[1, 2, and 3]", "r1 r2 r3")]),
        ("Kernels of size [3, 3] or [1 2].", []),
        ("As in Refs. 3 and 4.", [("3 and 4", "r3 r4")]),
        ("The vector [3] and more [13].", [("[3]", "r3"), ("[13]", "")]),
        ("On [0, 1], the interval [1, 2], x ∈ [2, 3], a[1], [1, n], [128, 256] or $[1, 2]$.", []),
    ],
)
def test_numeric_citations_are_linked(text, expected):
    assert link_paragraph(text, NUMERIC_REFERENCES) == expected


def test_alphabetic_labels_are_linked():
    actual = link_paragraph("See [Abe17, Theorem 2], [MLI+19; Abe17], [Zho03] and [sic].", ALPHABETIC_REFERENCES)
    assert actual == [("[Abe17, Theorem 2], [MLI+19; Abe17], [Zho03]", "abe mos")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tides (Abel et al., 2017; Zhou 2019a).", [("(Abel et al., 2017; Zhou 2019a)", "team za")]),
        ("However, Abel and Zhou (2017, p. 3) agree.", [("Abel and Zhou (2017, p. 3)", "pair")]),
        ("Following Abel [2017], we dive.", [("Abel [2017]", "abel")]),
        ("Both (e.g., Zhou, 2019a,b).", [("(e.g., Zhou, 2019a,b)", "za zb")]),
        ("By van der Berg & M¨uller (2003).", [("van der Berg & M¨uller (2003)", "berg")]),
        ("Maps (Tide Collaboration et al. 2020).", [("(Tide Collaboration et al. 2020)", "lab")]),
        ("Bays (Y. He et al., 2022; Reed, n.d.).", [("(Y. He et al., 2022; Reed, n.d.)", "yhe web")]),
        ("Abel (2017; see also Zhou 2019a).", [("Abel (2017", "abel"), ("Zhou 2019a", "za")]),
        ("Which (He et al., 2022)?", [("(He et al., 2022)", "")]),
        ("Unlike Ito et al. (1999).", [("Ito et al. (1999)", "")]),
        ("In Oslo (March 2017), on WMT 2014 (NeurIPS 2021), since 2019 [3].", []),
    ],
)
def test_author_year_citations_are_linked(text, expected):
    assert link_paragraph(text, AUTHOR_YEAR_REFERENCES) == expected


def link_superscripts(text):
    """Link `text`, in which "^" starts a superscript, and return its citations."""
    rich_text = RichText(text=text)
    while match := re.search(r"\^([\d,–]+)", rich_text.text):
        rich_text.replace_range(match.start(), match.start() + 1, "")
        rich_text.add_spans([Span(type="superscript", start=match.start(), end=match.end() - 1)])
    return link_paragraph(rich_text.text, NUMERIC_REFERENCES, spans=rich_text.spans)


def test_superscripts_are_citations_only_in_superscript_style():
    assert link_superscripts("Tides.^1–4 Kelp^5,6 grows on 3 m^2 of sand with 10^3 ^12C atoms.") == [
        ("1–4", "r1 r2 r3 r4"),
        ("5,6", "r5 r6"),
    ]
    assert link_superscripts("R. Abel^1–4, K. Moss^5,6 and L. Zhou^7") == []
    assert link_superscripts("Tides [1–8] and a note.^2") == [("[1–8]", "r1 r2 r3 r4 r5 r6 r7 r8")]


def test_parenthesized_numbers_are_citations_only_in_that_style():
    assert link_paragraph("Tides (1–4) and kelp (7, 9).", NUMERIC_REFERENCES) == [
        ("(1–4)", "r1 r2 r3 r4"),
        ("(7, 9)", "r7 r9"),
    ]
    assert link_paragraph("Tides (1) and kelp (2).", NUMERIC_REFERENCES) == []


def test_supplement_citations_resolve_to_its_own_bibliography():
    main, supplement = make_paragraph("See [1]."), make_paragraph("See [1].")
    link_citations_and_refs([main, *NUMERIC_REFERENCES, supplement, make_reference("s1", "K. Moss. Kelp. 2019.", "1")])
    assert get_link_spans(main, "citation") + get_link_spans(supplement, "citation") == [("[1]", "r1"), ("[1]", "s1")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See Figure 3b and Fig. 2(a).", [("3b", "f3"), ("2(a)", "f2")]),
        ("See Figs. 2, 3 and 4.", [("2", "f2"), ("3", "f3"), ("4", "f4")]),
        ("In Figure 2, 3 runs fail.", [("2", "f2")]),
        ("Ver la tabla 2.", [("2", "t2")]),
        ("By Eqs. (1)–(4) and Eq. 5.", [("(1)", "e1"), ("(4)", "e4"), ("5", "e5a")]),
        ("Putting (4) into (5b) gives (2.1).", [("(4)", "e4"), ("(5b)", "e5b"), ("(2.1)", "e2.1")]),
        ("It follows from (1–4).", [("1", "e1"), ("4", "e4")]),
        ("By Lemma 2.1 and (4).", [("2.1", "lem"), ("(4)", "e4")]),
        ("By Observation 7 in §3.2.", [("7", "obs"), ("3.2", "s3.2")]),
        ("See Sec. IV-A and Appendix B.", [("IV-A", "sIVA"), ("B", "sB")]),
        ("We aim (1) to dive, and (2) to float.", []),
        ("In columns (1) and (2), f(4) is O(1) at the point (1, 2).", []),
        ("By Theorem 2 of [5], [5, Theorem 2] their Figure 3 and Supplementary Figure 2.", []),
        ("Neither Figure 9 nor Lemma 2 nor $Figure 3$ is in this section. 3 remain.", []),
    ],
)
def test_cross_references_are_linked(text, expected):
    assert link_paragraph(text, [*BODY, *NUMERIC_REFERENCES], "ref") == expected


def test_number_after_list_is_not_linked_to_equation():
    items = List(source="pdf", id="l", items=[ListItem(text="It ends.", marker="(1)")])
    rich_text = make_paragraph("This follows from (1) at once.")
    link_citations_and_refs([*BODY, items, rich_text])
    assert rich_text.spans == []


def test_repeated_number_resolves_to_nearest_figure_but_first_theorem():
    duplicates = [
        Figure(source="pdf", id="f2-2", number="2", label="Figure 2"),
        Theorem(source="pdf", id="thm-2", number="2", label="Theorem 2"),
    ]
    rich_text = make_paragraph("Figure 2 shows Theorem 2.")
    link_citations_and_refs([*BODY, *duplicates, rich_text])
    assert get_link_spans(rich_text, "ref") == [("2", "f2-2"), ("2", "thm")]


def test_spans_without_targets_are_resolved():
    spans = [Span(type="ref", start=7, end=8), Span(type="citation", start=15, end=18)]
    rich_text = make_paragraph("Figure 3 shows 4,5", source="html", spans=spans)
    link_citations_and_refs([rich_text, *BODY, *NUMERIC_REFERENCES])
    assert get_link_spans(rich_text, "ref") + get_link_spans(rich_text, "citation") == [("3", "f3"), ("4,5", "r4 r5")]


def test_plain_numbers_are_ignored_if_source_has_citation_markup():
    citation = Span(type="citation", start=0, end=3, targets=["r3"])
    assert link_paragraph("[3] uses layers [2, 4].", NUMERIC_REFERENCES, source="latex", spans=[citation]) == [
        ("[3]", "r3")
    ]
    assert link_paragraph("As in [2, 4].", NUMERIC_REFERENCES, source="latex") == [("[2, 4]", "r2 r4")]


def test_citation_finder_accepts_plain_strings():
    finder = CitationFinder(NUMERIC_REFERENCES)
    assert finder.find_citations("in [2]") == [Span(type="citation", start=3, end=6, targets=["r2"])]
    assert [finder.resolve_targets(citation_text) for citation_text in ("3–5", "(7)", "tides")] == [
        ["r3", "r4", "r5"],
        ["r7"],
        [],
    ]


FRAGMENTS = [
    "[",
    "]",
    "(",
    ")",
    "1",
    "4",
    "–",
    ", ",
    "; ",
    " ",
    "Abel",
    " et al.",
    "2017",
    "a",
    "Figs. ",
    "Eq. ",
    " and ",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=2), max_size=25),
    st.sampled_from([NUMERIC_REFERENCES, AUTHOR_YEAR_REFERENCES]),
)
def test_link_spans_never_overlap(fragments, references):
    rich_text = Paragraph(source="pdf", text="".join(fragments))
    link_citations_and_refs([rich_text, *BODY, *references])
    boundaries = [offset for span in rich_text.spans for offset in (span.start, span.end)]
    assert boundaries == sorted(boundaries)
    assert all(0 <= offset <= len(rich_text.text) for offset in boundaries)
