r"""The crop, page and rotation options of `\includegraphics`, which the LaTeX reader appends to an image's name."""

import re
from typing import NamedTuple

OPTIONS_SEPARATOR = "#graphics:"
_POINTS_PER_UNIT = {
    "": 1,
    "bp": 1,
    "px": 1,
    "pt": 72 / 72.27,
    "in": 72,
    "cm": 72 / 2.54,
    "mm": 7.2 / 2.54,
    "em": 10,
    "ex": 4.3,
}
_LENGTH = re.compile(rf"([-+]?(?:\d+\.?\d*|\.\d+))({'|'.join(_POINTS_PER_UNIT)})")

Area = tuple[float, float, float, float]  # left, top, right and bottom, from the top left


class CropOptions(NamedTuple):
    """The page, rotation and crop with which a paper includes an image file."""

    page: int = 1
    quarter_turns: int = 0  # anticlockwise
    trim: list[float] | None = None  # points removed from the left, bottom, right and top
    viewport: list[float] | None = None  # two corners, from the bottom left
    is_supported: bool = True

    def compute_visible_area(self, width: float, height: float) -> Area:
        """Return the area that remains of an image of `width` by `height` points after cropping."""
        if self.viewport:
            left, bottom, right, top = self.viewport
            return left, height - top, right, height - bottom
        left, bottom, right, top = self.trim or (0, 0, 0, 0)
        return left, top, width - right, height - bottom


def parse_crop_options(image_name: str) -> CropOptions:
    r"""Parse the `\includegraphics` options that follow `OPTIONS_SEPARATOR` in `image_name`."""
    pairs = (
        option.partition("=") for option in re.sub("[{}]", " ", image_name.partition(OPTIONS_SEPARATOR)[2]).split(",")
    )
    options = {key.strip(): value.strip() for key, _, value in pairs}
    # Without `clip`, trimming only shrinks the layout box, and the whole image is still visible.
    crop_lengths = {key: _parse_four_lengths(options[key]) for key in ("trim", "viewport") if key in options}
    if options.get("clip", "false").lower() == "false":
        crop_lengths = {}
    page, angle = options.get("page", "1"), options.get("angle", "0")
    if None in crop_lengths.values() or not (
        re.fullmatch("[0-9]{1,6}", page) and re.fullmatch(r"[-+]?\d{1,3}(\.\d*)?", angle)
    ):
        return CropOptions(is_supported=False)
    return CropOptions(int(page), round(float(angle) / 90) % 4, crop_lengths.get("trim"), crop_lengths.get("viewport"))


def _parse_four_lengths(text: str) -> list[float] | None:
    """Parse four TeX lengths in `text` to points; return None if one is not a literal length."""
    matches = [length for word in text.split() if (length := _LENGTH.fullmatch(word))]
    return (
        [float(length[1]) * _POINTS_PER_UNIT[length[2]] for length in matches]
        if len(matches) == len(text.split()) == 4
        else None
    )
