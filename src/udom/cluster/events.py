"""Relays audit events from the store to NATS. An outage delays events but loses none."""

from typing import Any

from nats.aio.client import Client
from nats.js.api import Header
from pydantic import Field

from udom.cluster.http_backend import NatsRateLimiter
from udom.cluster.messaging.client import NatsClient
from udom.cluster.messaging.object_store import HEADER_RESERVE_BYTES
from udom.cluster.messaging.streams import AUDIT
from udom.sources.web.rate_limiter import RateLimit
from udom.store import AuditEvent, Store

_PAGE_SIZE = 500


class Event(AuditEvent):
    """An entry of a tenant's audit trail, as published on `udom.audit.<tenant>.<action>`."""

    tenant: str
    shortened: bool = Field(default=False, description="`details` was too large for NATS; `udom audit` has it.")


def relay_audit_events(nats: NatsClient, store: Store, limiter: NatsRateLimiter) -> None:
    """Publish all unrelayed audit events, if `limiter` permits.

    The workers share the limiter, so one of them relays each second and no leader election is needed.
    """
    if store.list_unrelayed_events(limit=1) and not limiter.acquire((RateLimit("relay", interval=1, burst=1),)):
        while _relay_event_page(nats, store):
            pass


def _relay_event_page(nats: NatsClient, store: Store) -> bool:
    """Publish the next page of each tenant's events, in order, and return whether more may be waiting."""
    pages = store.list_unrelayed_events(limit=_PAGE_SIZE)
    for tenant, events in pages.items():
        for event in events:
            _publish_event(nats, Event(tenant=tenant, **dict(event)))
        if events:
            store.get_tenant_view(tenant).mark_relayed(events[-1].sequence)
    return any(len(events) == _PAGE_SIZE for events in pages.values())


def _publish_event(nats: NatsClient, event: Event) -> None:
    headers = {Header.MSG_ID.value: f"{event.tenant}:{event.sequence}:{event.hash[:16]}"}

    async def publish_message(client: Client) -> None:
        data = event.model_dump_json().encode()
        if len(data) > client.max_payload - HEADER_RESERVE_BYTES:
            data = event.model_copy(update={"details": {}, "shortened": True}).model_dump_json().encode()
        await client.jetstream().publish(f"{AUDIT.prefix}.{event.tenant}.{event.action}", data, headers=headers)

    nats.run_with_retry(publish_message)


_STRING_SCHEMA = {"type": "string"}
_CORPUS_SCHEMA = {"type": ["string", "null"]}
# The required fields of `details`, by action. Later releases may add actions and fields.
_DETAIL_SCHEMAS: dict[str, dict[str, Any]] = {
    "stored": {
        "digest": {"type": "string", "description": "SHA-256 over the document and its files."},
        "fingerprint": {"type": "string", "description": "Of the sources and settings that it was made from."},
        "origin": {"type": "string", "description": "Where it came from, as JSON; empty after an import."},
        "provenance": {"type": "object", "description": "The release, settings and attempts."},
        "grade": {"enum": ["A", "B", "C"]},
        "score": {"type": "number"},
        "sources": {"type": "object", "description": "Each source's status, engine and SHA-256."},
        "corpus": _CORPUS_SCHEMA,
        "causes": {"type": "array", "items": _STRING_SCHEMA, "description": "Why it waits for review; empty for an A."},
    },
    "regression": {"reason": _STRING_SCHEMA},
    "reviewed": {"status": {"enum": ["open", "accepted", "rejected"]}, "note": _STRING_SCHEMA},
    "removed": {},
    "renamed": {"to": {"type": "string", "description": "The id under which the document is now stored."}},
    "joined_corpus": {"corpus": _STRING_SCHEMA},
    "left_corpus": {"corpus": _STRING_SCHEMA},
    "removed_corpus": {"corpus": _STRING_SCHEMA},
    "batch": {"status": {"enum": ["running", "finished", "stopped"]}, "corpus": _CORPUS_SCHEMA},
    "removed_batch": {},
    "created_key": {"key": _STRING_SCHEMA, "name": _STRING_SCHEMA, "read_only": {"type": "boolean"}},
    "revoked_key": {"key": _STRING_SCHEMA},
}


def build_event_schema() -> dict[str, Any]:
    """Return the JSON Schema of a published audit event."""
    schema = Event.model_json_schema()
    del schema["additionalProperties"]
    schema["required"] = list(schema["properties"])
    schema["properties"]["action"]["examples"] = list(_DETAIL_SCHEMAS)
    schema["allOf"] = [
        {
            "if": {"properties": {"action": {"const": action}, "shortened": {"const": False}}},
            "then": {"properties": {"details": {"properties": fields, "required": list(fields)}}},
        }
        for action, fields in _DETAIL_SCHEMAS.items()
        if fields
    ]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
