"""`udom tenant`."""

from typing import Annotated

import typer

from udom.cli.library_context import open_cli_library
from udom.cli.options import Database, Home, Json
from udom.cli.output import print_json, print_lines
from udom.cli.terminal import print_message
from udom.text.display import format_columns


def create_tenant(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Up to 63 lowercase letters, digits, '-' and '_'.")],
    home: Home = None,
    database: Database = None,
) -> None:
    """Create a tenant. The tenant 'default' always exists.

    Examples:
      udom tenant create lab
    """
    with open_cli_library(name, home, database) as library:
        library.store.create_tenant(name)
    print_message(f"made the tenant {name}; use it with --tenant {name} or UDOM_TENANT={name}")


def list_tenants(as_json: Json = False, home: Home = None, database: Database = None) -> None:
    """List the tenants, with their storage usage.

    Examples:
      udom tenant list
    """
    with open_cli_library(None, home, database) as library:
        usages = [library.store.get_tenant_view(name).get_usage() for name in library.store.list_tenants()]
    if as_json:
        print_json(usages)
        return
    rows = [
        (usage.tenant, f"{usage.documents:,}", f"{(usage.text_bytes + usage.file_bytes) / 1e6:,.1f}")
        for usage in usages
    ]
    print_lines(format_columns([("TENANT", "DOCUMENTS", "MB"), *rows]))
