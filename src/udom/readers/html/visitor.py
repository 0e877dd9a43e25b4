"""The visitor for a LaTeXML page, and link helpers."""

from collections.abc import Callable
from urllib.parse import unquote

from udom.model import Metadata
from udom.readers.html.tree import has_class
from udom.readers.markup.visitor import Element, TreeVisitor

type Handler = Callable[[HtmlVisitor, Element], None]


class HtmlVisitor(TreeVisitor):
    """Visitor that converts the article element of a LaTeXML page to components."""

    def __init__(
        self, article: Element, get_handler: Callable[[str, str], Handler], metadata: Metadata, base_url: str
    ) -> None:
        super().__init__("html", {get_href_fragment(link) for link in article.iter("a") if is_internal_link(link)})
        self.get_handler = get_handler
        self.metadata = metadata
        self.base_url = base_url
        self.assets: dict[str, bytes] = {}
        self.in_theorem = False  # Italics in a theorem are not emphasis.
        self.float_depth = 0
        self.unnumbered_row_keys: set[str] = set()  # Rows of display formulas.
        self.has_chapters = any(has_class(element, "ltx_chapter") for element in article.iter("section"))
        self.affiliations_by_marker: dict[str, str] = {}
        self.seen_author_notes: set[str] = set()
        self.targets = {
            element_id: element
            for element in article.iterfind(".//*[@id]")
            if (element_id := element.get("id", "")) in self.linked_ids
        }
        self.missing_target_count = len(self.linked_ids - self.targets.keys())
        self.entry_numbers: dict[str, str] = {}  # Bibliography numbers by entry id.

    def visit_element(self, element: Element) -> None:
        self.get_handler(element.tag, element.get("class", ""))(self, element)


def is_internal_link(link: Element) -> bool:
    """Return whether `link` targets an element of the same page.

    arXiv writes such links as absolute URLs; the author's own links have a distinct class.
    """
    return "#" in link.get("href", "") and not has_class(link, "ltx_href") and not has_class(link, "ltx_url")


def get_href_fragment(link: Element) -> str:
    return unquote(link.get("href", "").partition("#")[2])
