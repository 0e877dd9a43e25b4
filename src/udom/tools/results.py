"""The tools' result types. Empty optional fields are not serialized, to save an agent's tokens."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import ConfigDict, Field

from udom.model import Component, Document, Grade
from udom.model.base import Model
from udom.store.records import Paper, get_first_page

T = TypeVar("T")
Sparse = Annotated[T, Field(exclude_if=lambda value: value is None or value is False or value in ([], {}))]
Format = Literal["markdown", "github", "json", "chunks", "csv", "bibtex"]


class About(Model):
    paper: str
    version: int | None
    grade: Grade = Field(description="The conversion grade. Below A, verify important content against the PDF.")
    retracted: Sparse[bool] = False


class ComponentRef(About):
    """A component of a stored paper, and its page."""

    component: str
    page: int | None


class Excerpt(Model):
    """Text from one component of the requested paper."""

    component: str
    page: int | None
    text: str


class PaperInfo(About):
    title: str | None
    authors: list[str]
    year: int | None
    categories: Sparse[list[str]] = Field(default=[])
    score: float
    components: int


class Added(About):
    title: str | None
    status: str = Field(description="stored, replaced, unchanged, or regression (the better stored document stays).")
    run: str = Field(description="The id of the batch.")
    warnings: Sparse[list[str]] = Field(default=[])


class OutlineEntry(Model):
    id: str
    title: str
    level: int
    page: int | None
    tokens: int = Field(description="The size of its text, including subsections.")
    holds: Sparse[list[str]] = Field(default=[], description="Its numbered equations, tables, figures and the like.")


class Outline(About):
    title: str | None
    authors: list[str]
    license: Sparse[str | None] = None
    tokens: int
    pages: int | None
    warnings: Sparse[list[str]] = Field(default=[], description="Why the grade is below A.")
    sections: list[OutlineEntry]


class Passage(ComponentRef):
    type: str
    section: Sparse[str | None] = None
    text: str = Field(description='Plain text, LaTeX math, pipe tables. Each of several parts is led by "[id, p. N]".')
    tokens: int
    next: Sparse[str | None] = Field(default=None, description="If there is more, pass this as `start`.")


class Definition(Excerpt):
    symbols: list[str] = Field(description="Those of the equation that this sentence explains, in LaTeX.")


class Context(ComponentRef):
    type: str
    section: Sparse[str | None] = None
    text: str
    introduced_by: Sparse[Excerpt | None] = Field(default=None, description="The sentence that leads into it.")
    definitions: Sparse[list[Definition]] = Field(
        default=[], description="For an equation; inferred from wording and distance."
    )
    mentioned_in: Sparse[list[Excerpt]] = Field(default=[], description="The sentences that refer to it.")
    refers_to: Sparse[list[Excerpt]] = Field(default=[])
    cites: Sparse[list[Excerpt]] = Field(default=[])
    note: Sparse[str | None] = Field(default=None, description="What was left out, and how to get it.")


class Rows(Model):
    caption: Sparse[str | None] = None
    columns: list[str] = Field(description='Stacked headers are joined by " / ".')
    rows: list[list[str]] = Field(description="A spanning cell is repeated. A one-cell row is a subheading.")


class TableRows(ComponentRef):
    caption: str
    parts: list[Rows] = Field(description="Usually one.")
    notes: Sparse[list[str]] = Field(default=[])
    total_rows: int
    next: Sparse[int | None] = Field(default=None, description="If there is more, pass this as `offset`.")


class Image(About):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    component: str | None = Field(description="Null for a whole page.")
    page: int | None
    media_type: str
    width: int
    height: int
    part: int
    parts: int = Field(description="A figure may have several files, and a component may run over several pages.")
    data: bytes = Field(repr=False)


class PageSize(Model):
    """The size of a PDF page, in points."""

    page: int
    width: float
    height: float


class Quotation(ComponentRef):
    last_page: Sparse[int | None] = Field(
        default=None, description="The last page of its paragraph, if that spans pages."
    )
    section: Sparse[str | None] = None
    text: str = Field(description="What the paper says, in whole sentences.")
    exact: bool = Field(description="The same words and numbers in the same order, whatever the case and spacing.")
    similarity: float


class Quoted(Model):
    found: bool = Field(description="Only an exact match counts.")
    matches: list[Quotation] = Field(description="Exact matches or, if there are none, approximate ones.")
    note: Sparse[str | None] = None


class Citing(ComponentRef):
    """A paper that cites the work. `component` is the work's entry in that paper's bibliography."""

    title: str | None
    mentions: int = Field(description="How many sentences cite it; only the first few are given.")
    sentences: list[Excerpt]


class CitedBy(Model):
    paper: str
    total: int
    citing: list[Citing]
    note: Sparse[str | None] = None
    next: Sparse[int | None] = Field(default=None, description="If there is more, pass this as `offset`.")


class Export(About):
    format: Format
    file_name: str
    media_type: str
    text: str


def get_paper_fields(paper: Paper | Document) -> dict[str, Any]:
    """Return the fields of `About` for `paper`, as keyword arguments for a result."""
    grade = paper.grade if isinstance(paper, Paper) else paper.quality.grade
    return {"paper": paper.id, "version": paper.version, "grade": grade, "retracted": paper.retracted}


def get_component_fields(paper: Paper | Document, component: Component) -> dict[str, Any]:
    """Return the fields of `ComponentRef` for `component` of `paper`, as keyword arguments for a result."""
    return get_paper_fields(paper) | {"component": component.id, "page": get_first_page(component)}


def build_excerpt(component: Component, text: str) -> Excerpt:
    return Excerpt(component=component.id, page=get_first_page(component), text=text)
