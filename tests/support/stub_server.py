"""A loopback HTTP server that returns scripted responses."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NOT_FOUND = (404, b"<html><body>Not found</body></html>")


class StubServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), StubRequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.responses_by_path = {}
        self.requested_paths = []
        self.headers = None
        self.posted_bodies = []

    def set_responses(self, path, *responses):
        """Set the responses to successive requests for `path`; the last one repeats.

        A response is a body, (status, body) or (status, body, headers).
        """
        self.responses_by_path[path] = [
            (200, response) if isinstance(response, bytes) else response for response in responses
        ]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class StubRequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requested_paths.append(self.path)
        server.headers = self.headers
        responses = (
            server.responses_by_path.get(self.path)
            or server.responses_by_path.get(self.path.partition("?")[0])
            or [NOT_FOUND]
        )
        status, body, *headers = responses.pop(0) if len(responses) > 1 else responses[0]
        self.send_response(status)
        for name, value in dict(*headers).items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(body)

    def do_POST(self):
        self.server.posted_bodies.append(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        self.do_GET()

    def log_message(self, *_):
        pass
