"""The nine quality dimensions. Each yields one check for each property of the components that it can measure."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from udom.fusion import FusionResult
from udom.math import is_renderable
from udom.model import Component, DimensionName, Figure, Grid, Heading, Reference, Table

# A formula rebuilt from glyphs that renders is still right only about this often.
_GUESSED_MATH_CREDIT = 0.6
# A longer paragraph is several merged ones, or text that lost its structure.
_MAX_PARAGRAPH_WORDS = 900
# A paper of this many words with no heading at all has lost them.
_MAX_WORDS_WITHOUT_SECTIONS = 4500
_MAX_SECTION_DIGITS = 3  # a longer number in a heading is a year
_MIN_FILLED_CELL_RATIO = 0.5  # a sparser table gets proportionally less credit
_MAX_EXCERPT_LENGTH = 60  # characters quoted in a fault's reason
_RAW_LATEX = re.compile(r"\\(?:[A-Za-z@]{2,}|[\[\]()])")
_PROSE_TYPES = ("abstract", "paragraph", "theorem", "proof", "list", "footnote")


class Check(NamedTuple):
    """The result of one check, with a `credit` from 0 (failed) to 1 (passed)."""

    credit: float
    component_id: str | None
    reason: str  # reported if the check gets less than full credit
    weight: float = 1


def check_structure(fused: FusionResult) -> Iterator[Check]:
    """Check for a title, an abstract, body text, and sections with consecutive numbers."""
    components = fused.components
    headings = [component for component in components if isinstance(component, Heading)]
    word_count = sum(len(component.text.split()) for component in components if component.type in _PROSE_TYPES)
    yield Check(bool(fused.metadata.title), None, "no title")
    yield Check(any(component.type == "abstract" for component in components), None, "no abstract")
    yield Check(word_count > 0, None, "no running text", 2)
    yield Check(bool(headings) or word_count < _MAX_WORDS_WITHOUT_SECTIONS, None, "a long text with no sections", 3)
    last_numbers: dict[str, int] = {}
    for heading in headings:
        prefix, _, counter = (heading.number or "").rpartition(".")
        is_number_skipped = (
            counter.isdecimal()
            and len(counter) <= _MAX_SECTION_DIGITS
            and int(counter) > last_numbers.get(prefix, 0) + 1
        )
        if counter.isdecimal() and len(counter) <= _MAX_SECTION_DIGITS:
            last_numbers[prefix] = int(counter)
        yield Check(not is_number_skipped, heading.id, "the section before it is missing", 4 / len(headings))


def check_tables(fused: FusionResult) -> Iterator[Check]:
    """Check each table for cells, rows of equal width, a header, content and confidence."""
    for table in fused.components:
        if isinstance(table, Table):
            if not table.grids:
                yield Check(0, table.id, "no cells", 4)
            for grid in table.grids:
                grid_weight = 1 / len(table.grids)
                yield Check(_measure_full_row_ratio(grid), table.id, "rows of unequal width", grid_weight)
                yield Check(
                    any(cell.header for cell in grid.cells) or not table.label, table.id, "no header", grid_weight / 2
                )
                filled_ratio = sum(bool(cell.text) for cell in grid.cells) / max(1, len(grid.cells))
                yield Check(min(1, filled_ratio / _MIN_FILLED_CELL_RATIO), table.id, "mostly empty cells", grid_weight)
                yield Check(table.confidence, table.id, "its cells are uncertain", 1.5 * grid_weight)


def _measure_full_row_ratio(grid: Grid) -> float:
    """Return the fraction of the rows of `grid` that are as wide as its widest row."""
    widths = [0] * len(grid.get_rows())
    for cell in grid.cells:
        for row in range(cell.row, min(cell.row + cell.rowspan, len(widths))):
            widths[row] += cell.colspan
    return widths.count(max(widths)) / len(widths) if widths else 0


def check_math(fused: FusionResult) -> Iterator[Check]:
    """Check that each formula renders in KaTeX. A formula guessed from glyphs gets partial credit."""
    for component in fused.components:
        weight = 3 if component.type == "equation" else 1  # an equation outweighs an inline formula
        for span in component.spans:
            if span.type == "math":
                latex = component.text[span.start + 1 : span.end - 1]
                if not is_renderable(latex):
                    yield Check(0, component.id, f"KaTeX rejects {latex[:_MAX_EXCERPT_LENGTH]}", weight)
                else:
                    credit = _GUESSED_MATH_CREDIT if span.guessed else 1
                    yield Check(credit, component.id, "math guessed from glyphs", weight)


def check_citations(fused: FusionResult) -> Iterator[Check]:
    """Check that each citation has a target, and that a bibliography is cited at all."""
    has_citation = False
    for component in fused.components:
        for span in component.spans:
            if span.type == "citation":
                has_citation = True
                citation_text = component.text[span.start : span.end]
                yield Check(
                    bool(span.targets), component.id, f"citation {citation_text[:_MAX_EXCERPT_LENGTH]} has no target"
                )
    if not has_citation and any(component.type == "reference" for component in fused.components):
        yield Check(0, None, "there are references, but no citation of them was found")


def check_images(fused: FusionResult) -> Iterator[Check]:
    """Check that each figure has an image, and each labelled figure a caption."""
    missing_ids = {diagnostic.component for diagnostic in fused.diagnostics if diagnostic.code == "image_missing"}
    for figure in fused.components:
        if isinstance(figure, Figure):
            yield Check(figure.id not in missing_ids, figure.id, "no image")
            if figure.label:
                yield Check(any(part.text for part in figure.get_text_parts()), figure.id, "no caption")


def check_content_density(fused: FusionResult) -> Iterator[Check]:
    """Check for empty sections, overlong paragraphs and text components without words."""
    for component, next_component in zip(fused.components, [*fused.components[1:], None], strict=False):
        if isinstance(component, Heading):
            is_empty_section = next_component is None or (
                isinstance(next_component, Heading) and next_component.level <= component.level
            )
            yield Check(not is_empty_section, component.id, "an empty section")
        elif component.type in ("abstract", "paragraph", "footnote", "list"):
            word_count = len(component.text.split())
            if word_count > _MAX_PARAGRAPH_WORDS and component.type != "list":
                yield Check(0, component.id, f"{word_count} words with no break", word_count / _MAX_PARAGRAPH_WORDS)
            else:
                yield Check(any(map(str.isalnum, component.text)), component.id, "no words")


def check_latex_residual(fused: FusionResult) -> Iterator[Check]:
    """Check that no component has unconverted LaTeX commands outside formulas, code and links."""
    for component in fused.components:
        if component.type not in ("code", "equation"):
            raw_command = _find_raw_latex(component)
            # Raw LaTeX is rare and very visible, so a failure has a high weight.
            yield Check(not raw_command, component.id, f"raw LaTeX: {raw_command}", 5 if raw_command else 1)


def _find_raw_latex(component: Component) -> str | None:
    """Return the first LaTeX command outside the math, code and link spans of `component`, or None."""
    if "\\" not in component.text:
        return None
    offset = 0
    verbatim_ranges = [(span.start, span.end) for span in component.spans if span.type in ("math", "code", "link")]
    for start, end in [*verbatim_ranges, (len(component.text), 0)]:
        if start > offset and (match := _RAW_LATEX.search(component.text, offset, start)):
            return match[0]
        offset = max(offset, end)
    return None


def check_heading_hierarchy(fused: FusionResult) -> Iterator[Check]:
    """Check that no numbered heading skips a level."""
    previous_level = 0
    for heading in fused.components:
        if isinstance(heading, Heading):
            # Authors put run-in headings at any depth, so only a numbered one can skip a level.
            yield Check(heading.level <= previous_level + 1 or not heading.number, heading.id, "skips a level")
            previous_level = heading.level


def check_bibliography(fused: FusionResult) -> Iterator[Check]:
    """Check that each reference has authors, a year and a title, and that citations have a bibliography."""
    references = [component for component in fused.components if isinstance(component, Reference)]
    for reference in references:
        # Physics and astronomy styles omit titles, so a venue or an identifier counts as one.
        identifier = reference.title or reference.venue or reference.doi or reference.arxiv_id or reference.url
        fields = {"authors": reference.authors, "year": reference.year, "title": identifier}
        missing_fields = [name for name, value in fields.items() if not value]
        yield Check(1 - len(missing_fields) / len(fields), reference.id, f"no {' or '.join(missing_fields)}")
    if not references and any(span.type == "citation" for c in fused.components for span in c.spans):
        yield Check(0, None, "there are citations, but no bibliography")


class DimensionRule(NamedTuple):
    """A dimension's weight in the overall score, its passing score, and the function that yields its checks."""

    weight: float
    threshold: float
    run_checks: Callable[[FusionResult], Iterator[Check]]


DIMENSIONS: dict[DimensionName, DimensionRule] = {
    "structure": DimensionRule(0.12, 0.85, check_structure),
    "tables": DimensionRule(0.12, 0.80, check_tables),
    "math": DimensionRule(0.15, 0.85, check_math),
    "citations": DimensionRule(0.10, 0.80, check_citations),
    "images": DimensionRule(0.08, 0.70, check_images),
    "content_density": DimensionRule(0.10, 0.85, check_content_density),
    "latex_residual": DimensionRule(0.13, 0.90, check_latex_residual),
    "heading_hierarchy": DimensionRule(0.10, 0.85, check_heading_hierarchy),
    "bibliography": DimensionRule(0.10, 0.80, check_bibliography),
}
