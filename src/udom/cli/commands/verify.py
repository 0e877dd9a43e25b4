"""`udom verify`."""

import os

import typer

from udom.cli.library_context import open_cli_library
from udom.cli.options import Database, Home, Json, Tenant
from udom.cli.output import print_json, print_lines
from udom.cli.terminal import EXIT_FAILURE, show_progress
from udom.text.display import format_count, sanitize_line


def verify_store(as_json: Json = False, tenant: Tenant = None, home: Home = None, database: Database = None) -> None:
    """Check everything stored against its hashes.

    Checks every paper, file, search entry and audit event: of --tenant or UDOM_TENANT if set, else of the whole store.

    Examples:
      udom verify
      udom verify --tenant lab --json

    Exit status: 0 when there are no errors, 1 otherwise.
    """
    from udom.store import VerificationResult

    total = VerificationResult()
    with open_cli_library(tenant, home, database) as library:
        store, is_whole_store = library.store, not (tenant or os.environ.get("UDOM_TENANT"))
        tenant_stores = [*map(store.get_tenant_view, store.list_tenants())] if is_whole_store else [store]
        total.faults += store.check_database_pages() if is_whole_store else []
        with show_progress(
            sum(tenant_store.get_usage().documents for tenant_store in tenant_stores), "Verifying"
        ) as advance:
            for tenant_store in tenant_stores:
                total.merge_result(
                    tenant_store.verify_integrity(advance),
                    f"tenant {tenant_store.tenant}: " if len(tenant_stores) > 1 else "",
                )
    if as_json:
        print_json(total)
    else:
        counts = {"document": total.papers, "component": total.components, "file": total.files}
        checked = ", ".join(
            format_count(count, noun) for noun, count in (counts | {"audit event": total.events}).items()
        )
        outcome = format_count(len(total.faults), "error") if total.faults else "no errors"
        print_lines([*map(sanitize_line, total.faults), f"{checked}: {outcome}"])
    if total.faults:
        raise typer.Exit(EXIT_FAILURE)
