"""Vectors of passages, for search by meaning."""

from contextlib import suppress

from alembic import op
from sqlalchemy.exc import DBAPIError

from udom.store.migrations.guards import isolate

revision = "0002"
down_revision = "0001"

TABLES = ("udom_sketches", "udom_vectors")


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        _postgres()
    else:
        _sqlite()


def _sqlite() -> None:
    key = "tenant TEXT NOT NULL, document INTEGER NOT NULL, model TEXT NOT NULL"
    op.execute(f"CREATE TABLE udom_sketches ({key}, sketch BLOB NOT NULL, PRIMARY KEY (tenant, document, model))")
    op.execute(
        f"CREATE TABLE udom_vectors ({key}, ordinal INTEGER NOT NULL, start INTEGER NOT NULL, type TEXT NOT NULL,"
        " vector BLOB NOT NULL, PRIMARY KEY (tenant, document, model, ordinal, start)) WITHOUT ROWID"
    )
    # Unlike a foreign key, a trigger does not wait for each connection to switch it on.
    deletions = "".join(f"DELETE FROM {table} WHERE tenant = old.tenant AND document = old.number;" for table in TABLES)
    op.execute(f"CREATE TRIGGER udom_drop_vectors AFTER DELETE ON udom_documents BEGIN {deletions} END")


def _postgres() -> None:
    connection = op.get_bind()
    with suppress(DBAPIError), connection.begin_nested():  # the server may lack it, or this user the right
        op.execute("CREATE EXTENSION IF NOT EXISTS vector")
    has_pgvector = connection.exec_driver_sql("SELECT to_regtype('halfvec') IS NOT NULL").scalar()
    key = 'tenant text COLLATE "C" NOT NULL, document integer NOT NULL, model text COLLATE "C" NOT NULL'
    op.execute(
        f"CREATE TABLE udom_sketches ({key}, sketch bytea NOT NULL, PRIMARY KEY (tenant, document, model),"
        " FOREIGN KEY (tenant, document) REFERENCES udom_documents ON DELETE CASCADE)"
    )
    op.execute(
        f"CREATE TABLE udom_vectors ({key}, ordinal integer NOT NULL, start integer NOT NULL, type text NOT NULL,"
        f" vector {'halfvec' if has_pgvector else 'bytea'} NOT NULL,"
        " PRIMARY KEY (tenant, document, model, ordinal, start),"
        " FOREIGN KEY (tenant, document, model) REFERENCES udom_sketches ON DELETE CASCADE)"
    )
    op.execute("ALTER TABLE udom_sketches ALTER sketch SET STORAGE EXTERNAL")  # signs do not compress
    for table in TABLES:
        isolate(table)
