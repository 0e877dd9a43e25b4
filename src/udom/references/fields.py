"""Parsing of a bibliography entry's text into fields. An ambiguous field is left empty."""

import re
import string
from collections.abc import Sequence

from udom.model import Reference
from udom.references.ascii_folding import MONTH, YEAR, TextRange, fold_to_ascii
from udom.references.authors import AuthorList, parse_authors
from udom.references.identifiers import find_arxiv_id, find_doi, find_url, mask_identifiers
from udom.references.titles import QUOTED_TITLE, AuthorSeparator, find_title_and_venue

_MAX_ENTRY_CHARS = 20_000  # enough for a thousand authors
_MAX_CHARS_AFTER_AUTHORS = 1_000  # The title and the venue are within this range.
_ABBREVIATION_LOOKBACK_CHARS = 40  # enough for the last three words of a journal name

# A dash that means the previous entry's authors. A PDF draws it as a rule, so the text then starts with a comma.
_SAME_AUTHORS_DASH = re.compile(r"[-_ ]{2,}|-(?=[,.] )|,")
# An editor or collaboration tag, punctuation, and the year in styles that put it after the authors.
_AFTER_AUTHORS = re.compile(
    r"(?:[ ,]*(?:\((?:[Ee]ds?|[Ee]ditors?)\.?\)|[Ee]ditors?\b|[Ee]ds?\.|[(\[][^()\[\]]{0,40}[Cc]ollab\w*\.?[)\]]))?"
    rf"(?P<stop>[ ,.:;]*)(?:[(\[]?(?:{MONTH}\.? )?(?P<year>{YEAR})[a-z]?(?:(?:,|-\d)[^()]{{0,20}}(?=\)))?"
    r"(?:[)\]][ ,.:;]*|[,.:;] ?| (?=[A-Za-z“\"])|$))?"
)
_PARENTHESIZED_YEAR = re.compile(rf"\((?:{MONTH}\.? )?({YEAR})[a-z]?\)")
_STANDALONE_YEAR = re.compile(rf"(?<![\w:/-])(?<!\d\.)(?<!\bp\. )(?<!pp\. )({YEAR})[a-z]?(?![\w/]|-+\d|\.\d|:\d|\(\d)")
_SECONDARY_DATE_KEYWORD = re.compile(r"(?i)\b(?:erratum|accessed|visited|retrieved|cited|last checked)\b")


def parse_reference(reference: Reference) -> None:
    """Parse `reference.text`, and fill in the empty fields among authors, title, venue, year and identifiers."""
    text = reference.text[:_MAX_ENTRY_CHARS]
    links = [span.url for span in reference.spans if span.url and not span.url.startswith("#")]
    # Link URLs come first, because a URL in the text may be broken across lines.
    search_text = " , ".join([*links, text])
    reference.doi = reference.doi or find_doi(search_text)
    reference.arxiv_id = reference.arxiv_id or find_arxiv_id(search_text)
    reference.url = reference.url or find_url(search_text)
    if reference.authors and reference.title and reference.year and reference.venue:
        return
    folded = mask_identifiers(fold_to_ascii(text))
    italics = _find_italic_ranges(reference, folded)
    authors = _parse_entry_authors(text, folded, italics)
    separator = _AFTER_AUTHORS.match(folded, authors.end)
    assert separator  # all its parts are optional
    folded = folded[: separator.end() + _MAX_CHARS_AFTER_AUTHORS]
    title = venue = None
    if authors.end or QUOTED_TITLE.match(folded):
        title, venue = find_title_and_venue(folded, separator.end(), _classify_separator(separator), italics)
    reference.authors = reference.authors or authors.names
    reference.title = reference.title or _extract_field_text(text, title)
    reference.venue = reference.venue or _extract_field_text(text, venue)
    reference.year = (
        reference.year
        or int(separator["year"] or 0)
        or _find_publication_year(folded, title.end if title else separator.end())
    )


def _find_italic_ranges(reference: Reference, folded: str) -> list[TextRange]:
    """Return the emphasized ranges of `reference`, except "et al.", with adjacent ranges merged."""
    ranges: list[TextRange] = []
    for span in reference.spans:
        if span.type != "emphasis" or re.match(r"et\.? ?al|and others", folded[span.start : span.end]):
            continue
        if ranges and re.fullmatch(r" ?(\$[^$]*\$)?[ -]?", folded[ranges[-1].end : span.start]):
            ranges[-1] = TextRange(ranges[-1].start, max(span.end, ranges[-1].end))
        else:
            ranges.append(TextRange(span.start, span.end))
    return ranges


def _parse_entry_authors(text: str, folded: str, italics: Sequence[TextRange]) -> AuthorList:
    if dash := _SAME_AUTHORS_DASH.match(folded):
        return AuthorList([], dash.end())
    max_end = next((text_range.start for text_range in italics if text_range.start), len(folded))
    return parse_authors(text, folded[:max_end])


def _classify_separator(separator: re.Match[str]) -> AuthorSeparator:
    """Classify the punctuation and year that `separator` matched after the authors."""
    if not separator["year"]:
        return "comma" if "," in separator["stop"] else "stop"
    after_year = separator.string[separator.end("year") : separator.end()].lstrip(string.ascii_lowercase)
    if after_year == " " == separator["stop"]:
        return "year alone"
    return "year and comma" if after_year == ", " else "stop"


def _extract_field_text(text: str, text_range: TextRange | None) -> str | None:
    """Return `text_range` of `text` without surrounding punctuation, or None if under two characters remain."""
    value = text[text_range.start : text_range.end].strip(" ,;:") if text_range else ""
    # Keep a trailing period only if the text ends in abbreviations.
    is_abbreviated = re.search(r"\b[A-Z][a-z]{0,7}\. ?\S+ ?\S*\.$", value[-_ABBREVIATION_LOOKBACK_CHARS:])
    value = value if is_abbreviated else value.removesuffix(".")
    return value if len(value) > 1 else None


def _find_publication_year(folded: str, start: int) -> int | None:
    remaining_text = _SECONDARY_DATE_KEYWORD.split(folded[start:], maxsplit=1)[0]
    if match := _PARENTHESIZED_YEAR.search(remaining_text):
        return int(match[1])
    # An entry may continue with a second work or a translation.
    first_work_years = _STANDALONE_YEAR.findall(
        re.split(r"; (?=[A-Z])| \[|(?<=, \d{4})\. ", remaining_text, maxsplit=1)[0]
    )
    years = first_work_years or _STANDALONE_YEAR.findall(remaining_text)
    return int(years[-1]) if years else None
