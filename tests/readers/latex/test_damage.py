"""Error recovery: a malformed construct is lost, but the rest of the document is parsed."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.latex_documents import list_diagnostic_codes, parse_document, summarize_components

EXPONENTIAL_MACROS = "".join(
    rf"\def\x{a}{{\x{b}\x{b}}}" for a, b in zip("abcdefghijklmnopqrstuvwxy", "bcdefghijklmnopqrstuvwxyz", strict=True)
)


@pytest.mark.parametrize(
    "runaway",
    [
        r"\def\a{\a}\a",
        r"\def\a{x\a}\a",
        r"\def\a{\a x}\a",
        r"\def\a#1{\a{#1#1}}\a x",
        r"\def\a{x\par\a}\a",
        r"\def\a{{\a}}\a",
    ],
)
def test_runaway_macro_is_skipped(runaway):
    result = parse_document(rf"\def\ok{{after}}before {runaway} \ok")
    assert " ".join(summarize_components(result)).replace("x", "").split() == ["before", "after"]
    assert (len(" ".join(summarize_components(result))) < 20, set(list_diagnostic_codes(result))) == (
        True,
        {"work_limit"},
    )


@pytest.mark.parametrize(
    "malformed",
    [
        r"\textbf{open",
        r"\footnote{open",
        "closed}}",
        "$open",
        r"\begin{itemize}\item open",
        r"\end{quote}",
        r"\begin{equation}x",
        r"\begin{tabular}{ll}a&b",
        r"\begin{figure}\caption{open}",
        r"\def\p#1;{}\p never",
        r"\ifunheardof",
        r"\input{main}",
        r"\def\a{\footnote{\a\a}}\a",
        r"\def\a{\csname\a\endcsname}\a",
        r"\def\a{\edef\b{\a}}\a",
        r"\section{\nameref{s}}\label{s}",
        r"\def\xz{}" + EXPONENTIAL_MACROS + r"\xa",
        "{" * 3000,
        r"\begin{itemize}\item " * 200,
    ],
    ids=lambda text: text[:30],
)
def test_text_after_malformed_construct_is_parsed(malformed):
    last_two = parse_document(f"Before.\n\n{malformed}\n\n\\section*{{Later}}\nAfter.").components[-2:]
    assert [(part.type, part.text) for part in last_two] == [("heading", "Later"), ("paragraph", "After.")]


FRAGMENTS = r"""
{ } $ $$ & \\ # ^ _ ~ [ ] word 1 \def\a \a \let \csname \endcsname \expandafter \ifx \else \fi \item \label
\ref \caption \footnote \section \multicolumn \multirow \cite \bibitem \verb \the \par \' \begin{tabular} \end{tabular}
\begin{align} \end{align} \begin{figure} \end{figure} \begin{enumerate} \end{enumerate} \begin{proof} \author""".split()


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25))
def test_random_token_sequence_gives_valid_text(fragments):
    result = parse_document("First.\n\n" + " ".join(fragments))
    assert result.components[0].text == "First."
    for part in (part for component in result.components for part in component.get_text_parts()):
        assert part.text.isprintable()
        assert all(0 <= span.start <= span.end <= len(part.text) for span in part.spans)


def test_verbatim_is_still_verbatim_after_an_unclosed_brace():
    assert summarize_components(parse_document("a\\footnote{open\n\n\\verb|50%| b")) == [
        "a",
        "footnote 1: open",
        "50% b",
    ]
