"""Opening a PDF and loading its pages and bookmarks."""

from collections import deque
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from udom.errors import UnreadableSourceError
from udom.readers.pdf.page.elements import Page, Rect, contains_center, rotate_rect
from udom.readers.pdf.page.glyphs import PageTextExtractor
from udom.readers.pdf.page.graphics import add_graphics

MAX_PAGES = 2000  # The longest theses and reviews have about half as many.
MAX_RUNS = 3_000_000  # Words and math glyphs. A thousand dense pages have about a million.
_MAX_BOOKMARK_COUNT = 5000
_MAX_OPEN_PAGE_COUNT = 4  # PDFium reloads a font once no open page uses it.
_MAX_IMAGE_COUNT = 50  # A page with this many images has one image split into tiles.
_US_LETTER_SIZE_PT = (612.0, 792.0)
_SIGNATURE_SEARCH_BYTES = 1024  # Viewers accept the header and the end marker this far from the ends of the file.
_CROP_TOLERANCE_PT = 2  # A label may be centered slightly outside its image.


class Bookmark(NamedTuple):
    title: str
    level: int


@dataclass
class PdfFile:
    """The pages and bookmarks of a PDF."""

    pages: list[Page] = field(default_factory=list)
    bookmarks: list[Bookmark] = field(default_factory=list)
    damaged_page_numbers: list[int] = field(default_factory=list)


def load_pdf(data: bytes) -> PdfFile:
    """Extract the text runs, graphics and bookmarks of the PDF in `data`.

    A page that PDFium cannot load is left empty and listed in `damaged_page_numbers`.
    """
    with closing(_open_document(data)) as document:
        if len(document) > MAX_PAGES:
            raise UnreadableSourceError("over_limit", f"The PDF has {len(document)} pages; the limit is {MAX_PAGES}.")
        pdf_file = PdfFile()
        open_pages: deque[Any] = deque()
        run_count = 0
        for index in range(len(document)):
            try:
                open_pages.append(document[index])
                pdf_file.pages.append(_extract_page(open_pages[-1], index + 1))
            except pypdfium2.PdfiumError:
                pdf_file.pages.append(Page(index + 1, *_US_LETTER_SIZE_PT))
                pdf_file.damaged_page_numbers.append(index + 1)
            if len(open_pages) > _MAX_OPEN_PAGE_COUNT:
                open_pages.popleft().close()
            run_count += len(pdf_file.pages[-1].runs) + len(pdf_file.pages[-1].rotated_runs)
            if run_count > MAX_RUNS:
                raise UnreadableSourceError("over_limit", f"The PDF has more than {MAX_RUNS:,} words.")
        toc_entries = islice(document.get_toc(), _MAX_BOOKMARK_COUNT)
        pdf_file.bookmarks = [Bookmark(_get_bookmark_title(entry), entry.level + 1) for entry in toc_entries]
        return pdf_file


def _get_bookmark_title(bookmark: Any) -> str:
    """Return the title of a PDFium bookmark, or an empty string if it cannot be decoded."""
    try:
        return str(bookmark.get_title())
    except UnicodeDecodeError:
        return ""


def _open_document(data: bytes) -> Any:
    """Open `data` with PDFium, or raise an error whose code says why it is not a readable PDF."""
    if not data:
        raise UnreadableSourceError("empty_source", "The PDF is an empty file.")
    if b"%PDF-" not in data[:_SIGNATURE_SEARCH_BYTES]:
        raise UnreadableSourceError("wrong_kind", "The file is not a PDF: it has no %PDF- header.")
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise UnreadableSourceError("encrypted", "The PDF is encrypted and needs a password.") from error
        if b"%%EOF" not in data[-_SIGNATURE_SEARCH_BYTES:]:
            raise UnreadableSourceError("cut_source", "The PDF is truncated: its %%EOF marker is missing.") from error
        raise UnreadableSourceError("malformed", "The PDF is damaged, or has no pages.") from error


def _extract_page(pdfium_page: Any, page_number: int) -> Page:
    """Extract the text runs and graphics of `pdfium_page`, rotated so that its text reads left to right."""
    left, bottom, right, top = pdfium_page.get_bbox()
    width, height = right - left, top - bottom
    display_rotation = pdfium_page.get_rotation() // 90
    # PDFium detects spaces and line breaks on the displayed page, but returns coordinates on the unrotated page.
    with closing(pdfium_page.get_textpage()) as text_page:
        text_layer = PageTextExtractor(text_page.raw)
        direction = text_layer.detect_rotation()

        def to_page_rect(x0: float, y0: float, x1: float, y1: float) -> Rect:
            rect = Rect(x0 - left, top - y1, x1 - left, top - y0)
            return rotate_rect(rect, direction, width, height) if direction else rect

        size = (height, width) if direction % 2 else (width, height)
        page = Page(page_number, *size, rotation=(display_rotation - direction) % 4)
        text_layer.add_runs_to_page(
            page,
            direction,
            to_page_rect,
            add_graphics(page, pdfium_page.raw, to_page_rect, text_layer.count_characters_by_object()),
        )
    _drop_cropped_text(page)
    page.horizontal_rules.sort(key=lambda rule: rule.top)
    return page


def _drop_cropped_text(page: Page) -> None:
    """Remove the text of embedded graphics that lies outside every visible image of `page`.

    A graphic that was cropped from a larger page still contains all the text of that page.
    """
    if 0 < len(page.images) < _MAX_IMAGE_COUNT:
        page.runs = [
            run
            for run in page.runs
            if not run.in_figure or any(contains_center(rect, run, _CROP_TOLERANCE_PT) for rect in page.images)
        ]
