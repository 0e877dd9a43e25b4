"""The state of running batches in NATS. Any process may end a batch and crash meanwhile, so each step is idempotent."""

import logging
import time

from udom.cluster.messages import BatchKey, BatchSpec, SubmissionState
from udom.cluster.messaging.client import NatsClient
from udom.cluster.messaging.object_store import ObjectStore
from udom.cluster.messaging.queues import WorkQueue
from udom.cluster.messaging.streams import OBJECTS, PAPERS, STATE
from udom.ingest.batch_records import build_final_report, save_final_report
from udom.ingest.report import Item
from udom.store import Batch, RecordNotFoundError, Store

# Unlike a worker, a submitter cannot be replaced, so its timeout is longer.
_SUBMITTER_TIMEOUT_MULTIPLIER = 4
_log = logging.getLogger("udom.cluster.batches")


def list_active_batches(nats: NatsClient) -> list[BatchKey]:
    return [BatchKey(*name.split(".")[1:]) for name in ObjectStore(nats, STATE).list_names("batch.*.*")]


def get_submission_state(nats: NatsClient, key: BatchKey) -> SubmissionState | None:
    """Return the submission state of the batch `key`, or None if the batch has ended."""
    data = ObjectStore(nats, STATE).get_object(f"batch.{key}", from_leader=True)
    return SubmissionState.model_validate_json(data) if data else None


class ClusterBatch:
    """One batch's queue, objects and state in NATS, together with its record in the store."""

    def __init__(self, nats: NatsClient, store: Store, key: BatchKey) -> None:
        self.nats, self.key = nats, key
        self.store = store.get_tenant_view(key.tenant)
        self.queue = WorkQueue(nats, PAPERS, f"{PAPERS.prefix}.{key}")
        self.objects = ObjectStore(nats, OBJECTS)
        self.outcome_subject = f"udom.settled.{key}"  # receives each paper's outcome
        self._state = ObjectStore(nats, STATE)
        self._last_observation: tuple[object, float] = (None, 0)

    def create_nats_state(self, spec: BatchSpec) -> None:
        """Create the batch's submission state, specification and queue in NATS."""
        self.save_submission_state(SubmissionState())  # first, or the spec would be deleted as an orphan
        self.objects.put_object(f"{self.key}.ticket", spec.to_bytes())
        self.queue.ensure_consumer()

    def save_submission_state(self, submission_state: SubmissionState) -> None:
        self._state.put_object(f"batch.{self.key}", submission_state.to_bytes())

    def load_spec(self) -> BatchSpec | None:
        data = self.objects.get_object(f"{self.key}.ticket")
        return BatchSpec.model_validate_json(data) if data else None

    def load_record(self) -> Batch:
        """Return the batch's record from the store."""
        return self.store.get_batch(self.key.run)

    def publish_outcome(self, item: Item) -> None:
        self.nats.publish_message(self.outcome_subject, item.model_dump_json().encode())

    def get_paper_prefix(self, index: int) -> str:
        """Return the prefix of the object names of the paper at `index`."""
        return f"{self.key}.{index}"

    def finish_if_done(self, *, has_spec: bool = True) -> bool:
        """End the batch if it is complete or can make no more progress, and return whether it has ended."""
        submission_state = get_submission_state(self.nats, self.key)
        try:
            batch = self.load_record()
        except RecordNotFoundError:
            # Either its submitter died before recording it, or it belongs to another database and must stay.
            if (
                submission_state
                and not submission_state.submitted_count
                and self._is_state_stale(submission_state, _SUBMITTER_TIMEOUT_MULTIPLIER)
            ):
                self._delete_nats_state()
            raise
        if batch.report:
            self._delete_nats_state()
            return True
        outcome_count = self.store.count_outcomes(self.key.run)
        if outcome_count == batch.settings.get("total"):
            return self.finish_batch(None)
        if submission_state and submission_state.ended and outcome_count >= submission_state.submitted_count:
            return self.finish_batch(submission_state.stopped_by)
        if submission_state and has_spec and self.queue.count_tasks():
            self._last_observation = (None, 0)
            return False
        if submission_state is None or submission_state.ended or not has_spec:
            return self._is_state_stale(outcome_count, 1) and self.finish_batch("NATS has lost some of its papers")
        return self._is_state_stale(
            (submission_state, outcome_count), _SUBMITTER_TIMEOUT_MULTIPLIER
        ) and self.finish_batch("its submitter died before all papers were submitted")

    def finish_batch(self, stopped_by: str | None) -> bool:
        """Save the final report unless there is one, delete the batch's NATS state, and return True."""
        batch = self.load_record()
        if not batch.report and save_final_report(self.store, batch, build_final_report(self.store, batch, stopped_by)):
            _log.info("the batch %s has %s", self.key.run, f"stopped: {stopped_by}" if stopped_by else "finished")
        self._delete_nats_state()
        return True

    def _is_state_stale(self, state: object, timeout_multiplier: int) -> bool:
        """Return whether `state` has been unchanged for `timeout_multiplier` heartbeat timeouts.

        A reconnect restarts the timer: a new NATS leader may lag, and an outage also blocks the heartbeats of live
        processes.
        """
        state = (state, self.nats.connection_count)
        if state != self._last_observation[0]:
            self._last_observation = (state, time.monotonic())
        return time.monotonic() - self._last_observation[1] > timeout_multiplier * self.nats.settings.heartbeat_timeout

    def _delete_nats_state(self) -> None:
        """Delete the batch's queue, objects and submission state from NATS.

        The submission state is deleted last, and only if the rest is gone, since it makes a worker repeat the deletion.
        """
        is_empty = self.queue.delete_queue()
        self.objects.delete_matching(f"{self.key}.>")
        if is_empty:
            self._state.delete_chunks([f"batch.{self.key}"])
            self.objects.delete_matching(f"{self.key}.>")  # results that a reader wrote meanwhile
