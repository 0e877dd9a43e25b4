"""The visitor for a JATS article."""

from collections.abc import Callable, Mapping

from udom.readers.markup.tree import detach_element, get_normalized_text
from udom.readers.markup.visitor import Element, TreeVisitor
from udom.text.labels import HEADING_NUMBER

type Handler = Callable[[JatsVisitor, Element], None]


class JatsVisitor(TreeVisitor):
    """Visitor that converts a JATS article to components."""

    def __init__(self, root: Element, handlers: Mapping[str, Handler]) -> None:
        links = [link for link in root.iter("xref") if link.get("rid")]
        super().__init__("jats", {name for link in links for name in link.get("rid", "").split()})
        self.handlers = handlers
        self.elements_by_id = {element.get("id", ""): element for element in root.iterfind(".//*[@id]")}
        self.section_level = 0
        self.in_box = False  # Titles inside a box are not headings of the article.
        self.numbered_title_count = sum(
            bool(HEADING_NUMBER.match(get_normalized_text(title))) for title in root.iterfind(".//sec/title")
        )
        self.image_formula_count = 0

    def visit_element(self, element: Element) -> None:
        self.handlers.get(element.tag, JatsVisitor.visit_children)(self, element)

    def extract_label(self, element: Element) -> str:
        """Remove the `label` child of `element` from the tree and return its text."""
        return self.read_plain_text(detach_element(element.find("label")))
