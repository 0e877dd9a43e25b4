"""Escaping that prevents a paper's text from being interpreted as Markdown or HTML."""

import html
import re
from urllib.parse import quote

_MARKUP = re.compile(
    r"[\\`*$~]|(?<![^\W_])_|_(?![^\W_])|<(?![\s\d=])|<(?=[^\s<>]{1,64}@)|&(?=#?\w+;)|\](?=\()|^\(|\[(?=\^)"
)
_BLOCK_OPENER = re.compile(r"^(?:[#>|]|[-+=](?=[-=\s]|$)|\[(?=[^\]]*\]:))")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s|$)")
_MARKUP_IN_MATH = re.compile(r"<(?=[A-Za-z/!?])|\](?=\()")
_SAFE_URL = re.compile(r"(?:https?://|ftp://|mailto:)", re.IGNORECASE)


def escape_markdown(text: str, previous_character: str = "") -> str:
    """Escape the inline Markdown syntax in `text`.

    A leading "(" is escaped only if `previous_character` is "]", where it would form a link.
    """
    return _MARKUP.sub(lambda match: "(" if match[0] == "(" and previous_character != "]" else "\\" + match[0], text)


def escape_html(text: str) -> str:
    return html.escape(text, quote=False).replace("$", "&#36;").replace("`", "&#96;")


def escape_block_start(markdown: str) -> str:
    """Escape a prefix of `markdown` that would start a heading, quotation, list, table or link definition."""
    return _LIST_NUMBER.sub(r"\1\\\2", _BLOCK_OPENER.sub(r"\\\g<0>", markdown))


def escape_formula(latex: str) -> str:
    """Insert a space in `latex` wherever a renderer without math support would see a tag or a link.

    TeX ignores the added space.
    """
    return _MARKUP_IN_MATH.sub(r"\g<0> ", " ".join(latex.split()))


def sanitize_url(url: str | None) -> str | None:
    """Return `url` percent-encoded for a link, or None unless its scheme is http, https, ftp or mailto."""
    return quote(url, safe="/:?#@!&+,;=%~") if url and _SAFE_URL.match(url) else None


def make_code_fence(code: str, min_length: int) -> str:
    """Return a run of at least `min_length` backticks that is longer than any in `code`."""
    return "`" * max(min_length, 1 + max(map(len, re.findall("`+", code)), default=0))
