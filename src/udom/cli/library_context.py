"""Opening of the library for a command, and conversion of its errors to exit statuses."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from udom.cli.terminal import EXIT_FAILURE, EXIT_USAGE, exit_with_error

if TYPE_CHECKING:
    from udom.tools.library import Library


@contextmanager
def exit_on_udom_error() -> Iterator[None]:
    """Turn a `UdomError` in the block into a one-line message and a nonzero exit status."""
    from udom.config import UsageError
    from udom.errors import UdomError

    try:
        yield
    except UdomError as error:
        exit_with_error(str(error), EXIT_USAGE if isinstance(error, UsageError) else EXIT_FAILURE)


@contextmanager
def open_cli_library(
    tenant: str | None, home: Path | None, database: str | None, **settings: object
) -> Iterator[Library]:
    """Open the `Library` for a command. A `UdomError` in the block exits with a one-line message."""
    gc.disable()  # Imports create no garbage, but scanning their objects takes a fifth of a read command.
    from udom.tools.library import Library

    gc.freeze()
    gc.enable()
    with exit_on_udom_error(), Library(None, tenant=tenant, home=home, database_url=database, **settings) as library:
        yield library
