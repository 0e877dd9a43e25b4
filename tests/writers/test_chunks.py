import json

import pytest
from support.builders import (
    generate_prose,
    make_component,
    make_document,
    make_paragraph,
    make_parse_result,
    make_table,
    parse_rich_fields,
)

from udom.model import Equation, Heading, RichText
from udom.writers.chunks import to_chunks, to_json_lines
from udom.writers.sentences import split_sentences
from udom.writers.tokens import count_tokens


def build_chunks(*components, max_tokens):
    return to_chunks(make_document(make_parse_result("latex", components)), max_tokens)


def make_heading(number, text):
    return make_component(Heading, text, number=number, level=number.count(".") + 1)


@pytest.mark.parametrize(
    "parts",
    [
        ["See Fig. 2, e.g. Eq. 3 of J. Smith et al. (2020). ", "It is 2.5 times larger! ", "Why?"],
        [
            "Let $a. B$ be so. ",
            "$x$ is small.",
        ],
        ["It is in Appendix A. ", "Then {citation:|[Abel. Ann. 3]} holds."],
        ["苔が育つ。", "遅い。"],
    ],
)
def test_text_is_split_at_sentence_ends(parts):
    assert split_sentences(RichText(**parse_rich_fields("".join(parts)))) == [
        parse_rich_fields(part)["text"] + " " * part.endswith(" ") for part in parts
    ]


def test_no_chunk_crosses_a_heading():
    result = build_chunks(
        make_heading("1", "A"),
        make_paragraph("One."),
        make_paragraph("Two."),
        make_heading("1.1", "B"),
        make_paragraph("Three."),
        max_tokens=99,
    )
    assert [(chunk.id, chunk.headings, chunk.components, chunk.text) for chunk in result] == [
        ("test#sec:1:p1", ["1 A"], ["sec:1:p1", "sec:1:p2"], "One.\n\nTwo."),
        ("test#sec:1.1:p1", ["1 A", "1.1 B"], ["sec:1.1:p1"], "Three."),
    ]


def test_long_text_is_cut_between_sentences_or_words_and_never_in_a_formula():
    formula = " + ".join(f"x_{n}" for n in range(300))
    text = (
        " ".join(generate_prose(seed, 12) for seed in range(20))
        + f" {generate_prose(0, 900)[:-1]} ${formula}$ {generate_prose(1, 200)}"
    )
    result = build_chunks(make_paragraph(text), max_tokens=200)
    assert " ".join(chunk.text for chunk in result) == text and len({chunk.id for chunk in result}) == len(result) > 5
    assert [formula in chunk.text for chunk in result if chunk.tokens > 200] == [True]


def test_each_part_of_a_table_has_its_caption_and_column_names():
    rows = [["Name", "Size"], *([f"plant {n}", f"{n}.5"] for n in range(40))]
    result = build_chunks(make_table(rows, number="1", label="Table 1", caption=RichText(text="Sizes.")), max_tokens=80)
    assert len(result) > 3 and all(count_tokens(chunk.text) <= 80 for chunk in result)
    assert all(chunk.text.startswith("Table 1: Sizes.\n| Name | Size |\n|-|-|\n| plant") for chunk in result)
    assert [line for chunk in result for line in chunk.text.splitlines()[3:]] == [f"| {a} | {b} |" for a, b in rows[1:]]


def test_equation_stays_with_its_introducing_paragraph():
    equation = Equation(source="latex", latex="+".join("abcdefghijklmnop"), number="1")
    result = build_chunks(make_paragraph(generate_prose(1, 30)), make_paragraph("So we get"), equation, max_tokens=50)
    assert result[1].text.startswith("So we get\n\n$$a+b")


def test_json_lines_escape_unicode_line_separators():
    (chunk,) = build_chunks(make_paragraph("Text."), max_tokens=50)
    chunk.text = "a\u2028b\x85c\n"
    (line,) = to_json_lines([chunk]).splitlines()
    assert json.loads(line)["text"] == chunk.text
