"""`udom review`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from udom.cli.batches import run_batch_with_progress
from udom.cli.library_context import open_cli_library
from udom.cli.options import (
    AllowWorse,
    Database,
    Home,
    Jobs,
    Json,
    LatexEngine,
    MemoryLimit,
    PdfEngine,
    Tenant,
    TimeLimit,
)
from udom.cli.output import print_json, print_lines
from udom.cli.terminal import EXIT_USAGE, exit_with_error, print_message
from udom.text.display import format_columns, format_count, sanitize_line, truncate_text

if TYPE_CHECKING:
    from udom.store import Review
    from udom.tools.management.reviews import Cause, ListedReview

_DETAIL_WIDTH = 90


def review_papers(
    action: Annotated[
        Literal["list", "accept", "reject", "rerun"] | None,
        typer.Argument(metavar="ACTION", case_sensitive=False, help="list, accept, reject or rerun."),
    ] = None,
    papers: Annotated[list[str] | None, typer.Argument(metavar="PAPER")] = None,
    cause: Annotated[str | None, typer.Option(metavar="NAME", help="All open reviews with this cause.")] = None,
    status: Annotated[
        Literal["open", "accepted", "rejected", "all"], typer.Option(case_sensitive=False, help="Status to list.")
    ] = "open",
    note: Annotated[str, typer.Option(metavar="TEXT", help="The reason for the decision.")] = "",
    yes: Annotated[bool, typer.Option("--yes", help="Confirm the rejection of a whole cause.")] = False,
    if_match: Annotated[
        list[str] | None,
        typer.Option(metavar="ETAG", help="Decide only if the paper or cause still has this etag. Repeat for several."),
    ] = None,
    allow_worse: AllowWorse = False,
    jobs: Jobs = None,
    pdf_engine: PdfEngine = None,
    latex_engine: LatexEngine = None,
    time_limit: TimeLimit = None,
    memory_limit: MemoryLimit = None,
    as_json: Json = False,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """List, accept, reject or rerun papers graded below A.

    With no action, it shows the causes; list shows the papers. accept keeps a paper and removes it from the queue.
    reject removes it from the store, and later batches skip it. rerun converts it again from its original input, and
    keeps the better document.

    To reject a paper that was accepted, or that has replaced other queued content, pass its etag from the list.

    Examples:
      udom review
      udom review --cause guessed_math
      udom review accept --cause guessed_math --note "only their prose is needed"
      udom review reject scan-0042
      udom review rerun --cause outage
      udom review rerun 1706.03762 --pdf-engine docling
    """

    if if_match and action not in ("accept", "reject"):
        exit_with_error("--if-match applies only to accept and reject", EXIT_USAGE)
    names, status_filter = papers or [], None if status == "all" else status
    limits = {"jobs": jobs, "time_limit": time_limit, "memory_limit": memory_limit}
    with open_cli_library(
        tenant, home, database, pdf_engine=pdf_engine, latex_engine=latex_engine, **limits
    ) as library:
        reviews = library.reviews
        if action == "rerun":
            run_batch_with_progress(
                lambda listener: reviews.rerun(*names, cause=cause, allow_worse=allow_worse, watcher=listener),
                as_json=as_json,
            )
        elif action in ("accept", "reject"):
            if (
                action == "reject"
                and cause
                and not yes
                and not names
                and (affected_reviews := reviews.list_reviews(cause=cause))
            ):
                exit_with_error(
                    f"this removes {format_count(len(affected_reviews), 'paper')} from the store; add --yes to confirm",
                    EXIT_USAGE,
                )
            decide = reviews.accept if action == "accept" else reviews.reject
            decided = decide(*names, cause=cause, note=note, if_match=if_match or None)
            print_message(f"{format_count(len(decided), 'paper')} {action}ed")
            if as_json:
                print_json(decided)
        elif action or cause:
            queue = [
                queued
                for queued in reviews.list_reviews(cause=cause, status=status_filter)
                if _is_selected(queued, names)
            ]
            _print_records(queue, _build_review_rows(queue), as_json)
        else:
            causes = reviews.list_causes(status=status_filter)
            _print_records(causes, _build_cause_rows(causes), as_json)


def _is_selected(review: Review, names: list[str]) -> bool:
    """Return whether `review` is of a paper in `names`. An empty list selects all reviews."""
    return not names or review.paper in names or review.name in names


def _print_records(records: Sequence[Review | Cause], rows: list[list[str]], as_json: bool) -> None:
    if as_json:
        print_json(records)
    elif records:
        print_lines(format_columns([[sanitize_line(cell) for cell in row] for row in rows]))
    else:
        print_message("there are no such reviews")


def _build_cause_rows(causes: list[Cause]) -> list[list[str]]:
    rows = [
        [cause.cause, f"{cause.papers:,}", cause.etag, f"{cause.example}: {truncate_text(cause.detail, _DETAIL_WIDTH)}"]
        for cause in causes
    ]
    return [["Cause", "Papers", "Etag", "For example"], *rows]


def _build_review_rows(queue: list[ListedReview]) -> list[list[str]]:
    rows = [["Paper", "Status", "Etag", "Cause", "Detail"]]
    for review in queue:
        details = [*review.causes.items(), *([("note", review.note)] if review.note else [])]
        rows += [
            [*(("", "", "") if index else (review.name, review.status, review.etag)), *detail]
            for index, detail in enumerate(details)
        ]
    return rows
