"""A real single-node ONNX model: a lookup table of word vectors, in which synonyms share a vector."""

import json

import numpy as np

SYNONYMS = [
    "moss bryophyte",
    "fern bracken",
    "grows spreads",
    "walls masonry",
    "rain drizzle",
    "snail slug",
    "eats devours",
    "night dark",
    *(f"wort{number} herb{number}" for number in range(200)),
]


def _encode_protobuf_field(field_number, value):
    """Encode an integer as a varint field, or a string or bytes as a length-delimited field."""

    def encode_varint(n):
        return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + encode_varint(n >> 7)

    if isinstance(value, int):
        return encode_varint(field_number << 3) + encode_varint(value)
    value = value.encode() if isinstance(value, str) else value
    return encode_varint(field_number << 3 | 2) + encode_varint(len(value)) + value


def _encode_protobuf_message(*fields):
    return b"".join(_encode_protobuf_field(*field) for field in fields)


def _build_onnx_model(table):
    def encode_value_info(name, element_type):
        return _encode_protobuf_message(
            (1, name), (2, _encode_protobuf_message((1, _encode_protobuf_message((1, element_type)))))
        )

    node = _encode_protobuf_message((1, "table"), (1, "input_ids"), (2, "states"), (4, "Gather"))
    tensor = _encode_protobuf_message(
        (1, table.shape[0]), (1, table.shape[1]), (2, 1), (8, "table"), (9, table.tobytes())
    )
    graph = _encode_protobuf_message(
        (1, node),
        (2, "toy"),
        (5, tensor),
        (11, encode_value_info("input_ids", 7)),
        (12, encode_value_info("states", 1)),
    )
    return _encode_protobuf_message((1, 8), (7, graph), (8, _encode_protobuf_message((2, 13))))


def write_embedding_model(directory, seed=0, dimensions=200, bias=0.0):
    """Write the model and its tokenizer to `directory`, and return its path as a string.

    Unknown words have a near-zero vector. `bias` is added to all vectors, as in models whose cosines are all high.
    """
    # NumPy freezes the stream of RandomState; that of default_rng may change in any release.
    table = np.random.RandomState(seed).standard_normal((1 + len(SYNONYMS), dimensions))
    table[0] *= 0.01
    words = {word: row for row, line in enumerate(SYNONYMS, 1) for word in line.split()}
    table = (table[[0, *words.values()]] + bias).astype("<f4")
    vocabulary = {word: index for index, word in enumerate(["[UNK]", *words])}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "model.onnx").write_bytes(_build_onnx_model(table))
    (directory / "tokenizer.json").write_text(json.dumps(tokenizer))
    return str(directory)
