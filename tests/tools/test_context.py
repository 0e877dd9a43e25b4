import pytest

from udom.store import RecordNotFoundError
from udom.writers.tokens import count_tokens


def get_definitions_by_symbol(context):
    return {symbol: definition.text for definition in context.definitions for symbol in definition.symbols}


def test_equation_context_has_definitions_and_mentions_in_under_600_tokens(library):
    context = library.context("sample", "Eq. (2)")
    assert (context.component, context.page, context.section) == ("eq:2", 1, "2.1 Functions with two derivatives")
    assert "let $M$ be the largest value" in get_definitions_by_symbol(context)["M"]
    assert "for its error" in get_definitions_by_symbol(context)["E_n"]
    assert [(excerpt.component, excerpt.text[:19]) for excerpt in context.mentioned_in] == [
        ("sec:4:p1", "The bound (2) is tr")
    ]
    assert count_tokens(context.model_dump_json()) < 600


def test_nearest_definition_is_used_and_undefined_symbols_are_listed(store_latex):
    library = store_latex(
        r"""\section{Far} Let $m$ be the number of moons. The letter $s$ denotes the speed.
        \section{Near} Nothing holds for $g$ or $v$. We get
        \begin{equation} loss = m v^T + \sum_{k=1}^{9} g \hat{v} s_k \end{equation}
        where $m$ is the mass and $\hat v$ the guess. Let $k$ be so. The total $loss$ is small."""
    )
    context = library.context("test", "eq:1")
    definitions = get_definitions_by_symbol(context)
    assert definitions["m"] == definitions[r"\hat v"] == r"where $m$ is the mass and $\hat v$ the guess."
    assert definitions[r"\mathrm{loss}"] == "The total $loss$ is small."
    assert "no definition was found for $v$, $g$" in context.note
    assert context.introduced_by.text == "We get"


def test_section_context_lists_cross_references_and_citations(library):
    context = library.context("sample", "sec:3", limit=1)
    assert [excerpt.component for excerpt in context.refers_to] == ["thm:1"]
    assert context.cites[0].component == "ref:1" and "Abramowitz" in context.cites[0].text
    assert "Section 3 checks them" in context.mentioned_in[0].text
    assert "2 in refers_to" in context.note and "start=" in context.note


def test_footnote_mention_is_the_sentence_before_its_marker(library):
    assert library.context("sample", "fn:1").mentioned_in[0].text.startswith("Since $c_")


@pytest.mark.parametrize("work", ["sample", "https://arxiv.org/abs/2501.00001v2", "Two speeds of the trapezoidal rule"])
def test_cited_by_returns_the_citing_sentence(library, work):
    (citing,) = library.cited_by(work).citing
    assert (citing.paper, citing.version, citing.component) == ("2401.00002", 3, "ref:2")
    assert [excerpt.text for excerpt in citing.sentences] == ["We integrate growth as in the note on two speeds [2]."]


def test_cited_by_is_paginated(library):
    first_page = library.cited_by("Methods of Numerical Integration", limit=2)
    second_page = library.cited_by("Methods of Numerical Integration", offset=first_page.next)
    assert [citing.paper for citing in first_page.citing + second_page.citing] == ["2401.00002", "Mosses", "sample"]
    assert (first_page.total, second_page.next) == (3, None)
    with pytest.raises(RecordNotFoundError):
        library.cited_by("nothing")
