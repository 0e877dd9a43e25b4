"""The conversion of a paper to table rows, which needs no database connection and so holds no lock."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from udom.model import Document, encode_document
from udom.store import citations, integrity, papers, selection
from udom.store.records import Paper, PaperWrite
from udom.store.search.keyword.index import count_document_frequencies, iter_keyword_passages
from udom.store.search.keyword.terms import split_normalized_words


@dataclass
class PreparedPaper:
    """A paper as table rows, ready for `Writer.put_paper`."""

    serialized: integrity.SerializedPaper
    facets: list[tuple[str, str, int]]
    passages: list[tuple[int, str]]
    term_counts: Counter[str]
    sources: dict[str, Any]
    causes: dict[str, str]

    @property
    def paper(self) -> Paper:
        return self.serialized.paper


def prepare_paper(paper_write: PaperWrite) -> PreparedPaper:
    """Build the table rows of `paper_write`, after encoding the scripts of its document in place, as a read would."""
    encode_document(paper_write.document)
    document, serialized = paper_write.document, integrity.serialize_paper(paper_write)
    passages = list(iter_keyword_passages(document))
    stats = document.source_stats.items()
    return PreparedPaper(
        serialized,
        sorted(compute_facets(serialized.paper, document)),
        passages,
        count_document_frequencies(row for _, row in passages),
        {name: source_stats.model_dump(include={"status", "engine", "sha256"}) for name, source_stats in stats},
        {**paper_write.causes},
    )


def compute_facets(paper: Paper, document: Document) -> set[tuple[str, str, int]]:
    """Return the kind, value and position of all facets of a paper: its names, filter values and citations."""
    names = [
        name for name in (paper.id, paper.title, document.doi, *paper.aliases) if name and split_normalized_words(name)
    ]
    return (
        {("name", papers.hash_name(name), 0) for name in names}
        | selection.compute_filter_facets(paper)
        | citations.compute_citation_facets(document)
    )
