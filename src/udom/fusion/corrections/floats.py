"""Replacement of a table or algorithm with the PDF's when its body is missing or its numbers differ."""

from udom.fusion.alignment.normalization import NormalizedComponent, normalize_component, normalize_text
from udom.fusion.alignment.pdf_alignment import PdfAlignment
from udom.fusion.corrections.context import CorrectionContext, PassResult
from udom.fusion.corrections.table_rows import describe_row_mismatch
from udom.fusion.corrections.verification import find_contradicted_numbers
from udom.fusion.merge.inheritance import inherit_fields
from udom.fusion.preference import AUTHOR_SOURCES, score_candidate
from udom.model import Algorithm, Float, Table

# The PDF reader may include a few unrelated lines in a float, so most of the body must be missing.
_MIN_MISSING_RATIO = 0.5
_MAX_LISTED_NUMBERS = 3


def replace_defective_floats(context: CorrectionContext) -> PassResult:
    """Replace a table or algorithm with the PDF's if it lacks most of its body or contradicts the PDF's numbers."""
    entries, alignment, diagnostics = context.entries, context.alignment, context.diagnostics
    pdf_index = alignment.pdf_index
    blocks = {id(pdf_index.get_word_component(block.start)): block for block in reversed(pdf_index.blocks)}
    replacements: dict[NormalizedComponent, NormalizedComponent] = {}
    for entry in entries:
        component, pdf_float = entry.component, alignment.find_pdf_counterpart(entry) if entry.is_floating else None
        if not (
            isinstance(component, Table | Algorithm)
            and isinstance(pdf_float, Float)
            and pdf_float.type == component.type
        ):
            continue
        if component.source not in AUTHOR_SOURCES and isinstance(component, Table) and component.grids:
            continue
        if (block := blocks.get(id(pdf_float))) is None or not pdf_index.are_words_reliable(block):
            continue
        start, end = pdf_index.word_starts[block.start], pdf_index.word_starts[block.stop]
        missing_length = alignment.covered.count(0, start, end)
        body_length = len(normalize_component(pdf_float).normalized_text) - len(normalize_text(pdf_float.caption.text))
        pdf_score = score_candidate(component.type, "pdf", pdf_float.confidence)
        is_body_missing = 0 < _MIN_MISSING_RATIO * body_length < missing_length and pdf_score > score_candidate(
            component.type, component.source, component.confidence, missing_length
        )
        is_pdf_complete = 2 * body_length > len(entry.normalized_text) - len(normalize_text(component.caption.text))
        mismatch = _describe_table_mismatch(entry, alignment) if is_pdf_complete else None
        if (is_body_missing or mismatch) and all(alignment.word_entries[word] in (entry, None) for word in block):
            inherit_fields(pdf_float, component, is_one_to_one=False, is_from_primary=False)
            replacements[entry] = normalize_component(pdf_float)
            del blocks[id(pdf_float)]
            if mismatch:
                diagnostics.add_diagnostic(
                    "conflict", f"the PDF's table is kept: {mismatch}", component.source, pdf_float, severity="warning"
                )
            else:
                pdf_float.caption = component.caption
                replacements[entry].refresh_normalized_text()
                diagnostics.add_diagnostic(
                    "gap_filled", f"the {component.source} source lacks most of this {component.type}", "pdf", pdf_float
                )
    return PassResult([replacements.get(entry, entry) for entry in entries], needs_realignment=bool(replacements))


def _describe_table_mismatch(entry: NormalizedComponent, alignment: PdfAlignment) -> str | None:
    """Return a message if the numbers or rows of `entry` differ from the PDF, or None."""
    if numbers := find_contradicted_numbers(entry, alignment):
        return f"it does not print {', '.join(numbers[:_MAX_LISTED_NUMBERS])}"
    return describe_row_mismatch(entry, alignment)
