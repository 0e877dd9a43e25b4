"""`udom viewer`."""

from typing import Annotated

import typer

from udom.cli.library_context import open_cli_library
from udom.cli.options import Database, Home, Tenant
from udom.cli.output import print_lines
from udom.cli.terminal import EXIT_FAILURE, print_message


def build_viewer(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A batch's id, as `udom runs` lists it.")] = "last",
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """Add a batch's papers to the viewer in its directory.

    Prints the viewer's path. The viewer needs no server: the directory contains each paper's text, figures and PDF
    pages. Most papers may not be republished: check their licences before you share it.

    Examples:
      udom viewer
      udom viewer run-20250301-093000-1a2b3c

    To browse the whole store, use `udom serve`. For papers that are not stored, `udom convert --viewer`.
    """
    from udom.navigator.assets import VIEWER_PAGE_NAME
    from udom.tools.management.viewer import add_batch_papers_to_viewer

    with open_cli_library(tenant, home, database) as library:
        run = library.batches.report(run).id
        has_failed = False
        for name, error in add_batch_papers_to_viewer(library.store, library.settings, library.pool, run):
            print_message(f"error: {name}: {error}" if error else f"{name}: added")
            has_failed |= error is not None
        print_lines([str(library.batches.get_directory(run) / VIEWER_PAGE_NAME)])
    if has_failed:
        raise typer.Exit(EXIT_FAILURE)
