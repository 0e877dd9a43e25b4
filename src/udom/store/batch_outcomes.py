"""Lookup of the outcome that a batch recorded for one input."""

from udom.store.database import Transaction
from udom.store.integrity import compute_sha256
from udom.store.records import Outcome
from udom.store.schema import outcomes


def find_outcome(transaction: Transaction, batch_id: str, input_name: str) -> Outcome | None:
    """Return the outcome of the input `input_name` in the batch `batch_id`, or None if there is none."""
    query = transaction.build_select(outcomes, outcomes.c.record).where(
        outcomes.c.batch == batch_id, outcomes.c.input_hash == compute_sha256(input_name)
    )
    return next(map(Outcome.model_validate, transaction.fetch_scalars(query)), None)
