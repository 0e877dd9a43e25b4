"""Selection of the part of a passage that best shows why it matched."""

from bisect import bisect_right
from collections.abc import Mapping

from udom.store.search.keyword.terms import find_term_offsets

_SNIPPET_LENGTH = 240  # three lines of a terminal
_LEADING_CONTEXT_LENGTH = 40  # characters before the first matched word


def build_snippet(text: str, idf_by_term: Mapping[str, float]) -> tuple[str, list[tuple[int, int]]]:
    """Return a one-line excerpt of `text` around the rarest query terms, and the offsets of the matches in it."""
    text = " ".join(text.split())
    matches = find_term_offsets(text, idf_by_term)

    matched_terms, ends = [term for term, _, _ in matches], [end for _, _, end in matches]

    def score_window(index: int) -> float:
        window_terms = matched_terms[
            index : bisect_right(ends, matches[index][1] + _SNIPPET_LENGTH - _LEADING_CONTEXT_LENGTH)
        ]
        return sum(idf_by_term[term] for term in sorted(set(window_terms)))

    first_match_start = matches[max(range(len(matches)), key=score_window)][1] if matches else 0
    start = max(0, min(first_match_start - _LEADING_CONTEXT_LENGTH, len(text) - _SNIPPET_LENGTH))
    end = start + _SNIPPET_LENGTH
    if start:
        start = text.find(" ", start - 1, first_match_start) + 1 or start
    if end < len(text) and (space := text.rfind(" ", first_match_start, end + 1)) > first_match_start:
        end = space
    prefix, suffix = "… " if start else "", " …" if end < len(text) else ""
    shift = len(prefix) - start
    highlights = [(left + shift, right + shift) for _, left, right in matches if start <= left and right <= end]
    return prefix + text[start:end] + suffix, highlights
