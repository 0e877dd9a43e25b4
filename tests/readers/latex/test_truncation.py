"""Content that a limit truncates is reported in a diagnostic."""

import pytest
from support.latex_documents import list_diagnostic_codes, parse_document, render_document

from udom.readers.latex.bibliography.database import BibDatabase


def get_messages(body, preamble=""):
    return " ".join(diagnostic.message for diagnostic in parse_document(f"Text. {body}", preamble).diagnostics)


@pytest.mark.parametrize(
    ("create_body", "limit", "expected"),
    [
        (lambda count: rf"\foreach \x in {{1,...,{count}}}{{\x;}}", 2000, "more than 2000 values"),
        (lambda count: rf"\foreach \x in {{{','.join('a' * count)}}}{{\x;}}", 2000, "more than 2000 values"),
        (lambda count: rf"\begin{{tabular}}{{l}}\multicolumn{{{count}}}{{c}}{{a}}\\b\end{{tabular}}", 200, "to 200"),
        (lambda count: rf"\begin{{tabular}}{{l}}\multirow{{{count}}}{{*}}{{a}}\\b\end{{tabular}}", 200, "to 200"),
        (lambda count: rf"\begin{{tabular}}{{{'l' * count}}}a&b\end{{tabular}}", 200, "after the first 200"),
        (lambda count: r"\href{https://example.org}{" * count + "$x$" + "}" * count, 8, "nested over 8 deep"),
    ],
)
def test_a_limit_is_reported_only_when_exceeded(create_body, limit, expected):
    assert get_messages(create_body(limit)) == ""
    assert expected in get_messages(create_body(limit + 1))


def test_too_many_open_groups_are_reported():
    assert "More than 1000 groups" in get_messages("{" * 1001 + "a" + "}" * 1001)


def test_a_truncated_proof_tree_is_reported():
    body = r"\AxiomC{a}" + r"\UnaryInfC{b}" * 8000
    assert "proof tree was truncated" in get_messages(body, r"\usepackage{bussproofs}")


@pytest.mark.parametrize("loop", [r"\x in {0,0.5,...,2}", r"\x/\y in {1/2,3/4}"])
def test_an_unsupported_loop_is_reported(loop):
    assert list_diagnostic_codes(parse_document(rf"Text. \foreach {loop}{{\x;}}")) == ["unknown_command"]


def test_a_long_number_keeps_all_its_digits():
    assert render_document(rf"\num{{1{'234' * 40}}}", r"\usepackage{siunitx}").count("234") == 40


def test_a_truncated_string_definition_is_reported():
    assert BibDatabase([f'@string{{name = "{"a" * 2000}"}}']).warnings == []
    assert BibDatabase([f'@string{{name = "{"a" * 2001}"}}']).warnings == [
        "The @string name was truncated to 2000 characters."
    ]
