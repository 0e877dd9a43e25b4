"""Location of the title in a bibliography entry, if it has one."""

import re
from collections.abc import Sequence
from typing import Literal

from udom.references.ascii_folding import MONTH, YEAR, TextRange
from udom.references.venues import JOURNAL_AND_VOLUME, find_venue, get_journal_name_range

# The separator after the authors: "Abel, ", "Abel 2017, ", "Abel 2017 ", or "stop" for a period or anything else.
AuthorSeparator = Literal["comma", "year and comma", "year alone", "stop"]

QUOTED_TITLE = re.compile(r"[“”\"„«]\s*(.{4,}?)[,.;]?\s*(?:[”\"“»]|'')|[`']{1,2}(.{4,}?)[,.]?'{1,2}(?=[ ,.]|$)")
_STATUS_NOTE = r"(?i:preprint|p(?:rivate|ersonal) comm|to appear|submitted|available|unpubl)|in pre|these proc"
_NON_TITLE_START = re.compile(rf"{_STATUS_NOTE}|and |arXiv|CoRR|URL|Ph\.? ?D|[^\w$(]")
# "Early Tides. Coast" resembles a journal name, but the word before its period is not abbreviated.
_TITLE_THEN_JOURNAL = re.compile(r"\S*[^.] .*\. |\w{8,}\. ")
_ANY_JOURNAL_AND_VOLUME = re.compile(r"([^,]{2,80}), [A-Z]?\d{1,4}(?:, [A-Za-z]{0,3}\d|\.?$)")
# Physics styles omit the title, and a journal name from a database may be lowercase.
_LOWERCASE_JOURNAL_AND_YEAR = re.compile(
    rf"((?:(?:The )?Journal of [^,\d(]{{3,70}}?|[A-Z][a-z ]{{2,40}} (?:reviews?|letters))(?= \({YEAR}\))"
    rf"|[A-Z][^,\d(]{{3,80}}?(?=(?: \d{{1,4}}){{1,2}}, \w[\w.-]* \({YEAR}\)))"
)
_SENTENCE_END = re.compile(
    r"(?<!\bvs)(?<!\b[A-Z])(?<!\b[ei]\.[ge])(?<!\bSt)(?<!\bNo)\.(?: |$)|(?<=[?!]) (?=In\b|arXiv)"
)
_PUBLICATION_DETAILS = re.compile(
    rf",? \(?(?:{MONTH}\.? )?{YEAR}[a-z]?\)|, (?:{MONTH}\.? )?{YEAR}[a-z]?(?:[.,]|$)|; {YEAR}|, [Ii]n:? (?=[A-Z\d'])"
    r"|[ ,(\[]+(?:arXiv\b|\0|URL\b|doi\b)|, (?:[Vv]olume|[Vv]ol\.|pp\.|pages|Tech\.|Lecture Notes|CoRR|Ph\.? ?D)"
)
_BEFORE_ITALIC_VENUE = re.compile(r"(?:[,.]|(?<=[?!])) (?:[Ii]n:? )?$")
_CONFERENCE_NAME = re.compile(r", (?:\w+ ){0,4}(?:Proceedings|Conference|Symposium|Workshop|Meeting)\b")
_NEXT_FIELD = re.compile(rf", (?=[A-Z\d]|{_STATUS_NOTE})| \(")
# The period that seemed to end the title may end a journal's first abbreviation: "tides, Ann. Inst."
_JOURNAL_START = re.compile(r", (?:[A-Z][a-z]{2,7} )?[A-Z][a-z]{1,6}\. [A-Z]$")
_SHORT_LAST_WORD = re.compile(r", (?:\w+ )?\w{1,7}$")
_ABBREVIATIONS = re.compile(r"[A-Z][a-z]{0,6}\. ?(?:[A-Z][a-z]{0,6}\.|[A-Z]?\d)")
_LOOKBACK_CHARS = 24


def find_title_and_venue(
    folded: str, start: int, separator: AuthorSeparator, italics: Sequence[TextRange]
) -> tuple[TextRange | None, TextRange | None]:
    """Return the ranges of the title and the venue in the entry `folded`; either may be None.

    `start` is the offset after the authors and any year that follows them.
    """
    if quoted := QUOTED_TITLE.match(folded, start):
        return TextRange(*quoted.span(quoted.lastindex or 0)), find_venue(folded, quoted.end(), italics)
    if (journal := JOURNAL_AND_VOLUME.match(folded, start)) and (
        "comma" in separator or not _TITLE_THEN_JOURNAL.match(journal["name"])
    ):
        return None, get_journal_name_range(journal)
    journal_pattern = _LOWERCASE_JOURNAL_AND_YEAR if separator == "comma" else _ANY_JOURNAL_AND_VOLUME
    if "comma" in separator and (journal_match := journal_pattern.match(folded, start)):
        return None, TextRange(*journal_match.span(1))
    if re.match(r"[Ii]n:? (?=[A-Z])" if separator == "comma" else r"in:? ", folded[start : start + 5]):
        return None, find_venue(folded, start, italics)
    if _NON_TITLE_START.match(folded, start):
        return None, None
    end = _find_title_end(folded, start, separator, italics)
    return (None, None) if end is None else (TextRange(start, end), find_venue(folded, end, italics))


def _find_title_end(folded: str, start: int, separator: AuthorSeparator, italics: Sequence[TextRange]) -> int | None:
    italic = next((text_range for text_range in italics if start < text_range.end <= len(folded)), None)
    if italic and italic.start <= start and not _is_mid_sentence(folded, italic.end):
        return italic.end
    if separator == "year alone":  # These styles have no punctuation; only a font change ends the title.
        return italic.start if italic else None
    is_comma_separated = separator == "comma"
    patterns = (
        (_SENTENCE_END, _PUBLICATION_DETAILS, _CONFERENCE_NAME)
        if is_comma_separated
        else (_SENTENCE_END, _PUBLICATION_DETAILS)
    )
    delimiters = [pattern.search(folded, start) for pattern in patterns]
    delimiters += [_BEFORE_ITALIC_VENUE.search(folded, start, text_range.start) for text_range in italics]
    end = min((delimiter.start() for delimiter in delimiters if delimiter), default=len(folded))
    # A title that ends with an unabbreviated word and a period may contain commas.
    is_full_sentence = (
        not is_comma_separated
        and folded.startswith(". ", end)
        and not _SHORT_LAST_WORD.search(folded[:end][-_LOOKBACK_CHARS:])
    )
    for delimiter in re.finditer(r"(?<=[?!]) " if is_full_sentence else r", |(?<=[?!]) ", folded[start:end]):
        if JOURNAL_AND_VOLUME.match(folded, start + delimiter.end()):
            return start + delimiter.start()
    if is_comma_separated and (next_field := _NEXT_FIELD.search(folded, start, end)):
        end = next_field.start()
    if journal := _JOURNAL_START.search(folded, max(start, end - _LOOKBACK_CHARS), end + 3):
        end = journal.start()
    if " " in folded[start:end]:
        return end
    # A single word is more likely an abbreviation or, between commas, an unparsed author name.
    return None if _ABBREVIATIONS.match(folded, start) or (is_comma_separated and folded.startswith(",", end)) else end


def _is_mid_sentence(folded: str, offset: int) -> bool:
    """Return whether the sentence continues at `offset`, as after an italic species name in a title."""
    return folded[offset - 1] not in ".,?" and bool(re.match(r" (?!in\b)[a-z]|[a-z:-]", folded[offset : offset + 4]))
