"""The `export` tool: a paper, or a part of it, in a format for other programs."""

import re

from udom.config import UsageError
from udom.model import Document, Reference, Table
from udom.store import RecordNotFoundError
from udom.store.records import format_paper_name
from udom.text.display import is_device_name
from udom.tools import limits
from udom.tools.content.locator import collect_with_descendants, locate_component
from udom.tools.content.tables import require_table
from udom.tools.names import quote_user_input
from udom.tools.results import Export, Format, get_paper_fields
from udom.writers import to_json, to_markdown
from udom.writers.bibtex import to_bibtex
from udom.writers.chunks import to_chunks, to_json_lines
from udom.writers.csv import to_csv

_SUFFIX_AND_MEDIA_TYPE: dict[Format, tuple[str, str]] = {
    "markdown": ("md", "text/markdown"),
    "json": ("json", "application/json"),
    "chunks": ("jsonl", "application/jsonl"),
    "csv": ("csv", "text/csv"),
    "bibtex": ("bib", "application/x-bibtex"),
    "github": ("md", "text/markdown"),
}
SUFFIXES = {f".{suffix}" for suffix, _ in _SUFFIX_AND_MEDIA_TYPE.values()}
_MAX_STEM_LENGTH = 100
_MIN_CHUNK_TOKENS = 50


def parse_export_format(name: str) -> Format:
    """Return the export format whose name or file suffix is `name`, or raise `UsageError`."""
    name = name.strip().lower().removeprefix(".")
    for format, (suffix, _) in _SUFFIX_AND_MEDIA_TYPE.items():
        if name in (format, suffix):
            return format
    raise UsageError(f"{quote_user_input(name)} is not a format; choose one of {', '.join(_SUFFIX_AND_MEDIA_TYPE)}")


def export_document(document: Document, format_name: str, component_query: str | None, chunk_tokens: int) -> Export:
    """Serialize `document` in the format `format_name`.

    With `component_query`, export only that component's chunks, tables or cited references.
    """
    format, name = parse_export_format(format_name), format_paper_name(document.id, document.version)
    limits.check_range("chunk_tokens", chunk_tokens, _MIN_CHUNK_TOKENS, limits.MAX_TOKENS)
    components = (
        collect_with_descendants(document.components, locate_component(document.components, component_query, name))
        if component_query
        else document.components
    )
    ids, scope_name = (
        {component.id for component in components},
        f"{components[0].id} of {name}" if component_query else name,
    )
    match format:
        case "markdown" | "github" | "json" if component_query:
            raise UsageError(f"{format} is for whole papers; read the component, or export it as chunks")
        case "markdown":
            text = to_markdown(document)
        case "github":
            text = to_markdown(document, "github")
        case "json":
            text = to_json(document)
        case "chunks":
            chunked_components = [
                component for component in document.components if component.id in ids or component.type == "heading"
            ]
            text = to_json_lines(
                to_chunks(document.model_copy(update={"components": chunked_components}), chunk_tokens)
            )
        case "csv":
            tables = [require_table(components[0])] if len(components) == 1 else list_tables_with_cells(document, ids)
            if not tables:
                raise RecordNotFoundError(f"{scope_name} has no table with cells")
            text = to_csv(tables)
        case "bibtex":
            ids |= {
                target
                for component in components
                for rich_text in component.get_text_parts()
                for span in rich_text.spans
                for target in span.targets
            }
            references = [
                component
                for component in document.components
                if isinstance(component, Reference) and component.id in ids
            ]
            if not references:
                raise RecordNotFoundError(f"{scope_name} has no references")
            text = to_bibtex(references)
    suffix, media_type = _SUFFIX_AND_MEDIA_TYPE[format]
    stem = to_safe_file_stem(name) + (f"-{to_safe_file_stem(components[0].id)}" if component_query else "")
    return Export(
        **get_paper_fields(document), format=format, file_name=f"{stem}.{suffix}", media_type=media_type, text=text
    )


def list_tables_with_cells(document: Document, ids: set[str] | None = None) -> list[Table]:
    """Return the tables of `document` that have cells, restricted to `ids` if given."""
    tables = (
        component
        for component in document.components
        if isinstance(component, Table) and (ids is None or component.id in ids)
    )
    return [table for table in tables if any(grid.cells for grid in table.grids)]


def to_safe_file_stem(name: str) -> str:
    """Convert `name` to a file stem that is safe in a path and in an HTTP header."""
    stem = re.sub(r"[^A-Za-z0-9._-]+", "_", name.replace(":", "-"))[:_MAX_STEM_LENGTH].strip("._-") or "paper"
    return f"_{stem}" if is_device_name(stem) else stem
