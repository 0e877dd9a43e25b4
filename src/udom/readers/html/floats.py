"""Floats: their content is parsed as ordinary components and then assigned to captions."""

import re
from collections.abc import Iterator
from typing import Literal

from udom.model import (
    Algorithm,
    Code,
    Component,
    Figure,
    Float,
    List,
    Paragraph,
    RichText,
    Step,
    Subfigure,
    Table,
    join_rich_texts,
)
from udom.readers.html.tree import find_descendant, get_classes
from udom.readers.html.visitor import HtmlVisitor
from udom.readers.markup.tree import detach_element, pop_id_keys
from udom.readers.markup.visitor import Element
from udom.text.labels import parse_label_number, strip_label_punctuation, strip_rich_text

FloatKind = Literal["figure", "table", "other"]
_KINDS_BY_CLASS: dict[str, FloatKind] = {
    "ltx_tag_figure": "figure",
    "ltx_tag_table": "table",
    "ltx_tag_float": "other",
    "ltx_figure": "figure",
    "ltx_table": "table",
}
_PANEL_LABEL = re.compile(r"\(?\(?([a-zA-Z]|[ivx]+)\)?\)(?: |$)|[a-z]$")
MAX_FIGURE_TEXT_CHARS = 80  # Longer text between a figure's images is a note and stays a paragraph.


class _Caption(Figure):
    """Temporary component for a caption that is not yet assigned to its float's content."""

    kind: FloatKind

    @property
    def is_panel(self) -> bool:
        return not self.label or bool(_PANEL_LABEL.fullmatch(self.label))


def visit_float(visitor: HtmlVisitor, element: Element) -> None:
    keys = pop_id_keys(element)
    # If LaTeXML fails to close a float, the following sections are nested inside it.
    first_section = next(element.iter("section"), None)
    misnested = [] if first_section is None else [first_section, *first_section.itersiblings()]
    for sibling in misnested:
        detach_element(sibling)
    visitor.float_depth += 1
    parts = visitor.read_blocks(element)
    visitor.float_depth -= 1
    components = [
        component
        for caption, content in _group_by_caption(parts)
        for component in (
            _build_captioned_float(caption, content, nested=visitor.float_depth > 0) if caption is not None else content
        )
    ]
    if not visitor.float_depth:
        components = _merge_unlabeled_figures(components)
    if key_owner := next(
        (component for component in components if component.label), components[0] if components else None
    ):
        key_owner.keys += keys
    visitor.add_floating(*components)
    for sibling in misnested:
        visitor.visit_element(sibling)


def visit_caption(visitor: HtmlVisitor, element: Element) -> None:
    if not visitor.float_depth or visitor.scope.is_inline:
        visitor.visit_block(element)
        return
    visitor.flush_scope()
    tag = detach_element(find_descendant(element, "ltx_tag"))
    label = strip_label_punctuation(visitor.read_plain_text(tag))
    candidates = [*([] if tag is None else [tag]), *element.iterancestors("figure", "span")]
    kind = next(
        (
            _KINDS_BY_CLASS[name]
            for candidate in candidates
            for name in get_classes(candidate)
            if name in _KINDS_BY_CLASS
        ),
        "other",
    )
    if label.lower().startswith("tab"):  # In a minipage, LaTeXML marks every caption as a figure caption.
        kind = "table"
    text = strip_rich_text(visitor.read_rich_text(element), " :.")
    number = None if _PANEL_LABEL.fullmatch(label) else parse_label_number(label)
    visitor.add_component(_Caption(source="html", kind=kind, label=label or None, number=number, caption=text))


def _group_by_caption(parts: list[Component]) -> Iterator[tuple[_Caption | None, list[Component]]]:
    """Yield each caption in `parts` with its content, or None with content that has no caption.

    Captions precede their content if the float starts with one, and otherwise follow it.
    """
    # LaTeXML can duplicate a caption; the last copy is at the correct position.
    last_copies = {
        (part.label, part.caption.text): part for part in parts if isinstance(part, _Caption) and not part.is_panel
    }
    parts = [p for p in parts if not isinstance(p, _Caption) or last_copies.get((p.label, p.caption.text), p) is p]
    captions = [part for part in parts if isinstance(part, _Caption)]
    main_captions = [caption for caption in captions if not caption.is_panel]
    if main_captions and len(main_captions) < len(captions):
        parts = _merge_panel_captions(parts)
    group_captions = main_captions or captions
    if len(group_captions) <= 1:
        yield (
            (group_captions[0] if group_captions else None),
            [part for part in parts if not isinstance(part, _Caption)],
        )
        return
    groups: list[list[Component]] = [[]]
    for part in parts:
        if isinstance(part, _Caption):
            groups.append([])
        else:
            groups[-1].append(part)
    content_parts = [part for group in groups for part in group]
    if len(content_parts) == len(group_captions) and all(isinstance(part, Float) for part in content_parts):
        yield from ((group_caption, [part]) for group_caption, part in zip(group_captions, content_parts, strict=True))
        return
    # Captions usually precede tables and follow figures, so a mixed float has both orders.
    for index, group_caption in enumerate(group_captions):
        before, after = groups[index], groups[index + 1]
        if _contains_float(before):
            content = before + (after if index == len(group_captions) - 1 else [])
        else:
            assigned = [part for part in after if group_caption.kind != "table" or not isinstance(part, Figure)]
            content, groups[index + 1] = (
                before + assigned,
                [part for part in after if not any(part is k for k in assigned)],
            )
        yield group_caption, content
        if index == len(group_captions) - 1 and not _contains_float(before):
            yield None, groups[index + 1]


def _contains_float(parts: list[Component]) -> bool:
    return any(isinstance(part, Float) for part in parts)


def _merge_panel_captions(parts: list[Component]) -> list[Component]:
    """Return `parts` with each panel caption merged with the components since the previous caption."""
    joined: list[Component] = []
    start = 0
    for part in parts:
        if isinstance(part, _Caption) and part.is_panel:
            joined[start:] = _build_captioned_float(part, joined[start:], nested=True)
        else:
            joined.append(part)
        if isinstance(part, _Caption):
            start = len(joined)
    return joined


def _build_captioned_float(caption: _Caption, parts: list[Component], *, nested: bool) -> list[Component]:
    """Return the float built from `caption` and `parts`, together with the parts that it does not use."""
    unlabeled: list[Component] = [part for part in parts if not part.label and part.type != "footnote"]
    types = {part.type for part in unlabeled}
    component: Figure | Table | Algorithm | Code
    if caption.is_panel and nested:
        component, used = (
            _build_table(unlabeled) if "table" in types and "figure" not in types else _build_figure(unlabeled)
        )
        _set_panel_caption(component, caption)
    else:
        if (caption.kind == "other" and types & {"algorithm", "code"}) or (caption.label or "").startswith("Alg"):
            component, used = _build_algorithm_or_code(unlabeled)
        elif caption.kind == "table" or (caption.kind == "other" and "table" in types and "figure" not in types):
            component, used = _build_table(unlabeled)
        else:
            component, used = _build_figure(unlabeled)
        component.label, component.number, component.caption = caption.label, caption.number, caption.caption
    component.keys = [key for part in (caption, *used) for key in part.keys]
    component.confidence = min(part.confidence for part in (caption, *used))
    used_ids = set(map(id, used))
    unused = [part for part in parts if id(part) not in used_ids]
    # Content that a figure has instead of an image precedes its caption.
    above = [
        part for part in unused if isinstance(component, Figure) and "figure" not in types and part.type != "footnote"
    ]
    return [*above, component, *(part for part in unused if not above or part.type == "footnote")]


def _set_panel_caption(panel: Figure | Table, caption: _Caption) -> None:
    if isinstance(panel, Table):
        panel.grids[0].caption = join_rich_texts(
            filter(None, [caption.label, caption.caption if caption.caption.text else ""]), " "
        )
    else:
        subfigure = Subfigure(label=caption.label, caption=caption.caption, images=panel.images)
        panel.subfigures = [subfigure, *(inner for inner in panel.subfigures if inner.caption.text)]


def _build_table(parts: list[Component]) -> tuple[Table, list[Component]]:
    """Merge `parts` into one table with grids and notes; return it and the parts used."""
    table = Table(source="html")
    used: list[Component] = []
    for index, part in enumerate(parts):
        following = parts[index + 1] if index + 1 < len(parts) else None
        if isinstance(part, Table):
            table.grids += part.grids
            table.notes += part.notes
        elif isinstance(part, List):
            table.notes += [join_rich_texts([item.marker or "", item], " " * bool(item.marker)) for item in part.items]
        elif not isinstance(part, Paragraph):
            continue
        elif isinstance(following, Table) and following.grids and _is_grid_caption(part, table):
            following.grids[0].caption = following.grids[0].caption or _to_rich_text(part)
        else:
            table.notes.append(_to_rich_text(part))
        used.append(part)
    return table, used


def _is_grid_caption(paragraph: Paragraph, table: Table) -> bool:
    """Return whether `paragraph` is the caption of the next grid rather than a note of `table`."""
    return not table.grids or table.grids[0].caption is not None or paragraph.text.startswith("Panel")


def _build_figure(parts: list[Component]) -> tuple[Figure, list[Component]]:
    """Merge `parts` into one figure with subfigures; return it and the parts used."""
    figures = [part for part in parts if isinstance(part, Figure)]
    figure = Figure(
        source="html",
        images=[image for part_figure in figures for image in part_figure.images],
        subfigures=[subfigure for part_figure in figures for subfigure in part_figure.subfigures],
    )
    texts = [part for part in parts if isinstance(part, Paragraph) and figures]
    panels = [(text, label) for text in texts if (label := _PANEL_LABEL.match(text.text))]
    for index, (text, label) in enumerate(panels):
        images = figures[index].images if len(panels) == len(figures) else []
        figure.subfigures.append(Subfigure(label=label[0].strip(), caption=text.copy_range(label.end()), images=images))
    figure_texts = [
        text for text in texts if len(text.text) <= MAX_FIGURE_TEXT_CHARS and not _PANEL_LABEL.match(text.text)
    ]
    if figure_texts:
        figure.subfigures.append(Subfigure(caption=join_rich_texts(figure_texts, " ")))
    return figure, [*figures, *(text for text, _ in panels), *figure_texts]


def _build_algorithm_or_code(parts: list[Component]) -> tuple[Algorithm | Code, list[Component]]:
    """Merge `parts` into one algorithm or code listing; return it and the parts used."""
    listings = [part for part in parts if isinstance(part, Code)]
    if listings and not any(isinstance(part, Algorithm) for part in parts):
        code = "\n\n".join(listing.code for listing in listings)
        return Code(source="html", code=code, language=listings[0].language), [*listings]
    algorithm = Algorithm(source="html")
    used: list[Component] = []
    for part in parts:
        if isinstance(part, Algorithm):
            algorithm.steps += part.steps
        elif isinstance(part, List):
            algorithm.steps += [
                Step(
                    text=item.text,
                    spans=item.spans,
                    depth=item.depth,
                    number=parse_label_number(strip_label_punctuation(item.marker or "")),
                )
                for item in part.items
            ]
        elif part.type in ("paragraph", "equation"):
            part.compose_text()
            algorithm.steps.append(Step(text=part.text, spans=part.spans))
        else:
            continue
        used.append(part)
    return algorithm, used


def _merge_unlabeled_figures(parts: list[Component]) -> list[Component]:
    """Return `parts` with all figures that have no label merged into one."""
    unlabeled = [part for part in parts if isinstance(part, Figure) and not part.label]
    if len(unlabeled) < 2:
        return parts
    figure, used = _build_figure([*unlabeled])
    figure.keys = [key for part in used for key in part.keys]
    merged_ids = set(map(id, unlabeled[1:]))
    return [figure if part is unlabeled[0] else part for part in parts if id(part) not in merged_ids]


def _to_rich_text(paragraph: Paragraph) -> RichText:
    return RichText(text=paragraph.text, spans=paragraph.spans)
