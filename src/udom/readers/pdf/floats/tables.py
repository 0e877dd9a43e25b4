"""Parsing of a table float into subtables, cells and notes."""

from itertools import pairwise

from udom.model import Cell, Grid, RichText
from udom.readers.pdf.floats.captions import SUBFLOAT_LABEL
from udom.readers.pdf.floats.cells import split_into_phrases
from udom.readers.pdf.floats.grid import build_cell_grid
from udom.readers.pdf.floats.region_finder import merge_collinear_rules
from udom.readers.pdf.layout.blocks import Block
from udom.readers.pdf.layout.lines import Line, build_line
from udom.readers.pdf.page.elements import Rect, TextRun, compute_bbox, contains_center, measure_horizontal_overlap
from udom.readers.pdf.structure.text import RichTextBuilder


def parse_table(block: Block, text_builder: RichTextBuilder) -> tuple[list[Grid], list[RichText], list[Line]]:
    """Return the grids and notes of the table `block`, and their lines in the same order."""
    if not block.content or block.region is None:
        return [], [], []
    page = block.content[0].page
    rules = merge_collinear_rules([rule for rule in page.horizontal_rules if contains_center(block.region, rule, 2)])
    vertical_rules = [rect for rect in page.vertical_rules if contains_center(block.region, rect, 2)]
    lines, note_lines = _split_off_note_lines(block.content, rules)
    grids: list[Grid] = []
    ordered_lines: list[Line] = []
    rotated_phrases = _build_rotated_phrases(block.rotated_runs, lines[0])
    for caption, table_lines in _split_subtables(lines, rules):
        table_phrases = [phrase for line in table_lines for phrase in split_into_phrases(line, vertical_rules)]
        box = compute_bbox(table_lines)
        table_phrases += [phrase for phrase in rotated_phrases if contains_center(box, phrase, 3 * phrase.size)]
        rotated_phrases = [phrase for phrase in rotated_phrases if phrase not in table_phrases]
        cells = []
        ordered_lines += caption
        contents, header_row_count = build_cell_grid(
            table_phrases, [rule for rule in rules if measure_horizontal_overlap(rule, box) > 0], vertical_rules
        )
        for content in contents:
            text = text_builder.build_rich_text(content.lines)
            position = {
                "row": content.row,
                "column": content.column,
                "rowspan": content.rowspan,
                "colspan": content.colspan,
            }
            cells.append(Cell(text=text.text, spans=text.spans, header=content.row < header_row_count, **position))
            ordered_lines += content.lines
        grids.append(Grid(caption=text_builder.build_rich_text(caption) if caption else None, cells=cells))
    notes = [*_group_note_lines(note_lines), *([phrase] for phrase in rotated_phrases)]
    return (
        grids,
        [text_builder.build_rich_text(note) for note in notes],
        ordered_lines + [line for note in notes for line in note],
    )


def _split_off_note_lines(lines: list[Line], rules: list[Rect]) -> tuple[list[Line], list[Line]]:
    """Split `lines` into the lines of the table and those of the notes under its last rule."""
    if len(rules) > 1:
        note_lines = [line for line in lines if line.top > rules[-1].top - 1]
        if (
            0 < len(note_lines) < len(lines)
            and all(line.max_gap < 1.5 * line.size for line in note_lines)
            and not SUBFLOAT_LABEL.match(note_lines[0].text)
        ):
            return [line for line in lines if line not in note_lines], note_lines
    return lines, []


def _group_note_lines(lines: list[Line]) -> list[list[Line]]:
    """Group the `lines` under a table into one list for each note."""
    notes: list[list[Line]] = []
    for line in lines:
        if (
            notes
            and notes[-1][-1].x1 > max(other.x1 for other in lines) - 4 * line.size
            and line.runs[0].size > 0.9 * line.size
        ):
            notes[-1].append(line)
        else:
            notes.append([line])
    return notes


def _split_subtables(lines: list[Line], rules: list[Rect]) -> list[tuple[list[Line], list[Line]]]:
    """Split `lines` into the subtables that share one caption, as pairs of subcaption lines and table lines.

    A subcaption starts with a label such as "(a)", and may be absent.
    """
    wide_rules = [rule for rule in rules if rule.x1 - rule.x0 > 40]
    widest_rules: list[Rect] = []
    for rule in sorted(wide_rules, key=lambda rule: rule.x0 - rule.x1):
        if not any(measure_horizontal_overlap(rule, widest_rule) > 0 for widest_rule in widest_rules):
            widest_rules.append(rule)
    if len(widest_rules) > 1 and all(
        sum(measure_horizontal_overlap(line, widest_rule) > 0 for widest_rule in widest_rules) == 1 for line in lines
    ):
        line_groups = [
            [line for line in lines if measure_horizontal_overlap(line, widest_rule) > 0]
            for widest_rule in sorted(widest_rules)
        ]
    else:
        line_groups = [lines]
    subtables: list[tuple[list[Line], list[Line]]] = []
    for line_group in filter(None, line_groups):
        label_indexes = [
            index
            for index, line in enumerate(line_group)
            if SUBFLOAT_LABEL.match(line.text) and line.max_gap < line.size and len(line.runs) > 1
        ]
        rows = [line_group[start + 1 : end] for start, end in pairwise([-1, *label_indexes, len(line_group)])]
        captions = [[line_group[index]] for index in label_indexes]
        if label_indexes and not rows[0] and all(rows[1:]):
            subtables += zip(captions, rows[1:], strict=True)
        elif label_indexes and not rows[-1] and all(rows[:-1]):
            subtables += zip(captions, rows[:-1], strict=True)
        else:
            subtables.append(([], line_group))
    return subtables


def _build_rotated_phrases(rotated_runs: list[TextRun], reference_line: Line) -> list[Line]:
    """Group the runs of vertical table headers into lines, each as narrow as it is on the page."""
    groups: list[list[TextRun]] = []
    for run in rotated_runs:
        if (
            groups
            and abs(run.x0 - groups[-1][-1].x0) < run.size / 2
            and min(abs(run.bottom - groups[-1][-1].top), abs(run.top - groups[-1][-1].bottom)) < run.size
        ):
            groups[-1].append(run)
            run.has_space_before = True
        else:
            groups.append([run])
    lines = []
    for group in groups:
        box = compute_bbox(group)
        for run in group:
            run.baseline = box.bottom
        lines.append(build_line(group, reference_line.page))
        for run in group[1:]:
            run.has_space_before = True
        lines[-1].text = " ".join(run.text for run in group)
    return lines
