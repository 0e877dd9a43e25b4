"""The entry point of fusion, which runs its steps in order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from udom.fusion.alignment.boxes import assign_bounding_boxes
from udom.fusion.alignment.normalization import NormalizedComponent, normalize_component
from udom.fusion.alignment.pdf_alignment import PdfAlignment
from udom.fusion.alignment.pdf_text_index import PdfTextIndex
from udom.fusion.component_ids import add_key_namespaces, assign_component_ids
from udom.fusion.corrections.context import CorrectionContext
from udom.fusion.corrections.front_matter import move_abstract_before_sections
from udom.fusion.corrections.gaps import fill_gaps
from udom.fusion.corrections.link_numbers import map_keys_to_numbers
from udom.fusion.corrections.passes import run_correction_passes
from udom.fusion.corrections.span_nesting import split_crossing_spans
from udom.fusion.corrections.table_headers import mark_subheader_rows
from udom.fusion.corrections.wrapped_cells import merge_wrapped_cells
from udom.fusion.merge.merger import merge_candidates
from udom.fusion.merge.metadata import fuse_metadata, remove_title_block
from udom.fusion.merge.source_validation import filter_other_versions, reject_other_documents
from udom.fusion.source_candidate import DiagnosticCollector, SourceCandidate
from udom.model import Component, Diagnostic, Metadata, ParseResult, Source, SourceStats
from udom.references import link_citations_and_refs, parse_reference

_PRIMARY_SOURCE_ORDER: tuple[Source, ...] = ("latex", "jats", "html", "pdf")
# The first source in that order is the primary one, unless another has this many times its content.
_MIN_CONTENT_ADVANTAGE = 1.08


@dataclass
class FusionResult:
    """A fused document before figure rendering and grading. `coverage` is None without a valid PDF text layer."""

    metadata: Metadata
    components: list[Component]
    diagnostics: list[Diagnostic]
    source_stats: dict[Source, SourceStats]
    coverage: float | None


def fuse_sources(parse_results: Sequence[ParseResult]) -> FusionResult:
    """Fuse `parse_results`, at most one per source, into one document. The parse results are mutated."""
    parse_results = sorted(parse_results, key=lambda parse_result: _PRIMARY_SOURCE_ORDER.index(parse_result.source))
    collector = DiagnosticCollector()
    for parse_result in parse_results:
        add_key_namespaces(parse_result)
    candidates, pdf_index = _select_candidates(parse_results, collector)
    pdf_result = next((parse_result for parse_result in parse_results if parse_result.source == "pdf"), None)
    is_pdf_rejected = pdf_result is not None and pdf_result.text_layer is not None and pdf_index is None
    used_results = [candidate.parse_result for candidate in candidates] + (
        [pdf_result] if pdf_result and not is_pdf_rejected else []
    )
    metadata = fuse_metadata(used_results, pdf_index)

    if candidates:
        components, coverage = _merge_and_correct(candidates, pdf_index, metadata, collector)
        components = remove_title_block(components, metadata)
    else:
        components, coverage = used_results[0].components, pdf_index.measure_reader_coverage() if pdf_index else None

    components = move_abstract_before_sections(components)
    _finalize_components(components)
    diagnostics = [
        diagnostic for parse_result in parse_results for diagnostic in parse_result.diagnostics
    ] + collector.resolve_diagnostics()
    stats = {
        parse_result.source: _compute_source_stats(parse_result, parse_result in used_results, components, diagnostics)
        for parse_result in parse_results
    }
    return FusionResult(metadata, components, diagnostics, stats, None if coverage is None else round(coverage, 4))


def _select_candidates(
    parse_results: Sequence[ParseResult], diagnostics: DiagnosticCollector
) -> tuple[list[SourceCandidate], PdfTextIndex | None]:
    """Return the valid structured sources, the primary one first, and the PDF index unless it is rejected."""
    pdf_index = next(
        (
            PdfTextIndex(parse_result, parse_result.text_layer)
            for parse_result in parse_results
            if parse_result.text_layer
        ),
        None,
    )
    candidates = [
        SourceCandidate(r, [normalize_component(component) for component in r.components])
        for r in parse_results
        if r.source != "pdf"
    ]
    candidates, pdf_index = reject_other_documents(candidates, pdf_index, diagnostics)
    if pdf_index and pdf_index.has_valid_text_layer:
        for candidate in candidates:
            candidate.alignment = PdfAlignment(candidate.entries, pdf_index)
        candidates = filter_other_versions(candidates, pdf_index, diagnostics)
    if len(candidates) > 1 and _measure_content_length(
        candidates[1]
    ) > _MIN_CONTENT_ADVANTAGE * _measure_content_length(candidates[0]):
        candidates.reverse()
    return candidates, pdf_index


def _measure_content_length(candidate: SourceCandidate) -> float:
    """Return the PDF characters that `candidate` matches or, without a PDF, its confidence-weighted length."""
    if candidate.alignment:
        return candidate.alignment.covered.count(1)
    return sum(len(entry.normalized_text) * entry.component.confidence for entry in candidate.entries)


def _merge_and_correct(
    candidates: Sequence[SourceCandidate],
    pdf_index: PdfTextIndex | None,
    metadata: Metadata,
    diagnostics: DiagnosticCollector,
) -> tuple[list[Component], float | None]:
    """Merge `candidates` and correct them against the PDF. Return the components and their PDF coverage."""
    source_numbers = map_keys_to_numbers(entry.component for candidate in candidates for entry in candidate.entries)
    entries, corroborated = (
        merge_candidates(candidates[0], candidates[1], diagnostics)
        if len(candidates) > 1
        else (candidates[0].entries, set[NormalizedComponent]())
    )
    if pdf_index:
        alignment = (candidates[0].alignment if len(candidates) == 1 else None) or PdfAlignment(entries, pdf_index)
        if pdf_index.has_valid_text_layer:
            context = CorrectionContext(entries, alignment, corroborated, source_numbers, diagnostics)
            return fill_gaps(run_correction_passes(context), metadata)
        assign_bounding_boxes(entries, alignment)
    return [entry.component for entry in entries], None


def _finalize_components(components: Sequence[Component]) -> None:
    """Assign ids, parse references, clean up tables, link citations and derive each `text`, in place."""
    assign_component_ids(components)
    for component in components:
        if component.type == "reference":
            parse_reference(component)
        elif component.type == "table":
            for grid in component.grids:
                merge_wrapped_cells(grid)
                mark_subheader_rows(grid)
    link_citations_and_refs(components)
    for component in components:
        for part in component.get_text_parts():
            split_crossing_spans(part)
        component.compose_text()


def _compute_source_stats(
    parse_result: ParseResult, is_used: bool, components: Sequence[Component], diagnostics: Sequence[Diagnostic]
) -> SourceStats:
    partial_codes = ("cut_source", "fatal_conversion", "work_limit", "other_version", "scanned", "unreadable_text")
    is_partial = any(
        d.source == parse_result.source and d.code in partial_codes and d.severity != "info" for d in diagnostics
    )
    return SourceStats(
        status="rejected" if not is_used else "partial" if is_partial else "used",
        engine=parse_result.engine,
        components_read=len(parse_result.components),
        components_used=Counter(component.source for component in components)[parse_result.source],
        pages=len(parse_result.text_layer.page_sizes) if parse_result.text_layer else None,
        page_sizes=[(round(w, 1), round(h, 1)) for w, h in parse_result.text_layer.page_sizes]
        if parse_result.text_layer
        else [],
    )
