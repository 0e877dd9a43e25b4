import time

import pytest
from support import databases
from support.store import make_paper_write, put_papers, search_component_ids

from udom.store import DatabaseUnreachableError, Store


@pytest.fixture(scope="module")
def primary(postgres):
    """A dedicated server, because these tests stop it. It requests `postgres` only to be skipped with it."""
    with databases.PostgresServer() as server:
        yield server


def is_read_from_replica(store):
    return store.run_read(
        lambda transaction: transaction.connection.exec_driver_sql("SELECT pg_is_in_recovery()").scalar()
    )


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_replica_serves_reads_and_fails_over_to_the_primary(primary):
    url = primary.create_database()
    with databases.PostgresServer(primary=primary) as replica:
        replicas = [replica.get_url(url.rpartition("/")[2])]
        with Store(url) as primary_store:
            put_papers(primary_store, *(make_paper_write(f"moss{number}") for number in range(10)))
            _, secret = primary_store.create_api_key()
        position = primary.execute_sql("SELECT pg_current_wal_lsn()")[0][0]
        wait_until(lambda: replica.execute_sql(f"SELECT pg_last_wal_replay_lsn() >= '{position}'")[0][0])
        with Store(url, replicas=replicas) as writer, Store(url, replicas=replicas) as reader:
            primary.stop_server()
            assert (
                is_read_from_replica(reader)
                and len(search_component_ids(reader, "walls")) == 10
                and reader.load_pdf("moss1")
            )
            primary.start_server()

            replica.execute_sql("SELECT pg_wal_replay_pause()")
            wait_until(lambda: replica.execute_sql("SELECT pg_get_wal_replay_pause_state()") == [("paused",)])
            put_papers(writer, make_paper_write("fern"))
            writer.revoke_api_key(writer.list_api_keys()[0].id)
            assert (writer.count_papers(), reader.count_papers()) == (11, 10)  # a process sees its own writes
            assert reader.get_paper("fern") and reader.find_api_key(secret) is None

            replica.stop_server()
            assert reader.count_papers() == 11 and not is_read_from_replica(reader)


def test_restart_loses_only_the_uncommitted_write(primary):
    with Store(primary.create_database()) as store:
        put_papers(store, make_paper_write("moss"))
        with pytest.raises(DatabaseUnreachableError), store.open_writer() as writer:
            writer.put_paper(make_paper_write("lost"))
            primary.stop_server()
        with pytest.raises(DatabaseUnreachableError, match=f"cannot reach the database 127.0.0.1:{primary.port}"):
            store.list_papers()
        primary.start_server()
        put_papers(store, make_paper_write("fern"))
        primary.stop_server()
        primary.start_server()
        assert [paper.id for paper in store.list_papers()] == ["fern", "moss"] and store.verify_integrity().faults == []
