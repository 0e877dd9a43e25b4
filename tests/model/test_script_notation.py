import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.builders import make_component, make_table, parse_rich_fields

from udom.model import (
    Reference,
    RichText,
    Span,
    TextBuilder,
    content_hash,
    decode_scripts,
    encode_scripts,
    to_plain_text,
)
from udom.model.script_notation import encode_component


def build_text(*nodes):
    """Build a text from strings and from tuples of a span type and its child nodes."""
    builder = TextBuilder()

    def add_node(node):
        if isinstance(node, str):
            builder.add_text(node)
        elif node[0] == "footnote":
            builder.add_footnote_marker("fn:1")
        elif node[0] == "math":
            builder.add_math("x^2")
        else:
            with builder.open_span(node[0]):
                for child in node[1:]:
                    add_node(child)

    for node in nodes:
        add_node(node)
    return builder.build()


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        (["10", ("superscript", "7"), " cells"], "10⁷ cells"),
        (["10", ("superscript", "−12")], "10⁻¹²"),
        (["10", ("superscript", "0.5")], "10^(0.5)"),
        (["Ca", ("superscript", "2+"), " and CO", ("subscript", "2")], "Ca²⁺ and CO₂"),
        (["V", ("subscript", ("emphasis", "max"))], "V_(max)"),
        (["0.53", ("superscript", "a,b")], "0.53^(a,b)"),
        (["2", ("superscript", "2", ("superscript", "3"))], "2^(2³)"),
        (["2", ("superscript", ("math",))], "2^($x^2$)"),
        (["in 2019", ("superscript", ("citation", "3"), ",", ("citation", "4"))], "in 2019^[3,4]"),
        (["in 2019", ("citation", ("superscript", "12")), ("footnote",)], "in 2019^[12]"),
        (["in 2019", ("superscript", ("citation", "[12]"))], "in 2019[12]"),
        (["0.5", ("superscript", "**"), " on the 5", ("superscript", "th")], "0.5** on the 5th"),
    ],
)
def test_a_script_is_distinct_from_its_base(nodes, expected):
    original = build_text(*nodes)
    encoded = encode_scripts(original)
    assert encoded.text == expected
    assert encoded.get_formulas() == original.get_formulas()
    assert decode_scripts(encoded) == original


LEAVES = st.sampled_from(["7", "12", "a", " b ", "−", "*", "𝔸", ("math",), ("footnote",)])
SPAN_TYPES = st.sampled_from(["superscript", "subscript", "citation", "emphasis"])
NODES = st.recursive(LEAVES, lambda children: st.tuples(SPAN_TYPES, children, children), max_leaves=8)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(NODES, max_size=4))
def test_encoding_is_idempotent_and_reversible(nodes):
    original = build_text(*nodes)
    encoded = encode_scripts(original)
    assert encode_scripts(encoded) == encoded
    assert encoded.get_formulas() == original.get_formulas()
    assert decode_scripts(encoded).text == original.text


def test_a_script_without_a_base_is_not_encoded_in_a_string_field():
    assert to_plain_text(build_text(("superscript", "a"))) == "a"
    assert to_plain_text(build_text(("superscript", "13"), "C")) == "¹³C"


def test_derived_text_is_encoded_and_only_a_valid_hash_is_updated():
    valid, invalid = (make_table([["Dose"], ["10{superscript:|7}"]], hash="0") for _ in range(2))
    valid.hash = content_hash(valid)
    for component in (valid, invalid):
        encode_component(component)
        assert component.text == "Dose\n10⁷"
    assert (valid.hash, invalid.hash) == (content_hash(valid), "0")


def test_a_reference_title_gets_the_scripts_of_the_entry():
    reference = make_component(
        Reference, "Counting 10{superscript:|7} cells. 2020.", title="Counting 107 Cells", venue="Moss"
    )
    encode_component(reference)
    assert (reference.title, reference.venue) == ("Counting 10⁷ Cells", "Moss")


def test_a_span_out_of_range_leaves_the_text_unchanged():
    malformed = RichText(text="10a", spans=[Span(type="superscript", start=2, end=9)])
    assert encode_scripts(malformed) == decode_scripts(malformed) == malformed


def test_text_without_scripts_is_not_copied():
    original = RichText(**parse_rich_fields("$x^2$ and {emphasis:|107}"))
    assert encode_scripts(original) is original
