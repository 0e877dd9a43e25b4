"""Fast bindings for the PDFium functions that are called for every glyph or page object.

They take and return integer addresses, which is several times faster than the typed pointers of pypdfium2.
"""

from collections.abc import Callable, Sequence
from ctypes import PYFUNCTYPE, addressof, c_float, c_int, c_uint, c_void_p, cast
from itertools import repeat
from typing import Any

import pypdfium2.raw as pdfium


def _bind_function(function: Any, result_type: Any, *argument_types: Any) -> Callable[..., Any]:
    """Rebind the C `function` with the given ctypes result and argument types."""
    return PYFUNCTYPE(result_type, *argument_types)(get_address(function))


def get_address(pointer: Any) -> int:
    """Return the address in a ctypes `pointer` as an integer, or 0 for a null pointer."""
    return cast(pointer, c_void_p).value or 0


get_char_unicode = _bind_function(pdfium.FPDFText_GetUnicode, c_uint, c_void_p, c_int)
get_text_object = _bind_function(pdfium.FPDFText_GetTextObject, c_void_p, c_void_p, c_int)
has_unicode_map_error = _bind_function(pdfium.FPDFText_HasUnicodeMapError, c_int, c_void_p, c_int)
get_loose_char_box = _bind_function(pdfium.FPDFText_GetLooseCharBox, c_int, c_void_p, c_int, c_void_p)
get_char_matrix = _bind_function(pdfium.FPDFText_GetMatrix, c_int, c_void_p, c_int, c_void_p)
get_font = _bind_function(pdfium.FPDFTextObj_GetFont, c_void_p, c_void_p)
get_font_size = _bind_function(pdfium.FPDFTextObj_GetFontSize, c_int, c_void_p, c_void_p)
get_page_object = _bind_function(pdfium.FPDFPage_GetObject, c_void_p, c_void_p, c_int)
get_form_object = _bind_function(pdfium.FPDFFormObj_GetObject, c_void_p, c_void_p, c_int)
get_object_type = _bind_function(pdfium.FPDFPageObj_GetType, c_int, c_void_p)
get_object_bounds = _bind_function(
    pdfium.FPDFPageObj_GetBounds, c_int, c_void_p, c_void_p, c_void_p, c_void_p, c_void_p
)
get_fill_color = _bind_function(
    pdfium.FPDFPageObj_GetFillColor, c_int, c_void_p, c_void_p, c_void_p, c_void_p, c_void_p
)
get_draw_mode = _bind_function(pdfium.FPDFPath_GetDrawMode, c_int, c_void_p, c_void_p, c_void_p)


def collect_floats(
    function: Callable[..., Any], floats_per_call: int, keys: Sequence[int], *leading_arguments: int
) -> list[float]:
    """Call `function(*leading_arguments, key, address)` for each key, and return the floats that it writes."""
    buffer = (c_float * (floats_per_call * len(keys)))()
    addresses = range(addressof(buffer), addressof(buffer) + 4 * len(buffer), 4 * floats_per_call)
    list(map(function, *map(repeat, leading_arguments), keys, addresses, strict=False))
    return buffer[:]
