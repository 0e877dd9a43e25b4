"""The resources that the roles of one worker share: the NATS connection, the subprocess pool and the active tasks."""

import logging
import os
import secrets
import socket
import threading
from collections.abc import Callable

from udom.cluster.messaging.client import NatsClient, OperationCancelledError
from udom.cluster.messaging.object_store import ObjectStore
from udom.cluster.messaging.queues import Delivery, WorkQueue
from udom.cluster.messaging.streams import EXTRACT, EXTRACT_SUBJECTS, OBJECTS
from udom.cluster.store_retry import StoreRetrier
from udom.execution.pool import PoolClosedError, SubprocessPool
from udom.execution.semaphore import FairSemaphore

_RETRY_DELAY_SECONDS = 1  # Keeps a failing loop from flooding the log.
_log = logging.getLogger("udom.cluster.worker")


class WorkerContext:
    def __init__(self, nats: NatsClient) -> None:
        self.nats, self.settings = nats, nats.settings
        self.name = f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(2)}"
        self.pool = SubprocessPool(debug=self.settings.debug)
        self.cores = FairSemaphore(self.settings.jobs)
        self.objects = ObjectStore(nats, OBJECTS)
        self.extract_queues = {role: WorkQueue(nats, EXTRACT, subject) for role, subject in EXTRACT_SUBJECTS.items()}
        self.retry_on_outage = StoreRetrier(nats.shutdown_event)
        self.active_deliveries: set[Delivery] = set()

    def start_task(self, delivery: Delivery, handler: Callable[[], None]) -> None:
        """Run `handler` in a thread. Acknowledge `delivery` if it returns, and requeue it if it raises."""

        def run_task() -> None:
            try:
                handler()
                delivery.send_ack()
            except OperationCancelledError, PoolClosedError:
                delivery.send_nak()
            except Exception:
                _log.exception("a task failed, and was requeued")
                delivery.send_nak(self.settings.heartbeat_timeout)
            finally:
                self.active_deliveries.discard(delivery)

        self.active_deliveries.add(delivery)
        threading.Thread(target=run_task, daemon=True).start()

    def raise_if_interrupted(self, batch_ended: threading.Event) -> None:
        """Raise the interruption error if `batch_ended` is set or the worker is shutting down."""
        if batch_ended.is_set() or self.nats.shutdown_event.is_set():
            raise OperationCancelledError

    def start_loop(self, name: str, step: Callable[[], object], stop_event: threading.Event) -> threading.Thread:
        """Start a thread that calls `step` repeatedly until `stop_event` is set. Exceptions are logged."""

        def repeat_step() -> None:
            while not stop_event.is_set():
                try:
                    step()
                except OperationCancelledError:
                    return
                except Exception:
                    _log.exception("%s failed", name)
                    stop_event.wait(_RETRY_DELAY_SECONDS)

        thread = threading.Thread(target=repeat_step, name=name, daemon=True)
        thread.start()
        return thread
