"""Real PostgreSQL servers for tests and benchmarks, each with its own directory and loopback port."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

# PostgreSQL refuses to run as root.
SERVER_ACCOUNT = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
PASSWORD = "secret-of-the-tests"


def find_postgres_bin_directory():
    """Return the directory of the PostgreSQL server's executables, or None. Debian does not put it on the PATH."""
    candidates = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)]
    return next((Path(path).resolve().parent for path in candidates if path), None)


class PostgresServer:
    """A temporary PostgreSQL server, or a streaming replica of `primary`.

    `postgres` is its superuser. The role `owner` can neither create roles nor bypass row security.
    """

    def __init__(self, settings=("fsync=off",), primary=None):
        self.directory = Path(tempfile.mkdtemp(prefix="udom-postgres-"))
        self.data_directory = self.directory / "data"
        self.settings, self.primary, self.database_counter = settings, primary, itertools.count()
        if SERVER_ACCOUNT:
            shutil.chown(self.directory, SERVER_ACCOUNT)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]

    def __enter__(self):
        if self.primary:
            self.run_program(
                "pg_basebackup", "-d", self.primary.get_url(), "-D", self.data_directory, "-R", "-N", "-c", "fast"
            )
        else:
            (self.directory / "password").write_text(PASSWORD)
            (self.directory / "password").chmod(0o644)
            auth_arguments = ["-U", "postgres", "-A", "scram-sha-256", "--pwfile", self.directory / "password"]
            self.run_program(
                "initdb", "-D", self.data_directory, "-E", "UTF8", "--no-locale", "--no-sync", *auth_arguments
            )
        config_lines = [
            f"port={self.port}",
            "listen_addresses='127.0.0.1'",
            "unix_socket_directories=''",
            *self.settings,
        ]
        with (self.data_directory / "postgresql.conf").open("a") as file:
            file.write("\n".join(["", *config_lines, ""]))
        self.start_server()
        if not self.primary:
            self.execute_sql(f"CREATE ROLE owner LOGIN PASSWORD '{PASSWORD}'")
        return self

    def __exit__(self, *_):
        self.stop_server()
        shutil.rmtree(self.directory)

    def start_server(self):
        self.run_program("pg_ctl", "start", "-w", "-D", self.data_directory, "-l", self.directory / "log")

    def stop_server(self):
        """Stop the server immediately, as in a crash."""
        if (self.data_directory / "postmaster.pid").exists():
            self.run_program("pg_ctl", "stop", "-m", "immediate", "-D", self.data_directory)

    def run_program(self, program, *arguments):
        command = [find_postgres_bin_directory() / program, *arguments]
        result = subprocess.run(
            command, user=SERVER_ACCOUNT, cwd=self.directory, capture_output=True, text=True, check=False
        )
        if result.returncode:
            raise RuntimeError(f"{program} failed: {result.stderr}")
        return result.stdout

    def get_url(self, database="postgres", user="postgres"):
        return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def execute_sql(self, statement, database="postgres"):
        with psycopg.connect(self.get_url(database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def create_database(self, user="postgres"):
        """Create an empty database owned by `user`, and return its URL."""
        name = f"store{next(self.database_counter)}"
        self.execute_sql(f"CREATE DATABASE {name} OWNER {user}")
        return self.get_url(name, user)
