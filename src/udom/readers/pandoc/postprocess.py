"""Conversion of the annotation links in pandoc's JATS to regular JATS elements, labels and links."""

from collections.abc import Callable

from lxml import etree

from udom.readers.markup.tree import detach_element
from udom.readers.markup.visitor import Element
from udom.readers.pandoc.numbering import Annotation
from udom.readers.pandoc.preprocess import ANNOTATION_URL_SCHEME

_FLOAT_TAGS = {"Figure": "fig", "Table": "table-wrap", "Algorithm": "algorithm"}
_CONTAINER_TAGS = {"statement": "statement", "bibliography": "ref-list"}
_CLEVEREF_ABBREVIATIONS = {"Equation": "eq.", "Figure": "fig."}
_FLOAT_CONTENT_TAGS = ("graphic", "table")


def restore_annotations(root: Element, annotations: list[Annotation]) -> dict[str, list[str]]:
    """Replace the annotation links under `root` with JATS elements; return the LaTeX labels of each id."""
    links = {link.get("href"): link for link in root.iter("ext-link")}
    annotated_links = [
        (annotation, link, f"m{index}")
        for index, annotation in enumerate(annotations)
        if (link := links.get(f"{ANNOTATION_URL_SCHEME}{index}")) is not None
    ]
    anchors = [
        (annotation, element_id)
        for annotation, _, element_id in annotated_links
        if annotation.kind not in ("reference", "citation", "image")
    ]
    targets = {
        (annotation.kind == "entry", key): (annotation, element_id)
        for annotation, element_id in anchors
        for key in annotation.keys
    }
    for annotation, link, element_id in annotated_links:
        link.attrib.clear()
        if annotation.kind in ("reference", "citation"):
            _resolve_link(annotation, link, targets)
        else:
            link.set("id", element_id)
            _RESTORERS.get(annotation.kind, _restore_container)(annotation, link)
    for annotation, link, _ in reversed(annotated_links):
        if annotation.kind == "caption":
            _attach_caption(annotation, link)
    return {f"#{element_id}": annotation.keys for annotation, element_id in anchors}


def _resolve_link(
    annotation: Annotation, link: Element, targets: dict[tuple[bool, str], tuple[Annotation, str]]
) -> None:
    """Turn `link` into an `xref` to its entries in `targets`, and set the text of a cross-reference."""
    is_citation = annotation.kind == "citation"
    resolved = [
        targets.get((is_citation, key), (Annotation("none"), f"?{key}".replace(" ", "_"))) for key in annotation.keys
    ]
    link.tag = "xref"
    link.set("rid", " ".join(name for _, name in resolved))
    if is_citation:
        link.set("ref-type", "bibr")
        return
    target = resolved[0][0]
    number = target.number or "?"
    if annotation.name == "eqref" or (annotation.name.lower() == "cref" and target.name == "Equation"):
        number = f"({number})"
    names = {
        "autoref": target.name,
        "Cref": target.name,
        "cref": _CLEVEREF_ABBREVIATIONS.get(target.name, target.name.lower()),
    }
    link.text = f"{names.get(annotation.name, '')} {number}".strip()


def _restore_container(annotation: Annotation, link: Element) -> None:
    """Convert the quotation around `link` back to a float, statement or bibliography.

    These pass through pandoc as a quotation that starts with the annotation.
    """
    quote = next(link.iterancestors("disp-quote"), None)
    if quote is not None:
        quote.tag = _CONTAINER_TAGS.get(annotation.kind, "boxed-text")
        quote.set("content-type", "" if annotation.kind in _CONTAINER_TAGS else "float")
        _set_id_and_label(quote, annotation, link)


def _restore_section(annotation: Annotation, link: Element) -> None:
    _set_id_and_label(next(link.iterancestors("sec"), link), annotation, link)


def _set_id_and_label(container: Element, annotation: Annotation, link: Element) -> None:
    """Move the id of `link` to `container`, and add the label of `annotation` to it."""
    container.set("id", str(link.attrib.pop("id", "")))
    if annotation.label:
        etree.SubElement(container, "label").text = annotation.label


def _restore_statement_title(annotation: Annotation, link: Element) -> None:
    if (statement := next(link.iterancestors("statement"), None)) is not None:
        _move_element(link, statement, "title")


def _restore_bibliography_entry(annotation: Annotation, link: Element) -> None:
    paragraph = next(link.iterancestors("p"), None)
    if paragraph is None or (parent := paragraph.getparent()) is None or parent.tag != "ref-list":
        return
    entry = etree.Element("ref")
    paragraph.addprevious(entry)
    etree.SubElement(entry, "mixed-citation").append(paragraph)
    _set_id_and_label(entry, annotation, link)


def _restore_formula(annotation: Annotation, link: Element) -> None:
    link.tag = "disp-formula" if annotation.equation else "inline-formula"
    etree.SubElement(link, "tex-math").text = annotation.equation.latex if annotation.equation else annotation.label
    if annotation.number:
        etree.SubElement(link, "label").text = annotation.number


def _restore_image(annotation: Annotation, link: Element) -> None:
    link.tag = "graphic"
    link.set("href", annotation.keys[0])


def _find_enclosing_float(element: Element) -> Element | None:
    return next((box for box in element.iterancestors() if box.get("content-type") == "float"), None)


def _attach_caption(annotation: Annotation, link: Element) -> None:
    """Attach the caption `link` to its float, whose type the first caption determines.

    A later caption in the same float creates a new float with the content since the previous caption.
    """
    container = _find_enclosing_float(link)
    float_element = etree.Element(_FLOAT_TAGS.get(annotation.name, "fig"))
    if container is None:
        link.addprevious(float_element)
    else:
        parts = [
            part
            for part in container.iter("ext-link", "boxed-text", *_FLOAT_CONTENT_TAGS)
            if _find_enclosing_float(part) is container
        ]
        earlier_caption_indexes = [
            index for index, other in enumerate(parts) if other.get("role") == "caption" and other is not link
        ]
        if earlier_caption_indexes:
            container.addnext(float_element)
            for part in parts[earlier_caption_indexes[-1] :]:
                if part.tag in _FLOAT_CONTENT_TAGS or part.get("content-type") == "float":
                    _move_element(part, float_element, part.tag)
        else:
            float_element, container.tag = container, float_element.tag
    _set_id_and_label(float_element, annotation, link)
    _move_element(link, float_element, "caption")


def _move_element(element: Element, container: Element, tag: str) -> None:
    """Move `element` to the end of `container` and rename it to `tag`."""
    detach_element(element)
    element.tag, element.tail = tag, None
    element.attrib.pop("role", "")
    container.append(element)


_RESTORERS: dict[str, Callable[[Annotation, Element], None]] = {
    "section": _restore_section,
    "title": _restore_statement_title,
    "entry": _restore_bibliography_entry,
    "formula": _restore_formula,
    "equation": _restore_formula,
    "image": _restore_image,
    "caption": lambda _, link: link.set("role", "caption"),
    "anchor": lambda _, link: None,
}
