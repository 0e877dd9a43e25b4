"""The `search` tool: keyword, semantic and hybrid search."""

from typing import TYPE_CHECKING, Literal, get_args

from pydantic import Field

from udom.model.base import Model
from udom.store import Filters, Hit, StoreError
from udom.tools.management.papers import count_undated, describe_undated

if TYPE_CHECKING:
    from udom.store import Store
    from udom.store.database import Transaction

SearchMode = Literal["both", "words", "meaning"]

_NO_FILTERS = Filters()
_NOT_INDEXED_REASON = "these papers are not indexed for this model yet; `udom index` embeds them"


class SearchResult(Model):
    hits: list[Hit] = Field(description="The best first.")
    mode: SearchMode = Field(description="The mode used: `words` if semantic search was unavailable.")
    unindexed: int = Field(default=0, description="Papers within the filters that have no embeddings yet.")
    undated_count: int = Field(default=0, description="Papers that the year filter hid because they have no year.")
    note: str | None = Field(default=None, description="Why the results may be incomplete.")
    more: bool = Field(default=False, description="Whether there is a next page.")


def search_passages(
    store: Store,
    query: str,
    filters: Filters = _NO_FILTERS,
    *,
    mode: SearchMode = "both",
    limit: int = 10,
    offset: int = 0,
    model: str | None = None,
) -> SearchResult:
    """Return one page of the passages that best match `query` and `filters`.

    This never downloads a model. Without a model or embeddings, it uses keyword search and says so in `note`.
    """
    result = _find_hits(store, query, filters, mode, limit, offset, model)
    result.undated_count = count_undated(store, filters)
    result.note = " ".join(filter(None, [result.note, describe_undated(result.undated_count)])) or None
    return result


def _find_hits(
    store: Store, query: str, filters: Filters, mode: SearchMode, limit: int, offset: int, model: str | None
) -> SearchResult:
    """Search in `mode`, falling back to keyword search if semantic search is unavailable."""
    from udom.store.search.keyword.query import COMPONENT_TYPES, MAX_HITS
    from udom.store.search.semantic import models
    from udom.store.search.semantic.model_files import ModelUnavailableError
    from udom.store.search.semantic.passages import UNEMBEDDED_TYPES, strip_latex_markup
    from udom.store.search.semantic.tables import has_vectors

    if mode not in get_args(SearchMode):
        raise StoreError(f"{mode!r} is not a search mode; the modes are {', '.join(get_args(SearchMode))}")
    if limit < 0 or offset < 0 or limit + offset > MAX_HITS:
        raise StoreError(f"a search returns hits 0 to {MAX_HITS}, got limit={limit} and offset={offset}")
    fetch_count = min(limit + offset + 1, MAX_HITS)  # an extra hit shows whether there is a next page

    def search_by_keywords(fallback_reason: str | None = None, unindexed_count: int = 0) -> SearchResult:
        hits = store.search_keywords(query, filters, limit=fetch_count - offset, offset=offset)
        note = fallback_reason and f"Searched by words alone: {fallback_reason}."
        return SearchResult(
            hits=hits[:limit], mode="words", unindexed=unindexed_count, note=note, more=len(hits) > limit
        )

    # Keyword search reports an unknown type.
    if (
        mode == "words"
        or not any(map(str.isalnum, strip_latex_markup(query)))
        or not set(filters.types) <= set(COMPONENT_TYPES)
    ):
        return search_by_keywords()
    if models.is_model_disabled(model):
        return search_by_keywords("search by meaning is switched off")
    if filters.types and set(filters.types) <= set(UNEMBEDDED_TYPES):
        return search_by_keywords("headings and references have no vectors")
    if not store.run_read(has_vectors):  # checked first, since loading a model is slow
        unindexed_count = store.count_papers(filters)
        return search_by_keywords(_NOT_INDEXED_REASON if unindexed_count else None, unindexed_count)
    try:
        encoder = models.load_encoder(model)
    except ModelUnavailableError:  # its message may contain a local path, which a remote client must not see
        return search_by_keywords("the model is not available; `udom index` downloads it or reports the cause")

    from udom.store.search.hits import build_hits
    from udom.store.search.semantic.query import SemanticSearcher

    def search_by_embeddings(transaction: Transaction) -> SearchResult | int:
        scope = SemanticSearcher(transaction, filters, encoder)
        unindexed_count = len(scope.numbers) - len(scope.searchable_numbers)
        if not scope.searchable_numbers:
            return unindexed_count
        ranking = scope.rank_passages(query, fetch_count, include_keywords=mode == "both")
        page = build_hits(transaction, ranking[offset : offset + limit], query)
        note = _describe_unindexed_papers(unindexed_count, len(scope.numbers), mode) if unindexed_count else None
        return SearchResult(
            hits=page, mode=mode, unindexed=unindexed_count, note=note, more=len(ranking) > offset + limit
        )

    result = store.run_read(search_by_embeddings)
    return (
        result
        if isinstance(result, SearchResult)
        else search_by_keywords(_NOT_INDEXED_REASON if result else None, result)
    )


def _describe_unindexed_papers(unindexed_count: int, paper_count: int, mode: SearchMode) -> str:
    consequence = "searched by words alone" if mode == "both" else "left out"
    return (
        f"Not indexed yet, and so {consequence}: "
        f"{unindexed_count:,} of {paper_count:,} papers. `udom index` embeds them."
    )
