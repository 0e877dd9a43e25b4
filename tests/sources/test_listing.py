from contextlib import closing
from datetime import date
from urllib.parse import parse_qs, urlsplit

import pytest
from support.arxiv_responses import build_feed
from support.file_factories import make_simple_pdf

from udom.config import Settings
from udom.conversion.converter import Converter
from udom.errors import UdomError
from udom.sources.arxiv import listing
from udom.sources.arxiv.listing import ArxivQuery, fetch_latest_versions, search_arxiv

A, B, C, D = (f"2401.0000{n}v1" for n in (4, 3, 2, 1))


@pytest.fixture
def converter(host):
    with closing(Converter(Settings.load(sources="pdf"), pool=None)) as converter:
        yield converter


def run_search(converter, **query):
    papers = search_arxiv(ArxivQuery("moss", **query), converter.get_http_client(), converter.get_arxiv_hosts())
    return [getattr(paper, "reason", str(paper)) for paper in papers]


def get_query_values(host, name):
    return [parse_qs(urlsplit(path).query)[name][0] for path in host.requested_paths]


@pytest.mark.parametrize(
    ("query", "expression"),
    [
        (ArxivQuery('moss "dry stone" x-ray &'), '(all:moss AND all:"dry stone" AND all:"x-ray")'),
        (ArxivQuery("(moss OR fern) wall"), "(( all:moss OR all:fern ) AND all:wall)"),
        (ArxivQuery("ti:moss ANDNOT au:fern", ["CS.cl"]), "(ti:moss ANDNOT au:fern) AND (cat:cs.CL)"),
        (ArxivQuery(categories=["math", "hep-th"]), "(cat:math OR cat:math.* OR cat:hep-th)"),
        (ArxivQuery(since=date(2024, 1, 2), until=date(2024, 1, 2)), "submittedDate:[202401020000 TO 202401022359]"),
    ],
)
def test_query_builds_api_expression(query, expression):
    assert query.build_expression() == expression


@pytest.mark.parametrize(
    "query",
    [ArxivQuery(" "), ArxivQuery(categories=["a OR b"]), ArxivQuery(since=date(2024, 1, 2), until=date(2023, 1, 1))],
)
def test_invalid_query_is_rejected(query):
    with pytest.raises(UdomError):
        query.build_expression()


def test_paging_through_short_empty_throttled_and_shifted_pages(host, converter):
    pages = [
        build_feed(A, B, total=4),
        build_feed(total=0),
        (200, b"Rate exceeded."),
        build_feed(B, C, total=5),
        build_feed(D, total=5),
    ]
    host.set_responses("/api/query", *pages)
    assert run_search(converter) == [A, B, C, D]
    assert get_query_values(host, "start") == ["0", "2", "2", "2", "4"]


def test_interrupted_listing_reports_error(host, converter):
    host.set_responses("/api/query", build_feed(A, total=3), build_feed(total=3))
    assert run_search(converter) == [A, "stopped after 1 papers: arXiv's API returned an empty page 4 times"]


def test_deep_results_are_reached_by_narrowing_the_dates(host, converter, monkeypatch):
    monkeypatch.setattr(listing, "MAX_START_OFFSET", 2)
    host.set_responses("/api/query", build_feed(A, B, total=4, day="2024-01-09"), build_feed(B, C, D, total=3))
    assert run_search(converter) == [A, B, C, D]
    assert get_query_values(host, "start") == ["0", "0"] and get_query_values(host, "search_query")[1].endswith(
        "TO 202401092359]"
    )


def test_a_huge_result_needs_a_limit(host, converter):
    host.set_responses("/api/query", build_feed(A, B, C, total=200_000))
    assert run_search(converter, limit=2) == [A, B]
    with pytest.raises(UdomError, match="200,000 papers"):
        run_search(converter)


def test_a_query_is_never_answered_from_the_cache(host, converter):
    host.set_responses("/api/query", build_feed(), build_feed(A))
    assert (run_search(converter), run_search(converter)) == ([], [A])


def test_api_error_message_is_reported(host, converter):
    entry = b"<entry><id>https://arxiv.org/api/errors#x</id><summary>bad date</summary></entry></feed>"
    host.set_responses("/api/query", (400, build_feed(total=1).replace(b"</feed>", entry)))
    assert run_search(converter) == ["arXiv's API rejected the query: bad date"]


def test_newest_versions_are_matched_by_id_and_need_no_second_request(host, converter):
    host.set_responses("/api/query", build_feed("hep-th/9901001v3", A))
    host.set_responses(f"/pdf/{A}", make_simple_pdf())
    first, unknown, old = fetch_latest_versions(
        [A[:-2], B[:-2], "hep-th/9901001"], converter.get_http_client(), converter.get_arxiv_hosts()
    )
    assert (str(first), unknown.name, str(old)) == (A, B[:-2], "hep-th/9901001v3")
    assert get_query_values(host, "max_results") == ["3"]
    assert converter.load_sources(first).metadata.categories == ["q-bio.PE"]
    assert sum(path.startswith("/api") for path in host.requested_paths) == 1
