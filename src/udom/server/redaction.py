"""Removal of the server's directory names from responses to network clients. File names are kept."""

import json
import re
from typing import Any

from starlette.responses import JSONResponse

_ROOT = r"(?:[A-Za-z]:[\\/]|\\\\(?=\w)|(?:~|\.\.?)?/(?!\s))"
# A directory name may contain spaces, but a quote, or punctuation before a space, ends the path in a message.
_DIRECTORY = r"(?:[^\s/\\\"]|(?<![:;,]) (?![/\\]))+[/\\]"
_DIRECTORIES_IN_TEXT = re.compile(rf"(?<![^\s'\"(\[=]){_ROOT}(?:{_DIRECTORY})+")
_DIRECTORIES_OF_PATH = re.compile(rf"^{_ROOT}(?:.*[/\\])?(?=.)", re.DOTALL)
# The values of these keys come from a paper or a user, and may only resemble a path.
_VERBATIM_KEYS = {"paper", "title", "corpus", "note", "example"}


def redact_message(message: str) -> str:
    """Return `message` with each path reduced to its last component."""
    return _DIRECTORIES_IN_TEXT.sub("", message)


def redact_record(value: Any, key: str = "") -> Any:
    """Return a JSON value from a batch, a review or an audit event, with each path reduced to its last component."""
    match value:
        case dict():
            return {name: redact_record(item, name) for name, item in value.items()}
        case list():
            return [redact_record(item, key) for item in value]
        case str() if key == "origin" and value.startswith("{"):
            return json.dumps(redact_record(json.loads(value)))
        case str() if key not in _VERBATIM_KEYS:
            return redact_message(_DIRECTORIES_OF_PATH.sub("", value))
    return value


class RedactedResponse(JSONResponse):
    """The response class of the routes whose records come from batches, which may have read the server's files."""

    def render(self, content: Any) -> bytes:
        return super().render(redact_record(content))
