"""Sub-articles (peer reviews, responses and translations), stored separately from the article."""

from udom.model import Author, RichText, SubArticle
from udom.readers.jats.authors import NAME_TAGS, format_person_name
from udom.readers.jats.handlers import HANDLERS
from udom.readers.jats.scripts import read_plain_text
from udom.readers.jats.visitor import JatsVisitor
from udom.readers.markup.tree import detach_element, get_normalized_text
from udom.readers.markup.visitor import Element

_LINK_SPAN_TYPES = ("citation", "ref", "footnote")  # Dropped: their targets have no ids.


def extract_sub_articles(root: Element) -> list[SubArticle]:
    """Remove all sub-articles and responses from `root`, and return them parsed."""
    elements = list(root.iterdescendants("sub-article", "response"))
    for element in elements:
        detach_element(element)
    return [_parse_sub_article(element) for element in elements]


def _parse_sub_article(element: Element) -> SubArticle:
    sub_article = SubArticle(type=element.get("article-type") or element.get("response-type") or element.tag)
    for front in list(element.iterchildren("front-stub", "front")):
        detach_element(front)
        names = (next(person.iter(*NAME_TAGS), None) for person in front.iter("contrib"))
        sub_article.authors = [
            Author(name=name) for name in dict.fromkeys(format_person_name(n) for n in names if n is not None)
        ]
        sub_article.title = read_plain_text(front.find(".//article-title")) or None
        sub_article.doi = get_normalized_text(front.find(".//article-id[@pub-id-type='doi']")) or None
        element[:0] = front.findall(".//abstract")
    for component in JatsVisitor(element, HANDLERS).read_components(element):
        component.compose_text()
        if component.text:
            spans = [span for span in component.spans if span.type not in _LINK_SPAN_TYPES]
            sub_article.paragraphs.append(RichText(text=component.text, spans=spans))
    return sub_article
