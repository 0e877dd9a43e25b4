"""Assignment of a page's lines and graphics to its floats."""

from udom.readers.pdf.floats.captions import find_captions
from udom.readers.pdf.floats.image_region import extract_uncaptioned_images, find_image_elements
from udom.readers.pdf.floats.region_finder import FloatRegionFinder
from udom.readers.pdf.floats.table_region import extract_uncaptioned_tables, find_table_candidates
from udom.readers.pdf.layout.blocks import Block
from udom.readers.pdf.layout.lines import Line
from udom.readers.pdf.layout.style import BodyStyle
from udom.readers.pdf.page.elements import Page, compute_bbox

_MAX_PAGE_CAPTION_COUNT = 24  # A page with more is a list of captions without floats.


def extract_floats(page: Page, lines: list[Line], style: BodyStyle) -> list[Block]:
    """Return the floats of `page` in reading order, and remove their lines from `lines`."""
    captions = find_captions(lines, style)
    if not (captions or page.images or page.shapes or len(page.horizontal_rules) > 1):
        return []
    finder = FloatRegionFinder(page, lines, captions, style)
    if len(captions) <= _MAX_PAGE_CAPTION_COUNT:
        _assign_table_regions(finder, [caption for caption in captions if caption.kind != "figure"])
        for caption in captions:
            if caption.region is None:
                finder.assign_region(caption, find_image_elements(finder, caption))
    floats = [*captions, *extract_uncaptioned_tables(finder), *extract_uncaptioned_images(finder)]
    lines[:] = [line for line in lines if line in finder.unassigned_lines]
    return sorted(floats, key=lambda block: _get_reading_order_key(block, page))


def _assign_table_regions(finder: FloatRegionFinder, pending_captions: list[Block]) -> None:
    """Assign a table or algorithm region to each of `pending_captions`, emptying that list.

    A caption with a table on both sides is resolved last, after its neighbors have been assigned theirs.
    """
    while pending_captions:
        candidates = {caption: find_table_candidates(finder, caption) for caption in pending_captions}
        caption = min(pending_captions, key=lambda caption: len(candidates[caption]) != 1)
        pending_captions.remove(caption)
        finder.assign_region(caption, candidates[caption][0] if candidates[caption] else [])


def _get_reading_order_key(block: Block, page: Page) -> tuple[bool, float]:
    """Return a sort key that orders floats by column, then from top to bottom."""
    box = block.region or compute_bbox(block.lines)
    return box.x0 > 0.48 * page.width, box.top
