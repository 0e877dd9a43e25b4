"""Storage of passage vectors, and exact cosine similarity search.

A paper is indexed for a model when it has a row of `binary_vectors`; its vectors are written with that row. The
database deletes both when the paper is removed or replaced.
"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from udom.store.database import Transaction
from udom.store.schema import documents
from udom.store.search.semantic.encoder import Floats, normalize_vectors
from udom.store.search.semantic.passages import Passage
from udom.store.search.semantic.tables import (
    ComponentKey,
    binary_vectors,
    build_key_lookup_sql,
    has_pgvector,
    is_document_indexed,
    is_postgres,
    vectors,
)


def save_vectors(
    transaction: Transaction,
    model_key: str,
    document_number: int,
    passages: Sequence[Passage],
    embeddings: Floats,
    packed_binary_vectors: bytes,
) -> bool:
    """Store the vectors of a document. Return False if it was removed or another process has indexed it."""
    document_query = transaction.build_select(documents, documents.c.number).where(
        documents.c.number == document_number
    )
    if not transaction.fetch_rows(document_query.with_for_update(key_share=True)) or is_document_indexed(
        transaction, model_key, document_number
    ):
        return False
    transaction.insert_row(
        binary_vectors, document=document_number, model=model_key, binary_vectors=packed_binary_vectors
    )
    row_prefixes = [(document_number, model_key, passage.ordinal, passage.start, passage.type) for passage in passages]
    quantized = _quantize_to_int8(embeddings)
    if not has_pgvector(transaction):
        transaction.insert_rows(
            vectors, [(*row_prefix, row.tobytes()) for row_prefix, row in zip(row_prefixes, quantized, strict=True)]
        )
    elif row_prefixes:
        transaction.connection.exec_driver_sql(
            "INSERT INTO udom_vectors SELECT %s, *"
            " FROM unnest(%b::integer[], %b::text[], %b::integer[], %b::integer[], %b::text[], %b::text[]::halfvec[])",
            (
                transaction.tenant,
                *map(list, zip(*row_prefixes, strict=True)),
                [*map(_format_vector_literal, quantized)],
            ),
        )
    return True


def find_nearest_components(
    transaction: Transaction,
    model_key: str,
    query_vector: Floats,
    limit: int,
    *,
    numbers: Sequence[int] = (),
    keys: Sequence[ComponentKey] = (),
    types: Sequence[str] = (),
) -> dict[ComponentKey, float]:
    """Return the cosine similarities of the `limit` nearest components, among `keys` or else the documents `numbers`.

    A component's similarity is that of its best passage.
    """
    quantized = _quantize_to_int8(query_vector)  # pgvector would round it anyway, and all databases must rank alike
    placeholder = "%s" if is_postgres(transaction) else "?"
    if keys:
        from_sql, parameters = build_key_lookup_sql(transaction, "udom_vectors", keys, model=model_key)
    else:
        membership_sql = "= ANY (%s::integer[])" if is_postgres(transaction) else "IN (SELECT value FROM json_each(?))"
        from_sql = (
            f"udom_vectors found WHERE tenant = {placeholder} AND model = {placeholder} AND document {membership_sql}"
        )
        parameters = [transaction.tenant, model_key, list(numbers) if is_postgres(transaction) else json.dumps(numbers)]
    if types:
        from_sql, parameters = (
            f"{from_sql} AND type IN ({', '.join([placeholder] * len(types))})",
            [*parameters, *types],
        )
    execute = transaction.connection.exec_driver_sql
    if has_pgvector(transaction):
        rows = execute(
            f"SELECT document, ordinal, 1 - min(vector <=> %s::halfvec) FROM {from_sql}"
            " GROUP BY document, ordinal ORDER BY 3 DESC, document DESC, ordinal LIMIT %s",
            (_format_vector_literal(quantized), *parameters, limit),
        )
        return {(number, ordinal): cosine for number, ordinal, cosine in rows}
    return _rank_by_cosine(
        execute(f"SELECT document, ordinal, vector FROM {from_sql}", tuple(parameters)).all(), quantized, limit
    )


def _rank_by_cosine(rows: Sequence[Any], query_vector: NDArray[np.int8], limit: int) -> dict[ComponentKey, float]:
    if not rows:
        return {}
    numbers, ordinals, blobs = zip(*rows, strict=True)
    stored = np.frombuffer(b"".join(blobs), np.int8).reshape(len(rows), len(query_vector))
    # Integer arithmetic, so that equal vectors tie exactly.
    products, squares = (
        np.einsum("ij,j", stored, query_vector, dtype=np.int32),
        np.einsum("ij,ij->i", stored, stored, dtype=np.int32),
    )
    cosines = products / np.sqrt(squares * np.square(query_vector, dtype=np.float64).sum())
    similarities: dict[ComponentKey, float] = {}
    for index in np.lexsort((ordinals, np.negative(numbers), -cosines)):
        similarities.setdefault((numbers[index], ordinals[index]), float(cosines[index]))
        if len(similarities) == limit:
            break
    return similarities


def _quantize_to_int8(embeddings: Floats) -> NDArray[np.int8]:
    """Scale each vector to the int8 range. This changes a cosine by about 0.001."""
    embeddings = normalize_vectors(embeddings)
    return np.asarray(np.rint(embeddings * 127 / np.abs(embeddings).max(axis=-1, keepdims=True)).astype(np.int8))


def _format_vector_literal(vector: NDArray[np.int8]) -> str:
    return to_json(vector.tolist()).decode()
