"""Builds a record from named fields. Only the fields that identify a record are searched for ids."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal, get_args

from udom.sources.arxiv.spreadsheets import find_arxiv_ids, find_damaged_ids
from udom.sources.lists.attachments import parse_attachment_paths
from udom.sources.lists.records import Identifier, ListRecord, describe_missing_id
from udom.text.identifiers.articles import parse_article_id, parse_scheme_id
from udom.text.identifiers.arxiv import ArxivId
from udom.text.identifiers.parser import parse_identifier

# In order of preference. "id" is an id of any scheme, and "input" can also be a URL or a path.
IdRole = Literal["arxiv", "id", "input", "pmcid", "doi", "pmid", "url", "file", "extra", "venue"]
type Role = IdRole | Literal["key", "title", "note", "prose", "unknown"]
type Field = tuple[Role, str]

ID_ROLES: tuple[IdRole, ...] = get_args(IdRole)
MARKDOWN_LINK = re.compile(r"\[[^\[\]]*+\]\(<?((?:[^\s()<>]|\([^\s()]*+\))++)>?\)")

# Regular expressions for the words of a field name. The first role that matches applies.
_ROLE_WORDS: dict[Role, str] = {
    "key": "(citation |cite |bibtex )?key|citekey",
    "prose": "abstract|note|annot(e|ation)|comment|summary|description|keyword|tag|cite[ds]|citing|citations"
    "|references|related|erratum|correction|author|editor|funding|grant|affiliation|licen[cs]e|code|data(set)?"
    r"|suppl\w*|slide|video|figure|image|original|reviewed|(book|parent) (doi|id|url)",
    "arxiv": "arxiv(id)?|ar xiv|e ?print",
    "pmcid": "pmc(id)?",
    "pmid": "pmid|pub ?med( ?id)?",
    "doi": "doi",
    "url": "url|link|howpublished",
    "file": "pdf|path|file(name)?|attachment",
    "extra": "extra",
    "venue": "journal(title)?|booktitle|(publication|container|source) title|venue|volume|number|page|eid|publisher",
    "title": "title",
    "id": "id|identifier|paperid",
    "input": "paper|input",
}
_ROLE_PATTERNS = {role: re.compile(rf"\b(?:{words})s?\b") for role, words in _ROLE_WORDS.items()}
_WEB_OF_SCIENCE_ROLES: dict[str, Role] = {"DI": "doi", "PM": "pmid", "TI": "title", "AB": "prose", "CR": "prose"}
_MAX_NAME_WORDS = 5  # longer text is a sentence
_MAX_ID_FIELD_LENGTH = 20_000
_ARXIV_VENUE = re.compile(r"arxiv|\babs/|\bcorr\b", re.I)
_EXTRA_ID = re.compile(r"(?:arxiv(?: id)?|doi|pmid|pmcid): ?\S++(?: \[[\w.-]+\])?(?= *$| [\w .]{1,30}:)", re.I | re.M)
_ID_ONLY_NOTE = re.compile(
    r"(?:arxiv (?:preprint|e-?prints?),? )?((?:(?:arxiv|doi|pmid|pmcid): ?)?\S+?)(?: ?\[[\w.-]+\])?\.?", re.I
)
_FORMATTED_INTEGER = re.compile(r"\d{1,3}([,. '\u00a0\u202f]\d{3})+|\d+(?=\.00?$)")


@lru_cache(maxsize=1024)
def classify_field(name: str) -> Role:
    """Return the role of a column or a field called `name`."""
    words = _normalize_name(name)
    if words.count(" ") >= _MAX_NAME_WORDS:
        return "unknown"
    roles = (role for role, pattern in _ROLE_PATTERNS.items() if pattern.search(words))
    return _WEB_OF_SCIENCE_ROLES.get(name) or next(roles, "unknown")


def is_exact_field_name(name: str) -> bool:
    """Return whether `name` is a known field name with no other words."""
    words = _normalize_name(name).removesuffix(" id")
    return name in _WEB_OF_SCIENCE_ROLES or any(pattern.fullmatch(words) for pattern in _ROLE_PATTERNS.values())


def _normalize_name(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def build_record(location: str, fields: Iterable[Field], parse_error: str | None = None) -> ListRecord:
    """Build the record with these fields. `parse_error` is reported only if they have no identifier."""
    values: dict[Role, list[str]] = {}
    for role, value in fields:
        if value := value.strip().strip("\"'")[:_MAX_ID_FIELD_LENGTH]:
            values.setdefault(role, []).append(value)
    title = next(iter(values.get("title", [])), None)
    if title and (link := MARKDOWN_LINK.fullmatch(title.strip("*_"))):
        values.setdefault("url", []).append(link[1])
    identifiers, error = _collect_identifiers(values)
    if not identifiers and not error:
        identifiers = [*filter(None, map(_parse_note, values.get("note", [])))][:1]
    locators = [value for role in ("input", "file", "url") for value in values.get(role, [])]
    urls = [token for value in locators for token in _split_tokens(value) if re.match("(?i)https?://", token)]
    # Beside an id, a value of a generic column is not a path, even if a directory happens to have that name.
    paths = [*values.get("file", []), *values.get("url", [])] if identifiers else locators
    attachments = [path for value in paths for path in parse_attachment_paths(value)]
    if not identifiers and not urls and not attachments and not error:
        id_values = (value for role in ID_ROLES if role not in ("extra", "venue") for value in values.get(role, []))
        error = parse_error or describe_missing_id(" ".join(id_values) or title or "")
    key = next(iter(values.get("key", [])), None)
    return ListRecord(location, key, title, tuple(identifiers), tuple(attachments), tuple(urls), error)


def _collect_identifiers(values: dict[Role, list[str]]) -> tuple[list[Identifier], str | None]:
    """Return the identifiers in order of preference, or an error message if they are damaged or ambiguous."""
    if not any(map(_ARXIV_VENUE.search, values.get("venue", []))):  # else "pages = 1234.5678" would be an id
        values = values | {"venue": []}
    identifiers: list[Identifier] = []
    damaged_id = None
    for role in ID_ROLES:
        for value in values.get(role, []):
            field_ids = list(_parse_field(role, value))
            distinct = {
                str(identifier) if not isinstance(identifier, ArxivId) else identifier.id for identifier in field_ids
            }
            if role in ("arxiv", "doi", "pmcid", "pmid") and len(distinct) > 1 and not identifiers:
                return [], f"one field has several ids ({', '.join(sorted(distinct)[:3])}); list each separately"
            identifiers += field_ids
            if role in ("arxiv", "id", "input", "url") and not any(
                isinstance(identifier, ArxivId) for identifier in identifiers
            ):
                if role == "arxiv" or " " not in value:
                    damaged_id = damaged_id or next(iter(find_damaged_ids(value)), None)
    # Another field replaces a damaged id only if it is consistent with it.
    preprints = [identifier for identifier in identifiers if isinstance(identifier, ArxivId)]
    preprints = [identifier for identifier in preprints if not damaged_id or damaged_id.is_consistent_with(identifier)]
    if damaged_id and not preprints:
        return [], damaged_id.format_error_message()
    versions = [identifier for identifier in preprints if identifier.id == preprints[0].id]
    newest = [max(versions, key=lambda identifier: identifier.version or 0)] if versions else []
    return [
        *newest,
        *dict.fromkeys(identifier for identifier in identifiers if not isinstance(identifier, ArxivId)),
    ], None


def _parse_field(role: IdRole, value: str) -> Iterator[Identifier]:
    if role == "extra":
        yield from _parse_zotero_extra(value)
    elif role == "venue":
        yield from find_arxiv_ids(value)
    elif identifier := _parse_token(role, value):
        yield identifier
    else:
        # Only leading ids count: "2401.00010 (v2)" is an id with a remark, "Reply to 2401.00010" is prose.
        for token in _split_tokens(value):
            if identifier := _parse_token(role, token):
                yield identifier
            elif "://" not in token:
                break


def _parse_note(value: str) -> Identifier | None:
    """Return the id of a note that consists of nothing else. A number without a label is not an id."""
    match = _ID_ONLY_NOTE.fullmatch(" ".join(value.split()))
    return parse_identifier(match[1]) if match and not re.fullmatch(r"[\d.]+", match[0]) else None


def _parse_zotero_extra(value: str) -> Iterator[Identifier]:
    """Yield the ids of "label: id" pairs that start a line or follow another pair, unlike a mention in a sentence."""
    for match in _EXTRA_ID.finditer(value):
        line_prefix = value[value.rfind("\n", 0, match.start()) + 1 : match.start()]
        is_arxiv = match[0].lower().startswith("arxiv")
        pairs_pattern = r"([\w .]{1,30}: \S++ )*+" if is_arxiv else r"([\w .]{1,30}:.*)?"
        if re.fullmatch(pairs_pattern, line_prefix):
            if identifier := parse_identifier(re.sub("(?i)^arxiv id", "arxiv", match[0])):
                yield identifier


def _parse_token(role: IdRole, token: str) -> Identifier | None:
    if role in ("pmid", "pmcid"):
        number = _FORMATTED_INTEGER.match(token)
        is_formatted = number and (number.end() == len(token) or number[0].isdecimal())
        return parse_scheme_id(role, re.sub(r"\D", "", number[0]) if number and is_formatted else token)
    if not re.search(r"\s|://", token) and len(preprints := find_arxiv_ids(token)) == 1 and not token.startswith("10."):
        return preprints[0]  # also in the forms that a spreadsheet gives it
    identifier = parse_identifier(token)
    if isinstance(identifier, ArxivId) and not find_damaged_ids(token):
        return identifier
    return parse_article_id(token, bare_numbers=False)


def _split_tokens(value: str) -> list[str]:
    """Return the targets of the Markdown links in `value`, or else its words."""
    return MARKDOWN_LINK.findall(value) or [word.strip("<>,;") for word in re.split(r"\s+|;(?=http)", value)]
