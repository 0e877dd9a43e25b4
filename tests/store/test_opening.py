import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from sqlalchemy import event
from support.store import execute_sql, make_paper_write, put_papers

from udom.store import NewerSchemaError, Store, StoreError, StoreFullError, schema

OPEN_STORE_SCRIPT = """
import sys, pathlib
from udom.store import Store
{}
location = sys.argv[1]
store = Store(location if "://" in location else pathlib.Path(location))
print(flush=True)
sys.stdin.read()
with store.open_writer() as writer:
    writer.log_audit_event("opened")
print("alembic" in sys.modules)
"""


def start_store_process(location, prelude=""):
    command = [sys.executable, "-c", OPEN_STORE_SCRIPT.format(prelude), str(location)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_concurrent_processes_create_the_store_and_a_later_one_skips_alembic(location):
    first, second, third = (
        start_store_process(location, "import alembic.command"),
        start_store_process(location, "import alembic.command"),
        start_store_process(location),
    )
    with first, second, third:
        for process in (first, second):
            process.stdout.readline()
        for process in (first, second):
            process.stdin.close()
        assert (first.wait(), second.wait()) == (0, 0)
        assert third.communicate()[0].strip() == "False"
    assert execute_sql(location, "SELECT * FROM udom_revision") == [(schema.REVISION,)]
    assert execute_sql(location, "SELECT events FROM udom_tenants") == [(3,)]


def test_newer_store_is_rejected_and_unchanged(populated_store, location):
    def snapshot_store():
        tables = {table: execute_sql(location, f"SELECT * FROM {table}") for table in ("udom_revision", "udom_audit")}
        return location.read_bytes() if isinstance(location, Path) else tables

    execute_sql(location, "UPDATE udom_revision SET version_num = '9999'")
    with pytest.raises(NewerSchemaError):
        populated_store.remove_paper("moss")  # this store was opened before the upgrade
    populated_store.close()
    before = snapshot_store()
    with Store(location) as store:
        for operation in (store.list_papers, store.list_tenants, lambda: put_papers(store, make_paper_write("new"))):
            with pytest.raises(NewerSchemaError, match="upgrade UDOM"):
                operation()
    assert snapshot_store() == before


def test_full_disk_leaves_the_store_valid(sqlite_store):
    put_papers(sqlite_store, make_paper_write("moss"))
    with sqlite_store.open_transaction() as transaction:
        engine = transaction.dialect.engine
    event.listen(engine, "checkout", lambda connection, *_: connection.execute("PRAGMA max_page_count = 1").close())
    large = make_paper_write("fern")
    large.pdf = bytes(1_000_000)
    with pytest.raises(StoreFullError, match="no room is left"):
        put_papers(sqlite_store, large)
    assert sqlite_store.count_papers() == 1 and sqlite_store.verify_integrity().faults == []


@pytest.mark.parametrize(
    "url", ["mysql://me:hunter2@host/db", "postgresql://me:hun@ter2@host/db", "postgresql://me:hun/ter2@host/db"]
)
def test_a_malformed_url_is_refused_without_its_password(url):
    with pytest.raises(StoreError, match="URL") as error:
        Store(url)
    assert "ter2" not in str(error.value)


def test_wrong_password_or_database_gives_a_one_line_error(postgres):
    for url, cause in (
        (postgres.get_url().replace("secret", "wrong"), "password"),
        (postgres.get_url("none"), "not exist"),
    ):
        with Store(url) as store, pytest.raises(StoreError, match=cause) as error:
            store.list_papers()
        assert "of-the-tests" not in str(error.value) and "\n" not in str(error.value)


def test_the_text_index_can_be_rebuilt(postgres):
    with Store(url := postgres.create_database()) as store:
        put_papers(store, make_paper_write("moss"))
        execute_sql(url, "REINDEX INDEX CONCURRENTLY udom_index")
        put_papers(store, make_paper_write("fern"))
        assert store.count_papers() == 2


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")
def test_no_other_user_can_read_a_new_store(tmp_path):
    with Store(tmp_path / "udom.db") as store:
        put_papers(store, make_paper_write("moss"))
        assert {(tmp_path / name).stat().st_mode & 0o777 for name in ("udom.db", "udom.db-wal")} == {0o600}


@pytest.mark.parametrize(("file_system", "journal"), [("nfs4", "delete"), ("ext4", "wal")])
def test_store_on_a_network_file_system_has_no_write_ahead_log(file_system, journal, tmp_path, monkeypatch):
    mounts = [
        SimpleNamespace(mountpoint=tmp_path.anchor, fstype="nfs"),
        SimpleNamespace(mountpoint=str(tmp_path), fstype=file_system),
    ]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: mounts)
    with Store(tmp_path / "udom.db") as store:
        put_papers(store, make_paper_write("moss"))
        assert store.search_keywords("walls")
    assert execute_sql(tmp_path / "udom.db", "PRAGMA journal_mode") == [(journal,)]
