"""Correction of the bibliography against the PDF: its order, and the text of entries that a reader formatted."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from statistics import fmean

from udom.fusion.alignment.normalization import NormalizedComponent, normalize_component, normalize_words
from udom.fusion.alignment.pdf_alignment import PdfAlignment
from udom.fusion.corrections.context import CorrectionContext, PassResult
from udom.fusion.merge.inheritance import inherit_fields
from udom.model import Component, Reference

# An entry in the PDF's citation style differs from the PDF by a few glyphs at most.
_MAX_EDIT_DISTANCE = 4
_MAX_EDIT_RATIO = 0.05
# When a smaller fraction of the entries differs, the cause is the PDF's text extraction.
_MIN_MISMATCH_RATIO = 0.25
_MIN_REFERENCE_WORD_RATIO = 0.8
_MAX_LENGTH_FACTOR = 2
_MIN_SIMILARITY = 0.3
_MAX_DOCUMENT_FREQUENCY = 30  # a word in more entries identifies none


def replace_mismatched_references(context: CorrectionContext) -> PassResult:
    """Replace the bibliography entries whose text differs from the PDF with the entries parsed from the PDF."""
    entries, alignment, diagnostics = context.entries, context.alignment, context.diagnostics
    references = [
        entry for entry in entries if isinstance(entry.component, Reference) and entry.component.source != "jats"
    ]
    mismatched = [
        entry
        for entry in references
        if alignment.measure_edit_distance(entry) > _MAX_EDIT_DISTANCE + _MAX_EDIT_RATIO * len(entry.normalized_text)
    ]
    if len(mismatched) < _MIN_MISMATCH_RATIO * len(references):
        mismatched = [entry for entry in mismatched if entry.component.confidence < 1]
    matching = set(references) - set(mismatched)
    pdf_entries = dict(_iter_unmatched_pdf_references(alignment, matching)) if mismatched else {}
    if not pdf_entries or not _can_replace_references(pdf_entries, mismatched, alignment):
        return PassResult()

    for pdf_reference, source_reference in _pair_references(
        [entry.component for entry in pdf_entries], [entry.component for entry in mismatched]
    ):
        inherit_fields(pdf_reference, source_reference, is_one_to_one=False, is_from_primary=False)
    message = f"{len(mismatched)} bibliography entries differ from the PDF; the PDF's are used"
    diagnostics.add_diagnostic("conflict", message, mismatched[0].component.source, next(iter(pdf_entries)).component)
    starts = {
        entry: alignment.by_entry[entry].words[0]
        for entry in references
        if entry in matching and alignment.by_entry[entry].words
    }
    return PassResult(_replace_references(entries, starts | pdf_entries), needs_realignment=True)


def align_publisher_references(context: CorrectionContext) -> PassResult:
    """Assign the words of each PDF bibliography entry to the corresponding entry of the publisher's XML.

    The XML entry is kept unchanged, although the PDF may format it in another style.
    """
    entries, alignment = context.entries, context.alignment
    references = {
        id(e.component): e for e in entries if isinstance(e.component, Reference) and e.component.source == "jats"
    }
    if not references:
        return PassResult()
    pdf_index, word_entries = alignment.pdf_index, alignment.word_entries
    blocks = {id(c): b for b in pdf_index.blocks if isinstance(c := pdf_index.get_word_component(b.start), Reference)}
    pdf_references = [component for component in pdf_index.parse_result.components if id(component) in blocks]
    for pdf_reference, xml_reference in reversed(
        list(_pair_references(pdf_references, [entry.component for entry in references.values()]))
    ):
        if len(pdf_reference.text) <= _MAX_LENGTH_FACTOR * len(xml_reference.text):  # else it merges several entries
            block = blocks[id(pdf_reference)]
            word_entries[block.start : block.stop] = [references[id(xml_reference)]] * len(block)
    for entry_alignment in alignment.by_entry.values():
        entry_alignment.words = []
    for word, word_entry in enumerate(word_entries):
        if word_entry is not None:
            alignment.by_entry[word_entry].words.append(word)
            if id(word_entry.component) in references:
                alignment.mark_covered(pdf_index.word_starts[word], pdf_index.word_starts[word + 1])
    return PassResult()


def sort_references(context: CorrectionContext) -> PassResult:
    """Sort the bibliography entries by position in the PDF, unless one is unaligned or from a publisher's XML."""
    entries, alignment = context.entries, context.alignment
    words = {entry: alignment.by_entry[entry].words for entry in entries if isinstance(entry.component, Reference)}
    if not all(words.values()) or any(entry.component.source == "jats" for entry in words):
        return PassResult()
    return PassResult(
        _replace_references(
            entries, {entry: entry_words[len(entry_words) // 2] for entry, entry_words in words.items()}
        )
    )


def _replace_references(
    entries: Sequence[NormalizedComponent], pdf_positions: dict[NormalizedComponent, int]
) -> list[NormalizedComponent]:
    """Return `entries` with its references replaced by the keys of `pdf_positions`, sorted by position."""
    sorted_references = iter(sorted(pdf_positions, key=pdf_positions.__getitem__))
    remaining_count = sum(isinstance(entry.component, Reference) for entry in entries)
    result: list[NormalizedComponent] = []
    for entry in entries:
        if isinstance(entry.component, Reference):
            remaining_count -= 1
            result += filter(None, [next(sorted_references, None)]) if remaining_count else sorted_references
        else:
            result.append(entry)
    return result


def _iter_unmatched_pdf_references(
    alignment: PdfAlignment, matching: set[NormalizedComponent]
) -> Iterator[tuple[NormalizedComponent, int]]:
    """Yield each PDF bibliography entry that is not aligned with one of `matching`, and its first word index."""
    pdf_index = alignment.pdf_index
    for block in pdf_index.blocks:
        pdf_component = pdf_index.get_word_component(block.start)
        if isinstance(pdf_component, Reference) and pdf_index.are_words_reliable(block):
            if 2 * sum(alignment.word_entries[word] in matching for word in block) < len(block):
                yield normalize_component(pdf_component), block.start


def _can_replace_references(
    pdf_entries: Collection[NormalizedComponent], mismatched: Sequence[NormalizedComponent], alignment: PdfAlignment
) -> bool:
    """Return whether the PDF reader recognized the text of `mismatched` as a bibliography and split it up."""
    words = [word for entry in mismatched for word in alignment.by_entry[entry].words]
    reference_word_count = sum(isinstance(alignment.pdf_index.get_word_component(word), Reference) for word in words)
    pdf_mean_length, source_mean_length = (
        fmean(len(entry.normalized_text) for entry in side) for side in (pdf_entries, mismatched)
    )
    return (
        reference_word_count >= _MIN_REFERENCE_WORD_RATIO * len(words)
        and pdf_mean_length <= _MAX_LENGTH_FACTOR * source_mean_length
    )


def _pair_references(
    pdf_references: Sequence[Component], source_references: Sequence[Component]
) -> Iterator[tuple[Component, Component]]:
    """Yield pairs of a PDF reference and a source reference for the same work, most similar first.

    Citation styles reorder the fields, so similarity is measured by shared rare words and numbers.
    """
    word_sets = [
        set(normalize_words(re.findall(r"\w{2,}", entry.text))) for entry in (*pdf_references, *source_references)
    ]
    indexes_by_word: dict[str, list[int]] = defaultdict(list)
    for index, word_set in enumerate(word_sets):
        for word in sorted(word_set):
            indexes_by_word[word].append(index)
    shared_counts: Counter[tuple[int, int]] = Counter()
    for indexes in indexes_by_word.values():
        if len(indexes) <= _MAX_DOCUMENT_FREQUENCY:
            shared_counts.update(
                (a, b) for a in indexes if a < len(pdf_references) for b in indexes if b >= len(pdf_references)
            )
    similarity = {(a, b): count / min(len(word_sets[a]), len(word_sets[b])) for (a, b), count in shared_counts.items()}
    paired: set[int] = set()
    for is_exclusive in (True, False):  # a duplicate entry shares its PDF counterpart
        for a, b in sorted(similarity, key=lambda pair: -similarity[pair]):
            if b not in paired and (
                a not in paired and similarity[a, b] >= _MIN_SIMILARITY
                if is_exclusive
                else similarity[a, b] >= 2 * _MIN_SIMILARITY
            ):
                paired |= {a, b}
                yield pdf_references[a], source_references[b - len(pdf_references)]
