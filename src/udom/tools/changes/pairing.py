"""Matching of the items of two versions by content and position, independently of their numbers."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Indel

# Unrelated paragraphs of one paper share up to 0.3 of their words in order.
_MIN_GLOBAL_SIMILARITY, _MIN_LOCAL_SIMILARITY = 0.6, 0.35
_MIN_FIRST_PASS_SIMILARITY = 0.8  # A neighbor this similar is paired before any distant item is considered.
_MAX_CANDIDATES = 3
_MAX_COMPARISONS = 4_000_000  # beyond this the versions have little in common, and only equal items are paired


class DiffItem(NamedTuple):
    """A component or a table's row or column, reduced to what matching compares."""

    kind: str  # only items of one kind are paired
    tokens: tuple[str, ...]
    names: Sequence[str] = ()  # the author's labels, or identifiers such as a DOI


def match_items(old: Sequence[DiffItem], new: Sequence[DiffItem]) -> dict[int, int]:
    """Match the items of `new` one-to-one with those of `old`; return a map from new index to old index."""
    old_keys, new_keys = [(item.kind, item.tokens) for item in old], [(item.kind, item.tokens) for item in new]
    pairs = match_unique_keys(old_keys, new_keys)
    for old_indexes, new_indexes in _find_unmatched_gaps(
        pairs, len(old), len(new)
    ):  # repeated items are matched in order
        blocks = Indel.opcodes(
            [hash(old_keys[index]) for index in old_indexes], [hash(new_keys[index]) for index in new_indexes]
        ).as_matching_blocks()
        pairs |= {
            new_indexes[block.b + offset]: old_indexes[block.a + offset]
            for block in blocks
            for offset in range(block.size)
        }
    unmatched_old, unmatched_new = (
        sorted(set(range(len(old))) - set(pairs.values())),
        sorted(set(range(len(new))) - set(pairs)),
    )
    gaps = _find_unmatched_gaps(pairs, len(old), len(new))
    for old_indexes, new_indexes in gaps:
        _match_similar_items(old, old_indexes, new, new_indexes, _MIN_FIRST_PASS_SIMILARITY, pairs)
    _match_similar_items(old, unmatched_old, new, unmatched_new, _MIN_GLOBAL_SIMILARITY, pairs)
    for old_indexes, new_indexes in _find_unmatched_gaps(pairs, len(old), len(new)):
        _match_similar_items(old, old_indexes, new, new_indexes, _MIN_LOCAL_SIMILARITY, pairs)
    matched_old_indexes = set(pairs.values())
    old_index_by_name = {
        (item.kind, name): index
        for index, item in enumerate(old)
        if index not in matched_old_indexes
        for name in item.names
    }
    for index, item in enumerate(new):
        for old_index in (
            old_index_by_name[item.kind, name] for name in item.names if (item.kind, name) in old_index_by_name
        ):
            if index not in pairs and old_index not in matched_old_indexes:
                matched_old_indexes.add(pairs.setdefault(index, old_index))
    return pairs


def find_longest_ordered_matches(pairs: dict[int, int]) -> list[int]:
    """Return the longest sequence of new indexes in `pairs` whose old indexes also increase.

    The remaining items have moved.
    """
    tail_old_indexes: list[int] = []
    tail_new_indexes: list[int] = []
    predecessors: dict[int, int | None] = {}
    for index in sorted(pairs):
        length = bisect_left(tail_old_indexes, pairs[index])
        predecessors[index] = tail_new_indexes[length - 1] if length else None
        tail_old_indexes[length : length + 1], tail_new_indexes[length : length + 1] = [pairs[index]], [index]
    chain = tail_new_indexes[-1:]
    while chain and (predecessor := predecessors[chain[-1]]) is not None:
        chain.append(predecessor)
    return chain[::-1]


def match_unique_keys(old: Sequence[Hashable], new: Sequence[Hashable]) -> dict[int, int]:
    """Map new index to old index for each key that occurs exactly once in both `old` and `new`."""
    old_counts, new_counts = Counter(old), Counter(new)
    old_indexes = {key: index for index, key in enumerate(old)}
    return {index: old_indexes[key] for index, key in enumerate(new) if old_counts[key] == new_counts[key] == 1}


def _find_unmatched_gaps(pairs: dict[int, int], old_count: int, new_count: int) -> list[tuple[list[int], list[int]]]:
    """Return the unmatched old and new indexes between each two consecutive ordered matches."""
    matched_old_indexes = set(pairs.values())
    anchors = [
        (-1, -1),
        *((pairs[index], index) for index in find_longest_ordered_matches(pairs)),
        (old_count, new_count),
    ]
    gaps = (
        (
            [index for index in range(old_start + 1, old_end) if index not in matched_old_indexes],
            [index for index in range(new_start + 1, new_end) if index not in pairs],
        )
        for (old_start, new_start), (old_end, new_end) in pairwise(anchors)
    )
    return [gap for gap in gaps if all(gap)]


def _match_similar_items(
    old: Sequence[DiffItem],
    old_indexes: list[int],
    new: Sequence[DiffItem],
    new_indexes: list[int],
    min_similarity: float,
    pairs: dict[int, int],
) -> None:
    """Add to `pairs` the matches of at least `min_similarity` among the given indexes, best first."""
    matched_old_indexes = set(pairs.values())
    if len(old_indexes) * len(new_indexes) > _MAX_COMPARISONS:
        return
    choices: dict[str, dict[int, list[int]]] = defaultdict(dict)
    for index in old_indexes:
        if index not in matched_old_indexes:
            choices[old[index].kind][index] = list(map(hash, old[index].tokens))
    candidates = [
        (score, index, old_index)
        for index in new_indexes
        if index not in pairs
        for _, score, old_index in process.extract(
            list(map(hash, new[index].tokens)),
            choices[new[index].kind],
            scorer=Indel.normalized_similarity,
            score_cutoff=min_similarity,
            limit=_MAX_CANDIDATES,
        )
    ]
    for _, index, old_index in sorted(candidates, key=lambda candidate: -candidate[0]):
        if index not in pairs and old_index not in matched_old_indexes:
            matched_old_indexes.add(pairs.setdefault(index, old_index))
