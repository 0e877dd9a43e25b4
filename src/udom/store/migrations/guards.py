"""PostgreSQL row-level security, for use in migrations."""

from alembic import op


def isolate(table: str) -> None:
    """Enable row-level security on `table`, so that a transaction sees only its tenant's rows."""
    op.execute(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
    op.execute(f"CREATE POLICY own_rows ON {table} USING (tenant = NULLIF(current_setting('udom.tenant', true), ''))")
    op.execute(f"GRANT SELECT, INSERT, UPDATE, DELETE ON {table} TO pg_database_owner")
