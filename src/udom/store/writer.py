"""`Writer`, which makes every change to the store."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import ColumnElement, Table, func

from udom.model import Document
from udom.store import audit, integrity, papers, schema
from udom.store.batch_outcomes import find_outcome
from udom.store.columns import replace_unstorable_characters, to_json_record
from udom.store.database import Transaction
from udom.store.errors import CorruptionError, RecordNotFoundError
from udom.store.preparation import PreparedPaper, prepare_paper
from udom.store.records import (
    AuditEvent,
    Batch,
    Outcome,
    Paper,
    PaperWrite,
    Review,
    ReviewStatus,
    format_paper_name,
    get_utc_now,
)
from udom.store.schema import attachments, batches, documents, files, fingerprints, members, outcomes, reviews
from udom.store.search.keyword.index import KeywordIndexer
from udom.store.selection import build_corpus_query


class Writer:
    """A write transaction, from `Store.open_writer`.

    A tenant has one writer at a time, so what it reads stays valid until it ends.
    """

    def __init__(self, transaction: Transaction, batch_id: str | None) -> None:
        self.transaction = transaction
        self._batch_id = batch_id
        state = transaction.get_tenant_row(lock=True)
        self._event_count: int = state.events
        self._last_event_hash: str = state.last_event
        self._last_document_number: int = state.last_document
        self._passage_count: int = state.passages
        self._byte_counts = {"text_bytes": state.text_bytes, "file_bytes": state.file_bytes}
        self._indexer = KeywordIndexer(transaction)
        self._erased_versions: set[tuple[str, int | None]] = set()  # those whose content was deleted
        self.has_deleted_documents = False

    def find_paper_version(self, paper_id: str, version: int | None) -> Paper | None:
        """Return exactly this version, or None. A `version` of None means the unversioned paper."""
        return next(
            (
                paper_row.paper
                for paper_row in papers.find_paper_rows(
                    self.transaction, papers.build_version_condition(paper_id, version)
                )
            ),
            None,
        )

    def load_paper_write(self, paper: Paper) -> PaperWrite:
        """Load `paper` as a `PaperWrite` that would store it again, without its review causes."""
        (paper_row,) = papers.find_paper_rows(self.transaction, papers.build_version_condition(paper.id, paper.version))
        files = papers.load_all_files(self.transaction, paper_row)
        return PaperWrite(
            papers.load_document(self.transaction, paper_row),
            files={path: content for path, content in files.items() if path is not None},
            pdf=files.get(None),
            fingerprint=paper.fingerprint,
            origin=paper.origin,
            provenance=paper.provenance,
        )

    def load_document(self, paper: Paper) -> Document:
        (paper_row,) = papers.find_paper_rows(self.transaction, papers.build_version_condition(paper.id, paper.version))
        return papers.load_document(self.transaction, paper_row)

    def find_review(self, paper_id: str, version: int | None) -> Review | None:
        query = self.transaction.build_select(reviews, reviews.c.record)
        records = self.transaction.fetch_scalars(
            query.where(*_build_key_conditions(reviews, paper=paper_id, version=version or 0))
        )
        return next(map(Review.model_validate, records), None)

    def find_last_event(self, action: str, paper_id: str, version: int | None) -> AuditEvent | None:
        """Return the latest audit event with `action` for this version of a paper, or None."""
        rows = self.transaction.fetch_rows(
            audit.select_events_after(self.transaction, 0, None).where(schema.audit.c.paper == paper_id)
        )
        events = map(audit.verify_and_parse_event, reversed(rows))
        return next((event for event in events if (event.action, event.version) == (action, version)), None)

    def find_paper_by_alias(self, aliases: Sequence[str]) -> Paper | None:
        return papers.find_by_alias(self.transaction, aliases)

    def find_outcome(self, batch_id: str, input_name: str) -> Outcome | None:
        return find_outcome(self.transaction, batch_id, input_name)

    def put_paper(self, paper_write: PaperWrite | PreparedPaper, *, corpus: str | None = None) -> Paper:
        """Store a paper, replacing any with the same id and version, and return its summary.

        The replaced paper's corpus memberships are kept; its review is not.
        """
        prepared = prepare_paper(paper_write) if isinstance(paper_write, PaperWrite) else paper_write
        transaction, serialized = self.transaction, prepared.serialized
        paper, key = serialized.paper, {"paper": serialized.paper.id, "version": serialized.paper.version or 0}
        self._last_document_number = number = self._last_document_number + 1
        self._attach_files(number, serialized.files_by_hash)
        for old_number in transaction.fetch_scalars(
            transaction.build_select(documents, documents.c.number).where(*_build_key_conditions(documents, **key))
        ):
            if not self._has_same_sources(old_number, paper):
                self._erased_versions.add((paper.id, paper.version))
            self._delete_document(old_number)
        summary = paper.model_dump(mode="json")
        checksum = integrity.compute_summary_checksum(summary)
        transaction.insert_row(
            documents,
            number=number,
            newest=False,
            **key,
            size=serialized.size_bytes,
            summary=summary,
            checksum=checksum,
        )
        self._byte_counts["text_bytes"] += serialized.size_bytes
        if paper.fingerprint:
            transaction.insert_row(fingerprints, fingerprint=paper.fingerprint, document=number)
        transaction.insert_row(schema.heads, document=number, body=serialized.header_json)
        transaction.insert_rows(schema.components, [(number, *row) for row in serialized.components])
        transaction.insert_rows(schema.facets, [(number, *facet) for facet in prepared.facets])
        transaction.update_rows(members, *_build_key_conditions(members, **key), document=number)
        self._indexer.add_document(number, prepared.passages, prepared.term_counts)
        self._update_newest_flags(documents, paper=paper.id)
        self.set_review_causes(paper.id, paper.version, prepared.causes)
        if corpus is not None:
            self._insert_membership(corpus, number, paper.id, paper.version or 0)
        summary_fields = paper.model_dump(include={"digest", "fingerprint", "origin", "provenance", "grade", "score"})
        details = {"sources": prepared.sources, "corpus": corpus, "causes": list(prepared.causes)}
        self.log_audit_event("stored", paper.id, paper.version, summary_fields | details)
        return paper

    def remove_paper(self, name: str, *, corpus: str | None = None) -> list[str]:
        """Remove the version that `name` gives, or all versions if it gives none, and return their names.

        With `corpus`, they are removed only from that corpus.
        """
        removed = []
        for row in papers.find_version_rows(self.transaction, name):
            if corpus is None:
                self.remove_version(row.paper, row.version or None)
            elif self._delete_memberships(row.paper, row.version, corpus=corpus):
                self.log_audit_event("left_corpus", row.paper, row.version or None, {"corpus": corpus})
            else:
                continue
            removed.append(format_paper_name(row.paper, row.version))
        if not removed:
            raise RecordNotFoundError(f"{name} is not in the corpus {corpus!r}")
        return removed

    def remove_version(self, paper_id: str, version: int | None) -> None:
        """Remove exactly this version from the store and its corpora. A rejected review stays, without its messages."""
        self._delete_document(self._get_document_number(paper_id, version))
        self._erased_versions.add((paper_id, version))
        key = {"paper": paper_id, "version": version or 0}
        self.transaction.delete_rows(reviews, *_build_key_conditions(reviews, **key), reviews.c.status != "rejected")
        if rejection := self.find_review(paper_id, version):
            self._save_review(rejection.model_copy(update={"causes": dict.fromkeys(rejection.causes, "")}))
        self._update_newest_flags(documents, paper=paper_id)
        self.log_audit_event(
            "removed", paper_id, version, {"corpora": self._delete_memberships(paper_id, version or 0)}
        )

    def add_to_corpus(self, corpus: str, paper_id: str, version: int | None) -> None:
        """Add a stored paper to `corpus`, unless it is a member already. A corpus exists while it has a member."""
        if self._insert_membership(corpus, self._get_document_number(paper_id, version), paper_id, version or 0):
            self.log_audit_event("joined_corpus", paper_id, version, {"corpus": corpus})

    def remove_corpus(self, corpus: str) -> None:
        """Remove `corpus`. Its papers stay in the store."""
        build_corpus_query(self.transaction, corpus)
        self.transaction.delete_rows(members, members.c.corpus == corpus)
        self.log_audit_event("removed_corpus", details={"corpus": corpus})

    def set_review_causes(self, paper_id: str, version: int | None, causes: Mapping[str, str]) -> None:
        """Open a review of the paper with `causes` and their messages, or delete its review if `causes` is empty."""
        if causes:
            self._save_review(Review(paper=paper_id, version=version, causes=replace_unstorable_characters({**causes})))
        else:
            self.transaction.delete_rows(reviews, *_build_key_conditions(reviews, paper=paper_id, version=version or 0))

    def record_review_decision(
        self, paper_id: str, version: int | None, status: ReviewStatus, note: str = ""
    ) -> Review:
        """Set the status and note of a paper's review, and return it. A rejection is kept after the paper's removal."""
        if review := self.find_review(paper_id, version):
            review = review.model_copy(
                update={"status": status, "note": replace_unstorable_characters(note), "updated_at": get_utc_now()}
            )
            self._save_review(review)
            self.log_audit_event("reviewed", paper_id, version, {"status": status, "note": note})
            return review
        raise RecordNotFoundError(f"{format_paper_name(paper_id, version)} is not in the review queue")

    def save_batch(self, batch: Batch) -> None:
        """Insert or replace the record of `batch`."""
        key = {"id": integrity.validate_name("a batch's id", batch.id)}
        started = f"{batch.started_at.timestamp():020.6f}"
        self.transaction.upsert_row(
            batches, key, key=batch.key, started_at=started, record=to_json_record(batch.model_dump())
        )
        self._append_event("batch", None, None, batch.id, {"status": batch.status, "corpus": batch.corpus})

    def save_outcome(self, batch_id: str, outcome: Outcome) -> None:
        """Save `outcome` in a batch, replacing any earlier outcome of the same input."""
        key = {"batch": batch_id, "input_hash": integrity.compute_sha256(outcome.input)}
        self.transaction.upsert_row(outcomes, key, record=to_json_record(outcome.model_dump()))

    def remove_batch(self, batch_id: str) -> None:
        """Delete the record and outcomes of a batch. Its papers and audit events stay."""
        if not self.transaction.delete_rows(batches, batches.c.id == batch_id):
            raise RecordNotFoundError(f"there is no batch {batch_id!r}")
        self.transaction.delete_rows(outcomes, outcomes.c.batch == batch_id)
        self._append_event("removed_batch", None, None, batch_id, {})

    def log_audit_event(
        self, action: str, paper: str | None = None, version: int | None = None, details: Mapping[str, Any] = {}
    ) -> None:
        """Append an event to the audit trail. The other methods append their events themselves."""
        self._append_event(action, paper, version, self._batch_id, details)

    def flush_changes(self) -> int:
        """Write the pending index changes and tenant counters, and return the number of audit events.

        `Store.open_writer` calls it before the commit.
        """
        self._indexer.flush_term_counts()
        if self._erased_versions:
            self._redact_outcomes()
        counters = {
            "events": self._event_count,
            "last_event": self._last_event_hash,
            "last_document": self._last_document_number,
        }
        self.transaction.update_rows(
            schema.tenants,
            **counters,
            **self._byte_counts,
            passages=self._passage_count + self._indexer.passage_count_change,
        )
        return self._event_count

    def _append_event(
        self, action: str, paper: str | None, version: int | None, batch_id: str | None, details: Mapping[str, Any]
    ) -> None:
        fields = replace_unstorable_characters(
            {"action": action, "paper": paper, "version": version, "batch": batch_id, "details": {**details}}
        )
        # The messages of a conversion's causes may quote the paper, and an event can never be erased.
        fields["details"].get("provenance", fields["details"]).get("measures", {}).pop("causes", None)
        event = AuditEvent(sequence=self._event_count + 1, at=get_utc_now(), previous=self._last_event_hash, **fields)
        self._event_count, self._last_event_hash = event.sequence, audit.append_event(self.transaction, event)

    def _get_document_number(self, paper_id: str, version: int | None) -> int:
        query = self.transaction.build_select(documents, documents.c.number).where(
            papers.build_version_condition(paper_id, version)
        )
        for number in self.transaction.fetch_scalars(query):
            return int(number)
        raise RecordNotFoundError(f"no paper {format_paper_name(paper_id, version)!r} is stored")

    def _attach_files(self, document_number: int, files_by_hash: Mapping[str, bytes]) -> None:
        transaction = self.transaction
        for digest, content in files_by_hash.items():
            # Comparing the bytes is cheap, and lets storing a paper again repair a corrupted file.
            query = transaction.build_select(files, files.c.content == content).where(files.c.sha256 == digest)
            comparisons = transaction.fetch_scalars(query)
            self._byte_counts["file_bytes"] += 0 if comparisons else len(content)
            if not any(comparisons):
                transaction.upsert_row(files, {"sha256": digest}, content=content)
        transaction.insert_rows(attachments, [(document_number, digest) for digest in files_by_hash])

    def _delete_document(self, document_number: int) -> None:
        transaction = self.transaction
        transaction.dialect.begin_deletion(transaction.connection)
        self.has_deleted_documents = True
        self._indexer.remove_document(document_number)
        hashes = transaction.build_select(attachments, attachments.c.sha256)
        is_shared = hashes.where(
            attachments.c.sha256 == files.c.sha256, attachments.c.document != document_number
        ).exists()
        unshared_conditions = files.c.sha256.in_(hashes.where(attachments.c.document == document_number)), ~is_shared
        lengths = transaction.build_select(files, func.length(files.c.content)).where(*unshared_conditions)
        self._byte_counts["file_bytes"] -= sum(transaction.fetch_scalars(lengths))
        transaction.delete_rows(files, *unshared_conditions)
        sizes = transaction.build_select(documents, documents.c.size).where(documents.c.number == document_number)
        self._byte_counts["text_bytes"] -= sum(transaction.fetch_scalars(sizes))
        for table in (attachments, fingerprints, schema.facets, schema.components, schema.heads):
            transaction.delete_rows(table, table.c.document == document_number)
        transaction.delete_rows(documents, documents.c.number == document_number)

    def _has_same_sources(self, number: int, paper: Paper) -> bool:
        """Return whether document `number` was converted from the same bytes as `paper`, as in a reconversion."""
        with suppress(CorruptionError, ValueError):
            (paper_row,) = papers.find_paper_rows(self.transaction, documents.c.number == number)
            old_digests, new_digests = (
                json.loads(summary.origin).get("digests") for summary in (paper_row.paper, paper)
            )
            return bool(old_digests) and old_digests == new_digests
        return False

    def _redact_outcomes(self) -> None:
        """Clear the title and the messages, which may quote the text, from the outcomes of the erased versions."""
        transaction = self.transaction
        paper_id = outcomes.c.record["paper"].as_string()
        paper_ids = {paper for paper, _ in self._erased_versions}
        for row in transaction.fetch_rows(transaction.build_select(outcomes).where(paper_id.in_(paper_ids))):
            outcome = Outcome.model_validate(row.record)
            if (outcome.paper, outcome.version) in self._erased_versions and row.batch != self._batch_id:
                causes = dict.fromkeys(outcome.details.get("causes", {}), "")
                outcome.details |= {"title": None, "causes": causes, "remarks": []}
                self.save_outcome(row.batch, outcome)

    def _insert_membership(self, corpus: str, document_number: int, paper_id: str, version: int) -> bool:
        """Add a paper version to `corpus`. Return False if it was already a member."""
        key = {"corpus": integrity.validate_name("a corpus's name", corpus), "paper": paper_id, "version": version}
        if self.transaction.fetch_rows(
            self.transaction.build_select(members).where(*_build_key_conditions(members, **key))
        ):
            return False
        self.transaction.insert_row(members, **key, document=document_number, newest=False)
        self._update_newest_flags(members, paper=paper_id, corpus=corpus)
        return True

    def _delete_memberships(self, paper_id: str, version: int, **column_filters: str) -> list[str]:
        """Remove a paper version from the corpora that match `column_filters`, and return their names."""
        conditions = _build_key_conditions(members, paper=paper_id, version=version, **column_filters)
        corpora = self.transaction.fetch_scalars(
            self.transaction.build_select(members, members.c.corpus).where(*conditions)
        )
        self.transaction.delete_rows(members, *conditions)
        for corpus in corpora:
            self._update_newest_flags(members, paper=paper_id, corpus=corpus)
        return sorted(corpora)

    def _update_newest_flags(self, table: Table, **key: str) -> None:
        versions = self.transaction.fetch_scalars(
            self.transaction.build_select(table, table.c.version).where(*_build_key_conditions(table, **key))
        )
        self.transaction.update_rows(
            table, *_build_key_conditions(table, **key), newest=table.c.version == max(versions, default=0)
        )

    def _save_review(self, review: Review) -> None:
        key = {"paper": review.paper, "version": review.version or 0}
        self.transaction.upsert_row(reviews, key, status=review.status, record=to_json_record(review.model_dump()))


def _build_key_conditions(table: Table, **key: object) -> list[ColumnElement[bool]]:
    return [table.c[name] == value for name, value in key.items()]
