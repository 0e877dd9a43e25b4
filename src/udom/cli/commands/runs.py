"""`udom runs` and `udom prune`."""

from typing import TYPE_CHECKING, Annotated

import typer

from udom.cli.batches import format_batch_item
from udom.cli.library_context import open_cli_library
from udom.cli.options import Database, Home, Json, Tenant
from udom.cli.output import print_json, print_lines
from udom.cli.terminal import print_message
from udom.text.display import format_columns, format_count, sanitize_line

if TYPE_CHECKING:
    from udom.ingest.report import Report


def show_runs(
    run: Annotated[str | None, typer.Argument(metavar="RUN", help="A batch's id, or 'last'.")] = None,
    papers: Annotated[bool, typer.Option("--papers", help="Show the status of each paper.")] = False,
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="List at most N batches.")] = 20,
    as_json: Json = False,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """List the batches, or show the report of one, even while it runs.

    Examples:
      udom runs
      udom runs last
      udom runs run-20250301-093000-1a2b3c --papers --json
    """
    from udom.ingest.batch_directory import format_report

    with open_cli_library(tenant, home, database) as library:
        batches = library.batches
        if papers:
            items = batches.list_items(run or "last")
            print_json(items) if as_json else print_lines(sanitize_line(format_batch_item(item)) for item in items)
        elif run:
            report = batches.report(run)
            print_json(report) if as_json else print_lines([format_report(report)])
        elif (reports := batches.list_reports(limit=limit)) and not as_json:
            print_lines(format_columns([["Run", "Status", "Corpus", "Papers"], *map(_build_report_row, reports)]))
        else:
            print_json(reports) if as_json else print_message("there is no batch yet")


def _build_report_row(report: Report) -> list[str]:
    from udom.ingest.batch_directory import format_report_summary

    return [report.id, report.status, sanitize_line(report.corpus or ""), format_report_summary(report)]


def prune_runs_and_cache(
    days: Annotated[float, typer.Option(metavar="N", min=0, help="Keep data from the last N days.")] = 30,
    runs: Annotated[bool, typer.Option("--runs", help="Only runs, and uploads that produced no paper.")] = False,
    cache: Annotated[bool, typer.Option("--cache", help="Only downloads, which all tenants share.")] = False,
    as_json: Json = False,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """Delete old runs and downloads.

    Deletes each run's record and directory. Papers and audit events are kept.

    Examples:
      udom prune
      udom prune --days 0 --cache
    """

    with open_cli_library(tenant, home, database) as library:
        pruned = library.batches.prune(days=days, runs=runs or not cache, cache=cache or not runs)
    counts = f"{format_count(pruned.runs, 'run')}, {format_count(pruned.uploads, 'upload')}"
    print_message(f"deleted {counts} and {pruned.cache_bytes / 1e6:,.1f} MB of downloads")
    if as_json:
        print_json(pruned)
