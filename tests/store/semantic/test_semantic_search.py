import os

import numpy as np
import pytest
from support.embedding_model import write_embedding_model
from support.store import execute_sql, make_paper_write, put_papers

from udom.store import Filters, RecordNotFoundError, Store, StoreError
from udom.store.search.keyword.query import COMPONENT_TYPES
from udom.store.search.semantic import models, tables
from udom.store.search.semantic import query as meaning
from udom.store.search.semantic.quantization import get_type_code
from udom.tools.retrieval.indexer import embed_pending_papers
from udom.tools.retrieval.search import search_passages

MOSS, SNAIL, FERN = "Moss grows on walls.", "The snail eats at night.", "A fern unrolls in the rain."


def get_hit_ids(result):
    return [(hit.paper, hit.component) for hit in result.hits]


def make_random_paper(name, passage_count, word_count=12):
    generator = np.random.RandomState(list(name.encode()))  # a frozen stream, unlike that of random.sample
    samples = (generator.choice(200, word_count, replace=False) for _ in range(passage_count))
    return make_paper_write(name, 1, *(" ".join(f"wort{n}" for n in sample) for sample in samples))


@pytest.fixture(params=["small", "large"])
def collection_size(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(meaning, "MAX_EXACT_SEARCH_PAPERS", 0)
        monkeypatch.setattr(meaning, "LARGE_COLLECTION_PAPER_COUNT", 0)


def test_synonyms_are_found_within_the_filters(store, model, collection_size):
    put_papers(store, make_paper_write("a", 1, MOSS, SNAIL), corpus="garden")
    put_papers(
        store,
        make_paper_write("b", 1, FERN, "A slug sleeps."),
        make_paper_write("c", 1, SNAIL),
        make_paper_write("c", 2, FERN),
    )
    assert embed_pending_papers(store, model=model).papers == 4

    def search_with_filters(**filters):
        return search_passages(store, "slug devours dark", Filters(**filters), mode="meaning", model=model)

    assert get_hit_ids(search_with_filters())[:2] == [("a", "sec:1:p2"), ("b", "sec:1:p2")]
    assert (search_with_filters().mode, search_with_filters().note, search_with_filters().unindexed) == (
        "meaning",
        None,
        0,
    )
    best = search_with_filters().hits[0]
    assert (best.version, best.page, best.grade, best.section, best.snippet) == (1, 2, "A", "1 Growth", SNAIL)
    assert {hit.version for hit in search_with_filters().hits if hit.paper == "c"} == {2}
    assert search_with_filters(paper="cv1").hits[0].snippet == SNAIL
    assert {hit.paper for hit in search_with_filters(corpus="garden").hits} == {"a"}
    assert [hit.component for hit in search_with_filters(types=["figure"]).hits] == ["fig:1"] * 3
    assert search_with_filters(types=["table"]).hits == search_with_filters(grade="C").hits == []
    assert search_passages(store, "bryophyte spreads", mode="words", model=model).hits == []
    assert get_hit_ids(search_passages(store, "bryophyte spreads", model=model))[0] == ("a", "sec:1:p1")


def test_out_of_vocabulary_name_ranks_first(sqlite_store, model, collection_size):
    put_papers(
        sqlite_store, make_paper_write("a", 1, MOSS, "Moss, moss and bryophyte.", f"{SNAIL} {FERN} Zygodon is a moss.")
    )
    embed_pending_papers(sqlite_store, model=model)
    assert get_hit_ids(search_passages(sqlite_store, "Zygodon", model=model))[0] == ("a", "sec:1:p3")
    assert get_hit_ids(search_passages(sqlite_store, "Zygodon moss", mode="meaning", model=model))[0] == (
        "a",
        "sec:1:p2",
    )


@pytest.mark.parametrize("mode", ["both", "meaning"])
def test_quoted_words_must_match_as_a_phrase(sqlite_store, model, mode):
    put_papers(sqlite_store, make_paper_write("a", 1, MOSS, "On walls grows moss.", "Bryophyte spreads."))
    embed_pending_papers(sqlite_store, model=model)
    assert get_hit_ids(search_passages(sqlite_store, '"moss grows" masonry', mode=mode, model=model)) == [
        ("a", "sec:1:p1")
    ]


def test_fallback_to_keyword_search_is_reported(sqlite_store, model, tmp_path):
    def get_note(*filters, **options):
        result = search_passages(sqlite_store, "moss", *filters, **options)
        assert result.mode == "words"
        return result.note

    assert get_note(model=model) is None
    put_papers(sqlite_store, make_paper_write("a", 1, MOSS))
    assert "switched off" in get_note(model="none")
    assert "not indexed" in get_note(model=model, mode="meaning")
    assert search_passages(sqlite_store, "moss", model=model).unindexed == 1
    embed_pending_papers(sqlite_store, model=model)
    assert "not available" in get_note(model="nobody/never-downloaded")
    assert str(tmp_path) not in get_note(model=str(tmp_path))
    assert "references" in get_note(Filters(types=["reference"]), model=model)
    assert get_note(model=model, mode="words") is None
    assert get_hit_ids(search_passages(sqlite_store, "moss", model="none")) == [("a", "sec:1:p1")]


def test_unindexed_paper_is_counted_and_found_by_keywords(sqlite_store, model, collection_size):
    put_papers(sqlite_store, make_random_paper("old", 30))
    embed_pending_papers(sqlite_store, model=model)
    put_papers(sqlite_store, make_paper_write("new", 1, SNAIL))
    result = search_passages(sqlite_store, "what the snail had for supper", model=model)
    assert (result.mode, result.unindexed) == ("both", 1) and "1 of 2 papers" in result.note
    assert get_hit_ids(result)[0] == ("new", "sec:1:p1")
    assert "left out" in search_passages(sqlite_store, "snail", mode="meaning", model=model).note


def test_a_tenant_with_a_hundredth_of_the_rows_gets_a_full_page(store, model, monkeypatch):
    store.create_tenant("small")
    small = store.get_tenant_view("small")
    put_papers(store, *(make_paper_write(f"big{n}", 1, *[MOSS] * 300) for n in range(4)))
    put_papers(small, make_random_paper("own", 11))
    for tenant_store in (store, small):
        embed_pending_papers(tenant_store, model=model)
    for exact_papers in (64, 0):
        monkeypatch.setattr(meaning, "MAX_EXACT_SEARCH_PAPERS", exact_papers)
        assert {hit.paper[:3] for hit in search_passages(store, "bryophyte", model=model).hits} == {"big"}
        assert [hit.paper for hit in search_passages(small, "bryophyte", model=model).hits] == ["own"] * 10


def test_row_security_hides_other_tenants_vectors(postgres, model):
    with Store(location := postgres.create_database()) as store:
        store.create_tenant("other")
        put_papers(store, make_paper_write("a", 1, MOSS))
        embed_pending_papers(store, model=model)
        for table in ("udom_vectors", "udom_sketches"):
            row_counts = [
                view.run_read(
                    lambda t, name=table: t.connection.exec_driver_sql(f"SELECT count(*) FROM {name}").scalar()
                )
                for view in (store, store.get_tenant_view("other"))
            ]
            assert row_counts[0] > 0 == row_counts[1]
        is_available = bool(execute_sql(location, "SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"))
        assert store.run_read(tables.has_pgvector) == is_available
        assert is_available or not os.environ.get("CI")


def test_pages_neither_overlap_nor_skip(sqlite_store, model, collection_size):
    put_papers(sqlite_store, *(make_random_paper(f"p{n}", 60) for n in range(4)))
    embed_pending_papers(sqlite_store, model=model)
    pages = [
        search_passages(sqlite_store, "wort1 herb2 wort3", limit=70, offset=offset, model=model)
        for offset in (0, 70, 140, 210)
    ]
    paged = [hit_id for page in pages for hit_id in get_hit_ids(page)]
    assert paged == get_hit_ids(search_passages(sqlite_store, "wort1 herb2 wort3", limit=1000, model=model))
    assert len(set(paged)) == len(paged) == 4 * 61
    assert [page.more for page in pages] == [True, True, True, False]


@pytest.mark.parametrize("bias", [0, 3])
def test_the_shortlist_keeps_the_nearest(sqlite_store, tmp_path, monkeypatch, bias):
    model = write_embedding_model(tmp_path / "model", dimensions=384, bias=bias)
    put_papers(sqlite_store, *(make_random_paper(f"p{n}", 8, 6) for n in range(140)))  # more than a block
    embed_pending_papers(sqlite_store, model=model)
    encoder = models.load_encoder(model)
    queries = [encoder.embed_query(f"herb{n} herb{n + 1} herb{n + 2}") for n in range(0, 60, 3)]

    def find_nearest(exact_papers):
        monkeypatch.setattr(meaning, "MAX_EXACT_SEARCH_PAPERS", exact_papers)
        return sqlite_store.run_read(
            lambda t: [set(meaning.SemanticSearcher(t, Filters(), encoder).find_nearest(query, 5)) for query in queries]
        )

    # Of 100 neighbours, recall is in the 80s or above on random data; an arbitrary shortlist would keep about 2.
    assert (
        sum(len(exact & approximate) for exact, approximate in zip(find_nearest(1000), find_nearest(0), strict=True))
        >= 80
    )


def test_all_databases_rank_alike(store, model, tmp_path):
    with Store(tmp_path / "other.db") as other:
        for target_store in (store, other):
            put_papers(target_store, make_random_paper("p", 40), make_random_paper("q", 40))
            embed_pending_papers(target_store, model=model)
        assert get_hit_ids(search_passages(store, "herb5 wort6 herb7", model=model)) == get_hit_ids(
            search_passages(other, "herb5 wort6 herb7", model=model)
        )


def test_any_text_is_a_query(store, model):
    put_papers(store, make_paper_write("a", 1, MOSS))
    embed_pending_papers(store, model=model)
    for query in ["moss\0", "moss \ud800", "'; -- %s ? moss", "moss " * 50_000, '"moss', r"$\mathrm{moss}$"]:
        assert get_hit_ids(search_passages(store, query, model=model))[0] == ("a", "sec:1:p1")
    assert search_passages(store, " ?! ", model=model).hits == []
    assert search_passages(store, r"\quad", model=model).mode == "words"


def test_invalid_search_arguments_are_rejected(sqlite_store, model):
    put_papers(sqlite_store, make_paper_write("a", 1, MOSS))
    embed_pending_papers(sqlite_store, model=model)
    for options, cause in [({"mode": "magic"}, "modes"), ({"limit": -1}, "limit"), ({"offset": 999}, "1000")]:
        with pytest.raises(StoreError, match=cause):
            search_passages(sqlite_store, "moss", model=model, **options)
    with pytest.raises(StoreError, match="not a type"):
        search_passages(sqlite_store, "moss", Filters(types=["poem"]), mode="meaning", model=model)
    with pytest.raises(RecordNotFoundError):
        search_passages(sqlite_store, "moss", Filters(corpus="nowhere"), model=model)


def test_component_type_codes_are_unique():
    assert len({*map(get_type_code, COMPONENT_TYPES)}) == len(COMPONENT_TYPES)
