"""Detection of author-year citations: "(Abel et al., 2017; Zhou 2019a,b)" and "Abel and Zhou (2017)"."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from udom.model import Reference, Span
from udom.references.ascii_folding import CAPITALIZED_WORD, MONTH, NAME_PARTICLE, YEAR, fold_to_ascii, normalize_name
from udom.references.identifiers import mask_identifiers

_AND = "(?:and|AND|&|y|und)"
_UNDATED = r"\[?n\. ?d\.\]?"
_YEAR_SUFFIX = r"(?<=[a-z][,;])[a-z]|(?<=[a-z][,;] )[a-z](?=[,;)\]])"  # the "b" of "2019a, b"
_NAME = (
    rf"(?:{NAME_PARTICLE} ){{0,2}}{CAPITALIZED_WORD}(?: "
    rf"(?:{NAME_PARTICLE} ){{0,2}}{CAPITALIZED_WORD}){{0,3}}(?:,? Jr\.?)?"
)
_CITATION = re.compile(
    rf"(?<![\w'`-])(?P<initial>[A-Z](?:\.[ -]?[A-Z])?\. )?"
    rf"(?P<names>{_NAME}(?:, {_NAME}){{0,30}}(?:,? {_AND} {_NAME})?"
    rf"|[A-Za-z][\w@-]{{1,30}}+(?:\.[a-z]{{2,3}})?)"
    r"(?P<others>,? et\.? ?al\b\.?| and colleagues)?(?:'s)?,? ?(?P<open>[(\[] ?(?:(?:see|e\.g\.|cf\.),? )?)?"
    rf"(?P<years>{_UNDATED}|{YEAR}[a-z]?(?:[,;] ?(?:{YEAR}[a-z]?|{_YEAR_SUFFIX})\b){{0,12}})"
    r"(?![\w]|[-/.]\d)"
)
_ANY_YEAR = re.compile(rf"(?<!\d)({YEAR})([a-z]\b)?(?!\d)")
_ANY_DATE = re.compile(rf"{YEAR}(?!\d)|n\. ?d\.")
_YEAR_OR_LETTER = re.compile(r"(\d{4})?([a-z])?")
_NAME_SEPARATOR = re.compile(rf",? {_AND} |, (?!Jr)")
_NAME_SUFFIX = re.compile(r",? (?:[JS]r\.?|III?)$")
_CLOSING_BRACKET = re.compile(r"(?:[,:;] ?[^()\[\]]{0,60}| and references therein)? ?[)\]]")
_OPENING_BRACKET = re.compile(r"[(\[](?:(?:see|also|e\.g\.|cf\.|i\.e\.|for (?:example|instance)),? ){0,4}$", re.I)
_CITATION_SEPARATOR = re.compile(r"(?:, [^()\[\];]{1,30})?; ?|, ")
_NON_AUTHOR_WORD = re.compile(
    rf"{MONTH}|(?:Spring|Summer|Fall|Autumn|Winter|In|Since|From|Until|By)$|\w*[A-Z][A-Z]$|[a-z]"
)
_MAX_AUTHOR_LIST_CHARS = 400  # how far the names may extend before their year
_MAX_FALLBACK_NAME_CHARS = 60  # An entry without parsed authors is indexed by its first words.
_YEAR_BRACKET_LOOKBACK_CHARS = 8  # A bracket this close to the year is part of the citation: "Abel (see 2017)".
_OPENING_LOOKBACK_CHARS = 40  # enough for "(see also, for example, "


class _IndexedEntry(NamedTuple):
    """A bibliography entry, as indexed under one of the years in its text."""

    id: str
    names: list[list[str]]  # the words of each author's name
    text: str
    year_suffix: str
    is_publication_year: bool  # false if the year only occurs somewhere in the entry's text


class _CitationMatch(NamedTuple):
    """One author-year citation. It is narrative if only the year is in brackets: "Abel (2017)"."""

    start: int
    end: int
    targets: list[str]
    is_narrative: bool


class AuthorYearCitationFinder:
    def __init__(self, references: Sequence[Reference]) -> None:
        self._entries_by_name_and_year: dict[tuple[str, str], list[_IndexedEntry]] = defaultdict(list)
        names: list[list[str]] = []
        for reference in references:
            text = mask_identifiers(fold_to_ascii(reference.text))
            if reference.authors:
                names = [_tokenize_name(author) for author in reference.authors]
            elif not text.startswith(("-", "_")):  # A dash means the previous entry's authors.
                names = [_tokenize_name(re.split(r"[,:(]|\. ", text[:_MAX_FALLBACK_NAME_CHARS])[0])]
            suffix_by_year = {str(reference.year or ""): ""}
            for year, year_suffix in _ANY_YEAR.findall(text):
                suffix_by_year[year] = suffix_by_year.get(year) or year_suffix
            for year, year_suffix in suffix_by_year.items():
                entry = _IndexedEntry(reference.id, names, text, year_suffix, year == str(reference.year or ""))
                for word in set(names[0] if names else ()):
                    self._entries_by_name_and_year[word, year].append(entry)

    def find_citations(self, masked_text: str, include_unlisted: bool) -> Iterator[Span]:
        """Yield a span for each author-year citation, or group of adjacent citations, in `masked_text`.

        With `include_unlisted`, unambiguous citations of works that are not in the bibliography are included, with no
        targets.
        """
        group: list[_CitationMatch] = []
        for citation in self._iter_citations(masked_text, include_unlisted):
            if group and (
                citation.is_narrative or not _CITATION_SEPARATOR.fullmatch(masked_text, group[-1].end, citation.start)
            ):
                yield from _merge_citation_group(masked_text, group)
                group = []
            if citation.is_narrative:
                yield Span(type="citation", start=citation.start, end=citation.end, targets=citation.targets)
            else:
                group.append(citation)
        yield from _merge_citation_group(masked_text, group)

    def _iter_citations(self, masked_text: str, include_unlisted: bool) -> Iterator[_CitationMatch]:
        offset = 0
        for year in _ANY_DATE.finditer(masked_text):
            if year.start() < offset:
                continue
            start = max(offset, year.start() - _MAX_AUTHOR_LIST_CHARS)
            search_end = max(year.start() - _YEAR_BRACKET_LOOKBACK_CHARS, 0)
            start = max(start, *(masked_text.rfind(delimiter, start, search_end) for delimiter in "();"))
            # Searching only up to this year keeps the time linear. The second match extends past the year.
            partial_match = _CITATION.search(masked_text, start, year.end())
            match = partial_match and _CITATION.match(masked_text, partial_match.start())
            offset = match.end() if match else year.end()
            if match and (citation := self._resolve_citation(masked_text, match, include_unlisted)):
                yield citation

    def _resolve_citation(
        self, masked_text: str, match: re.Match[str], include_unlisted: bool
    ) -> _CitationMatch | None:
        """Resolve a regex `match` to the entries that it cites, or return None if it is not a citation."""
        names = _NAME_SEPARATOR.split(match["names"])
        dates = [("", "")] if "d." in match["years"] else _parse_years(match["years"])
        initial = (match["initial"] or "")[:1].lower()
        closing = _CLOSING_BRACKET.match(masked_text, match.end()) if match["open"] else None
        end = closing.end() if closing and not _ANY_YEAR.search(closing[0]) else match.end()
        # The words before the names may be capitalised too: "However, Abel and Zhou", "Following Abel".
        for first_index in range(len(names)):
            cited_names = [_tokenize_name(name) for name in names[first_index:]]
            if entries := [
                entry
                for date in dates
                if (entry := self._select_entry(cited_names, bool(match["others"]), initial, *date))
            ]:
                words = names[first_index].split()
                name_start_index = next(
                    index
                    for index, word in enumerate(words)
                    if _tokenize_name(word) and _tokenize_name(word)[0] in entries[0].names[0]
                )
                start = masked_text.index(" ".join(words[name_start_index:]), match.start())
                start = (
                    match.start() if start == match.start("names") and entries[0].names[0][0][0] == initial else start
                )
                return _CitationMatch(start, end, [entry.id for entry in entries], bool(match["open"]))
        has_conjunction = len(names) > 1 and re.search(" and | & ", match["names"])
        is_parenthesized = masked_text[match.start() - 1 : match.start()] == "(" and masked_text.startswith(
            (")", ";"), match.end()
        )
        if (
            include_unlisted
            and (match["others"] or (has_conjunction and closing) or is_parenthesized)
            and not _NON_AUTHOR_WORD.match(names[-1])
        ):
            first_author = names[-2] if has_conjunction else names[-1]
            start = match.start() if is_parenthesized else masked_text.index(first_author.split()[-1], match.start())
            return _CitationMatch(start, end, [], bool(match["open"]))
        return None

    def _select_entry(
        self, cited_names: list[list[str]], has_et_al: bool, initial: str, year: str, year_suffix: str
    ) -> _IndexedEntry | None:
        """Return the entry that best matches `cited_names` and `year`, or None if there is none or a tie."""
        if not all(cited_names):
            return None
        entries = [
            entry
            for entry in self._entries_by_name_and_year.get((cited_names[0][-1], year), ())
            if _has_matching_coauthors(entry, cited_names)
        ]
        tie_breakers = (
            lambda entry: entry.is_publication_year or (year_suffix and entry.year_suffix == year_suffix),
            lambda entry: entry.names[0][-1] == cited_names[0][-1],
            lambda entry: (
                ("et al" in entry.text or len(entry.names) > len(cited_names) + 1)
                if has_et_al
                else len(entry.names) == len(cited_names)
            ),
            lambda entry: entry.names[0][0].startswith(initial),
            lambda entry: entry.year_suffix == year_suffix,
            lambda entry: {*cited_names[0]} <= {*entry.names[0]},
        )
        for tie_breaker in tie_breakers if len(entries) > 1 else ():
            entries = [entry for entry in entries if tie_breaker(entry)] or entries
        if len(entries) > 1 and year_suffix and not any(entry.year_suffix for entry in entries):
            # Some styles show year suffixes only in citations; they follow the order of the bibliography.
            entries = entries[ord(year_suffix) - ord("a") :][:1]
        return entries[0] if len(entries) == 1 else None


def _tokenize_name(name: str) -> list[str]:
    """Split an author's `name` into normalized words, without a suffix such as "Jr."."""
    words = _NAME_SUFFIX.sub("", name).removesuffix("'s").replace(". ", " ").split()
    return [key for word in words if (key := normalize_name(word))]


def _has_matching_coauthors(entry: _IndexedEntry, cited_names: list[list[str]]) -> bool:
    """Return whether `cited_names` after the first match the authors of `entry`, as far as those are known."""
    if len(cited_names) > len(entry.names):
        return "et al" in entry.text or cited_names[-1][-1] in normalize_name(entry.text[:_MAX_AUTHOR_LIST_CHARS])
    return all(words[-1] in author for words, author in zip(cited_names[1:], entry.names[1:], strict=False))


def _parse_years(text: str) -> list[tuple[str, str]]:
    """Parse a list such as "2019a,b, 2020" into (year, suffix) pairs."""
    dates: list[tuple[str, str]] = []
    for year, year_suffix in _YEAR_OR_LETTER.findall(text):
        if year or year_suffix:
            dates.append((year or dates[-1][0], year_suffix))
    return dates


def _merge_citation_group(masked_text: str, group: list[_CitationMatch]) -> Iterator[Span]:
    """Yield one span for the adjacent citations in `group`, or nothing if it is empty.

    The span includes the enclosing brackets if they contain nothing else but a prefix or a note.
    """
    if not group:
        return
    start, end = group[0].start, group[-1].end
    opening = _OPENING_BRACKET.search(masked_text, max(0, start - _OPENING_LOOKBACK_CHARS), start)
    closing = _CLOSING_BRACKET.match(masked_text, end)
    if opening and closing and not _ANY_YEAR.search(closing[0]):
        start, end = opening.start(), closing.end()
    targets = dict.fromkeys(target for citation in group for target in citation.targets)
    yield Span(type="citation", start=start, end=end, targets=list(targets))
