"""Rasterization of PDF pages with PDFium. It is not thread-safe and its input is untrusted: use it in a subprocess."""

import pypdfium2 as pdfium
from PIL import Image

PdfError = pdfium.PdfiumError
Margins = tuple[float, float, float, float]  # points cropped from the left, bottom, right and top
NO_MARGINS: Margins = (0, 0, 0, 0)


class PdfRasterizer:
    """An open PDF. Page numbers start at 1, sizes are in points, and a corrupt file or page raises `PdfError`."""

    def __init__(self, pdf: bytes) -> None:
        self._document = pdfium.PdfDocument(pdf)
        self._loaded_page: tuple[int, pdfium.PdfPage] | None = None

    @property
    def page_count(self) -> int:
        return len(self._document)

    def has_page(self, page_number: int) -> bool:
        return 1 <= page_number <= self.page_count

    def list_page_sizes(self) -> list[tuple[float, float]]:
        """Return the width and height of every page, without parsing the pages' content."""
        return [self._document.get_page_size(index) for index in range(self.page_count)]

    def get_page_size(self, page_number: int) -> tuple[float, float]:
        width, height = self._load_page(page_number).get_size()
        return width, height

    def render_page(self, page_number: int, scale: float, margins: Margins = NO_MARGINS) -> Image.Image:
        """Render a page without its `margins`, at `scale` pixels per point.

        Annotations are omitted, because in papers they are the frames around links.
        """
        page = self._load_page(page_number)
        bitmap = page.render(scale=scale, crop=margins, draw_annots=False, may_draw_forms=False, rev_byteorder=True)
        image: Image.Image = bitmap.to_pil().copy()  # `to_pil` may share the bitmap's buffer
        return image

    def close(self) -> None:
        self._document.close()

    def _load_page(self, page_number: int) -> pdfium.PdfPage:
        """Return the parsed page. The last one is cached, since callers render several regions of a page."""
        if self._loaded_page and self._loaded_page[0] != page_number:
            self._loaded_page[1].close()
            self._loaded_page = None
        if self._loaded_page is None:
            self._loaded_page = page_number, self._document[page_number - 1]
        return self._loaded_page[1]


def limit_scale(scale: float, width: float, height: float, max_side_px: int) -> float:
    """Return `scale`, reduced if a region of `width` by `height` points would exceed `max_side_px` on a side."""
    return min(scale, max_side_px / max(width, height, 1))
