"""Convert a directory of papers with UDOM and its peers, score the results, and check them against a baseline."""

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import mean

from baseline import MetricsByRun, find_regressions, select_scores
from measures import find_invalid_spans, measure_documents
from tables import format_markdown_tables

FIDELITY_DIRECTORY = Path(__file__).resolve().parent / "fidelity"
SOURCE_PATTERNS = {"pdf": "paper.pdf", "html": "paper.html", "latex": "source.*gz"}
PEERS = {
    "pandoc-html": "html",
    "arxiv2md": "html",
    "docling-html": "html",
    "liteparse": "pdf",
    "pymupdf4llm": "pdf",
    "pdf-inspector": "pdf",
    "arxiv-md": "latex",
    "docling-latex": "latex",
    "pandoc-latex": "latex",
}
BEST_PEERS = ["pandoc-html", "liteparse", "arxiv-md"]  # one for each source
ALL_SOURCES = "UDOM, all sources"
# Each set is run on the papers that have its first source.
SOURCE_SETS = {ALL_SOURCES: ",".join(SOURCE_PATTERNS)} | {
    f"UDOM, {sources}": sources for sources in ("html,pdf", "latex,pdf", *SOURCE_PATTERNS)
}
QUICK_RUNS = {ALL_SOURCES, *(f"UDOM, {source}" for source in SOURCE_PATTERNS)}
# Each function takes a paper's HTML and the next paper's, and returns the corrupted HTML.
HTML_CORRUPTIONS: dict[str, Callable[[bytes, bytes], bytes]] = {
    "page cut to a third": lambda html, other_html: html[: len(html) // 3],
    "another paper's page": lambda html, other_html: other_html,
}


def find_papers_with_source(papers_directory: Path, source: str) -> list[Path]:
    return sorted(file.parent for file in papers_directory.glob(f"*/{SOURCE_PATTERNS[source]}"))


def convert_papers(paper_directories: list[Path], sources: str, output_directory: Path) -> float:
    """Run `udom convert` from `sources`, and return the CPU seconds per paper, including start-up.

    A paper that fails has no output, and so fails its facts. Exit if a document has an invalid span.
    """
    command = [
        sys.executable,
        "-m",
        "udom",
        "convert",
        *paper_directories,
        "-o",
        output_directory,
        "--sources",
        sources,
    ]
    before = os.times()
    if (status := subprocess.run(command, check=False).returncode) not in (0, 1):
        sys.exit(f"udom convert ended with status {status}")
    after = os.times()
    if violations := find_invalid_spans(output_directory):
        sys.exit("\n".join([f"Invalid spans with --sources {sources}:", *violations]))
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return seconds / len(paper_directories)


def run_for_json(*command: str | Path) -> dict:
    """Run `command`, and parse the last line of its output as JSON."""
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1])


def score_outputs(
    papers_directory: Path, output_directory: Path, source: str
) -> tuple[dict[str, float], dict[str, float]]:
    """Run judge.py, and return the summary metrics and the fidelity of each paper."""
    scores = run_for_json(
        sys.executable,
        FIDELITY_DIRECTORY / "judge.py",
        papers_directory,
        output_directory,
        "--having",
        source,
        "--json",
    )
    return {"papers": len(scores["papers"]), **scores["summary"]}, scores["papers"]


def run_udom(papers_directory: Path, work_directory: Path, quick: bool) -> MetricsByRun:
    """Convert and score the papers from each set of sources, and return the metrics of each run."""
    metrics: MetricsByRun = {}
    for name, sources in SOURCE_SETS.items():
        required_source = sources.partition(",")[0]
        if (paper_directories := find_papers_with_source(papers_directory, required_source)) and (
            name in QUICK_RUNS or not quick
        ):
            output_directory = work_directory / f"udom-{sources}"
            seconds = convert_papers(paper_directories, sources, output_directory)
            summary, fidelity_by_paper = score_outputs(papers_directory, output_directory, required_source)
            summary |= measure_documents(
                papers_directory, output_directory, fidelity_by_paper, with_pdf="pdf" in sources
            ) | {"cpu_seconds": round(seconds, 3)}
            metrics[name] = summary
            if name == ALL_SOURCES and not quick:
                metrics |= run_with_corrupted_html(papers_directory, work_directory, fidelity_by_paper)
    return metrics


def copy_markdown_by_pdf_hash(paper_directories: list[Path], output_directory: Path) -> None:
    """Copy the Markdown of the document that has each paper's PDF to `output_directory`/NAME.md, for judge.py.

    Another paper's HTML page is converted as a separate paper, and then neither output has the directory's name.
    """
    names_by_hash = {
        hashlib.sha256((directory / SOURCE_PATTERNS["pdf"]).read_bytes()).hexdigest(): directory.name
        for directory in paper_directories
    }
    for path in output_directory.glob("*/document.json"):
        if name := names_by_hash.get(json.loads(path.read_bytes())["source_stats"]["pdf"]["sha256"]):
            shutil.copyfile(path.with_suffix(".md"), output_directory / f"{name}.md")


def run_with_corrupted_html(
    papers_directory: Path, work_directory: Path, baseline_fidelity: dict[str, float]
) -> MetricsByRun:
    """Return the fidelity that papers lose when their HTML page is corrupted and their other sources are intact."""
    paper_directories = [
        directory
        for directory in find_papers_with_source(papers_directory, "html")
        if directory.name in baseline_fidelity
    ]
    if len(paper_directories) < 2:
        return {}
    metrics: MetricsByRun = {}
    for index, (name, corrupt) in enumerate(HTML_CORRUPTIONS.items()):
        copies_directory, output_directory = (
            work_directory / f"corrupted-{index}",
            work_directory / f"udom-corrupted-{index}",
        )
        for directory, next_directory in zip(
            paper_directories, paper_directories[1:] + paper_directories[:1], strict=True
        ):
            (copy_directory := copies_directory / directory.name).mkdir(parents=True)
            for file in (
                directory / "facts.json",
                directory / SOURCE_PATTERNS["pdf"],
                *directory.glob(SOURCE_PATTERNS["latex"]),
            ):
                shutil.copyfile(file, copy_directory / file.name)
            (copy_directory / SOURCE_PATTERNS["html"]).write_bytes(
                corrupt(
                    *(
                        (page_directory / SOURCE_PATTERNS["html"]).read_bytes()
                        for page_directory in (directory, next_directory)
                    )
                )
            )
        copy_directories = find_papers_with_source(copies_directory, "html")
        convert_papers(copy_directories, ",".join(SOURCE_PATTERNS), output_directory)
        copy_markdown_by_pdf_hash(copy_directories, output_directory)
        losses = [
            baseline_fidelity[paper] - score
            for paper, score in score_outputs(copies_directory, output_directory, "html")[1].items()
        ]
        metrics[f"UDOM, {name}"] = {"mean_loss": round(mean(losses), 2), "worst_loss": round(max(losses), 2)}
    return metrics


def run_peers(papers_directory: Path, work_directory: Path, peers: list[str]) -> MetricsByRun:
    metrics: MetricsByRun = {}
    for peer in (peer for peer in peers if find_papers_with_source(papers_directory, PEERS[peer])):
        seconds = run_for_json(
            "uv", "run", "--quiet", FIDELITY_DIRECTORY / "peers.py", peer, papers_directory, work_directory / peer
        )["cpu_seconds"]
        metrics[peer] = score_outputs(papers_directory, work_directory / peer, PEERS[peer])[0]
        if seconds:
            metrics[peer]["cpu_seconds"] = round(mean(seconds.values()), 3)
    return metrics


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("papers", type=Path, metavar="PAPERS", help="a directory of papers, each with its facts.json")
    parser.add_argument(
        "--peers",
        nargs="*",
        choices=PEERS,
        default=BEST_PEERS,
        help="CPU ratios are to the first (default: %(default)s)",
    )
    parser.add_argument("--quick", action="store_true", help="only all sources and each one alone; no peers, no timing")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the outputs in this new directory")
    baseline_options = parser.add_mutually_exclusive_group()
    baseline_options.add_argument(
        "--check", type=Path, metavar="BASELINE", help="exit with 1 if a metric is worse than stored"
    )
    baseline_options.add_argument("--write", type=Path, metavar="BASELINE", help="store this run's metrics")
    arguments = parser.parse_args()
    if arguments.quick:
        if arguments.write:
            parser.error("--write needs a full run, not --quick")
        arguments.peers = []
    if not find_papers_with_source(arguments.papers, "pdf"):
        parser.error(f"no directory in {arguments.papers} contains a paper.pdf")
    for directory in {
        directory for source in SOURCE_PATTERNS for directory in find_papers_with_source(arguments.papers, source)
    }:
        if not (directory / "facts.json").exists():
            parser.error(f"{directory} has no facts.json; make it with fidelity/facts.py")
    if arguments.keep and arguments.keep.exists():
        parser.error(f"{arguments.keep} exists, and old outputs in it would be scored")
    arguments.setting = {
        "papers": [directory.name for directory in find_papers_with_source(arguments.papers, "pdf")],
        "cpu_ratio_to": next(iter(arguments.peers), None),
    }
    if arguments.check:
        if not arguments.check.is_file():
            parser.error(f"there is no baseline at {arguments.check}; make it with --write")
        arguments.stored = json.loads(arguments.check.read_text("utf-8"))
        if arguments.stored["papers"] != arguments.setting["papers"]:
            parser.error(f"{arguments.check} was measured on other papers")
        if arguments.quick:
            arguments.stored["figures"] = select_scores(arguments.stored["figures"], QUICK_RUNS)
        elif (peer := arguments.stored["cpu_ratio_to"]) and peer != arguments.setting["cpu_ratio_to"]:
            parser.error(f"the CPU ratios in {arguments.check} are to {peer}; name it first in --peers")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as temporary_directory:
        work_directory = arguments.keep or Path(temporary_directory)
        peer_metrics = run_peers(arguments.papers, work_directory, arguments.peers)
        udom_metrics = run_udom(arguments.papers, work_directory, arguments.quick)
    if reference_cpu_seconds := peer_metrics.get(arguments.setting["cpu_ratio_to"], {}).get("cpu_seconds"):
        for metrics in (udom_metrics | peer_metrics).values():
            if "cpu_seconds" in metrics:
                metrics["cpu_ratio"] = round(metrics["cpu_seconds"] / reference_cpu_seconds, 2)
    print(format_markdown_tables(udom_metrics | peer_metrics))
    if arguments.write:
        arguments.write.write_text(json.dumps(arguments.setting | {"figures": udom_metrics}, indent=1) + "\n", "utf-8")
    if arguments.check and (regression_messages := find_regressions(arguments.stored["figures"], udom_metrics)):
        sys.exit("\n".join(["Worse than the baseline:", *regression_messages]))


if __name__ == "__main__":
    main()
