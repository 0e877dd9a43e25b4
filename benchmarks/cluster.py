"""Benchmark fault tolerance, throughput and bottlenecks of the cluster, on real NATS and PostgreSQL servers.

python benchmarks/cluster.py survival
python benchmarks/cluster.py throughput PAPERS
python benchmarks/cluster.py simulation
"""

import argparse
import math
import os
import shutil
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import fmean

import psycopg

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from support.clusters import Cluster, get_paper_digests, measure_cpu_seconds  # noqa: E402
from support.databases import PostgresServer  # noqa: E402
from support.survival import run_survival_scenario  # noqa: E402

from udom.store import Store  # noqa: E402

SECONDS_PER_HOUR = 3600


def write_sample_variants(directory, count):
    """Write `count` copies of the sample paper into `directory`, and return `directory`.

    Each copy has a unique label in its sources, so that no two documents are equal.
    """
    for index in range(count):
        paper_directory = shutil.copytree(ROOT / "examples" / "sample", directory / f"paper{index:04}")
        main_tex, heading = paper_directory / "source" / "main.tex", r"\section{Introduction}"
        main_tex.write_text(main_tex.read_text().replace(heading, rf"{heading}\label{{sec:{directory.name}{index}}}"))
        for name, comment in (("paper.pdf", f"%{index}\n"), ("paper.html", f"<!-- {index} -->")):
            with (paper_directory / name).open("a") as stream:
                stream.write(comment)
    return directory


def wait_for_success(command):
    """Wait for `command`, and exit with its output if it failed."""
    if command.wait():
        sys.exit(f"udom failed:\n{command.output[-2000:]}")


def run_survival_benchmark(directory, postgres, count):
    """Ingest `count` papers while injecting failures, and return whether every check has its expected value."""
    papers = write_sample_variants(directory / "papers", count)
    with Cluster(directory, postgres.create_database(), nodes=3, nats_patience=10, jobs=1) as cluster:
        checks = run_survival_scenario(cluster, postgres, papers, count)
    for name, (actual, expected) in checks.items():
        print(f"{name}: {actual}" + ("" if actual == expected else f", NOT {expected}"))
    return all(actual == expected for actual, expected in checks.values())


def read_cpu_seconds(cluster, postgres):
    """Return the CPU seconds used so far, by part of the cluster.

    Commands that have exited are attributed to the submitter.
    """
    postmaster_pid = int((postgres.data_directory / "postmaster.pid").read_text().split()[0])
    return Counter(
        workers=sum(measure_cpu_seconds(command.pid) for command in cluster.commands if command.returncode is None),
        submitter=sum(os.times()[2:4]),
        NATS=sum(measure_cpu_seconds(node.process.pid) for node in cluster.nodes),
        PostgreSQL=measure_cpu_seconds(postmaster_pid),
    )


def measure_cost(cluster, postgres, action):
    """Call `action`, and return the elapsed seconds and the CPU seconds by part of the cluster."""
    cpu_before, start_time = read_cpu_seconds(cluster, postgres), time.monotonic()
    action()
    return time.monotonic() - start_time, read_cpu_seconds(cluster, postgres) - cpu_before


def run_throughput_benchmark(directory, postgres, papers, rounds):
    """Compare cluster and local ingest speed on `papers`, and return whether both store the same bytes.

    Both runs store in PostgreSQL, and both include the start-up of their reader processes.
    """
    results = {"local": [], "cluster": []}
    for index in range(rounds):
        with (
            Cluster(directory / str(index), postgres.create_database()) as cluster,
            Store(url := postgres.create_database()) as local_store,
        ):
            for store in (local_store, cluster.store):
                store.list_batches()  # creates the tables
            results["local"].append(
                measure_cost(
                    cluster,
                    postgres,
                    lambda: cluster.start_command("ingest", papers, nats_url="", database_url=url).wait(),
                )
            )
            cluster.start_command("worker").wait_for_output("works as")
            results["cluster"].append(
                measure_cost(cluster, postgres, lambda: cluster.start_command("ingest", papers).wait())
            )
            local_digests, cluster_digests = get_paper_digests(local_store), get_paper_digests(cluster.store)
    print(
        f"{len(local_digests)} papers, "
        f"{sum(cluster_digests.get(name) == local_digests[name] for name in local_digests)} with the same bytes "
        "in both"
    )
    fastest_runs = {name: min(runs, key=lambda run: run[0]) for name, runs in results.items()}
    for name, (seconds, cpu) in fastest_runs.items():
        cpu_breakdown = ", ".join(f"{part} {value:.1f}" for part, value in cpu.items())
        print(
            f"{name}: {len(local_digests) / seconds * SECONDS_PER_HOUR:,.0f} papers an hour, "
            f"{cpu.total():.1f} CPU s ({cpu_breakdown})"
        )
    (local_seconds, local_cpu), (seconds, cpu) = fastest_runs.values()
    print(
        f"the cluster has {local_seconds / seconds:.0%} of the throughput; by CPU {local_cpu.total() / cpu.total():.0%}"
    )
    return cluster_digests == local_digests


def ingest_and_sample_writes(cluster, postgres, papers_directory, samples):
    """Ingest `papers_directory`, and append to `samples` every 50 ms whether a transaction is writing.

    A tenant has one writer at a time.
    """
    submitter = cluster.start_command("ingest", papers_directory)
    with psycopg.connect(postgres.get_url(), autocommit=True) as connection:
        while submitter.poll() is None:
            samples += connection.execute("SELECT count(backend_xid) > 0 FROM pg_stat_activity").fetchone()
            time.sleep(0.05)
    wait_for_success(submitter)


def run_simulation_benchmark(directory, postgres, workers, count):
    """Print the cluster's throughput and bottlenecks with `workers` workers whose readers are simulated.

    The readers sleep, then return the sample paper's recorded results. NATS, fusion and the store are real.
    """
    from sleeping_readers import SLEEP_SECONDS, WORKER_SETUP_CODE, record_parse_results

    record_parse_results(ROOT / "examples" / "sample", directory)
    with Cluster(directory, postgres.create_database(), jobs=1, retries=0) as cluster:
        for worker in [
            cluster.start_command("worker", prelude=WORKER_SETUP_CODE.format(directory=str(directory)))
            for _ in range(workers)
        ]:
            worker.wait_for_output("works as")
        (directory / "scale").write_text("0.1")
        wait_for_success(
            cluster.start_command("ingest", write_sample_variants(directory / "warmup", workers))
        )  # starts the workers' subprocesses
        idle_seconds, idle_cpu = measure_cost(cluster, postgres, lambda: time.sleep(10))
        print(
            f"with no batch, the cluster uses {idle_cpu.total() / idle_seconds:.2f} cores, which the CPU times exclude"
        )
        print("| Sleep a paper | Papers an hour | Of the sleeps' limit | Writing, ms a paper | CPU ms a paper |")
        print("|---|---|---|---|---|")
        for index, scale in enumerate((1, 0.25, 0)):
            (directory / "scale").write_text(str(scale))
            papers_directory, samples = write_sample_variants(directory / f"round{index}", count), []
            seconds, cpu = measure_cost(
                cluster, postgres, partial(ingest_and_sample_writes, cluster, postgres, papers_directory, samples)
            )
            cpu -= {part: value * seconds / idle_seconds for part, value in idle_cpu.items()}
            sleep_seconds, papers_per_second = scale * sum(SLEEP_SECONDS.values()), count / seconds
            utilization, write_seconds = (
                f"{papers_per_second * sleep_seconds / workers:.0%}" if sleep_seconds else "-",
                fmean(samples) / papers_per_second,
            )
            cpu_breakdown = ", ".join(f"{part} {value / count * 1000:.0f}" for part, value in cpu.items())
            print(
                f"| {sleep_seconds:.3g} s | {papers_per_second * SECONDS_PER_HOUR:,.0f} | {utilization} | "
                f"{write_seconds * 1000:.0f} | {cpu_breakdown} |",
                flush=True,
            )
            if scale == 1:  # at a smaller `scale`, the write time is mostly waiting for a CPU core
                seconds_per_paper = {"one tenant's writer": write_seconds}
                seconds_per_paper |= {
                    f"one core of {part}": cpu[part] / count for part in ("PostgreSQL", "NATS", "submitter")
                }
    for name, seconds in seconds_per_paper.items():
        print(f"{name} would allow {SECONDS_PER_HOUR / seconds if seconds else math.inf:,.0f} papers an hour")
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    subparsers = parser.add_subparsers(required=True)
    (subparser := subparsers.add_parser("survival")).set_defaults(run=run_survival_benchmark)
    subparser.add_argument("--count", type=int, default=200)
    (subparser := subparsers.add_parser("throughput")).set_defaults(run=run_throughput_benchmark)
    subparser.add_argument("papers", type=Path, help="a directory of papers")
    subparser.add_argument("--rounds", type=int, default=1)
    (subparser := subparsers.add_parser("simulation")).set_defaults(run=run_simulation_benchmark)
    subparser.add_argument("--workers", type=int, default=50)
    subparser.add_argument("--count", type=int, default=150)
    parser.add_argument("--keep", type=Path, help="a directory for the logs")
    options = vars(parser.parse_args())
    run, log_directory = options.pop("run"), options.pop("keep")
    with tempfile.TemporaryDirectory() as directory, PostgresServer(settings=["max_connections=300"]) as postgres:
        sys.exit(0 if run(log_directory or Path(directory), postgres, **options) else 1)


if __name__ == "__main__":
    main()
