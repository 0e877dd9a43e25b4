"""Rendering of components as compact text for a language model: no links or escapes, in indivisible segments."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from udom.model import (
    Algorithm,
    Cell,
    Code,
    Component,
    Equation,
    Figure,
    Footnote,
    Heading,
    List,
    Proof,
    Reference,
    RichText,
    Table,
    Theorem,
)
from udom.writers.dense_table import DenseTable, to_dense_table
from udom.writers.sentences import split_sentences

_MAX_HEADING_LEVEL = 6  # as in Markdown


class TextSegment(NamedTuple):
    """A sentence, formula, table row or line of code, with its trailing white space."""

    text: str
    table_header: str = ""  # for a table row: the column names, which must precede it
    subheading: str = ""  # a row's subheading, which is repeated when a passage starts below it


def to_compact_text(component: Component) -> str:
    return join_segments(split_into_segments(component))


def join_segments(segments: Sequence[TextSegment]) -> str:
    """Concatenate `segments`, inserting the table header and subheading wherever the header changes."""
    headers = ["", *(segment.table_header for segment in segments)]
    texts = (
        segment.text
        if segment.table_header == previous_header
        else segment.table_header + segment.subheading + segment.text
        for previous_header, segment in zip(headers, segments, strict=False)
    )
    return "".join(texts).rstrip()


def format_heading_title(heading: Heading) -> str:
    return f"{heading.label or heading.number or ''} {heading.text}".strip()


def split_into_segments(component: Component) -> list[TextSegment]:
    """Render `component` as a list of at least one text segment."""
    return list(_iter_segments(component)) or [TextSegment("")]


def _iter_segments(component: Component) -> Iterator[TextSegment]:
    label = component.label or ""
    match component:
        case Heading():
            yield TextSegment(f"{'#' * min(component.level, _MAX_HEADING_LEVEL)} {format_heading_title(component)}")
        case Equation():
            yield TextSegment(f"$${component.latex}$$" + (f" ({component.number})" if component.number else ""))
        case Theorem():
            title = f" ({component.title.text})" if component.title else ""
            yield from _iter_sentence_segments(component, f"{label or 'Theorem'}{title}. ")
        case Proof():
            title = component.title.text.rstrip(".: ") if component.title else ""
            yield from _iter_sentence_segments(component, f"{title or label or 'Proof'}. ")
        case Footnote():
            yield from _iter_sentence_segments(component, f"Footnote {component.number or ''}".strip() + ": ")
        case Reference():
            yield TextSegment(
                f"{label or (f'[{component.number}]' if component.number else '')} {component.text}".strip()
            )
        case Table() | Figure() | Algorithm() | Code():
            yield from _iter_sentence_segments(
                component.caption, f"{label}: " if label and component.caption.text else label, "\n"
            )
            yield from _iter_float_body_segments(component)
        case List():
            for item in component.items:
                yield from _iter_sentence_segments(
                    item, "  " * item.depth + (f"{item.marker} " if item.marker else ""), "\n"
                )
        case _:
            yield from _iter_sentence_segments(component)


def _iter_float_body_segments(component: Table | Figure | Algorithm | Code) -> Iterator[TextSegment]:
    match component:
        case Table():
            for grid in component.grids:
                table = to_dense_table(grid)
                header = f"{grid.caption.text}\n" if grid.caption else ""
                if table.header_rows:
                    header += _format_pipe_row(table.get_column_names()) + "|-" * table.column_count + "|\n"
                for row, subheading in zip(table.body_rows, table.get_row_subheadings(), strict=True):
                    yield TextSegment(
                        _format_pipe_row(_format_row_cells(table, row)),
                        header,
                        _format_pipe_row(table.get_cell_texts(subheading)) if subheading else "",
                    )
            for note in component.notes:
                yield from _iter_sentence_segments(note, "", "\n")
        case Figure():
            for subfigure in component.subfigures:
                if subfigure.caption.text:
                    yield from _iter_sentence_segments(
                        subfigure.caption, f"{subfigure.label} " if subfigure.label else "", "\n"
                    )
        case Algorithm():
            for step in component.steps:
                yield TextSegment(f"{f'{step.number}: ' if step.number else ''}{'  ' * step.depth}{step.text}\n")
        case Code():
            yield from map(TextSegment, split_sentences(RichText(text=component.code)))


def _iter_sentence_segments(rich_text: RichText, prefix: str = "", suffix: str = "") -> Iterator[TextSegment]:
    texts = split_sentences(rich_text) or [""]
    if rich_text.text or prefix:
        texts[0] = prefix + texts[0]
        texts[-1] += suffix
        yield from map(TextSegment, texts)


def _format_row_cells(table: DenseTable, row: list[Cell | None]) -> list[str]:
    """Return the cell texts of `row`, with bold kept as `**`, since captions often say "the best is in bold"."""
    return [
        f"**{text}**" if text and cell and any(span.type == "strong" for span in cell.spans) else text
        for cell, text in zip(row, table.get_cell_texts(row), strict=True)
    ]


def _format_pipe_row(texts: list[str]) -> str:
    return "| " + " | ".join(text.replace("\n", " ") for text in texts) + " |\n"
