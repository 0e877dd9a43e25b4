"""The writer of `viewer.html` and `viewer.files/`, which open from disk or from any static host."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Collection
from pathlib import Path

from udom.errors import UdomError
from udom.home import write_private_file
from udom.navigator.assets import (
    SITE_DATA_PATH,
    VIEWER_FILES_DIRECTORY,
    VIEWER_PAGE_NAME,
    build_data_script,
    load_assets,
)
from udom.navigator.batches import read_batch_history, read_batch_items, read_batch_report
from udom.navigator.papers import ViewerPaper

VIEWER_ENTRY_NAMES = (VIEWER_PAGE_NAME, VIEWER_FILES_DIRECTORY)
ASSETS_LINK_PATH = f"{VIEWER_FILES_DIRECTORY}/assets"
_ICON_PATH = f"{VIEWER_FILES_DIRECTORY}/icon.svg"  # the page's script refers to it by this path
_GENERATOR_TAG = b'<meta name="generator" content="UDOM">'
_SUMMARY_FILE_NAME = "summary.json"
_DIRECTORY_HASH_LENGTH = 16  # hexadecimal digits


def add_viewer_paper(directory: Path, paper: ViewerPaper, name: str) -> None:
    """Write `paper` into the site in `directory`, replacing any paper with the same `name`.

    It is listed after the next `write_viewer`. Raises `OSError`.
    """
    directory_name = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:_DIRECTORY_HASH_LENGTH]
    target = directory / VIEWER_FILES_DIRECTORY / "papers" / directory_name
    staging = target.with_name(f".{uuid.uuid4().hex}")
    summary = json.dumps(paper.summary | {"name": name, "folder": directory_name}).encode()
    try:
        staging.mkdir(parents=True)
        for path, data in (paper.files | {_SUMMARY_FILE_NAME: summary}).items():
            (staging / path).write_bytes(data)
        shutil.rmtree(target, ignore_errors=True)
        staging.rename(target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def remove_viewer_papers(directory: Path, paper_keys: Collection[tuple[str, int | None]]) -> None:
    """Delete the papers with these ids and versions. They stay listed until the next `write_viewer`."""
    for path in list((directory / VIEWER_FILES_DIRECTORY / "papers").glob(f"[!.]*/{_SUMMARY_FILE_NAME}")):
        summary = json.loads(path.read_bytes())
        if (summary["id"], summary["version"]) in paper_keys:
            shutil.rmtree(path.parent)


def write_shared_assets(parent: Path) -> Path:
    """Write this release's scripts, styles and fonts below `parent` unless they exist, and return their directory."""
    files = {
        name.removeprefix(f"{VIEWER_FILES_DIRECTORY}/"): data
        for name, data in load_assets().items()
        if name != VIEWER_PAGE_NAME
    }
    directory = parent / hashlib.sha256(b"".join(files.values())).hexdigest()[:_DIRECTORY_HASH_LENGTH]
    staging = parent / f".{uuid.uuid4().hex}"
    try:
        if not directory.exists():
            for name, data in files.items():
                write_private_file(staging / name, data)
            staging.rename(directory)
    except OSError:
        if not directory.exists():  # else another process renamed its copy first
            raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    return directory


def write_viewer(directory: Path, shared_assets: Path | None = None) -> Path:
    """Write the page for the papers added so far and, in a batch's directory, its report. Raises `OSError`.

    A viewer without papers links to `shared_assets`, if given. Any other is self-contained. Returns the page's path.
    """
    page = directory / VIEWER_PAGE_NAME
    if page.exists() and page.stat().st_size and _GENERATOR_TAG not in page.read_bytes():  # a full disk leaves it empty
        raise UdomError(f"{page} exists and was not written by UDOM; choose another output directory")
    papers = [
        json.loads(path.read_bytes())
        for path in (directory / VIEWER_FILES_DIRECTORY / "papers").glob(f"[!.]*/{_SUMMARY_FILE_NAME}")
    ]
    report = read_batch_report(directory)
    site = {
        "papers": sorted(papers, key=lambda paper: paper["name"]),
        "report": report,
        "batches": read_batch_history(directory, report) if report else [],
        "items": read_batch_items(directory) if report else [],
    }
    files = {SITE_DATA_PATH: build_data_script(json.dumps(site, separators=(",", ":"))), **load_assets()}
    if (directory / ASSETS_LINK_PATH).is_symlink():
        (directory / ASSETS_LINK_PATH).unlink()
    if shared_assets and not papers and _link_assets(directory, shared_assets):
        linked_page = files[VIEWER_PAGE_NAME].decode().replace(f'"{VIEWER_FILES_DIRECTORY}/', f'"{ASSETS_LINK_PATH}/')
        linked_page = linked_page.replace(
            SITE_DATA_PATH.replace(VIEWER_FILES_DIRECTORY, ASSETS_LINK_PATH), SITE_DATA_PATH
        )
        files = {
            SITE_DATA_PATH: files[SITE_DATA_PATH],
            _ICON_PATH: files[_ICON_PATH],
            VIEWER_PAGE_NAME: linked_page.encode(),
        }
    for name, data in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(data)
    return page


def _link_assets(directory: Path, shared_assets: Path) -> bool:
    """Create a relative symbolic link to `shared_assets`. Return False if that is not permitted, as on Windows."""
    link = directory / ASSETS_LINK_PATH
    link.parent.mkdir(exist_ok=True)
    try:
        link.symlink_to(os.path.relpath(shared_assets.resolve(), link.parent.resolve()), target_is_directory=True)
    except OSError, ValueError:
        return False
    return True
