"""BM25 scoring, with a bonus for terms that are adjacent as in the query."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

# The standard BM25 parameters, and a fixed average passage length.
_BM25_K1, _BM25_B, _AVERAGE_PASSAGE_TERMS = 1.2, 0.75, 40
# Two adjacent query terms score slightly more than the same terms apart.
_ADJACENCY_BONUS = 0.25
# A bibliography entry is short and dense in keywords, but has no content about them.
_TYPE_WEIGHTS = {"reference": 0.6, "abstract": 1.2}


def compute_tf(term_count: int, passage_length: int) -> float:
    """Return BM25's saturated term frequency, from 0 to 1."""
    return term_count / (term_count + _BM25_K1 * (1 - _BM25_B + _BM25_B * passage_length / _AVERAGE_PASSAGE_TERMS))


def compute_idf(document_frequency: int, passage_count: int) -> float:
    return math.log(1 + (max(passage_count - document_frequency, 0) + 0.5) / (document_frequency + 0.5))


class Bm25Scorer:
    def __init__(self, query_terms: Sequence[str], idf_by_term: Mapping[str, float]) -> None:
        self.idf_by_term = {f" {term} ": idf for term, idf in idf_by_term.items()}
        self.query_term_count = len(set(query_terms))
        self.pair_bonuses = {
            f" {first}  {second} ": _ADJACENCY_BONUS * (idf_by_term[first] + idf_by_term[second]) / 2
            for first, second in pairwise(query_terms)
            if first in idf_by_term and second in idf_by_term
        }

    def score_passage(self, text: str, component_type: str) -> tuple[bool, float]:
        """Return whether a passage has all query terms, and its score. `text` is its terms, each between spaces."""
        spaced = text.replace(" ", "  ")  # so that matches of adjacent equal terms do not overlap
        length, matched_count, score = len(spaced) - len(text) - 1, 0, 0.0
        for term, idf in self.idf_by_term.items():
            if count := spaced.count(term):
                matched_count += 1
                score += idf * compute_tf(count, length)
        if matched_count > 1:
            for pair, bonus in self.pair_bonuses.items():
                score += bonus if pair in spaced else 0
        return matched_count == self.query_term_count, score * _TYPE_WEIGHTS.get(component_type, 1)
