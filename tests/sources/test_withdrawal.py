import time

import pytest
from sources.test_fetching import ID, LICENCE, fetch_input, serve_paper
from support.arxiv_responses import build_feed, build_record

from udom import convert
from udom.errors import UdomError
from udom.sources.arxiv.withdrawal import WithdrawnError
from udom.sources.web.classification import DAY_SECONDS
from udom.writers import to_markdown


def serve_withdrawal(host, *flags):
    host.set_responses("/oai", build_record(*flags))
    host.set_responses("/api/query", build_feed(f"{ID}v{len(flags)}"))
    for version in range(1, len(flags) + 1):
        host.set_responses(f"/api/query?id_list={ID}v{version}", build_feed(f"{ID}v{version}"))


@pytest.mark.parametrize("sources", ["pdf,html,latex", "html", "latex"])
@pytest.mark.parametrize("is_api_available", [True, False])
def test_a_withdrawn_paper_offers_its_last_version_with_files(host, sources, is_api_available):
    serve_withdrawal(host, "D", "", "I", "SI")
    if not is_api_available:
        host.set_responses("/api/query", (503, b""))
    with pytest.raises(WithdrawnError) as raised:
        fetch_input(sources=sources)
    assert str(raised.value) == (
        'the paper was withdrawn from arXiv in version 4 ("Lemma 2 is false"); '
        f"request {ID}v2 for the last version before that"
    )
    assert not any("/html/" in path for path in host.requested_paths)


def test_an_earlier_version_is_marked(host):
    serve_paper(host, 1)
    serve_withdrawal(host, "D", "I")
    paper = fetch_input(f"{ID}v1")
    assert paper.metadata.retracted and len(paper.sources) == 3
    assert [(failure.code, failure.severity) for failure in paper.failures] == [("withdrawn", "warning")]


def test_the_markdown_of_an_earlier_version_says_withdrawn(host):
    serve_paper(host, 1)
    serve_withdrawal(host, "D", "I")
    assert "\n> **Withdrawn.** A later version on arXiv" in to_markdown(convert(f"{ID}v1"))


def test_a_reinstated_paper_is_not_marked(host):
    serve_paper(host, 1)
    serve_withdrawal(host, "D", "I", "D")
    assert not fetch_input(f"{ID}v1").metadata.retracted
    with pytest.raises(WithdrawnError, match=f"{ID}v2 is a withdrawal notice; request {ID}v3 for the reinstated"):
        fetch_input(f"{ID}v2")


def test_without_the_record_a_listed_version_without_files_offers_the_previous_one(host):
    host.set_responses("/api/query", build_feed(f"{ID}v2"))
    with pytest.raises(UdomError, match=f"probably withdrawn; request {ID}v1"):
        fetch_input()


def test_a_cached_version_is_marked_once_its_withdrawal_was_seen(host):
    serve_paper(host, 1)
    assert not fetch_input(f"{ID}v1").metadata.retracted
    serve_withdrawal(host, "D", "I")
    with pytest.raises(WithdrawnError):
        fetch_input(f"{ID}v2")
    assert fetch_input(f"{ID}v1").metadata.retracted


@pytest.mark.parametrize("is_record_available", [True, False])
def test_the_record_is_refreshed_after_a_day_and_the_licence_is_kept(host, monkeypatch, is_record_available):
    serve_paper(host, 1)
    fetch_input(f"{ID}v1")
    host.set_responses("/oai", build_record("D", "I") if is_record_available else (503, b""))
    later = time.time() + 2 * DAY_SECONDS
    monkeypatch.setattr(time, "time", lambda: later)
    paper = fetch_input(f"{ID}v1")
    assert (paper.metadata.retracted, paper.metadata.license, paper.outage) == (is_record_available, LICENCE, False)
