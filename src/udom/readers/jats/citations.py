"""Merging of the per-number `xref` links of JATS into whole citation spans."""

import re
from collections.abc import Sequence

from udom.model import Component, RichText, Span

_CITATION_SEPARATOR = re.compile(r"[\])]? ?(?:[,;]|[–—−‐-]{1,2}) ?[\[(]?")
_RANGE = re.compile(r"(?<!\d)(\d{1,4}) ?[–—−‐-] ?(\d{1,4})(?!\d)")
_MAX_RANGE_LENGTH = 200


def merge_citation_spans(components: Sequence[Component]) -> None:
    """Merge adjacent citation spans in place, so one span covers "[3, 7–9]" and targets all its entries."""
    entries = [entry for entry in components if entry.type == "reference" and entry.keys]
    keys_by_number = {entry.number: entry.keys[0] for entry in entries if entry.number}
    for part in (part for component in components for part in component.get_text_parts()):
        if merged := _merge_adjacent_citations(part):
            for span in merged:
                span.targets = _expand_citation_ranges(span.targets, part.text[span.start : span.end], keys_by_number)
            part.spans = [span for span in part.spans if span.type != "citation"]
            part.add_spans(merged)


def _merge_adjacent_citations(rich_text: RichText) -> list[Span]:
    """Return the citation spans of `rich_text`, merged across separators and extended over brackets."""
    text = rich_text.text
    merged: list[Span] = []
    for span in [span for span in rich_text.spans if span.type == "citation"]:
        if merged and _is_citation_separator(text[merged[-1].end : span.start]):
            merged[-1].end = span.end
            merged[-1].targets = merged[-1].targets + span.targets
        else:
            merged.append(span)
    for span in merged:
        if text[span.start - 1 : span.start] + text[span.end : span.end + 1] in ("[]", "()"):
            span.start, span.end = span.start - 1, span.end + 1
    return merged


def _is_citation_separator(gap: str) -> bool:
    """Return whether `gap` only separates two citations. Brackets must be paired, as in "[1]–[4]"."""
    return bool(_CITATION_SEPARATOR.fullmatch(gap)) and (gap[0] in "])") == (gap[-1] in "[(")


def _expand_citation_ranges(targets: list[str], citation_text: str, keys_by_number: dict[str, str]) -> list[str]:
    """Return `targets` plus the keys of all entries within the numeric ranges in `citation_text`."""
    for match in _RANGE.finditer(re.sub(r"[\[\]()]", "", citation_text)):
        first, last = int(match[1]), int(match[2])
        if (
            keys_by_number.get(match[1]) in targets
            and match[2] in keys_by_number
            and 0 < last - first <= _MAX_RANGE_LENGTH
        ):
            index = targets.index(keys_by_number[match[1]])
            range_keys = (keys_by_number.get(str(number)) for number in range(first, last + 1))
            targets = list(dict.fromkeys([*targets[:index], *filter(None, range_keys), *targets[index:]]))
    return targets
