"""Result models for MCP tools that return fewer fields than the library does, or add pagination."""

from pydantic import Field

from udom.model.base import Model
from udom.tools.results import About, ComponentRef, PaperInfo, Sparse
from udom.tools.retrieval.search import SearchMode

_NEXT_DESCRIPTION = "The `offset` of the next page, if there is one."


class Papers(Model):
    papers: list[PaperInfo]
    corpora: Sparse[list[str]] = Field(default=[], description="The valid values of `corpus`.")
    next: Sparse[int | None] = Field(default=None, description=_NEXT_DESCRIPTION)
    note: Sparse[str | None] = None


class Hit(ComponentRef):
    section: Sparse[str | None] = None
    snippet: str


class Hits(Model):
    titles: dict[str, str | None] = Field(description="The title of each paper in `hits`, by id.")
    hits: list[Hit]
    mode: SearchMode = Field(description="The search mode that was used.")
    next: Sparse[int | None] = Field(default=None, description=_NEXT_DESCRIPTION)
    note: Sparse[str | None] = None


class Picture(About):
    """Metadata of the image in the same result."""

    component: str | None
    page: int | None
    width: int
    height: int
    part: int
    parts: int = Field(description="The number of parts. Request the others with `part`.")
