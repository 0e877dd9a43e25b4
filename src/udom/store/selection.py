"""The translation of `Filters` to SQL queries for document numbers."""

import json
from dataclasses import replace

from sqlalchemy import ColumnElement, String, cast, false, func, select, true

from udom.store import papers
from udom.store.database import Query, Transaction
from udom.store.errors import RecordNotFoundError, StoreError
from udom.store.records import Filters, Paper
from udom.store.schema import documents, facets, members
from udom.store.search.keyword.terms import split_normalized_words

_MAX_FACET_VALUE_LENGTH = 100
_MAX_YEAR = 9999  # years are compared as four-digit strings


def compute_filter_facets(paper: Paper) -> set[tuple[str, str, int]]:
    """Return the kind, value and position of each facet of `paper` that a filter can match."""
    result = {("grade", paper.grade, 0)} | {("alias", papers.hash_alias(alias), 0) for alias in paper.aliases}
    if paper.year is not None:
        result.add(("year", f"{paper.year:04}", 0))
    for category in paper.categories:
        result |= {
            ("category", name.lower()[:_MAX_FACET_VALUE_LENGTH], 0) for name in (category, category.partition(".")[0])
        }
    for position, author in enumerate(paper.authors):
        result |= {("author", word, position) for word in split_normalized_words(author)}
    return result


def build_corpus_query(transaction: Transaction, corpus: str) -> Query:
    """Return a query for the document numbers in `corpus`. Raise `RecordNotFoundError` if the corpus does not exist."""
    query = transaction.build_select(members, members.c.document).where(members.c.corpus == corpus)
    if not transaction.fetch_rows(query.limit(1)):
        raise RecordNotFoundError(f"there is no corpus {corpus!r}")
    return query


def build_filter_conditions(
    transaction: Transaction, filters: Filters, *, all_versions: bool = False
) -> list[ColumnElement[bool]]:
    return [
        documents.c.number.in_(query) for query in build_filter_queries(transaction, filters, all_versions=all_versions)
    ]


def select_document_numbers(transaction: Transaction, filters: Filters, *, all_versions: bool = False) -> list[int]:
    """Return the numbers of the documents that match `filters`, most recently stored first."""
    scope, *facet_queries = build_filter_queries(transaction, filters, all_versions=all_versions)
    if filters.corpus is None and filters.paper is None:
        scope_numbers = transaction.cache_until_write(
            ("numbers", all_versions), lambda: fetch_number_set(transaction, scope)
        )
    else:
        scope_numbers = fetch_number_set(transaction, scope)
    return sorted(
        scope_numbers.intersection(*(fetch_number_set(transaction, query) for query in facet_queries)), reverse=True
    )


def count_undated(transaction: Transaction, filters: Filters, *, all_versions: bool = False) -> int:
    """Count the documents that pass every filter except `filters.year`, and have no year."""
    candidates = select_document_numbers(transaction, replace(filters, year=None), all_versions=all_versions)
    dated = transaction.build_select(facets, facets.c.document).where(facets.c.kind == "year")
    return len(set(candidates) - fetch_number_set(transaction, dated))


def fetch_number_set(transaction: Transaction, query: Query) -> frozenset[int]:
    """Return the integers in the first column of `query`.

    They are aggregated into one string, which transfers several times faster than one row each.
    """
    joined = transaction.fetch_scalars(select(func.aggregate_strings(cast(query.subquery().c[0], String), ",")))[0]
    return frozenset(json.loads(f"[{joined or ''}]"))


def build_filter_queries(transaction: Transaction, filters: Filters, *, all_versions: bool = False) -> list[Query]:
    """Return queries for document numbers whose intersection is the set of documents that match `filters`."""
    scope = transaction.build_select(documents, documents.c.number)
    number, newest, version = documents.c.number, documents.c.newest, documents.c.version
    if filters.corpus is not None:
        scope = build_corpus_query(transaction, filters.corpus)
        number, newest, version = members.c.document, members.c.newest, members.c.version
    if filters.paper is not None:
        selected_numbers: list[int] = []
        for name in [filters.paper] if isinstance(filters.paper, str) else filters.paper:
            matching = scope.where(number.in_([row.number for row in papers.find_version_rows(transaction, name)]))
            selected_numbers += transaction.fetch_scalars(
                matching.order_by(version.desc()).limit(None if all_versions else 1)
            )
        scope = scope.where(number.in_(selected_numbers))
    elif not all_versions:
        scope = scope.where(newest == true())

    def select_by_facet(kind: str, condition: ColumnElement[bool]) -> Query:
        return transaction.build_select(facets, facets.c.document).where(facets.c.kind == kind, condition)

    result = [scope]
    if filters.grade is not None:
        grades = set(filters.grade.upper()) - set(", ")
        if not grades <= set("ABC"):
            raise StoreError(f"{filters.grade!r} is not a grade; the grades are A, B and C")
        result.append(select_by_facet("grade", facets.c.value.in_(sorted(grades))))
    if filters.year is not None:
        first, last = (filters.year, filters.year) if isinstance(filters.year, int) else filters.year
        first, last = max(first or 0, 0), _MAX_YEAR if last is None else min(last, _MAX_YEAR)
        result.append(
            select_by_facet("year", facets.c.value.between(f"{first:04}", f"{last:04}") if first <= last else false())
        )
    if filters.category is not None:
        result.append(
            select_by_facet("category", facets.c.value == filters.category.strip().lower()[:_MAX_FACET_VALUE_LENGTH])
        )
    if filters.author is not None:
        words = set(split_normalized_words(filters.author))
        words = {word for word in words if len(word) > 1} or words  # "A. Vaswani" is Ashish Vaswani
        author_query = select_by_facet("author", facets.c.value.in_(sorted(words))).group_by(
            facets.c.document, facets.c.position
        )
        result.append(author_query.having(func.count() == len(words)))
    return result
