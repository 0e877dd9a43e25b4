"""The current workers and queue lengths of a cluster."""

import time
from contextlib import closing

from udom.cluster.batches import list_active_batches
from udom.cluster.messages import WorkerStatus
from udom.cluster.messaging.client import NatsClient
from udom.cluster.messaging.queues import WorkQueue
from udom.cluster.messaging.streams import EXTRACT, EXTRACT_SUBJECTS, PAPERS, Role
from udom.cluster.worker_registry import WorkerRegistry
from udom.config import Settings
from udom.model.base import Model


class BatchBacklog(Model):
    tenant: str
    run: str
    papers: int


class ClusterStatus(Model):
    """The workers of a cluster, and its counts of tasks that are queued or in progress."""

    workers: list[WorkerStatus]
    batches: list[BatchBacklog]
    readings: dict[Role, int]


def count_queued_tasks(nats: NatsClient) -> tuple[list[BatchBacklog], dict[Role, int]]:
    """Return the number of unfinished paper tasks of each batch, and of extraction tasks for each role."""
    batches = [
        BatchBacklog(
            tenant=key.tenant, run=key.run, papers=WorkQueue(nats, PAPERS, f"{PAPERS.prefix}.{key}").count_tasks()
        )
        for key in sorted(list_active_batches(nats))
    ]
    return batches, {
        role: WorkQueue(nats, EXTRACT, subject).count_tasks() for role, subject in EXTRACT_SUBJECTS.items()
    }


def fetch_cluster_status(settings: Settings) -> ClusterStatus:
    """Return the cluster's workers and queue lengths. It waits a few seconds for every worker's heartbeat."""
    with closing(NatsClient(settings).connect_to_server()) as nats:
        registry = WorkerRegistry(nats)
        while (workers := registry.list_active_workers()) is None:
            time.sleep(0.1)
        batches, extract_counts = count_queued_tasks(nats)
        return ClusterStatus(workers=workers, batches=batches, readings=extract_counts)
