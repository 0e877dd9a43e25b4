import json
import logging
import os
import time
from contextlib import closing
from pathlib import Path

import pytest
from support.article_factories import BODY, make_elsevier_xml, make_jats
from support.file_factories import make_simple_pdf
from support.stub_server import StubRequestHandler, StubServer

from udom.readers.jats import read_jats
from udom.sources.publishers.fetch import fetch_article
from udom.sources.web.client import HttpClient
from udom.text.identifiers.articles import parse_article_id

KEY = "key-0123456789"
ID_CONVERTER = "/pmc/tools/idconv/api/v1/articles/"
EUROPE_PMC = "/europepmc/europepmc/webservices/rest/PMC7/fullTextXML"
EFETCH = "/ncbi/entrez/eutils/efetch.fcgi"
SPRINGER = "/springer/openaccess/jats"
ELSEVIER = "/elsevier/content/article/doi/10.1016/j.moss.1"
ELSEVIER_PDF = f"{ELSEVIER}?httpAccept=application/pdf"
IEEE_RECORD, IEEE_TEXT = "/ieee/api/v1/search/articles", "/ieee/api/v1/search/document/5/fulltext"
PMC_ARTICLE = make_jats(pmcid="7", pmid="12345", doi="10.1000/Moss")
DOIS = {"springer": "10.1007/Moss", "elsevier": "10.1016/j.moss.1", "ieee": "10.1109/MOSS.5"}


def to_json_bytes(**fields):
    return json.dumps(fields).encode()


def build_springer_response(article=b""):
    return b"<response><apiKey>" + KEY.encode() + b"</apiKey><records>" + article + b"</records></response>"


def build_ieee_record(access):
    authors = {"authors": [{"full_name": "A. One", "affiliation": "Sea Lab"}]}
    record = {"doi": DOIS["ieee"], "article_number": "5", "title": "Moss", "access_type": access, "authors": authors}
    return to_json_bytes(total_records=1, articles=[record])


def build_elsevier_error(code):
    return f"<service-error><status><statusCode>{code}</statusCode></status></service-error>".encode()


@pytest.fixture(autouse=True)
def publishers(host, monkeypatch):
    """Configure a key and an article for each publisher. None of the articles is in PubMed Central."""
    for name in DOIS:
        monkeypatch.setenv(f"UDOM_{name.upper()}_API_KEY", KEY)
    host.set_responses(ID_CONVERTER, to_json_bytes(status="ok", records=[{"errmsg": "Identifier not found in PMC"}]))
    host.set_responses("/pmc_bucket/", b"<ListBucketResult/>")
    host.set_responses(SPRINGER, build_springer_response(make_jats(doi=DOIS["springer"])))
    host.set_responses(ELSEVIER, make_elsevier_xml())
    host.set_responses(ELSEVIER_PDF, make_simple_pdf())
    host.set_responses(IEEE_RECORD, build_ieee_record("OPEN_ACCESS"))
    host.set_responses(IEEE_TEXT, f"<response><body>{BODY}</body></response>".encode())


def fetch_by_id(text, requested_sources=("pdf", "jats")):
    home = Path(os.environ["UDOM_HOME"])
    with closing(HttpClient(home, 0)) as http_client:
        return fetch_article(parse_article_id(text), requested_sources, http_client, home)


def fetch_failure(text):
    paper = fetch_by_id(text)
    (diagnostic,) = paper.failures
    assert not paper.sources and KEY not in diagnostic.message
    return diagnostic.code, diagnostic.message


def serve_bucket_article(host, *files, article=PMC_ARTICLE, **record):
    keys = "".join(f"<Key>{key}</Key>" for key in ("PMC7.1/PMC7.1.xml", *(f"PMC7.2/{file}" for file in files)))
    host.set_responses("/pmc_bucket/", f"<ListBucketResult>{keys}</ListBucketResult>".encode())
    host.set_responses("/pmc_bucket/metadata/PMC7.2.json", to_json_bytes(pmcid="PMC7", **record))
    host.set_responses("/pmc_bucket/PMC7.2/PMC7.2.xml", article)
    host.set_responses("/pmc_bucket/PMC7.2/PMC7.2.pdf", make_simple_pdf())
    host.set_responses(
        ID_CONVERTER, to_json_bytes(status="ok", records=[{"pmcid": "PMC7", "pmid": 12345, "doi": "10.1000/Moss"}])
    )


@pytest.mark.parametrize("requested", ["PMC7", "12345", "10.1000/MOSS"])
def test_every_id_resolves_to_latest_bucket_version(host, requested):
    serve_bucket_article(host, "PMC7.2.xml", "PMC7.2.pdf", is_retracted=True, license_code="CC BY")
    paper = fetch_by_id(requested)
    metadata = paper.metadata
    assert (metadata.id, metadata.aliases) == ("10.1000/moss", ["10.1000/moss", "PMC7", "pmid:12345"])
    assert (sorted(paper.sources), metadata.retracted, metadata.license) == (["jats", "pdf"], True, "CC BY")
    count = len(host.requested_paths)
    assert fetch_by_id(requested).metadata == metadata and len(host.requested_paths) == count


def serve_versions(host, manuscript_flags):
    keys = ""
    for version, is_manuscript in enumerate(manuscript_flags, 1):
        name = f"PMC7.{version}"
        keys += f"<Key>{name}/{name}.xml</Key>"
        host.set_responses(f"/pmc_bucket/metadata/{name}.json", to_json_bytes(is_manuscript=is_manuscript))
        host.set_responses(f"/pmc_bucket/{name}/{name}.xml", make_jats(f"{BODY}<p>Version {version}</p>", pmcid="7"))
    host.set_responses("/pmc_bucket/", f"<ListBucketResult>{keys}</ListBucketResult>".encode())


@pytest.mark.parametrize(
    ("requested", "manuscript_flags", "expected_version"),
    [
        ("PMC7", [False, True], 1),
        ("PMC7", [True, False], 2),
        ("PMC7", ["no", "no", "yes"], 2),
        ("PMC7", [True, True], 2),
        ("PMC7.1", [True, False], 1),
        ("https://pmc.ncbi.nlm.nih.gov/articles/PMC7.1/", [False, False], 1),
    ],
)
def test_version_selection(host, requested, manuscript_flags, expected_version):
    serve_versions(host, manuscript_flags)
    paper = fetch_by_id(requested)
    assert f"Version {expected_version}".encode() in paper.sources["jats"].content
    assert paper.metadata.id == "PMC7"
    is_marked = any("author manuscript" in diagnostic.message for diagnostic in paper.failures)
    assert is_marked == (manuscript_flags[expected_version - 1] is True)


def test_requested_version_is_never_replaced_by_another(host):
    serve_versions(host, [False, False])
    host.set_responses(EUROPE_PMC, PMC_ARTICLE)
    assert "no PMC7.3, only PMC7.1, PMC7.2" in fetch_failure("PMC7.3")[1]
    host.set_responses("/pmc_bucket/PMC7.1/PMC7.1.xml", make_jats(None, doi=DOIS["elsevier"]))
    assert fetch_failure("PMC7.1")[0] == "closed_access"


def test_images_are_fetched_without_pdf(host):
    serve_bucket_article(
        host, "PMC7.2.xml", "g1.jpg", article=make_jats(f'{BODY}<fig><graphic xlink:href="g1"/></fig>')
    )
    host.set_responses("/pmc_bucket/PMC7.2/g1.jpg", b"picture")
    assert fetch_by_id("PMC7").sources["jats"].assets == {"g1": b"picture"}


def test_bucket_pdf_is_combined_with_xml_from_another_service(host):
    serve_bucket_article(host, "PMC7.2.pdf", article=(500, b""))
    host.set_responses(EUROPE_PMC, PMC_ARTICLE)
    assert sorted(fetch_by_id("PMC7").sources) == ["jats", "pdf"]


def test_a_scanned_article_has_only_its_pdf(host):
    serve_bucket_article(host, "PMC7.2.pdf", article=make_jats(None))
    assert list(fetch_by_id("PMC7").sources) == ["pdf"]


@pytest.mark.parametrize(
    "europe", [PMC_ARTICLE, (500, b""), b"", make_jats(None), PMC_ARTICLE[:-30], make_jats(pmcid="8")], ids=range(6)
)
def test_eutils_is_fallback_for_europe_pmc(host, europe):
    host.set_responses(EUROPE_PMC, europe)
    host.set_responses(EFETCH, b"<pmc-articleset>" + PMC_ARTICLE + b"</pmc-articleset>")
    assert PMC_ARTICLE in fetch_by_id("PMC7").sources["jats"].content
    assert any(path.startswith(EFETCH) for path in host.requested_paths) == (europe != PMC_ARTICLE)


def test_pmc_abstract_is_closed_access(host):
    host.set_responses(EUROPE_PMC, (500, b""))
    host.set_responses(EFETCH, make_jats(None, doi="10.1000/moss"))
    code, message = fetch_failure("PMC7")
    assert code == "closed_access" and message.startswith("the full text is closed: PubMed Central")


def test_closed_pmc_article_is_requested_from_publisher(host, monkeypatch):
    host.set_responses(EFETCH, make_jats(None, doi=DOIS["elsevier"]))
    assert fetch_by_id("PMC7").metadata.aliases == [DOIS["elsevier"], "PMC7", "pii:S000000002400001X"]
    monkeypatch.delenv("UDOM_ELSEVIER_API_KEY")
    assert fetch_failure("PMC7")[1].endswith("Elsevier gives it only with a key, in UDOM_ELSEVIER_API_KEY")


def test_pmid_outside_pmc_resolves_to_publisher(host):
    ids = f'<ArticleIdList><ArticleId IdType="doi">{DOIS["springer"]}</ArticleId></ArticleIdList>'
    record = f"<PublicationType>Retracted Publication</PublicationType><PubmedData>{ids}</PubmedData>"
    host.set_responses(EFETCH, f"<PubmedArticleSet><PubmedArticle>{record}</PubmedArticle></PubmedArticleSet>".encode())
    metadata = fetch_by_id("12345").metadata
    assert (metadata.aliases, metadata.retracted) == (["10.1007/moss", "pmid:12345"], True)


@pytest.mark.parametrize(
    ("requested", "response", "expected_message"),
    [
        ("PMC7", (400, to_json_bytes(error="API key invalid", key=KEY)), "NCBI refused the key in UDOM_NCBI_API_KEY"),
        ("PMC7", (429, to_json_bytes(error="API rate limit exceeded")), "refusing requests for now"),
        ("PMC7", b"<pmc-articleset><error>Not available</error></pmc-articleset>", "PubMed Central has no PMC7"),
        ("12345", b"<PubmedArticleSet/>", "PubMed has no article 12345"),
    ],
    ids=["bad key", "too many", "unknown PMCID", "unknown PMID"],
)
def test_pmc_errors_are_reported(host, monkeypatch, requested, response, expected_message):
    monkeypatch.setenv("UDOM_NCBI_API_KEY", KEY)
    host.set_responses(EFETCH, response)
    code, message = fetch_failure(requested)
    assert code == "source_missing" and expected_message in message


def test_open_access_service_is_preferred(host):
    host.set_responses(ID_CONVERTER, to_json_bytes(records=[{"pmcid": "PMC7", "doi": DOIS["springer"]}]))
    host.set_responses(EUROPE_PMC, make_jats(doi=DOIS["springer"]))
    assert fetch_by_id(DOIS["springer"]).sources and not any(path.startswith(SPRINGER) for path in host.requested_paths)


@pytest.mark.parametrize("name", DOIS)
def test_api_key_is_not_logged_or_stored(host, caplog, name):
    caplog.set_level(logging.DEBUG)
    paper = fetch_by_id(DOIS[name])
    assert paper.metadata.id == DOIS[name].lower() and b"Moss covers" in paper.sources["jats"].content
    assert ("pdf" in paper.sources) == (name == "elsevier")
    assert KEY in f"{host.requested_paths[-1]} {host.headers}"
    files = [path for path in Path(os.environ["UDOM_HOME"]).rglob("*") if path.is_file()]
    assert KEY not in repr([paper, caplog.text, files, *map(Path.read_bytes, files)])
    count = len(host.requested_paths)
    assert fetch_by_id(DOIS[name]).metadata == paper.metadata and len(host.requested_paths) == count


@pytest.mark.parametrize("name", DOIS)
def test_publisher_is_not_queried_without_api_key(host, monkeypatch, name):
    monkeypatch.delenv(variable := f"UDOM_{name.upper()}_API_KEY")
    code, message = fetch_failure(DOIS[name])
    assert code == "closed_access" and message.endswith(variable)
    assert len(host.requested_paths) == 1


@pytest.mark.parametrize(
    ("name", "path", "response", "key"),
    [
        ("springer", SPRINGER, build_springer_response(make_jats(None)), "UDOM_SPRINGER_TDM_KEY"),
        ("elsevier", ELSEVIER, make_elsevier_xml(None), "UDOM_ELSEVIER_INSTTOKEN"),
        ("elsevier", ELSEVIER, build_elsevier_error("AUTHORIZATION_ERROR"), "UDOM_ELSEVIER_INSTTOKEN"),
        ("ieee", IEEE_RECORD, build_ieee_record("LOCKED"), "UDOM_IEEE_AUTH_TOKEN"),
        ("ieee", IEEE_TEXT, b"<response><abstract>Only.</abstract></response>", "UDOM_IEEE_AUTH_TOKEN"),
    ],
    ids=range(5),
)
def test_closed_access_with_status_200(host, name, path, response, key):
    host.set_responses(path, response)
    code, message = fetch_failure(DOIS[name])
    assert code == "closed_access" and message.startswith("the full text is closed") and key in message


def test_closed_access_response_is_not_cached(host):
    host.set_responses(ELSEVIER, make_elsevier_xml(None), make_elsevier_xml())
    assert not fetch_by_id(DOIS["elsevier"]).sources and fetch_by_id(DOIS["elsevier"]).sources


def test_first_page_preview_is_rejected(host):
    host.set_responses(
        ELSEVIER_PDF, (200, make_simple_pdf(), {"X-ELS-Status": "WARNING - Response limited to first page"})
    )
    paper = fetch_by_id(DOIS["elsevier"])
    assert list(paper.sources) == ["jats"] and "only the first page" in paper.failures[0].message


@pytest.mark.parametrize(
    ("name", "path", "response"),
    [
        ("springer", SPRINGER, (401, to_json_bytes(error=KEY))),
        ("elsevier", ELSEVIER, (401, build_elsevier_error("AUTHENTICATION_ERROR"))),
        ("ieee", IEEE_RECORD, (403, b"<h1>Developer Inactive</h1>")),
    ],
    ids=DOIS,
)
def test_invalid_api_key_is_reported_without_retry(host, name, path, response):
    host.set_responses(path, response)
    assert fetch_failure(DOIS[name])[1].endswith(f"refused the key in UDOM_{name.upper()}_API_KEY")
    assert len(host.requested_paths) == 2


@pytest.mark.parametrize(
    ("name", "path", "response"),
    [
        ("springer", SPRINGER, (429, b"")),
        ("elsevier", ELSEVIER, (429, b"", {"X-ELS-Status": "QUOTA_EXCEEDED", "X-RateLimit-Reset": "9999999999"})),
        (
            "ieee",
            IEEE_RECORD,
            (403, b"", {"X-Mashery-Error-Code": "ERR_403_DEVELOPER_OVER_RATE", "Retry-After": "900"}),
        ),
    ],
    ids=DOIS,
)
def test_exhausted_quota_suspends_requests_until_reset(host, monkeypatch, name, path, response):
    host.set_responses(path, response)

    def count_calls():
        assert f"the quota of UDOM_{name.upper()}_API_KEY is exhausted; try again after" in fetch_failure(DOIS[name])[1]
        return sum(requested.startswith(path) for requested in host.requested_paths)

    assert (count_calls(), count_calls()) == (1, 1) and fetch_by_id(DOIS[name]).outage
    later = time.time() + 8 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    assert count_calls() == 2


def test_daily_quota_is_enforced_locally(host, monkeypatch):
    monkeypatch.setenv("UDOM_SPRINGER_DAILY_QUOTA", "2")
    host.set_responses(SPRINGER, build_springer_response(make_jats()))
    assert [bool(fetch_by_id(f"10.1007/{name}").sources) for name in "abac"] == [True, True, True, False]
    assert sum(requested.startswith(SPRINGER) for requested in host.requested_paths) == 2


def test_throttled_request_is_retried(host):
    host.set_responses(ELSEVIER, (429, b""), make_elsevier_xml())
    assert fetch_by_id(DOIS["elsevier"]).sources


@pytest.mark.parametrize(
    ("name", "path", "response", "expected_message"),
    [
        ("springer", SPRINGER, build_springer_response(), "or does not know it"),
        ("springer", SPRINGER, (404, b""), "or does not know it"),
        ("springer", SPRINGER, build_springer_response(make_jats(doi="10.1007/other")), "sent another article"),
        ("elsevier", ELSEVIER, (404, build_elsevier_error("RESOURCE_NOT_FOUND")), "Elsevier does not know it"),
        ("ieee", IEEE_RECORD, to_json_bytes(total_records=0), "IEEE does not know it"),
    ],
    ids=range(5),
)
def test_unknown_id_is_reported(host, name, path, response, expected_message):
    host.set_responses(path, response)
    assert expected_message in fetch_failure(DOIS[name])[1]


def test_ieee_subscription_renews_an_expired_token(host, monkeypatch):
    def post(handler):
        forms.append(handler.rfile.read(int(handler.headers["Content-Length"])))
        handler.do_GET()

    forms = []
    monkeypatch.setattr(StubRequestHandler, "do_POST", post, raising=False)
    monkeypatch.setenv("UDOM_IEEE_AUTH_TOKEN", "subscriber")
    host.set_responses(IEEE_RECORD, build_ieee_record("LOCKED"))
    host.set_responses("/ieee/api/v1/auth/token", to_json_bytes(token="first"), to_json_bytes(token="second"))
    host.set_responses(IEEE_TEXT, b"<error>Token Expired</error>", f"<body>{BODY}</body>".encode())
    metadata = read_jats(fetch_by_id(DOIS["ieee"]).sources["jats"].content).metadata
    assert (metadata.title, metadata.authors[0].affiliations) == ("Moss", ["Sea Lab"])
    assert (
        forms == [f"auth-token=subscriber&apikey={KEY}".encode()] * 2 and "cltoken=second" in host.requested_paths[-1]
    )


@pytest.mark.parametrize(("name", "path"), [("springer", SPRINGER), ("elsevier", ELSEVIER), ("ieee", IEEE_RECORD)])
def test_api_key_is_not_sent_across_host_redirect(host, name, path):
    with StubServer() as other:
        host.set_responses(path, (302, b"", {"Location": other.url}))
        assert "redirects to another host" in fetch_failure(DOIS[name])[1] and not other.requested_paths


def test_id_and_response_cannot_change_request_host(host):
    with StubServer() as other:
        serve_bucket_article(host, "PMC7.2.xml", pdf_url=f"{other.url}/a.pdf", xml_url=f"{other.url}/a.xml")
        assert len(fetch_by_id("PMC7").sources) == 2
        host.set_responses(ID_CONVERTER, to_json_bytes(records=[]))
        fetch_failure(f"10.1016/@{other.url}?a=b#c")
        assert not other.requested_paths
    assert host.requested_paths[-1].startswith("/elsevier/content/article/doi/10.1016/%40http%3A//127.0.0.1%3A")
    assert host.requested_paths[-1].endswith("%3Fa%3Db%23c?httpAccept=text/xml")
