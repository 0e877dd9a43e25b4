"""Submits, follows and stops a batch on the cluster."""

from contextlib import closing

from udom.cluster.batches import ClusterBatch, get_submission_state
from udom.cluster.messages import BatchKey, BatchSpec
from udom.cluster.messaging.client import NatsClient, OperationCancelledError
from udom.cluster.progress import BatchFollower
from udom.cluster.store_retry import StoreRetrier
from udom.cluster.submission import BatchSubmitter
from udom.config import Settings, UsageError
from udom.conversion.converter import Converter
from udom.ingest.batch import BatchRunner, ProgressListener
from udom.ingest.batch_directory import get_batch_directory
from udom.ingest.batch_records import load_batch_report, save_started_batch
from udom.ingest.paper_ingester import IngestOptions, PaperIngester
from udom.ingest.report import Report
from udom.sources.bundle import BatchAbortedError
from udom.sources.inputs import InputResolver
from udom.store import Batch, Store

_SHUTDOWN_TIMEOUT_SECONDS = 3


def connect_to_cluster(settings: Settings, *, wait_for_server: bool = False) -> NatsClient:
    """Open a NATS connection. Raises `UsageError` if no shared database is configured."""
    if settings.nats_url and not settings.database_url:
        raise UsageError("workers need a PostgreSQL database that they all can reach; set UDOM_DATABASE_URL")
    return NatsClient(settings).connect_to_server(allow_unreachable=wait_for_server)


class ClusterBatchRunner(BatchRunner):
    """Submits a batch to the workers and follows it. `stop_event` detaches this process, and the batch continues."""

    def __init__(
        self, nats: NatsClient, store: Store, converter: Converter, options: IngestOptions, listener: ProgressListener
    ) -> None:
        super().__init__(store, converter, options, listener)
        self._batch.settings["cluster"] = True
        self._nats = nats

    def ingest_papers(self, papers: InputResolver) -> Report:
        """Submit `papers` to the workers, wait for the batch to end, and return its report."""
        batch, retry_on_outage = (
            ClusterBatch(self._nats, self.store, BatchKey(self.store.tenant, self.id)),
            StoreRetrier(self._nats.shutdown_event),
        )
        submission = BatchSubmitter(
            batch, PaperIngester(self.store, self.converter, self.options), self.options, retry_on_outage
        )
        follower = BatchFollower(batch, self._listener, retry_on_outage, self._settings.sources)
        batch.create_nats_state(BatchSpec.from_options(self._settings, self.options))
        save_started_batch(self.store, self._batch, papers.count)
        self.recorded_event.set()

        def poll_paper_count() -> int | None:
            if self.stop_event.is_set():
                raise OperationCancelledError
            return submission.final_paper_count

        submission.start_submitting(papers)
        try:
            self._listener.on_batch_started(self.id, self._directory, papers.count)
            follower.wait_until_ended(poll_paper_count)
        except BatchAbortedError as error:
            submission.stop_submitting(_SHUTDOWN_TIMEOUT_SECONDS)
            batch.finish_batch(str(error))
        except BaseException as error:
            submission.stop_submitting(_SHUTDOWN_TIMEOUT_SECONDS)
            self._listener.on_batch_blocked(_format_detach_message(self.id, is_fully_submitted=submission.is_complete))
            if isinstance(error, OperationCancelledError):
                return load_batch_report(self.store, self.store.get_batch(self.id), self._settings.home)
            raise
        submission.stop_submitting(_SHUTDOWN_TIMEOUT_SECONDS)
        if get_submission_state(self._nats, batch.key):  # the batch ended during submission
            retry_on_outage(batch.finish_if_done)
        return follower.write_final_report(self._directory)


def _format_detach_message(batch_id: str, *, is_fully_submitted: bool) -> str:
    subject = "the batch continues" if is_fully_submitted else "the submitted papers continue"
    return f"{subject} on the workers: `udom cluster follow {batch_id}`, or `udom cluster stop {batch_id}`"


def follow_batch(store: Store, settings: Settings, record: Batch, listener: ProgressListener) -> Report:
    """Report the progress of a cluster batch until it ends, write its directory here, and return its report."""
    with closing(connect_to_cluster(settings)) as nats:
        batch = ClusterBatch(nats, store, BatchKey(store.tenant, record.id))
        follower = BatchFollower(
            batch, listener, StoreRetrier(nats.shutdown_event), record.settings["settings"]["sources"]
        )
        directory, total = get_batch_directory(settings.home, store.tenant, record.id), record.settings.get("total")
        listener.on_batch_started(record.id, directory, total)
        follower.report_missed_items()
        follower.wait_until_ended(lambda: total)
        return follower.write_final_report(directory)


def stop_cluster_batch(store: Store, settings: Settings, record: Batch) -> None:
    """End a cluster batch. Stored papers stay, and queued papers are dropped."""
    with closing(connect_to_cluster(settings)) as nats:
        ClusterBatch(nats, store, BatchKey(store.tenant, record.id)).finish_batch("it was asked to stop")
