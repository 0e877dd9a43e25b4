"""A worker's lifecycle: the threads of its roles, its heartbeat, and draining."""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial

from udom.cluster.cleanup import delete_orphaned_messages
from udom.cluster.events import relay_audit_events
from udom.cluster.http_backend import NatsRateLimiter
from udom.cluster.messages import WorkerStatus
from udom.cluster.messaging.client import NatsClient
from udom.cluster.messaging.streams import WORKERS_SUBJECT, Role
from udom.cluster.worker.context import WorkerContext
from udom.cluster.worker.extraction import Extractor
from udom.cluster.worker.fusion import FusionRole
from udom.cluster.worker.health import HttpResponse, start_health_server
from udom.cluster.worker.metrics import WorkerMetrics
from udom.cluster.worker_registry import STATUS_INTERVAL_SECONDS
from udom.config import Settings, UsageError
from udom.ingest.identity import get_package_version
from udom.store import Store, StoreError

_HEARTBEATS_PER_TIMEOUT = 5
_MAX_HEARTBEAT_INTERVAL_SECONDS = 2  # a queue's timeout, set by the last process to join it, may be shorter
_SHUTDOWN_TIMEOUT_SECONDS = 3
_POLL_INTERVAL_SECONDS = 0.1
# Most papers in progress wait for readers, so a worker that only fuses needs more of them to keep its cores busy.
_PAPERS_PER_CORE, _FUSION_ONLY_PAPERS_PER_CORE = 2, 5
_log = logging.getLogger("udom.cluster.worker")


class Worker:
    """A process that runs one or more roles of a cluster."""

    def __init__(self, settings: Settings, roles: Sequence[Role], max_papers: int | None = None) -> None:
        if "fusion" in roles and settings.nats_url and not settings.database_url:
            raise UsageError("the role fusion stores papers; set UDOM_DATABASE_URL")
        self.roles = list(roles)
        self.context = WorkerContext(NatsClient(settings))
        self.routes: dict[str, Callable[[], HttpResponse]] = {
            "/healthz": partial(self._build_health_response, 503),
            "/livez": partial(self._build_health_response, 200),
        }
        self.draining = threading.Event()
        self.abort_event = threading.Event()  # requeue the active tasks without finishing them
        papers_per_core = _PAPERS_PER_CORE if len(roles) > 1 else _FUSION_ONLY_PAPERS_PER_CORE
        self._max_papers = max_papers or settings.jobs * papers_per_core
        self._fusion: FusionRole | None = None
        self._store_error: str | None = None
        self._logged_error: str | None = None
        self._last_heartbeat_at = 0.0

    def get_status(self) -> WorkerStatus:
        context, fusion = self.context, self._fusion
        return WorkerStatus(
            name=context.name,
            release=get_package_version(),
            roles=self.roles,
            jobs=context.settings.jobs,
            tasks=len(context.active_deliveries),
            draining=self.draining.is_set(),
            last_error=context.nats.last_error
            or context.retry_on_outage.last_error
            or self._store_error
            or (fusion.last_error if fusion else None),
        )

    def request_shutdown(self) -> None:
        """Start draining or, on a second call, requeue the active tasks at once.

        It is safe in a signal handler, since the interrupted thread never waits on these events.
        """
        (self.abort_event if self.draining.is_set() else self.draining).set()

    def run_until_drained(self, host: str, port: int, drain_seconds: float) -> None:
        """Run the roles until `draining` is set, then finish the active tasks for up to `drain_seconds`.

        It waits for servers that are not up yet. Health checks are served at `host` and `port`.
        """
        context, settings, stop_readers = self.context, self.context.settings, threading.Event()
        with ExitStack() as stack:
            store = stack.enter_context(Store(settings.store_location)) if "fusion" in self.roles else None
            metrics = WorkerMetrics(context, self.get_status, host)
            server = start_health_server(host, port, self.routes, metrics.render_response)
            stack.callback(server.server_close)
            stack.callback(server.shutdown)
            stack.enter_context(closing(context.nats.connect_to_server(allow_unreachable=True)))
            stack.callback(self._shut_down)
            context.start_loop("the heartbeat", self._send_heartbeat, context.nats.shutdown_event)
            if store:
                context.start_loop(
                    "the metrics refresh", partial(metrics.refresh_queue_lengths, store), context.nats.shutdown_event
                )
            reader_threads = [
                context.start_loop(f"the role {role}", Extractor(context, role).start_next_task, stop_readers)
                for role in self.roles
                if role != "fusion"
            ]
            fusion_threads = [self._start_fusion(store)] if store else []
            _log.info(
                "%s works as %s; its health check is at http://%s:%d/healthz",
                context.name,
                ", ".join(self.roles),
                host,
                server.server_port,
            )
            self._wait_until(self.draining.is_set, math.inf)
            _log.info("draining, with %d tasks in progress", len(context.active_deliveries))
            deadline = time.monotonic() + drain_seconds
            # This worker's papers may need its own readers, so those stop last.
            self._wait_until(
                lambda: (
                    _are_threads_finished(fusion_threads) and not (self._fusion and self._fusion.active_paper_count)
                ),
                deadline,
            )
            stop_readers.set()
            self._wait_until(lambda: _are_threads_finished(reader_threads) and not context.active_deliveries, deadline)

    def _start_fusion(self, store: Store) -> threading.Thread:
        context = self.context
        self._fusion = FusionRole(context, store, self._max_papers)
        context.start_loop("the batch refresh", self._fusion.refresh_batches, context.nats.shutdown_event)
        context.start_loop(
            "the audit event relay",
            partial(self._relay_events, store, NatsRateLimiter(context.nats, "relay")),
            context.nats.shutdown_event,
        )
        context.start_loop(
            "the orphan cleanup", partial(self._delete_orphans_after_delay, store), context.nats.shutdown_event
        )
        return context.start_loop("the role fusion", self._fusion.start_next_paper, self.draining)

    def _delete_orphans_after_delay(self, store: Store) -> None:
        if not self.context.nats.shutdown_event.wait(self.context.settings.heartbeat_timeout):
            delete_orphaned_messages(self.context.nats, store)

    def _relay_events(self, store: Store, limiter: NatsRateLimiter) -> None:
        """Relay pending audit events and record whether the database is reachable, then sleep for one interval."""
        try:
            relay_audit_events(self.context.nats, store, limiter)
            self._store_error = None
        except StoreError as error:
            self._store_error = str(error)
        self.context.nats.shutdown_event.wait(STATUS_INTERVAL_SECONDS)

    def _send_heartbeat(self) -> None:
        """Extend the deadlines of the active tasks and publish the worker's status, then sleep for one interval."""
        context, status = self.context, self.get_status()
        interval = min(context.settings.heartbeat_timeout / _HEARTBEATS_PER_TIMEOUT, _MAX_HEARTBEAT_INTERVAL_SECONDS)
        if time.monotonic() - self._last_heartbeat_at >= interval:
            self._last_heartbeat_at = time.monotonic()
            for delivery in context.active_deliveries.copy():
                delivery.send_heartbeat()
        context.nats.publish_message(WORKERS_SUBJECT, status.to_bytes())
        if status.last_error != self._logged_error:
            _log.log(
                logging.WARNING if status.last_error else logging.INFO,
                "%s",
                status.last_error or "the worker is healthy again",
            )
            self._logged_error = status.last_error
        context.nats.shutdown_event.wait(min(interval, STATUS_INTERVAL_SECONDS))

    def _build_health_response(self, unhealthy_status: int) -> HttpResponse:
        status = self.get_status()
        return HttpResponse(unhealthy_status if status.last_error or status.draining else 200, status.to_bytes())

    def _wait_until(self, condition: Callable[[], bool], deadline: float) -> None:
        """Block until `condition` is true, the monotonic `deadline` passes, or `abort_event` is set."""
        while not condition() and time.monotonic() < deadline and not self.abort_event.is_set():
            time.sleep(_POLL_INTERVAL_SECONDS)

    def _shut_down(self) -> None:
        """Stop all loops and subprocesses, and requeue the active tasks.

        Killing the subprocesses makes the task threads requeue their own deliveries.
        """
        context = self.context
        context.nats.shutdown_event.set()
        context.pool.close()
        self.abort_event.clear()
        self._wait_until(lambda: not context.active_deliveries, time.monotonic() + _SHUTDOWN_TIMEOUT_SECONDS)
        for delivery in context.active_deliveries.copy():  # tasks that are blocked in a download
            delivery.send_nak()


def _are_threads_finished(threads: Sequence[threading.Thread]) -> bool:
    return not any(thread.is_alive() for thread in threads)
