"""Placement of images that have no caption, and so no text to be aligned by."""

from udom.fusion.alignment.normalization import NormalizedComponent, normalize_component
from udom.fusion.corrections.boilerplate import has_publisher_xml
from udom.fusion.corrections.context import CorrectionContext, PassResult
from udom.model import Box, Figure

# In components of the PDF reader: a float is typeset close to its position in the source.
_MAX_COMPONENT_DISTANCE = 8
# In square points. Smaller images that no source mentions are logos and ornaments.
_MIN_IMAGE_AREA = 12_000
_OVERLAP_TOLERANCE_PT = 5  # adjacent boxes overlap slightly


def add_uncaptioned_figures(context: CorrectionContext) -> PassResult:
    """Match the PDF's uncaptioned images to figures that have no image region, and add the other large ones."""
    entries, alignment, diagnostics = context.entries, context.alignment, context.diagnostics
    pdf_index = alignment.pdf_index
    boxes_by_page: dict[int, list[Box]] = {}
    for box in (box for entry in entries for box in entry.component.position.boxes):
        boxes_by_page.setdefault(box.page, []).append(box)
    unmatched_figures = {
        index: figure
        for index, figure in enumerate(pdf_index.parse_result.components)
        if isinstance(figure, Figure) and not figure.label and not figure.caption.text and (image_box := figure.artwork)
        if not any(_are_overlapping(image_box, box) for box in boxes_by_page.get(image_box.page, ()))
    }
    if not unmatched_figures:
        return PassResult()

    last_pdf_indexes: dict[NormalizedComponent, int] = {}
    current_index = 0
    for entry in entries:
        component, words = entry.component, alignment.by_entry[entry].words
        if words:
            current_index = last_pdf_indexes[entry] = pdf_index.words[words[-1]].component_index
        if isinstance(component, Figure) and component.artwork is None and unmatched_figures:
            nearest = min(unmatched_figures, key=lambda index: abs(index - current_index - 0.5))
            if abs(nearest - current_index) <= _MAX_COMPONENT_DISTANCE:
                component.artwork = unmatched_figures[nearest].artwork
                component.position.boxes += unmatched_figures.pop(nearest).position.boxes

    if has_publisher_xml(entries):  # the XML names every figure, so the rest are advertisements
        return PassResult()
    additions: dict[NormalizedComponent | None, list[NormalizedComponent]] = {}
    for index, figure in unmatched_figures.items():
        if (
            (image_box := figure.artwork)
            and image_box.page > 1
            and (image_box.x1 - image_box.x0) * (image_box.y1 - image_box.y0) >= _MIN_IMAGE_AREA
        ):
            anchor = max(
                (entry for entry, end in last_pdf_indexes.items() if end < index),
                key=last_pdf_indexes.__getitem__,
                default=None,
            )
            additions.setdefault(anchor, []).append(normalize_component(figure))
            diagnostics.add_diagnostic("gap_filled", "an image that only the PDF has", "pdf", figure)
    return PassResult(
        additions.get(None, []) + [item for entry in entries for item in (entry, *additions.get(entry, ()))]
    )


def _are_overlapping(first: Box, second: Box) -> bool:
    return (
        min(first.x1, second.x1) - max(first.x0, second.x0) > _OVERLAP_TOLERANCE_PT
        and min(first.y1, second.y1) - max(first.y0, second.y0) > _OVERLAP_TOLERANCE_PT
    )
