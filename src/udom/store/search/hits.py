"""Conversion of ranked passages to search hits.

A hit's content comes from the verified paper and component, never from an index.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from udom.store import integrity, papers, schema
from udom.store.database import Transaction
from udom.store.errors import CorruptionError
from udom.store.records import Hit
from udom.store.schema import components, documents
from udom.store.search.keyword.ranking import compute_idf
from udom.store.search.keyword.terms import extract_terms
from udom.store.search.snippets import build_snippet

# Far fewer terms are enough to identify a pasted paragraph.
MAX_QUERY_TERMS = 200
_HITS_PER_QUERY = 10


class RankedPassage(NamedTuple):
    """A passage with its search score."""

    number: int  # of the document
    ordinal: int
    score: float
    all_words: bool


def get_query_idfs(transaction: Transaction, query: str) -> dict[str, float]:
    """Return the inverse document frequency of each term of `query` that is in the index, rarest first."""
    return transaction.cache_in_transaction(("rarities", query), lambda: _compute_query_idfs(transaction, query))


def _compute_query_idfs(transaction: Transaction, query: str) -> dict[str, float]:
    query_terms, passage_count = (
        sorted(set(extract_terms(query)[:MAX_QUERY_TERMS])),
        transaction.get_tenant_row().passages,
    )
    count_query = transaction.build_select(schema.terms, schema.terms.c.passages, schema.terms.c.term)
    counts = transaction.fetch_rows(count_query.where(schema.terms.c.term.in_(query_terms)))
    return {term: compute_idf(count, passage_count) for count, term in sorted(map(tuple, counts))}


def _fetch_component_rows(
    transaction: Transaction, ranked_passages: Sequence[RankedPassage]
) -> dict[tuple[int, int], Any]:
    """Fetch the component rows of `ranked_passages`, keyed by document number and ordinal.

    Each query selects the cross product of a few documents and ordinals. The extra rows cost less than one query per
    hit.
    """
    rows: dict[tuple[int, int], Any] = {}
    for start in range(0, len(ranked_passages), _HITS_PER_QUERY):
        numbers, ordinals, *_ = zip(*ranked_passages[start : start + _HITS_PER_QUERY], strict=True)
        conditions = components.c.document.in_(numbers), components.c.ordinal.in_(ordinals)
        rows |= {
            (row.document, row.ordinal): row
            for row in transaction.fetch_rows(transaction.build_select(components).where(*conditions))
        }
    return rows


def build_hits(transaction: Transaction, ranked_passages: Sequence[RankedPassage], query: str) -> list[Hit]:
    idf_by_term = get_query_idfs(transaction, query)
    numbers = sorted({passage.number for passage in ranked_passages})
    paper_rows = {
        paper_row.number: paper_row
        for paper_row in papers.find_paper_rows(transaction, documents.c.number.in_(numbers))
    }
    rows, results = _fetch_component_rows(transaction, ranked_passages), []
    records: defaultdict[int, dict[int, integrity.ComponentRecord]] = defaultdict(dict)
    for number, ordinal, _, _ in ranked_passages:
        paper = paper_rows[number].paper
        if (number, ordinal) not in rows:
            raise CorruptionError(f"component number {ordinal + 1} of {paper.name} is missing")
        records[number][ordinal] = integrity.verify_and_parse_component(paper, rows[number, ordinal])
    for number, document_records in records.items():
        papers.refresh_section_titles(transaction, paper_rows[number], list(document_records.values()))
    for number, ordinal, score, all_words in ranked_passages:
        paper, record = paper_rows[number].paper, records[number][ordinal]
        text, highlights = build_snippet(record.component.text, idf_by_term)
        fields = {
            "component": record.component.id,
            "type": record.component.type,
            "snippet": text,
            "highlights": highlights,
        }
        results.append(
            Hit(**papers.get_location_fields(paper, record), **fields, score=round(score, 4), all_words=all_words)
        )
    return results
