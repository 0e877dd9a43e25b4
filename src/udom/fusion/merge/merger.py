"""Merging of two structured sources: each component once, in the primary source's order, in its best version."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from udom.fusion.alignment.aligner import SeedIndex, align_text
from udom.fusion.alignment.normalization import NormalizedComponent, NormalizedDocument
from udom.fusion.merge.inheritance import inherit_fields
from udom.fusion.merge.metadata import normalize_front_matter
from udom.fusion.preference import score_candidate
from udom.fusion.source_candidate import DiagnosticCollector, SourceCandidate, quote_excerpt
from udom.model import Figure, Source

# Two components correspond when this fraction of the shorter one is in the longer one.
_MIN_OVERLAP_RATIO = 0.4
# Where the sources split the text differently, mixing them may duplicate or lose text, so the primary source is
# favoured.
_PRIMARY_SCORE_FACTOR = 1.06
# Breaks ties in favour of the version that marks up more formulas and links.
_MARKUP_SCORE_FACTOR = 1.006
# A component that only the secondary source has is added if it is long enough, is no duplicate, and is in the PDF.
_MIN_NEW_TEXT_LENGTH = 25
_MAX_DUPLICATE_RATIO = 0.6
_MIN_PDF_MATCH_RATIO = 0.7
_MIN_UNVERIFIED_CONFIDENCE = 0.9
# Fewer differing characters are a spelling variant, and are not reported.
_MIN_CONFLICT_LENGTH = 4


@dataclass
class _OverlapGroup:
    """The entries of both sources that contain the same text."""

    primary_entries: list[NormalizedComponent]
    secondary_entries: list[NormalizedComponent]


def merge_candidates(
    primary: SourceCandidate, secondary: SourceCandidate, diagnostics: DiagnosticCollector
) -> tuple[list[NormalizedComponent], set[NormalizedComponent]]:
    """Return the merged entries in document order, and the subset that both sources contain."""
    primary_document, secondary_document = NormalizedDocument(primary.entries), NormalizedDocument(secondary.entries)
    index = SeedIndex(primary_document.normalized_text + normalize_front_matter(primary.parse_result.metadata))
    overlaps = _measure_overlaps(primary_document, secondary_document, index)
    replacements: dict[NormalizedComponent, list[NormalizedComponent]] = {}
    last_counterparts: dict[NormalizedComponent, NormalizedComponent] = {}
    corroborated: set[NormalizedComponent] = set()
    for group in _group_overlapping_entries(primary.entries, secondary.entries, overlaps):
        selected, is_secondary = _select_best_version(group, primary, secondary, overlaps, diagnostics)
        corroborated.update(selected)
        last_counterparts |= dict.fromkeys(group.secondary_entries, group.primary_entries[-1])
        if is_secondary:
            replacements |= {entry: [] for entry in group.primary_entries} | {group.primary_entries[0]: selected}

    additions: dict[NormalizedComponent | None, list[NormalizedComponent]] = {}
    numbered_keys = {_get_type_and_number(entry) for entry in primary.entries} - {None}
    for anchor, run in _iter_unmatched_runs(secondary.entries, last_counterparts):
        if new_entries := _select_new_entries(run, secondary, index, numbered_keys):
            additions.setdefault(anchor, []).extend(new_entries)
            excerpt = quote_excerpt(new_entries[0].component)
            message = f"components missing from the {primary.source} source: {len(new_entries)}, starting at {excerpt}"
            diagnostics.add_diagnostic("gap_filled", message, secondary.source, new_entries[0].component)
    merged = additions.get(None, [])
    for entry in primary.entries:
        merged += replacements.get(entry, [entry]) + additions.get(entry, [])
    return merged, corroborated


def _measure_overlaps(
    primary_document: NormalizedDocument, secondary_document: NormalizedDocument, index: SeedIndex
) -> Counter[tuple[NormalizedComponent, NormalizedComponent]]:
    """Return the number of matching characters for each pair of a primary and a secondary entry."""
    overlaps: Counter[tuple[NormalizedComponent, NormalizedComponent]] = Counter()
    for a, b, size in align_text(secondary_document.normalized_text, index):
        for secondary_entry, segment in secondary_document.split_range_by_entry(
            a, min(size, len(primary_document.normalized_text) - b)
        ):
            for primary_entry, shared in primary_document.split_range_by_entry(b + segment.b, segment.size):
                overlaps[primary_entry, secondary_entry] += shared.size
    return overlaps


def _get_type_and_number(entry: NormalizedComponent) -> tuple[str, str] | None:
    """Return the type and number of a numbered float or equation, or None for any other entry."""
    component = entry.component
    if component.number and component.type in ("figure", "table", "algorithm", "equation"):
        return component.type, component.number
    return None


def _group_overlapping_entries(
    primary_entries: Sequence[NormalizedComponent],
    secondary_entries: Sequence[NormalizedComponent],
    overlaps: Counter[tuple[NormalizedComponent, NormalizedComponent]],
) -> list[_OverlapGroup]:
    """Group the entries of both sources that share text or, failing that, their type and number."""
    links = [
        (a, b)
        for (a, b), size in overlaps.items()
        if size >= _MIN_OVERLAP_RATIO * min(len(a.normalized_text), len(b.normalized_text))
    ]
    linked = {entry for link in links for entry in link}
    entries_by_number = {_get_type_and_number(entry): entry for entry in primary_entries if entry not in linked}
    links += [
        (entries_by_number.pop(key), b)
        for b in secondary_entries
        if b not in linked and (key := _get_type_and_number(b)) and key in entries_by_number
    ]

    parents: dict[NormalizedComponent, NormalizedComponent] = {}

    def find_root(entry: NormalizedComponent) -> NormalizedComponent:
        while (parent := parents.setdefault(entry, entry)) is not entry:
            parents[entry] = entry = parents[parent]
        return entry

    for a, b in links:
        parents[find_root(b)] = find_root(a)
    groups: dict[NormalizedComponent, _OverlapGroup] = {}
    for entry in primary_entries:
        if entry in parents:
            groups.setdefault(find_root(entry), _OverlapGroup([], [])).primary_entries.append(entry)
    for entry in secondary_entries:
        if entry in parents:
            groups[find_root(entry)].secondary_entries.append(entry)
    return list(groups.values())


def _select_best_version(
    group: _OverlapGroup,
    primary: SourceCandidate,
    secondary: SourceCandidate,
    overlaps: Counter[tuple[NormalizedComponent, NormalizedComponent]],
    diagnostics: DiagnosticCollector,
) -> tuple[list[NormalizedComponent], bool]:
    """Return the entries of the higher-scoring source in `group`, and whether it is the secondary source.

    They inherit from the discarded entries, and a difference in type or wording is reported.
    """
    primary_entries, secondary_entries = group.primary_entries, group.secondary_entries
    is_one_to_one = (
        len(primary_entries) == len(secondary_entries) == 1
        and primary_entries[0].component.type == secondary_entries[0].component.type
    )
    has_same_text = "".join(entry.normalized_text for entry in primary_entries) == "".join(
        entry.normalized_text for entry in secondary_entries
    )
    primary_distance, secondary_distance = (
        (0, 0)
        if has_same_text
        else (_sum_edit_distances(primary_entries, primary), _sum_edit_distances(secondary_entries, secondary))
    )
    component_type = primary_entries[0].component.type
    primary_score = _score_entries(
        component_type, primary.source, primary_entries, primary_distance - secondary_distance
    )
    secondary_score = _score_entries(
        component_type, secondary.source, secondary_entries, secondary_distance - primary_distance
    )
    primary_span_count, secondary_span_count = (
        sum(len(entry.span_ranges) for entry in side) for side in (primary_entries, secondary_entries)
    )
    if primary_span_count != secondary_span_count:
        primary_score *= _MARKUP_SCORE_FACTOR if primary_span_count > secondary_span_count else 1 / _MARKUP_SCORE_FACTOR
    if not is_one_to_one:
        # "paragraph" is a reader's fallback type, so a more specific type is preferred.
        is_primary_plain, is_secondary_plain = (
            all(e.component.type == "paragraph" for e in side) for side in (primary_entries, secondary_entries)
        )
        primary_score *= (
            1 / _PRIMARY_SCORE_FACTOR if is_primary_plain and not is_secondary_plain else _PRIMARY_SCORE_FACTOR
        )
    is_secondary = secondary_score > primary_score
    selected_entries, discarded_entries = (
        (secondary_entries, primary_entries) if is_secondary else (primary_entries, secondary_entries)
    )

    for discarded_entry in discarded_entries:
        replacement = max(
            selected_entries,
            key=lambda w: (
                w.component.type == discarded_entry.component.type,
                overlaps[w, discarded_entry] + overlaps[discarded_entry, w],
            ),
        )
        original_texts = [part.text for part in replacement.component.get_text_parts()]
        inherit_fields(
            replacement.component, discarded_entry.component, is_one_to_one=is_one_to_one, is_from_primary=is_secondary
        )
        if isinstance(replacement.component, Figure) or original_texts != [
            part.text for part in replacement.component.get_text_parts()
        ]:
            replacement.refresh_normalized_text()
    selected, discarded = selected_entries[0].component, discarded_entries[0].component
    if selected.type != discarded.type:
        diagnostics.add_diagnostic(
            "conflict",
            f"{discarded.type} in {discarded.source}, {selected.type} in {selected.source}",
            discarded.source,
            selected,
        )
    elif (
        sum(len(e.normalized_text) for e in primary_entries + secondary_entries)
        - 2 * sum(overlaps[a, b] for a in primary_entries for b in secondary_entries)
        >= _MIN_CONFLICT_LENGTH
    ):
        diagnostics.add_diagnostic(
            "conflict",
            f"the wording in {discarded.source} differs; {selected.source} is kept",
            discarded.source,
            selected,
        )
    return selected_entries, is_secondary


def _sum_edit_distances(entries: Sequence[NormalizedComponent], candidate: SourceCandidate) -> int:
    return sum(map(candidate.alignment.measure_edit_distance, entries)) if candidate.alignment else 0


def _score_entries(
    component_type: str, source: Source, entries: Sequence[NormalizedComponent], excess_edit_distance: int
) -> float:
    return score_candidate(
        component_type, source, min(entry.component.confidence for entry in entries), max(0, excess_edit_distance)
    )


def _iter_unmatched_runs(
    secondary_entries: Sequence[NormalizedComponent], last_counterparts: dict[NormalizedComponent, NormalizedComponent]
) -> Iterator[tuple[NormalizedComponent | None, list[NormalizedComponent]]]:
    """Yield each run of entries that the primary source lacks, with the primary entry that precedes it."""
    anchor = None
    run: list[NormalizedComponent] = []
    for entry in secondary_entries:
        if entry not in last_counterparts:
            run.append(entry)
        elif not entry.is_floating:
            yield anchor, run
            anchor, run = last_counterparts[entry], []
    yield anchor, run


def _select_new_entries(
    run: Sequence[NormalizedComponent],
    secondary: SourceCandidate,
    primary_index: SeedIndex,
    numbered_keys: set[tuple[str, str] | None],
) -> list[NormalizedComponent]:
    """Return the entries of `run` to add: those that the PDF confirms and that are no duplicates."""

    def is_verified(entry: NormalizedComponent) -> bool:
        if secondary.alignment is None:
            return entry.component.confidence >= _MIN_UNVERIFIED_CONFIDENCE
        # Formulas are extracted from the PDF too unreliably to match character by character.
        return secondary.alignment.get_match_ratio(entry) >= _MIN_PDF_MATCH_RATIO * entry.get_prose_length() / max(
            1, len(entry.normalized_text)
        )

    def is_new(entry: NormalizedComponent) -> bool:
        return (
            len(entry.normalized_text) >= _MIN_NEW_TEXT_LENGTH
            and primary_index.measure_containment(entry.normalized_text) < _MAX_DUPLICATE_RATIO
        )

    verified_entries = [
        entry for entry in run if is_verified(entry) and _get_type_and_number(entry) not in numbered_keys
    ]
    new_entries = [
        entry for entry in verified_entries if is_new(entry) and (entry.get_prose_length() or entry.component.number)
    ]
    if 2 * sum(len(entry.normalized_text) for entry in new_entries) > sum(
        len(entry.normalized_text) for entry in verified_entries
    ):
        return verified_entries  # a real gap, with its headings, formulas and short lines
    return new_entries
