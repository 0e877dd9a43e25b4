"""The record that every list format is parsed into, and the choice of its input."""

from dataclasses import dataclass
from pathlib import Path

from udom.sources.bundle import BadInput
from udom.sources.links import redact_url
from udom.sources.lists.attachments import find_attachments, is_convertible
from udom.text.identifiers.articles import ArticleId
from udom.text.identifiers.arxiv import ArxivId

type Identifier = ArxivId | ArticleId
type ListInput = Identifier | Path | str | BadInput  # a string is a URL

_MAX_QUOTED_LENGTH = 60  # characters of a record in an error message


@dataclass(frozen=True, slots=True)
class ListRecord:
    """One paper of a list."""

    location: str  # for error messages: "line 3", "entry smith2020"
    key: str | None = None  # the citation key
    title: str | None = None
    identifiers: tuple[Identifier, ...] = ()  # in order of preference
    attachments: tuple[str, ...] = ()  # paths as written, which may not exist
    urls: tuple[str, ...] = ()
    error: str | None = None  # why it has no identifiers, if there is a specific cause


def select_input(record: ListRecord, list_name: str, base_directory: Path | None) -> ListInput:
    """Return the record's attached file, else its preferred identifier, else its URL, else a `BadInput`."""
    paths = find_attachments(record.attachments, base_directory)
    if path := next(filter(is_convertible, paths), None):
        return path
    if record.identifiers:
        return record.identifiers[0]
    if record.urls and not record.error:
        return min(record.urls, key=lambda url: "pdf" not in url.lower())
    if paths:
        return paths[0]  # loading it reports what kind of file it is
    texts = filter(None, [record.title, *record.attachments])
    return BadInput(f"{list_name}, {record.location}", record.error or describe_missing_id(" ".join(texts)))


def describe_missing_id(text: str) -> str:
    """Return the error message for a record that has no usable id, quoting `text` from it."""
    text = " ".join(redact_url(text[: 10 * _MAX_QUOTED_LENGTH]).split())
    message = "no id, link or existing file" + (f" in {text[:_MAX_QUOTED_LENGTH]!r}" if text else "")
    if text.isdecimal():
        message += f"; a spreadsheet may have made this number of an arXiv id, so write a PMID as pmid:{text[:9]}"
    return message
