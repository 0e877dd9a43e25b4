"""The state of a page while its lines and graphics are assigned to floats."""

from udom.readers.pdf.floats.body import find_body_lines
from udom.readers.pdf.layout.blocks import Block
from udom.readers.pdf.layout.lines import Line
from udom.readers.pdf.layout.style import BodyStyle
from udom.readers.pdf.page.elements import (
    HasBBox,
    Page,
    Rect,
    compute_bbox,
    contains_center,
    measure_horizontal_overlap,
    measure_vertical_overlap,
)

PageElement = Line | Rect
UP, DOWN = -1, 1
MAX_CAPTION_GAP_EM = 2.6  # Between a caption and its float.
_IMAGE_MARGIN_PT = 2.0  # Between the box of an image and the text around it.
_MAX_RULE_OVERHANG_EM = 12.0  # A rule that extends further belongs to the page, not to a float in one column.


def measure_vertical_gap(edge_y: float, element: HasBBox, direction: int) -> float:
    """Return the distance from `edge_y` to the near side of `element`, in the `direction` UP or DOWN."""
    return element.top - edge_y if direction == DOWN else edge_y - element.bottom


def extend_edge(edge_y: float, element: HasBBox, direction: int) -> float:
    """Return `edge_y` moved in `direction` to the far side of `element`, unless it is already beyond it."""
    return max(edge_y, element.bottom) if direction == DOWN else min(edge_y, element.top)


def has_same_horizontal_extent(first: HasBBox, second: HasBBox) -> bool:
    """Return whether the left edges and the right edges of two boxes are within 3 pt of each other."""
    return abs(first.x0 - second.x0) < 3 and abs(first.x1 - second.x1) < 3


def merge_collinear_rules(rules: list[Rect]) -> list[Rect]:
    """Merge horizontal `rules` that are drawn cell by cell, and return all rules from top to bottom."""
    merged: list[Rect] = []
    for rule in sorted(rules, key=lambda rule: (round(rule.top + rule.bottom), rule.x0)):
        if merged and abs(rule.top - merged[-1].top) < 0.7 and merged[-1].x0 <= rule.x0 < merged[-1].x1 + 1.2:
            merged[-1] = compute_bbox([merged[-1], rule])
        else:
            merged.append(rule)
    return merged


class FloatRegionFinder:
    """Tracks which lines and regions of a page have been assigned to floats."""

    def __init__(self, page: Page, lines: list[Line], captions: list[Block], style: BodyStyle) -> None:
        self.page = page
        self.body_font_size = style.size
        self.caption_boxes = {caption: compute_bbox(caption.lines) for caption in captions}
        caption_lines = {line for caption in captions for line in caption.lines}
        self.unassigned_lines = dict.fromkeys(line for line in lines if line not in caption_lines)
        self.body_lines = find_body_lines(list(self.unassigned_lines), style)
        self.horizontal_rules = merge_collinear_rules(page.horizontal_rules)
        self.assigned_regions: list[Rect] = []

    def is_assigned(self, element: HasBBox) -> bool:
        """Return whether the center of `element` is in a region that is assigned to a float."""
        return any(contains_center(box, element, 1) for box in self.assigned_regions)

    def get_caption_edge(self, caption: Block, direction: int) -> float:
        """Return the y of the bottom of `caption` if `direction` is DOWN, and otherwise that of its top."""
        return self.caption_boxes[caption].bottom if direction == DOWN else self.caption_boxes[caption].top

    def find_elements_from_caption(self, caption: Block, direction: int, graphics: list[Rect]) -> list[PageElement]:
        """Return the unassigned lines and `graphics` above or below `caption`, nearest first, up to the next float."""
        search_box, edge_y = self._get_search_box(caption), self.get_caption_edge(caption, direction)

        def is_in_search_area(element: HasBBox) -> bool:
            return ((element.top + element.bottom) / 2 - edge_y) * direction > 0 and measure_horizontal_overlap(
                element, search_box
            ) > 2

        def measure_distance(element: HasBBox) -> float:
            return measure_vertical_gap(edge_y, element, direction)

        # A float that spans several columns may have a caption that fits in one.
        nearest = min(filter(is_in_search_area, graphics), key=measure_distance, default=None)
        if nearest and measure_distance(nearest) < MAX_CAPTION_GAP_EM * self.body_font_size:
            widened_box = Rect(
                min(search_box.x0, nearest.x0), nearest.top, max(search_box.x1, nearest.x1), nearest.bottom
            )
            search_box = (
                search_box if any(contains_center(widened_box, line) for line in self.body_lines) else widened_box
            )
        barriers = [box for other, box in self.caption_boxes.items() if other is not caption] + self.assigned_regions
        barriers += [
            rule
            for rule in self.horizontal_rules
            if max(search_box.x0 - rule.x0, rule.x1 - search_box.x1) > _MAX_RULE_OVERHANG_EM * self.body_font_size
            and not (nearest and has_same_horizontal_extent(rule, nearest))
        ]
        max_distance = min(map(measure_distance, filter(is_in_search_area, barriers)), default=self.page.height) - 0.5
        elements: list[PageElement] = [*self.unassigned_lines, *graphics]
        return sorted(
            (
                element
                for element in elements
                if is_in_search_area(element) and measure_distance(element) < max_distance
            ),
            key=measure_distance,
        )

    def _get_search_box(self, caption: Block) -> Rect:
        """Return the box of `caption`, widened to the horizontal range that its float can occupy.

        That range is the column, excluding body text and other captions beside the caption.
        """
        box = self.caption_boxes[caption]
        x0 = min(box.x0, *(line.column_left for line in caption.lines))
        x1 = max(box.x1, *(line.column_right for line in caption.lines))
        for line in self.body_lines:
            if measure_vertical_overlap(line, box) > -4:
                x0 = max(x0, line.x1 + 2) if line.x1 < box.x0 else x0
                x1 = min(x1, line.x0 - 2) if line.x0 > box.x1 else x1
        for other in self.caption_boxes.values():
            if measure_vertical_overlap(other, box) > -4 * self.body_font_size:
                x0 = max(x0, (other.x1 + box.x0) / 2) if other.x1 < box.x0 else x0
                x1 = min(x1, (other.x0 + box.x1) / 2) if other.x0 > box.x1 else x1
        return Rect(x0, box.top, x1, box.bottom)

    def assign_region(self, block: Block, elements: list[PageElement]) -> None:
        """Set the region and content of the float `block` to cover `elements`, and mark them as assigned."""
        if not elements:
            return
        float_lines = {element for element in elements if isinstance(element, Line)}
        region = compute_bbox(elements)
        if block.kind == "figure":
            region = self._trim_image_region(region, self.caption_boxes.get(block), float_lines)
        block.content = [
            line
            for line in self.unassigned_lines
            if line in float_lines or (line not in self.body_lines and contains_center(region, line))
        ]
        for line in block.content:
            del self.unassigned_lines[line]
        block.rotated_runs = [
            run
            for run in self.page.rotated_runs
            if contains_center(region, run, 0 if run.in_figure else 2 * self.body_font_size)
        ]
        assigned_runs = set(block.rotated_runs)
        self.page.rotated_runs = [run for run in self.page.rotated_runs if run not in assigned_runs]
        block.region = compute_bbox([region, *block.rotated_runs])
        self.assigned_regions.append(region)

    def _trim_image_region(self, region: Rect, caption_box: Rect | None, float_lines: set[Line]) -> Rect:
        """Shrink `region` vertically so that it overlaps neither its caption nor the body text above it.

        The blank margin of an embedded image may extend under both.
        """
        top, bottom = region.top, region.bottom
        if caption_box and measure_horizontal_overlap(region, caption_box) > 0:
            if region.top < caption_box.top:
                bottom = min(bottom, caption_box.top - _IMAGE_MARGIN_PT)
            else:
                top = max(top, caption_box.bottom + _IMAGE_MARGIN_PT)
        for line in self.unassigned_lines:
            is_at_top = line.top < region.top + 2 * line.size and measure_horizontal_overlap(region, line) > line.size
            if is_at_top and line in self.body_lines and line not in float_lines:
                top = max(top, line.bottom + _IMAGE_MARGIN_PT)
        return region._replace(top=top, bottom=bottom) if top < bottom else region
