"""Benchmark `udom serve` as an authenticated client on loopback. See docs/rest.md.

    python benchmarks/rest.py latency CONVERTED LOCATION...
    python benchmarks/rest.py soak PAPERS [--seconds 180] [--readers 50] [--database URL]

latency: CONVERTED and each LOCATION are those of benchmarks/store.py; the stores must have their vectors.
soak: PAPERS has a directory for each paper. They are uploaded and converted repeatedly, into a new store, while the
readers send requests. The exit status is 1 if a target is missed or a request fails.
"""

import argparse
import itertools
import json
import math
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx
import psutil
from store import build_query_generators, report_latency
from synthetic_corpus import SyntheticCorpus

from udom import Library
from udom.store import Filters

COMPONENT_TARGET_MS, SEARCH_TARGET_MS = 15, 150  # at the 95th percentile
READ_COUNT, SEARCH_COUNT, SAMPLE_COUNT = 1000, 50, 10
QUESTIONS_PATH = Path(__file__).parent / "search_questions.jsonl"
MAX_SOAK_SECONDS, MAX_READER_COUNT = 3600, 200


@contextmanager
def run_server(library: Library) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    """Run `udom serve` on the store of `library`, and yield an authenticated client and the server's process."""
    key, secret = library.store.create_api_key("benchmark")
    command = [sys.executable, "-m", "udom", "serve", "--port", "0", "--require-keys", "--rate-limit", "0"]
    store_environment = {
        "UDOM_HOME": str(library.settings.home),
        "UDOM_DATABASE_URL": library.settings.database_url or "",
    }
    with subprocess.Popen(command, env=os.environ | store_environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            if not (url_match := re.search(r"Serving at (\S+)", line := server.stderr.readline())):
                sys.exit(line + server.stderr.read())
            threading.Thread(target=sys.stderr.writelines, args=[server.stderr], daemon=True).start()
            options = {"headers": {"Authorization": f"Bearer {secret}"}, "timeout": 300, "trust_env": False}
            with httpx.Client(base_url=f"{url_match[1]}/api", **options) as client:
                yield client, psutil.Process(server.pid)
        finally:
            server.terminate()
            server.wait()
            library.store.revoke_api_key(key.id)


def get_json(client: httpx.Client, route: str, **parameters: object) -> dict:
    query_parameters = {name: value for name, value in parameters.items() if value is not None}
    return client.get(route, params=query_parameters).raise_for_status().json()


def search_hybrid(client: httpx.Client, query: str, filters: Filters) -> list:
    """Return the hits of a search over REST. Exit if the server did not combine keyword and semantic search."""
    year_from, year_to = filters.year if isinstance(filters.year, tuple) else (filters.year, filters.year)
    other_filters = {name: getattr(filters, name) for name in ("corpus", "paper", "author", "category", "grade")}
    result = get_json(
        client, "search", query=query, year_from=year_from, year_to=year_to, type=filters.types, **other_filters
    )
    if result["items"] and (result["mode"] != "both" or result["unindexed"]):
        sys.exit(f"the server did not run a hybrid search: {result['note']}")
    return result["items"]


def run_latency_benchmark(options: argparse.Namespace) -> bool:
    """Time component reads and searches on each store, and return whether all targets are met."""
    papers, targets_met = SyntheticCorpus(options.converted, options.papers), []
    for location in options.locations:
        store_options = {"database_url": location} if "://" in location else {"home": Path(location).parent}
        with Library(**store_options) as library, run_server(library) as (client, _):
            print(f"{'PostgreSQL' if '://' in location else 'SQLite'}, {library.store.count_papers()} papers")
            rng, reads = random.Random(options.seed), []
            for index in rng.choices(range(papers.count), k=READ_COUNT):
                component = rng.choice(papers.real_documents[index % len(papers.real_documents)].components)
                reads.append({"paper": papers.get_paper_id(index), "component": component.id})
            get_json(client, "session")
            report_latency(
                "HTTP and authentication alone",
                [partial(get_json, client, "session")] * READ_COUNT,
                COMPONENT_TARGET_MS,
            )
            rest_calls = [partial(get_json, client, "component", **read) for read in reads]
            targets_met.append(report_latency("one component", rest_calls, COMPONENT_TARGET_MS))
            report_latency(
                "the same in Python", [partial(library.component, **read) for read in reads], COMPONENT_TARGET_MS
            )
            report_latency(
                "the first search, which loads", [partial(search_hybrid, client, "energy", Filters())] * 2, 1e9
            )
            for name, generate_query in build_query_generators(papers, rng).items():
                calls = [partial(search_hybrid, client, *generate_query()) for _ in range(SEARCH_COUNT)]
                targets_met.append(report_latency(name, calls, SEARCH_TARGET_MS))
            questions = [json.loads(line)["question"] for line in QUESTIONS_PATH.read_text("utf-8").splitlines()]
            calls = [partial(search_hybrid, client, question, Filters()) for question in questions]
            targets_met.append(report_latency("a full question", calls, SEARCH_TARGET_MS))
    return all(targets_met)


def upload_paper(client: httpx.Client, paper_directory: Path) -> str:
    """Upload one paper, or convert it again if it is already stored, and return its name in the store."""
    paths = [path for path in paper_directory.rglob("*") if path.is_file() and path.suffix != ".json"]
    files = [("files", (path.relative_to(paper_directory.parent).as_posix(), path.read_bytes())) for path in paths]

    def wait_for_outcome(response: httpx.Response) -> dict:
        batch_id = response.raise_for_status().json()["id"]
        while get_json(client, f"batches/{batch_id}")["status"] == "running":
            time.sleep(0.5)
        return get_json(client, f"batches/{batch_id}/items")["items"][0]

    item = wait_for_outcome(client.post("uploads", files=files))
    if item["fate"] == "unchanged":
        item = wait_for_outcome(client.post("reviews/rerun", json={"papers": [item["paper"]]}))
    if item["fate"] == "failed":
        sys.exit(f"{paper_directory.name}: {item['causes']}")
    return item["paper"]


def build_request_mix(document: dict) -> list[tuple[str, dict]]:
    """Return the routes and parameters of typical requests for `document`.

    Most are small reads and searches, as from agents; a few fetch whole documents and pages, as the Navigator does.
    """
    paper = {"paper": document["id"]}
    components = random.Random(0).choices(document["components"], k=10)
    read_requests = [
        (route, paper | {"component": component["id"]})
        for component in components
        for route in ("component", "read", "context")
    ]
    search_requests = [("search", {"query": " ".join(component["text"].split()[:8])}) for component in components]
    page_requests = [("page", paper | {"page": 1})] if document["source_stats"]["pdf"]["status"] == "used" else []
    return [
        *read_requests,
        *search_requests,
        *page_requests,
        ("document", paper),
        ("outline", paper),
        ("papers", {}),
        ("batches", {}),
    ]


def run_soak_test(options: argparse.Namespace) -> bool:
    """Upload papers under concurrent reads, and return whether no request failed and the store is intact."""
    paper_directories = itertools.cycle(sorted(path for path in options.papers_directory.iterdir() if path.is_dir()))
    requests, durations, failures, ingested, stop_event = [], [], Counter(), [], threading.Event()

    def add_next_paper() -> None:
        ingested.append(paper := upload_paper(client, next(paper_directories)))
        requests.extend(build_request_mix(get_json(client, "document", paper=paper)))

    def add_until_stopped() -> None:
        while not stop_event.is_set():
            add_next_paper()

    def read_until_stopped(seed: int) -> None:
        rng = random.Random(seed)
        with httpx.Client(
            base_url=client.base_url, headers=client.headers, timeout=300, trust_env=False
        ) as reader_client:
            while not stop_event.is_set():
                (route, parameters), start_time = rng.choice(requests), time.perf_counter()
                try:
                    if (response := reader_client.get(route, params=parameters)).is_error:
                        failures[f"{route}: {response.text}"] += 1
                except httpx.HTTPError as error:
                    failures[f"{route}: {error!r}"] += 1
                durations.append(1000 * (time.perf_counter() - start_time))

    with (
        tempfile.TemporaryDirectory() as home,
        Library(home=home, database_url=options.database) as library,
        run_server(library) as (client, server),
        ThreadPoolExecutor(options.readers + 1) as executor,
    ):
        add_next_paper()
        futures = [
            executor.submit(add_until_stopped),
            *(executor.submit(read_until_stopped, n) for n in range(options.readers)),
        ]
        print("seconds  papers  requests  failed  median ms  p95 ms  server MB  children MB")
        try:
            for sample in range(1, SAMPLE_COUNT + 1):
                first_index = len(durations)
                time.sleep(options.seconds / SAMPLE_COUNT)
                quantiles = statistics.quantiles(
                    durations[first_index:] * 2 or [math.nan] * 2, n=20, method="inclusive"
                )
                counts = (
                    f"{options.seconds * sample // SAMPLE_COUNT:7} {len(ingested):7} {len(durations):9} "
                    f"{failures.total():7}"
                )
                memory = f"{sum_rss_megabytes([server]):10} {sum_rss_megabytes(server.children(recursive=True)):12}"
                print(f"{counts} {quantiles[9]:10.0f} {quantiles[-1]:7.0f} {memory}", flush=True)
        finally:
            stop_event.set()
        for future in futures:
            future.result()
        problems = library.verify().faults
    print(*(f"{count} times {failure}" for failure, count in failures.most_common(10)), *problems, sep="\n")
    return not failures and not problems


def sum_rss_megabytes(processes: list[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total >> 20


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    subparsers = parser.add_subparsers(required=True)
    latency_parser, soak_parser = subparsers.add_parser("latency"), subparsers.add_parser("soak")
    latency_parser.add_argument("converted", type=Path)
    latency_parser.add_argument("locations", nargs="+")
    latency_parser.add_argument("--papers", type=int, default=10_000)
    latency_parser.add_argument("--seed", type=int, default=0, help="random seed of the reads and queries")
    latency_parser.set_defaults(run=run_latency_benchmark)
    soak_parser.add_argument("papers_directory", type=Path, metavar="PAPERS")
    soak_parser.add_argument("--seconds", type=lambda text: min(int(text), MAX_SOAK_SECONDS), default=180)
    soak_parser.add_argument("--readers", type=lambda text: min(int(text), MAX_READER_COUNT), default=50)
    soak_parser.add_argument("--database", metavar="URL", help="a dedicated PostgreSQL database")
    soak_parser.set_defaults(run=run_soak_test)
    options = parser.parse_args()
    os.environ.pop("UDOM_DATABASE_URL", None)  # only a store that was named is written to
    return not options.run(options)


if __name__ == "__main__":
    sys.exit(main())
