"""Recognition of affiliations in an author block, and resolution of their markers."""

import re
from collections.abc import Mapping

_INSTITUTION_KEYWORD = re.compile(
    r"univ|instit|\bdep(?:t|art)|dipart|\blaborat|\blabs?\b|school|college|\bcent(?:er|re|ro)\b|facult|academ|research"
    r"|\binc\b|\bltd\b|\bcorp\b|corporat|company|hospital|observator|division|\bgroup\b|\bteam\b|pol[iy]tec|école"
    r"|sciences?\b|technolog|google|microsoft|deepmind|\bmeta\b|\b(?-i:AI|USA)\b",
    re.I,
)
_AUTHOR_NOTE = re.compile(r"(?i)\b(?:equal(?:ly)?\b|correspond|contribut|project lead|website)")
_COLLABORATION = re.compile(
    r"(?:\((?:(?:for|on behalf of) )?|(?:for|on behalf of) )(?:the )?([^(),]{1,80} collaborations?)\)?", re.I
)
_COMPOUND_MARKER = re.compile(r"(\d+)([A-Za-z])")
_INSTITUTE_LETTER = re.compile(r"(?<!\w)\(([A-Za-z])\)")


def is_affiliation(text: str) -> bool:
    """Return whether `text` contains a word that is typical of an institution's name."""
    return bool(_INSTITUTION_KEYWORD.search(text))


def is_author_note(line: str) -> bool:
    """Return whether `line` is a note such as "Equal contribution", which is printed among the affiliations."""
    return bool(_AUTHOR_NOTE.search(line)) and not is_affiliation(line)


def parse_collaboration(line: str) -> str | None:
    """Return the name in a line such as "(Delta Collaboration)", which is a group author and not an affiliation."""
    match = _COLLABORATION.fullmatch(" ".join(line.split()).strip(" ,;"))
    return match[1] if match else None


def resolve_marker(marker: str, affiliations: Mapping[str, str]) -> list[str]:
    """Return the affiliations that an author's `marker` refers to. `affiliations` is keyed by marker.

    "7B" is institute (B) of an affiliation 7 that lists several, after their group's name. Otherwise it is the
    two markers 7 and B.
    """
    keys = [marker]
    if marker not in affiliations and (match := _COMPOUND_MARKER.fullmatch(marker)):
        number, letter = keys = list(match.groups())
        group, *parts = (part.strip(" ,;:") for part in _INSTITUTE_LETTER.split(affiliations.get(number, "")))
        if institute := dict(zip(parts[::2], parts[1::2], strict=True)).get(letter):
            return [institute if institute.startswith(group) else f"{group}, {institute}"]
    return [affiliations[key] for key in keys if affiliations.get(key)]
