"""API keys. A secret contains its tenant's name, so it is looked up under normal row-level security."""

import re
import secrets

from udom.store.columns import replace_unstorable_characters, to_json_record
from udom.store.database import Transaction
from udom.store.errors import RecordNotFoundError
from udom.store.integrity import compute_sha256
from udom.store.records import ApiKey, get_utc_now
from udom.store.schema import keys
from udom.store.tenants import TENANT_NAME_PATTERN

_SECRET_PATTERN = re.compile(rf"udom_({TENANT_NAME_PATTERN.pattern})_[0-9a-f]{{48}}")
_ID_LENGTH = 12


def parse_secret_tenant(secret: str) -> str | None:
    """Return the tenant name in the API key `secret`, or None if it is malformed."""
    match = _SECRET_PATTERN.fullmatch(secret)
    return match[1] if match else None


def create_api_key(transaction: Transaction, name: str, read_only: bool) -> tuple[ApiKey, str]:
    secret = f"udom_{transaction.tenant}_{secrets.token_hex(24)}"
    digest = compute_sha256(secret)  # 192 random bits need no slow hash
    fields = {"tenant": transaction.tenant, "name": replace_unstorable_characters(name), "read_only": read_only}
    key = ApiKey(id=digest[:_ID_LENGTH], created_at=get_utc_now(), **fields)
    transaction.insert_row(keys, id=key.id, hash=digest, record=to_json_record(key.model_dump()))
    return key, secret


def list_api_keys(transaction: Transaction) -> list[ApiKey]:
    records = transaction.fetch_scalars(transaction.build_select(keys, keys.c.record))
    return sorted(map(ApiKey.model_validate, records), key=lambda key: key.created_at)


def revoke_api_key(transaction: Transaction, key_id: str) -> ApiKey:
    for record in transaction.fetch_scalars(transaction.build_select(keys, keys.c.record).where(keys.c.id == key_id)):
        key = ApiKey.model_validate(record)
        key.revoked_at = key.revoked_at or get_utc_now()
        transaction.update_rows(keys, keys.c.id == key_id, record=to_json_record(key.model_dump()))
        return key
    # The message omits `key_id`, which may be the secret itself.
    raise RecordNotFoundError(f"the tenant {transaction.tenant!r} has no key with that id")


def find_api_key(transaction: Transaction, secret: str) -> ApiKey | None:
    digest = compute_sha256(secret)
    for row in transaction.fetch_rows(transaction.build_select(keys).where(keys.c.id == digest[:_ID_LENGTH])):
        key = ApiKey.model_validate(row.record)
        if secrets.compare_digest(row.hash, digest) and key.revoked_at is None:
            return key
    return None
