import hashlib
import json
import time
import zlib
from contextlib import closing

import pytest
from support.file_factories import make_simple_pdf

from udom.sources.links import parse_pdf_link
from udom.sources.web.cache import FileResponseCache, hash_key
from udom.sources.web.classification import DAY_SECONDS, Request
from udom.sources.web.client import HttpClient, UnavailableError

FORBIDDEN = (403, b"no entitlement")


@pytest.fixture
def web(tmp_path):
    with closing(HttpClient(tmp_path / "home", 0)) as client:
        yield client


def write_release_010_entry(home, url, body, expires):
    path = home / "cache" / hash_key(url)[:2] / hash_key(url)[2:]
    path.parent.mkdir(parents=True, exist_ok=True)
    header = {"expires": expires, "checksum": zlib.crc32(body), "filename": "", "absent": ""}
    path.write_bytes(json.dumps(header).encode() + b"\n" + body)
    return path


@pytest.mark.parametrize("field", ["secret_headers", "secret_query"])
@pytest.mark.parametrize("other_secrets", [{}, {"key": "k"}, {"key": "k", "token": "other"}])
def test_response_is_served_only_for_the_same_credentials(host, web, field, other_secrets):
    host.set_responses("/closed", make_simple_pdf(), FORBIDDEN)
    entitled = Request(f"{host.url}/closed", {"pdf"}, **{field: {"key": "k", "token": "t"}})
    body = web.fetch_response(entitled).body
    with pytest.raises(UnavailableError, match="403"):
        web.fetch_response(Request(entitled.url, {"pdf"}, **{field: other_secrets}))
    assert web.fetch_response(entitled).body == body


def test_renewed_token_keeps_the_cache_key():
    def get_key(token, credential):
        return Request("http://127.0.0.1/a", (), secret_query={"t": token}, credentials=(credential,)).cache_key

    assert get_key("first", "lab") == get_key("second", "lab") != get_key("first", "other")


def test_entry_from_010_is_served_only_to_requests_that_never_had_credentials(host, web, tmp_path):
    url, body = f"{host.url}/closed.pdf", make_simple_pdf()
    host.set_responses("/closed.pdf", FORBIDDEN)
    write_release_010_entry(tmp_path / "home", url, body, time.time() + DAY_SECONDS)
    with pytest.raises(UnavailableError, match="403"):
        web.fetch_response(Request(url, {"pdf"}, secret_headers={"key": "k"}))
    assert not parse_pdf_link(url).fetch_sources(["pdf"], web).sources
    assert web.fetch_response(Request(url, {"pdf"})).body == body


def test_erase_deletes_tagged_entries_and_expiring_entries_from_010(host, web, tmp_path):
    home, bodies = tmp_path / "home", {name: make_simple_pdf(name) for name in ("source", "record", "other", "public")}
    requests = {
        "source": Request(f"{host.url}/source", {"pdf"}, is_user_url=True),
        "record": Request(f"{host.url}/record", {"pdf"}, secret_query={"key": "k"}, article_id="ieee:5"),
        "other": Request(f"{host.url}/other", {"pdf"}, is_user_url=True),
        "public": Request(f"{host.url}/public", {"pdf"}, cache_ttl=DAY_SECONDS),
    }
    for name, request in requests.items():
        host.set_responses(f"/{name}", bodies[name])
        web.fetch_response(request)
    expiring = write_release_010_entry(home, "link", b"private", time.time() + DAY_SECONDS)
    permanent = write_release_010_entry(home, "arxiv", b"public", None)

    cache = FileResponseCache(home)
    cache.erase_tagged({hashlib.sha256(bodies["source"]).hexdigest(), hash_key("ieee:5")})
    assert [name for name, request in requests.items() if cache.get(request.cache_key)] == ["other", "public"]
    assert permanent.exists() and not expiring.exists()


def test_cookie_is_sent_only_within_the_redirects_of_its_request(host, web):
    host.set_responses("/signed", (302, b"", {"Location": "/closed.pdf", "Set-Cookie": "session=entitled; Path=/"}))
    host.set_responses("/closed.pdf", make_simple_pdf())
    web.fetch_response(Request(f"{host.url}/signed?signature=s", {"pdf"}, is_user_url=True))
    assert host.headers["Cookie"] == "session=entitled"

    web.fetch_response(Request(f"{host.url}/closed.pdf", {"pdf"}, is_user_url=True))
    assert host.requested_paths.count("/closed.pdf") == 2
    assert "Cookie" not in host.headers
