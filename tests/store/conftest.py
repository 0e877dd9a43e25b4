import pytest
from support.store import make_paper_write

from udom.store import Store


@pytest.fixture
def populated_store(store):
    """A store with two papers in the corpus "plants"."""
    with store.open_writer() as writer:
        writer.put_paper(make_paper_write("moss", 1), corpus="plants")
        writer.put_paper(make_paper_write("fern", None, "Ferns unroll their fronds in spring."), corpus="plants")
    return store


@pytest.fixture
def sqlite_store(tmp_path):
    """An empty SQLite store, for tests that do not depend on the database."""
    with Store(tmp_path / "udom.db") as store:
        yield store
