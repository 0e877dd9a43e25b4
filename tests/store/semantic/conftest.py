import pytest
from support.embedding_model import write_embedding_model

from udom.store import Store


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    return write_embedding_model(tmp_path_factory.mktemp("model"))


@pytest.fixture(params=["sqlite", "postgres", "postgres-scan"])
def location(request, tmp_path):
    """Each database. The superuser gets pgvector if the server has it; a plain database owner cannot install it."""
    if request.param == "sqlite":
        return tmp_path / "udom.db"
    return request.getfixturevalue("postgres").create_database("postgres" if request.param == "postgres" else "owner")


@pytest.fixture
def sqlite_store(tmp_path):
    with Store(tmp_path / "udom.db") as store:
        yield store
