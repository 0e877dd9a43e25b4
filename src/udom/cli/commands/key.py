"""`udom key`."""

from typing import Annotated

import typer

from udom.cli.library_context import open_cli_library
from udom.cli.options import Database, Home, Json, Tenant
from udom.cli.output import print_json, print_lines
from udom.cli.terminal import print_message
from udom.text.display import format_columns


def create_key(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="A label: the key's user or purpose.", show_default=False)
    ] = "",
    read_only: Annotated[bool, typer.Option("--read-only", help="Allow read requests only.")] = False,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """Create a key for one tenant, and print it. Only its hash is stored.

    Examples:
      udom key create laptop
      udom key create dashboard --tenant lab --read-only
    """
    with open_cli_library(tenant, home, database) as library:
        key, secret = library.store.create_api_key(name, read_only=read_only)
    print_lines([secret])
    kind = "Read-only key" if read_only else "Key"
    print_message(f"{kind} {key.id} is for the tenant {key.tenant}. Copy it now: it cannot be shown again.")


def list_keys(as_json: Json = False, tenant: Tenant = None, home: Home = None, database: Database = None) -> None:
    """List a tenant's keys, revoked ones too.

    Examples:
      udom key list --tenant lab
    """
    with open_cli_library(tenant, home, database) as library:
        keys = library.store.list_api_keys()
    if as_json:
        print_json(keys)
    elif keys:
        rows = [
            [
                key.id,
                "read" if key.read_only else "read, write",
                f"{key.created_at:%Y-%m-%d}",
                f"{key.revoked_at:%Y-%m-%d}" if key.revoked_at else "",
                key.name,
            ]
            for key in keys
        ]
        print_lines(format_columns([["Id", "Can", "Created", "Revoked", "Name"], *rows]))
    else:
        print_message(f"The tenant {library.store.tenant} has no keys. Make one with `udom key create`.")


def revoke_key(
    key_id: Annotated[str, typer.Argument(metavar="ID", help="An id from `udom key list`, or the key itself.")],
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """Revoke a key. Running servers reject it immediately.

    Examples:
      udom key revoke ID --tenant lab
    """
    with open_cli_library(tenant, home, database) as library:
        store = library.store
        if key_record := store.find_api_key(key_id):
            store, key_id = store.get_tenant_view(key_record.tenant), key_record.id
        key = store.revoke_api_key(key_id)
    print_message(f"Key {key.id} of the tenant {key.tenant} is revoked.")
