import lzma
import os
import random
import shutil
import sqlite3
import string
import subprocess
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from support.store import make_paper_write, put_papers, search_component_ids

from udom.store import Outcome, Store, StoreFullError
from udom.store.dialects import sqlite_connections, sqlite_erasure
from udom.store.errors import ReadOnlyStoreError

RELEASE_010_STORE = Path(__file__).parent / "kept" / "0.1.0" / "udom.db.xz"
SECRET = "The quokka eats zyzzyvas."


def read_store_files(directory):
    """Read in a subprocess: closing a descriptor of the database would release this process's POSIX locks."""
    return subprocess.run(["cat", *directory.glob("udom.db*")], capture_output=True, check=True).stdout.lower()


def make_random_text(seed):
    generator = random.Random(seed)
    return " ".join("".join(generator.choices(string.ascii_lowercase, k=9)) for _ in range(300))


def fill_disk(directory):
    with pytest.raises(OSError, match="No space"), (directory / "filler").open("wb", buffering=0) as stream:
        while True:
            stream.write(bytes(4096))


@pytest.fixture
def small_disk(tmp_path):
    """An 8 MB tmpfs."""
    directory = tmp_path / "disk"
    directory.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", directory]
    if not shutil.which("mount") or subprocess.run(command, capture_output=True, check=False).returncode:
        pytest.skip("mounting a tmpfs is not permitted")
    yield directory
    subprocess.run(["umount", "--lazy", directory], check=True)


@pytest.mark.parametrize("compaction_limit", [sqlite_erasure.MAX_AUTO_COMPACTION_BYTES, 0])
@pytest.mark.parametrize("operation", ["remove", "replace"])
def test_deleted_text_is_erased_while_another_connection_is_open(
    sqlite_store, tmp_path, monkeypatch, operation, compaction_limit
):
    monkeypatch.setattr(sqlite_erasure, "MAX_AUTO_COMPACTION_BYTES", compaction_limit)
    put_papers(sqlite_store, make_paper_write("secret", None, SECRET), make_paper_write("fern", None, "Ferns unroll."))
    with Store(tmp_path / "udom.db") as server:
        assert search_component_ids(server, "quokka") and b"quokka" in read_store_files(tmp_path)
        sqlite_store.remove_paper("secret") if operation == "remove" else put_papers(
            sqlite_store, make_paper_write("secret", None, "Nothing to hide.")
        )
        content = read_store_files(tmp_path)
        assert b"quokka" not in content and b"zyzzyva" not in content
        assert (
            search_component_ids(server, "unroll")
            and not server.verify_integrity().faults
            and not server.check_database_pages()
        )


@pytest.mark.parametrize("compaction_limit", [sqlite_erasure.MAX_AUTO_COMPACTION_BYTES, 0])
def test_no_word_of_many_removed_papers_remains(sqlite_store, tmp_path, monkeypatch, compaction_limit):
    monkeypatch.setattr(sqlite_erasure, "MAX_AUTO_COMPACTION_BYTES", compaction_limit)
    for seed in range(30):
        put_papers(sqlite_store, make_paper_write(f"p{seed}", None, make_random_text(seed)))
    for seed in range(0, 30, 5):
        sqlite_store.remove_paper(f"p{seed}")
    content = read_store_files(tmp_path)
    assert not [word for seed in range(0, 30, 5) for word in make_random_text(seed).split() if word.encode() in content]


def test_first_removal_compacts_a_store_from_010_of_any_size(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite_erasure, "MAX_AUTO_COMPACTION_BYTES", 0)
    (tmp_path / "udom.db").write_bytes(lzma.decompress(RELEASE_010_STORE.read_bytes()))
    assert b"trapezoid" in read_store_files(tmp_path)
    with Store(tmp_path / "udom.db") as store:
        for tenant in map(store.get_tenant_view, store.list_tenants()):
            for paper in tenant.list_papers():
                tenant.remove_paper(paper.id)
        assert b"trapezoid" not in read_store_files(tmp_path)


def test_read_only_store_from_010_is_read_without_its_migration(tmp_path, monkeypatch):
    content = lzma.decompress(RELEASE_010_STORE.read_bytes())
    (tmp_path / "udom.db").write_bytes(content)
    monkeypatch.setattr(sqlite_connections.os, "access", lambda path, mode: mode != os.W_OK)
    with Store(tmp_path / "udom.db") as store:
        assert (
            search_component_ids(store, "trapezoidal") and store.load_document(store.list_papers()[0].name).components
        )
    assert (tmp_path / "udom.db").read_bytes() == content


def test_removal_clears_titles_and_messages_from_outcomes_and_rejections(store):
    details = {"title": "Quokka", "causes": {"text_lost": "lost 'quokka'"}, "remarks": ["quokka"], "grade": "C"}
    with store.open_writer() as writer:
        for paper in ("secret", "fern"):
            writer.put_paper(make_paper_write(paper, causes=details["causes"]))
            writer.save_outcome("run", Outcome(input=paper, status="stored", paper=paper, details=details))
        writer.record_review_decision("secret", None, "rejected")
    store.remove_paper("secret")
    expected = {"title": None, "causes": {"text_lost": ""}, "remarks": [], "grade": "C"}
    assert (
        store.find_outcome("run", "secret").details == expected and store.find_outcome("run", "fern").details == details
    )
    assert [review.causes for review in store.list_reviews(status="rejected")] == [{"text_lost": ""}]
    assert store.find_batch_ids({"secret"}) == {"run"} and not store.find_batch_ids({"moss"})


def test_audit_events_contain_no_cause_messages(sqlite_store):
    provenance = {"measures": {"causes": {"text_lost": "lost 'quokka'"}}}
    with sqlite_store.open_writer() as writer:
        writer.put_paper(replace(make_paper_write("secret"), provenance=provenance))
        writer.log_audit_event("regression", "secret", None, {"reason": "worse", **provenance})
    assert (
        "quokka" not in str(sqlite_store.list_audit_events())
        and sqlite_store.get_paper("secret").provenance == provenance
    )


@pytest.mark.parametrize("has_server", [False, True])
def test_removal_works_on_a_full_disk(small_disk, has_server):
    path = small_disk / "udom.db"
    with Store(path) as store:
        put_papers(store, make_paper_write("secret", None, SECRET), make_paper_write("fern", None, "Ferns unroll."))
    with Store(path) as server, Store(path) as store:
        if has_server:
            server.reserve_space()
            assert server.count_papers() == 2
        fill_disk(small_disk)
        assert search_component_ids(store, "quokka")
        with pytest.raises(StoreFullError):
            put_papers(store, make_paper_write("moss"))
        assert store.remove_paper("secret") == ["secret"]
        assert b"quokka" not in read_store_files(small_disk)
        assert server.count_papers() == 1 and not server.verify_integrity().faults and not server.check_database_pages()
    (small_disk / "filler").unlink()
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)


@pytest.mark.parametrize("has_log", [False, True])
def test_read_only_store_is_read_with_the_commits_in_its_log(tmp_path, monkeypatch, has_log):
    source, copy = tmp_path / "source", tmp_path / "copy"
    with Store(source / "udom.db") as store:
        put_papers(store, make_paper_write("secret", None, SECRET))
        if not has_log:
            store.close()
        shutil.copytree(source, copy, ignore=shutil.ignore_patterns("*-shm"))
    file_names = sorted(path.name for path in copy.iterdir())
    assert ("udom.db-wal" in file_names) == has_log
    monkeypatch.setattr(sqlite_connections.os, "access", lambda path, mode: mode != os.W_OK)  # root may write anywhere
    with Store(copy / "udom.db") as store:
        assert search_component_ids(store, "quokka") and not store.verify_integrity().faults
        with pytest.raises(ReadOnlyStoreError, match="read-only"):
            store.remove_paper("secret")
    assert sorted(path.name for path in copy.iterdir()) == file_names
