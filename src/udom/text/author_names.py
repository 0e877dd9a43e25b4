"""Parsing of a line of author names."""

import re
from typing import NamedTuple

from udom.text.affiliations import is_affiliation
from udom.text.author_markers import MARKER_START, remove_superscripts, split_at_superscripts

_NAME_SEPARATOR = re.compile(
    r"[,;·•|\t\u2001-\u2003]|\b(?:and|AND|[Bb]y)\b|\xa0{2,}| \xa0|\xa0 "
    r"|(?<!\b[A-Z])&|&(?![A-Z]\b)"  # Not the ampersand in "R&D".
)
_NAME_SUFFIX = re.compile(r"(?:Jr|Sr|II|III)\.?")
_ROLE = re.compile(r"(?i)(?:(?:student|senior|life|graduate) )*(?:member|fellow)(?: ieee)?|ieee|et al\.?")
_GROUP_AUTHOR = re.compile(r"(?:[\w-]+ ){0,2}[\w-]*\bAI|(?:[\w-]+ ){0,5}[\w-]*\b(?:Team|[Cc]ollaboration|Consortium)")
_NON_NAME = re.compile(r"(?i)\d|[@:]|\b(?:received|dated|submitted|accepted|thesis|draft|version|member|fellow|IEEE)\b")
_NON_NAME_START = re.compile(r"(?i)\(|the (?!.*collaboration)")
_NAME_PARTICLES = frozenset("van von de der den del della di da dos du la le ter ten bin al el y".split())
_MAX_NAME_WORD_COUNT = 6


class MarkedName(NamedTuple):
    """An author's name and the markers that link it to affiliations."""

    name: str
    markers: list[str]


def split_names(line: str) -> list[MarkedName]:
    """Split `line` at separators and superscripts, without checking that the parts are names.

    Markers belong to the part before them, unless `line` starts with one. Roles such as "Member, IEEE" are dropped.
    """
    parts: list[MarkedName] = []
    has_leading_markers = line.startswith(MARKER_START)
    for markers, text in split_at_superscripts(line):
        previous_count = len(parts)
        for raw_name in _NAME_SEPARATOR.split(text):
            name = " ".join(raw_name.split()).strip("*∗†‡§ ")
            if parts and _NAME_SUFFIX.fullmatch(name):
                parts[-1] = parts[-1]._replace(name=f"{parts[-1].name} {name}")
            elif any(map(str.isalnum, name)) and not _ROLE.fullmatch(name):
                parts.append(MarkedName(name, []))
        index = previous_count if has_leading_markers and len(parts) > previous_count else previous_count - 1
        if index >= 0:
            parts[index].markers.extend(markers)
    return parts


def is_group_author(text: str) -> bool:
    """Return whether `text` names a group that is listed as an author, such as "Marsh Team"."""
    return bool(_GROUP_AUTHOR.fullmatch(text))


def is_name(text: str, *, allow_single_word: bool = False) -> bool:
    """Return whether `text` can be a person's name. A name in a script without letter case may always be one word."""
    word_count = len(_split_words(text))
    return (
        (word_count > 1 or allow_single_word or text.lower() == text.upper())
        and word_count <= _MAX_NAME_WORD_COUNT
        and any(map(str.isalpha, text))
        and not _NON_NAME.search(text)
        and not is_affiliation(text)
    )


def is_capitalized_name(text: str) -> bool:
    """Return whether `text` is a full name with each word capitalized, the test for text not tagged as an author."""
    words = _split_words(text)
    return (
        1 < len(words) < _MAX_NAME_WORD_COUNT
        and all(word[0].isupper() or word in _NAME_PARTICLES for word in words)
        and not _NON_NAME_START.match(text)
        and is_name(text)
    )


def is_name_line(line: str, min_name_count: int = 1) -> bool:
    """Return whether `line` has at least `min_name_count` full names and nothing else."""
    parts = split_names(line)
    return not line.startswith(MARKER_START) and len(parts) >= min_name_count and all(is_name(p.name) for p in parts)


def parse_untagged_names(line: str) -> list[MarkedName]:
    """Return the names in `line`, which may be any text, or an empty list if most of its parts are not names."""
    if line.startswith(MARKER_START) or is_affiliation(remove_superscripts(line)):
        return []
    parts = split_names(line)
    names: list[MarkedName] = []
    for text, markers in parts:
        if is_capitalized_name(name := text.strip(" .")):
            names.append(MarkedName(name.title() if name.isupper() else name, markers))
        elif names:
            names[-1].markers.extend(markers)
    return names if 2 * len(names) >= len(parts) - 1 else []


def _split_words(name: str) -> list[str]:
    """Split `name` at spaces and after initials, so that "A.B.Tern" has three words."""
    return re.sub(r"\.(?=[^\W\d])", ". ", name).split()
