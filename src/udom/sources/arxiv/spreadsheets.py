"""Extraction of arXiv ids from lists that a spreadsheet may have altered.

A spreadsheet treats an id as a number, and the rounded value may be the id of another paper.
"""

import re
from typing import NamedTuple

from udom.text.identifiers.arxiv import ArxivId, get_number_length, parse_arxiv_id

WORD_BREAK = re.compile(r"[\s,;|\"'<>()\[\]{}=*]+")

_MONTH = r"(?:0?[7-9]|[1-3]\d)(?:0[1-9]|1[0-2])"  # the leading zero may have been dropped
_NUMBER = re.compile(rf"({_MONTH})[.,](\d+)")
_NUMBER_IN_TOKEN = re.compile(rf"(?:.*arxiv(?:[:.]|\.org/\w+/))?({_MONTH})[.,](\d+)(?:v\d+)?(?:\.pdf)?", re.I)
_MAX_ROUNDING_ERROR = 0.51  # in units of the last decimal: one half, plus a margin for floating-point error


class DamagedId(NamedTuple):
    month: str
    decimals: str

    def is_consistent_with(self, arxiv_id: ArxivId) -> bool:
        """Return whether rounding `arxiv_id` or dropping its trailing zeros can produce this value."""
        month, _, number = arxiv_id.id.partition(".")
        decimal_count = min(len(self.decimals), len(number))
        difference = abs(float(f".{number}") - float(f".{self.decimals}"))
        return month == self.month and difference <= _MAX_ROUNDING_ERROR * 10**-decimal_count

    def format_error_message(self) -> str:
        digit_count = get_number_length(self.month)
        guess = f"{self.month}.{self.decimals.ljust(digit_count, '0')[:digit_count]}"
        return (
            f"{self.month}.{self.decimals[:20]} is not a complete arXiv id (perhaps {guess}): a spreadsheet drops"
            " zeros and rounds, so write it in full, in a column formatted as text"
        )


def find_arxiv_ids(text: str) -> list[ArxivId]:
    return [arxiv_id for word in _split_words(text) if (arxiv_id := _parse_spreadsheet_id(word))]


def find_damaged_ids(text: str) -> list[DamagedId]:
    matches = (_NUMBER_IN_TOKEN.fullmatch(word) for word in _split_words(text) if not _parse_spreadsheet_id(word))
    return [DamagedId(match[1].zfill(4), match[2]) for match in matches if match]


def are_numbers_pmids(text: str) -> bool:
    """Return whether the bare integers in the list `text` are PMIDs rather than damaged arXiv ids.

    Where the dot is the thousands separator, a spreadsheet turns 1412.6980 into 14126980, which is also a valid PMID.
    """
    if re.search(r"^\W*(pmid|pubmed)[\W_]*(id)?s?\W*$", text, re.I | re.M):
        return True
    numbers = re.findall(r"(?m)^[ \t\"']*(\d{5,})[ \t\"',;]*$", text)
    has_arxiv = re.search(rf"arxiv|(?<![\w./]){_MONTH}[.,]\d+(?![\w./])", text, re.I)
    return not has_arxiv and not all(re.fullmatch(rf"{_MONTH}\d{{1,5}}", number) for number in numbers)


def _split_words(text: str) -> list[str]:
    text = text.strip(" \t\"'=;")
    return [word.rstrip(".:") for word in ([text] if _NUMBER.fullmatch(text) else WORD_BREAK.split(text))]


def _parse_spreadsheet_id(word: str) -> ArxivId | None:
    if not (number := _NUMBER.fullmatch(word)):
        return parse_arxiv_id(word)
    month, decimals = number[1].zfill(4), number[2]
    digit_count = get_number_length(month)
    # Extra trailing zeros come from the column format, unless the number could also be left-padded.
    if len(decimals) > digit_count and not decimals[digit_count:].strip("0"):
        if (len(decimals), decimals[0]) == (5, "0"):
            return None
        decimals = decimals[:digit_count]
    return parse_arxiv_id(f"{month}.{decimals}")
