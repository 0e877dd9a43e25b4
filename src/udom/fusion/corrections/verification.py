"""Verification of a component's words and numbers against its aligned PDF text."""

import re
from collections import Counter

from udom.fusion.alignment.normalization import NormalizedComponent, split_at_atomic_spans
from udom.fusion.alignment.pdf_alignment import PdfAlignment
from udom.fusion.corrections.context import CorrectionContext, PassResult
from udom.fusion.corrections.table_rows import describe_row_mismatch
from udom.fusion.preference import AUTHOR_SOURCES
from udom.fusion.source_candidate import quote_excerpt
from udom.model import Heading, Table

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_PLAIN_FORMULA = re.compile(r"\$(?:[\d.,()+ %-]|\\(?:pm|%|mathbf|textbf|bf)\b|[{}])*\$")
# This many differing characters are extraction noise, not an edit.
_NOISE_TOLERANCE = 2
_FORMULA_NOISE_RATIO = 0.15
# Long prose that the PDF lacks was disabled in the source by a mechanism that the reader does not support.
_MIN_ABSENT_PROSE_LENGTH = 40
_MAX_CHANCE_MATCH_RATIO = 0.25
# If a larger fraction is absent, the PDF itself is truncated.
_MAX_ABSENT_RATIO = 0.3
_MAX_LISTED_NUMBERS = 6
_MIN_PASSAGE_MATCH_RATIO = 0.6
_MIN_EMBEDDED_NUMBER_LENGTH = 3  # a shorter number occurs inside another by chance
_MAX_LINK_GROWTH_FACTOR = 4  # the PDF may have an author-year citation where the source has a number
_NOT_IN_PDF_CONFIDENCE_FACTOR = 0.8
_NUMBER_CHECKED_TYPES = ("abstract", "paragraph", "theorem", "list", "table")


def find_numbers_not_in_pdf(entry: NormalizedComponent, alignment: PdfAlignment) -> list[str]:
    """Return the numbers of `entry` that are not among its PDF words or, for a table, on its pages."""
    pdf_index, words = alignment.pdf_index, alignment.by_entry[entry].words
    if isinstance(entry.component, Table):
        words = sorted(
            {*words, *(w for page in {pdf_index.words[w].page for w in words} for w in pdf_index.words_by_page[page])}
        )
    spaced_text = " ".join(pdf_index.words[word].text for word in words)
    pdf_text = re.sub(r" ?\. ?(?=\d)", ".", spaced_text)  # math fonts separate the decimal point
    pdf_numbers = {*_NUMBER.findall(spaced_text), *_NUMBER.findall(pdf_text)}
    segments = (
        segment
        for part in entry.component.get_text_parts()
        for segment, span in split_at_atomic_spans(part)
        if span is None or _PLAIN_FORMULA.fullmatch(segment)
    )
    # In the PDF a number may be joined to a superscript marker or to the next cell.
    return [
        n
        for segment in segments
        for n in _NUMBER.findall(segment)
        if n not in pdf_numbers and (len(n) < _MIN_EMBEDDED_NUMBER_LENGTH or n not in pdf_text)
    ]


def find_contradicted_numbers(entry: NormalizedComponent, alignment: PdfAlignment) -> list[str]:
    """Return the numbers of `entry` for which the PDF has different ones, a sign of another version."""
    pdf_index, words = alignment.pdf_index, alignment.by_entry[entry].words
    if (
        entry.component.type not in _NUMBER_CHECKED_TYPES
        or entry.component.source not in AUTHOR_SOURCES
        or not _NUMBER.search(entry.normalized_text)
    ):
        return []
    if alignment.get_match_ratio(entry) < _MIN_PASSAGE_MATCH_RATIO or not pdf_index.are_words_reliable(words):
        return []
    if not (missing_numbers := find_numbers_not_in_pdf(entry, alignment)):
        return []
    source_numbers = {number for part in entry.component.get_text_parts() for number in _NUMBER.findall(part.text)}
    pdf_numbers = (
        number
        for word in words
        if pdf_index.words[word].role != "marker"
        for number in _NUMBER.findall(pdf_index.words[word].text)
    )
    # A number whose digits the PDF only groups differently, as in 10 000, is the same number.
    return (
        missing_numbers
        if any(
            n not in source_numbers and not any(n in missing and "." not in missing for missing in missing_numbers)
            for n in pdf_numbers
        )
        else []
    )


def remove_contradicted_entries(context: CorrectionContext) -> PassResult:
    """Remove the passages whose numbers differ from the PDF. Gap filling restores them from the PDF."""
    entries, alignment, diagnostics = context.entries, context.alignment, context.diagnostics
    removed = set()
    for entry in entries:
        if (
            entry.component.type != "table"
            and entry.component.confidence == 1
            and (missing_numbers := find_contradicted_numbers(entry, alignment))
        ):
            removed.add(entry)
            message = (
                f"the PDF's wording is kept, as it prints no {missing_numbers[0]} in {quote_excerpt(entry.component)}"
            )
            diagnostics.add_diagnostic("conflict", message, entry.component.source, severity="warning")
    return PassResult([entry for entry in entries if entry not in removed], needs_realignment=bool(removed))


def has_pdf_mismatch(entry: NormalizedComponent, alignment: PdfAlignment) -> bool:
    """Return whether `entry` has text that its PDF words lack, or the reverse, beyond extraction noise."""
    entry_alignment = alignment.by_entry[entry]
    if not entry_alignment.words or find_numbers_not_in_pdf(entry, alignment):
        return True
    source_counts = Counter(entry.normalized_text)
    pdf_counts = Counter(
        "".join(
            alignment.pdf_index.normalized_words[word]
            for word in entry_alignment.words
            if alignment.pdf_index.words[word].role != "artwork"
        )
    )
    link_length = sum(
        span_range.end - span_range.start for span_range in entry.span_ranges if span_range.span.type != "math"
    )
    if (
        not link_length
        and entry.component.type != "table"
        and any(map(str.isdigit, (source_counts - pdf_counts) + (pdf_counts - source_counts)))
    ):
        return True
    formula_length = len(entry.normalized_text) - entry.get_prose_length() - link_length
    unmatched_length = _count_unmatched_prose_characters(entry, alignment)
    tolerance = _NOISE_TOLERANCE + _FORMULA_NOISE_RATIO * formula_length
    if entry.component.type == "table":
        return (source_counts - pdf_counts).total() > tolerance + link_length
    return (
        unmatched_length > _NOISE_TOLERANCE
        or (pdf_counts - source_counts).total() > tolerance + _MAX_LINK_GROWTH_FACTOR * link_length
        or (source_counts - pdf_counts).total() > tolerance + link_length
    )


def _count_unmatched_prose_characters(entry: NormalizedComponent, alignment: PdfAlignment) -> int:
    if not entry.get_prose_length():
        return 0
    covered = bytearray(len(entry.normalized_text))
    ranges = [(m.a, m.a + m.size) for m in alignment.by_entry[entry].matches] + [
        (s.start, s.end) for s in entry.span_ranges
    ]
    for start, end in ranges:
        covered[start:end] = b"\1" * (end - start)
    return covered.count(0)


def verify_tables(context: CorrectionContext) -> PassResult:
    """Lower the confidence of each table whose numbers or rows differ from the PDF, and report the difference."""
    entries, alignment, diagnostics = context.entries, context.alignment, context.diagnostics
    for entry in entries:
        table, words = entry.component, alignment.by_entry[entry].words
        if (
            isinstance(table, Table)
            and table.source != "pdf"
            and words
            and alignment.pdf_index.are_words_reliable(words)
        ):
            if missing_numbers := find_numbers_not_in_pdf(entry, alignment):
                number_count = sum(len(_NUMBER.findall(part.text)) for part in table.get_text_parts())
                table.confidence = round(
                    table.confidence * (1 - len(missing_numbers) / max(number_count, len(missing_numbers))), 3
                )
                message = (
                    "the PDF does not print these numbers of the table: "
                    f"{', '.join(missing_numbers[:_MAX_LISTED_NUMBERS])}"
                )
                diagnostics.add_diagnostic("conflict", message, table.source, table, severity="warning")
            if row_mismatch := describe_row_mismatch(entry, alignment):
                table.confidence = round(table.confidence / 2, 3)
                diagnostics.add_diagnostic("contradicted", row_mismatch, table.source, table, severity="warning")
    return PassResult()


def remove_entries_not_in_pdf(context: CorrectionContext) -> PassResult:
    """Remove the body text that only one source contains and that occurs nowhere in the PDF."""
    entries, alignment, diagnostics = context.entries, context.alignment, context.diagnostics
    pdf_index = alignment.pdf_index
    absent = [
        entry
        for entry in entries
        if entry.component.type not in ("figure", "table", "algorithm", "code")  # may be images in the PDF
        and entry.get_prose_length() >= _MIN_ABSENT_PROSE_LENGTH
        and alignment.get_match_ratio(entry) < _MAX_CHANCE_MATCH_RATIO
        and pdf_index.seed_index.measure_containment(entry.normalized_text) < 2 * _MAX_CHANCE_MATCH_RATIO
    ]
    prose_length = sum(entry.get_prose_length() for entry in entries)
    is_pdf_complete = (
        not pdf_index.unreliable_pages
        and sum(entry.get_prose_length() for entry in absent) <= _MAX_ABSENT_RATIO * prose_length
    )
    removed = set()
    for entry in absent:
        component = entry.component
        if (
            is_pdf_complete
            and entry not in context.corroborated
            and component.type != "reference"
            and component.source in AUTHOR_SOURCES
        ):
            removed.add(entry)
            diagnostics.add_diagnostic(
                "not_printed", f"left out, as the PDF does not print it: {quote_excerpt(component)}", component.source
            )
        else:
            component.confidence = round(component.confidence * _NOT_IN_PDF_CONFIDENCE_FACTOR, 3)
            diagnostics.add_diagnostic(
                "not_printed", "kept, though it was not found in the PDF", component.source, component
            )
    remaining = [entry for entry in entries if entry not in removed]
    for entry, next_entry in zip(remaining, [*remaining[1:], None], strict=False) if is_pdf_complete else ():
        heading, next_component = entry.component, next_entry and next_entry.component
        if (
            isinstance(heading, Heading)
            and not alignment.by_entry[entry].words
            and entry not in context.corroborated
            and heading.source in AUTHOR_SOURCES
        ):
            if next_component is None or (
                isinstance(next_component, Heading) and next_component.level <= heading.level
            ):
                removed.add(entry)  # its section is now empty
    return PassResult([entry for entry in remaining if entry not in removed])
