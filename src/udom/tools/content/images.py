"""The image tools: a figure's file, a crop of any component from the PDF, and a whole page."""

from collections.abc import Sequence
from contextlib import suppress
from io import BytesIO
from itertools import groupby

import PIL.Image

from udom.model import Box, Component, Figure, Heading
from udom.store import Paper, RecordNotFoundError, Store
from udom.store.records import get_first_page
from udom.tools import limits
from udom.tools.content import previews
from udom.tools.content.preview_runner import PreviewRunner
from udom.tools.content.read import parse_page_query, select_components
from udom.tools.results import Image, PageSize, get_paper_fields

_CROP_SCALE = 2.5  # pixels per point; small text in plots and subscripts stays legible
_DEFAULT_PAGE_SCALE = 2.0
_MIN_PAGE_SCALE, _MAX_PAGE_SCALE = 0.25, 4
# Language models reject or downscale larger images.
_MAX_SIDE_PX, _MAX_IMAGE_BYTES = 2000, 2_000_000


def get_component_image(
    store: Store, runner: PreviewRunner, paper: Paper, component_query: str, from_pdf: bool, part_number: int
) -> Image:
    """Return a figure's image file or, for other components and with `from_pdf`, a crop of the PDF.

    A figure with several files or an SVG is also cropped from the PDF if possible, so that it appears whole.
    `part_number` selects a file or page, from 1.
    """
    if (page_number := parse_page_query(component_query)) is not None:
        return render_page_image(store, runner, paper, page_number, _DEFAULT_PAGE_SCALE)
    components = select_components(store, paper, component_query).components
    component = components[0]
    pages = _group_boxes_by_page([component] if isinstance(component, Heading) else components) if paper.has_pdf else []
    image_paths = component.images if isinstance(component, Figure) and not from_pdf else []
    fields = get_paper_fields(paper) | {"component": component.id, "part": part_number}
    if image_paths and not (pages and (len(image_paths) > 1 or image_paths[0].endswith(".svg"))):
        limits.check_range("part", part_number, 1, len(image_paths))
        media_type, rendered = _load_figure_image(store, runner, paper, image_paths[part_number - 1])
        return Image(
            **fields,
            page=get_first_page(component),
            parts=len(image_paths),
            media_type=media_type,
            **rendered._asdict(),
        )
    if not pages:
        cause = "its position in the PDF is unknown" if paper.has_pdf else "the paper was stored without a PDF"
        cause += ", and the figure has no file" if isinstance(component, Figure) and not from_pdf else ""
        raise RecordNotFoundError(f"there is no image of {component.id} in {paper.name}: {cause}; read it as text")
    limits.check_range("part", part_number, 1, len(pages))
    page, boxes = pages[part_number - 1]
    rendered = _render_page_regions(store, runner, paper, page, boxes, _CROP_SCALE)
    return Image(**fields, page=page, parts=len(pages), media_type="image/png", **rendered._asdict())


def render_page_image(store: Store, runner: PreviewRunner, paper: Paper, page: int, scale: float) -> Image:
    limits.check_range("scale", scale, _MIN_PAGE_SCALE, _MAX_PAGE_SCALE)
    rendered = _render_page_regions(store, runner, paper, page, [], scale)
    return Image(
        **get_paper_fields(paper),
        component=None,
        page=page,
        part=1,
        parts=1,
        media_type="image/png",
        **rendered._asdict(),
    )


def get_page_sizes(store: Store, runner: PreviewRunner, paper: Paper) -> list[PageSize]:
    """Return the sizes of the PDF pages of `paper`, or an empty list if it has no PDF."""
    if not paper.has_pdf:
        return []
    stats = store.load_document_header(paper.name).source_stats.get("pdf")
    sizes = (stats and stats.page_sizes) or runner.run_in_subprocess(
        paper.name, previews.read_page_sizes, _load_pdf(store, paper)
    )
    return [PageSize(page=page, width=width, height=height) for page, (width, height) in enumerate(sizes, 1)]


def _load_pdf(store: Store, paper: Paper) -> bytes:
    if not paper.has_pdf:
        raise RecordNotFoundError(f"{paper.name} was stored without a PDF, so it has no printed pages; read it as text")
    return store.load_pdf(paper.name)


def _render_page_regions(
    store: Store, runner: PreviewRunner, paper: Paper, page: int, boxes: list[Box], scale: float
) -> previews.RenderedImage:
    """Render `boxes` of `page`, or the whole page if there are none, in a subprocess."""
    rendered = runner.run_in_subprocess(
        paper.name, previews.render_page_regions, _load_pdf(store, paper), page, boxes, scale
    )
    if isinstance(rendered, int):
        raise RecordNotFoundError(f"{paper.name} has no page {page}; its pages are 1 to {rendered}")
    return rendered


def _load_figure_image(
    store: Store, runner: PreviewRunner, paper: Paper, path: str
) -> tuple[str, previews.RenderedImage]:
    """Return the media type and image of the figure file `path`, as a downscaled PNG if necessary."""
    data = store.load_file(paper.name, path)
    if path.endswith(".svg"):
        return "image/svg+xml", previews.RenderedImage(data, 0, 0)
    with suppress(OSError, PIL.Image.DecompressionBombError):
        header = PIL.Image.open(BytesIO(data), formats=("PNG", "JPEG"))  # reads only the header
        if max(header.size) <= _MAX_SIDE_PX and len(data) <= _MAX_IMAGE_BYTES:
            return "image/png" if header.format == "PNG" else "image/jpeg", previews.RenderedImage(data, *header.size)
    return "image/png", runner.run_in_subprocess(paper.name, previews.downscale_image, data, _MAX_SIDE_PX)


def _group_boxes_by_page(components: Sequence[Component]) -> list[tuple[int, list[Box]]]:
    """Return the bounding boxes of `components` for each page, merged into one box per column."""
    boxes = [box for component in components for box in component.position.boxes]
    boxes += [component.artwork for component in components if isinstance(component, Figure) and component.artwork]
    pages = []
    for page, page_boxes in groupby(sorted(boxes, key=lambda box: box.page), key=lambda box: box.page):
        columns: list[Box] = []
        for box in page_boxes:
            if columns and box.x0 < columns[-1].x1 and columns[-1].x0 < box.x1:
                previous = columns.pop()
                x0, y0, x1, y1 = (
                    min(box.x0, previous.x0),
                    min(box.y0, previous.y0),
                    max(box.x1, previous.x1),
                    max(box.y1, previous.y1),
                )
                box = Box(page=page, x0=x0, y0=y0, x1=x1, y1=y1)
            columns.append(box)
        pages.append((page, columns))
    return pages
