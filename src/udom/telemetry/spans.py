"""The span data that a trace collects and the exporter sends."""

from typing import NamedTuple

Attributes = dict[str, str | float]


class ChildSpan(NamedTuple):
    """A finished step of a paper's processing, to be exported as a child span."""

    name: str
    start: float  # seconds since the epoch
    end: float
    failure: str | None
    attributes: Attributes
