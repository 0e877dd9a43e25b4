"""Benchmark semantic search. See docs/search.md.

    python benchmarks/search.py quality CONVERTED [--keep FILE]
    python benchmarks/search.py vectors CONVERTED LOCATION... [--keep FILE]
    python benchmarks/search.py scale LOCATION...

CONVERTED is the output of `udom convert`; each LOCATION was populated from it by benchmarks/store.py. `quality` scores
the questions, `vectors` stores vectors for the synthetic papers, and `scale` measures recall and latency on them.
--keep names a SQLite file for the real papers, so that they are embedded only once. The exit status is 1 if a target is
missed.
"""

import argparse
import json
import os
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from synthetic_corpus import SyntheticCorpus

from udom.store import Filters, PaperWrite, Store
from udom.store.schema import documents
from udom.store.search.keyword.terms import split_normalized_words, stem_word
from udom.store.search.semantic import models, tables, vectors
from udom.store.search.semantic.encoder import normalize_vectors
from udom.store.search.semantic.passages import Passage, strip_latex_markup
from udom.store.search.semantic.quantization import pack_binary_vectors
from udom.store.search.semantic.query import SemanticSearcher
from udom.tools.retrieval.indexer import embed_pending_papers
from udom.tools.retrieval.search import search_passages

QUESTIONS = [json.loads(line) for line in Path(__file__).with_name("search_questions.jsonl").read_bytes().splitlines()]
MODEL, MODES = os.environ.get("UDOM_MODEL"), ("words", "meaning", "both")
MIN_TOP_5_RATIO, SEARCH_TARGET_MS = 0.85, 150  # the latency is at the 95th percentile
UNRANKED = 99  # The rank of an answer that is not among the hits.
NOISE_SCALE = 0.6  # The weight of each offset that is added to a synthetic vector.


def open_store(location: str) -> Store:
    return Store(location if "://" in location else Path(location))


def index_real_papers(papers: SyntheticCorpus, path: Path) -> Store:
    """Store and embed the real papers in the SQLite file at `path`, and return the store."""
    store, start_time = Store(path), time.process_time()
    with store.open_writer() as writer:
        for paper in papers.real_documents:
            if not writer.find_paper_version(paper.id, paper.version):
                writer.put_paper(PaperWrite(paper))
    if (summary := embed_pending_papers(store, model=MODEL, jobs=os.cpu_count())).papers:
        print(
            f"{summary.passages} passages of {summary.papers} papers embedded in "
            f"{time.process_time() - start_time:.0f} CPU s"
        )
    return store


def build_keyword_queries(papers: SyntheticCorpus) -> dict[str, list[dict]]:
    """Return two queries for each question's passage: its rarest word, and four consecutive words.

    Hybrid search must not lose these exact matches.
    """
    words = {
        (paper.id, component.id): split_normalized_words(component.text)
        for paper in papers.real_documents
        for component in paper.components
    }
    document_frequency = Counter(stem for passage_words in words.values() for stem in {*map(stem_word, passage_words)})
    words = {(paper.replace("/", "_"), component): passage_words for (paper, component), passage_words in words.items()}
    query_sets = {"rarest word": [], "four words": []}
    for question in QUESTIONS:
        answer_words = words[question["paper"].replace("/", "_"), question["component"]]
        start = random.Random(question["question"]).randrange(len(answer_words) - 4)
        query_sets["rarest word"].append(
            question
            | {"question": min(filter(stem_word, answer_words), key=lambda word: document_frequency[stem_word(word)])}
        )
        query_sets["four words"].append(question | {"question": " ".join(answer_words[start : start + 4])})
    return query_sets


def run_quality_benchmark(options: argparse.Namespace) -> bool:
    """Print the ranking accuracy of each search mode, and return whether hybrid search meets its target."""
    papers = SyntheticCorpus(options.converted, 0)
    store = index_real_papers(papers, options.keep)

    def find_ranks(question: dict, mode: str) -> tuple[int, int]:
        """Return the rank of the expected passage, and the best rank of its paper."""
        hits = search_passages(store, question["question"], mode=mode, limit=20, model=MODEL).hits
        paper_hits = [
            (rank, hit)
            for rank, hit in enumerate(hits, 1)
            if hit.paper.replace("/", "_") == question["paper"].replace("/", "_")
        ]
        passage_rank = next((rank for rank, hit in paper_hits if hit.component == question["component"]), UNRANKED)
        return passage_rank, paper_hits[0][0] if paper_hits else UNRANKED

    question_sets = {split: [item for item in QUESTIONS if item["part"] == split] for split in ("tuning", "held-out")}
    print(f"{'':12} {'mode':8} count  top 1  top 5  top 10  top 20  paper in top 5")
    top_5_ratios = {}
    for name, questions in (question_sets | build_keyword_queries(papers)).items():
        for mode in MODES:
            passage_ranks, paper_ranks = np.array([find_ranks(question, mode) for question in questions]).T
            top_5_ratios[name, mode] = np.mean(passage_ranks <= 5)
            columns = "".join(f"{np.mean(passage_ranks <= top):7.0%}" for top in (1, 5, 10, 20))
            print(f"{name:12} {mode:8} {len(questions):5}{columns} {np.mean(paper_ranks <= 5):10.0%}", flush=True)
    return top_5_ratios["held-out", "both"] >= MIN_TOP_5_RATIO


def load_real_vectors(papers: SyntheticCorpus, store: Store, model: str) -> list[tuple[list[Passage], np.ndarray]]:
    def read_vectors(transaction, paper):
        document_number = (
            transaction.build_select(documents, documents.c.number)
            .where(documents.c.paper == paper.id)
            .scalar_subquery()
        )
        rows = transaction.fetch_rows(
            transaction.build_select(tables.vectors).filter_by(model=model, document=document_number)
        )
        unit_vectors = normalize_vectors(np.array([np.frombuffer(row.vector, np.int8) for row in rows]))
        return [Passage(row.ordinal, row.start, row.type, "", "") for row in rows], unit_vectors

    return store.run_read(lambda transaction: [read_vectors(transaction, paper) for paper in papers.real_documents])


def write_synthetic_vectors(options: argparse.Namespace) -> bool:
    """Store a synthetic vector for each passage of the synthetic papers.

    It is the real passage's vector plus two offsets from other passages: one shared by the whole paper, and one per
    passage.
    """
    papers, encoder = SyntheticCorpus(options.converted, 0), models.load_encoder(MODEL, download=True)
    real_embeddings = load_real_vectors(papers, index_real_papers(papers, options.keep), encoder.key)
    offsets = np.concatenate([unit_vectors for _, unit_vectors in real_embeddings])
    offsets = np.concatenate([offsets - offsets.mean(axis=0), offsets.mean(axis=0) - offsets])
    for store in map(open_store, options.locations):
        names = dict(
            store.run_read(lambda t: t.fetch_rows(t.build_select(documents, documents.c.number, documents.c.paper)))
        )
        pending = store.run_read(lambda t: tables.list_unindexed_numbers(t, encoder.key))
        pending = [number for number in reversed(pending) if names.get(number, "").startswith("made.")]
        for batch_start in range(0, len(pending), 20):
            with store.open_transaction(write=True) as transaction:
                for number in pending[batch_start : batch_start + 20]:
                    copy_index = int(names[number].removeprefix("made."))
                    passages, unit_vectors = real_embeddings[copy_index % len(real_embeddings)]
                    sampled_offsets = offsets[
                        np.random.default_rng(copy_index).integers(len(offsets), size=1 + len(unit_vectors))
                    ]
                    unit_vectors = normalize_vectors(
                        unit_vectors + NOISE_SCALE * sampled_offsets[0] + NOISE_SCALE * sampled_offsets[1:]
                    )
                    vectors.save_vectors(
                        transaction,
                        encoder.key,
                        number,
                        passages,
                        unit_vectors,
                        pack_binary_vectors(passages, unit_vectors - encoder.centroid),
                    )
            print(f"{batch_start} of {len(pending)} papers", end="\r", file=sys.stderr)
    return True


def measure_recall(transaction, encoder) -> str:
    """Return a summary of the recall of approximate search against an exact scan of every vector.

    One pass over the vectors serves all the questions.
    """
    searcher, queries = (
        SemanticSearcher(transaction, Filters(), encoder),
        np.array([encoder.embed_query(strip_latex_markup(question["question"])) for question in QUESTIONS]),
    )
    rows = transaction.build_select(
        tables.vectors, tables.vectors.c.document, tables.vectors.c.ordinal, tables.vectors.c.vector
    )
    keys, cosines = [], []
    for partition in transaction.connection.execute(rows.filter_by(model=encoder.key)).partitions(50_000):
        numbers, ordinals, blobs = zip(*partition, strict=True)
        scores = queries @ normalize_vectors(np.frombuffer(b"".join(blobs), np.int8).reshape(len(partition), -1)).T
        top_indexes = np.argpartition(-scores, min(200, len(partition) - 1), axis=1)[:, :200]
        keys.append(np.column_stack([numbers, ordinals])[top_indexes])
        cosines.append(np.take_along_axis(scores, top_indexes, axis=1))
    recalls = {10: [], 100: []}
    for query, candidate_keys, scores in zip(queries, np.hstack(keys), np.hstack(cosines), strict=True):
        exact, approximate = (
            list(dict.fromkeys(map(tuple, candidate_keys[np.argsort(-scores)].tolist()))),
            searcher.find_nearest(query, 100),
        )
        for top, ratios in recalls.items():
            ratios.append(len(approximate.keys() & exact[:top]) / top)
    return ", ".join(f"{statistics.mean(ratios):.1%} of the nearest {top}" for top, ratios in recalls.items())


def run_scale_benchmark(options: argparse.Namespace) -> bool:
    """Time each search mode on each store, and return whether all meet the latency target."""
    encoder, targets_met = models.load_encoder(MODEL), []
    for location in options.locations:
        store, start_time = open_store(location), time.perf_counter()
        if (first_result := search_passages(store, "energy", model=MODEL)).note:
            sys.exit(first_result.note)
        name = "PostgreSQL" if "://" in location else "SQLite"
        print(f"{name}, {store.count_papers()} papers; the first search took {time.perf_counter() - start_time:.1f} s")
        for mode in MODES:
            durations, start_time = [], time.process_time()
            for question in QUESTIONS:
                start = time.perf_counter()
                search_passages(store, question["question"], mode=mode, model=MODEL)
                durations.append(1000 * (time.perf_counter() - start))
            quantiles, cpu_ms = (
                statistics.quantiles(durations, n=20),
                1000 * (time.process_time() - start_time) / len(durations),
            )
            print(
                f"  {mode:8} median {quantiles[9]:4.0f} ms, p95 {quantiles[-1]:4.0f} ms, "
                f"{cpu_ms:4.0f} ms of this process's CPU"
            )
            targets_met.append(quantiles[-1] < SEARCH_TARGET_MS)
        if name == "SQLite":  # the shortlist is the same on both
            print(f"  recall: {store.run_read(lambda transaction: measure_recall(transaction, encoder))}")
    return all(targets_met)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    subparsers = parser.add_subparsers(required=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        for name, run in {
            "quality": run_quality_benchmark,
            "vectors": write_synthetic_vectors,
            "scale": run_scale_benchmark,
        }.items():
            subparser = subparsers.add_parser(name)
            subparser.set_defaults(run=run)
            if name != "scale":
                subparser.add_argument("converted", type=Path)
                subparser.add_argument("--keep", type=Path, default=Path(directory) / "real.db", metavar="FILE")
            if name != "quality":
                subparser.add_argument("locations", nargs="+")
        options = parser.parse_args()
        return not options.run(options)


if __name__ == "__main__":
    sys.exit(main())
