import os
import signal
import tempfile
from pathlib import Path

import psutil
from support.clusters import UdomProcess, wait_until
from support.faulty_readers import wait_for_exit
from support.file_factories import make_tex, write_files

from udom.cluster.local import up
from udom.home import restrict_home
from udom.store import Store

# A shell makes its background jobs ignore SIGINT, and the test run may be one.
RESTORE_SIGINT_PRELUDE = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"


def test_one_command_starts_a_cluster_that_keeps_its_data(tmp_path, postgres):
    """Requests `postgres` only to be skipped, like other tests, where PostgreSQL is not installed."""
    with tempfile.TemporaryDirectory() as name:
        (directory := Path(name)).chmod(0o755)

        def start_cluster(log, *options):
            return UdomProcess(
                ["cluster", "up", "--folder", directory, *options], {}, tmp_path / log, RESTORE_SIGINT_PRELUDE
            )

        first = start_cluster("first")
        try:
            first.wait_for_output("The cluster is up")
            environment = dict(line.split()[1].split("=") for line in (directory / "env").read_text().splitlines())
            assert os.name == "nt" or (directory / "env").stat().st_mode & 0o077 == 0
            second = start_cluster("second")
            ingest = UdomProcess(
                ["ingest", write_files(tmp_path / "moss", {"main.tex": make_tex()})], environment, tmp_path / "log"
            )
            assert (ingest.wait(90), second.wait(90)) == (0, 1) and "running already" in second.output
            descendant_pids = [child.pid for child in psutil.Process(first.pid).children(recursive=True)]
        finally:
            first.send_signal(signal.SIGINT)
            assert first.wait(60) == 0
        assert wait_for_exit(descendant_pids) and not (directory / "postgres" / "data" / "postmaster.pid").exists()
        assert "moss, of run-" in first.output and environment["UDOM_NATS_URL"][7:20] not in first.output

        restarted = start_cluster("again", "--workers", 0)
        try:
            restarted.wait_for_output("The cluster is up")
            with Store(environment["UDOM_DATABASE_URL"]) as store:
                assert [paper.id for paper in store.list_papers()] == ["moss"]
        finally:
            restarted.terminate()
            wait_until(lambda: restarted.poll() is not None)


def test_default_directory_lets_the_postgres_account_traverse_but_not_list(tmp_path, monkeypatch):
    monkeypatch.setattr(up, "SERVER_ACCOUNT", "nobody")
    directory = up.make_default_directory(tmp_path / "home")
    restrict_home(directory.parent)
    assert [path.stat().st_mode & 0o777 for path in (directory.parent, directory)] == [0o711, 0o711]
