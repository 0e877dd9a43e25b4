"""Schema migrations, run by Alembic.

A released migration is never edited. On PostgreSQL a new table with tenant data goes through `guards.isolate`, and a
migration that changes rows must lift FORCE ROW LEVEL SECURITY while it does, or it will see none.
"""

from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection

from udom.store.dialects import Dialect


def upgrade_schema(connection: Connection, dialect: Dialect) -> None:
    """Apply all pending migrations, within the caller's transaction and lock."""
    config = Config(attributes={"connection": connection, "dialect": dialect})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, "head")
