"""Superscripts and subscripts in elements that are read as strings: names, affiliations, code and some titles."""

from udom.model import format_script
from udom.readers.markup.tree import get_normalized_text, get_preceding_text, replace_with_text
from udom.readers.markup.visitor import Element


def encode_script_element(element: Element) -> None:
    """Replace the `sup` or `sub` `element` with its text in the plain-text notation."""
    replace_with_text(
        element, format_script(get_normalized_text(element), "superscript" if element.tag == "sup" else "subscript")
    )


def read_plain_text(element: Element | None) -> str:
    """Return the text of `element` with encoded scripts. The element is modified."""
    for script in [] if element is None else reversed(list(element.iter("sup", "sub"))):
        encode_script_element(script)
    return get_normalized_text(element)


def encode_preformatted_scripts(root: Element) -> None:
    """Encode the scripts and citation numbers in each `preformat` and `code` element, whose text has no spans."""
    for element in reversed(list(root.iter("sup", "sub", "xref"))):
        if next(element.iterancestors("preformat", "code"), None) is None:
            continue
        if element.tag != "xref":
            encode_script_element(element)
        elif (
            element.get("ref-type") == "bibr"
            and get_normalized_text(element).isdecimal()
            and get_preceding_text(element)[-1:].isalnum()
        ):
            replace_with_text(element, f"^[{get_normalized_text(element)}]")
