"""The elements of a page, and geometry functions for them.

Coordinates are in points from the top left of the page, rotated so that its text reads left to right.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple, Protocol

from udom.model import WordRole
from udom.readers.pdf.page.fonts import Font

# The extent of typical glyphs above and below the baseline. The metrics in PDF fonts are often wrong.
ASCENT_EM = 0.72
DESCENT_EM = 0.2
_DEFAULT_WIDTH_EM = 0.5  # Most lowercase letters and all digits.
_CHARACTER_WIDTHS_EM = {
    character: width
    for width, characters in {
        0.0: map(chr, range(0x300, 0x370)),
        0.28: "ijlı.,:;![]|’",
        0.37: "()frstI-",
        0.74: "ABCDEGHKMNOQRTUVWXYΓΔΘΛΞΠΣΦΨΩmw+=%",
    }.items()
    for character in characters
}


class HasBBox(Protocol):
    """Any object with a bounding box."""

    @property
    def x0(self) -> float: ...
    @property
    def top(self) -> float: ...
    @property
    def x1(self) -> float: ...
    @property
    def bottom(self) -> float: ...


class Rect(NamedTuple):
    x0: float
    top: float
    x1: float
    bottom: float


@dataclass(slots=True, eq=False)
class TextRun:
    """Consecutive glyphs of one font on one baseline, without spaces. In a math font, a single glyph."""

    text: str
    x0: float
    top: float
    x1: float
    bottom: float
    baseline: float
    size: float
    font: Font
    has_space_before: bool = False
    in_figure: bool = False  # It is part of an embedded graphic.
    role: WordRole = "text"

    def estimate_size_from_width(self) -> float:
        """Return the font size at which a typical font would draw this text with the same width."""
        return (self.x1 - self.x0) / (
            sum(_CHARACTER_WIDTHS_EM.get(character, _DEFAULT_WIDTH_EM) for character in self.text) or 1
        )

    def estimate_character_edges(self) -> list[float]:
        """Return the left x of each character and the right x of the last, estimated from typical widths."""
        offsets = list(
            accumulate([_CHARACTER_WIDTHS_EM.get(character, _DEFAULT_WIDTH_EM) for character in self.text], initial=0.0)
        )
        scale = (self.x1 - self.x0) / (offsets[-1] or 1)
        return [self.x0 + scale * offset for offset in offsets]


@dataclass(slots=True, eq=False)
class Page:
    """The text runs and graphics of one page."""

    number: int
    width: float
    height: float
    rotation: int = 0  # Clockwise quarter turns from the reading orientation to the displayed one.
    has_invisible_text: bool = False  # OCR software puts invisible text over a scan.
    runs: list[TextRun] = field(default_factory=list)  # In drawing order.
    rotated_runs: list[TextRun] = field(default_factory=list)  # Text whose direction differs from the page's.
    horizontal_rules: list[Rect] = field(default_factory=list)  # Sorted from top to bottom.
    vertical_rules: list[Rect] = field(default_factory=list)
    shapes: list[Rect] = field(default_factory=list)  # Paths that are not rules.
    images: list[Rect] = field(default_factory=list)  # Raster images and embedded vector graphics.

    def to_display_rect(self, box: HasBBox) -> Rect:
        """Convert `box` to the coordinates of the page as a PDF viewer displays it."""
        return rotate_rect(box, self.rotation, self.width, self.height)


def rotate_rect(box: HasBBox, quarter_turns: int, page_width: float, page_height: float) -> Rect:
    """Return the position of `box` after its page is rotated clockwise by `quarter_turns`."""
    rect = Rect(box.x0, box.top, box.x1, box.bottom)
    for _ in range(quarter_turns):
        rect = Rect(page_height - rect.bottom, rect.x0, page_height - rect.top, rect.x1)
        page_width, page_height = page_height, page_width
    return rect


def compute_bbox(elements: Iterable[HasBBox]) -> Rect:
    """Return the smallest rectangle that contains all `elements`, of which there must be at least one."""
    x0, top, x1, bottom = zip(
        *[(element.x0, element.top, element.x1, element.bottom) for element in elements], strict=True
    )
    return Rect(min(x0), min(top), max(x1), max(bottom))


def measure_horizontal_overlap(first: HasBBox, second: HasBBox) -> float:
    """Return the width by which two boxes overlap. A negative value is the gap between them."""
    return min(first.x1, second.x1) - max(first.x0, second.x0)


def measure_vertical_overlap(first: HasBBox, second: HasBBox) -> float:
    """Return the height by which two boxes overlap. A negative value is the gap between them."""
    return min(first.bottom, second.bottom) - max(first.top, second.top)


def contains_center(outer: HasBBox, inner: HasBBox, tolerance: float = 0.0) -> bool:
    """Return whether the center of `inner` is inside `outer`, or within `tolerance` points of it."""
    return (
        outer.top - tolerance <= (inner.top + inner.bottom) / 2 <= outer.bottom + tolerance
        and outer.x0 - tolerance <= (inner.x0 + inner.x1) / 2 <= outer.x1 + tolerance
    )
