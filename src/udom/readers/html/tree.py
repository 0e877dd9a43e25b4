"""Element lookup by LaTeXML class name."""

from collections.abc import Iterator

from udom.readers.markup.visitor import Element


def get_classes(element: Element) -> list[str]:
    return element.get("class", "").split()


def has_class(element: Element, class_name: str) -> bool:
    value = element.get("class", "")
    return class_name in value and class_name in value.split()


def find_child(element: Element, class_name: str) -> Element | None:
    """Return the first direct child of `element` that has the class `class_name`."""
    return next((child for child in element if has_class(child, class_name)), None)


def iter_outermost(element: Element, *class_names: str) -> Iterator[Element]:
    """Yield the descendants with one of `class_names`, without descending into matches or formulas."""
    for child in element:
        if not set(class_names).isdisjoint(get_classes(child)):
            yield child
        elif child.tag != "math":
            yield from iter_outermost(child, *class_names)


def find_descendant(element: Element, *class_names: str) -> Element | None:
    """Return the first descendant outside formulas that has one of `class_names`."""
    return next(iter_outermost(element, *class_names), None)
