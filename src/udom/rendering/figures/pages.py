"""Figure images rendered from PDF pages."""

from contextlib import closing, suppress

from udom.model import Box
from udom.rendering.figures.crop_options import Area, CropOptions
from udom.rendering.figures.images import MAX_SIDE_PX, EncodedImage, trim_and_encode_image
from udom.rendering.rasterizer import PdfError, PdfRasterizer, limit_scale

CROP_SCALE = 2.5  # pixels per point (180 dpi); the smallest text in plots, about 4 points, stays legible
PADDING_PT = 1.5  # points around a box, for strokes on its edge
# LaTeX scales a figure file, so its size is arbitrary. This is the area of a page-wide figure at CROP_SCALE.
FIGURE_FILE_PIXELS = 800_000
_MIN_SIDE_PX = 3  # Rounding may remove a pixel from each side.


def render_pdf_figure(data: bytes, crop_options: CropOptions) -> EncodedImage | None:
    """Render the figure file `data`, a PDF, with `crop_options`; return None if it is invalid or blank."""
    with suppress(PdfError), closing(PdfRasterizer(data)) as rasterizer:
        if rasterizer.has_page(crop_options.page):
            area = left, top, right, bottom = crop_options.compute_visible_area(
                *rasterizer.get_page_size(crop_options.page)
            )
            scale = (FIGURE_FILE_PIXELS / max(1, (right - left) * (bottom - top))) ** 0.5
            return _render_area(rasterizer, crop_options.page, area, scale, crop_options.quarter_turns)
    return None


class PdfFigureCropper:
    """Crops figures from the paper's PDF, which is opened on first use."""

    def __init__(self, data: bytes | None) -> None:
        self._data = data
        self._rasterizer: PdfRasterizer | None = None

    def crop_figure(self, box: Box | None) -> EncodedImage | None:
        """Render the region `box` of the PDF; return None if it is missing, invalid or blank."""
        if box is None or self._data is None:
            return None
        with suppress(PdfError):
            if self._rasterizer is None:
                self._rasterizer = PdfRasterizer(self._data)
            if not self._rasterizer.has_page(box.page):
                return None
            area = (box.x0 - PADDING_PT, box.y0 - PADDING_PT, box.x1 + PADDING_PT, box.y1 + PADDING_PT)
            return _render_area(self._rasterizer, box.page, area, CROP_SCALE)
        return None

    def close(self) -> None:
        if self._rasterizer:
            self._rasterizer.close()


def _render_area(
    rasterizer: PdfRasterizer, page_number: int, area: Area, scale: float, quarter_turns: int = 0
) -> EncodedImage | None:
    """Render and rotate `area` of a page; return None if it is blank or too small."""
    width, height = rasterizer.get_page_size(page_number)
    x0, y0, x1, y1 = max(0, area[0]), max(0, area[1]), min(width, area[2]), min(height, area[3])
    scale = limit_scale(scale, x1 - x0, y1 - y0, MAX_SIDE_PX)
    if not min(x1 - x0, y1 - y0) * scale >= _MIN_SIDE_PX:
        return None
    image = rasterizer.render_page(page_number, scale, (x0, height - y1, width - x1, y0))
    return trim_and_encode_image(image.rotate(90 * quarter_turns, expand=True))
