import threading
import time

import pytest
from support.embedding_model import write_embedding_model
from support.store import execute_sql, make_paper_write, put_papers

from udom.store import PaperWrite
from udom.store.search.semantic import embedding, models, tables
from udom.store.search.semantic import query as meaning
from udom.tools.retrieval import indexer
from udom.tools.retrieval.indexer import BackgroundIndexer, embed_pending_papers
from udom.tools.retrieval.search import search_passages

MOSS, SNAIL = "Moss grows on walls.", "The snail eats at night."


def count_vector_rows(store):
    """Return the row counts of the binary vector table and the vector table."""
    return store.run_read(
        lambda transaction: [
            len(transaction.fetch_rows(transaction.build_select(item, item.c.model)))
            for item in (tables.binary_vectors, tables.vectors)
        ]
    )


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_vectors_are_deleted_with_their_paper(store, model, monkeypatch):
    monkeypatch.setattr(meaning, "MAX_EXACT_SEARCH_PAPERS", 0)  # the cached binary vectors must be invalidated too

    def search_snippets():
        return [hit.snippet for hit in search_passages(store, "slug", mode="meaning", model=model).hits]

    put_papers(store, make_paper_write("a", 1, SNAIL), make_paper_write("b", 1, MOSS))
    assert (
        embed_pending_papers(store, model=model).passages == 4 and embed_pending_papers(store, model=model).papers == 0
    )
    assert search_snippets()[0] == SNAIL
    put_papers(store, make_paper_write("a", 1, MOSS, "A slug."))
    assert count_vector_rows(store) == [1, 2] and SNAIL not in search_snippets()
    assert embed_pending_papers(store, model=model).papers == 1 and search_snippets()[0] == "A slug."
    store.remove_paper("a")
    assert count_vector_rows(store) == [1, 2] and sorted(search_snippets()) == ["A lichen.", MOSS]


def test_vectors_of_different_models_are_separate(store, model, tmp_path):
    other = write_embedding_model(tmp_path / "other", seed=1, dimensions=32)
    put_papers(store, make_paper_write("a", 1, MOSS, SNAIL))
    embed_pending_papers(store, model=model)
    assert search_passages(store, "slug", model=other).mode == "words"
    assert embed_pending_papers(store, model=other).other_models == 1
    assert [search_passages(store, "slug", model=item).hits[0].snippet for item in (model, other)] == [SNAIL, SNAIL]
    embed_pending_papers(store, model=other, prune=True)
    assert count_vector_rows(store) == [1, 3] and search_passages(store, "slug", model=model).mode == "words"


@pytest.mark.parametrize("concurrent_change", ["removed", "indexed"])
def test_a_paper_may_change_while_it_is_embedded(store, model, concurrent_change):
    put_papers(store, make_paper_write("a", 1, MOSS))
    changes = [
        lambda: store.remove_paper("a") if concurrent_change == "removed" else embed_pending_papers(store, model=model)
    ]
    assert embedding.index_paper(store, models.load_encoder(model), 1, lambda: changes and changes.pop()()) is None
    assert count_vector_rows(store) == ([0, 0] if concurrent_change == "removed" else [1, 2])


def test_paper_without_text_is_indexed_once(store, model, monkeypatch):
    put_papers(store, PaperWrite(make_paper_write("bare").document.model_copy(update={"components": []})))
    assert [embed_pending_papers(store, model=model).papers for _ in range(2)] == [1, 0]
    monkeypatch.setattr(meaning, "MAX_EXACT_SEARCH_PAPERS", 0)
    assert search_passages(store, "moss", model=model).hits == []


def test_corrupted_paper_does_not_stop_indexing(sqlite_store, model, tmp_path, caplog):
    put_papers(
        sqlite_store, make_paper_write("a", 1, MOSS), make_paper_write("bad", 1, SNAIL), make_paper_write("c", 1, MOSS)
    )
    execute_sql(tmp_path / "udom.db", "UPDATE udom_components SET body = replace(body, 'snail', 'whale')")
    with BackgroundIndexer(sqlite_store, model=model):
        wait_until(lambda: count_vector_rows(sqlite_store)[0] == 2 and "badv1" in caplog.text)
    put_papers(sqlite_store, make_paper_write("d", 1, MOSS))
    result = embed_pending_papers(sqlite_store, model=model, jobs=2)
    assert result.papers == 1 and len(result.failed) == 1 and "badv1" in result.failed[0]


def test_interrupted_indexing_keeps_its_progress(sqlite_store, model):
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    put_papers(sqlite_store, *(make_paper_write(name, 1, MOSS) for name in "abcdef"))
    with pytest.raises(KeyboardInterrupt):
        embed_pending_papers(sqlite_store, model=model, progress=interrupt)
    indexed_count = count_vector_rows(sqlite_store)[0]
    assert indexed_count >= 1 and embed_pending_papers(sqlite_store, model=model).papers == 6 - indexed_count


def test_background_indexer_blocks_neither_writes_nor_reads(store, model, monkeypatch):
    started, resume, embed = threading.Event(), threading.Event(), embedding.embed_passages

    def embed_after_resume(*arguments):
        started.set()
        assert resume.wait(60)
        return embed(*arguments)

    monkeypatch.setattr(embedding, "embed_passages", embed_after_resume)
    monkeypatch.setattr(indexer, "_POLL_SECONDS", 0.02)
    store.create_tenant("other")
    other = store.get_tenant_view("other")
    with BackgroundIndexer(store, model=model, all_tenants=True):
        put_papers(store, make_paper_write("a", 1, MOSS))
        assert started.wait(60)
        put_papers(store, make_paper_write("a", 1, SNAIL))
        put_papers(other, make_paper_write("b", 1, MOSS))
        assert search_passages(store, "snail", model=model).hits[0].snippet == SNAIL
        resume.set()
        wait_until(lambda: count_vector_rows(store) == count_vector_rows(other) == [1, 2])
    assert search_passages(store, "slug", model=model).hits[0].snippet == SNAIL
    assert "udom-indexer" not in [thread.name for thread in threading.enumerate()]


def test_background_indexer_recovers_from_a_missing_model(sqlite_store, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(indexer, "_POLL_SECONDS", 0.02)
    put_papers(sqlite_store, make_paper_write("a", 1, MOSS))
    with BackgroundIndexer(sqlite_store, model=str(tmp_path / "late")):
        wait_until(lambda: "neither a directory" in caplog.text)
        write_embedding_model(tmp_path / "coming")
        (tmp_path / "coming").rename(tmp_path / "late")
        wait_until(lambda: count_vector_rows(sqlite_store)[0])
