"""The job output for ingestion. It has its own module, so that a subprocess never imports the store."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from udom.conversion.job import DocumentSummary
from udom.model import Document

if TYPE_CHECKING:
    from udom.conversion.assemble import AssembledDocument


@dataclass
class IngestOutput:
    """A document with its figure files, ready to be stored."""

    document: Document
    files: dict[str, bytes]
    summary: DocumentSummary


def build_ingest_output(conversion: AssembledDocument, summary: DocumentSummary) -> IngestOutput:
    return IngestOutput(conversion.document, conversion.files, summary)
