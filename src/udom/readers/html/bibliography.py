"""Bibliography entries and citations."""

import re
from itertools import pairwise
from unicodedata import normalize

from udom.model import Reference, RichText, join_rich_texts
from udom.readers.html.tree import find_child, find_descendant, has_class, iter_outermost
from udom.readers.html.visitor import HtmlVisitor, get_href_fragment
from udom.readers.markup.tree import detach_element, get_normalized_text, pop_id_keys, replace_with_text
from udom.readers.markup.visitor import Element
from udom.text.labels import strip_brackets, strip_label_punctuation

_NUMERIC_TAG = re.compile(r"[\[(]?\s*(\d{1,4})\s*[\]).]?")
_AUTHOR_YEAR = re.compile(r".[^\[(]*[\[(].*[\])]|.*\D\b(1[6-9]|20)\d\d[a-z]?")
_NAME_THEN_YEAR = re.compile(r"(.*[^\d\s,(]) (\d{4}[a-z]?)")
_FIELD_CLASSES = {"title": "ltx_bib_title", "venue": "ltx_bib_journal"}
_DOI_RESOLVER = re.compile(r"^https?://(dx\.)?doi\.org/")
_GENERIC_LINK_TEXTS = ("Document", "Link")
_REDUNDANT_SPACE = re.compile(r"(?<=[\[(]) | (?=[\]),;])")
_KEY = r"[\w:./+-]*\w"
_LEAKED_KEYS = re.compile(rf"[^\[\]]{{0,80}}\]{_KEY}(?:, ?(?=[^\s,]*[\d_:]){_KEY})*")
REFORMATTED_CONFIDENCE = 0.6  # A source with the entry's original formatting should win.
# Few entries precede an alphabetically earlier one in a sorted list; about half do in citation order.
MAX_SORTED_DESCENT_RATIO = 0.3
MIN_ENTRIES_FOR_ORDER_CHECK = 10


def visit_bibliography(visitor: HtmlVisitor, element: Element) -> None:
    visitor.flush_scope()
    for item in iter_outermost(element, "ltx_bibitem"):
        tag = visitor.read_plain_text(detach_element(find_child(item, "ltx_tag")))
        number = visitor.entry_numbers.get(item.get("id", ""))
        reference = Reference(source="html", keys=pop_id_keys(item))
        if number:
            reference.number, reference.label = number, tag if tag.startswith(("[", number)) else f"[{number}]"
        elif tag and not _AUTHOR_YEAR.fullmatch(tag):
            reference.number, reference.label = strip_brackets(strip_label_punctuation(tag)), tag
        if "ltx_bib_" in item.get("class", ""):
            _fill_bibtex_reference(visitor, item, tag, reference)
        else:
            reference.assign_text(visitor.read_rich_text(item))
        if reference.text:
            visitor.add_component(reference)
        visitor.scope.error_count = 0


def _fill_bibtex_reference(visitor: HtmlVisitor, item: Element, tag: str, reference: Reference) -> None:
    """Fill `reference` from `item`, an entry that LaTeXML formatted from a .bib file.

    Its fields are tagged, but its formatting differs from the paper's, so its confidence is lowered.
    """
    for name, class_name in _FIELD_CLASSES.items():
        setattr(reference, name, visitor.read_plain_text(find_descendant(item, class_name)) or None)
    for links in iter_outermost(item, "ltx_bib_links"):
        if (block := links.getparent()) is not None:
            block.text = None  # "External Links:"
        for link in links.iter("a"):
            link.text = (
                _DOI_RESOLVER.sub("doi:", link.get("href", "")) if link.text in _GENERIC_LINK_TEXTS else link.text
            )
    text = visitor.read_rich_text(item)
    # With an author-year tag, the entry does not repeat its authors.
    lacks_names = find_descendant(item, "ltx_bib_author") is None and _AUTHOR_YEAR.fullmatch(tag)
    reference.assign_text(join_rich_texts([tag, text], ". ") if lacks_names else text)
    reference.confidence = REFORMATTED_CONFIDENCE


def infer_entry_numbers(article: Element) -> dict[str, str]:
    """Return the number of each bibliography entry by id, if the paper uses numeric citations.

    The page may show author-year tags although the paper is numeric.
    """
    numbers = {}
    citation_texts = {
        get_href_fragment(link): get_normalized_text(link) for cite in article.iter("cite") for link in cite.iter("a")
    }
    for bibliography in (element for element in article.iter("ul", "ol") if has_class(element, "ltx_biblist")):
        tags = {
            item.get("id", ""): get_normalized_text(tag_element)
            for item in bibliography
            if (tag_element := find_child(item, "ltx_tag")) is not None
        }
        position_match_count = sum(
            citation_texts.get(entry_id) == str(position) for position, entry_id in enumerate(tags, 1)
        )
        is_numeric = 2 * position_match_count > len(citation_texts.keys() & tags.keys()) or _is_bibliography_unsorted(
            bibliography
        )
        for position, (entry_id, tag) in enumerate(tags.items(), 1):
            if match := _NUMERIC_TAG.fullmatch(tag):
                numbers[entry_id] = match[1]
            elif is_numeric and _AUTHOR_YEAR.fullmatch(tag):
                numbers[entry_id] = str(position)
        # natbib shows the position of an entry without author and year, so the majority determines the style.
        if 2 * len(numbers.keys() & tags.keys()) < len(tags):
            numbers = {entry_id: number for entry_id, number in numbers.items() if entry_id not in tags}
    return numbers


def visit_citation(visitor: HtmlVisitor, cite: Element) -> None:
    """Write `cite` as one citation span, correcting its text to the paper's citation style."""
    if _is_misparsed_citation(cite):
        _write_unresolved_citation(visitor, cite)
        return
    links = [
        link for link in cite.iter("a", "span") if has_class(link, "ltx_ref") and _is_bibliography_link(visitor, link)
    ]
    targets = [
        get_normalized_text(link) if has_class(link, "ltx_missing_citation") else f"#{get_href_fragment(link)}"
        for link in links
    ]
    numbers = [visitor.entry_numbers.get(get_href_fragment(link), "?") for link in links]
    has_wrong_text = any(
        number not in ("?", get_normalized_text(link)) for link, number in zip(links, numbers, strict=True)
    )
    for link in links:
        if link.find(".//math") is not None:
            continue  # as plain text, the formula in a label such as "A+85" would be raw LaTeX
        link_text = "?" if has_class(link, "ltx_missing_citation") else visitor.read_plain_text(link)
        if (
            has_class(cite, "ltx_citemacro_citet")
            and "(" not in get_normalized_text(cite)
            and (match := _NAME_THEN_YEAR.fullmatch(link_text))
        ):
            link_text = f"{match[1]} ({match[2]})"
        visitor.scope.error_count += link_text == "?"
        replace_with_text(link, link_text)
    text = visitor.read_rich_text(cite)
    for space in reversed(list(_REDUNDANT_SPACE.finditer(text.text))):
        text.replace_range(space.start(), space.end(), "")
    if (
        has_wrong_text
        and not has_class(cite, "ltx_citemacro_citeauthor")
        and not has_class(cite, "ltx_citemacro_citeyear")
    ):
        text = RichText(text=_format_numeric_citation(cite, text.text, numbers))
    with visitor.open_span("citation", [target for target in targets if target != "#"]):
        visitor.scope.text.add_rich_text(
            RichText(text=text.text, spans=[span for span in text.spans if span.type == "math"])
        )


def _is_misparsed_citation(cite: Element) -> bool:
    """Return whether LaTeXML parsed the bracket of a second optional argument as the citation key."""
    return get_normalized_text(find_descendant(cite, "ltx_missing_citation")) == "[" and bool(
        _LEAKED_KEYS.match(cite.tail or "")
    )


def _write_unresolved_citation(visitor: HtmlVisitor, cite: Element) -> None:
    """Write "[?]" for the misparsed `cite`, and remove the keys that leaked into the text after it."""
    cite.tail = _LEAKED_KEYS.sub("", cite.tail or "", count=1)
    visitor.scope.error_count += 1
    with visitor.open_span("citation", []):
        visitor.write_text("[?]")


def _is_bibliography_link(visitor: HtmlVisitor, link: Element) -> bool:
    """Return whether `link` targets a bibliography entry, or a missing target that is not a label."""
    target = visitor.targets.get(get_href_fragment(link))
    return not has_class(link, "ltx_missing_label") and (target is None or has_class(target, "ltx_bibitem"))


def _format_numeric_citation(cite: Element, text: str, numbers: list[str]) -> str:
    """Format `numbers` as "[1, 2]", keeping the author names in `text` for a single textual citation.

    LaTeXML outputs keys or author-year text when it misses natbib's `numbers` option.
    """
    bracketed = f"[{', '.join(numbers)}]"
    if has_class(cite, "ltx_citemacro_citet") and len(numbers) == 1 and (names := re.match(r"([^\[(]+) [\[(]", text)):
        return f"{names[1]} {bracketed}"
    return bracketed


def _is_bibliography_unsorted(bibliography: Element) -> bool:
    """Return whether the entries are clearly not in alphabetical order.

    An author-year bibliography is always sorted, so an unsorted one is numeric.
    """
    tags = [find_child(item, "ltx_tag") for item in bibliography if "ltx_bib_" not in item.get("class", "")]
    initials = [normalize("NFKD", get_normalized_text(tag))[:1].lower() for tag in tags if tag is not None]
    descent_count = sum(before > after for before, after in pairwise(initials))
    return len(initials) >= MIN_ENTRIES_FOR_ORDER_CHECK and descent_count > MAX_SORTED_DESCENT_RATIO * len(initials)
