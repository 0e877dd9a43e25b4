"""Erasure of a removed or replaced paper's copies in `UDOM_HOME`: uploads, private downloads and run files."""

import hashlib
import logging
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from udom.ingest.batch_directory import delete_paper_lists, get_batch_directory, write_batch_files
from udom.ingest.batch_records import iter_batch_items, list_running_batches, load_batch_report
from udom.ingest.input_expansion import get_uploads_directory
from udom.ingest.report import Report
from udom.navigator import remove_viewer_papers
from udom.sources.local.locations import LocalPaper, Location, get_disk_path, list_disk_files
from udom.sources.origin import deserialize_origin
from udom.sources.web.cache import FileResponseCache, hash_key
from udom.store import CorruptionError, RecordNotFoundError, Store, StoreError
from udom.store.naming import parse_origin
from udom.text.identifiers.articles import ArticleId

PaperKey = tuple[str, int | None]  # id and version

# An upload is written before its batch starts, by at most this long.
_MAX_UPLOAD_LEAD_SECONDS = 3600

_log = logging.getLogger("udom")


def erase_copies(
    store: Store, home: Path, paper_keys: Iterable[PaperKey], ending_batch_id: str | None = None
) -> set[str]:
    """Delete the copies of all content that the store once held under `paper_keys` and no longer holds.

    `ending_batch_id` is the caller's own batch, which reads no more uploads. Returns the erased cache tags.
    """
    tags: set[str] = set()
    origins: list[str] = []
    erased_keys: set[PaperKey] = set()
    for paper_id, version in paper_keys:
        events = [
            event
            for event in store.list_audit_events(paper=paper_id)
            if (event.action, event.version) == ("stored", version)
        ]
        digests = [{source["sha256"] for source in event.details["sources"].values()} - {None} for event in events]
        is_stored = bool(events) and store.find_paper_version(paper_id, version) is not None
        obsolete_digests = set().union(*digests) - (digests[-1] if is_stored else set())
        if is_stored and not obsolete_digests:
            continue
        erased_keys.add((paper_id, version))
        origins += (event.details["origin"] for event in events)
        tags |= obsolete_digests
        if not is_stored:
            sources = (deserialize_origin(parse_origin(event.details["origin"]), paper_id, version) for event in events)
            tags |= {hash_key(str(source)) for source in sources if isinstance(source, ArticleId)}
    if erased_keys:
        FileResponseCache(home).erase_tagged(tags)
        with suppress(CorruptionError):  # which uploads the other papers need is then unknown
            _erase_uploads(store, home, origins, tags, ending_batch_id)
        _rewrite_batch_files(store, home, erased_keys)
    return tags


def erase_replaced_papers(store: Store, home: Path, report: Report) -> None:
    """Erase what a batch displaced: replaced content, and copies under a renamed paper's former id.

    A failure is logged, as the papers are committed.
    """
    if not report.papers.get("replaced") and not report.papers.get("stored"):
        return
    try:
        items = (item for item in iter_batch_items(store, report.id) if item.status == "replaced")
        removals = (event for event in store.list_audit_events(batch_id=report.id) if event.action == "removed")
        paper_keys = {(item.paper, item.version) for item in items if item.paper}
        paper_keys |= {(event.paper, event.version) for event in removals if event.paper}
        if paper_keys:
            store.erase_deleted_rows()
            erase_copies(store, home, paper_keys, report.id)
    except (OSError, StoreError) as error:
        _log.warning("text that %s replaced may remain in %s until `udom prune`: %s", report.id, home, error)


def _erase_uploads(
    store: Store, home: Path, origins: Iterable[str], digests: Collection[str], ending_batch_id: str | None
) -> None:
    """Delete the uploads of `origins` and every duplicate of them or of `digests`, unless a stored paper needs it."""
    root = get_uploads_directory(home, store.tenant).resolve()
    if not root.is_dir():
        return
    erased_locations = _get_upload_locations(root, origins)
    erased_paths = _list_files(erased_locations)
    digests = {*digests, *(_hash_file(path) for path in erased_paths if path.is_file())}
    needed_paths = _list_files(
        _get_upload_locations(root, (paper.origin for paper in store.list_papers(all_versions=True)))
    )
    needed_parents = {parent for path in needed_paths for parent in path.parents}
    start_times = [
        batch.started_at.timestamp() for batch in list_running_batches(store, home) if batch.id != ending_batch_id
    ]
    idle_before = min(start_times, default=float("inf")) - _MAX_UPLOAD_LEAD_SECONDS
    idle_uploads = {upload for upload in root.glob("[!.]*") if upload.stat().st_mtime < idle_before}

    def is_needed(path: Path) -> bool:
        return path in needed_parents or path in needed_paths

    unneeded_files = (path for upload in idle_uploads for path in upload.rglob("*") if not is_needed(path))
    duplicates = {path for path in unneeded_files if path.is_file() and _hash_file(path) in digests}
    # The rest of an upload goes too, such as a saved page's images, unless a running batch may still read it.
    whole_uploads = {root / path.relative_to(root).parts[0] for path in erased_paths} & idle_uploads
    tree_roots = {get_disk_path(location).resolve() for location in erased_locations}
    idle_roots = {path for path in tree_roots if not idle_uploads.isdisjoint(path.parents)}
    for path in erased_paths | duplicates | whole_uploads | idle_roots:
        if not is_needed(path):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def _get_upload_locations(root: Path, origins: Iterable[str]) -> set[Location]:
    """Return the sources of `origins` that are below `root`."""
    papers = (deserialize_origin(parse_origin(origin), "", None) for origin in origins)
    locations = (source for paper in papers if isinstance(paper, LocalPaper) for source in paper.locations.values())
    return {location for location in locations if root in get_disk_path(location).resolve().parents}


def _list_files(locations: Iterable[Location]) -> set[Path]:
    """Return the files of `locations`. Several LaTeX trees may share a directory, so each is listed by file."""
    return {path.resolve() for location in locations for path in list_disk_files(location)}


def _hash_file(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _rewrite_batch_files(store: Store, home: Path, paper_keys: Collection[PaperKey]) -> None:
    """Regenerate the files of each run that lists one of `paper_keys` from the store's redacted outcomes."""
    for batch_id in store.find_batch_ids({paper for paper, _ in paper_keys}):
        directory = get_batch_directory(home, store.tenant, batch_id)
        remove_viewer_papers(directory, paper_keys)
        # Deleting first erases the files on a full disk too, and `udom viewer` writes them again.
        if delete_paper_lists(directory):
            with suppress(OSError, RecordNotFoundError):
                write_batch_files(
                    directory,
                    load_batch_report(store, store.get_batch(batch_id), home),
                    iter_batch_items(store, batch_id),
                )
