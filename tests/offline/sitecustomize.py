"""Refuses any connection or name look-up beyond loopback. Python runs this in each process that a test starts."""

import sys

LOOPBACK = {"127.0.0.1", "::1", "localhost", b"127.0.0.1", b"::1", b"localhost", None}


def refuse_the_outside(event, arguments):
    if event in ("socket.connect", "socket.sendto"):
        host = arguments[1][0] if isinstance(arguments[1], tuple) else None
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host not in LOOPBACK:
        raise RuntimeError(f"tests may reach only loopback, not {host!r}")


sys.addaudithook(refuse_the_outside)
