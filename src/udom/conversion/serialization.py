"""Serializes sources and parse results for transfer between machines, as JSON and raw frames, which cannot run code."""

from array import array
from collections.abc import Iterable
from functools import partial
from typing import Any, Literal, get_args

from udom.model import Component, Diagnostic, Metadata, ParseResult, PdfTextLayer, Source, Word
from udom.model.base import Model
from udom.model.parse_result import WordRole
from udom.sources.bundle import RawSource

_ROLES: tuple[WordRole, ...] = get_args(WordRole)
_HEADER_BYTES = 8  # A frame's length precedes it.


def pack_frames(frames: Iterable[bytes]) -> bytes:
    """Concatenate `frames`, each with a length prefix."""
    return b"".join(part for frame in frames for part in (len(frame).to_bytes(_HEADER_BYTES, "big"), frame))


def unpack_frames(data: bytes) -> list[bytes]:
    """Split `data` into the frames that `pack_frames` joined. Raises `ValueError` if it is truncated."""
    frames, offset = [], 0
    while offset < len(data):
        start = offset + _HEADER_BYTES
        offset = start + int.from_bytes(data[offset:start], "big")
        frames.append(data[start:offset])
    if offset != len(data):
        raise ValueError(f"the frames need {offset} bytes, but the data has {len(data)}")
    return frames


class _SourceHeader(Model):
    diagnostics: list[Diagnostic]
    host: Literal["arxiv", "ar5iv"] | None
    files: int | None  # the file count of a LaTeX tree; None for a single file


def _files_to_frames(files: dict[str, bytes]) -> Iterable[bytes]:
    """Return a name frame and a content frame for each file. A name need not be valid Unicode."""
    return (frame for name, data in files.items() for frame in (name.encode(errors="surrogatepass"), data))


def _frames_to_files(frames: list[bytes]) -> dict[str, bytes]:
    return {name.decode(errors="surrogatepass"): data for name, data in zip(frames[::2], frames[1::2], strict=True)}


def serialize_source(raw: RawSource) -> bytes:
    content = raw.content
    header = _SourceHeader(
        diagnostics=raw.diagnostics, host=raw.host, files=None if isinstance(content, bytes) else len(content)
    )
    body = [content] if isinstance(content, bytes) else _files_to_frames(content)
    return pack_frames([header.model_dump_json().encode(), *body, *_files_to_frames(raw.assets)])


def deserialize_source(data: bytes) -> RawSource:
    header_json, *frames = unpack_frames(data)
    header = _SourceHeader.model_validate_json(header_json)
    end = 1 if header.files is None else 2 * header.files
    content = frames[0] if header.files is None else _frames_to_files(frames[:end])
    return RawSource(content, header.diagnostics, _frames_to_files(frames[end:]), header.host)


class _TextLayerHeader(Model):
    texts: list[str]
    page_sizes: list[tuple[float, float]]
    unreliable_pages: set[int]


class _ParseResultHeader(Model):
    source: Source
    engine: str
    components: list[Component]
    metadata: Metadata
    diagnostics: list[Diagnostic]
    text_layer: _TextLayerHeader | None


def serialize_parse_result(parse_result: ParseResult) -> bytes:
    """Serialize `parse_result` as a JSON header and binary frames.

    A PDF has about ten thousand words, so their numeric fields are stored as arrays, one per column.
    """
    text_layer = parse_result.text_layer
    columns: list[Any] = (
        [*zip(*text_layer.words, strict=True)] if text_layer and text_layer.words else [()] * len(Word._fields)
    )
    texts, pages, x0, y0, x1, y1, roles, component_indexes = columns
    numbers = [
        array("i", pages),
        *(array("d", coordinates) for coordinates in (x0, y0, x1, y1)),
        array("i", component_indexes),
    ]
    text_layer_header = None
    if text_layer:
        text_layer_header = _TextLayerHeader(
            texts=texts, page_sizes=text_layer.page_sizes, unreliable_pages=text_layer.unreliable_pages
        )
    header = _ParseResultHeader.model_construct(
        source=parse_result.source,
        engine=parse_result.engine,
        components=parse_result.components,
        metadata=parse_result.metadata,
        diagnostics=parse_result.diagnostics,
        text_layer=text_layer_header,
    )
    frames = [header.model_dump_json().encode(), bytes(map(_ROLES.index, roles)), *map(array.tobytes, numbers)]
    return pack_frames([*frames, *_files_to_frames(parse_result.assets)])


def deserialize_parse_result(data: bytes) -> ParseResult:
    header_json, roles, pages, x0, y0, x1, y1, component_indexes, *assets = unpack_frames(data)
    header = _ParseResultHeader.model_validate_json(header_json)
    text_layer = None
    if header.text_layer:
        edges = [array("d", coordinates) for coordinates in (x0, y0, x1, y1)]
        columns = [
            header.text_layer.texts,
            array("i", pages),
            *edges,
            map(_ROLES.__getitem__, roles),
            array("i", component_indexes),
        ]
        words = list(map(partial(tuple.__new__, Word), zip(*columns, strict=True)))
        text_layer = PdfTextLayer(words, header.text_layer.page_sizes, header.text_layer.unreliable_pages)
    return ParseResult(
        header.source,
        header.engine,
        header.components,
        header.metadata,
        header.diagnostics,
        _frames_to_files(assets),
        text_layer,
    )
