"""Parsing of journal article ids in the forms that users paste."""

import re
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import unquote

Scheme = Literal["doi", "pmcid", "pmid", "pii", "ieee"]

_MAX_ID_LENGTH = 400
_URL_PREFIX = r"(?:https?://)?(?:www\.)?"
_URL_SUFFIX = r"(?:[/?#]\S*)?"
_DOI = r'(10\.\d{4,9}(?:\.\d+)*/[^\s"\\\x00-\x1f\x7f\ud800-\udfff]+)'
_PII = r"([SB](?:[()-]?[\dX]){16,24}|\d(?:[()-]?[\dX]){14}[()-]?[\dA-Z])"  # before 1996 it had no prefix letter
_NUMBER = r"([1-9]\d{0,8})"
_PMC_NUMBER = rf"{_NUMBER}(?:\.(?P<version>[1-9]\d{{0,3}}))?"
_NCBI = rf"{_URL_PREFIX}ncbi\.nlm\.nih\.gov"
_ID_PATTERNS: list[tuple[Scheme, str]] = [
    ("doi", rf"(?:doi\s*:?\s*|info:doi/)?{_DOI}"),
    ("doi", rf"(?:doi\s*:?\s*)?{_URL_PREFIX}(?:(?:dx\.)?doi\.org|link\.springer\.com/(?:article|chapter))/{_DOI}"),
    ("pmcid", rf"(?:pmcid\s*:?\s*(?:pmc)?|pmc\s*:?\s*){_PMC_NUMBER}"),
    ("pmcid", rf"(?:{_URL_PREFIX}pmc\.ncbi\.nlm\.nih\.gov|{_NCBI}/pmc)/articles/pmc{_PMC_NUMBER}{_URL_SUFFIX}"),
    ("pmcid", rf"{_URL_PREFIX}europepmc\.org/(?:articles/|article/pmc/)(?:pmc)?{_PMC_NUMBER}{_URL_SUFFIX}"),
    ("pmid", rf"(?:pmid|pubmed)\s*:?\s*{_NUMBER}"),
    ("pmid", rf"(?:{_URL_PREFIX}pubmed\.(?:ncbi\.nlm\.nih\.)?gov|{_NCBI}/pubmed)/{_NUMBER}{_URL_SUFFIX}"),
    ("pmid", rf"{_URL_PREFIX}europepmc\.org/(?:article|abstract)/med/{_NUMBER}{_URL_SUFFIX}"),
    ("pii", rf"pii\s*:?\s*{_PII}"),
    ("pii", rf"{_URL_PREFIX}sciencedirect\.com/science/article/(?:abs/|am/)?pii/{_PII}{_URL_SUFFIX}"),
    ("pii", rf"{_URL_PREFIX}linkinghub\.elsevier\.com/retrieve/pii/{_PII}{_URL_SUFFIX}"),
    ("ieee", rf"ieee\s*:\s*{_NUMBER}"),
    ("ieee", rf"{_URL_PREFIX}ieeexplore\.ieee\.org/(?:abstract/)?document/{_NUMBER}{_URL_SUFFIX}"),
]
# The suffix after a dot starts with a digit, which excludes file extensions such as ".pdf".
_NATURE_URL = rf"{_URL_PREFIX}nature\.com/articles/([a-z\d][\w-]+(?:\.\d\w*)*)(?:\.html)?/?"
# Journal, year and article number, whose dots the URL omits. Three journals have serial numbers that resemble a year.
_NATURE_DATED_ID = r"(?!(?:nature|ncomms|srep)\d)([a-z]+)(19[4-9]\d|20[01]\d)([1-9]\d{0,3})"
# The DOI of such an id has a journal code that the URL omits, as in 10.1038/sj.onc.1205678.
_NATURE_INCOMPLETE_ID = r"\d{7}"
_BARE_PMID = r"[1-9]\d{4,7}"  # a shorter number is more likely a typo than a paper from 1975
_PREFIXES: dict[Scheme, str] = {"doi": "", "pmcid": "PMC", "pmid": "pmid:", "pii": "pii:", "ieee": "ieee:"}


@dataclass(frozen=True)
class ArticleId:
    scheme: Scheme
    value: str  # without the scheme prefix; a DOI is in lower case
    original_spelling: str = field(default="", compare=False)  # a DOI in its original letter case
    version: int | None = None  # of a PMCID, if one was requested

    def __str__(self) -> str:
        """Return the canonical form, which is stored and which `parse_article_id` accepts."""
        return _PREFIXES[self.scheme] + self.value

    @property
    def name(self) -> str:
        """The id as requested, for directory names and for hosts that may be case-sensitive."""
        return f"{self}.{self.version}" if self.version else self.original_spelling or str(self)


def parse_article_id(text: str, *, bare_numbers: bool = True) -> ArticleId | None:
    """Parse a DOI, PMCID, PMID, PII or IEEE number, or the URL of its page, or return None.

    With `bare_numbers`, an integer without a prefix is a PMID.
    """
    text = text.strip().rstrip(".,;").rstrip()
    text = text[1:-1] if text.startswith("<") and text.endswith(">") else text
    if len(text) > _MAX_ID_LENGTH:
        return None
    if re.match(r"(?i)(doi\s*:?\s*)?(https?://|[a-z.]+/)", text):
        text = unquote(re.split("[?#]", text)[0])
    if bare_numbers and re.fullmatch(_BARE_PMID, text, re.A):
        return ArticleId("pmid", text)
    if match := re.fullmatch(_NATURE_URL, text, re.I | re.A):
        return _derive_nature_doi(match[1].lower())
    for scheme, pattern in _ID_PATTERNS:
        if id_match := re.fullmatch(pattern, text, re.I | re.A):
            if version := id_match.groupdict().get("version"):
                return ArticleId(scheme, id_match[1], version=int(version))
            return _normalize_id(scheme, id_match[1])
    return None


def parse_scheme_id(scheme: Scheme, value: str | None) -> ArticleId | None:
    """Parse `value` from a file or response as an id of `scheme`, or return None."""
    value = (value or "").strip()
    parsed_id = parse_article_id(f"{scheme}:{value}") or parse_article_id(value, bare_numbers=False)
    return parsed_id if parsed_id and parsed_id.scheme == scheme else None


def _derive_nature_doi(page_id: str) -> ArticleId | None:
    """Return the DOI of the page `nature.com/articles/<page_id>`, or None if `page_id` does not determine it."""
    if re.fullmatch(_NATURE_INCOMPLETE_ID, page_id):
        return None
    match = re.fullmatch(_NATURE_DATED_ID, page_id)
    prefix = "10.1057" if page_id.startswith("palcomms") else "10.1038"
    return ArticleId("doi", f"{prefix}/{'.'.join(match.groups()) if match else page_id}")


def _normalize_id(scheme: Scheme, value: str) -> ArticleId | None:
    """Return `value` as a normalized id, or None if it is incomplete or unsafe in a URL path."""
    if scheme == "pii":
        return ArticleId(scheme, re.sub(r"\W", "", value).upper())
    value = value.rstrip(".,;")  # punctuation that preceded a bracket or a query string
    # A DOI becomes part of a URL path, where dot segments would allow path traversal.
    if {".", ".."} & set(value.split("/")) or value.partition("/")[1:] == ("/", "") or re.search(r"\s", value):
        return None
    return ArticleId(scheme, value.lower(), value if scheme == "doi" else "")
