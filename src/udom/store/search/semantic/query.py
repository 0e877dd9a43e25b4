"""Execution of semantic and hybrid queries."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

from udom.store import selection
from udom.store.database import Transaction
from udom.store.records import Filters
from udom.store.search.hits import RankedPassage
from udom.store.search.keyword.query import LARGE_COLLECTION_PAPER_COUNT, MAX_HITS, rank_passages
from udom.store.search.semantic import tables, vectors
from udom.store.search.semantic.encoder import Floats, TextEncoder
from udom.store.search.semantic.hybrid import merge_rankings
from udom.store.search.semantic.passages import strip_latex_markup
from udom.store.search.semantic.quantization import BinaryVectorCache, select_candidates
from udom.store.search.semantic.tables import ComponentKey

# Candidates from each search for the first pages. Deeper candidates rank after these, so pages neither overlap nor
# skip.
_INITIAL_CANDIDATE_COUNT = 100
# Up to this many papers, every vector is compared.
MAX_EXACT_SEARCH_PAPERS = 64
# With more papers, this many shortlisted passages are compared for each requested result.
_SHORTLIST_MULTIPLIER = 4

_binary_vector_caches: WeakKeyDictionary[object, dict[tuple[str, str], BinaryVectorCache]] = WeakKeyDictionary()


@dataclass
class SemanticSearcher:
    """Semantic search within the papers that match `filters`."""

    transaction: Transaction
    filters: Filters
    encoder: TextEncoder

    def __post_init__(self) -> None:
        self.numbers = selection.select_document_numbers(self.transaction, self.filters)
        self.indexed_numbers = tables.get_embedded_document_numbers(self.transaction, self.encoder.key, self.numbers)
        self.searchable_numbers = self.indexed_numbers.intersection(self.numbers)

    def rank_passages(self, query: str, limit: int, *, include_keywords: bool) -> list[RankedPassage]:
        """Return the `limit` passages most similar to `query`, merged with keyword matches if `include_keywords`."""
        vector = self.encoder.embed_query(strip_latex_markup(query))
        first_page = self._rank_candidates(query, vector, _INITIAL_CANDIDATE_COUNT, include_keywords)
        if limit <= _INITIAL_CANDIDATE_COUNT:
            return first_page[:limit]
        first_page = first_page[:_INITIAL_CANDIDATE_COUNT]
        first_page_keys = {(passage.number, passage.ordinal) for passage in first_page}
        deeper = self._rank_candidates(query, vector, MAX_HITS, include_keywords)
        return [
            *first_page,
            *(passage for passage in deeper if (passage.number, passage.ordinal) not in first_page_keys),
        ][:limit]

    def _rank_candidates(
        self, query: str, vector: Floats, candidate_count: int, include_keywords: bool
    ) -> list[RankedPassage]:
        with ThreadPoolExecutor(1) as executor:  # overlaps the binary comparison with the database queries
            shortlist_future = executor.submit(self._prepare_shortlist(vector, candidate_count))
            keyword_matches = self._find_keyword_matches(query, candidate_count) if include_keywords else None
        return merge_rankings(
            self.transaction,
            query,
            self._compute_similarities(vector, candidate_count, shortlist_future.result()),
            keyword_matches,
            self.indexed_numbers,
        )

    def _find_keyword_matches(self, query: str, candidate_count: int) -> list[RankedPassage]:
        """Return the keyword matches for `query`.

        In a large collection partial matches are slow to find, so they are left to semantic search, except in papers
        without vectors.
        """
        if len(self.searchable_numbers) <= LARGE_COLLECTION_PAPER_COUNT:
            return rank_passages(self.transaction, query, self.filters, candidate_count, self.numbers)
        matches = rank_passages(
            self.transaction, query, self.filters, candidate_count, self.numbers, is_exhaustive=False
        )
        unindexed_numbers = [number for number in self.numbers if number not in self.searchable_numbers]
        return matches + (
            rank_passages(self.transaction, query, self.filters, candidate_count, unindexed_numbers)
            if unindexed_numbers
            else []
        )

    def find_nearest(self, vector: Floats, limit: int) -> dict[ComponentKey, float]:
        """Return the cosine similarities of the `limit` components nearest to `vector`."""
        return self._compute_similarities(vector, limit, self._prepare_shortlist(vector, limit)())

    def _prepare_shortlist(self, vector: Floats, limit: int) -> Callable[[], list[ComponentKey] | None]:
        """Return a function that computes the candidate keys (None for an exact search) without the database."""
        if len(self.searchable_numbers) <= MAX_EXACT_SEARCH_PAPERS:
            return lambda: None
        transaction, model = self.transaction, self.encoder.key
        cache = _binary_vector_caches.setdefault(transaction.dialect, {}).setdefault(
            (transaction.tenant, model), BinaryVectorCache(model)
        )
        blocks = cache.load_blocks(transaction, self.indexed_numbers, self.searchable_numbers, len(vector))
        centered = vector - self.encoder.centroid
        return partial(
            select_candidates,
            blocks,
            self.searchable_numbers,
            self.filters.types,
            centered,
            limit * _SHORTLIST_MULTIPLIER,
        )

    def _compute_similarities(
        self, vector: Floats, limit: int, keys: list[ComponentKey] | None
    ) -> dict[ComponentKey, float]:
        numbers, types = sorted(self.searchable_numbers) if keys is None else [], sorted(set(self.filters.types))
        return vectors.find_nearest_components(
            self.transaction, self.encoder.key, vector, limit, numbers=numbers, keys=keys or (), types=types
        )
