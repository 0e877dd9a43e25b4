"""Time conversion against the peers, and check the speed and memory targets. See docs/performance.md.

    python benchmarks/speed.py PAPERS [--only peers jobs start length]

PAPERS is as for run.py. The exit status is 1 if a target is missed. It runs on Linux and macOS.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pypdfium2
from long_papers import concatenate_papers, repeat_paper
from run import FIDELITY_DIRECTORY, find_papers_with_source, run_for_json

UDOM_COMMAND = [sys.executable, "-m", "udom"]
SAMPLE_DIRECTORY = Path(__file__).resolve().parents[1] / "examples" / "sample"
STARTUP_SAMPLE_COUNT = 9
MIN_CONVERTED_RATIO = 0.95


class ProcessCost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float  # of the largest process


class Metric(NamedTuple):
    """A measured value, with the range that meets its target."""

    name: str
    value: float
    minimum: float = 0
    maximum: float = float("inf")


# A process inherits its parent's peak memory, so a small launcher process starts the command.
LAUNCHER_CODE = """
import os, subprocess, sys, time
start_time = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
seconds = time.perf_counter() - start_time
print(os.waitstatus_to_exitcode(status), seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def measure_command(*command: str | Path, allowed_statuses: tuple[int, ...] = (0,)) -> ProcessCost:
    """Run `command`, and return its elapsed time, CPU time and peak memory."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("UDOM_")}
    process = subprocess.run(
        [sys.executable, "-c", LAUNCHER_CODE, *command], capture_output=True, env=environment, check=True
    )
    status, seconds, cpu_seconds, max_rss = map(float, process.stdout.split())
    if status not in allowed_statuses:
        sys.exit(f"command exited with status {status:.0f}: {' '.join(map(str, command))}")
    return ProcessCost(seconds, cpu_seconds, max_rss * (1 if sys.platform == "darwin" else 1024) / 1e6)


def measure_conversion(paper_directories: list[Path], *options: str) -> ProcessCost:
    with tempfile.TemporaryDirectory() as output_directory:
        conversion_cost = measure_command(
            *UDOM_COMMAND, "convert", *paper_directories, "-o", output_directory, *options, allowed_statuses=(0, 1)
        )
        # An empty page is correctly rejected, but many rejections would look like speed.
        if len(list(Path(output_directory).glob("*/document.json"))) < MIN_CONVERTED_RATIO * len(paper_directories):
            sys.exit(
                f"fewer than {MIN_CONVERTED_RATIO:.0%} of the papers in {paper_directories[0].parent} were converted"
            )
        return conversion_cost


def measure_peer_cpu_seconds(peer_name: str, papers_directory: Path) -> float:
    """Return the mean CPU seconds per paper of the converter `peer_name`."""
    with tempfile.TemporaryDirectory() as output_directory:
        seconds = run_for_json(
            "uv", "run", "--quiet", FIDELITY_DIRECTORY / "peers.py", peer_name, papers_directory, output_directory
        )["cpu_seconds"]
    return statistics.mean(seconds.values())


def measure_against_peers(papers_directory: Path) -> Iterator[Metric]:
    """Yield the CPU seconds per paper of UDOM and its peers, and their ratios."""
    html_papers, pdf_papers = (
        find_papers_with_source(papers_directory, "html"),
        find_papers_with_source(papers_directory, "pdf"),
    )
    html_seconds = measure_conversion(html_papers, "--sources", "html", "--jobs", "1").cpu_seconds / len(html_papers)
    yield Metric("CPU s a paper: HTML alone", html_seconds)
    yield Metric("CPU s a paper: pandoc", pandoc_seconds := measure_peer_cpu_seconds("pandoc-html", papers_directory))
    yield Metric("HTML alone over pandoc", html_seconds / pandoc_seconds, maximum=0.5)
    yield Metric(
        "CPU s a paper: all sources",
        fused_seconds := measure_conversion(pdf_papers, "--jobs", "1").cpu_seconds / len(pdf_papers),
    )
    for name, maximum in (("liteparse", 7), ("pymupdf4llm", 0.1)):
        yield Metric(f"CPU s a paper: {name}", peer_seconds := measure_peer_cpu_seconds(name, papers_directory))
        yield Metric(f"All sources over {name}", fused_seconds / peer_seconds, maximum=maximum)


def measure_job_scaling(papers_directory: Path) -> Iterator[Metric]:
    """Yield the throughput with one job and with two, and their ratio."""
    paper_directories = find_papers_with_source(papers_directory, "pdf")
    one_job_seconds, two_job_seconds = (
        measure_conversion(paper_directories, "--jobs", count).seconds for count in "12"
    )
    yield Metric("Papers an hour, one job", 3600 * len(paper_directories) / one_job_seconds)
    yield Metric("Papers an hour, two jobs", 3600 * len(paper_directories) / two_job_seconds)
    yield Metric("Two jobs over one", one_job_seconds / two_job_seconds, minimum=1.8)


def measure_startup(_: Path) -> Iterator[Metric]:
    """Yield the median start-up time of the import and of short commands."""
    with tempfile.TemporaryDirectory() as home:
        measure_command(*UDOM_COMMAND, "ingest", SAMPLE_DIRECTORY, "--home", home)
        for name, command, maximum in (
            ("python -c pass", [sys.executable, "-c", "pass"], float("inf")),
            ("import udom", [sys.executable, "-c", "import udom"], 0.2),
            ("udom --help", [*UDOM_COMMAND, "--help"], 0.2),
            ("udom show", [*UDOM_COMMAND, "show", "sample", "eq:1", "--home", home], 0.5),
        ):
            yield Metric(
                f"Seconds: {name}",
                statistics.median(measure_command(*command).seconds for _ in range(STARTUP_SAMPLE_COUNT)),
                maximum=maximum,
            )


def measure_length_scaling(papers_directory: Path) -> Iterator[Metric]:
    """Yield how CPU time and memory grow with a paper's length. Each paper is converted by a separate command."""
    by_pages = sorted(
        find_papers_with_source(papers_directory, "pdf"),
        key=lambda directory: len(pypdfium2.PdfDocument(directory / "paper.pdf")),
    )
    with_html = [directory for directory in by_pages if directory in find_papers_with_source(papers_directory, "html")]
    with_all_sources = [
        directory for directory in with_html if directory in find_papers_with_source(papers_directory, "latex")
    ]
    median_paper, middle = with_all_sources[len(with_all_sources) // 2], len(with_html) // 2
    median_ten = with_html[max(middle - 5, 0) : middle + 5]
    costs = {
        directory: measure_conversion([directory]) for directory in (with_all_sources[0], median_paper, by_pages[-1])
    }
    for name, directory in (("shortest", with_all_sources[0]), ("median", median_paper), ("longest", by_pages[-1])):
        name = f"{name} paper ({len(pypdfium2.PdfDocument(directory / 'paper.pdf'))} pages)"
        yield Metric(f"CPU s: {name}", costs[directory].cpu_seconds)
        yield Metric(
            f"MB: {name}", costs[directory].peak_megabytes, maximum=400 if directory == median_paper else float("inf")
        )
    mean_cost = ProcessCost(
        *map(
            statistics.mean,
            zip(*(measure_conversion([paper], "--sources", "pdf,html") for paper in median_ten), strict=True),
        )
    )
    with tempfile.TemporaryDirectory() as temporary_directory:
        for name, long_cost, short_cost in (
            (
                "the median paper repeated ten times",
                measure_conversion([repeat_paper(median_paper, 10, Path(temporary_directory) / "one")]),
                costs[median_paper],
            ),
            (
                f"{len(median_ten)} papers as one, PDF and HTML",
                measure_conversion([concatenate_papers(median_ten, Path(temporary_directory) / "many")]),
                mean_cost,
            ),
        ):
            yield Metric(f"CPU over one: {name}", long_cost.cpu_seconds / short_cost.cpu_seconds, maximum=12)
            yield Metric(f"Memory over one: {name}", long_cost.peak_megabytes / short_cost.peak_megabytes, maximum=12)


def main() -> int:
    benchmarks = {
        "peers": measure_against_peers,
        "jobs": measure_job_scaling,
        "start": measure_startup,
        "length": measure_length_scaling,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("papers", type=Path)
    parser.add_argument("--only", nargs="+", choices=benchmarks, default=list(benchmarks))
    options, has_missed_target = parser.parse_args(), False
    for benchmark_name in options.only:
        for name, value, minimum, maximum in benchmarks[benchmark_name](options.papers):
            is_met = minimum <= value <= maximum
            print(f"{name:60}{value:10.3f}{'' if is_met else '  MISSED'}", flush=True)
            has_missed_target |= not is_met
    return has_missed_target


if __name__ == "__main__":
    sys.exit(main())
