"""`udom serve` and `udom mcp`."""

import signal
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from udom.cli.library_context import open_cli_library
from udom.cli.options import Database, Home, Tenant
from udom.cli.terminal import print_message
from udom.server.limits import MEGABYTE, ServerLimits, is_loopback

if TYPE_CHECKING:
    from udom.tools.library import Library


def _build_integer_option(
    help_text: str, variable: str, minimum: int, maximum: int | None = None, metavar: str = "N"
) -> object:
    """Build an integer option that can also be set with the environment variable `UDOM_<variable>`."""
    return typer.Option(metavar=metavar, min=minimum, max=maximum, envvar=f"UDOM_{variable}", help=help_text)


def serve_http(
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", envvar="UDOM_HOST", help="A non-loopback address requires keys.")
    ] = "127.0.0.1",
    port: Annotated[int, _build_integer_option("0 selects a free port.", "PORT", 0, 65535)] = 8000,
    require_keys: Annotated[
        bool, typer.Option("--require-keys", envvar="UDOM_REQUIRE_KEYS", help="Require keys on loopback too.")
    ] = False,
    rate_limit: Annotated[
        int, _build_integer_option("Requests per minute per key; 0 for no limit.", "RATE_LIMIT", 0)
    ] = ServerLimits.rate_limit,
    upload_limit: Annotated[
        int, _build_integer_option("Maximum size of one upload.", "UPLOAD_LIMIT", 1, metavar="MB")
    ] = ServerLimits.upload_limit // MEGABYTE,
    tenant: Tenant = None,
    home: Home = None,
    database: Database = None,
) -> None:
    """Serve the Navigator, REST and MCP over HTTP.

    They are at /, /api (see /openapi.json) and /mcp. A request with a key acts as the key's tenant. If keys are not
    required, a request without one acts as --tenant.

    Examples:
      udom serve                  # for this machine, with no key
      udom serve --require-keys   # behind a reverse proxy on this machine
      udom serve --host 0.0.0.0   # for other machines; see `udom key create`
    """
    from udom.server.runner import create_web_server, get_listener_url, open_listening_socket
    from udom.telemetry.logs import configure_logging
    from udom.tools.retrieval.indexer import BackgroundIndexer

    with open_cli_library(tenant, home, database) as library, closing(open_listening_socket(host, port)) as listener:
        configure_logging()
        library.store.list_corpora()  # Fail at startup if the database or tenant is wrong.
        library.store.reserve_space()
        keys_required = require_keys or not is_loopback(listener.getsockname()[0])
        limits = ServerLimits(require_keys=keys_required, rate_limit=rate_limit, upload_limit=upload_limit * MEGABYTE)
        server = create_web_server(library, limits)
        audience = "callers with a key" if keys_required else f"this machine, as the tenant {library.store.tenant}"
        print_message(f"Serving at {get_listener_url(listener)} for {audience}. Ctrl-C stops it.")
        if keys_required and not _has_active_keys(library):
            print_message("There is no key yet, so no client can authenticate: create one with `udom key create`.")
        with (
            BackgroundIndexer(library.store, model=library.settings.model, all_tenants=True),
            suppress(KeyboardInterrupt),
        ):
            server.run([listener])


def serve_mcp(tenant: Tenant = None, home: Home = None, database: Database = None) -> None:
    """Serve the agent tools over MCP on standard input and output.

    An MCP client starts this command itself.

    Examples:
      udom mcp --tenant lab

    In a client's settings: {"mcpServers": {"udom": {"command": "udom", "args": ["mcp"]}}}
    """
    from udom.server.mcp.transports import serve_stdio
    from udom.telemetry.logs import configure_logging
    from udom.tools.retrieval.indexer import BackgroundIndexer

    # A normal exit would wait for the thread that reads standard input. The store survives a kill at any point.
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, signal.SIG_DFL)
    with open_cli_library(tenant, home, database) as library:
        configure_logging()
        library.store.list_corpora()
        library.store.reserve_space()
        with BackgroundIndexer(library.store, model=library.settings.model):
            serve_stdio(library)


def _has_active_keys(library: Library) -> bool:
    stores = map(library.store.get_tenant_view, library.store.list_tenants())
    return any(key.revoked_at is None for store in stores for key in store.list_api_keys())
