"""The result types of the `diff` tool."""

from typing import Literal

from pydantic import Field

from udom.model.base import Model
from udom.tools.results import About, Sparse

ChangeKind = Literal["added", "removed", "changed", "moved"]
EditKind = Literal["removed", "added"]


class Place(Model):
    component: str
    page: int | None


class CellChange(Model):
    """A changed cell. A null `column` means an added or removed row; a null `row`, such a column."""

    row: str | None
    column: str | None
    old: str | None
    new: str | None


class Edit(Model):
    """A range of `excerpt`, in Unicode code points, that only one version has."""

    kind: EditKind
    start: int
    end: int = Field(description="Exclusive.")
    note: Sparse[str | None] = None


class Change(Model):
    kind: ChangeKind
    type: str = Field(description='Of the component, or "title" or "authors".')
    old: Sparse[Place | None] = None
    new: Sparse[Place | None] = None
    text: Sparse[str | None] = Field(
        default=None,
        description="Its start; if changed, [-old-]{+new+} in context. Papers contain such markers too: use `edits`.",
    )
    excerpt: Sparse[str | None] = Field(
        default=None, description="If changed: the removed and the added text in context, without markers."
    )
    edits: Sparse[list[Edit]] = Field(default=[], description="In order, and never overlapping.")
    cells: Sparse[list[CellChange]] = Field(default=[])
    note: Sparse[str | None] = None


class Diff(Model):
    old: About
    new: About
    counts: dict[str, int] = Field(description="Components by kind of change, and those unchanged.")
    changes: list[Change] = Field(description="In reading order.")
    renumbered: Sparse[dict[str, str]] = Field(default={}, description="From old id to new; this alone is no change.")
    note: Sparse[str | None] = None
    next: Sparse[int | None] = Field(default=None, description="If there is more, pass this as `offset`.")
