"""Populate a store with synthetic papers, then time reads and searches. See docs/store.md.

    python benchmarks/store.py CONVERTED LOCATION... [--papers 10000]

CONVERTED is the output of `udom convert`. A LOCATION is a SQLite file or the URL of a dedicated PostgreSQL database.
Papers that are there already are not stored again. The exit status is 1 if a target is missed.
"""

import argparse
import gc
import json
import random
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from store_population import populate_stores
from synthetic_corpus import (
    CATEGORIES,
    CORPUS_COUNT,
    FIRST_YEAR,
    SURNAME_COUNT,
    YEAR_COUNT,
    SyntheticCorpus,
    generate_surname,
)

from udom.store import Filters, Store
from udom.store.search.keyword.terms import split_normalized_words, stem_word

READ_TARGET_MS, SEARCH_TARGET_MS = 10, 100  # at the 95th percentile
QUESTIONS_PATH = Path(__file__).with_name("search_questions.jsonl")
READ_COUNT, SEARCH_COUNT = 1000, 100
COMMON_WORD_COUNT = 30
MIN_PASSAGE_WORDS = 20  # Must exceed the longest query that is cut from a passage.


def build_query_generators(papers: SyntheticCorpus, rng: random.Random) -> dict[str, Callable[[], tuple[str, Filters]]]:
    """Return, for each kind of search, a function that generates a random query and its filters."""
    texts = [
        split_normalized_words(component.text) for paper in papers.real_documents for component in paper.components
    ]
    document_frequency = Counter(
        word for words in texts for word in set(words) if stem_word(word) and word.isalpha() and len(word) > 2
    )
    common_words = [word for word, _ in document_frequency.most_common(COMMON_WORD_COUNT)]

    questions = [json.loads(line)["question"] for line in QUESTIONS_PATH.read_text("utf-8").splitlines()]

    def sample_common_words(*counts: int) -> str:
        return " ".join(rng.sample(common_words, rng.choice(counts)))

    def sample_passage() -> list[str]:
        components = papers.build_document(rng.randrange(papers.count)).components
        return rng.choice(
            [
                words
                for component in components
                if len(words := split_normalized_words(component.text)) >= MIN_PASSAGE_WORDS
            ]
        )

    def sample_phrase(word_count: int) -> str:
        words = sample_passage()
        start = rng.randrange(len(words) - word_count)
        return " ".join(words[start : start + word_count])

    def sample_year() -> int:
        return FIRST_YEAR + rng.randrange(YEAR_COUNT)

    filter_generators = [
        lambda: Filters(corpus=f"corpus-{rng.randrange(CORPUS_COUNT)}"),
        lambda: Filters(paper=papers.get_paper_id(rng.randrange(papers.count))),
        lambda: Filters(author=generate_surname(rng.randrange(SURNAME_COUNT))),
        lambda: Filters(year=sample_year()),
        lambda: Filters(category=rng.choice(CATEGORIES)),
        lambda: Filters(grade=rng.choice("ABC")),
        lambda: Filters(types=[rng.choice(["table", "figure", "theorem", "abstract", "paragraph", "equation"])]),
        lambda: Filters(category="cs", year=(sample_year(), None), grade="A", types=["paragraph"]),
    ]
    return {
        "one common word": lambda: (sample_common_words(1), Filters()),
        "two to four common words": lambda: (sample_common_words(2, 3, 4), Filters()),
        "three words of a passage": lambda: (sample_phrase(3), Filters()),
        "a sentence of a passage": lambda: (sample_phrase(15), Filters()),
        "a phrase in quotes": lambda: (f'"{sample_phrase(4)}"', Filters()),
        "words that no passage has together": lambda: (f"{sample_phrase(4)} {sample_phrase(4)}", Filters()),
        "a paraphrased question": lambda: (rng.choice(questions), Filters()),
        "common words, with a filter": lambda: (sample_common_words(1, 2, 3), rng.choice(filter_generators)()),
        "words of a passage, with a filter": lambda: (sample_phrase(6), rng.choice(filter_generators)()),
    }


def report_latency(name: str, calls: list[Callable[[], object]], target_ms: float) -> bool:
    """Time each of `calls`, print the statistics, and return whether the 95th percentile is below `target_ms`."""
    durations, nonempty_count = [], 0
    for call in calls:
        start = time.perf_counter()
        nonempty_count += bool(call())
        durations.append(1000 * (time.perf_counter() - start))
    p95 = statistics.quantiles(durations, n=20)[-1]
    summary = f"median {statistics.median(durations):5.1f}  p95 {p95:5.1f}  worst {max(durations):6.1f} ms"
    print(
        f"{name:36} {summary}  {nonempty_count} of {len(calls)} non-empty{'' if p95 < target_ms else '  MISSED'}",
        flush=True,
    )
    return p95 < target_ms


def measure_store(store: Store, papers: SyntheticCorpus, seed: int) -> bool:
    """Time component reads and searches on `store`, and return whether all targets are met."""
    rng, paper_count = random.Random(seed), store.get_usage().documents
    print(f"{paper_count} papers, {store.get_database_size() // paper_count} bytes a paper")
    reads = []
    for index in rng.choices(range(papers.count), k=READ_COUNT):
        component = rng.choice(papers.real_documents[index % len(papers.real_documents)].components)
        reads.append(partial(store.load_component, papers.get_paper_id(index), component.id))
    targets_met = [report_latency("one component", reads, READ_TARGET_MS)]
    for name, generate_query in build_query_generators(papers, rng).items():
        targets_met.append(
            report_latency(
                name, [partial(store.search_keywords, *generate_query()) for _ in range(SEARCH_COUNT)], SEARCH_TARGET_MS
            )
        )
    return all(targets_met)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("converted", type=Path)
    parser.add_argument("locations", nargs="+", type=lambda text: text if "://" in text else Path(text))
    parser.add_argument("--papers", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0, help="random seed of the reads and queries")
    parser.add_argument("--only", choices=["fill", "measure"])
    options = parser.parse_args()
    papers, stores = SyntheticCorpus(options.converted, options.papers), [*map(Store, options.locations)]
    gc.freeze()  # or each garbage collection traverses all the real papers
    if options.only != "measure":
        populate_stores(stores, papers)
    targets_met = []
    for location, store in zip(options.locations, stores, strict=True):
        with store:
            if options.only != "fill":
                print("SQLite" if isinstance(location, Path) else "PostgreSQL")
                targets_met.append(measure_store(store, papers, options.seed))
    return not all(targets_met)


if __name__ == "__main__":
    sys.exit(main())
