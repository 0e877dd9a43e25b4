"""`udom worker` and `udom cluster`."""

import json
import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from udom.cli.batches import run_batch_with_progress as show_batch
from udom.cli.library_context import exit_on_udom_error, open_cli_library
from udom.cli.options import Database, Home, Json, Tenant
from udom.cli.output import print_json, print_lines
from udom.cli.terminal import EXIT_USAGE, exit_with_error, print_message, write_stdout
from udom.text.display import format_columns, format_count, sanitize_line

Run = Annotated[str, typer.Argument(metavar="RUN", help="A batch's id, or 'last'.")]


def run_worker(
    roles: Annotated[
        list[str] | None, typer.Argument(metavar="ROLE", help="pdf, html, latex or fusion. Default: all.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option("--jobs", "-j", metavar="N", help="Tasks to run in parallel. Default: one per core.")
    ] = None,
    papers: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Papers in progress. Default: 2 per job; 5 if only fusion.")
    ] = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Address of /healthz and /metrics.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="Their port; 0 selects a free port.")] = 0,
    drain: Annotated[float, typer.Option(metavar="SECONDS", min=0, help="Time to finish tasks at shutdown.")] = 25,
    debug: Annotated[bool, typer.Option("--debug", help="Show the readers' output.")] = False,
    database: Database = None,
) -> None:
    """Run a cluster worker.

    The worker fetches tasks from NATS (UDOM_NATS_URL). It reads sources, fuses and grades papers, and stores them in
    PostgreSQL (UDOM_DATABASE_URL).

    Examples:
      udom worker
      udom worker pdf latex --jobs 8 --host 0.0.0.0 --port 9100

    On SIGTERM or Ctrl-C it finishes its current tasks; a second signal requeues them immediately.
    """
    from udom.cluster.messaging.streams import ROLES
    from udom.cluster.worker.service import Worker
    from udom.config import Settings
    from udom.telemetry.logs import configure_logging

    role_names = {name for argument in roles or ROLES for name in argument.lower().replace(",", " ").split()}
    role_names = {
        {"docling": "pdf", "ar5iv": "html"}.get(name, name) for name in role_names
    }  # aliases used in NATS subjects
    if not role_names or not role_names <= set(ROLES):
        exit_with_error(
            f"invalid roles {sorted(role_names - set(ROLES))}; choose roles from {', '.join(ROLES)}", EXIT_USAGE
        )
    with exit_on_udom_error():
        settings = Settings.load(jobs=jobs, database_url=database, debug=debug or None)
        service = Worker(settings, [role for role in ROLES if role in role_names], papers)
        configure_logging("info")
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(signal_number, lambda *_: service.request_shutdown())
        service.run_until_drained(host, port, drain)


def run_local_cluster(
    workers: Annotated[int, typer.Option(metavar="N", min=0, help="Number of workers to start.")] = 1,
    data_directory: Annotated[
        Path | None,
        typer.Option("--folder", metavar="DIR", help="The servers' data directory. Default: UDOM_HOME/cluster."),
    ] = None,
) -> None:
    """Run PostgreSQL, NATS and workers on this machine, until Ctrl-C.

    Examples:
      udom cluster up --workers 2
    """
    from udom.cluster.local.up import make_default_directory, run_cluster
    from udom.config import Settings

    with exit_on_udom_error(), suppress(KeyboardInterrupt):
        settings = Settings.load()
        jobs_per_worker = max(1, settings.jobs // max(1, workers))
        run_cluster(data_directory or make_default_directory(settings.home), workers, jobs_per_worker, print_message)


def show_cluster_status(as_json: Json = False) -> None:
    """List the workers, and every tenant's queued papers.

    Examples:
      udom cluster status
    """
    from udom.cluster.status import fetch_cluster_status as find_status
    from udom.config import Settings

    with exit_on_udom_error():
        cluster_status = find_status(Settings.load())
    if as_json:
        print_json(cluster_status)
        return
    workers = [
        [
            worker.name,
            ",".join(worker.roles),
            str(worker.jobs),
            str(worker.tasks),
            worker.last_error or ("draining" if worker.draining else "healthy"),
        ]
        for worker in cluster_status.workers
    ]
    batches = [[batch.tenant, batch.run, f"{batch.papers:,}"] for batch in cluster_status.batches]
    queued_reads = ", ".join(f"{count:,} {role}" for role, count in cluster_status.readings.items())
    lines = [
        *(
            format_columns([["Worker", "Roles", "Jobs", "Tasks", "State"], *workers])
            if workers
            else ["No worker is running."]
        ),
        "",
        *(format_columns([["Tenant", "Batch", "Papers left"], *batches]) if batches else ["No batch is waiting."]),
        "",
        f"Queued read tasks: {queued_reads}",
    ]
    print_lines(map(sanitize_line, lines))


def follow_batch(
    run: Run, as_json: Json = False, tenant: Tenant = None, home: Home = None, database: Database = None
) -> None:
    """Show a batch's progress until it ends, and write its report on this machine.

    Examples:
      udom cluster follow last
    """
    with open_cli_library(tenant, home, database) as library:
        show_batch(lambda listener: library.batches.follow_cluster_batch(run, listener), as_json=as_json)


def stop_batch(run: Run, tenant: Tenant = None, home: Home = None, database: Database = None) -> None:
    """Stop a batch. Papers that are already stored are kept.

    Examples:
      udom cluster stop run-20250301-093000-1a2b3c
    """
    with open_cli_library(tenant, home, database) as library:
        report = library.batches.stop(run)
    print_message(f"{report.id} has {report.status}, after {format_count(report.done, 'paper')}")


def print_event_schema() -> None:
    """Print the JSON Schema of the audit events on NATS.

    Examples:
      udom cluster schema > event.schema.json
    """
    from udom.cluster.events import build_event_schema

    write_stdout(json.dumps(build_event_schema(), indent=1).encode() + b"\n")
