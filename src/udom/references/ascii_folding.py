"""Length-preserving folding of text to ASCII, so that ASCII patterns match any alphabet at unchanged offsets."""

import re
import unicodedata
from typing import NamedTuple

# A PDF may have an accent as a separate character. It becomes a backtick, which the patterns treat as part of a word.
_SPECIAL_FOLDS = dict(zip("øØłŁıđĐßæÆœŒðþ’‘ʼ–—−‐‑´¨ˆ˜ˇ˘˙˚¸˝¯", "oOlLidDsaAoOdt'''-----```````````", strict=True))
_NON_ALPHANUMERIC = re.compile("[^a-z0-9]+")

NAME_PARTICLE = r"(?:v[ao]n|de[lnrs]?|della|d[aiou]|d[ao]s|l[ae]|te[nr]?|[ae]l|bin|ben|zur?|af|op|i|e|'t)"
CAPITALIZED_WORD = r"(?:[dl]'|[ae]l-)?`?[A-Z][A-Za-z'`]*+(?:-[A-Za-z'`]++){0,3}+"
YEAR = r"(?:1[6-9]|20)\d\d"
MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?"
    r"|Nov(?:ember)?|Dec(?:ember)?)\b"
)


class TextRange(NamedTuple):
    start: int
    end: int


class _FoldingTable(dict[int, str]):
    def __missing__(self, code_point: int) -> str:
        char = chr(code_point)
        base = unicodedata.normalize("NFKD", char)[0]
        if char in _SPECIAL_FOLDS:
            folded = _SPECIAL_FOLDS[char]
        elif char.isspace():
            folded = " "
        elif unicodedata.combining(char):
            folded = "`"
        elif char.isalpha():
            # A non-Latin letter only needs to keep its case and to stay mostly distinct from other letters.
            substitute = chr(ord("a") + ord(char.lower()[0]) % 26)
            folded = base if base.isascii() else substitute if char.islower() else substitute.upper()
        else:
            folded = char
        self[code_point] = folded
        return folded


_FOLDING_TABLE = _FoldingTable()


def fold_to_ascii(text: str) -> str:
    """Replace each non-ASCII letter, accent, dash and space in `text` with exactly one ASCII character."""
    return text if text.isascii() else text.translate(_FOLDING_TABLE)


def normalize_name(text: str) -> str:
    """Reduce `text` to lowercase ASCII letters and digits, so that accents, case and hyphens are ignored."""
    return _NON_ALPHANUMERIC.sub("", fold_to_ascii(text).lower())
