"""Routes that submit papers and report the progress of batches."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from udom.ingest import background
from udom.ingest.report import IngestStatus, Item, Report
from udom.server.errors import ApiError
from udom.server.rest.common import (
    MEMORY_INTENSIVE,
    Limit,
    Offset,
    Page,
    RequestBody,
    TenantLibrary,
    get_concurrency_limiter,
    get_server_limits,
)
from udom.sources.uploads import Upload
from udom.tools.library import Library

router = APIRouter(prefix="/api", tags=["batches"])

_UPLOAD_FORM_SCHEMA = {
    "type": "object",
    "required": ["files"],
    "additionalProperties": False,
    "properties": {
        "files": {"type": "array", "minItems": 1, "items": {"type": "string", "format": "binary"}},
        "corpus": {"type": "string"},
    },
}


class Submission(RequestBody):
    papers: list[str] = Field(min_length=1, description="arXiv ids or links, DOIs, PMC ids. No path or other link.")
    corpus: str | None = None
    force: bool = Field(default=False, description="Also convert papers that are stored and unchanged.")


def acquire_batch_slot(request: Request, library: Library) -> ExitStack:
    return get_concurrency_limiter(request).acquire_batch_slot(library.store.tenant)


def start_batch_in_slot(slot: ExitStack, start_batch: Callable[[], Report]) -> Report:
    """Call `start_batch`, and keep `slot` reserved in a background thread until that batch ends."""
    report = start_batch()
    owned_slot = slot.pop_all()

    def release_slot_when_finished() -> None:
        with owned_slot:
            background.wait_for_batch(report.id)

    threading.Thread(target=release_slot_when_finished, daemon=True).start()
    return report


@router.post("/batches", status_code=202)
def submit_batch(request: Request, library: TenantLibrary, submission: Submission) -> Report:
    """Start a batch of papers given by their ids. Poll `/api/batches/{id}` for its progress."""

    def start_batch() -> Report:
        papers, corpus, force = submission.papers, submission.corpus, submission.force
        return library.batches.start(*papers, corpus=corpus, force=force, identifiers_only=True)

    with acquire_batch_slot(request, library) as slot:
        return start_batch_in_slot(slot, start_batch)


@router.post(
    "/uploads",
    name="upload",
    status_code=202,
    openapi_extra={
        "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _UPLOAD_FORM_SCHEMA}}}
    },
)
async def upload_files(request: Request, library: TenantLibrary) -> Report:
    """Start a batch of uploaded files: PDF, HTML, LaTeX or archives.

    The files are grouped into papers as the files of a directory are.
    """
    max_files = get_server_limits(request).max_upload_files
    # The form is read here, not by FastAPI, so that a busy server refuses it before it fills the disk.
    with acquire_batch_slot(request, library) as slot:
        async with request.form(max_files=max_files, max_fields=1) as form:
            files, corpus = form.getlist("files"), form.get("corpus")
            uploads = [Upload(file.filename or "", file.file) for file in files if isinstance(file, UploadFile)]
            if not 0 < len(uploads) == len(files) or set(form) - {"files", "corpus"} or isinstance(corpus, UploadFile):
                raise ApiError("invalid", "send multipart/form-data with each file as 'files', and at most a 'corpus'")

            def start_batch() -> Report:
                return library.batches.start(*uploads, corpus=corpus or None, identifiers_only=True)

            return await run_in_threadpool(start_batch_in_slot, slot, start_batch)


@router.get("/batches")
def list_batches(library: TenantLibrary, limit: Limit = 20, offset: Offset = 0) -> Page[Report]:
    """List the batches, newest first."""
    return Page[Report].from_items(library.batches.list_reports(limit=limit + 1, offset=offset), limit, offset)


@router.get("/batches/{id}")
def get_batch(library: TenantLibrary, id: str) -> Report:
    """Get a batch's report. While the batch runs, it has `done` of `total` and the statistics so far."""
    return library.batches.report(id)


@router.get("/batches/{id}/items", dependencies=MEMORY_INTENSIVE)
def list_items(
    library: TenantLibrary,
    id: str,
    status: Annotated[IngestStatus | None, Query(alias="fate")] = None,
    limit: Annotated[int, Query(ge=1, le=5000)] = 100,
    offset: Offset = 0,
) -> Page[Item]:
    """List the outcome of each input: failed first, then skipped, then by grade and score, worst first."""
    items = library.batches.list_items(id, fate=status)
    items.sort(
        key=lambda item: (item.status != "failed", item.status != "skipped", -ord(item.grade or "Z"), item.overall or 0)
    )
    return Page[Item].from_items(items[offset:], limit, offset)


@router.post("/batches/{id}/stop")
def stop_batch(library: TenantLibrary, id: str) -> Report:
    """Stop a batch that this server runs. Papers that are already stored are kept."""
    return library.batches.stop(id)
