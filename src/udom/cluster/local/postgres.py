"""A PostgreSQL server on a loopback port, with its own data directory."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import psycopg

from udom.errors import UdomError

# PostgreSQL refuses to run as root.
SERVER_ACCOUNT = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None


def find_postgres_bin_directory() -> Path | None:
    """Return the directory of the PostgreSQL server's executables, or None. Debian does not put it on the PATH."""
    candidates = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)]
    return next((Path(path).resolve().parent for path in candidates if path), None)


class LocalPostgres:
    """A local PostgreSQL server, whose superuser is `postgres`."""

    def __init__(self, directory: Path, port: int, password: str, settings: Sequence[str] = ()) -> None:
        self.directory, self.port, self.password, self.settings = directory, port, password, settings
        self.data_directory = directory / "data"
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        if SERVER_ACCOUNT:
            shutil.chown(directory, SERVER_ACCOUNT)

    def initialize_data_directory(self) -> None:
        password_path = self.directory / "password"
        password_path.write_text(self.password)
        password_path.chmod(0o644)  # readable by the server's account; the directory excludes other users
        auth_arguments = ["-U", "postgres", "-A", "scram-sha-256", "--pwfile", str(password_path)]
        try:
            self.run_program(
                "initdb", "-D", self.data_directory, "-E", "UTF8", "--no-locale", "--no-sync", *auth_arguments
            )
        finally:
            password_path.unlink()
        self.write_config()

    def write_config(self) -> None:
        lines = [f"port={self.port}", "listen_addresses='127.0.0.1'", "unix_socket_directories=''", *self.settings]
        with (self.data_directory / "postgresql.conf").open("a") as file:
            file.write("\n".join(["", *lines, ""]))

    def start_server(self) -> None:
        try:
            self.run_program("pg_ctl", "start", "-w", "-D", self.data_directory, "-l", self.directory / "log")
        except UdomError:
            raise UdomError(f"PostgreSQL did not start; {self.directory / 'log'} says why") from None

    def stop_server(self, mode: Literal["fast", "immediate"] = "fast") -> None:
        if self.run_program("pg_ctl", "status", "-D", self.data_directory, check=False).returncode == 0:
            self.run_program("pg_ctl", "stop", "-m", mode, "-D", self.data_directory)

    def run_program(self, program: str, *arguments: str | Path, check: bool = True) -> subprocess.CompletedProcess[str]:
        if (directory := find_postgres_bin_directory()) is None:
            raise UdomError("PostgreSQL's server programs (initdb, pg_ctl) are not installed, or not on the PATH")
        command = [directory / program, *arguments]
        result = subprocess.run(
            command, user=SERVER_ACCOUNT, cwd=self.directory, capture_output=True, text=True, check=False
        )
        if check and result.returncode:
            raise UdomError(f"{program} failed: {result.stderr.strip().partition(chr(10))[0]}")
        return result

    def get_url(self, database: str = "postgres", user: str = "postgres") -> str:
        return f"postgresql://{user}:{self.password}@127.0.0.1:{self.port}/{database}"

    def execute_sql(self, statement: str, database: str = "postgres") -> list[Any] | None:
        with psycopg.connect(self.get_url(database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None
