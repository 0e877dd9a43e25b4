"""Measure the CPU overhead of storing on both databases, and whether memory grows with the batch size.

    python benchmarks/ingest.py PAPERS

PAPERS has one directory for each paper, with a `paper.html` among its sources. The exit status is 1 if a target is
missed. PostgreSQL's server programs must be installed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from udom.config import Settings
from udom.conversion.api import get_shared_pool
from udom.conversion.converter import Converter
from udom.store import Store
from udom.tools.management.batches import Batches

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support.databases import PostgresServer

MAX_STORING_CPU_RATIO = 0.15
MAX_MEMORY_GROWTH_RATIO = 1.15  # what the allocator and the databases' caches may add
SMALL_BATCH_SIZE, DISTINCT_PAGE_COUNT = 40, 10


def sum_cpu_seconds(processes: list[psutil.Process]) -> float:
    """Return the total CPU seconds of `processes`, including their children that have exited."""
    total = 0.0
    for process in processes:
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def measure_cpu_seconds(action: Callable[[], object], server: psutil.Process | None = None) -> tuple[float, float]:
    """Call `action`, and return the CPU seconds of the subprocesses, and of this process and `server` together."""

    def sample_cpu_seconds() -> tuple[float, float]:
        times = os.times()
        subprocess_seconds = times.children_user + times.children_system + sum_cpu_seconds(psutil.Process().children())
        return subprocess_seconds, times.user + times.system + sum_cpu_seconds(
            [server, *server.children()] if server else []
        )

    before = sample_cpu_seconds()
    action()
    subprocess_seconds, other_seconds = (
        after - earlier for after, earlier in zip(sample_cpu_seconds(), before, strict=True)
    )
    return subprocess_seconds, other_seconds


def convert_without_storing(papers_directory: Path, settings: Settings) -> None:
    converter = Converter(settings, get_shared_pool(settings))
    for _ in converter.map_concurrently(converter.convert_paper, converter.resolve_inputs([papers_directory])):
        pass


def check_storing_overhead(
    database_name: str,
    papers_directory: Path,
    settings: Settings,
    conversion_seconds: tuple[float, float],
    server: psutil.Process | None = None,
) -> bool:
    """Ingest the papers, and return whether all are stored intact and within `MAX_STORING_CPU_RATIO`.

    The subprocesses do the same work with or without a store, so only the other CPU time is compared, which is far less
    noisy.
    """
    with Store(settings.store_location) as store:
        store.list_papers()  # creates the tables
        batches = Batches(store, settings)
        storing_seconds = (
            measure_cpu_seconds(lambda: batches.ingest(papers_directory, corpus="shared"), server)[1]
            - conversion_seconds[1]
        )
        report, stored, problems = batches.report("last"), store.list_papers(), store.verify_integrity().faults
        searchable_count = sum(
            paper.id in {hit.paper for hit in store.search_keywords(build_search_query(store, paper.name))}
            for paper in stored
        )
    print(
        f"{database_name}: {len(stored)} of {report.total} papers stored, {len(problems)} integrity errors, "
        f"{searchable_count} found by keyword search;"
        f" CPU {sum(conversion_seconds):.1f} s converting, {storing_seconds:.1f} s storing: "
        f"{storing_seconds / sum(conversion_seconds):.1%}"
    )
    return (
        report.ok
        and not problems
        and searchable_count == len(stored)
        and storing_seconds <= MAX_STORING_CPU_RATIO * sum(conversion_seconds)
    )


def build_search_query(store: Store, paper_name: str) -> str:
    """Return the first words of the longest paragraph of a stored paper."""
    texts = (
        component.text for component in store.load_document(paper_name).components if component.type == "paragraph"
    )
    return " ".join([word for word in max(texts, key=len).split() if word.isalpha()][:12])


def measure_peak_megabytes(papers_directory: Path, paper_count: int, temporary_directory: Path) -> float:
    """Return the peak memory of `udom ingest` on `paper_count` uniquely named links to a few HTML pages."""
    pages, input_directory = (
        sorted(papers_directory.glob("*/paper.html"))[:DISTINCT_PAGE_COUNT],
        temporary_directory / f"pages-{paper_count}",
    )
    input_directory.mkdir()
    for index in range(paper_count):
        (input_directory / f"copy-{index}.html").symlink_to(pages[index % len(pages)].resolve())
    command = [
        sys.executable,
        "-m",
        "udom",
        "ingest",
        input_directory,
        "--home",
        temporary_directory / f"home-{paper_count}",
    ]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("UDOM_")}
    peak = 0
    with psutil.Popen(command, stderr=subprocess.DEVNULL, env=environment | {"UDOM_RETRIES": "0"}) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.05)
    if process.returncode:
        sys.exit(f"the batch of {paper_count} pages failed")
    return peak / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("papers", type=Path)
    parser.add_argument("--only", choices=["storing", "memory"])
    parser.add_argument("--home", type=Path, help="an empty directory in which to keep the SQLite store")
    arguments, targets_met = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as directory_name:
        temporary_directory = Path(directory_name)
        # Settings() ignores the UDOM_* variables, so no store in use is touched.
        if arguments.only != "memory":
            settings = Settings(home=arguments.home or temporary_directory / "sqlite")
            conversion_seconds = measure_cpu_seconds(lambda: convert_without_storing(arguments.papers, settings))
            targets_met.append(check_storing_overhead("SQLite", arguments.papers, settings, conversion_seconds))
            with PostgresServer(settings=()) as server:
                process = psutil.Process(int((server.data_directory / "postmaster.pid").read_text().split()[0]))
                settings = Settings(home=temporary_directory / "postgres", database_url=server.create_database())
                targets_met.append(
                    check_storing_overhead("PostgreSQL", arguments.papers, settings, conversion_seconds, process)
                )
        if arguments.only != "storing":
            small_batch_mb, large_batch_mb = (
                measure_peak_megabytes(arguments.papers, count, temporary_directory)
                for count in (SMALL_BATCH_SIZE, 10 * SMALL_BATCH_SIZE)
            )
            print(
                f"Memory: {small_batch_mb:.0f} MB for {SMALL_BATCH_SIZE} papers, "
                f"{large_batch_mb:.0f} MB for {10 * SMALL_BATCH_SIZE}"
            )
            targets_met.append(large_batch_mb <= MAX_MEMORY_GROWTH_RATIO * small_batch_mb)
    return 0 if all(targets_met) else 1


if __name__ == "__main__":
    sys.exit(main())
