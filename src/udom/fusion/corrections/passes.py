"""The ordered list of passes that correct the merged components against the PDF."""

from collections.abc import Callable
from dataclasses import replace

from udom.fusion.alignment.boxes import assign_bounding_boxes
from udom.fusion.alignment.pdf_alignment import PdfAlignment
from udom.fusion.corrections.bibliography import (
    align_publisher_references,
    replace_mismatched_references,
    sort_references,
)
from udom.fusion.corrections.context import CorrectionContext, PassResult
from udom.fusion.corrections.floats import replace_defective_floats
from udom.fusion.corrections.image_formulas import replace_image_equations
from udom.fusion.corrections.inline_spans import correct_formulas_and_links
from udom.fusion.corrections.numbering import apply_pdf_numbers
from udom.fusion.corrections.outline import restore_headings
from udom.fusion.corrections.text_edits import apply_pdf_wording
from udom.fusion.corrections.uncaptioned_figures import add_uncaptioned_figures
from udom.fusion.corrections.verification import remove_contradicted_entries, remove_entries_not_in_pdf, verify_tables


def _assign_boxes(context: CorrectionContext) -> PassResult:
    """Set the bounding boxes of each component from its aligned PDF words."""
    assign_bounding_boxes(context.entries, context.alignment)
    return PassResult()


_PASSES: tuple[Callable[[CorrectionContext], PassResult], ...] = (
    # These change the text, and may request a new alignment.
    remove_contradicted_entries,
    apply_pdf_wording,
    restore_headings,
    replace_mismatched_references,
    replace_defective_floats,
    replace_image_equations,
    # From here on, passes record their matches in the alignment for gap filling. A new alignment would discard them.
    align_publisher_references,
    remove_entries_not_in_pdf,
    sort_references,
    apply_pdf_numbers,
    _assign_boxes,  # pairs floats by their corrected numbers
    verify_tables,
    correct_formulas_and_links,  # uses the corrected numbers
    add_uncaptioned_figures,  # uses the boxes; adds entries that are not aligned
)


def run_correction_passes(context: CorrectionContext) -> CorrectionContext:
    """Run all correction passes in order, and return the context with the final entries and alignment."""
    for run_pass in _PASSES:
        result = run_pass(context)
        if result.entries is not None:
            context = replace(context, entries=result.entries)
        if result.needs_realignment:
            context = replace(context, alignment=PdfAlignment(context.entries, context.alignment.pdf_index))
    return context
