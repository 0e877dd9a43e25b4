"""Figures, algorithms, boxed text and supplementary material."""

import re

from udom.model import Algorithm, Figure, Float, Step, Subfigure
from udom.readers.jats.visitor import JatsVisitor
from udom.readers.markup.tree import detach_element, get_normalized_text, pop_id_keys
from udom.readers.markup.visitor import Element
from udom.text.labels import parse_label_number, strip_label_punctuation

_FULL_FIGURE_LABEL = re.compile(r"Fig(ure|\.)? ?\d+(?!\w)|Appendix")
_COMPOUND_LABEL = re.compile(r"\D+(\d+)—\D+(\d+)")  # "Figure 1—figure supplement 2"
_STEP_TAGS = ("p", "list-item", "tr", "row", "alg-item", "disp-formula", "preformat", "code")
_SPACES_PER_INDENT = 2  # One nesting level of a preformatted algorithm.


def visit_figure(visitor: JatsVisitor, element: Element) -> None:
    if is_algorithm(element) and not get_image_urls(element):
        visit_algorithm(visitor, element)
        return
    with visitor.open_scope() as scope:
        figure = Figure(source="jats", keys=pop_id_keys(element))
        # A nested figure with a full label is a supplement, not a subfigure.
        supplements = [
            nested
            for nested in element.iterdescendants("fig")
            if _FULL_FIGURE_LABEL.match(get_normalized_text(nested.find("label")))
        ]
        for supplement_figure in supplements:
            detach_element(supplement_figure)
        extract_caption(visitor, element, figure)
        figure.images = get_image_urls(element) if figure.label or element.find("fig") is None else []
        panels = list(element.iterdescendants("fig")) if figure.label else []
        panels += [child for child in element.iterchildren("graphic") if child.find("caption") is not None]
        for panel in panels:
            detach_element(panel)
            figure.keys += pop_id_keys(panel)
            label = visitor.extract_label(panel) or None
            text = visitor.read_rich_text(panel.find("caption"))
            figure.subfigures.append(Subfigure(label=label, caption=text, images=get_image_urls(panel)))
        if figure.label or figure.caption.text or (element.find("fig") is None and (figure.images or not supplements)):
            for graphic in list(element.iterdescendants("graphic")) if element.find("fig") is None else []:
                figure.keys += pop_id_keys(graphic)
                detach_element(graphic)
            visitor.add_component(figure)
        if element.tag != "graphic":
            visitor.visit_block(element)
        for supplement_figure in supplements:
            visit_figure(visitor, supplement_figure)
    visitor.add_floating(*scope.components)


def is_algorithm(element: Element) -> bool:
    """Return whether `element` has an "Algorithm" label and steps with text.

    JATS has no algorithm element, so publishers use a box, a table or a figure.
    """
    return get_normalized_text(element.find("label")).startswith("Algorithm") and any(
        map(get_normalized_text, element.iter(*_STEP_TAGS))
    )


def visit_algorithm(visitor: JatsVisitor, element: Element) -> None:
    with visitor.open_scope() as scope:
        algorithm = Algorithm(source="jats", keys=pop_id_keys(element))
        extract_caption(visitor, element, algorithm)
        algorithm.caption = (
            algorithm.caption
            if algorithm.caption.text
            else visitor.read_rich_text(detach_element(element.find("title")))
        )
        algorithm.steps = [step for part in element for step in _read_algorithm_steps(visitor, part, 0)]
        visitor.add_component(algorithm)
    visitor.add_floating(*scope.components)


def visit_boxed_text(visitor: JatsVisitor, element: Element) -> None:
    """Read a box as an algorithm, as ordinary blocks, or as a float if it has a caption or sections."""
    if is_algorithm(element):
        visit_algorithm(visitor, element)
    elif element.find("label") is None and element.find("caption") is None and element.find("sec") is None:
        visitor.visit_block(element)
    else:
        was_in_box, visitor.in_box = visitor.in_box, True
        with visitor.open_scope() as scope:
            visit_supplement(visitor, element)
        visitor.in_box = was_in_box
        visitor.add_floating(*scope.components)


def visit_supplement(visitor: JatsVisitor, element: Element) -> None:
    """Write the label and title of `element` as one bold line, followed by its content."""
    visitor.end_paragraph()
    visitor.register_anchor(element)
    label, title = detach_element(element.find("label")), detach_element(element.find("caption/title"))
    with visitor.open_span("strong"):
        for part in (label, title):
            visitor.scope.text.add_rich_text(visitor.read_rich_text(part))
            visitor.write_text(" ")
    visitor.visit_block(element)


def extract_caption(visitor: JatsVisitor, element: Element, component: Float) -> None:
    """Move the label and caption of `element` from the tree to `component`, and set its number."""
    label = strip_label_punctuation(visitor.extract_label(element))
    component.label, component.number = label or None, parse_label_number(label)
    if compound := _COMPOUND_LABEL.fullmatch(label):
        component.number = f"{compound[1]}.{compound[2]}"
    component.caption = visitor.read_rich_text(detach_element(element.find("caption")))


def get_image_urls(element: Element) -> list[str]:
    """Return the image URLs under `element`: of each set of alternatives, the first non-thumbnail."""
    urls: dict[Element, str] = {}
    for graphic in element.iter("graphic"):
        parent = graphic.getparent()
        if (url := graphic.get("href")) and "thumb" not in graphic.get("content-type", ""):
            urls.setdefault(parent if parent is not None and parent.tag == "alternatives" else graphic, url)
    return list(urls.values())


def _read_algorithm_steps(visitor: JatsVisitor, element: Element, depth: int) -> list[Step]:
    if element.tag in ("list", "table", "tgroup", "thead", "tbody", "alternatives"):
        return [step for part in element for step in _read_algorithm_steps(visitor, part, depth)]
    if element.tag in ("preformat", "code"):
        lines = "".join(map(str, element.itertext())).splitlines()
        return [
            Step(text=line.strip(), depth=(len(line) - len(line.lstrip())) // _SPACES_PER_INDENT)
            for line in lines
            if line.strip()
        ]
    if element.tag in ("graphic", "alt-text", "object-id"):
        return []
    nested_lists = [*element.iterfind("list"), *element.iterfind("*/list")]
    for nested_list in nested_lists:
        detach_element(nested_list)
    number = strip_label_punctuation(visitor.extract_label(element)) or None
    text = visitor.read_rich_text(element)
    steps = [Step(text=text.text, spans=text.spans, number=number, depth=depth)] if text.text else []
    nested_depth = depth + (element.tag == "list-item")
    return steps + [
        step for nested_list in nested_lists for step in _read_algorithm_steps(visitor, nested_list, nested_depth)
    ]
