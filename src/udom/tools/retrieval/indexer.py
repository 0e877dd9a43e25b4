"""Embedding of the papers that have no vectors yet, on request or in the background."""

import logging
import random
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import TYPE_CHECKING, Self

from pydantic import Field

from udom.errors import UdomError
from udom.model.base import Model
from udom.store import CorruptionError
from udom.store.search.semantic import models
from udom.store.search.semantic.model_files import ModelUnavailableError

if TYPE_CHECKING:
    from udom.store import Store
    from udom.store.search.semantic.encoder import TextEncoder

# Polling is needed because other processes store papers without notifying this one.
_POLL_SECONDS = 5.0
_STOP_TIMEOUT_SECONDS = 5.0
_MAX_BACKOFF_SECONDS = 600.0  # each consecutive failure doubles the delay
# Each round samples a few of a tenant's newest papers at random, so that several servers rarely pick the same ones.
_PAPERS_PER_ROUND, _SAMPLING_WINDOW = 4, 16
_log = logging.getLogger("udom.indexing")


class IndexResult(Model):
    model: str
    papers: int = Field(default=0, description="Embedded by this call.")
    passages: int = 0
    failed: list[str] = Field(default_factory=list, description="Why, for each paper that could not be embedded.")
    other_models: int = Field(default=0, description="Papers with another model's vectors, before any pruning.")


def embed_pending_papers(
    store: Store,
    *,
    model: str | None = None,
    jobs: int = 1,
    prune: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> IndexResult:
    """Embed all papers that have no vectors for `model`, downloading the model if necessary.

    Each paper is committed separately, so an interruption loses no finished work. `progress` receives the counts of
    finished and total papers. `prune` then deletes the vectors of other models.
    """
    from udom.store.search.semantic import tables

    store.run_read(
        lambda transaction: transaction.get_tenant_row(), primary=True
    )  # report an invalid tenant or database before a download
    encoder, stop_event = models.load_encoder(model, download=True), threading.Event()
    pending_documents = store.run_read(
        lambda transaction: tables.list_unindexed_numbers(transaction, encoder.key), primary=True
    )
    report_progress = progress or (lambda done_count, total: None)
    report_progress(0, len(pending_documents))
    result, threads = IndexResult(model=encoder.name), ThreadPoolExecutor(jobs)
    try:
        for done_count, outcome in enumerate(
            threads.map(
                lambda document_number: _embed_paper(store, encoder, document_number, stop_event), pending_documents
            ),
            1,
        ):
            if isinstance(outcome, str):
                result.failed.append(outcome)
            elif outcome is not None:
                result.papers, result.passages = result.papers + 1, result.passages + outcome
            report_progress(done_count, len(pending_documents))
    finally:
        stop_event.set()
        threads.shutdown(cancel_futures=True)
    other_model_documents = store.run_read(
        lambda transaction: tables.list_numbers_with_other_models(transaction, encoder.key), primary=True
    )
    result.other_models = len(other_model_documents)
    for document_number in other_model_documents if prune else ():
        with store.open_transaction(write=True) as transaction:
            tables.delete_other_model_vectors(transaction, encoder.key, document_number)
    return result


def _embed_paper(
    store: Store, encoder: TextEncoder, document_number: int, stop_event: threading.Event
) -> int | str | None:
    """Embed one paper; return its passage count, an error message, or None if it was skipped.

    An error of the store itself is raised.
    """
    from udom.store.search.semantic.embedding import index_paper

    def check_cancelled() -> None:
        if stop_event.is_set():
            raise CancelledError

    try:
        return index_paper(store, encoder, document_number, check_cancelled)
    except (CorruptionError, ModelUnavailableError) as error:
        return str(error)


class BackgroundIndexer:
    """A thread that embeds newly stored papers on one core. It logs failures and retries with backoff."""

    def __init__(self, store: Store, *, model: str | None = None, all_tenants: bool = False) -> None:
        self._store, self._model, self._all_tenants = store, model, all_tenants
        self._stop_event = threading.Event()
        self._failed_documents: defaultdict[str, set[int]] = defaultdict(set)
        self._thread = threading.Thread(target=self._index_until_stopped, name="udom-indexer", daemon=True)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        if not models.is_model_disabled(self._model):
            self._thread.start()

    def stop(self) -> None:
        self._stop_event.set()
        if self._thread.is_alive():
            self._thread.join(
                _STOP_TIMEOUT_SECONDS
            )  # it stops after the current passage, unless a download or a lock blocks it

    def _index_until_stopped(self) -> None:
        delay_seconds = _POLL_SECONDS
        while not self._stop_event.is_set():
            try:
                had_work, delay_seconds = self._index_all_tenants(), _POLL_SECONDS
            except CancelledError:
                return
            except Exception as error:
                had_work, delay_seconds = False, min(2 * delay_seconds, _MAX_BACKOFF_SECONDS)
                is_unexpected = not isinstance(error, UdomError)
                _log.warning("cannot index for semantic search: %s", error, exc_info=is_unexpected)
            if not had_work:
                self._stop_event.wait(delay_seconds)

    def _index_all_tenants(self) -> bool:
        """Embed a few pending papers of each tenant, and return whether any tenant had some."""
        tenants = self._store.list_tenants() if self._all_tenants else [self._store.tenant]
        had_work = [self._index_tenant_sample(self._store.get_tenant_view(tenant)) for tenant in tenants]
        return any(had_work)

    def _index_tenant_sample(self, store: Store) -> bool:
        """Embed a random sample of the newest pending papers in `store`; return whether there were any."""
        from udom.store.search.semantic import tables

        if self._stop_event.is_set() or not store.run_read(
            lambda transaction: transaction.get_tenant_row().last_document, primary=True
        ):
            return False  # an empty store needs no model
        encoder, failed_documents = (
            models.load_encoder(self._model, download=True),
            self._failed_documents[store.tenant],
        )
        pending_documents = store.run_read(
            lambda transaction: tables.list_unindexed_numbers(transaction, encoder.key), primary=True
        )
        newest_pending = [
            document_number for document_number in pending_documents if document_number not in failed_documents
        ][:_SAMPLING_WINDOW]
        for document_number in random.sample(newest_pending, min(len(newest_pending), _PAPERS_PER_ROUND)):
            if isinstance(outcome := _embed_paper(store, encoder, document_number, self._stop_event), str):
                _log.warning("a paper of the tenant %s could not be embedded: %s", store.tenant, outcome)
                failed_documents.add(document_number)
        return bool(newest_pending)
