"""The arguments and options that several commands share."""

import re
from pathlib import Path
from typing import Annotated

import typer

from udom.cli.terminal import EXIT_USAGE, exit_with_error

# For commands that use the store
PaperName = Annotated[
    str, typer.Argument(metavar="PAPER", help="An id, link, DOI or title. Default: its newest version.")
]
Tenant = Annotated[
    str | None, typer.Option("--tenant", metavar="NAME", help="Default: UDOM_TENANT, else the tenant 'default'.")
]
Home = Annotated[
    Path | None,
    typer.Option("--home", metavar="DIR", help="Directory of the store, cache and runs. Default: UDOM_HOME."),
]
Database = Annotated[
    str | None,
    typer.Option("--database", metavar="URL", help="A PostgreSQL URL. Default: UDOM_DATABASE_URL, else SQLite."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]

Corpus = Annotated[str | None, typer.Option("--corpus", metavar="NAME", help="Only papers in this corpus.")]
Author = Annotated[str | None, typer.Option("--author", metavar="NAME", help="Only papers by this author.")]
Year = Annotated[
    str | None, typer.Option("--year", metavar="YEARS", help="Only these years: 2017, 2017-2020, 2017- or -2020.")
]
Category = Annotated[
    str | None, typer.Option("--category", metavar="NAME", help="Only this arXiv category (cs.CL) or archive (cs).")
]
GradeFilter = Annotated[
    str | None, typer.Option("--grade", metavar="LETTERS", help="Only these grades: A, or several: BC.")
]

# For commands that convert papers
Sources = Annotated[str | None, typer.Option(metavar="LIST", help="The sources to read. Default: all available.")]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", metavar="N", help="Papers to convert in parallel. Default: one per core.")
]
NoFigures = Annotated[bool, typer.Option("--no-figures", help="Do not write image files.")]
PdfEngine = Annotated[
    str | None, typer.Option(metavar="NAME", help="builtin (default), or docling, which also reads scans.")
]
LatexEngine = Annotated[str | None, typer.Option(metavar="NAME", help="builtin (default) or pandoc.")]
TimeLimit = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Time limit for reading one source. Default: 120.")
]
MemoryLimit = Annotated[int | None, typer.Option(metavar="MB", help="Memory limit for one paper. Default: 2048.")]
Debug = Annotated[bool, typer.Option("--debug", help="Show tracebacks and the readers' output.")]
AllowWorse = Annotated[
    bool, typer.Option("--allow-worse", help="Replace a stored paper even if the new result is worse.")
]


def parse_year_range(text: str | None) -> tuple[int | None, int | None] | None:
    """Parse a --year value into (first, last), with None for an open end. Exit if it is invalid."""
    if text is None:
        return None
    match = re.fullmatch(r"\s*(\d{4})?\s*(-|–|\.\.|:)?\s*(\d{4})?\s*", text)
    if not match or not (match[1] or match[3]) or (match[3] and not match[2]):
        exit_with_error(f"--year takes a year or a range, such as 2017 or 2017-2020, not {text!r}", EXIT_USAGE)
    first, last = (int(year) if year else None for year in (match[1], match[3]))
    return first, last if match[2] else first
