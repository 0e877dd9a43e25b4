"""The `outline` tool: a paper's sections, with their token counts and numbered components."""

from collections.abc import Iterator
from itertools import groupby

from udom.model import Component, Document, Float, Heading, Theorem
from udom.store.records import get_first_page
from udom.tools import limits
from udom.tools.content.read import FRONT_SECTION_ID, count_component_tokens
from udom.tools.excerpts import truncate_rich_text
from udom.tools.management.papers import truncate_authors
from udom.tools.results import Outline, OutlineEntry, get_paper_fields
from udom.writers.compact import format_heading_title

_MAX_CAPTION_LENGTH = 70
_MAX_DEPTH = 100
_MIN_IDS_FOR_RANGE = 3  # Longer lists are abbreviated as "first to last".


def build_outline(document: Document, depth: int | None) -> Outline:
    """Return the outline of `document` down to heading level `depth`.

    Deeper sections count toward the section that contains them.
    """
    depth = _MAX_DEPTH if depth is None else depth
    limits.check_range("depth", depth, 1, _MAX_DEPTH)
    entries: list[tuple[OutlineEntry, list[Component]]] = []
    open_entries: list[OutlineEntry] = []  # only a heading, whose id has a colon, has subsections
    total_tokens = 0
    for component in document.components:
        if entry := _start_outline_entry(component, open_entries, depth):
            entry = (
                next((other_entry for other_entry, _ in entries if other_entry.id == FRONT_SECTION_ID), entry)
                if entry.id == FRONT_SECTION_ID
                else entry
            )
            open_entries = [
                *(
                    other_entry
                    for other_entry in open_entries
                    if other_entry.level < entry.level and ":" in other_entry.id
                ),
                entry,
            ]
            entries.append((entry, []))
        token_count = count_component_tokens(component)
        total_tokens += token_count
        for other_entry in open_entries:
            other_entry.tokens += token_count
        if entries:
            entries[-1][1].append(component)
    for entry, components in entries:
        entry.holds += _describe_section_contents(components)
    quality, pdf_stats = document.quality, document.source_stats.get("pdf")
    return Outline(
        **get_paper_fields(document),
        title=document.title,
        authors=truncate_authors([author.name for author in document.authors]),
        license=document.license,
        tokens=total_tokens,
        pages=pdf_stats.pages if pdf_stats and pdf_stats.status in ("used", "partial") else None,
        warnings=[*quality.losses, *quality.findings] if quality.grade != "A" else [],
        sections=list({entry.id: entry for entry, _ in entries}.values()),
    )


def _start_outline_entry(component: Component, open_entries: list[OutlineEntry], depth: int) -> OutlineEntry | None:
    """Return the outline entry that `component` starts, or None if it continues the current entry."""
    if isinstance(component, Heading) and (
        component.level <= depth or not open_entries or open_entries[-1].id in ("abstract", FRONT_SECTION_ID)
    ):
        return OutlineEntry(
            id=component.id,
            title=format_heading_title(component),
            level=component.level,
            page=get_first_page(component),
            tokens=0,
        )
    if component.id == "abstract":
        return OutlineEntry(id=component.id, title="Abstract", level=1, page=get_first_page(component), tokens=0)
    if component.type != "abstract" and (not open_entries or open_entries[-1].id == "abstract"):
        return OutlineEntry(
            id=FRONT_SECTION_ID, title="(before the first heading)", level=1, page=get_first_page(component), tokens=0
        )
    return None


def _describe_section_contents(components: list[Component]) -> Iterator[str]:
    """Yield a line for each float in `components`, and for their numbered equations and theorems."""
    for component in components:
        if isinstance(component, Float) and (component.number or component.caption.text or component.type == "table"):
            yield f"{component.id} {truncate_rich_text(component.caption, _MAX_CAPTION_LENGTH)}".strip()
    numbered = sorted(
        (component for component in components if component.number and component.type in ("equation", "theorem")),
        key=lambda component: component.type,
    )
    for _, group in groupby(numbered, key=lambda component: component.type):
        ids = [
            f"{component.label}" if isinstance(component, Theorem) and component.label else component.id
            for component in group
        ]
        yield ", ".join(ids) if len(ids) < _MIN_IDS_FOR_RANGE else f"{ids[0]} to {ids[-1]}"
