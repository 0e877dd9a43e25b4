import gzip
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support.file_factories import make_html, make_simple_pdf, make_tar, make_tex
from support.stub_server import StubServer

from udom.config import Settings
from udom.conversion.converter import Converter
from udom.errors import UdomError
from udom.sources.arxiv.hosts import ArxivEndpoints
from udom.sources.bundle import BatchAbortedError
from udom.sources.web import client, responses
from udom.sources.web.blocks import FileBlockStore, RobotBlockError, check_block, record_block
from udom.sources.web.classification import DAY_SECONDS
from udom.sources.web.rate_limiter import FileRateLimiter, RateLimit, get_default_limits
from udom.text.identifiers.arxiv import ArxivId

ID = "2401.00001"
PDF, PAGE, SOURCE = make_simple_pdf(), make_html(), make_tar({"main.tex": make_tex()})
OAI_PATH = f"/oai?verb=GetRecord&identifier=oai:arXiv.org:{ID}&metadataPrefix=arXivRaw"
LICENCE = "http://creativecommons.org/licenses/by/4.0/"


def build_feed(paper):
    return f"""<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom" xmlns:a="http://arxiv.org/schemas/atom">
    <entry><id>http://arxiv.org/abs/{paper}</id><title>Moss
      growth</title><published>2024-01-02T03:04:05Z</published><category term="q-bio.QM"/><category term="q-bio.PE"/>
    <a:primary_category term="q-bio.PE"/><author><name> The Moss Survey</name></author></entry></feed>""".encode()


def build_record(newest):
    versions = "".join(f'<version version="v{n + 1}"/>' for n in range(newest))
    return f'<?xml version="1.0"?><OAI-PMH xmlns="x">{versions}<license>{LICENCE}</license></OAI-PMH>'.encode()


def build_file_response(body, name):
    return 200, body, {"Content-Disposition": f'inline; filename="{name}"'}


def serve_paper(host, version=2, newest=None, paper=ID, html=True):
    host.set_responses("/api/query", build_feed(f"{paper}v{version}"))
    host.set_responses("/oai", build_record(newest or version))
    host.set_responses(f"/pdf/{paper}v{version}", PDF)
    host.set_responses(f"/src/{paper}v{version}", SOURCE)
    host.set_responses(f"/html/{paper}v{version}" if html else f"/ar5iv/html/{paper}v{version}", PAGE)


def fetch_input(paper_input=ID, **settings):
    with closing(Converter(Settings.load(**settings), pool=None)) as converter:
        return converter.load_sources(*converter.resolve_inputs([paper_input]))


def get_failure_messages(paper):
    return {failure.source or failure.code: failure.message for failure in paper.failures}


@pytest.fixture
def skip_time(monkeypatch):
    real_time = time.time
    return lambda seconds: monkeypatch.setattr(time, "time", lambda: real_time() + seconds)


@pytest.mark.parametrize("paper", [ID, "hep-th/9901001"])
def test_all_sources_are_of_one_version(host, paper):
    serve_paper(host, paper=paper)
    fetched = fetch_input(paper)
    assert {source: raw.content for source, raw in fetched.sources.items()} == {
        "pdf": PDF,
        "html": PAGE,
        "latex": SOURCE,
    }
    metadata = fetched.metadata
    assert (metadata.id, metadata.version, metadata.title, metadata.license) == (paper, 2, "Moss growth", LICENCE)
    assert (metadata.published, metadata.categories) == ("2024-01-02", ["q-bio.PE", "q-bio.QM"])
    assert [author.name for author in metadata.authors] == ["The Moss Survey"]
    assert metadata.links["abstract"] == f"https://arxiv.org/abs/{paper}v2"
    assert fetched.failures == []
    assert host.headers["User-Agent"].startswith("udom/") and host.headers["Accept"]


@pytest.mark.parametrize(
    "response", [(429, b"Rate exceeded."), (403, b""), b"<?xml version='1.0'?><feed", build_feed("2401.99999v7")]
)
def test_version_comes_from_file_name_when_api_fails(host, response):
    serve_paper(host, 3)
    host.set_responses("/api/query", response)
    host.set_responses(f"/pdf/{ID}", build_file_response(PDF, f"{ID}v3.pdf"))
    paper = fetch_input()
    assert (paper.metadata.version, len(paper.sources), list(get_failure_messages(paper))) == (
        3,
        3,
        ["metadata_missing"],
    )


def test_file_of_another_version_is_dropped(host):
    serve_paper(host)
    host.set_responses(f"/src/{ID}v2", build_file_response(SOURCE, f"arXiv-{ID}v1.tar.gz"))
    assert get_failure_messages(fetch_input()) == {"latex": "no LaTeX: expected version 2, got 1"}


def test_older_version_does_not_inherit_latest_licence(host):
    serve_paper(host, 1, newest=2)
    assert fetch_input(f"{ID}v1").metadata.license is None


@pytest.mark.parametrize(
    "error_response",
    [
        (429, b"Rate exceeded."),
        (406, b""),
        (200, b"Rate exceeded."),
        (503, b"", {"Retry-After": "0"}),
        (200, b"<html>Are you human?</html>"),
        (200, PDF[:100], {"Content-Length": len(PDF)}),
    ],
)
def test_transient_errors_are_retried(host, error_response):
    serve_paper(host)
    host.set_responses(f"/pdf/{ID}v2", error_response, PDF)
    assert fetch_input().sources["pdf"].content == PDF


def test_retries_back_off_and_obey_retry_after(host, monkeypatch):
    delays = []
    monkeypatch.setattr(
        client.HttpClient, "_sleep_unless_stopped", lambda _, seconds: seconds and delays.append(seconds)
    )
    host.set_responses("/a.pdf", (429, b""), (429, b""), (429, b"", {"Retry-After": "99"}), (429, b""))
    assert get_failure_messages(fetch_input(f"{host.url}/a.pdf", retry_wait=2))["pdf"].endswith(
        "refusing requests for now (HTTP 429)"
    )
    assert [int(fake_sleep) for fake_sleep in delays] == [2, 4, 99, 16]


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        ((403, b"<html><h1>Source Not Public</h1>"), "the author withheld it"),
        (PDF, "what the author submitted is a PDF"),
        (gzip.compress(b"%!PS"), "what the author submitted is PostScript"),
        ((500, b""), "answered HTTP 500"),
    ],
    ids=["withheld", "pdf", "postscript", "broken"],
)
def test_a_missing_source_degrades_the_paper(host, response, reason):
    serve_paper(host)
    host.set_responses(f"/src/{ID}v2", response)
    paper = fetch_input()
    assert list(paper.sources) == ["pdf", "html"] and get_failure_messages(paper)["latex"].endswith(reason)


def test_ar5ivs_redirect_is_not_followed(host):
    serve_paper(host, html=False)
    host.set_responses(f"/ar5iv/html/{ID}v2", (307, b"", {"Location": f"{host.url}/abs/{ID}"}))
    assert list(get_failure_messages(fetch_input())) == ["html"]
    assert host.requested_paths[-2:] == [f"/html/{ID}v2", f"/ar5iv/html/{ID}v2"]


@pytest.mark.parametrize(
    ("paper_input", "version", "newest"), [(ID, 1, 1), (f"{ID}v1", 1, 1), (f"{ID}v1", 1, 2), (ID, 2, 2)]
)
def test_ar5ivs_page_is_marked_when_there_are_several_versions(host, paper_input, version, newest):
    serve_paper(host, version, newest, html=False)
    diagnostics = [
        (diagnostic.code, diagnostic.severity, diagnostic.source)
        for diagnostic in fetch_input(paper_input).sources["html"].diagnostics
    ]
    assert diagnostics == ([("other_version", "info", "html")] if newest > 1 else [])


def test_ar5iv_page_is_dropped_without_pdf_to_verify_version(host):
    serve_paper(host, html=False)
    assert "may be of another version" in get_failure_messages(fetch_input(sources="html,latex"))["html"]


def test_unknown_id_raises_error(host):
    with pytest.raises(UdomError, match=f"arXiv has no {ID}v9"):
        fetch_input(f"{ID}v9")


def test_only_requested_sources_are_fetched(host):
    serve_paper(host)
    assert list(fetch_input(sources="latex").sources) == ["latex"]
    assert [path.split("/")[1][:3] for path in host.requested_paths] == ["api", "src", "oai"]


@pytest.mark.parametrize("status", [403, 200])
def test_after_a_robot_block_nothing_more_is_sent(host, status):
    serve_paper(host)
    host.set_responses(f"/pdf/{ID}v2", (status, b"<html><h1>Access Denied</h1></html>"))
    with closing(Converter(Settings.load(), pool=None)) as converter:
        for paper in (ArxivId(ID), ArxivId("2401.00002")):
            with pytest.raises(BatchAbortedError, match="denied access"):
                converter.load_sources(paper)
    assert host.requested_paths == [f"/api/query?id_list={ID}", f"/pdf/{ID}v2"]


def test_a_robot_block_is_shared_by_processes_until_it_expires(host, skip_time):
    serve_paper(host)
    host.set_responses("/api/query", (403, b"Access denied"), build_feed(f"{ID}v2"))
    first_run = subprocess.run([sys.executable, "-m", "udom", "convert", ID], capture_output=True, text=True)
    assert "denied access" in first_run.stderr
    skip_time(DAY_SECONDS - 600)
    with pytest.raises(RobotBlockError, match=r"no request is sent to it until \d{4}-"):
        fetch_input()
    assert len(host.requested_paths) == 1
    skip_time(DAY_SECONDS + 60)
    assert len(fetch_input().sources) == 3


def test_robot_block_exempts_cache_and_other_sites_and_can_be_disabled(host):
    serve_paper(host)
    cached_paper = fetch_input()
    record_block(FileBlockStore(Settings.load().home / "limits"), host.url)
    assert fetch_input() == cached_paper
    with StubServer() as other_host:
        other_host.set_responses("/a.pdf", PDF)
        assert "pdf" in fetch_input(f"{other_host.url}/a.pdf").sources
    serve_paper(host, 3)
    with pytest.raises(RobotBlockError):
        fetch_input(f"{ID}v3")
    assert len(fetch_input(f"{ID}v3", block_expiry=0).sources) == 3


def test_a_robot_block_covers_all_arxiv_hosts(tmp_path):
    hosts, paper, store = ArxivEndpoints.from_urls(None, None, None), ArxivId(ID, 1), FileBlockStore(tmp_path)
    record_block(store, hosts.build_pdf_request(paper).url)
    for request in (
        hosts.build_page_request(paper),
        hosts.build_record_request(paper),
        hosts.build_ar5iv_request(paper),
    ):
        with pytest.raises(RobotBlockError, match=r"^arxiv\.org has denied"):
            check_block(store, request.url, DAY_SECONDS)


def test_mutable_responses_expire_after_one_day(host, skip_time):
    serve_paper(host, html=False)
    first = fetch_input()
    host.requested_paths.clear()
    skip_time(DAY_SECONDS - 60)
    assert (fetch_input(), fetch_input(f"{ID}v2"), host.requested_paths) == (first, first, [])
    skip_time(DAY_SECONDS + 60)
    assert fetch_input() == first
    assert host.requested_paths == [f"/api/query?id_list={ID}", OAI_PATH, f"/html/{ID}v2"]
    serve_paper(host, 3)
    skip_time(3 * DAY_SECONDS)
    assert fetch_input().metadata.version == 3


@pytest.mark.parametrize(("path", "source"), [("pdf", "pdf"), ("src", "latex"), ("html", "html")])
def test_truncated_response_is_cached_for_one_day(host, skip_time, path, source):
    serve_paper(host)
    complete_body = host.responses_by_path[f"/{path}/{ID}v2"][0][1]
    host.set_responses(f"/{path}/{ID}v2", complete_body[:-20], complete_body)
    assert fetch_input().sources[source].content == complete_body[:-20]
    skip_time(DAY_SECONDS + 60)
    assert fetch_input().sources[source].content == complete_body


def test_failures_are_not_cached(host):
    serve_paper(host)
    host.set_responses(f"/pdf/{ID}v2", (500, b""), (500, b""), PDF)
    assert ["pdf" in fetch_input().sources for _ in range(2)] == [False, True]


def test_a_damaged_cache_is_fetched_again(host):
    serve_paper(host)
    first = fetch_input()
    for path in (Settings.load().home / "cache").glob("*/*"):
        path.write_bytes(path.read_bytes()[:-5])
    assert fetch_input() == first


def test_pdf_url_is_fetched_through_redirect(host):
    host.set_responses("/get/My%20paper.pdf", (302, b"", {"Location": "/file"}))
    host.set_responses("/file", PDF)
    paper = fetch_input(f"{host.url}/get/My%20paper.pdf#page=2")
    assert (paper.metadata.id, paper.sources["pdf"].content) == ("My paper", PDF)
    assert paper.metadata.links == {"pdf": f"{host.url}/get/My%20paper.pdf"}


def test_signed_url_is_omitted_from_metadata(host):
    host.set_responses("/a.pdf", PDF)
    assert fetch_input(f"{host.url}/a.pdf?signature=hush").metadata.links == {}


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (b"<html>Sign in</html>", "sent unexpected content"),
        ((403, b"Access denied"), "answered HTTP 403"),
        ((302, b"", {"Location": "/a.pdf"}), "redirects in a loop"),
        ((200, b"", {"Content-Length": 1 << 40}), "larger than the limit"),
        ((200, gzip.compress(PDF + bytes(100_000)), {"Content-Encoding": "gzip"}), "larger than the limit"),
    ],
    ids=["page", "forbidden", "loop", "declared", "inflated"],
)
def test_url_without_pdf_reports_reason(host, monkeypatch, response, reason):
    monkeypatch.setattr(responses, "MAX_SOURCE_BYTES", 50_000)
    host.set_responses("/a.pdf", response)
    assert reason in get_failure_messages(fetch_input(f"{host.url}/a.pdf"))["pdf"]


def test_unreachable_host_is_reported(host):
    with socket.socket() as unlistening_socket:
        unlistening_socket.bind(("127.0.0.1", 0))
        paper = fetch_input(arxiv_url=f"http://127.0.0.1:{unlistening_socket.getsockname()[1]}")
    assert paper.sources == {} and "cannot be reached" in get_failure_messages(paper)["pdf"]


def test_default_limit_allows_burst_of_four_then_one_per_three_seconds(tmp_path, monkeypatch):
    def get_delays_at(now, count):
        monkeypatch.setattr(time, "time", lambda: now)
        return [FileRateLimiter(tmp_path).acquire((RateLimit("host"),)) for _ in range(count)]

    assert get_delays_at(1000, 6) == [0, 0, 0, 0, 3, 3]
    assert get_delays_at(1002, 1) == [1]
    assert get_delays_at(1003, 2) == [0, 3]
    assert get_delays_at(10, 1) == [3]
    assert get_delays_at(2000, 5) == [0, 0, 0, 0, 3]


def test_processes_share_a_limit(tmp_path):
    script = (
        "import sys, pathlib; from udom.sources.web.rate_limiter import *\n"
        "limits = (RateLimit('host', 3600),)\n"
        "print(sum(not FileRateLimiter(pathlib.Path(sys.argv[1])).acquire(limits) for _ in range(9)))"
    )
    runs = [subprocess.Popen([sys.executable, "-c", script, tmp_path], stdout=subprocess.PIPE) for _ in range(3)]
    assert sum(int(run.communicate()[0]) for run in runs) == 4


def test_downloads_wait_for_rate_limit(host, monkeypatch, skip_time):
    delays = []

    def fake_sleep(_, seconds):
        delays.append(seconds)
        skip_time(sum(delays))

    monkeypatch.setattr(client.HttpClient, "_sleep_unless_stopped", fake_sleep)
    serve_paper(host)
    fetch_input(mirror_interval=1000)
    assert round(sum(delays), -2) == 1000  # five requests: the second for metadata waits, and that refills the burst


def test_the_main_host_allows_one_request_in_15_seconds_across_limiters(tmp_path, monkeypatch):
    limits = ArxivEndpoints.from_urls(None, None, mirror_interval=0).build_page_request(ArxivId(ID, 1)).limits
    assert limits == get_default_limits("https://www.arxiv.org/pdf/2401.00001")
    delays = []
    for now in (1000, 1000, 1014, 1015, 1016):
        monkeypatch.setattr(time, "time", lambda now=now: now)
        delays.append(FileRateLimiter(tmp_path).acquire(limits))
    assert delays == [0, 15, 1, 0, 14]


def test_a_contact_address_is_added_to_the_user_agent(host, monkeypatch):
    serve_paper(host)
    fetch_input(sources="pdf")
    assert "mailto" not in host.headers["User-Agent"]
    monkeypatch.setenv("UDOM_CONTACT_EMAIL", " lab@example.org ")
    fetch_input()
    assert host.headers["User-Agent"].endswith("; mailto:lab@example.org)")


@pytest.mark.parametrize("email", ["lab", "lab@example.org\r\nX: y", "läb@example.org", "a@example.org (lab)"])
def test_an_invalid_contact_address_is_refused(monkeypatch, email):
    monkeypatch.setenv("UDOM_CONTACT_EMAIL", email)
    with pytest.raises(UdomError, match="UDOM_CONTACT_EMAIL: must be one email address"):
        Settings.load()


def test_rate_limits_depend_on_host():
    paper = ArxivId(ID, 1)
    arxiv = ArxivEndpoints.from_urls(None, None, mirror_interval=0)
    assert arxiv.build_pdf_request(paper).limits == (RateLimit("export.arxiv.org", 3, 4),)
    assert (
        arxiv.build_feed_request(paper).limits[1]
        == arxiv.build_record_request(paper).limits[1]
        == RateLimit("arxiv.org metadata", 3, 1)
    )
    assert ArxivEndpoints.from_urls("https://mirror.invalid", None, None).build_pdf_request(paper).limits == (
        RateLimit("mirror.invalid", 3, 4),
    )
    assert ArxivEndpoints.from_urls("https://mirror.invalid", None, 0).build_feed_request(paper).limits == ()
    assert ArxivEndpoints.from_urls("http://127.0.0.1:1", None, None).build_feed_request(paper).limits == ()


@pytest.mark.parametrize(
    "event", [("socket.connect", None, ("outside.invalid", 80)), ("socket.getaddrinfo", "outside.invalid")]
)
def test_suite_blocks_non_loopback_connections(event):
    """Raise only the audit event; no connection is attempted."""
    with pytest.raises(RuntimeError, match="only loopback"):
        sys.audit(*event)
    process = subprocess.run([sys.executable, "-c", f"import sys; sys.audit(*{event})"], capture_output=True)
    assert b"only loopback" in process.stderr


def test_metadata_requests_are_serialized(tmp_path, monkeypatch):
    active_requests, concurrency_samples = [], []

    def read_slowly(request, response):
        active_requests.append(request)
        time.sleep(0.03)
        concurrency_samples.append(len(active_requests))
        active_requests.pop()
        return responses.read_response(request, response)

    monkeypatch.setattr(client, "read_response", read_slowly)
    with (
        StubServer() as mirror,
        closing(client.HttpClient(tmp_path, 0)) as http_client,
        ThreadPoolExecutor(3) as threads,
    ):
        mirror.set_responses("/api/query", build_feed(ID))
        hosts = ArxivEndpoints.from_urls(mirror.url, None, 0.001)
        list(
            threads.map(
                http_client.fetch_response, [hosts.build_feed_request(ArxivId(ID, version)) for version in (1, 2, 3)]
            )
        )
    assert concurrency_samples == [1, 1, 1]
