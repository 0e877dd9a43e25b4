"""Images embedded in a source as `data:` URIs."""

import hashlib

from w3lib.url import parse_data_uri

_EXTENSIONS_BY_MEDIA_TYPE = {
    "image/png": "png",
    "image/jpeg": "jpg",
    "image/gif": "gif",
    "image/svg+xml": "svg",
    "image/webp": "webp",
}


def decode_data_uri(uri: str) -> tuple[str, bytes] | None:
    """Return the media type and content of a `data:` URI, or None if `uri` is invalid."""
    try:
        parsed = parse_data_uri(uri)
    except ValueError:
        return None
    return parsed.media_type, parsed.data


def store_embedded_image(uri: str, assets: dict[str, bytes]) -> str | None:
    """Add the image in the `data:` URI `uri` to `assets` and return its asset name.

    Return None if `uri` is invalid or has an unsupported media type.
    """
    media_type, content = decode_data_uri(uri) or ("", b"")
    if media_type not in _EXTENSIONS_BY_MEDIA_TYPE:
        return None
    name = f"embedded-{hashlib.sha256(content).hexdigest()[:12]}.{_EXTENSIONS_BY_MEDIA_TYPE[media_type]}"
    assets[name] = content
    return name
