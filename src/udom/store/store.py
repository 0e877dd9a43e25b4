"""`Store`, the entry point of the package."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import func, true

from udom.model import Component, Document
from udom.store import papers, selection
from udom.store.access import apply_pagination, validate_pagination
from udom.store.database import Transaction
from udom.store.history import HistoryStore
from udom.store.records import CitedWork, Citing, Corpus, Filters, Hit, ImportResult, Located, Paper, VerificationResult
from udom.store.schema import documents, members

_NO_FILTERS = Filters()


class Store(HistoryStore):
    """One tenant's view of a SQLite file (a `Path`) or a PostgreSQL database (a URL). Threads may share it.

    A paper's `name` is its id, which means its newest version, or its id and version, as in "1706.03762v5".
    """

    def remove_paper(self, name: str, *, corpus: str | None = None) -> list[str]:
        """Remove a paper as `Writer.remove_paper` does, in a transaction of its own that also works on a full disk."""
        return self.run_deletion(lambda writer: writer.remove_paper(name, corpus=corpus))

    # Papers

    def get_paper(self, name: str) -> Paper:
        return self.run_read(lambda transaction: papers.resolve_paper_name(transaction, name).paper)

    def find_papers_by_name(self, name: str) -> list[Paper]:
        """Return the newest versions whose id, DOI, alias or full title is `name`, ignoring case and punctuation."""
        return self.run_read(lambda transaction: papers.find_by_name(transaction, name))

    def load_document(self, name: str) -> Document:
        return self.run_read(
            lambda transaction: papers.load_document(transaction, papers.resolve_paper_name(transaction, name))
        )

    def load_component(self, name: str, component_id: str) -> Located:
        return self.run_read(
            lambda transaction: papers.load_component(
                transaction, papers.resolve_paper_name(transaction, name), component_id
            )
        )

    def load_document_header(self, name: str) -> Document:
        """Return the document of the paper `name` without its components."""
        return self.run_read(
            lambda transaction: papers.load_header(transaction, papers.resolve_paper_name(transaction, name)).document
        )

    def load_section(self, name: str, heading_id: str) -> list[Component]:
        """Return the heading `heading_id` and all components under it, or only that component if it is no heading."""
        return self.run_read(
            lambda transaction: papers.load_section(
                transaction, papers.resolve_paper_name(transaction, name), heading_id
            )
        )

    def load_file(self, name: str, path: str) -> bytes:
        """Return the content of the image at `path`, which is one of the paths in a figure's `images`."""
        return self.run_read(
            lambda transaction: papers.load_file(transaction, papers.resolve_paper_name(transaction, name), path)
        )

    def load_pdf(self, name: str) -> bytes:
        return self.run_read(
            lambda transaction: papers.load_file(transaction, papers.resolve_paper_name(transaction, name), None)
        )

    def list_papers(
        self, filters: Filters = _NO_FILTERS, *, all_versions: bool = False, limit: int | None = None, offset: int = 0
    ) -> list[Paper]:
        """Return the papers that match `filters`, sorted by id and version."""

        def fetch_papers(transaction: Transaction) -> list[Paper]:
            query = transaction.build_select(documents).where(
                *selection.build_filter_conditions(transaction, filters, all_versions=all_versions)
            )
            query = apply_pagination(query.order_by(documents.c.paper, documents.c.version), limit, offset)
            return [paper_row.paper for paper_row in papers.fetch_paper_rows(transaction, query)]

        return self.run_read(fetch_papers)

    def count_papers(self, filters: Filters = _NO_FILTERS, *, all_versions: bool = False) -> int:
        return len(
            self.run_read(
                lambda transaction: selection.select_document_numbers(transaction, filters, all_versions=all_versions)
            )
        )

    def list_citing_papers(
        self, work: str | CitedWork, filters: Filters = _NO_FILTERS, *, limit: int | None = None, offset: int = 0
    ) -> list[Citing]:
        """Return the papers whose references have the arXiv id, DOI or title of `work`, sorted by id.

        `work` is the name of a stored paper, or the identifiers of any work.
        """
        from udom.store.citations import list_citing_papers

        validate_pagination(limit, offset)
        return self.run_read(
            lambda transaction: list_citing_papers(
                transaction, work, filters, offset, None if limit is None else offset + limit
            )
        )

    def count_citing_papers(self, work: str | CitedWork, filters: Filters = _NO_FILTERS) -> int:
        from udom.store.citations import count_citing_papers

        return self.run_read(lambda transaction: count_citing_papers(transaction, work, filters))

    def search_keywords(
        self, query: str, filters: Filters = _NO_FILTERS, *, limit: int = 10, offset: int = 0
    ) -> list[Hit]:
        """Return the passages that best match the words of `query`, best first.

        Any text is a valid query. Words in double quotes must match as a phrase.
        """
        from udom.store.search.keyword.query import search_keywords

        validate_pagination(limit, offset)
        return self.run_read(lambda transaction: search_keywords(transaction, query, filters, limit, offset))

    def find_paper_version(self, paper_id: str, version: int | None) -> Paper | None:
        """Return exactly this version from the primary, or None. A `version` of None means the unversioned paper."""
        paper_rows = self._read_from_primary(
            lambda transaction: papers.find_paper_rows(transaction, papers.build_version_condition(paper_id, version))
        )
        return paper_rows[0].paper if paper_rows else None

    def find_papers_by_fingerprint(self, fingerprint: str) -> list[Paper]:
        return self._read_from_primary(lambda transaction: papers.find_by_fingerprint(transaction, fingerprint))

    # Corpora

    def list_corpora(self) -> list[Corpus]:
        def count_members(transaction: Transaction) -> Sequence[Any]:
            query = transaction.build_select(members, members.c.corpus, func.count()).where(members.c.newest == true())
            return transaction.fetch_rows(query.group_by(members.c.corpus).order_by(members.c.corpus))

        return [Corpus(name=name, papers=count) for name, count in self.run_read(count_members)]

    def export_corpus(self, corpus: str, path: Path) -> int:
        """Write `corpus`, with its figures, PDFs and reviews, to a ZIP file at `path`. Return the document count."""
        from udom.store.archive import export_corpus

        return self._read_from_primary(lambda transaction: export_corpus(transaction, corpus, path))

    def import_corpus(self, path: Path, *, corpus: str | None = None, replace: bool = False) -> ImportResult:
        """Import the corpus export at `path` atomically.

        A paper that is already stored with different content is left unchanged, unless `replace` is set.
        """
        from udom.store.archive import import_corpus

        with self.open_writer() as writer:
            return import_corpus(writer, path, corpus, replace)

    def verify_integrity(self, on_progress: Callable[[], None] = lambda: None) -> VerificationResult:
        """Verify every paper, file, search entry and audit event of this tenant.

        `on_progress` is called for each paper.
        """
        from udom.store.verification import verify_tenant

        return self._read_from_primary(lambda transaction: verify_tenant(transaction, on_progress))

    def check_database_pages(self) -> list[str]:
        """Return the errors that the database's own integrity check finds in its pages and indexes, for all tenants."""
        return self._read_from_primary(
            lambda transaction: transaction.dialect.check_database_pages(transaction.connection)
        )
