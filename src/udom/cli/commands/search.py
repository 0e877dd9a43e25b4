"""`udom search` and `udom index`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from udom.cli.library_context import open_cli_library
from udom.cli.options import Author, Category, Corpus, Database, GradeFilter, Home, Json, Tenant, Year, parse_year_range
from udom.cli.output import print_json, print_lines
from udom.cli.terminal import EXIT_FAILURE, EXIT_USAGE, exit_with_error, print_message, show_progress, write_stdout
from udom.text.display import format_count, sanitize_line, truncate_text

if TYPE_CHECKING:
    from udom.store import Hit

_HEADING_WIDTH = 60  # characters each, so that a title and a section fit on one line

Model = Annotated[
    str | None,
    typer.Option(
        "--model", metavar="NAME", help="An ONNX model on Hugging Face, or its directory. Default: UDOM_MODEL."
    ),
]


class SearchModeChoice(StrEnum):
    both = "both"
    words = "words"
    meaning = "meaning"


def search_passages(
    query: Annotated[
        list[str], typer.Argument(metavar="QUERY", help='Words or a question. "Quoted words" match as a phrase.')
    ],
    mode: Annotated[
        SearchModeChoice, typer.Option(case_sensitive=False, help="words: keyword search; meaning: semantic search.")
    ] = SearchModeChoice.both,
    corpus: Corpus = None,
    papers: Annotated[
        list[str] | None, typer.Option("--paper", metavar="PAPER", help="Only this paper. Repeat it for several.")
    ] = None,
    author: Author = None,
    year: Year = None,
    category: Category = None,
    type_arguments: Annotated[
        list[str] | None,
        typer.Option("--type", metavar="TYPE", help="Only these component types: table, or several: figure,theorem."),
    ] = None,
    grade: GradeFilter = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=1000, metavar="N", help="Hits to show.")] = 10,
    offset: Annotated[int, typer.Option(min=0, max=999, metavar="N", help="Hits to skip.")] = 0,
    model: Model = None,
    as_json: Json = False,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """Find passages by keyword and semantic search.

    Semantic search needs `udom index` first; until then only keywords are used, and a note says so. This command
    downloads nothing.

    Examples:
      udom search how is word order encoded
      udom search '"label smoothing"' --corpus reading --year 2017-
      udom search BLEU --type table --paper 1706.03762
      udom search dropout --mode words --json
    """
    if not (text := " ".join(query)).strip():
        exit_with_error("the query is empty", EXIT_USAGE)
    types = ",".join(type_arguments or ()).lower().replace(",", " ").split()
    with open_cli_library(tenant, home, database, model=model) as library:
        result = library.search(
            text,
            mode=mode.value,
            types=types,
            limit=limit,
            offset=offset,
            corpus=corpus,
            paper=papers or None,
            author=author,
            year=parse_year_range(year),
            category=category,
            grade=grade,
        )
        is_store_empty = not result.hits and not library.store.count_papers()
    if as_json:
        print_json(result.hits)
    elif sys.stdout.isatty():
        write_stdout(
            "".join(f"{line}\n" for hit in result.hits for line in _format_hit_lines(hit, _format_bold)).encode()
        )
    else:
        print_lines(line for hit in result.hits for line in _format_hit_lines(hit, str))
    if not result.hits:
        print_message("No papers are stored; add some with `udom ingest`." if is_store_empty else "No passage matches.")
    if result.note:
        print_message(result.note)


def _format_bold(text: str) -> str:
    return typer.style(text, bold=True)


def _format_hit_lines(hit: Hit, highlight: Callable[[str], str]) -> Iterator[str]:
    """Yield the output lines of `hit`. The first two words are valid arguments for `udom show`."""
    from udom.store.records import format_paper_name

    details = [hit.page and f"p. {hit.page}", f"grade {hit.grade}", hit.retracted and "RETRACTED"]
    name = sanitize_line(f"{format_paper_name(hit.paper, hit.version)} {hit.component}")
    yield f"{highlight(name)}  {', '.join(map(str, filter(None, details)))}"
    if heading_path := " > ".join(
        truncate_text(heading, _HEADING_WIDTH) for heading in (hit.title, hit.section) if heading
    ):
        yield f"  {sanitize_line(heading_path)}"
    snippet = sanitize_line(hit.snippet)
    for start, end in reversed(hit.highlights):
        snippet = snippet[:start] + highlight(snippet[start:end]) + snippet[end:]
    yield from (f"  {snippet}", "")


def index_papers(
    model: Model = None,
    jobs: Annotated[
        int | None,
        typer.Option("--jobs", "-j", min=1, metavar="N", help="Papers to embed in parallel. Default: one per core."),
    ] = None,
    prune: Annotated[bool, typer.Option("--prune", help="Then delete the vectors of other models.")] = False,
    as_json: Json = False,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """Embed the passages that have no vector yet.

    The vectors are for semantic search. The first run downloads the model. It can be stopped and resumed.

    Examples:
      udom index
      udom index --model ~/models/encoder --prune

    Exit status: 0 when every paper has its vectors, 1 when some do not.
    """
    from udom.tools.retrieval import indexer

    with open_cli_library(tenant, home, database, model=model, jobs=jobs) as library, ExitStack() as stack:
        advance_callbacks: list[Callable[[], None]] = []

        def report_progress(done: int, total: int) -> None:
            if done:
                advance_callbacks[0]()
            elif total:
                print_message(f"Embedding {format_count(total, 'paper')}.")
                advance_callbacks.append(stack.enter_context(show_progress(total, "Embedding")))

        settings = library.settings
        result = indexer.embed_pending_papers(
            library.store, model=settings.model, jobs=settings.jobs, prune=prune, progress=report_progress
        )
    if as_json:
        print_json(result)
    for message in result.failed:
        print_message(f"error: {message}")
    if result.papers or result.failed:
        print_message(
            f"Embedded {format_count(result.passages, 'passage')} of {format_count(result.papers, 'paper')} with "
            f"{result.model}."
        )
    else:
        print_message(f"All papers already have vectors of {result.model}.")
    if result.other_models:
        other_vectors = f"other models' vectors of {format_count(result.other_models, 'paper')}"
        print_message(f"Dropped {other_vectors}." if prune else f"Kept {other_vectors}; --prune drops them.")
    if result.failed:
        raise typer.Exit(EXIT_FAILURE)
