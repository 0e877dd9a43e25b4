"""Parsing of the author list at the start of a bibliography entry."""

import re
from typing import NamedTuple

from udom.references.ascii_folding import CAPITALIZED_WORD, NAME_PARTICLE, YEAR

_NAME_WORD = rf"(?![A-Z]\b(?!['`-])){CAPITALIZED_WORD}"
_INITIAL = r"(?:[A-Z]`?(?:\.? ?-[A-Za-z]`?)?\.\.?|[A-Z]\.? ?-[A-Z]\b)"
_INITIALS = rf"(?:{_INITIAL}|(?:Yu|Ya|Th|Ch|Ph|Zh|Vl)\.)(?: ?{_INITIAL}| [a-z]\.| Yu\.(?= \w+,)){{0,4}}"
_FAMILY_NAME = (
    rf"(?P<family>(?:{NAME_PARTICLE} ){{0,2}}{_NAME_WORD}(?: (?:{NAME_PARTICLE} ){{0,2}}{_NAME_WORD}){{0,2}})"
)
_NAME_SUFFIX = r"(?P<junior>,? (?:[JS]r\b\.?|III?\b))?"
_NAME_END = r"(?= ?[,.;:(\[“\"]| (?:and|AND|und|et|y|&|\d+|')[ .,\w]| in [“\"]|\s*$)"
# Initials without periods. "AI" is excluded: "Tide AI" is a company.
_UNDOTTED_INITIALS = r"(?!AI\b)[A-Z](?:[ -]?[A-Z]){0,3}\b(?!['`-])"

_GIVEN_NAME = rf"(?:{_INITIALS} ?|{_NAME_WORD} |[A-Z] )"

_NAME_FORMATS = {
    # René Abel; R. Abel
    "direct": rf"(?P<given>{_GIVEN_NAME}(?:{_GIVEN_NAME}|\(\w+\) |{NAME_PARTICLE} ){{0,4}}?)"
    rf"(?P<family>(?:{NAME_PARTICLE} ){{0,2}}(?!{_UNDOTTED_INITIALS}[,.]){_NAME_WORD}){_NAME_SUFFIX}{_NAME_END}",
    # Abel, R.
    "inverted": rf"{_FAMILY_NAME}(?:,? Jr\.?)?, ?(?P<given>{_INITIALS}(?: {NAME_PARTICLE}(?=[,.:])|(?:[a-z]\.){{1,2}})?"
    rf"|{_UNDOTTED_INITIALS}{_NAME_END}){_NAME_SUFFIX}",
    # Abel R.; Abel RM
    "trailing": (
        rf"{_FAMILY_NAME.replace('{0,2})', '{0,2}?)')} (?P<given>{_INITIALS}|{_UNDOTTED_INITIALS}"
        rf"{_NAME_END}){_NAME_SUFFIX}"
    ),
    # Abel, René M.
    "spelled": rf"(?P<family>(?:{NAME_PARTICLE} ){{0,2}}{_NAME_WORD}), "
    rf"(?P<given>{_NAME_WORD}(?: {_INITIALS}|(?: {_NAME_WORD})??{_NAME_END})){_NAME_SUFFIX}",
}
_NAME_PATTERNS = {form: re.compile(pattern) for form, pattern in _NAME_FORMATS.items()}
# (Format of the first name, format of the other names). If two parses end at the same offset, the earlier one wins.
_LIST_FORMATS = [(form, form) for form in ("inverted", "trailing", "direct")]
_LIST_FORMATS += [("inverted", "direct"), ("trailing", "inverted"), ("spelled", "direct"), ("spelled", "spelled")]

_SEE_PREFIX = re.compile(r"(?:For [\w ]{1,30},? s|S)ee(?:,? (?:e\.g\.|also|for (?:example|instance)))?[,:]? ")
_SEPARATOR = re.compile(r" ?(?:[,;]? ?(?P<last>\b(?:and|AND|und|y) |& ?|(?:…|\. ?\. ?\.) )|[,;] ?)")
_ET_AL = re.compile(r"[,;]? ?(?:(?:and )?et\.? ?al\b\.?|and (?:\d+ )?others\b)")
_IRREGULAR_NAME = re.compile(
    r"[^\s,;:()“\"]{1,25}(?<![a-z]{2}\.)(?: [^\s,;:()“\"]{1,25}(?<![a-z]{2}\.)){0,4}(?=,| and | et al)"
)
_GROUP_AUTHOR = re.compile(
    rf"(?:[a-z]?[A-Z][\w'&@+-]*+(?: (?:of |for |and |the )?[A-Z\d][\w'&-]*+){{0,5}}?)"
    rf"(?=\.? \(?{YEAR}|, {YEAR}[a-z]?[,.] |\. |,? et\.? al|,? [“\"])"
    r"|[a-z]?[A-Z][a-z]*+[A-Z][\w@-]*+(?=[,:] )"
    r"|(?:[\w-]+ ){1,5}[Cc]ollaborations?\b"
)
# Words of journal names and titles, which could be mistaken for one more author.
_NON_NAME_WORDS = frozenset(
    """Phys Math Chem Appl Am Amer Opt Stat Statist Mod Comput Geom Mach Fluid Cosmol Mol Biol Geophys Funct Reine Magn
    Nucl Exp Theor Sci Soc Rev Lett Res Eng Anal Econ Astron Astrophys Inst Instrum Mater Atmos Acoust Algebra Energy
    Differential Number Journal Review Letters Proceedings Proc Conference Press University Theory Introduction The In
    An Learning Networks Analysis Methods Systems Models Physics Mathematics Mechanics Quantum Equations Geometry
    Optimization Statistics Lectures Principles Foundations Handbook Elements Dynamics Processes Groups Fields Nature
    Science Springer Sons Advances Applications Algorithms Computation Information Functions Spaces Optics Relativity
    Survey Report Thesis Preprint IEEE ACM SIAM JHEP JCAP MNRAS ApJ""".split()
) - {"An", "In", "Fields"}
# A list may have this many irregular names (one word, lowercase), plus one for each few names parsed so far.
_BASE_IRREGULAR_NAME_LIMIT, _NAMES_PER_EXTRA_IRREGULAR_NAME = 2, 5
_MIN_NAMES_PER_IRREGULAR_NAME = 4  # A list that ends without "and" needs more; else the last may be a title.


class AuthorList(NamedTuple):
    """The parsed author names, and the offset in the entry at which they end."""

    names: list[str]  # in the order "given family"
    end: int


def parse_authors(text: str, folded: str) -> AuthorList:
    """Parse the author names at the start of the bibliography entry `text`, skipping a "See, e.g.," prefix.

    `folded` is `text` folded to ASCII, truncated at an offset by which the names must have ended.
    """
    if prefix := _SEE_PREFIX.match(folded):
        names, end = _parse_longest_author_list(text[prefix.end() :], folded[prefix.end() :])
        return AuthorList(names, end + prefix.end() if names else 0)
    return _parse_longest_author_list(text, folded)


def _parse_longest_author_list(text: str, folded: str) -> AuthorList:
    """Try each name format and return the longest author list, or else a group author."""
    first_matches = {name_format: _match_name(pattern, folded, 0) for name_format, pattern in _NAME_PATTERNS.items()}
    candidates = [
        _parse_author_list(text, folded, first_match, _NAME_PATTERNS[other_format])
        for first_format, other_format in _LIST_FORMATS
        if (first_match := first_matches[first_format])
    ]
    if not first_matches["direct"]:
        candidates.append(_parse_author_list(text, folded, None, _NAME_PATTERNS["direct"]))
    best = max(candidates, key=lambda authors: authors.end)
    if (
        not best.names
        and (group := _GROUP_AUTHOR.match(folded))
        and group[0].split()[0] not in _NON_NAME_WORDS - {"The"}
    ):
        et_al = _ET_AL.match(folded, group.end())
        return AuthorList([text[: group.end()]], (et_al or group).end())
    return best


def _match_name(pattern: re.Pattern[str], folded: str, offset: int) -> re.Match[str] | None:
    match = pattern.match(folded, offset)
    return match if match and _NON_NAME_WORDS.isdisjoint(match[0].replace(".", " ").split()) else None


def _parse_author_list(
    text: str, folded: str, first_match: re.Match[str] | None, pattern: re.Pattern[str]
) -> AuthorList:
    """Parse a list that starts with `first_match` and continues with names that match `pattern`."""
    names: list[str] = []
    offset, is_last_name, match = 0, False, first_match
    confirmed = (0, 0)  # (name count, end offset) to return if the list has no final "and" or "et al."
    irregular_count = 0
    while True:
        if match:
            names.append(_format_name(text, match))
            end = match.end()
            # After "R. Abel", "Black Holes" is more likely a title.
            irregular_count += bool(
                first_match and first_match["given"][1:2] == "." and "." not in match["given"] and not is_last_name
            )
        elif (
            not is_last_name
            and irregular_count < _BASE_IRREGULAR_NAME_LIMIT + len(names) // _NAMES_PER_EXTRA_IRREGULAR_NAME
            and (irregular_match := _IRREGULAR_NAME.match(folded, offset))
        ):
            # A one-word or lowercase name is kept only if the list continues to a regular end.
            names.append(text[offset : irregular_match.end()])
            end, irregular_count = irregular_match.end(), irregular_count + 1
        else:
            break
        if et_al := _ET_AL.match(folded, end):
            return AuthorList(names, et_al.end()) if first_match or len(names) > 2 else AuthorList([], 0)
        if match and (
            is_last_name
            or not irregular_count
            or (len(names) > _MIN_NAMES_PER_IRREGULAR_NAME * irregular_count and folded.startswith(". ", end))
        ):
            confirmed = (len(names), end)
        separator = _SEPARATOR.match(folded, end)
        if not separator or (is_last_name and not separator["last"]):
            break
        offset, is_last_name = separator.end(), bool(separator["last"])
        match = _match_name(pattern, folded, offset)
    return AuthorList(names[: confirmed[0]], confirmed[1])


def _format_name(text: str, match: re.Match[str]) -> str:
    """Return the name that `match` locates in `text` as "Given Family", with any suffix such as ", Jr."."""
    given_name, family_name = (text[slice(*match.span(group_name))].strip() for group_name in ("given", "family"))
    suffix = f", {match['junior'].strip(', ')}" if match["junior"] else ""
    return f"{given_name.replace('..', '.')} {family_name}{suffix}"
