import pytest

from udom.fusion.corrections.span_nesting import split_crossing_spans
from udom.model import RichText, Span


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([("strong", 0, 5), ("citation", 3, 9)], [("strong", 0, 3), ("citation", 3, 9), ("strong", 3, 5)]),
        ([("citation", 0, 5), ("strong", 3, 9)], [("citation", 0, 5), ("strong", 3, 5), ("strong", 5, 9)]),
        (
            [("strong", 0, 5), ("emphasis", 0, 5), ("code", 5, 9)],
            [("strong", 0, 5), ("emphasis", 0, 5), ("code", 5, 9)],
        ),
    ],
)
def test_a_style_is_split_where_it_crosses_another_span(spans, expected):
    rich = RichText(text="abcdefghi", spans=[Span(type=type, start=start, end=end) for type, start, end in spans])
    split_crossing_spans(rich)
    assert [(span.type, span.start, span.end) for span in rich.spans] == expected
