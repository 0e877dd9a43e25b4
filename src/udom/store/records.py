"""The store's input and result types, other than documents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import ConfigDict, Field

from udom.model import Component, Document, Grade, Source
from udom.model.base import Model

ReviewStatus = Literal["open", "accepted", "rejected"]


def get_utc_now() -> datetime:
    return datetime.now(UTC)


def format_paper_name(paper_id: str, version: int | None) -> str:
    """Return `paper_id` with its version suffix, as in "1706.03762v5", or alone if it has no version."""
    return f"{paper_id}v{version}" if version else paper_id


def get_first_page(component: Component) -> int | None:
    """Return the page number of the first bounding box of `component`, or None if it has no box."""
    return next((box.page for box in component.position.boxes), None)


@dataclass
class PaperWrite:
    """A request to store one paper: its document, files and provenance."""

    document: Document
    files: Mapping[str, bytes] = field(default_factory=dict)  # by path relative to the document
    pdf: bytes | None = None
    fingerprint: str = ""  # hash of all conversion inputs, so that an unchanged paper can be skipped
    origin: str = ""  # the serialized input location, for reconversion
    provenance: Mapping[str, Any] = field(default_factory=dict)  # for the audit trail: releases, settings, attempts
    causes: Mapping[str, str] = field(default_factory=dict)  # review causes, each mapped to its message


class Paper(Model):
    """One stored version of a paper."""

    id: str
    version: int | None
    title: str | None
    authors: list[str]
    year: int | None
    categories: list[str]
    aliases: list[str] = Field(default_factory=list)
    license: str | None = None
    retracted: bool = False
    grade: Grade
    score: float
    coverage: float | None
    sources: list[Source] = Field(description="Those that were used, in whole or in part.")
    components: int
    has_pdf: bool
    fingerprint: str
    origin: str
    provenance: dict[str, Any]
    stored_at: datetime
    digest: str = Field(description="SHA-256 over the document and its files.")

    @property
    def name(self) -> str:
        return format_paper_name(self.id, self.version)


@dataclass(frozen=True)
class Filters:
    """Conditions that a paper must all meet.

    Only the newest version of each paper is considered, unless `paper` names a version.
    """

    corpus: str | None = None
    paper: str | Sequence[str] | None = None  # one name, or several of which any may match
    author: str | None = None  # words of one author's name, in any order, case and accents
    year: int | tuple[int | None, int | None] | None = None  # one year, or an inclusive range
    category: str | None = None  # "cs.CL", or "cs" for all of an archive
    grade: str | None = None  # one letter or several: "AB"
    types: Sequence[str] = ()  # component types; used only by search


class ComponentLocation(Model):
    """The paper, section and page of a component."""

    paper: str
    version: int | None
    title: str | None
    grade: Grade
    retracted: bool = False
    section: str | None = Field(description="Its heading as printed, with the number.")
    section_id: str | None
    page: int | None


class Located(ComponentLocation):
    component: Component
    ordinal: int = Field(default=0, description="Its index among the document's components.")


class Hit(ComponentLocation):
    component: str
    type: str
    snippet: str = Field(description="Plain text, never markup.")
    highlights: list[tuple[int, int]] = Field(description="Start and end of each matched word in the snippet.")
    score: float
    all_words: bool = Field(description="Whether the passage has every word of the query.")


@dataclass(frozen=True)
class CitedWork:
    """The known identifiers of a cited work."""

    arxiv_id: str | None = None
    doi: str | None = None
    title: str | None = None


class Citing(Model):
    paper: Paper
    references: list[str] = Field(description="The ids of the entries in its bibliography that name the work.")


class ApiKey(Model):
    """The metadata of an API key, without its secret."""

    id: str
    tenant: str
    name: str
    read_only: bool
    created_at: datetime
    revoked_at: datetime | None = None


class Usage(Model):
    """A tenant's storage usage, over all versions of its papers."""

    tenant: str
    documents: int
    passages: int
    text_bytes: int = Field(description="Of the documents' JSON.")
    file_bytes: int = Field(description="Of figures and PDFs, each counted once.")
    events: int
    grades: dict[str, int]
    open_reviews: int


class Corpus(Model):
    name: str
    papers: int


class Review(Model):
    paper: str
    version: int | None
    status: ReviewStatus = "open"
    causes: dict[str, str]
    note: str = ""
    updated_at: datetime = Field(default_factory=get_utc_now)

    @property
    def name(self) -> str:
        return format_paper_name(self.paper, self.version)


class Batch(Model):
    model_config = ConfigDict(serialize_by_alias=True)

    id: str
    key: str = Field(default="", description="The same for batches that do the same work.")
    corpus: str | None = None
    status: str = "running"
    settings: dict[str, Any] = Field(default_factory=dict)
    report: dict[str, Any] | None = None
    started_at: datetime = Field(default_factory=get_utc_now)
    heartbeat_at: datetime | None = Field(default=None, alias="heard_at", description="Its process's last heartbeat.")
    finished_at: datetime | None = None


class Outcome(Model):
    """The result of ingesting one input of a batch."""

    input: str
    status: str
    paper: str | None = None
    version: int | None = None
    details: dict[str, Any] = Field(default_factory=dict)


class AuditEvent(Model):
    sequence: int = Field(description="From 1, without gaps, within a tenant.")
    at: datetime
    action: str
    paper: str | None = None
    version: int | None = None
    batch: str | None = None
    details: dict[str, Any] = Field(default_factory=dict)
    previous: str = Field(description="The hash of the event before it.")
    hash: str = ""


class VerificationResult(Model):
    papers: int = 0
    components: int = 0
    files: int = 0
    events: int = 0
    faults: list[str] = Field(default_factory=list, description="One line each; none in a sound store.")

    def merge_result(self, other: VerificationResult, fault_prefix: str) -> None:
        """Add the counts and faults of `other` to this result, prefixing each fault with `fault_prefix`."""
        self.papers += other.papers
        self.components += other.components
        self.files += other.files
        self.events += other.events
        self.faults += [fault_prefix + fault for fault in other.faults]


class ImportResult(Model):
    corpus: str
    stored: int = 0
    unchanged: int = 0
    kept: list[str] = Field(default_factory=list, description="Papers already stored with other content, and left so.")
