import re

import pytest
from support import library as library_support
from support.builders import make_component, make_document, make_paragraph, make_parse_result

from udom.config import UsageError
from udom.model import Abstract
from udom.store import RecordNotFoundError
from udom.writers.tokens import count_tokens


@pytest.mark.parametrize(
    ("component", "queries"),
    [
        ("eq:4", ["eq:4", "EQ:4", "Eq. (4)", "eqn 4", "equation 4.", "(4)", "Eq.~(4)", "eq4", "eq:aliasing"]),
        ("tab:1", ["Table 1", "tab. 1", "TABLE I", "table1"]),
        ("fig:1", ["Figure 1", "Fig. 1(a)", "fig 1b"]),
        ("sec:2.2", ["Section 2.2", "§2.2", "2.2", "sec. 2.2", "periodic functions", "2.2 Periodic functions"]),
        ("sec:3", ["the experiment section", "experiments"]),
        ("sec:4", ["Conclusions"]),
        ("thm:1", ["Theorem 1", "Thm. 1"]),
        ("sec:2.1:proof1", ["proof of Theorem 1"]),
        ("ref:3", ["[3]", "reference 3", "trefethen"]),
        ("fn:1", ["footnote 1"]),
        ("abstract", ["Abstract"]),
        ("sec:references", ["bibliography"]),
    ],
)
def test_component_is_found_by_id_label_or_title(library, component, queries):
    assert {query: library.read("sample", query).component for query in queries} == dict.fromkeys(queries, component)
    assert library.component("sample", queries[-1]).component.id == component


@pytest.mark.parametrize(
    ("query", "expected_hint"),
    [
        ("Eq. (9)", "it has eq:1, eq:2, eq:3, eq:4"),
        ("Lemma 1", r"it has Theorem 1 \(thm:1\)"),
        ("Algorithm 1", "no algorithm at all"),
        ("Section 22", "it has sec:1, sec:2, sec:2.1"),
        ("functions", r"nearest are sec:2.1 .*, sec:2.2"),
        ("proof of Theorem 2", "it has Theorem 1"),
        ("zebra", "outline"),
        ("page 40", "runs to page 3"),
    ],
)
def test_missing_component_raises_not_found_with_a_hint(library, query, expected_hint):
    with pytest.raises(RecordNotFoundError, match=expected_hint):
        library.read("sample", query)


def test_lemma_is_distinguished_from_theorem_with_the_same_number(store_latex):
    library = store_latex(
        r"""\section{One}\begin{theorem}[Fixed points]\label{t}Big.\end{theorem}\begin{lemma}Small.\end{lemma}
        \begin{proof}Easy.\end{proof}\appendix\section{More}\begin{proof}[Proof of Theorem~\ref{t}]Hard.\end{proof}"""
    )
    assert library.read("test", "Lemma 1").text == "Lemma 1. Small."
    assert library.read("test", "fixed points").text == "Theorem 1 (Fixed points). Big."
    assert library.read("test", "proof of lemma 1").text == "Proof. Easy."
    assert library.read("test", "proof of theorem 1").text == "Proof of Theorem 1. Hard."
    assert library.read("test", "Appendix A").component == "sec:A"


def test_read_includes_theorem_equations_and_subsections(library):
    def read_component_ids(query):
        return re.findall(r"^\[(\S+), p\. \d\]", library.read("sample", query).text, re.M)

    assert read_component_ids("thm:1") == ["thm:1", "eq:2"]
    assert read_component_ids("sec:2") == read_component_ids("Section 2")
    assert {"sec:2.1", "eq:4", "fn:1"} <= set(read_component_ids("sec:2")) and "sec:3" not in read_component_ids(
        "sec:2"
    )
    assert "tab:1" in read_component_ids("page 2") and "abstract" not in read_component_ids("page 2")


@pytest.mark.parametrize("budget", [20, 150, 700])
def test_pagination_returns_every_sentence_and_row_once(library, budget):
    def extract_words(text):
        text = re.sub(r"^\[\S+, p\. \d\] ", "", text, flags=re.M)
        return re.sub(r"^\| Panels.*\n\|-.*$", "", text, flags=re.M).split()

    passages = [library.read("sample", budget=budget)]
    while passages[-1].next:
        passages.append(library.read("sample", budget=budget, start=passages[-1].next))
    assert [word for passage in passages for word in extract_words(passage.text)] == extract_words(
        library.read("sample", budget=9999).text
    )
    assert all(passage.text.count("$") % 2 == 0 for passage in passages)
    assert budget == 20 or max(count_tokens(passage.text) for passage in passages) <= budget


def test_continued_table_repeats_its_column_names(library):
    continuation = library.read("sample", "tab:1", start=library.read("sample", "tab:1", budget=130).next)
    assert continuation.text.startswith("| Panels | Not periodic / Value |") and "1.85914091" not in continuation.text


@pytest.mark.parametrize("arguments", [{"budget": 0}, {"start": "eq:1"}, {"start": "sec:3:p1+99"}])
def test_invalid_budget_or_start_raises_usage_error(library, arguments):
    with pytest.raises(UsageError):
        library.read("sample", "sec:3", **arguments)


def test_outline_token_counts_match_read(library):
    outline = library.outline("sample")
    assert [entry.id for entry in outline.sections][:5] == ["abstract", "sec:1", "sec:2", "sec:2.1", "sec:2.2"]
    for entry in outline.sections[1:]:
        assert abs(entry.tokens - library.read("sample", entry.id).tokens) <= 1
    assert abs(outline.tokens - library.read("sample", budget=9999).tokens) <= 1
    shallow = {entry.id: entry for entry in library.outline("sample", depth=1).sections}
    assert "sec:2.1" not in shallow and shallow["sec:2"].holds == ["eq:2 to eq:4", "Theorem 1"]
    assert shallow["sec:3"].holds[0].startswith("tab:1 Values and errors")


def test_paper_without_headings_is_readable_from_its_outline(empty_library):
    letter = make_document(
        make_parse_result(
            "latex", [make_paragraph("A notice."), make_component(Abstract, "In short."), make_paragraph("The body.")]
        )
    )
    letter.components.sort(key=lambda part: part.text)
    library_support.store_document(empty_library, letter, "test")
    assert [entry.id for entry in empty_library.outline("test").sections] == ["front", "abstract"]
    assert empty_library.read("test", "front").text == "[front:p1] A notice.\n\n[front:p2] The body."


def test_table_rows_are_paginated(library):
    full_table = library.table("sample", "Table 1")
    (part,) = full_table.parts
    assert part.columns[:3] == ["Panels", "Not periodic / Value", "Not periodic / Error"]
    assert part.rows[3][:2] == ["8", "1.72051859"] and (full_table.total_rows, full_table.next, full_table.page) == (
        4,
        None,
        2,
    )
    first_page = library.table("sample", "tab:1", budget=20)
    assert (
        first_page.parts[0].rows + library.table("sample", "tab:1", offset=first_page.next).parts[0].rows == part.rows
    )
    with pytest.raises(UsageError, match="eq:1 is not a table"):
        library.table("sample", "eq:1")


def test_page_below_a_subheading_repeats_it(store_latex):
    rows = "".join(rf"\multicolumn{{2}}{{c}}{{{age}}} \\ Fern & 1 \\ Moss & 2 \\" for age in ("Young", "Old"))
    library = store_latex(library_support.build_latex_table("lr", r"Plant & Size \\ \hline " + rows))
    assert library.table("test", "tab:1", offset=5).parts[0].rows == [["Old", ""], ["Moss", "2"]]
    assert library.read("test", "tab:1", start="tab:1+6").text == "| Plant | Size |\n|-|-|\n| Old |  |\n| Moss | 2 |"
