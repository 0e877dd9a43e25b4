import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.embedding_model import write_embedding_model
from support.store import make_paper_write, put_papers
from support.stub_server import StubRequestHandler, StubServer

from udom.store import Store
from udom.store.search.semantic import models
from udom.store.search.semantic.model_files import POOLING, PROMPTS, ModelUnavailableError
from udom.tools.retrieval.indexer import embed_pending_papers
from udom.tools.retrieval.search import search_passages

TEXTS = [
    "Moss grows slowly on northern walls, where the stone stays damp through most of the year.",
    "We trained the network for three days on eight graphics cards.",
    "Patients who took the drug reported fewer headaches than those given a placebo.",
]


def run_udom(*arguments):
    result = subprocess.run([sys.executable, "-m", "udom", *arguments], capture_output=True, encoding="utf-8")
    return result.returncode, result.stdout, result.stderr


def test_default_model_matches_paraphrases(sqlite_store):
    try:
        models.load_encoder(None)
    except ModelUnavailableError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
    put_papers(sqlite_store, make_paper_write("a", 1, *TEXTS))
    embed_pending_papers(sqlite_store)
    questions = ["which plants like wet masonry", "how much GPU time was needed", "does the medicine relieve migraine"]
    assert [search_passages(sqlite_store, question).hits[0].snippet for question in questions] == TEXTS


def test_model_key_depends_only_on_content(tmp_path):
    keys = [
        models.load_encoder(write_embedding_model(tmp_path / name, seed)).key
        for name, seed in [("a", 0), ("b", 0), ("c", 1)]
    ]
    assert keys[0] == keys[1] != keys[2]


def test_model_config_sets_pooling_and_query_prompt(tmp_path, model):
    directory = Path(write_embedding_model(tmp_path))
    (directory / "1_Pooling").mkdir()
    (directory / POOLING).write_text('{"pooling_mode_cls_token": true}')
    (directory / PROMPTS).write_text('{"prompts": {"query": "rain "}}')
    default_encoder, configured_encoder = models.load_encoder(model), models.load_encoder(str(directory))
    assert (
        np.allclose(configured_encoder.embed_passage("moss fern"), default_encoder.embed_passage("moss"))
        and configured_encoder.key != default_encoder.key
    )
    assert np.allclose(configured_encoder.embed_query("moss fern"), default_encoder.embed_passage("rain"))


@pytest.mark.parametrize("file_name", ["model.onnx", "tokenizer.json"])
def test_invalid_model_file_gives_a_one_line_error(tmp_path, file_name):
    write_embedding_model(tmp_path)
    (tmp_path / file_name).write_text("not a model")
    with pytest.raises(ModelUnavailableError, match=r"^the model .* cannot be used: .*$"):
        models.load_encoder(str(tmp_path))


@pytest.mark.parametrize(("name", "cause"), [("None", "switched off"), ("/no/where", "neither"), ("a/b..c", "name")])
def test_invalid_model_name_is_reported(name, cause):
    with pytest.raises(ModelUnavailableError, match=cause):
        models.load_encoder(name)


@pytest.fixture
def hub(monkeypatch, tmp_path, model):
    """A loopback stub of the Hugging Face Hub, which serves the model toy/model."""
    monkeypatch.setattr(StubRequestHandler, "do_HEAD", StubRequestHandler.do_GET, raising=False)
    for name in [name for name in os.environ if name.startswith("HF_")]:  # those are for the real hub
        monkeypatch.delenv(name)
    with StubServer() as server:
        listing = []
        for path in Path(model).iterdir():
            body = path.read_bytes()
            tag = hashlib.sha256(body).hexdigest()
            headers = {"X-Repo-Commit": "1" * 40, "ETag": tag, "Content-Length": str(len(body))}
            server.set_responses(f"/toy/model/resolve/main/{path.name}", (200, body, headers))
            listing.append({"type": "file", "path": path.name, "size": len(body), "oid": tag})
        server.set_responses("/api/models/toy/model/tree/main", json.dumps(listing).encode())
        settings = {"HF_ENDPOINT": server.url, "HF_HOME": tmp_path / "hub", "HF_HUB_CACHE": tmp_path / "hub"}
        for name, value in (settings | {"UDOM_MODEL": "toy/model", "UDOM_HOME": tmp_path}).items():
            monkeypatch.setenv(name, str(value))
        yield server


def test_only_the_index_command_downloads(hub, tmp_path, model):
    with Store(tmp_path / "udom.db") as store:
        put_papers(store, make_paper_write("a", 1, "The snail eats \x1b[2J at night.", TEXTS[0]))
        embed_pending_papers(store, model=model)
        put_papers(store, make_paper_write("b", 1, TEXTS[1]))
    status, output, messages = run_udom("search", "slug", "--json")
    assert (status, json.loads(output), hub.requested_paths) == (0, [], []) and "by words alone" in messages

    status, _, messages = run_udom("index")
    assert status == 0 and "2 passages of 1 paper with toy/model" in messages
    hub.requested_paths.clear()
    status, output, messages = run_udom(
        "search", "slug", "devours", "--type", "Paragraph,table", "--paper", "a", "-n", "1"
    )
    assert (status, messages, hub.requested_paths) == (0, "", [])
    assert output == "av1 sec:1:p1  p. 2, grade A\n  A field study > 1 Growth\n  The snail eats  [2J at night.\n\n"


def test_model_missing_from_the_hub_gives_a_one_line_error(hub):
    status, _, messages = run_udom("index", "--model", "toy/other")
    assert (
        status == 1 and messages.startswith("error: cannot download the model toy/other") and messages.count("\n") == 1
    )
