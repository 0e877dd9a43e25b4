"""Restoration from the PDF of the section headings that the other sources have lost."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from udom.fusion.alignment.normalization import NormalizedComponent, normalize_component
from udom.fusion.alignment.pdf_alignment import PdfAlignment
from udom.fusion.corrections.context import CorrectionContext, PassResult
from udom.fusion.source_candidate import DiagnosticCollector, quote_excerpt
from udom.model import Abstract, Heading, Paragraph, Proof, Theorem

# After a parse error, a reader may merge whole sections into one component. No valid component has this many PDF
# blocks.
_MAX_BLOCKS_PER_ENTRY = 25
_MAX_HEADINGS_PER_ENTRY = 2
# The PDF reader sometimes mistakes a bold line for a heading, so its headings are used only if most are missing.
_MIN_LOST_HEADING_RATIO = 0.5
_NUMBER_AT_END = re.compile(
    r"(?:^|(?<=\s))(?:(?i:appendix|section|chapter) )?§?\s?(?:\d+|[IVX]+|[A-Z])(?:\.\d+)*[.:)]?\s*$"
)


def restore_headings(context: CorrectionContext) -> PassResult:
    """Split text components at the section headings that only the PDF reader recognized.

    A component that spans many sections is removed, and gap filling restores its text from the PDF.
    """
    entries, alignment, diagnostics = context.entries, context.alignment, context.diagnostics
    pdf_index = alignment.pdf_index
    blocks_by_entry: dict[NormalizedComponent, list[range]] = {}
    heading_blocks: dict[NormalizedComponent, list[range]] = {}
    for block in pdf_index.blocks:
        word_entry = alignment.word_entries[block[-1]]
        if (
            word_entry
            and not word_entry.is_floating
            and pdf_index.are_words_reliable(block)
            and alignment.word_entries[block.start] is word_entry
        ):
            blocks_by_entry.setdefault(word_entry, []).append(block)
            if isinstance(pdf_index.get_word_component(block.start), Heading):
                heading_blocks.setdefault(word_entry, []).append(block)
    heading_counts = Counter({entry: len(blocks) for entry, blocks in heading_blocks.items()})
    entries_with_headings = {
        entry for entry in heading_blocks if isinstance(entry.component, Abstract | Paragraph | Theorem | Proof)
    }
    oversized_entries = {
        entry
        for entry in entries_with_headings
        if len(blocks_by_entry[entry]) > _MAX_BLOCKS_PER_ENTRY and heading_counts[entry] > _MAX_HEADINGS_PER_ENTRY
    }

    def is_section(block: range) -> bool:
        heading = pdf_index.get_word_component(block.start)
        return isinstance(heading, Heading) and (bool(heading.number) or heading.level == 1)

    section_blocks = {entry: list(filter(is_section, blocks)) for entry, blocks in heading_blocks.items()}
    if sum(len(section_blocks[entry]) for entry in entries_with_headings) <= _MIN_LOST_HEADING_RATIO * sum(
        map(len, section_blocks.values())
    ):
        entries_with_headings = set()
    result: list[NormalizedComponent] = []
    for entry in entries:
        if entry in oversized_entries:
            message = (
                f"the PDF's text replaces a component that spans several sections: {quote_excerpt(entry.component)}"
            )
            diagnostics.add_diagnostic("conflict", message, entry.component.source, severity="warning")
        elif entry in entries_with_headings and section_blocks[entry]:
            result += _split_at_headings(entry, section_blocks[entry], alignment, diagnostics)
        else:
            result.append(entry)
    return PassResult(result, needs_realignment=bool(entries_with_headings or oversized_entries))


def _split_at_headings(
    entry: NormalizedComponent, blocks: Sequence[range], alignment: PdfAlignment, diagnostics: DiagnosticCollector
) -> Iterator[NormalizedComponent]:
    """Yield the text of `entry` in segments, with the PDF headings of `blocks` between them."""
    pdf_index, component = alignment.pdf_index, entry.component
    original, offset = component.copy_range(0), 0
    segments: list[tuple[int, int] | Heading] = []
    for block in blocks:
        start, end = pdf_index.word_starts[block.start], pdf_index.word_starts[block.stop]
        heading = pdf_index.get_word_component(block.start)
        first = next((a + start - b for a, b, size in alignment.by_entry[entry].matches if b <= start < b + size), None)
        if first is None or not isinstance(heading, Heading) or entry.to_part_offset(first + 1)[0] is not component:
            continue
        heading_start, heading_end = (
            entry.to_part_offset(first + 1)[1] - 1,
            entry.to_part_offset(first + end - start)[1],
        )
        if heading_start >= offset and not any(
            s.type == "math" and s.start < heading_start < s.end for s in original.spans
        ):
            before = original.text[offset:heading_start]
            segments += [
                (offset, offset + len((_NUMBER_AT_END.sub("", before) if heading.number else before).rstrip())),
                heading,
            ]
            offset = len(original.text) - len(original.text[heading_end:].lstrip(" .:)?!"))
            diagnostics.add_diagnostic(
                "conflict", f"{component.type} in {component.source}, heading in pdf", component.source, heading
            )
    keys = component.keys
    for index, segment in enumerate([*segments, (offset, len(original.text))]):
        if isinstance(segment, Heading):
            segment.keys, keys = segment.keys + keys, []
            yield normalize_component(segment)
        elif segment[0] < segment[1]:
            part = component if index == 0 else Paragraph(source=component.source, confidence=component.confidence)
            part.assign_text(original.copy_range(*segment))
            keys = [] if index == 0 else keys
            yield normalize_component(part)
