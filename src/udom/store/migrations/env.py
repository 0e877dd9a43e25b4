"""The Alembic environment script, which runs the migrations."""

from alembic import context

from udom.store.schema import REVISION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=REVISION_TABLE)
context.run_migrations()
