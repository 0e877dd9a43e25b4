"""Sentence segmentation. No sentence ends inside a formula or a citation."""

import re
from collections.abc import Iterator
from itertools import pairwise

from udom.model import RichText

_SENTENCE_END = re.compile(r"""\n\s*|[。！？]|[.!?]\0{0,12}["'”’)\]]{0,3}[ ]+(?![a-z,;:)])""")
_ABBREVIATION = re.compile(
    r"(?:\b(?:al|alg|app|approx|ca|cf|ch|chap|cor|def|dr|eq|eqn|eqns|eqs|fig|figs|lem|mr|ms|no|nos|pp|prof|prop|ref|"
    r"refs|resp|sec|secs|sect|st|tab|thm|viz|vol|vs)|\b[a-z]\.[a-z]|(?<![\w-])(?-i:[A-Zp]))\Z",
    re.IGNORECASE,
)
_LETTER_LABEL = re.compile(
    r"\b(?:appendix|case|class|group|model|panel|part|section|table|type) [A-Z]\Z", re.IGNORECASE
)
_LOOKBEHIND_CHARS = 12
# A longer sentence is split at a space. This is about 200 tokens.
_MAX_SENTENCE_CHARS = 900


def find_sentence_ranges(rich_text: RichText) -> list[tuple[int, int]]:
    """Return the start and end offset of each sentence, covering the whole text. A line break also ends a sentence."""
    text = _mask_atomic_spans(rich_text)
    ends = [match.end() for match in _SENTENCE_END.finditer(text) if not _is_abbreviation(text, match.start())]
    boundaries = sorted({0, *ends, len(text)})
    return [
        sentence_range for start, end in pairwise(boundaries) for sentence_range in _split_long_range(text, start, end)
    ]


def split_sentences(rich_text: RichText) -> list[str]:
    """Split the text into sentences, each with its trailing white space, so that they concatenate to the text."""
    return [rich_text.text[start:end] for start, end in find_sentence_ranges(rich_text)]


def _mask_atomic_spans(rich_text: RichText) -> str:
    """Return the text with each character of a formula, citation, cross-reference or superscript replaced by NUL."""
    parts, offset = [], 0
    for span in rich_text.spans:
        if span.type in ("math", "citation", "ref", "superscript") and span.start >= offset:
            parts += [rich_text.text[offset : span.start], "\0" * (span.end - span.start)]
            offset = span.end
    return "".join(parts) + rich_text.text[offset:]


def _is_abbreviation(text: str, period_offset: int) -> bool:
    start = max(0, period_offset - _LOOKBEHIND_CHARS)
    return text[period_offset] == "." and bool(
        _ABBREVIATION.search(text, start, period_offset) and not _LETTER_LABEL.search(text, start, period_offset)
    )


def _split_long_range(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > _MAX_SENTENCE_CHARS:
        split_offset = (
            text.rfind(" ", start + _MAX_SENTENCE_CHARS // 2, start + _MAX_SENTENCE_CHARS) + 1
            or start + _MAX_SENTENCE_CHARS
        )
        while split_offset < end and text[split_offset - 1] == text[split_offset] == "\0":
            split_offset += 1
        split_offset += text[split_offset : split_offset + 1] == " "
        if split_offset >= end:
            break
        yield start, split_offset
        start = split_offset
    yield start, end
