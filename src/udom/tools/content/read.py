"""The `read` tool: a paper, section, page or component as text, within a token budget."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

from udom.config import UsageError
from udom.model import Component, Heading, Proof, Theorem
from udom.store import Located, Paper, RecordNotFoundError, Store
from udom.store.records import get_first_page
from udom.tools import limits
from udom.tools.content.locator import collect_with_descendants, find_section_title, locate_component
from udom.tools.names import quote_user_input, resolve_paper
from udom.tools.results import Passage, get_component_fields
from udom.writers.chunks import find_segment_range_end
from udom.writers.compact import join_segments, split_into_segments, to_compact_text
from udom.writers.tokens import count_tokens

_PAGE_QUERY = re.compile(r"\s*(?:page|pg?)\s*[.:]?\s*(\d{1,6})\s*", re.IGNORECASE)
_CURSOR = re.compile(r"(.*?)(?:[+ ](\d{1,9}))?", re.DOTALL)  # a URL's query may turn the plus into a space
MIN_TOKEN_BUDGET = 20
FRONT_SECTION_ID = "front"  # the content before the first heading, which in a letter is nearly everything


@dataclass
class Selection:
    """The components that a query selects, their type, and the title of their section."""

    components: list[Component]
    type: str
    section: str | None = None


def _could_be_component_id(component_query: str) -> bool:
    return ":" in component_query or component_query == "abstract"


def load_component(store: Store, paper_name: str, component_query: str) -> Located:
    """Return the component of the stored paper `paper_name` that has the given id or label."""
    if _could_be_component_id(component_query):
        with suppress(RecordNotFoundError):
            return store.load_component(
                paper_name, component_query
            )  # the most common request, served in one transaction
    paper = resolve_paper(store, paper_name)
    components = store.load_document(paper.name).components
    return store.load_component(paper.name, components[locate_component(components, component_query, paper.name)].id)


def select_components(store: Store, paper: Paper, component_query: str) -> Selection:
    """Return the component that `component_query` names, together with its descendants.

    For most ids, only those components are loaded from the store.
    """
    if _could_be_component_id(component_query):
        with suppress(RecordNotFoundError):
            located = store.load_component(paper.name, component_query)
            if isinstance(located.component, Heading):
                return Selection(store.load_section(paper.name, component_query), "section", located.section)
            if not isinstance(located.component, Theorem | Proof):
                return Selection([located.component], located.component.type, located.section)
    components = store.load_document(paper.name).components
    index = locate_component(components, component_query, paper.name)
    kind = "section" if isinstance(components[index], Heading) else components[index].type
    return Selection(collect_with_descendants(components, index), kind, find_section_title(components, index))


def parse_page_query(component_query: str) -> int | None:
    """Return the page number in a query such as "page 3" or "p. 3", or None."""
    return int(match[1]) if (match := _PAGE_QUERY.fullmatch(component_query)) else None


def read_passage(
    store: Store, paper: Paper, component_query: str | None, token_budget: int, cursor: str | None
) -> Passage:
    """Return up to `token_budget` tokens of the selected text, starting at `cursor`.

    An empty `component_query` selects the whole paper.
    """
    limits.check_range("budget", token_budget, MIN_TOKEN_BUDGET, limits.MAX_TOKENS)
    if not (component_query or "").strip():
        selection = Selection(store.load_document(paper.name).components, "paper")
    elif component_query == FRONT_SECTION_ID:
        front_components = takewhile(
            lambda component: not isinstance(component, Heading), store.load_document(paper.name).components
        )
        selection = Selection([component for component in front_components if component.type != "abstract"], "section")
    elif (page := parse_page_query(component_query or "")) is not None:
        selection = Selection(_load_page_components(store, paper, page), "page")
    else:
        selection = select_components(store, paper, component_query or "")
    components = selection.components
    if not components:
        raise RecordNotFoundError(f"{paper.name} has no text there; its outline shows what it has")
    index, piece_index = _parse_cursor(components, cursor) if cursor else (0, 0)
    text, next_cursor = format_within_budget(
        components[index:], token_budget, piece_index, with_prefixes=len(components) > 1
    )
    return Passage(
        **get_component_fields(paper, components[index]),
        type=selection.type,
        section=selection.section,
        text=text,
        tokens=count_tokens(text),
        next=next_cursor,
    )


def format_within_budget(
    components: Sequence[Component], token_budget: int, first_piece: int = 0, *, with_prefixes: bool
) -> tuple[str, str | None]:
    """Format as much of `components` as fits `token_budget`; return the text and the next cursor.

    The text starts at piece `first_piece` of the first component and has at least one piece. The cursor is None at the
    end.
    """
    blocks: list[str] = []
    for component in components:
        pieces, prefix = split_into_segments(component), _format_component_prefix(component) if with_prefixes else ""
        available_tokens = token_budget - count_tokens(prefix) - bool(blocks)
        end = find_segment_range_end(pieces, first_piece, available_tokens)
        if (
            end < len(pieces)
            and blocks
            and (
                end == 0
                or find_segment_range_end(pieces, 0, available_tokens + _count_block_tokens(blocks)) == len(pieces)
            )
        ):
            return "\n\n".join(blocks), component.id  # it fits unsplit in the next passage
        end = max(end, first_piece + 1)
        blocks.append(prefix + join_segments(pieces[first_piece:end]))
        if end < len(pieces):
            return "\n\n".join(blocks), f"{component.id}+{end}"
        token_budget, first_piece = token_budget - count_tokens(blocks[-1]) - (len(blocks) > 1), 0
    return "\n\n".join(blocks), None


def count_component_tokens(component: Component) -> int:
    """Return the number of tokens that `component` adds to a passage of several components."""
    return count_tokens(_format_component_prefix(component) + to_compact_text(component)) + 1


def _count_block_tokens(blocks: list[str]) -> int:
    return count_tokens("\n\n".join(blocks))


def _format_component_prefix(component: Component) -> str:
    """Return the prefix "[id, p. N] " that introduces `component` in a passage."""
    page = get_first_page(component)
    return f"[{component.id}, p. {page}] " if page else f"[{component.id}] "


def _parse_cursor(components: Sequence[Component], cursor: str) -> tuple[int, int]:
    """Return the component index and piece index that `cursor` refers to, or raise `UsageError`."""
    match = _CURSOR.fullmatch(cursor.strip())
    for index, component in enumerate(components):
        if (
            match
            and component.id == match[1]
            and (piece_index := int(match[2] or 0)) < len(split_into_segments(component))
        ):
            return index, piece_index
    raise UsageError(
        f"invalid start {quote_user_input(cursor)}: pass the previous result's `next`, with the same component"
    )


def _load_page_components(store: Store, paper: Paper, page: int) -> list[Component]:
    components = store.load_document(paper.name).components
    if page_components := [
        component for component in components if any(box.page == page for box in component.position.boxes)
    ]:
        return page_components
    if last_page := max((box.page for component in components for box in component.position.boxes), default=0):
        raise RecordNotFoundError(f"{paper.name} has no text on page {page}; its text runs to page {last_page}")
    raise RecordNotFoundError(f"{paper.name} was converted without a PDF, so it has no pages; read it by section")
