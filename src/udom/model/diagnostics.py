"""Typed records of the problems found during a conversion."""

from typing import Literal, NamedTuple

from pydantic import Field

from udom.model.base import Model, Source
from udom.model.components import Box

Severity = Literal["info", "warning", "error"]
DiagnosticCode = Literal[
    # Getting a source
    "source_missing",
    "metadata_missing",
    "closed_access",
    "withdrawn",
    "bad_archive",
    "wrong_kind",
    "over_limit",
    "reader_failed",
    # LaTeX
    "no_main_file",
    "missing_file",
    "unknown_command",
    "unknown_environment",
    "unknown_class",
    "malformed",
    "work_limit",
    "guessed_bibliography",
    # HTML
    "fatal_conversion",
    "conversion_error",
    # PDF
    "scanned",
    "unreadable_text",
    "encrypted",
    # Any reader
    "empty_source",
    "cut_source",
    # Fusion
    "other_document",
    "other_version",
    "conflict",
    "gap_filled",
    "not_printed",
    "contradicted",
    "text_lost",
    "unresolved_reference",
    "image_missing",
]


class Diagnostic(Model):
    code: DiagnosticCode
    severity: Severity = "warning"
    message: str
    source: Source | None = None
    component: str | None = Field(default=None, description="The id of the component concerned.")
    page: int | None = None
    count: int = Field(default=1, description="How many times it happened.")
    boxes: list[Box] = Field(default_factory=list, description="Where lost text is printed, line by line.")


class QualityIssue(NamedTuple):
    """A reason for a lower grade.

    `code` is stable, and is stored as the review cause (docs/ingest.md). `message` is for display only.
    """

    code: str
    message: str
