"""Conversion of blocks to components, with their bounding boxes and their PDF words."""

import re
from collections.abc import Iterator
from itertools import groupby

from udom import model
from udom.model import Box, Component, RichText, Word
from udom.readers.pdf.floats.content import (
    extract_typeset_text,
    parse_algorithm_steps,
    parse_subfigures,
    reconstruct_code_text,
)
from udom.readers.pdf.floats.tables import parse_table
from udom.readers.pdf.layout.blocks import Block
from udom.readers.pdf.layout.lines import Line
from udom.readers.pdf.layout.paragraphs import group_lines_into_blocks
from udom.readers.pdf.page.elements import HasBBox, Page, TextRun, compute_bbox
from udom.readers.pdf.structure.equations import parse_display_equations
from udom.readers.pdf.structure.text import RichTextBuilder, format_footnote_key

# Text extracted from a PDF is more reliable than its inferred structure, and both are less reliable than other sources.
_TEXT_CONFIDENCE = 0.8
_MATH_CONFIDENCE = 0.65
_LAYOUT_CONFIDENCE = 0.6
_UNRELIABLE_PAGE_CONFIDENCE = 0.3
_PROOF_TITLE = re.compile(r"(?:\d\.\d|[^.:])*[.:]")
_COMPONENT_CLASS_BY_KIND: dict[str, type[model.Paragraph | model.Abstract | model.Reference | model.Footnote]] = {
    "paragraph": model.Paragraph,
    "abstract": model.Abstract,
    "reference": model.Reference,
    "footnote": model.Footnote,
}


class ComponentBuilder:
    """Converts blocks to components in reading order, and records the component of each PDF word."""

    def __init__(self, text_builder: RichTextBuilder, pages: list[Page], unreliable_pages: set[int]) -> None:
        self.components: list[Component] = []
        self.words: list[Word] = []
        self._text_builder, self._pages, self._unreliable_pages = text_builder, pages, unreliable_pages
        self._statement_keys: dict[Block, str] = {}

    def add_unassigned_words(self, runs: list[TextRun], page: Page, role: model.WordRole) -> None:
        """Record `runs` as words with this `role` that belong to no component."""
        for run in runs:
            run.role = role
        self._add_words(runs, page, -1)

    def add_block(self, block: Block) -> None:
        """Convert `block` to components, and append them and their words."""
        if block.kind == "display":
            equations = parse_display_equations(block, self._text_builder.style)
            for equation, lines in equations:
                self._append_component(equation, block, lines)
            if not equations:
                self.add_unassigned_words(block.runs, block.lines[0].page, "marker")
        elif block.kind in ("figure", "table", "algorithm", "listing"):
            self._add_float(block)
        elif block.kind == "item":
            self._add_list_item(block)
        elif block.kind == "code":
            self._append_component(
                model.Code(source="pdf", code=reconstruct_code_text(block.lines), confidence=_LAYOUT_CONFIDENCE),
                block,
                block.lines,
            )
        elif (text := self._text_builder.build_rich_text(block.lines)).text or block.kind in (
            "theorem",
            "proof",
            "heading",
        ):
            self._append_component(self._build_text_component(block, text), block, block.lines)
        else:
            for line in block.lines:
                self.add_unassigned_words(line.runs, line.page, "marker")

    def _build_text_component(self, block: Block, text: RichText) -> Component:
        """Build the heading, theorem, proof, paragraph, abstract, reference or footnote for `block` and its `text`."""
        component: Component
        if block.kind == "heading":
            component = model.Heading(source="pdf", level=block.level)
            text = text.copy_range(0, len(text.text.rstrip(".:— ")))
        elif block.kind == "theorem":
            title, text = _split_theorem_title(text)
            component = model.Theorem(source="pdf", title=title)
        elif block.kind == "proof":
            title_match = _PROOF_TITLE.match(text.text) if block.lines[0].runs[0].role != "marker" else None
            component = model.Proof(
                source="pdf",
                title=RichText(text=title_match[0][:-1]) if title_match and "$" not in title_match[0] else None,
            )
            text = _slice_after_title(text, title_match.end()) if title_match and component.title else text
        else:
            component = _COMPONENT_CLASS_BY_KIND[block.kind](source="pdf")
        component.assign_text(text)
        component.number, component.label = block.number, block.label
        if block.kind == "footnote" and block.number:
            component.keys = [format_footnote_key(block)]
        elif block.kind in ("theorem", "proof"):
            component.keys = [self._statement_keys.setdefault(block, f"#statement-{len(self._statement_keys)}")]
        component.confidence = _MATH_CONFIDENCE if any(span.guessed for span in text.spans) else _TEXT_CONFIDENCE
        return component

    def _add_list_item(self, block: Block) -> None:
        """Append `block` as an item to the preceding list component, or start a new list."""
        text = self._text_builder.build_rich_text(block.lines)
        item = model.ListItem(text=text.text, spans=text.spans, marker=block.label, depth=block.level)
        last_component = self.components[-1] if self.components else None
        if isinstance(last_component, model.List) and self.words[-1].component_index >= 0:
            last_component.items.append(item)
            last_component.position.boxes = _concatenate_boxes(
                last_component.position.boxes, self._compute_column_boxes(block.lines)
            )
            self._add_line_words(block.lines)
        else:
            self._append_component(
                model.List(source="pdf", items=[item], confidence=_MATH_CONFIDENCE), block, block.lines
            )

    def _add_float(self, block: Block) -> None:
        """Append the figure, table, algorithm or listing for `block`, then any text that a figure typesets."""
        page = self._pages[block.page_number - 1]
        typeset_lines = extract_typeset_text(block)
        component: model.Figure | model.Table | model.Algorithm | model.Code
        caption = self._text_builder.build_rich_text(block.lines)
        figure_runs: list[TextRun] = block.rotated_runs
        if block.kind == "table":
            grids, notes, lines = parse_table(block, self._text_builder)
            component, lines, figure_runs = (
                model.Table(source="pdf", grids=grids, notes=notes),
                block.lines + lines,
                [] if grids else figure_runs,
            )
        elif block.kind == "algorithm":
            component = model.Algorithm(source="pdf", steps=parse_algorithm_steps(block.content, self._text_builder))
            lines = block.lines + block.content
        elif block.kind == "listing":
            component, lines = (
                model.Code(source="pdf", code=reconstruct_code_text(block.content)),
                block.lines + block.content,
            )
        else:
            subfigures, lines = parse_subfigures(block, self._text_builder)
            image_box = self._to_display_box(block.region, page) if block.region else None
            component = model.Figure(source="pdf", subfigures=subfigures, artwork=image_box)
            caption_runs = {run for line in lines for run in line.runs}
            figure_runs = [run for line in block.content for run in line.runs if run not in caption_runs] + figure_runs
            lines += block.lines
        component.caption, component.number, component.label = caption, block.number, block.label
        component.confidence = _LAYOUT_CONFIDENCE
        self._append_component(component, block, lines)
        component.position.boxes = [
            self._to_display_box(compute_bbox([*block.lines, *filter(None, [block.region])]), page)
        ]
        for run in figure_runs:
            run.role = "artwork"
        self._add_words(figure_runs, page, len(self.components) - 1)
        for text_block in group_lines_into_blocks(typeset_lines, self._text_builder.style):
            self.add_block(text_block)

    def _append_component(self, component: Component, block: Block, lines: list[Line]) -> None:
        """Set the parent and bounding boxes of `component`, append it, and record `lines` as its words."""
        component.parent = self._statement_keys.get(block.parent) if block.parent else None
        if isinstance(component, model.Equation):
            component.position.boxes = [
                self._to_display_box(compute_bbox(line.runs), line.page) for line in lines if line.runs
            ]
        elif not block.region:
            component.position.boxes = self._compute_column_boxes(lines)
        if any(line.page.number in self._unreliable_pages for line in lines):
            component.confidence = _UNRELIABLE_PAGE_CONFIDENCE
        self.components.append(component)
        self._add_line_words(lines)

    def _add_line_words(self, lines: list[Line]) -> None:
        """Record the words of `lines` as belonging to the last component."""
        for line in lines:
            self._add_words(line.runs, line.page, len(self.components) - 1)

    def _add_words(self, runs: list[TextRun], page: Page, component_index: int) -> None:
        """Record `runs` as words of the component at `component_index`, which is -1 for no component.

        Adjacent runs form one word, unless their roles differ or they are text on different baselines.
        """
        words, page_number, new_tuple = self.words, page.number, tuple.__new__
        previous = None
        for run in runs:
            box = page.to_display_rect(run) if page.rotation else run
            if (
                previous
                and not run.has_space_before
                and run.role == previous.role
                and -run.size < run.x0 - previous.x1 < 0.3 * run.size
                and (run.role == "math" or abs(run.baseline - previous.baseline) < 1)
            ):
                text, _, x0, y0, x1, y1, _, _ = words[-1]
                words[-1] = new_tuple(
                    Word,
                    (
                        text + run.text,
                        page_number,
                        min(x0, box.x0),
                        min(y0, box.top),
                        max(x1, box.x1),
                        max(y1, box.bottom),
                        run.role,
                        component_index,
                    ),
                )
            else:
                words.append(
                    new_tuple(
                        Word, (run.text, page_number, box.x0, box.top, box.x1, box.bottom, run.role, component_index)
                    )
                )
            previous = run

    def _compute_column_boxes(self, lines: list[Line]) -> list[Box]:
        """Return one bounding box for each sequence of `lines` in the same page column."""
        return [
            self._to_display_box(compute_bbox(column_lines), column_lines[0].page)
            for column_lines in _group_lines_by_column(lines)
        ]

    @staticmethod
    def _to_display_box(element: HasBBox, page: Page) -> Box:
        """Convert the bounding box of `element` to a `Box` on `page` as displayed, rounded to 0.1 pt."""
        x0, y0, x1, y1 = (round(edge, 1) for edge in page.to_display_rect(element))
        return Box(page=page.number, x0=x0, y0=y0, x1=x1, y1=y1)


def _group_lines_by_column(lines: list[Line]) -> Iterator[list[Line]]:
    """Yield each sequence of consecutive `lines` that share a page and a column."""
    for _, column_lines in groupby(lines, key=lambda line: (line.page.number, line.column_left)):
        yield list(column_lines)


def _concatenate_boxes(boxes: list[Box], next_boxes: list[Box]) -> list[Box]:
    """Concatenate two lists of boxes, merging the two boxes where they meet if these are in the same column."""
    last, first = boxes[-1], next_boxes[0]
    if last.page != first.page or first.y1 < last.y0 or first.x0 > last.x1:
        return boxes + next_boxes
    merged = Box(
        page=last.page, x0=min(last.x0, first.x0), y0=last.y0, x1=max(last.x1, first.x1), y1=max(last.y1, first.y1)
    )
    return [*boxes[:-1], merged, *next_boxes[1:]]


def _slice_after_title(text: RichText, title_end: int) -> RichText:
    """Return `text` from offset `title_end` on, without leading spaces, periods and colons."""
    return text.copy_range(len(text.text) - len(text.text[title_end:].lstrip(" .:")))


def _split_theorem_title(text: RichText) -> tuple[RichText | None, RichText]:
    """Split `text` into the parenthesized title that starts it, or None, and the statement of the theorem."""
    if text.text.startswith("(") and not re.match(r"\((?:[a1i])\) ", text.text):
        formula_ranges = [range(span.start, span.end) for span in text.spans if span.type == "math"]
        depth = 0
        for index, character in enumerate(text.text[:200]):
            if not any(index in formula_range for formula_range in formula_ranges):
                depth += (character == "(") - (character == ")")
                if not depth:
                    return text.copy_range(1, index), _slice_after_title(text, index + 1)
    return None, text
