import pytest

from udom.text.numerals import format_roman, parse_roman


@pytest.mark.parametrize(("value", "numeral"), [(1, "i"), (4, "iv"), (19, "xix"), (40, "xl"), (1994, "mcmxciv")])
def test_roman_numerals_convert_in_both_directions(value, numeral):
    assert format_roman(value) == numeral
    assert parse_roman(numeral) == parse_roman(numeral.upper()) == value


def test_format_roman_bounds_its_argument():
    assert (format_roman(0), format_roman(-3), format_roman(10**9)) == ("", "", "m" * 100)
