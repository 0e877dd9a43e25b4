"""Keyword query execution, with bounded work however common the words are."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations
from typing import Any, get_args

from udom.model import Component
from udom.store import selection
from udom.store.database import Transaction
from udom.store.dialects import TermCondition
from udom.store.errors import StoreError
from udom.store.records import Filters, Hit
from udom.store.search.hits import MAX_QUERY_TERMS, RankedPassage, build_hits, get_query_idfs
from udom.store.search.keyword.index import HIGH_TF_PREFIX, TYPE_PREFIX
from udom.store.search.keyword.matching import PassageMatcher
from udom.store.search.keyword.ranking import Bm25Scorer
from udom.store.search.keyword.terms import extract_terms

COMPONENT_TYPES = [kind.model_fields["type"].default for kind in get_args(get_args(Component)[0])]
MAX_HITS = 1000
# Each step ranks up to MAX_HITS passages. A large collection starts with fewer, and ranks the rest only for later
# pages.
LARGE_COLLECTION_PAPER_COUNT, _INITIAL_CANDIDATE_LIMIT = 1000, 400
_MAX_ABSTRACT_CANDIDATES = 200
# With this many matches, the condition is not relaxed further.
_SUFFICIENT_MATCH_COUNT = 50
# Only the rarest terms are looked up in the index; the others count in the ranking.
_MAX_MATCHED_TERMS, _MAX_RELAXED_TERMS = 8, 4
_QUOTED_PHRASE = re.compile(r'["“”„]([^"“”„]*)["“”„]')


def search_keywords(transaction: Transaction, query: str, filters: Filters, limit: int, offset: int) -> list[Hit]:
    if limit + offset > MAX_HITS:
        raise StoreError(
            f"limit + offset is {limit + offset}, but a search returns only its first {MAX_HITS} hits; narrow it"
        )
    return build_hits(transaction, rank_passages(transaction, query, filters, limit + offset)[offset:], query)


def parse_phrases(query: str) -> list[list[str]]:
    """Return the terms of each double-quoted phrase in `query`."""
    return [
        phrase_terms[:MAX_QUERY_TERMS]
        for quoted in _QUOTED_PHRASE.findall(query)[:_MAX_MATCHED_TERMS]
        if (phrase_terms := extract_terms(quoted))
    ]


def rank_passages(
    transaction: Transaction,
    query: str,
    filters: Filters,
    limit: int,
    numbers: list[int] | None = None,
    *,
    is_exhaustive: bool = True,
) -> list[RankedPassage]:
    """Return the `limit` passages that best match the words of `query`, best first.

    `numbers` are the documents that match `filters`, if the caller already has them. Unless `is_exhaustive`, a partial
    match is found only through the rarest term, and no extra abstracts are added.
    """
    if unknown := sorted(set(filters.types) - set(COMPONENT_TYPES)):
        raise StoreError(f"{unknown[0]!r} is not a type of component; the types are {', '.join(COMPONENT_TYPES)}")
    numbers = selection.select_document_numbers(transaction, filters) if numbers is None else numbers
    idf_by_term = get_query_idfs(transaction, query)
    phrases = parse_phrases(query)
    types, patterns = (
        [TYPE_PREFIX + component_type for component_type in set(filters.types)],
        [f"% {' '.join(phrase)} %" for phrase in phrases],
    )
    ranker = Bm25Scorer(extract_terms(query)[:MAX_QUERY_TERMS], idf_by_term)
    steps = list(_iter_relaxed_term_groups(list(idf_by_term), set(chain(*phrases)), is_exhaustive))
    conditions = (TermCondition(groups, types, patterns) for groups in steps)
    candidate_limits = (
        [_INITIAL_CANDIDATE_LIMIT, MAX_HITS] if len(numbers) > LARGE_COLLECTION_PAPER_COUNT else [MAX_HITS]
    )
    matcher = PassageMatcher(
        transaction, numbers, sorted({term.removeprefix(HIGH_TF_PREFIX) for groups in steps for term in chain(*groups)})
    )
    seen: set[tuple[int, int]] = set()
    result: list[RankedPassage] = []
    # Relaxed matches that only a later page needs are ranked last, so that pages neither overlap nor skip.
    pending: list[RankedPassage] = []
    for rows in _iter_candidate_rows(matcher, conditions, candidate_limits, include_abstracts=is_exhaustive):
        for number, ordinal, row in rows:
            if (number, ordinal) not in seen:
                seen.add((number, ordinal))
                text, _, markers = row.partition(TYPE_PREFIX)
                has_all_terms, score = ranker.score_passage(text, markers.partition(" ")[0])
                pending.append(RankedPassage(number, ordinal, score, has_all_terms))
        if len(seen) >= _SUFFICIENT_MATCH_COUNT:
            result, pending = result + _sort_by_relevance(pending), []
            if len(result) >= limit:
                break
    return (result + _sort_by_relevance(pending))[:limit]


def _sort_by_relevance(passages: list[RankedPassage]) -> list[RankedPassage]:
    return sorted(
        passages, key=lambda passage: (not passage.all_words, -passage.score, -passage.number, passage.ordinal)
    )


def _iter_relaxed_term_groups(
    terms_by_rarity: list[str], quoted_terms: set[str], is_exhaustive: bool
) -> Iterator[Sequence[Sequence[str]]]:
    """Yield term groups from strict to relaxed: all terms frequent, all terms present, most terms, one term."""
    if not terms_by_rarity or not quoted_terms <= set(terms_by_rarity):
        return
    required = [term for term in terms_by_rarity if term in quoted_terms][:_MAX_MATCHED_TERMS]
    optional = [term for term in terms_by_rarity if term not in quoted_terms][:_MAX_MATCHED_TERMS]
    if len(terms_by_rarity) <= _MAX_RELAXED_TERMS:  # few terms can be frequent in one passage
        yield [[HIGH_TF_PREFIX + term for term in required + optional]]
    yield [required + optional]
    if is_exhaustive:
        for size in range(min(len(optional) - 1, _MAX_RELAXED_TERMS - 1), 1, -1):
            yield [[*required, *subset] for subset in combinations(optional[:_MAX_RELAXED_TERMS], size)]
    if len(optional) > 1:
        yield from ([[*required, term]] for term in (optional if is_exhaustive else optional[:1]))
    if required and optional:
        yield [required]


def _iter_candidate_rows(
    matcher: PassageMatcher,
    conditions: Iterator[TermCondition],
    candidate_limits: list[int],
    *,
    include_abstracts: bool,
) -> Iterator[list[Any]]:
    """Yield the matching passage rows for each of `conditions`, at increasing `candidate_limits`.

    If newer papers fill a limit, matching abstracts are added, so that an older paper on the subject is still found.
    """
    for condition in conditions:
        for limit in candidate_limits:
            rows = matcher.find_matching_rows(condition, limit)
            if len(rows) < limit:
                yield rows
                break
            if (
                include_abstracts
                and limit == candidate_limits[0]
                and len(condition.term_groups) == 1
                and not condition.types
            ):
                rows += matcher.find_matching_rows(
                    replace(condition, types=[TYPE_PREFIX + "abstract"]), _MAX_ABSTRACT_CANDIDATES
                )
            yield rows
