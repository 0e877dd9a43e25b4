"""Rebuild the search entries of documents with superscripts or subscripts, which were indexed as "107" for 10⁷.

The tables, the stored documents and their checksums do not change.
"""

from alembic import context, op

from udom.store.search.keyword.reindex import reindex_documents

revision = "0003"
down_revision = "0002"

# A script span, a citation (which may be raised), a script digit, or the subscript notation.
AFFECTED_BODY_PATTERN = r'"su(?:per|b)script"|"citation"|[⁰¹²³⁴-⁹₀-₉]|_\('


def upgrade() -> None:
    reindex_documents(op.get_bind(), context.config.attributes["dialect"], AFFECTED_BODY_PATTERN)
