import sqlite3
from contextlib import closing

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from support.file_factories import make_html, write_files
from support.server import build_auth_headers, run_server

import udom
from udom.sources.breakers import CircuitBreaker

TOKEN = "token-of-the-operator"


@pytest.fixture
def library(tmp_path, monkeypatch):
    monkeypatch.setenv("UDOM_METRICS_TOKEN", TOKEN)
    with udom.Library(home=tmp_path / "home") as open_library:
        open_library.store.create_tenant("acme")
        yield open_library


def scrape_metrics(url, key=None):
    text = httpx.get(f"{url}/metrics", headers=build_auth_headers(key)).raise_for_status().text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {" ".join([sample.name, *sample.labels.values()]): sample.value for sample in samples}


def test_tenant_metrics_require_the_operator_token(library, monkeypatch):
    with run_server(library, require_keys=True) as url:
        public = {"build_info", "metrics_withheld", "ready"}
        assert {name.split()[0][5:] for name in scrape_metrics(url) if name.startswith("udom_")} == public
        assert scrape_metrics(url, TOKEN)["udom_tenant_bytes acme"] == 0
        for key in (library.store.create_api_key()[1], TOKEN[:-1]):
            assert httpx.get(f"{url}/metrics", headers=build_auth_headers(key)).status_code == 401
    with run_server(library) as url:
        assert "udom_database_bytes" in (local := scrape_metrics(url)) and not any("tenant" in name for name in local)
        monkeypatch.setenv("UDOM_METRICS_TOKEN", "")
        assert httpx.get(f"{url}/metrics", headers={"Authorization": "Bearer"}).status_code == 401


def test_labels_contain_no_client_supplied_path_or_host(library):
    breakers = [CircuitBreaker("host", name, 1, 60) for name in ("chosen.example:443", "chosen.example:443 files")]
    for breaker in breakers:
        breaker.record_failure("it is down")
    with run_server(library) as url:
        for path in ("/chosen", "/api/paper?paper=chosen", "/api/search?q=chosen"):
            httpx.get(url + path)
        metrics = scrape_metrics(url, TOKEN)
    assert not [name for name in metrics if "chosen" in name]
    assert metrics["udom_breaker_state host files"] == 2 and metrics["udom_http_seconds_count other"] >= 1


def test_papers_and_corrupted_reads_are_counted(library, tmp_path):
    with run_server(library) as url:
        before = scrape_metrics(url, TOKEN)
        library.ingest(write_files(tmp_path / "moss", {"paper.html": make_html()}))
        with closing(sqlite3.connect(library.settings.store_location)) as database, database:
            database.execute("UPDATE udom_heads SET body = body || ' '")
        assert httpx.get(f"{url}/api/document?paper=moss").status_code == 500
        after = scrape_metrics(url, TOKEN)
    for name in (
        "udom_tenant_papers_total stored default",
        "udom_paper_seconds_count",
        "udom_step_seconds_count html",
        "udom_store_reads_total corrupted",
        "udom_http_requests_total 5xx",
    ):
        assert after[name] - before[name] == 1, name
