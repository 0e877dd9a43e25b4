"""`udom corpus`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from udom.cli.library_context import open_cli_library
from udom.cli.options import Database, Home, Json, Tenant
from udom.cli.output import print_json, print_lines
from udom.cli.terminal import EXIT_FAILURE, EXIT_USAGE, exit_with_error, print_message
from udom.text.display import format_columns, format_count

CorpusName = Annotated[str, typer.Argument(metavar="CORPUS")]


def list_corpora(as_json: Json = False, tenant: Tenant = None, home: Home = None, database: Database = None) -> None:
    """List the corpora.

    Examples:
      udom corpus list
    """
    with open_cli_library(tenant, home, database) as library:
        corpora = library.store.list_corpora()
    if as_json:
        print_json(corpora)
    elif corpora:
        print_lines(
            format_columns([("CORPUS", "PAPERS"), *((corpus.name, f"{corpus.papers:,}") for corpus in corpora)])
        )
    else:
        print_message("there is no corpus yet; make one with `udom ingest INPUT --corpus NAME`")


def add_to_corpus(
    corpus: CorpusName,
    papers: Annotated[list[str], typer.Argument(metavar="PAPER")],
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """Add stored papers to a corpus, which need not exist yet.

    Examples:
      udom corpus add reading 1706.03762 1409.1556
    """
    with open_cli_library(tenant, home, database) as library:
        stored_papers = [library.paper(paper) for paper in papers]
        with library.store.open_writer() as writer:
            for paper in stored_papers:
                writer.add_to_corpus(corpus, paper.id, paper.version)
    print_message(f"added {format_count(len(stored_papers), 'paper')} to {corpus}")


def export_corpus(
    corpus: CorpusName,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The ZIP file to write.")],
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """Write a corpus, with its figures, PDFs and reviews, to one file.

    Examples:
      udom corpus export reading reading.zip
    """
    if not force and os.path.lexists(file):
        exit_with_error(f"{file} exists; choose another name, or add --force", EXIT_USAGE)
    with open_cli_library(tenant, home, database) as library:
        count = library.store.export_corpus(corpus, file)
    print_message(f"wrote {format_count(count, 'document')} to {file}")


def import_corpus(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file from `udom corpus export`.")],
    corpus: Annotated[str | None, typer.Option(metavar="NAME", help="Default: the exported corpus's name.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace papers that are stored but differ.")] = False,
    as_json: Json = False,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """Import an exported corpus. A damaged file changes nothing.

    Examples:
      udom corpus import reading.zip --database postgresql://localhost/udom
    """
    from udom.tools.management.remove import erase_copies_on_exit

    with open_cli_library(tenant, home, database) as library, erase_copies_on_exit(library.store, library.settings):
        result = library.store.import_corpus(file, corpus=corpus, replace=replace)
    if as_json:
        print_json(result)
    for name in result.kept:
        print_message(f"{name} is stored with different content and was not imported; --replace overwrites it")
    print_message(
        f"{result.corpus}: {format_count(result.stored, 'document')} stored, {result.unchanged:,} there already"
    )
    if result.kept:
        raise typer.Exit(EXIT_FAILURE)


def remove_corpus(corpus: CorpusName, tenant: Tenant = None, home: Home = None, database: Database = None) -> None:
    """Remove a corpus. Its papers stay in the store.

    Examples:
      udom corpus remove reading
    """
    with open_cli_library(tenant, home, database) as library, library.store.open_writer() as writer:
        writer.remove_corpus(corpus)
    print_message(f"removed the corpus {corpus}; its papers are still stored")
