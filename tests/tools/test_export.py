import json
import re
import zlib
from pathlib import Path

import pytest

import udom
from udom.config import UsageError
from udom.store import RecordNotFoundError

TOOLS_DOCUMENTATION = (Path(__file__).parents[2] / "docs" / "tools.md").read_text(encoding="utf-8")


def test_markdown_and_json_exports_match_the_writers(library):
    document = library.document("sample")
    assert library.export("sample").text == udom.to_markdown(document)
    assert udom.Document.model_validate_json(library.export("sample", "JSON").text) == document


def test_export_is_restricted_to_the_given_component(library):
    table = library.export("2401.00002", "csv", component="Table 1")
    assert (table.file_name, table.text.splitlines()[2]) == ("2401.00002v3-tab-1.csv", "Soaking,64.0,35.0")
    assert re.findall(r"@\w+\{(\w+)", library.export("sample", "bib", component="sec:1").text) == ["davis", "trefethen"]
    chunks = map(json.loads, library.export("sample", "chunks", component="2.2").text.splitlines())
    assert {tuple(chunk["headings"]) for chunk in chunks} == {("2 Two rates of convergence", "2.2 Periodic functions")}


def test_export_errors_name_their_cause(library):
    with pytest.raises(UsageError, match="choose one of markdown, json"):
        library.export("sample", "docx")
    with pytest.raises(RecordNotFoundError, match="sec:1 of sample has no table"):
        library.export("sample", "csv", component="sec:1")


def embed_bag_of_words(text):
    """Return a hashed bag-of-words vector for `text`, so that the examples need no model."""
    buckets = {zlib.crc32(word.encode()) % 512 for word in re.findall("[a-z]{4,}", text.lower())}
    return [float(bucket in buckets) for bucket in range(512)]


def run_example(heading, library, monkeypatch, **namespace):
    """Execute the first Python block under `heading` in docs/tools.md, and return its namespace."""
    monkeypatch.setenv("UDOM_HOME", str(library.settings.home))
    code = re.search(rf"^#+ {heading}\n.*?```python\n(.*?)```", TOOLS_DOCUMENTATION, re.S | re.M)[1]
    exec(code, namespace)
    namespace["library"].close()
    return namespace


def test_documented_python_example_runs(library, monkeypatch, capsys):
    monkeypatch.chdir(Path(__file__).parents[2])
    run_example("Python", library, monkeypatch)
    assert "let $M$ be the largest value" in capsys.readouterr().out


def test_documented_langchain_example_retrieves_a_chunk(library, monkeypatch):
    from langchain_core.embeddings import Embeddings

    class BagOfWordsEmbeddings(Embeddings):
        def embed_documents(self, texts):
            return list(map(embed_bag_of_words, texts))

        def embed_query(self, text):
            return embed_bag_of_words(text)

    best = run_example("LangChain", library, monkeypatch, embeddings=BagOfWordsEmbeddings())["best"]
    assert "fn:1" in best.metadata["components"] and best.metadata["boxes"] and best.id.startswith("sample#")


def test_documented_llamaindex_example_retrieves_a_chunk(library, monkeypatch):
    from llama_index.core import MockEmbedding

    class BagOfWordsEmbedding(MockEmbedding):
        def _get_text_embedding(self, text):
            return embed_bag_of_words(text)

        _get_query_embedding = _get_text_embedding

    best = run_example("LlamaIndex", library, monkeypatch, embed_model=BagOfWordsEmbedding(embed_dim=512))["best"]
    assert "fn:1" in best.metadata["components"] and best.node_id.startswith("sample#")
    assert "x0" not in best.node.get_content("embed") and "Periodic functions" in best.node.get_content("embed")
