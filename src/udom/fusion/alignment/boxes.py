"""Bounding boxes of components, computed from their aligned PDF words."""

from collections.abc import Iterable, Sequence

from udom.fusion.alignment.normalization import NormalizedComponent
from udom.fusion.alignment.pdf_alignment import PdfAlignment
from udom.fusion.alignment.pdf_text_index import are_on_same_line
from udom.model import Box, Figure, Float, Word

# A larger vertical jump, up or down, starts a new column or crosses a float.
_MAX_VERTICAL_GAP_LINES = 2.5
_MIN_LINE_HEIGHT_PT = 8


def assign_bounding_boxes(entries: Sequence[NormalizedComponent], alignment: PdfAlignment) -> None:
    """Set the boxes of each component that is not from the PDF to those of its aligned words."""
    words = alignment.pdf_index.words
    pdf_floats = {
        (c.type, c.number): c for c in alignment.pdf_index.parse_result.components if isinstance(c, Float) and c.number
    }
    for entry in entries:
        component = entry.component
        if component.source == "pdf":
            continue
        entry_words = [words[word] for word in alignment.by_entry[entry].words]
        boxes = (
            compute_column_boxes(entry_words)
            if component.type not in ("table", "figure")
            else _compute_page_boxes(entry_words)
        )
        if isinstance(component, Float):
            counterpart = alignment.find_pdf_counterpart(entry)
            if counterpart is None or counterpart.type != component.type:
                counterpart = pdf_floats.get((component.type, component.number or ""))
            if isinstance(component, Figure) and isinstance(counterpart, Figure):
                component.artwork = counterpart.artwork
                boxes = _compute_page_boxes([*boxes, *counterpart.position.boxes, *filter(None, [counterpart.artwork])])
            elif counterpart is not None and not boxes:
                boxes = counterpart.position.boxes
        component.position.boxes = boxes


def compute_column_boxes(words: Sequence[Word]) -> list[Box]:
    """Return one bounding box for each column or page that `words` run through."""
    runs: list[list[Word]] = []
    top = bottom = right = last_top = 0.0
    last_page = 0
    for word in words:
        _, page, x0, y0, x1, y1, role, _ = word
        if page != last_page or y0 != last_top:  # most words continue their line
            max_gap = _MAX_VERTICAL_GAP_LINES * max(y1 - y0, _MIN_LINE_HEIGHT_PT)
            is_next_column = y1 < last_top - max_gap / 2 and x0 > right and role == "text"
            if page != last_page or y0 > bottom + max_gap or y1 < top - max_gap or is_next_column:
                runs.append([])
                top, bottom, right = y0, y1, x1
            top, bottom, last_top, last_page = min(top, y0), max(bottom, y1), y0, page
        if x1 > right:
            right = x1
        runs[-1].append(word)
    return [_compute_bounding_box(run) for run in runs]


def compute_line_boxes(words: Sequence[Word]) -> list[Box]:
    """Return one bounding box for each run of horizontally adjacent words."""
    runs: list[list[Word]] = []
    for word in words:
        if not (runs and are_on_same_line(last := runs[-1][-1], word) and abs(word.x0 - last.x1) < word.y1 - word.y0):
            runs.append([])
        runs[-1].append(word)
    return [_compute_bounding_box(run) for run in runs]


def _compute_page_boxes(parts: Iterable[Word | Box]) -> list[Box]:
    """Return one bounding box for each page of `parts`, in page order."""
    by_page: dict[int, list[Word | Box]] = {}
    for part in parts:
        by_page.setdefault(part.page, []).append(part)
    return [_compute_bounding_box(by_page[page]) for page in sorted(by_page)]


def _compute_bounding_box(parts: Sequence[Word | Box]) -> Box:
    return Box(
        page=parts[0].page,
        x0=round(min(part.x0 for part in parts), 1),
        y0=round(min(part.y0 for part in parts), 1),
        x1=round(max(part.x1 for part in parts), 1),
        y1=round(max(part.y1 for part in parts), 1),
    )
