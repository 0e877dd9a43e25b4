"""The pipeline that parses the bytes of a PDF into components."""

from collections import defaultdict
from dataclasses import dataclass, field

from udom.errors import UnreadableSourceError
from udom.model import ParseResult, PdfTextLayer, to_plain_text
from udom.readers.pdf.floats.regions import extract_floats
from udom.readers.pdf.layout.blocks import Block
from udom.readers.pdf.layout.columns import assign_column_edges, sort_in_reading_order
from udom.readers.pdf.layout.footnotes import extract_footnotes
from udom.readers.pdf.layout.headers_footers import extract_arxiv_stamp, remove_headers_and_footers, remove_line_numbers
from udom.readers.pdf.layout.lines import Line, group_runs_into_lines
from udom.readers.pdf.layout.paragraphs import group_lines_into_blocks
from udom.readers.pdf.layout.style import BodyStyle, detect_body_style
from udom.readers.pdf.page.elements import Page, compute_bbox, contains_center
from udom.readers.pdf.page.file import load_pdf
from udom.readers.pdf.page.text_layer import validate_text_layer
from udom.readers.pdf.structure.bibliography import mark_bibliography_entries
from udom.readers.pdf.structure.components import ComponentBuilder
from udom.readers.pdf.structure.contents import convert_toc_to_list_items
from udom.readers.pdf.structure.front_matter import find_title_lines, parse_front_matter
from udom.readers.pdf.structure.headings import mark_headings
from udom.readers.pdf.structure.lists import mark_list_items
from udom.readers.pdf.structure.statements import mark_theorems_and_proofs
from udom.readers.pdf.structure.text import RichTextBuilder

_MIN_TEXT_IMAGE_LINE_COUNT = 6  # An image outside a float with this many long lines is body text.


@dataclass
class _BodyLines:
    """The body lines in reading order, and the floats, footnotes and figure text extracted from them."""

    lines: list[Line] = field(default_factory=list)
    footnotes: list[Block] = field(default_factory=list)
    figure_text: list[Line] = field(default_factory=list)  # Text inside images that belong to no float.
    blocks_after_line: dict[Line | None, list[Block]] = field(
        default_factory=lambda: defaultdict(list)
    )  # Floats and footnotes.


def read_pdf(data: bytes) -> ParseResult:
    """Parse the PDF in `data` into components, using its text layer.

    The result also lists every word of the PDF with its bounding box.
    """
    pdf_file = load_pdf(data)
    metadata = extract_arxiv_stamp(pdf_file.pages)
    unreliable_pages, diagnostics = validate_text_layer(pdf_file)
    remove_line_numbers(pdf_file.pages)
    lines_by_page = [group_runs_into_lines(page) for page in pdf_file.pages]
    remove_headers_and_footers(lines_by_page)
    assign_column_edges(lines_by_page)
    all_lines = [line for lines in lines_by_page for line in lines]
    if not all_lines:
        raise UnreadableSourceError("empty_source", "The PDF has no text outside page headers and footers.")
    style = detect_body_style(all_lines)
    body = _BodyLines()
    for page, lines in zip(pdf_file.pages, lines_by_page, strict=True):
        _add_page_to_body(body, page, lines, style)

    title_lines = find_title_lines(body.lines, style)
    blocks = group_lines_into_blocks([line for line in body.lines if line not in title_lines], style)
    metadata.authors = parse_front_matter(blocks, title_lines, style)
    blocks = mark_bibliography_entries(
        mark_headings(convert_toc_to_list_items(blocks), style, pdf_file.bookmarks), style
    )
    mark_list_items(blocks)
    mark_theorems_and_proofs(blocks)

    text_builder = RichTextBuilder(all_lines, style, body.footnotes)
    metadata.title = to_plain_text(text_builder.build_rich_text(title_lines)) or None
    builder = ComponentBuilder(text_builder, pdf_file.pages, unreliable_pages)
    for line in title_lines + [line for block in blocks if block.kind == "front" for line in block.lines]:
        builder.add_unassigned_words(line.runs, line.page, "front")
    _add_blocks_in_reading_order(builder, [block for block in blocks if block.kind != "front"], body, text_builder)
    for line in body.figure_text:
        builder.add_unassigned_words(line.runs, line.page, "artwork")
    for page, lines in zip(pdf_file.pages, lines_by_page, strict=True):
        if lines and page.rotated_runs:
            text_bbox = compute_bbox(lines)
            builder.add_unassigned_words(
                [run for run in page.rotated_runs if contains_center(text_bbox, run) and run.size < 3 * style.size],
                page,
                "artwork",
            )
    page_sizes = [
        (page.height, page.width) if page.rotation % 2 else (page.width, page.height) for page in pdf_file.pages
    ]
    return ParseResult(
        "pdf",
        "pdfium",
        builder.components,
        metadata,
        diagnostics,
        text_layer=PdfTextLayer(builder.words, page_sizes, unreliable_pages),
    )


def _add_page_to_body(body: _BodyLines, page: Page, lines: list[Line], style: BodyStyle) -> None:
    """Extract the floats and footnotes from the `lines` of `page`, and add them and the other lines to `body`."""
    floats = extract_floats(page, lines, style)
    figure_lines = [line for line in lines if line.runs[0].in_figure]
    if sum(len(line.text) > 40 for line in figure_lines) < _MIN_TEXT_IMAGE_LINE_COUNT:
        body.figure_text += figure_lines
        lines = [line for line in lines if not line.runs[0].in_figure]
    footnotes = extract_footnotes(lines, style, body.footnotes)
    previous_line = body.lines[-1] if body.lines else None
    ordered_lines = sort_in_reading_order(lines)
    for block in floats:
        box = block.region or compute_bbox(block.lines)
        preceding_lines = [
            line
            for line in ordered_lines
            if line.column_right < box.x0 or (line.top < box.top and line.column_left < box.x1)
        ]
        body.blocks_after_line[preceding_lines[-1] if preceding_lines else previous_line].append(block)
    body.lines += ordered_lines
    body.footnotes += footnotes
    body.blocks_after_line[body.lines[-1] if body.lines else None] += footnotes


def _add_blocks_in_reading_order(
    builder: ComponentBuilder, blocks: list[Block], body: _BodyLines, text_builder: RichTextBuilder
) -> None:
    """Add `blocks` to `builder`, interleaved with the floats and footnotes of `body`.

    A float follows the paragraph that it interrupts, and a footnote follows the paragraph that references it.
    """
    line_index_by_run = {run: index for index, line in enumerate(body.lines) for run in (line.runs[0], line.runs[-1])}
    pending = sorted(
        (
            (line_index_by_run[line.runs[0]] if line else -1, order, block)
            for line, attached_blocks in body.blocks_after_line.items()
            for order, block in enumerate(attached_blocks)
        ),
        key=lambda entry: entry[:2],
        reverse=True,
    )
    added: set[Block] = set()
    footnote_count = 0
    last_line_index = -1

    def add_once(block: Block) -> None:
        if block not in added:
            added.add(block)
            builder.add_block(block)

    for block, next_block in zip(blocks, [*blocks[1:], None], strict=False):
        add_once(block)
        last_line_index = max(last_line_index, line_index_by_run.get(block.lines[-1].runs[-1], last_line_index))
        if next_block and _should_stay_adjacent(block, next_block):
            continue
        while footnote_count < len(text_builder.referenced_footnotes) or (
            pending and pending[-1][0] <= last_line_index
        ):
            if footnote_count < len(text_builder.referenced_footnotes):
                footnote_count += 1
                add_once(text_builder.referenced_footnotes[footnote_count - 1])
            else:
                add_once(pending.pop()[2])
    for _, _, block in reversed(pending):
        add_once(block)


def _should_stay_adjacent(block: Block, next_block: Block) -> bool:
    """Return whether no float or footnote may be inserted between `block` and `next_block`."""
    if (
        next_block.kind == "display"
        or next_block.parent
        or (
            block.kind == "heading"
            and next_block.kind != "heading"
            and block.lines[-1].page is next_block.lines[0].page
            and block.lines[-1].baseline == next_block.lines[0].baseline
        )
    ):
        return True
    if block.kind == "display":
        return next_block.lines[0].text[0].islower()
    return block.kind == next_block.kind and block.kind in ("item", "reference", "abstract")
