"""Monitoring helpers: an OTLP collector, and a real Prometheus that uses the configuration in deploy/."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
import yaml
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from support.stub_server import StubServer
from udom.cluster.local.nats import find_free_port

DEPLOY_DIRECTORY = Path(__file__).parents[2] / "deploy"


def require_program(name):
    """Return the path of the executable `name`. If it is missing, fail in CI and skip elsewhere."""
    return shutil.which(name) or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


class OtlpCollector(StubServer):
    def __init__(self):
        super().__init__()
        self.set_responses("/v1/traces", b"")

    def get_spans(self):
        return [
            SimpleNamespace(
                name=span.name,
                trace=span.trace_id.hex(),
                id=span.span_id,
                parent=span.parent_span_id,
                error=span.status.message,
                attributes=_decode_attributes(span.attributes),
                resource=_decode_attributes(group.resource.attributes),
            )
            for body in self.posted_bodies
            for group in ExportTraceServiceRequest.FromString(body).resource_spans
            for scope in group.scope_spans
            for span in scope.spans
        ]

    def get_paper_spans(self, paper):
        (trace,) = {span.trace for span in self.get_spans() if span.attributes["paper_id"] == paper}
        return [span for span in self.get_spans() if span.trace == trace]


def _decode_attributes(attributes):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in attributes}


def get_span_paths(spans):
    """Return the sorted paths of `spans`: each span's name, prefixed with its ancestors' names."""
    by_id = {span.id: span for span in spans}

    def get_path(span):
        return f"{get_path(by_id[span.parent])}/{span.name}" if span.parent else span.name

    return sorted(map(get_path, spans))


def load_dashboard_queries():
    boards = [json.loads(path.read_text()) for path in (DEPLOY_DIRECTORY / "grafana" / "dashboards").iterdir()]
    return {
        (board["title"], panel["title"], target["refId"]): target["expr"]
        for board in boards
        for panel in board["panels"]
        for target in panel["targets"]
    }


@contextmanager
def run_prometheus(directory, ports, token):
    """Run Prometheus against `ports`, and yield a function that returns the values of a query.

    Only the targets, the token and the intervals differ from deploy/.
    """
    shutil.copytree(DEPLOY_DIRECTORY / "prometheus", directory)
    (directory / "token").write_text(token)
    config = yaml.safe_load((directory / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "500ms"}
    (job,) = config["scrape_configs"]
    del job["dns_sd_configs"]
    job["static_configs"] = [{"targets": [f"127.0.0.1:{port}" for port in ports]}]
    job["authorization"]["credentials_file"] = str(directory / "token")
    (directory / "prometheus.yml").write_text(yaml.safe_dump(config))
    (rules := directory / "recording.yml").write_text(rules.read_text().replace("interval: 1m", "interval: 500ms"))
    address = f"127.0.0.1:{find_free_port()}"
    command = [
        require_program("prometheus"),
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=data",
        "--log.level=error",
    ]

    def run_query(query):
        query = query.replace("$__rate_interval", "10m").replace("$__range", "1h")
        with suppress(httpx.TransportError):
            response = client.get("/api/v1/query", params={"query": query})
            assert response.status_code in (200, 503), response.text
            if response.is_success:
                values = (series["value"][1] for series in response.json()["data"]["result"])
                return [float(value) for value in values if value != "NaN"]
        return []

    with (
        httpx.Client(base_url=f"http://{address}") as client,
        subprocess.Popen([*command, f"--web.listen-address={address}"], cwd=directory) as process,
    ):
        try:
            yield run_query
        finally:
            process.kill()
