"""The content hash of a component."""

import hashlib
import json

from udom.model.components import Component

# A component's position and source may change while its content does not.
_EXCLUDED_FIELDS = {"id", "hash", "source", "confidence", "parent", "position", "keys", "artwork"}


def content_hash(component: Component) -> str:
    """Return the SHA-256 of the content of `component` as canonical JSON.

    The JSON has no floats or default values, so the hash survives a database round trip and new optional fields.
    """
    content = component.model_dump(mode="json", exclude=_EXCLUDED_FIELDS, exclude_defaults=True)
    canonical = json.dumps([component.type, content], sort_keys=True, ensure_ascii=False, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()
