"""A thread-safe NATS client, whose connection runs on an event loop in a background thread."""

import asyncio
import logging
import random
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from itertools import cycle
from typing import Self

from nats import errors
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js.errors import APIError

from udom.cluster.messaging.connection import (
    NatsConnector,
    NatsRefusedError,
    NatsUnreachableError,
    format_host_and_port,
)
from udom.cluster.messaging.streams import MISSING_STREAM_CODE, create_missing_streams
from udom.config import Settings
from udom.errors import UdomError

_INITIAL_BACKOFF_SECONDS, _MAX_BACKOFF_SECONDS = 0.1, 10
_MAX_BACKOFF_DOUBLINGS = 10
_MAX_CALL_BACKOFF_DOUBLINGS = 4  # a failed call is retried within 1.6 s
_CONNECTION_POLL_SECONDS = 0.5  # how soon a pending call detects a lost connection
_CLOSE_TIMEOUT_SECONDS = 2
_log = logging.getLogger("udom.cluster.messaging")


class OperationCancelledError(Exception):
    """The process is shutting down, or the work was cancelled.

    It is not a `UdomError`, because it must not be recorded as a paper's failure.
    """


def compute_backoff_delay(failure_count: int) -> float:
    """Return an exponential retry delay in seconds, with jitter so that workers do not all retry at once."""
    return float(
        min(_INITIAL_BACKOFF_SECONDS * 2 ** min(failure_count, _MAX_BACKOFF_DOUBLINGS), _MAX_BACKOFF_SECONDS)
        * random.uniform(0.5, 1)
    )


class NatsClient:
    """A blocking NATS client that reconnects indefinitely and retries failed calls."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.connection_count = 0  # successful connections so far
        self.shutdown_event = threading.Event()  # once set, failed calls are not retried
        self._connector = NatsConnector(settings)
        self._client: Client | None = None
        self._connection_error: UdomError | None = NatsUnreachableError("NATS is not connected yet")
        self._stalled_call_errors: dict[int, str] = {}  # by thread
        self._first_attempt_event = threading.Event()  # set once connected, or after every server has failed
        self._listeners: dict[str, Callable[[bytes], None]] = {}
        self._loop = asyncio.new_event_loop()
        self._loop_lock = threading.Lock()
        self._thread = threading.Thread(target=self._run_event_loop, name="nats", daemon=True)
        self._connection_task = self._loop.create_task(self._maintain_connection())

    @property
    def last_error(self) -> str | None:
        """The reason why calls are currently blocked, or None."""
        error = self._connection_error
        return str(error) if error else next(iter([*self._stalled_call_errors.values()]), None)

    def connect_to_server(self, *, allow_unreachable: bool = False) -> Self:
        """Start the background thread, wait for the first connection attempt, and return this client.

        With `allow_unreachable`, an unreachable server is no error, and the client keeps trying to connect.
        """
        self._thread.start()
        self._first_attempt_event.wait()
        error = self._connection_error
        if error and (isinstance(error, NatsRefusedError) or not allow_unreachable):
            self.close()
            raise error
        return self

    def close(self) -> None:
        self.shutdown_event.set()
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._connection_task.cancel)
            self._thread.join()

    def run_with_retry[T](self, operation: Callable[[Client], Awaitable[T]]) -> T:
        """Run the async `operation` on the connection, retrying transient errors until success or shutdown.

        It may run several times, through restarts and leader elections, so it must be idempotent.
        """
        failure_count, start_time = 0, time.monotonic()
        try:
            while True:
                try:
                    return self._run_once(operation)
                except (errors.Error, OSError, CancelledError) as error:
                    if not _is_transient_error(error):
                        raise
                    if time.monotonic() - start_time > _MAX_BACKOFF_SECONDS:
                        self._stalled_call_errors[threading.get_ident()] = (
                            f"NATS requests are failing: {str(error) or 'no response'}"
                        )
                failure_count += self._client is not None  # no longer backoff while disconnected
                if self.shutdown_event.wait(compute_backoff_delay(min(failure_count, _MAX_CALL_BACKOFF_DOUBLINGS))):
                    raise OperationCancelledError
        finally:
            self._stalled_call_errors.pop(threading.get_ident(), None)

    def publish_message(self, subject: str, data: bytes = b"", headers: Mapping[str, str] | None = None) -> None:
        """Publish a message without waiting. It is lost if the connection is down."""

        async def send() -> None:
            with suppress(errors.Error, OSError):
                if self._client:
                    await self._client.publish(subject, data, headers=dict(headers) if headers else None)

        with suppress(OperationCancelledError):
            self._submit_coroutine(send)

    def subscribe_to_subject(self, subject: str, listener: Callable[[bytes], None]) -> None:
        """Call `listener` with each message on `subject`, also after reconnects.

        It runs on the event loop, so it must not block. Messages sent during an outage are lost.
        """

        async def add_listener() -> None:
            self._listeners[subject] = listener
            if self._client:
                with suppress(errors.Error, OSError):
                    await self._subscribe_listener(self._client, subject)

        self._submit_coroutine(add_listener).result()

    def _run_once[T](self, operation: Callable[[Client], Awaitable[T]]) -> T:
        if (client := self._client) is None:
            raise errors.ConnectionClosedError

        async def run() -> T:
            return await operation(client)

        future = self._submit_coroutine(run)
        while True:
            with suppress(TimeoutError):
                future.exception(timeout=_CONNECTION_POLL_SECONDS)
            if future.done():
                return future.result()
            if client is not self._client:  # the connection was lost, so no response will come
                with self._loop_lock:
                    if self._loop.is_closed():
                        raise OperationCancelledError
                    future.cancel()

    def _submit_coroutine[T](self, operation: Callable[[], Coroutine[None, None, T]]) -> Future[T]:
        with self._loop_lock:
            if self._loop.is_closed():
                raise OperationCancelledError
            return asyncio.run_coroutine_threadsafe(operation(), self._loop)

    def _run_event_loop(self) -> None:
        with suppress(asyncio.CancelledError):
            self._loop.run_until_complete(self._connection_task)
        with self._loop_lock:
            self._loop.run_until_complete(_cancel_other_tasks())
            self._loop.close()

    async def _maintain_connection(self) -> None:
        urls, failure_count = self._connector.urls, 0
        for url in cycle(random.sample(urls, len(urls))):
            try:
                await self._run_connection(url)
                self._connection_error, failure_count = (
                    NatsUnreachableError(f"the connection to NATS at {format_host_and_port(url)} was lost"),
                    0,
                )
                _log.warning("%s", self._connection_error)
            except UdomError as error:
                self._connection_error, failure_count = error, failure_count + 1
            if failure_count and failure_count % len(urls) == 0:
                self._first_attempt_event.set()
                _log.info(
                    "%s; trying again in %.1f s",
                    self._connection_error,
                    delay := compute_backoff_delay(failure_count // len(urls)),
                )
                await asyncio.sleep(delay)

    async def _run_connection(self, url: str) -> None:
        """Connect to `url`, create the streams, restore the subscriptions, and return when the connection closes."""
        closed_event = asyncio.Event()

        async def on_close() -> None:
            closed_event.set()

        client = await self._connector.open_connection(url, on_close)
        try:
            await create_missing_streams(client, self.settings, format_host_and_port(url))
            self._client = client
            for subject in [*self._listeners]:
                await self._subscribe_listener(client, subject)
            self._connection_error, self.connection_count = None, self.connection_count + 1
            self._first_attempt_event.set()
            _log.info("connected to NATS at %s", format_host_and_port(url))
            await closed_event.wait()
        except (errors.Error, OSError) as error:
            raise NatsUnreachableError(f"NATS at {format_host_and_port(url)} failed: {error}") from None
        finally:
            self._client = None
            with suppress(errors.Error, OSError):
                await asyncio.wait_for(client.close(), _CLOSE_TIMEOUT_SECONDS)  # flushes pending messages first

    async def _subscribe_listener(self, client: Client, subject: str) -> None:
        async def on_message(message: Msg) -> None:
            self._listeners[subject](message.data)

        await client.subscribe(subject, cb=on_message)


async def _cancel_other_tasks() -> None:
    await asyncio.sleep(0)  # lets just-submitted coroutines start
    tasks = asyncio.all_tasks() - {asyncio.current_task()}
    for task in tasks:
        task.cancel()
    if tasks:
        await asyncio.wait(tasks, timeout=1)


def _is_transient_error(error: BaseException) -> bool:
    if isinstance(error, APIError):
        return error.code not in (400, 404) or error.err_code == MISSING_STREAM_CODE  # reported during startup
    return not isinstance(error, errors.MaxPayloadError | errors.BadSubjectError)
