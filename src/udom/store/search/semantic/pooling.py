"""Reduce token embeddings to one vector, as a sentence-transformers pooling configuration specifies."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

# Each function takes the token embeddings and their one-based positions in the input.
_POOLING_FUNCTIONS: dict[str, Callable[[Floats, NDArray[np.int64]], NDArray[Any]]] = {
    "cls": lambda embeddings, _: embeddings[0],
    "max": lambda embeddings, _: embeddings.max(axis=0),
    "mean": lambda embeddings, _: embeddings.mean(axis=0),
    "mean_sqrt_len_tokens": lambda embeddings, _: embeddings.sum(axis=0) / np.sqrt(len(embeddings)),
    "weightedmean": lambda embeddings, positions: np.average(embeddings, axis=0, weights=positions),
    "lasttoken": lambda embeddings, _: embeddings[-1],
}
# The older configuration format has one boolean key per mode. The outputs are concatenated in this order.
_MODES_BY_FLAG = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}


@dataclass(frozen=True)
class Pooling:
    modes: tuple[str, ...]
    include_prompt: bool

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        """Parse the content of `1_Pooling/config.json`. Raise `ValueError` for an unsupported mode."""
        flags = [key for key, value in config.items() if key.startswith("pooling_mode_") and value]
        flagged_modes = [mode for flag, mode in _MODES_BY_FLAG.items() if flag in flags]
        flagged_modes += [flag for flag in flags if flag not in _MODES_BY_FLAG]
        value = config.get("pooling_mode", flagged_modes or "mean")
        modes = tuple(map(str, value if isinstance(value, list) and value else [value]))
        for mode in modes:
            if mode not in _POOLING_FUNCTIONS:
                raise ValueError(f"pooling mode {mode!r} is not supported; expected {', '.join(_POOLING_FUNCTIONS)}")
        return cls(modes, bool(config.get("include_prompt", True)))

    def get_model_key_value(self) -> object:
        """Return a JSON value for the model key that differs whenever the pooled vectors can differ.

        Stored keys encode plain `mean` and `cls` pooling as a boolean, so those two values must not change.
        """
        if self.include_prompt and self.modes in (("mean",), ("cls",)):
            return self.modes == ("cls",)
        return [self.modes, self.include_prompt]

    def pool_tokens(self, embeddings: Floats, prompt_length: int) -> Floats:
        """Concatenate the output of each mode. The first `prompt_length` rows of `embeddings` are the prompt's."""
        start = 0 if self.include_prompt else min(prompt_length, len(embeddings) - 1)
        positions = np.arange(start, len(embeddings)) + 1
        outputs = [_POOLING_FUNCTIONS[mode](embeddings[start:], positions) for mode in self.modes]
        return np.concatenate(outputs, dtype=np.float32)
