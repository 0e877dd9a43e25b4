"""Detection of sources that are a different document, or a different version of the PDF."""

from collections.abc import Sequence

from udom.fusion.alignment.aligner import SeedIndex
from udom.fusion.alignment.normalization import NormalizedComponent, NormalizedDocument
from udom.fusion.alignment.pdf_alignment import PdfAlignment
from udom.fusion.alignment.pdf_text_index import PdfTextIndex
from udom.fusion.corrections.verification import find_contradicted_numbers, has_pdf_mismatch
from udom.fusion.preference import AUTHOR_SOURCES
from udom.fusion.source_candidate import DiagnosticCollector, SourceCandidate
from udom.model import ParseResult

# Unrelated papers share under a tenth of their wording; even a heavy revision keeps more than this.
_MIN_SAME_DOCUMENT_RATIO = 0.3
# The same version agrees on nearly every paragraph; the rest is a reader's mistakes.
_MIN_SAME_VERSION_RATIO = 0.9
_MIN_SAME_PARAGRAPH_RATIO = 0.9
_MIN_COMPARABLE_LENGTH = 150  # characters of prose
_MIN_COMPARABLE_PARAGRAPHS = 5
_MIN_PROSE_RATIO = 0.8  # paragraphs with more math match the PDF poorly in any version
_MAX_CONTRADICTED_ENTRIES = 3  # tolerance for numbers that a LaTeX package rounds or computes
_SAMPLE_SIZE = 40  # paragraphs sampled from a source


def reject_other_documents(
    candidates: list[SourceCandidate], pdf_index: PdfTextIndex | None, diagnostics: DiagnosticCollector
) -> tuple[list[SourceCandidate], PdfTextIndex | None]:
    """Return `candidates` and `pdf_index` without the sources that are a different document.

    Two matching sources outvote the third. Otherwise the reference is the PDF or, without one, the longest source.
    """
    if pdf_index and pdf_index.has_valid_text_layer and len(pdf_index.seed_index.text) >= _MIN_COMPARABLE_LENGTH:
        mismatched = [candidate for candidate in candidates if not _is_same_document(candidate, pdf_index.seed_index)]
        if len(mismatched) == len(candidates) > 1 and _is_same_document(
            candidates[1], _build_seed_index(candidates[0])
        ):
            _report_other_document(pdf_index.parse_result, "the other sources", diagnostics)
            return candidates, None
        reference_name = "the PDF"
    elif len(candidates) > 1:
        longest = max(candidates, key=SourceCandidate.get_text_length)
        index = _build_seed_index(longest)
        mismatched = [
            candidate
            for candidate in candidates
            if candidate is not longest and not _is_same_document(candidate, index)
        ]
        reference_name = f"the {longest.source} source"
    else:
        return candidates, pdf_index
    for candidate in mismatched:
        _report_other_document(candidate.parse_result, reference_name, diagnostics)
    return [candidate for candidate in candidates if candidate not in mismatched], pdf_index


def _build_seed_index(candidate: SourceCandidate) -> SeedIndex:
    return SeedIndex(NormalizedDocument(candidate.entries).normalized_text)


def _is_same_document(candidate: SourceCandidate, index: SeedIndex) -> bool:
    """Return whether `candidate` and the text of `index` share enough text to be the same document.

    The overlap is measured against the shorter of the two, since either may be truncated.
    """
    entries = [entry for entry in candidate.entries if entry.get_prose_length()]
    sample = (
        entries[:: 1 + len(entries) // _SAMPLE_SIZE] if candidate.get_text_length() < 2 * len(index.text) else entries
    )
    length = sum(len(entry.normalized_text) for entry in sample)
    matched_length = sum(
        index.measure_containment(entry.normalized_text) * len(entry.normalized_text) for entry in sample
    )
    return matched_length >= _MIN_SAME_DOCUMENT_RATIO * min(length, len(index.text))


def _report_other_document(parse_result: ParseResult, reference_name: str, diagnostics: DiagnosticCollector) -> None:
    message = f"the {parse_result.source} source is left out: it is a different document from {reference_name}"
    diagnostics.add_diagnostic("other_document", message, parse_result.source, severity="warning")


def filter_other_versions(
    candidates: list[SourceCandidate], pdf_index: PdfTextIndex, diagnostics: DiagnosticCollector
) -> list[SourceCandidate]:
    """Return `candidates` without the content that is from a different version than the PDF.

    Such a source is dropped if a matching source has nearly as much text. Otherwise it keeps only the entries that
    agree with the PDF.
    """
    mismatch_reasons = {
        candidate: reason for candidate in candidates if (reason := _describe_version_mismatch(candidate, pdf_index))
    }
    trusted = [candidate for candidate in candidates if candidate not in mismatch_reasons]
    accepted = []
    for candidate in candidates:
        if candidate in mismatch_reasons and candidate.alignment:
            if any(
                other.get_text_length() >= _MIN_SAME_VERSION_RATIO * candidate.get_text_length() for other in trusted
            ):
                message = f"the {candidate.source} source is left out: {mismatch_reasons[candidate]}"
                diagnostics.add_diagnostic("other_version", message, candidate.source, severity="warning")
                continue
            confirmed = [entry for entry in candidate.entries if not has_pdf_mismatch(entry, candidate.alignment)]
            message = (
                f"the {candidate.source} source is used only where it agrees with the PDF, "
                f"in {len(confirmed)} of {len(candidate.entries)} components: {mismatch_reasons[candidate]}"
            )
            diagnostics.add_diagnostic("other_version", message, candidate.source, severity="warning")
            candidate.entries, candidate.alignment = confirmed, PdfAlignment(confirmed, pdf_index)
        accepted.append(candidate)
    return accepted


def _describe_version_mismatch(candidate: SourceCandidate, pdf_index: PdfTextIndex) -> str | None:
    """Return why `candidate` appears to be a different version than the PDF, or None."""
    if candidate.source not in AUTHOR_SOURCES:
        return None
    source_version, pdf_version = candidate.parse_result.metadata.version, pdf_index.parse_result.metadata.version
    if source_version and pdf_version:
        return (
            f"it is version {source_version}, and the PDF is version {pdf_version}"
            if source_version != pdf_version
            else None
        )
    if any(diagnostic.code == "other_version" for diagnostic in candidate.parse_result.diagnostics):
        return "it may be of another version"
    if (
        candidate.alignment
        and (unchanged_ratio := _measure_unchanged_ratio(candidate.entries, candidate.alignment))
        < _MIN_SAME_VERSION_RATIO
    ):
        return f"it is of another version, as only {unchanged_ratio:.0%} of its paragraphs read as in the PDF"
    if (
        candidate.alignment
        and (changed_count := sum(bool(find_contradicted_numbers(e, candidate.alignment)) for e in candidate.entries))
        > _MAX_CONTRADICTED_ENTRIES
    ):
        return (
            f"it is of another version, as {changed_count} of its passages and tables have other numbers than the PDF"
        )
    return None


def _measure_unchanged_ratio(entries: Sequence[NormalizedComponent], alignment: PdfAlignment) -> float:
    """Return the fraction of long paragraphs that match the PDF closely, among those that match at all.

    A PDF may lack an appendix and still be the same version.
    """
    comparable = [
        entry
        for entry in entries
        if entry.component.type in ("paragraph", "abstract")
        and entry.component.confidence == 1
        and entry.get_prose_length() >= max(_MIN_COMPARABLE_LENGTH, _MIN_PROSE_RATIO * len(entry.normalized_text))
        and alignment.by_entry[entry].matched_length
    ]
    unchanged_count = sum(
        alignment.by_entry[entry].matched_length >= _MIN_SAME_PARAGRAPH_RATIO * entry.get_prose_length()
        for entry in comparable
    )
    return unchanged_count / len(comparable) if len(comparable) >= _MIN_COMPARABLE_PARAGRAPHS else 1
