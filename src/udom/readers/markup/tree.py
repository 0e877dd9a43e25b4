"""Helpers that read and modify an lxml element tree."""

from udom.readers.markup.visitor import Element
from udom.text.xml_parser import get_normalized_text as get_normalized_text


def get_preceding_text(element: Element) -> str:
    """Return the text between `element` and its previous sibling or its parent's start tag."""
    previous, parent = element.getprevious(), element.getparent()
    return (previous.tail if previous is not None else None if parent is None else parent.text) or ""


def set_preceding_text(element: Element, text: str) -> None:
    if (previous := element.getprevious()) is not None:
        previous.tail = text
    elif (parent := element.getparent()) is not None:
        parent.text = text


def detach_element(element: Element | None) -> Element | None:
    """Remove `element` from its tree and return it, so that it is not visited again.

    Its tail text stays in the tree.
    """
    if element is not None and (parent := element.getparent()) is not None:
        set_preceding_text(element, get_preceding_text(element) + (element.tail or ""))
        parent.remove(element)
    return element


def replace_with_text(element: Element, text: str) -> None:
    """Turn `element` into a `span` that contains only `text`, keeping its tail."""
    tail = element.tail
    element.clear()
    element.tag, element.text, element.tail = "span", text, tail


def pop_id_keys(element: Element) -> list[str]:
    """Remove the `id` attribute of `element` and return it as a list of zero or one component keys.

    Removing it ensures that no second component gets the same key.
    """
    element_id = str(element.attrib.pop("id", ""))
    return [f"#{element_id}"] if element_id else []
