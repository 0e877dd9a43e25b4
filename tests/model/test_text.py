from hypothesis import given, settings
from hypothesis import strategies as st
from support.builders import parse_rich_fields

from udom.model import RichText, TextBuilder, join_rich_texts, parse_inline_math


def list_span_texts(text):
    return [(span.type, text.text[span.start : span.end]) for span in text.spans]


def test_white_space_collapses_and_stays_outside_spans():
    text = RichText(**parse_rich_fields("  a \n {strong:| b }  c $ x $ "))
    assert text.text == "a b c $x$"
    assert list_span_texts(text) == [("strong", "b"), ("math", "$x$")]


def test_control_and_invisible_characters_are_removed():
    assert parse_rich_fields("a\x00b\ud800c\xadd")["text"] == "abcd"


def test_the_outer_span_comes_first():
    builder = TextBuilder()
    with builder.open_span("strong"), builder.open_span("emphasis"):
        builder.add_math("x")
    assert [span.type for span in builder.build().spans] == ["strong", "emphasis", "math"]


def test_replace_range_shifts_following_spans():
    text = RichText(**parse_rich_fields("See {citation:a|[1]} and $x$."))
    text.replace_range(4, 7, "(Abel, 2017)")
    assert list_span_texts(text) == [("citation", "(Abel, 2017)"), ("math", "$x$")]


def test_copy_range_and_join_preserve_spans():
    text = RichText(**parse_rich_fields("one {emphasis:|two three} $x$"))
    assert list_span_texts(join_rich_texts([text.copy_range(8), text.copy_range(0, 7)], " ")) == [
        ("emphasis", "three"),
        ("math", "$x$"),
        ("emphasis", "two"),
    ]


def test_prices_are_not_parsed_as_math():
    assert parse_inline_math("From $5 to $10").spans == []
    assert parse_inline_math("On $L^2$ bounds").get_formulas() == ["L^2"]


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.tuples(st.text(max_size=6), st.booleans()), max_size=8))
def test_built_spans_never_start_or_end_in_space(fragments):
    builder = TextBuilder()
    for fragment, is_styled in fragments:
        start_position = builder.get_position()
        builder.add_text(fragment)
        if is_styled:
            builder.close_span(start_position, "strong")
    text = builder.build()
    assert text.text == " ".join(text.text.split())
    assert all(words and words == words.strip() for _, words in list_span_texts(text))
