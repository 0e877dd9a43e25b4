"""Batches in a separate process, which is killed or runs out of disk space."""

import signal
import subprocess
import sys
from collections import Counter

import psycopg
import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

KILLED_AT_A_STATEMENT = """
import itertools, os, signal, sys
from sqlalchemy import Engine, event
from udom.cli import main

countdown = itertools.count(int(sys.argv.pop()), -1)
for event_name in ("before_cursor_execute", "commit"):
    event.listen(Engine, event_name, lambda *_: next(countdown) or os.kill(os.getpid(), signal.SIGKILL))
main()
"""
WITH_SMALL_FILES = """
import resource, sys
from udom.cli import main

resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv.pop()),) * 2)
main()
"""
FULL_AFTER_TWELVE = """
CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN RAISE disk_full USING MESSAGE = 'could not extend file: No space left on device'; END $$;
CREATE TRIGGER refuse BEFORE INSERT ON udom_documents FOR EACH ROW WHEN (NEW.number > 12) EXECUTE FUNCTION refuse()
"""


def run_ingest_script(script, directory, number):
    command = [sys.executable, "-c", script, "ingest", directory, "--corpus", "moss", "--jobs", "1", str(number)]
    return subprocess.run(command, capture_output=True, text=True)


def assert_all_stored_once(store, count):
    assert Counter(event.paper for event in store.list_audit_events() if event.action == "stored") == {
        f"p{n:02}": 1 for n in range(count)
    }
    assert [(corpus.name, corpus.papers) for corpus in store.list_corpora()] == [("moss", count)]
    assert len(store.search_keywords("granite", limit=100)) == count and not store.verify_integrity().faults


def test_batch_killed_at_several_points_loses_and_duplicates_nothing(store, batches, write_html_papers):
    directory, stored_counts = write_html_papers(45), []
    # The first point is within the migration or soon after it; a commit of ten takes some 300 statements.
    for statement in (35, 455, 352):
        killed = run_ingest_script(KILLED_AT_A_STATEMENT, directory, statement)
        assert killed.returncode == -signal.SIGKILL, killed.stderr
        stored = {paper.id for paper in store.list_papers()}
        assert stored >= {line.partition(":")[0] for line in killed.stderr.splitlines() if ": stored" in line}
        assert not store.verify_integrity().faults
        stored_counts.append(len(stored))
    assert stored_counts == sorted(stored_counts) and 0 < stored_counts[-1] < 45
    assert {report.status for report in batches.list_reports()} == {"stopped"}
    assert sum(report.papers["stored"] for report in batches.list_reports()) == stored_counts[-1]

    resumed = batches.ingest(directory, corpus="moss")
    assert (resumed.papers["unchanged"], resumed.papers["stored"]) == (stored_counts[-1], 45 - stored_counts[-1])
    assert_all_stored_once(store, 45)


@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_full_disk_stops_the_batch_and_leaves_a_valid_store(location, store, batches, write_html_papers):
    directory = write_html_papers(45)
    store.list_papers()
    store.close()
    stopped = run_ingest_script(WITH_SMALL_FILES, directory, location.stat().st_size * 2)
    assert stopped.returncode == 1 and "Traceback" not in stopped.stderr
    assert "stopped early" in (last := stopped.stderr.splitlines()[-1]) and "full" in last and str(location) in last
    assert 0 < len(store.list_papers()) < 45 and not store.verify_integrity().faults
    assert batches.report("last").status == "stopped"
    assert batches.ingest(directory, corpus="moss").ok
    assert_all_stored_once(store, 45)


@pytest.mark.parametrize("location", ["postgres"], indirect=True)
def test_full_postgres_disk_stops_the_batch_and_leaves_a_valid_store(location, store, batches, write_html_papers):
    directory = write_html_papers(25)
    store.list_papers()
    with psycopg.connect(location, autocommit=True) as connection:
        connection.execute(FULL_AFTER_TWELVE)
        report = batches.ingest(directory, corpus="moss")
        assert (report.status, report.done, report.failures) == ("stopped", 10, []) and "disk" in report.stopped_by
        connection.execute("DROP TRIGGER refuse ON udom_documents")
    assert batches.ingest(directory, corpus="moss").ok
    assert_all_stored_once(store, 25)
