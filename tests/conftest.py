import os
import runpy
import sys
from pathlib import Path

import pytest
from support.stub_server import StubServer

OFFLINE = Path(__file__).parent / "offline"
runpy.run_path(str(OFFLINE / "sitecustomize.py"))
sys.path.insert(0, str(OFFLINE))
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(OFFLINE), os.environ.get("PYTHONPATH")]))


@pytest.fixture(autouse=True)
def isolated_settings(monkeypatch, tmp_path_factory):
    """Hide the developer's settings, cache and proxy from every test."""
    for name in list(os.environ):
        if name.startswith(("UDOM_", "OTEL_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("UDOM_HOME", str(tmp_path_factory.getbasetemp() / "home"))
    monkeypatch.setenv("UDOM_MODEL", "none")


@pytest.fixture
def host(monkeypatch, tmp_path):
    """A stub server for arXiv (at /), ar5iv (at /ar5iv) and the publishers, with an empty cache."""
    with StubServer() as server:
        monkeypatch.setenv("UDOM_HOME", str(tmp_path / "home"))
        monkeypatch.setenv("UDOM_ARXIV_URL", server.url)
        monkeypatch.setenv("UDOM_AR5IV_URL", f"{server.url}/ar5iv")
        monkeypatch.setenv("UDOM_PUBLISHERS_URL", server.url)
        monkeypatch.setenv("UDOM_RETRY_WAIT", "0")
        yield server


@pytest.fixture(scope="session")
def postgres():
    """A real PostgreSQL server. It is required in CI, and skipped elsewhere if not installed."""
    from support import databases

    if not databases.find_postgres_bin_directory():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL's server programs are not installed")
    with databases.PostgresServer() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, monkeypatch, tmp_path):
    """The path or URL of an empty store, for each database. The UDOM_* variables point to the same store."""
    monkeypatch.setenv("UDOM_HOME", str(tmp_path / "home"))
    if request.param == "sqlite":
        yield tmp_path / "home" / "udom.db"
        return
    server = request.getfixturevalue("postgres")
    url = server.create_database()
    monkeypatch.setenv("UDOM_DATABASE_URL", url)
    yield url
    server.execute_sql(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")


@pytest.fixture
def store(location):
    from udom.store import Store

    with Store(location) as open_store:
        yield open_store
