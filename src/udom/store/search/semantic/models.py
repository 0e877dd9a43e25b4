"""Loading of an embedding model from a directory or the Hugging Face Hub."""

import re
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from udom.store.search.semantic.model_files import POOLING, PROMPTS, TOKENIZER, WEIGHTS, ModelUnavailableError

if TYPE_CHECKING:
    from udom.store.search.semantic.encoder import TextEncoder

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_MODEL_FILES = (TOKENIZER, POOLING, PROMPTS, *WEIGHTS)
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def is_model_disabled(model: str | None) -> bool:
    return (model or "").strip().lower() == "none"


def load_encoder(model: str | None, *, download: bool = False) -> TextEncoder:
    """Return the encoder for `model`, or for the default model if it is None. Encoders are cached per process.

    The network is used only with `download`, and only for missing files.
    """
    if is_model_disabled(model):
        raise ModelUnavailableError("semantic search is switched off, because UDOM_MODEL is none")
    name = (model or "").strip() or DEFAULT_MODEL
    try:
        return _load_local_encoder(name)
    except _NotDownloadedError:
        if not download:
            raise
    _download_model(name)
    return _load_local_encoder(name)


class _NotDownloadedError(ModelUnavailableError):
    pass


@lru_cache(maxsize=4)
def _load_local_encoder(name: str) -> TextEncoder:
    if (directory := Path(name).expanduser()).is_dir():
        files = {file_name: directory / file_name for file_name in _MODEL_FILES if (directory / file_name).is_file()}
        if not _has_required_files(list(files)):
            raise ModelUnavailableError(
                f"the directory {name} contains no model: it needs {TOKENIZER} and model.onnx or onnx/model.onnx"
            )
    elif _HUB_NAME.fullmatch(name):
        from huggingface_hub import try_to_load_from_cache

        try:
            cached = {file_name: try_to_load_from_cache(name, file_name) for file_name in _MODEL_FILES}
        except ValueError as error:
            raise ModelUnavailableError(f"{name!r} cannot be a model's name: {error}") from None
        files = {file_name: Path(path) for file_name, path in cached.items() if isinstance(path, str)}
        if not _has_required_files(list(files)):
            raise _NotDownloadedError(f"the model {name} is not on this machine yet; `udom index` downloads it")
    else:
        raise ModelUnavailableError(
            f"the model {name!r} is neither a directory nor a Hugging Face name, such as {DEFAULT_MODEL}"
        )
    from udom.store.search.semantic.encoder import TextEncoder

    return TextEncoder(name, files)


def _has_required_files(file_names: list[str]) -> bool:
    return TOKENIZER in file_names and any(file_name in file_names for file_name in WEIGHTS)


def _download_model(name: str) -> None:
    import huggingface_hub

    try:
        repository_files = huggingface_hub.list_repo_files(name)
        if not _has_required_files(repository_files):
            raise ModelUnavailableError(
                f"the model {name} has no ONNX file or no {TOKENIZER}; choose an ONNX export of it"
            )
        weights = next(file_name for file_name in WEIGHTS if file_name in repository_files)
        # The weights are downloaded last, so that an interrupted download never looks complete.
        for file_name in (TOKENIZER, POOLING, PROMPTS, f"{weights}_data", weights):
            if file_name in repository_files:
                huggingface_hub.hf_hub_download(name, file_name)
    except ModelUnavailableError:
        raise
    except Exception as error:  # the hub's client propagates its HTTP library's exceptions, which vary by release
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise ModelUnavailableError(
            f"cannot download the model {name}: {cause}; UDOM_MODEL may name a directory instead"
        ) from None
