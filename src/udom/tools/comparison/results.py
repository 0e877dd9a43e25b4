"""The result types of the `compare` tool. Paper names refer to `Comparison.papers`."""

from pydantic import Field

from udom.model.base import Model
from udom.tools.results import About, Sparse


class Compared(About):
    name: str
    title: str | None


class Side(Model):
    """The component that one paper contributes to a match."""

    paper: str
    component: str
    page: int | None
    text: Sparse[str | None] = None


class Match(Model):
    name: str
    sides: list[Side]


class Series(Side):
    """A row or column of a table. `text` is its original label."""

    caption: str
    values: dict[str, str] = Field(description="By the label of the column or row that crosses it.")
    omitted: Sparse[int | None] = Field(default=None, description="How many more values the table has in it.")


class Quantity(Model):
    """Rows and columns with the same label. Their conditions may differ: check the labels and captions."""

    name: str
    sides: list[Series]
    more_in: Sparse[list[str]] = Field(default=[], description="Tables with further rows or columns of this name.")
    differs: Sparse[list[str]] = Field(default=[], description="Labels under which the papers give different numbers.")


class Comparison(Model):
    papers: list[Compared]
    topic: Sparse[str | None] = None
    passages: Sparse[list[Side]] = Field(default=[], description="What each paper says of the topic.")
    sections: list[Match]
    values: list[Quantity]
    equations: list[Match] = Field(description='Named "same", "same but for letters" or "similar".')
    references: list[Match] = Field(description="Works that several cite, and papers among these that another cites.")
    note: Sparse[str | None] = None
