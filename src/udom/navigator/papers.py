"""The files that the page needs for one paper when there is no server."""

import base64
import io
import json
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from udom.model import Document
from udom.navigator.assets import build_data_script

_PIXELS_PER_POINT = 2  # sharp in half a window, also on a high-density screen
_MAX_PAGE_SIDE_PX = 2400  # bounds the image of a poster
_JPEG_QUALITY = 70
_BITMAP_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")


@dataclass
class ViewerPaper:
    """One paper's summary and files for the static site."""

    summary: dict[str, Any]  # its entry in the library list
    files: dict[str, bytes]


def prepare_viewer_paper(document: Document, files: Mapping[str, bytes], pdf: bytes | None) -> ViewerPaper:
    """Build the data scripts, figure files and page images of `document` for the static site.

    `files` maps the document's image paths to their content. This renders `pdf`, so call it in a process that can be
    killed.
    """
    from udom.navigator.clipboard import build_clipboard_texts

    output_files: dict[str, bytes] = {}
    figure_urls: dict[str, str] = {}
    for number, (path, data) in enumerate(files.items(), 1):
        suffix = PurePosixPath(path).suffix.lower()
        if suffix == ".svg":
            # As a file it could be opened by itself, where its scripts would run with the host's origin.
            figure_urls[path] = "data:image/svg+xml;base64," + base64.b64encode(data).decode()
        elif suffix in _BITMAP_SUFFIXES:
            figure_urls[path] = f"figure-{number}{suffix}"
            output_files[figure_urls[path]] = data
    pages = []
    for page, image in _render_pages(pdf) if pdf else ():
        pages.append(page)
        output_files[f"page-{page['page']}.jpg"] = image
    output_files["document.js"] = build_data_script(
        f'{{"document":{document.model_dump_json()},"figures":{json.dumps(figure_urls)},"pages":{json.dumps(pages)}}}'
    )
    output_files["copies.js"] = build_data_script(json.dumps(build_clipboard_texts(document)))
    return ViewerPaper(_summarize_document(document), output_files)


def _summarize_document(document: Document) -> dict[str, Any]:
    year = (document.published or "")[:4]
    return {
        "id": document.id,
        "version": document.version,
        "title": document.title,
        "authors": [author.name for author in document.authors],
        "year": int(year) if year.isdecimal() else None,
        "categories": document.categories,
        "retracted": document.retracted,
        "grade": document.quality.grade,
        "score": document.quality.overall,
        "sources": [source for source, stats in document.source_stats.items() if stats.status in ("used", "partial")],
        "components": len(document.components),
    }


def _render_pages(pdf: bytes) -> Iterator[tuple[dict[str, float], bytes]]:
    """Yield the number, size and JPEG image of each page of `pdf` that can be rendered.

    PDF errors are ignored, since the paper's text can be shown without its pages.
    """
    from udom.rendering.rasterizer import PdfError, PdfRasterizer, limit_scale

    with suppress(PdfError), closing(PdfRasterizer(pdf)) as rasterizer:
        for page_number in range(1, rasterizer.page_count + 1):
            with suppress(PdfError):
                width, height = rasterizer.get_page_size(page_number)
                bitmap = rasterizer.render_page(
                    page_number, limit_scale(_PIXELS_PER_POINT, width, height, _MAX_PAGE_SIDE_PX)
                )
                jpeg = io.BytesIO()
                # JPEG encodes in a ninth of WebP's time, and is a quarter larger.
                bitmap.convert("RGB").save(jpeg, "JPEG", quality=_JPEG_QUALITY, optimize=True)
                yield {"page": page_number, "width": width, "height": height}, jpeg.getvalue()
