"""Handlers must not raise on unusual arguments: the interpreter would recover, but lose the construct."""

import pytest
from support.latex_documents import list_diagnostic_codes, parse_document, render_document, summarize_components

from udom.readers.latex import reader
from udom.readers.latex.registry import create_primitive
from udom.readers.latex.tex import stream


@pytest.mark.parametrize(
    "unusual_argument",
    [
        r"\NewDocumentCommand\a{t}{}\a",
        r"\NewDocumentCommand\a{d<}{}\a",
        r"\NewDocumentCommand\a{u{}}{}\a",
        r"\NewDocumentCommand\a{v}{}\footnote{\a}",
        r"\footnote{\path}",
        r"\list{}{\section{a}}",
        r"\begin{tabular}{l}\list{}{\\}\end{tabular}",
        r"\newcounter{}\the\day",
        r"\numberwithin{}{section}\the\day",
        r"\newtcbtheorem{}{A}{}{}\the\day",
        r"\declaretheorem{}\begin{tabular}{l}",
        r"\begin{restatable}{}{a}\end{restatable}\a",
    ],
)
def test_no_handler_raises_on_unusual_arguments(unusual_argument):
    result = parse_document(f"Before.\n\n{unusual_argument}\n\n\\section*{{Later}}")
    assert [each.message for each in result.diagnostics if "Error" in each.message] == []
    assert (summarize_components(result)[0], summarize_components(result)[-1]) == ("Before.", "heading: Later")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("a,...,d", "a;b;c;d;"),
        ("-1,...,1", "-1;0;1;"),
        ("3,...,1", "3;2;1;"),
        ("0,2,...,6", "0;2;4;6;"),
        ("0.5,...,1.5", "0.5;1.5;"),
        ("ab,...,c", "ab;c;"),
    ],
)
def test_foreach_ellipsis_is_expanded(values, expected):
    assert render_document(rf"\foreach \x in {{{values}}}{{\x;}}") == expected


def test_email_is_extracted_next_to_very_long_word():
    result = parse_document(r"\author{Ann Abel \\ " + "x" * 200_000 + r" \\ abel@example.org}\maketitle Text.")
    assert [(author.name, author.email) for author in result.metadata.authors] == [("Ann Abel", "abel@example.org")]


def test_diagram_is_parsed_when_display_bracket_is_redefined():
    (diagram,) = parse_document(r"\begin{tikzcd} A \arrow[r] & B \end{tikzcd}", r"\def\[{}").components
    assert diagram.latex == parse_document(r"\begin{tikzcd} A \arrow[r] & B \end{tikzcd}").components[0].latex


def test_recursive_handler_terminates(monkeypatch):
    parse_document("The kernel is read with its whole allowance.")
    monkeypatch.setattr(stream, "BASE_WORK_LIMIT", 20_000)
    monkeypatch.setitem(
        reader._load_kernel().meanings, "\\again", create_primitive("\\again", lambda tex: tex.push_tokens(["\\again"]))
    )
    result = parse_document(r"Before \again after.")
    assert (summarize_components(result), list_diagnostic_codes(result)) == (["Before after."], ["work_limit"])


def test_dollar_lookahead_stops_at_work_limit(monkeypatch):
    parse_document("The kernel is read with its whole allowance.")
    monkeypatch.setattr(stream, "BASE_WORK_LIMIT", 20_000)
    monkeypatch.setattr(reader, "WORK_PER_CHARACTER", 0)
    pushed, push = [], stream.TokenStream.push_tokens
    monkeypatch.setattr(
        stream.TokenStream, "push_tokens", lambda tex, tokens: pushed.append(len(tokens)) or push(tex, tokens)
    )
    parse_document("$^{1" * 1000)
    assert 10_000 < sum(pushed) < 40_000
