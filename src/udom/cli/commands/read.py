"""`udom list`, `outline`, `show`, `context`, `table` and `image`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from udom.cli.library_context import open_cli_library
from udom.cli.options import (
    Author,
    Category,
    Corpus,
    Database,
    GradeFilter,
    Home,
    Json,
    PaperName,
    Tenant,
    Year,
    parse_year_range,
)
from udom.cli.output import format_location, format_paper_name, print_json, print_lines, write_output_file
from udom.cli.terminal import EXIT_USAGE, exit_with_error, print_message
from udom.text.display import format_columns, format_count, sanitize_line, truncate_text

if TYPE_CHECKING:
    from udom.tools.results import Context, Outline

ComponentName = Annotated[
    str, typer.Argument(metavar="COMPONENT", help='An id such as eq:4, or "Eq. (4)", "Table 2", "Results".')
]
_TITLE_WIDTH = 80
_MAX_INDENT_LEVELS = 10  # An imported document may have any heading level.


def list_papers(
    corpus: Corpus = None,
    author: Author = None,
    year: Year = None,
    category: Category = None,
    grade: GradeFilter = None,
    all_versions: Annotated[bool, typer.Option("--all-versions", help="Include older versions.")] = False,
    limit: Annotated[int | None, typer.Option(metavar="N", min=0, help="At most N papers.")] = None,
    offset: Annotated[int, typer.Option(metavar="N", min=0, help="Skip the first N papers.")] = 0,
    as_json: Json = False,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """List the stored papers.

    Examples:
      udom list
      udom list --author vaswani --year 2017-2020
    """
    with open_cli_library(tenant, home, database) as library:
        papers = library.papers(
            corpus=corpus,
            author=author,
            year=parse_year_range(year),
            category=category,
            grade=grade,
            all_versions=all_versions,
            limit=limit,
            offset=offset,
        )
        if papers.note:
            print_message(papers.note)
        if as_json:
            return print_json(papers)
        if not papers:
            return print_message(
                "no paper matches" if library.papers(limit=1) else "no paper is stored yet; see `udom ingest`"
            )
    rows = [
        [
            format_paper_name(paper),
            paper.grade,
            str(paper.year or ""),
            "RETRACTED: " * paper.retracted + truncate_text(paper.title or "", _TITLE_WIDTH),
        ]
        for paper in papers
    ]
    return print_lines(
        format_columns([["PAPER", "GRADE", "YEAR", "TITLE"], *([*map(sanitize_line, row)] for row in rows)])
    )


def show_outline(
    paper: PaperName,
    depth: Annotated[int | None, typer.Option(metavar="N", help="Heading levels to show. Default: all.")] = None,
    as_json: Json = False,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """Show a paper's sections, with their ids and sizes.

    Examples:
      udom outline 1706.03762 --depth 2
    """
    with open_cli_library(tenant, home, database) as library:
        result = library.outline(paper, depth=depth)
    print_json(result) if as_json else print_lines(_format_outline_lines(result))


def show_passage(
    paper: PaperName,
    component: Annotated[
        str | None, typer.Argument(metavar="COMPONENT", help='eq:4, "Table 2", "Results", "page 3". Default: all.')
    ] = None,
    budget: Annotated[int | None, typer.Option(metavar="TOKENS", help="Token limit. Default: none.")] = None,
    start: Annotated[str | None, typer.Option(metavar="ID", help="Resume where --budget stopped.")] = None,
    as_json: Json = False,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """Print a paper, a section, a page or a component.

    Examples:
      udom show 1706.03762 "Eq. (1)"
      udom show 1706.03762 conclusion --budget 500
    """
    from udom.tools.limits import MAX_TOKENS

    with open_cli_library(tenant, home, database) as library:
        passage = library.read(paper, component, budget=MAX_TOKENS if budget is None else budget, start=start)
    if as_json:
        return print_json(passage)
    print_lines([format_location(passage, passage.section), "", passage.text])
    return print_message(f"there is more: add --start {passage.next}") if passage.next else None


def show_context(
    paper: PaperName,
    component: ComponentName,
    limit: Annotated[int, typer.Option(metavar="N", help="At most N entries per list.")] = 20,
    as_json: Json = False,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """Show a component with its symbol definitions and the text that refers to it.

    Examples:
      udom context 1706.03762 eq:1
    """
    with open_cli_library(tenant, home, database) as library:
        result = library.context(paper, component, limit=limit)
    print_json(result) if as_json else print_lines(_format_context_lines(result))


def show_table(
    paper: PaperName,
    component: ComponentName,
    as_json: Json = False,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """Print a table as rows under named columns.

    Examples:
      udom table 1706.03762 "Table 2" --json
    """
    from udom.tools.limits import MAX_TOKENS

    with open_cli_library(tenant, home, database) as library:
        result = library.table(paper, component, budget=MAX_TOKENS)
    if as_json:
        return print_json(result)
    lines = [format_location(result), result.caption]
    for part in result.parts:
        lines += ["", *filter(None, [part.caption])]
        lines += format_columns([[*map(sanitize_line, row)] for row in (part.columns, *part.rows) if any(row)])
    return print_lines([*lines, *result.notes])


def save_image(
    paper: PaperName,
    component: Annotated[str, typer.Argument(metavar="COMPONENT", help='fig:1, "Eq. (4)", or "page 3".')],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")],
    printed: Annotated[bool, typer.Option("--printed", help="Crop a figure from the PDF, with its caption.")] = False,
    part: Annotated[int, typer.Option(metavar="N", help="Which part of a multi-page component.")] = 1,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """Save a figure, or the PDF crop of any component or page.

    Examples:
      udom image 1706.03762 eq:1 -o attention.png
    """
    if output.is_dir():
        exit_with_error(f"{output} is a directory; specify a file", EXIT_USAGE)
    with open_cli_library(tenant, home, database) as library:
        result = library.image(paper, component, printed=printed, part=part)
    write_output_file(output, result.data)
    part_note = f", part {result.part} of {result.parts}" if result.parts > 1 else ""
    print_message(f"{output}: {result.media_type}, {result.width} by {result.height} pixels{part_note}")


def _format_outline_lines(outline: Outline) -> Iterator[str]:
    yield from filter(None, [outline.title, ", ".join(outline.authors)])
    pages = [format_count(outline.pages, "page")] if outline.pages else []
    yield ", ".join(
        [format_location(outline), *pages, format_count(outline.tokens, "token"), *filter(None, [outline.license])]
    )
    yield from (f"warning: {warning}" for warning in outline.warnings)
    yield ""
    rows = [["ID", "PAGE", "TOKENS", "SECTION"]]
    for entry in outline.sections:
        indent = "  " * min(entry.level - 1, _MAX_INDENT_LEVELS)
        rows.append([entry.id, str(entry.page or ""), f"{entry.tokens:>6,}", indent + sanitize_line(entry.title)])
        rows += [["", "", "", f"{indent}  - {sanitize_line(component_ids)}"] for component_ids in entry.holds]
    yield from format_columns(rows)


def _format_context_lines(context: Context) -> Iterator[str]:
    yield from (format_location(context, context.section), "", context.text)
    if context.definitions:
        yield "\nSymbols"
        for item in context.definitions:
            yield f"  {', '.join(item.symbols)}  [{format_location(item)}] {item.text}"
    excerpts_by_title = {
        "Introduced by": [context.introduced_by] if context.introduced_by else [],
        "Mentioned in": context.mentioned_in,
        "Refers to": context.refers_to,
        "Cites": context.cites,
    }
    for title, excerpts in excerpts_by_title.items():
        if excerpts:
            yield f"\n{title}"
            yield from (f"  [{format_location(item)}] {sanitize_line(item.text)}" for item in excerpts)
    if context.note:
        yield f"\nNote: {context.note}"
