"""`udom ingest`."""

import sys
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from udom.cli.batches import run_batch_with_progress
from udom.cli.library_context import open_cli_library
from udom.cli.options import (
    AllowWorse,
    Database,
    Debug,
    Home,
    Jobs,
    Json,
    LatexEngine,
    MemoryLimit,
    NoFigures,
    PdfEngine,
    Sources,
    Tenant,
    TimeLimit,
)
from udom.cli.terminal import EXIT_USAGE, exit_with_error, print_message

if TYPE_CHECKING:
    from udom.sources.lists import ListFile


def ingest_papers(
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="INPUT", help="Any input of `udom convert`, or arXiv's bulk tar files."),
    ] = None,
    lists: Annotated[
        list[str] | None,
        typer.Option(
            "--from",
            metavar="FILE",
            help="A list of papers: text, CSV, xlsx, BibTeX, RIS, CSL-JSON or nbib; - for standard input.",
        ),
    ] = None,
    corpus: Annotated[str | None, typer.Option(metavar="NAME", help="Add the papers to this corpus.")] = None,
    query: Annotated[str | None, typer.Option(metavar="WORDS", help="arXiv papers with all these words.")] = None,
    categories: Annotated[
        list[str] | None, typer.Option("--category", metavar="NAME", help="arXiv papers in this category: cs.CL, math.")
    ] = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="First submitted on or after DATE.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="First submitted on or before DATE.")] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, help="Only the query's newest N papers.")] = None,
    refresh: Annotated[bool, typer.Option("--refresh", help="Update the corpus to the newest arXiv versions.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Also convert unchanged and rejected papers.")] = False,
    allow_worse: AllowWorse = False,
    sources: Sources = None,
    jobs: Jobs = None,
    no_figures: NoFigures = False,
    pdf_engine: PdfEngine = None,
    latex_engine: LatexEngine = None,
    time_limit: TimeLimit = None,
    memory_limit: MemoryLimit = None,
    debug: Debug = False,
    as_json: Json = False,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """Convert papers and keep them in the store.

    Papers graded below A are retried, and the batch gets a report. Unchanged papers are skipped, so an interrupted
    batch resumes when it is run again.

    Examples:
      udom ingest 1706.03762 thesis.pdf papers/ --corpus reading
      udom ingest --from library.bib
      udom ingest --query "sparse attention" --category cs.CL --since 2024-06 --limit 200 --corpus attention
      udom ingest --refresh --corpus attention
      udom ingest arXiv_pdf_2401_001.tar arXiv_src_2401_001.tar

    Exit status: 0 when every paper is in the store, 1 when some are not, 2 for wrong usage.
    """
    from udom.ingest.input_expansion import BatchInput
    from udom.sources.arxiv.listing import ArxivQuery

    for argument in inputs or []:
        if (
            argument.lower().endswith((".txt", ".csv", ".tsv", ".xlsx", ".bib", ".ris", ".nbib"))
            and "://" not in argument
        ):
            print_message(f"{argument} is read as a paper; if it is a list of papers, give it with --from")
    paper_inputs: list[BatchInput] = [*(inputs or []), *map(_load_list_file, lists or [])]
    if query is not None or categories or since or until:
        category_names = [name for argument in categories or [] for name in argument.replace(",", " ").split()]
        paper_inputs.append(
            ArxivQuery(
                query or "",
                category_names,
                _parse_date(since, is_range_end=False),
                _parse_date(until, is_range_end=True),
                limit,
            )
        )
    elif limit:
        exit_with_error("--limit requires --query, --category, --since or --until", EXIT_USAGE)
    limits = {"jobs": jobs, "time_limit": time_limit, "memory_limit": memory_limit, "debug": debug or None}
    reader_options = {"sources": sources, "pdf_engine": pdf_engine, "latex_engine": latex_engine}
    with open_cli_library(
        tenant, home, database, figures=False if no_figures else None, **limits, **reader_options
    ) as library:
        run_batch_with_progress(
            lambda listener: library.ingest(
                *paper_inputs, corpus=corpus, refresh=refresh, force=force, allow_worse=allow_worse, watcher=listener
            ),
            as_json=as_json,
        )


def _load_list_file(name: str) -> ListFile:
    from udom.errors import UdomError
    from udom.sources.lists import MAX_LIST_BYTES, ListFile

    if name == "-":
        return ListFile("standard input", sys.stdin.buffer.read(MAX_LIST_BYTES + 1), Path())
    try:
        return ListFile.at(name)
    except UdomError as error:
        exit_with_error(str(error), EXIT_USAGE)


def _parse_date(text: str | None, *, is_range_end: bool) -> date | None:
    """Parse a full or partial date. A year or month means its first day, or its last if `is_range_end`."""
    import calendar
    import re

    if text is None:
        return None
    match = re.fullmatch(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?", text.strip())
    year, month, day = (int(part) if part else None for part in (match.groups() if match else [None] * 3))
    try:
        month = (12 if is_range_end else 1) if month is None else month
        day = (calendar.monthrange(year or 0, month)[1] if is_range_end else 1) if day is None else day
        return date(year or 0, month, day)
    except ValueError:
        exit_with_error(f"{text!r} is not a date; write it as 2024, 2024-06 or 2024-06-30", EXIT_USAGE)
