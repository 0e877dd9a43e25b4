"""Retrieval of the passages that meet a term condition, within a set of documents."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import neg
from typing import Any, NamedTuple

from sqlalchemy import or_

from udom.store.database import Transaction
from udom.store.dialects import TermCondition
from udom.store.schema import passages
from udom.store.search.keyword.index import SHARD_SIZE, get_shard_prefix

# For up to this many documents in a shard, scanning their passages is faster than the text index.
_MAX_SCANNED_DOCUMENTS = 8


class _Shard(NamedTuple):
    numbers: list[int]  # the numbers of the shard's documents that pass the filters
    document_mask: bytes  # the same documents, as `Dialect.match_passages` takes them


class PassageMatcher:
    """A passage finder for one query.

    Every condition must require one of `terms`. `numbers` are document numbers in descending order.
    """

    def __init__(self, transaction: Transaction, numbers: list[int], terms: Sequence[str]) -> None:
        self._transaction, self._terms = transaction, terms
        shards = list(_group_by_shard(numbers))
        self._indexed_shards = [shard for shard in shards if len(shard.numbers) > _MAX_SCANNED_DOCUMENTS]
        self._scanned_numbers = [
            number for shard in shards if len(shard.numbers) <= _MAX_SCANNED_DOCUMENTS for number in shard.numbers
        ]

    def find_matching_rows(self, condition: TermCondition, limit: int) -> list[Any]:
        """Return the document number, ordinal and terms of up to `limit` passages that meet `condition`."""
        transaction = self._transaction
        rows = [row for row in self._scanned_rows if _matches_condition(row[2], condition)][:limit]
        for numbers, document_mask in self._indexed_shards:
            if len(rows) == limit:
                break
            shard, remaining = get_shard_prefix(transaction.tenant, numbers[0]), limit - len(rows)
            rows += transaction.dialect.match_passages(
                transaction.connection, transaction.tenant, shard, document_mask, condition, remaining
            )
        return rows

    @cached_property
    def _scanned_rows(self) -> Sequence[Any]:
        if not self._scanned_numbers:
            return []
        query = self._transaction.build_select(
            passages, passages.c.document, passages.c.ordinal, passages.c.terms
        ).where(
            passages.c.document.in_(self._scanned_numbers),
            or_(*(passages.c.terms.like(f"% {term} %") for term in self._terms)),
        )
        return sorted(map(tuple, self._transaction.fetch_rows(query)), key=lambda row: (-row[0], row[1]))


def _matches_condition(terms: str, condition: TermCondition) -> bool:
    return (
        any(all(f" {term} " in terms for term in group) for group in condition.term_groups)
        and (not condition.types or any(f" {type_term} " in terms for type_term in condition.types))
        and all(pattern.strip("%") in terms for pattern in condition.patterns)
    )


def _group_by_shard(descending_numbers: list[int]) -> Iterator[_Shard]:
    while descending_numbers:
        shard_start = descending_numbers[0] - descending_numbers[0] % SHARD_SIZE
        end = bisect_right(descending_numbers, -shard_start, key=neg)
        numbers, descending_numbers, document_mask = (
            descending_numbers[:end],
            descending_numbers[end:],
            bytearray(SHARD_SIZE),
        )
        for number in numbers:
            document_mask[number - shard_start] = 1
        yield _Shard(numbers, bytes(document_mask))
