import pytest

from udom.config import UsageError
from udom.tools.retrieval import quotes


@pytest.mark.parametrize(
    ("quote", "component"),
    [
        ("“We DERIVE both rates and compute one example of each.”", "abstract"),
        ("the error falls as quickly as the coefﬁ-\ncients do", "sec:2.2:p2"),
        ("into n panels of width h = 1/n and replace", "sec:1:p1"),
        (r"with coefficients $c_k$ for $k\in\mathbb{Z}$", "sec:2.2:p1"),
        ("first and crudest of its family. For periodic integrands", "sec:1:p2"),
        ("first and crudest of its family [2]. For periodic integrands", "sec:1:p2"),
        ("Textbooks treat this rule … it is hard to beat", "sec:1:p2"),
        ("this effect is called aliasing", "fn:1"),
    ],
)
def test_quote_is_found_despite_formatting_differences(library, quote, component):
    for paper in ("sample", None):
        result = library.find_quote(quote, paper)
        assert result.found and [(match.paper, match.component, match.exact) for match in result.matches] == [
            ("sample", component, True)
        ]
        assert result.matches[0].page


@pytest.mark.parametrize(
    "quote",
    [
        "the gain was 2.84 in every trial",
        "the gain was 284 in every trial",
        "In the end the gain was 28",
        "the bias was 0.5 with p < 0.05",
        "the bias was -0.5 with p > 0.05",
        "significant changes were seen in the leaves",
        "The drug did help the patients in the end",
    ],
)
def test_different_number_sign_or_word_is_only_an_approximate_match(store_latex, quote):
    library = store_latex(
        """In the end the gain was 28.4 in every trial. There the bias was $-0.5$ with $p < 0.05$.
        Insignificant changes were seen in the leaves. The drug did not help the patients in the end."""
    )
    result = library.find_quote(quote, "test")
    assert not result.found and "does not say this" in result.note
    assert result.matches and not any(match.exact or match.similarity == 1 for match in result.matches)


def test_absent_quote_is_not_found(library):
    result = library.find_quote("Simpson's rule is better for every function with a jump")
    assert (result.found, result.matches) == (False, [])
    assert not library.find_quote("it is hard to beat ... Textbooks treat this rule", "sample").found


def test_formula_quote_is_located_through_keyword_search(store_latex, monkeypatch):
    monkeypatch.setattr(quotes, "_MAX_CANDIDATE_PAPERS", 1)
    store_latex(r"Then $L_{\xi}\omega=0$ and $\xi_{q}=42$.", "wanted")
    library = store_latex("And then, and then, and then and then.", "other")
    assert library.find_quote(r"Then $L_\xi \omega = 0$ and $\xi_q = 42$").matches[0].paper == "wanted"
    assert "name the paper to be sure" in library.find_quote("And then nobody said this").note


@pytest.mark.parametrize("quote", ["", "...", "the", "word " * 2000], ids=len)
def test_too_short_or_too_long_quote_raises_usage_error(library, quote):
    with pytest.raises(UsageError):
        library.find_quote(quote)
