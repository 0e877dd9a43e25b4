"""Decides whether and under which id each converted paper is stored, inside the write transaction."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from udom.conversion.quality_rank import QualityRank
from udom.ingest.id_assignment import StorageTarget, TargetResolver
from udom.ingest.identity import Relation, SourcedDocument
from udom.ingest.paper_ingester import IngestOptions, PendingPaper
from udom.ingest.report import Item
from udom.model import Document
from udom.store import (
    CorruptionError,
    DatabaseUnreachableError,
    NewerSchemaError,
    Outcome,
    Paper,
    PaperWrite,
    PreparedPaper,
    Store,
    StoreError,
    StoreFullError,
    Writer,
    prepare_paper,
)
from udom.store.naming import find_outcomes, is_fetched_by_id
from udom.store.papers import find_by_fingerprint
from udom.text.identifiers.arxiv import ArxivId


def commit_papers(
    store: Store,
    batch_id: str,
    options: IngestOptions,
    pending_papers: Sequence[tuple[int, PendingPaper]],
    *,
    is_retry: bool = False,
) -> list[Item]:
    """Commit `pending_papers`, each with its input index, in one transaction, and return their outcomes.

    If the store raises an error, each paper is retried alone, so a bad paper fails no other and a transient error fails
    none.
    """
    try:
        # Preparing rows needs no database, so it is done before the tenant's write lock is acquired.
        prepared_papers = [
            (index, pending, prepare_paper(pending.entry) if pending.entry else None)
            for index, pending in pending_papers
        ]
        with store.open_writer(batch_id) as writer:
            return _Committer(writer, batch_id, options).commit_papers(prepared_papers)
    except StoreFullError, DatabaseUnreachableError, NewerSchemaError:
        raise
    except StoreError as error:
        if not is_retry:
            return [
                item
                for pending in pending_papers
                for item in commit_papers(store, batch_id, options, [pending], is_retry=True)
            ]
        ((index, failed_paper),) = pending_papers
        item = Item(input=failed_paper.item.input, status="failed", causes={"not_stored": str(error)})
    with store.open_writer(batch_id) as writer:
        return [_find_recorded_item(index, batch_id, writer) or _save_item(index, item, batch_id, writer)]


def _find_recorded_item(index: int, batch_id: str, writer: Writer) -> Item | None:
    """Return the recorded outcome of the input at `index`, if any. A redelivered paper keeps its first outcome."""
    outcome = writer.find_outcome(batch_id, str(index + 1))
    return Item.model_validate(outcome.details) if outcome else None


def _save_item(index: int, item: Item, batch_id: str, writer: Writer) -> Item:
    """Save `item` as the outcome of the input at `index`, and return it with its number."""
    item = item.model_copy(update={"number": index + 1})
    details = item.model_dump(mode="json")
    outcome = Outcome(
        input=str(item.number), status=item.status, paper=item.paper, version=item.version, details=details
    )
    writer.save_outcome(batch_id, outcome)
    return item


class _Committer:
    """Stores the papers of one transaction."""

    def __init__(self, writer: Writer, batch_id: str, options: IngestOptions) -> None:
        self._writer, self._batch_id, self._options = writer, batch_id, options
        self._resolver = TargetResolver(writer, batch_id, self._record_rename)
        self._items: list[Item] = []
        self._rename_remarks: list[str] = []

    def commit_papers(self, papers: Sequence[tuple[int, PendingPaper, PreparedPaper | None]]) -> list[Item]:
        for index, pending, prepared in papers:
            item = _find_recorded_item(index, self._batch_id, self._writer)
            item = item or _save_item(index, self._commit_paper(pending, prepared), self._batch_id, self._writer)
            self._items.append(item)
        return self._items

    def _commit_paper(self, pending: PendingPaper, prepared: PreparedPaper | None) -> Item:
        item, self._rename_remarks = pending.item, []
        if pending.entry and prepared:
            item = self._store_paper(pending, pending.entry, prepared)
        elif pending.withdrawal:
            self._mark_withdrawn_versions(pending.withdrawal)
        elif pending.fingerprint:  # the unchanged paper may have been renamed since it was looked up
            for paper in find_by_fingerprint(self._writer.transaction, pending.fingerprint)[:1]:
                item = item.model_copy(update={"paper": paper.id, "version": paper.version})
        if item.paper and self._options.corpus and item.status in ("unchanged", "regression"):
            self._writer.add_to_corpus(self._options.corpus, item.paper, item.version)
        return item.model_copy(update={"remarks": item.remarks + self._rename_remarks})

    def _store_paper(self, pending: PendingPaper, entry: PaperWrite, prepared: PreparedPaper) -> Item:
        """Store the document unless it is a duplicate or a regression, and return its outcome."""
        writer, options, document = self._writer, self._options, entry.document
        new = SourcedDocument(document, pending.origin_record)
        target = self._resolver.resolve_target(new, named_by_file=pending.named_by_file)
        old, remarks = target.old, [*pending.item.remarks, *filter(None, [target.remark])]
        item = pending.item.model_copy(update={"paper": target.id, "version": target.version, "remarks": remarks})
        is_repeated = old and old.fingerprint == entry.fingerprint  # repeated input, or a concurrent batch
        if (is_repeated or target.relation is Relation.DUPLICATE) and not options.force:
            return item.model_copy(update={"status": "unchanged"})
        if old and not options.allow_worse and (reason := _find_regression(item, document, old, target.relation)):
            writer.log_audit_event("regression", old.id, old.version, {"reason": reason, **entry.provenance})
            if document.retracted and not old.retracted:
                self._mark_retracted(old)
            return item.model_copy(update={"status": "regression", "causes": {"regression": reason}})

        changes: dict[str, object] = {
            "id": target.id,
            "version": target.version,
            "aliases": self._merge_aliases(new, target),
            "retracted": document.retracted or bool(old and old.retracted),
        }
        is_as_prepared = all(getattr(document, name) == value for name, value in changes.items())
        review = writer.find_review(target.id, target.version)
        paper_write = prepared if is_as_prepared else replace(entry, document=document.model_copy(update=changes))
        stored = writer.put_paper(paper_write, corpus=options.corpus)
        self._resolver.rename_shadowing_papers(stored)
        if old is None:
            if review and review.status == "rejected":
                self._restore_corpora(stored)
            return item
        if old.digest != stored.digest:
            return item.model_copy(update={"status": "replaced"})
        if review and review.status == "accepted" and entry.causes:  # the accepted document is unchanged
            writer.record_review_decision(target.id, target.version, "accepted", review.note)
        return item.model_copy(update={"status": "unchanged"})

    def _merge_aliases(self, new: SourcedDocument, target: StorageTarget) -> list[str]:
        """Return the aliases of both the new and the old document. A file gets none that name another paper."""
        aliases = new.document.aliases
        if not is_fetched_by_id(new.origin):
            holders = filter(None, (self._writer.find_paper_by_alias([alias]) for alias in aliases))
            aliases = [] if any(holder.id != target.id for holder in holders) else aliases
        return list(dict.fromkeys(aliases + (target.old.aliases if target.old else [])))

    def _record_rename(self, old: Paper, new: Paper) -> None:
        """Update the outcomes of this batch that name `old`, and add a remark to the current outcome."""
        if old.name == new.name:
            self._rename_remarks.append(f"{old.name} has other content, and no longer has this paper's ids")
            return
        self._rename_remarks.append(f"the paper that was stored as {old.name} has other content, and is now {new.name}")

        def rename_item(item: Item) -> Item:
            has_old_name = (item.paper, item.version) == (old.id, old.version) and item.status != "rejected"
            return item.model_copy(update={"paper": new.id, "version": None}) if has_old_name else item

        self._items = [*map(rename_item, self._items)]
        for outcome in find_outcomes(self._writer.transaction, self._batch_id, old):
            item = rename_item(Item.model_validate(outcome.details))
            _save_item(item.number - 1, item, self._batch_id, self._writer)

    def _mark_withdrawn_versions(self, notice: ArxivId) -> None:
        """Set `retracted` on each stored version that precedes the withdrawal `notice`."""
        for version in (None, *range(1, notice.version or 1)):
            with suppress(CorruptionError):
                if (paper := self._writer.find_paper_version(notice.id, version)) and not paper.retracted:
                    self._mark_retracted(paper)

    def _mark_retracted(self, old: Paper) -> None:
        """Set `retracted` on the stored document, which stays because it is the better one."""
        with suppress(CorruptionError):
            entry = self._writer.load_paper_write(old)
            entry.document.retracted = True
            self._writer.put_paper(replace(entry, causes=old.provenance.get("measures", {}).get("causes", {})))

    def _restore_corpora(self, paper: Paper) -> None:
        """Add a paper that was rejected and is stored again to the corpora that it was removed from."""
        removal = self._writer.find_last_event("removed", paper.id, paper.version)
        for corpus in removal.details.get("corpora", []) if removal else []:
            self._writer.add_to_corpus(corpus, paper.id, paper.version)


def _find_regression(item: Item, document: Document, old: Paper, relation: Relation) -> str | None:
    """Return why `document` must not replace `old`, if so. Scores compare only conversions of the same content."""
    if relation is Relation.FRAGMENT:
        return "it has under half of the stored article's text"
    if relation is Relation.REVISION:
        return None
    quality = document.quality
    new = QualityRank(item.sources, quality.coverage, quality.grade, quality.overall)
    return new.describe_regression(QualityRank(old.sources, old.coverage, old.grade, old.score))
