import base64
import hashlib
import json
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from random import Random
from types import SimpleNamespace

import nkeys
import pytest
from support.clusters import kill_process, wait_until
from support.file_factories import make_simple_pdf

from udom.cluster.http_backend import NatsRateLimiter, create_nats_http_backend
from udom.cluster.local.nats import LocalNats, find_free_port
from udom.cluster.messaging.client import NatsClient
from udom.cluster.messaging.object_store import ObjectStore
from udom.cluster.messaging.streams import OBJECTS
from udom.config import Settings
from udom.errors import UdomError
from udom.sources.web.classification import Request
from udom.sources.web.client import HttpClient
from udom.sources.web.rate_limiter import RateLimit


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(stack, tmp_path):
    def serve(**settings):
        (server := LocalNats(tmp_path / "nats", find_free_port(), settings)).start_server()
        stack.callback(lambda: kill_process(server.process))
        return server

    return serve


@pytest.fixture
def connect(stack):
    def connect(server, form="nats://127.0.0.1:{}", patient=False, **overrides):
        settings = Settings.load(nats_url=form.format(server.port), **{"nats_cache_size": 8} | overrides)
        return stack.enter_context(closing(NatsClient(settings).connect_to_server(allow_unreachable=patient)))

    return connect


def test_objects_of_any_size_round_trip_and_are_deleted_by_pattern(serve, connect):
    objects = ObjectStore(connect(serve(max_payload=64 * 1024)), OBJECTS)
    chunk_size = 60 * 1024
    contents = {
        f"paper.of{size}": Random(size).randbytes(size)
        for size in (0, 1, chunk_size, chunk_size + 1, 2 * chunk_size, 10**6)
    }
    for name, data in (contents | {"other.kept": b"moss"}).items():
        objects.put_object(name, data)
    assert {name: objects.get_object(name) for name in contents} == contents
    objects.delete_matching(f"paper.of1000000.*.{chunk_size}")
    assert objects.get_object("paper.of1000000") is None
    objects.delete_matching("paper.>")
    assert objects.list_names() == ["other.kept"]


def test_rate_limit_is_shared_despite_clock_skew(serve, connect, monkeypatch):
    server, limits = serve(), (RateLimit("arxiv.org", 600, 4),)
    limiters = [NatsRateLimiter(connect(server)) for _ in range(3)]
    with ThreadPoolExecutor(12) as threads:
        delays = list(threads.map(lambda limiter: limiter.acquire(limits), limiters * 4))
    assert sum(delay == 0 for delay in delays) == 4 and all(delay == 0 or 500 < delay < 700 for delay in delays)
    fast_clock = SimpleNamespace(monotonic=lambda: time.monotonic() + 9999, time=lambda: time.time() + 9999)
    monkeypatch.setattr("udom.cluster.http_backend.time", fast_clock)
    assert NatsRateLimiter(connect(server)).acquire(limits) > 500


def test_machines_share_a_cache(serve, connect, host, tmp_path):
    server = serve()
    host.set_responses("/a.pdf", body := make_simple_pdf() + b"%" * 1_500_000)
    for home in ("one", "other"):
        with closing(HttpClient(tmp_path / home, 0, create_nats_http_backend(connect(server)))) as web:
            assert web.fetch_response(Request(f"{host.url}/a.pdf", {"pdf"})).body == body
        assert not (tmp_path / home).exists()
    assert host.requested_paths == ["/a.pdf"]


def test_machines_share_a_robot_block(serve, connect, host, tmp_path):
    server = serve()
    host.set_responses("/a.pdf", (403, b"Access denied"))
    for home in ("one", "other"):
        with (
            closing(HttpClient(tmp_path / home, 0, create_nats_http_backend(connect(server)))) as web,
            pytest.raises(UdomError, match="denied access"),
        ):
            web.fetch_response(Request(f"{host.url}/a.pdf", {"pdf"}, blocks_robots=True))
    assert host.requested_paths == ["/a.pdf"]


def test_client_that_allows_unreachable_connects_when_the_server_starts(serve, connect):
    kill_process((server := serve()).process)
    with pytest.raises(UdomError, match=f"^cannot reach NATS at 127.0.0.1:{server.port}: the connection was refused$"):
        connect(server, "nats://me:hush@127.0.0.1:{}")
    nats = connect(server, patient=True)
    assert nats.last_error
    server.start_server()
    wait_until(lambda: not nats.last_error)


@pytest.mark.parametrize(
    ("authorization", "form", "overrides"),
    [
        ({"token": "hush"}, "127.0.0.1:{}", {"nats_token": "hush"}),
        ({"user": "me", "password": "hu@sh"}, "nats://me:hu%40sh@127.0.0.1:{}", {}),
    ],
)
def test_token_and_password_authentication(serve, connect, authorization, form, overrides):
    server = serve(authorization=authorization)
    assert not connect(server, form, **overrides).last_error
    with pytest.raises(UdomError, match="refused the credentials") as error:
        connect(server, "nats://me:wrong@127.0.0.1:{}", patient=True)
    assert "wrong" not in str(error.value)


def test_credentials_file_authentication(serve, connect, tmp_path):
    def make_key(prefix):
        return nkeys.from_seed(nkeys.encode_seed(bytes([prefix]) * 32, prefix))

    def make_jwt(issuer, subject, **claims):
        def encode_base64(data):
            return base64.urlsafe_b64encode(data).rstrip(b"=")

        body = {"iss": issuer.public_key.decode(), "sub": subject.public_key.decode(), "nats": claims | {"version": 2}}
        text = b".".join(
            encode_base64(json.dumps(part).encode()) for part in ({"typ": "JWT", "alg": "ed25519-nkey"}, body)
        )
        return (text + b"." + encode_base64(issuer.sign(text))).decode()

    operator, account, user = map(
        make_key, (nkeys.PREFIX_BYTE_OPERATOR, nkeys.PREFIX_BYTE_ACCOUNT, nkeys.PREFIX_BYTE_USER)
    )
    system = nkeys.from_seed(nkeys.encode_seed(hashlib.sha256().digest(), nkeys.PREFIX_BYTE_ACCOUNT))
    unlimited = dict.fromkeys(["subs", "data", "payload"], -1)
    limits = unlimited | dict.fromkeys(["conn", "disk_storage", "streams", "consumer"], -1)
    accounts = {
        account.public_key.decode(): make_jwt(operator, account, type="account", limits=limits),
        system.public_key.decode(): make_jwt(operator, system, type="account"),
    }
    server = serve(
        operator=make_jwt(operator, operator, type="operator"),
        system_account=system.public_key.decode(),
        resolver="MEMORY",
        resolver_preload=accounts,
    )
    parts = {"NATS USER JWT": make_jwt(account, user, type="user", **unlimited), "USER NKEY SEED": user.seed.decode()}
    (file := tmp_path / "user.creds").write_text(
        "".join(f"-----BEGIN {name}-----\n{text}\n------END {name}------\n\n" for name, text in parts.items())
    )
    assert not connect(server, nats_credentials=file).last_error
    with pytest.raises(UdomError, match="refused the credentials"):
        connect(server)
    file.write_text("moss")
    with pytest.raises(UdomError, match="UDOM_NATS_CREDENTIALS"):
        connect(server, nats_credentials=file)


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_mutual_tls(serve, connect, tmp_path):
    certificate, key = str(tmp_path / "own.pem"), str(tmp_path / "own.key")
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=udom -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    server = serve(tls={"cert_file": certificate, "key_file": key, "ca_file": certificate, "verify": True})
    assert not connect(server, nats_ca=certificate, nats_certificate=certificate, nats_key=key).last_error
    with pytest.raises(UdomError, match="is not trusted"):
        connect(server)
    with pytest.raises(UdomError, match="cannot reach"):
        connect(server, nats_ca=certificate)
    kill_process(server.process)
    with pytest.raises(UdomError, match="does not offer TLS"):
        connect(serve(), nats_ca=certificate)


@pytest.mark.parametrize(
    ("server", "overrides", "message"),
    [
        ({"jetstream": False}, {}, "start it with -js"),
        ({}, {"nats_cache_size": 10**9}, "lower UDOM_NATS_CACHE_SIZE"),
        ({}, {"nats_replicas": 3}, "unset UDOM_NATS_REPLICAS"),
        ({"cluster": {"name": "lone"}}, {"nats_replicas": 3}, "unset UDOM_NATS_REPLICAS"),
        ({}, {"form": "http://127.0.0.1:{}"}, "write each server as"),
        ({}, {"form": "nats://127.0.0.1:x{}"}, "write each server as"),
        ({}, {"nats_ca": "no such file"}, "cannot load UDOM_NATS_CA"),
    ],
)
def test_invalid_setting_is_named_in_the_error(serve, connect, server, overrides, message):
    with pytest.raises(UdomError, match=message):
        connect(serve(**server), patient=True, **overrides)


def test_a_standalone_server_with_a_cluster_name_gets_one_replica(serve, connect):
    nats = connect(serve(cluster={"name": "lone"}))
    assert nats._client._server_info["cluster"] == "lone"
    ObjectStore(nats, OBJECTS).put_object("paper", b"moss")
    assert ObjectStore(nats, OBJECTS).get_object("paper") == b"moss"
    assert nats.run_with_retry(lambda client: client.jsm().stream_info(OBJECTS.name)).config.num_replicas == 1


def test_a_cluster_name_does_not_hide_that_jetstream_is_disabled(serve, connect):
    with pytest.raises(UdomError, match="start it with -js"):
        connect(serve(cluster={"name": "lone"}, jetstream=False))
