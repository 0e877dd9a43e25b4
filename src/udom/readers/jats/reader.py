"""Entry points of the JATS reader."""

from collections.abc import Sequence

from udom.errors import UnreadableSourceError
from udom.model import Diagnostic, ParseResult
from udom.readers.jats.citations import merge_citation_spans
from udom.readers.jats.handlers import HANDLERS
from udom.readers.jats.metadata import read_metadata
from udom.readers.jats.preprocess import normalize_to_article, preprocess_article
from udom.readers.jats.sub_articles import extract_sub_articles
from udom.readers.jats.visitor import JatsVisitor
from udom.readers.markup.visitor import Element
from udom.text import xml_parser
from udom.text.fulltext import ClosedAccessError, extract_jats_ids, find_jats_articles, has_body
from udom.text.identifiers.publishers import get_api_key_variable

_MAX_REPORTED_ENTITIES = 5
_MIN_ENTRIES_FOR_TRUNCATION_CHECK = 10
_MIN_BODY_CHARS_PER_ENTRY = 150  # Even a review has more body text than this per bibliography entry.
_MIN_CITED_RATIO = 1 / 3  # A complete body cites most entries of its bibliography.


def read_jats(data: bytes) -> ParseResult:
    """Parse the JATS XML in `data` into components; raise an error if it has no full text."""
    root, unknown_entities = xml_parser.parse_xml(data)
    article = normalize_to_article(_get_single_article(root))
    if not has_body(article):
        raise build_closed_access_error(
            next((identifier.value for identifier in extract_jats_ids(article) if identifier.scheme == "doi"), "")
        )
    return read_publisher_article(article, unknown_entities)


def build_closed_access_error(doi: str) -> ClosedAccessError:
    """Return the error for XML without full text, naming the API key that may give access to `doi`."""
    key_variable = get_api_key_variable(doi)
    hint = f"; {key_variable} may give access, if you convert {doi}" if key_variable else ""
    return ClosedAccessError(f"the full text is closed: the XML has only the abstract or the first page{hint}")


def read_publisher_article(root: Element, unknown_entities: Sequence[str]) -> ParseResult:
    """Convert a publisher's JATS tree to components, after reordering floats and removing sub-articles.

    Add diagnostics for a truncated body and for `unknown_entities`.
    """
    sub_articles = extract_sub_articles(root)
    preprocess_article(root)
    body_length = len(xml_parser.get_normalized_text(root.find("body")))
    parse_result = read_article(root)
    if _is_body_truncated(parse_result, body_length):
        message = f"the XML seems truncated: its body has only {body_length} characters and cites few of its references"
        parse_result.diagnostics.append(Diagnostic(code="cut_source", severity="error", message=message, source="jats"))
    parse_result.metadata.sub_articles = sub_articles
    if unknown_entities:
        names = ", ".join(f"&{name};" for name in unknown_entities[:_MAX_REPORTED_ENTITIES])
        message = f"entities that only a DTD or another file defines were left out: {names}"
        parse_result.diagnostics.append(Diagnostic(code="malformed", message=message, source="jats"))
    return parse_result


def parse_article_xml(data: bytes) -> Element:
    """Parse the XML in `data` and return its single article element."""
    return _get_single_article(xml_parser.parse_xml(data).root)


def read_article(root: Element) -> ParseResult:
    """Convert the JATS tree `root`, already in reading order, to components and metadata."""
    visitor = JatsVisitor(root, HANDLERS)
    metadata = read_metadata(visitor, root)
    components = visitor.read_components(root)
    if not components:
        raise UnreadableSourceError("empty_source", "the article contains no text")
    merge_citation_spans(components)
    diagnostics = visitor.diagnostics
    if count := visitor.image_formula_count:
        message = "the XML gives formulas only as images"
        diagnostics.append(Diagnostic(code="conversion_error", message=message, source="jats", count=count))
    return ParseResult("jats", "JATS", components, metadata, diagnostics)


def _is_body_truncated(parse_result: ParseResult, body_length: int) -> bool:
    """Return whether the body is short for its bibliography and cites few of the entries."""
    entry_count = sum(component.type == "reference" for component in parse_result.components)
    spans = (
        span for component in parse_result.components for part in component.get_text_parts() for span in part.spans
    )
    cited_keys = {target for span in spans if span.type == "citation" for target in span.targets}
    return (
        entry_count >= _MIN_ENTRIES_FOR_TRUNCATION_CHECK
        and len(cited_keys) / entry_count < _MIN_CITED_RATIO
        and body_length < _MIN_BODY_CHARS_PER_ENTRY * entry_count
    )


def _get_single_article(root: Element) -> Element:
    articles = find_jats_articles(root)
    if not articles:
        raise UnreadableSourceError("wrong_kind", "the file is XML, but not a JATS article")
    others = [other for other in articles[1:] if articles[0] not in other.iterancestors()]
    if others:
        raise UnreadableSourceError("wrong_kind", f"the XML contains {len(others) + 1} articles; expected 1")
    return articles[0]
