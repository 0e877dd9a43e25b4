"""Page rendering, and downscaling and comparison of images.

These functions run in a killable subprocess, since the files are untrusted and PDFium is not thread-safe.
"""

from collections.abc import Sequence
from contextlib import closing
from io import BytesIO
from typing import NamedTuple

from PIL import Image, ImageChops, ImageFilter, ImageOps

from udom.execution.subprocess_main import Step, StepReporter
from udom.model import Box
from udom.rendering.rasterizer import NO_MARGINS, Margins, PdfRasterizer, limit_scale

_MAX_SIDE_PX = 4000  # regardless of the declared page size
_PADDING_PT = 3  # points around a box
_COLUMN_GAP_PX = 12  # pixels between the columns of a component
_PNG_COMPRESSION_LEVEL = 3
_ALLOWED_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_THUMBNAIL_SIZE = (160, 160)
_INK_THRESHOLD_LEVEL = 127  # of 255; fainter pixels count as background when margins are cropped
# The largest pixel difference, out of 255, between thumbnails of one figure. Re-rendering rarely exceeds it, and an
# added thin line does.
_MAX_NOISE_LEVEL = 40


class RenderedImage(NamedTuple):
    """An encoded image and its size in pixels."""

    data: bytes
    width: int
    height: int


def read_page_sizes(report_step: StepReporter, step: Step, pdf: bytes) -> list[tuple[float, float]]:
    report_step(step)
    with closing(PdfRasterizer(pdf)) as rasterizer:
        return rasterizer.list_page_sizes()


def render_page_regions(
    report_step: StepReporter, step: Step, pdf: bytes, page: int, boxes: Sequence[Box], scale: float
) -> RenderedImage | int:
    """Render `boxes` of `page`, stacked vertically, or the whole page if `boxes` is empty.

    If `page` does not exist, return the page count instead.
    """
    report_step(step)
    with closing(PdfRasterizer(pdf)) as rasterizer:
        if not rasterizer.has_page(page):
            return rasterizer.page_count
        width, height = rasterizer.get_page_size(page)
        scale = limit_scale(scale, width, height, _MAX_SIDE_PX)
        crops = [_compute_crop_margins(box, width, height) for box in boxes] or [NO_MARGINS]
        images = [rasterizer.render_page(page, scale, margins) for margins in crops]
    size = max(image.width for image in images), sum(image.height + _COLUMN_GAP_PX for image in images) - _COLUMN_GAP_PX
    stacked_image, top = Image.new("RGB", size, "white"), 0
    for image in images:
        stacked_image.paste(image, (0, top))
        top += image.height + _COLUMN_GAP_PX
    return _encode_png(stacked_image, _MAX_SIDE_PX)


def downscale_image(report_step: StepReporter, step: Step, data: bytes, max_side_px: int) -> RenderedImage:
    """Return the image file `data` as a PNG on white, with no side longer than `max_side_px`."""
    report_step(step)
    return _encode_png(_decode_on_white_background(data), max_side_px)


def compare_image_pairs(report_step: StepReporter, step: Step, pairs: Sequence[tuple[bytes, bytes]]) -> list[bool]:
    """Return, for each pair of image files, whether they visibly differ.

    A file that cannot be decoded counts as different.
    """
    report_step(step)

    def build_thumbnail(data: bytes) -> Image.Image:
        image = _decode_on_white_background(data)
        content_box = (
            ImageOps.invert(image.convert("L")).point(lambda level: 255 * (level > _INK_THRESHOLD_LEVEL)).getbbox()
        )
        return (
            image.crop(content_box)
            .resize(_THUMBNAIL_SIZE, Image.Resampling.BILINEAR)
            .filter(ImageFilter.GaussianBlur(1))
        )

    def is_different(old: bytes, new: bytes) -> bool:
        try:
            return max(ImageChops.difference(build_thumbnail(old), build_thumbnail(new)).tobytes()) > _MAX_NOISE_LEVEL
        except OSError:
            return True

    return [is_different(*pair) for pair in pairs]


def _compute_crop_margins(box: Box, page_width: float, page_height: float) -> Margins:
    """Return the margins that crop a page to `box` and its padding."""
    distances = box.x0, page_height - box.y1, page_width - box.x1, box.y0
    left, bottom, right, top = (max(0, distance - _PADDING_PT) for distance in distances)
    return left, bottom, right, top


def _decode_on_white_background(data: bytes) -> Image.Image:
    image = Image.open(BytesIO(data), formats=_ALLOWED_FORMATS).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def _encode_png(image: Image.Image, max_side_px: int) -> RenderedImage:
    """Downscale `image` in place to at most `max_side_px` on a side, and encode it as a PNG."""
    image.thumbnail((max_side_px, max_side_px))
    stream = BytesIO()
    image.save(stream, "PNG", compress_level=_PNG_COMPRESSION_LEVEL)
    return RenderedImage(stream.getvalue(), *image.size)
