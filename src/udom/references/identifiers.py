"""Extraction of DOIs, arXiv ids and URLs from text."""

import re
from urllib.parse import unquote

from udom.text.identifiers.arxiv import parse_arxiv_id

# These match candidates, which the arXiv id parser validates. A new-style id needs context, or it is just a number.
_ARXIV_ID = re.compile(
    r"(?:arxiv|corr\b|abs/|e-?print|preprint)[^\d]{0,32}(\d{4}\. ?\d{4,5})(?!\d)"
    r"|(?<![\w.-])([a-z]{1,8}(?:-[a-z]{2,4})?(?:\.[a-z-]{2,9})?/ ?\d{7}|[a-z]{2,5}-[a-z]{2,4} \d{7})(?!\d)"
    r"|arxiv:(\d{8,9})(?!\d)"  # Vancouver style drops the dot
    r"|(?:\[|, )(\d{4}\.\d{4,5})(?:v\d+)?(?:\]|\.?$)",
    re.I,
)
# A PDF breaks long URLs across lines. Text after a space continues the URL if it resembles part of one, and not a year,
# a page number or another URL.
_URL_LINE_BREAK = (
    r" (?!\d{1,4}[a-z]?[.,)]*(?: |$)|https?:|doi\b)"
    r"(?:(?<=[/_=-] )(?=\S{0,99}[\d/_-]|[a-z]+\.[a-z])|(?<=\. )(?=\d|[a-z]+\d*[./]\w)|(?<=\w )(?=[\w.-]{1,99}/\w))"
)
_URL_TAIL = rf"(?:[^\s\"“”]|{_URL_LINE_BREAK})++"
_DOI = re.compile(rf"(?<![\d.])10\. ?\d{{4,9}}/{_URL_TAIL}")
URL = re.compile(rf"(?:https?|ftp): ?//{_URL_TAIL}|\bwww\.{_URL_TAIL}")
_OPENING_BY_CLOSING_BRACKET = {")": "(", "]": "[", ">": "<", "}": "{"}
_MAX_URL_LENGTH = 2_000


def find_arxiv_id(text: str) -> str | None:
    ids = (
        parse_arxiv_id(_repair_arxiv_id(candidate[candidate.lastindex or 0])) for candidate in _ARXIV_ID.finditer(text)
    )
    return next((candidate.id for candidate in ids if candidate), None)


def find_doi(text: str) -> str | None:
    match = _DOI.search(unquote(text))
    return _clean_url(re.split(r"[?#&]", match[0])[0]) if match else None


def find_url(text: str) -> str | None:
    match = URL.search(text)
    return _clean_url(match[0]) if match and not match[0].startswith("www") else None


def mask_identifiers(text: str) -> str:
    """Replace each character of the URLs, DOIs and arXiv ids in `text` with NUL.

    Their digits would be mistaken for years, and their dots for sentence ends.
    """
    for pattern, required_substring in ((URL, "/"), (_DOI, "10."), (_ARXIV_ID, "")):
        if required_substring in text:
            text = pattern.sub(_mask_match, text)
    return text


def _repair_arxiv_id(raw_id: str) -> str:
    """Restore a missing dot or slash in `raw_id`, and remove its spaces."""
    if raw_id.isdecimal():
        return f"{raw_id[:4]}.{raw_id[4:]}"
    return re.sub(r"(?<=[a-z]) ", "/", raw_id).replace(" ", "")


def _mask_match(match: re.Match[str]) -> str:
    """Return the text of `match` with its last matched group, or else all of it, replaced by NULs."""
    start, end = (offset - match.start() for offset in match.span(match.lastindex or 0))
    return match[0][:start] + "\0" * (end - start) + match[0][end:]


def _clean_url(url: str) -> str | None:
    """Remove spaces and trailing sentence punctuation from a URL or DOI. Return None if it is too long."""
    if len(url) > _MAX_URL_LENGTH:
        return None
    url = url.replace(" ", "").rstrip(".,;:")
    while (opening := _OPENING_BY_CLOSING_BRACKET.get(url[-1])) and url.count(opening) < url.count(url[-1]):
        url = url[:-1].rstrip(".,;:")
    return url
