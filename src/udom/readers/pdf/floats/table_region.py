"""Detection of the page region of a table or algorithm, with or without a caption."""

from collections import defaultdict
from itertools import pairwise

from udom.readers.pdf.floats.captions import SUBFLOAT_LABEL
from udom.readers.pdf.floats.region_finder import (
    DOWN,
    MAX_CAPTION_GAP_EM,
    UP,
    FloatRegionFinder,
    PageElement,
    extend_edge,
    has_same_horizontal_extent,
    measure_vertical_gap,
)
from udom.readers.pdf.layout.blocks import Block
from udom.readers.pdf.layout.lines import Line
from udom.readers.pdf.page.elements import Rect, measure_horizontal_overlap

_MAX_ROW_GAP_EM = 0.85  # Between a row and the rule or row before it.
_MAX_NOTE_GAP_EM = 1.5  # Between a table and its notes.
_MAX_NOTE_SIZE_RATIO = 0.95  # Relative to the body font size.
_MIN_TABLE_WIDTH_EM = 6.0  # Shorter rules are fraction bars.


def find_table_candidates(finder: FloatRegionFinder, caption: Block) -> list[list[PageElement]]:
    """Return the elements of the possible tables below and above `caption`, the nearer table first."""
    candidates = []
    for direction in (DOWN, UP):
        elements = _collect_table_elements(finder, caption, direction)
        lines = [element for element in elements if isinstance(element, Line)]
        if lines and (len(lines) < len(elements) or sum(map(_is_table_row, lines)) > 1 or caption.kind != "table"):
            candidates.append(
                (measure_vertical_gap(finder.get_caption_edge(caption, direction), elements[0], direction), elements)
            )
    return [elements for _, elements in sorted(candidates, key=lambda candidate: candidate[0])]


def _is_table_row(line: Line) -> bool:
    """Return whether `line` has a gap that is wide enough to separate two table cells."""
    return line.max_gap > (1.0 if line.is_prose else 0.75) * line.size


def _collect_table_elements(finder: FloatRegionFinder, caption: Block, direction: int) -> list[PageElement]:
    """Return the consecutive rules and lines that can form a table next to `caption` in `direction`."""
    elements = finder.find_elements_from_caption(caption, direction, finder.horizontal_rules)
    edge_y = finder.get_caption_edge(caption, direction)
    widest_rule: Rect | None = None
    closing_rule_index = -1  # The next rule of the same width. The table may extend up to it.
    for index, element in enumerate(elements):
        gap_em = measure_vertical_gap(edge_y, element, direction) / finder.body_font_size
        has_rows = any(isinstance(earlier, Line) for earlier in elements[max(index - 4, 0) : index])
        if isinstance(element, Rect):
            is_end = gap_em > MAX_CAPTION_GAP_EM * (1 if index else 1.5) and index > closing_rule_index
            if not is_end and (widest_rule is None or element.x1 - element.x0 > widest_rule.x1 - widest_rule.x0 - 3):
                if widest_rule and has_rows and caption.kind != "table":
                    return elements[: index + 1]
                widest_rule = element
                later_rule_indexes = (
                    rule_index
                    for rule_index in range(index + 1, len(elements))
                    if isinstance(elements[rule_index], Rect)
                )
                closing_rule_index = next(
                    (
                        rule_index
                        for rule_index in later_rule_indexes
                        if has_same_horizontal_extent(elements[rule_index], element)
                    ),
                    -1,
                )
        elif element.runs[0].in_figure:
            is_end = True
        elif (
            has_rows and elements[index - 1] is widest_rule and (gap_em > _MAX_ROW_GAP_EM or index > closing_rule_index)
        ):
            is_end = not _can_follow_last_rule(finder, element, gap_em, direction)
        else:
            is_detached_text = index > 0 and gap_em > 1 and not _is_table_row(element) and caption.kind == "table"
            is_end = index > closing_rule_index and (
                is_detached_text
                or not _can_follow_row(finder, element, gap_em, direction, has_rules=widest_rule is not None)
            )
        if is_end:
            return elements[:index]
        edge_y = extend_edge(edge_y, element, direction)
    return elements


def _can_follow_last_rule(finder: FloatRegionFinder, line: Line, gap_em: float, direction: int) -> bool:
    """Return whether `line`, `gap_em` after a table's last rule, is a note, another row or a subtable caption."""
    if direction == DOWN and line.size < _MAX_NOTE_SIZE_RATIO * finder.body_font_size and gap_em < _MAX_NOTE_GAP_EM:
        return True
    if SUBFLOAT_LABEL.match(line.text):
        return gap_em < MAX_CAPTION_GAP_EM
    return _is_table_row(line) and line not in finder.body_lines and gap_em < 2 * _MAX_ROW_GAP_EM


def _can_follow_row(finder: FloatRegionFinder, line: Line, gap_em: float, direction: int, *, has_rules: bool) -> bool:
    """Return whether `line`, `gap_em` after the previous element, still belongs to the table."""
    if line in finder.body_lines:
        return (
            has_rules
            and direction == DOWN
            and line.size < _MAX_NOTE_SIZE_RATIO * finder.body_font_size
            and gap_em < 0.6
        )
    return gap_em <= (_MAX_ROW_GAP_EM * (1 + _is_table_row(line)) if has_rules else MAX_CAPTION_GAP_EM)


def extract_uncaptioned_tables(finder: FloatRegionFinder) -> list[Block]:
    """Assign and return the tables that have no caption: rows between rules of equal width.

    Such a table is set within the text, or is continued from the previous page.
    """
    rules_by_extent: dict[tuple[int, int], list[Rect]] = defaultdict(list)
    for rule in finder.horizontal_rules:
        if rule.x1 - rule.x0 > _MIN_TABLE_WIDTH_EM * finder.body_font_size and not finder.is_assigned(rule):
            rules_by_extent[round(rule.x0 / 3), round(rule.x1 / 3)].append(rule)
    tables = []
    for rules in rules_by_extent.values():
        for elements in _group_lines_between_rules(finder, rules):
            lines = [element for element in elements if isinstance(element, Line)]
            if sum(map(_is_table_row, lines)) >= max(2, len(lines) / 4):
                tables.append(Block("table", [], page_number=finder.page.number))
                finder.assign_region(tables[-1], elements)
    return tables


def _group_lines_between_rules(finder: FloatRegionFinder, rules: list[Rect]) -> list[list[PageElement]]:
    """Group consecutive `rules` of equal width with the lines between them, splitting at content of no table."""
    groups: list[list[PageElement]] = [[]]
    for upper, lower in pairwise(rules):
        lines = [
            line
            for line in finder.unassigned_lines
            if upper.top < line.baseline < lower.bottom and measure_horizontal_overlap(line, upper) > -3
        ]
        is_within_rules = all(
            line.x0 > upper.x0 - 3 and line.x1 < upper.x1 + 3 and not line.runs[0].in_figure for line in lines
        )
        is_close = lines[0].top - upper.top < 2 * finder.body_font_size if lines else lower.top - upper.top < 6
        if is_within_rules and is_close and 2 * sum(line in finder.body_lines for line in lines) <= len(lines):
            groups[-1] += [upper, *lines, lower]
        else:
            groups.append([])
    return groups
