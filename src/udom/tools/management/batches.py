"""Starting, stopping and inspecting ingest batches."""

import heapq
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypedDict, Unpack

from udom.config import Settings, UsageError
from udom.conversion.api import get_shared_pool
from udom.conversion.converter import Converter
from udom.ingest import background
from udom.ingest.background import stop_all_batches
from udom.ingest.batch import BatchRunner, ProgressListener
from udom.ingest.batch_directory import get_batch_directory
from udom.ingest.batch_records import iter_batch_items, load_batch_report
from udom.ingest.input_expansion import BatchInput, fetch_newest_versions, resolve_batch_inputs
from udom.ingest.paper_ingester import IngestOptions
from udom.ingest.prune import PruneResult, prune_home
from udom.ingest.report import IngestStatus, Item, Report
from udom.sources.arxiv.listing import ArxivQuery
from udom.sources.lists import ListFile
from udom.store import Batch, RecordNotFoundError, Store, StoreError
from udom.store.integrity import validate_name
from udom.text.identifiers.arxiv import ArxivId

__all__ = ["BatchInput", "BatchOptions", "Batches", "stop_all_batches"]

_SECONDS_PER_DAY = 24 * 60 * 60
_POLL_SECONDS = 0.1
_POLL_BACKOFF_DIVISOR = 20  # The poll interval grows by this fraction of the time already waited.


class BatchOptions(TypedDict, total=False):
    corpus: str | None  # the corpus to add the papers to
    refresh: bool  # also update the corpus to the newest arXiv versions
    force: bool  # also convert unchanged and rejected papers
    allow_worse: bool  # store a regression
    identifiers_only: bool  # for remote clients: a path or URL fails without being opened
    watcher: ProgressListener | None


class Batches:
    """The ingest batches of the store's tenant. Thread-safe.

    A `run` argument is a batch id, or "last" for the newest batch.
    """

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings

    def ingest(self, *inputs: BatchInput, **options: Unpack[BatchOptions]) -> Report:
        """Convert, grade and store `inputs` as one batch, and return its report.

        A paper that fails is listed in the report and raises no exception.
        """
        _, run_batch = self._prepare_batch(inputs, options)
        return run_batch()

    def start(self, *inputs: BatchInput, **options: Unpack[BatchOptions]) -> Report:
        """Start `ingest` in a background thread and return the initial report, which has the batch id."""
        batch, run_batch = self._prepare_batch(inputs, options)
        background.start_batch(batch, run_batch)
        return self.report(batch.id)

    def wait(self, run: str, timeout: float | None = None) -> Report:
        """Wait until the batch `run` ends or `timeout` seconds pass, and return its report."""
        start_time = time.monotonic()
        while (report := self.report(run)).status == "running":
            elapsed = time.monotonic() - start_time
            if timeout is not None and elapsed >= timeout:
                break
            delay = _POLL_SECONDS + elapsed / _POLL_BACKOFF_DIVISOR  # building a report takes longer as the batch grows
            time.sleep(delay if timeout is None else min(delay, timeout - elapsed))
        return report

    def stop(self, run: str) -> Report:
        """Stop a batch that `start` or a cluster is running, and return its report.

        Papers that are already converted are committed.
        """
        batch = self._resolve_batch(run)
        if in_cluster := batch.settings.get("cluster") and not batch.report:
            from udom.cluster.run import stop_cluster_batch

            stop_cluster_batch(self._store, self._settings, batch)
        if not background.stop_batch(batch.id) and not in_cluster and self.report(batch.id).status == "running":
            raise UsageError(f"{batch.id} was started by another process, and can be stopped only there")
        return self.report(batch.id)

    def follow_cluster_batch(self, run: str, listener: ProgressListener | None = None) -> Report:
        """Wait for the cluster batch `run` to end, and write its directory on this machine."""
        from udom.cluster.run import follow_batch

        if not (batch := self._resolve_batch(run)).settings.get("cluster"):
            raise UsageError(f"{batch.id} was not submitted to a cluster; `udom runs {batch.id}` shows it")
        return follow_batch(self._store, self._settings, batch, listener or ProgressListener())

    def list_reports(self, *, limit: int | None = 20, offset: int = 0) -> list[Report]:
        """Return one page of the batches' reports, most recently started first."""
        batches = self._store.list_batches(limit=limit, offset=offset)
        return [load_batch_report(self._store, batch, self._settings.home) for batch in batches]

    def report(self, run: str) -> Report:
        """Return the report of the batch `run`, which is partial while the batch is running."""
        return load_batch_report(self._store, self._resolve_batch(run), self._settings.home)

    def list_items(
        self, run: str, *, fate: IngestStatus | None = None, limit: int | None = None, offset: int = 0
    ) -> list[Item]:
        """Return the committed items of the batch `run` in input order, filtered by the status `fate`."""
        items = (
            item for item in iter_batch_items(self._store, self._resolve_batch(run).id) if fate in (None, item.status)
        )
        if limit is None:
            return sorted(items, key=lambda item: item.number)[offset:]
        return heapq.nsmallest(offset + limit, items, key=lambda item: item.number)[offset:]

    def get_directory(self, run: str) -> Path:
        """Return the local directory for the report and viewer of the batch `run`."""
        return get_batch_directory(self._settings.home, self._store.tenant, self._resolve_batch(run).id)

    def prune(self, *, days: float = 30, runs: bool = True, cache: bool = True) -> PruneResult:
        """Delete the batches, unused uploads and cached downloads that are older than `days`.

        Papers and the audit trail are kept. All tenants share the download cache.
        """
        if not days >= 0:
            raise UsageError(f"the number of days must be 0 or more, got {days}")
        return prune_home(
            self._store, self._settings.home, time.time() - days * _SECONDS_PER_DAY, runs=runs, cache=cache
        )

    def _resolve_batch(self, run: str) -> Batch:
        if run != "last":
            return self._store.get_batch(run)
        for batch in self._store.list_batches(limit=1):
            return batch
        raise RecordNotFoundError("there is no batch yet")

    def _prepare_batch(
        self, inputs: Sequence[BatchInput], options: BatchOptions
    ) -> tuple[BatchRunner, Callable[[], Report]]:
        """Validate `inputs` and `options`; return the batch and a function that runs it and frees resources."""
        ingest_options = _build_ingest_options(inputs, options)
        self._store.list_batches(limit=0)  # fail on an invalid tenant or database before anything is fetched or saved
        with ExitStack() as stack:
            converter, create_batch = _open_backend(self._settings, stack)
            if ingest_options.corpus and options.get("refresh"):
                newest = fetch_newest_versions(ingest_options.corpus, self._store, converter)
                ingest_options = replace(
                    ingest_options, up_to_date_ids={paper for paper in newest if isinstance(paper, ArxivId)}
                )
                inputs = [*inputs, *newest]
            identifiers_only = options.get("identifiers_only", False)
            papers = resolve_batch_inputs(inputs, converter, self._store.tenant, identifiers_only=identifiers_only)
            batch = create_batch(self._store, converter, ingest_options, options.get("watcher") or ProgressListener())
            resources = stack.pop_all()

        def run_batch() -> Report:
            with resources:
                return batch.ingest_papers(papers)

        return batch, run_batch


def _open_backend(
    settings: Settings, stack: ExitStack
) -> tuple[Converter, Callable[[Store, Converter, IngestOptions, ProgressListener], BatchRunner]]:
    """Return the converter and the batch constructor for this machine or, with `nats_url`, for the cluster.

    `stack` closes their connections.
    """
    pool = get_shared_pool(settings)
    if not settings.nats_url:
        return stack.enter_context(closing(Converter(settings, pool))), BatchRunner
    from udom.cluster.http_backend import create_nats_http_backend
    from udom.cluster.run import ClusterBatchRunner, connect_to_cluster

    nats = stack.enter_context(closing(connect_to_cluster(settings)))
    return stack.enter_context(closing(Converter(settings, pool, create_nats_http_backend(nats)))), partial(
        ClusterBatchRunner, nats
    )


def _build_ingest_options(inputs: Sequence[BatchInput], options: BatchOptions) -> IngestOptions:
    """Validate `options` against `inputs` and convert them to the ingester's options."""
    if unknown := options.keys() - BatchOptions.__optional_keys__:
        raise TypeError(f"there is no option {min(unknown)!r}")
    corpus, refresh = options.get("corpus"), options.get("refresh", False)
    if refresh and corpus is None:
        raise UsageError("name the corpus that is to be refreshed")
    if not inputs and not refresh:
        raise UsageError("name some papers, a list of them or an arXiv query")
    try:
        corpus = None if corpus is None else validate_name("a corpus's name", corpus)
    except StoreError as error:
        raise UsageError(str(error)) from None
    request_summary: dict[str, Any] = {
        "refresh": refresh,
        "lists": [batch_input.name for batch_input in inputs if isinstance(batch_input, ListFile)],
    }
    request_summary["queries"] = [batch_input.words for batch_input in inputs if isinstance(batch_input, ArxivQuery)]
    return IngestOptions(
        corpus, options.get("force", False), options.get("allow_worse", False), request_details=request_summary
    )
