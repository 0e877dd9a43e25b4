"""The `cited_by` tool: which stored papers cite a work, and in which sentences."""

from udom.store import CitedWork, RecordNotFoundError, Store
from udom.text.identifiers.articles import ArticleId
from udom.text.identifiers.arxiv import ArxivId
from udom.text.identifiers.parser import parse_identifier
from udom.tools import limits
from udom.tools.excerpts import find_mentions
from udom.tools.names import resolve_paper
from udom.tools.results import CitedBy, Citing, get_component_fields

_MAX_SENTENCES_PER_PAPER = 4  # the `context` tool returns all of them for the reference
_MIN_TITLE_WORDS = 2


def find_citing_papers(store: Store, raw_name: str, limit: int, offset: int) -> CitedBy:
    """Return one page of the stored papers that cite the work `raw_name`, with the citing sentences."""
    limits.check_range("limit", limit, 1, limits.MAX_ITEMS)
    limits.check_range("offset", offset, 0, limits.MAX_OFFSET)
    name, work = _resolve_cited_work(store, raw_name)
    total = store.count_citing_papers(work)
    citing = []
    for citation in store.list_citing_papers(work, limit=limit, offset=offset):
        components = store.load_document(citation.paper.name).components
        entry = next(component for component in components if component.id == citation.references[0])
        sentences = list(find_mentions(components, citation.references))
        listed_sentences = sentences[:_MAX_SENTENCES_PER_PAPER]
        citing.append(
            Citing(
                **get_component_fields(citation.paper, entry),
                title=citation.paper.title,
                mentions=len(sentences),
                sentences=listed_sentences,
            )
        )
    has_next_page = offset + limit < total
    note = None
    if isinstance(work, CitedWork) and not work.title:
        note = "it is not stored, so references that give only its title were missed: add it, or ask by its title"
    return CitedBy(paper=name, total=total, citing=citing, note=note, next=offset + limit if has_next_page else None)


def _resolve_cited_work(store: Store, raw_name: str) -> tuple[str, str | CitedWork]:
    """Return the display name and lookup key of a stored paper, or else of an arXiv id, DOI or title.

    All versions of a paper count as one work.
    """
    identifier = parse_identifier(raw_name)
    arxiv_id = identifier if isinstance(identifier, ArxivId) else None
    try:
        paper = resolve_paper(store, arxiv_id.id if arxiv_id else raw_name)
    except RecordNotFoundError:
        if arxiv_id:
            return arxiv_id.id, CitedWork(arxiv_id=arxiv_id.id)
        if isinstance(identifier, ArticleId) and identifier.scheme == "doi":
            return identifier.value, CitedWork(doi=identifier.value)
        if len(raw_name.split()) >= _MIN_TITLE_WORDS:
            return raw_name.strip(), CitedWork(title=raw_name)
        raise
    return paper.id, paper.name
