"""Conversion of image files to formats that browsers display."""

import warnings
from contextlib import suppress
from io import BytesIO
from typing import NamedTuple

from PIL import Image, ImageOps

from udom.rendering.figures.crop_options import CropOptions

MAX_PIXELS = 80_000_000  # a large photograph has 50 million; more is treated as a decompression bomb
MAX_SIDE_PX = 2400  # for the images that are rendered or re-encoded
PNG_COMPRESSION_LEVEL = 3  # the default level is 3% smaller but 20% slower
JPEG_QUALITY = 92  # for a JPEG that must be cropped: high, since it is compressed a second time
MARGIN_PX = 8  # the white border around a rendered figure
_BROWSER_FORMAT_SUFFIXES = {"PNG": "png", "JPEG": "jpg", "MPO": "jpg", "GIF": "gif", "WEBP": "webp"}
# For some other formats, Pillow would run external programs.
_ALLOWED_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")


class EncodedImage(NamedTuple):
    """The content and suffix of an image file."""

    data: bytes
    suffix: str
    is_fallback: bool = False  # a crop from the paper's PDF is preferred, if there is one


def convert_raster_image(data: bytes, crop_options: CropOptions) -> EncodedImage | None:
    """Return the raster file `data`, re-encoded only if its format or `crop_options` require it.

    Return None if it is corrupt or has more than `MAX_PIXELS` pixels.
    """
    with suppress(Exception), warnings.catch_warnings(action="ignore"):  # decoders raise errors of many types
        image = Image.open(BytesIO(data), formats=_ALLOWED_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            return None
        if image.format in _BROWSER_FORMAT_SUFFIXES and not (
            crop_options.trim or crop_options.viewport or crop_options.quarter_turns
        ):
            image.verify()
            return EncodedImage(data, _BROWSER_FORMAT_SUFFIXES[image.format])
        converted = _convert_to_8_bit(image).convert("RGBA" if image.has_transparency_data else "RGB")
        x_scale, y_scale = (float(dpi or 72) / 72 for dpi in image.info.get("dpi", (72, 72)))  # pixels per point
        left, top, right, bottom = crop_options.compute_visible_area(image.width / x_scale, image.height / y_scale)
        box = (
            max(0, left * x_scale),
            max(0, top * y_scale),
            min(image.width, right * x_scale),
            min(image.height, bottom * y_scale),
        )
        converted = converted.crop(box)
        converted.thumbnail((MAX_SIDE_PX, MAX_SIDE_PX))
        return _encode_image(
            converted.rotate(90 * crop_options.quarter_turns, expand=True), is_photograph=image.format == "JPEG"
        )
    return None


def trim_and_encode_image(image: Image.Image) -> EncodedImage | None:
    """Crop `image` to its content plus a white margin and encode it; return None if it is blank."""
    content_box = ImageOps.invert(image.convert("L")).getbbox()
    return _encode_image(ImageOps.expand(image.crop(content_box), MARGIN_PX, "white")) if content_box else None


def _convert_to_8_bit(image: Image.Image) -> Image.Image:
    """Rescale a 16- or 32-bit `image` to 8-bit grayscale; return other images unchanged.

    A plain conversion would clip such images, which instruments produce, to white.
    """
    if not image.mode.startswith(("I", "F")):
        return image
    levels = image.convert("F")
    low, high = levels.getextrema()
    assert isinstance(low, float) and isinstance(high, float)
    return levels.point(lambda level: (level - low) * (255 / ((high - low) or 1))).convert("L")


def _encode_image(image: Image.Image, is_photograph: bool = False) -> EncodedImage:
    """Encode `image` as a JPEG if `is_photograph`, and otherwise as a PNG."""
    stream = BytesIO()
    image.save(stream, "JPEG" if is_photograph else "PNG", compress_level=PNG_COMPRESSION_LEVEL, quality=JPEG_QUALITY)
    return EncodedImage(stream.getvalue(), "jpg" if is_photograph else "png")
