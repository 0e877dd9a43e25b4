"""SQLAlchemy table definitions for queries. `migrations/` creates the tables, with their keys, indexes and policies."""

from pathlib import Path
from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Integer, LargeBinary, MetaData, Table, Text

from udom.store.columns import JsonRecord, SanitizedText

# Derived from the file names, because importing Alembic takes longer than most commands.
REVISION = max(path.name[:4] for path in (Path(__file__).parent / "migrations" / "versions").glob("[0-9]*.py"))
# From this revision on the tables are the current ones, so such a store is usable where it cannot be migrated.
OLDEST_USABLE_REVISION = "0002"
REVISION_TABLE = "udom_revision"

metadata = MetaData()


# The database's name for each column that has another key in Python.
_STORED_COLUMN_NAMES = {"checksum": "seal", "position": "place", "binary_vectors": "sketch"}


def build_columns(**types: Any) -> list[Column[Any]]:
    """Build one column for each keyword, which is the column's key in `Table.c` and in result rows."""
    return [Column(_STORED_COLUMN_NAMES.get(key, key), column_type, key=key) for key, column_type in types.items()]


def _define_table(name: str, **columns: Any) -> Table:
    return Table(f"udom_{name}", metadata, *build_columns(tenant=Text, **columns))


# Writers lock their tenant's row. It records the last audit event, so a truncated trail is detected.
tenants = _define_table(
    "tenants",
    events=BigInteger,
    last_event=Text,
    last_document=Integer,
    passages=BigInteger,
    text_bytes=BigInteger,
    file_bytes=BigInteger,
)
keys = _define_table("keys", id=SanitizedText, hash=Text, record=JsonRecord)

# A paper without a version has version 0. `number` is new each time that a document is stored.
documents = _define_table(
    "documents",
    number=Integer,
    paper=SanitizedText,
    version=Integer,
    newest=Boolean,
    size=BigInteger,
    summary=JsonRecord,
    checksum=Text,
)
# Headers and components are stored as the exact text that was hashed; JSONB would rewrite it.
heads = _define_table("heads", document=Integer, body=Text)
components = _define_table(
    "components", document=Integer, ordinal=Integer, id=SanitizedText, body=Text, checksum=LargeBinary
)
files = _define_table("files", sha256=Text, content=LargeBinary)
attachments = _define_table("attachments", document=Integer, sha256=Text)

# Filter values and citations. `position` is the index of the author or the reference.
facets = _define_table("facets", document=Integer, kind=Text, value=SanitizedText, position=Integer)
passages = _define_table("passages", document=Integer, ordinal=Integer, shard=Text, terms=Text)
terms = _define_table("terms", term=Text, passages=BigInteger)

fingerprints = _define_table("fingerprints", fingerprint=SanitizedText, document=Integer)
members = _define_table(
    "members", corpus=SanitizedText, paper=SanitizedText, version=Integer, document=Integer, newest=Boolean
)
reviews = _define_table("reviews", paper=SanitizedText, version=Integer, status=Text, record=JsonRecord)
batches = _define_table("batches", id=SanitizedText, key=SanitizedText, started_at=Text, record=JsonRecord)
outcomes = _define_table("outcomes", batch=SanitizedText, input_hash=Text, record=JsonRecord)
audit = _define_table("audit", sequence=BigInteger, paper=SanitizedText, batch=SanitizedText, body=Text, hash=Text)
cursors = _define_table("cursors", consumer=SanitizedText, sequence=BigInteger)
