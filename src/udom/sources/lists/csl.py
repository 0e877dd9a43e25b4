"""CSL-JSON, and other JSON or JSON Lines whose objects are papers."""

import json
import re
from collections.abc import Iterator

from udom.errors import UdomError
from udom.sources.lists.fields import ID_ROLES, Field, build_record, classify_field
from udom.sources.lists.records import ListRecord

JSON_OBJECT_START = re.compile(r"""(?:\s|\[|//.*+|#.*+|/\*[^*]*+\*/)*+\{\s*+(?:["'}]|//|/\*|\w++\s*+:)""")
_WHITESPACE = re.compile(r"\s*")
_ID_CONTAINERS = ("custom", "externalIds", "ids", "identifiers")


def parse_json(text: str) -> Iterator[ListRecord]:
    items = (item for value in _decode_values(text) for item in _unwrap_items(value))
    for number, item in enumerate(items, 1):
        if not isinstance(item, dict):
            yield build_record(f"record {number}", [("input", item)] if isinstance(item, str) else [])
            continue
        key = item.get("citation-key") or item.get("id")
        key = key if isinstance(key, str) else ""
        location = f"entry {key[:100]}" if key else f"record {number}"
        yield build_record(location, [("key", key), *_classify_fields(item)])


def _decode_values(text: str) -> Iterator[object]:
    """Yield each top-level value. Numbers stay strings, since 2401.00010 is an arXiv id."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)
    position = 0
    while (match := _WHITESPACE.match(text, position)) and match.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, match.end())
        except json.JSONDecodeError as error:
            raise UdomError(f"invalid JSON at line {error.lineno}, column {error.colno}: {error.msg}") from None
        except RecursionError:
            raise UdomError("the JSON is nested too deeply") from None
        yield value


def _unwrap_items(value: object) -> list[object]:
    """Return the items of an array or of a wrapper such as `{"items": [...]}`, or else `value` as the only item."""
    if isinstance(value, dict) and not any(classify_field(name) in ("doi", "arxiv", "pmid") for name in value):
        arrays = [value[name] for name in ("items", "papers", "results", "records", "data") if name in value]
        value = next((array for array in arrays or value.values() if len(value) == 1 or arrays), value)
    return value if isinstance(value, list) else [value]


def _classify_fields(item: dict[str, object]) -> Iterator[Field]:
    containers = [container for name in _ID_CONTAINERS if isinstance(container := item.get(name), dict)]
    for name, value in (pair for fields in (item, *containers) for pair in fields.items()):
        role = "venue" if name in ("archive", "archive_location") else classify_field(name)
        if name == "note":
            role = "note"
        if role in ("title", "note") or role in ID_ROLES:
            for element in value if isinstance(value, list) else [value]:
                if isinstance(element, str):
                    yield role, element.encode(errors="replace").decode()  # JSON can escape a lone surrogate
