"""Rebuilding the search entries of stored documents, for migrations."""

import re
from contextlib import suppress

from pydantic import ValidationError
from sqlalchemy import Connection, func, select

from udom.store import papers, schema
from udom.store.database import Transaction
from udom.store.dialects import Dialect
from udom.store.errors import CorruptionError
from udom.store.preparation import compute_facets
from udom.store.search.keyword.index import KeywordIndexer, count_document_frequencies, iter_keyword_passages


def reindex_documents(connection: Connection, dialect: Dialect, body_pattern: str) -> None:
    """Rebuild the passages and facets of each document whose header or components match `body_pattern`.

    It covers all tenants. A corrupted document is skipped, so that the store still opens and `udom verify` can report
    it.
    """
    dialect.enable_tenant_listing(connection)
    for tenant in connection.execute(select(schema.tenants.c.tenant)).scalars().all():
        if connection.dialect.name == "postgresql":
            connection.execute(select(func.set_config("udom.tenant", tenant, True)))
        transaction = Transaction(connection, dialect, tenant)
        passage_count, indexer = transaction.get_tenant_row(lock=True).passages, KeywordIndexer(transaction)
        for number in transaction.fetch_scalars(transaction.build_select(schema.documents, schema.documents.c.number)):
            if _has_matching_body(transaction, number, body_pattern):
                with suppress(CorruptionError, ValidationError):
                    _reindex_document(indexer, number)
        indexer.flush_term_counts()
        transaction.update_rows(schema.tenants, passages=passage_count + indexer.passage_count_change)


def _has_matching_body(transaction: Transaction, number: int, pattern: str) -> bool:
    queries = (
        transaction.build_select(table, table.c.body).where(table.c.document == number)
        for table in (schema.heads, schema.components)
    )
    return any(re.search(pattern, "\n".join(transaction.fetch_scalars(query))) for query in queries)


def _reindex_document(indexer: KeywordIndexer, number: int) -> None:
    transaction = indexer.transaction
    (paper_row,) = papers.find_paper_rows(transaction, schema.documents.c.number == number)
    document = papers.load_document(transaction, paper_row)
    passages = list(iter_keyword_passages(document))
    indexer.remove_document(number)
    indexer.add_document(number, passages, count_document_frequencies(terms for _, terms in passages))
    transaction.delete_rows(schema.facets, schema.facets.c.document == number)
    transaction.insert_rows(
        schema.facets, [(number, *facet) for facet in sorted(compute_facets(paper_row.paper, document))]
    )
