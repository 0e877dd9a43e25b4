"""Fuzz UDOM's parsers with mutated excerpts of papers. Exit with 1 on a crash, a hang or a sandbox violation."""

import argparse
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random

from cases import Case
from mutations import minimize_case
from seeds import SeedCorpus
from supervisor import Supervisor
from targets import TARGETS, FuzzEnvironment, FuzzTarget


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python benchmarks/fuzz", description=__doc__)
    parser.add_argument("papers", type=Path, help="a directory with LaTeX sources at any depth, as files or archives")
    parser.add_argument("--runs", type=int, default=100_000, help="total, divided among the parsers")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--seconds", type=float, default=10, help="CPU timeout of one run")
    parser.add_argument("--megabytes", type=int, default=2048, help="memory limit of the whole process")
    parser.add_argument(
        "--finds", type=Path, dest="failure_directory", help="a directory for the minimized input of each failure"
    )
    parser.add_argument("--database-url", help="an empty PostgreSQL database to search instead of SQLite")
    return parser.parse_args()


def save_case(case: Case, directory: Path) -> None:
    for name, data in case.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(data)


def fuzz_target(
    name: str,
    target: FuzzTarget,
    run_count: int,
    environment: FuzzEnvironment,
    supervisor: Supervisor,
    options: argparse.Namespace,
) -> int:
    """Run `target` on `run_count` generated cases, print each distinct failure once, and return the failure count."""

    def find_failure(case: Case) -> str | None:
        if target.needs_files:
            environment.write_case(case)
        return supervisor.find_failure(lambda: target.run_case(case, environment))

    failure_counts: Counter[str] = Counter()
    for index in range(run_count):
        case = target.generate_case(Random(f"{options.seed} {name} {index}"), environment.seeds)
        if failure := find_failure(case):
            failure_counts[failure] += 1
            if failure_counts[failure] == 1:
                print(f"{name} {index}: {failure}", flush=True)
                if options.failure_directory:
                    minimized = case if failure.startswith("hang") else minimize_case(case, find_failure)
                    save_case(minimized, options.failure_directory / f"{name}-{options.seed}-{index}")
    return failure_counts.total()


def main() -> int:
    options = parse_arguments()
    seeds = SeedCorpus(options.papers)
    if not seeds.papers:
        sys.exit(f"{options.papers} contains no LaTeX source")
    total_weight = sum(TARGETS[name].weight for name in options.only)
    table_rows, total_failure_count = ["| Parser | Runs | Failed | CPU s |", "|---|---|---|---|"], 0
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        FuzzEnvironment(seeds, Path(temporary_directory), options.database_url) as environment,
    ):
        supervisor = Supervisor(environment.paper_directory, options.seconds, options.megabytes)
        for name in options.only:
            run_count, start = options.runs * TARGETS[name].weight // total_weight, time.process_time()
            failure_count = fuzz_target(name, TARGETS[name], run_count, environment, supervisor, options)
            table_rows.append(f"| {name} | {run_count:,} | {failure_count} | {time.process_time() - start:.0f} |")
            total_failure_count += failure_count
    print(*table_rows, sep="\n")
    return 1 if total_failure_count else 0


sys.exit(main())
