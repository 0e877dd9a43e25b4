"""The `context` tool: a component with its incoming and outgoing links."""

from collections.abc import Sequence

from udom.model import Component, Document, Equation, Float, Heading, Proof, Reference, Theorem
from udom.store.records import format_paper_name
from udom.tools import limits
from udom.tools.content.definitions import find_symbol_definitions
from udom.tools.content.locator import collect_with_descendants, find_section_title, locate_component
from udom.tools.content.read import format_within_budget
from udom.tools.excerpts import find_mentions, format_short_reference, truncate_rich_text
from udom.tools.results import Context, Excerpt, build_excerpt, get_component_fields
from udom.writers.compact import format_heading_title, to_compact_text
from udom.writers.sentences import split_sentences

_TEXT_TOKEN_BUDGET = 400
_PREVIEW_LENGTH = 200  # characters of a link's target
_FULL_EQUATION_LENGTH_LIMIT = 2 * _PREVIEW_LENGTH  # A shorter equation is shown in full, since a formula cannot be cut.
_MAX_LISTED_UNDEFINED_SYMBOLS = 20


def build_component_context(document: Document, component_query: str, limit: int) -> Context:
    """Return a component's text with up to `limit` mentions, link targets and citations each.

    For an equation, also return its introducing sentence and the definitions of its symbols.
    """
    limits.check_range("limit", limit, 1, limits.MAX_ITEMS)
    components = document.components
    index = locate_component(components, component_query, format_paper_name(document.id, document.version))
    component, selected = components[index], collect_with_descendants(components, index)
    selected_ids = {part.id for part in selected}
    text, next_cursor = format_within_budget(selected, _TEXT_TOKEN_BUDGET, with_prefixes=isinstance(component, Heading))
    notes = [f"the text continues: read {component.id} with start={next_cursor}"] if next_cursor else []

    by_id = {part.id: part for part in components}
    spans = (span for part in selected for rich_text in part.get_text_parts() for span in rich_text.spans)
    targets = dict.fromkeys(target for span in spans for target in span.targets if target in by_id)
    linked_components = [by_id[target] for target in targets if target not in selected_ids]
    excerpts_by_field = {
        "mentioned_in": list(
            find_mentions([part for part in components if part.id not in selected_ids], {component.id})
        ),
        "refers_to": [_build_preview(part) for part in linked_components if not isinstance(part, Reference)],
        "cites": [_build_preview(part) for part in linked_components if isinstance(part, Reference)],
    }
    if truncated_fields := [
        f"{len(excerpts)} in {name}" for name, excerpts in excerpts_by_field.items() if len(excerpts) > limit
    ]:
        notes.append(f"there are {' and '.join(truncated_fields)}: raise the limit for all")
    result = Context(
        **get_component_fields(document, component),
        type=component.type,
        section=find_section_title(components, index),
        text=text,
        mentioned_in=excerpts_by_field["mentioned_in"][:limit],
        refers_to=excerpts_by_field["refers_to"][:limit],
        cites=excerpts_by_field["cites"][:limit],
    )
    if isinstance(component, Equation):
        result.definitions, undefined_symbols = find_symbol_definitions(components, index)
        introduction = _find_introducing_sentence(components, index)
        if introduction and all(introduction.text != definition.text for definition in result.definitions):
            result.introduced_by = introduction
        if undefined_symbols:
            symbol_list = ", ".join(f"${name}$" for name in undefined_symbols[:_MAX_LISTED_UNDEFINED_SYMBOLS])
            notes.append(f"no definition was found for {symbol_list}")
        if component.guessed:
            notes.append("this formula was rebuilt from the PDF's glyphs: check it against its image")
    result.note = "; ".join(notes) or None
    return result


def _find_introducing_sentence(components: Sequence[Component], index: int) -> Excerpt | None:
    """Return the last sentence of the prose that precedes the equation at `index`, or None."""
    previous = next(
        (component for component in reversed(components[:index]) if component.type not in ("equation", "footnote")),
        None,
    )
    if previous is None or isinstance(previous, Heading | Float) or not previous.text:
        return None
    return build_excerpt(previous, split_sentences(previous)[-1].strip())


def _build_preview(component: Component) -> Excerpt:
    """Return a short excerpt that identifies `component`, such as its title or the start of its caption."""
    match component:
        case Heading():
            return build_excerpt(component, format_heading_title(component))
        case Equation():
            return build_excerpt(
                component,
                to_compact_text(component)
                if len(component.text) < _FULL_EQUATION_LENGTH_LIMIT
                else "(a long equation)",
            )
        case Reference():
            return build_excerpt(component, format_short_reference(component))
        case Float():
            return build_excerpt(
                component,
                f"{component.label or component.type}: {truncate_rich_text(component.caption, _PREVIEW_LENGTH)}",
            )
        case Theorem() | Proof():
            return build_excerpt(
                component, f"{component.label or component.type}. {truncate_rich_text(component, _PREVIEW_LENGTH)}"
            )
    return build_excerpt(component, truncate_rich_text(component, _PREVIEW_LENGTH))
