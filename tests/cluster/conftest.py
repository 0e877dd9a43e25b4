import os
import threading
from types import SimpleNamespace

import pytest
from support.clusters import Cluster
from support.file_factories import SAMPLE_TEXT, make_html, make_simple_pdf, make_tex, write_files

from udom.cluster.local import nats
from udom.cluster.messaging.streams import ROLES
from udom.cluster.worker.service import Worker
from udom.ingest.batch import ProgressListener
from udom.tools.management.batches import Batches, stop_all_batches


@pytest.fixture(autouse=True)
def nats_is_installed():
    if not nats.find_nats_executable():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nats-server is not installed")


class RecordingListener(ProgressListener):
    def __init__(self):
        self.reasons, self.items = [], []

    def on_batch_blocked(self, reason):
        self.reasons.append(reason)

    def on_paper_committed(self, item):
        self.items.append(item)


class ThreadedCluster(Cluster):
    """A cluster whose workers are threads of the test process, which saves each a second of imports."""

    def start_worker(self, *roles, max_papers=None, **overrides):
        worker = Worker(self.build_settings(**{"jobs": 1} | overrides), roles or ROLES, max_papers)
        worker.thread = threading.Thread(target=worker.run_until_drained, args=("127.0.0.1", 0, 60), daemon=True)
        worker.thread.start()
        self.callback(worker.thread.join)
        self.callback(lambda: (worker.request_shutdown(), worker.request_shutdown()))
        return worker

    def open_batches(self, tenant="default", **overrides):
        self.callback(stop_all_batches)
        return Batches(self.store.get_tenant_view(tenant), self.build_settings(**overrides))

    def write_papers(self, count, name="papers", text=SAMPLE_TEXT):
        for number in range(count):
            body = f"{text} This is plot {number} of the {name}."
            files = {"paper.pdf": make_simple_pdf(body), "paper.html": make_html(body), "main.tex": make_tex(body)}
            write_files(self.directory / name / f"{name}{number}", files)
        return self.directory / name


@pytest.fixture
def make_cluster(tmp_path, postgres):
    return lambda server=postgres, **overrides: ThreadedCluster(tmp_path, server.create_database(), **overrides)


@pytest.fixture
def cluster(make_cluster):
    with make_cluster() as running:
        yield running


@pytest.fixture
def listener():
    return RecordingListener()


@pytest.fixture
def breaker_clock(monkeypatch):
    """The circuit breakers' clock, which advances only when a test sets `now`."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr("udom.sources.breakers.time", clock)
    return clock
