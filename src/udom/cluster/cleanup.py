"""Deletes the NATS messages that ended batches have left behind.

After a crash, NATS may keep a message that was deleted by name, and a node that was offline may restore deleted
messages. So this deletes by sequence number, oldest first.
"""

from contextlib import suppress
from functools import partial

from nats.aio.client import Client
from nats.js.errors import NotFoundError

from udom.cluster.batches import get_submission_state
from udom.cluster.messages import BatchKey
from udom.cluster.messaging.client import NatsClient
from udom.cluster.messaging.object_store import delete_message
from udom.cluster.messaging.streams import OBJECTS, PAPERS, Stream
from udom.store import RecordNotFoundError, Store, StoreError


def delete_orphaned_messages(nats: NatsClient, store: Store) -> None:
    """Delete the oldest paper tasks and objects for as long as they belong to batches that have ended."""
    for stream in (OBJECTS, PAPERS):
        deleted_sequence = 0
        with suppress(StoreError, NotFoundError):  # retried in the next round
            while oldest := nats.run_with_retry(partial(_get_oldest_message, stream)):
                sequence, key = oldest
                if sequence == deleted_sequence or not _has_batch_ended(nats, store, key):
                    break
                nats.run_with_retry(partial(delete_message, stream, deleted_sequence := sequence))


async def _get_oldest_message(stream: Stream, client: Client) -> tuple[int, BatchKey] | None:
    """Return the sequence number and the batch of the oldest message in `stream`, or None if it is empty."""
    state = (await client.jsm().stream_info(stream.name)).state
    if not state.messages:
        return None
    subject = (await client.jsm().get_msg(stream.name, seq=state.first_seq)).subject or ""
    tenant, _, subject_suffix = subject.removeprefix(f"{stream.prefix}.").partition(".")
    return state.first_seq, BatchKey(tenant, subject_suffix.partition(".")[0])


def _has_batch_ended(nats: NatsClient, store: Store, key: BatchKey) -> bool:
    """Return whether the batch `key` has ended according to both NATS and the store.

    A new NATS leader may not know an active batch yet.
    """
    if get_submission_state(nats, key):
        return False
    try:
        return bool(store.get_tenant_view(key.tenant).get_batch(key.run).report)
    except RecordNotFoundError:
        return True
