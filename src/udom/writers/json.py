"""`document.json` and its schema."""

from typing import Any

from udom.model import Document


def to_json(document: Document) -> str:
    return document.model_dump_json(indent=1) + "\n"


def build_json_schema() -> dict[str, Any]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | Document.model_json_schema(mode="serialization")
