"""Replacement of formulas that do not render, or that the PDF contradicts, with those parsed from the PDF."""

from udom.fusion.alignment.normalization import NormalizedComponent, SpanRange, normalize_component
from udom.fusion.alignment.pdf_alignment import PdfAlignment
from udom.fusion.corrections.formula_symbols import find_changed_symbols
from udom.fusion.corrections.image_formulas import find_image_formula_ranges
from udom.fusion.source_candidate import DiagnosticCollector
from udom.math import is_renderable
from udom.model import Component, Equation, Paragraph, RichText, join_rich_texts

_CONTEXT_LENGTH = 12  # characters on each side that locate a formula
_MIN_CONTEXT_LENGTH = 2
_MAX_MACRO_EXPANSION_LENGTH = 30  # characters that unknown macros may add
# A diagram's source has more information than its glyphs, so an equation is replaced only if most of it matches.
_MIN_EQUATION_MATCH_RATIO = 0.7
_CONTRADICTED_CONFIDENCE_FACTOR = 0.5


def repair_formulas(entry: NormalizedComponent, alignment: PdfAlignment, diagnostics: DiagnosticCollector) -> None:
    """Replace the formulas of `entry` that are contradicted, invalid or images with the PDF's, in place."""
    component, pdf_index, words = entry.component, alignment.pdf_index, alignment.by_entry[entry].words
    if component.source == "pdf" or not words or not pdf_index.are_words_reliable(words):
        return
    source = component.source
    if changes := list(find_changed_symbols(entry, alignment)):
        span_ranges = list(
            {id(span_range.span): span_range for span_ranges, _ in changes for span_range in span_ranges}.values()
        )
        replaced_count = _replace_formulas(entry, span_ranges, alignment)
        if replaced_count and (
            isinstance(component, Equation)
            or (replaced_count == len(span_ranges) and all(span_ranges for span_ranges, _ in changes))
        ):
            diagnostics.add_diagnostic(
                "conflict", f"the PDF's formula is kept: it has {changes[0][1]}", source, component, severity="warning"
            )
        else:
            component.confidence *= _CONTRADICTED_CONFIDENCE_FACTOR
            diagnostics.add_diagnostic(
                "contradicted", f"in a formula the PDF prints {changes[0][1]}", source, component, severity="warning"
            )
    elif component.confidence < 1:
        if (image_ranges := find_image_formula_ranges(entry)) and (
            replaced_count := _replace_formulas(entry, image_ranges, alignment)
        ):
            diagnostics.add_diagnostic(
                "gap_filled", f"formulas given as images, read from the PDF: {replaced_count}", "pdf", component
            )
        invalid_ranges = [
            span_range
            for span_range in entry.span_ranges
            if span_range.span.type == "math" and not is_renderable(_get_latex(span_range))
        ]
        if (invalid_ranges or (isinstance(component, Equation) and not is_renderable(component.latex))) and (
            replaced_count := _replace_formulas(entry, invalid_ranges, alignment)
        ):
            diagnostics.add_diagnostic(
                "conflict", f"formulas that do not render, replaced by the PDF's: {replaced_count}", source, component
            )


def _get_latex(span_range: SpanRange) -> str:
    return span_range.part.text[span_range.span.start + 1 : span_range.span.end - 1]


def _replace_formulas(entry: NormalizedComponent, span_ranges: list[SpanRange], alignment: PdfAlignment) -> int:
    """Replace an equation, or the inline formulas `span_ranges`, with the PDF's. Return the number replaced."""
    pdf_index, words = alignment.pdf_index, alignment.by_entry[entry].words
    if isinstance(entry.component, Equation):
        replaced_count = _replace_equation(entry.component, entry, alignment)
    else:
        pdf_components = {
            id(pdf_component): pdf_component for word in words if (pdf_component := pdf_index.get_word_component(word))
        }.values()
        pdf_entry = normalize_component(
            Paragraph(
                source="pdf",
                **dict(
                    join_rich_texts(
                        (part for pdf_component in pdf_components for part in pdf_component.get_text_parts()), " "
                    )
                ),
            )
        )
        replaced_count = sum(
            _replace_inline_formula(entry, span_range, span_ranges, pdf_entry) for span_range in span_ranges
        )
    for word in words if replaced_count else ():
        if pdf_index.words[word].role == "math":
            alignment.mark_covered(pdf_index.word_starts[word], pdf_index.word_starts[word + 1])
    return replaced_count


def _replace_equation(equation: Equation, entry: NormalizedComponent, alignment: PdfAlignment) -> int:
    """Replace the LaTeX of `equation` with that of its PDF counterpart. Return 1 on success, else 0."""
    counterpart: Component | None = alignment.find_pdf_counterpart(entry)
    if not isinstance(counterpart, Equation) or not is_renderable(counterpart.latex):
        return 0
    block = alignment.pdf_index.get_word_block(alignment.by_entry[entry].words[0])
    if alignment.get_match_ratio(entry) < _MIN_EQUATION_MATCH_RATIO or any(
        alignment.word_entries[word] not in (entry, None) for word in block
    ):
        return 0
    equation.latex, equation.guessed, equation.source, equation.confidence = (
        counterpart.latex,
        True,
        "pdf",
        counterpart.confidence,
    )
    return 1


def _replace_inline_formula(
    entry: NormalizedComponent, span_range: SpanRange, invalid_ranges: list[SpanRange], pdf_entry: NormalizedComponent
) -> bool:
    """Replace the formula `span_range` with the text in the same context in `pdf_entry`. Return success."""
    context_start = max(
        (other.end for other in invalid_ranges if other is not span_range and other.end <= span_range.start), default=0
    )
    context_end = min(
        (other.start for other in invalid_ranges if other is not span_range and other.start >= span_range.end),
        default=len(entry.normalized_text),
    )
    left = entry.normalized_text[max(context_start, span_range.start - _CONTEXT_LENGTH) : span_range.start]
    right = entry.normalized_text[span_range.end : min(context_end, span_range.end + _CONTEXT_LENGTH)]
    if (len(left) < _MIN_CONTEXT_LENGTH and span_range.start) or (
        len(right) < _MIN_CONTEXT_LENGTH and span_range.end < len(entry.normalized_text)
    ):
        return False
    text, max_length = pdf_entry.normalized_text, span_range.end - span_range.start + _MAX_MACRO_EXPANSION_LENGTH
    candidates = []
    offset = text.find(left) if span_range.start else 0
    while offset >= 0:
        start = offset + len(left)
        end = (
            text.find(right, start, start + max_length + len(right))
            if span_range.end < len(entry.normalized_text)
            else len(text)
        )
        if 0 <= end - start <= max_length:
            candidates.append((start, end))
        offset = text.find(left, offset + 1) if span_range.start else -1
    if not candidates or not (
        replacement := _extract_pdf_text(
            pdf_entry, *min(candidates, key=lambda candidate: abs(candidate[0] - span_range.start))
        )
    ):
        return False
    part, start = span_range.part, span_range.span.start
    part.spans = [span for span in part.spans if span is not span_range.span]
    part.replace_range(start, span_range.span.end, replacement.text)
    part.add_spans(
        span.copy_with_range(span.start + start, span.end + start) for span in replacement.spans if not span.targets
    )
    return True


def _extract_pdf_text(pdf_entry: NormalizedComponent, start: int, end: int) -> RichText | None:
    """Return the rich text of the normalized range `start:end`, with symbol-only formulas at its edges.

    Return None if the range starts or ends inside a formula or link.
    """
    if any(span_range.start < edge < span_range.end for span_range in pdf_entry.span_ranges for edge in (start, end)):
        return None
    contained = [
        span_range for span_range in pdf_entry.span_ranges if start <= span_range.start and span_range.end <= end
    ]
    edges = [edge for span_range in contained for edge in (span_range.span.start, span_range.span.end)]
    if end > start:
        edges.append(pdf_entry.to_part_offset(end)[1])
        if not any(span_range.start == start < span_range.end for span_range in contained):
            edges.append(pdf_entry.to_part_offset(start + 1)[1] - 1)
    return pdf_entry.component.copy_range(min(edges), max(edges)) if edges else None
