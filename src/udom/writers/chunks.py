"""Splitting of a document into chunks for retrieval. No chunk crosses a heading or splits a formula or table row."""

from collections.abc import Iterator
from itertools import groupby

from pydantic import Field

from udom.model import Box, Component, Document, Float, Grade, Heading
from udom.model.base import Model
from udom.writers.compact import TextSegment, format_heading_title, join_segments, split_into_segments
from udom.writers.tokens import count_tokens

# A caption over a third of the token limit is not repeated in each chunk of a float; only the label is.
_CAPTION_BUDGET_DIVISOR = 3


class Chunk(Model):
    id: str = Field(description="Unique among all papers and versions, and the same in every export.")
    text: str
    paper: str
    version: int | None
    title: str | None
    grade: Grade
    headings: list[str] = Field(description="From the largest division down.")
    type: str = Field(description="text, abstract, reference, table, figure, algorithm or code.")
    components: list[str]
    page: int | None
    boxes: list[Box] = Field(description="Of its components, whole.")
    tokens: int


ComponentPart = tuple[Component, int, str]  # a component, the index of the part's first segment, and the part's text


def to_chunks(document: Document, max_tokens: int = 400) -> list[Chunk]:
    """Split `document` into chunks of at most `max_tokens` tokens.

    A chunk is longer only if a single sentence, formula or table row is.
    """
    name = f"{document.id}v{document.version}" if document.version else document.id
    paper_fields = {"paper": document.id, "version": document.version, "title": document.title}
    chunks = []
    for (headings, chunk_type, _), group in groupby(_iter_keyed_components(document), key=lambda keyed: keyed[0]):
        for parts in _pack_parts(
            (part for _, component in group for part in _split_component(component, max_tokens)), max_tokens
        ):
            first_component, segment_index, _text = parts[0]
            text = "\n\n".join(text for _, _, text in parts)
            components = {component.id: component for component, _, _ in parts}
            boxes = [box for component in components.values() for box in component.position.boxes]
            chunks.append(
                Chunk.model_validate(
                    paper_fields
                    | {
                        "id": f"{name}#{first_component.id}" + (f"+{segment_index}" if segment_index else ""),
                        "text": text,
                        "type": chunk_type,
                    }
                    | {"grade": document.quality.grade, "headings": headings, "components": list(components)}
                    | {"page": boxes[0].page if boxes else None, "boxes": boxes, "tokens": count_tokens(text)}
                )
            )
    return chunks


def to_json_lines(chunks: list[Chunk]) -> str:
    """Serialize `chunks` as JSON Lines.

    Unicode line separators are escaped, because some line readers split at them.
    """
    separators = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    return "".join(chunk.model_dump_json().translate(separators) + "\n" for chunk in chunks)


def _iter_keyed_components(document: Document) -> Iterator[tuple[tuple[list[str], str, str], Component]]:
    """Yield a grouping key and each component that is no heading. Only components with equal keys share a chunk.

    Each float has a key of its own.
    """
    heading_path: list[Heading] = []
    for component in document.components:
        if isinstance(component, Heading):
            heading_path = [*(heading for heading in heading_path if heading.level < component.level), component]
        elif component.text or component.label:
            is_float = isinstance(component, Float)
            chunk_type = component.type if is_float or component.type in ("abstract", "reference") else "text"
            group_id = component.id if is_float else heading_path[-1].id if heading_path else ""
            yield ([format_heading_title(heading) for heading in heading_path], chunk_type, group_id), component


def _split_component(component: Component, max_tokens: int) -> Iterator[ComponentPart]:
    """Yield `component` in parts of at most `max_tokens` tokens. Each later part of a float repeats its caption."""
    segments = split_into_segments(component)
    repeated_caption = (
        [TextSegment(segments[0].text.rstrip() + "\n")]
        if isinstance(component, Float) and component.caption.text
        else []
    )
    if repeated_caption and count_tokens(repeated_caption[0].text) > max_tokens // _CAPTION_BUDGET_DIVISOR:
        repeated_caption = [TextSegment(f"{component.label}\n")] if component.label else []
    start = 0
    while start < len(segments):
        prefix = repeated_caption if start else []
        end = max(
            start + 1,
            find_segment_range_end(segments, start, max_tokens - sum(count_tokens(segment.text) for segment in prefix)),
        )
        yield component, start, join_segments([*prefix, *segments[start:end]])
        start = end


def find_segment_range_end(segments: list[TextSegment], start: int, token_budget: int) -> int:
    """Return the end index of the longest run of `segments` from `start` that fits in `token_budget`."""
    header = ""
    for index in range(start, len(segments)):
        token_budget -= count_tokens(segments[index].text) + (
            count_tokens(segments[index].table_header + segments[index].subheading)
            if segments[index].table_header != header
            else 0
        )
        header = segments[index].table_header
        if token_budget < 0:
            return index
    return len(segments)


def _pack_parts(parts: Iterator[ComponentPart], max_tokens: int) -> Iterator[list[ComponentPart]]:
    """Group consecutive `parts` into chunks of at most `max_tokens` tokens.

    The paragraph before an equation moves to the equation's chunk if both fit.
    """
    chunk: list[ComponentPart] = []
    sizes: list[int] = []
    for part in parts:
        size = count_tokens(part[2]) + 1
        if chunk and (sum(sizes) + size > max_tokens + 1 or part[0] is chunk[-1][0]):
            introduces_equation = part[0].type == "equation" != chunk[-1][0].type and len(chunk) > 1
            split_index = len(chunk) - (introduces_equation and sizes[-1] + size <= max_tokens)
            yield chunk[:split_index]
            chunk, sizes = chunk[split_index:], sizes[split_index:]
        chunk.append(part)
        sizes.append(size)
    if chunk:
        yield chunk
