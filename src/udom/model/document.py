"""The published document: `document.json`."""

from typing import Literal

from pydantic import Field

from udom.model.base import Model, Source
from udom.model.components import Component
from udom.model.diagnostics import Diagnostic
from udom.model.text import RichText

DimensionName = Literal[
    "structure",
    "tables",
    "math",
    "citations",
    "images",
    "content_density",
    "latex_residual",
    "heading_hierarchy",
    "bibliography",
]
Grade = Literal["A", "B", "C"]


class Author(Model):
    name: str
    affiliations: list[str] = Field(default_factory=list)
    email: str | None = None


class SubArticle(Model):
    """A text published with the article but not part of it: a review report, an author reply, a translation."""

    type: str = Field(description='As the publisher names it: "referee-report", "decision-letter", "reply".')
    title: str | None = None
    authors: list[Author] = Field(default_factory=list)
    doi: str | None = None
    paragraphs: list[RichText] = Field(default_factory=list)


class Metadata(Model):
    """The bibliographic metadata of a paper."""

    id: str = ""
    version: int | None = None
    title: str | None = Field(default=None, description="Plain, with math as `$...$`.")
    authors: list[Author] = Field(default_factory=list)
    license: str | None = Field(default=None, description="The licence's URL, or else its name.")
    links: dict[str, str] = Field(default_factory=dict, description="URLs by kind: abstract, pdf, html, source, doi.")
    doi: str | None = None
    published: str | None = Field(default=None, description="An ISO date.")
    categories: list[str] = Field(default_factory=list)
    aliases: list[str] = Field(default_factory=list, description="A journal article's DOI, PMCID and other ids.")
    retracted: bool = Field(default=False, description="True when a source says so; false is no proof.")
    sub_articles: list[SubArticle] = Field(default_factory=list)


class SourceStats(Model):
    status: Literal["used", "partial", "rejected", "failed", "missing"]
    engine: str | None = None
    sha256: str | None = Field(default=None, description="Of the source's bytes.")
    components_read: int = 0
    components_used: int = 0
    pages: int | None = None
    page_sizes: list[tuple[float, float]] = Field(default_factory=list, description="Widths and heights, in points.")


class Fault(Model):
    component: str | None = None
    reason: str


class Dimension(Model):
    score: float | None = Field(description="Null when the paper has nothing to measure.")
    weight: float
    threshold: float
    faults: list[Fault] = Field(default_factory=list, description="What lowered the score.")


class Quality(Model):
    overall: float
    grade: Grade
    dimensions: dict[DimensionName, Dimension]
    coverage: float | None = Field(description="The share of the PDF's text in the document; null with no sound PDF.")
    findings: list[str] = Field(default_factory=list, description="Dimensions under their thresholds.")
    losses: list[str] = Field(default_factory=list, description="Evidence of loss; any rules out an A.")


class Document(Metadata):
    """A paper as typed components."""

    schema_version: Literal[1] = 1
    quality: Quality
    source_stats: dict[Source, SourceStats]
    diagnostics: list[Diagnostic]
    components: list[Component] = Field(description="In reading order.")
