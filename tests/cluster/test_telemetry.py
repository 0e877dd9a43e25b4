"""Checks the metrics, traces and logs of one batch on real processes."""

import json
from pathlib import Path

import httpx
from support.clusters import wait_until
from support.databases import PASSWORD
from support.observers import OtlpCollector, get_span_paths, load_dashboard_queries, run_prometheus

from udom.cluster.local.nats import find_free_port

SAMPLE = Path(__file__).parents[2] / "examples" / "sample"
TOKEN, KEY, NATS_PASSWORD = "token-of-the-operator", "key-of-the-publisher", "password-of-the-bus"
CLOSED_ACCESS_DOI = "10.1007/moss"


def test_batch_appears_on_every_dashboard_with_one_trace_per_paper(cluster, host, monkeypatch):
    host.set_responses("/pmc", b'{"records": []}')
    host.set_responses("/springer/openaccess/jats", (401, json.dumps({"error": f"{KEY} is unknown"}).encode()))
    ports = [find_free_port() for _ in range(3)]
    with run_prometheus(cluster.directory / "prometheus", ports, TOKEN) as run_query, OtlpCollector() as collector:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
        monkeypatch.setenv("OTEL_BSP_SCHEDULE_DELAY", "3600000")  # so spans arrive only if an exit sends them
        cluster.overrides |= {
            "nats_url": cluster.overrides["nats_url"].replace("://", f"://udom:{NATS_PASSWORD}@"),
            "metrics_token": TOKEN,
            "springer_api_key": KEY,
            "log_level": "debug",
            "jobs": 1,
        }
        server = cluster.start_command("serve", "--port", ports[0])
        workers = [
            cluster.start_command("worker", "fusion", "--port", ports[1]),
            cluster.start_command("worker", "pdf", "html", "latex", "--port", ports[2]),
        ]
        # Prometheus sees an increase only after it has scraped the zero.
        wait_until(
            lambda: run_query("sum(up)") == [3] and len(run_query('udom_tenant_papers_total{fate="stored"}')) == 2
        )
        assert cluster.start_command("ingest", SAMPLE, CLOSED_ACCESS_DOI).wait(120) == 1
        assert any(KEY in path for path in host.requested_paths)
        check_dashboards(run_query, f"http://127.0.0.1:{ports[0]}")
        assert "tenant" not in httpx.get(f"http://127.0.0.1:{ports[1]}/metrics").text
        for process in (server, *workers):
            process.terminate()
        assert [worker.wait(60) for worker in workers] == [0, 0]

    (batch,) = cluster.store.list_batches()
    spans = collector.get_paper_spans("sample")
    extract_spans = [f"submit/paper/extract{part}" for part in ("", "", "", "/html", "/latex", "/pdf")]
    steps = ("loading", "receiving", "fusion", "figures", "scoring", "finishing", "storage")
    fusion_spans = ["submit/paper", *(f"submit/paper/{step}" for step in steps)]
    assert get_span_paths(spans) == sorted(
        ["submit", "submit/loading", "submit/staging", *extract_spans, *fusion_spans]
    )
    assert len({span.resource["process.pid"] for span in spans}) == 3
    assert {(span.attributes["paper_id"], span.attributes["batch_id"]) for span in spans} == {("sample", batch.id)}
    assert any("UDOM_SPRINGER_API_KEY" in span.error for span in collector.get_paper_spans(CLOSED_ACCESS_DOI))

    lines = [json.loads(line) for worker in workers for line in worker.output.splitlines()]
    (line,) = (line for line in lines if line.get("paper_id") == "sample")
    assert (line["batch_id"], line["trace_id"]) == (batch.id, spans[0].trace)
    emitted_bytes = b"".join(
        [*collector.posted_bodies, *(command.log_path.read_bytes() for command in cluster.commands)]
    )
    assert not [secret for secret in (TOKEN, KEY, NATS_PASSWORD, PASSWORD) if secret.encode() in emitted_bytes]


def check_dashboards(run_query, server):
    wait_until(lambda: run_query("sum(udom_papers_total)") == [2])
    queries = load_dashboard_queries()
    assert len({board for board, *_ in queries}) == 5
    empty_panels = set(queries)

    def do_all_panels_have_data():
        httpx.get(f"{server}/api/paper?paper=sample").raise_for_status()
        empty_panels.difference_update([panel for panel in empty_panels if run_query(queries[panel])])
        return not empty_panels

    try:
        wait_until(do_all_panels_have_data, 30)
    finally:
        assert not empty_panels
    assert run_query(queries["Pipeline Health", "Error rates", "A"]) == [0.5]
    assert run_query(queries["Quality Trends", "Grade A, 7 days", "A"]) == run_query("udom:pipeline_up") == [1]
    assert run_query(queries["Cost", "Cores by tenant", "A"])[0] > 0
    assert wait_until(lambda: run_query(queries["Tenant Activity", "Stored documents", "A"]) == [1])
    assert run_query('ALERTS{alertname=~"UdomHashMismatch|UdomMetricsWithheld"}') == []
