"""`udom remove`."""

from typing import Annotated

import typer

from udom.cli.library_context import open_cli_library
from udom.cli.options import Database, Home, Tenant
from udom.cli.terminal import EXIT_FAILURE, print_message


def remove_papers(
    papers: Annotated[list[str], typer.Argument(metavar="PAPER", help="An id without a version means all versions.")],
    corpus: Annotated[str | None, typer.Option(metavar="NAME", help="Only remove them from this corpus.")] = None,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """Remove papers from the store, or from a corpus.

    Their text, figures, PDFs, search entries, uploaded files and private downloads are erased. Audit events stay.

    Examples:
      udom remove 1706.03762                    # every version
      udom remove 1706.03762v1 thesis
      udom remove 1706.03762 --corpus reading   # it stays in the store

    Exit status: 0 when every paper was removed, 1 when some were not found.
    """
    from udom.store import RecordNotFoundError

    has_missing = False
    with open_cli_library(tenant, home, database) as library:
        for paper in dict.fromkeys(papers):
            try:
                removed = library.remove(paper, corpus=corpus)
            except RecordNotFoundError as error:
                print_message(f"error: {error}")
                has_missing = True
            else:
                print_message(f"removed {', '.join(removed)}{f' from {corpus}' if corpus else ''}")
    if has_missing:
        raise typer.Exit(EXIT_FAILURE)
