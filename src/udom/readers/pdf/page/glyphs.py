"""Extraction of a page's text runs from PDFium."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from ctypes import c_double, c_int, cast, create_string_buffer
from itertools import compress, repeat
from math import hypot
from operator import ne
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from udom.readers.pdf.page import bindings
from udom.readers.pdf.page.bitmaps import identify_bitmap_font, infer_weight_and_size
from udom.readers.pdf.page.elements import ASCENT_EM, DESCENT_EM, Page, Rect, TextRun
from udom.readers.pdf.page.encodings import COMBINING_BY_ACCENT, NORMALIZATION_TABLE, REPLACEMENT_CHARACTER
from udom.readers.pdf.page.fonts import ITALIC_FLAG, Font, parse_font_name

# Maps left, bottom, right and top in PDF coordinates to a `Rect` on the page in its reading orientation.
CoordinateTransform = Callable[[float, float, float, float], Rect]

_STANDALONE_GLYPHS = re.escape("".join(COMBINING_BY_ACCENT)) + "√"
_WORD = re.compile(rf"[^ \xa0\u2000-\u200a\u202f\u3000{_STANDALONE_GLYPHS}]+|[{_STANDALONE_GLYPHS}]")
_GLYPH = re.compile(r"[^ \xa0][\ufe00-\ufe0f]?", re.S)
_CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_SURROGATE_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")
_LINE_END_HYPHEN = "\x02"  # PDFium's code for a hyphen at the end of a line.
_MAX_HORIZONTAL_SLOPE = 0.05  # Text with a steeper baseline is slanted.
_MATH_AXIS_HEIGHT_EM = 0.25  # Big symbols are centered this far above the baseline.
_MIN_EXTENSION_HEIGHT_PT = 8  # Extension glyphs are taller than letters.
_MAX_EXTENSION_ASCENT_PT = 1  # Extension glyphs lie almost entirely below their baseline.
_MIN_ROTATED_TEXT_RATIO = 0.85  # A page with less rotated text has rotated labels and an upright caption.
_MIN_BIG_GLYPH_HEIGHT_EM = 1.15  # A text-size delimiter is about 1 em tall.


class _TextObject(NamedTuple):
    """A PDFium text object, with the index range of the characters that it draws."""

    start: int
    end: int
    handle: int
    font_handle: int
    font: Font


class PageTextExtractor:
    """Converts the characters of a PDFium text page to text runs."""

    def __init__(self, text_page: Any) -> None:
        self._text_page = text_page
        self._address = address = bindings.get_address(text_page)
        indexes = range(max(pdfium.FPDFText_CountChars(text_page), 0))
        codes = list(map(bindings.get_char_unicode, repeat(address), indexes))
        if max(codes, default=0) > 0x10FFFF:
            codes = [code if code <= 0x10FFFF else ord(REPLACEMENT_CHARACTER) for code in codes]
        self._text = "".join(map(chr, codes))
        handles = list(map(bindings.get_text_object, repeat(address), indexes))
        starts = list(compress(indexes, map(ne, handles, [0, *handles], strict=False)))
        fonts: dict[int, Font] = {}
        self._text_objects = []
        for start, end in zip(starts, [*starts[1:], len(handles)], strict=False):
            if handle := handles[start]:
                font = bindings.get_font(handle)
                if font not in fonts:
                    fonts[font] = _load_font(font)
                self._text_objects.append(_TextObject(start, end, handle, font, fonts[font]))
        self._matrices = bindings.collect_floats(
            bindings.get_char_matrix, 6, [text_object.start for text_object in self._text_objects], address
        )
        if not any(font.math for font in fonts.values()) and not all(font.name for font in fonts.values()):
            self._identify_bitmap_fonts()
        self._rotations = list(map(_get_baseline_rotation, self._matrices[0::6], self._matrices[1::6], strict=True))

    def _identify_bitmap_fonts(self) -> None:
        """Replace each unnamed font with the TeX font that its glyphs suggest."""
        indexes_by_font: dict[int, list[int]] = defaultdict(list)
        for object_index, text_object in enumerate(self._text_objects):
            if not text_object.font.name:
                indexes_by_font[text_object.font_handle].append(object_index)
        for object_indexes in indexes_by_font.values():
            text_objects = [self._text_objects[object_index] for object_index in object_indexes]
            _, bottom, _, top = self._get_glyph_bbox(text_objects[0].start)
            is_below_baseline = (
                top - bottom > _MIN_EXTENSION_HEIGHT_PT
                and top - self._matrices[6 * object_indexes[0] + 5] < _MAX_EXTENSION_ASCENT_PT
            )
            font = identify_bitmap_font(
                [self._text[text_object.start : text_object.end] for text_object in text_objects], is_below_baseline
            )
            for object_index, text_object in zip(object_indexes, text_objects, strict=True):
                self._text_objects[object_index] = text_object._replace(font=font)

    def detect_rotation(self) -> int:
        """Return the number of clockwise quarter turns that make most of the page's text read left to right."""
        counts: Counter[int] = Counter()
        if any(self._rotations):
            for rotation, text_object in zip(self._rotations, self._text_objects, strict=True):
                counts[max(rotation, 0)] += text_object.end - text_object.start

        return next(
            (rotation for rotation, count in counts.items() if count > _MIN_ROTATED_TEXT_RATIO * counts.total()), 0
        )

    def count_characters_by_object(self) -> dict[int, int]:
        """Return the number of characters in each text object, keyed by its PDFium handle."""
        return {text_object.handle: text_object.end - text_object.start for text_object in self._text_objects}

    def add_runs_to_page(
        self, page: Page, rotation: int, to_page_rect: CoordinateTransform, drawing_ranks: dict[int, int]
    ) -> None:
        """Add the text runs to `page`, which is rotated by `rotation` quarter turns.

        `drawing_ranks` maps the handle of each text object outside embedded graphics to its position in drawing order.
        """
        tokens = [self._tokenize_text_object(text_object) for text_object in self._text_objects]
        boundary_indexes = [
            char_index for object_tokens in tokens for _, first, last in object_tokens for char_index in (first, last)
        ]
        unique_indexes = list(dict.fromkeys(boundary_indexes))
        boxes = bindings.collect_floats(bindings.get_loose_char_box, 4, unique_indexes, self._address)
        box_offsets = dict(zip(unique_indexes, range(0, len(boxes), 4), strict=True))
        sizes = bindings.collect_floats(
            bindings.get_font_size, 1, [text_object.handle for text_object in self._text_objects]
        )
        origin = to_page_rect(0, 0, 0, 0)
        dx, dy = origin.x0, origin.top
        text, matrices = self._text, self._matrices
        runs_by_bitmap_font: dict[int, list[TextRun]] = defaultdict(list)
        for object_index in self._get_drawing_order(drawing_ranks):
            _, _, handle, font_handle, font = self._text_objects[object_index]
            a, b, c, d, e, f = matrices[6 * object_index : 6 * object_index + 6]
            size = round(abs(sizes[object_index] * (a * d - b * c)) / (hypot(a, b) or 1), 2)
            is_horizontal = self._rotations[object_index] == rotation
            baseline = to_page_rect(e, f, e, f).top if rotation else dy - f
            top, bottom = baseline - ASCENT_EM * size, baseline + DESCENT_EM * size
            in_figure = handle not in drawing_ranks
            if font.is_line_drawing:
                page.shapes += [to_page_rect(*self._get_glyph_bbox(first)) for _, first, _ in tokens[object_index]]
                continue
            for word, first, last in tokens[object_index]:
                i, j = box_offsets[first], box_offsets[last]
                has_space_before = text[first - 1] == " "
                if is_horizontal and not rotation:
                    run = TextRun(
                        word,
                        boxes[i] + dx,
                        top,
                        boxes[j + 2] + dx,
                        bottom,
                        baseline,
                        size,
                        font,
                        has_space_before,
                        in_figure,
                    )
                else:
                    xs, ys = (
                        (*boxes[i : i + 4 : 2], *boxes[j : j + 4 : 2]),
                        (*boxes[i + 1 : i + 4 : 2], *boxes[j + 1 : j + 4 : 2]),
                    )
                    box = to_page_rect(min(xs), min(ys), max(xs), max(ys))
                    if not is_horizontal:
                        page.rotated_runs.append(
                            TextRun(word, *box, box.bottom, size, font, has_space_before, in_figure)
                        )
                        continue
                    run = TextRun(word, box.x0, top, box.x1, bottom, baseline, size, font, has_space_before, in_figure)
                if (
                    font.extension
                    or word == "√"
                    or word in COMBINING_BY_ACCENT
                    or (font.math and word in _VARIABLE_SIZE_GLYPHS)
                ):
                    self._fit_run_to_glyph(run, first, to_page_rect)
                elif not font.name:
                    runs_by_bitmap_font[font_handle].append(run)
                page.runs.append(run)
        if self._text_objects:
            middle_object = cast(self._text_objects[len(self._text_objects) // 2].handle, pdfium.FPDF_PAGEOBJECT)
            page.has_invisible_text = (
                pdfium.FPDFTextObj_GetTextRenderMode(middle_object) == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE
            )
        for runs in runs_by_bitmap_font.values():
            infer_weight_and_size(runs)

    def _get_drawing_order(self, drawing_ranks: dict[int, int]) -> list[int]:
        """Return the indexes of the text objects, sorted by `drawing_ranks` if the page uses TeX fonts.

        PDFium sorts each line from left to right, which separates TeX's accents and scripts from their letters.
        """
        order = list(range(len(self._text_objects)))
        fonts = {text_object.font for text_object in self._text_objects}
        if any(font.is_tex_text_font or (font.math and font.encoding) for font in fonts):
            keys = [0]
            for text_object in self._text_objects:
                keys.append(drawing_ranks.get(text_object.handle, keys[-1]))
            order.sort(key=keys[1:].__getitem__)
        return order

    def _tokenize_text_object(self, text_object: _TextObject) -> list[tuple[str, int, int]]:
        """Return each word or math glyph of `text_object`, with the indexes of its first and last character."""
        start, end, _, _, font = text_object
        text = self._text[start:end]
        if font.math:
            return list(self._iter_math_glyphs(text, start, font))
        tokens = [(word[0], start + word.start(), start + word.end() - 1) for word in _WORD.finditer(text)]
        if text.isascii() and text.isprintable() and font.name:
            return tokens
        if not text.isprintable() or not font.name:
            text = self._decode_unmapped_codes(text, start, font)
            tokens = [(word[0], start + word.start(), start + word.end() - 1) for word in _WORD.finditer(text)]
        return [(word, first, last) for raw_word, first, last in tokens if (word := _normalize_word(raw_word))]

    def _iter_math_glyphs(self, text: str, start_index: int, font: Font) -> Iterator[tuple[str, int, int]]:
        """Yield each glyph of `text` in a math font, with its character index as both first and last index."""
        is_letter = len(text) == 1 and text.isalpha()
        if is_letter and not font.corrections and not bindings.has_unicode_map_error(self._address, start_index):
            yield NORMALIZATION_TABLE.get(ord(text), text), start_index, start_index
            return
        text = self._decode_unmapped_codes(text, start_index, font).translate(font.corrections)
        for glyph in re.finditer(f"{_SURROGATE_PAIR.pattern}|{_GLYPH.pattern}", text):
            if word := _normalize_word(glyph[0]):
                yield word, start_index + glyph.start(), start_index + glyph.start()

    def _decode_unmapped_codes(self, text: str, start_index: int, font: Font) -> str:
        """Replace the characters of `text` that have no Unicode mapping, using the encoding of `font`.

        The length is preserved, so that character indexes stay valid.
        """
        return "".join(
            font.encoding.get(ord(character), character)
            if character == "\0" or bindings.has_unicode_map_error(self._address, char_index)
            else _CONTROL_REPLACEMENTS.get(character, character)
            for char_index, character in enumerate(text, start_index)
        )

    def _get_glyph_bbox(self, char_index: int) -> tuple[float, float, float, float]:
        """Return the tight left, bottom, right and top edges of a glyph, in PDF coordinates."""
        left, right, bottom, top = c_double(), c_double(), c_double(), c_double()
        pdfium.FPDFText_GetCharBox(self._text_page, char_index, left, right, bottom, top)
        return left.value, bottom.value, right.value, top.value

    def _fit_run_to_glyph(self, run: TextRun, char_index: int, to_page_rect: CoordinateTransform) -> None:
        """Set the bounding box and baseline of `run` from its glyph's outline, if it is an accent or a big symbol."""
        glyph_bbox = to_page_rect(*self._get_glyph_bbox(char_index))
        if run.text in COMBINING_BY_ACCENT:
            run.x0, run.top, run.x1, run.bottom = glyph_bbox
            if run.font.extension:
                run.baseline = glyph_bbox.bottom + run.size / 2
        elif (
            run.font.extension
            or run.text in "√∑∏∫"
            or glyph_bbox.bottom - glyph_bbox.top > _MIN_BIG_GLYPH_HEIGHT_EM * run.size
        ):
            run.top, run.bottom = glyph_bbox.top, glyph_bbox.bottom
            run.baseline = (glyph_bbox.top + glyph_bbox.bottom) / 2 + _MATH_AXIS_HEIGHT_EM * run.size


# Unicode math fonts map the big and the small variant of these symbols to the same character.
_VARIABLE_SIZE_GLYPHS = frozenset("()[]{}∑∏∫⋃⋂⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪⎞⎟⎠⎤⎥⎦⎫⎬⎭")
_CONTROL_REPLACEMENTS = {_LINE_END_HYPHEN: "-", "\t": " ", "\r": " ", "\n": " "}


def _normalize_word(word: str) -> str:
    """Expand ligatures, replace homoglyphs and control characters, and join surrogate pairs in `word`."""
    word = word.translate(NORMALIZATION_TABLE)
    if word.isprintable():
        return word
    word = _SURROGATE_PAIR.sub(lambda pair: pair[0].encode("utf-16", "surrogatepass").decode("utf-16"), word)
    return _CONTROL_CHARACTER.sub(REPLACEMENT_CHARACTER, word)


def _get_baseline_rotation(dx: float, dy: float) -> int:
    """Return the counterclockwise quarter turns of the baseline vector (`dx`, `dy`), or -1 if it is slanted."""
    if abs(dy) <= _MAX_HORIZONTAL_SLOPE * abs(dx):
        return 0 if dx >= 0 else 2
    if abs(dx) <= _MAX_HORIZONTAL_SLOPE * abs(dy):
        return 1 if dy > 0 else 3
    return -1


def _load_font(font_handle: int) -> Font:
    """Build a `Font` from the name, flags and italic angle of a PDFium font."""
    font = cast(font_handle, pdfium.FPDF_FONT)
    name = create_string_buffer(256)
    pdfium.FPDFFont_GetBaseFontName(font, name, len(name))
    italic_angle = c_int()
    pdfium.FPDFFont_GetItalicAngle(font, italic_angle)
    flags = max(pdfium.FPDFFont_GetFlags(font), 0) | (ITALIC_FLAG if italic_angle.value else 0)
    return parse_font_name(name.value.decode(errors="replace"), flags)
