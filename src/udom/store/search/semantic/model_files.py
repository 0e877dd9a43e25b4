"""The files of an embedding model, and the error for a model that cannot be loaded from them."""

from udom.errors import UdomError

TOKENIZER, POOLING, PROMPTS = "tokenizer.json", "1_Pooling/config.json", "config_sentence_transformers.json"
WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")  # the fastest first


class ModelUnavailableError(UdomError):
    """The embedding model is disabled, cannot be found or downloaded, or fails to run."""
