from contextlib import closing
from types import SimpleNamespace

import pytest
from support.file_factories import make_simple_pdf

from udom.sources.breakers import CircuitBreaker
from udom.sources.web.classification import Request
from udom.sources.web.client import HttpClient, UnavailableError


@pytest.fixture
def clock(monkeypatch):
    """Return a fake clock that advances only when the client sleeps."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr("udom.sources.breakers.time", clock)
    monkeypatch.setattr(
        HttpClient, "_sleep_unless_stopped", lambda _, seconds: setattr(clock, "now", clock.now + seconds)
    )
    return clock


@pytest.fixture
def get(host, tmp_path, clock):
    def get(path, **options):
        try:
            return bool(
                http_client.fetch_response(Request(host.url + path, {"pdf"}, cache_ttl=0, **{"attempts": 1} | options))
            )
        except UnavailableError:
            return False

    host.set_responses("/good", make_simple_pdf())
    host.set_responses("/busy", (429, b""))
    with closing(HttpClient(tmp_path, 3)) as http_client:
        yield get


def test_failed_probe_doubles_cooldown_and_success_closes_breaker(clock):
    breaker, cooldowns = CircuitBreaker("host", "moss", failure_threshold=2, cooldown=30), []
    breaker.record_failure("once")
    assert (breaker.state, breaker.try_acquire()) == ("closed", 0)
    for _ in range(6):
        breaker.record_failure("again")
        breaker.record_failure("under way meanwhile")
        assert breaker.state == "open"
        cooldowns.append(breaker.try_acquire())
        clock.now += cooldowns[-1]
        assert [breaker.try_acquire() == 0 for _ in range(2)] == [True, False] and breaker.state == "half_open"
    breaker.record_success()
    assert (cooldowns, breaker.state, breaker.try_acquire()) == ([30, 60, 120, 240, 480, 480], "closed", 0)


def test_consecutive_rejections_open_only_their_service_breaker(get, host):
    for path in [*["/busy"] * 5, "/missing", *["/busy"] * 6]:
        get(path, is_optional=True, service="pages")
    assert len(host.requested_paths) == 12
    assert [get("/good", is_optional=True, service=service) for service in ("pages", "files")] == [False, True]


def test_required_request_waits_during_short_outage(get, clock):
    assert [get(path) for path in ["/good", *["/busy"] * 6, "/good"]] == [True, *[False] * 6, True]
    assert clock.now == 30


def test_requests_fail_fast_during_long_outage(get, host, clock):
    assert [get(path) for path in ["/good", *["/busy"] * 100]].count(True) == 1
    assert (len(host.requested_paths), clock.now) == (1 + 6 + 4, 30 + 60 + 120 + 240)


def test_secret_is_sent_only_to_its_host_and_removed_from_body(host, tmp_path):
    key = "a-long-secret"
    host.set_responses("/a", (302, b"", {"Location": "/b"}))
    host.set_responses("/b", make_simple_pdf() + key.encode())
    host.set_responses("/away", (302, b"", {"Location": f"http://localhost:{host.server_port}/b"}))
    with closing(HttpClient(tmp_path, 0)) as http_client:
        assert (
            http_client.fetch_response(Request(f"{host.url}/a", {"pdf"}, secret_query={"key": key})).body
            == make_simple_pdf()
        )
        with pytest.raises(UnavailableError, match="redirects to another host"):
            http_client.fetch_response(Request(f"{host.url}/away", {"pdf"}, secret_headers={"Key": key}, attempts=1))
    assert host.requested_paths == [f"/a?key={key}", f"/b?key={key}", "/away"]
