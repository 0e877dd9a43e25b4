import json

import numpy as np
import pytest
from support.embedding_model import write_embedding_model
from support.store import make_paper_write, put_papers

from udom.store.search.semantic import models
from udom.store.search.semantic.model_files import POOLING, PROMPTS, ModelUnavailableError
from udom.store.search.semantic.pooling import Pooling
from udom.tools.retrieval.indexer import embed_pending_papers

EMBEDDINGS = np.array([[1, 0], [0, 6], [4, 2], [3, 0]], dtype=np.float32)


def write_pooled_model(directory, config, **prompts):
    write_embedding_model(directory)
    (directory / "1_Pooling").mkdir()
    (directory / POOLING).write_text(json.dumps(config))
    (directory / PROMPTS).write_text(json.dumps({"prompts": prompts}))
    return str(directory)


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({}, [2, 2]),
        ({"pooling_mode": "cls"}, [1, 0]),
        ({"pooling_mode": "max"}, [4, 6]),
        ({"pooling_mode": "mean_sqrt_len_tokens"}, [4, 4]),
        ({"pooling_mode": "weightedmean"}, [2.5, 1.8]),
        ({"pooling_mode": "lasttoken"}, [3, 0]),
        ({"pooling_mode": ["lasttoken", "cls"]}, [3, 0, 1, 0]),
        ({"pooling_mode": "max", "pooling_mode_cls_token": True}, [4, 6]),
        ({"pooling_mode_lasttoken": True, "pooling_mode_mean_tokens": False}, [3, 0]),
        ({"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": True}, [4, 6, 2, 2]),
        ({"include_prompt": False}, [3.5, 1]),
        ({"pooling_mode": "weightedmean", "include_prompt": False}, [24 / 7, 6 / 7]),
    ],
)
def test_each_configuration_gives_its_vector(config, expected):
    assert Pooling.from_config(config).pool_tokens(EMBEDDINGS, prompt_length=2) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("config", "equivalent_text"),
    [
        ({"pooling_mode": "cls"}, "rain"),
        ({"pooling_mode": "lasttoken"}, "fern"),
        ({"include_prompt": False}, "moss fern"),
    ],
)
def test_the_encoder_applies_the_pooling_file(tmp_path, model, config, equivalent_text):
    encoder = models.load_encoder(write_pooled_model(tmp_path, config, query="rain "))
    assert np.allclose(encoder.embed_query("moss fern"), models.load_encoder(model).embed_query(equivalent_text))


@pytest.mark.parametrize("config", [{"pooling_mode": "median"}, {"pooling_mode_median": True}])
def test_an_unsupported_mode_is_an_error(tmp_path, config):
    with pytest.raises(ModelUnavailableError, match=r"median' is not supported; expected cls, max, mean"):
        models.load_encoder(write_pooled_model(tmp_path, config))


@pytest.mark.parametrize("config", [{"pooling_mode": "cls"}, {"pooling_mode_lasttoken": True}])
def test_mean_pooled_vectors_are_not_reused_for_another_mode(tmp_path, sqlite_store, model, config):
    put_papers(sqlite_store, make_paper_write("a", 1, "Moss grows on walls."))
    assert embed_pending_papers(sqlite_store, model=model).papers == 1
    assert (
        embed_pending_papers(sqlite_store, model=write_pooled_model(tmp_path / "mean", {"pooling_mode": "mean"})).papers
        == 0
    )
    assert embed_pending_papers(sqlite_store, model=write_pooled_model(tmp_path / "other", config)).papers == 1
