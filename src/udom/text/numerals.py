"""Conversion between integers and Roman numerals."""

from itertools import pairwise

_NUMERAL_VALUES = {
    "m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10, "ix": 9, "v": 5, "iv": 4,
    "i": 1,
}  # fmt: skip
_MAX_ROMAN_VALUE = 100_000  # Each thousand adds a letter, so this bounds the length of a numeral.


def format_roman(value: int) -> str:
    """Return `value` as a lowercase Roman numeral, or an empty string if it is not positive, as TeX does."""
    numeral, remainder = "", max(0, min(value, _MAX_ROMAN_VALUE))
    for letters, letters_value in _NUMERAL_VALUES.items():
        count, remainder = divmod(remainder, letters_value)
        numeral += letters * count
    return numeral


def parse_roman(numeral: str) -> int:
    """Return the value of `numeral`, which must contain only Roman digits, in either case."""
    values = [_NUMERAL_VALUES[letter] for letter in numeral.lower()]
    return sum(-value if value < next_value else value for value, next_value in pairwise([*values, 0]))
