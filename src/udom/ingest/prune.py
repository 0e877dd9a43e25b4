"""Deletes old batches, uploads and cached downloads that no stored paper needs."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from udom.ingest.batch_directory import get_batch_directory, prune_viewer_assets
from udom.ingest.batch_records import list_running_batches
from udom.ingest.input_expansion import get_uploads_directory
from udom.model.base import Model
from udom.sources.web.cache import FileResponseCache
from udom.store import RecordNotFoundError, Store, Writer


class PruneResult(Model):
    runs: int = 0
    uploads: int = 0
    cache_bytes: int = 0


def prune_home(store: Store, home: Path, before: float, *, runs: bool, cache: bool) -> PruneResult:
    """Delete the batches, unused uploads and cached downloads that are older than the timestamp `before`.

    Files are deleted first: on a full disk, the database may need their space to record the rest.
    """
    result = PruneResult(cache_bytes=FileResponseCache(home).prune_entries(before) if cache else 0)
    if runs:
        running_ids = {batch.id for batch in list_running_batches(store, home)}
        old_batches = (batch for batch in store.list_batches() if batch.started_at.timestamp() < before)
        old_ids = [batch.id for batch in old_batches if batch.id not in running_ids]
        for batch_id in old_ids:
            shutil.rmtree(get_batch_directory(home, store.tenant, batch_id), ignore_errors=True)
        if not running_ids:  # a running batch may still read an upload
            result.uploads = _prune_unused_uploads(store, get_uploads_directory(home, store.tenant), before)
        prune_viewer_assets(home)
        if old_ids:
            store.run_deletion(lambda writer: _remove_batches(writer, old_ids))
        result.runs = len(old_ids)
    store.erase_deleted_rows(force_compaction=True)
    return result


def _remove_batches(writer: Writer, batch_ids: list[str]) -> None:
    for batch_id in batch_ids:
        with suppress(RecordNotFoundError):  # another process is pruning too
            writer.remove_batch(batch_id)


def _prune_unused_uploads(store: Store, uploads_directory: Path, before: float) -> int:
    unused_names = {directory.name for directory in uploads_directory.glob("*") if directory.stat().st_mtime < before}
    for paper in store.list_papers(all_versions=True) if unused_names else []:
        unused_names.difference_update(
            re.findall("[0-9a-f]{32}", paper.origin)
        )  # matched by name, because UDOM_HOME may have moved
    for name in unused_names:
        shutil.rmtree(uploads_directory / name, ignore_errors=True)
    return len(unused_names)
