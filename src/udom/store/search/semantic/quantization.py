"""Candidate selection among millions of passages, by binary quantization: one sign bit per dimension.

A process caches the binary vectors of the papers that it has searched. It compares all that match the filters, so no
filter and no other tenant can displace a hit, and there is no graph index to maintain.
"""

import threading
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from udom.store.database import Transaction
from udom.store.search.semantic.encoder import Floats
from udom.store.search.semantic.passages import Passage
from udom.store.search.semantic.tables import ComponentKey, binary_vectors

# A block is reloaded when one of its documents changes.
_DOCUMENTS_PER_BLOCK = 128
# For each shortlisted passage, this many are rescored against the unquantized query.
_RESCORE_MULTIPLIER = 16
_EXCLUDED_DISTANCE = np.iinfo(np.uint16).max


def pack_binary_vectors(passages: Sequence[Passage], centered_vectors: Floats) -> bytes:
    """Serialize the ordinal, type code and sign bits of each passage."""
    rows = np.zeros(len(passages), _get_record_dtype(centered_vectors.shape[-1]))
    rows["ordinal"], rows["type"] = (
        [passage.ordinal for passage in passages],
        [get_type_code(passage.type) for passage in passages],
    )
    rows["signs"] = _pack_sign_bits(centered_vectors)
    return rows.tobytes()


def get_type_code(component_type: str) -> int:
    """Return a one-byte hash of `component_type`. Unlike a list index, it is stable when a type is added."""
    return zlib.crc32(component_type.encode()) & 0xFF


def _get_record_dtype(dimensions: int) -> np.dtype[Any]:
    return np.dtype([("ordinal", "<i4"), ("type", "u1"), ("signs", "<u8", (-(-dimensions // 64),))])


def _pack_sign_bits(vectors: Floats) -> NDArray[np.uint64]:
    padded = np.zeros((*vectors.shape[:-1], -(-vectors.shape[-1] // 64) * 64), bool)
    padded[..., : vectors.shape[-1]] = vectors > 0
    return np.packbits(padded, axis=-1).view("<u8")


@dataclass(frozen=True)
class _BinaryVectorBlock:
    documents: list[int]
    numbers: NDArray[np.int32]  # this and the following arrays have one column per passage
    ordinals: NDArray[np.int32]
    types: NDArray[np.uint8]
    signs: NDArray[np.uint64]

    def compute_hamming_distances(
        self, signs: NDArray[np.uint64], scope: frozenset[int], types: Sequence[str]
    ) -> NDArray[np.uint16]:
        distances = np.zeros(len(self.numbers), np.uint16)
        for stored_bits, query_bits in zip(
            self.signs, signs, strict=True
        ):  # 64 bits at a time stay in the processor's cache
            distances += np.bitwise_count(stored_bits ^ query_bits)
        if excluded_numbers := [*set(self.documents) - scope]:
            distances[np.isin(self.numbers, excluded_numbers, kind="table")] = _EXCLUDED_DISTANCE
        if types:
            distances[~np.isin(self.types, [*map(get_type_code, types)], kind="sort")] = _EXCLUDED_DISTANCE
        return distances


class BinaryVectorCache:
    """A thread-safe cache of the binary vectors of one tenant and one model."""

    def __init__(self, model_key: str) -> None:
        self._model_key = model_key
        self._blocks: dict[int, _BinaryVectorBlock] = {}
        self._lock = threading.Lock()

    def load_blocks(
        self, transaction: Transaction, indexed_numbers: frozenset[int], scope: frozenset[int], dimensions: int
    ) -> list[_BinaryVectorBlock]:
        """Return the blocks that contain a document of `scope`, reading those that are not cached or are stale.

        Document numbers are never reused, so a block with the expected numbers is current.
        """
        numbers_by_block = _group_by_block(indexed_numbers)
        required_indexes = [index for index, numbers in numbers_by_block.items() if not scope.isdisjoint(numbers)]
        with self._lock:
            self._blocks = {
                index: block for index, block in self._blocks.items() if block.documents == numbers_by_block.get(index)
            }
            for index in required_indexes:
                if index not in self._blocks:
                    self._blocks[index] = self._read_block(transaction, numbers_by_block[index], dimensions)
            return [self._blocks[index] for index in required_indexes]

    def _read_block(self, transaction: Transaction, numbers: list[int], dimensions: int) -> _BinaryVectorBlock:
        query = transaction.build_select(binary_vectors, binary_vectors.c.document, binary_vectors.c.binary_vectors)
        query = query.where(
            binary_vectors.c.document.between(numbers[0], numbers[-1]), binary_vectors.c.model == self._model_key
        )
        documents, blobs = zip(*transaction.fetch_rows(query.order_by(binary_vectors.c.document)), strict=True)
        rows = np.frombuffer(b"".join(blobs), dtype := _get_record_dtype(dimensions))
        passage_documents = np.repeat(np.array(documents, np.int32), [len(blob) // dtype.itemsize for blob in blobs])
        return _BinaryVectorBlock(
            list(documents), passage_documents, rows["ordinal"].copy(), rows["type"].copy(), rows["signs"].T.copy()
        )


@lru_cache(maxsize=8)
def _group_by_block(indexed_numbers: frozenset[int]) -> dict[int, list[int]]:
    return {
        index: list(numbers)
        for index, numbers in groupby(sorted(indexed_numbers), lambda number: number // _DOCUMENTS_PER_BLOCK)
    }


def select_candidates(
    blocks: list[_BinaryVectorBlock], scope: frozenset[int], types: Sequence[str], query: Floats, limit: int
) -> list[ComponentKey]:
    """Return the keys of up to `limit` passages that are probably nearest to `query`.

    `query` must be centered, as the stored vectors were.
    """
    signs = _pack_sign_bits(query)
    distances = [block.compute_hamming_distances(signs, scope, types) for block in blocks]
    nearest_indexes = _find_smallest_indexes(np.concatenate(distances), limit * _RESCORE_MULTIPLIER)
    starts = np.cumsum([0, *map(len, distances)])
    parts = [
        (block, index - start)
        for block, start, index in zip(
            blocks, starts, np.split(nearest_indexes, np.searchsorted(nearest_indexes, starts[1:])), strict=False
        )
    ]
    bits = np.ascontiguousarray(np.concatenate([block.signs[:, index].T for block, index in parts])).view(np.uint8)
    scores: Floats = np.einsum("ij,j", np.unpackbits(bits, axis=1, count=len(query)), query)
    best = np.argsort(-scores, kind="stable")[:limit]
    numbers = np.concatenate([block.numbers[index] for block, index in parts])[best]
    ordinals = np.concatenate([block.ordinals[index] for block, index in parts])[best]
    return sorted(set(zip(numbers.tolist(), ordinals.tolist(), strict=True)))


def _find_smallest_indexes(distances: NDArray[np.uint16], limit: int) -> NDArray[np.intp]:
    """Return the indexes of the `limit` smallest distances, in ascending order. Ties go to the higher index."""
    bound = np.partition(distances, limit)[limit] if limit < len(distances) else _EXCLUDED_DISTANCE
    candidates = np.flatnonzero(distances <= min(bound, _EXCLUDED_DISTANCE - 1))[::-1]
    return np.sort(candidates[np.argsort(distances[candidates], kind="stable")[:limit]])
