"""Converts a paper and prepares its data for the viewer in the same job."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from udom.conversion.job import ConversionOutput, DocumentSummary, build_output, get_pdf_bytes
from udom.errors import UdomError
from udom.navigator import ViewerPaper, add_viewer_paper, prepare_viewer_paper

if TYPE_CHECKING:
    from udom.conversion.assemble import AssembledDocument
    from udom.conversion.converter import Converter
    from udom.sources.inputs import Origin


@dataclass
class ViewerOutput(ConversionOutput):
    """A conversion output that includes the paper's viewer data."""

    view: ViewerPaper


def convert_for_viewer(converter: Converter, origin: Origin, *, defer_page: bool = False) -> ViewerOutput:
    """Load and convert `origin`, and return its output with the viewer data."""
    paper = converter.load_sources(origin, defer_page=defer_page)
    job = converter.create_job(paper, partial(_build_viewer_output, get_pdf_bytes(paper)))
    return converter.run_job_locally(origin, job)


def add_to_viewer(output: ConversionOutput, directory: Path, name: str) -> None:
    """Add `output` to the viewer in `directory` under `name`. Do nothing if it has no viewer data."""
    try:
        if isinstance(output, ViewerOutput):
            add_viewer_paper(directory, output.view, name)
    except OSError as error:
        raise UdomError(f"cannot add it to the viewer in {directory}: {error.strerror}") from None


def _build_viewer_output(pdf: bytes | None, conversion: AssembledDocument, summary: DocumentSummary) -> ViewerOutput:
    """Build the output and its viewer data, in the subprocess.

    Page images are rendered only if the PDF contributed to the document.
    """
    view = prepare_viewer_paper(conversion.document, conversion.files, pdf if "pdf" in summary.used_sources else None)
    return ViewerOutput(**vars(build_output(conversion, summary)), view=view)
