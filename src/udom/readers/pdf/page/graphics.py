"""Extraction of a page's rules, shapes and images from PDFium."""

from ctypes import addressof, c_float, c_uint, cast
from itertools import repeat
from math import inf
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from udom.readers.pdf.page import bindings
from udom.readers.pdf.page.elements import Page, Rect
from udom.readers.pdf.page.glyphs import CoordinateTransform

_MAX_RULE_THICKNESS_PT = 2.6  # PDFium pads a stroke by its width, and the thickest table rules are about 1 pt.
_MAX_FORM_DEPTH = 4  # How deeply the form XObjects that wrap a whole page may be nested.
_MIN_PAGE_FORM_HEIGHT_RATIO = 0.82  # A form this tall with few children contains the page header and footer.
_MAX_PAGE_FORM_CHILD_COUNT = 40
_MIN_CAPTION_LENGTH = 12  # In characters.
_MIN_WRAPPED_CHARACTER_COUNT = 40  # A form with less text is a label or a logo.
_MIN_INSIDE_TO_OUTSIDE_TEXT_RATIO = 50  # A form that wraps a page leaves only a stamp or a page number outside.
_CROP_SAMPLE_CHILD_COUNT = 5  # A form made from a whole page has text among its first objects.
_MAX_WRAPPER_CHILD_COUNT = 10  # A form with this many objects and no text of its own is a drawing.
_RECTANGLE_SEGMENT_COUNTS = (4, 5, 6)  # The count depends on how the clip path is closed.
_PdfBBox = tuple[float, float, float, float]


def add_graphics(
    page: Page, pdfium_page: Any, to_page_rect: CoordinateTransform, character_counts: dict[int, int]
) -> dict[int, int]:
    """Add the rules, shapes and images of `pdfium_page` to `page`, and return the drawing order of its text.

    `character_counts` maps text object handles to their lengths. The result maps the handle of each text object outside
    embedded graphics to its position in drawing order.
    """
    drawing_ranks: dict[int, int] = {}
    page_character_count = sum(character_counts.values())

    def visit_objects(handles: list[int], matrix: Any, depth: int) -> None:
        for handle in handles:
            if handle in character_counts:
                drawing_ranks[handle] = len(drawing_ranks)
                continue
            object_type = bindings.get_object_type(handle)
            if object_type == pdfium.FPDF_PAGEOBJ_TEXT or not (box := _get_object_bbox(handle)):
                continue
            if object_type == pdfium.FPDF_PAGEOBJ_FORM:
                children = _list_form_children(handle)
                crop_box = _find_crop_box(children, character_counts)
                spans_page = len(children) < _MAX_PAGE_FORM_CHILD_COUNT and box[3] - box[
                    1
                ] > _MIN_PAGE_FORM_HEIGHT_RATIO * max(page.width, page.height)
                if crop_box:
                    box = _get_object_matrix(handle).on_rect(*crop_box)
                elif depth < _MAX_FORM_DEPTH and (
                    spans_page or _is_page_wrapper(children, character_counts, page_character_count)
                ):
                    visit_objects(
                        children,
                        _get_object_matrix(handle).multiply(matrix) if matrix else _get_object_matrix(handle),
                        depth + 1,
                    )
                    continue
            if object_type != pdfium.FPDF_PAGEOBJ_PATH:
                box = _apply_clip_path(handle, box)
            rect = to_page_rect(*(matrix.on_rect(*box) if matrix else box))
            width, height = rect.x1 - rect.x0, rect.bottom - rect.top
            if width < 0 or height < 0:
                continue
            if height <= _MAX_RULE_THICKNESS_PT and width > height:
                page.horizontal_rules.append(rect)
            elif width <= _MAX_RULE_THICKNESS_PT:
                page.vertical_rules.append(rect)
            elif object_type != pdfium.FPDF_PAGEOBJ_PATH:
                page.images.append(_clip_to_page(rect, page))
            elif not _is_white_fill(handle):
                page.shapes.append(_clip_to_page(rect, page))

    object_count = pdfium.FPDFPage_CountObjects(pdfium_page)
    visit_objects(
        list(map(bindings.get_page_object, repeat(bindings.get_address(pdfium_page)), range(object_count))), None, 0
    )
    return drawing_ranks


def _to_object_pointer(handle: int) -> Any:
    return cast(handle, pdfium.FPDF_PAGEOBJECT)


def _list_form_children(form_handle: int) -> list[int]:
    """Return the handles of the page objects in a form XObject."""
    return list(
        map(
            bindings.get_form_object,
            repeat(form_handle),
            range(pdfium.FPDFFormObj_CountObjects(_to_object_pointer(form_handle))),
        )
    )


def _get_object_matrix(handle: int) -> Any:
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(_to_object_pointer(handle), matrix)
    return pypdfium2.PdfMatrix.from_raw(matrix)


def _find_crop_box(children: list[int], character_counts: dict[int, int]) -> _PdfBBox | None:
    """Return the visible area of a form that was cropped from a whole page, or None for any other form.

    A cropped form is recognized by text that lies outside its clip path.
    """
    text_handle = next((child for child in children[:_CROP_SAMPLE_CHILD_COUNT] if child in character_counts), None)
    if text_handle is None or not (box := _get_object_bbox(text_handle)):
        return None
    left, bottom, right, top = _apply_clip_path(text_handle, box)
    return _apply_clip_path(text_handle, (-inf, -inf, inf, inf)) if left > right or bottom > top else None


def _is_page_wrapper(children: list[int], character_counts: dict[int, int], page_character_count: int) -> bool:
    """Return whether the form with these `children` contains nearly all the text of the page.

    A figure does not: at least its caption is outside the form.
    """
    inside_count = _count_form_characters(children, character_counts, 0)
    return inside_count > _MIN_WRAPPED_CHARACTER_COUNT and page_character_count - inside_count < max(
        _MIN_CAPTION_LENGTH, inside_count / _MIN_INSIDE_TO_OUTSIDE_TEXT_RATIO
    )


def _get_object_bbox(handle: int) -> _PdfBBox | None:
    """Return the left, bottom, right and top of a page object, or None if PDFium cannot compute them."""
    edges = (c_float * 4)()
    address = addressof(edges)
    return (
        (edges[0], edges[1], edges[2], edges[3])
        if bindings.get_object_bounds(handle, address, address + 4, address + 8, address + 12)
        else None
    )


def _count_form_characters(children: list[int], character_counts: dict[int, int], depth: int) -> int:
    """Count the characters that `children` draw, descending into nested forms if they draw none themselves."""
    total = sum(map(character_counts.get, children, repeat(0)))
    if not total and depth < _MAX_FORM_DEPTH and len(children) < _MAX_WRAPPER_CHILD_COUNT:
        forms = (child for child in children if bindings.get_object_type(child) == pdfium.FPDF_PAGEOBJ_FORM)
        return sum(_count_form_characters(_list_form_children(child), character_counts, depth + 1) for child in forms)
    return total


def _apply_clip_path(handle: int, box: _PdfBBox) -> _PdfBBox:
    """Intersect `box` with the rectangular clip paths of the page object `handle`.

    PDFium reports the bounds of a cropped image as they were before cropping.
    """
    clip = pdfium.FPDFPageObj_GetClipPath(_to_object_pointer(handle))
    x, y = c_float(), c_float()
    for path_index in range(pdfium.FPDFClipPath_CountPaths(clip) if clip else 0):
        segment_count = pdfium.FPDFClipPath_CountPathSegments(clip, path_index)
        if segment_count in _RECTANGLE_SEGMENT_COUNTS:
            xs, ys = [], []
            for segment_index in range(segment_count):
                pdfium.FPDFPathSegment_GetPoint(
                    pdfium.FPDFClipPath_GetPathSegment(clip, path_index, segment_index), x, y
                )
                xs.append(x.value)
                ys.append(y.value)
            box = (max(box[0], min(xs)), max(box[1], min(ys)), min(box[2], max(xs)), min(box[3], max(ys)))
    return box


def _is_white_fill(handle: int) -> bool:
    """Return whether a path is filled white and not stroked, like the text backgrounds of word processors."""
    buffer = (c_uint * 4)()
    bindings.get_fill_color(handle, *range(addressof(buffer), addressof(buffer) + 16, 4))
    if min(buffer[:3]) < 255:
        return False
    bindings.get_draw_mode(handle, addressof(buffer), addressof(buffer) + 4)
    return not buffer[1]


def _clip_to_page(rect: Rect, page: Page) -> Rect:
    return Rect(max(rect.x0, 0), max(rect.top, 0), min(rect.x1, page.width), min(rect.bottom, page.height))
