"""Maintenance of the keyword index.

A passage's row has its terms in order, then its type as "@type", then "+term" for each term with a high BM25 term
frequency. In the index every term is prefixed with its shard, which identifies a tenant and a range of 1,024 documents.
A search can therefore stop early, skip documents that a filter excludes, and never scans another tenant's entries.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain

from udom.model import Component, Document, Proof, Theorem
from udom.store import schema
from udom.store.database import Transaction
from udom.store.integrity import compute_sha256
from udom.store.schema import passages
from udom.store.search.keyword.ranking import compute_tf
from udom.store.search.keyword.terms import extract_terms

SHARD_SIZE = 1024
HIGH_TF_PREFIX, TYPE_PREFIX = "+", "@"
# About one term in twenty reaches this: two occurrences in an average paragraph, or one in a heading.
_HIGH_TF_THRESHOLD = 0.66
# A longer component is several passages, which keeps each under PostgreSQL's limit of 1 MB.
_MAX_PASSAGE_TERMS = 4000


def get_shard_prefix(tenant: str, document_number: int) -> str:
    return f"{compute_sha256(tenant)[:4]}{document_number // SHARD_SIZE:x}_"


def iter_keyword_passages(document: Document) -> Iterator[tuple[int, str]]:
    """Yield the component ordinal and the stored term string of each passage of `document`.

    The title is indexed with the first component of the abstract, or else of the document.
    """
    title_ordinal = next((index for index, chunk in enumerate(document.components) if chunk.type == "abstract"), 0)
    for ordinal, component in enumerate(document.components):
        title = document.title if ordinal == title_ordinal else None
        component_terms = extract_terms(
            " ".join(filter(None, [title, component.label, _get_theorem_title(component), component.text]))
        )
        for start in range(0, len(component_terms), _MAX_PASSAGE_TERMS):
            chunk = component_terms[start : start + _MAX_PASSAGE_TERMS]
            min_count = _compute_min_high_tf_count(len(chunk))
            high_tf_terms = [HIGH_TF_PREFIX + term for term, count in Counter(chunk).items() if count >= min_count]
            yield ordinal, " ".join(["", *chunk, TYPE_PREFIX + component.type, *high_tf_terms, ""])


def _get_theorem_title(component: Component) -> str | None:
    return component.title.text if isinstance(component, Theorem | Proof) and component.title else None


@cache
def _compute_min_high_tf_count(passage_length: int) -> int:
    """Return how often a term must occur in a passage of `passage_length` terms to be marked as frequent."""
    return next(
        (count for count in range(1, passage_length + 1) if compute_tf(count, passage_length) >= _HIGH_TF_THRESHOLD),
        passage_length + 1,
    )


def count_document_frequencies(rows: Iterable[str]) -> Counter[str]:
    """Count, for each term, the passages in `rows` that contain it."""
    return Counter(chain.from_iterable(set(row.partition(TYPE_PREFIX)[0].split()) for row in rows))


class KeywordIndexer:
    """The changes to the keyword index within one write transaction."""

    def __init__(self, transaction: Transaction) -> None:
        self.transaction = transaction
        self.frequency_changes: Counter[str] = Counter()  # changes in each term's document frequency
        self.passage_count_change = 0

    def add_document(
        self, document_number: int, passage_rows: Sequence[tuple[int, str]], document_frequencies: Counter[str]
    ) -> None:
        transaction, shard = self.transaction, get_shard_prefix(self.transaction.tenant, document_number)
        rows = [(document_number, ordinal, shard, row) for ordinal, row in passage_rows]
        transaction.insert_rows(passages, rows)
        transaction.dialect.update_text_index(transaction.connection, transaction.tenant, document_number)
        self.frequency_changes.update(document_frequencies)
        self.passage_count_change += len(rows)

    def remove_document(self, document_number: int) -> None:
        transaction, condition = self.transaction, passages.c.document == document_number
        self.frequency_changes.subtract(
            count_document_frequencies(
                transaction.fetch_scalars(transaction.build_select(passages, passages.c.terms).where(condition))
            )
        )
        transaction.dialect.update_text_index(transaction.connection, transaction.tenant, document_number, remove=True)
        self.passage_count_change -= transaction.delete_rows(passages, condition)

    def flush_term_counts(self) -> None:
        transaction = self.transaction
        if self.frequency_changes:
            transaction.dialect.update_term_counts(transaction.connection, transaction.tenant, self.frequency_changes)
        if any(change < 0 for change in self.frequency_changes.values()):
            transaction.delete_rows(schema.terms, schema.terms.c.passages <= 0)
