import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.store import make_paper_write, put_papers, search_component_ids

from udom.model import Abstract, Author
from udom.store import Filters, RecordNotFoundError, Store, StoreError
from udom.store.search.keyword import matching
from udom.store.search.keyword import query as querying

QUERY_FRAGMENTS = [
    *"\"'*()-:^&|!<>%_\\\0+@{}“ ",
    "NEAR",
    " AND ",
    " OR ",
    "moss",
    "walls",
    "\ud800",
    "大",
    "ﬃ",
    "½",
    "İ",
]


@pytest.fixture(params=["indexed", "scanned"])
def match_strategy(request, monkeypatch):
    if request.param == "indexed":
        monkeypatch.setattr(matching, "_MAX_SCANNED_DOCUMENTS", 0)


def test_ranking_words_and_phrases(store, match_strategy):
    texts = [
        "Walls face north, and far from them a little moss is seen among many other small green plants.",
        "Moss walls: moss on walls.",
        "Only moss.",
        "Schrödinger's $\\alpha$ decays; 苔藓 grow.",
    ]
    put_papers(store, make_paper_write("a", None, *texts, title="Bryophytes compared"))
    hits = store.search_keywords("mosses on a wall")
    assert [(hit.component[-2:], hit.all_words) for hit in hits] == [("p2", True), ("p1", True), ("p3", False)]
    assert (hits[0].section, hits[0].page) == ("1 Growth", 2)
    assert [hits[1].snippet[start:end] for start, end in hits[1].highlights] == ["Walls", "moss"]
    assert (
        search_component_ids(store, '"little moss"') == [("a", "sec:1:p1")]
        and search_component_ids(store, '"moss little"') == []
    )
    for query in ("SCHRODINGER", "α", "decaying", "苔藓"):
        assert search_component_ids(store, query) == [("a", "sec:1:p4")]
    assert search_component_ids(store, "bryophyte") == [("a", "sec:1")]
    assert search_component_ids(store, "lichen moss", Filters(types=["figure"])) == [("a", "fig:1")]
    assert (
        search_component_ids(store, "")
        == search_component_ids(store, "the of")
        == search_component_ids(store, "unheard")
        == []
    )


def test_filters_restrict_search_and_listing(store, match_strategy):
    authors = [Author(name="Zoë Example"), Author(name="Max Sample")]
    put_papers(
        store, make_paper_write("a", authors=authors, published="2017-06-12", categories=["cs.CL"]), corpus="mine"
    )
    put_papers(store, make_paper_write("2101.00001", grade="B", categories=["math.AG", "cs.LG"]))
    for filters, papers in [
        (Filters(corpus="mine"), {"a"}),
        (Filters(paper="2101.00001"), {"2101.00001"}),
        (Filters(author="example, Z."), {"a"}),
        (Filters(author="zoe sample"), set()),
        (Filters(year=2017), {"a"}),
        (Filters(year=(2018, None)), {"2101.00001"}),
        (Filters(category="cs"), {"a", "2101.00001"}),
        (Filters(category="CS.cl"), {"a"}),
        (Filters(grade="bc"), {"2101.00001"}),
        (Filters(grade="B", corpus="mine"), set()),
    ]:
        assert {paper for paper, _ in search_component_ids(store, "moss", filters)} == papers, filters
        assert {paper.id for paper in store.list_papers(filters)} == papers and store.count_papers(filters) == len(
            papers
        )
    with pytest.raises(RecordNotFoundError, match="no corpus 'yours'"):
        store.search_keywords("moss", Filters(corpus="yours"))
    with pytest.raises(StoreError, match="not a type of component"):
        store.search_keywords("moss", Filters(types=["chart"]))


def test_pages_neither_overlap_nor_skip(sqlite_store):
    strong = [f"Moss, moss and moss{' plant' * (index % 9)}." for index in range(60)]
    put_papers(sqlite_store, make_paper_write("a", None, *strong, *(["Moss" + " plant" * 40] * 20), *(["Rare"] * 5)))
    for query, count in (("moss", 80), ("moss rare", 85)):
        pages = [hit for offset in range(0, 90, 10) for hit in search_component_ids(sqlite_store, query, offset=offset)]
        assert pages == search_component_ids(sqlite_store, query, limit=90) and len(set(pages)) == count


def test_older_paper_is_found_by_its_abstract_when_candidates_are_full(sqlite_store, monkeypatch):
    monkeypatch.setattr(matching, "SHARD_SIZE", 1)
    early = make_paper_write("early")
    early.document.components.append(Abstract(id="abstract:1", text="Moss, moss.", source="latex"))
    put_papers(sqlite_store, early, make_paper_write("late", None, *["Moss, moss and other green plants."] * 1001))
    assert search_component_ids(sqlite_store, "moss")[0] == ("early", "abstract:1")


def test_last_word_of_a_huge_component_is_indexed(store, match_strategy):
    put_papers(store, make_paper_write("a", None, " ".join(f"w{number}" for number in range(9000))))
    (hit,) = store.search_keywords("w8999")
    assert hit.snippet.startswith("… ") and hit.snippet.endswith("w8999")


def test_any_text_is_a_query(populated_store, match_strategy):
    @settings(max_examples=40, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck))
    @given(st.lists(st.sampled_from(QUERY_FRAGMENTS) | st.text(max_size=8), max_size=12).map("".join))
    def check_query(text):
        assert all(hit.snippet for hit in populated_store.search_keywords(text))
        assert populated_store.search_keywords("moss", Filters(author=f"{text} nobody", category=text)) == []
        if not set(text) & set('"“”„'):
            assert ("fern", "sec:1:p1") in search_component_ids(populated_store, f"{text} fronds")

    check_query()
    assert search_component_ids(populated_store, "fronds " + " ".join(map(str, range(50_000)))) == [
        ("fern", "sec:1:p1")
    ]


def test_large_collection_pages_cover_all_matches(sqlite_store, monkeypatch, match_strategy):
    monkeypatch.setattr(querying, "LARGE_COLLECTION_PAPER_COUNT", 0)
    monkeypatch.setattr(querying, "_INITIAL_CANDIDATE_LIMIT", 55)
    put_papers(
        sqlite_store, make_paper_write("a", None, *(f"Moss{' plant' * (60 + index % 9)}." for index in range(80)))
    )
    pages = [hit for offset in range(0, 90, 10) for hit in search_component_ids(sqlite_store, "moss", offset=offset)]
    assert pages == search_component_ids(sqlite_store, "moss", limit=90) and len(set(pages)) == 80


def test_search_sees_writes_of_another_connection(store, location):
    put_papers(store, make_paper_write("a", 1, "Moss grows."))
    assert search_component_ids(store, "moss") == [("a", "sec:1:p1")]
    with Store(location) as other:
        put_papers(other, make_paper_write("b", 1, "Moss spreads."))
        assert len(search_component_ids(store, "moss")) == 2
        put_papers(other, make_paper_write("a", 2, "Ferns grow."))
        assert search_component_ids(store, "moss") == [("b", "sec:1:p1")]
        with other.open_writer() as writer:
            writer.remove_version("a", 2)
        assert len(search_component_ids(store, "moss")) == 2
