"""The JetStream streams and their subjects.

Only features of NATS 2.9 are used, because it silently ignores newer options.
"""

import asyncio
import json
import time
from dataclasses import replace
from typing import Literal, NamedTuple, get_args

from nats.aio.client import Client
from nats.errors import NoRespondersError
from nats.js.api import RetentionPolicy, StreamConfig
from nats.js.errors import APIError

from udom.cluster.messaging.connection import NatsRefusedError, NatsUnreachableError
from udom.config import Settings
from udom.model import Source
from udom.sources.bundle import MEGABYTE

Role = Literal["pdf", "html", "latex", "fusion"]
ROLES: tuple[Role, ...] = get_args(Role)
ROLE_BY_SOURCE: dict[Source, Role] = {"pdf": "pdf", "html": "html", "latex": "latex", "jats": "html"}
# Each subject is named after one source or engine, but carries all tasks of its role.
EXTRACT_SUBJECTS: dict[Role, str] = {
    "pdf": "udom.extract.docling",
    "html": "udom.extract.ar5iv",
    "latex": "udom.extract.latex",
}
WORKERS_SUBJECT = "udom.workers"

MISSING_STREAM_CODE = 10059
_REPLICAS_NOT_SUPPORTED_CODE = 10074
_FATAL_ERROR_MESSAGES = {
    10039: "has no JetStream for this account",
    10047: "has too little storage for the cache; lower UDOM_NATS_CACHE_SIZE",
    _REPLICAS_NOT_SUPPORTED_CODE: "is a standalone server; unset UDOM_NATS_REPLICAS",
}
_DAY_SECONDS = 24 * 60 * 60
_AUDIT_RETENTION_SECONDS = 30 * _DAY_SECONDS
_AUDIT_DEDUPLICATION_SECONDS = 600  # an event that is published again within this time is stored once
_API_TIMEOUT_SECONDS = 2
_ELECTION_TIMEOUT_SECONDS = 30


class Stream(NamedTuple):
    name: str
    prefix: str

    def to_config(self) -> StreamConfig:
        return StreamConfig(name=self.name, subjects=[f"{self.prefix}.>"])


PAPERS = Stream("UDOM_PAPERS", "udom.papers")
EXTRACT = Stream("UDOM_EXTRACT", "udom.extract")
OBJECTS = Stream("UDOM_OBJECTS", "udom.objects")
STATE = Stream("UDOM_STATE", "udom.state")
LIMITS = Stream("UDOM_LIMITS", "udom.limits")
CACHE = Stream("UDOM_CACHE", "udom.cache")
AUDIT = Stream("UDOM_AUDIT", "udom.audit")


def _build_stream_configs(settings: Settings) -> list[StreamConfig]:
    def build_object_config(stream: Stream) -> StreamConfig:
        return replace(stream.to_config(), max_msgs_per_subject=1, allow_direct=True)

    return [
        *(replace(stream.to_config(), retention=RetentionPolicy.WORK_QUEUE) for stream in (PAPERS, EXTRACT)),
        build_object_config(OBJECTS),
        build_object_config(STATE),
        replace(
            build_object_config(LIMITS), max_age=_DAY_SECONDS
        ),  # the server tracks every deleted sequence after the oldest message
        replace(build_object_config(CACHE), max_bytes=settings.nats_cache_size * MEGABYTE),
        replace(AUDIT.to_config(), max_age=_AUDIT_RETENTION_SECONDS, duplicate_window=_AUDIT_DEDUPLICATION_SECONDS),
    ]


async def create_missing_streams(client: Client, settings: Settings, host_and_port: str) -> None:
    """Create the streams that do not exist. Existing streams are not updated, so an operator's changes are kept."""
    info = client._server_info
    no_jetstream_message = f"NATS at {host_and_port} runs without JetStream; start it with -js"
    if not info.get("jetstream") and not info.get("cluster"):
        raise NatsRefusedError(no_jetstream_message)
    replicas = settings.nats_replicas or (3 if info.get("cluster") else 1)
    manager, deadline = client.jsm(timeout=_API_TIMEOUT_SECONDS), time.monotonic() + _ELECTION_TIMEOUT_SECONDS
    while True:
        try:
            existing_names = await _list_stream_names(client)
            for config in _build_stream_configs(settings):
                if config.name not in existing_names:
                    await manager.add_stream(replace(config, num_replicas=replicas))
            return
        except NoRespondersError:
            if info.get("jetstream"):
                raise
            raise NatsUnreachableError(no_jetstream_message) from None  # retried: a node with JetStream may still join
        except (APIError, TimeoutError) as error:
            if (
                isinstance(error, APIError)
                and error.err_code == _REPLICAS_NOT_SUPPORTED_CODE
                and not settings.nats_replicas
            ):
                replicas = 1  # a standalone server reports a cluster name too, if it is configured with one
                continue
            if isinstance(error, APIError) and error.err_code in _FATAL_ERROR_MESSAGES:
                raise NatsRefusedError(f"NATS at {host_and_port} {_FATAL_ERROR_MESSAGES[error.err_code]}") from None
            if time.monotonic() > deadline:
                raise
            await asyncio.sleep(0.25)


async def _list_stream_names(client: Client) -> list[str]:
    """Return the names of UDOM's streams. Unlike stream info, they are available while a stream has no leader."""
    response = json.loads(
        (await client.request("$JS.API.STREAM.NAMES", b'{"subject": "udom.>"}', timeout=_API_TIMEOUT_SECONDS)).data
    )
    if "error" in response:
        APIError.from_error(response["error"])
    return list(response["streams"] or [])
