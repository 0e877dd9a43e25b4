import json
from pathlib import Path

import jsonschema
import pytest
from support.builders import make_document, make_paragraph, make_parse_result, make_table

from udom.writers import build_json_schema, to_json

PUBLISHED_SCHEMA = json.loads((Path(__file__).parents[2] / "docs" / "document.schema.json").read_text("utf-8"))


def test_the_published_schema_is_current():
    assert build_json_schema() == PUBLISHED_SCHEMA, "run: udom schema > docs/document.schema.json"


def test_schema_accepts_a_document_and_rejects_an_invalid_one():
    data = json.loads(
        to_json(make_document(make_parse_result("latex", [make_paragraph("Let $x$ be."), make_table([["a", "1"]])])))
    )
    jsonschema.validate(data, PUBLISHED_SCHEMA)
    data["components"][0]["type"] = "sidebar"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(data, PUBLISHED_SCHEMA)
