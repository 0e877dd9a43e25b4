"""Seed-and-extend alignment of two long strings. Long passages match in any order, short ones in order."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

# Two or three words: long enough to be rare, short enough to fit between the formulas of a proof.
_SEED_LENGTH = 12
# Indexing every fourth offset still finds any common run of 15 characters.
_INDEX_STRIDE = 4
_MAX_CANDIDATE_OFFSETS = 4
# Matches form one chain when at most a formula, a citation or a short caption separates them.
_MAX_DRIFT = 160
_MAX_CHAIN_GAP = 800
_MAX_OPEN_CHAINS = 6
# A shorter chain that is far from its neighbours is a common phrase.
_MIN_CHAIN_LENGTH = 22
# Unrelated English shares about 0.4 of its letters in order, but no run of six by chance.
_MIN_GAP_SIMILARITY = 0.55
_MIN_RELIABLE_RUN_LENGTH = 6
_MAX_GAP_LENGTH = 6000
_MIN_RESYNC_LENGTH = 3 * _SEED_LENGTH  # a shorter distant match does not move the expected position
_MAX_EXTENSION_LENGTH = 3 * _MAX_DRIFT  # characters searched beyond each end of a chain
_MIN_SUBSTRING_LENGTH = 3  # a shorter gap would be found by chance


class Match(NamedTuple):
    """An exact match of `size` characters at offset `a` of the first string and `b` of the second, as in difflib."""

    a: int
    b: int
    size: int


class SeedIndex:
    """An index of the fixed-length substrings (seeds) of a text, for aligning other strings with it."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _offsets_by_seed(self) -> dict[str, list[int]]:
        text = self.text
        offsets: dict[str, list[int]] = defaultdict(list)
        for offset in range(0, len(text) - _SEED_LENGTH + 1, _INDEX_STRIDE):
            offsets[text[offset : offset + _SEED_LENGTH]].append(offset)
        return offsets

    def measure_containment(self, query: str) -> float:
        """Return the fraction of `query` that occurs anywhere in the indexed text."""
        if len(query) < 2 * _SEED_LENGTH:
            return float(query in self.text)
        matched_length = end = 0
        for match in self.iter_seed_matches(query):
            matched_length += match.a + match.size - max(match.a, end)
            end = match.a + match.size
        return matched_length / len(query)

    def iter_seed_matches(self, query: str) -> Iterator[Match]:
        """Yield long exact matches of `query` from left to right, preferring those that continue the last one."""
        text, offsets = self.text, self._offsets_by_seed
        offset = shift = 0
        while offset <= len(query) - _SEED_LENGTH:
            seed = query[offset : offset + _SEED_LENGTH]
            nearby_offset = text.find(
                seed, max(0, offset + shift - _MAX_DRIFT // 2), max(0, offset + shift + _MAX_DRIFT)
            )
            if nearby_offset >= 0:
                closer_offset = (
                    text.find(seed, max(0, offset + shift - _SEED_LENGTH), max(0, offset + shift + _MAX_DRIFT))
                    if nearby_offset < offset + shift - _SEED_LENGTH
                    else nearby_offset
                )
                match = _extend_match(query, offset, text, max(nearby_offset, closer_offset))
            elif seed in offsets:
                match = self._find_best_distant_match(query, offset, shift)
            else:
                offset += 1
                continue
            if nearby_offset >= 0 or match.size >= _MIN_RESYNC_LENGTH:
                shift = match.b - match.a
            yield match
            offset = match.a + match.size

    def _find_best_distant_match(self, query: str, start: int, shift: int) -> Match:
        """Return the longest match for `query` at `start` anywhere in the text; ties go to the nearest `shift`."""
        candidates = []
        for offset in range(start, start + _INDEX_STRIDE):
            if offsets := self._offsets_by_seed.get(query[offset : offset + _SEED_LENGTH]):
                first = max(0, bisect_left(offsets, offset + shift) - _MAX_CANDIDATE_OFFSETS // 2)
                candidates += [
                    _extend_match(query, offset, self.text, text_offset)
                    for text_offset in offsets[first : first + _MAX_CANDIDATE_OFFSETS]
                ]
        return max(candidates, key=lambda match: (match.size, -abs(match.b - match.a - shift)))


def _extend_match(a: str, i: int, b: str, j: int) -> Match:
    """Return the exact match through `a[i]` and `b[j]`, extended forward fully and backward up to one seed."""
    backward_length = Postfix.similarity(a[max(0, i - _SEED_LENGTH) : i], b[max(0, j - _SEED_LENGTH) : j])
    size, step = 0, 128
    while (common_length := Prefix.similarity(a[i + size : i + size + step], b[j + size : j + size + step])) == step:
        size, step = size + step, 2 * step
    return Match(i - backward_length, j - backward_length, backward_length + size + common_length)


def align_text(query: str, index: SeedIndex) -> list[Match]:
    """Return the matches between `query` and the indexed text, in query order. Matches never overlap."""
    match_set = _MatchSet(query, index.text)
    for chain in sorted(
        _group_seeds_into_chains(index.iter_seed_matches(query)), key=lambda chain: -sum(match.size for match in chain)
    ):
        match_set.add_chain(chain)
    match_set.extend_chains()
    return sorted(match_set.matches)


def _group_seeds_into_chains(seeds: Iterator[Match]) -> list[list[Match]]:
    """Group the seed matches that follow each other in both strings into chains."""
    chains: list[list[Match]] = []
    open_chains: list[list[Match]] = []
    for seed in seeds:
        for index, chain in enumerate(open_chains):
            last = chain[-1]
            drift = abs((seed.b - seed.a) - (last.b - last.a))
            is_forward = seed.b + seed.size > last.b + last.size and seed.b > last.b
            if is_forward and drift <= _MAX_DRIFT and seed.a - last.a - last.size <= _MAX_CHAIN_GAP:
                chain.append(seed)
                open_chains.insert(0, open_chains.pop(index))
                break
        else:
            chains.append([seed])
            open_chains = [chains[-1], *open_chains[: _MAX_OPEN_CHAINS - 1]]
    return chains


class _MatchSet:
    """A set of matches between the strings `a` and `b`, in which no character is matched twice."""

    def __init__(self, a: str, b: str) -> None:
        self.a, self.b = a, b
        self.a_matched, self.b_matched = bytearray(len(a)), bytearray(len(b))
        self.matches: list[Match] = []

    def add_chain(self, chain: list[Match]) -> None:
        """Add the unmatched parts of `chain`, if they are long enough, and align the gaps between them."""
        if sum(self._trim_to_unmatched(match).size for match in chain) < min(_MIN_CHAIN_LENGTH, len(self.a)):
            return
        added = [match for match in map(self._add_match, chain) if match.size]
        for left, right in pairwise(added):
            self._align_gap(left.a + left.size, right.a, left.b + left.size, right.b)

    def extend_chains(self) -> None:
        """Align the unmatched text between chains with what follows the first chain or precedes the second."""
        edges = [Match(0, 0, 0), *sorted(self.matches), Match(len(self.a), len(self.b), 0)]
        for left, right in pairwise(edges):
            a0, a1, b0, b1 = left.a + left.size, right.a, left.b + left.size, right.b
            if a0 == a1 or (
                0 <= b1 - b0 <= a1 - a0 + _MAX_DRIFT and left.size and right.size and a1 - a0 < _MIN_RELIABLE_RUN_LENGTH
            ):
                continue
            length = min(a1 - a0, _MAX_EXTENSION_LENGTH)
            stop = self.b_matched.find(1, b0, b0 + length + _SEED_LENGTH)
            self._align_gap(a0, a0 + length, b0, b0 + length + _SEED_LENGTH if stop < 0 else stop)
            a0 = max(a0, self.a_matched.rfind(1, a0, a1) + 1)
            length = min(a1 - a0, _MAX_EXTENSION_LENGTH)
            start = max(0, b1 - length - _SEED_LENGTH)
            self._align_gap(a1 - length, a1, max(start, self.b_matched.rfind(1, start, b1) + 1), b1)

    def _align_gap(self, a0: int, a1: int, b0: int, b1: int) -> None:
        """Add the matches between `a[a0:a1]` and `b[b0:b1]`; only long ones if the two are dissimilar."""
        if a1 <= a0 or b1 <= b0 or max(a1 - a0, b1 - b0) > _MAX_GAP_LENGTH:
            return
        a_text, b_text = self.a[a0:a1], self.b[b0:b1]
        if len(a_text) >= _MIN_SUBSTRING_LENGTH and (offset := b_text.find(a_text)) >= 0:
            self._add_match(Match(a0, b0 + offset, len(a_text)))
            return
        blocks = Indel.editops(a_text, b_text).as_matching_blocks()
        is_similar = 2 * sum(block.size for block in blocks) >= _MIN_GAP_SIMILARITY * (len(a_text) + len(b_text))
        for block in blocks:
            if block.size >= (1 if is_similar else _MIN_RELIABLE_RUN_LENGTH):
                self._add_match(Match(a0 + block.a, b0 + block.b, block.size))

    def _trim_to_unmatched(self, match: Match) -> Match:
        """Return the first range of `match` that is unmatched in both strings."""
        a, b, size = match
        i, j = self.a_matched.find(0, a, a + size), self.b_matched.find(0, b, b + size)
        if i < 0 or j < 0:
            return Match(a, b, 0)
        skipped = max(i - a, j - b)
        a, b, size = a + skipped, b + skipped, size - skipped
        if (i := self.a_matched.find(1, a, a + size)) >= 0:
            size = i - a
        if (j := self.b_matched.find(1, b, b + size)) >= 0:
            size = j - b
        return Match(a, b, size)

    def _add_match(self, match: Match) -> Match:
        """Add the unmatched part of `match`, and return that part."""
        a, b, size = match = self._trim_to_unmatched(match)
        if size:
            self.a_matched[a : a + size] = self.b_matched[b : b + size] = b"\1" * size
            self.matches.append(match)
        return match
