"""Progress and summary output for the commands that run a batch."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from udom.cli.output import print_json
from udom.cli.terminal import EXIT_FAILURE, exit_with_error, print_message, show_progress
from udom.text.display import format_count, truncate_text

if TYPE_CHECKING:
    from udom.ingest.batch import ProgressListener
    from udom.ingest.report import Item, Report

_TITLE_WIDTH = 60


def run_batch_with_progress(run_batch: Callable[[ProgressListener], Report], *, as_json: bool) -> None:
    """Call `run_batch`, printing each paper as it is committed; then print a summary and set the exit status."""
    from udom.ingest.batch import ProgressListener
    from udom.ingest.batch_directory import format_report_summary

    class ConsoleListener(ProgressListener):
        def on_batch_started(self, run: str, batch_directory: Path, papers: int | None) -> None:
            self.batch_directory, self.advance = batch_directory, stack.enter_context(show_progress(papers))

        def on_batch_blocked(self, reason: str) -> None:
            print_message(reason)

        def on_paper_processed(self) -> None:
            self.advance()

        def on_paper_committed(self, item: Item) -> None:
            if item.status != "unchanged" or item.seconds is not None:  # A resumed batch skips thousands of papers.
                print_message(format_batch_item(item))

    with ExitStack() as stack:
        report = run_batch(listener := ConsoleListener())
    print_message(format_report_summary(report))
    if report.below_a:
        print_message("`udom review` lists the papers that need review")
    for name in ("report.txt", "viewer.html"):
        if (listener.batch_directory / name).exists():
            print_message(f"{'Report' if name == 'report.txt' else 'Viewer'}: {listener.batch_directory / name}")
    if as_json:
        print_json(report)
    if report.stopped_by:
        exit_with_error(f"the batch stopped early: {report.stopped_by}; a later run skips what is stored", EXIT_FAILURE)
    if not report.ok:
        raise typer.Exit(EXIT_FAILURE)


def format_batch_item(item: Item) -> str:
    from udom.store.records import format_paper_name

    if item.paper is None:
        return f"{'skipped' if item.status == 'skipped' else 'error'}: {item.input}: {'; '.join(item.causes.values())}"
    name = format_paper_name(item.paper, item.version)
    if item.status == "rejected":
        return f"{name}: skipped, since it was rejected in review"
    if item.status == "regression":
        return f"{name}: regression, so the stored document stays: {item.causes['regression']}"
    line = f"{name}: {item.status}, grade {item.grade} ({item.overall or 0:.2f})"
    line += f", {format_count(sum(item.components.values()), 'component')}" if item.components else ""
    line += f" from {'+'.join(item.sources)}" + (f', "{truncate_text(item.title, _TITLE_WIDTH)}"' if item.title else "")
    return "; ".join([line, *item.remarks])
