"""Writers: pure functions from a document to text."""

from udom.writers.json import build_json_schema, to_json
from udom.writers.markdown import to_markdown

__all__ = ["build_json_schema", "to_json", "to_markdown"]
