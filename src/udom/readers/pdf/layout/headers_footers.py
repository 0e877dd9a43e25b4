"""Removal of page headers, footers, page numbers, line numbers and the arXiv stamp."""

import re
from collections import Counter, defaultdict
from itertools import pairwise

from udom.model import Metadata
from udom.readers.pdf.layout.lines import Line, find_most_common_font_size
from udom.readers.pdf.page.elements import Page, TextRun, measure_horizontal_overlap, measure_vertical_overlap

_ARXIV_STAMP = re.compile(
    r"arXiv:\s?(\d{4}\.\d{4,5}|[a-z-]+(?:\.[A-Z]{2})?/\d{7})(?:v(\d+))?\s+(?:\[[\w.-]+\]\s*)?\d{1,2} \w{3} \d{4}"
)
_PAGE_NUMBER = re.compile(r"[-–— ]*(?:page )?(?:\d{1,4}|[ivxl]{1,6})(?: ?(?:of|/) ?\d+)?[-–— ]*", re.I)
_CAPTION_PREFIX = re.compile(r"fig|tab", re.I)
_DIGITS = re.compile(r"\d+")
_MARGIN_HEIGHT_RATIO = 0.17  # Of the page height. With wide margins, a footer is this far from the edge.
_MAX_MARGIN_ROW_COUNT = 3  # A publisher's footer has up to this many rows.
_MIN_LINE_NUMBER_COUNT = 5  # Per page, where only every fifth line may be numbered.


def extract_arxiv_stamp(pages: list[Page]) -> Metadata:
    """Remove the arXiv stamp from the first page, and return the id and version that it states.

    The stamp is rotated text in the margin. On a scan it is the only text, so it determines the page's orientation.
    """
    page = pages[0]
    for runs in (page.rotated_runs, page.runs if len(page.runs) < 9 else []):
        for index, run in enumerate(runs):
            if run.text.startswith("arXiv:") and (
                match := _ARXIV_STAMP.match(" ".join(run.text for run in runs[index : index + 6]))
            ):
                del runs[index : index + len(match[0].split())]
                return Metadata(id=re.sub(r"\.[A-Z]{2}/", "/", match[1]), version=int(match[2]) if match[2] else None)
    return Metadata()


def remove_line_numbers(pages: list[Page]) -> None:
    """Remove the margin line numbers from `pages`, if most of the first pages have them.

    The index column of a table looks the same, but does not recur on most pages.
    """
    sample = [_find_line_number_runs(page) for page in pages[:6]]
    if 2 * sum(map(bool, sample)) > len(sample):
        signatures = {
            _get_line_number_signature(run, page) for page, runs in zip(pages, sample, strict=False) for run in runs
        }
        for page in pages:
            number_runs = _find_line_number_runs(page)
            page.runs = [
                run
                for run in page.runs
                if not (
                    run.text.isdecimal() and (run in number_runs or _get_line_number_signature(run, page) in signatures)
                )
            ]


def _get_line_number_signature(run: TextRun, page: Page) -> tuple[str, float, int]:
    """Return the font name, size and inner x of `run`, which the line numbers of a document share."""
    return run.font.name, run.size, round(run.x1 if run.x1 < page.width / 2 else run.x0)


def _find_line_number_runs(page: Page) -> set[TextRun]:
    """Return the runs of `page` that form an isolated column of numbers increasing by 1 or 5."""
    runs_by_edge: dict[int, list[TextRun]] = defaultdict(list)
    for run in page.runs:
        if run.text.isdecimal() and len(run.text) < 6 and not run.in_figure:
            edge = _get_line_number_signature(run, page)[2]
            runs_by_edge[
                next((nearby_edge for nearby_edge in range(edge - 2, edge + 3) if nearby_edge in runs_by_edge), edge)
            ].append(run)
    number_runs: set[TextRun] = set()
    for aligned_runs in runs_by_edge.values():
        increment_counts = Counter(int(lower.text) - int(upper.text) for upper, lower in pairwise(aligned_runs))
        if len(aligned_runs) >= _MIN_LINE_NUMBER_COUNT and max(increment_counts[1], increment_counts[5]) > 0.7 * len(
            aligned_runs
        ):
            x0, x1 = min(run.x0 for run in aligned_runs) - 2, max(run.x1 for run in aligned_runs) + 2
            overlap_count = sum(run.x0 < x1 and run.x1 > x0 and not run.in_figure for run in page.runs) - len(
                aligned_runs
            )
            if overlap_count <= len(aligned_runs) / 5:
                number_runs.update(aligned_runs)
    return number_runs


def remove_headers_and_footers(lines_by_page: list[list[Line]]) -> None:
    """Remove page headers, footers and page numbers from `lines_by_page`, and their rules and logos from the pages.

    A row near the top or bottom is removed if most pages have repeated text or a page number at that height.
    """
    margin_lines_by_page = [_find_margin_lines(lines) for lines in lines_by_page]
    repeat_counts = Counter(
        key for lines in margin_lines_by_page for key in {_get_repetition_key(line) for line in lines}
    )
    offset_counts = Counter(
        offset
        for lines in margin_lines_by_page
        for offset in {page_offset for line in lines for page_offset in _list_page_number_offsets(line)}
    )
    min_repeat_count = 2 if len(lines_by_page) < 7 else 3

    def is_recurring(line: Line) -> bool:
        has_page_number = any(
            offset_counts[offset] >= max(min_repeat_count, len(lines_by_page) / 3)
            for offset in _list_page_number_offsets(line)
        )
        return has_page_number or (
            repeat_counts[_get_repetition_key(line)] >= min_repeat_count
            and len(line.text) > 3
            and not line.math_glyph_count
        )

    recurring = {line for lines in margin_lines_by_page for line in lines if is_recurring(line)}
    page_count_by_row: Counter[int] = Counter()
    repeat_count_by_row: Counter[int] = Counter()
    for lines in margin_lines_by_page:
        page_count_by_row.update({_get_row_key(line) for line in lines})
        repeat_count_by_row.update({_get_row_key(line) for line in lines if line in recurring})
    header_rows = {
        row
        for row, count in repeat_count_by_row.items()
        if count >= max(min_repeat_count, 0.6 * page_count_by_row[row])
    }
    small_header_counts = Counter(row for lines in lines_by_page[1:] if (row := _find_small_header_row(lines)))
    header_rows |= {
        row for row, count in small_header_counts.items() if count >= max(2, 0.8 * (len(lines_by_page) - 1))
    }
    for lines, margin_lines in zip(lines_by_page, margin_lines_by_page, strict=True):
        removed = {line for line in margin_lines if _is_page_number(line, lines)}
        for line in margin_lines:
            is_title = line.page.number == 1 and line not in recurring and line.top < line.page.height / 2
            if _get_row_key(line) in header_rows and not is_title:
                removed.add(line)
        lines[:] = _remove_isolated_lines(lines, removed)
    _remove_header_graphics([lines for lines in lines_by_page if lines])


def _remove_isolated_lines(lines: list[Line], candidates: set[Line]) -> list[Line]:
    """Return `lines` without the `candidates` that are not adjacent to a retained line.

    A repeated row is content if the text continues directly from it, as with the header of a long table.
    """
    retained = {line for line in lines if line not in candidates}
    while adjacent := {
        line
        for line in candidates
        if line not in retained and any(_are_consecutive_lines(line, other) for other in retained)
    }:
        retained |= adjacent
    return [line for line in lines if line in retained]


def _are_consecutive_lines(line: Line, other: Line) -> bool:
    """Return whether two lines have the same font size, overlap horizontally and are one line apart."""
    return (
        0.9 * line.size < abs(line.baseline - other.baseline) < 1.35 * line.size
        and line.size == other.size
        and measure_horizontal_overlap(line, other) > 5 * line.size
    )


def _find_margin_lines(lines: list[Line]) -> list[Line]:
    """Return the `lines` in the top and bottom rows of a page, which may be headers or footers."""
    text_lines = [line for line in lines if not line.runs[0].in_figure]
    if not text_lines:
        return []
    page_height = text_lines[0].page.height
    rows = sorted({_get_row_key(line) for line in text_lines})
    outer_rows = {*rows[:_MAX_MARGIN_ROW_COUNT], *rows[-_MAX_MARGIN_ROW_COUNT:]}
    return [
        line
        for line in text_lines
        if (row := _get_row_key(line)) in outer_rows
        and (
            not _MARGIN_HEIGHT_RATIO < line.baseline / page_height < 1 - _MARGIN_HEIGHT_RATIO
            or row in (rows[0], rows[-1])
        )
    ]


def _find_small_header_row(lines: list[Line]) -> int | None:
    """Return the row key of the top line if it is small and separated from the other `lines`, or None.

    The headers of a short paper do not repeat, so only their typography identifies them.
    """
    first = min(lines, key=lambda line: line.baseline, default=None)
    lower_lines = [line for line in lines if first and line.baseline > first.baseline + 2]
    if first is None or not lower_lines or first.baseline > _MARGIN_HEIGHT_RATIO * first.page.height:
        return None
    is_separated = min(line.top for line in lower_lines) - first.bottom > 1.5 * first.size
    return (
        _get_row_key(first)
        if is_separated
        and first.size < 0.95 * find_most_common_font_size(lower_lines)
        and not _CAPTION_PREFIX.match(first.text)
        else None
    )


def _get_row_key(line: Line) -> int:
    """Return the baseline of `line` in steps of 2 pt, for comparing rows across pages."""
    return round(line.baseline / 2)


def _get_repetition_key(line: Line) -> tuple[str, int]:
    """Return the text of `line` without digits and its row key, which are the same on every page for a header."""
    return _DIGITS.sub("", line.text).strip(), _get_row_key(line)


def _list_page_number_offsets(line: Line) -> list[int]:
    """Return the difference from the PDF page number for each number that starts or ends `line`."""
    end_texts = {line.runs[0].text, line.runs[-1].text}
    return [int(text) - line.page.number for text in end_texts if text.isdecimal() and len(text) < 7]


def _is_page_number(line: Line, page_lines: list[Line]) -> bool:
    """Return whether `line` is only a page number, well above or below all other `page_lines`."""
    if not _PAGE_NUMBER.fullmatch(line.text) or line.math_glyph_count:
        return False
    others = [other for other in page_lines if other is not line]
    is_outermost = all(other.baseline < line.baseline for other in others) or all(
        other.baseline > line.baseline for other in others
    )
    return is_outermost and all(measure_vertical_overlap(line, other) < -0.7 * line.size for other in others)


def _remove_header_graphics(lines_by_page: list[list[Line]]) -> None:
    """Remove the rules and logos that recur above or below the text of most pages."""

    def get_position_key(rect: tuple[float, ...]) -> tuple[int, ...]:
        return round(rect[1]), round(rect[2] - rect[0])

    graphics = [
        (page.horizontal_rules, page.images, page.shapes) for page in (lines[0].page for lines in lines_by_page)
    ]
    for rects_by_page in zip(*graphics, strict=True):
        margin_rects = []
        for lines, rects in zip(lines_by_page, rects_by_page, strict=True):
            top, bottom = min(line.top for line in lines), max(line.bottom for line in lines)
            margin_rects.append({rect for rect in rects if rect.bottom < top or rect.top > bottom})
        counts = Counter(position for candidates in margin_rects for position in set(map(get_position_key, candidates)))
        for rects, candidates in zip(rects_by_page, margin_rects, strict=True):
            if removed := {
                rect for rect in candidates if counts[get_position_key(rect)] >= max(3, 0.6 * len(lines_by_page))
            }:
                rects[:] = [rect for rect in rects if rect not in removed]
