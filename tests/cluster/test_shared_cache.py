from contextlib import ExitStack, closing

import pytest
from support.clusters import kill_process
from support.file_factories import make_simple_pdf

from udom import Library
from udom.cluster.http_backend import create_nats_http_backend
from udom.cluster.local.nats import LocalNats, find_free_port
from udom.cluster.messaging.client import NatsClient
from udom.cluster.messaging.object_store import ObjectStore
from udom.cluster.messaging.streams import CACHE
from udom.config import Settings
from udom.sources.web.classification import Request
from udom.sources.web.client import HttpClient, UnavailableError


def test_cluster_cache_separates_credentials_and_removal_erases_it(host, tmp_path):
    body = make_simple_pdf()
    (tmp_path / "secret.pdf").write_bytes(body)
    host.set_responses("/closed", body, (403, b"no entitlement"))
    with ExitStack() as stack:
        (server := LocalNats(tmp_path / "nats", find_free_port())).start_server()
        stack.callback(lambda: kill_process(server.process))
        settings = Settings.load(nats_url=f"nats://127.0.0.1:{server.port}")
        nats = stack.enter_context(closing(NatsClient(settings).connect_to_server()))
        web = stack.enter_context(closing(HttpClient(settings.home, 0, create_nats_http_backend(nats))))

        entitled = Request(f"{host.url}/closed", {"pdf"}, secret_headers={"Token": "t"})
        assert web.fetch_response(entitled).body == web.fetch_response(entitled).body == body
        with pytest.raises(UnavailableError, match="403"):
            web.fetch_response(Request(entitled.url, {"pdf"}, secret_headers={"Token": "other"}))

        with Library() as library:
            library.add(tmp_path / "secret.pdf")
        with Library(settings) as library:
            library.remove("secret")
        assert not ObjectStore(nats, CACHE).list_names()
