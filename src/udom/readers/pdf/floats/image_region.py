"""Detection of the page region of a figure's image, with or without a caption."""

from udom.readers.pdf.floats.region_finder import (
    DOWN,
    MAX_CAPTION_GAP_EM,
    UP,
    FloatRegionFinder,
    PageElement,
    extend_edge,
    measure_vertical_gap,
)
from udom.readers.pdf.layout.blocks import Block
from udom.readers.pdf.layout.lines import Line
from udom.readers.pdf.page.elements import (
    HasBBox,
    Rect,
    compute_bbox,
    contains_center,
    measure_horizontal_overlap,
    measure_vertical_overlap,
)

_MAX_FIGURE_GAP_EM = 9.0  # A wider vertical gap ends a figure.
_MAX_LABEL_GAP_EM = 0.9  # Between an image and the labels around it.
_MAX_TYPESET_LINE_GAP_EM = 1.6  # Between the lines of a figure that consists of text.
_MIN_DRAWING_RULE_COUNT = 150  # This many rules on a page form a drawing.
_MIN_DRAWING_SHAPE_COUNT = 5  # Fewer shapes are a frame or a highlight.
_MAX_LABEL_LENGTH = 22  # In characters. Longer lines are body text.
_MIN_UNCAPTIONED_IMAGE_SIZE_PT = 50.0  # Width and height. Doubled on the title page, which has logos.


def find_image_elements(finder: FloatRegionFinder, caption: Block) -> list[PageElement]:
    """Return the graphics and lines that form the content of the float with this `caption`."""
    usual_direction, opposite_direction = (UP, DOWN) if caption.kind == "figure" else (DOWN, UP)
    box = finder.caption_boxes[caption]
    adjacent_images: list[PageElement] = [
        rect for rect in finder.page.images if measure_vertical_overlap(rect, box) > 0 and not finder.is_assigned(rect)
    ]
    return (
        _collect_graphic_elements(finder, caption, usual_direction)
        or _collect_graphic_elements(finder, caption, opposite_direction)
        or adjacent_images
        or _collect_typeset_lines(finder, caption, usual_direction)
    )


def _collect_graphic_elements(finder: FloatRegionFinder, caption: Block, direction: int) -> list[PageElement]:
    """Return the elements from `caption` to the last graphic before the body text, with the labels around it."""
    em = finder.body_font_size
    edge_y = graphics_edge_y = finder.get_caption_edge(caption, direction)
    # The blank margin of an embedded image may extend past its caption.
    images = [
        rect._replace(bottom=edge_y) if direction == UP and rect.top + 3 * em < edge_y < rect.bottom else rect
        for rect in finder.page.images
        if not finder.is_assigned(rect)
    ]
    paths = _list_figure_paths(finder)
    elements = finder.find_elements_from_caption(caption, direction, images + paths)
    accepted_count = 0  # The number of leading elements that belong to the image.
    for index, element in enumerate(elements):
        gap = measure_vertical_gap(edge_y, element, direction)
        if gap > _MAX_FIGURE_GAP_EM * em * (1 if accepted_count else 2):
            break
        if isinstance(element, Rect) or element.runs[0].in_figure:
            accepted_count, graphics_edge_y = index + 1, extend_edge(graphics_edge_y, element, direction)
        elif (
            accepted_count
            and measure_vertical_gap(graphics_edge_y, element, direction) < -em / 2
            and _can_belong_to_figure(finder, element, paths)
        ):
            accepted_count = index + 1
        elif element in finder.body_lines and (accepted_count or element.size > 0.95 * em):
            break
        elif (
            accepted_count == index > 0
            and gap < _MAX_LABEL_GAP_EM * em
            and (element.size < 0.97 * em or finder.page.number > 1)
        ):
            accepted_count += 1
        edge_y = extend_edge(edge_y, element, direction)
    return (
        elements[:accepted_count]
        if accepted_count and (area := compute_bbox(elements[:accepted_count])).bottom - area.top > em
        else []
    )


def _can_belong_to_figure(finder: FloatRegionFinder, line: Line, paths: list[Rect]) -> bool:
    """Return whether `line` is not body text, or is body text that `paths` frame.

    Body text is not part of a figure merely because the blank margin of an image overlaps it.
    """
    return line not in finder.body_lines or any(
        measure_vertical_overlap(path, line) > 0 and measure_horizontal_overlap(path, line) > -finder.body_font_size
        for path in paths
    )


def _list_figure_paths(finder: FloatRegionFinder) -> list[Rect]:
    """Return the unassigned shapes and rules, except caption backgrounds, formula bars and end-of-proof marks."""
    page, em = finder.page, finder.body_font_size
    shapes = [
        rect for rect in page.shapes if not any(contains_center(rect, box) for box in finder.caption_boxes.values())
    ]
    rules = [*page.horizontal_rules, *page.vertical_rules]
    if len(rules) < _MIN_DRAWING_RULE_COUNT:
        text_lines = [
            line
            for line in finder.unassigned_lines
            if (line.math_glyph_count or line.is_prose) and line.size > 0.9 * em
        ]
        rules = [rule for rule in rules if not any(_is_rule_in_text(rule, line) for line in text_lines)]
    return [rect for rect in shapes + rules if not finder.is_assigned(rect)]


def _is_rule_in_text(rule: Rect, line: Line) -> bool:
    """Return whether `rule` is a formula bar in `line`, or part of an end-of-proof mark at its right margin."""
    em = line.size
    is_bar = contains_center(line, rule, 0.3 * em) and rule.x1 - rule.x0 < line.x1 - line.x0 + em
    is_end_mark = rule.bottom - rule.top < em and 0 < line.column_right - rule.x0 < 1.2 * em
    return (is_bar or is_end_mark) and not line.runs[0].in_figure


def _collect_typeset_lines(finder: FloatRegionFinder, caption: Block, direction: int) -> list[PageElement]:
    """Return the lines between `caption` and the body text, for a figure without graphics."""
    edge_y = finder.get_caption_edge(caption, direction)
    elements = finder.find_elements_from_caption(caption, direction, [])
    for index, element in enumerate(elements):
        if (
            element in finder.body_lines
            or measure_vertical_gap(edge_y, element, direction)
            > (_MAX_TYPESET_LINE_GAP_EM if index else MAX_CAPTION_GAP_EM) * finder.body_font_size
        ):
            return elements[:index]
        edge_y = extend_edge(edge_y, element, direction)
    return elements


def extract_uncaptioned_images(finder: FloatRegionFinder) -> list[Block]:
    """Assign and return a figure for each large image or drawing that overlaps no body text and no float."""
    figures = []
    min_size = _MIN_UNCAPTIONED_IMAGE_SIZE_PT * (2 if finder.page.number == 1 else 1)
    for rect in (*finder.page.images, *_find_vector_drawings(finder)):
        if min(rect.x1 - rect.x0, rect.bottom - rect.top) > min_size:
            obstacles: list[HasBBox] = [*finder.body_lines, *finder.assigned_regions]
            if not any(
                min(measure_horizontal_overlap(rect, obstacle), measure_vertical_overlap(rect, obstacle)) > 5
                for obstacle in obstacles
            ):
                figures.append(Block("figure", [], page_number=finder.page.number))
                finder.assign_region(figures[-1], [rect])
    return figures


def _find_vector_drawings(finder: FloatRegionFinder) -> list[Rect]:
    """Return the bounding box of each cluster of shapes that contains no text other than short labels."""
    clusters: list[tuple[Rect, int]] = []  # Only the last few clusters can still grow.
    for rect in sorted(
        (rect for rect in finder.page.shapes if not finder.is_assigned(rect)), key=lambda rect: rect.top
    ):
        recent = clusters[-4:]
        nearby = [
            candidate
            for candidate in recent
            if measure_vertical_overlap(candidate[0], rect) > -finder.body_font_size
            and measure_horizontal_overlap(candidate[0], rect) > -2 * finder.body_font_size
        ]
        merged = (compute_bbox([rect, *(box for box, _ in nearby)]), 1 + sum(shape_count for _, shape_count in nearby))
        clusters[-4:] = [*(cluster for cluster in recent if cluster not in nearby), merged]
    drawings = []
    for box in (box for box, shape_count in clusters if shape_count >= _MIN_DRAWING_SHAPE_COUNT):
        if not any(
            contains_center(box, line) and len(line.text) > _MAX_LABEL_LENGTH for line in finder.unassigned_lines
        ):
            labels = (
                line
                for line in finder.unassigned_lines
                if contains_center(box, line, finder.body_font_size) and len(line.text) <= _MAX_LABEL_LENGTH
            )
            drawings.append(compute_bbox([box, *labels]))
    return drawings
