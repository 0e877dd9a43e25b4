"""Chooses the id under which a converted paper is stored, and moves a paper that holds that id wrongly."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from udom.conversion.similarity import get_used_digests
from udom.ingest.excerpts import is_better_claimant, is_compilation
from udom.ingest.identity import (
    Relation,
    SourcedDocument,
    compare_claimants,
    compare_downloads,
    compare_files,
    is_same_origin,
)
from udom.model import Document
from udom.sources.origin import OriginRecord, get_directory_names, has_same_location
from udom.store import CorruptionError, Paper, Writer
from udom.store.naming import (
    find_shadowing_papers,
    find_used_ids,
    generate_candidate_ids,
    is_fetched_by_id,
    is_reserved_name,
    parse_origin,
    rename_to_file_name,
)
from udom.store.records import format_paper_name
from udom.text.identifiers.arxiv import parse_arxiv_file_stem


@dataclass(frozen=True)
class StorageTarget:
    """Where a document is to be stored."""

    id: str
    version: int | None
    old: Paper | None = None  # what is stored there now
    relation: Relation = Relation.DISTINCT  # of the document to `old`
    remark: str | None = None  # why it does not get the id that it carries


@dataclass
class TargetResolver:
    """Chooses the storage target of each document within one write transaction."""

    writer: Writer
    batch_id: str
    on_rename: Callable[[Paper, Paper], None]  # called with a stored paper before and after it is moved

    def resolve_target(self, new: SourcedDocument, *, named_by_file: bool) -> StorageTarget:
        """Return the target for `new`. `named_by_file` says that its id is only its file's name."""
        document = new.document
        if is_fetched_by_id(new.origin):
            return self._claim_id(new) or StorageTarget(document.id, document.version)
        has_printed_id = not named_by_file
        by_name = self._resolve_file_name(new, has_printed_id=has_printed_id)
        # A source that is new to the paper may bring an id that it lacked.
        has_new_source = by_name.old is None or not get_used_digests(document).keys() <= set(by_name.old.sources)
        is_stored = by_name.relation is Relation.RECONVERSION and not has_new_source
        if is_stored or not (has_printed_id or document.aliases):
            return by_name
        printed_name = format_paper_name(document.id, document.version) if has_printed_id else document.aliases[0]
        is_named_after_id = (in_name := parse_arxiv_file_stem(new.origin["name"])) and in_name.id == document.id
        if has_printed_id and not is_named_after_id and is_compilation(document):
            reason = "a second paper begins in it"
        elif has_printed_id and document.version is None and is_reserved_name(self.writer.transaction, document.id):
            reason = "it does not say which of the stored paper's versions it is"
        elif (target := self._claim_id(new, by_id=has_printed_id)) is None:
            return StorageTarget(document.id, document.version) if has_printed_id else by_name
        elif target.relation is not Relation.DISTINCT:
            return target
        else:
            reason = "its content differs from that paper's"
        remark = f"it carries the id {printed_name}, but {reason}, so it is stored as a paper of its own"
        return StorageTarget(by_name.id, None, by_name.old, by_name.relation, remark)

    def rename_shadowing_papers(self, paper: Paper) -> None:
        """Move the papers whose file names spell the id, the version or an alias of `paper`."""
        for other in find_shadowing_papers(self.writer.transaction, paper):
            with suppress(CorruptionError):
                self.on_rename(other, rename_to_file_name(self.writer, other))

    def load_document(self, paper: Paper) -> Document | None:
        """Return the stored document, or None if it is damaged."""
        with suppress(CorruptionError):
            return self.writer.load_document(paper)
        return None

    def _claim_id(self, new: SourcedDocument, *, by_id: bool = True) -> StorageTarget | None:
        """Return the paper that keeps the id or an alias of `new`, or None if `new` may have them.

        A holder with other content is moved if `new` was fetched or is the better claimant.
        """
        document = new.document
        by_alias = self.writer.find_paper_by_alias(document.aliases) if document.aliases else None
        holder = by_alias if by_alias and by_alias.version == document.version else None
        for old in (holder, self._find_paper(document.id, document.version) if by_id else None):
            if old is None or self._find_paper(old.id, old.version) != old:  # it was moved as the alias's holder
                continue
            old_origin, old_document = parse_origin(old.origin), self.load_document(old)
            if old_document is None:  # storing the paper again repairs it
                return StorageTarget(old.id, old.version, old, Relation.REVISION)
            compare = (
                compare_downloads
                if is_fetched_by_id(new.origin) and is_fetched_by_id(old_origin)
                else compare_claimants
            )
            relation = compare(new, SourcedDocument(old_document, old_origin))
            if relation is Relation.REVISION and self._is_upload_of_this_batch(old):
                relation = Relation.DISTINCT
            if is_fetched_by_id(new.origin) and relation is Relation.DUPLICATE:  # it brings the catalogue's metadata
                relation = Relation.REVISION
            if relation is not Relation.DISTINCT or is_fetched_by_id(old_origin):
                return StorageTarget(old.id, old.version, old, relation)
            if not is_fetched_by_id(new.origin) and not is_better_claimant(document, old_document):
                return StorageTarget(old.id, old.version, old, relation)
            self.on_rename(old, rename_to_file_name(self.writer, old, document.aliases))
        return None

    def _resolve_file_name(self, new: SourcedDocument, *, has_printed_id: bool) -> StorageTarget:
        """Return the earlier form of this file among the ids for its name, or else the first free one."""
        ids = list(generate_candidate_ids(new.origin["name"], new.origin))
        used_ids = find_used_ids(self.writer.transaction, ids)
        stored = {paper_id: self._find_paper(paper_id, None) for paper_id in ids if paper_id in used_ids}
        matches = list(self._match_papers(new, filter(None, stored.values()), has_printed_id))
        if matches:
            return min(matches, key=lambda target: target.relation is not Relation.RECONVERSION)
        if target := self._find_paper_named_after_directory(new):
            return target
        # A rejected paper keeps its id, or another would take over its corpora and cancel its rejection.
        free_ids = {
            paper_id: self._get_rejected_origin(paper_id) if paper_id in used_ids else OriginRecord()
            for paper_id in ids
            if stored.get(paper_id) is None and not is_reserved_name(self.writer.transaction, paper_id)
        }
        for paper_id, origin in free_ids.items():
            if origin and is_same_origin(new.origin, origin):
                return StorageTarget(paper_id, None)
        for paper_id, origin in free_ids.items():
            if not origin:
                return StorageTarget(paper_id, None)
        return StorageTarget(ids[-1], None, stored.get(ids[-1]), Relation.REVISION)

    def _find_paper_named_after_directory(self, new: SourcedDocument) -> StorageTarget | None:
        """Return the paper that was converted from the same file while it was the only paper of its directory."""
        for name in get_directory_names(new.origin):
            for paper_id in sorted(find_used_ids(self.writer.transaction, [*generate_candidate_ids(name, new.origin)])):
                old = self._find_paper(paper_id, None)
                if old and has_same_location(new.origin, parse_origin(old.origin)):
                    for target in self._match_papers(new, [old], has_printed_id=False):
                        if target.relation is Relation.RECONVERSION:
                            return target
        return None

    def _match_papers(
        self, new: SourcedDocument, papers: Iterable[Paper], has_printed_id: bool
    ) -> Iterable[StorageTarget]:
        for old in papers:
            origin = parse_origin(old.origin)
            if (document := self.load_document(old)) is None:
                relation = Relation.REVISION if is_same_origin(new.origin, origin) else Relation.DISTINCT
            else:
                relation = compare_files(new, SourcedDocument(document, origin), has_printed_id=has_printed_id)
            if relation is Relation.RECONVERSION or (
                relation is Relation.REVISION and not self._is_upload_of_this_batch(old)
            ):
                yield StorageTarget(old.id, None, old, relation)

    def _is_upload_of_this_batch(self, paper: Paper) -> bool:
        """Return whether this batch uploaded `paper`. Files that are uploaded together never revise each other."""
        origin = parse_origin(paper.origin)
        if origin.get("kind") != "local" or "url" not in origin:
            return False
        event = self.writer.find_last_event("stored", paper.id, paper.version)
        return event is not None and event.batch == self.batch_id

    def _get_rejected_origin(self, paper_id: str) -> OriginRecord:
        """Return the origin of the rejected paper with this id. It is empty if there is none."""
        review = self.writer.find_review(paper_id, None)
        event = (
            self.writer.find_last_event("stored", paper_id, None) if review and review.status == "rejected" else None
        )
        return parse_origin(event.details["origin"]) if event else {}

    def _find_paper(self, paper_id: str, version: int | None) -> Paper | None:
        """Return the stored paper. A damaged one counts as absent, so that storing it again repairs it."""
        with suppress(CorruptionError):
            return self.writer.find_paper_version(paper_id, version)
        return None
