"""`udom cluster up`: runs PostgreSQL, NATS and workers until this process is stopped."""

import json
import os
import secrets
import shlex
import stat
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock, Timeout

from udom.cluster.local import nats, postgres
from udom.cluster.local.nats import LocalNats, find_free_port
from udom.cluster.local.postgres import SERVER_ACCOUNT, LocalPostgres
from udom.errors import UdomError
from udom.home import PRIVATE_FILE_MODE, make_private_directory, restrict_home

_DATABASE_NAME = "udom"
_POLL_INTERVAL_SECONDS = 1


def make_default_directory(home: Path) -> Path:
    """Create the cluster's directory in `home`, owner-only except that PostgreSQL's account may pass through."""
    directory = home / "cluster"
    try:
        make_private_directory(directory)
        restrict_home(home)
        for path in (home, directory) if SERVER_ACCOUNT else ():
            path.chmod(path.stat().st_mode | stat.S_IXGRP | stat.S_IXOTH)  # that account keeps our group
    except OSError as error:
        raise UdomError(f"cannot write to {directory}: {error.strerror}") from None
    return directory


def run_cluster(directory: Path, worker_count: int, job_count: int, report_status: Callable[[str], None]) -> None:
    """Run PostgreSQL, NATS and `worker_count` workers until interrupted, restarting NATS or a worker if it exits.

    The data, ports and passwords persist in `directory` between runs.
    """
    directory = directory.expanduser().resolve()
    _check_prerequisites(directory)
    with ExitStack() as stack:
        try:
            directory.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(directory / "lock", mode=PRIVATE_FILE_MODE, blocking=False))
            credentials = _load_or_create_credentials(directory / "access.json")
        except Timeout:
            raise UdomError(f"the cluster in {directory} is running already") from None
        except OSError as error:
            raise UdomError(f"cannot write to {directory}: {error.strerror}") from None

        database = LocalPostgres(directory / "postgres", int(credentials["postgres"]), credentials["password"])
        if not database.data_directory.exists():
            database.initialize_data_directory()
        database.stop_server()  # a killed command leaves it running
        stack.callback(database.stop_server)
        database.start_server()
        if not database.execute_sql(f"SELECT 1 FROM pg_database WHERE datname = '{_DATABASE_NAME}'"):
            database.execute_sql(f"CREATE DATABASE {_DATABASE_NAME}")
        nats_server = LocalNats(
            directory / "nats", int(credentials["nats"]), {"authorization": {"token": credentials["token"]}}
        )
        nats_server.stop_orphaned_server()
        stack.callback(nats_server.stop_server)
        nats_server.start_server()

        environment = {
            "UDOM_DATABASE_URL": database.get_url(_DATABASE_NAME),
            "UDOM_NATS_URL": f"nats://{credentials['token']}@127.0.0.1:{nats_server.port}",
        }
        _write_private_file(
            directory / "env", "".join(f"export {name}={value}\n" for name, value in environment.items())
        )
        workers: list[subprocess.Popen[bytes]] = []
        stack.callback(_drain_workers, workers)
        workers += (_start_worker(job_count, environment) for _ in range(worker_count))
        script = shlex.quote(str(directory / "env"))
        report_status(f"The cluster is up, and Ctrl-C ends it. To use it, run this in another shell:  . {script}")
        while True:
            time.sleep(_POLL_INTERVAL_SECONDS)
            if nats_server.process and nats_server.process.poll() is not None:
                report_status("nats-server exited; restarting it")
                nats_server.start_server()
            for index, worker in enumerate(workers):
                if worker.poll() is not None:
                    report_status(f"a worker exited with status {worker.returncode}; restarting it")
                    workers[index] = _start_worker(job_count, environment)


def _check_prerequisites(directory: Path) -> None:
    missing = [
        name
        for name, executable in (
            ("nats-server", nats.find_nats_executable()),
            ("PostgreSQL", postgres.find_postgres_bin_directory()),
        )
        if not executable
    ]
    if missing:
        raise UdomError(f"install {' and '.join(missing)} first, and put the programs on the PATH")
    inaccessible = [
        path for path in (directory, *directory.parents) if path.exists() and not path.stat().st_mode & stat.S_IXOTH
    ]
    if SERVER_ACCOUNT and inaccessible:
        raise UdomError(
            f"PostgreSQL will not run as root, and the user {SERVER_ACCOUNT} cannot enter {inaccessible[0]}; "
            "run this as another user, or with --folder /var/lib/udom"
        )


def _load_or_create_credentials(path: Path) -> dict[str, str]:
    """Return the ports, password and token in the JSON file at `path`, generating the file if it is missing."""
    if not path.exists():
        ports = {"postgres": str(find_free_port()), "nats": str(find_free_port())}
        _write_private_file(
            path, json.dumps(ports | {"password": secrets.token_hex(16), "token": f"t{secrets.token_hex(16)}"})
        )
    return dict(json.loads(path.read_text()))


def _write_private_file(path: Path, text: str) -> None:
    path.touch(mode=0o600)
    path.write_text(text)


def _start_worker(job_count: int, environment: dict[str, str]) -> subprocess.Popen[bytes]:
    """Start a worker process in a new session.

    Ctrl-C then reaches it only through this process, while the servers still run.
    """
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("UDOM_NATS_", "UDOM_REPLICA_"))
    }
    command = [sys.executable, "-P", "-m", "udom", "worker", "--jobs", str(job_count)]
    return subprocess.Popen(command, env=inherited | environment, start_new_session=True)


def _drain_workers(workers: list[subprocess.Popen[bytes]]) -> None:
    for worker in workers:
        worker.terminate()
    for worker in workers:
        worker.wait()
