"""Recovery from the PDF of formulas that a publisher's XML has only as images."""

import re
from itertools import pairwise

from udom.fusion.alignment.normalization import NormalizedComponent, SpanRange, normalize_component
from udom.fusion.corrections.context import CorrectionContext, PassResult
from udom.model import Equation, Figure, Paragraph, Span
from udom.text.labels import IMAGE_PLACEHOLDER


def find_image_formula_ranges(entry: NormalizedComponent) -> list[SpanRange]:
    """Return the placeholders of inline image formulas in `entry`, last first so that edits keep offsets valid."""
    span_ranges = []
    for part, start in zip(entry.component.get_text_parts(), entry.part_starts, strict=False):
        for placeholder in re.finditer(re.escape(IMAGE_PLACEHOLDER), part.text):
            offset = start + len(
                normalize_component(
                    Paragraph(source="jats", **dict(part.copy_range(0, placeholder.start())))
                ).normalized_text
            )
            span_ranges.append(
                SpanRange(offset, offset, part, Span(type="math", start=placeholder.start(), end=placeholder.end()))
            )
    return span_ranges[::-1]


def replace_image_equations(context: CorrectionContext) -> PassResult:
    """Replace each uncaptioned image of a publisher's XML with the equation at its position in the PDF, if any."""
    entries, alignment, diagnostics = context.entries, context.alignment, context.diagnostics
    if not any(map(_is_uncaptioned_xml_image, entries)):
        return PassResult()
    pdf_index = alignment.pdf_index
    blocks = [block for block in pdf_index.blocks if pdf_index.get_word_component(block.start)]
    next_blocks = dict(pairwise(blocks))
    replacements: dict[NormalizedComponent, NormalizedComponent] = {}
    block: range | None = None
    for entry in entries:
        component = entry.component
        if not entry.is_floating and (words := alignment.by_entry[entry].words):
            block = pdf_index.get_word_block(words[-1])
        elif _is_uncaptioned_xml_image(entry) and block is not None and (next_block := next_blocks.get(block)):
            pdf_component = pdf_index.get_word_component(next_block.start)
            is_uncovered = 2 * sum(map(alignment.is_word_covered, next_block)) <= len(next_block)
            if isinstance(pdf_component, Equation) and is_uncovered and pdf_index.are_words_reliable(next_block):
                pdf_component.keys, pdf_component.parent = [*pdf_component.keys, *component.keys], component.parent
                replacements[entry], block = normalize_component(pdf_component), next_block
                diagnostics.add_diagnostic(
                    "gap_filled", "a formula given as an image, read from the PDF", "pdf", pdf_component
                )
    return PassResult([replacements.get(entry, entry) for entry in entries], needs_realignment=bool(replacements))


def _is_uncaptioned_xml_image(entry: NormalizedComponent) -> bool:
    component = entry.component
    return (
        component.source == "jats"
        and isinstance(component, Figure)
        and not component.caption.text
        and not component.number
    )
