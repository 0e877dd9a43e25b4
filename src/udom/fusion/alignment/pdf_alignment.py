"""Alignment of components with the words of the PDF."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby

from udom.fusion.alignment.aligner import Match, align_text
from udom.fusion.alignment.normalization import NormalizedComponent, NormalizedDocument, normalize_text
from udom.fusion.alignment.pdf_text_index import PdfTextIndex, are_on_same_line
from udom.model import Component, Equation

# A few characters that match far from the rest of a component are a chance match.
_MIN_CLUSTER_LENGTH = 30
_MAX_CLUSTER_GAP = 200
_MAX_GAP_WORDS = 600
_MIN_MATCHED_RATIO = 1 / 3  # of a short component; less is a chance match
_MIN_BLOCK_ASSIGNED_RATIO = 1 / 3  # of an equation's or float's words, for the others to be assigned too
_WHOLE_BLOCK_TYPES = ("equation", "table", "figure", "algorithm", "code", "reference")


@dataclass
class ComponentAlignment:
    """The PDF text that one entry is aligned with."""

    matches: list[Match] = field(default_factory=list)  # from the entry's normalized text to the PDF's
    words: list[int] = field(default_factory=list)  # indexes of its PDF words, matched or not
    matched_length: int = 0


class PdfAlignment:
    """An alignment of entries with the PDF, which assigns each PDF word to at most one entry."""

    def __init__(self, entries: Sequence[NormalizedComponent], pdf_index: PdfTextIndex) -> None:
        self.pdf_index = pdf_index
        self.by_entry = {entry: ComponentAlignment() for entry in entries}
        self.word_entries: list[NormalizedComponent | None] = [None] * len(pdf_index.words)
        self.covered = bytearray(len(pdf_index.seed_index.text))  # 1 for each matched PDF character
        document = NormalizedDocument(entries)
        for match in align_text(document.normalized_text, pdf_index.seed_index):
            for entry, overlap in document.split_range_by_entry(match.a, match.size):
                self.by_entry[entry].matches.append(Match(overlap.a, match.b + overlap.b, overlap.size))
        for entry, entry_alignment in self.by_entry.items():
            entry_alignment.matches = _remove_outlier_matches(entry_alignment.matches, len(entry.normalized_text))
            entry_alignment.matched_length = sum(match.size for match in entry_alignment.matches)
        self._assign_matched_words()
        self._assign_words_by_position([entry for entry in entries if not entry.is_floating])
        for block in pdf_index.blocks:
            self._assign_remaining_words(block)
        for word, word_entry in enumerate(self.word_entries):
            if word_entry is not None:
                self.by_entry[word_entry].words.append(word)

    def get_match_ratio(self, entry: NormalizedComponent) -> float:
        """Return the fraction of the normalized text of `entry` that is matched in the PDF."""
        return self.by_entry[entry].matched_length / max(1, len(entry.normalized_text))

    def find_pdf_offset(self, entry: NormalizedComponent, start: int, end: int) -> int | None:
        """Return the offset in the PDF's normalized text of the range `start:end` of `entry`, or None.

        The whole range must occur contiguously.
        """
        substring, text = entry.normalized_text[start:end], self.pdf_index.seed_index.text
        # A match may extend into adjacent text by chance, so every nearby match is tried.
        candidates = [
            (min(end, a + size) - max(start, a), size, b + start - a)
            for a, b, size in self.by_entry[entry].matches
            if a <= end and start <= a + size
        ]
        return next(
            (
                offset
                for _, _, offset in sorted(candidates, reverse=True)
                if offset >= 0 and text.startswith(substring, offset)
            ),
            None,
        )

    def measure_edit_distance(self, entry: NormalizedComponent) -> int:
        """Return the number of characters that only `entry` has, plus those that only its PDF words have."""
        entry_alignment, pdf_index = self.by_entry[entry], self.pdf_index
        pdf_length = sum(
            len(pdf_index.normalized_words[word])
            for word in entry_alignment.words
            if pdf_index.words[word].role != "artwork"
        )
        return (
            len(entry.normalized_text)
            - entry_alignment.matched_length
            + max(0, pdf_length - entry_alignment.matched_length)
        )

    def is_word_covered(self, word_index: int) -> bool:
        """Return whether the document contains most characters of the PDF word at `word_index`."""
        start, end = self.pdf_index.word_starts[word_index : word_index + 2]
        return 2 * self.covered.count(1, start, end) > end - start

    def mark_covered(self, start: int, end: int) -> None:
        """Record that the document contains the range `start:end` of the PDF's normalized text."""
        self.covered[start:end] = b"\1" * (end - start)

    def find_pdf_counterpart(self, entry: NormalizedComponent) -> Component | None:
        """Return the PDF reader's component that contains most of the words of `entry`, or None."""
        word_counts = Counter(self.pdf_index.words[word].component_index for word in self.by_entry[entry].words)
        index = max(word_counts, key=word_counts.__getitem__, default=-1)
        return self.pdf_index.parse_result.components[index] if index >= 0 else None

    def _assign_matched_words(self) -> None:
        pdf_index, word_entries = self.pdf_index, self.word_entries
        # Longer matches come last, so they get a word that two entries share.
        matches = sorted(
            ((match, entry) for entry, entry_alignment in self.by_entry.items() for match in entry_alignment.matches),
            key=lambda m: m[0].size,
        )
        for (_, b, size), entry in matches:
            self.mark_covered(b, b + size)
            first, last = pdf_index.get_word_index(b), pdf_index.get_word_index(b + size - 1)
            if word_entries[first] is not None and 2 * (b - pdf_index.word_starts[first]) > len(
                pdf_index.normalized_words[first]
            ):
                first += 1
            if word_entries[last] is not None and 2 * (b + size - pdf_index.word_starts[last]) < len(
                pdf_index.normalized_words[last]
            ):
                last -= 1
            word_entries[first : last + 1] = [entry] * (last + 1 - first)

    def _assign_words_by_position(self, body_entries: Sequence[NormalizedComponent]) -> None:
        """Assign the PDF words between matched neighbours to entries too short to match, such as a short formula."""
        pdf_index, start = self.pdf_index, 0
        unmatched: list[NormalizedComponent] = []
        for entry in body_entries:
            if not (matches := self.by_entry[entry].matches):
                unmatched.append(entry)
                continue
            stop = pdf_index.get_word_index(matches[0].b)
            if unmatched and 0 < stop - start <= _MAX_GAP_WORDS:
                self._distribute_words(
                    unmatched, [word for word in range(start, stop) if self.word_entries[word] is None]
                )
            unmatched, start = [], pdf_index.get_word_index(matches[-1].b + matches[-1].size - 1) + 1

    def _distribute_words(self, entries: Sequence[NormalizedComponent], unassigned_words: Sequence[int]) -> None:
        """Assign `unassigned_words` to `entries`: equations by their order, other entries by their exact text."""
        pdf_index = self.pdf_index
        blocks = [
            list(block)
            for _, block in groupby(unassigned_words, key=lambda word: pdf_index.words[word].component_index)
        ]
        equation_blocks = [block for block in blocks if isinstance(pdf_index.get_word_component(block[0]), Equation)]
        equations = [entry for entry in entries if isinstance(entry.component, Equation)]
        assignments = (
            dict(zip(equations, equation_blocks, strict=True)) if len(equations) == len(equation_blocks) else {}
        )
        for entry in entries:
            expected_text = normalize_text(entry.component.label or "") + entry.normalized_text
            for block in blocks if expected_text and entry not in assignments else ():
                prefixes = list(accumulate(normalize_text(pdf_index.words[word].text) for word in block))
                if expected_text in prefixes:
                    assignments[entry] = block[: prefixes.index(expected_text) + 1]
        for entry, words in assignments.items():
            for word in words:
                self.word_entries[word] = entry
                self.mark_covered(pdf_index.word_starts[word], pdf_index.word_starts[word + 1])

    def _assign_remaining_words(self, block: range) -> None:
        """Assign the unmatched words of `block`, such as labels and symbols, to the entries of adjacent words."""
        words, word_entries = self.pdf_index.words, self.word_entries
        component = self.pdf_index.get_word_component(block.start)
        assigned_count = len(block) - word_entries[block.start : block.stop].count(None)
        assign_all = (
            component is not None
            and component.type in _WHOLE_BLOCK_TYPES
            and assigned_count / len(block) >= _MIN_BLOCK_ASSIGNED_RATIO
        )
        for run in list(iter_unassigned_runs(word_entries, block)) if assigned_count else ():
            before = word_entries[run.start - 1] if run.start > block.start else None
            after = word_entries[run.stop] if run.stop < block.stop else None
            for word in run:
                if before is not None and (before is after or are_on_same_line(words[run.start - 1], words[word])):
                    word_entries[word] = before
                elif after is not None and are_on_same_line(words[word], words[run.stop]):
                    word_entries[word] = after
                elif assign_all or words[word].role != "text":
                    word_entries[word] = before or after


def iter_unassigned_runs(word_entries: Sequence[NormalizedComponent | None], block: range) -> Iterator[range]:
    """Yield the ranges of consecutive words in `block` that are assigned to no entry."""
    for is_unassigned, run in groupby(block, key=lambda word: word_entries[word] is None):
        if is_unassigned:
            words = list(run)
            yield range(words[0], words[-1] + 1)


def _remove_outlier_matches(matches: list[Match], entry_length: int) -> list[Match]:
    """Return `matches` without the small clusters that are far from the others in the PDF."""
    clusters: list[list[Match]] = []
    for match in sorted(matches, key=lambda match: match.b):
        if not clusters or match.b - clusters[-1][-1].b - clusters[-1][-1].size > _MAX_CLUSTER_GAP:
            clusters.append([])
        clusters[-1].append(match)
    sizes = [sum(match.size for match in cluster) for cluster in clusters]
    min_size = min(_MIN_CLUSTER_LENGTH, max(sizes, default=0))
    if sum(sizes) < min(_MIN_CLUSTER_LENGTH, _MIN_MATCHED_RATIO * entry_length):
        return []
    return sorted(match for cluster, size in zip(clusters, sizes, strict=True) if size >= min_size for match in cluster)
