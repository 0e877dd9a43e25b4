"""Inference of a heading's level from its number, the preceding numbers and its typography."""

import re
from typing import NamedTuple

from udom.text.numerals import parse_roman

_MAX_SKIPPED_HEADING_COUNT = 2  # How many headings may have been missed between two numbers.


class HeadingStyle(NamedTuple):
    """The typography of a heading. The more prominent of two styles compares greater."""

    size: float
    is_uppercase: bool
    is_bold: bool
    is_upright: bool


class _OpenSection(NamedTuple):
    """A section that encloses the current position, with the numbering scheme and value of its heading."""

    scheme: str
    value: int
    style: HeadingStyle | None


class Outline:
    """Tracks the open sections of a paper, to assign a level to each numbered heading."""

    def __init__(self) -> None:
        self._open_sections: list[_OpenSection] = []
        self._last_number_parts: tuple[str, ...] = ()
        self._has_run_in_sections = False
        self.level_by_style: dict[HeadingStyle, int] = {}

    def is_next_dotted_number(self, number: str) -> bool:
        """Return whether a dotted `number`, such as "2.3", can follow the last heading number."""
        *parent_parts, last_part = number.split(".")
        current_parts = self._last_number_parts
        if not parent_parts or not last_part.isdecimal() or tuple(parent_parts) != current_parts[: len(parent_parts)]:
            return False
        previous_part = current_parts[len(parent_parts)] if len(current_parts) > len(parent_parts) else "0"
        return previous_part.isdecimal() and 0 < int(last_part) - int(previous_part) <= 1 + _MAX_SKIPPED_HEADING_COUNT

    def is_next_run_in_section(self, number: str) -> bool:
        """Return whether `number` is that of the next section in a paper whose section headings are run-in."""
        return (
            self._has_run_in_sections and number == str(self._open_sections[0].value + 1)
            if self._open_sections
            else number == "1"
        )

    def add_heading(
        self, number: str, style: HeadingStyle, *, is_named: bool, is_prominent: bool, is_run_in: bool
    ) -> int | None:
        """Record a numbered heading and return its level, or None if no heading can have this `number` here.

        `is_named` is true for a label such as "Appendix B" or "Chapter 2".
        """
        parts = re.sub(r"^([A-Z])(?=\d)", r"\1.", number).split(".")
        level = (
            self._add_dotted_heading(parts, style)
            if len(parts) > 1
            else self._add_undotted_heading(number, style, is_named, is_prominent)
        )
        if level:
            self._has_run_in_sections |= is_run_in and level == 1
            if not is_run_in:
                self.level_by_style.setdefault(style, level)
            if level == 1 or len(parts) > 1:
                self._last_number_parts = tuple(parts)
        return level

    def _add_dotted_heading(self, number_parts: list[str], style: HeadingStyle) -> int:
        """Record a heading with a dotted number, and return its level, which is the number of parts."""
        interpretations = _list_number_interpretations(number_parts[0])
        schemes = [section.scheme for section in self._open_sections]
        scheme, value = next(
            (interpretation for interpretation in interpretations if interpretation[0] in schemes[:1]),
            interpretations[-1],
        )
        if not self._open_sections or self._open_sections[0][:2] != (scheme, value):
            self._open_sections = [
                _OpenSection(scheme, value, self._open_sections[0].style if self._open_sections else None)
            ]
        self._open_sections[1:] = [_OpenSection("dotted", 0, style)] * (len(number_parts) - 1)
        return len(number_parts)

    def _add_undotted_heading(self, number: str, style: HeadingStyle, is_named: bool, is_prominent: bool) -> int | None:
        """Record a heading with a number such as "3", "IV" or "B", and return its level, or None if it fits nowhere."""
        interpretations = _list_number_interpretations(number)
        if is_named or not self._open_sections:
            scheme, value = min(interpretations, key=lambda interpretation: interpretation[1])
            return (
                self._open_section(0, scheme, value, style)
                if is_named or is_prominent or value <= 1 + _MAX_SKIPPED_HEADING_COUNT
                else None
            )
        for depth, section in reversed(list(enumerate(self._open_sections))):
            for scheme, value in interpretations:
                is_successor = scheme == section.scheme and 0 < value - section.value <= 1 + _MAX_SKIPPED_HEADING_COUNT
                if is_successor and (section.style is None or _is_same_heading_style(section.style, style)):
                    return self._open_section(depth, scheme, value, style)
        top_section = self._open_sections[0]
        has_top_style = (
            top_section.style is not None
            and _is_same_heading_style(top_section.style, style)
            and (
                top_section.style.is_uppercase == style.is_uppercase
                or (is_prominent and top_section.scheme == "arabic")
            )
        )
        for scheme, value in interpretations:
            if top_section.scheme == "letter" and scheme == "arabic" and value == 1 and not is_prominent:
                return self._open_section(1, scheme, value, style)
            if value == 1 or (has_top_style and is_prominent and scheme == top_section.scheme):
                if (
                    top_section.style is None
                    or (is_prominent and style.size > top_section.style.size * 1.05)
                    or (
                        has_top_style
                        and (is_prominent or scheme != top_section.scheme)
                        and (top_section.scheme != "roman" or style.is_uppercase or is_prominent)
                    )
                ):
                    is_subsection = top_section.scheme == "roman" and scheme != "roman" and not has_top_style
                    return self._open_section(int(is_subsection), scheme, value, style)
                depth = next(
                    (index for index, section in enumerate(self._open_sections) if section.scheme == scheme and index),
                    len(self._open_sections),
                )
                is_new_scheme = all(section.scheme not in (scheme, "dotted") for section in self._open_sections[:depth])
                if is_new_scheme and (top_section.scheme != "arabic" or scheme != "arabic"):
                    return self._open_section(depth, scheme, value, style)
        if is_prominent:
            return self.level_by_style.get(style)
        return None

    def _open_section(self, depth: int, scheme: str, value: int, style: HeadingStyle) -> int:
        """Replace the open sections from `depth` on with a new one, and return its level."""
        self._open_sections[depth:] = [_OpenSection(scheme, value, style)]
        return depth + 1


def _is_same_heading_style(first: HeadingStyle, second: HeadingStyle) -> bool:
    """Return whether two heading styles have the same size, weight and slant.

    Letter case is ignored, because a title that consists of abbreviations is uppercase by chance.
    """
    return (
        abs(first.size - second.size) < 0.3
        and first.is_bold == second.is_bold
        and first.is_upright == second.is_upright
    )


def _list_number_interpretations(number: str) -> list[tuple[str, int]]:
    """Return each numbering scheme that `number` can belong to, with its value in that scheme.

    For example, "I" is the Roman numeral 1 or the ninth letter.
    """
    if number.isdecimal():
        return [("arabic", int(number))]
    interpretations = []
    if re.fullmatch("[IVX]+", number):
        interpretations.append(("roman", parse_roman(number)))
    if len(number) == 1:
        interpretations.append(("letter" if number.isupper() else "small letter", ord(number.upper()) - ord("A") + 1))
    return interpretations
