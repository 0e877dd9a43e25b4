"""Routes for whole documents, stored files and images. Their content is untrusted, so none is served as a web page."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel

import udom
from udom.model import Document
from udom.server.rest.common import MEMORY_INTENSIVE, ComponentName, PaperName, TenantLibrary
from udom.store import Paper
from udom.tools.results import Format, PageSize

router = APIRouter(prefix="/api", tags=["files"], dependencies=MEMORY_INTENSIVE)

OneBasedIndex = Annotated[int, Query(ge=1, le=100_000)]

_IMAGE_MEDIA_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}
_BINARY_MEDIA_TYPE = "application/octet-stream"
_MAX_FILE_NAME_LENGTH = 200  # Most file systems allow 255 bytes, and browsers add a suffix.


class Pages(BaseModel):
    pages: list[PageSize]


def _build_route_options(*media_types: str) -> dict[str, Any]:
    """Return the route options that declare a 200 response of `media_types` and a 304 response."""
    content: dict[str, Any] = {media_type: {} for media_type in media_types}
    return {"response_class": Response, "responses": {200: {"content": content}, 304: {"description": "Unchanged."}}}


def _build_attachment_response(content: bytes | str, media_type: str, file_name: str) -> Response:
    """Return a response that a browser saves as `file_name` instead of displaying it.

    `<img>` and `fetch` ignore the Content-Disposition header.
    """
    safe_name = re.sub(r"[^A-Za-z0-9._-]", "_", file_name)[-_MAX_FILE_NAME_LENGTH:]
    return Response(
        content, media_type=media_type, headers={"Content-Disposition": f'attachment; filename="{safe_name}"'}
    )


def _build_conditional_response(request: Request, paper: Paper, build_response: Callable[[str], Response]) -> Response:
    """Return 304 if the request has the current ETag of `paper`, else `build_response(paper.name)`."""
    etag = f'W/"{paper.digest}-{udom.__version__}"'
    response = (
        Response(status_code=304) if etag in request.headers.get("if-none-match", "") else build_response(paper.name)
    )
    response.headers["ETag"] = etag
    return response


@router.get("/document", response_model=Document, responses={304: {"description": "Unchanged."}})
def get_document(request: Request, library: TenantLibrary, paper: PaperName) -> Response:
    """Get a paper's complete document.json."""

    def build_response(name: str) -> Response:
        return Response(library.store.load_document(name).model_dump_json(), media_type="application/json")

    return _build_conditional_response(request, library.paper(paper), build_response)


@router.get("/export", name="export", **_build_route_options("*/*"))
def export_paper(
    request: Request,
    library: TenantLibrary,
    paper: PaperName,
    format: Format = "markdown",
    component: str | None = None,
    chunk_tokens: Annotated[int, Query(ge=50, le=100_000)] = 400,
) -> Response:
    """Export a paper as Markdown (`github` for GitHub), JSON or chunks.

    `csv` exports its tables, and `bibtex` its references.
    """

    def build_response(name: str) -> Response:
        exported = library.export(name, format, component=component, chunk_tokens=chunk_tokens)
        return _build_attachment_response(exported.text, exported.media_type, exported.file_name)

    return _build_conditional_response(request, library.paper(paper), build_response)


@router.get("/file", **_build_route_options("image/*", _BINARY_MEDIA_TYPE))
def get_file(
    request: Request,
    library: TenantLibrary,
    paper: PaperName,
    path: Annotated[str, Query(description="One of a figure's `images`: a name in the store, not on a disk.")],
) -> Response:
    """Get one of a figure's image files."""
    file = PurePosixPath(path)

    def build_response(name: str) -> Response:
        return _build_attachment_response(
            library.store.load_file(name, path),
            _IMAGE_MEDIA_TYPES.get(file.suffix.lower(), _BINARY_MEDIA_TYPE),
            file.name,
        )

    return _build_conditional_response(request, library.paper(paper), build_response)


@router.get("/pdf", **_build_route_options("application/pdf"))
def get_pdf(request: Request, library: TenantLibrary, paper: PaperName) -> Response:
    """Get the paper's PDF, as it was ingested."""

    def build_response(name: str) -> Response:
        return _build_attachment_response(library.store.load_pdf(name), "application/pdf", f"{name}.pdf")

    return _build_conditional_response(request, library.paper(paper), build_response)


@router.get("/pages")
def list_pages(library: TenantLibrary, paper: PaperName) -> Pages:
    """List the size of each PDF page, in points."""
    return Pages(pages=library.page_sizes(paper))


@router.get("/page", **_build_route_options("image/*"))
def get_page(
    request: Request,
    library: TenantLibrary,
    paper: PaperName,
    page: OneBasedIndex,
    scale: Annotated[float, Query(ge=0.25, le=4, description="Pixels per point.")] = 2,
) -> Response:
    """Get a PDF page as an image."""

    def build_response(name: str) -> Response:
        image = library.page_image(name, page, scale=scale)
        return Response(image.data, media_type=image.media_type)

    return _build_conditional_response(request, library.paper(paper), build_response)


@router.get("/image", **_build_route_options("image/*"))
def get_image(
    request: Request,
    library: TenantLibrary,
    paper: PaperName,
    component: ComponentName,
    printed: Annotated[bool, Query(description="For a figure: the PDF crop, not its image file.")] = False,
    part: OneBasedIndex = 1,
) -> Response:
    """Get the image of a figure, or the PDF crop of any component.

    The response header `X-Parts` has the number of parts.
    """

    def build_response(name: str) -> Response:
        image = library.image(name, component, printed=printed, part=part)
        return Response(image.data, media_type=image.media_type, headers={"X-Parts": str(image.parts)})

    return _build_conditional_response(request, library.paper(paper), build_response)
