"""PDF conversion with Docling, which the `docling` extra installs."""

import io
from functools import cache
from importlib.util import find_spec
from typing import Any

from udom.errors import UnreadableSourceError
from udom.model import Diagnostic, ParseResult
from udom.readers.docling.mapping import read_docling_json


def is_docling_installed() -> bool:
    return find_spec("docling") is not None


@cache
def _get_converter() -> Any:
    """Return this process's `DocumentConverter`.

    A converter loads its models at the first conversion and keeps them, so a new one would load them again.
    """
    from docling.datamodel.base_models import InputFormat
    from docling.datamodel.pipeline_options import HeadingHierarchyOptions, PdfPipelineOptions
    from docling.document_converter import DocumentConverter, PdfFormatOption

    options = PdfPipelineOptions(
        do_ocr=True, do_formula_enrichment=True, heading_hierarchy_options=HeadingHierarchyOptions(enabled=True)
    )
    return DocumentConverter([InputFormat.PDF], {InputFormat.PDF: PdfFormatOption(pipeline_options=options)})


def read_with_docling(pdf: bytes) -> ParseResult:
    """Parse `pdf` with Docling, using OCR for scanned pages and recognizing formulas as TeX.

    Docling downloads its models on first use.
    """
    if not is_docling_installed():
        raise UnreadableSourceError("reader_failed", "Docling is not installed; install udom[docling]")
    try:
        from docling.datamodel.base_models import DocumentStream

        result = _get_converter().convert(DocumentStream(name="paper.pdf", stream=io.BytesIO(pdf)))
    except Exception as error:  # Its models, their download and its PDF backend raise unrelated types.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise UnreadableSourceError("reader_failed", f"Docling failed: {cause}") from error
    parse_result = read_docling_json(result.document.model_dump_json(by_alias=True).encode())
    parse_result.engine = f"Docling {result.version.docling_version}".removesuffix(" unknown")
    if result.errors:
        message = f"Docling could not read all pages: {result.errors[0].error_message}"
        parse_result.diagnostics.append(Diagnostic(code="cut_source", severity="error", message=message, source="pdf"))
    return parse_result
