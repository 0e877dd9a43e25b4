"""Column types that behave identically on SQLite and PostgreSQL."""

import json
import re
from typing import Any

from pydantic_core import to_json
from sqlalchemy import JSON, Dialect, Text, TypeDecorator
from sqlalchemy.types import TypeEngine

# PostgreSQL cannot store NUL. UTF-8 cannot encode the lone surrogates of a badly encoded file name.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def replace_unstorable_characters(value: Any) -> Any:
    """Return the JSON value `value` with U+FFFD in place of each NUL or lone surrogate."""
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {replace_unstorable_characters(key): replace_unstorable_characters(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [replace_unstorable_characters(item) for item in value]
    return value


def to_json_record(value: Any) -> Any:
    """Convert `value` to JSON data that JSONB accepts: unstorable characters are replaced, and NaN becomes null."""
    return json.loads(to_json(replace_unstorable_characters(value), inf_nan_mode="null"))


class SanitizedText(TypeDecorator[str]):
    """A text column for user input, in which unstorable characters are replaced."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> Any:
        return replace_unstorable_characters(value)


class JsonRecord(TypeDecorator[Any]):
    """A JSON column, stored as JSONB on PostgreSQL."""

    impl = JSON
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> TypeEngine[Any]:
        if dialect.name != "postgresql":
            return JSON()
        from sqlalchemy.dialects.postgresql import JSONB

        return JSONB()
