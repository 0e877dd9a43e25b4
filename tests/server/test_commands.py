import json
import re
import socket
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest
from support.server import build_auth_headers

from udom.server.limits import is_loopback

UDOM = [sys.executable, "-m", "udom"]


@pytest.fixture(autouse=True)
def home(monkeypatch, library):
    monkeypatch.setenv("UDOM_HOME", str(library.settings.home))


def run_udom(*arguments):
    return subprocess.run([*UDOM, *arguments], capture_output=True, text=True, timeout=120, check=False)


@contextmanager
def start_server_process(*arguments):
    with subprocess.Popen([*UDOM, "serve", "--port", "0", *arguments], stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, re.search(r"http://\S+", process.stderr.readline())[0]
        finally:
            process.terminate()


def test_key_can_be_created_used_and_revoked(library):
    library.store.create_tenant("lab")
    with start_server_process("--require-keys") as (process, url):
        assert url.startswith("http://127.0.0.1:")
        assert "udom key create" in process.stderr.readline()

        def get_session(key):
            return httpx.get(f"{url}/api/session", headers=build_auth_headers(key), timeout=60)

        secret = run_udom("key", "create", "dashboard", "--tenant", "lab", "--read-only").stdout.strip()
        assert get_session(None).status_code == 401
        assert (get_session(secret).json()["tenant"], get_session(secret).json()["read_only"]) == ("lab", True)
        assert run_udom("key", "revoke", secret).returncode == 0
        assert get_session(secret).status_code == 401
    (listed,) = json.loads(run_udom("key", "list", "--tenant", "lab", "--json").stdout)
    assert (listed["name"], bool(listed["revoked_at"])) == ("dashboard", True)
    assert not any(secret.encode() in file.read_bytes() for file in library.settings.home.glob("*.db*"))


def test_is_loopback_accepts_only_loopback_hosts():
    assert all(map(is_loopback, ["127.0.0.1", "127.9.9.9", "::1", "localhost"]))
    assert not any(map(is_loopback, ["0.0.0.0", "::", "", "192.0.2.1", "papers.example"]))


def test_port_in_use_prints_one_line_error():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        result = run_udom("serve", "--port", str(listener.getsockname()[1]))
    assert (result.returncode, result.stderr.count("\n"), "--port" in result.stderr) == (1, 1, True)


def test_mcp_exits_on_sigterm_while_stdin_is_open():
    with subprocess.Popen([*UDOM, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        assert json.loads(process.stdout.readline())["id"] == 1
        process.terminate()
        assert process.wait(60) != 0
