"""A NATS server with JetStream on a loopback port, with its own data directory."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from udom.errors import UdomError

_STARTUP_TIMEOUT_SECONDS = 60  # the server first verifies its stored data


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def find_nats_executable() -> str | None:
    """Return the path of `nats-server`, or None. Debian installs it in a directory that is only on root's PATH."""
    return shutil.which("nats-server") or shutil.which("nats-server", path="/usr/sbin")


class LocalNats:
    def __init__(self, directory: Path, port: int, overrides: dict[str, object] | None = None) -> None:
        self.directory, self.port = directory, port
        self.process: subprocess.Popen[bytes] | None = None
        self._config_path = directory / "nats.conf"
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        defaults = {
            "listen": f"127.0.0.1:{port}",
            "jetstream": {"store_dir": str(directory)},
            "log_file": str(directory / "log"),
        }
        self._config_path.write_text(
            json.dumps(defaults | (overrides or {}), indent=1, ensure_ascii=False), encoding="utf-8"
        )

    def start_server(self) -> None:
        if (executable := find_nats_executable()) is None:
            raise UdomError("nats-server is not installed, or not on the PATH")
        self.process = subprocess.Popen(
            [executable, "-c", self._config_path], stdout=subprocess.DEVNULL, start_new_session=True
        )
        deadline = time.monotonic() + _STARTUP_TIMEOUT_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), timeout=1):
                return
            time.sleep(0.02)
        self.stop_server()
        raise UdomError(f"nats-server did not start; {self.directory / 'log'} says why")

    def stop_server(self) -> None:
        if self.process:
            self.process.terminate()
            self.process.wait()

    def stop_orphaned_server(self) -> None:
        """Stop any server that still runs with this directory's configuration, left by a killed command."""
        for process in psutil.process_iter(["cmdline"]):
            if (process.info["cmdline"] or [])[1:] == ["-c", str(self._config_path)]:
                process.terminate()
                psutil.wait_procs([process], timeout=5)
