"""Routes for the Navigator's static files, which contain no data and need no key, and for its clipboard formats."""

import hashlib
from functools import cache
from pathlib import PurePosixPath

from fastapi import Depends, FastAPI, HTTPException, Request, Response

from udom.navigator.assets import (
    CONTENT_SECURITY_POLICY,
    SITE_DATA_PATH,
    VIEWER_FILES_DIRECTORY,
    VIEWER_PAGE_NAME,
    build_data_script,
    load_assets,
)
from udom.navigator.clipboard import build_clipboard_texts
from udom.server.rest.common import BearerKeyScheme, PaperName, TenantLibrary, reject_unknown_parameters

# `mimetypes` is not used, because on Windows it may report a script as text/plain.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}


def add_navigator_routes(app: FastAPI) -> None:
    dependencies = [Depends(BearerKeyScheme()), Depends(reject_unknown_parameters)]
    app.add_api_route("/api/copies", get_copies, tags=["reading"], dependencies=dependencies)
    for path in ("/", f"/{VIEWER_PAGE_NAME}", f"/{VIEWER_FILES_DIRECTORY}/{{path:path}}"):
        app.add_route(path, _serve_static_file, methods=["GET"], include_in_schema=False)


def get_copies(library: TenantLibrary, paper: PaperName, component: str) -> dict[str, str]:
    """Get one component as `markdown`, `latex` and, for a table, `csv`."""
    component_id = library.component(paper, component).component.id
    return build_clipboard_texts(library.document(paper), component_id=component_id)[component_id]


async def _serve_static_file(request: Request) -> Response:
    name = f"{VIEWER_FILES_DIRECTORY}/{request.path_params['path']}" if request.path_params else VIEWER_PAGE_NAME
    if name not in _load_static_files():
        raise HTTPException(404, "the Navigator has no such file")
    content, etag = _load_static_files()[name]
    headers = {
        "ETag": etag,
        "Cache-Control": "no-cache",
        "Content-Security-Policy": f"{CONTENT_SECURITY_POLICY}; frame-ancestors 'none'",
    }
    if etag in request.headers.get("If-None-Match", ""):
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=_MEDIA_TYPES.get(PurePosixPath(name).suffix, "text/plain"))


@cache
def _load_static_files() -> dict[str, tuple[bytes, str]]:
    """Return the content and the ETag of each Navigator file, by path."""
    files = load_assets() | {SITE_DATA_PATH: build_data_script("null")}
    return {name: (content, f'"{hashlib.sha256(content).hexdigest()[:32]}"') for name, content in files.items()}
