"""Creates, updates and reads a batch's record in the store."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from udom.config import Settings
from udom.ingest.batch_directory import generate_batch_id, get_batch_directory
from udom.ingest.paper_ingester import IngestOptions, get_recorded_settings
from udom.ingest.progress import is_batch_process_dead, read_done_count
from udom.ingest.report import Item, Report, ReportBuilder
from udom.store import Batch, Store, StoreError

# Only the heartbeat shows that a batch on another machine is running. The margin allows for clock skew and load.
_HEARTBEAT_INTERVAL_SECONDS, _HEARTBEAT_TIMEOUT_SECONDS = 20, 180


def create_batch_record(settings: Settings, options: IngestOptions) -> Batch:
    """Return the record of a new batch, which is not saved yet."""
    started_at = datetime.now(UTC)
    recorded_settings = get_recorded_settings(settings) | {
        "force": options.force,
        "allow_worse": options.allow_worse,
        **options.request_details,
    }
    return Batch(
        id=generate_batch_id(started_at),
        corpus=options.corpus,
        status="running",
        settings=recorded_settings,
        started_at=started_at,
    )


def save_started_batch(store: Store, batch: Batch, paper_count: int | None) -> None:
    batch.settings["total"], batch.heartbeat_at = paper_count, datetime.now(UTC)
    with store.open_writer() as writer:
        writer.save_batch(batch)


@contextmanager
def send_heartbeats(store: Store, batch_id: str) -> Iterator[None]:
    """Update the batch's heartbeat in the store during the `with` block, so that other machines see it as running."""
    ended = threading.Event()

    def send_periodically() -> None:
        while not ended.wait(_HEARTBEAT_INTERVAL_SECONDS):
            with suppress(StoreError):  # the batch detects the outage itself
                store.record_batch_heartbeat(batch_id)

    threading.Thread(target=send_periodically, name=f"{batch_id}-heartbeat", daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def build_final_report(
    store: Store, batch: Batch, stopped_by: str | None, report_builder: ReportBuilder | None = None
) -> Report:
    """Return the report of a batch that has ended. Without `report_builder`, the outcomes are read from the store."""
    report = (report_builder or ReportBuilder(iter_batch_items(store, batch.id))).build_report(
        _create_empty_report(batch, store.tenant)
    )
    final_status = {"status": "stopped", "stopped_by": stopped_by} if stopped_by else {"status": "finished"}
    total = report.total if stopped_by else report.done
    return report.model_copy(update={**final_status, "total": total, "finished": datetime.now(UTC)})


def save_final_report(store: Store, batch: Batch, report: Report) -> bool:
    """Save `report` unless the batch already has one, and return whether it was saved.

    Several workers may end one batch; the first report is kept.
    """
    record = {"status": report.status, "report": report.model_dump(mode="json"), "finished_at": report.finished}
    with store.open_writer() as writer:
        if is_first := not store.get_batch(batch.id).report:
            writer.save_batch(batch.model_copy(update=record))
    return is_first


def iter_batch_items(store: Store, batch_id: str) -> Iterator[Item]:
    return (Item.model_validate(outcome.details) for outcome in store.iter_outcomes(batch_id))


def load_batch_report(store: Store, batch: Batch, home: Path) -> Report:
    """Return the final report of `batch` or, if it is running or was killed, its report so far."""
    directory = get_batch_directory(home, store.tenant, batch.id)
    if is_dead := not batch.report and (
        is_batch_process_dead(directory) if directory.is_dir() else _has_heartbeat_expired(batch)
    ):
        batch = store.get_batch(batch.id)  # reload: the batch may have ended since it was read
    if batch.report:
        return Report.model_validate(batch.report)
    report = ReportBuilder(iter_batch_items(store, batch.id)).build_report(_create_empty_report(batch, store.tenant))
    if is_dead:
        return report.model_copy(
            update={"status": "stopped", "stopped_by": "its process was killed, or lost its connection to the store"}
        )
    return report.model_copy(update={"done": max(report.done, read_done_count(directory))})


def list_running_batches(store: Store, home: Path) -> list[Batch]:
    unfinished = (batch for batch in store.list_batches() if not batch.report)
    return [batch for batch in unfinished if load_batch_report(store, batch, home).status == "running"]


def _has_heartbeat_expired(batch: Batch) -> bool:
    """Return whether the last heartbeat of `batch` is older than the timeout.

    A cluster batch never expires: it has no process of its own, and waits for workers indefinitely.
    """
    heartbeat_age = datetime.now(UTC) - (batch.heartbeat_at or batch.started_at)
    return not batch.settings.get("cluster") and heartbeat_age.total_seconds() > _HEARTBEAT_TIMEOUT_SECONDS


def _create_empty_report(batch: Batch, tenant: str) -> Report:
    total = batch.settings.get("total")
    return Report(
        id=batch.id, tenant=tenant, corpus=batch.corpus, status="running", started=batch.started_at, total=total
    )
