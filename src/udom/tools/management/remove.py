"""The `remove` tool."""

from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager

from udom.config import Settings
from udom.errors import UdomError
from udom.ingest.erasure import erase_copies
from udom.store import CorruptionError, Store
from udom.tools.names import normalize_paper_name, resolve_stored_name


def remove_paper(store: Store, settings: Settings, raw_name: str, corpus: str | None) -> list[str]:
    """Remove a paper from the store, or only from `corpus`, and return the names of the removed versions.

    Copies of removed text outside the store are erased too.
    """
    try:
        name = resolve_stored_name(store, raw_name)
    except CorruptionError:  # a corrupted paper can be removed too, by its id
        name = normalize_paper_name(raw_name)
    with erase_copies_on_exit(store, settings):
        return store.remove_paper(name, corpus=corpus)


@contextmanager
def erase_copies_on_exit(store: Store, settings: Settings) -> Iterator[None]:
    """Erase the copies outside the store of every paper that the block removes or replaces."""
    last_sequence = store.run_read(lambda transaction: transaction.get_tenant_row().events, primary=True)
    yield
    try:
        events = (
            event for event in store.list_audit_events(after=last_sequence) if event.action in ("removed", "stored")
        )
        tags = erase_copies(store, settings.home, {(event.paper, event.version) for event in events if event.paper})
        if tags and settings.nats_url:
            _erase_cluster_cache(settings, tags)
    except (OSError, UdomError) as error:
        raise UdomError(f"the store was changed, but copies of the removed text may remain: {error}") from None


def _erase_cluster_cache(settings: Settings, tags: Collection[str]) -> None:
    from udom.cluster.http_backend import NatsResponseCache
    from udom.cluster.messaging.client import NatsClient

    with closing(NatsClient(settings).connect_to_server()) as bus:
        NatsResponseCache(bus).erase_tagged(tags)
