"""Integrity verification of all of a tenant's stored data."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from udom.model import content_hash
from udom.store import audit, integrity, papers
from udom.store.database import Transaction
from udom.store.errors import CorruptionError
from udom.store.preparation import compute_facets
from udom.store.records import VerificationResult, format_paper_name
from udom.store.schema import documents, facets, passages
from udom.store.search.keyword.index import iter_keyword_passages

_INDEX_REVISION = "0003"  # the latest migration that rebuilds search entries
_log = logging.getLogger("udom.store")


def verify_tenant(transaction: Transaction, on_progress: Callable[[], None]) -> VerificationResult:
    """Verify the tenant's audit trail, papers, files and search entries. `on_progress` is called for each paper."""
    result = VerificationResult()
    has_current_index = (transaction.dialect.get_revision(transaction.connection) or "") >= _INDEX_REVISION
    if not has_current_index:
        _log.warning("the search entries are not checked, since the store has not been migrated")
    expected_digests = _verify_audit_trail(transaction, result)
    valid_file_hashes: set[str] = set()
    query = transaction.build_select(documents, documents.c.number, documents.c.paper, documents.c.version)
    rows = transaction.fetch_rows(query.add_columns(documents.c.newest).order_by(documents.c.number))
    newest_versions = dict(sorted((row.paper, row.version) for row in rows))
    for number, paper, version, newest in rows:
        on_progress()
        result.papers += 1
        if newest != (version == newest_versions[paper]):
            result.faults.append(
                f"{format_paper_name(paper, version)} is wrongly marked as {'new' if newest else 'old'}"
            )
        digest = expected_digests.pop((paper, version), None)
        with _record_corruption(result):
            (paper_row,) = papers.find_paper_rows(transaction, documents.c.number == number)
            if paper_row.paper.digest != digest:
                result.faults.append(f"{paper_row.paper.name} is not the document that the audit trail records")
            for path, file_hash in papers.get_file_hashes(papers.load_header(transaction, paper_row)).items():
                if file_hash not in valid_file_hashes:
                    with _record_corruption(result):
                        papers.load_file_by_hash(transaction, paper_row.paper, path, file_hash)
                        valid_file_hashes.add(file_hash)
            _verify_components(transaction, paper_row, result, check_index=has_current_index)
    result.files = len(valid_file_hashes)
    result.faults += [
        f"{format_paper_name(*key)} is missing, though the audit trail records no removal" for key in expected_digests
    ]
    return result


@contextmanager
def _record_corruption(result: VerificationResult) -> Iterator[None]:
    """Catch a `CorruptionError` in the block and append its message to `result.faults`."""
    try:
        yield
    except CorruptionError as error:
        result.faults.append(str(error))


def _verify_audit_trail(transaction: Transaction, result: VerificationResult) -> dict[tuple[str, int], str]:
    """Verify the audit hash chain, and return the digest of each paper version that it records as stored."""
    expected_digests: dict[tuple[str, int], str] = {}
    sequence, previous_hash = 0, ""
    for row in audit.iter_event_rows(transaction):
        result.events += 1
        with _record_corruption(result):
            event = audit.verify_and_parse_event(row)
            if (event.sequence, event.previous) != (sequence + 1, previous_hash):
                result.faults.append(f"the audit trail is broken before event {event.sequence}")
            key = (event.paper or "", event.version or 0)
            if event.action == "stored":
                expected_digests[key] = event.details["digest"]
            elif event.action == "removed":
                expected_digests.pop(key, None)
        sequence, previous_hash = row.sequence, row.hash
    state = transaction.get_tenant_row()
    if (sequence, previous_hash) != (state.events, state.last_event):
        result.faults.append(f"the audit trail does not end with the recorded last event, {state.events}")
    return expected_digests


def _verify_components(
    transaction: Transaction, paper_row: papers.PaperRow, result: VerificationResult, *, check_index: bool
) -> None:
    paper = paper_row.paper
    result.components += paper.components
    try:
        document = papers.load_document(transaction, paper_row)
    except CorruptionError as first_error:  # report every corrupted component, not only the first
        for row in papers.fetch_component_rows(transaction, paper_row):
            with _record_corruption(result):
                integrity.verify_and_parse_component(paper, row)
        if str(first_error) not in result.faults:
            raise
        return
    for component in document.components:
        if component.hash != content_hash(component):
            result.faults.append(f"component {component.id} of {paper.name} was stored with a wrong hash")
    if not check_index:
        return
    passage_query = transaction.build_select(passages, passages.c.ordinal, passages.c.terms)
    facet_query = transaction.build_select(facets, facets.c.kind, facets.c.value, facets.c.position)
    for query, expected_rows in (
        (passage_query.where(passages.c.document == paper_row.number), set(iter_keyword_passages(document))),
        (facet_query.where(facets.c.document == paper_row.number), compute_facets(paper, document)),
    ):
        if set(map(tuple, transaction.fetch_rows(query))) != expected_rows:
            raise CorruptionError(f"the search entries of {paper.name} do not match its content")
