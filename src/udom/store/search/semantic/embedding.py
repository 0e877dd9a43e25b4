"""Computation of the passage vectors of a paper."""

from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np

from udom.model import Document
from udom.store import papers
from udom.store.database import Transaction
from udom.store.schema import documents
from udom.store.search.semantic import vectors
from udom.store.search.semantic.encoder import Floats, TextEncoder, normalize_vectors
from udom.store.search.semantic.passages import Passage, split_into_passages, strip_latex_markup
from udom.store.search.semantic.quantization import pack_binary_vectors
from udom.store.search.semantic.tables import is_document_indexed
from udom.store.store import Store

# A paragraph seldom names its subject ("our method", "this bound"), so its context is mixed into its vector.
_TITLE_WEIGHT, _NEIGHBOR_WEIGHT, _PAPER_MEAN_WEIGHT, _HEADING_WEIGHT = 0.3, 0.3, 0.2, 0.1
_NEIGHBOR_RADIUS = 2  # passages on either side, within the section


def index_paper(
    store: Store, encoder: TextEncoder, document_number: int, before_each_text: Callable[[], None]
) -> int | None:
    """Embed and store the passages of a document, and return their count.

    Return None if the document was removed or is already indexed. No lock is held while the model runs.
    """

    def load_unindexed_document(transaction: Transaction) -> Document | None:
        paper_rows = papers.find_paper_rows(transaction, documents.c.number == document_number)
        if not paper_rows or is_document_indexed(transaction, encoder.key, document_number):
            return None
        return papers.load_document(transaction, paper_rows[0])

    if (document := store.run_read(load_unindexed_document, primary=True)) is None:
        return None
    passages = split_into_passages(document)
    embeddings = embed_passages(encoder, document.title, passages, before_each_text)
    packed_binary_vectors = pack_binary_vectors(passages, embeddings - encoder.centroid)
    with store.open_transaction(write=True) as transaction:
        return (
            len(passages)
            if vectors.save_vectors(
                transaction, encoder.key, document_number, passages, embeddings, packed_binary_vectors
            )
            else None
        )


def embed_passages(
    encoder: TextEncoder, title: str | None, passages: Sequence[Passage], before_each_text: Callable[[], None]
) -> Floats:
    """Return a unit vector for each passage, mixed with those of the title, heading, neighbors and whole paper.

    `before_each_text` is called before each model run, and may raise to cancel.
    """
    cache: dict[str, Floats] = {"": np.zeros(encoder.dimensions, np.float32)}

    def embed_text(text: str) -> Floats:
        if text not in cache:
            before_each_text()
            cache[text] = encoder.embed_passage(text)
        return cache[text]

    if not passages:
        return np.zeros((0, encoder.dimensions), np.float32)
    passage_vectors = np.array([embed_text(passage.text) for passage in passages])
    mixed = (
        passage_vectors
        + _TITLE_WEIGHT * embed_text(strip_latex_markup(title or ""))
        + _PAPER_MEAN_WEIGHT * normalize_vectors(passage_vectors.mean(axis=0))
    )
    for heading, indexes in groupby(range(len(passages)), lambda index: passages[index].section):
        section_indexes = list(indexes)
        mixed[section_indexes] += _HEADING_WEIGHT * embed_text(heading) + _NEIGHBOR_WEIGHT * _average_neighbors(
            passage_vectors[section_indexes]
        )
    return normalize_vectors(mixed)


def _average_neighbors(section_vectors: Floats) -> Floats:
    sums = np.zeros_like(section_vectors)
    for distance in range(1, _NEIGHBOR_RADIUS + 1):
        sums[distance:] += section_vectors[:-distance] / distance
        sums[:-distance] += section_vectors[distance:] / distance
    return normalize_vectors(sums)
