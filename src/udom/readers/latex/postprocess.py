"""Post-processing that converts the interpreter's blocks to document components."""

from collections.abc import Iterator

from udom.math import EquationRow, build_equations
from udom.model import Component, Footnote, Heading, List, Paragraph, Reference, Theorem
from udom.readers.latex.authors import to_author_line
from udom.readers.latex.blocks import (
    BibliographyPlaceholder,
    Block,
    Caption,
    DisplayMath,
    IntermediateBlock,
    create_paragraph,
)
from udom.readers.latex.commands import citations
from udom.readers.latex.commands.sections import LEVEL_OFFSET, SECTION_DEPTHS
from udom.readers.latex.float_assembly import assemble_standalone_floats
from udom.readers.latex.infer_structure import infer_structure
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.resolver import TextResolver
from udom.readers.latex.tex.expander import WORK_LIMIT_MESSAGE

CONFIDENCE_PENALTY = 0.1  # for each construct that could not be parsed
MIN_CONFIDENCE = 0.4


def finalize_blocks(tex: Interpreter) -> list[Block]:
    """Return the document's blocks with the bibliography built, floats assembled and structure inferred."""
    if tex.work > tex.work_limit:
        tex.report_diagnostic("work_limit", WORK_LIMIT_MESSAGE)
    tex.is_finished, tex.work = False, 0  # citations and references still need rendering
    tex.end_paragraph()
    blocks = [
        expanded_block
        for block in tex.output.blocks
        for expanded_block in (
            citations.render_bib_files(tex) if isinstance(block, BibliographyPlaceholder) else [block]
        )
    ]
    for block in blocks[-1:]:
        block.keys += tex.output.pending_keys
    citations.load_reference_fields(tex)
    citations.load_bbl_macros(tex)
    return infer_structure(
        tex.state,
        assemble_standalone_floats(citations.convert_standalone_bibitems(tex, blocks)),
        lambda line: to_author_line(TextResolver(tex, set()).to_rich_text(line)),
    )


def create_resolver(tex: Interpreter, blocks: list[Block]) -> TextResolver:
    return TextResolver(tex, {key for block in blocks if isinstance(block, Footnote) for key in block.keys})


def resolve_components(blocks: list[Block], resolver: TextResolver) -> list[Component]:
    """Convert `blocks` to components with resolved text and final heading levels."""
    components = [component for block in blocks for component in _resolve_block(block, resolver)]
    _normalize_heading_levels([component for component in components if isinstance(component, Heading)])
    return components


def _resolve_block(block: Block, resolver: TextResolver) -> Iterator[Component]:
    """Yield the components for `block`, lowering their confidence for each unparsed construct."""
    initial_error_count = resolver.error_count
    components: list[Component]
    if isinstance(block, DisplayMath):
        rows = [
            EquationRow(
                [resolver.resolve_formula(cell) for cell in row.cells],
                row.number and resolver.to_plain_text(row.number),
                row.keys,
            )
            for row in block.rows
        ]
        components = [*build_equations(rows, "latex", block.layout)]
        for equation in components:
            resolver.validate_formula(getattr(equation, "latex", ""))
            equation.parent = block.parent
        for equation in components[:1]:
            equation.keys += block.keys
    elif isinstance(block, IntermediateBlock):
        components = (
            [*_resolve_block(create_paragraph(block.text, block.keys), resolver)] if isinstance(block, Caption) else []
        )
    else:
        _resolve_component_text(block, resolver)
        components = [block] if not isinstance(block, Paragraph) or block.text or block.spans else []
    for component in components:
        if error_count := resolver.error_count - initial_error_count:
            component.confidence = min(
                component.confidence, max(MIN_CONFIDENCE, round(1 - CONFIDENCE_PENALTY * error_count, 2))
            )
        if len(component.keys) > 1:
            component.keys = list(dict.fromkeys(component.keys))
        yield component


def _resolve_component_text(component: Component, resolver: TextResolver) -> None:
    if isinstance(component, Reference):
        _fill_reference_fields(component, resolver)
    for part in component.get_text_parts():
        if not part.text.isalnum():
            part.assign_text(resolver.to_rich_text(part.text))
    if component.number:
        component.number = resolver.to_plain_text(component.number) or None
    if component.label:
        component.label = resolver.to_plain_text(component.label) or None
    if isinstance(component, List):
        for item in component.items:
            item.marker = item.marker and resolver.to_plain_text(item.marker)
    if isinstance(component, Heading | Theorem):
        _remove_full_length_emphasis(component)


def _remove_full_length_emphasis(component: Heading | Theorem) -> None:
    """Remove bold and italic spans that cover all of `component`: they are formatting, not emphasis."""
    full_range = (0, len(component.text))
    component.spans = [
        span
        for span in component.spans
        if span.type not in ("strong", "emphasis") or (span.start, span.end) != full_range
    ]


def _fill_reference_fields(reference: Reference, resolver: TextResolver) -> None:
    """Set the label of `reference`, and its authors, title and identifiers from the bibliography data."""
    tex, key = resolver.tex, "".join(reference.keys[:1])
    if key and reference.label is None:
        number, label = citations.get_citation_formatter(tex).get_entry_label(key)
        reference.number, reference.label = number and tex.render_source(number), label and tex.render_source(label)
    if fields := tex.state.reference_fields.get(key):

        def render_field(text: str | None) -> str | None:
            return (text and resolver.to_plain_text(tex.render_source(text))) or None

        reference.authors = [name for author in fields.authors if (name := render_field(author))]
        reference.title, reference.venue = render_field(fields.title), render_field(fields.venue)
        reference.year, reference.doi, reference.arxiv_id, reference.url = (
            fields.year,
            fields.doi,
            fields.arxiv_id,
            fields.url,
        )


def _normalize_heading_levels(headings: list[Heading]) -> None:
    """Renumber heading levels so that the top division is 1 and a run-in heading is one below its parent."""
    part_level, run_in_level = SECTION_DEPTHS["part"] + LEVEL_OFFSET, SECTION_DEPTHS["paragraph"] + LEVEL_OFFSET
    has_parts = sum(heading.level == part_level and heading.number is not None for heading in headings) > 1
    top_level = min((heading.level for heading in headings if heading.level != part_level), default=part_level)
    ancestors: list[tuple[int, int]] = []
    for heading in headings:
        depth = heading.level
        ancestors = [pair for pair in ancestors if pair[0] < depth]
        if depth >= run_in_level:
            heading.level = ancestors[-1][1] + 1 if ancestors else 1 + (top_level < depth)
        else:
            heading.level = 1 if depth == part_level else depth - top_level + 1 + has_parts
        ancestors.append((depth, heading.level))
