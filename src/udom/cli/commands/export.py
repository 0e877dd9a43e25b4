"""`udom export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from udom.cli.library_context import open_cli_library
from udom.cli.options import Corpus, Database, Home, Tenant
from udom.cli.output import print_raw_text, write_output_file
from udom.cli.terminal import EXIT_FAILURE, EXIT_USAGE, exit_with_error, print_message
from udom.text.display import format_count

if TYPE_CHECKING:
    from udom.tools.library import Library
    from udom.tools.results import Format


def export_papers(
    papers: Annotated[list[str] | None, typer.Argument(metavar="PAPER", help="Ids, links or DOIs.")] = None,
    format: Annotated[
        str | None,
        typer.Option(
            "--format",
            "-f",
            metavar="NAME",
            help="markdown, github, json, chunks, csv or bibtex. Default: from -o's suffix.",
        ),
    ] = None,
    component: Annotated[
        str | None, typer.Option(metavar="ID", help="Only its chunks, its tables, or the references that it cites.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="PATH", help="Output file or directory.")
    ] = None,
    all_papers: Annotated[bool, typer.Option("--all", help="Every stored paper.")] = False,
    corpus: Corpus = None,
    chunk_tokens: Annotated[int, typer.Option(metavar="N", help="Chunk size in tokens.")] = 400,
    as_json: Annotated[bool, typer.Option("--json", help="The same as --format json.")] = False,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """Write papers as Markdown, JSON, chunks, CSV or BibTeX.

    Chunks are for retrieval, CSV for tables, and BibTeX for references. The default is standard output. -o is a file
    if it has a format's suffix (.md .json .jsonl .csv .bib), and otherwise a directory. In a directory, each paper
    gets a subdirectory with its figures, and each table a separate file.

    Examples:
      udom export 1706.03762 > paper.md
      udom export 1706.03762 --component "Table 2" -o bleu.csv
      udom export 1706.03762 --format github -o README.md
      udom export 1706.03762 --format bibtex
      udom export --all --format chunks > chunks.jsonl
      udom export --corpus thesis -o out
    """
    from udom.config import UsageError
    from udom.conversion.output import DirectoryNameAllocator
    from udom.errors import UdomError
    from udom.store import CorruptionError, Filters, RecordNotFoundError
    from udom.tools.content.export import SUFFIXES, parse_export_format, to_safe_file_stem

    if bool(papers) == bool(all_papers or corpus):
        exit_with_error("specify either papers, or --all or --corpus", EXIT_USAGE)
    is_file = output is not None and output.suffix.lower() in SUFFIXES and not output.is_dir()
    failure_count, directory_names = 0, DirectoryNameAllocator()
    with open_cli_library(tenant, home, database) as library:
        export_format = parse_export_format(
            format or ("json" if as_json else output.suffix if output and is_file else "markdown")
        )
        names = papers or [paper.name for paper in library.store.list_papers(Filters(corpus=corpus))]
        if len(names) > 1 and export_format != "chunks" and (output is None or is_file):
            raise UsageError(f"there are {len(names)} papers; specify an output directory with -o DIR")
        has_written = False
        for name in names:
            try:
                if output and not is_file:
                    paper_directory = output / directory_names.allocate_name(
                        to_safe_file_stem(library.paper(name).name)
                    )
                    _export_to_directory(library, name, export_format, component, chunk_tokens, paper_directory)
                    continue
                text = library.export(name, export_format, component=component, chunk_tokens=chunk_tokens).text
                write_output_file(
                    output, _encode_export(text, export_format), append=has_written
                ) if output else print_raw_text(text)
                has_written = True
            except (RecordNotFoundError, CorruptionError) as error:
                print_message(f"error: {error}")
                failure_count += 1
        if not names:
            raise UdomError("no paper is stored yet; see `udom ingest`")
    if output and failure_count < len(names):
        print_message(f"{format_count(len(names) - failure_count, 'paper')} written to {output}")
    if failure_count:
        raise typer.Exit(EXIT_FAILURE)


def _export_to_directory(
    library: Library, paper_name: str, format: Format, component: str | None, chunk_tokens: int, output_directory: Path
) -> None:
    from udom.model import Figure
    from udom.tools.content.export import export_document, list_tables_with_cells, to_safe_file_stem

    document = library.document(paper_name)
    table_ids: list[str | None] = (
        [table.id for table in list_tables_with_cells(document)] if format == "csv" and not component else []
    )
    for component_id in table_ids or [component]:
        exported = export_document(document, format, component_id, chunk_tokens)
        write_output_file(output_directory / exported.file_name, _encode_export(exported.text, format))
    if format in ("markdown", "github", "json"):
        stored_name = library.paper(paper_name).name
        for path in {path for figure in document.components if isinstance(figure, Figure) for path in figure.images}:
            # An imported document may name any path.
            write_output_file(
                output_directory.joinpath(*map(to_safe_file_stem, path.split("/"))),
                library.store.load_file(stored_name, path),
            )


def _encode_export(text: str, format: Format) -> bytes:
    """Encode `text` as UTF-8, with a byte order mark for CSV.

    Without the mark, Excel decodes a CSV file with the system's legacy code page.
    """
    return text.encode("utf-8-sig" if format == "csv" else "utf-8")
