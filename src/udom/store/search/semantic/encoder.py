"""Text embedding with an ONNX model."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import tokenizers
from numpy.typing import NDArray

from udom.store.columns import replace_unstorable_characters
from udom.store.search.semantic.model_files import POOLING, PROMPTS, TOKENIZER, WEIGHTS, ModelUnavailableError
from udom.store.search.semantic.pooling import Pooling

Floats = NDArray[np.float32]

# Part of the model key. Increase it when passages or vectors are computed differently, to force reindexing.
_EMBEDDING_FORMAT_VERSION = b"1"
# Small models are trained on no longer inputs, and time is quadratic in the length.
_MAX_INPUT_TOKENS = 256
_MAX_INPUT_CHARS = 20 * _MAX_INPUT_TOKENS
_CENTROID_SAMPLE_TEXTS = (
    "Results are shown in the table.|We prove the following theorem.|Patients were treated for six weeks.|"
    "The network is trained on images.|Stars form in clouds of gas.|Prices rose during the crisis.|"
    "The protein binds to the membrane.|Earlier work is reviewed here.|The sample was cooled in a magnetic field.|"
    "Let x be a real number.|Children were interviewed at school.|The program runs in linear time."
).split("|")


class TextEncoder:
    """A thread-safe text embedding model. Each call uses one core."""

    def __init__(self, name: str, files: Mapping[str, Path]) -> None:
        self.name = name
        with self._translate_errors():
            self._load_model(files)
            self.dimensions = len(self.embed_query("Does it run?"))

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except ModelUnavailableError:
            raise
        except Exception as error:  # neither library has a common exception class
            cause = str(error).strip().partition("\n")[0]
            raise ModelUnavailableError(f"the model {self.name} cannot be used: {cause}") from None

    def _load_model(self, files: Mapping[str, Path]) -> None:
        weights = next(files[item] for item in WEIGHTS if item in files)
        self._pooling = Pooling.from_config(_read_optional_json(files.get(POOLING)))
        prompts = _read_optional_json(files.get(PROMPTS)).get("prompts") or {}
        self._query_prompt = prompts.get("query", "")
        self._passage_prompt = prompts.get("passage") or prompts.get("document", "")

        digest = hashlib.sha256(
            _EMBEDDING_FORMAT_VERSION + json.dumps([self._pooling.get_model_key_value(), self._passage_prompt]).encode()
        )
        for path in (files[TOKENIZER], *sorted(weights.parent.glob(f"{weights.name}*"))):  # with external weight files
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        self.key = digest.hexdigest()[:12]  # from the content, so two models with one name never share vectors

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._input_names = [item.name for item in self._session.get_inputs()]
        self._output_name = self._session.get_outputs()[0].name
        self._tokenizer = tokenizers.Tokenizer.from_file(str(files[TOKENIZER])).compile()
        self._prompt_lengths = {
            prompt: self._count_prompt_tokens(prompt) for prompt in (self._query_prompt, self._passage_prompt)
        }

    def _count_prompt_tokens(self, prompt: str) -> int:
        """Count the tokens of `prompt`, including leading special tokens and excluding a trailing one."""
        if not prompt:
            return 0
        ids = self._tokenizer.encode(prompt, padding=None).ids
        text_ids = self._tokenizer.encode(prompt, padding=None, add_special_tokens=False).ids
        return len(ids) if ids[-1:] == text_ids[-1:] else len(ids) - 1

    @cached_property
    def centroid(self) -> Floats:
        """The estimated mean of the model's vectors.

        In some models it is so large that all vectors would have the same signs unless it is subtracted.
        """
        mean = np.mean([self.embed_passage(text) for text in _CENTROID_SAMPLE_TEXTS], axis=0)
        squared_norm = max(float(mean @ mean), 1e-9)
        sampling_variance = (1 - squared_norm) / (len(_CENTROID_SAMPLE_TEXTS) - 1)  # corrects for the small sample
        return np.asarray(mean * max(0, 1 - sampling_variance / squared_norm))

    def embed_query(self, text: str) -> Floats:
        return self._embed_text(self._query_prompt, text)

    def embed_passage(self, text: str) -> Floats:
        return self._embed_text(self._passage_prompt, text)

    def _embed_text(self, prompt: str, text: str) -> Floats:
        """Return the unit vector of `prompt` followed by `text`.

        Texts are not batched: padding costs more than batching saves, and a quantized model's output depends on the
        batch.
        """
        truncation = tokenizers.Truncation(_MAX_INPUT_TOKENS)
        tokens = self._tokenizer.encode(
            replace_unstorable_characters((prompt + text)[:_MAX_INPUT_CHARS]), padding=None, truncation=truncation
        )
        ids = np.array([tokens.ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        with self._translate_errors():
            states = self._session.run([self._output_name], {name: inputs[name] for name in self._input_names})[0][0]
            if not np.isfinite(states).all():
                raise ValueError("its output contains NaN or infinity")
        if states.ndim == 1:  # the ONNX graph includes the pooling
            return normalize_vectors(states)
        return normalize_vectors(self._pooling.pool_tokens(states.astype(np.float32), self._prompt_lengths[prompt]))


def _read_optional_json(path: Path | None) -> Any:
    return json.loads(path.read_bytes()) if path else {}


def normalize_vectors(vectors: NDArray[Any]) -> Floats:
    """Scale each of `vectors` to length 1."""
    floats = vectors.astype(np.float32)
    return np.asarray(floats / np.maximum(np.linalg.norm(floats, axis=-1, keepdims=True), 1e-9))
