"""Splitting of overlapping spans so that they nest, whichever reader or fusion step added them."""

from heapq import heappop, heappush
from itertools import count

from udom.model import RichText, Span

# Splitting such a span would change its meaning.
_ATOMIC_TYPES = ("math", "citation", "ref")


def split_crossing_spans(rich: RichText) -> None:
    """Split one span of each pair that overlaps without nesting, a style or link in preference to an atomic span."""
    queue: list[tuple[int, bool, int, bool, int, Span]] = []
    sequence = count()

    def enqueue(span: Span) -> None:
        heappush(queue, (span.start, span.end > span.start, -span.end, span.type == "math", next(sequence), span))

    for span in rich.spans:
        enqueue(span)
    nested: list[Span] = []
    enclosing: list[Span] = []
    while queue:
        span = heappop(queue)[-1]
        while enclosing and enclosing[-1].end <= span.start:
            enclosing.pop()
        if not enclosing or span.end <= (outer := enclosing[-1]).end:
            nested.append(span)
            enclosing.append(span)
            continue
        split, offset = (span, outer.end)
        if span.type in _ATOMIC_TYPES and outer.type not in _ATOMIC_TYPES:
            split, offset = outer, span.start
        enqueue(split.copy_with_range(offset, split.end))
        split.end = offset
        enqueue(span)
    rich.spans = nested
