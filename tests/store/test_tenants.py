from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from sqlalchemy.exc import ProgrammingError
from support.store import execute_sql, make_paper_write, put_papers, search_component_ids

from udom.store import Batch, CitedWork, Filters, Outcome, RecordNotFoundError, Store, StoreError, schema

# Enough for search to go through the text index.
PAPER_COUNT = 10


def fill_every_table(store, word):
    papers = [
        make_paper_write(f"{word}{index}", 1, f"Moss {word}", causes={"x": ""}, references=[{"doi": "10.1/a"}])
        for index in range(PAPER_COUNT)
    ]
    put_papers(store, *papers, corpus=word)
    with store.open_writer() as writer:
        writer.save_batch(Batch(id=word))
        writer.save_outcome(word, Outcome(input=word, status="stored"))
    store.mark_relayed(1)
    return store.create_api_key(word)


def test_tenant_sees_no_data_of_another_tenant(store, tmp_path):
    key, _ = fill_every_table(store, "secret")
    store.create_tenant("lab")
    lab = store.get_tenant_view("lab")
    assert (
        lab.list_papers()
        == lab.list_corpora()
        == lab.list_batches()
        == lab.list_reviews()
        == lab.list_audit_events()
        == lab.list_api_keys()
        == []
    )
    assert (
        lab.find_papers_by_fingerprint("secret0-1")
        == list(lab.iter_outcomes("secret"))
        == lab.list_citing_papers(CitedWork(doi="10.1/a"))
        == []
    )
    assert (
        lab.count_papers()
        == lab.get_usage().documents
        == lab.get_usage().file_bytes
        == lab.verify_integrity().papers
        == 0
    )
    for attempt in (
        *(
            lambda read=read: read("secret0")
            for read in (lab.get_paper, lab.load_document, lab.load_pdf, lab.load_document_header, lab.remove_paper)
        ),
        lambda: lab.load_component("secret0", "fig:1"),
        lambda: lab.get_batch("secret"),
        lambda: lab.revoke_api_key(key.id),
        lambda: lab.search_keywords("moss", Filters(corpus="secret")),
        lambda: lab.export_corpus("secret", tmp_path / "out.zip"),
    ):
        with pytest.raises(RecordNotFoundError):
            attempt()
    fill_every_table(lab, "open")
    assert search_component_ids(lab, "secret") == [] and {
        paper[:4] for paper, _ in search_component_ids(lab, "moss", limit=99)
    } == {"open"}
    put_papers(lab, make_paper_write("secret0", 1))
    for paper in lab.list_papers():
        lab.remove_paper(paper.id)
    assert store.verify_integrity().faults == [] and len(search_component_ids(store, "secret")) == PAPER_COUNT


def test_duplicate_or_invalid_tenant_name_is_rejected(store):
    assert store.list_tenants() == ["default"]
    with pytest.raises(RecordNotFoundError, match="udom tenant create lab"):
        put_papers(store.get_tenant_view("lab"), make_paper_write("moss"))
    store.create_tenant("lab")
    with pytest.raises(StoreError, match="exists already"):
        store.create_tenant("lab")
    for name in ("", "Lab", "../x", "a'b", "lab\n", "x" * 64):
        with pytest.raises(StoreError, match="cannot be a tenant"):
            store.create_tenant(name)
    assert store.list_tenants() == ["default", "lab"]


def test_api_key_authenticates_until_revoked(store, location):
    store.create_tenant("my_lab")
    lab = store.get_tenant_view("my_lab")
    key, secret = lab.create_api_key("reader", read_only=True)
    assert store.find_api_key(secret) == key and (key.tenant, key.read_only) == ("my_lab", True)
    assert secret[-48:] not in repr(
        [execute_sql(location, f"SELECT * FROM udom_{table}") for table in ("keys", "audit")]
    )
    other_tenant_secrets = [secret.replace("my_lab", tenant) for tenant in ("default", "nobody")]
    for invalid_secret in (
        "",
        "\0",
        secret + "\n",
        secret[:-1] + "10"[secret[-1] == "1"],
        key.id,
        *other_tenant_secrets,
    ):
        assert store.find_api_key(invalid_secret) is None
    assert lab.revoke_api_key(key.id).revoked_at and store.find_api_key(secret) is None
    assert lab.list_api_keys()[0].id == key.id
    assert [event.action for event in lab.list_audit_events()] == ["created_key", "revoked_key"]


@pytest.mark.parametrize("user", ["postgres", "owner"])
def test_sql_with_no_tenant_filter_sees_one_tenant_in_every_table(postgres, user):
    url = postgres.create_database(user)
    with Store(url) as store:
        store.create_tenant("lab")
        fill_every_table(store, "secret")
        fill_every_table(lab := store.get_tenant_view("lab"), "open")
        catalog_query = """SELECT relname, relkind = 'r' AND relrowsecurity AND relforcerowsecurity FROM pg_class
            WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p', 'v', 'm')"""
        tables = dict(execute_sql(url, catalog_query))
        del tables[schema.REVISION_TABLE]
        assert all(tables.values()) and len(tables) >= 17
        with lab.open_transaction() as transaction:
            execute = transaction.connection.exec_driver_sql
            # The function's policy applies only during the call.
            assert execute("SELECT * FROM udom_match('a', 'x', '{}', 1)").all() == []
            visible_tenants = {table: set(execute(f"SELECT tenant FROM {table}").scalars()) for table in tables}
        assert {table for table in tables if visible_tenants[table] != {"lab"}} == {"udom_sketches", "udom_vectors"}
        assert visible_tenants["udom_sketches"] == visible_tenants["udom_vectors"] == set()
        with lab.open_transaction(write=True) as transaction:
            execute = transaction.connection.exec_driver_sql
            for table in set(tables) - {"udom_audit"}:
                assert execute(f"DELETE FROM {table} WHERE tenant = 'default'").rowcount == 0
            with pytest.raises(ProgrammingError, match="row-level security"), transaction.connection.begin_nested():
                execute("INSERT INTO udom_terms VALUES ('default', 'planted', 1)")
    if user == "owner":
        with psycopg.connect(url) as connection:
            assert not any(connection.execute(f"SELECT * FROM {table}").fetchall() for table in tables)


@pytest.mark.parametrize("user", ["postgres", "owner"])
def test_pooled_connection_keeps_no_tenant_state(postgres, user):
    with Store(postgres.create_database(user)) as store:
        store.create_tenant("lab")
        fill_every_table(store, "secret")
        fill_every_table(store.get_tenant_view("lab"), "open")
        assert store.list_tenants() and store.search_keywords("moss")
        with pytest.raises(ZeroDivisionError), store.open_transaction() as transaction:
            engine, backend_pid = (
                transaction.dialect.engine,
                transaction.connection.exec_driver_sql("SELECT pg_backend_pid()").scalar(),
            )
            raise ZeroDivisionError
        settings = ", ".join(f"current_setting('udom.{name}', true)" for name in ("tenant", "directory", "matching"))
        with engine.connect() as connection:
            session_state = connection.exec_driver_sql(f"SELECT pg_backend_pid(), current_user, {settings}").one()
        assert session_state == (backend_pid, user, "", "", "")

        def has_only_tenant_hits(index):
            tenant, word = [("default", "secret"), ("lab", "open")][index % 2]
            return {
                paper[:-1] for paper, _ in search_component_ids(store.get_tenant_view(tenant), "moss", limit=3)
            } == {word}

        with ThreadPoolExecutor(4) as threads:
            assert all(threads.map(has_only_tenant_hits, range(24)))


def test_store_works_in_a_superusers_schema(postgres):
    url = postgres.create_database()
    execute_sql(url, "CREATE SCHEMA postgres")
    with Store(url) as store:
        fill_every_table(store, "secret")
        assert len(search_component_ids(store, "secret")) == PAPER_COUNT
