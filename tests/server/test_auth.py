import socket
import sqlite3

import pytest
from support.server import build_auth_headers

from udom.server.errors import ApiError
from udom.server.limits import ServerLimits
from udom.server.rate_limiter import ConcurrencyLimiter, RateLimiter
from udom.store import DatabaseUnreachableError, Store
from udom.store.dialects.sqlite import SqliteDialect


def parse_error_response(response):
    """Assert that `response` has the standard error format, and return its (status, code)."""
    ((name, error),) = response.json().items()
    assert (name, sorted(error), "\n" in error["message"]) == ("error", ["code", "message"], False)
    return response.status_code, error["code"]


def test_keyless_server_accepts_only_local_same_origin_requests(library, connect):
    client = connect(library)
    server_origin = str(client.base_url).rstrip("/")
    accepted_headers = [
        {},
        {"Host": "LocalHost:1"},
        {"Host": "[::1]:8000"},
        {"Origin": server_origin},
        {"Origin": server_origin, "Sec-Fetch-Site": "same-origin"},
        {"Sec-Fetch-Site": "none"},
    ]
    for headers in accepted_headers:
        assert client.get("/api/papers", headers=headers).status_code == 200, headers
    foreign_hosts = [
        *({"Host": name} for name in ("site.example", "localhost.site.example", "127.0.0.1.site.example", "[", "")),
        {"Host": "site.example", "Origin": "http://site.example", "Sec-Fetch-Site": "same-origin"},
        {"X-Forwarded-For": "192.0.2.1"},
        {"Forwarded": "for=192.0.2.1"},
        {"Via": "1.1 proxy"},
    ]
    foreign_origins = [
        *(
            {"Origin": origin}
            for origin in ("http://site.example", "null", "http://127.0.0.1:1", f"{server_origin}.example")
        ),
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ]
    for code, cases in (("foreign_host", foreign_hosts), ("foreign_origin", foreign_origins)):
        for headers in cases:
            for method, path in (("GET", "/api/papers"), ("POST", "/api/uploads"), ("POST", "/mcp")):
                assert parse_error_response(client.request(method, path, headers=headers)) == (403, code), headers
    assert parse_error_response(client.get("/", headers={"Host": "site.example"})) == (403, "foreign_host")
    assert client.get("/", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200  # a link to the Navigator


def test_proxy_without_headers_is_detected_by_http_1_0(library, connect):
    url = connect(library).base_url
    for version, status in ((b"1.0", b"403"), (b"1.1", b"200")):
        with socket.create_connection((url.host, url.port)) as connection:
            connection.sendall(b"GET /api/papers HTTP/%s\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n" % version)
            assert connection.recv(100).split()[1] == status


def test_proxied_requests_are_authenticated_by_key(library, connect):
    key, secret = library.store.create_api_key()
    client = connect(library, require_keys=True)
    proxied = {"X-Forwarded-For": "127.0.0.1", "Origin": "https://papers.example", "Sec-Fetch-Site": "same-origin"}
    for headers in (proxied, proxied | {"Host": "papers.example"}):
        assert parse_error_response(response := client.get("/api/session", headers=headers)) == (401, "key_needed")
        assert response.headers["WWW-Authenticate"] == "Bearer"
        assert client.get("/api/session", headers=headers | build_auth_headers(secret)).json()["keys_required"] is True
    for invalid_key in (secret[:-1], secret.replace("default", "other"), key.id, "x" * 5000):
        assert parse_error_response(client.get("/api/session", headers=build_auth_headers(invalid_key))) == (
            401,
            "key_invalid",
        )
    library.store.revoke_api_key(key.id)
    assert parse_error_response(client.get("/api/session", headers=build_auth_headers(secret))) == (401, "key_invalid")


def test_key_is_applied_even_if_not_required(library, connect):
    library.store.create_tenant("lab")
    _, secret = library.store.get_tenant_view("lab").create_api_key(read_only=True)
    client = connect(library)
    sessions = [client.get("/api/session", headers=build_auth_headers(key)).json() for key in (None, secret)]
    assert [(session["tenant"], session["read_only"]) for session in sessions] == [("default", False), ("lab", True)]
    assert parse_error_response(client.get("/api/session", headers=build_auth_headers("wrong"))) == (401, "key_invalid")


def test_rate_limit_is_per_key(library, connect):
    (_, first), (_, second) = library.store.create_api_key(), library.store.create_api_key()
    client = connect(library, first, rate_limit=1)
    assert client.get("/api/session").status_code == 200
    assert parse_error_response(response := client.post("/mcp")) == (429, "rate_limited")
    assert 0 < int(response.headers["Retry-After"]) <= 60
    assert client.get("/api/session", headers=build_auth_headers(second)).status_code == 200
    assert client.get("/healthz").json() == {"status": "ok"}


def test_token_bucket_refills_up_to_its_capacity():
    now = 0
    rate_limiter = RateLimiter(60, lambda: now)
    for pause, allowed in ((0, 60), (2, 2), (1000, 60)):
        now += pause
        for _ in range(allowed):
            rate_limiter.consume_token("key")
        with pytest.raises(ApiError, match="60 requests a minute"):
            rate_limiter.consume_token("key")


def test_one_tenant_cannot_acquire_every_batch_slot():
    limiter = ConcurrencyLimiter(ServerLimits(max_batches_per_tenant=1, max_batches=2))
    with limiter.acquire_batch_slot("a"), limiter.acquire_batch_slot("b"):
        for tenant, message in (("a", "wait for one to end"), ("c", "server's limit of 2")):
            with pytest.raises(ApiError, match=message):
                limiter.acquire_batch_slot(tenant)
    limiter.acquire_batch_slot("a")


def test_oversized_body_is_rejected_with_or_without_content_length(library, connect):
    client = connect(library, upload_limit=4000, body_limit=1000)
    form = b'--b\r\nContent-Disposition: form-data; name="files"; filename="a.pdf"\r\n\r\n' + b"x" * 4000
    cases = [
        ("/api/batches", "application/json", b" " * 1001),
        ("/mcp", "application/json", b" " * 1001),
        ("/api/uploads", "multipart/form-data; boundary=b", form),
    ]
    for path, content_type, body in cases:
        for content in (body, iter([body])):
            response = client.post(path, content=content, headers={"Content-Type": content_type})
            assert parse_error_response(response) == (413, "too_large"), path
    assert library.batches.list_reports() == []


def test_every_error_has_the_standard_format(library, connect, monkeypatch):
    client = connect(library, max_upload_files=1)
    json_headers = {"Content-Type": "application/json"}
    cases = [
        (client.get("/api/nothing"), 404, "not_found"),
        (client.get("/nothing"), 404, "not_found"),
        (client.put("/api/papers"), 405, "wrong_method"),
        (client.get("/mcp"), 405, "wrong_method"),
        (client.get("/api/paper", params={"paper": "a\nb\0"}), 404, "not_found"),
        (client.get("/api/papers?limit=0"), 422, "invalid"),
        (client.get("/api/papers?corpos=a"), 422, "invalid"),
        (client.get("/api/search?query=a&type=nothing"), 400, "bad_request"),
        (client.post("/api/batches", content=b"{", headers=json_headers), 422, "invalid"),
        (client.post("/api/batches", content=b"[" * 100_000, headers=json_headers), 400, "bad_request"),
        (
            client.post("/api/reviews/accept", content=rb'{"papers": ["\ud800"]}', headers=json_headers),
            404,
            "not_found",
        ),
        (client.post("/api/uploads", json={}), 422, "invalid"),
        (client.post("/api/uploads", files=[("files", ("a", b"a"))] * 2), 400, "bad_request"),
    ]
    assert [parse_error_response(response) for response, *_ in cases] == [(status, code) for _, status, code in cases]
    for error, expected in (
        (DatabaseUnreachableError("/secret"), (503, "unavailable")),
        (
            SqliteDialect(library.settings.home / "secret.db").translate_error(sqlite3.OperationalError()),
            (503, "unavailable"),
        ),
        (KeyError("/secret"), (500, "internal")),
    ):

        def raise_error(_, error=error):
            raise error

        monkeypatch.setattr(Store, "get_database_size", raise_error)
        response = client.get("/healthz")
        assert (parse_error_response(response), "secret" in response.text) == (expected, False)
