"""Helpers that run the real web server in a thread, on a free loopback port."""

import threading
import time
from contextlib import asynccontextmanager, closing, contextmanager

from udom.server.limits import ServerLimits
from udom.server.runner import create_web_server, get_listener_url, open_listening_socket


@contextmanager
def run_server(library, **limits):
    """Serve `library` and yield the URL. A request sent before startup waits in the socket's backlog."""
    server = create_web_server(library, ServerLimits(**limits))
    with closing(open_listening_socket("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield get_listener_url(listener)
        finally:
            server.should_exit = True
            thread.join()


def wait_for_batch(client, response):
    """Wait until the batch that `response` announced has ended, and return its report."""
    assert response.status_code == 202, response.text
    deadline = time.monotonic() + 120
    while (report := client.get(f"/api/batches/{response.json()['id']}").json())["status"] == "running":
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return report


def build_auth_headers(key):
    return {"Authorization": f"Bearer {key}"} if key else {}


@asynccontextmanager
async def connect_mcp_client(url, key=None, **options):
    """Yield the MCP SDK's client, connected over HTTP to the server at `url`."""
    import httpx2
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    http = httpx2.AsyncClient(headers=build_auth_headers(key), timeout=120)
    async with http, Client(streamable_http_client(f"{url}/mcp", http_client=http), **options) as client:
        yield client
