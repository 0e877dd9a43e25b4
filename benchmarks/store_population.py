"""Fast population of stores with synthetic papers.

The first quarter is stored through `put_paper`. The others copy their components and passages from those by SQL, with
new ids, metadata and checksums. The tables and indexes are those that `put_paper` creates, and `udom verify` passes.
"""

import sys
from collections import defaultdict
from functools import cache

from sqlalchemy import text
from synthetic_corpus import COPIES_PER_TEXT, SyntheticCorpus

from udom.store import PaperWrite, Store, Writer, citations, integrity, prepare_paper, schema
from udom.store.database import Transaction
from udom.store.preparation import compute_facets
from udom.store.schema import documents
from udom.store.search.keyword.index import get_shard_prefix

PAPERS_PER_TRANSACTION, COPIES_PER_TRANSACTION = 50, 250

_CHECKSUM_SQL = {
    "sqlite": "checksum(:name, ordinal, id, body)",
    "postgresql": "sha256(convert_to(:name, 'UTF8') || '\\x00' || convert_to(CAST(ordinal AS text), 'UTF8') || '\\x00'"
    " || convert_to(id, 'UTF8') || '\\x00' || convert_to(body, 'UTF8'))",
}
_SOURCE_FILTER_SQL = "WHERE tenant = :tenant AND document = :source"


def populate_stores(stores: list[Store], papers: SyntheticCorpus) -> None:
    """Store `papers` in each of `stores`, resuming after the papers that are already stored."""
    for batch_start in range(
        min(store.count_papers() for store in stores), papers.distinct_text_count, PAPERS_PER_TRANSACTION
    ):
        prepare_cached = cache(lambda index: prepare_paper(papers.build_paper_write(index)))
        for store in stores:
            with store.open_writer() as writer:
                for index in range(
                    writer.transaction.get_tenant_row().last_document,
                    min(batch_start + PAPERS_PER_TRANSACTION, papers.distinct_text_count),
                ):
                    writer.put_paper(prepare_cached(index), corpus=papers.get_corpus_name(index))
        print(f"{batch_start} papers", end="\r", file=sys.stderr)
    for store in stores:
        for batch_start in range(store.count_papers(), papers.count, COPIES_PER_TRANSACTION):
            batch_end = min(batch_start + COPIES_PER_TRANSACTION, papers.count)
            with store.open_transaction(write=True) as transaction:
                _insert_paper_copies(transaction, papers, range(batch_start, batch_end))
                if batch_end == papers.count:
                    transaction.update_rows(schema.terms, passages=schema.terms.c.passages * COPIES_PER_TEXT)
            print(f"{batch_end} papers", end="\r", file=sys.stderr)


def _insert_paper_copies(transaction: Transaction, papers: SyntheticCorpus, indexes: range) -> None:
    """Insert the synthetic papers at `indexes`, copying their text from papers that are already stored."""
    writer, state, connection = Writer(transaction, None), transaction.get_tenant_row(), transaction.connection
    if state.last_document != indexes.start:
        raise SystemExit(
            f"the store's last document is {state.last_document}, expected {indexes.start}; use an empty store"
        )
    if connection.dialect.name == "sqlite":
        connection.connection.create_function("checksum", 4, integrity.compute_component_checksum)
    else:
        connection.exec_driver_sql("SET LOCAL gin_pending_list_limit = '256MB'")
    sizes = dict(transaction.fetch_rows(transaction.build_select(documents, documents.c.number, documents.c.size)))
    get_citation_facets = cache(lambda real_index: citations.compute_citation_facets(papers.real_documents[real_index]))
    rows, summaries, total_passage_count = defaultdict(list), [], 0
    for index in indexes:
        document, source_number, target_number = (
            papers.randomize_metadata(index),
            index % papers.distinct_text_count + 1,
            index + 1,
        )
        checksums, passage_count = _copy_components_and_passages(
            transaction, source_number, target_number, f"{document.id}v1"
        )
        metadata_only = document.model_copy(update={"components": []})
        header = integrity.DocumentHeader(document=metadata_only, seals=checksums, files={}, pdf=None).model_dump_json()
        paper = integrity.build_summary(
            PaperWrite(document, fingerprint=f"{index:064}"), integrity.compute_sha256(header)
        )
        summary = paper.model_dump(mode="json")
        key_columns = {
            "tenant": transaction.tenant,
            "number": target_number,
            "paper": paper.id,
            "version": 1,
            "newest": True,
        }
        summaries.append(
            key_columns
            | {
                "size": sizes[source_number],
                "summary": summary,
                "checksum": integrity.compute_summary_checksum(summary),
            }
        )
        rows[schema.heads].append((target_number, header))
        rows[schema.fingerprints].append((paper.fingerprint, target_number))
        rows[schema.members].append((papers.get_corpus_name(index), paper.id, 1, target_number, True))
        rows[schema.facets] += [
            (target_number, *facet)
            for facet in compute_facets(paper, metadata_only) | get_citation_facets(index % len(papers.real_documents))
        ]
        writer.log_audit_event("stored", paper.id, 1, {"digest": paper.digest})
        total_passage_count += passage_count
    connection.execute(documents.insert(), summaries)
    for table, table_rows in rows.items():
        transaction.insert_rows(table, table_rows)
    writer.flush_changes()
    size = state.text_bytes + sum(summary["size"] for summary in summaries)
    transaction.update_rows(
        schema.tenants, last_document=indexes.stop, passages=state.passages + total_passage_count, text_bytes=size
    )
    if connection.dialect.name != "sqlite":
        connection.exec_driver_sql("SELECT udom_settle_index()")


def _copy_components_and_passages(
    transaction: Transaction, source_number: int, target_number: int, name: str
) -> tuple[str, int]:
    """Copy one document's text rows, and return the combined checksum of the copies and the passage count."""
    connection, tenant = transaction.connection, transaction.tenant
    parameters = {"tenant": tenant, "source": source_number, "target": target_number}
    insert_components = text(
        "INSERT INTO udom_components (tenant, document, ordinal, id, body, seal)"
        " SELECT tenant, :target, ordinal, id, body, "
        f"{_CHECKSUM_SQL[connection.dialect.name]} FROM udom_components {_SOURCE_FILTER_SQL}"
        " RETURNING ordinal, seal"
    )
    insert_passages = text(
        "INSERT INTO udom_passages (tenant, document, ordinal, shard, terms)"
        f" SELECT tenant, :target, ordinal, :shard, terms FROM udom_passages {_SOURCE_FILTER_SQL}"
    )
    checksums = dict(connection.execute(insert_components, parameters | {"name": name}).all())
    passage_count = connection.execute(
        insert_passages, parameters | {"shard": get_shard_prefix(tenant, target_number)}
    ).rowcount
    transaction.dialect.update_text_index(connection, tenant, target_number)
    return integrity.combine_checksums(map(checksums.get, sorted(checksums))), passage_count
