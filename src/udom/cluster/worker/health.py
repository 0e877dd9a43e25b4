"""The HTTP server for a worker's health checks and metrics."""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from udom.errors import UdomError

_SOCKET_TIMEOUT_SECONDS = 10  # An idle client must not hold a thread forever.


class HttpResponse(NamedTuple):
    status: int
    body: bytes
    media_type: str = "application/json"


def start_health_server(
    host: str, port: int, routes: Mapping[str, Callable[[], HttpResponse]], get_metrics: Callable[[str], HttpResponse]
) -> ThreadingHTTPServer:
    """Serve `routes` and `/metrics` in a thread, and return the server.

    `get_metrics` receives the request's Authorization header.
    """

    class Handler(BaseHTTPRequestHandler):
        timeout = _SOCKET_TIMEOUT_SECONDS

        def do_GET(self) -> None:
            all_routes = dict(routes)
            all_routes["/metrics"] = partial(get_metrics, self.headers.get("Authorization", ""))
            get_response = all_routes.get(self.path.partition("?")[0])
            response = (
                get_response()
                if get_response
                else HttpResponse(404, f"try {' or '.join(all_routes)}\n".encode(), "text/plain")
            )
            with suppress(OSError):
                self.send_response(response.status)
                self.send_header("Content-Type", response.media_type)
                self.send_header("Content-Length", str(len(response.body)))
                self.end_headers()
                self.wfile.write(response.body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    try:
        server = ThreadingHTTPServer((host, port), Handler)
    except OSError as error:
        raise UdomError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    threading.Thread(target=server.serve_forever, name="health", daemon=True).start()
    return server
