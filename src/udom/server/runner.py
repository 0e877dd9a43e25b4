"""Creation of the listening socket and of the Uvicorn server."""

import os
import socket
from typing import TYPE_CHECKING

from udom.errors import UdomError
from udom.server.limits import ServerLimits

if TYPE_CHECKING:
    import uvicorn

    from udom.tools.library import Library

_SHUTDOWN_TIMEOUT_SECONDS = 10  # for requests in progress to finish


def open_listening_socket(host: str, port: int) -> socket.socket:
    """Bind a TCP socket to `host` and `port` and start listening.

    This is separate from serving, so that a port in use gives a one-line error and the port selected for 0 can be
    printed.
    """
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))  # IPv4 first
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        has_errno = isinstance(error, OSError) and (error.errno or 0) > 0
        reason = os.strerror(error.args[0]) if has_errno else "no such address"
        raise UdomError(f"cannot listen on {host}, port {port}: {reason}; choose with --host and --port") from None
    # Accepted connections inherit TCP_NODELAY. Without it, a response body waits 40 ms for the ACK of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def get_listener_url(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def create_web_server(library: Library, limits: ServerLimits) -> uvicorn.Server:
    """Create a Uvicorn server for `library`; start it with `run([listener])`.

    The access log is disabled, because URLs contain search queries.
    """
    import uvicorn

    from udom.server.app import create_app

    config = uvicorn.Config(
        create_app(library, limits),
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        lifespan="on",
        timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT_SECONDS,
    )
    return uvicorn.Server(config)
