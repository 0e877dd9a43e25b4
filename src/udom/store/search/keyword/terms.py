"""Tokenization and stemming for passages and queries. The terms are stored, so a change needs a migration."""

import re
import unicodedata
from collections.abc import Container
from functools import lru_cache

import Stemmer

from udom.model.script_notation import SUBSCRIPT_DIGITS, SUPERSCRIPT_DIGITS

# Longer words are hashes and the like, which their prefix identifies.
_MAX_WORD_LENGTH = 40
_CJK_RANGES = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese, where each character counts as a word
_BASELINE_RUN = rf"[^\W_{_CJK_RANGES}{SUPERSCRIPT_DIGITS}{SUBSCRIPT_DIGITS}]++"
_SCRIPT_RUN = rf"[{SUPERSCRIPT_DIGITS}]++|[{SUBSCRIPT_DIGITS}]++"
# A script belongs to its word, so "CO2" finds CO₂, "R2" finds R², and "Vmax" finds V_(max). It starts a new word after
# a digit, so "107" does not find 10⁷. So does a superscript after three lower-case letters, which is a note's mark.
_ATTACHED_SCRIPT = (
    rf"(?<![\d{SUPERSCRIPT_DIGITS}{SUBSCRIPT_DIGITS}])"
    rf"(?:[{SUBSCRIPT_DIGITS}]++|(?<![a-z]{{3}})[{SUPERSCRIPT_DIGITS}]++|_\([^\W_]++\))"
)
_CONTINUATION = rf"{_BASELINE_RUN}|[\u00ad\u0300-\u036f]"
_WORD = re.compile(rf"[{_CJK_RANGES}]|(?:{_CONTINUATION}|{_SCRIPT_RUN})(?:{_CONTINUATION}|{_ATTACHED_SCRIPT})*+")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
# Letters that Unicode does not decompose, and that users type in ASCII.
_ASCII_LETTER_TABLE = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_GREEK = "αβγδεζηθικλμνξοπρστυφχψω"
_GREEK_LETTER_NAMES = {letter: unicodedata.name(letter).split()[-1].lower() for letter in _GREEK} | {"λ": "lambda"}

# English stop words, then LaTeX formatting commands.
_STOP_WORDS = frozenset(
    """a about also an and any are as at be been being both but by can could did do does each for from had has have
    he her here his how i if in into is it its may more no not of on only or other our she should so some such than
    that the their them then there these they this those thus to us was we were what when where which while who whom
    why will with would you your
    mathbb mathbf mathcal mathfrak mathit mathrm mathsf boldsymbol displaystyle operatorname quad qquad""".split()
)


def _fold_word(word: str) -> str:
    """Return `word` in lowercase, without accents or punctuation, and truncated to the maximum length."""
    letters = unicodedata.normalize("NFKD", word).casefold().translate(_ASCII_LETTER_TABLE)
    return "".join(filter(str.isalnum, letters))[:_MAX_WORD_LENGTH]


def split_normalized_words(text: str) -> list[str]:
    """Split `text` into words in lowercase and without accents. They are not stemmed."""
    return [folded for word in _WORD.findall(text) if (folded := _fold_word(word))]


@lru_cache(maxsize=50_000)
def stem_word(word: str) -> str:
    """Return the index term for `word`, or "" for a stop word. A Greek letter becomes its name, as in LaTeX."""
    folded = _fold_word(word)
    if folded in _STOP_WORDS:
        return ""
    # A stemmer must not be shared between threads, and one without a cache costs nothing to make.
    return str(Stemmer.Stemmer("english", 0).stemWord(_GREEK_LETTER_NAMES.get(folded, folded)))


def extract_terms(text: str) -> list[str]:
    """Return the stemmed index terms of `text` in order, without stop words."""
    words = _ASCII_WORD.findall(text.lower()) if text.isascii() and "_(" not in text else _WORD.findall(text)
    return list(filter(None, map(stem_word, words)))


def find_term_offsets(text: str, query_terms: Container[str]) -> list[tuple[str, int, int]]:
    """Return each occurrence of one of `query_terms` in `text`, with its start and end offsets."""
    return [
        (word_term, *match.span())
        for match in _WORD.finditer(text)
        if (word_term := stem_word(match[0])) in query_terms
    ]
