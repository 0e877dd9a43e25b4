"""Work queues on JetStream. A task is redelivered until it is acknowledged, if its worker stops sending heartbeats."""

import json
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from nats import errors
from nats.aio.client import Client
from nats.js.api import AckPolicy, ConsumerConfig, Header
from nats.js.errors import BadRequestError, NotFoundError

from udom.cluster.messaging.client import NatsClient
from udom.cluster.messaging.streams import MISSING_STREAM_CODE, Stream

_NANOSECONDS_PER_SECOND = 10**9
_MAX_WAITING_PULLS = 10_000  # NATS's default of 512 would limit the number of idle workers
_MAX_PULL_BATCH_SIZE = 2000
_ACK_DELAY_SECONDS = 0.1  # for acknowledgements to take effect
_PULL_GRACE_SECONDS = 2  # extra wait for the server's reply to an expired pull


@dataclass(eq=False)
class Delivery:
    """One delivery of a queued task to a worker."""

    nats: NatsClient
    data: bytes
    headers: Mapping[str, str]
    delivery_count: int  # 1 the first time
    _reply_subject: str = field(repr=False)

    def send_heartbeat(self) -> None:
        self.nats.publish_message(self._reply_subject, b"+WPI")

    def send_ack(self) -> None:
        """Acknowledge the task. If the acknowledgement is lost, the task is redelivered and recognized as complete."""
        self.nats.publish_message(self._reply_subject, b"+ACK")

    def send_nak(self, delay: float = 0) -> None:
        """Reject the task, so that it is redelivered after `delay` seconds."""
        self.nats.publish_message(
            self._reply_subject, b'-NAK {"delay": %d}' % (delay * _NANOSECONDS_PER_SECOND) if delay else b"-NAK"
        )


@dataclass(frozen=True)
class WorkQueue:
    """One subject of a stream, with one durable consumer that all its workers share."""

    nats: NatsClient
    stream: Stream
    subject: str
    consumer_suffix: str = ""

    @property
    def _consumer_name(self) -> str:
        return self.subject.removeprefix(f"{self.stream.prefix}.").replace(".", "=") + self.consumer_suffix

    def ensure_consumer(self) -> None:
        """Create the queue's durable consumer, or update its ack timeout.

        Deliveries are unlimited: outages increase the delivery count, so it cannot identify a poison task.
        """
        config = ConsumerConfig(
            durable_name=self._consumer_name,
            filter_subject=self.subject,
            ack_policy=AckPolicy.EXPLICIT,
            ack_wait=self.nats.settings.nats_patience,
            max_ack_pending=-1,
            max_waiting=_MAX_WAITING_PULLS,
        )

        async def create_or_update(client: Client) -> None:
            try:
                existing = await client.jsm().consumer_info(self.stream.name, self._consumer_name)
            except NotFoundError:
                await client.jsm().add_consumer(self.stream.name, config)
                return
            if existing.config.ack_wait != config.ack_wait:  # the heartbeat timeout has changed
                with suppress(BadRequestError):  # an operator has changed other options
                    await client.jsm().add_consumer(self.stream.name, config)

        self.nats.run_with_retry(create_or_update)

    def delete_queue(self) -> bool:
        """Delete the queue's consumer and tasks, and return whether the queue is now empty.

        The tasks are acknowledged through a temporary consumer, not purged; `object_store` explains why.
        """
        cleanup_queue = replace(self, consumer_suffix="=sweeper")
        self._remove_consumer()
        if remaining_count := self.count_tasks():
            cleanup_queue._remove_consumer()  # a crashed cleanup would still have pending tasks
            with suppress(BadRequestError):  # a worker has just recreated the main consumer
                cleanup_queue.ensure_consumer()
            while remaining_count > 0 and (
                deliveries := cleanup_queue._fetch_messages(min(remaining_count, _MAX_PULL_BATCH_SIZE), timeout=1)
            ):
                remaining_count -= len(deliveries)
                for delivery in deliveries:
                    delivery.send_ack()
            self.nats.shutdown_event.wait(_ACK_DELAY_SECONDS)
        cleanup_queue._remove_consumer()
        return not self.count_tasks()

    def _remove_consumer(self) -> None:
        with suppress(NotFoundError):
            self.nats.run_with_retry(lambda client: client.jsm().delete_consumer(self.stream.name, self._consumer_name))

    def enqueue_task(self, data: bytes, headers: Mapping[str, str]) -> int:
        """Publish a task and return its stream sequence number. A message id deduplicates retries of the publish."""
        headers_with_id = {**headers, Header.MSG_ID.value: uuid.uuid4().hex}
        return self.nats.run_with_retry(
            lambda client: client.jetstream().publish(self.subject, data, headers=headers_with_id)
        ).seq

    def contains_task(self, sequence: int) -> bool:
        """Return whether the task with `sequence` is still queued or in progress."""

        async def is_in_stream(client: Client) -> bool:
            try:
                await client.jsm().get_msg(self.stream.name, seq=sequence)
            except NotFoundError as error:
                if error.err_code == MISSING_STREAM_CODE:
                    raise
                return False
            return True

        return self.nats.run_with_retry(is_in_stream)

    def count_tasks(self) -> int:
        """Return the number of queued and in-progress tasks.

        Fetching the last message would not work: once that one is acknowledged, NATS 2.9 finds no earlier one.
        """
        info = self.nats.run_with_retry(lambda client: client.jsm().stream_info(self.stream.name, self.subject))
        return int((info.state.subjects or {}).get(self.subject, 0))

    def fetch_message(self, timeout: float = 0) -> Delivery | None:
        """Return the next task, or None if none arrives within `timeout` seconds."""
        return next(iter(self._fetch_messages(1, timeout)), None)

    def _fetch_messages(self, max_count: int, timeout: float) -> list[Delivery]:
        """Pull up to `max_count` tasks.

        The request expires on the server, so no task is sent to a caller that has stopped waiting.
        """
        request = (
            {"batch": max_count, "expires": int(timeout * _NANOSECONDS_PER_SECOND)}
            if timeout
            else {"batch": max_count, "no_wait": True}
        )
        pull_subject = f"$JS.API.CONSUMER.MSG.NEXT.{self.stream.name}.{self._consumer_name}"

        async def pull(client: Client) -> list[Delivery]:
            inbox, deliveries = await client.subscribe(reply := client.new_inbox()), list[Delivery]()
            try:
                await client.publish(pull_subject, json.dumps(request).encode(), reply)
                # A message without a reply subject is a status: there is no task, or currently no consumer.
                while (
                    len(deliveries) < max_count and (task := await inbox.next_msg(timeout + _PULL_GRACE_SECONDS)).reply
                ):
                    deliveries.append(
                        Delivery(self.nats, task.data, task.headers or {}, task.metadata.num_delivered, task.reply)
                    )
            except errors.TimeoutError:
                pass
            finally:
                with suppress(errors.Error):
                    await inbox.unsubscribe()
            return deliveries

        return self.nats.run_with_retry(pull)
