"""The vector tables, and the queries on them that need no loaded model."""

import json
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Integer, LargeBinary, MetaData, Table, Text

from udom.store.database import Transaction
from udom.store.schema import build_columns, documents
from udom.store.selection import fetch_number_set

ComponentKey = tuple[int, int]  # a document's number and a component's ordinal


def _define_table(name: str, **columns: Any) -> Table:
    columns = {"tenant": Text, "document": Integer, "model": Text, **columns}
    return Table(f"udom_{name}", MetaData(), *build_columns(**columns))


binary_vectors = _define_table("sketches", binary_vectors=LargeBinary)
vectors = _define_table("vectors", ordinal=Integer, start=Integer, type=Text, vector=LargeBinary)


def is_postgres(transaction: Transaction) -> bool:
    return transaction.connection.dialect.name == "postgresql"


def has_pgvector(transaction: Transaction) -> bool:
    """Return whether the vector column has a pgvector type, which was decided when the table was created."""
    connection_info = transaction.connection.info
    if "pgvector" not in connection_info:
        type_query = "SELECT pg_typeof((NULL::udom_vectors).vector) <> 'bytea'::regtype"
        connection_info["pgvector"] = (
            is_postgres(transaction) and transaction.connection.exec_driver_sql(type_query).scalar()
        )
    return bool(connection_info["pgvector"])


def has_vectors(transaction: Transaction) -> bool:
    return bool(transaction.fetch_rows(transaction.build_select(binary_vectors, binary_vectors.c.document).limit(1)))


def is_document_indexed(transaction: Transaction, model_key: str, document_number: int) -> bool:
    query = transaction.build_select(binary_vectors, binary_vectors.c.document)
    return bool(
        transaction.fetch_rows(
            query.where(binary_vectors.c.document == document_number, binary_vectors.c.model == model_key)
        )
    )


def get_embedded_document_numbers(
    transaction: Transaction, model_key: str, required_numbers: Sequence[int]
) -> frozenset[int]:
    """Return the numbers of the documents that have vectors for `model_key`.

    The cached result is reused while it contains all `required_numbers` and the vectors have not been pruned.
    """
    cache: dict[str, frozenset[int]] = transaction.cache_until_write("indexed", dict)
    numbers = cache.get(model_key, frozenset())
    if required_numbers and not (
        numbers.issuperset(required_numbers) and is_document_indexed(transaction, model_key, required_numbers[0])
    ):
        query = transaction.build_select(binary_vectors, binary_vectors.c.document).where(
            binary_vectors.c.model == model_key
        )
        cache[model_key] = numbers = fetch_number_set(transaction, query)
    return numbers


def list_unindexed_numbers(transaction: Transaction, model_key: str) -> list[int]:
    """Return the numbers of the documents without vectors for `model_key`, most recently stored first."""
    indexed_query = transaction.build_select(binary_vectors, binary_vectors.c.document)
    indexed_query = indexed_query.where(
        binary_vectors.c.document == documents.c.number, binary_vectors.c.model == model_key
    )
    query = transaction.build_select(documents, documents.c.number).where(~indexed_query.exists())
    return sorted(transaction.fetch_scalars(query), reverse=True)


def list_numbers_with_other_models(transaction: Transaction, model_key: str) -> list[int]:
    """Return the numbers of the documents that have vectors for a model other than `model_key`."""
    query = transaction.build_select(binary_vectors, binary_vectors.c.document).where(
        binary_vectors.c.model != model_key
    )
    return list(transaction.fetch_scalars(query.distinct()))


def delete_other_model_vectors(transaction: Transaction, model_key: str, document_number: int) -> None:
    for table in (vectors, binary_vectors):
        transaction.delete_rows(table, table.c.document == document_number, table.c.model != model_key)


def build_key_lookup_sql(
    transaction: Transaction, table: str, keys: Sequence[ComponentKey], **column_values: str
) -> tuple[str, list[Any]]:
    """Return the SQL after FROM that selects the rows of `table` at `keys`, and its parameters.

    It forces one index lookup per key, whatever the planner's statistics are.
    """
    column_values = {"tenant": transaction.tenant, **column_values}
    if is_postgres(transaction):
        filter_sql = " AND ".join(f"{name} = %s" for name in column_values)
        lookup_sql = f"SELECT * FROM {table} WHERE {filter_sql} AND document = number AND ordinal = place OFFSET 0"
        key_arrays = ["{" + ",".join(str(key[index]) for key in keys) + "}" for index in (0, 1)]
        from_sql = (
            f"unnest(%s::integer[], %s::integer[]) wanted (number, place), LATERAL ({lookup_sql}) found WHERE true"
        )
        return from_sql, [*key_arrays, *column_values.values()]
    filter_sql = " AND ".join(f"found.{name} = ?" for name in column_values)
    key_sql = "document = json_extract(value, '$[0]') AND ordinal = json_extract(value, '$[1]')"
    from_sql = f"(SELECT value FROM json_each(?)) CROSS JOIN {table} found WHERE {filter_sql} AND {key_sql}"
    return from_sql, [json.dumps(keys), *column_values.values()]
