"""Creation, listing and usage statistics of tenants."""

import re

from sqlalchemy import func, select, text

from udom.store.database import Transaction
from udom.store.errors import StoreError
from udom.store.records import Usage
from udom.store.schema import facets, reviews, tenants
from udom.text.display import is_device_name

# A tenant's name is also a directory name, on file systems that may ignore case.
TENANT_NAME_PATTERN = re.compile(r"[a-z0-9][a-z0-9_-]{0,62}")


def validate_tenant_name(tenant: str) -> str:
    if not TENANT_NAME_PATTERN.fullmatch(tenant):
        raise StoreError(f"{tenant[:80]!r} cannot be a tenant: use up to 63 lowercase letters, digits, '-' and '_'")
    if is_device_name(tenant):
        raise StoreError(f"{tenant!r} cannot be a tenant, as Windows allows no directory of that name")
    return tenant


def create_tenant(transaction: Transaction) -> None:
    statement = text("INSERT INTO udom_tenants VALUES (:tenant, 0, '', 0, 0, 0, 0) ON CONFLICT DO NOTHING")
    if not transaction.connection.execute(statement, {"tenant": transaction.tenant}).rowcount:
        raise StoreError(f"the tenant {transaction.tenant!r} exists already")


def list_tenant_names(transaction: Transaction) -> list[str]:
    transaction.dialect.enable_tenant_listing(transaction.connection)
    return sorted(transaction.fetch_scalars(select(tenants.c.tenant)))


def compute_usage(transaction: Transaction) -> Usage:
    state = transaction.get_tenant_row()
    grade_query = transaction.build_select(facets, facets.c.value, func.count()).where(facets.c.kind == "grade")
    grades = dict.fromkeys("ABC", 0) | dict(transaction.fetch_rows(grade_query.group_by(facets.c.value)))
    (open_review_count,) = transaction.fetch_scalars(
        transaction.build_select(reviews, func.count()).where(reviews.c.status == "open")
    )
    counters = {name: getattr(state, name) for name in ("tenant", "passages", "text_bytes", "file_bytes", "events")}
    return Usage(**counters, documents=sum(grades.values()), grades=grades, open_reviews=open_review_count)
