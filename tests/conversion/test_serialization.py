from pathlib import Path

import pytest

from udom.conversion.engines import ENGINES, read_source
from udom.conversion.serialization import (
    deserialize_parse_result,
    deserialize_source,
    serialize_parse_result,
    serialize_source,
)
from udom.model import Diagnostic
from udom.sources.bundle import RawSource
from udom.sources.local.locations import LocalPaper

SAMPLE = Path(__file__).parents[2] / "examples" / "sample"


@pytest.mark.parametrize(
    "raw",
    [
        RawSource(b"", host="ar5iv"),
        RawSource({}),
        RawSource({"a/\udcff.tex": b"\0\xff", "": b""}, [Diagnostic(code="cut_source", message="é")], {"x.png": b"x"}),
    ],
)
def test_source_round_trips(raw):
    data = serialize_source(raw)
    assert deserialize_source(data) == raw
    with pytest.raises(ValueError):
        deserialize_source(data[:-1])


@pytest.mark.parametrize(
    ("source", "file"), [("pdf", "paper.pdf"), ("html", "paper.html"), ("latex", "source/main.tex")]
)
def test_parse_result_round_trips(source, file):
    raw = LocalPaper("sample", {source: SAMPLE / file}).load_sources([source]).sources[source]
    parse_result = read_source(source, raw, ENGINES[source]["builtin"])
    assert (
        vars(deserialize_parse_result(serialize_parse_result(parse_result))) == vars(parse_result)
        and parse_result.components
    )
