"""Lookup of the stored papers that cite a work. The keys computed here are stored, so a change needs a migration."""

import re
from collections import defaultdict

from udom.model import Document, Reference
from udom.store import integrity, papers, selection
from udom.store.database import Transaction
from udom.store.records import CitedWork, Citing, Filters
from udom.store.schema import components, documents, facets
from udom.store.search.keyword.terms import split_normalized_words

_FACET_KIND = "cites"
_ARXIV_ID = re.compile(r"(?:arxiv[:.] ?)?(?:(\d{4}\.\d{4,5})|([a-z-]+)(?:\.[a-z-]+)?(/\d{7}))(?:v\d+)?")
_KEY_LENGTH = 20  # hexadecimal digits
_ARXIV_DOI_PREFIX = "10.48550/"
# Many works are called "Preface" or "Algebra".
_MIN_TITLE_LENGTH = 10


def _normalize_arxiv_id(work: CitedWork) -> str | None:
    """Return the arXiv id of `work` without version or subject class, or None."""
    for name in (work.arxiv_id or "", _normalize_doi(work).partition(_ARXIV_DOI_PREFIX)[2]):
        if match := _ARXIV_ID.fullmatch(name.strip().lower()):
            return match[1] or match[2] + match[3]
    return None


def _normalize_doi(work: CitedWork) -> str:
    return "".join((work.doi or "").strip().lower().partition("10.")[1:])


def compute_citation_keys(work: CitedWork) -> set[str]:
    """Return the hashed lookup keys for the arXiv id, DOI and title of `work`.

    Spaces, hyphens, case and accents in the title are ignored.
    """
    title = "".join(split_normalized_words(work.title or ""))
    identifiers = {
        "arxiv": _normalize_arxiv_id(work),
        "doi": _normalize_doi(work),
        "title": title if len(title) >= _MIN_TITLE_LENGTH else None,
    }
    return {
        integrity.compute_sha256(f"{kind}:{identifier}")[:_KEY_LENGTH]
        for kind, identifier in identifiers.items()
        if identifier
    }


def _to_cited_work(reference: Reference) -> CitedWork:
    return CitedWork(reference.arxiv_id, reference.doi, reference.title)


def compute_citation_facets(document: Document) -> set[tuple[str, str, int]]:
    references = (
        (index, component) for index, component in enumerate(document.components) if isinstance(component, Reference)
    )
    return {
        (_FACET_KIND, key, ordinal)
        for ordinal, reference in references
        for key in compute_citation_keys(_to_cited_work(reference))
    }


def _find_citing_references(
    transaction: Transaction, work: str | CitedWork, filters: Filters
) -> tuple[set[str], dict[tuple[str, int], set[int]]]:
    """Return the keys of `work`, and the ordinals of the references to it by paper id and document number."""
    cited_paper_id = None
    if isinstance(work, str):
        cited_document = papers.load_header(transaction, papers.resolve_paper_name(transaction, work)).document
        doi = cited_document.doi or next((alias for alias in cited_document.aliases if alias.startswith("10.")), None)
        cited_paper_id, work = cited_document.id, CitedWork(cited_document.id, doi, cited_document.title)
    keys, ordinals = compute_citation_keys(work), defaultdict(set)
    query = transaction.build_select(facets, documents.c.paper, facets.c.document, facets.c.position).where(
        facets.c.kind == _FACET_KIND,
        facets.c.value.in_(sorted(keys)),
        documents.c.tenant == transaction.tenant,
        documents.c.number == facets.c.document,
    )
    matching_numbers = set(selection.select_document_numbers(transaction, filters))
    for paper, number, ordinal in transaction.fetch_rows(query):
        if number in matching_numbers and paper != cited_paper_id:
            ordinals[paper, number].add(ordinal)
    return keys, ordinals


def count_citing_papers(transaction: Transaction, work: str | CitedWork, filters: Filters) -> int:
    return len(_find_citing_references(transaction, work, filters)[1])


def list_citing_papers(
    transaction: Transaction, work: str | CitedWork, filters: Filters, start: int, stop: int | None
) -> list[Citing]:
    keys, ordinals = _find_citing_references(transaction, work, filters)
    citing_papers = []
    for paper, number in sorted(ordinals)[start:stop]:
        (paper_row,) = papers.find_paper_rows(transaction, documents.c.number == number)
        rows = papers.fetch_component_rows(
            transaction, paper_row, components.c.ordinal.in_(sorted(ordinals[paper, number]))
        )
        references = [integrity.verify_and_parse_component(paper_row.paper, row).component for row in rows]
        reference_ids = [
            component.id
            for component in references
            if isinstance(component, Reference) and keys & compute_citation_keys(_to_cited_work(component))
        ]
        if len(reference_ids) != len(ordinals[paper, number]):
            raise integrity.make_mismatch_error(f"the references of {paper_row.paper.name}")
        citing_papers.append(Citing(paper=paper_row.paper, references=reference_ids))
    return citing_papers
