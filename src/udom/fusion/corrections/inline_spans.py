"""Correction of formulas, citations and cross-references against the PDF."""

from udom.fusion.alignment.normalization import SpanRange
from udom.fusion.corrections.context import CorrectionContext, PassResult
from udom.fusion.corrections.formulas import repair_formulas
from udom.fusion.corrections.link_numbers import map_keys_to_numbers, renumber_link_spans
from udom.fusion.corrections.link_spans import apply_pdf_link_text


def correct_formulas_and_links(context: CorrectionContext) -> PassResult:
    """Rewrite the formulas, citations and cross-references of each entry to match the PDF.

    A citation or cross-reference that is not found in the PDF gets the corrected number of its target.
    """
    components = [entry.component for entry in context.entries]
    pdf_numbers = map_keys_to_numbers(components)
    unverified_spans: list[SpanRange] = []
    for entry in context.entries:
        repair_formulas(entry, context.alignment, context.diagnostics)
        rewrite_count, unmatched_spans = apply_pdf_link_text(entry, context.alignment, pdf_numbers)
        unverified_spans += unmatched_spans
        if rewrite_count:
            message = f"citations or cross-references rewritten as the PDF prints them: {rewrite_count}"
            context.diagnostics.add_diagnostic("conflict", message, entry.component.source, entry.component)
    renumber_link_spans(unverified_spans, context.source_numbers, components)
    return PassResult()
