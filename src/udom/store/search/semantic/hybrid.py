"""Hybrid ranking, which combines semantic similarity with keyword scores."""

from collections.abc import Collection, Mapping, Sequence

from udom.store.database import Transaction
from udom.store.search.hits import MAX_QUERY_TERMS, RankedPassage, get_query_idfs
from udom.store.search.keyword.index import TYPE_PREFIX
from udom.store.search.keyword.query import parse_phrases
from udom.store.search.keyword.ranking import Bm25Scorer
from udom.store.search.keyword.terms import extract_terms
from udom.store.search.semantic.tables import ComponentKey, build_key_lookup_sql

# Similarity is normalized from 1 for the nearest passage to 0 for the last, whatever the model's range of cosines. The
# weighted keyword score is added, and a bonus for having every term, so that a name or symbol unknown to the model
# ranks first.
_KEYWORD_WEIGHT, _ALL_TERMS_BONUS = 0.7, 0.8
# A fragment ("We define an embedding") is similar to any query that shares a word with it, but answers none.
_SHORT_PASSAGE_PENALTY, _MIN_UNPENALIZED_TERMS = 0.6, 25
# With few candidates, the last one is no baseline for unrelated text.
_MIN_COSINE_RANGE_RATIO = 0.1


def merge_rankings(
    transaction: Transaction,
    query: str,
    cosines: Mapping[ComponentKey, float],
    keyword_matches: Sequence[RankedPassage] | None,
    indexed_numbers: Collection[int],
) -> list[RankedPassage]:
    """Combine `cosines` and `keyword_matches` into one ranking, best first.

    If `keyword_matches` is None, keywords add nothing to the score.
    """
    idf_by_term = get_query_idfs(transaction, query)
    scorer, total_idf = Bm25Scorer(extract_terms(query)[:MAX_QUERY_TERMS], idf_by_term), sum(idf_by_term.values()) or 1
    phrases = [f" {' '.join(phrase)} " for phrase in parse_phrases(query)]
    max_cosine = max(cosines.values(), default=0)
    cosine_range = max(max_cosine - min(cosines.values(), default=0), _MIN_COSINE_RANGE_RATIO * max_cosine, 1e-6)

    merged: dict[ComponentKey, RankedPassage] = {}

    def add_candidate(passage: RankedPassage, similarity: float) -> None:
        keyword_score = (
            0
            if keyword_matches is None
            else _KEYWORD_WEIGHT * passage.score / total_idf + _ALL_TERMS_BONUS * passage.all_words
        )
        key, passage = (passage.number, passage.ordinal), passage._replace(score=similarity + keyword_score)
        if key not in merged or passage.score > merged[key].score:
            merged[key] = passage

    from_sql, parameters = build_key_lookup_sql(transaction, "udom_passages", list(cosines))
    rows = transaction.connection.exec_driver_sql(f"SELECT document, ordinal, terms FROM {from_sql}", tuple(parameters))
    for number, ordinal, row in rows:
        text, _, markers = row.partition(TYPE_PREFIX)
        if all(phrase in text for phrase in phrases):
            has_all_terms, score = scorer.score_passage(text, markers.partition(" ")[0])
            penalty = _SHORT_PASSAGE_PENALTY * max(0, 1 - text.count(" ") / _MIN_UNPENALIZED_TERMS)
            similarity = max(0, 1 - (max_cosine - cosines[number, ordinal]) / cosine_range - penalty)
            add_candidate(RankedPassage(number, ordinal, score, has_all_terms and bool(idf_by_term)), similarity)
    max_keyword_score = max((passage.score for passage in keyword_matches or ()), default=0) or 1
    for passage in keyword_matches or ():
        # For a paper without vectors, the keyword score replaces the similarity; otherwise it would never rank.
        add_candidate(passage, 0 if passage.number in indexed_numbers else passage.score / max_keyword_score)

    def get_sort_key(passage: RankedPassage) -> tuple[float, float, int, int]:
        return -passage.score, -cosines.get((passage.number, passage.ordinal), -1), -passage.number, passage.ordinal

    return sorted(merged.values(), key=get_sort_key)
