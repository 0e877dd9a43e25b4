"""Location of the journal, proceedings or publisher in a bibliography entry."""

import re
from collections.abc import Sequence

from udom.references.ascii_folding import MONTH, YEAR, TextRange

_NAME_WORD = r"[A-Z][A-Za-z&'-]*+\.?"
_JOURNAL_NAME = (
    rf"{_NAME_WORD}(?::? ?(?:{_NAME_WORD}|(?:of|and|the|in|on|for|de|und)\b|&|\([A-Z][\w. ]{{1,12}}\))){{0,9}}?"
)
_VOLUME_AND_PAGES = r"[A-Z]?\d+[A-Z]?(?:,? ?\(|[,:] ?(?:[A-Za-z]{1,4}\.? ?)?\d| [A-Z]?\d|, no)|\(\d{4}\) \d"
# "Phys. Rev. D 46, 603" or "ApJ, 757, 69"
JOURNAL_AND_VOLUME = re.compile(rf"(?P<name>{_JOURNAL_NAME}),? ?(?:[Vv]ol\. ?)?(?:{_VOLUME_AND_PAGES})")

# "In K. Moss, editor, "
_VENUE_PREFIX = re.compile(
    r"[ ,.;:]*(?:[Ii]n\b:? ?)?(?:[^:]{3,200}?(?:, editors?[,.]| \([Ee]ds?\.?\)[,.:]?|, [Ee]ds?\.,) )?['“]?"
)
_NON_VENUE_START = re.compile(
    r"(?i:arxiv|corr\b|url\b|doi\b|available|accessed|preprint|e-?print|to appear|submitted|unpublished|private"
    r"|press\b|preparation|online|pp?\.|pages?\b|vol(?:ume)?\b|isbn|note\b|\w+ ed(?:ition|n?\.)|ph\.? ?d|master"
    rf"|tech(?:nical)?\.? rep)|{MONTH}|{YEAR}[.,]|[^A-Za-z]*$|[a-z]"
)
_VENUE_END = re.compile(
    rf"""
      ,(?!\ and) | ; | ['”](?=[ ,.]|$) | \ ?\0 | \.?$
    | \ \((?:{MONTH}|(?![A-Z][\w.'\ -]{{1,20}}\)))             # a bracket, unless it holds a short name
    | \ pp?\.\ | \.?\ [A-Z]?\d+(?:[,:(;]|\ \(|\.\d|\.?$|\ \d)  # pages or a volume
    | (?<=[a-z]{{7}}|.{{6}}\))\.\                              # a stop after a word too long for an abbreviation
    | \.\ (?:{YEAR}\b|pp?\.|[Vv]ol|URL|doi|DOI|Ed\.\ by|arXiv|ISSN|ISBN|Springer|\0)
    """,
    re.VERBOSE,
)
_VOLUME = re.compile(r"[.,;]? ?(?:[Vv]ol(?:\.|ume) ?\d|pp?\. \d|[A-Z]?\d{1,3}\b|\d{4}(?: \w{3})?;\d)")
_VENUE_KEYWORD = re.compile(
    r"(?i:journal|proc|conf|trans|workshop|sympos|advances|review|letters|annals|press|publish|verlag|springer|wiley"
    r"|elsevier|birkh|nature|science)|\b[A-Z][a-z]{1,6}\. [A-Z]|\b[A-Z]{3,7}\b|NeurIPS"
)


def find_venue(folded: str, offset: int, italics: Sequence[TextRange]) -> TextRange | None:
    """Return the range of the venue that follows `offset` in the entry `folded`, or None."""
    prefix = _VENUE_PREFIX.match(folded, offset)
    start = prefix.end() if prefix else offset
    if _NON_VENUE_START.match(folded, start):
        return None
    if italic := next((text_range for text_range in italics if text_range.start <= start < text_range.end), None):
        volume = re.search(r",? \d{1,3}[,.]?$", folded[start : italic.end])
        return TextRange(start, start + volume.start() if volume else italic.end)
    if journal := JOURNAL_AND_VOLUME.match(folded, start):
        return get_journal_name_range(journal)
    end = _VENUE_END.search(folded, start)
    if not end:
        return None
    # Without such evidence, the text is as likely to be a city or a note.
    has_venue_context = re.search(r"\b[Ii]n\b", folded[offset:start]) or _VOLUME.match(folded, end.start())
    return (
        TextRange(start, end.start())
        if has_venue_context or _VENUE_KEYWORD.search(folded, start, end.start())
        else None
    )


def get_journal_name_range(match: re.Match[str]) -> TextRange:
    """Return the range of the journal name in a `JOURNAL_AND_VOLUME` match.

    It includes a series letter that is attached to the volume, such as the "D" of "Phys. Rev. D7".
    """
    series = re.match(r" ?[A-E](?=\d)", match.string[match.end("name") : match.end()])
    return TextRange(match.start(), match.end("name") + (series.end() if series else 0))
