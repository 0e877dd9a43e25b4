"""An object store on a JetStream stream that keeps the last message of each subject.

nats-py's object store is not used, for these reasons:

- Its delete leaves a tombstone message for each object, so the stream grows with every paper.
- It stores chunks under random subjects, so those of a killed writer cannot be attributed to a batch. Here names are
  subjects, and one pattern finds all of a batch's chunks.
- It deletes by purging a subject, which a cluster before NATS 2.9.18 can replay on restart as a purge of the whole
  stream. Nothing here purges.
- It has no compare-and-set, which the shared rate limiter needs.
- Its stream must be named `OBJ_<bucket>`, so it cannot read the `UDOM_*` streams of a running cluster.
"""

import asyncio
import json
import struct
import zlib
from collections.abc import Callable, Iterable

from nats.aio.client import Client
from nats.js.api import Header, RawStreamMsg
from nats.js.errors import BadRequestError, NotFoundError

from udom.cluster.messaging.client import NatsClient
from udom.cluster.messaging.streams import MISSING_STREAM_CODE, Stream

_OBJECT_HEADER = struct.Struct("!QII")  # object size, CRC-32, chunk size
_DELETE_BATCH_SIZE = 64
_MAX_MESSAGE_BYTES = 1 << 20
# The server counts headers as payload, and disconnects a client that exceeds the limit.
HEADER_RESERVE_BYTES = 4096


async def delete_message(stream: Stream, sequence: int, client: Client) -> None:
    request = json.dumps({"seq": sequence, "no_erase": True}).encode()
    await client.request(f"$JS.API.STREAM.MSG.DELETE.{stream.name}", request, timeout=5)


class ObjectStore:
    """Named byte strings on one JetStream stream, split into chunks."""

    def __init__(self, nats: NatsClient, stream: Stream, accessed_names: set[str] | None = None) -> None:
        """Create a store on `stream`.

        `accessed_names` collects the name of each chunk that is read or written, so that deleting them needs no
        listing.
        """
        self._nats, self._stream, self._accessed_names = nats, stream, accessed_names

    def put_object(self, name: str, data: bytes) -> None:
        """Store `data` under `name`. The first chunk is published last, so the object appears atomically."""
        subject, checksum = self._track_subject(name), zlib.crc32(data)

        async def publish_chunks(client: Client) -> None:
            jetstream, chunk_size = (
                client.jetstream(),
                min(client.max_payload, _MAX_MESSAGE_BYTES) - HEADER_RESERVE_BYTES,
            )
            for start in range(chunk_size, len(data), chunk_size):
                await jetstream.publish(
                    self._track_subject(f"{name}.{checksum}.{start}"), data[start : start + chunk_size]
                )
            await jetstream.publish(subject, _OBJECT_HEADER.pack(len(data), checksum, chunk_size) + data[:chunk_size])

        self._nats.run_with_retry(publish_chunks)

    def get_object(self, name: str, *, from_leader: bool = False) -> bytes | None:
        """Return the object `name`, or None if it is missing or incomplete.

        Set `from_leader` for an object that is overwritten, since a replica may have an old value.
        """
        subject = self._track_subject(name)

        async def fetch_chunks(client: Client) -> bytes | None:
            if (
                first_message := await self._fetch_last_message(client, subject, from_leader=from_leader)
            ) is None or not first_message.data:
                return None
            size, checksum, chunk_size = _OBJECT_HEADER.unpack_from(first_message.data)
            chunks = [first_message.data[_OBJECT_HEADER.size :]]
            for start in range(chunk_size, size, chunk_size):
                if (
                    message := await self._fetch_last_message(client, self._track_subject(f"{name}.{checksum}.{start}"))
                ) is None:
                    return None
                chunks.append(message.data or b"")
            return data if zlib.crc32(data := b"".join(chunks)) == checksum else None

        return self._nats.run_with_retry(fetch_chunks)

    def update_atomically[T](self, name: str, compute_update: Callable[[bytes], tuple[bytes | None, T]]) -> T:
        """Update the value `name` by compare-and-set, and return the result of `compute_update`.

        `compute_update` maps the old value to the new value, or None for no change, and a result. The value must be
        small, and accessed only through this method.
        """
        subject = self._get_subject(name)

        async def compare_and_set(client: Client) -> T:
            while True:
                old_message = await self._fetch_last_message(client, subject, from_leader=True)
                new_value, result = compute_update((old_message and old_message.data) or b"")
                if new_value is None:
                    return result
                headers = {Header.EXPECTED_LAST_SUBJECT_SEQUENCE.value: str(old_message.seq if old_message else 0)}
                try:
                    await client.jetstream().publish(subject, new_value, headers=headers)
                except BadRequestError:  # a concurrent update won
                    continue
                return result

        return self._nats.run_with_retry(compare_and_set)

    def list_names(self, pattern: str = ">") -> list[str]:
        """Return the names that match the NATS subject `pattern`, including those of continuation chunks."""
        info = self._nats.run_with_retry(
            lambda client: client.jsm().stream_info(self._stream.name, self._get_subject(pattern))
        )
        return [subject.removeprefix(f"{self._stream.prefix}.") for subject in info.state.subjects or {}]

    def delete_chunks(self, names: Iterable[str]) -> None:
        """Delete the chunks with these `names`.

        Each is overwritten with an empty message, which gives the sequence number to delete.
        """

        async def delete_chunk(client: Client, name: str) -> None:
            await delete_message(self._stream, (await client.jetstream().publish(self._get_subject(name))).seq, client)

        remaining = list(names)
        while remaining:
            self._nats.run_with_retry(
                lambda client: asyncio.gather(*(delete_chunk(client, name) for name in remaining[-_DELETE_BATCH_SIZE:]))
            )
            del remaining[-_DELETE_BATCH_SIZE:]

    def delete_matching(self, pattern: str) -> None:
        """Delete all chunks whose names match the NATS subject `pattern`.

        A listing has at most 100,000 names, so it may take several rounds.
        """
        deleted_names: set[str] = set()
        while names := set(self.list_names(pattern)) - deleted_names:
            self.delete_chunks(names)
            deleted_names |= names

    def _track_subject(self, name: str) -> str:
        """Record `name` as accessed, and return its subject."""
        if self._accessed_names is not None:
            self._accessed_names.add(name)
        return self._get_subject(name)

    def _get_subject(self, name: str) -> str:
        return f"{self._stream.prefix}.{name}"

    async def _fetch_last_message(
        self, client: Client, subject: str, *, from_leader: bool = False
    ) -> RawStreamMsg | None:
        """Return the last message on `subject`, or None.

        A direct get avoids base64, but a lagging replica may answer it, so a miss is confirmed with the leader.
        """
        for direct in (False,) if from_leader else (True, False):
            try:
                return await client.jsm().get_msg(self._stream.name, subject=subject, direct=direct)
            except NotFoundError as error:
                if error.err_code == MISSING_STREAM_CODE:
                    raise
        return None
