"""The first schema."""

from typing import Any

from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Column, Integer, LargeBinary, PrimaryKeyConstraint, Text
from sqlalchemy.dialects.postgresql import JSONB

from udom.store.migrations.guards import isolate

revision = "0001"
down_revision = None

NAME = Text().with_variant(Text(collation="C"), "postgresql")  # sorts as SQLite does, whatever the server's locale
RECORD = JSON().with_variant(JSONB(), "postgresql")

# For each table: its key after the tenant, then its other columns.
TABLES: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "tenants": (
        {},
        {"events": BigInteger, "last_event": Text, "last_document": Integer}
        | dict.fromkeys(["passages", "text_bytes", "file_bytes"], BigInteger),
    ),
    "keys": ({"id": NAME}, {"hash": Text, "record": RECORD}),
    "cursors": ({"consumer": NAME}, {"sequence": BigInteger}),
    "documents": (
        {"number": Integer},
        {"paper": NAME, "version": Integer, "newest": Boolean, "size": BigInteger, "seal": Text, "summary": RECORD},
    ),
    "heads": ({"document": Integer}, {"body": Text}),
    "components": ({"document": Integer, "ordinal": Integer}, {"id": NAME, "seal": LargeBinary, "body": Text}),
    "files": ({"sha256": NAME}, {"content": LargeBinary}),
    "attachments": ({"document": Integer, "sha256": NAME}, {}),
    "facets": ({"kind": NAME, "value": NAME, "document": Integer, "place": Integer}, {}),
    "terms": ({"term": NAME}, {"passages": BigInteger}),
    "fingerprints": ({"fingerprint": NAME, "document": Integer}, {}),
    "members": ({"corpus": NAME, "paper": NAME, "version": Integer}, {"document": Integer, "newest": Boolean}),
    "reviews": ({"paper": NAME, "version": Integer}, {"status": Text, "record": RECORD}),
    "batches": ({"id": NAME}, {"key": NAME, "started_at": NAME, "record": RECORD}),
    "outcomes": ({"batch": NAME, "input_hash": NAME}, {"record": RECORD}),
    "audit": ({"sequence": BigInteger}, {"paper": NAME, "batch": NAME, "hash": Text, "body": Text}),
}
INDEXES = [
    ("documents", "newest", "number"),
    ("fingerprints", "document"),
    ("attachments", "sha256"),
    ("facets", "document"),
    ("passages", "document", "ordinal"),
    ("members", "paper"),
    ("audit", "paper"),
]

SQLITE = [
    "CREATE TABLE udom_passages (id INTEGER PRIMARY KEY, tenant TEXT NOT NULL, document INTEGER NOT NULL,"
    " ordinal INTEGER NOT NULL, shard TEXT NOT NULL, terms TEXT NOT NULL)",
    "CREATE VIRTUAL TABLE udom_index USING fts5"
    " (terms, content='', detail=none, columnsize=0, tokenize=\"ascii tokenchars '+@_'\")",
    *(
        f"CREATE TRIGGER udom_audit_no_{change} BEFORE {change} ON udom_audit"
        " BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END"
        for change in ("update", "delete")
    ),
]

POSTGRES = [
    'CREATE TABLE udom_passages (tenant text COLLATE "C" NOT NULL, document integer NOT NULL,'
    " ordinal integer NOT NULL, shard text NOT NULL, terms text NOT NULL)",
    "ALTER TABLE udom_files ALTER content SET STORAGE EXTERNAL",  # PDFs and images are compressed already
    "ALTER TABLE udom_terms SET (fillfactor = 50)",  # room to count in place
    """CREATE FUNCTION udom_refuse_change() RETURNS trigger LANGUAGE plpgsql
       AS $$ BEGIN RAISE 'the audit trail is append-only'; END $$""",
    """CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON udom_audit
       FOR EACH STATEMENT EXECUTE FUNCTION udom_refuse_change()""",
    "DO $$ BEGIN EXECUTE 'GRANT USAGE ON SCHEMA ' || quote_ident(current_schema()) || ' TO pg_database_owner'; END $$",
    "GRANT SELECT ON udom_revision TO pg_database_owner",
    *(
        f"CREATE POLICY directory ON {table} FOR SELECT USING (current_setting('udom.directory', true) = 'on')"
        for table in ("udom_tenants", "udom_cursors")
    ),
    """CREATE FUNCTION udom_lexemes(shard text, terms text) RETURNS tsvector LANGUAGE sql IMMUTABLE STRICT COST 10000
       AS $$ SELECT array_to_tsvector(string_to_array(ltrim(replace(rtrim(terms), ' ', ' ' || shard)), ' ')) $$""",
    "CREATE INDEX udom_index ON udom_passages USING gin (udom_lexemes(shard, terms))",
    # Entries that wait to be merged into the index slow every search, and only its owner may merge them.
    """CREATE FUNCTION udom_settle_index() RETURNS bigint LANGUAGE sql SECURITY DEFINER
       SET search_path FROM CURRENT AS $$ SELECT pg_catalog.gin_clean_pending_list('udom_index') $$""",
    # No GIN index is used under a policy that has to be checked row by row, and an exempt role is not to be had on
    # every server. So this policy is decided when a query is planned (hence IMMUTABLE), and is true only for the one
    # query in udom_match, which is planned afresh each time and filters on the transaction's tenant itself.
    """CREATE FUNCTION udom_matching() RETURNS boolean LANGUAGE plpgsql IMMUTABLE
       AS $$ BEGIN RETURN coalesce(current_setting('udom.matching', true) = 'on', false); END $$""",
    "CREATE POLICY matching ON udom_passages FOR SELECT USING (udom_matching())",
    """CREATE FUNCTION udom_match(query tsquery, wanted bytea, patterns text[], most integer)
       RETURNS TABLE (document integer, ordinal integer, terms text) LANGUAGE plpgsql
       SET enable_seqscan = off SET jit = off SET max_parallel_workers_per_gather = 0 SET work_mem = '32MB' AS $$
       BEGIN
           PERFORM set_config('udom.matching', 'on', true);
           -- The addition of nothing keeps the planner from the other index.
           RETURN QUERY EXECUTE 'SELECT document, ordinal, terms FROM udom_passages
               WHERE udom_lexemes(shard, terms) @@ $1 AND tenant || '''' = $2
               AND get_byte($3, mod(document, length($3))) = 1 AND terms LIKE ALL ($4) LIMIT $5'
               USING query, current_setting('udom.tenant', true), wanted, patterns, most;
           PERFORM set_config('udom.matching', '', true);
       END $$""",
]


def upgrade() -> None:
    postgres = op.get_bind().dialect.name == "postgresql"
    for name, (key, rest) in TABLES.items():
        columns = [Column(column, kind, nullable=False) for column, kind in {"tenant": NAME, **key, **rest}.items()]
        op.create_table(
            f"udom_{name}",
            *columns,
            PrimaryKeyConstraint("tenant", *key),
            sqlite_with_rowid=name not in {"attachments", "facets", "terms", "members"},
        )
    op.execute("INSERT INTO udom_tenants VALUES ('default', 0, '', 0, 0, 0, 0)")
    for statement in POSTGRES if postgres else SQLITE:
        op.execute(statement)
    op.create_index("udom_documents_paper", "udom_documents", ["tenant", "paper", "version"], unique=True)
    for name, *indexed in INDEXES:
        op.create_index(f"udom_{name}_{indexed[0]}", f"udom_{name}", ["tenant", *indexed])
    if postgres:
        for name in [*TABLES, "passages"]:
            isolate(f"udom_{name}")
