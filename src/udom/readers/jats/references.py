"""Bibliography entries."""

import re
from itertools import pairwise

from udom.model import Heading, Reference, RichText, join_rich_texts
from udom.readers.jats.authors import NAME_TAGS, format_person_name
from udom.readers.jats.structured_citations import format_structured_citation
from udom.readers.jats.visitor import JatsVisitor
from udom.readers.markup.tree import detach_element, get_normalized_text, get_preceding_text, pop_id_keys
from udom.readers.markup.visitor import Element
from udom.references.identifiers import find_arxiv_id, find_doi
from udom.text.labels import strip_brackets, strip_label_punctuation

_CITATION_TAGS = ("mixed-citation", "element-citation", "citation", "nlm-citation")
_TITLE_TAGS = ("article-title", "chapter-title", "part-title", "data-title", "source", "conf-name")
_INLINE_TAGS = ("italic", "bold", "sub", "sup", "sc", "underline", "inline-formula", "named-content", "x")
_ID_PREFIXES = {"doi": "doi:", "pmid": "PMID: ", "pmcid": "PMCID: ", "arxiv": "arXiv:"}


def visit_reference_list(visitor: JatsVisitor, element: Element) -> None:
    visitor.flush_scope()
    title, parent = visitor.read_plain_text(element.find("title")), element.getparent()
    is_under_title = parent is not None and parent.tag in ("sec", "ref-list", "app")
    if element.find(".//ref") is not None and (title or not is_under_title or not visitor.section_level):
        visitor.add_component(
            Heading(source="jats", level=visitor.section_level + 1 if title else 1, text=title or "References")
        )
    visitor.section_level += 1
    for item in element:
        if item.tag == "ref":
            visitor.flush_scope()
            _add_reference(visitor, item)
        elif item.tag != "title":
            visitor.visit_element(item)
    visitor.section_level -= 1


def visit_inline_citation(visitor: JatsVisitor, citation: Element) -> None:
    """Write a full citation that occurs in the body, such as a dataset in a data statement."""
    visitor.register_anchor(citation)
    visitor.write_text(" ")
    visitor.scope.text.add_rich_text(_format_citation(visitor, citation))


def _add_reference(visitor: JatsVisitor, item: Element) -> None:
    label = visitor.extract_label(item)
    reference = Reference(
        source="jats",
        keys=pop_id_keys(item),
        label=label or None,
        number=strip_brackets(strip_label_punctuation(label)) or None,
    )
    for alternatives in item.iterchildren("citation-alternatives"):
        alternatives[:] = sorted(alternatives, key=lambda alternative: alternative.tag != "mixed-citation")[:1]
    citations = [
        citation
        for citation in item.iter(*_CITATION_TAGS, "note")
        if next(citation.iterancestors("note"), None) is None
    ]
    if [citation.tag for citation in citations] in (
        ["element-citation", "mixed-citation"],
        ["mixed-citation", "element-citation"],
    ):
        citations.sort(key=lambda citation: citation.tag)  # The same work, structured and formatted.
        _fill_reference_fields(visitor, citations.pop(0), reference)
    else:
        _fill_reference_fields(visitor, (citations or [item])[0], reference)
    reference.keys += [key for citation in citations for key in pop_id_keys(citation)]
    reference.assign_text(
        join_rich_texts(
            (text for citation in citations or [item] if (text := _format_citation(visitor, citation)).text), " "
        )
    )
    if reference.text:
        visitor.add_component(reference)


def _fill_reference_fields(visitor: JatsVisitor, citation: Element, reference: Reference) -> None:
    """Set the authors, title, venue, year and identifiers of `reference` from `citation`."""
    groups = [*citation.iter("person-group")]
    author_groups = [group for group in groups if group.get("person-group-type", "author") in ("author", "allauthors")]
    persons = [person for group in (citation, *author_groups) for person in group.iterchildren(*NAME_TAGS)]
    persons = persons or [person for group in groups[:1] for person in group.iterchildren(*NAME_TAGS)]
    reference.authors = list(filter(None, map(format_person_name, persons)))
    titles = [*filter(None, (visitor.read_plain_text(citation.find(tag)) for tag in _TITLE_TAGS)), None, None]
    is_untitled = titles[1] is None and citation.find("source") is not None and citation.find("volume") is not None
    reference.title, reference.venue = (None, titles[0]) if is_untitled else titles[:2]
    year = re.search(r"\d{4}", get_normalized_text(citation.find(".//year")))
    reference.year = int(year[0]) if year else None
    reference.doi = find_doi(get_normalized_text(citation.find(".//pub-id[@pub-id-type='doi']")))
    arxiv = get_normalized_text(citation.find(".//pub-id[@pub-id-type='arxiv']"))
    reference.arxiv_id = find_arxiv_id(f"arXiv:{arxiv.removeprefix('abs/')}") if arxiv else None
    links = (link.get("href", "") for link in citation.iter("ext-link", "uri"))
    reference.url = next((link for link in links if link.startswith(("http://", "https://"))), None)


def _format_citation(visitor: JatsVisitor, citation: Element) -> RichText:
    """Return the text of `citation`, adding the separators that its fields lack."""
    if citation.tag in ("element-citation", "nlm-citation") or not _is_preformatted(citation):
        return format_structured_citation(visitor, citation)
    for pub_id in list(citation.iter("pub-id")):
        _prefix_pub_id(pub_id)
    for container in citation.iter(citation.tag, "person-group", "name", "string-name"):
        for field, following in pairwise(container):
            if field.tag in NAME_TAGS and following.tag in (*NAME_TAGS, "etal") and not (field.tail or "").strip():
                field.tail = ", "
            elif not field.tail and not (field.tag in _INLINE_TAGS or following.tag in _INLINE_TAGS):
                field.tail = "–" if following.tag == "lpage" else " "
    for et_al in citation.iter("etal"):
        et_al.text = et_al.text or (None if len(et_al) else " et al.")
    text = visitor.read_rich_text(citation)
    if (offset := text.text.find("et al..")) >= 0:
        text.replace_range(offset + len("et al."), offset + len("et al.."), "")
    return text


def _prefix_pub_id(pub_id: Element) -> None:
    """Prefix `pub_id` with its scheme if no text introduces it; remove it if the scheme is unknown.

    Such an id is machine-readable metadata and would otherwise merge with the page numbers.
    """
    preceding_text = get_preceding_text(pub_id).strip()
    if not preceding_text or preceding_text.endswith((".", ",", ";")):
        if prefix := _ID_PREFIXES.get(pub_id.get("pub-id-type", "")):
            pub_id.text = (
                f" {prefix}{pub_id.text or ''}"
                if get_normalized_text(pub_id)[:1].isdigit()
                else f" {pub_id.text or ''}"
            )
        else:
            detach_element(pub_id)


def _is_preformatted(citation: Element) -> bool:
    """Return whether `citation` has text between its fields, rather than only structured fields."""
    direct_texts = [citation.text, *(field.tail for field in citation)]
    return citation.find("p") is not None or any(text and text.strip() for text in direct_texts)
